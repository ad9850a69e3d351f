"""Slot numbers."""

from collections.abc import Iterator

from ortgate.abi.history import History
from ortgate.abi.model import Abi, Release
from ortgate.bindings.pins import SlotPin
from ortgate.checks.scope import Scope, mending_help, names, request_help, why_not_mendable
from ortgate.report.model import Finding
from ortgate.report.rules import verify as rules


def actual_number(pin: SlotPin, abi: Abi, history: History) -> int | None:
    """Where the pinned function is in this ABI, in the pin's own unit."""
    member = history.member(abi, pin.table, pin.name)
    if member is None:
        return None
    return member.offset if pin.in_bytes else abi.slot(member)


def byte_offset(pin: SlotPin, history: History) -> int:
    return pin.number * (1 if pin.in_bytes else history.releases[-1].abi.pointer_size)


def holder(abi: Abi, table: str, offset: int) -> str:
    """Finish the sentence "..., which": say what lies at a byte offset of a table."""
    if table in abi.structs and (name := abi.structs[table].name_at(offset)):
        return f"holds {name}"
    return "is between two slots" if offset % abi.pointer_size else f"is outside {table}"


def check_slot(pin: SlotPin, scope: Scope) -> Iterator[Finding]:
    history = scope.history
    first = history.first_with(pin.table, pin.name)
    assert first is not None
    is_agreed = (pin.name, byte_offset(pin, history)) in scope.agreed(pin.table)
    if is_agreed and first.api_version <= scope.api_version:
        return
    found: dict[int | None, list[Release]] = {}
    for abi, releases in scope.groups.items():
        found.setdefault(actual_number(pin, abi, scope.history), []).extend(releases)
    lacking = found.pop(None, [])
    dropped = [release for release in lacking if _is_after(release, first)]
    if dropped or found.keys() - {pin.number}:
        yield _wrong_slot(pin, scope, found, dropped)
    too_old = [release for release in lacking if release not in dropped]
    if not scope.is_past_releases:
        yield from _beyond_version(pin, scope, first, too_old)


def _is_after(release: Release, first: Release) -> bool:
    """Should this release have had what `first` has? Only a user's header can lose a slot."""
    if first.is_header:
        return False
    return release.api_version >= first.api_version + (not release.is_header)


def _wrong_slot(
    pin: SlotPin, scope: Scope, found: dict[int | None, list[Release]], dropped: list[Release]
) -> Finding:
    unit = "byte" if pin.in_bytes else "slot"
    wrong = {number: releases for number, releases in found.items() if number != pin.number}
    failing = {release.name for releases in [*wrong.values(), dropped] for release in releases}
    releases = [release for release in scope.releases if release.name in failing]
    abi = releases[-1].abi
    offset = byte_offset(pin, scope.history)
    truths = [
        f"{unit} {number}{scope.on(where) if len(found) > 1 or dropped else ''}"
        for number, where in found.items()
    ]
    truths += [f"absent from {scope.spans(dropped)}"] if dropped else []
    guess = f" (here {pin.guessed_from})" if pin.guessed_from else ""
    where = scope.on(releases) if pin.number in found else ""
    actual, differs = next(reversed(wrong), None), len(found) > 1 or bool(dropped)
    return rules.WRONG_SLOT.finding(
        f"{pin.table}.{pin.name}",
        f"{pin.name}{guess} is pinned at {unit} {pin.number}, "
        f"which {holder(abi, pin.table, offset)}"
        f"{where}; {pin.name} is {' and '.join(truths)}",
        pin.place,
        pinned=pin.number,
        actual=actual,
        releases=names(releases),
        manual_fix=why_not_mendable(pin, differs),
        help=scope.safe_help(
            lambda abi: actual_number(pin, abi, scope.history) == pin.number,
            None if differs else mending_help(pin, f"{unit} {actual}"),
        ),
    )


def _beyond_version(
    pin: SlotPin, scope: Scope, first: Release, lacking: list[Release]
) -> Iterator[Finding]:
    needed = scope.history.needed_for(pin.table, pin.name)
    if needed > scope.api_version:
        cause = f"needs API {needed} (release {first.name}), but the binding requests"
        cause += f" API {scope.api_version}"
    elif lacking:
        cause = f"needs API {needed}, release {first.name} or later"
    else:
        return
    if lacking:
        cause += f"; on {scope.spans(lacking)} it lies past the end of the table"
    yield rules.BEYOND_API_VERSION.finding(
        f"{pin.table}.{pin.name}",
        f"{pin.name} {cause}",
        pin.place,
        pinned=scope.api_version,
        actual=needed,
        releases=names(lacking),
        help=f"{request_help(needed)}, or stop using {pin.name}",
    )
