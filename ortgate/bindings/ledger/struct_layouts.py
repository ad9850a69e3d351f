"""Where a record's fields lie, by the rules of C for the target."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ortgate.bindings.flow.events import FieldOf, Fields
from ortgate.bindings.flow.values import ArrayType, Number, Signature, Type, Values, of_kind
from ortgate.bindings.ledger.build_facts import BuildFacts
from ortgate.bindings.ledger.signatures import SignatureLedger
from ortgate.bindings.names import PLACEHOLDER_WORDS, words
from ortgate.bindings.packing import packing_after
from ortgate.bindings.pins import size_of

_NUMBERED = re.compile(r"_.*|(?:[A-Z]?[a-z]*|[A-Z]+)_?\d[\d_to]*|")


class PlacedField(NamedTuple):
    field: FieldOf
    offset: int
    size: int
    is_array: bool
    signatures: list[Signature]
    stated: Number | None
    """The offset, where the source writes it."""


class Layout(NamedTuple):
    fields: list[PlacedField]
    size: int
    unplaced: list[FieldOf]
    """The first field of unknown size and all after it, whose positions are unknown."""
    unaligned: str = ""
    """The first field that lacks its padding."""


def is_placeholder(name: str) -> bool:
    parts = {word.rstrip("0123456789") for word in words(name)}
    return bool(_NUMBERED.fullmatch(name) or parts & PLACEHOLDER_WORDS)


class Layouts:
    def __init__(self, facts: BuildFacts, signatures: SignatureLedger) -> None:
        self._facts, self._signatures = facts, signatures
        structs = (record for record in facts.events.of(Fields) if record.record)
        self._records = {(struct.site.module, f"@{struct.name}"): struct for struct in structs}
        self.parts: dict[int, list[Fields]] = {}
        """By the id of a record, the records that it holds as fields."""

    def of(self, record: Fields, unknown_size: int | None = None) -> Layout:
        """`unknown_size` is the size to assume for a type that no file declares."""
        target = self._facts.build.target
        packing = self._packing(record)
        fields = list(self._flattened(record, (record,)) if unknown_size else self._present(record))
        placed: list[PlacedField] = []
        end, widest, unaligned = 0, 1, ""
        for position, field in enumerate(fields):
            size, alignment = self._measure(field.type, unknown_size)
            stated = self._number(field.offset) if field.offset else None
            if size is None or size < 0 or (field.offset and stated is None):
                return Layout(placed, end, fields[position:], unaligned)
            alignment = min(alignment, packing or alignment)
            padding = -end % alignment
            if padding and record.record and not record.record.adds_padding:
                padding, unaligned = 0, unaligned or field.name
            offset = stated.on(target.pointer_size) if stated else end + padding
            end, widest = max(end, offset + size), max(widest, alignment)
            typed = self._facts.build.keeps(of_kind(field.type, Signature))
            is_array = bool(of_kind(field.type, ArrayType))
            placed.append(PlacedField(field, offset, size, is_array, typed, stated))
        return Layout(placed, end + -end % widest, [], unaligned)

    def _packing(self, record: Fields) -> int | None:
        has_part = self._facts.build.has_part
        taken = (step for step, guard in record.packings if has_part(guard, record.guard))
        return (record.record.packing if record.record else None) or packing_after(taken)

    def _present(self, record: Fields) -> Iterator[FieldOf]:
        has_part = self._facts.build.has_part
        return (field for field in record.fields if has_part(field.guard, record.guard))

    def _flattened(self, record: Fields, outer: tuple[Fields, ...]) -> Iterator[FieldOf]:
        """A table may hold its first part, or a stretch of padding, as a struct of its own."""
        for field in self._present(record):
            spelled = field.type[0].spelling if isinstance(field.type[0], Type) else ""
            inner = self._records.get((record.site.module, spelled))
            if inner and inner.fields and inner not in outer:
                self.parts.setdefault(id(outer[0]), []).append(inner)
                yield from self._flattened(inner, (*outer, inner))
            else:
                yield field

    def _number(self, values: Values) -> Number | None:
        numbers = self._facts.build.keeps(of_kind(values, Number))
        return numbers[0] if len(numbers) == 1 else None

    def _measure(self, values: Values, unknown_size: int | None) -> tuple[int | None, int]:
        """The size and the alignment of a type."""
        target = self._facts.build.target
        first = values[0]
        if isinstance(first, Signature):
            return target.pointer_size, target.pointer_size
        if isinstance(first, ArrayType):
            size, alignment = self._measure(first.element, unknown_size)
            length = self._number(first.length)
            if length is None:
                self._facts.wanted.update(getattr(value, "name", "") for value in first.length)
            if size is None or length is None:
                return None, alignment
            return size * length.on(target.pointer_size), alignment
        types = tuple(of_kind(values, Type))
        # One of upstream's structs, held by value, is checked where the binding declares it.
        if inner := self._facts.names.newest.structs.get(types[0].spelling.removeprefix("@")):
            return inner.size, target.pointer_size
        size = size_of(self._signatures.spelling(types), target) or unknown_size
        return size, target.int64_alignment if size == 8 else size or 1
