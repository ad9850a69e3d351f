"""The cases that --full adds."""

import ctypes
from collections.abc import Callable
from ctypes import c_char_p, c_int, c_int64, c_size_t

from ortgate.runtime import slots
from ortgate.runtime.child import models
from ortgate.runtime.child.api import Failure, Refusal, text_at
from ortgate.runtime.child.cases import Case, check_sum
from ortgate.runtime.child.engine import Engine, expect

_FLOAT = slots.ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT
_INT64 = slots.ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64
_STRING = slots.ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING

_STRINGS = [text.encode() for text in ("one", "", "três", "四", "five six", "7", " ", "eight")]
_LENGTH = len(_STRINGS)
_HIGHEST_TRIED = 99
# Past this, the C API and ONNX number the same types differently.
_LAST_SHARED_TYPE = 23

_INPUTS = (
    slots.SLOT_SESSION_GET_INPUT_COUNT,
    slots.SLOT_SESSION_GET_INPUT_NAME,
    slots.SLOT_SESSION_GET_INPUT_TYPE_INFO,
)
_OUTPUTS = (
    slots.SLOT_SESSION_GET_OUTPUT_COUNT,
    slots.SLOT_SESSION_GET_OUTPUT_NAME,
    slots.SLOT_SESSION_GET_OUTPUT_TYPE_INFO,
)


def run_all(engine: Engine, model_file: str) -> None:
    with Case("reshape-shape", engine.api) as case:
        _reshape_then_shape(case, engine)
    with Case("session-info", engine.api) as case:
        _session_info(case, engine)
    with Case("non-ascii-path", engine.api) as case:
        check_sum(case, engine, engine.session_from_file(model_file))
    with Case("bad-model", engine.api) as case:
        _bad_model(case, engine)
    for element_type, (name, *_) in models.ELEMENT_TYPES.items():
        with Case(f"type-{name}", engine.api) as case:
            case.results["element_type"] = element_type
            try:
                _round_trip(engine, element_type)
                case.results["supported"] = True
            except Refusal as refusal:
                case.results |= {"supported": False, "reason": refusal.message}
    with Case("highest-ir-version", engine.api) as case:
        case.results["output"] = _highest(engine, models.IR_VERSION, models.add)
    with Case("highest-opset", engine.api) as case:
        case.results["output"] = _highest(
            engine, models.OPSET, lambda opset: models.add(opset=opset)
        )


def _reshape_then_shape(case: Case, engine: Engine) -> None:
    shape = engine.tensor(_INT64, 3, bytes((c_int64 * 3)(2, 2, 2)))
    inputs = {b"data": engine.floats(*range(1, 9)), b"shape": shape}
    measured = engine.run(engine.session(models.reshape_then_shape()), inputs, b"measured")
    engine.expect_vector(measured, _INT64, 3)
    case.results["output"] = values = memoryview(engine.data(measured, 3 * 8)).cast("q").tolist()
    expect("the shape of [1..8] reshaped to 2x2x2", values, [2, 2, 2])


def _session_info(case: Case, engine: Engine) -> None:
    session = engine.session(models.reshape_then_shape())
    inputs, outputs = (_describe(engine, session, *side) for side in (_INPUTS, _OUTPUTS))
    case.results["output"] = {"inputs": inputs, "outputs": outputs}
    wanted = [("data", _FLOAT, [8]), ("shape", _INT64, [3])]
    expect("the list of inputs", inputs, wanted, "SessionGetInputName")
    expect("the list of outputs", outputs, [("measured", _INT64, [3])], "SessionGetOutputName")


def _describe(
    engine: Engine, session: int, count_slot: int, name_slot: int, type_slot: int
) -> list[tuple[str, int, list[int]]]:
    """List the name, element type and shape of each input, or of each output."""
    api, described = engine.api, []
    allocator = api.pointer(slots.SLOT_GET_ALLOCATOR_WITH_DEFAULT_OPTIONS)
    for index in map(c_size_t, range(api.number(c_size_t, count_slot, session))):
        address = api.pointer(name_slot, session, index, allocator)
        name = text_at(address)
        api.call(slots.SLOT_ALLOCATOR_FREE, allocator, address)
        described.append((name, *_declared_type(engine, session, type_slot, index)))
    return described


