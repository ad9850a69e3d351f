"""One right program in each language, and the same faults planted in each that can make them."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from tests.runtime.libraries import WHEEL
from tests.support.downloads import downloaded, real_headers
from tests.support.tools import program
from tests.trace.tracing import PLANTED, PROGRAMS

run = partial(subprocess.run, check=True)


def linking_flags():
    folder = downloaded("conda/1.15.1") / "lib"
    return [f"-L{folder}", "-lonnxruntime", f"-Wl,-rpath,{folder}"]


def cpp():
    headers = real_headers("1.15.1")
    run([program("c++"), "-g", f"-I{headers}", PROGRAMS / "add.cpp", "-o", "add", *linking_flags()])
    return ["./add"]


def rust():
    flags = [f"-Clink-arg={each}" for each in linking_flags()]
    run([program("rustc"), "--edition=2021", "-g", PROGRAMS / "add.rs", "-o", "add", *flags])
    return ["./add"]


def go():
    offline = {"GOMODCACHE": str(downloaded("go-modules")), "GOPROXY": "off", "CGO_ENABLED": "0"}
    command = [program("go"), "build", "-buildvcs=false", "-o", os.path.abspath("add")]
    run(command, cwd=PROGRAMS / "go", env=os.environ | offline)
    return ["./add", WHEEL]


def python():
    return [sys.executable, PROGRAMS / "add.py", WHEEL]


def ruby():
    return [program("ruby"), PROGRAMS / "add.rb", WHEEL]


@pytest.mark.parametrize("build", [cpp, rust, go, python, ruby])
def test_a_language_that_can_plant_every_fault(trace, build):
    program("addr2line")
    command = build()
    right, planted = trace(*command, "right"), trace(*command, "planted")
    assert (right.code, right.brief, right.output) == (0, set(), "21\n")
    assert (planted.code, planted.brief, planted.output) == (1, PLANTED, "21\n")
    for finding in planted.report["findings"]:
        source = Path(finding["path"]).resolve()
        assert source.is_relative_to(PROGRAMS) and finding["line"]
        assert "ffi" not in str(finding["notes"]) and "onnxruntime_cxx" not in str(finding["notes"])


@pytest.mark.parametrize(("build", "call"), [(go, "create(run, "), (python, 'make("Run", ')])
def test_a_collected_buffer_is_named_with_the_line_behind_the_wrapper(trace, build, call):
    finding = trace(*build(), "collected").finding
    assert (finding["rule"], finding["subject"]) == ("dangling-buffer", "OrtApi.Run")
    lines = Path(finding["path"]).read_text().splitlines()
    number = next(at for at, line in enumerate(lines, 1) if call in line)
    assert f"{finding['path']}:{number}" in finding["notes"][0]


@pytest.mark.parametrize(
    ("mode", "function"),
    [("numpy-collected", "Run"), ("numpy-temporary", "CreateTensorWithDataAsOrtValue")],
)
def test_a_small_array_that_numpy_keeps_in_its_pool(trace, mode, function):
    assert trace(*python(), "numpy").brief == set()
    assert ("dangling-buffer", f"OrtApi.{function}", 1) in trace(*python(), mode).brief


def test_the_stand_in_admits_that_it_sees_no_free(trace):
    assert "Not checked" not in trace(*python(), "right").summary
    done = trace(*python()[:-1], "{library}", "collected", options=["--library", WHEEL])
    assert "Not checked: whether 2 borrowed buffers stayed allocated" in done.summary


def test_a_collected_callback(trace):
    if not any("libffi" in line for line in Path("/proc/self/maps").read_text().splitlines()):
        pytest.skip("this Python's ctypes has libffi inside")
    command = sys.executable, PROGRAMS / "callbacks.py", WHEEL
    assert trace(*command, "kept").brief == set()
    finding = trace(*command, "collected").finding
    assert (finding["rule"], finding["subject"]) == ("dangling-buffer", "OrtApi.CreateSession")
    assert "CreateEnvWithCustomLogger was given has been collected" in finding["message"]


def test_a_stack_goes_on_to_the_caller_that_differs_from_the_sound_ones(trace):
    program("addr2line")
    source, headers = PROGRAMS / "layers.c", real_headers("1.15.1")
    run([program("cc"), "-g", f"-I{headers}", source, "-o", "layers", *linking_flags()])
    notes = trace("./layers", "with a careful caller").finding["notes"]
    ends = {note.partition(", through 2 more, from ")[2].split(" at ")[0] for note in notes}
    assert ends == {"careless", "forgetful"}
    # When every caller leaks, nothing sets one apart, and the binding may be at fault.
    [note] = trace("./layers").finding["notes"]
    assert note.startswith("2 from first at ") and note.count(" at ") == 3


def test_java_which_extracts_the_library_from_its_jar(trace):
    [jar] = downloaded("packages/jar").glob("*.jar")
    run([program("javac"), "-cp", jar, "-d", ".", PROGRAMS / "Add.java"])
    command = program("java"), "-cp", f"{jar}:.", "Add"
    right, planted = trace(*command, "right"), trace(*command, "planted")
    assert (right.code, right.brief, right.output) == (0, set(), "21\n")
    assert planted.brief == {("leak", "OrtApi.CreateTensorWithDataAsOrtValue", 1)}


def test_node(trace):
    modules = str(downloaded("node-common/onnxruntime-common").parent)
    done = trace(program("node"), PROGRAMS / "add.js", downloaded("npm/1.14.0"), NODE_PATH=modules)
    assert (done.code, done.output, done.report["calls"]["OrtApi.Run"]) == (0, "21\n", 1)
    # This release of the package keeps its env in a pointer that it never deletes.
    assert done.brief == {("leak", "OrtApi.CreateEnv", 1)}
    [note] = done.finding["notes"]
    assert note.endswith(" in onnxruntime_binding.node") and "(" not in note
