"""Is this a pin? Ordered fields that mirror a function table."""

from collections import Counter
from collections.abc import Iterator, Sequence, Set
from enum import Enum
from itertools import pairwise

from ortgate.abi.record import MAIN_TABLE
from ortgate.bindings import comments
from ortgate.bindings.flow.events import EntryAssigned, Fields
from ortgate.bindings.ledger.build_facts import BuildFacts
from ortgate.bindings.ledger.mirror_fields import (
    Lineup,
    MirrorField,
    Table,
    unplaced,
    with_near_misses,
)
from ortgate.bindings.ledger.signatures import SignatureLedger
from ortgate.bindings.ledger.struct_layouts import Layouts, is_placeholder
from ortgate.bindings.ledger.verdicts import Rule, Verdict
from ortgate.bindings.names import ENTRY_TABLE, FILLER_WORDS, letters, words
from ortgate.bindings.pins import MirrorEntry, MirrorPin, Pin, SlotPin, UnreadPin
from ortgate.place import Place

_KINDS_OF_TYPE = "struct table vtable t s raw native layout ffi rec record"
TITLE_WORDS = FILLER_WORDS | set(_KINDS_OF_TYPE.split())
# A list of the members in use follows upstream's order here and there. A mirror does throughout.
_IN_ORDER = 0.8
# A list of the members in use may start in the table's order by chance, for this many.
_MAX_CHANCE_RUN = 5

_Kind = Enum("_Kind", "MIRROR UNSURE OTHER")


def is_in_order(named: Sequence[tuple[int, int]]) -> bool:
    """Each pair is a position and upstream's slot. A gap costs one step, not all after it."""
    shifts = [0, *(position - slot for position, slot in named)]
    steps = [shift == following for shift, following in pairwise(shifts)]
    return len(named) > 2 and sum(steps) >= _IN_ORDER * len(steps)


def is_titled(name: str, table: str) -> bool:
    """`OrtApi`, `TOrtApiRec` and `ApiV17` are all titles of OrtApi."""
    own = [word for word in words(name) if word not in TITLE_WORDS and not word[-1].isdecimal()]
    wanted = [word for word in words(table) if word not in FILLER_WORDS]
    return "api" in letters(name) and own == wanted


