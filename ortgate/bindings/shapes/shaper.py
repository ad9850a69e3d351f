"""All the shapes in turn, over the files of one language."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ortgate.bindings.facts import Call, Constant, Facts, Record
from ortgate.bindings.pins import MirrorPin, Pin, SlotPin, StructPin
from ortgate.bindings.shapes import Reading
from ortgate.bindings.shapes.call_sites import site_pins
from ortgate.bindings.shapes.enums import enum_pins, exact_enumerator
from ortgate.bindings.shapes.function_types import (
    ENTRY_TABLE,
    Member,
    named_signatures,
    tied_signatures,
)
from ortgate.bindings.shapes.mirrors import flattened, mirror_pins
from ortgate.bindings.shapes.slot_constants import constant_pins
from ortgate.bindings.shapes.structs import struct_named, struct_pins
from ortgate.bindings.shapes.unparsed import unparsed_pins
from ortgate.bindings.symbols import folders


class _Numbers(NamedTuple):
    """A file's slots and layouts, and what else in the source stands for each member."""

    pins: list[Pin]
    holders: dict[str, Member]
    sites: dict[Call, Member]

    def members(self) -> set[Member]:
        structs = [pin for pin in self.pins if isinstance(pin, StructPin)]
        fields = [(pin.name, field.name) for pin in structs for field in pin.fields]
        return {*self.holders.values(), *self.sites.values(), *fields}


def has_slots(pins: Iterable[Pin]) -> bool:
    return any(isinstance(pin, SlotPin) and pin.table != ENTRY_TABLE for pin in pins)


class Shaper:
    """Remembers its work, since one build of a source differs little from the next."""

    def __init__(self) -> None:
        self._holders: dict[str, Member] = {}
        self._slot_folders: set[tuple[str, ...]] = set()
        self._records: dict[tuple[Record, int], list[Pin]] = {}
        self._enums: dict[tuple[object, ...], list[Pin]] = {}

    def pins(self, readings: Sequence[Reading]) -> dict[Facts, tuple[Pin, ...]]:
        """Slots come first: they tell which enums and function types are about ORT at all."""
        files = [(reading, self._numbers(reading)) for reading in readings]
        for reading, own in files:
            self._holders |= own.holders
            self._slot_folders |= {folders(reading.path)} if has_slots(own.pins) else set()
        tied = [[*tied_signatures(r, self._holders | own.holders, own.sites)] for r, own in files]
        tied_names = {name for found in tied for name, _ in found}
        anywhere = {m for _, own in files for m in (*own.holders.values(), *own.sites.values())}
        pins = {}
        for (reading, own), signatures in zip(files, tied, strict=True):
            is_near = folders(reading.path) in self._slot_folders
            members = own.members() or (anywhere if is_near and reading.mentions_ort else set())
            found = [
                *own.pins,
                *self._enum_pins(reading, own, is_near),
                *(pin for _, pin in signatures),
                *named_signatures(reading, members, tied_names),
            ]
            pins[reading.facts] = (*found, *unparsed_pins(reading, bool(found)))
        return pins

    def _numbers(self, reading: Reading) -> _Numbers:
        pins = [pin for record in flattened(reading) for pin in self._laid_out(record, reading)]
        holders = {
            entry.spelled: (pin.table, entry.member)
            for pin in pins
            if isinstance(pin, MirrorPin)
            for entry in pin.entries
            if entry.member
        }
        for constant, pin in _constant_slots(reading):
            pins.append(pin)
            if constant and isinstance(pin, SlotPin):
                holders[constant.name] = pin.table, pin.name
        found = list(site_pins(reading))
        sites = {call: (pin.table, pin.name) for pin, call in found if isinstance(pin, SlotPin)}
        return _Numbers([*pins, *(pin for pin, _ in found)], holders, sites)

    def _laid_out(self, record: Record, reading: Reading) -> list[Pin]:
        key = (record, id(reading.symbols.types))
        if (known := self._records.get(key)) is None:
            struct = struct_named(record, reading)
            found = struct_pins(record, struct, reading) if struct else mirror_pins(record, reading)
            known = self._records[key] = list(found)
        return known

    def _enum_pins(self, reading: Reading, own: _Numbers, is_near: bool) -> list[Pin]:
        claimed = {pin.place for pin in own.pins}
        constants = reading.facts.constants
        rest = [c for c in constants if c.place not in claimed and c.name not in own.holders]
        key = (reading.symbols.build.target, *rest)
        if (known := self._enums.get(key)) is None:
            known = self._enums[key] = [
                *enum_pins(rest, reading, is_near, bool(self._slot_folders))
            ]
        return known


def _constant_slots(reading: Reading) -> Iterator[tuple[Constant | None, Pin]]:
    constants = [each for each in reading.facts.constants if not exact_enumerator(each, reading)]
    by_place = {each.place[:4]: each for each in constants}
    for pin in constant_pins(constants, reading):
        yield by_place.get(pin.place[:4]), pin
