"""Files, folders, locales and streams as people have them."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from ortgate.report.formats import FORMATS
from tests.runtime.libraries import WHEEL
from tests.support.processes import ORTGATE


@pytest.fixture
def split_header(header):
    """It includes a sibling."""
    header.write_text(f'{header.read_text()}#include "sibling.h"\n')
    header.with_name("sibling.h").write_text("/* é */\n")
    return header


@pytest.mark.parametrize("path", ["linked", "above", "above/link/../vendor/onnxruntime_c_api.h"])
def test_headers_behind_links(ortgate, split_header, path):
    for folder in ("linked", "above"):
        Path(folder).mkdir()
    Path("linked", split_header.name).symlink_to(split_header)
    Path("above/link").symlink_to("../vendor")
    outcome = ortgate("diff", "1.3", path, "--format", "json")
    assert (outcome.code, outcome.findings()) == (0, [])


def test_loops_of_links_lead_to_no_other_version(ortgate, header):
    shutil.copytree("vendor", "other")
    Path("other", header.name).write_text("#error another version\n")
    for name, target in (("here", "."), ("up", ".."), ("self", "self")):
        Path("vendor", name).symlink_to(target)
    assert ortgate("diff", "1.3", "vendor").code == 0


def test_a_header_beside_the_c_librarys(ortgate, header):
    header.with_name("stdlib.h").write_text("#include <bits/none.h>\n")
    assert ortgate("diff", "1.3", header).code == 0


def test_a_library_behind_a_linked_folder(ortgate):
    Path("ort").mkdir()
    Path("ort/lib").symlink_to(WHEEL.parent)
    Path("ort/loop").symlink_to(".")
    assert ortgate("smoke", "ort").code == 0


@pytest.mark.parametrize(
    "save",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b" = ", b"\t=\t").replace(b"\n ", b"\n\t").rstrip(),
    ],
    ids=["CRLF", "BOM", "tabs"],
)
def test_config_pins_and_records_as_people_save_them(ortgate, pins, header, save):
    ortgate("headers", "record", header, "--release", "1.3.0", "--source", "me", "--into", "mine")
    Path("ortgate.toml").write_text('# 注释\npaths = ["pins.toml"]\nheaders = ["mine"]\n', "utf-8")
    clean = ortgate("verify", "--format", "json")
    for path in (Path("ortgate.toml"), pins, *Path("mine").iterdir()):
        path.write_bytes(save(path.read_bytes()))
    assert (clean.code, ortgate("verify", "--format", "json")) == (1, clean)


@pytest.mark.parametrize("format_name", FORMATS)
@pytest.mark.parametrize("folder", ["my é 模", os.fsdecode(b"my \xe9")], ids=["UTF-8", "Latin-1"])
def test_any_path_in_any_format_in_a_c_locale(ortgate_process, pins, folder, format_name):
    Path(folder).mkdir()
    path = pins.rename(Path(folder, "PINS.TOML"))
    c_locale = {"LC_ALL": "C", "PYTHONUTF8": "0"}
    for output in ("-", Path(folder, "report")):
        done = ortgate_process(
            "verify", folder, "--format", format_name, "--output", output, **c_locale
        )
        assert (done.returncode, done.stderr, path.name.encode() in done.stdout) == (1, b"", True)
    assert path.name in Path(folder, "report").read_text("utf-8")


def test_an_output_with_the_longest_name(ortgate, pins):
    assert ortgate("verify", pins, "--output", "r" * 255).code == 1


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("verify pins.toml", 1),
        ("verify absent", 2),
        ("verify --unknown", 2),
        ("diff 1.2 1.3", 0),
        ("show OrtApi", 0),
        ("generate --lang go", 0),
        ("headers record vendor --release 1.3.0", 0),
    ],
)
def test_a_closed_pipe_keeps_the_exit_code(pins, header, arguments, code):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*ORTGATE, *arguments.split()], stdout=writing, stderr=writing)
    os.close(writing)
    assert done.returncode == code


def test_a_config_names_files_in_utf_8_whatever_the_locale(ortgate_process, pins):
    pins.rename("é.toml")
    Path("ortgate.toml").write_text('paths = ["é.toml"]', "utf-8")
    assert ortgate_process("verify", LC_ALL="C", PYTHONUTF8="0").returncode == 1
