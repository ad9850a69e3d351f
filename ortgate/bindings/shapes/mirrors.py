"""Ordered fields that mirror a function table."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ortgate.abi.record import MAIN_TABLE
from ortgate.bindings.alignment import Stretch, stretches
from ortgate.bindings.facts import Record, Signature
from ortgate.bindings.names import FILLER_WORDS, abbreviates, letters, similarity, words
from ortgate.bindings.pins import (
    MirrorEntry,
    MirrorPin,
    MisnamedPin,
    Pin,
    SlotPin,
    UnreadPin,
)
from ortgate.bindings.shapes import Reading
from ortgate.bindings.shapes.function_types import signature_pin
from ortgate.bindings.shapes.records import Layout, Placed, is_placeholder, layout_of

_AFFIXES = FILLER_WORDS | {
    "fn",
    "func",
    "ptr",
    "pfn",
    "p",
    "m",
    "f",
    "unused",
    "pad",
    "reserved",
    "skip",
    "placeholder",
}
_TITLE_WORDS = FILLER_WORDS | {"struct", "table", "vtable", "t", "raw", "native", "layout", "ffi"}
_NEAR_MISS = 0.6
_CLOSE = 0.85
"""The likeness that a name needs where its neighbours do not line up."""


def flattened(reading: Reading) -> list[Record]:
    """The file's records, where a table that embeds its first part holds those fields itself."""
    records = {f"@{record.name}": record for record in reading.facts.records}
    whole, parts = [], set()
    for record in reading.facts.records:
        if _is_titled(record, MAIN_TABLE) and record.fields and record.fields[0].length == "1":
            part = records.get(str(record.fields[0].type))
            if part and _has_members(part, reading) and _has_members(record, reading):
                parts.add(part.name)
                record = record._replace(fields=part.fields + record.fields[1:])
                records[f"@{record.name}"] = record
        whole.append(record)
    return [record for record in whole if record.name not in parts]


def _has_members(record: Record, reading: Reading) -> bool:
    return any(MAIN_TABLE in reading.names.members_named(f.name, _AFFIXES) for f in record.fields)


