"""Whether a family of numbers is ORT's: reached, declared, or only resembling."""

from collections.abc import Mapping, Sequence

from ortgate.bindings.ledger.build_facts import BuildFacts, bears_out
from ortgate.bindings.ledger.mirrors import is_in_order
from ortgate.bindings.ledger.positions import Position, Positions
from ortgate.bindings.ledger.rows import Family
from ortgate.bindings.ledger.signatures import SignatureLedger
from ortgate.bindings.names import AFFIXES, ORT_WORDS, SLOT_WORDS, words


def is_counted(family: Family, positions: Sequence[Position]) -> bool:
    """`iota`, or an enum without values, where one missing name shifts the rest."""
    if not family.block or family.block.kind not in ("enum", "ordinals") or len(positions) < 2:
        return False
    return positions[0].offset == 0 and all(e.number.origin.is_implied for e in positions[1:])


def _is_plain(family: Family) -> bool:
    """Its names have only usual affixes, as `SLOT_RUN` has and `COST_RUN` has not."""
    is_enum = family.block is not None and family.block.kind == "enum"
    return not is_enum and AFFIXES.issuperset(family.marks - {""})


class Evidence:
    def __init__(
        self,
        facts: BuildFacts,
        signatures: SignatureLedger,
        positions: Positions,
        placed: Mapping[Family, Sequence[Position]],
    ) -> None:
        self._facts, self._signatures, self._positions = facts, signatures, positions
        self._declared = {
            each for each, listed in placed.items() if self._is_declared(each, listed)
        }
        unfollowed: dict[object, list[Position]] = {}
        for family, listed in placed.items():
            unfollowed.setdefault(None if family.block else family.module, []).extend(listed)
        borne_out = {key for key, listed in unfollowed.items() if self._is_borne_out(listed)}
        self._declared |= {e for e in placed if not e.block and e.module in borne_out}
        self._accessors = {"", *facts.events.flow.accessors} | {
            read.accessor for each in self._declared for read in each.reads
        }

    def is_sure(self, family: Family) -> bool:
        if family in self._declared or any(e.accessor in self._accessors for e in family.reads):
            return True
        if any(not read.guess for row in family.rows for total in row.sums for read in total.reads):
            return True
        # A lone `SLOT_RUN`, or abbreviations alone, need other slots to vouch for them.
        is_named = any(row.named for row in family.rows)
        vouching = [each for each in self._declared if is_named or each.module is family.module]
        return "slot" in family.marks and bool(vouching)

    def _is_borne_out(self, positions: Sequence[Position]) -> bool:
        right = [each for each in positions if each.named and self._positions.is_right(each)]
        slots = {each.offset // self._facts.pointer_size for each in right}
        # One number fits by chance in many a block of costs or opcodes.
        is_plain = len(positions) <= 2 and all(_is_plain(e.row.family) for e in positions)
        return (len(slots) > 1 or is_plain) and bears_out(slots)

    def _is_declared(self, family: Family, positions: Sequence[Position]) -> bool:
        named = {next(iter(row.named.values())) for row in family.rows if row.named}
        is_distinctive = any(len(words(each)) > 1 for each in named)
        if is_counted(family, positions) and self._follows_the_table(positions):
            return True
        if self._is_borne_out(positions):
            return True
        is_about_ort = len(named) > 1 or self._facts.events.mentions_ort(family.module)
        if is_distinctive and is_about_ort and any(map(self._is_typed, positions)):
            return True
        if not family.block:
            return False
        if family.block.kind == "ordinals" or len(named) < 1 + (family.block.kind == "function"):
            return False
        is_orts = not family.marks.isdisjoint(ORT_WORDS)
        if not family.marks.isdisjoint(SLOT_WORDS):
            # `GET_VALUE_OFFSET` alone could be anyone's.
            is_near = "slot" in family.marks or self._facts.events.mentions_ort(family.module)
            is_plain = "slot" in family.marks or all(each.offset for each in positions)
            is_at_table = is_plain and self._facts.events.names_table(family.module)
            return is_orts or len(named) > 1 or (is_distinctive and is_near) or is_at_table
        is_plainly_orts = is_orts and AFFIXES.issuperset(family.marks - {"", "table"})
        return is_distinctive and is_plainly_orts

    def _is_typed(self, position: Position) -> bool:
        """`(9, CFUNCTYPE(...))`: a number that is paired with a C function type is a slot."""
        return bool(position.named) and self._signatures.has_type(position.number)

    def _follows_the_table(self, positions: Sequence[Position]) -> bool:
        slots = self._facts.history.slots(positions[0].table)
        size = self._facts.pointer_size
        return is_in_order(
            [(e.offset // size, slots[e.named]) for e in positions if e.named in slots]
        )
