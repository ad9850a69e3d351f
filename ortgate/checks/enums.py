"""Enum values."""

from collections.abc import Iterable, Iterator

from ortgate.abi.model import Release
from ortgate.bindings.pins import EnumPin
from ortgate.checks.scope import Scope, mending_help, names, why_not_mendable
from ortgate.report.model import Finding
from ortgate.report.rules import verify as rules
from ortgate.report.wording import count


def check_enums(pins: Iterable[EnumPin], scope: Scope) -> Iterator[Finding]:
    newer: dict[str, list[tuple[EnumPin, Release]]] = {}
    shifts: dict[str, tuple[int, int, list[Finding]]] = {}
    runs: list[list[Finding]] = []
    for pin in pins:
        enum = scope.history.enum_of[pin.name]
        last, shift, run = shifts.pop(enum, (0, None, []))
        found: dict[int, list[Release]] = {}
        for abi, releases in scope.groups.items():
            if (value := scope.history.value(abi, pin.name)) is not None:
                found.setdefault(value, []).extend(releases)
        first, first_value = next(
            (releases[0], value)
            for abi, releases in scope.history.groups.items()
            if (value := scope.history.value(abi, pin.name)) is not None
        )
        if (found.keys() or {first_value}) != {pin.value}:
            finding = _wrong_enum(pin, scope, found or {first_value: [first]})
            assert isinstance(finding.actual, int)
            # Values that follow from their positions shift together, for one cause. Where the
            # count starts again, so does another enum.
            counts_on = pin.is_implicit and pin.value > last
            if not counts_on or shift != pin.value - finding.actual:
                runs.append(run := [])
            run.append(finding)
            shifts[enum] = pin.value, pin.value - finding.actual, run
        elif not found or scope.history.first_api_version(first) > scope.api_version:
            newer.setdefault(enum, []).append((pin, first))
    for cause, *shifted in runs:
        more = f"; this shifts {count(len(shifted), 'later enumerator')} too" if shifted else ""
        yield cause._replace(message=cause.message + more)
    if not scope.is_past_releases:
        yield from (_newer_enumerators(enum, listed, scope) for enum, listed in newer.items())


def _wrong_enum(pin: EnumPin, scope: Scope, found: dict[int, list[Release]]) -> Finding:
    wrong = {value: releases for value, releases in found.items() if value != pin.value}
    releases = [release for where in wrong.values() for release in where]
    values = releases[-1].abi.enums.get(scope.history.enum_of[pin.name], {})
    other = next((name for name, value in values.items() if value == pin.value), None)
    differs = len(found) > 1
    truths = [f"{value}{scope.on(where) if differs else ''}" for value, where in found.items()]
    return rules.WRONG_ENUM.finding(
        pin.name,
        f"{pin.name} is pinned as {pin.value}{f', which is {other}' if other else ''}; "
        f"{pin.name} is {' and '.join(truths)}",
        pin.place,
        severity="error" if pin.is_sure else "warning",
        pinned=pin.value,
        actual=next(reversed(wrong)),
        releases=names(releases),
        manual_fix=why_not_mendable(pin, differs),
        help=scope.safe_help(
            lambda abi: scope.history.value(abi, pin.name) == pin.value,
            None if differs else mending_help(pin, str(next(reversed(wrong)))),
        ),
    )


def _newer_enumerators(enum: str, listed: list[tuple[EnumPin, Release]], scope: Scope) -> Finding:
    used = [(pin, first) for pin, first in listed if pin.is_used]
    listed = used or listed
    pin, first = listed[0]
    lacking = [
        release
        for abi, releases in scope.groups.items()
        if any(scope.history.value(abi, newer.name) is None for newer, _ in listed)
        for release in releases
    ]
    others = ", ".join(newer.name for newer, _ in listed if newer is not pin)
    cause = f"newer than API {scope.api_version}, which the binding requests"
    if first.api_version <= scope.api_version:
        cause = f"unknown to {scope.spans(lacking)}"
    return rules.NEWER_ENUMERATOR.finding(
        pin.name,
        f"{pin.name} came with {first.name}, and is {cause}",
        pin.place,
        releases=names(lacking),
        notes=[f"these are too new as well: {others}"] if others else [],
        # To list the whole of an enum does no harm; to pass a new value to an old library does.
        is_detail=not used,
    )
