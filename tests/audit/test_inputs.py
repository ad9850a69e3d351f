"""Packages of every kind, limits, damage, and the command's own surface."""

import bz2
import gzip
import io
import lzma
import os
import sys
import tarfile
import tracemalloc
import zipfile
from importlib import import_module
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ortgate.commands.audit.command import audit as audit_function
from ortgate.errors import CannotCheck
from ortgate.libraries import archives
from tests.audit.linker import (
    DESKTOPS,
    caller,
    fat,
    run,
    runtime,
    static_library,
    zipped,
)
from tests.robustness.test_archives import damaged, tar
from tests.support.tools import program

zstd = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")


def debian_package(files):
    Path("debian-binary").write_text("2.0\n")
    Path("data.tar.xz").write_bytes(lzma.compress(tar(files)))
    run(".", program("llvm-ar"), "rcS", "a.deb", "debian-binary", "data.tar.xz")
    return Path("a.deb").read_bytes()


PACKERS = {
    "zip": zipped,
    "zip with bzip2": lambda files: zipped(files, zipfile.ZIP_BZIP2),
    "zip with lzma": lambda files: zipped(files, zipfile.ZIP_LZMA),
    "tar": tar,
    "tgz": lambda files: gzip.compress(tar(files)),
    "tar.bz2": lambda files: bz2.compress(tar(files)),
    "tar.xz": lambda files: lzma.compress(tar(files)),
    "tar.zst": lambda files: zstd.compress(tar(files)),
    "deb": debian_package,
}
each_packer = pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)


@each_packer
def test_packages_are_known_by_content_and_nest(audit, pack):
    result = audit({"outer": pack({"é dir/inner": zipped({"library": runtime("linux")})})})
    outer = "app/outer!/data.tar.xz" if pack is debian_package else "app/outer"
    assert result.listed("libraries", "path") == [(f"{outer}!/é dir/inner!/library",)]


def test_a_lone_compressed_library(audit):
    result = audit({"library.gz": gzip.compress(runtime("linux"))})
    assert result.listed("libraries", "path") == [("app/library.gz!/library",)]


