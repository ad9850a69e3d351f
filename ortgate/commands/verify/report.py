"""Combining the results of all bindings and targets into counts, a short summary and its detail."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from ortgate.bindings.grouping import grouped
from ortgate.bindings.names import ENTRY_TABLE
from ortgate.bindings.pins import SignaturePin, SlotPin
from ortgate.checks.outcomes import KINDS, Admission, Outcome
from ortgate.checks.verify import BindingResult
from ortgate.commands.verify.files import FileReview
from ortgate.commands.verify.targets import merge_targets
from ortgate.errors import CannotCheck
from ortgate.report.model import Finding, Report
from ortgate.report.rules.verify import NOT_RECORDED
from ortgate.report.wording import count, spans

_ROWS = ("read", "constant", "field", "signature")
_NOT_SAFE = "it is not safe on any of these releases."
_ACCEPTED = "it passes with what the config accepts."
_PARTIAL_STEPS = {
    "type": "name each member in a comment, to check its number too",
    "number": "no type or call was found for these, so state their signatures in a pin file",
}


class CheckedPins(NamedTuple):
    findings: Sequence[Finding]
    counts: dict[str, Any]
    """The JSON report's `checked`."""
    coverage: list[str]
    """A few sentences on what was and was not checked."""
    safety: list[str]
    """A sentence on the releases that the records call safe. `smoke` asks the library instead."""
    details: dict[str, Any]
    shortfall: str | None = None
    verbose_summary: Sequence[str] = ()

    @property
    def has_checked_a_pin(self) -> bool:
        return any(self.counts[kind] for kind in KINDS if kind != "unchecked")


class _BindingVersions(NamedTuple):
    """An item of the JSON report's `bindings`."""

    path: str
    api_version: int
    api_version_from: Literal["option", "source", "inferred"]
    api_version_is_assumed: bool
    """No number is seen to reach GetApi, and no option gives one."""
    needs_api_version: int
    safe_releases: list[str]


class _PartialCheck(NamedTuple):
    """A read of which only the type, or only the number, was compared."""

    by: str
    path: str
    line: int


class _ListedPin(NamedTuple):
    path: str
    line: int
    kind: str
    subject: str
    claim: str
    rules: tuple[str, ...]


