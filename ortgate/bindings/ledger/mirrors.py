"""Ordered fields that mirror a function table."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import pairwise

from ortgate.abi.record import MAIN_TABLE
from ortgate.bindings import comments
from ortgate.bindings.alignment import Difference, stretches
from ortgate.bindings.flow.events import EntryAssigned, Fields
from ortgate.bindings.flow.values import Type
from ortgate.bindings.ledger.build_facts import BuildFacts
from ortgate.bindings.ledger.signatures import SignatureLedger
from ortgate.bindings.ledger.struct_layouts import (
    Layout,
    Layouts,
    PlacedField,
    is_placeholder,
    without_placeholder_words,
)
from ortgate.bindings.names import (
    AFFIXES,
    ENTRY_TABLE,
    FILLER_WORDS,
    NEAR_MISS,
    Vocabulary,
    abbreviates,
    letters,
    similarity,
    words,
)
from ortgate.bindings.pins import MirrorEntry, MirrorPin, MisnamedPin, Pin, SlotPin, UnreadPin
from ortgate.place import Place

TITLE_WORDS = FILLER_WORDS | {"struct", "table", "vtable", "t", "raw", "native", "layout", "ffi"}
# Not all the usual ones: ReleaseOpAddr is a misspelling, and not the address of ReleaseOp.
_AFFIXES = AFFIXES - {"addr", "address"}
_CLOSE = 0.85
"""The likeness that a name needs where its neighbours do not line up."""
# A list of the members in use follows upstream's order here and there. A mirror does throughout.
_IN_ORDER = 0.8
# How far past its own place a misspelt field is looked for, where a gap may have shifted it.
_MAX_SHIFT = 20


def is_in_order(named: Sequence[tuple[int, int]]) -> bool:
    """Each pair is a position and upstream's slot. A gap costs one step, not all after it."""
    steps = [b - a == y - x for (a, x), (b, y) in pairwise([(-1, -1), *named])]
    return len(named) > 2 and sum(steps) >= _IN_ORDER * len(steps)


