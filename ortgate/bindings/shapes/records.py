"""Where a record's fields lie, by the rules of C for the target."""

import re
from typing import NamedTuple

from ortgate.bindings.facts import Field, Record, Signature, Type
from ortgate.bindings.names import words
from ortgate.bindings.pins import UNKNOWN_TYPE, size_of
from ortgate.bindings.shapes import Reading

_PLACEHOLDER_WORDS = frozenset(
    {"pad", "padding", "skip", "skipped", "unused", "reserved", "placeholder", "gap", "dummy"}
    | {"filler", "fill", "ignore", "ignored", "stub", "opaque", "rest", "tail", "spacer", "unbound"}
)
_NUMBERED = re.compile(r"_.*|(?:[A-Z]?[a-z]*|[A-Z]+)_?\d[\d_to]*|")


class Placed(NamedTuple):
    field: Field
    type: Type
    offset: int
    size: int


class Layout(NamedTuple):
    fields: list[Placed]
    size: int
    unplaced: Field | None
    """The first field of unknown size, after which no position is known."""


def is_placeholder(name: str) -> bool:
    parts = {word.rstrip("0123456789") for word in words(name)}
    return bool(_NUMBERED.fullmatch(name) or parts & _PLACEHOLDER_WORDS)


def layout_of(record: Record, reading: Reading, unknown_size: int | None = None) -> Layout:
    """`unknown_size` is the size to assume for a type that no file declares."""
    symbols = reading.symbols
    target = symbols.build.target
    structs = reading.names.history.releases[-1].abi.structs
    placed: list[Placed] = []
    end, widest = 0, 1
    for field in record.fields:
        spelled = symbols.type(field.type, reading.path)
        size = target.pointer_size if isinstance(spelled, Signature) else size_of(spelled, target)
        size = unknown_size if spelled == UNKNOWN_TYPE else size
        alignment = target.int64_alignment if size == 8 else size
        # One of upstream's structs, held by value, is checked where the binding declares it.
        if spelled == UNKNOWN_TYPE and (inner := structs.get(str(field.type)[1:])):
            size, alignment = inner.size, target.pointer_size
        length = 1 if field.length == "1" else symbols.number(field.length, field.place)
        offset = symbols.value(field.offset) if field.offset else None
        if size is None or length is None or length < 0 or (field.offset and offset is None):
            return Layout(placed, end, field)
        alignment = min(alignment or 1, record.packing or size or 1)
        offset = end + -end % alignment if offset is None else offset
        end, widest = max(end, offset + size * length), max(widest, alignment)
        placed.append(Placed(field, spelled, offset, size * length))
    return Layout(placed, end + -end % widest, None)