def combine_results(
    results: Sequence[BindingResult],
    others: Sequence[Finding],
    files: FileReview,
    is_overridden: bool,
    verbose: bool,
) -> CheckedPins:
    by_binding = grouped((result.binding.path, result) for result in results)
    ordered = results[0].scope.history.names
    used = {release.name for result in results for release in result.scope.releases}
    releases = [name for name in ordered if name in used]
    targets = list(dict.fromkeys(result.scope.target.name for result in results))
    by_file = [(result.binding.path, outcome) for result in results for outcome in result.outcomes]
    distinct = {(path, outcome.kind, outcome.subject) for path, outcome in by_file}
    tally = Counter(kind for _, kind, _ in distinct)
    about_files = {(one.rule_names, one.severity, one.subject, one.where): one for one in others}
    findings = [*about_files.values(), *merge_targets(by_binding.values())]
    outcomes = sorted((outcome for _, outcome in by_file), key=lambda outcome: outcome.place.order)
    unchecked = list(dict.fromkeys(outcome.admission for outcome in outcomes if outcome.admission))
    if tally.keys() == {"unchecked"} and all(finding.severity != "error" for finding in findings):
        reasons = "; ".join(f"{item.subject}: {item.reason}" for item in unchecked[:2])
        raise CannotCheck(f"none of the pins that were found could be checked: {reasons}")
    bindings = [_versions(same, is_overridden) for same in by_binding.values()]
    rows, left = _checked_rows(outcomes), Counter[str](admission.kind for admission in unchecked)
    partial = sorted(set(_partial_checks(outcomes)))
    counts = ", ".join(count(tally[kind], kind.removesuffix("s")) for kind in KINDS[:-1])
    newest = max(release.api_version for result in results for release in result.scope.releases)
    with_open_slots = {admission.path for admission in unchecked if admission.kind != "signature"}
    hint = " (--verbose lists them)" if not verbose else ""
    coverage = [
        f"Checked {counts} on {count(len(releases), 'release')} ({spans(releases, ordered)}) "
        f"for {', '.join(targets)}.",
        f"Not checked: {_counted(left)}{hint if left else ''}.",
        *_partial_sentence(partial),
        *files.summary,
    ]
    verbose_summary = [
        f"Compared in the source: {_counted(rows)}.",
        *_unchecked_lines(unchecked),
        *_partial_lines(partial),
        *files.verbose_summary,
        *(_binding_sentence(one, ordered, newest, one.path in with_open_slots) for one in bindings),
    ]
    details: dict[str, Any] = {
        "bindings": [binding._asdict() for binding in bindings],
        "ledger": {f"{kind}s": {"checked": rows[kind], "unchecked": left[kind]} for kind in _ROWS},
        "unchecked": [admission._asdict() for admission in unchecked],
        "checked_in_part": [check._asdict() for check in partial],
        "not_recorded": sorted({one.subject for one in findings if one.rule == NOT_RECORDED.id}),
        **files.details,
    }
    if verbose:
        pins = dict.fromkeys(map(_listed, outcomes))
        details["pins"] = [pin._asdict() for pin in pins]
        verbose_summary += map(_pin_line, pins)
    totals = {**{kind: tally[kind] for kind in KINDS}, "releases": releases, "targets": targets}
    safety = [_safety_sentence(bindings, ordered, newest, bool(with_open_slots))]
    return CheckedPins(findings, totals, coverage, safety, details, None, verbose_summary)


def without_pins(findings: Sequence[Finding], files: FileReview) -> CheckedPins:
    """An altered copy of upstream's header fails a project that pins nothing, too."""
    totals = {**dict.fromkeys(KINDS, 0), "releases": [], "targets": []}
    ledger = {f"{kind}s": {"checked": 0, "unchecked": 0} for kind in _ROWS}
    lists = ("bindings", "unchecked", "checked_in_part", "not_recorded")
    details = {**{key: [] for key in lists}, "ledger": ledger, **files.details}
    coverage = ["No pins were found.", *files.summary]
    return CheckedPins(findings, totals, coverage, [], details, None, files.verbose_summary)


def with_accepted_safety(report: Report) -> Report:
    """With accepted faults, a pass says neither that the binding is safe nor that it is not."""
    if not (report.ok and report.details.get("accepted")):
        return report
    return report._replace(
        summary=[line.replace(_NOT_SAFE, _ACCEPTED) for line in report.summary],
        verbose_summary=[line.replace(_NOT_SAFE, _ACCEPTED) for line in report.verbose_summary],
    )


def _counted(rows: Counter[str]) -> str:
    return ", ".join(count(rows[kind], kind) for kind in _ROWS if rows[kind]) or "nothing"


def _checked_rows(outcomes: Iterable[Outcome]) -> Counter[str]:
    rows = {(row, one.place.order, one.subject) for one in outcomes for row in one.rows}
    return Counter(row.kind for row, _, _ in rows)


def _listed(outcome: Outcome) -> _ListedPin:
    kind = outcome.kind.removesuffix("s")
    place, rules = outcome.place, tuple(filter(None, outcome.rules))
    return _ListedPin(place.path, place.line, kind, outcome.subject, outcome.claim, rules)


def _pin_line(pin: _ListedPin) -> str:
    rules = f" (by {', '.join(pin.rules)})" if pin.rules else ""
    return f"{pin.path}:{pin.line}: {pin.subject}: {pin.claim}{rules}"


def _lines(path: str, lines: Iterable[int]) -> str:
    return f"{path}:{', '.join(map(str, dict.fromkeys(lines)))}"


