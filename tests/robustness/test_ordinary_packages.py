"""Packages, Kotlin and saved reports as people's tools write them, and with any names."""

import gzip
import json
import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from ortgate.report.formats import FORMATS
from tests.audit.linker import runtime
from tests.robustness.samples import ENGINE, GLUE_FAULT
from tests.robustness.test_archives import tar, zipped
from tests.support.tools import program

NAME = "lib/libonnxruntime.so"
APPLE_DOUBLE = b"\0\5\x16\7\0\2\0\0Mac OS X        " + bytes(200)
ODD = os.fsdecode(b"a\n::error::x \x1b[31m <b>&]]>|`, \xe9")


def oldest_tar(library):
    Path("lib").mkdir()
    Path(NAME).write_bytes(library)
    return subprocess.check_output([program("tar"), "--format=v7", "-czf", "-", "lib"])


PACKAGES = {
    "Finder": lambda so: zipped({NAME: so, "__MACOSX/lib/._libonnxruntime.so": APPLE_DOUBLE}),
    "macOS's tar": lambda so: tar({"./lib/._libonnxruntime.so": APPLE_DOUBLE, f"./{NAME}": so}),
    "backslashes": lambda so: zipped({NAME.replace("/", "\\"): so}),
    "runnable jar": lambda so: b"#!/bin/sh\nexec java -jar $0\n" + zipped({NAME: so}),
    "compressed twice": lambda so: gzip.compress(gzip.compress(tar({NAME: so}))),
    "make dist": oldest_tar,
}
KOTLIN = {
    "CRLF": ENGINE.replace("\n", "\r\n").encode(),
    "BOM": ENGINE.encode("utf-8-sig"),
    "Latin-1": ENGINE.replace("model", "modèle").encode("latin-1"),
    "tabs and no last line end": ENGINE.replace("    ", "\t").rstrip().encode(),
}


@pytest.mark.parametrize("kind", PACKAGES)
def test_a_package(ortgate, kind):
    Path("App (1).JAR").write_bytes(PACKAGES[kind](runtime("linux")))
    outcome = ortgate("audit", "App (1).JAR", "--format", "json")
    assert (outcome.findings(), [e["version"] for e in outcome.json["libraries"]]) == (
        [],
        ["1.20.1"],
    )


def test_a_package_with_a_password(ortgate):
    data = bytearray(zipped({NAME: runtime("linux")}))
    data[data.rindex(b"PK\1\2") + 8] |= 1
    Path("app.zip").write_bytes(data)
    assert "needs a password" in ortgate("audit", "app.zip").err


@pytest.mark.parametrize("kind", KOTLIN)
def test_kotlin(ortgate, engine, kind):
    Path("Engine.kt").write_bytes(KOTLIN[kind])
    assert ortgate("jni", *engine, "--format", "json").brief() == [GLUE_FAULT]


def test_kotlin_that_cannot_be_parsed_is_named(ortgate, engine):
    Path("Engine.kt").write_text(ENGINE.replace(": Int", ": Int oops oops"))
    assert "Engine.kt:5" in ortgate("jni", *engine).err


def test_a_project_that_is_named_like_a_source_set(ortgate, engine):
    os.renames("Engine.kt", "nativeTest/src/Engine.kt")
    outcome = ortgate("jni", "--java", "nativeTest/src", *engine[2:], "--format", "json")
    assert outcome.brief() == [GLUE_FAULT]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_a_report_that_powershell_redirected(ortgate, pins, encoding):
    report = ortgate("verify", "--format", "json").out
    Path("saved.json").write_text(report, encoding, newline="\r\n")
    assert ortgate("accept", "--from", "saved.json", "--reason", "known").code == 0
    assert ortgate("verify").code == 0


@pytest.mark.parametrize("command", ["audit", "smoke", "trace"])
def test_odd_names_stay_text_in_every_format(ortgate, scenario, command):
    Path("app.tar").write_bytes(tar({f"{ODD}/libonnxruntime.so": runtime("linux")[:900]}))
    os.symlink("/bin/sh", ODD)
    traced = ["--", f"./{ODD}", "-c", f"{scenario('add')}; exit 3"]
    for name in FORMATS:
        options = ["--format", name, "--output", "report"]
        outcome = ortgate(command, *options, *(traced if command == "trace" else ["app.tar"]))
        report = Path("report").read_text("utf-8")
        assert outcome.code == 1 and "31m" in report
        assert "\x1b" not in report + outcome.out and "\n::error::x" not in outcome.out
        assert "\n::error::x" not in report
        if name in ("json", "sarif"):
            assert json.loads(report)
        elif name == "junit":
            assert ElementTree.fromstring(report).find(".//failure") is not None
