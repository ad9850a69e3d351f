"""One binding against the releases that it may load, on one target."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ortgate.abi.history import History
from ortgate.abi.targets import Target
from ortgate.bindings.pins import (
    UNKNOWN_TYPE,
    Binding,
    EnumPin,
    Pin,
    SignaturePin,
    SlotPin,
    StructPin,
    UnreadPin,
    UnresolvedPin,
)
from ortgate.checks.enums import check_enums
from ortgate.checks.layouts import check_struct
from ortgate.checks.needs import needed_version
from ortgate.checks.scope import Scope, Selection, names, version_findings
from ortgate.checks.signatures import check_signature
from ortgate.checks.slots import check_slot
from ortgate.checks.unresolved import check_unread, check_unresolved
from ortgate.errors import CannotCheck
from ortgate.place import Place
from ortgate.report.model import Finding
from ortgate.report.rules import verify as rules

KINDS = ("slots", "enums", "structs", "signatures", "unchecked")


class Verdict(NamedTuple):
    binding: Binding
    scope: Scope
    findings: list[Finding]
    seen: set[tuple[str, str]]
    """Each distinct pin, as its kind (one of KINDS) and its subject."""
    needs: int
    safe: list[str]


def verify_binding(
    binding: Binding, history: History, target: Target, selection: Selection, override: int | None
) -> Verdict:
    """`override` takes the place of the API version that the source requests."""
    pins = _distinct(binding.pins)
    needs = needed_version(pins, history)
    stated, place = binding.requested or (None, Place(binding.path))
    if override is not None:
        stated, place = override, Place(binding.path)
    if stated is not None and stated < 1:
        raise CannotCheck(f"{place.path}:{place.line}: API versions start at 1, not {stated}")
    scope = Scope(history, target, selection, stated or needs, is_stated=stated is not None)
    findings = [*version_findings(scope, selection, place), *_check_pins(pins, scope)]
    unsafe = {
        name
        for finding in findings
        if finding.severity == "error" or finding.rule == rules.WRONG_LAYOUT.id
        for name in finding.releases or names(scope.releases)
    }
    safe = [name for name in names(scope.releases) if name not in unsafe]
    seen = {kind_and_subject(pin) for pin in pins}
    return Verdict(binding, scope, findings, seen, needs, [] if scope.is_past_releases else safe)


def _distinct(pins: Sequence[Pin]) -> list[Pin]:
    """Keep one of each claim: a table that repeats a constant is no second pin."""
    claims: dict[Pin, Pin] = {}
    for pin in sorted(pins, key=lambda pin: pin.place.span is None):
        claims.setdefault(pin._replace(place=Place("")), pin)
    return sorted(claims.values(), key=lambda pin: pin.place.line)


def _check_pins(pins: list[Pin], scope: Scope) -> Iterator[Finding]:
    for pin in pins:
        match pin:
            case SlotPin():
                yield from check_slot(pin, scope)
            case StructPin():
                yield from check_struct(pin, scope)
            case SignaturePin():
                yield from check_signature(pin, scope)
            case UnresolvedPin():
                yield from check_unresolved(pin, scope)
            case UnreadPin():
                yield check_unread(pin)
    yield from check_enums([pin for pin in pins if isinstance(pin, EnumPin)], scope)
    yield from _stand_in_notes(pins, scope)


def kind_and_subject(pin: Pin) -> tuple[str, str]:
    match pin:
        case SlotPin():
            return "slots", f"{pin.table}.{pin.name}"
        case EnumPin():
            return "enums", pin.name
        case StructPin():
            return "structs", pin.name
        case SignaturePin():
            is_whole = UNKNOWN_TYPE not in (pin.result, *pin.parameters)
            return "signatures" if is_whole else "unchecked", f"{pin.table}.{pin.name}"
    return "unchecked", pin.name


def _stand_in_notes(pins: list[Pin], scope: Scope) -> Iterator[Finding]:
    first_use: dict[str, Place] = {}
    for pin in pins:
        match pin:
            case SlotPin() | SignaturePin():
                first_use.setdefault(pin.table, pin.place)
            case StructPin():
                first_use.setdefault(pin.name, pin.place)
            case EnumPin():
                first_use.setdefault(scope.history.enum_of[pin.name], pin.place)
    for owner, place in first_use.items():
        if releases := [release for release in scope.releases if owner in release.abi.borrowed]:
            donors = dict.fromkeys(release.abi.borrowed[owner] for release in releases)
            yield rules.NOT_RECORDED.finding(
                owner,
                f"{owner} is not recorded for {scope.spans(releases)}, so it was compared with "
                f"the nearest record ({', '.join(donors)})",
                place,
                releases=names(releases),
            )
