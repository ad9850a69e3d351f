"""Which member a row means, and whether that is beyond doubt."""

from collections.abc import Sequence, Set

from ortgate.bindings.flow.events import OtherIndexed
from ortgate.bindings.flow.origins import Origin
from ortgate.bindings.flow.values import BY_NAME, SEVERAL
from ortgate.bindings.ledger.build_facts import BuildFacts, too_narrow
from ortgate.bindings.ledger.positions import Position
from ortgate.bindings.ledger.rows import DIRECT, Clue
from ortgate.bindings.ledger.signatures import SignatureLedger
from ortgate.bindings.names import shortens, words
from ortgate.bindings.pins import SignaturePin


class MemberResolver:
    def __init__(self, facts: BuildFacts, signatures: SignatureLedger, position: Position) -> None:
        self._facts, self._signatures, self._position = facts, signatures, position
        self._table, module = position.table, position.row.site.module
        self._version = facts.version(module)
        slot, rest = divmod(position.offset, facts.pointer_size)
        self.holder = "" if rest else facts.holder(module, self._table, slot)
        """What the table has at the row's number."""

    def member(self) -> tuple[str, Clue] | None:
        """The member that the row's names mean. If they fit what its slot holds, that one."""
        row = self._position.row
        clues = row.clues[:1] if row.constant and row.named else row.clues
        if full := next((e for e in clues if self._table in e.members and e.weight), None):
            return self._named_in_full(full, clues)
        if short := next(filter(self._is_short_for_holder, clues), None):
            return self.holder, short
        for clue in clues:
            candidates = self._facts.names.candidates(clue.core, self._table)
            fitting = list(filter(self._may_be, candidates)) if clue.weight == DIRECT else []
            if fitting and not self._is_too_vague(clue, fitting):
                return fitting[0], clue
        return None

    def _is_too_vague(self, clue: Clue, candidates: Sequence[str]) -> bool:
        """`releaseTensor` may well be ReleaseValue. `INPUT_COUNT` is not SessionGetOutputCount."""
        own = words(self.holder)
        is_akin = any(shortens(clue.core[0], word) for word in own)
        is_twin = any(
            len(other) == len(own) > 2 and sum(a != b for a, b in zip(own, other, strict=True)) == 1
            for other in map(words, candidates)
        )
        return len(clue.core) == 2 and is_akin and not is_twin and self._works_as_holder()

    def _works_as_holder(self) -> bool:
        typed = self._signatures.of(self._position.number, self._table, self.holder)
        return all(map(self._signatures.fits, typed))

    def _may_stand_for_holder(self, clue: Clue) -> bool:
        """`AddFreeDimensionOverride` at the slot of AddFreeDimensionOverrideByName."""
        siblings = self._position.row.family.rows
        is_taken = any(each.named.get(self._table) == self.holder for each in siblings)
        typed = self._signatures.of(self._position.number, self._table, self.holder)
        is_habit = bool(typed) or any(not each.named for each in siblings)
        is_short = is_habit and self._is_short_for_holder(clue) and not is_taken
        return is_short and self._works_as_holder()

    def _named_in_full(self, clue: Clue, clues: Sequence[Clue]) -> tuple[str, Clue]:
        member, holder = clue.members[self._table], self.holder
        agreeing = [each for each in clues if each.members.get(self._table) == holder]
        if member == holder:
            return member, clue
        if not self._is_short_for_holder(clue):
            # A comment with upstream's own spelling settles what a variable's name leaves open.
            exact = [e for e in agreeing if e.name == holder and e.weight >= clue.weight]
            return (holder, exact[0]) if exact else (member, clue)
        # GET_TENSOR_DATA = 51 is from before there was a GetTensorData.
        is_newer = self._needs(member) > max(self._version or 0, self._needs(holder))
        is_loose = agreeing or is_newer or clue.weight < DIRECT
        return (holder, next(iter(agreeing), clue)) if is_loose else (member, clue)

    def _needs(self, member: str) -> int:
        return self._facts.history.needed_for(self._table, member)

    def _is_short_for_holder(self, clue: Clue) -> bool:
        names = self._facts.names
        mention = names.mention(clue.name)
        is_inside = mention is not None and mention.members.get(self._table) == self.holder
        return is_inside or self.holder in names.candidates(clue.core, self._table)

    def _may_be(self, member: str) -> bool:
        typed = self._signatures.of(self._position.number, self._table, member)
        exists = self._version is None or self._needs(member) <= self._version
        return exists and not any(map(self._signatures.miscounts, typed))

    def is_of_another_table(self) -> bool:
        """A block may hold numbers for a provider's own table, or for OrtAllocator's Free."""
        row, names = self._position.row, self._facts.names
        if row.reads or not row.constant:
            return False
        if not row.named:
            return row.is_read_elsewhere and not self._is_short_for_holder(row.clues[0])
        owner, *rest = words(self._position.named) or ("",)
        struct = names.newest.structs.get(f"Ort{owner.title()}")
        field = struct and struct.name_at(self._position.offset)
        return bool(field and rest and words(field)[-1] == rest[-1])

    def misnaming(self, member: str, clue: Clue) -> str:
        """What shows that the number is right and the name is wrong, if anything does."""
        if self.holder in ("", member) or len({*words(member)} & {*words(self.holder)}) < 2:
            return ""
        typed, fits = self._typed(member), self._signatures.fits
        if not typed or not all(fits(each._replace(name=self.holder)) for each in typed):
            return ""
        if not any(map(fits, typed)):
            return f"its signature fits {self.holder} and not {member}"
        shortens_names = any(not each.named for each in self._position.row.family.rows)
        is_short = shortens_names and self._may_stand_for_holder(clue)
        return "its neighbours have shortened names too" if is_short else ""

    def _typed(self, member: str) -> list[SignaturePin]:
        reached = self._signatures.of(self._position.number, self._table, member)
        return [e for e in reached or self._signatures.named(self._table, member) if e.parameters]

    def doubt(self, member: str, clue: Clue, right: Set[Origin]) -> str:
        """Why writing the member's slot here might break code that works, if it might."""
        position, facts = self._position, self._facts
        slot = facts.history.slots(self._table).get(member, 0)
        if clue.members.get(self._table) != member or clue.weight < DIRECT:
            return f"{clue.name} is only taken to mean this; map or rename it first"
        if position.number.guess not in ("", SEVERAL):
            return position.number.guess
        # A constant's name vouches for its accessor, but not for what is done to the table.
        is_vouched_for = position.row.constant and position.guess.startswith(BY_NAME)
        if position.guess not in ("", SEVERAL) and not is_vouched_for:
            return position.guess
        if OtherIndexed(position.number.origin) in facts.events.of(OtherIndexed):
            return "the number is also a position in something that is not ORT's table"
        if not position.row.reads and any(row.sums for row in position.row.family.rows):
            return "the table is read only after another number is added to it"
        if self.holder and self._may_stand_for_holder(clue):
            return f"{clue.name} may be short for {self.holder}; write the name that you mean"
        if self._version and self._needs(member) > self._version:
            return f"{member} is newer than API {self._version}, so another member may be meant"
        if any(map(self._signatures.miscounts, self._typed(member))):
            return f"its parameters are not those of {member}, so another member may be meant"
        if not position.is_unit_known or (position.in_bytes and position.offset == 4 * slot):
            return "it is not certain what the number counts, or for which size of pointer"
        for label, number, *_ in facts.events.dependants.get(position.number.origin, ()):
            if number and number.origin in right:
                members = facts.names.members_named(label.name).items()
                name = next((f"{table}.{each}" for table, each in members), label.name)
                return f"the right number here would make {name} wrong, which is derived from it"
        is_plain_offset = position.in_bytes and not position.number.form.stride
        return too_narrow(position.number, slot * (facts.pointer_size if is_plain_offset else 1))
