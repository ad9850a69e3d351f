"""From rows to pins. Every row ends here, as a slot to check or as admitted unchecked."""

from collections.abc import Iterator, Sequence

from ortgate.bindings.builds import NEWEST
from ortgate.bindings.flow.origins import Label, Origin
from ortgate.bindings.flow.values import CHANGED, MIXED, OTHER_TABLE, RULED_OUT, SEVERAL
from ortgate.bindings.grouping import grouped
from ortgate.bindings.ledger.build_facts import BuildFacts, bears_out
from ortgate.bindings.ledger.discharge import open_helper
from ortgate.bindings.ledger.evidence import Evidence, Standing, is_counted
from ortgate.bindings.ledger.positions import Position, Positions
from ortgate.bindings.ledger.row_pins import RowPins
from ortgate.bindings.ledger.rows import Family, Row, Rows
from ortgate.bindings.ledger.signatures import SignatureLedger
from ortgate.bindings.ledger.units import FROM_ONE
from ortgate.bindings.names import SLOT_WORDS
from ortgate.bindings.pins import (
    MirrorEntry,
    MirrorPin,
    Pin,
    SignaturePin,
    SlotPin,
    UnreadPin,
    UnresolvedPin,
)
from ortgate.bindings.site import Site

# Right neighbours confirm a guess such as "`wrap(table)` is the table". They do not confirm these,
# which may hold for one read and not for the next.
_RIVALS = (CHANGED, MIXED, OTHER_TABLE, RULED_OUT, SEVERAL)