def _declared_type(
    engine: Engine, session: int, slot: int, index: c_size_t
) -> tuple[int, list[int]]:
    info = engine.api.create(slot, session, index, release=slots.SLOT_RELEASE_TYPE_INFO)
    return engine.type_and_shape(engine.api.pointer(slots.SLOT_CAST_TYPE_INFO_TO_TENSOR_INFO, info))


def _bad_model(case: Case, engine: Engine) -> None:
    code, message = 0, ""
    try:
        engine.session(b"\xff" * 16)
    except Refusal as refusal:
        code, message = refusal.code, refusal.message
    case.results["output"] = {"code": code, "message": message}
    expect("the error code for a bad model", code, slots.ORT_INVALID_PROTOBUF, "GetErrorCode")
    if not message:
        raise Failure(
            "wrong-result", "OrtApi.GetErrorMessage", "a bad model gives no message", "empty"
        )


def _round_trip(engine: Engine, onnx_type: int) -> None:
    name, bits, *_ = models.ELEMENT_TYPES[onnx_type]
    model, output_name = models.identity(onnx_type, _LENGTH)
    session = engine.session(model)
    element_type = onnx_type
    if onnx_type > _LAST_SHARED_TYPE:
        slot = slots.SLOT_SESSION_GET_INPUT_TYPE_INFO
        element_type, _ = _declared_type(engine, session, slot, c_size_t(0))
    sent = bytes(
        number % 2 if name == "bool" else number for number in range(1, _LENGTH * bits // 8 + 1)
    )
    is_text = element_type == _STRING
    tensor = _string_tensor(engine) if is_text else engine.tensor(element_type, _LENGTH, sent)
    output = engine.run(session, {b"x": tensor}, output_name)
    engine.expect_vector(output, element_type, _LENGTH)
    if is_text:
        expect("the copy of a string tensor", _strings_of(engine, output), _STRINGS)
    else:
        expect(f"the copy of a {name} tensor", engine.data(output, len(sent)).hex(), sent.hex())


def _string_tensor(engine: Engine) -> int:
    allocator = engine.api.pointer(slots.SLOT_GET_ALLOCATOR_WITH_DEFAULT_OPTIONS)
    tensor = engine.api.create(
        slots.SLOT_CREATE_TENSOR_AS_ORT_VALUE,
        *(allocator, (c_int64 * 1)(_LENGTH), c_size_t(1), c_int(_STRING)),
        release=slots.SLOT_RELEASE_VALUE,
    )
    strings = (c_char_p * _LENGTH)(*_STRINGS)
    engine.api.call(slots.SLOT_FILL_STRING_TENSOR, tensor, strings, c_size_t(_LENGTH))
    return tensor


def _strings_of(engine: Engine, tensor: int) -> list[bytes]:
    size = engine.api.number(c_size_t, slots.SLOT_GET_STRING_TENSOR_DATA_LENGTH, tensor)
    expect("the strings' length", size, sum(map(len, _STRINGS)), "GetStringTensorDataLength")
    buffer, starts = ctypes.create_string_buffer(size), (c_size_t * _LENGTH)()
    engine.api.call(
        slots.SLOT_GET_STRING_TENSOR_CONTENT,
        *(tensor, buffer, c_size_t(size), starts, c_size_t(_LENGTH)),
    )
    return [buffer.raw[start:end] for start, end in zip(starts, [*starts[1:], size], strict=True)]


def _highest(engine: Engine, accepted: int, model: Callable[[int], bytes]) -> int | None:
    """Count up from a version that is known to load. None means that no limit was met."""
    for version in range(accepted + 1, _HIGHEST_TRIED + 1):
        try:
            with engine.api:
                engine.session(model(version))
        except Refusal:
            return version - 1
    return None
