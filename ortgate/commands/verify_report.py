"""Folding the verdicts of all bindings and targets into one report."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from ortgate.bindings.pins import EnumPin, Pin, SignaturePin, SlotPin, StructPin
from ortgate.checks.verify import KINDS, Verdict
from ortgate.errors import CannotCheck
from ortgate.report.model import Finding, Report
from ortgate.report.wording import count, spans


def build_report(
    verdicts: Sequence[Verdict], others: Sequence[Finding], is_overridden: bool, verbose: bool
) -> Report:
    by_binding: dict[str, list[Verdict]] = {}
    for verdict in verdicts:
        by_binding.setdefault(verdict.binding.path, []).append(verdict)
    ordered = verdicts[0].scope.history.names
    used = {release.name for verdict in verdicts for release in verdict.scope.releases}
    targets = list(dict.fromkeys(verdict.scope.target.name for verdict in verdicts))
    tally = Counter(
        kind for _, (kind, _) in {(v.binding.path, s) for v in verdicts for s in v.seen}
    )
    checked = {kind: tally[kind] for kind in KINDS}
    releases = [name for name in ordered if name in used]
    findings = [*{f[:3]: f for f in others}.values(), *_merge_targets(by_binding)]
    if tally.keys() == {"unchecked"} and all(each.severity != "error" for each in findings):
        reasons = "; ".join(finding.message for finding in findings[:2])
        raise CannotCheck(f"none of the pins that were found could be checked: {reasons}")
    bindings = [_binding_details(same, is_overridden) for same in by_binding.values()]
    counts = ", ".join(count(tally[kind], kind[:-1]) for kind in KINDS[:-1])
    summary = [
        f"Checked {counts} on {count(len(releases), 'release')} ({spans(releases, ordered)}) "
        f"for {', '.join(targets)}.",
        f"Not checked: {count(tally['unchecked'], 'pin') if tally['unchecked'] else 'nothing'}.",
        *(_binding_sentence(binding, ordered) for binding in bindings),
    ]
    totals = {**checked, "releases": releases, "targets": targets}
    details: dict[str, Any] = {"bindings": bindings}
    if verbose:
        details["pins"] = pins = _listed_pins(verdicts)
        summary += ["{path}:{line}: {subject}: {claim}".format_map(pin) for pin in pins]
    return Report("verify", findings, totals, summary, details)


def _listed_pins(verdicts: Sequence[Verdict]) -> list[dict[str, Any]]:
    listed = {
        (*pin.place[:2], kind.removesuffix("s"), subject, _claim(kind, pin)): None
        for verdict in verdicts
        for kind, subject, pin in verdict.listed
    }
    keys = ("path", "line", "kind", "subject", "claim")
    return [dict(zip(keys, row, strict=True)) for row in sorted(listed, key=lambda row: row[:2])]


def _claim(kind: str, pin: Pin) -> str:
    match pin:
        case SlotPin():
            guess = f", from {pin.guessed_from}" if pin.guessed_from else ""
            return f"{'byte' if pin.in_bytes else 'slot'} {pin.number}{guess}"
        case EnumPin():
            return f"value {pin.value}{f', from {pin.guessed_from}' if pin.guessed_from else ''}"
        case StructPin():
            return count(len(pin.fields), "field") + (f", {pin.size} bytes" if pin.size else "")
        case SignaturePin():
            return (
                f"{pin.result}({', '.join(pin.parameters)}){', unchecked' * (kind == 'unchecked')}"
            )
    return "unchecked"


def _merge_targets(by_binding: dict[str, list[Verdict]]) -> Iterator[Finding]:
    """A fault that several targets share is one finding."""
    found: dict[tuple[object, ...], dict[str, Finding]] = {}
    checked_on: dict[tuple[object, ...], int] = {}
    for verdicts in by_binding.values():
        for verdict in verdicts:
            for each in verdict.findings:
                cause: tuple[object, ...] = (
                    each.place and each.place[:4],
                    each.rule,
                    each.severity,
                    each.subject,
                )
                found.setdefault(cause, {}).setdefault(verdict.scope.target.name, each)
                checked_on[cause] = len({other.scope.target for other in verdicts})
    merged = []
    for cause, by_target in found.items():
        (target, finding), *rest = by_target.items()
        releases = dict.fromkeys(name for each in by_target.values() for name in each.releases)
        if any(other.message != finding.message for _, other in rest):
            suffix = f" (on {target}; likewise on {', '.join(name for name, _ in rest)})"
        else:
            suffix = f" (on {', '.join(by_target)})" if len(by_target) < checked_on[cause] else ""
        message = finding.message + suffix
        if len(by_target) < checked_on[cause] or any(
            other.actual != finding.actual for _, other in rest
        ):
            finding = finding._replace(
                manual_fix=finding.manual_fix or "the number differs among the checked targets"
            )
        merged.append(
            finding._replace(message=message, releases=(*releases,), targets=(*by_target,))
        )
    yield from sorted(merged, key=lambda finding: finding.place[:2] if finding.place else ())


def _binding_details(verdicts: list[Verdict], is_overridden: bool) -> dict[str, Any]:
    first = verdicts[0]
    origin = "option" if is_overridden else "source" if first.scope.is_stated else "inferred"
    return {
        "path": first.binding.path,
        "api_version": max(verdict.scope.api_version for verdict in verdicts),
        "api_version_from": origin,
        "needs_api_version": max(verdict.needs for verdict in verdicts),
        "safe_releases": [name for name in first.safe if all(name in v.safe for v in verdicts)],
    }


def _binding_sentence(binding: dict[str, Any], ordered: list[str]) -> str:
    version, needs = binding["api_version"], binding["needs_api_version"]
    request = {
        "source": f"requests API {version} and needs API {needs}",
        "option": f"was checked as API {version} and needs API {needs}",
        "inferred": f"states no API version, so the oldest with all its pins was used: {needs}",
    }[binding["api_version_from"]]
    safe = spans(binding["safe_releases"], ordered) or "none of these releases"
    return f"{binding['path']} {request}; it is safe on {safe}."
