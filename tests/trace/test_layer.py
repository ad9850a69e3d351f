"""The layer's C sources, and its build."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from ortgate.abi.compiler import NoCompiler
from ortgate.project import Project
from ortgate.runtime.tracing import layer
from tests.support import ROOT
from tests.support.processes import script
from tests.support.tools import program

CORE = ROOT / "cprobe/trace"


def records():
    return Project().unmeasured_with_providers


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """A folder of the core and the generated files, as the compiler gets them."""
    folder = tmp_path_factory.mktemp("layer")
    for name, data in layer.layer_sources(records())[1].items():
        (folder / name).write_bytes(data)
    return folder


@pytest.mark.parametrize("header", sorted(path.name for path in CORE.glob("*.h")))
def test_a_header_compiles_on_its_own_and_twice(sources, header):
    Path("alone.c").write_text(f'#include "{sources / header}"\n' * 2)
    command = [program("cc"), "-std=gnu11", "-Werror=implicit", "-fsyntax-only", "alone.c"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_nothing_includes_a_c_file(sources):
    text = "".join(path.read_text() for path in sources.iterdir())
    included = re.findall(r'#\s*include\s*["<](.*)[">]', text)
    assert {Path(name).suffix for name in included} == {".h", ".inc"}


def test_an_edit_of_any_source_misses_the_cache(monkeypatch, tmp_path):
    class Missed(Exception):
        pass

    def miss():
        raise Missed

    built = layer.load_layer(records)
    copy = shutil.copytree(CORE, tmp_path / "cprobe/trace")
    shutil.copytree(ROOT / "headers", "headers")
    monkeypatch.setattr(layer, "shipped", lambda *parts: str(tmp_path.joinpath(*parts)))
    for source in copy.iterdir():
        assert layer.load_layer(miss).binary == built.binary
        source.write_bytes(source.read_bytes() + b"\n")
        with pytest.raises(Missed):
            layer.load_layer(miss)
        shutil.copy(CORE / source.name, source)


def test_the_next_compiler_builds_it_when_cc_cannot(monkeypatch):
    script("bin/cc", "echo 'fatal error: stdio.h: No such file' >&2; exit 1")
    working = f'PATH="{os.environ["PATH"]}" exec {program("cc")} "$@" -O0'
    monkeypatch.setenv("PATH", os.path.abspath("bin"))
    monkeypatch.setenv("CC", "")
    with pytest.raises(NoCompiler, match=r"bin/cc cannot build the trace layer .*stdio\.h"):
        layer.load_layer(records)
    script("bin/clang", working)
    assert b"ortgate_attach" in layer.load_layer(records).binary