def mirror_pins(record: Record, reading: Reading) -> list[Pin]:
    named = [reading.names.members_named(field.name, _AFFIXES) for field in record.fields]
    counts = Counter(table for members in named for table in members)
    if not counts:
        return []
    table = max(
        counts, key=lambda each: (_is_titled(record, each), counts[each], each == MAIN_TABLE)
    )
    width = reading.symbols.build.target.pointer_size
    layout = layout_of(record, reading, unknown_size=width)
    placed = list(zip(layout.fields, (members.get(table) for members in named), strict=False))
    if any(field.offset for field in record.fields):
        return list(_by_offset(placed, table, reading))
    entries = list(_entries(placed, width))
    if not _is_mirror(record, entries, table, reading):
        return (
            list(_unplaced(record, layout, reading))
            if record.is_foreign and _is_titled(record, table)
            else []
        )
    entries = _without_stray_placeholders(entries, table, reading)
    entries, misnamed = _with_near_misses(entries, table, reading)
    pins: list[Pin] = [MirrorPin(table, tuple(entries), record.place), *misnamed]
    guessed = {pin.place: pin.name for pin in misnamed}
    types = {each.offset // width: each.type for each in layout.fields}
    for member, _, slot, _, place in entries:
        if member:
            pins.append(
                SlotPin(
                    table,
                    member,
                    slot,
                    place,
                    False,
                    guessed.get(place, "") if guessed else "",
                    True,
                )
            )
            if isinstance(signature := types.get(slot), Signature):
                pins.append(signature_pin(table, member, signature, place))
    return [*pins, *_unplaced(record, layout, reading)]


def _is_titled(record: Record, table: str) -> bool:
    own = [
        word for word in words(record.name) if word not in _TITLE_WORDS and not word[-1].isdecimal()
    ]
    return "api" in letters(record.name) and own == [
        w for w in words(table) if w not in FILLER_WORDS
    ]


def _entries(placed: Sequence[tuple[Placed, str | None]], width: int) -> Iterator[MirrorEntry]:
    for (field, _, offset, size), member in placed:
        slot = -(-offset // width)
        length = -(-(offset + size) // width) - slot
        is_padding = field.length != "1" or (not member and is_placeholder(field.name))
        if length:
            yield MirrorEntry(
                None if is_padding else member,
                "" if is_padding else field.name,
                slot,
                length,
                field.place,
            )


def _by_offset(
    placed: Sequence[tuple[Placed, str | None]], table: str, reading: Reading
) -> Iterator[Pin]:
    """Fields that state their offsets pin each slot by itself."""
    if reading.mentions_ort:
        for (field, spelled, offset, _), member in placed:
            if member:
                place = reading.symbols.literal_place(field.offset) if field.offset else field.place
                yield SlotPin(table, member, offset, place, in_bytes=True)
                if isinstance(spelled, Signature):
                    yield signature_pin(table, member, spelled, field.place)


def _is_mirror(record: Record, entries: list[MirrorEntry], table: str, reading: Reading) -> bool:
    """Tell a mirror from a struct that holds some functions, each looked up by its slot."""
    slots = reading.names.history.slots(table)
    named = [
        (entry.slot, slots[entry.member])
        for entry in entries
        if entry.member and entry.member in slots
    ]
    spelled = [entry.spelled for entry in entries if entry.spelled]
    is_titled = _is_titled(record, table)
    if not named or (2 * len(named) < len(spelled) and not is_titled):
        return False
    steps = [(b - a, y - x) for (a, x), (b, y) in pairwise([(-1, -1), *named])]
    in_step = sum(ours == real for ours, real in steps)
    is_padded = len(spelled) < len(entries)
    if not record.name:
        is_whole = len(named) == len(slots)
        return 5 * in_step >= 4 * len(steps) and named[0][1] <= 1 and (len(named) > 5 or is_whole)
    if len(named) > 2 and 5 * in_step >= 4 * len(steps) and (named[0][1] <= 1 or is_padded):
        return True
    if 2 * len(reading.facts.assigned.intersection(spelled)) >= len(spelled) and not is_padded:
        return False
    if is_titled and (record.is_foreign or "ort" in words(record.name) or is_padded):
        return reading.mentions_ort or len(named) > 2
    return len(named) > 1 and (is_padded or (record.is_foreign and named[0][1] == 0))


def _without_stray_placeholders(
    entries: list[MirrorEntry], table: str, reading: Reading
) -> list[MirrorEntry]:
    """Where every field in use is right, it does not matter what the unused are called."""
    slots = reading.names.history.slots(table)
    stray = {each for each in entries if each.member and slots.get(each.member) != each.slot}
    if not stray or not all(is_placeholder(each.spelled) for each in stray):
        return entries
    in_use = [each.slot for each in entries if each.member and not is_placeholder(each.spelled)]
    if max(each.slot for each in stray) > max(in_use, default=-1):
        return entries
    return [each._replace(member=None, spelled="") if each in stray else each for each in entries]


def _with_near_misses(
    entries: list[MirrorEntry], table: str, reading: Reading
) -> tuple[list[MirrorEntry], list[MisnamedPin]]:
    """Give a field that names no member the name of the one that it resembles in its stretch."""
    if all(entry.member or not entry.spelled for entry in entries):
        return entries, []
    slots = reading.names.history.slots(table)
    taken = {entry.member for entry in entries}
    free = {slot: name for name, slot in slots.items() if name not in taken}
    meant: dict[MirrorEntry, str] = {}
    for stretch in stretches(entries, slots):
        meant.update(_resemblances(stretch, free))
    misnamed = [
        MisnamedPin(each.spelled, f"{table}.{name}", each.place) for each, name in meant.items()
    ]
    return [
        entry._replace(member=meant[entry]) if entry in meant else entry for entry in entries
    ], misnamed


def _resemblances(stretch: Stretch, free: dict[int, str]) -> Iterator[tuple[MirrorEntry, str]]:
    lines_up = stretch.following is None or stretch.length == len(stretch.members)
    start = stretch.members.start
    for entry in stretch.entries:
        if entry.spelled and not entry.member:
            own = stretch.members.start + entry.slot - stretch.entries[0].slot
            near = [own] if lines_up else range(start, min(stretch.members.stop, own + 20))
            scores = {slot: _likeness(entry.spelled, free[slot]) for slot in near if slot in free}
            best = max(scores, key=scores.__getitem__, default=None)
            if best is not None and scores[best] >= (_NEAR_MISS if lines_up else _CLOSE):
                start = best + 1
                yield entry, free[best]


def _likeness(name: str, member: str) -> float:
    is_abbreviation = len(words(name)) > 1 and abbreviates(words(name), words(member))
    return max(similarity(name, member), _CLOSE * is_abbreviation)


def _unplaced(record: Record, layout: Layout, reading: Reading) -> Iterator[UnreadPin]:
    later = [f.name for f in record.fields[len(layout.fields) :] if reading.names.member_in(f.name)]
    if layout.unplaced and later:
        reason = f"what stands before it cannot be read, so {len(later)} fields have no position"
        yield UnreadPin(later[0], reason, layout.unplaced.place)
