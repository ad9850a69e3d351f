"""`ortgate accept`: add an entry to the config for each finding, so that only new ones fail."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ortgate.commands.arguments import AnyPath, Several, listed
from ortgate.commands.config_edit import sole_editor, with_entries
from ortgate.config import CONFIG_FILE, Config, known_rule
from ortgate.errors import CannotCheck, did_you_mean
from ortgate.files import is_within, read_bytes, write_whole
from ortgate.project import Project
from ortgate.report.acceptance import apply_acceptances, ignore_warnings
from ortgate.report.entry_text import NO_VALUE, entries_for
from ortgate.report.model import Acceptance, Finding, Report
from ortgate.report.rules.config import STALE_ACCEPTANCE
from ortgate.report.wording import count


class Accepted(NamedTuple):
    file: str
    added: Sequence[Acceptance]
    left: Sequence[Finding]
    """The errors and warnings that were not chosen."""
    stale: Sequence[Finding]
    """A warning for each older entry that matches no finding."""


def accept(
    reason: str,
    *,
    rules: Several = (),
    subjects: Several = (),
    report: AnyPath | None = None,
    dry_run: bool = False,
) -> Accepted:
    """Accept the errors and warnings of `verify`, or those of a saved JSON `report`.

    `rules` and `subjects` choose among them. Raises CannotCheck, and then writes nothing.
    """
    if not reason.strip() or any(
        letter == "\0" or "\ud800" <= letter <= "\udfff" for letter in reason
    ):
        raise CannotCheck("--reason needs some UTF-8 text; say why you live with the findings")
    for rule in listed(rules):
        known_rule("--rule", rule)
    project = Project()
    # A broken config is refused before the check, which may take long.
    _ = project.stored_config
    current = _current_report(project, report)
    chosen = _chosen(current.findings, listed(rules), listed(subjects))
    with sole_editor():
        # Another run may have added entries meanwhile.
        config = Project().stored_config
        needed = _unaccepted(current._replace(findings=chosen), config, config.accept)
        added = list(dict.fromkeys(entries_for(needed, current.command, reason)))
        file = config.file or CONFIG_FILE
        if added and not dry_run:
            _add(file, config, added)
    remaining = _unaccepted(current, config, [*config.accept, *added], report is None)
    stale = [finding for finding in remaining if finding.rule == STALE_ACCEPTANCE.id]
    left = [finding for finding in remaining if finding.rule != STALE_ACCEPTANCE.id]
    return Accepted(file, added, left, stale)


def _current_report(project: Project, saved: AnyPath | None) -> Report:
    if saved is None:
        from ortgate.commands.verify.command import verify_project

        report = verify_project(project)
    else:
        from ortgate.commands.accept.saved_report import read_report

        report = read_report(os.fspath(saved))
    if report.shortfall:
        raise CannotCheck(report.shortfall)
    # A stale entry is to be removed, and a note fails no run.
    findings = [
        finding
        for finding in report.findings
        if finding.severity != "note" and finding.rule != STALE_ACCEPTANCE.id
    ]
    return report._replace(findings=findings)


def _chosen(findings: Sequence[Finding], rules: list[str], subjects: list[str]) -> list[Finding]:
    """A rule or a subject that chooses nothing is probably a slip."""
    chosen = [finding for finding in findings if not rules or {*finding.rule_names} & {*rules}]
    known = {finding.subject for finding in chosen}
    chosen = [finding for finding in chosen if not subjects or finding.subject in subjects]
    advice = "use the rules and subjects that the report shows"
    for subject in subjects:
        if subject not in known:
            in_full = [name for name in sorted(known) if name.endswith(f".{subject}")]
            hint = did_you_mean(in_full[0] if in_full else subject, known)
            among = f"of {', '.join(rules)} " if rules else ""
            raise CannotCheck(f"no finding {among}has the subject {subject}{hint}; {advice}")
    for rule in rules:
        if all(rule not in finding.rule_names for finding in chosen):
            among = f"on {', '.join(subjects)} " if subjects else ""
            raise CannotCheck(f"no error or warning {among}has the rule {rule}; {advice}")
    return chosen


def _unaccepted(
    report: Report, config: Config, entries: Sequence[Acceptance], finds_stale_entries: bool = False
) -> Sequence[Finding]:
    report = apply_acceptances(report, entries, finds_stale_entries)
    return ignore_warnings(report, config.ignore).findings


def _add(file: str, config: Config, entries: Sequence[Acceptance]) -> None:
    real = os.path.realpath(file)
    # A link in an untrusted checkout must not lead a write out of it.
    if not is_within(real, os.path.realpath(os.curdir)):
        raise CannotCheck(
            f"{file} is a link to {real}, outside this folder; add the entries of --dry-run there"
        )
    before = read_bytes(file) if config.file else b""
    write_whole(real, with_entries(before, config.accept_table, entries))


def accepted_lines(outcome: Accepted) -> Iterator[str]:
    """What was added, and what still fails."""
    for entry in outcome.added:
        value = f" = {entry.value}" if entry.value != NO_VALUE else ""
        yield f"{entry.path + ': ' if entry.path else ''}{entry.rule} {entry.subject}{value}"
    if amount := len(outcome.added):
        yield f"Added {amount} {'entry' if amount == 1 else 'entries'} to {outcome.file}."
    else:
        yield "Nothing new to accept."
    if outcome.left:
        yield f"Not accepted: {count(len(outcome.left), 'other finding')}."
    for finding in outcome.stale:
        yield f"{finding.where}: remove the stale entry for {finding.subject}; it fails --strict."
