"""`ortgate trace` with a stand-in DLL, in front of real ones."""

import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.trace.tracing import (
    PLANTED,
    PROGRAMS,
    build_scenarios,
    oldest_library,
    traced,
    write_add_model,
)

NEWEST = Path(find_spec("onnxruntime").origin).parent / "capi/onnxruntime.dll"


@pytest.fixture(scope="module")
def scenarios(tmp_path_factory):
    # The header's annotations are newer than some MinGW releases.
    flags = "-std=gnu11", "-D_Frees_ptr_opt_=", "-D_Return_type_success_(x)="
    output = tmp_path_factory.mktemp("trace") / "scenarios.exe"
    return build_scenarios(output, *flags)


@pytest.fixture
def trace(ortgate, capfd, tmp_path):
    write_add_model(tmp_path)

    def run(*command, library=None):
        library = library or oldest_library("win32", "onnxruntime.dll")
        return traced(ortgate, capfd, command, ["--library", library])

    return run


@pytest.mark.parametrize("library", [None, NEWEST], ids=["oldest", "newest"])
def test_a_right_program_and_planted_faults(trace, library):
    command = sys.executable, PROGRAMS / "add.py", "{library}"
    right, planted = (trace(*command, mode, library=library) for mode in ("right", "planted"))
    assert (right.code, right.brief, right.output) == (0, set(), "21\n")
    assert (planted.code, planted.brief) == (1, PLANTED)


@pytest.mark.parametrize("scenario", ["reused_addresses", "arrays_of_results", "exported_function"])
def test_a_right_scenario(trace, scenarios, scenario):
    done = trace(scenarios, "{library}", scenario)
    assert (done.code, done.brief) == (0, set())


@pytest.mark.parametrize(
    ("scenario", "rule", "subject"),
    [
        ("narrow_path", "narrow-path", "OrtApi.CreateSession"),
        ("newer_slot", "beyond-api-version", "OrtApi.HasSessionConfigEntry"),
        ("crash_in_call", "crash", "OrtApi.GetDimensionsCount"),
    ],
)
def test_a_misuse(trace, scenarios, scenario, rule, subject):
    done = trace(scenarios, "{library}", scenario)
    assert (done.code, done.brief) == (1, {(rule, subject, 1)})


def test_a_crash_that_ctypes_turns_into_an_exception(trace):
    source = (PROGRAMS / "add.py").read_text() + 'call("IsTensor", 16, byref(c_int64()))'
    Path("add.py").write_text(source)
    done = trace(sys.executable, "add.py", "{library}", "right")
    assert (done.code, done.brief) == (1, {("crash", "OrtApi.IsTensor", 1)})


def test_a_wide_path_that_starts_with_printable_bytes(trace):
    Path("add.onnx").rename("模型尺寸.onnx")
    source = (PROGRAMS / "add.py").read_text().replace('path = "add', 'path = "模型尺寸')
    Path("add.py").write_text(source, encoding="utf-8")
    assert trace(sys.executable, "add.py", "{library}", "right").code == 0


def test_the_library_must_be_named(ortgate):
    done = ortgate("trace", "--", sys.executable, "-c", "pass")
    assert done.code == 2 and "--library" in done.err
