"""One report from the reports of several runs: a row for each, and a finding for each cause."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ortgate.commands.runs.libraries import Candidate
from ortgate.errors import CannotCheck
from ortgate.report.model import Finding, Report
from ortgate.report.rules.runs import UNCHECKED_RUN
from ortgate.report.wording import count

_KEPT_OUTPUT_BYTES = 1 << 16


class LibraryRun(NamedTuple):
    library: Candidate
    report: Report | CannotCheck
    """The run's report, less what the config accepts; or why the run could not be checked."""
    has_passed: bool
    """The traced command exited with 0, or every case of `smoke` gave the right answer."""
    output: bytes = b""
    sentences_in_row: int = 1
    """How many of the summary's first sentences only repeat the run's row in the table."""

    @property
    def is_ok(self) -> bool:
        return isinstance(self.report, Report) and self.report.ok

    @property
    def result(self) -> str:
        if not isinstance(self.report, Report):
            return "not checked"
        return "passed" if self.has_passed else "failed"


def combined(runs: Sequence[LibraryRun], what_ran: str) -> Report:
    """`what_ran` starts a sentence, as in "rake passed on 1.19.2"."""
    reports = [run.report for run in runs if isinstance(run.report, Report)]
    if not reports:
        raise CannotCheck(_why_none(runs))
    accepted = [entry for report in reports for entry in report.details.get("accepted", ())]
    ignored = sum((Counter(report.details.get("ignored", {})) for report in reports), Counter())
    details = {"runs": list(map(_row, runs)), "accepted": accepted, "ignored": dict(ignored)}
    return reports[0]._replace(
        findings=list(_by_cause(runs)),
        checked={**_totals(reports), "runs": len(reports)},
        summary=[*_results(runs, what_ran), *_remarks(runs)],
        verbose_summary=[
            f"{run.library.name}: {sentence.strip()}"
            for run in runs
            if isinstance(run.report, Report)
            for sentence in run.report.sentences
        ],
        details={key: value for key, value in details.items() if value},
        shortfall=next(filter(None, (report.shortfall for report in reports)), None),
        inputs=frozenset().union(*(report.inputs for report in reports)),
    )


def _why_none(runs: Sequence[LibraryRun]) -> str:
    reasons = _names_by([(str(run.report), run) for run in runs])
    return ". ".join(f"on {', '.join(names)}: {reason}" for reason, names in reasons.items())


def _names_by(keyed: Sequence[tuple[str, LibraryRun]]) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for key, run in keyed:
        names.setdefault(key, []).append(run.library.name)
    return names


def _findings(run: LibraryRun) -> Sequence[Finding]:
    if isinstance(run.report, Report):
        return run.report.findings
    return [UNCHECKED_RUN.finding("the run", str(run.report), value=str(run.report))]


def _by_cause(runs: Sequence[LibraryRun]) -> Iterator[Finding]:
    causes: dict[object, dict[str, Finding]] = {}
    for run in runs:
        # Two like findings of one run, as from two callers, are not merged with each other.
        seen: Counter[object] = Counter()
        for finding in _findings(run):
            # A place with no line is the library itself.
            source = finding.where if finding.place and finding.place.line else ""
            key = finding.rule_names, finding.severity, finding.subject, finding.value, source
            seen[key] += 1
            causes.setdefault((key, seen[key]), {})[run.library.name] = finding
    for by_run in causes.values():
        name, worst = max(by_run.items(), key=lambda pair: pair[1].occurrences)
        note = (
            "on every release that ran" if len(by_run) == len(runs) else f"on {', '.join(by_run)}"
        )
        if any(finding.message != worst.message for finding in by_run.values()):
            note += f"; the details are those of {name}"
        yield worst._replace(releases=tuple(by_run), notes=(*worst.notes, note))


def _row(run: LibraryRun) -> dict[str, Any]:
    library, report = run.library, run.report
    row = {
        "name": library.name,
        "release": library.release,
        "path": library.given,
        "result": run.result,
        "ok": run.is_ok,
        "findings": dict(Counter(finding.rule for finding in _findings(run))),
        "output": "" if run.is_ok else run.output[-_KEPT_OUTPUT_BYTES:].decode(errors="replace"),
    }
    if isinstance(report, Report):
        return {**report.details, **row, "checked": report.checked, "summary": report.sentences}
    return {**row, "checked": {}, "summary": [str(report)]}


def _totals(reports: Sequence[Report]) -> dict[str, Any]:
    """The highest of each count, and all that each list holds."""
    totals: dict[str, Any] = {}
    for key, value in (pair for report in reports for pair in report.checked.items()):
        if isinstance(value, int):
            totals[key] = max(totals.get(key, 0), value)
        else:
            totals[key] = list(dict.fromkeys([*totals.get(key, ()), *value]))
    return totals


def _results(runs: Sequence[LibraryRun], what_ran: str) -> Iterator[str]:
    names = _names_by([(run.result, run) for run in runs])
    for result in ("passed", "failed", "not checked"):
        if listed := names.get(result):
            verb = f"was {result}" if result == "not checked" else result
            share = f"{len(listed)} of {count(len(runs), 'release')}"
            yield f"{what_ran} {verb} on {share}: {', '.join(listed)}."


def _remarks(runs: Sequence[LibraryRun]) -> Iterator[str]:
    """The summaries' other sentences, such as "Not checked: ...", for which a row has no room."""
    said = [
        (sentence, run)
        for run in runs
        if isinstance(run.report, Report)
        for sentence in run.report.summary[run.sentences_in_row :]
    ]
    for sentence, names in _names_by(said).items():
        is_plain = len(names) == len(runs) or all(name in sentence for name in names)
        yield sentence if is_plain else f"{sentence} (On {', '.join(names)}.)"
