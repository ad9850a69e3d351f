"""Each command on Windows, with its paths, compilers and streams."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT
from tests.support.downloads import downloaded, real_headers
from tests.support.tools import program

EXAMPLES = ROOT / "examples"
PINS = "api_version = 17\n[slots.OrtApi]\nRun = {}\n"
WRONG_RUN = [("wrong-slot", "OrtApi.Run")]


def test_verify_finds_a_compiler_by_itself(ortgate, verify):
    outcome = ortgate("verify", shutil.copytree(EXAMPLES / "haskell", "haskell"))
    assert outcome.code == 0 and "windows-x86_64" in outcome.out
    assert verify(PINS.format(10)).brief("error") == WRONG_RUN


@pytest.mark.parametrize("setting", ["{} -O1", '"{}" -O1', "{}"])
def test_cc_keeps_its_backslashes_spaces_and_apostrophes(verify, setting):
    folder = Path("O'Neil tools").absolute()
    folder.mkdir()
    (folder / "cc.bat").write_text("@gcc %*\n")
    outcome = verify(PINS.format(10), "--release", "1.20", CC=setting.format(folder / "cc"))
    assert outcome.brief("error") == WRONG_RUN


def test_no_compiler_is_taken_from_the_current_folder(verify):
    shutil.copy(program("gcc"), ".")
    outcome = verify(PINS.format(9), PATH=".")
    assert outcome.code == 2 and "ortgate[compiler]" in outcome.err


def test_an_edited_header_is_parsed_by_verify_and_diff(ortgate, verify):
    header = Path(shutil.copytree(real_headers("1.20.1"), "include"), "onnxruntime_c_api.h")
    run = b"ORT_API2_STATUS(Run,"
    edited = header.read_bytes().replace(run, b"void (ORT_API_CALL* Extra)(void);\n" + run)
    header.write_bytes(edited.replace(b"\n", b"\r\n"))
    assert verify(PINS.format(10), "--header", header).code == 0
    assert verify(PINS.format(9), "--header", header).brief("error") == WRONG_RUN
    outcome = ortgate("diff", "1.20.1", header, "--format", "json")
    assert outcome.code == 1 and [subject for _, subject in outcome.brief("error")] == [
        "OrtApi.Extra"
    ]


def test_diff_of_two_releases(ortgate):
    outcome = ortgate("diff", "1.19", "1.20", "--format", "json")
    assert [rule for rule, _ in outcome.brief("error")] == ["struct-grew"]
    assert "SetEpDynamicOptions" in outcome.out


def test_jni_finds_a_renamed_function(ortgate):
    shutil.copytree(EXAMPLES / "jni", "jni")
    arguments = "jni", "--java", r"jni\java", "--native", r"jni\native", "--format", "json"
    before = ortgate(*arguments).brief("error")
    for file in Path("jni/native").glob("*.c*"):
        file.write_bytes(file.read_bytes().replace(b"Java_", b"Java_x"))
    assert set(ortgate(*arguments).brief("error")) - set(before)


def test_init_and_accept_write_a_config_that_verify_reads(ortgate):
    Path("src/deep").mkdir(parents=True)
    Path("src/deep/pins.toml").write_text(PINS.format(10))
    assert (ortgate("init").code, ortgate("verify").code) == (0, 1)
    assert (ortgate("accept", "--reason", "known").code, ortgate("verify").code) == (0, 0)
    assert "\\" not in Path("ortgate.toml").read_text()


def test_audit_reads_a_dll(ortgate):
    folder = downloaded("npm/1.14.0") / "bin/napi-v3/win32/x64"
    outcome = ortgate("audit", folder, "--api-version", 17, "--format", "json")
    [library] = outcome.json["libraries"]
    assert (library["target"], library["version"]) == ("windows-x86_64", "1.14.0")
    assert "library-too-old" in dict(outcome.brief("error"))


def test_generate_writes_what_verify_passes(ortgate):
    assert ortgate("generate", "--lang", "python", "--output", "slots.py").code == 0
    assert ortgate("verify", "slots.py", "--format", "json").json["checked"]["slots"] > 100


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["show", "9"], "Run"), (["explain", "crash"], "process"), (["headers", "list"], "1.20.1")],
)
def test_the_commands_that_look_things_up(ortgate, arguments, words):
    outcome = ortgate(*arguments)
    assert outcome.code == 0 and words in outcome.out


def test_a_pattern_reaches_the_command_as_it_was_typed(ortgate_process):
    Path("right.toml").write_text(PINS.format(9))
    for name in ("a.old.toml", "b.old.toml"):
        Path(name).write_text(PINS.format(10))
    assert ortgate_process("verify", ".", "--exclude", "*.old.toml").returncode == 0


def test_redirected_output_is_utf8(ortgate_process):
    Path("模型.toml").write_text(PINS.format(10))
    assert "模型.toml" in ortgate_process("verify", "模型.toml").stdout.decode()
    assert "缺.toml" in ortgate_process("verify", "缺.toml").stderr.decode()


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_fix_and_its_patch_keep_line_ends(ortgate_process, line_end):
    Path("pins.toml").write_bytes(PINS.format(10).encode().replace(b"\n", line_end))
    patch = ortgate_process("verify", "pins.toml", "--fix", "--dry-run").stdout
    assert b"+Run = 9" + line_end in patch
    assert ortgate_process("verify", "pins.toml", "--fix").returncode == 0
    assert Path("pins.toml").read_bytes() == PINS.format(9).encode().replace(b"\n", line_end)


def test_a_binding_on_another_drive(ortgate):
    assert ortgate("verify", EXAMPLES / "haskell").code == 0
    assert ortgate("verify", EXAMPLES / "pins/wrong.toml", "--format", "json").code == 1


def test_a_dry_run_on_another_drive(ortgate, tmp_path, monkeypatch):
    if tmp_path.drive == ROOT.drive:
        pytest.skip("needs the checkout and the temporary folder on two drives")
    Path("pins.toml").write_text(PINS.format(10))
    monkeypatch.chdir(EXAMPLES)
    outcome = ortgate("verify", tmp_path / "pins.toml", "--fix", "--dry-run", "--format", "json")
    assert outcome.code == 1 and "+Run = 9" in json.loads(outcome.out)["patch"]


@pytest.mark.parametrize(("slot", "code", "format_name"), [(9, 0, "text"), (10, 1, "json")])
def test_a_closed_pipe_leaves_the_exit_code(slot, code, format_name):
    Path("pins.toml").write_text(PINS.format(slot))
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "ortgate", "verify", "pins.toml", "--format", format_name]
    with open(writer, "wb") as pipe:
        done = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (code, b"")
