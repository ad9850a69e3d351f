"""Where in which table each row points, once it is known what its number counts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ortgate.abi.record import MAIN_TABLE
from ortgate.bindings.flow.values import POINTER, SEVERAL, Number, Read
from ortgate.bindings.ledger.build_facts import BuildFacts, bears_out
from ortgate.bindings.ledger.rows import Family, Row
from ortgate.bindings.ledger.signatures import SignatureLedger
from ortgate.bindings.names import OFFSET_WORDS, SLOT_WORDS, words

_NARROW_POINTER = 4


class Position(NamedTuple):
    row: Row
    number: Number
    table: str
    offset: int
    """In bytes."""
    in_bytes: bool
    """The binding writes it in bytes."""
    is_unit_known: bool
    guess: str = ""
    """What was assumed on the way to the table, if anything."""

    @property
    def named(self) -> str:
        """The member of this table that the row names in full, if any."""
        return self.row.named.get(self.table, "")


class _Unit(NamedTuple):
    """A number n stands for byte `n * scale + shift`."""

    scale: int
    is_known: bool = True
    shift: int = 0


class Positions:
    def __init__(self, facts: BuildFacts, signatures: SignatureLedger) -> None:
        self._facts, self._signatures = facts, signatures
        self._size = facts.pointer_size

    def in_build(self, family: Family) -> Iterator[tuple[Row, Number | None, Read | None]]:
        """Each row with each distinct number that it is read at, or with its own if none."""
        has, modules = self._facts.build.has, self._facts.events.modules
        for row in family.rows:
            if any(each.module in modules for each in (row.site, *(e.site for e in row.reads))):
                reads = [read for read in row.reads if has(read.guard)]
                # Where a call was followed exactly, the guesses of a summary add nothing.
                reads = [read for read in reads if read.guess in ("", SEVERAL)] or reads
                distinct = {
                    (
                        read.number and read.number.on(self._size),
                        read.unit,
                        read.table.name,
                        read.helper,
                    ): read
                    for read in sorted(reads, key=lambda read: not read.guess)
                }
                yield from ((row, read.number, read) for read in distinct.values())
                if not reads and row.constant and has(row.constant.guard):
                    yield row, row.number, None

    def of(self, family: Family, neighbours: Sequence[Family]) -> Iterator[Position]:
        """If the family is too small to tell bytes from slots, its `neighbours` decide."""
        listed = [(row, number, read) for row, number, read in self.in_build(family) if number]
        usual = self._as_read(listed)
        if usual is None and any(not self._stated_scale(n, read) for _, n, read in listed):
            usual = self._guessed_unit(family, [family])
            if not usual.is_known and len(neighbours) > 1:
                pooled = self._guessed_unit(family, neighbours)
                usual = pooled if pooled.is_known else usual
        for row, number, read in listed:
            stated = self._stated_scale(number, read)
            unit = _Unit(stated) if stated or usual is None else usual
            offset = number.on(self._size) * unit.scale + unit.shift
            # `SLOT_RUN * 8` in a helper is still reported as the slot that SLOT_RUN holds.
            is_whole = number.form.is_rescaled and number.form.stride in (POINTER, self._size)
            in_bytes = unit.scale != self._size and not (is_whole and not offset % self._size)
            number = number.shifted() if unit.shift else number
            guess = read.guess if read else number.guess
            yield Position(
                row, number, self._table(row, read), offset, in_bytes, unit.is_known, guess
            )

    def _stated_scale(self, number: Number, read: Read | None) -> int:
        """The bytes that one unit of a number stands for, or 0 if the source does not say."""
        if read and read.unit in ("slot", "byte"):
            return 1 if read.unit == "byte" else self._size
        return 1 if number.form.stride or number.pointers else 0

    def _as_read(self, listed: Sequence[tuple[Row, Number, Read | None]]) -> _Unit | None:
        """A constant that is never read has the unit of its neighbours that are."""
        units = set()
        for row, number, read in listed:
            if read and row.constant and row.number and (scale := self._stated_scale(number, read)):
                own = self._size if number.form.stride and not row.number.form.stride else scale
                shift = number.on(self._size) * scale - row.number.on(self._size) * own
                units.add(_Unit(own, True, shift))
        return units.pop() if len(units) == 1 else None

    def _guessed_unit(self, family: Family, pooled: Sequence[Family]) -> _Unit:
        """Bytes or slots, whichever makes more of the numbers right."""
        size = self._size
        rows = [
            (row, number.value)
            for each in pooled
            for row, number, read in self.in_build(each)
            if number and not self._stated_scale(number, read)
        ]
        as_slots, as_bytes, as_narrow = (
            [n for row, n in rows if n and not n % step and self.may_hold(row, n // step)]
            for step in (1, size, _NARROW_POINTER)
        )
        if len(as_narrow) > max(len(as_slots), len(as_bytes), len(rows) // 2):
            # `OFFSETS_32`, or a branch for 32-bit pointers under a test that is not understood.
            titles = (*family.marks, *(family.block.titles[:1] if family.block else ()))
            return _Unit(size // _NARROW_POINTER if "32" in "".join(titles) else 1, False)
        says_slots = not family.marks.isdisjoint(SLOT_WORDS - OFFSET_WORDS)
        are_multiples = 2 * sum(not number % size for _, number in rows) > len(rows)
        if says_slots:
            is_in_bytes = len(as_bytes) > 1
        else:
            is_in_bytes = bool(as_bytes) or len(rows) > 1 or bool(family.marks & OFFSET_WORDS)
        if is_in_bytes and are_multiples and len(as_bytes) >= len(as_slots):
            return _Unit(1, bears_out(as_bytes))
        return _Unit(size, says_slots or bears_out(as_slots) or not are_multiples)

    def _table(self, row: Row, read: Read | None) -> str:
        if read and not read.accessor:
            return read.table.name
        siblings = (each.named for each in row.family.rows if each.named and row.constant)
        tables = row.named or next(siblings, {})
        # `TRAINING_SLOT_RELEASE_SESSION`: the table is the one whose words the family has.
        marked = [each for each in tables if row.family.marks.issuperset(words(each)[1:-1])]
        return max(marked, key=len, default=next(iter(tables), MAIN_TABLE))

    def may_hold(self, row: Row, slot: int) -> bool:
        """Does a name of the row, or else its type, fit this slot?"""
        names, table = self._facts.names, self._table(row, next(iter(row.reads), None))
        if member := row.named.get(table):
            return slot in self._facts.names.slots_of(table, member)
        if not (holder := names.holder(table, slot)):
            return False
        if any(holder in names.candidates(each.core, table) for each in row.clues):
            return True
        typed = self._signatures.of(row.number, table, holder) if row.number else []
        return bool(typed) and all(map(self._signatures.fits, typed))

    def is_right(self, position: Position) -> bool:
        slot, rest = divmod(position.offset, self._size)
        return bool(position.row.clues) and not rest and self.may_hold(position.row, slot)