class MirrorLedger:
    def __init__(self, facts: BuildFacts, signatures: SignatureLedger, layouts: Layouts) -> None:
        self._facts, self._signatures, self._layouts = facts, signatures, layouts
        self._filled = {each.name for each in facts.events.of(EntryAssigned)}
        self._called: dict[str, Place] = {}
        self._certain: set[str] = set()
        for key, call in signatures.calls():
            if isinstance(key, str) and facts.build.has(call.guard):
                is_certain = getattr(call.entry, "is_certain", False)
                self._certain.update([key] * is_certain)
                if is_certain or len(words(key)) > 1:
                    self._called.setdefault(key, call.site.place)

    def pins(self, record: Fields) -> list[Pin]:
        facts, width = self._facts, self._facts.pointer_size
        named = facts.events.once(id(record), lambda: self._named(record))
        counts = Counter(table for members in named.values() for table in members)
        titled = next((each for each in facts.names.tables if _is_titled(record, each)), None)
        table = max(counts, key=lambda t: (t == titled, counts[t], t == MAIN_TABLE), default=titled)
        if table is None or not facts.build.has(record.guard):
            return []
        layout = self._layouts.of(record, unknown_size=width)
        placed = [(each, self._member(each, named, table)) for each in layout.fields]
        if any(each.stated for each in layout.fields):
            return list(self._by_offset(placed, table))
        entries = list(_entries(placed, width))
        if not self._is_mirror(record, entries, table, table == titled):
            is_declared = table == titled and record.record and record.record.layout == "asked"
            return list(self._unplaced(layout)) if is_declared else []
        if self._is_filled_by_the_program(record, entries):
            reason = "it follows upstream's order, but the program fills in each field itself"
            step = f"if it lies over upstream's table, call it {table}"
            return [UnreadPin(record.name, reason, record.site.place, step, "field", False)]
        entries = _without_stray_placeholders(entries, table, facts)
        entries, misnamed = with_near_misses(entries, table, facts.names)
        called = tuple(
            (e.member, self._called[e.member]) for e in entries if e.member in self._called
        )
        pins: list[Pin] = [MirrorPin(table, tuple(entries), record.site.place, called), *misnamed]
        guessed = {pin.place: pin.name for pin in misnamed}
        fields = {each.offset // width: each for each in layout.fields if each.size}
        for member, _, slot, length, place in entries:
            typed = fields[slot].signatures if slot in fields and length == 1 else []
            holder = member or facts.names.holder(table, slot)
            if member:
                own = guessed.get(place, "") if guessed else ""
                pins.append(SlotPin(table, member, slot, place, False, own, True, kind="field"))
            for signature in typed if holder else ():
                pin = self._signatures.pin(signature, table, holder, fields[slot].field.site)
                # A placeholder may have any type, unless the binding calls it.
                if member or (
                    fields[slot].field.name in facts.events.flow.used_fields and pin.parameters
                ):
                    pins.append(pin if member else pin._replace(slot=slot))
        return [*pins, *self._unplaced(layout)]

    def _named(self, record: Fields) -> Mapping[str, Mapping[str, str]]:
        """The members that the fields name, or else those that their comments do."""
        names = self._facts.names
        found = {field.name: self._members_of(field.name) for field in record.fields}
        if (
            named := {name: members for name, members in found.items() if members}
        ) or not record.record:
            return named
        sites = (field.site for field in record.fields if field.site.at >= 0)
        labels = filter(None, (comments.label_of(site, names) for site in sites))
        return {f"//{label}": names.members_spelled(label) for label in labels}

    def _members_of(self, name: str) -> Mapping[str, str]:
        names = self._facts.names
        is_plain = _AFFIXES.issuperset(set(words(name)) & AFFIXES)
        found = names.members_spelled(name) or (names.members_named(name) if is_plain else {})
        return found or names.members_spelled(without_placeholder_words(name))

    def _member(
        self, placed: PlacedField, named: Mapping[str, Mapping[str, str]], table: str
    ) -> str | None:
        """By the field's name, or else by its comment: `e9: fn(...), // Run`."""
        if members := named.get(placed.field.name) or self._members_of(placed.field.name):
            return members.get(table)
        # Beside fields with names, the comment on one that is never used may well be stale.
        has_names = not next(iter(named), "//").startswith("//")
        is_unused = has_names and is_placeholder(placed.field.name) and not placed.signatures
        if placed.is_array or (
            is_unused and placed.field.name not in self._facts.events.flow.used_fields
        ):
            return None
        return self._facts.names.members_spelled(
            comments.label_of(placed.field.site, self._facts.names)
        ).get(table)

    def _by_offset(
        self, placed: Sequence[tuple[PlacedField, str | None]], table: str
    ) -> Iterator[Pin]:
        """Fields that state their offsets pin each slot by itself."""
        for (field, offset, _, _, typed, stated), member in placed:
            if member and self._facts.events.mentions_ort(field.site.module):
                place = (
                    self._facts.literal_place(stated)
                    if stated and not stated.labels
                    else field.site.place
                )
                yield SlotPin(table, member, offset, place, in_bytes=True, kind="field")
                yield from (self._signatures.pin(e, table, member, field.site) for e in typed)

    def _is_mirror(
        self, record: Fields, entries: list[MirrorEntry], table: str, is_titled: bool
    ) -> bool:
        """Tell a mirror from a struct that holds some functions, each looked up by its slot."""
        slots = self._facts.history.slots(table)
        named = [(e.slot, slots[e.member]) for e in entries if e.member and e.member in slots]
        spelled = [each.spelled for each in entries if each.spelled]
        is_padded = len(spelled) < len(entries)
        if not named:
            return is_titled and any(
                e.name in self._facts.events.flow.used_fields
                and e.type
                and not isinstance(e.type[0], Type)
                for e in record.fields
            )
        if is_titled and table == ENTRY_TABLE and record.record and record.record.layout == "asked":
            return True  # Two fields are too few to show an order.
        if _mostly(spelled, self._filled) and not is_padded:
            return False
        if record.record is None:
            return len(named) == len(slots) or (
                is_in_order(named) and named[0][1] <= 1 and len(named) > 5
            )
        if is_in_order(named) and (named[0][1] <= 1 or is_padded):
            return True
        if _mostly(spelled, self._facts.events.assigned) and not is_padded:
            return False
        layout = record.record.layout
        if is_titled and (layout == "asked" or "ort" in words(record.name) or is_padded):
            return self._facts.events.mentions_ort(record.site.module) or len(named) > 2
        is_reached = any(each.member in self._certain for each in entries) and layout != "free"
        is_shaped = is_padded or (layout == "asked" and named[0][1] == 0)
        return len(named) > 1 and 2 * len(named) >= len(spelled) and (is_reached or is_shaped)

    def _is_filled_by_the_program(self, record: Fields, entries: Sequence[MirrorEntry]) -> bool:
        """`cache.Run = look_up("Run")` for every field, and none is seen to come from the table."""
        if not record.record or "ort" in words(record.name):
            return False  # A test may fill in a true mirror, as a stand-in for the library.
        assigned = self._facts.events.assigned
        return all(e.spelled in assigned and e.member not in self._certain for e in entries)

    def _unplaced(self, layout: Layout) -> Iterator[UnreadPin]:
        later = [each for each in layout.unplaced if self._facts.names.mention(each.name)]
        reason = "what stands before it cannot be read, so it has no position"
        for field in later:
            place = (layout.unplaced[0] if field is later[0] else field).site.place
            step = "give the field before it a constant size"
            yield UnreadPin(field.name, reason, place, step, "field", field is later[0])


def _mostly(names: Sequence[str], among: Set[str]) -> bool:
    return 2 * sum(each in among for each in names) >= len(names)


def _is_titled(record: Fields, table: str) -> bool:
    if "api" not in letters(record.name):
        return False
    own = [w for w in words(record.name) if w not in TITLE_WORDS and not w[-1].isdecimal()]
    return own == [w for w in words(table) if w not in FILLER_WORDS]


def _entries(placed: Sequence[tuple[PlacedField, str | None]], width: int) -> Iterator[MirrorEntry]:
    for (field, offset, size, is_array, *_), member in placed:
        slot = -(-offset // width)
        length = -(-(offset + size) // width) - slot
        if length and (is_array or (not member and is_placeholder(field.name))):
            yield MirrorEntry(None, "", slot, length, field.site.place)
        elif length:
            yield MirrorEntry(member, field.name or member or "", slot, length, field.site.place)


def _without_stray_placeholders(
    entries: list[MirrorEntry], table: str, facts: BuildFacts
) -> list[MirrorEntry]:
    """Where every field in use is right, it does not matter what the unused are called."""
    slots = facts.names.history.slots(table)
    stray = {each for each in entries if each.member and slots.get(each.member) != each.slot}
    if not stray or not all(
        is_placeholder(each.spelled) and each.spelled not in facts.events.flow.used_fields
        for each in stray
    ):
        return entries
    in_use = [each.slot for each in entries if each.member and not is_placeholder(each.spelled)]
    if max(each.slot for each in stray) > max(in_use, default=-1):
        return entries
    return [each._replace(member=None, spelled="") if each in stray else each for each in entries]


def with_near_misses(
    entries: list[MirrorEntry], table: str, names: Vocabulary
) -> tuple[list[MirrorEntry], list[MisnamedPin]]:
    """Give a field that names no member the name of the one that it resembles nearby."""
    if all(entry.member or not entry.spelled for entry in entries):
        return entries, []
    slots = names.history.slots(table)
    taken = {entry.member for entry in entries}
    free = {slot: name for name, slot in slots.items() if name not in taken}
    meant: dict[MirrorEntry, str] = {}
    for difference in stretches(entries, slots):
        meant.update(_resemblances(difference, free))
    misnamed = [
        MisnamedPin(each.spelled, f"{table}.{name}", each.place) for each, name in meant.items()
    ]
    return [each._replace(member=meant.get(each, each.member)) for each in entries], misnamed


def _resemblances(
    difference: Difference, free: dict[int, str]
) -> Iterator[tuple[MirrorEntry, str]]:
    lines_up = difference.following is None or difference.length == len(difference.members)
    start = difference.members.start
    for entry in difference.entries:
        if entry.spelled and not entry.member:
            own = difference.members.start + entry.slot - difference.entries[0].slot
            near = (
                [own] if lines_up else range(start, min(difference.members.stop, own + _MAX_SHIFT))
            )
            scores = {slot: _likeness(entry.spelled, free[slot]) for slot in near if slot in free}
            best = max(scores, key=scores.__getitem__, default=None)
            if best is not None and scores[best] >= (NEAR_MISS if lines_up else _CLOSE):
                start = best + 1
                yield entry, free[best]


def _likeness(name: str, member: str) -> float:
    is_abbreviation = len(words(name)) > 1 and abbreviates(words(name), words(member))
    return max(similarity(name, member), _CLOSE * is_abbreviation)
