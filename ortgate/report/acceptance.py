"""Setting aside the findings that a project has accepted."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from itertools import product
from typing import Any

from ortgate.report.entry_text import entries_for, entry_text, owner_of, stated, stated_source
from ortgate.report.model import Acceptance, Finding, Report
from ortgate.report.rules import all_rules
from ortgate.report.rules.config import STALE_ACCEPTANCE
from ortgate.report.wording import count

_OTHER_COMMAND = 'an entry for another command must name it, as in command = "trace"'


class _Entries:
    """Entries by what they must share with a finding. A first `accept` may write thousands."""

    def __init__(self, entries: Sequence[Acceptance]) -> None:
        self._real_path = cache(os.path.realpath)
        self._positions = {entry: position for position, entry in enumerate(entries)}
        self._room: Counter[Acceptance] = Counter()
        self._taken: dict[Acceptance, set[str]] = defaultdict(set)
        self._by_value: dict[tuple[str | None, ...], list[Acceptance]] = defaultdict(list)
        self._by_rule: dict[tuple[str | None, ...], list[Acceptance]] = defaultdict(list)
        for entry in entries:
            self._room[entry] += entry.lines or 1
            key = entry.rule, stated(entry.subject), entry.path and self._real_path(entry.path)
            self._by_rule[key].append(entry)
            self._by_value[*key, None if entry.value is None else stated(entry.value)].append(entry)

    def covering(self, finding: Finding) -> list[Acceptance]:
        names = finding.rule_names
        wanted: list[tuple[str | None, str | None]] = [
            (name, stated(finding.value)) for name in names
        ]
        if finding.severity != "error":
            wanted += [(name, None) for name in (*names, all_rules()[names[-1]].formerly)]
        subject, files = stated(finding.subject), self._files(finding)
        keys = ((rule, subject, file, value) for rule, value in wanted for file in files)
        found = (entry for key in keys for entry in self._by_value.get(key, ()))
        ordered = sorted(
            (entry for entry in found if not _is_outgrown(entry, finding)),
            key=self._positions.__getitem__,
        )
        for_any_line = [entry for entry in ordered if entry.source is None]
        return [*for_any_line, *self._take_line(ordered, finding)]

    def _take_line(self, entries: Sequence[Acceptance], finding: Finding) -> list[Acceptance]:
        """The first entry that states the finding's line, and is not used up by others like it."""
        source = stated_source(finding.place.text) if finding.place else ""
        for entry in entries:
            taken = self._taken[entry]
            has_room = finding.where in taken or len(taken) < self._room[entry]
            if entry.source and stated_source(entry.source) == source and has_room:
                taken.add(finding.where)
                return [entry]
        return []

    def near(self, finding: Finding) -> list[Acceptance]:
        """Those with its rule, subject and file, whatever their value."""
        keys = product(finding.rule_names, [stated(finding.subject)], self._files(finding))
        return [entry for key in keys for entry in self._by_rule.get(key, ())]

    def _files(self, finding: Finding) -> list[str | None]:
        """An entry with no path holds in any file."""
        return [self._real_path(finding.place.path), None] if finding.place else [None]


def apply_acceptances(report: Report, entries: Sequence[Acceptance], is_whole: bool) -> Report:
    """Only a run that checks all that the project does, `is_whole`, can tell a stale entry."""
    entries = [entry for entry in entries if entry.command in (None, report.command)]
    index = _Entries(entries)
    left, accepted = [], []
    used: set[Acceptance] = set()
    for finding in report.findings:
        if matching := index.covering(finding):
            used.update(matching)
            accepted.append({**finding.as_dict(), "reason": matching[0].reason})
        else:
            left.append(finding)
    unused = _Entries([entry for entry in entries if entry not in used])
    kept = [_with_near_miss(finding, unused.near(finding)) for finding in left]
    if is_whole:
        told = used.union(*(unused.near(finding) for finding in left))
        kept += [*_stale(report, [entry for entry in entries if entry not in told], kept)]
    return report._replace(
        findings=kept,
        summary=[*report.summary, *_accepted_summary(accepted)],
        details={**report.details, "accepted": accepted},
    )


