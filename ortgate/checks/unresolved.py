"""Pins that could not be compared."""

from collections.abc import Iterator

from ortgate.abi.record import MAIN_TABLE
from ortgate.bindings.pins import MisnamedPin, UnreadPin, UnresolvedPin
from ortgate.checks.scope import Scope
from ortgate.checks.slots import holder
from ortgate.errors import did_you_mean
from ortgate.report.model import Finding
from ortgate.report.rules import verify as rules


def check_unresolved(pin: UnresolvedPin, scope: Scope) -> Iterator[Finding]:
    abi = scope.releases[-1].abi
    may_be_newer = scope.is_past_releases
    holds = ""
    if pin.table and pin.slot is not None:
        offset = pin.slot * (1 if pin.in_bytes else abi.pointer_size)
        holds = (
            f"; {'byte' if pin.in_bytes else 'slot'} {pin.slot} {holder(abi, pin.table, offset)}"
        )
        is_past_table = offset // abi.pointer_size >= abi.slot_count(pin.table)
        if may_be_newer and is_past_table:
            yield from _past_known_end(pin, offset // abi.pointer_size, scope)
            return
        may_be_newer = is_past_table and pin.table in abi.borrowed
    elif pin.enum:
        values = scope.history.releases[-1].abi.enums.get(pin.enum, {})
        meaning = next((name for name, value in values.items() if value == pin.slot), None)
        holds = f"; {pin.slot} is {meaning or f'no value of {pin.enum}'}"
    suggestion = did_you_mean(pin.name.rpartition(".")[2], pin.known_names)
    doubt = f"names nothing in any recorded release{suggestion}"
    if pin.candidates:
        doubt = f"could mean {' or '.join(pin.candidates)}"
    advice = "" if pin.is_exact else "; it is unchecked until you rename it or map it in the config"
    yield rules.UNRESOLVED_NAME.finding(
        pin.name,
        f"{pin.name} {doubt}{holds}{advice}",
        pin.place,
        severity="error" if pin.is_exact and not may_be_newer else "warning",
        pinned=pin.slot,
    )


def _past_known_end(pin: UnresolvedPin, slot: int, scope: Scope) -> Iterator[Finding]:
    last = scope.history.last_slots.get(scope.api_version)
    if pin.table == MAIN_TABLE and last is not None and slot > last:
        yield rules.BEYOND_API_VERSION.finding(
            pin.name,
            f"{pin.name} is pinned at slot {slot}, but API {scope.api_version} ends at slot "
            f"{last}; it needs API {scope.api_version + 1} or later",
            pin.place,
            pinned=scope.api_version,
            actual=scope.api_version + 1,
        )


def check_misnamed(pin: MisnamedPin) -> Finding:
    return rules.NAME_MISMATCH.finding(
        pin.subject,
        f"{pin.name} stands where upstream has {pin.subject.rpartition('.')[2]}, "
        "and was checked as that",
        pin.place,
        pinned=pin.name,
        actual=pin.subject.rpartition(".")[2],
    )


def check_unread(pin: UnreadPin) -> Finding:
    return rules.UNREADABLE_PIN.finding(
        pin.name, f"{pin.name} is unchecked: {pin.reason}", pin.place
    )
