"""`--fix` inserts the placeholders that a mirror lacks."""

import subprocess
from pathlib import Path

import pytest

from tests.support.tools import program

NAMES = """CreateStatus GetErrorCode GetErrorMessage CreateEnv CreateEnvWithCustomLogger
EnableTelemetryEvents DisableTelemetryEvents CreateSession CreateSessionFromArray Run
CreateSessionOptions SetOptimizedModelFilePath""".split()  # noqa: SIM905
SNAKE = """create_status get_error_code get_error_message create_env create_env_with_custom_logger
enable_telemetry_events disable_telemetry_events create_session create_session_from_array run
create_session_options set_optimized_model_file_path""".split()  # noqa: SIM905
MIRRORS = {
    "ort.rs": ("#[repr(C)]\npub struct OrtApi {\n", "    pub {}: *const c_void,\n", "}\n", SNAKE),
    "ort.go": ("package ort\n\ntype OrtApi struct {\n", "\t{} uintptr\n", "}\n", NAMES),
    "ort.h": ("struct OrtApi {\r\n", "  void* {};\r\n", "};\r\n", NAMES),
    "Ort.cs": ("struct OrtApi\n{\n", "    public IntPtr {};\n", "}\n", NAMES),
    "ort.py": (
        "from ctypes import *\nclass OrtApi(Structure):\n    _fields_ = [\n",
        '        ("{}", c_void_p),\n',
        "    ]\n",
        NAMES,
    ),
    "ort.rb": (
        "class Api < FFI::Struct\n  layout(\n",
        "    :{}, callback(%i[], :pointer),\n",
        "  )\nend\n",
        NAMES,
    ),
}


def mirror(file, without=()):
    head, field, tail, names = MIRRORS[file]
    fields = (field.format(name) for slot, name in enumerate(names) if slot not in without)
    return (head + "".join(fields) + tail).encode()


@pytest.mark.parametrize("file", MIRRORS)
def test_two_gaps_are_filled_in_the_files_own_style(ortgate, file):
    Path(file).write_bytes(mirror(file, without=(4, 5, 8)))
    _, field, _, names = MIRRORS[file]
    assert field.format(names[5]).strip() in ortgate("verify", file).out
    outcome = ortgate("verify", file, "--fix")
    assert (outcome.code, Path(file).read_bytes()) == (0, mirror(file))
    assert "Fixed 2 gaps in 1 file." in outcome.out


SAVED_AS = {
    "crlf": lambda text: text.replace(b"\r", b"").replace(b"\n", b"\r\n"),
    "cr": lambda text: text.replace(b"\r", b"").replace(b"\n", b"\r"),
    "bom": lambda text: b"\xef\xbb\xbf" + text,
    "tabs": lambda text: text.replace(b" ", b"\t"),
    "no-final-newline": bytes.rstrip,
    "latin-1": lambda text: b"// caf\xe9\n" + text,
    "cr-in-a-comment": lambda text: b"/* one\rtwo */\n" + text,
}


@pytest.mark.parametrize("file", ["ort.go", "ort.rs"])
@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_keeps_the_form_that_it_was_saved_in(ortgate, file, form):
    saved = SAVED_AS[form]
    Path(file).write_bytes(saved(mirror(file, without=(4, 5, 8))))
    assert ortgate("verify", file, "--fix").code == 0
    assert Path(file).read_bytes() == saved(mirror(file))


@pytest.mark.parametrize("form", SAVED_AS)
def test_git_applies_the_patch_of_a_dry_run(ortgate, form):
    def source(without, level):
        return SAVED_AS[form](mirror("ort.go", without) + b"const ORT_ENABLE_ALL = %d\n" % level)

    Path("ort.go").write_bytes(source((1, 2, 10), 3))
    report = ortgate("verify", "ort.go", "--fix", "--dry-run", "--format", "json").json
    patch = report["patch"].encode(errors="surrogateescape")
    subprocess.run([program("git"), "apply"], input=patch, check=True)
    assert Path("ort.go").read_bytes() == source((), 99)


def test_a_comment_stays_with_its_field(ortgate):
    def commented(text):
        return text.replace(b"\tRun ", b"\t// Runs a model.\n\tRun ")

    Path("ort.go").write_bytes(commented(mirror("ort.go", without=(8,))))
    assert ortgate("verify", "ort.go", "--fix").code == 0
    assert Path("ort.go").read_bytes() == commented(mirror("ort.go"))


def test_a_gap_beside_a_directive_is_left(ortgate):
    text = mirror("ort.h", without=(8,)).replace(b"  void* Run;", b"#if 1\n  void* Run;\n#endif")
    Path("ort.h").write_bytes(text)
    outcome = ortgate("verify", "ort.h", "--fix")
    assert (outcome.code, Path("ort.h").read_bytes()) == (1, text)
    assert "not fixed: other code" in outcome.out
