"""From rows to pins. Every row ends here, as a slot to check or as admitted unchecked."""

from collections.abc import Iterator, Sequence

from ortgate.bindings.builds import NEWEST
from ortgate.bindings.flow.origins import Label, Origin
from ortgate.bindings.flow.values import MIXED, OTHER_TABLE, RULED_OUT, SEVERAL, Read
from ortgate.bindings.ledger.build_facts import BuildFacts, bears_out
from ortgate.bindings.ledger.discharge import open_helper
from ortgate.bindings.ledger.evidence import Evidence, is_counted
from ortgate.bindings.ledger.meaning import MemberResolver
from ortgate.bindings.ledger.positions import Position, Positions
from ortgate.bindings.ledger.rows import DIRECT, HINT, Clue, Family, Row, Rows
from ortgate.bindings.ledger.signatures import SignatureLedger
from ortgate.bindings.names import AFFIXES, ENTRY_TABLE, SLOT_WORDS, words
from ortgate.bindings.pins import (
    MirrorEntry,
    MirrorPin,
    MisnamedPin,
    Pin,
    SignaturePin,
    SlotPin,
    UnreadPin,
    UnresolvedPin,
)
from ortgate.bindings.site import Site
from ortgate.place import Place

# With these guesses, one read may be right and the next be meant for something else.
_RIVALS = (MIXED, OTHER_TABLE, RULED_OUT, SEVERAL)