def ignore_warnings(report: Report, rules: Collection[str]) -> Report:
    """Leave out the warnings of some rules, and say so. An error of such a rule stays."""

    def ignored_as(finding: Finding) -> str | None:
        named = (name for name in finding.rule_names if name in rules)
        return next(named, None) if finding.severity != "error" else None

    tally = Counter(filter(None, map(ignored_as, report.findings)))
    amounts = ", ".join(count(amount, f"{rule} finding") for rule, amount in sorted(tally.items()))
    return report._replace(
        findings=[finding for finding in report.findings if not ignored_as(finding)],
        summary=[*report.summary, *([f"Ignored by the config: {amounts}."] if tally else [])],
        details={**report.details, "ignored": dict(sorted(tally.items()))},
    )


def offer_entries(report: Report, table: str) -> Report:
    """Give each error the lines that accept it. `table` is what the config calls its entries."""
    entries = entries_for(report.findings, report.command)
    findings = [
        finding._replace(accept=entry_text(entry, table))
        if finding.severity == "error"
        else finding
        for finding, entry in zip(report.findings, entries, strict=True)
    ]
    return report._replace(findings=findings)


def _accepted_summary(accepted: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """One line for each reason, since `ortgate accept` gives many entries the same."""
    by_reason: dict[str, list[Mapping[str, Any]]] = {}
    for finding in accepted:
        by_reason.setdefault(finding["reason"], []).append(finding)
    for reason, findings in by_reason.items():
        named = {f"{finding['rule']} on {finding['subject']}" for finding in findings}
        what = named.pop() if len(named) == 1 else count(len(findings), "finding")
        yield f"Accepted {what}: {reason}"


def _is_outgrown(entry: Acceptance, finding: Finding) -> bool:
    return entry.most is not None and finding.occurrences > entry.most


def _with_near_miss(finding: Finding, entries: Sequence[Acceptance]) -> Finding:
    if not entries:
        return finding
    entry = entries[0]
    where = f"{entry.place.path}:{entry.place.line}" if entry.place.line else entry.place.path
    why = "states no value" if entry.value is None else f"is for the value {entry.value}"
    if entry.source and stated(entry.value) == stated(finding.value):
        why = f"is for the line `{entry.source}`"
    if _is_outgrown(entry, finding):
        why = f"is for a count of at most {entry.most}"
    note = f"the entry at {where} {why}, so it does not accept this"
    return finding._replace(notes=(*finding.notes, note))


def _is_passed_over(path: str | None, read: Collection[str]) -> bool:
    """The entry's file exists, but this run did not read it, as when `jni` runs once a binding."""
    file = os.path.realpath(path.partition("!/")[0]) if path and read else ""
    return os.path.exists(file) and file not in read


def _stale(report: Report, unused: list[Acceptance], left: list[Finding]) -> Iterator[Finding]:
    in_full = {
        (name, finding.subject.rpartition(".")[2]): finding.subject
        for finding in left
        for name in finding.rule_names
    }
    read = set(map(os.path.realpath, report.inputs))
    for entry in unused:
        is_ours = (entry.command or owner_of(entry.rule)) == report.command
        if is_ours and not _is_passed_over(entry.path, read):
            meant = in_full.get((entry.rule, entry.subject), entry.subject)
            advice = "remove the entry" if meant == entry.subject else f"write it as {meant}"
            yield STALE_ACCEPTANCE.finding(
                entry.subject,
                f"{entry.rule} on {entry.subject} is accepted, but matches no finding",
                entry.place,
                value=entry.rule,
                help=advice,
                notes=[_OTHER_COMMAND]
                if entry.command is None and report.command == "verify"
                else [],
            )
