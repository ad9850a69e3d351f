"""Pins that stand in source which the grammar could not read."""

import re
from collections.abc import Iterator

from ortgate.bindings.names import SLOT_WORDS, words
from ortgate.bindings.pins import UnreadPin
from ortgate.bindings.shapes import Reading
from ortgate.place import Place

_NAME_BESIDE_NUMBER = re.compile(r"([A-Za-z_]\w{2,100})(?:\s*:\s*\w+)?[^\w(,]{1,80}\d")
_NAME = re.compile(r"(?<![\w.>])[A-Za-z_]\w{2,100}")
_MIN_FIELDS = 3
_REASON = "the source around it cannot be parsed"


def unparsed_pins(reading: Reading, has_pins: bool) -> Iterator[UnreadPin]:
    names = reading.names
    for region in reading.facts.unparsed if has_pins or reading.mentions_ort else ():
        found = [
            name
            for name in dict.fromkeys(_NAME_BESIDE_NUMBER.findall(region.text))
            if reading.enum_names.exact(name)
            or (
                (match := names.member_in(name))
                and (match.is_distinctive or has_pins or not SLOT_WORDS.isdisjoint(words(name)))
            )
        ]
        found += [
            name
            for name in dict.fromkeys(_NAME.findall(region.text))
            if name not in found and _is_undeclared_slot(name, region.place, reading)
        ]
        fields = [
            name
            for name in dict.fromkeys(_NAME.findall(region.text))
            if names.members_named(name, frozenset())
        ]
        for name in found or fields[:1] * (len(fields) >= _MIN_FIELDS):
            yield UnreadPin(name, _REASON, region.place)


def _is_undeclared_slot(name: str, place: Place, reading: Reading) -> bool:
    is_slot = "slot" in words(name) and reading.names.member_in(name) is not None
    return is_slot and not reading.symbols.constants(name, place)