class SlotLedger:
    def __init__(self, facts: BuildFacts, rows: Rows, signatures: SignatureLedger) -> None:
        self._facts, self._signatures = facts, signatures
        self._positions = Positions(facts, signatures)
        pools = grouped((_pool_of(family), family) for family in rows.families)
        self._placed = {
            family: list(self._positions.of(family, neighbours))
            for neighbours in pools.values()
            for family in neighbours
        }
        everything = (position for listed in self._placed.values() for position in listed)
        right = {at.number.origin for at in everything if self._positions.is_right(at)}
        self._row_pins = RowPins(facts, rows, signatures, right)
        self.members = self._row_pins.members
        self.accounted: set[tuple[Site, Origin | None]] = self._row_pins.defaults
        """The keys of the reads that were checked or admitted."""
        self.claimed: set[Label] = set()
        """The constants that are slots."""

    def pins(self) -> Iterator[Pin]:
        evidence = Evidence(self._facts, self._signatures, self._positions, self._placed)
        for family, positions in self._placed.items():
            rule, standing = evidence.of(family)
            if standing is Standing.PIN:
                yield from self._checked(family, positions, rule)
                yield from self._without_numbers(family)
            elif standing is not Standing.IGNORED:
                yield from self._resembling(positions, standing is Standing.WARNED)

    def _checked(self, family: Family, positions: Sequence[Position], rule: str) -> Iterator[Pin]:
        self.claimed.update(row.constant.label for row in family.rows if row.constant)
        confirming = [
            position.offset // self._facts.pointer_size
            for position in positions
            if position.guess and position.named and self._positions.is_right(position)
        ]
        is_mirror = is_counted(family, positions) and all(at.named for at in positions)
        if is_mirror:
            yield self._mirror(positions)
        if positions and positions[0].unit.rule == FROM_ONE:
            reason = "its block is one above upstream's slots, and was checked as counting from 1"
            step = "make sure that the table is indexed from 1, or else subtract 1 from each"
            yield _unread(positions[0].row, reason, step, is_warned=True)
        with_pins: set[Row] = set()
        for position in self._as_summed(positions):
            if position.guess not in _RIVALS and bears_out(confirming):
                position = position._replace(guess="")  # Its neighbours declare it.
            pins = list(self._row_pins.of(position, rule, is_mirror))
            if position.guess not in ("", SEVERAL):
                pins = self._weighed(position, pins, any(confirming))
            with_pins.update([position.row] if pins else ())
            yield from pins
        self.accounted.update(read.key for row in with_pins for read in row.reads)

    def _as_summed(self, positions: Sequence[Position]) -> Iterator[Position]:
        """`RELEASE_VALUE = 4` counts from 92 if it is only read in `table[92 + RELEASE_VALUE]`.

        The constants beside it that are never read count from there too.
        """
        starts = {
            total.offset - position.offset
            for position in positions
            for row in (() if position.row.reads else position.row.sums)
            for total in self._placed[row.family]
            if total.row is row
        }
        for position in positions:
            slot = self._facts.history.slots(position.table).get(position.named)
            if position.row.reads or slot is None or not starts:
                yield position
                continue
            gap = slot * self._facts.pointer_size - position.offset
            start = min((0, *sorted(starts)), key=lambda start: abs(gap - start))
            number = position.number.shifted() if start else position.number
            yield position._replace(offset=position.offset + start, number=number)

    def _weighed(self, position: Position, pins: list[Pin], is_confirmed: bool) -> list[Pin]:
        """A guess that names and types confirm is checked. One that they contradict is a warning.

        `is_confirmed`: the neighbours that rest on the same guess are right.
        """
        row, guess, events = position.row, position.guess, self._facts.events
        self._facts.wanted.update(events.flow.holders.get(position.number.origin, ()))
        own = row.constant and row.constant.number
        is_declared = own and row.named and not own.guess and not position.number.form.is_shifted
        if guess == CHANGED:
            step = "keep the slots where nothing changes them, or state them in a pin file"
            return [*(pins if is_declared else ()), _unread(row, guess, step, True)]
        if not any(self._is_contradicted(position, pin) for pin in pins):
            if own and own.guess and guess != RULED_OUT:  # `SLOT_RUN = elsewhere(9)`
                step = "add the file that declares that, or write the number as a constant"
                return [*pins, _unread(row, f"its number is right, but {guess}", step, False)]
            return pins
        if is_declared or (is_confirmed and guess not in _RIVALS):
            return pins
        return [self._contradiction(position)]

    def _contradiction(self, position: Position) -> UnreadPin:
        row, events = position.row, self._facts.events
        is_used = any(read.key in events.called_reads for read in row.reads)
        is_used = is_used or self._signatures.has_type(position.number)
        holder = self._facts.holder(row.site.module, position.table, position.offset)
        holder = holder or f"no slot of {position.table}"
        reason = f"it seems to read {holder}, but {position.guess}"
        step = "check it by hand, then read the table directly or name its accessor in the config"
        is_warned = bool(row.named) or (is_used and events.is_related(row.site.module))
        return _unread(row, reason, step, is_warned)

    def _is_contradicted(self, position: Position, pin: Pin) -> bool:
        match pin:
            case SlotPin(is_unnamed=True):
                version = self._facts.version(position.row.site.module) or NEWEST
                return self._facts.history.needed_for(pin.table, pin.name) > version
            case SlotPin():
                slot, rest = divmod(position.offset, self._facts.pointer_size)
                return bool(rest) or slot not in self._facts.names.slots_of(pin.table, pin.name)
            case SignaturePin():
                return pin.slot is not None and not self._signatures.fits(pin)
        return isinstance(pin, UnresolvedPin)

    def _resembling(self, positions: Sequence[Position], is_warned: bool) -> Iterator[UnreadPin]:
        """One warning stands for the whole family."""
        reason = "it has one of upstream's names, but is not seen to reach the table"
        step = "if it is a slot, put `slot` in its name or name its accessor in the config"
        for row in (at.row for at in positions if at.row.named or at.row.reads):
            self.accounted.update(read.key for read in row.reads)
            yield _unread(row, reason, step, is_warned)
            is_warned = False

    def _without_numbers(self, family: Family) -> Iterator[UnreadPin]:
        step = "write the number as a constant, or state it in a pin file"
        for row, number, read in self._positions.in_build(family):
            name, place = row.name or "a read of the table", row.site.place
            # Without a grammar, nearly any call may look like such a read. The file admits them.
            if number or (not row.constant and row.site.module.is_from_tokens):
                continue
            self.accounted.update([read.key] if read else ())
            if read and read.helper:
                yield from open_helper(self._facts.events, read.helper, name, place)
            elif row.reads or family.marks & SLOT_WORDS or (row.named and self._placed[family]):
                self._facts.wanted.update(row.constant.needs.split(".") if row.constant else ())
                is_warned = not (read and read.guess) or read.key in self._facts.events.called_reads
                reason = "its number cannot be evaluated"
                yield UnreadPin(name, reason, place, step, row.kind, is_warned)

    def _mirror(self, positions: Sequence[Position]) -> MirrorPin:
        entries: list[MirrorEntry] = []
        for position in positions:
            slot, place = position.offset // self._facts.pointer_size, position.row.site.place
            if slot > (start := entries[-1].slot + 1 if entries else 0):
                entries.append(MirrorEntry(None, "", start, slot - start, place))
            entries.append(MirrorEntry(position.named, position.row.name, slot, 1, place))
        called = tuple((at.named, at.row.site.place) for at in positions if at.row.reads)
        return MirrorPin(positions[0].table, tuple(entries), entries[0].place, called)


def _pool_of(family: Family) -> object:
    """The literals of one file most likely count in one unit, whichever accessor they go to."""
    is_indexed = any(read.unit == "element" for read in family.reads)
    return family if family.block else (family.module, is_indexed)


def _unread(row: Row, reason: str, step: str, is_warned: bool) -> UnreadPin:
    return UnreadPin(row.name or "a read", reason, row.site.place, step, row.kind, is_warned)
