"""What the library goes on using after a call: adapters, models, and a pending run's handles."""

import sys
from pathlib import Path

import pytest

from tests.runtime.libraries import WHEEL
from tests.trace.tracing import PROGRAMS

PROGRAM = PROGRAMS / "kept.py"


def write_adapter_and_ort_model():
    import numpy
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = "add.ort"
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    onnxruntime.InferenceSession("add.onnx", options)
    weights = onnxruntime.OrtValue.ortvalue_from_numpy(numpy.ones(3, numpy.float32))
    adapter = onnxruntime.AdapterFormat()
    adapter.set_parameters({"b": weights})
    adapter.export_adapter("b.onnx_adapter")


@pytest.fixture
def play_kept(ortgate, trace, monkeypatch):
    """Trace one scenario of programs/kept.py."""
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    write_adapter_and_ort_model()
    typed = ("--typed", "--lang", "python", "--release", WHEEL)
    assert ortgate("generate", *typed, "--output", "raw.py").code == 0
    return lambda name, **variables: trace(
        sys.executable, PROGRAM, WHEEL, name, PYTHONPATH=str(Path.cwd()), **variables
    )


@pytest.mark.parametrize(
    ("scenario", "rule", "subject", "words"),
    [
        ("adapter", "use-after-release", "OrtApi.Run", "OrtLoraAdapter"),
        ("in_place_bytes", "dangling-buffer", "OrtApi.Run", "OrtSession"),
        ("compiled_bytes", "dangling-buffer", "OrtCompileApi.CompileModel", "that was freed"),
        ("compiled_model", "use-after-release", "OrtCompileApi.CompileModel", "OrtModel "),
        ("async_run", "use-after-release", "OrtApi.ReleaseRunOptions", "RunAsync"),
        ("async_buffer", "dangling-buffer", "OrtApi.RunAsync", "that was freed"),
    ],
)
def test_an_early_end_is_one_finding(play_kept, scenario, rule, subject, words):
    right = play_kept(scenario)
    assert (right.code, right.output, right.brief) == (0, "ran\n", set())
    finding = play_kept(scenario, FAULT="1").finding
    assert (finding["rule"], finding["subject"]) == (rule, subject)
    assert words in finding["message"]
    assert Path(finding["path"]).name == PROGRAM.name


@pytest.mark.parametrize("scenario", ["copied_weights", "other_format", "replaced_input"])
def test_model_bytes_that_are_not_read_in_place_may_be_freed(play_kept, scenario):
    done = play_kept(scenario)
    assert (done.code, done.output, done.brief) == (0, "ran\n", set())
