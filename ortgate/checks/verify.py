"""One binding against the releases that it may load, on one target."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ortgate.abi.history import History
from ortgate.abi.model import Abi
from ortgate.bindings.grouping import grouped
from ortgate.bindings.pins import (
    Binding,
    EnumPin,
    MirrorPin,
    MisnamedPin,
    Pin,
    SignaturePin,
    SlotPin,
    StructPin,
    UnfixedPin,
    UnreadPin,
    UnresolvedPin,
    VersionPin,
)
from ortgate.checks.enums import check_enums
from ortgate.checks.layouts import check_struct, is_misread
from ortgate.checks.mirrors import check_mirror
from ortgate.checks.needs import needed_version
from ortgate.checks.outcomes import Outcome, outcome_of
from ortgate.checks.scope import Scope, Selection, names, version_findings
from ortgate.checks.signatures import check_placeholder, check_signature, is_placeholder
from ortgate.checks.slots import actual_number, check_slot
from ortgate.checks.unfixed import check_unfixed
from ortgate.checks.unresolved import check_misnamed, check_unread, check_unresolved
from ortgate.checks.usage import check_deprecated
from ortgate.errors import CannotCheck
from ortgate.place import Place
from ortgate.report.model import Finding
from ortgate.report.rules import verify as rules
from ortgate.targets import Target


class BindingResult(NamedTuple):
    binding: Binding
    scope: Scope
    findings: list[Finding]
    needs: int
    safe: list[str]
    outcomes: list[Outcome]


def verify_binding(
    binding: Binding, history: History, target: Target, selection: Selection, override: int | None
) -> BindingResult:
    """`override` takes the place of the API version that the source requests.

    The result has the faults of every build, and the scope of the one with the oldest version.
    """
    done: set[Pin] = set()
    results = [
        _verify_build(build, history, target, selection, override, done)
        for build in _selectable(binding, selection, override)
    ]
    findings: dict[object, Finding] = {}
    for result in results:
        findings = {_cause(finding): finding for finding in result.findings} | findings
    oldest = results[0]
    unsafe = {name for one in results for name in names(one.scope.releases) if name not in one.safe}
    return oldest._replace(
        binding=binding,
        findings=[*findings.values()] if len(results) > 1 else oldest.findings,
        safe=[name for name in oldest.safe if name not in unsafe],
        outcomes=[outcome for result in results for outcome in result.outcomes],
    )


def _cause(finding: Finding) -> tuple[object, ...]:
    """Two builds may get one line wrong in two ways, and an entry accepts only one of them."""
    value = finding.value if finding.severity == "error" else None
    return finding.rule_names, finding.severity, finding.subject, finding.place, value


def _selectable(binding: Binding, selection: Selection, override: int | None) -> list[Binding]:
    """The builds, oldest first, less those that the user's version or releases rule out."""

    def version(build: Binding) -> int:
        return build.requested.version if build.requested else 0

    builds = sorted(binding.builds, key=version)
    newest = max((release.api_version for release in selection.named), default=None)
    served = [build for build in builds if version(build) <= (override or newest or version(build))]
    if override and served:
        return [build for build in served if version(build) == version(served[-1])]
    return served or builds[:1]


def _verify_build(
    binding: Binding,
    history: History,
    target: Target,
    selection: Selection,
    override: int | None,
    done: set[Pin],
) -> BindingResult:
    """`done` holds the pins that an older build has checked, on more releases than this has."""
    is_first = not done
    pins = _distinct([pin for pin in binding.pins if pin not in done], history)
    stated, place, *_ = binding.requested or (None, Place(binding.path))
    if override is not None:
        stated, place = override, Place(binding.path)
    if stated is not None and stated < 1:
        raise CannotCheck(f"{place.path}:{place.line}: API versions start at 1, not {stated}")
    needs = needed_version(binding.pins, history) if is_first or not stated else stated
    done.update(pin for pin in binding.pins if not isinstance(pin, StructPin))
    scope = Scope(history, target, selection, stated or needs, is_stated=stated is not None)
    # A newer build is for newer releases, so those that refuse it are no fault.
    findings = list(version_findings(scope, selection if is_first else Selection(), place))
    if binding.requested and binding.requested.lower and override is None:
        findings += _lower_request(binding.requested.lower, binding.pins, scope)
    checked = list(_check_pins(pins, scope))
    findings += [item for item in checked if isinstance(item, Finding)]
    findings += check_deprecated(pins, history, scope.api_version)
    failing = {
        name
        for finding in findings
        if finding.severity == "error"
        for name in finding.releases or names(scope.releases)
    }
    safe = [
        release.name
        for abi, releases in scope.groups.items()
        if all(_is_served(pin, abi, history) for pin in pins)
        for release in releases
        if release.name not in failing
    ]
    outcomes = [item for item in checked if isinstance(item, Outcome)]
    safe = [] if scope.is_past_releases else safe
    return BindingResult(binding, scope, findings, needs, safe, outcomes)


