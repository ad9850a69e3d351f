"""Ordered fields against a table: one finding for each cause, not for each field that it shifts."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from ortgate.abi.model import Abi, Release
from ortgate.abi.record import MAIN_TABLE
from ortgate.bindings.alignment import Difference, stretches
from ortgate.bindings.pins import MirrorEntry, MirrorPin
from ortgate.checks.insertion import Placeholders
from ortgate.checks.outcomes import Outcome
from ortgate.checks.scope import Scope, names, request_help
from ortgate.checks.unresolved import check_unknown_field
from ortgate.place import Place
from ortgate.report.model import Finding
from ortgate.report.rules import verify as rules
from ortgate.report.wording import count

_MAX_LISTED_MEMBERS = 4

_Cause = tuple[str, str, Place | None]


def check_mirror(
    pin: MirrorPin, scope: Scope, typed: Container[str] = ()
) -> Iterator[Finding | Outcome]:
    """`typed` are the members that the binding gives a real signature."""
    found: dict[_Cause, list[tuple[Finding, list[Release]]]] = {}
    lineages = scope.lineages(pin.table)
    newest_slots, _ = lineages[-1]
    for slots, releases in lineages:
        for fault in _Comparison(pin, slots, slots is newest_slots, typed).faults():
            if isinstance(fault, MirrorEntry):
                yield from check_unknown_field(fault, pin.table, slots, scope)
            else:
                found.setdefault(_cause(fault), []).append((fault, releases))
    fitting = _fitting(pin, scope) if found else {}
    for cause, faults in found.items():
        finding, releases = faults[0][0], [release for _, where in faults for release in where]
        is_everywhere = len(faults) == len(lineages)
        is_one_edit = is_everywhere and all(fault.help == finding.help for fault, _ in faults)
        right = {abi for abi, causes in fitting.items() if cause not in causes}
        advice = scope.safe_help(right.__contains__, finding.help if is_one_edit else None)
        insertion = finding.insertion if advice == finding.help else None
        yield finding._replace(
            message=finding.message + ("" if is_everywhere else scope.on(releases)),
            releases=tuple(names(releases)),
            help=f"insert these lines after line {insertion.after_line}" if insertion else advice,
            manual_fix=None if insertion else advice,
            insertion=insertion,
        )
    if not scope.is_past_releases:
        yield from _longer_than_requested(pin, scope)


def _cause(finding: Finding) -> _Cause:
    return finding.rule, finding.subject, finding.place


def _fitting(pin: MirrorPin, scope: Scope) -> dict[Abi, set[_Cause]]:
    """The ABIs that the mirror fits best: there it has only the faults that it has on every ABI."""
    lineages = scope.history.lineages(pin.table)
    orders = {id(slots): slots for slots in lineages.values()}
    faults = {order: _Comparison(pin, slots, False).faults() for order, slots in orders.items()}
    causes = {order: set(map(_cause, _findings_among(found))) for order, found in faults.items()}
    common = set.intersection(*causes.values())
    return {abi: common for abi, slots in lineages.items() if causes[id(slots)] == common}


def _findings_among(faults: Iterable[Finding | MirrorEntry]) -> list[Finding]:
    return [fault for fault in faults if isinstance(fault, Finding)]


class _Comparison:
    def __init__(
        self,
        pin: MirrorPin,
        slots: Mapping[str, int],
        is_newest: bool,
        typed: Container[str] | None = None,
    ) -> None:
        self._pin, self._slots, self._is_newest, self._typed = pin, slots, is_newest, typed

    def faults(self) -> Iterator[Finding | MirrorEntry]:
        """Findings, and the fields that line up with a member but have an unknown name."""
        entries, slots = self._pin.entries, self._slots
        if all(slots.get(entry.member or "") == entry.slot for entry in entries):
            return
        self._names = {slot: name for name, slot in slots.items()}
        self._present = {entry.member for entry in entries}
        found = list(stretches(entries, slots))
        strays = {entry for difference in found for entry in difference.entries}
        self._in_order = {entry.member for entry in entries if entry not in strays}
        for difference in found:
            yield from self._in_difference(difference)

    def _in_difference(self, difference: Difference) -> Iterator[Finding | MirrorEntry]:
        named = [entry for entry in difference.entries if entry.spelled]
        known = (entry for entry in named if entry.member in self._slots)
        moved = [entry for entry in known if entry.member not in self._in_order]
        unknown = [entry for entry in named if entry not in moved]
        for entry in moved:
            if self._slots[entry.member or ""] != entry.slot:
                yield self._misplaced(entry)
        absent = [slot for slot in difference.members if self._names[slot] not in self._present]
        surplus = difference.length - len(moved) - len(absent)
        if difference.following is None:
            yield from self._in_tail(unknown, difference)
        elif surplus > len(unknown) or (surplus < 0 and len(named) < len(difference.entries)):
            yield self._misplaced(difference.following, surplus)
        elif surplus < 0:
            lacking = [self._names[slot] for slot in absent[surplus:]]
            yield self._missing(lacking, difference.following)
            yield from unknown
        else:
            # A field that repeats a member is the likeliest to be the extra one.
            unknown.sort(key=lambda entry: entry.member is None)
            rivals = [entry.spelled for entry in unknown if unknown[surplus:] and not entry.member]
            yield from (self._extra(entry, rivals) for entry in unknown[:surplus])
            yield from unknown[surplus:]

    def _in_tail(
        self, unknown: list[MirrorEntry], difference: Difference
    ) -> Iterator[Finding | MirrorEntry]:
        """Past the end of a table, a field may be a member of a later release."""
        for entry in unknown:
            is_past = entry.slot - difference.entries[0].slot >= len(difference.members)
            if not is_past or entry.member in self._slots:
                yield self._extra(entry)
            elif self._is_newest and not entry.member:
                yield entry

    def _misplaced(self, entry: MirrorEntry, surplus: int = 0) -> Finding:
        actual = self._slots[entry.member or ""]
        holds = self._names.get(entry.slot)
        cause, remedy = "it is out of order", f"move it to slot {actual}"
        if surplus:
            length = count(abs(surplus), "slot")
            cause = f"the padding before it is {length} too {'long' if surplus > 0 else 'short'}"
            remedy = f"{'shorten' if surplus > 0 else 'lengthen'} the padding before it by {length}"
        return rules.WRONG_SLOT.finding(
            f"{self._pin.table}.{entry.member}",
            f"{entry.member} lies at slot {entry.slot}, which "
            f"{f'holds {holds}' if holds else f'is outside {self._pin.table}'}; "
            f"{entry.member} is slot {actual}, so {cause}",
            entry.place,
            pinned=entry.slot,
            actual=actual,
            help=remedy,
        )

    def _missing(self, members: Sequence[str], following: MirrorEntry) -> Finding:
        listed = ", ".join(members[:_MAX_LISTED_MEMBERS])
        listed += f" and {more} more" if (more := len(members[_MAX_LISTED_MEMBERS:])) else ""
        slot = self._slots[members[0]]
        remedy = f"insert {', '.join(members)} before {following.spelled}"
        finding = rules.MISSING_MEMBER.finding(
            f"{self._pin.table}.{members[0]}",
            f"{self._pin.table} lacks {listed} at slot {slot}, before {following.spelled}, "
            f"which shifts {self._later(following.slot)}",
            following.place,
            actual=slot,
            value=f"lacks {', '.join(members)}",
            help=remedy,
        )
        if self._typed is None:
            return finding
        return finding._replace(insertion=self._placeholders.insertion(members, following))

    @cached_property
    def _placeholders(self) -> Placeholders:
        return Placeholders(self._pin, self._typed or ())

    def _extra(self, entry: MirrorEntry, rivals: Sequence[str] = ()) -> Finding:
        """`rivals` are fields with unknown names, of which only some are extra."""
        return rules.EXTRA_MEMBER.finding(
            f"{self._pin.table}.{entry.member or entry.spelled}",
            f"{self._pin.table} has no {entry.spelled} at slot {entry.slot}, so this field "
            f"calls another function and shifts {self._later(entry.slot + 1)}",
            entry.place,
            pinned=entry.slot,
            help=f"remove whichever of {', '.join(rivals)} upstream lacks"
            if entry.spelled in rivals
            else f"remove {entry.spelled}",
        )

    def _later(self, slot: int) -> str:
        later = [entry for entry in self._pin.entries if entry.spelled and entry.slot >= slot]
        return count(len(later), "field")


def _longer_than_requested(pin: MirrorPin, scope: Scope) -> Iterator[Finding]:
    """Declaring a newer member is harmless; calling it, or copying the whole table, is not."""
    history, oldest = scope.history, scope.releases[0]
    known = oldest.abi.structs[pin.table].ctypes if pin.table in oldest.abi.structs else {}
    last = history.last_slots.get(scope.api_version) if pin.table == MAIN_TABLE else None

    def is_newer(member: str, slot: int) -> bool:
        is_known = member in known or history.member(oldest.abi, pin.table, member)
        return not is_known or (last is not None and slot > last)

    newer = [entry for entry in pin.entries if entry.member and is_newer(entry.member, entry.slot)]
    called = dict(pin.called)
    if used := [entry.member for entry in newer if entry.member and entry.member in called]:
        needed = max(history.needed_for(pin.table, member) for member in used)
        yield rules.BEYOND_API_VERSION.finding(
            f"{pin.table}.{used[0]}",
            f"the binding requests API {scope.api_version}, but calls "
            f"{count(len(used), 'newer member')}: {', '.join(used)}",
            called[used[0]],
            value=f"API {scope.api_version} with {', '.join(used)}",
            pinned=scope.api_version,
            actual=needed,
            help=f"{request_help(needed)}, or make these calls only where the library has them",
            releases=names(release for release in scope.releases if release.api_version < needed),
        )
    elif newer:
        needed = max(history.needed_for(pin.table, entry.member or "") for entry in newer)
        yield rules.NEWER_MEMBER.finding(
            f"{pin.table}.{newer[0].member}",
            f"{pin.table} declares {count(len(newer), 'member')} that a library of API "
            f"{scope.api_version} may lack, from {newer[0].member} on",
            newer[0].place,
            pinned=scope.api_version,
            actual=needed,
            help=f"call none of them, or {request_help(needed)}",
            # A table that is new as a whole comes from a new slot of OrtApi, which is checked.
            is_detail=not known,
        )
