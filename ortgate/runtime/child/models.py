"""Tiny ONNX models, written as protobuf. The field numbers are those of onnx.proto."""

IR_VERSION = 4
OPSET = 7

# The numbers of ONNX's TensorProto.DataType, with the name, the width in bits, and the IR version
# and opset that the type needs.
ELEMENT_TYPES = {
    1: ("float", 32, IR_VERSION, OPSET),
    2: ("uint8", 8, IR_VERSION, OPSET),
    3: ("int8", 8, IR_VERSION, OPSET),
    4: ("uint16", 16, IR_VERSION, OPSET),
    5: ("int16", 16, IR_VERSION, OPSET),
    6: ("int32", 32, IR_VERSION, OPSET),
    7: ("int64", 64, IR_VERSION, OPSET),
    8: ("string", 0, IR_VERSION, OPSET),
    9: ("bool", 8, IR_VERSION, OPSET),
    10: ("float16", 16, IR_VERSION, OPSET),
    11: ("double", 64, IR_VERSION, OPSET),
    12: ("uint32", 32, IR_VERSION, OPSET),
    13: ("uint64", 64, IR_VERSION, OPSET),
    14: ("complex64", 64, IR_VERSION, OPSET),
    15: ("complex128", 128, IR_VERSION, OPSET),
    16: ("bfloat16", 16, IR_VERSION, 13),
    17: ("float8e4m3fn", 8, 9, 19),
    18: ("float8e4m3fnuz", 8, 9, 19),
    19: ("float8e5m2", 8, 9, 19),
    20: ("float8e5m2fnuz", 8, 9, 19),
    21: ("uint4", 4, 10, 21),
    22: ("int4", 4, 10, 21),
    23: ("float4e2m1", 4, 11, 23),
    24: ("float8e8m0", 8, 12, 24),
    25: ("uint2", 2, 13, 25),
    26: ("int2", 2, 13, 25),
    27: ("float6e2m3", 6, 14, 28),
    28: ("float6e3m2", 6, 14, 28),
}
_FLOAT, _INT64 = 1, 7
# The CPU provider holds tensors of later types, but has no Identity for them.
_LAST_WITH_KERNEL = 20


def add(ir_version: int = IR_VERSION, opset: int = OPSET) -> bytes:
    """sum = a + b, each of three floats."""
    a, b, total = (_value(name, _FLOAT, 3) for name in ("a", "b", "sum"))
    return _model([_node("Add", ["a", "b"], "sum")], [a, b], [total], ir_version, opset)


def reshape_then_shape() -> bytes:
    """Eight floats take the three dimensions in `shape`, which `measured` then reads back."""
    nodes = [
        _node("Reshape", ["data", "shape"], "reshaped"),
        _node("Shape", ["reshaped"], "measured"),
    ]
    inputs = [_value("data", _FLOAT, 8), _value("shape", _INT64, 3)]
    return _model(nodes, inputs, [_value("measured", _INT64, 3)], IR_VERSION, OPSET)


def identity(element_type: int, length: int) -> tuple[bytes, bytes]:
    """Return a model that gives back its input `x`, and the name of its output."""
    _, _, ir_version, opset = ELEMENT_TYPES[element_type]
    x, y = (_value(name, element_type, length) for name in "xy")
    if element_type > _LAST_WITH_KERNEL:
        return _model([], [x], [x], ir_version, opset), b"x"
    return _model([_node("Identity", ["x"], "y")], [x], [y], ir_version, opset), b"y"


def _model(
    nodes: list[bytes], inputs: list[bytes], outputs: list[bytes], ir_version: int, opset: int
) -> bytes:
    graph = _field(1, *nodes) + _field(2, "smoke") + _field(11, *inputs) + _field(12, *outputs)
    return _field(1, ir_version) + _field(7, graph) + _field(8, _field(1, "") + _field(2, opset))


def _node(operator: str, inputs: list[str], output: str) -> bytes:
    return _field(1, *inputs) + _field(2, output) + _field(4, operator)


def _value(name: str, element_type: int, length: int) -> bytes:
    shape = _field(1, _field(1, length))
    tensor = _field(1, element_type) + _field(2, shape)
    return _field(1, name) + _field(2, _field(1, tensor))


def _field(number: int, *values: int | str | bytes) -> bytes:
    encoded = b""
    for value in values:
        if isinstance(value, int):
            encoded += _varint(number << 3) + _varint(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            encoded += _varint(number << 3 | 2) + _varint(len(data)) + data
    return encoded


def _varint(number: int) -> bytes:
    return (
        bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)
    )