@each_packer
def test_a_cut_package_is_refused_if_given_and_admitted_if_found(audit, pack):
    whole = pack({"first": b"1", "second": runtime("linux")})
    files = {"cut.zip": whole[: min(1100, len(whole) // 2)], "library": runtime("linux")}
    assert audit(files).rules == ["warning file-not-read"]
    given_itself = audit({}, paths=["app/cut.zip"])
    assert (given_itself.code, "cannot read the archive" in given_itself.err) == (2, True)


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE])
def test_links_in_a_tar_are_followed(audit, kind):
    library = runtime("linux")
    stream = io.BytesIO(tar({"lib/real": library, "main": caller("linux", library, rpath="lib")}))
    with tarfile.open(fileobj=stream, mode="a") as archive:
        member = tarfile.TarInfo("lib/libonnxruntime.so")
        member.type, member.linkname = kind, "real" if kind == tarfile.SYMTYPE else "lib/real"
        archive.addfile(member)
    result = audit({"a.tar": stream.getvalue()})
    assert (result.rules, result.listed("consumers", "library")) == ([], [("app/a.tar!/lib/real",)])


def test_a_package_may_install_into_the_systems_folders(audit):
    library = runtime("linux")
    files = {"./usr/bin/main": caller("linux", library), "./usr/lib/libonnxruntime.so": library}
    assert audit({"a.deb": debian_package(files)}).rules == []


@pytest.mark.parametrize(
    ("limit", "value", "words"),
    [
        ("MAX_MEMBERS", 5, "over 5 members"),
        ("MAX_EXPANDED_BYTES", 25_000, "larger than the limit"),
        ("MAX_DEPTH", 1, "nested over 1"),
    ],
)
def test_limits_count_all_levels_together(audit, monkeypatch, limit, value, words):
    monkeypatch.setattr(archives, limit, value)
    inner = zipped({"a": bytes(10_000), "b": bytes(10_000)})
    result = audit({"outer.zip": zipped({"1.jar": inner, "2.jar": inner})})
    assert (result.code, words in result.err) == (2, True)


def test_a_stream_that_states_no_size_is_limited_too(audit, monkeypatch):
    monkeypatch.setattr(archives, "MAX_EXPANDED_BYTES", 100_000)
    result = audit({"a.gz": gzip.compress(runtime("linux") + bytes(200_000))})
    assert (result.code, "larger than the limit" in result.err) == (2, True)


@pytest.mark.parametrize("platform", DESKTOPS)
def test_memory_does_not_grow_with_the_package(platform):
    Path("small").write_bytes(runtime(platform))
    Path("a.zip").write_bytes(zipped({"b.tar": tar({"big": runtime(platform) + bytes(40 << 20)})}))
    audit_function("small")
    tracemalloc.start()
    try:
        report = audit_function("a.zip")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert report.checked["libraries"] == 1 and peak < 15 << 20


SAMPLES = {
    **{platform: lambda platform=platform: runtime(platform) for platform in DESKTOPS},
    "fat": lambda: fat(runtime("macos"), runtime("macos-arm")),
    "static": lambda: static_library("linux"),
    "aar": lambda: zipped({"jni/arm64-v8a/libonnxruntime.so": runtime("android")}),
    "tar": lambda: tar({"libonnxruntime.so": runtime("linux")}),
}


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_damage_gives_a_report_or_a_refusal(sample):
    whole = sample()
    edit = st.tuples(st.integers(0, 1200) | st.integers(0, len(whole)), st.binary(max_size=8))

    @settings(max_examples=60)
    @given(st.lists(edit, min_size=1, max_size=6))
    def check(changes):
        Path("sample").write_bytes(damaged(whole, changes))
        try:
            report = audit_function("sample")
        except CannotCheck as error:
            assert "sample" in str(error)
        else:
            assert report.checked["libraries"] or not report.ok

    check()


@pytest.mark.parametrize("name", ["a.7z", "a.dmg"])
def test_what_cannot_be_opened_is_admitted(audit, name):
    assert name in audit({name: b"packed"}).err
    result = audit({"library": runtime("linux")})
    assert (result.rules, result.json["checked"]["unchecked"]) == (["warning file-not-read"], 1)


def test_nothing_to_check(audit):
    result = audit({"MZ.txt": b"MZ is how this text starts"})
    assert (result.code, "no copy of ONNX Runtime" in result.err) == (2, True)
    assert "cannot read absent" in audit({}, paths=["absent"]).err
    with pytest.raises(CannotCheck):
        audit_function([])


def test_pipes_loops_and_repeats_in_a_folder(audit):
    files = {"library": runtime("linux"), "alias": "library", "up": "..", "a": "b", "b": "a"}
    audit(files)
    os.mkfifo("app/pipe")
    result = audit({}, paths=["app", "app/library", "app/."])
    assert (result.rules, result.listed("libraries", "path")) == ([], [("app/library",)])


def test_the_report_may_lie_in_the_folder_but_may_not_replace_a_library(audit, ortgate):
    audit({"library": runtime("linux")})
    assert [ortgate("audit", "app", "--output", "app/out.json").code for _ in "12"] == [0, 0]
    assert ortgate("audit", "app", "--output", "app/library").code == 2


def test_the_text_has_a_row_for_each_copy_and_consumer(audit, ortgate):
    library = runtime("linux")
    audit({"libonnxruntime.so": library, "ma\x1bin": caller("linux", library, rpath=".")})
    rows = [line.split() for line in ortgate("audit", "app").out.splitlines()]
    assert ["1", "linux-x86_64", "1.20.1", "20", "shared", "-", "app/libonnxruntime.so"] in rows
    assert ["linux-x86_64", "1", "(1.20.1)", "-", "app/ma\\x1bin"] in rows
    assert ortgate("audit", "app", "--quiet").out == ""
