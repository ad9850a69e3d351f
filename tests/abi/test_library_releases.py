"""A library file stands for its release, wherever a release or a header goes."""

import shutil
from pathlib import Path

import pytest

from tests.support.downloads import downloaded
from tests.support.tools import program

LINUX = "linux/arm64/libonnxruntime.so.1.14.0"
FORMATS = [LINUX, "win32/x64/onnxruntime.dll", "darwin/arm64/libonnxruntime.1.14.0.dylib"]
PINS = "api_version = 14\n[slots.OrtApi]\nRun = 9\n"


def library(name=LINUX):
    return downloaded("npm/1.14.0") / "bin/napi-v3" / name


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_is_known_by_its_content(verify, name):
    shutil.copy(library(name), "a..b")
    outcome = verify(PINS, "--release", "a..b")
    assert (outcome.code, outcome.json["checked"]["releases"]) == (0, ["1.14.0"])


@pytest.mark.parametrize("option", ["--release", "--header"])
def test_a_library_that_is_too_old_fails(verify, option):
    assert verify(PINS, option, library()).findings() == []
    outcome = verify(PINS.replace("14", "15"), option, library())
    assert outcome.brief("error") == [("unserved-api-version", "ORT_API_VERSION")]


def test_a_library_in_a_folder_above_is_no_open_range(verify, tmp_path):
    shutil.copy(library(), above := f"../{tmp_path.name}.so")
    outcome = verify(PINS.replace("14", "15"), "--release", above, "--release", "1.20")
    assert outcome.brief() == [("unserved-api-version", "ORT_API_VERSION")]
    assert verify(PINS, "--release", above, "--output", above).code == 2


def test_the_config_names_a_library(verify):
    Path("ortgate.toml").write_text(f"releases = ['{library()}']")
    assert verify(PINS).json["checked"]["releases"] == ["1.14.0"]


@pytest.mark.parametrize(
    "command",
    [
        ("diff", "--format", "json", "1.13"),
        ("show", "OrtApi", "--release"),
        ("generate", "--lang", "toml", "--release"),
    ],
)
def test_a_command_says_the_same_of_a_library_as_of_its_release(ortgate, command):
    assert ortgate(*command, library()).out == ortgate(*command, "1.14.0").out != ""


def test_an_unrecorded_version_is_named(ortgate):
    Path("new.so").write_bytes(library().read_bytes().replace(b"1.14.0\0", b"1.14.7\0"))
    outcome = ortgate("diff", "1.13", "new.so")
    assert outcome.code == 2
    assert "new.so is release 1.14.7, which is not recorded; give 1.14.1" in outcome.err


def test_what_is_no_library_of_onnx_runtime_is_refused(verify):
    Path("cut.so").write_bytes(library().read_bytes()[:100])
    Path("notes.txt").write_text("1.14.0")
    for path, cause in [
        ("cut.so", "cannot tell a release"),
        (program("make"), "cannot tell a release"),
        ("notes.txt", "is no library file"),
        ("lib/gone.so", "does not exist"),
    ]:
        outcome = verify(PINS, "--release", path)
        assert (outcome.code, cause in outcome.err) == (2, True)
