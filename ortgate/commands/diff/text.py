"""The text report of `ortgate diff`: additions in brief, each break, and the verdict."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from ortgate.checks.diff.change import listed
from ortgate.report import text
from ortgate.report.finding_text import SEVERITY_STYLES, Line, hanging
from ortgate.report.model import Finding, Report
from ortgate.report.rules import diff as rules
from ortgate.report.rules.verify import NOT_RECORDED
from ortgate.report.wording import count, spans

_MAX_IN_FULL = 5
_MAX_DECLARATIONS = 60
_PLAIN_REMOVAL = re.compile(r" was removed(?: from [\w ]+)?$")


def diff_lines(report: Report) -> Iterator[Line]:
    # A finding on a pin keeps its line of source, so none of those is folded.
    is_in_full = report.is_verbose or report.details["bindings"]
    declared = {addition["subject"] for addition in report.details.get("could_wrap", ())}
    rest = [
        finding
        for finding in report.findings
        if report.is_verbose or not (finding.rule == rules.ADDED.id and finding.subject in declared)
    ]
    shown = rest if is_in_full else [*_in_brief(rest)]
    # The summary admits what the records lack.
    shown = [finding for finding in shown if report.is_verbose or finding.rule != NOT_RECORDED.id]
    additions = [finding for finding in shown if finding.rule == rules.ADDED.id]
    if "could_wrap" in report.details and report.verbosity != "quiet":
        yield from _new_lines(report)
    if additions and report.verbosity != "quiet":
        yield from _addition_lines(additions, report.width)
    breaks = (finding for finding in shown if finding.rule != rules.ADDED.id)
    yield from text.findings_lines(report, breaks)
    is_folded = len(shown) < len(rest)
    hint = [f"--verbose lists all {len(report.findings)} findings."] if is_folded else []
    summary = [_verdict(report), *report.summary, *hint]
    yield from text.closing_lines(report._replace(summary=summary))


def _new_lines(report: Report) -> Iterator[Line]:
    additions = report.details["could_wrap"]
    lacked = ", and not in the binding" * bool(report.details["bindings"])
    is_asked_for = report.details["lists_new"] or report.is_verbose
    by_release = [(since, [*group]) for since, group in groupby(additions, itemgetter("since"))]
    if is_asked_for or len(additions) <= _MAX_DECLARATIONS:
        for release, brought in by_release:
            yield [(f"New in {release}{lacked}:", "bold")]
            yield from map(_declaration_line, brought)
            yield []
    else:
        for release, brought in by_release:
            kinds = Counter(addition["kind"] for addition in brought)
            counts = ", ".join(count(number, kind) for kind, number in kinds.items())
            yield [(f"New in {release}: ", "bold"), (counts, "")]
        yield [("--new lists their declarations.", "")]
        yield []
    if lacked and not additions:
        yield [(f"Nothing is new{lacked}.", "")]
    if (unknown := report.details["keys_not_recorded"]) and (additions or lacked):
        sentence = f"Option keys are not recorded for {unknown}; a key may be older than shown."
        yield from hanging([], sentence, report.width, indent=2)
        yield []


def _declaration_line(addition: Mapping[str, Any]) -> Line:
    """It is never wrapped, so that it can be searched for and copied."""
    table = addition["subject"].partition(".")[0]
    slot = f"{table} {addition['slot']}: " * (addition["slot"] is not None)
    return [("  + ", "green"), (slot, "cyan"), (addition["declaration"], "")]


def _addition_lines(additions: Sequence[Finding], width: int) -> Iterator[Line]:
    """An addition breaks nothing and needs no help, so all share one heading."""
    yield [(f"note[{rules.ADDED.id}]", SEVERITY_STYLES["note"]), (": what else is new", "bold")]
    for addition in additions:
        where = f" ({addition.where})" if addition.place else ""
        paths = [addition.place.path] if addition.place else []
        yield from hanging([("  + ", "green")], addition.message + where, width, paths=paths)
    yield []


def _verdict(report: Report) -> str:
    old, new = (report.details[side]["name"] for side in ("old", "new"))
    severities = {finding.severity for finding in report.findings}
    if "error" in severities:
        effect = "breaks this binding" if report.details["bindings"] else "breaks built programs"
    elif "warning" in severities:
        effect = "breaks source, and no built program if only names changed"
    else:
        effect = "is safe for this binding" if report.details["bindings"] else "is compatible"
    if report.details.get("accepted") and "error" not in severities:
        effect += ", apart from what the config accepts"
    return f"Going from {old} to {new} {effect}."


def _in_brief(findings: Sequence[Finding]) -> Iterator[Finding]:
    """When plain additions or removals are many, give those of each owner one line."""
    plain = Counter(finding.rule for finding in findings if _is_plain(finding))
    groups: dict[object, list[Finding]] = {}
    for position, finding in enumerate(findings):
        is_folded = plain[finding.rule] > _MAX_IN_FULL and _is_plain(finding)
        kind = finding.rule, finding.severity, finding.subject.rpartition(".")[0]
        groups.setdefault(kind if is_folded else position, []).append(finding)
    for group in groups.values():
        yield group[0] if len(group) == 1 else _folded(group)


def _is_plain(finding: Finding) -> bool:
    """It has no consequence for other members."""
    return finding.rule == rules.ADDED.id or bool(_PLAIN_REMOVAL.search(finding.message))


def _folded(group: list[Finding]) -> Finding:
    first = group[0]
    owner = first.subject.rpartition(".")[0]
    is_added = first.rule == rules.ADDED.id
    numbers = [str(finding.actual if is_added else finding.pinned) for finding in group]
    if not owner:
        what = f"{len(group)} declarations"
    elif first.message.endswith(f"slot {numbers[0]}"):
        slots = [*map(str, range(int(numbers[-1]) + 1))]
        what = f"{owner}: {len(group)} slots ({spans(numbers, slots)})"
    else:
        what = f"{owner}: {len(group)} fields"
    names = listed([finding.subject.rpartition(".")[2] for finding in group])
    change = f"{what} {'added' if is_added else 'removed'}"
    return first._replace(title=change, message=f"{change}: {names}")
