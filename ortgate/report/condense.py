"""Preparing a report for people: one finding for each cause, and detail only on request.

This comes after the config's entries and --fix have seen every place on its own.
"""

from ortgate.report.model import Finding, Report


def condensed(report: Report, verbose: bool) -> Report:
    by_cause: dict[object, list[Finding]] = {}
    # In a run, one line of a wrapper may be at fault for several callers, and each must show.
    has_copies = report.command != "trace"
    for position, finding in enumerate(report.findings):
        if verbose or not finding.is_detail:
            by_cause.setdefault(_cause(finding, has_copies) or position, []).append(finding)
    return report._replace(
        findings=[_merged(*same) for same in by_cause.values()],
        verbosity="verbose" if verbose else report.verbosity,
    )


def _cause(finding: Finding, has_copies: bool) -> object:
    """Equal for findings that have one cause; None for a finding that stands alone."""
    if finding.cause and finding.severity != "error":
        return finding.rule_names, finding.severity, finding.cause
    if not (has_copies and finding.place and finding.place.text):
        return None
    # A generated copy has the same fault on the same line of source.
    is_error = finding.severity == "error"
    return (
        finding.rule,
        finding.severity,
        finding.subject,
        finding.message,
        is_error and (finding.value, finding.manual_fix),
        finding.place.text.strip(),
        finding.is_fixable,
    )


def _merged(first: Finding, *others: Finding) -> Finding:
    if not others:
        return first
    same = (first, *others)
    return first._replace(
        repeats=(
            *first.repeats,
            *others,
            *(repeat for other in others for repeat in other.repeats),
        ),
        occurrences=sum(finding.occurrences for finding in same),
        releases=tuple(dict.fromkeys(name for finding in same for name in finding.releases)),
        targets=tuple(dict.fromkeys(name for finding in same for name in finding.targets)),
        accept="\n".join(dict.fromkeys(finding.accept for finding in same if finding.accept))
        or None,
    )
