"""Nothing in the current folder is run, imported or loaded because it lies there."""

import os
from pathlib import Path

import pytest

from tests.runtime.libraries import WHEEL
from tests.support.processes import script
from tests.support.tools import program


@pytest.fixture
def has_run(tmp_path):
    """Plant programs and modules by the names that ortgate uses; each leaves a mark if it runs."""
    for name in ("cc", "gcc", "clang", "zig", "ziglang/zig", "ldconfig", "pkg-config"):
        script(name, f"echo {name} >>'{tmp_path}/marks'")
    for name in ("click", "tomllib", "json", "ctypes", "lief", "tree_sitter", "ziglang/__init__"):
        Path(f"{name}.py").write_text(f"open({str(tmp_path / 'marks')!r}, 'a').write({name!r})")
    return lambda: os.path.exists("marks") and Path("marks").read_text()


def test_a_config_that_names_a_target_and_headers(ortgate_process, has_run, pins, header):
    Path("ortgate.toml").write_text(
        'paths = ["pins.toml"]\nheaders = ["vendor"]\ntargets = ["host", "wasm32"]\n'
    )
    Path("bin").mkdir()
    for name in ("cc", "as"):
        Path("bin", name).symlink_to(program(name))
    done = ortgate_process("verify", CC="", PATH=f":.:{Path('bin').absolute()}")
    assert done.returncode in (1, 2) and b"wasm32" in done.stdout + done.stderr
    assert not has_run()


def test_smoke_and_its_children(ortgate_process, has_run):
    done = ortgate_process("smoke", "--full", PATH=":.", ORT_DYLIB_PATH=str(WHEEL))
    assert (done.returncode, has_run()) == (0, False)


@pytest.mark.parametrize("key", ["targets", "releases", "headers", "paths"])
def test_no_setting_reaches_the_compiler_as_an_option(ortgate, pins, key):
    logging = script("cc", f'echo "$@" >>{Path("calls").absolute()}; exec {program("cc")} "$@"')
    Path("calls").touch()
    Path("ortgate.toml").write_text(f'{key} = ["-fplugin=./mine.so"]\n')
    assert ortgate("verify", CC=logging).code == 2
    assert "mine.so" not in Path("calls").read_text()


def test_a_header_cannot_keep_the_compiler_reading_a_pipe(ortgate, header, tmp_path):
    os.mkfifo("pipe")
    header.write_text(f'{header.read_text()}#include "{tmp_path}/pipe"\n')
    outcome = ortgate("diff", "1.3", header)
    assert (outcome.code, "pipe is not a regular file" in outcome.err) == (2, True)