class MirrorLedger:
    def __init__(self, facts: BuildFacts, signatures: SignatureLedger, layouts: Layouts) -> None:
        self.facts, self._signatures, self._layouts = facts, signatures, layouts
        self.filled = {assigned.name for assigned in facts.events.of(EntryAssigned)}
        """The variables and fields that are given an entry."""
        self.reached: set[str] = set()
        """The members that are called on something which is known to be the table."""
        self._called: dict[str, Place] = {}
        for key, call in signatures.calls():
            if isinstance(key, str) and facts.build.has(call.guard):
                is_certain = getattr(call.entry, "is_certain", False)
                self.reached.update([key] * is_certain)
                if is_certain or len(words(key)) > 1:
                    self._called.setdefault(key, call.site.place)

    def pins(self, record: Fields) -> list[Pin]:
        facts = self.facts
        name, has_names = facts.events.once(id(record), lambda: self._table_of(record))
        if not name or not facts.build.has(record.guard):
            return []
        table = Table(name, facts, self._signatures, has_names)
        layout = self._layouts.of(record, unknown_size=facts.pointer_size)
        fields = [MirrorField(placed, table) for placed in layout.fields]
        if any(placed.stated for placed in layout.fields):
            return list(self._by_offset(fields, name))
        lineup = Lineup(fields, facts.history.slots(name))
        case = _Record(self, record, lineup, name)
        rule, kind = IS_MIRROR.decide(case)
        later = unplaced(layout.unplaced, facts.names)
        if kind is _Kind.MIRROR:
            return [*self._of_mirror(record, lineup, name, rule), *lineup.doubts, *later]
        if kind is _Kind.UNSURE:
            reason = "it follows upstream's order, but is not seen to lie over the table"
            step = f"if it does, call it {name} and declare each field plainly"
            title = record.name or lineup.entries[0].spelled
            return [UnreadPin(title, reason, record.site.place, step, "field", False)]
        return list(later) if case.is_titled and case.layout == "asked" else []

    def _table_of(self, record: Fields) -> tuple[str, bool]:
        """The table whose members most fields name, and whether by their names or by comments."""
        names = self.facts.names
        named = [names.members_of_field(field.name) for field in record.fields]
        if not (has_names := any(named)) and record.record:
            labels = (comments.label_of(field.site, names) for field in record.fields)
            named = [names.members_spelled(label) for label in labels]
        counts = Counter(table for members in named for table in members)
        titled = next((table for table in names.tables if is_titled(record.name, table)), "")
        ranks = {table: (table == titled, counts[table], table == MAIN_TABLE) for table in counts}
        return max(ranks, key=ranks.__getitem__, default=titled), has_names

    def _of_mirror(self, record: Fields, lineup: Lineup, table: str, rule: str) -> Iterator[Pin]:
        entries = _without_stray_placeholders(lineup.entries, table, self.facts)
        entries, misnamed = with_near_misses(entries, table, self.facts.names)
        members = (entry.member for entry in entries)
        called = tuple((name, self._called[name]) for name in members if name in self._called)
        yield MirrorPin(table, tuple(entries), record.site.place, called)
        yield from misnamed
        for member, spelled, slot, length, place in entries:
            field = lineup.fields.get(slot)
            if member and field:
                guessed_from = "" if field.member else spelled
                pin = SlotPin(table, member, slot, place, False, guessed_from, True, kind="field")
                yield pin._replace(rules=(rule, field.rule or "near-miss"))
            if field and length == 1:
                yield from self._types(field, table, member, slot)

    def _types(
        self, field: MirrorField, table: str, member: str | None, slot: int
    ) -> Iterator[Pin]:
        holder = member or self.facts.names.holder(table, slot)
        for signature in field.placed.signatures if holder else ():
            pin = self._signatures.pin(signature, table, holder, field.placed.field.site)
            if member:
                yield pin
            # A placeholder may have any type, unless the binding calls it.
            elif field.name in self.facts.events.flow.used_fields and pin.parameters:
                yield pin._replace(slot=slot)

    def _by_offset(self, fields: Sequence[MirrorField], table: str) -> Iterator[Pin]:
        """Fields that state their offsets pin each slot by itself."""
        for field in fields:
            site, stated = field.placed.field.site, field.placed.stated
            if field.member and self.facts.events.mentions_ort(site.module):
                is_literal = stated and not stated.labels
                place = self.facts.literal_place(stated) if stated and is_literal else site.place
                pin = SlotPin(table, field.member, field.placed.offset, place, True, kind="field")
                yield pin._replace(rules=("stated-offset", field.rule))
                yield from self._types(field, table, field.member, field.slot)


class _Record:
    """A struct or a list of names, with the facts that the rules ask about."""

    def __init__(self, ledger: MirrorLedger, record: Fields, lineup: Lineup, table: str) -> None:
        self._ledger, self._events, self._record = ledger, ledger.facts.events, record
        self.table, self._entries, self._doubts = table, lineup.entries, lineup.doubts
        self._slots = slots = ledger.facts.history.slots(table)
        members = ((entry.slot, entry.member or "") for entry in self._entries)
        self.named = [(slot, slots[member]) for slot, member in members if member in slots]
        self._spelled = [entry.spelled for entry in self._entries if entry.spelled]
        self.is_padded = len(self._spelled) < len(self._entries) and not self._doubts
        self.is_titled = is_titled(record.name, table)
        self.layout = record.record.layout if record.record else None
        """None for a list of names."""
        self._says_ort = "ort" in words(record.name)

    def is_entry_struct(self) -> bool:
        """OrtApiBase has too few fields to show an order, so its name must do."""
        is_plain = self.layout == "default" and not self.is_filled_in()
        is_laid_out = self.layout == "asked" or is_plain
        return self.is_titled and self.table == ENTRY_TABLE and is_laid_out

    def is_mostly_guessed(self) -> bool:
        """Each member after a doubt was put at its right slot, which is no evidence."""
        is_declared = self.is_titled and self.layout != "free"
        return 2 * len(self._doubts) >= len(self.named) and not is_declared

    def holds_entries(self) -> bool:
        return self._is_mostly_given(self._ledger.filled)

    def is_filled_in(self) -> bool:
        return self._is_mostly_given(self._events.assigned)

    def _is_mostly_given(self, names: Set[str]) -> bool:
        given = sum(name in names for name in self._spelled)
        return 2 * given >= len(self._spelled) and not self.is_padded

    def is_ordered(self) -> bool:
        return is_in_order(self.named) and (self.named[0][1] <= 1 or self.is_padded)

    def lists_the_table(self) -> bool:
        is_long = len(self.named) > _MAX_CHANCE_RUN and self.named[0][1] <= 1
        is_whole = len(self.named) == len(self._slots)
        return self.layout is None and (is_whole or (is_long and self.is_ordered()))

    def is_ordered_cache(self) -> bool:
        """The binding fills in every field itself. A test's stand-in does too, but says `Ort`."""
        assigned, reached = self._events.assigned, self._ledger.reached
        is_own = all(at.spelled in assigned and at.member not in reached for at in self._entries)
        return is_own and not self._says_ort and self.is_ordered()

    def is_declared(self) -> bool:
        is_near = len(self.named) > 2 or self._events.mentions_ort(self._record.site.module)
        is_meant = self.layout == "asked" or self._says_ort or self.is_padded
        return self.is_titled and is_meant and is_near

    def is_mostly_named(self) -> bool:
        return len(self.named) > 1 and 2 * len(self.named) >= len(self._spelled)

    def is_reached(self) -> bool:
        is_called = any(entry.member in self._ledger.reached for entry in self._entries)
        return is_called and self.layout != "free" and self.is_mostly_named()

    def has_a_mirrors_shape(self) -> bool:
        starts_right = self.layout == "asked" and self.named[0][1] == 0
        return (self.is_padded or starts_right) and self.is_mostly_named()


