"""Setting aside the findings that a project has accepted."""

import os
from collections.abc import Iterator, Sequence

from ortgate.report.model import Acceptance, Finding, Report
from ortgate.report.rules import rules_by_module
from ortgate.report.rules.config import STALE_ACCEPTANCE


def apply_acceptances(report: Report, entries: Sequence[Acceptance], is_whole: bool) -> Report:
    """Only a run that checks all that the project does, `is_whole`, can tell a stale entry."""
    by_cause: dict[tuple[str, str], list[Acceptance]] = {}
    for entry in entries:
        by_cause.setdefault((entry.rule, entry.subject), []).append(entry)
    kept, accepted, sentences = [], [], []
    used: set[Acceptance] = set()
    for finding in report.findings:
        candidates = by_cause.get((finding.rule, finding.subject), ())
        if matching := [entry for entry in candidates if _is_in_file(finding, entry.path)]:
            used.update(matching)
            reason = matching[0].reason
            accepted.append({**finding.as_dict(), "reason": reason})
            sentences.append(f"Accepted {finding.rule} on {finding.subject}: {reason}")
        else:
            kept.append(finding)
    if is_whole:
        kept += [*_stale(report.command, [entry for entry in entries if entry not in used], kept)]
    return report._replace(
        findings=kept,
        summary=[*report.summary, *dict.fromkeys(sentences)],
        details={**report.details, "accepted": accepted},
    )


def _is_in_file(finding: Finding, path: str | None) -> bool:
    if path is None or finding.place is None:
        return path is None
    return os.path.realpath(path) == os.path.realpath(finding.place.path)


def _stale(command: str, unused: list[Acceptance], left: list[Finding]) -> Iterator[Finding]:
    in_full = {(each.rule, each.subject.rpartition(".")[2]): each.subject for each in left}
    for entry in unused:
        if any(rule.id == entry.rule for rule in rules_by_module()[command]):
            meant = in_full.get((entry.rule, entry.subject), entry.subject)
            advice = "remove the entry" if meant == entry.subject else f"write it as {meant}"
            yield STALE_ACCEPTANCE.finding(
                entry.subject,
                f"{entry.rule} on {entry.subject} is accepted, but matches no finding; {advice}",
                entry.place,
            )
