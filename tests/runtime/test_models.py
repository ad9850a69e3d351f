import numpy
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

from ortgate.runtime.child import models


def validated(data):
    model = onnx.load_from_string(data)
    onnx.checker.check_model(model, full_check=True)
    assert model.SerializeToString() == data
    return model


def test_add():
    model = validated(models.add())
    assert (model.ir_version, model.opset_import[0].version) == (4, 7)
    inputs = {"a": numpy.float32([1, 2, 3]), "b": numpy.float32([6, 5, 4])}
    assert ReferenceEvaluator(model).run(None, inputs)[0].tolist() == [7, 7, 7]


def test_reshape_then_shape():
    model = validated(models.reshape_then_shape())
    assert [node.op_type for node in model.graph.node] == ["Reshape", "Shape"]


@pytest.mark.parametrize("number", models.ELEMENT_TYPES.keys() & onnx.TensorProto.DataType.values())
def test_each_identity_is_valid_and_has_the_name_that_onnx_gives_it(number):
    model = validated(models.identity(number, 300)[0])
    tensor = model.graph.output[0].type.tensor_type
    assert tensor.shape.dim[0].dim_value == 300
    assert (
        onnx.TensorProto.DataType.Name(tensor.elem_type).lower() == models.ELEMENT_TYPES[number][0]
    )