# fmt: off
IS_MIRROR = Verdict[_Record](
    Rule("no-member-named", "struct OrtApi { int count; }; // ONNX",
         lambda record: not record.named, _Kind.OTHER),
    Rule("entry-struct", "struct ApiBase { void *GetVersionString, *GetApi; };",
         _Record.is_entry_struct, _Kind.MIRROR),
    Rule("holds-entries",
         "struct T { P CreateStatus, GetErrorCode, GetErrorMessage; }; T t = T(api[0], api[1]);",
         _Record.holds_entries, _Kind.OTHER),
    Rule("mostly-guessed", "begin CreateStatus: P; CreateEnv: P; Run: P; ReleaseEnv: P; end",
         _Record.is_mostly_guessed, _Kind.OTHER),
    Rule("lists-the-table", 'NAMES = ["GetApi", "GetVersionString"]',
         _Record.lists_the_table, _Kind.MIRROR),
    Rule("lists-some", 'NAMES = ["CreateStatus", "GetErrorCode", "GetErrorMessage"]',
         lambda record: record.layout is None, _Kind.OTHER),
    Rule("ordered-cache", "struct t { F CreateStatus, GetErrorCode, GetErrorMessage; }; t(a,b,c);",
         _Record.is_ordered_cache, _Kind.UNSURE),
    Rule("in-order", "struct t { void *CreateStatus, *GetErrorCode, *GetErrorMessage; };",
         _Record.is_ordered, _Kind.MIRROR),
    Rule("filled-in", "struct OrtApi { void *Run; } t; void f() { t.Run = find(); }",
         _Record.is_filled_in, _Kind.OTHER),
    Rule("titled", "struct OrtApi { void *CreateEnv, *Run; };", _Record.is_declared, _Kind.MIRROR),
    Rule("called-on-table", "struct T { F CreateEnv, Run; }; F f() { ((T *)api)->Run(); }",
         _Record.is_reached, _Kind.MIRROR),
    Rule("mirrors-shape", "struct t { void *pad[3], *CreateEnv, *Run; };",
         _Record.has_a_mirrors_shape, _Kind.MIRROR),
)
# fmt: on


def _without_stray_placeholders(
    entries: list[MirrorEntry], table: str, facts: BuildFacts
) -> list[MirrorEntry]:
    """Where every field in use is right, it does not matter what the unused are called."""
    slots, used = facts.history.slots(table), facts.events.flow.used_fields
    named = [entry for entry in entries if entry.member]
    stray = {entry for entry in named if slots.get(entry.member or "") != entry.slot}
    last_in_use = max((at.slot for at in named if not is_placeholder(at.spelled)), default=-1)
    if all(
        is_placeholder(at.spelled) and at.spelled not in used and at.slot < last_in_use
        for at in stray
    ):
        return [at._replace(member=None, spelled="") if at in stray else at for at in entries]
    return entries