def _is_served(pin: Pin, abi: Abi, history: History) -> bool:
    """Does a release have what the binding uses, where to lack it is only a warning?"""
    match pin:
        case MirrorPin():
            return all(history.member(abi, pin.table, member) for member, _ in pin.called)
        case EnumPin(is_used=True):
            return history.value(abi, pin.name) is not None
        case UnresolvedPin(is_reached=True, table=str(table), slot=int(slot)):
            return slot // (abi.pointer_size if pin.in_bytes else 1) < abi.slot_count(table)
        case StructPin():
            return not is_misread(pin, abi, history)
    return True


def _lower_request(lower: VersionPin, pins: Sequence[Pin], scope: Scope) -> Iterator[Finding]:
    used = [pin for pin in pins if isinstance(pin, SlotPin) and not pin.is_mirrored]
    if (needs := needed_version(used, scope.history)) > lower.version:
        yield rules.OLDER_REQUEST.finding(
            "ORT_API_VERSION",
            f"the binding requests API {lower.version} here and API {scope.api_version} "
            f"elsewhere, and its slots need API {needs}",
            lower.place,
            pinned=lower.version,
            actual=needs,
            help="use no newer slot through this request, or make the requests agree",
        )


def _distinct(pins: Sequence[Pin], history: History) -> list[Pin]:
    """Keep one of each claim, and each other place that spells it or would need mending too."""
    kept: list[Pin] = []
    for same in grouped((_claim(pin), pin) for pin in pins).values():
        if len(same) > 1 and _is_wrong(same[0], history):
            own = _without_aliases(same)
        else:
            own = list(filter(_is_written, same))
        kept += {pin.place: pin for pin in own}.values() or same[:1]
    return sorted(kept, key=lambda pin: pin.place.line)


def _is_wrong(pin: Pin, history: History) -> bool:
    """Does some release have another number for it?"""
    if isinstance(pin, EnumPin):
        return any(history.value(abi, pin.name) not in (None, pin.value) for abi in history.groups)
    if isinstance(pin, SlotPin) and not pin.is_mirrored:
        numbers = (actual_number(pin, abi, history) for abi in history.groups)
        return any(number not in (None, pin.number) for number in numbers)
    return False


def _without_aliases(same: Sequence[Pin]) -> list[Pin]:
    """`ALL = raw.ORT_ENABLE_ALL` is mended with the constant that it is taken from."""
    lines = {pin.place.where for pin in same}
    sources = (pin.taken_from if isinstance(pin, EnumPin) else None for pin in same)
    pairs = zip(same, sources, strict=True)
    return [pin for pin, source in pairs if not (source and source.where in lines)]


def _is_written(pin: Pin) -> bool:
    """A literal, or a constant that is worked out, such as `SLOT_RUN = BASE + 1`."""
    is_constant = isinstance(pin, SlotPin) and pin.kind == "constant" and not pin.is_mirrored
    return is_constant or bool(pin.place.span)


def _claim(pin: Pin) -> object:
    match pin:
        case SlotPin():
            return pin.table, pin.name, pin.number, pin.is_mirrored, pin.is_unnamed and pin.place
        case EnumPin():
            return pin.name, pin.value
    return pin


def _check_pins(pins: list[Pin], scope: Scope) -> Iterator[Finding | Outcome]:
    for mirror in (pin for pin in pins if isinstance(pin, MirrorPin)):
        yield from check_mirror(mirror, scope, _typed_members(pins, mirror.table))
    for pin in pins:
        if isinstance(pin, UnresolvedPin):
            yield from check_unresolved(pin, scope)
        elif isinstance(pin, SignaturePin) and is_placeholder(pin, scope):
            yield from check_placeholder(pin, scope)
        else:
            yield from _faults(pin, scope)
            yield from filter(None, [outcome_of(pin)])
    yield from check_enums([pin for pin in pins if isinstance(pin, EnumPin)], scope)
    yield from _stand_in_notes(pins, scope)


def _typed_members(pins: list[Pin], table: str) -> set[str]:
    signatures = (pin for pin in pins if isinstance(pin, SignaturePin) and pin.table == table)
    return {pin.name for pin in signatures if pin.parameters != ()}


def _faults(pin: Pin, scope: Scope) -> Iterator[Finding]:
    match pin:
        case SlotPin(is_mirrored=False):
            yield from check_slot(pin, scope)
        case StructPin():
            yield from check_struct(pin, scope)
        case SignaturePin():
            yield from check_signature(pin, scope)
        case UnfixedPin():
            yield check_unfixed(pin)
        case MisnamedPin():
            yield check_misnamed(pin)
        case UnreadPin(is_warned=True):
            yield check_unread(pin)


def kind_and_subject(pin: Pin) -> tuple[str, str] | None:
    """What tells a pin from others in the counts; None for one that is not counted."""
    outcome = outcome_of(pin)
    return outcome and (outcome.kind, outcome.subject)


def _stand_in_notes(pins: list[Pin], scope: Scope) -> Iterator[Finding]:
    first_use: dict[str, Place] = {}
    for pin in pins:
        match pin:
            case SlotPin() | SignaturePin() if pin.table:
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
                is_detail=True,
            )
