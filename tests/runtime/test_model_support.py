"""`--model`, and the table of what each release takes, against real libraries."""

import os
from pathlib import Path

import numpy
import onnx
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import TensorProto, helper, numpy_helper

from ortgate.libraries import model_support
from ortgate.libraries.model_files import ModelFacts, Operator, read_model
from tests.runtime.libraries import WHEEL, WHEEL_VERSION
from tests.runtime.test_real_libraries import LIMITS, OLDER
from tests.support.downloads import downloaded


def model(operator="Relu", opset=13, ir=7, domain="", kind=TensorProto.FLOAT, name="m.onnx"):
    x, y = (helper.make_tensor_value_info(each, kind, [3]) for each in "xy")
    graph = helper.make_graph([helper.make_node(operator, "x", "y", domain=domain)], "g", [x], [y])
    opsets = [helper.make_opsetid(domain, opset)]
    onnx.save(helper.make_model(graph, ir_version=ir, opset_imports=opsets), name)
    return name


@pytest.mark.parametrize("release", LIMITS)
def test_the_limits_are_those_that_full_measures(release):
    minor, (ir_version, opset) = int(release.split(".")[1]), LIMITS[release]
    first = model_support.first_with_ir_version
    assert first(ir_version) <= minor < first(ir_version + 1)
    first = model_support.first_with_opset
    assert first("ai.onnx", opset) <= minor < first("ai.onnx", opset + 1)


def test_the_table_has_the_wheels_kernels():
    kernels = onnxruntime.capi._pybind_state.get_all_opkernel_def()
    minor = int(WHEEL_VERSION.split(".")[1])
    firsts = [
        model_support.first_with_operator(
            Operator("ai.onnx", each.op_name), ModelFacts(7, {"ai.onnx": start}, set())
        )
        for each in kernels
        if each.provider == "CPUExecutionProvider" and not each.domain
        for start in each.version_range[:1]
        if onnx.defs.has(each.op_name) and 13 <= start <= 25
    ]
    assert len(firsts) > 500 and all(first is not None and first <= minor for first in firsts)


@pytest.mark.parametrize(
    ("release", "settings", "rule", "value", "needed"),
    [
        ("1.10.0", {"ir": 9}, "model-ir-version", 9, "1.15"),
        ("1.14.0", {"ir": 9, "opset": 21}, "model-ir-version", 9, "1.18"),
        ("1.10.0", {"opset": 17}, "model-opset", "ai.onnx 17", "1.12"),
        ("1.19.2", {"opset": 22}, "model-opset", "ai.onnx 22", "1.21"),
        ("1.19.2", {"opset": 90}, "model-opset", "ai.onnx 90", None),
        ("1.10.0", {"operator": "QuickGelu", "domain": "com.microsoft", "opset": 1},
         "model-operator", "QuickGelu", "1.14"),
        ("1.19.2", {"operator": "Own", "domain": "my.own", "opset": 1},
         "model-operator", "Own", None),
        ("1.19.2", {"operator": "Mish"}, "model-operator", "Mish", None),
        ("1.10.0", {"operator": "Cos", "kind": TensorProto.DOUBLE}, "model-operator", "Cos", None),
        ("1.19.2", {"operator": "Erf", "kind": TensorProto.DOUBLE}, "model-operator", "Erf", None),
    ],
)  # fmt: skip
def test_the_cause_and_the_release_that_would_do(smoke, release, settings, rule, value, needed):
    outcome = smoke(downloaded(OLDER[release]), "--model", model(**settings))
    [error] = outcome.findings()
    assert (outcome.code, error["case"] or error["rule"], error["value"]) == (1, rule, value)
    assert outcome.json["models"] == [{"path": "m.onnx", "loads": False, "needs_release": needed}]
    if needed:
        assert f"release {needed} or later" in error["help"]
        assert smoke(WHEEL, "--model", "m.onnx").code == 0


@pytest.mark.parametrize(
    ("settings", "is_known"),
    [
        ({"operator": "Mish", "opset": 18}, True),
        ({"operator": "Bernoulli", "opset": 15}, False),
        ({"operator": "Own"}, False),
        ({"kind": TensorProto.BFLOAT16}, False),
    ],
)
def test_a_release_is_named_only_for_a_model_that_the_table_covers(settings, is_known):
    assert model_support.is_known(read_model(model(**settings))) == is_known


def test_external_data(smoke, sole_error):
    os.mkdir("modèle")
    proto = onnx.load(model())
    proto.graph.ClearField("input")
    proto.graph.initializer.append(numpy_helper.from_array(numpy.float32([1, 2, 3]), "x"))
    onnx.save(proto, "modèle/m.onnx", save_as_external_data=True, location="w", size_threshold=0)
    assert smoke(WHEEL, "--model", "modèle/m.onnx").code == 0
    os.unlink("modèle/w")
    for library in (WHEEL, *map(downloaded, OLDER.values())):
        assert sole_error(library, "--model", "modèle/m.onnx")["value"] == "external-data"


def test_the_ort_format(smoke, sole_error):
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = "m.ort"
    onnxruntime.InferenceSession(model(), options)
    assert smoke(WHEEL, "--model", "m.ort", "--model", "m.onnx").json["checked"]["models"] == 2
    old = downloaded(OLDER["1.10.0"])
    assert sole_error(old, "--model", "m.ort")["value"] == "ort-format-version"
    os.rename("m.ort", "m.bin")
    assert sole_error(WHEEL, "--model", "m.bin")["value"] == "ort-format-name"


@pytest.mark.parametrize(
    ("content", "value"),
    [(b"", "not-a-model"), (b"<html>", "not-a-model"), (b"version https://git-lfs", "lfs-pointer")],
)
def test_a_file_that_is_no_model(sole_error, content, value):
    Path("m.onnx").write_bytes(content)
    assert sole_error(WHEEL, "--model", "m.onnx")["value"] == value


def test_a_model_that_cannot_be_read(smoke):
    os.mkfifo("pipe")
    assert [smoke(WHEEL, "--model", path).code for path in ("absent", "pipe", ".")] == [2, 2, 2]


def test_operators_in_subgraphs_are_read():
    proto = onnx.load(model("If"))
    branch = onnx.load(model("Gelu")).graph
    proto.graph.node[0].attribute.append(helper.make_attribute("then_branch", branch))
    onnx.save(proto, "m.onnx")
    operators = {Operator("ai.onnx", name) for name in ("If", "Gelu")}
    assert read_model("m.onnx") == ModelFacts(7, {"ai.onnx": 13}, operators, frozenset(), {1})


@given(st.dictionaries(st.integers(0, 60), st.integers(0, 255)), st.integers(0, 80))
def test_any_damage_is_read_without_an_exception(changes, size):
    whole = Path(model()).read_bytes()[:size]
    Path("m.onnx").write_bytes(bytes(changes.get(at, byte) for at, byte in enumerate(whole)))
    facts = read_model("m.onnx")
    assert facts is None or 0 <= model_support.first_for_model(facts) <= model_support.NEVER
