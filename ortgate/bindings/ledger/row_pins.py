"""The pins of one row that is known to be a slot: its number, its types, and any wrong name."""

from collections.abc import Iterator, Sequence, Set

from ortgate.bindings.flow.origins import Origin
from ortgate.bindings.flow.values import SEVERAL
from ortgate.bindings.ledger.build_facts import BuildFacts
from ortgate.bindings.ledger.meaning import (
    IS_MISNAMED,
    WHICH_MEMBER,
    WHY_NO_FIX,
    Conflict,
    Meant,
    Naming,
)
from ortgate.bindings.ledger.positions import Position
from ortgate.bindings.ledger.rows import DIRECT, HINT, Clue, Rows
from ortgate.bindings.ledger.signatures import SignatureLedger
from ortgate.bindings.names import ENTRY_TABLE
from ortgate.bindings.pins import MisnamedPin, Pin, SignaturePin, SlotPin, UnreadPin, UnresolvedPin
from ortgate.bindings.site import Site
from ortgate.place import Place


class RowPins:
    def __init__(
        self, facts: BuildFacts, rows: Rows, signatures: SignatureLedger, right: Set[Origin]
    ) -> None:
        self._facts, self._rows, self._signatures, self._right = facts, rows, signatures, right
        self.members: dict[Origin | str, tuple[str, str]] = {}
        """The member that each number was taken to mean."""
        self.defaults: set[tuple[Site, Origin | None]] = set()
        """The keys of the reads at the 0 or -1 that a switch gives by default."""

    def of(self, position: Position, evidence: str, is_mirrored: bool) -> Iterator[Pin]:
        """`evidence` is the rule by which the row is a slot."""
        row, number, table, offset, in_bytes, unit, _ = position
        naming = Naming(self._facts, self._signatures, position)
        if naming.is_of_another_table():
            reason = "it is read from something that is not seen to be one of the recorded tables"
            step = "if it is a slot of one, name its accessor in the config"
            yield UnreadPin(row.name, reason, row.site.place, step, row.kind, False)
            return
        rule, meant = WHICH_MEMBER.decide(naming)
        shown = offset if in_bytes else offset // self._facts.pointer_size
        pin = SlotPin(table, naming.holder, shown, self._place(position), in_bytes)._replace(
            is_mirrored=is_mirrored,
            kind=row.kind,
            is_read=bool(row.reads),
            rules=(evidence, unit.rule, rule),
        )
        if meant is None:
            yield from self._unnamed(position, pin)
            return
        pin, misnamed = self._named(naming, meant, pin)
        self.members[number.origin] = table, pin.name
        yield from (*misnamed, pin, *naming.types_as(pin.name))
        if pin.name == naming.holder:
            yield from self._other_names(naming) if row.constant else self._other_uses(naming, pin)

    def _named(self, naming: Naming, meant: Meant, pin: SlotPin) -> tuple[SlotPin, list[Pin]]:
        """The slot of the member that is meant, and any warning about its name."""
        misnamed: list[Pin] = []
        (member, clue), table, doubt = meant, naming.table, ""
        spelled = clue.members.get(table)
        if clue.weight < DIRECT and spelled not in (None, member) and not naming.types_as(member):
            evidence = "nothing else says which of the two is meant"
            misnamed.append(MisnamedPin(clue.name, f"{table}.{member}", pin.place, evidence))
        if member != naming.holder:
            conflict = Conflict(naming, meant, self._right)
            if evidence := conflict.told(IS_MISNAMED.decide(conflict).answer or ""):
                subject = f"{table}.{naming.holder}"
                misnamed.append(MisnamedPin(member, subject, pin.place, evidence, True))
                member = naming.holder
            else:
                doubt = conflict.told(WHY_NO_FIX.decide(conflict).answer or "")
        guessed_from = "" if spelled == member else clue.name
        return pin._replace(name=member, guessed_from=guessed_from, doubt=doubt), misnamed

    def _other_uses(self, naming: Naming, pin: SlotPin) -> Iterator[SlotPin]:
        """In `env = table[N]` and `run = table[N]`, each read has a name of its own."""
        names, doubt = self._facts.names, f"its number also serves for {pin.name}"
        for read in naming.row.reads if naming.position.number.labels else ():
            spelled = self._rows.read_names.get(read.key, ())
            meant = {names.members_named(name).get(pin.table, "") for name in spelled} - {""}
            if meant and pin.name not in meant:
                yield pin._replace(name=min(meant), place=read.site.place, doubt=doubt)

    def _other_names(self, naming: Naming) -> Iterator[MisnamedPin]:
        """`release_value = table[SLOT_RELEASE_ENV]`"""
        row, table, holder, names = naming.row, naming.table, naming.holder, self._facts.names
        read_names = self._rows.read_names
        for clue in row.clues[1:]:
            spelled = clue.members.get(table, holder)
            if spelled == holder or len(clue.core) < 2:
                continue
            clash = names.handles_differ(table, spelled, holder)
            # `release_type_info` may well be short for ReleaseTensorTypeAndShapeInfo.
            is_short = holder in names.candidates(clue.core, table)
            if clash or not is_short:
                named = (read for read in row.reads if clue.name in read_names.get(read.key, ()))
                place, evidence = next(named, row.reads[0]).site.place, f"it is read at {row.name}"
                pin = MisnamedPin(clue.name, f"{table}.{holder}", place, evidence)
                is_sure = not is_short and any(not read.guess for read in row.reads)
                yield pin._replace(clash=clash if is_sure else "")

    def _unnamed(self, position: Position, pin: SlotPin) -> Iterator[Pin]:
        """Nothing says which member is meant, so its type or its call must fit the holder."""
        row, table, holder = position.row, pin.table, pin.name
        typed = self._signatures.of(position.number, table, holder) if holder else []
        if typed or (holder and table == ENTRY_TABLE):
            self.members[position.number.origin] = table, holder
            yield from self._by_type(position, pin, typed)
        elif row.constant:
            known = tuple(self._facts.names.tables[table])
            yield self._unresolved(position, pin)._replace(name=row.name, known_names=known)
        elif position.guess == SEVERAL and pin.number <= 0:
            self.defaults.update(read.key for read in row.reads)
        elif any(read.key not in self._rows.views for read in row.reads):  # Not `table[92:]`
            yield self._unresolved(position, pin)

    def _by_type(
        self, position: Position, pin: SlotPin, typed: Sequence[SignaturePin]
    ) -> Iterator[Pin]:
        row, slot = position.row, position.offset // self._facts.pointer_size
        yield pin._replace(is_unnamed=True)
        yield from (signature._replace(slot=slot) for signature in typed)
        hints = (clue.name for clue in row.clues if self._is_hint(clue, pin.table, typed))
        own = row.name if row.constant else next(hints, "")
        if own and all(map(self._signatures.fits, typed)):
            evidence = "only its signature could be compared"
            yield MisnamedPin(own, f"{pin.table}.{pin.name}", pin.place, evidence)

    def _unresolved(self, position: Position, pin: SlotPin) -> UnresolvedPin:
        is_reached = any(not read.guess and not read.accessor for read in position.row.reads)
        found = UnresolvedPin(f"{pin.table}[{pin.number}]", pin.place, (), pin.table, pin.number)
        is_reached = is_reached and position.unit.is_known
        return found._replace(in_bytes=pin.in_bytes, is_reached=is_reached, kind=pin.kind)

    def _is_hint(self, clue: Clue, table: str, typed: Sequence[SignaturePin]) -> bool:
        """Does a name near a read suggest that some other member was meant?"""
        if clue.weight == HINT and table in clue.members:
            # In `base[0]  # skip GetVersionString`, the type shows that the comment is no label.
            as_cited = (signature._replace(name=clue.members[table]) for signature in typed)
            if not all(map(self._signatures.fits, as_cited)):
                return False
        candidates = self._facts.names.candidates(clue.core, table) if clue.weight == DIRECT else ()
        return len(clue.core) > 1 and (table in clue.members or bool(candidates))

    def _place(self, position: Position) -> Place:
        """It has a span only if changing that literal changes this pin, and nothing else."""
        row, number = position.row, position.number
        place, modules = self._facts.literal_place(number), self._facts.events.modules
        if row.site.module not in modules:  # The number is in a file that was not named.
            return next(read.site.place for read in row.reads if read.site.module in modules)
        first = next(iter(number.labels), None)
        if row.constant and not (place.span and first == row.constant.label):
            return row.site.place
        if first and not row.constant:
            return place._replace(span=None)  # A name such as N may serve other purposes too.
        return place if position.in_bytes else place._replace(scale=1)