class SlotLedger:
    def __init__(self, facts: BuildFacts, rows: Rows, signatures: SignatureLedger) -> None:
        self._facts, self._signatures = facts, signatures
        self._views, self._entry_names = rows.views, rows.read_names
        self._positions = Positions(facts, signatures)
        unfollowed: dict[object, list[Family]] = {}
        for family in rows.families:
            is_indexed = any(read.unit == "element" for read in family.reads)
            key = family if family.block else (family.module, is_indexed)
            unfollowed.setdefault(key, []).append(family)
        self._placed = {
            family: list(self._positions.of(family, neighbours))
            for neighbours in unfollowed.values()
            for family in neighbours
        }
        everything = (each for listed in self._placed.values() for each in listed)
        self._right = {each.number.origin for each in everything if self._positions.is_right(each)}
        self.members: dict[Origin | str, tuple[str, str]] = {}
        """The member that each number was taken to mean."""
        self.accounted: set[tuple[Site, Origin | None]] = set()
        """The keys of the reads that were checked or admitted."""
        self._accounted_rows: set[Row] = set()
        self.claimed: set[Label] = set()
        """The constants that are slots."""

    def pins(self) -> Iterator[Pin]:
        evidence = Evidence(self._facts, self._signatures, self._positions, self._placed)
        for family, positions in self._placed.items():
            if not evidence.is_sure(family):
                yield from self._resembling(family, positions)
                continue
            confirming = [
                position.offset // self._facts.pointer_size
                for position in positions
                if position.guess and position.named and self._positions.is_right(position)
            ]
            self.claimed.update(row.constant.label for row in family.rows if row.constant)
            is_mirror = is_counted(family, positions) and all(each.named for each in positions)
            if is_mirror:
                yield self._mirror(positions)
            for position in self._as_summed(positions):
                if position.guess not in _RIVALS and bears_out(confirming):
                    position = position._replace(guess="")  # Its neighbours declare it.
                pins = list(self._pins_of(position, is_mirror))
                yield from self._account(
                    position.row, self._weighed(position, pins, any(confirming))
                )
            yield from self._without_numbers(family)

    def _account(self, row: Row, pins: Sequence[Pin]) -> Sequence[Pin]:
        if pins and row not in self._accounted_rows:
            self._accounted_rows.add(row)
            self.accounted.update(read.key for read in row.reads)
        return pins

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
        row, guess = position.row, position.guess
        own = row.constant and row.constant.number
        if guess in ("", SEVERAL):
            return pins
        self._facts.wanted.update(self._facts.events.flow.holders.get(position.number.origin, ()))
        if not any(self._is_contradicted(position, pin) for pin in pins):
            if own and own.guess and guess != RULED_OUT:  # `SLOT_RUN = elsewhere(9)`
                step = "add the file that declares that, or write the number as a constant"
                pins.append(
                    UnreadPin(
                        row.name,
                        f"its number is right, but {guess}",
                        row.site.place,
                        step,
                        row.kind,
                        False,
                    )
                )
            return pins
        if own and row.named and not own.guess and not position.number.form.is_shifted:
            return pins  # Its name declares it, whichever way it takes.
        if is_confirmed and guess not in _RIVALS:
            return pins
        is_used = any(read.key in self._facts.events.called_reads for read in row.reads)
        is_used = is_used or self._signatures.has_type(position.number)
        holder = MemberResolver(self._facts, self._signatures, position).holder
        reason = f"it seems to read {holder or f'no slot of {position.table}'}, but {guess}"
        step = "check it by hand, then read the table directly or name its accessor in the config"
        is_warned = bool(row.named) or (is_used and self._facts.events.is_related(row.site.module))
        return [UnreadPin(row.name or "a read", reason, row.site.place, step, row.kind, is_warned)]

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

    def _resembling(self, family: Family, positions: Sequence[Position]) -> Iterator[Pin]:
        """Numbers not known to be ORT's: checked if all are right, else admitted as unchecked."""
        named = {each.named for each in positions} - {""}
        is_local = family.block is not None and family.block.kind == "function"
        is_called_slot = any("slot" in words(each.row.name) for each in positions)
        is_vague = not is_called_slot and all(len(words(each)) == 1 for each in named)
        if is_vague or len(named) <= is_local:
            return
        if all(each.number.origin.is_implied for each in positions):
            return  # A list of operations, with no number written.
        is_all_right = all(each.number.origin in self._right for each in positions)
        is_near = is_called_slot or len(named) > 1 or self._facts.events.names_table(family.module)
        is_warned = is_near and AFFIXES.issuperset(family.marks - {""})
        for position in positions:
            row = position.row
            if is_all_right:
                yield from self._account(row, list(self._pins_of(position, False)))
            elif row.named or row.reads:
                reason = "it has one of upstream's names, but is not seen to reach the table"
                step = "if it is a slot, put `slot` in its name or name its accessor in the config"
                pin = UnreadPin(
                    row.name or "a read", reason, row.site.place, step, row.kind, is_warned
                )
                yield from self._account(row, [pin])
                is_warned = False

    def _without_numbers(self, family: Family) -> Iterator[UnreadPin]:
        step = "write the number as a constant, or state it in a pin file"
        for row, number, read in self._positions.in_build(family):
            name, place = row.name or "a read of the table", row.site.place
            if number:
                continue
            self.accounted.update([read.key] if read else ())
            if read and read.helper:
                yield from open_helper(self._facts.events, read.helper, name, place)
            elif row.reads or family.marks & SLOT_WORDS or (row.named and self._placed[family]):
                self._facts.wanted.update(row.constant.needs.split(".") if row.constant else ())
                is_warned = not (read and read.guess) or read.key in self._facts.events.called_reads
                yield UnreadPin(
                    name, "its number cannot be evaluated", place, step, row.kind, is_warned
                )

    def _mirror(self, positions: Sequence[Position]) -> MirrorPin:
        entries: list[MirrorEntry] = []
        for position in positions:
            slot, place = position.offset // self._facts.pointer_size, position.row.site.place
            if slot > (start := entries[-1].slot + 1 if entries else 0):
                entries.append(MirrorEntry(None, "", start, slot - start, place))
            entries.append(MirrorEntry(position.named, position.row.name, slot, 1, place))
        called = tuple((each.named, each.row.site.place) for each in positions if each.row.reads)
        return MirrorPin(positions[0].table, tuple(entries), entries[0].place, called)

    def _pins_of(self, position: Position, is_mirrored: bool) -> Iterator[Pin]:
        row, number, table, offset, in_bytes, *_ = position
        meaning = MemberResolver(self._facts, self._signatures, position)
        if meaning.is_of_another_table():
            reason = "it is read from something that is not seen to be one of the recorded tables"
            step = "if it is a slot of one, name its accessor in the config"
            yield UnreadPin(row.name, reason, row.site.place, step, row.kind, False)
            return
        shown = offset if in_bytes else offset // self._facts.pointer_size
        pin = SlotPin(table, meaning.holder, shown, self._place(position), in_bytes)._replace(
            is_mirrored=is_mirrored, kind=row.kind, is_read=bool(row.reads)
        )
        meant = meaning.member()
        if meant is None:
            yield from self._unnamed(position, pin)
            return
        member, clue = meant
        is_bare = not self._signatures.of(number, table, member)
        if clue.weight < DIRECT and clue.members.get(table, member) != member and is_bare:
            evidence = "nothing else says which of the two is meant"
            yield MisnamedPin(clue.name, f"{table}.{member}", pin.place, evidence)
        if evidence := meaning.misnaming(member, clue):
            yield MisnamedPin(member, f"{table}.{meaning.holder}", pin.place, evidence, True)
            member = meaning.holder
        self.members[number.origin] = table, member
        yield pin._replace(
            name=member,
            guessed_from="" if clue.members.get(table) == member else clue.name,
            doubt="" if member == meaning.holder else meaning.doubt(member, clue, self._right),
        )
        yield from self._signatures.of(number, table, member)
        if member == meaning.holder:
            yield from self._wrong_constant(position, member) if row.constant else ()
            for read, other in () if row.constant else self._other_uses(position, member):
                doubt = f"its number also serves for {member}"
                yield pin._replace(name=other, place=read.site.place, doubt=doubt)

    def _other_uses(self, position: Position, member: str) -> Iterator[tuple[Read, str]]:
        """In `env = table[N]` and `run = table[N]`, each read has a name of its own."""
        names = self._facts.names
        for read in position.row.reads if position.number.labels else ():
            spelled = self._entry_names.get(read.key, ())
            meant = {names.members_named(each).get(position.table, "") for each in spelled} - {""}
            if member not in meant:
                yield from ((read, each) for each in sorted(meant)[:1])

    def _wrong_constant(self, position: Position, member: str) -> Iterator[MisnamedPin]:
        """`release_value = table[SLOT_RELEASE_ENV]`"""
        row, table = position.row, position.table
        for clue in row.clues[1:]:
            is_other = clue.members.get(table, member) != member and len(clue.core) > 1
            if is_other and member not in self._facts.names.candidates(clue.core, table):
                place, evidence = row.reads[0].site.place, f"it is read at {row.name}"
                yield MisnamedPin(clue.name, f"{table}.{member}", place, evidence)

    def _unnamed(self, position: Position, pin: SlotPin) -> Iterator[Pin]:
        """Nothing says which member is meant, so its type or its call must fit the holder."""
        row, table, holder = position.row, pin.table, pin.name
        typed = self._signatures.of(position.number, table, holder) if holder else []
        if typed or (holder and table == ENTRY_TABLE):
            self.members[position.number.origin] = table, holder
            slot = position.offset // self._facts.pointer_size
            yield pin._replace(is_unnamed=True)
            yield from (each._replace(slot=slot) for each in typed)
            hints = [e.name for e in row.clues if self._is_hint(e, table, typed)]
            own = row.name if row.constant else next(iter(hints), "")
            if own and all(map(self._signatures.fits, typed)):
                evidence = "only its signature could be compared"
                yield MisnamedPin(own, f"{table}.{holder}", pin.place, evidence)
        elif not row.constant and all(read.key in self._views for read in row.reads):
            return  # The start or the end of a part of the table
        elif not row.constant and position.guess == SEVERAL and pin.number <= 0:
            self.accounted.update(read.key for read in row.reads)  # The default of a switch
        else:
            is_reached = any(not read.guess and not read.accessor for read in row.reads)
            name = row.name if row.constant else f"{table}[{pin.number}]"
            known = tuple(self._facts.names.tables[table]) if row.constant else ()
            yield UnresolvedPin(name, pin.place, known, table, pin.number)._replace(
                in_bytes=pin.in_bytes,
                is_reached=is_reached and position.is_unit_known,
                kind=pin.kind,
            )

    def _is_hint(self, clue: Clue, table: str, typed: Sequence[SignaturePin]) -> bool:
        """Does a name near a read suggest that some other member was meant?"""
        if clue.weight == HINT and table in clue.members:
            # In `base[0]  # skip GetVersionString`, the type shows that the comment is no label.
            as_cited = (each._replace(name=clue.members[table]) for each in typed)
            if not all(map(self._signatures.fits, as_cited)):
                return False
        candidates = self._facts.names.candidates(clue.core, table) if clue.weight == DIRECT else ()
        return len(clue.core) > 1 and (table in clue.members or bool(candidates))

    def _place(self, position: Position) -> Place:
        """It has a span only if changing that literal changes this pin, and nothing else."""
        row, number = position.row, position.number
        place, modules = self._facts.literal_place(number), self._facts.events.modules
        if row.site.module not in modules:  # The number is in a file that was not named.
            return next(each.site.place for each in row.reads if each.site.module in modules)
        first = next(iter(number.labels), None)
        if row.constant and not (place.span and first == row.constant.label):
            return row.site.place
        if first and not row.constant:
            return place._replace(span=None)  # A name such as N may serve other purposes too.
        return place if position.in_bytes else place._replace(scale=1)