def _unchecked_lines(unchecked: Iterable[Admission]) -> Iterator[str]:
    groups = grouped(((item.path, item.reason, item.next_step), item.line) for item in unchecked)
    for (path, reason, step), lines in groups.items():
        yield f"Not checked at {_lines(path, lines)}: {reason}; {step}."


def _partial_checks(outcomes: Sequence[Outcome]) -> Iterator[_PartialCheck]:
    typed = {outcome.subject for outcome in outcomes if isinstance(outcome.pin, SignaturePin)}
    for item in outcomes:
        if isinstance(item.pin, SlotPin) and item.pin.table != ENTRY_TABLE:
            if item.pin.is_unnamed:
                yield _PartialCheck("type", item.place.path, item.place.line)
            if item.pin.is_read and item.subject not in typed:
                yield _PartialCheck("number", item.place.path, item.place.line)


def _partial_sentence(partial: Iterable[_PartialCheck]) -> Iterator[str]:
    if tally := Counter(check.by for check in partial):
        parts = (f"{count(amount, 'read')} by {by} alone" for by, amount in tally.items())
        yield f"Checked in part: {', '.join(parts)}."


def _partial_lines(partial: Iterable[_PartialCheck]) -> Iterator[str]:
    groups = grouped(((check.by, check.path), check.line) for check in partial)
    for (by, path), lines in groups.items():
        yield f"Checked by {by} alone: {_lines(path, lines)}; {_PARTIAL_STEPS[by]}."


def _versions(results: list[BindingResult], is_overridden: bool) -> _BindingVersions:
    results = [result for result in results if result.binding.target is None] or results
    first = results[0]
    return _BindingVersions(
        first.binding.path,
        max(result.scope.api_version for result in results),
        "option" if is_overridden else "source" if first.scope.is_stated else "inferred",
        not is_overridden
        and (first.binding.requested is None or first.binding.requested.is_assumed),
        max(result.needs for result in results),
        [name for name in first.safe if all(name in result.safe for result in results)],
    )


def _safety_sentence(
    bindings: Sequence[_BindingVersions], ordered: list[str], newest: int, is_partial: bool
) -> str:
    """For all files together: the newest request, and the releases that suit every one."""
    stating = [file for file in bindings if file.api_version_from != "inferred"] or bindings
    safe = [name for name in ordered if all(name in binding.safe_releases for binding in bindings)]
    if not safe and all(binding.safe_releases for binding in bindings):
        return "The files are safe on different releases (--verbose lists them)."
    latest = max(stating, key=lambda file: (file.api_version, not file.api_version_is_assumed))
    needs = max(binding.needs_api_version for binding in bindings)
    whole = latest._replace(path="The binding", needs_api_version=needs, safe_releases=safe)
    return _binding_sentence(whole, ordered, newest, is_partial, with_needs=False)


def _binding_sentence(
    binding: _BindingVersions,
    ordered: list[str],
    newest: int,
    is_partial: bool,
    with_needs: bool = True,
) -> str:
    version, needs = binding.api_version, binding.needs_api_version
    and_needs = f" and needs API {needs}" if with_needs else ""
    assumed = "makes no request that was seen, and is assumed to use"
    verb = assumed if binding.api_version_is_assumed else "requests"
    request = {
        "source": f"{verb} API {version}{and_needs}",
        "option": f"was checked as API {version}{and_needs}",
        "inferred": f"states no API version, so the oldest with all its pins is assumed: {needs}",
    }[binding.api_version_from]
    if version > newest:
        return f"{binding.path} {request}; no release that serves that was at hand."
    if not (safe := spans(binding.safe_releases, ordered)):
        return f"{binding.path} {request}; {_NOT_SAFE}"
    subject = "apart from what is not checked, it" if is_partial else "it"
    return f"{binding.path} {request}; {subject} is safe on {safe}."
