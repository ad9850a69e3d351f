"""What named constants and call sites share: a family of numbers becomes slots of one table."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ortgate.abi.record import MAIN_TABLE
from ortgate.bindings.facts import Constant
from ortgate.bindings.names import FILLER_WORDS, OFFSET_WORDS, Words, words
from ortgate.bindings.pins import SlotPin, UnresolvedPin
from ortgate.bindings.shapes import Reading

_MAX_LISTED_CANDIDATES = 4
_MIN_SPACED = 5


class Numbered(NamedTuple):
    """A number, and what its name says about the member."""

    constant: Constant
    value: int
    members: Mapping[str, str]
    """By table; empty when the name spells no member out."""
    parts: Words = ()
    """The words that may abbreviate one."""


def table_of(label: frozenset[str], named: Iterable[Mapping[str, str]]) -> str:
    """Choose the table that the family is named after, or else the one with most of its names."""
    counts = Counter(table for members in named for table in members)

    def rank(table: str) -> tuple[bool, int, bool]:
        is_named = bool(label & (set(words(table)) - FILLER_WORDS))
        return is_named, counts[table], table == MAIN_TABLE

    return max(counts, key=rank, default=MAIN_TABLE)


def _right(family: Sequence[Numbered], reading: Reading, unit: int) -> int:
    slots = reading.names.history.slots
    return sum(
        any(slots(table).get(name, -1) * unit == each.value for table, name in each.members.items())
        for each in family
    )


def slot_pins(
    family: Sequence[Numbered], label: frozenset[str], reading: Reading
) -> Iterator[SlotPin | UnresolvedPin]:
    """One pin for each number, in their order."""
    table = table_of(label, (each.members for each in family))
    lowered = _lowered(family, reading)
    family = lowered or family
    in_bytes = is_in_bytes(family, label, reading)
    for constant, value, members, parts in family:
        place = reading.symbols.literal_place(constant)
        place = place._replace(span=None) if lowered else place
        if members:
            owner = (
                table if table in members else MAIN_TABLE if MAIN_TABLE in members else min(members)
            )
            yield SlotPin(owner, members[owner], value, place, in_bytes)
        elif len(candidates := reading.names.candidates(parts, table)) == 1:
            yield SlotPin(table, candidates[0], value, place, in_bytes, guessed_from=constant.name)
        else:
            yield UnresolvedPin(
                constant.name,
                place,
                tuple(reading.names.history.tables[table]),
                table,
                value,
                candidates=tuple(candidates[:_MAX_LISTED_CANDIDATES]),
                in_bytes=in_bytes,
            )


def _lowered(family: Sequence[Numbered], reading: Reading) -> list[Numbered]:
    """The slots of a family that counts from 1, where the language may; else nothing."""
    if not reading.facts.counts_from_one:
        return []
    lowered = [each._replace(value=each.value - 1) for each in family]
    return lowered if _right(lowered, reading, 1) > _right(family, reading, 1) else []


def best_count(family: Sequence[Numbered], reading: Reading) -> int:
    """How many numbers are right, in the unit that suits the family best."""
    counted = _lowered(family, reading) or family
    return max(_right(counted, reading, unit) for unit in (1, 4, 8))


def is_in_bytes(family: Sequence[Numbered], label: frozenset[str], reading: Reading) -> bool:
    """The numbers do not say which member is meant, but they do show their own unit."""
    lead = max(_right(family, reading, width) for width in (4, 8)) - _right(family, reading, 1)
    values = [each.value for each in family]
    aligned_lead = sum(1 if value % 4 == 0 else -1 for value in values)
    if label & OFFSET_WORDS or all(each.constant.factor for each in family):
        return min(lead, aligned_lead) >= 0 and max(lead, aligned_lead) > 0
    # One slot may be another's offset by chance, but many slots are not all multiples of eight.
    is_spaced = len(set(values)) >= _MIN_SPACED and all(value % 8 == 0 for value in values)
    return (aligned_lead > 0 and lead > 1) or (is_spaced and lead >= 0)
