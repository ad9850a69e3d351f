"""`ortgate verify --fix`: mend wrong numbers in place, and say what is left and why."""

import os
from collections.abc import Iterator, Mapping, Sequence, Set
from functools import cache

from ortgate.errors import CannotCheck
from ortgate.files import is_within, read_bytes, write_together
from ortgate.fix.drafts import Check, Drafts, PinKey, pin_key
from ortgate.fix.edits import MENDABLE_RULES, ByHand, edit_for, may_be_mended
from ortgate.fix.insertions import insertion_edit
from ortgate.fix.patch import patch
from ortgate.report import text
from ortgate.report.finding_text import Line, hanging
from ortgate.report.model import Finding, Report
from ortgate.report.wording import count


def fix_files(check: Check, named_paths: Sequence[str], dry_run: bool) -> Report:
    """Report on the files as they are afterwards, which in a dry run is as they were."""
    drafts = Drafts(check, lambda path: _may_write(path, named_paths))
    drafts.mend()
    changes = [(path, drafts.originals[path], data) for path, data in drafts.contents.items()]
    details: dict[str, object] = {"fixes": [finding.as_dict() for finding in drafts.mended]}
    if dry_run:
        patches = b"".join(patch(*change, drafts.inserted[change[0]]) for change in changes)
        details["patch"] = patches.decode(errors="surrogateescape")
    else:
        _write(changes)
    report = drafts.first if dry_run else drafts.report
    mended = set(map(pin_key, drafts.mended))
    gaps = sum(bool(finding.insertion) for finding in drafts.mended)
    numbers = len(drafts.mended) - gaps
    amounts = [count(numbers, "number")] if numbers or not gaps else []
    amounts += [count(gaps, "gap")] if gaps else []
    amount = f"{' and '.join(amounts)} in {count(len(changes), 'file')}"
    return report._replace(
        findings=[_with_outcome(finding, drafts.refusals, mended) for finding in report.findings],
        summary=[*report.summary, f"{'Would fix' if dry_run else 'Fixed'} {amount}."],
        details={**report.details, **details},
    )


def _may_write(path: str, named_paths: Sequence[str]) -> bool:
    """Only below the current folder or a named path, so no config or link leads a write out."""
    roots = map(os.path.realpath, (".", *named_paths))
    return any(is_within(os.path.realpath(path), root) for root in roots)


def _write(changes: list[tuple[str, bytes, bytes]]) -> None:
    for path, before, _ in changes:
        if read_bytes(path) != before:
            raise CannotCheck(f"{path} changed during the run, so nothing was fixed; run it again")
    write_together({os.path.realpath(path): after for path, _, after in changes})


def _with_outcome(finding: Finding, refusals: Mapping[PinKey, str], mended: Set[PinKey]) -> Finding:
    if (finding.rule in MENDABLE_RULES or finding.insertion) and pin_key(finding) in refusals:
        return finding._replace(manual_fix=refusals[pin_key(finding)])
    return finding._replace(is_fixable=pin_key(finding) in mended and _has_a_fix(finding))


def _has_a_fix(finding: Finding) -> bool:
    return may_be_mended(finding) or finding.insertion is not None


def with_fixable(report: Report, named_paths: Sequence[str]) -> Report:
    """Mark the findings that changing one literal, or inserting placeholders, mends."""
    read = cache(read_bytes)

    def is_fixable(finding: Finding) -> bool:
        place = finding.place
        if not (place and _has_a_fix(finding) and _may_write(place.path, named_paths)):
            return False
        try:
            if finding.insertion:
                insertion_edit(finding, finding.insertion, place, read(place.path))
            else:
                edit_for(finding, place, read(place.path))
        except ByHand:
            return False
        return True

    marked = [finding._replace(is_fixable=is_fixable(finding)) for finding in report.findings]
    return report._replace(findings=marked)


def fix_lines(report: Report) -> Iterator[Line]:
    """What was fixed, which in a dry run the patch has shown, and then what is left."""
    fixes = report.details["fixes"]
    for fix in () if "patch" in report.details else fixes:
        change = f"{fix['subject']} from {fix['pinned']} to {fix['actual']}"
        if fix["insertion"]:
            fields = count(len(fix["insertion"]["lines"]), "field")
            change = f"inserted {fields}, from {fix['subject']} on"
        lead = [(f"{fix['path']}:{fix['line']}: ", "bold"), ("fixed: ", "green")]
        yield from hanging(lead, change, report.width, indent=2)
    if fixes:
        yield []
    left = (_with_reason(finding) for finding in report.findings if not finding.is_fixable)
    yield from text.findings_lines(report, left)
    yield from text.closing_lines(report)


def _with_reason(finding: Finding) -> Finding:
    if not finding.manual_fix:
        return finding
    help_text = None if finding.help == finding.manual_fix else finding.help
    notes = (*finding.notes, f"not fixed: {finding.manual_fix}")
    return finding._replace(notes=notes, help=help_text)
