"""Is this a pin? Whether a family of numbers is ORT's: reached, declared, or only resembling."""

from collections.abc import Mapping, Sequence
from enum import Enum
from functools import cached_property

from ortgate.bindings.grouping import grouped
from ortgate.bindings.ledger.build_facts import BuildFacts, bears_out
from ortgate.bindings.ledger.mirrors import is_in_order
from ortgate.bindings.ledger.positions import Position, Positions
from ortgate.bindings.ledger.rows import Family
from ortgate.bindings.ledger.signatures import SignatureLedger
from ortgate.bindings.ledger.verdicts import Decision, Rule, Verdict, always
from ortgate.bindings.names import AFFIXES, ORT_WORDS, SLOT_WORDS, words

Standing = Enum("Standing", "PIN WARNED LISTED IGNORED")
"""WARNED and LISTED numbers are admitted as unchecked, with and without a warning."""


class Evidence:
    """What the families of one build show together."""

    def __init__(
        self,
        facts: BuildFacts,
        signatures: SignatureLedger,
        positions: Positions,
        placed: Mapping[Family, Sequence[Position]],
    ) -> None:
        self.facts, self.signatures, self.positions = facts, signatures, positions
        self._cases = {family: _Numbers(self, family, listed) for family, listed in placed.items()}
        loose = (family for family in placed if not family.block)
        reads_in = grouped((family.module, read) for family in loose for read in placed[family])
        self.agreeing_files = {file for file, reads in reads_in.items() if self.agree(reads)}
        """The files in which enough literals are right, as those of `at(3)` and `entries[92]`."""
        decided = {family: DECLARES_SLOTS.decide(case) for family, case in self._cases.items()}
        self.declared: dict[Family, str] = {one: rule for one, (rule, _) in decided.items() if rule}
        self.accessors: set[str] = {read.accessor for one in self.declared for read in one.reads}

    def of(self, family: Family) -> Decision:
        rule, standing = ARE_SLOTS.decide(self._cases[family])
        return Decision(self.declared[family] if rule == "declared" else rule, standing)

    def agree(self, positions: Sequence[Position]) -> bool:
        """Are so many of these numbers right that it is no chance?"""
        right = [at for at in positions if at.named and self.positions.is_right(at)]
        slots = {at.offset // self.facts.pointer_size for at in right}
        # One number fits by chance in many a block of costs or opcodes.
        is_plain = len(positions) <= 2 and all(_is_plain(at.row.family) for at in positions)
        return (len(slots) > 1 or is_plain) and bears_out(slots)


class _Numbers:
    """One family, with the facts that the rules ask about."""

    def __init__(self, evidence: Evidence, family: Family, positions: Sequence[Position]) -> None:
        self.evidence, self.family, self.positions = evidence, family, positions
        self.events, self.marks = evidence.facts.events, family.marks
        self.members = {next(iter(row.named.values())) for row in family.rows if row.named}
        self.are_several = len(self.members) > 1
        self.is_distinctive = any(len(words(member)) > 1 for member in self.members)
        kind = family.block and family.block.kind
        fewest = 2 if kind == "function" else 1
        self.are_named_constants = kind not in (None, "ordinals") and len(self.members) >= fewest
        self.are_labelled = self.are_named_constants and not self.marks.isdisjoint(SLOT_WORDS)
        self.are_marked_ort = not self.marks.isdisjoint(ORT_WORDS)

    @cached_property
    def is_called_slot(self) -> bool:
        return any("slot" in words(position.row.name) for position in self.positions)

    def count_the_table(self) -> bool:
        if not is_counted(self.family, self.positions):
            return False
        facts = self.evidence.facts
        slots = facts.history.slots(self.positions[0].table)
        named = (position for position in self.positions if position.named in slots)
        return is_in_order([(at.offset // facts.pointer_size, slots[at.named]) for at in named])

    def agree_with_other_reads(self) -> bool:
        return not self.family.block and self.family.module in self.evidence.agreeing_files

    def have_function_types(self) -> bool:
        has_type = self.evidence.signatures.has_type
        is_about_ort = self.are_several or self.events.mentions_ort(self.family.module)
        is_typed = any(at.named and has_type(at.number) for at in self.positions)
        return self.is_distinctive and is_about_ort and is_typed

    def are_labelled_near_ort(self) -> bool:
        """`GET_VALUE_OFFSET` alone could be anyone's, and so could `RUN_INDEX = 0`."""
        module, says_slot = self.family.module, "slot" in self.marks
        if not self.are_labelled:
            return False
        if self.is_distinctive and (says_slot or self.events.mentions_ort(module)):
            return True
        is_telling = says_slot or all(position.offset for position in self.positions)
        return is_telling and self.events.names_table(module)

    def are_plainly_orts(self) -> bool:
        is_plain = self.is_distinctive and AFFIXES.issuperset(self.marks - {"", "table"})
        are_slots = self.are_labelled or (self.are_named_constants and is_plain)
        return self.are_marked_ort and are_slots

    def are_read(self) -> bool:
        known = self.events.flow.accessors
        return any(not read.accessor or read.accessor in known for read in self.family.reads)

    def share_an_accessor(self) -> bool:
        return any(read.accessor in self.evidence.accessors for read in self.family.reads)

    def are_summed(self) -> bool:
        sums = (total for row in self.family.rows for total in row.sums)
        return any(not read.guess for total in sums for read in total.reads)

    def are_vouched_for(self) -> bool:
        """A lone `SLOT_RUN` needs other slots somewhere, and a short name some in its own file."""
        return "slot" in self.marks and any(
            self.members or other.module is self.family.module for other in self.evidence.declared
        )

    def have_common_names(self) -> bool:
        is_local = self.family.block is not None and self.family.block.kind == "function"
        named = {position.named for position in self.positions} - {""}
        is_vague = not self.is_called_slot and all(len(words(name)) == 1 for name in named)
        return is_vague or len(named) <= is_local

    def are_arguments(self) -> bool:
        return all(at.number.origin in self.events.arguments for at in self.positions)

    def look_like_slots(self) -> bool:
        module = self.family.module
        is_near = self.is_called_slot or self.are_several or self.events.names_table(module)
        return is_near and AFFIXES.issuperset(self.marks - {""})


# fmt: off
DECLARES_SLOTS = Verdict[_Numbers](
    Rule("counts-the-table", "enum { CreateStatus, GetErrorCode, GetErrorMessage };",
         _Numbers.count_the_table),
    Rule("neighbours-agree", "CREATE_ENV = 3; CREATE_SESSION = 7; RELEASE_ENV = 5",
         lambda numbers: numbers.evidence.agree(numbers.positions)),
    Rule("other-reads-agree", "create_env = at(3); release_env = entries[92]; run = at(10)",
         _Numbers.agree_with_other_reads),
    Rule("has-function-type", 'FUNCTIONS = {"CreateEnv": (4, CFUNCTYPE(c_void_p))}',
         _Numbers.have_function_types),
    Rule("several-labelled", "RUN_INDEX = 0; CREATE_ENV_INDEX = 1",
         lambda numbers: numbers.are_labelled and numbers.are_several),
    Rule("labelled-near-ort", "SLOT_CREATE_ENV = 4", _Numbers.are_labelled_near_ort),
    Rule("marked-ort", "ORT_CREATE_ENV = 4", _Numbers.are_plainly_orts),
)

ARE_SLOTS = Verdict[_Numbers](
    Rule("reached", "run = api[10]", _Numbers.are_read, Standing.PIN),
    Rule("declared", "ORT_CREATE_ENV = 4",
         lambda numbers: numbers.family in numbers.evidence.declared, Standing.PIN),
    Rule("same-accessor", "SLOT_CREATE_ENV = 3; at(SLOT_CREATE_ENV); RUN = 10; at(RUN)",
         _Numbers.share_an_accessor, Standing.PIN),
    Rule("added-to-a-read", "RELEASE_VALUE = 5; release = api[92 + RELEASE_VALUE]",
         _Numbers.are_summed, Standing.PIN),
    Rule("vouched-for", "SLOT_CREATE_ENV = 3; RUN_SLOT = 10",
         _Numbers.are_vouched_for, Standing.PIN),
    Rule("common-names", "RUN = 2", _Numbers.have_common_names, Standing.IGNORED),
    Rule("no-number-written", "enum op { RELEASE_ENV, CREATE_ENV };",
         lambda numbers: all(at.number.origin.is_implied for at in numbers.positions),
         Standing.IGNORED),
    Rule("an-argument", 'for name, n in [("SetIntraOpNumThreads", 4)]: api[24](options, n)',
         _Numbers.are_arguments, Standing.IGNORED),
    Rule("all-right", "CREATE_ENV = 3",
         lambda numbers: all(map(numbers.evidence.positions.is_right, numbers.positions)),
         Standing.PIN),
    Rule("looks-like-slots", "CREATE_ENV = 4; RELEASE_ENV = 5",
         _Numbers.look_like_slots, Standing.WARNED),
    Rule("resembles", "COST_CREATE_ENV = 4; COST_RELEASE_ENV = 5", always, Standing.LISTED),
)
# fmt: on


def is_counted(family: Family, positions: Sequence[Position]) -> bool:
    """`iota`, or an enum without values, where one missing name shifts the rest."""
    if not family.block or family.block.kind not in ("enum", "ordinals") or len(positions) < 2:
        return False
    return positions[0].offset == 0 and all(at.number.origin.is_implied for at in positions[1:])


def _is_plain(family: Family) -> bool:
    """Its names have only usual affixes, as `SLOT_RUN` has and `COST_RUN` has not."""
    is_enum = family.block is not None and family.block.kind == "enum"
    return not is_enum and AFFIXES.issuperset(family.marks - {""})
