"""What a model's file says of itself. The field numbers are those of onnx.proto.

Only names and versions are read: weights are stepped over, so the size of a model does not count.
"""

import sys
from collections.abc import Iterator
from typing import IO, NamedTuple

from ortgate.files import opened

ONNX_DOMAIN = "ai.onnx"
_MAX_NAME_BYTES = 1000
_MAX_DEPTH = 32
_MAX_FIELDS_OUTSIDE_THE_GRAPH = 200_000
_VARINT, _LENGTH = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}
_IR_VERSION, _GRAPH, _OPSET_IMPORT, _FUNCTIONS = 1, 7, 8, 25
_OPSET_DOMAIN, _OPSET_VERSION = 1, 2
_GRAPH_NODE, _FUNCTION_NODE = 1, 7
_INITIALIZER, _EXTERNAL_DATA, _KEY, _VALUE = 5, 13, 1, 2
_OP_TYPE, _ATTRIBUTE, _NODE_DOMAIN = 4, 5, 7
_INPUT_AND_OUTPUT = (11, 12)
# From a ValueInfoProto, through its type and the tensor type, to the element type.
_ELEMENT_TYPE_PATH = (2, 1, 1)
_SUBGRAPHS = (6, 11)
# An attribute with a list has no subgraph, so its items, maybe millions, are stepped over.
_LISTS = (7, 8, 9)


class Operator(NamedTuple):
    domain: str
    name: str


class ModelFacts(NamedTuple):
    ir_version: int
    opsets: dict[str, int]
    operators: set[Operator]
    external_files: frozenset[str] = frozenset()
    """Where its weights lie, from its own folder."""
    element_types: frozenset[int] = frozenset()
    """Those of its graph's inputs and outputs. 0 stands for what is no tensor."""


class _Field(NamedTuple):
    number: int
    value: int
    """A number, or where the field's bytes end. The file is at their start."""


def is_ort_format(start: bytes) -> bool:
    return start[4:8] == b"ORTM"


def read_model(path: str) -> ModelFacts | None:
    """None if it is no ONNX model."""
    with opened(path) as file:
        try:
            return _Reader(file).model()
        except ValueError:
            return None


def read_versions(file: IO[bytes]) -> ModelFacts | None:
    """The same of an open file, with its graph stepped over."""
    try:
        return _Reader(file, _MAX_FIELDS_OUTSIDE_THE_GRAPH).model(with_operators=False)
    except ValueError:
        return None


class _Reader:
    def __init__(self, file: IO[bytes], most_fields: int = sys.maxsize) -> None:
        self._file, self._fields_left = file, most_fields
        self._operators: set[Operator] = set()
        self._external_files: set[str] = set()
        self._element_types: set[int] = set()

    def model(self, with_operators: bool = True) -> ModelFacts | None:
        size = self._file.seek(0, 2)
        self._file.seek(0)
        ir_version, opsets = 0, {}
        for number, value in self._fields(size):
            if number == _IR_VERSION:
                ir_version = value
            elif number == _OPSET_IMPORT:
                domain, version = self._opset(value)
                opsets[domain] = version
            elif with_operators and number in (_GRAPH, _FUNCTIONS):
                self._nodes(value, _GRAPH_NODE if number == _GRAPH else _FUNCTION_NODE, 0)
        facts = ModelFacts(
            ir_version,
            opsets,
            self._operators,
            frozenset(self._external_files),
            frozenset(self._element_types),
        )
        return facts if ir_version else None

    def _opset(self, end: int) -> tuple[str, int]:
        domain, version = "", 0
        for number, value in self._fields(end):
            if number == _OPSET_DOMAIN:
                domain = self._text(value)
            elif number == _OPSET_VERSION:
                version = value
        return domain or ONNX_DOMAIN, version

    def _nodes(self, end: int, node_field: int, depth: int) -> None:
        if depth > _MAX_DEPTH:
            raise ValueError("the graphs are nested too deeply")
        for field in self._fields(end):
            if field.number == node_field:
                self._node(field.value, depth)
            elif node_field == _GRAPH_NODE and field.number == _INITIALIZER:
                self._tensor(field.value)
            elif node_field == _GRAPH_NODE and not depth and field.number in _INPUT_AND_OUTPUT:
                self._element_types.add(self._number_at(_ELEMENT_TYPE_PATH, field.value))

    def _number_at(self, path: tuple[int, ...], end: int) -> int:
        for number, value in self._fields(end):
            if number == path[0]:
                return self._number_at(path[1:], value) if path[1:] else value
        return 0

    def _tensor(self, end: int) -> None:
        for field in self._fields(end):
            if field.number == _EXTERNAL_DATA:
                pair = {number: self._text(value) for number, value in self._fields(field.value)}
                if pair.get(_KEY) == "location":
                    self._external_files.add(pair.get(_VALUE, ""))

    def _node(self, end: int, depth: int) -> None:
        domain = name = ""
        for number, value in self._fields(end):
            if number == _OP_TYPE:
                name = self._text(value)
            elif number == _NODE_DOMAIN:
                domain = self._text(value)
            elif number == _ATTRIBUTE:
                for field in self._fields(value):
                    if field.number in _SUBGRAPHS:
                        self._nodes(field.value, _GRAPH_NODE, depth + 1)
                    elif field.number in _LISTS:
                        break
        self._operators.add(Operator(domain or ONNX_DOMAIN, name))

    def _fields(self, end: int) -> Iterator[_Field]:
        while self._file.tell() < end:
            self._fields_left -= 1
            if self._fields_left < 0:
                raise ValueError("it has too many fields")
            number, wire_type = divmod(self._varint(), 8)
            if not number or wire_type not in (_VARINT, _LENGTH, *_FIXED_SIZES):
                raise ValueError("this is no field")
            value = _FIXED_SIZES.get(wire_type) or self._varint()
            after = self._file.tell() + (0 if wire_type == _VARINT else value)
            if after > end:
                raise ValueError("a field is cut short")
            yield _Field(number, value if wire_type == _VARINT else after)
            self._file.seek(after)

    def _varint(self) -> int:
        value = 0
        for shift in range(0, 70, 7):
            [byte] = self._file.read(1)
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                return value
        raise ValueError("a number has no end")

    def _text(self, end: int) -> str:
        size = max(0, min(end - self._file.tell(), _MAX_NAME_BYTES))
        return self._file.read(size).decode(errors="replace")
