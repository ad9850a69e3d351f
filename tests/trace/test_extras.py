"""What the providers' headers and the option keys add to a trace."""

import subprocess
from pathlib import Path

import pytest

from tests.runtime.libraries import WHEEL
from tests.support.downloads import downloaded, real_headers
from tests.support.tools import program
from tests.trace.tracing import PROGRAMS


@pytest.fixture
def play_directml(trace):
    """Upstream builds DirectML only for Windows, so a stand-in adds its table."""
    compile_it = [program("cc"), "-w", f"-I{real_headers('1.24.2')}", PROGRAMS / "directml.c"]
    as_library = ["-shared", "-fPIC", f'-DREAL="{WHEEL}"', "-o", "libdml.so"]
    for flags in (as_library, ["-o", "directml"]):
        subprocess.run([*compile_it, *flags, "-ldl"], check=True)
    options = ("--library", Path("libdml.so").resolve())
    return lambda name: trace("./directml", "{library}", name, options=options)


def test_the_table_of_directml_is_checked(play_directml):
    right = play_directml("right")
    assert (right.code, right.brief, "Not checked" in right.summary) == (0, set(), False)
    assert right.report["calls"]["OrtDmlApi.FreeGPUAllocation"] == 1
    for scenario, rule, function in [
        ("other_handle", "wrong-handle", "SessionOptionsAppendExecutionProvider_DML"),
        ("too_new", "beyond-api-version", "SessionOptionsAppendExecutionProvider_DML2"),
        ("leak", "leak", "CreateGPUAllocationFromD3DResource"),
        ("freed_twice", "double-release", "FreeGPUAllocation"),
    ]:
        assert play_directml(scenario).brief == {(rule, f"OrtDmlApi.{function}", 1)}


def test_a_table_that_has_no_record_is_admitted(play_directml):
    assert "outside the recorded tables" in play_directml("unknown").summary


@pytest.mark.parametrize(
    ("key", "advice"),
    [
        ("session.disable_prepaking", "write session.disable_prepacking"),
        ("memory.enable_memory_arena_shrinkage", "give it to AddRunConfigEntry"),
        ("session.disable_prepacking", None),
        ("ep.mine.precision", None),
    ],
)
def test_a_key_that_the_library_ignores_is_a_warning(play, key, advice):
    done = play("session_key", KEY=key)
    assert (done.code, done.brief) == (0, {("unknown-option", key, 2)} if advice else set())
    if advice:
        assert done.finding["help"] == advice


def test_a_key_that_the_loaded_release_lacks(play):
    old = downloaded("conda/1.15.1") / "lib/libonnxruntime.so"
    finding = play("session_key", old, KEY="ep.context_enable").finding
    assert (finding["rule"], finding["releases"]) == ("unknown-option", ["1.15.1"])
