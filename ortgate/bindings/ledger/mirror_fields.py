"""Which member is meant? A record's fields as the entries of a table, each at its slot."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from ortgate.bindings import comments
from ortgate.bindings.alignment import Difference, stretches
from ortgate.bindings.flow.events import FieldOf
from ortgate.bindings.flow.values import ArrayType, Number, of_kind
from ortgate.bindings.ledger.build_facts import BuildFacts
from ortgate.bindings.ledger.signatures import SignatureLedger
from ortgate.bindings.ledger.struct_layouts import PlacedField, is_placeholder
from ortgate.bindings.ledger.verdicts import Rule, Verdict
from ortgate.bindings.names import AFFIXES, NEAR_MISS, Vocabulary, abbreviates, similarity, words
from ortgate.bindings.pins import MirrorEntry, MisnamedPin, UnreadPin

_CLOSE = 0.85
"""The likeness that a name needs where its neighbours do not line up."""
# How far past its own place a misspelt field is looked for, where a gap may have shifted it.
_MAX_SHIFT = 20


class Table(NamedTuple):
    """The table that a record may mirror."""

    name: str
    facts: BuildFacts
    signatures: SignatureLedger
    has_names: bool
    """Some of the record's fields have the names of members."""


class MirrorField:
    def __init__(self, placed: PlacedField, table: Table) -> None:
        self.placed, self.name, self._table = placed, placed.field.name, table
        self._names = table.facts.names
        self.slot = -(-placed.offset // table.facts.pointer_size)
        self.length = -(-(placed.offset + placed.size) // table.facts.pointer_size) - self.slot
        self.rule, member = WHICH_FIELD.decide(self)
        self.member: str | None = member

    @cached_property
    def guess(self) -> str:
        """What was assumed about the room that it takes, if anything."""
        arrays = of_kind(self.placed.field.type, ArrayType)
        guesses = (number.guess for array in arrays for number in of_kind(array.length, Number))
        return next(filter(None, guesses), "")

    @property
    def is_array(self) -> bool:
        return self.placed.is_array and not (self.guess and self.length == 1)

    def by_name(self) -> str | None:
        return self._names.members_of_field(self.name).get(self._table.name)

    def by_comment(self) -> str | None:
        """`void *e3; // CreateEnv`. On unused padding among named fields, it may be stale."""
        is_idle = is_placeholder(self.name) and not self.placed.signatures
        is_used = self.name in self._table.facts.events.flow.used_fields
        if self.is_array or (self._table.has_names and is_idle and not is_used):
            return None
        label = comments.label_of(self.placed.field.site, self._names)
        return self._names.members_spelled(label).get(self._table.name)

    def by_short_name_and_type(self) -> str | None:
        """Its type does not fit its slot, and fits a member that its name is short for."""
        table = self._table.name
        holder = self._names.holder(table, self.slot)
        if not (self.placed.signatures and holder) or self._fits(holder):
            return None
        own = tuple(word for word in words(self.name) if word not in AFFIXES)
        candidates, slots = self._names.candidates(own, table), self._names.history.slots(table)
        fitting = [] if holder in candidates else filter(self._fits, slots.keys() & candidates)
        return min(fitting, key=lambda name: (abs(slots[name] - self.slot), name), default=None)

    def _fits(self, member: str) -> bool:
        table, _, signatures, _ = self._table
        site = self.placed.field.site
        pins = (signatures.pin(typed, table, member, site) for typed in self.placed.signatures)
        return all(not pin.parameters or signatures.fits(pin) for pin in pins)

    def entry(self, slot: int) -> MirrorEntry:
        place = self.placed.field.site.place
        if self.is_array or (not self.member and is_placeholder(self.name)):
            return MirrorEntry(None, "", slot, self.length, place)
        return MirrorEntry(self.member, self.name or self.member or "", slot, self.length, place)


# fmt: off
WHICH_FIELD = Verdict[MirrorField](
    Rule("field-name", "struct OrtApi { void *CreateStatus, *m1_get_error_code; };",
         MirrorField.by_name),
    Rule("field-comment", "struct OrtApi { void *pad[3]; void *e3; /* CreateEnv */ };",
         MirrorField.by_comment),
    Rule("short-name-and-type", "struct OrtApi { P CreateStatus; void (*release_sess)(P); };",
         MirrorField.by_short_name_and_type),
)
# fmt: on


class Lineup:
    """A record's fields at their slots.

    A field whose size is a guess must give no error. So if the member after it is not where it
    belongs, that member is taken to be there, and admitted as unchecked.
    """

    def __init__(self, fields: Sequence[MirrorField], slots: Mapping[str, int]) -> None:
        self.entries: list[MirrorEntry] = []
        self.fields: dict[int, MirrorField] = {}
        """By slot."""
        self.doubts: list[UnreadPin] = []
        self._shift = self._settled = 0
        self._last = -1, -1
        """The slot of the last member in this mirror, and in upstream's table."""
        guessed: MirrorField | None = None
        for field in fields:
            real = slots.get(field.member or "")
            if real is not None and guessed and not self._realigned(field, real, guessed):
                continue
            if field.length:
                self.fields[field.slot + self._shift] = field
                self.entries.append(field.entry(field.slot + self._shift))
            if real is not None:
                self._settled, self._last = len(self.entries), (field.slot + self._shift, real)
            guessed = None if real is not None else guessed or (field if field.guess else None)
        if guessed:  # What follows the last member may be a method, or the next declaration.
            del self.entries[self._settled :]

    def _realigned(self, field: MirrorField, real: int, guessed: MirrorField) -> bool:
        """Put a member at its right slot. False if it is a repeat, from the `else` of a branch."""
        own, theirs = self._last
        expected = own + real - theirs
        if field.slot + self._shift == expected:
            return True
        place, line = field.placed.field.site.place, guessed.placed.field.site.place.line
        reason = f"it has no sure position: at line {line}, {guessed.guess}"
        step = "state its slot in a pin file"
        self.doubts.append(UnreadPin(field.name, reason, place, step, "field"))
        if real <= theirs:
            self._shift -= field.length
            return False
        padding = MirrorEntry(None, "", own + 1, real - theirs - 1, place)
        self.entries[self._settled :] = [padding] * bool(padding.length)
        self._shift = expected - field.slot
        return True


def unplaced(fields: Sequence[FieldOf], names: Vocabulary) -> Iterator[UnreadPin]:
    """The members after a field of unknown size. One warning, at that field, stands for all."""
    later = [field for field in fields if names.mention(field.name)]
    reason = "what stands before it cannot be read, so it has no position"
    step = "give the field before it a constant size"
    for field in later:
        place = (fields[0] if field is later[0] else field).site.place
        yield UnreadPin(field.name, reason, place, step, "field", field is later[0])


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
    misnamed = [MisnamedPin(at.spelled, f"{table}.{name}", at.place) for at, name in meant.items()]
    return [entry._replace(member=meant.get(entry, entry.member)) for entry in entries], misnamed


def _resemblances(
    difference: Difference, free: dict[int, str]
) -> Iterator[tuple[MirrorEntry, str]]:
    lines_up = difference.following is None or difference.length == len(difference.members)
    start, stop = difference.members.start, difference.members.stop
    for entry in (entry for entry in difference.entries if entry.spelled and not entry.member):
        own = difference.members.start + entry.slot - difference.entries[0].slot
        near = [own] if lines_up else range(start, min(stop, own + _MAX_SHIFT))
        scores = {slot: _likeness(entry.spelled, free[slot]) for slot in near if slot in free}
        best = max(scores, key=scores.__getitem__, default=None)
        if best is not None and scores[best] >= (NEAR_MISS if lines_up else _CLOSE):
            start = best + 1
            yield entry, free[best]


def _likeness(name: str, member: str) -> float:
    is_abbreviation = len(words(name)) > 1 and abbreviates(words(name), words(member))
    return max(similarity(name, member), _CLOSE * is_abbreviation)
