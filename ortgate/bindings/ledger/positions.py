"""Where in which table each row points, once it is known what its number counts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ortgate.abi.record import MAIN_TABLE
from ortgate.bindings.flow.values import POINTER, SEVERAL, Number, Read
from ortgate.bindings.ledger.build_facts import BuildFacts
from ortgate.bindings.ledger.rows import Family, Row
from ortgate.bindings.ledger.signatures import SignatureLedger
from ortgate.bindings.ledger.units import WHICH_UNIT, Counts, Unit
from ortgate.bindings.names import words


class Position(NamedTuple):
    row: Row
    number: Number
    table: str
    offset: int
    """In bytes."""
    in_bytes: bool
    """The binding writes it in bytes."""
    unit: Unit
    guess: str = ""
    """What was assumed on the way to the table, if anything."""

    @property
    def named(self) -> str:
        """The member of this table that the row names in full, if any."""
        return self.row.named.get(self.table, "")


class Positions:
    def __init__(self, facts: BuildFacts, signatures: SignatureLedger) -> None:
        self._facts, self._signatures = facts, signatures
        self._size = facts.pointer_size

    def in_build(self, family: Family) -> Iterator[tuple[Row, Number | None, Read | None]]:
        """Each row with each distinct number that it is read at, or with its own if none."""
        build, modules = self._facts.build, self._facts.events.modules
        for row in family.rows:
            sites = (row.site, *(read.site for read in row.reads))
            if not any(site.module in modules for site in sites):
                continue
            reads = build.keeps(row.reads)
            # Where a call was followed exactly, the guesses of a summary add nothing.
            reads = [read for read in reads if read.guess in ("", SEVERAL)] or reads
            reads.sort(key=lambda read: not read.guess)  # Of two alike, the exact one is kept.
            for read in {self._what_is_read(read): read for read in reads}.values():
                yield row, read.number, read
            if not reads and row.constant and build.has(row.constant.guard):
                yield row, row.number, None

    def _what_is_read(self, read: Read) -> object:
        return read.number and read.number.on(self._size), read.unit, read.table.name, read.helper

    def of(self, family: Family, neighbours: Sequence[Family]) -> Iterator[Position]:
        """If the family is too small to tell bytes from slots, its `neighbours` decide."""
        listed = [(row, number, read) for row, number, read in self.in_build(family) if number]
        usual = self._as_read(listed)
        are_stated = all(self._stated_scale(number, read) for _, number, read in listed)
        if usual is None and not are_stated:
            usual = self._guessed_unit(family, [family])
            if not usual.is_known and len(neighbours) > 1:
                pooled = self._guessed_unit(family, neighbours)
                usual = pooled if pooled.is_known else usual
        for row, number, read in listed:
            stated = self._stated_scale(number, read)
            unit = Unit(stated) if stated or usual is None else usual
            offset = number.on(self._size) * unit.scale + unit.shift
            # `SLOT_RUN * 8` in a helper is still reported as the slot that SLOT_RUN holds.
            is_whole = number.form.is_rescaled and number.form.stride in (POINTER, self._size)
            in_bytes = unit.scale != self._size and not (is_whole and not offset % self._size)
            number = number.shifted() if unit.shift else number
            guess = read.guess if read else number.guess
            yield Position(row, number, self._table(row, read), offset, in_bytes, unit, guess)

    def _stated_scale(self, number: Number, read: Read | None) -> int:
        """The bytes that one unit of a number stands for, or 0 if the source does not say."""
        if read and read.unit in ("slot", "byte"):
            return 1 if read.unit == "byte" else self._size
        return 1 if number.form.stride or number.pointers else 0

    def _as_read(self, listed: Sequence[tuple[Row, Number, Read | None]]) -> Unit | None:
        """A constant that is never read has the unit of its neighbours that are."""
        units = set()
        for row, number, read in listed:
            if read and row.constant and row.number and (scale := self._stated_scale(number, read)):
                own = self._size if number.form.stride and not row.number.form.stride else scale
                shift = number.on(self._size) * scale - row.number.on(self._size) * own
                units.add(Unit(own, True, shift))
        return units.pop() if len(units) == 1 else None

    def _guessed_unit(self, family: Family, pooled: Sequence[Family]) -> Unit:
        rows = [
            (row, number.value)
            for neighbour in pooled
            for row, number, read in self.in_build(neighbour)
            if number and not self._stated_scale(number, read)
        ]
        rule, unit = WHICH_UNIT.decide(Counts(family, rows, self._size, self.may_hold))
        return Unit(unit.scale, unit.is_known, unit.shift, rule)

    def _table(self, row: Row, read: Read | None) -> str:
        if read and not read.accessor:
            return read.table.name
        siblings = (sibling.named for sibling in row.family.rows if sibling.named and row.constant)
        tables = row.named or next(siblings, {})
        # `TRAINING_SLOT_RELEASE_SESSION`: the table is the one whose words the family has.
        marked = [table for table in tables if row.family.marks.issuperset(words(table)[1:-1])]
        return max(marked, key=len, default=next(iter(tables), MAIN_TABLE))

    def may_hold(self, row: Row, slot: int) -> bool:
        """Does a name of the row, or else its type, fit this slot?"""
        names, table = self._facts.names, self._table(row, next(iter(row.reads), None))
        if member := row.named.get(table):
            return slot in self._facts.names.slots_of(table, member)
        if not (holder := names.holder(table, slot)):
            return False
        if any(holder in names.candidates(clue.core, table) for clue in row.clues):
            return True
        typed = self._signatures.of(row.number, table, holder) if row.number else []
        return bool(typed) and all(map(self._signatures.fits, typed))

    def is_right(self, position: Position) -> bool:
        slot, rest = divmod(position.offset, self._size)
        return bool(position.row.clues) and not rest and self.may_hold(position.row, slot)
