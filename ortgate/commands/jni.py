"""`ortgate jni`: read the Java side and the native side, and check each against the other."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import get_args

from ortgate.config import Config
from ortgate.errors import CannotCheck
from ortgate.jni.checks.glue import check_glue
from ortgate.jni.checks.tally import Kind
from ortgate.jni.inputs import read_java, read_native
from ortgate.project import Project
from ortgate.report import text
from ortgate.report.model import Report
from ortgate.report.wording import count

_NOUNS: dict[Kind, str] = {
    "native_methods": "native method",
    "signatures": "signature",
    "classes": "class look-up",
    "fields": "field look-up",
    "methods": "method look-up",
    "accesses": "ID use",
}


def jni(
    java: Sequence[str],
    native: Sequence[str],
    *,
    excludes: Sequence[str] = (),
    keep_rules: bool = False,
    verbose: bool = False,
    strict: bool = False,
) -> Report:
    project = Project(Config(excludes=excludes))
    excludes = project.config.excludes
    try:
        classes = read_java(java, excludes, project.inputs)
        program, libraries = read_native(native, excludes, project.inputs)
        result = check_glue(classes, program, libraries)
    except RecursionError as error:
        raise CannotCheck(
            "the code is nested too deeply; exclude generated files, or give their built form"
        ) from error
    tally = result.tally
    counts, findings, notes = tally.counts, tally.findings, tally.notes
    shortfall = None
    if not (result.sides_meet and (counts or findings)):
        cause = notes[0].message if notes else f"{', '.join(java)} has no native method"
        if unread := next(iter(classes.unread_natives), None):
            cause = f"the class of the method at {unread.where} is local, or could not be parsed"
        shortfall = f"nothing was checked ({cause}); give both sides of the same binding"
        if not any(finding.severity == "error" for finding in findings):
            raise CannotCheck(shortfall)
    summary = list(_summary(counts, len(notes), verbose))
    if libraries and not program.files:
        summary.append(
            "In a built library only the exports can be checked: "
            "give its sources to check signatures and look-ups."
        )
    if program.files and not classes.jdk:
        summary.append("No JDK 9 or later was found, so its classes are unchecked; set JAVA_HOME.")
    details = {}
    if keep_rules:
        from ortgate.jni import keep_rules as rules

        details["keep_rules"] = list(rules.keep_rules(result, classes))
    checked = {**{kind: counts[kind] for kind in get_args(Kind)}, "unchecked": len(notes)}
    shown = [*findings, *(notes if verbose else ())]
    report = Report("jni", shown, checked, summary, details, shortfall=shortfall)
    report = report._replace(inputs=frozenset(project.inputs))
    return project.conclude(report, strict, verbose, finds_stale_entries=True)


def _summary(counts: Counter[Kind], unchecked: int, verbose: bool) -> Iterator[str]:
    listed = [count(counts[kind], noun) for kind, noun in _NOUNS.items() if counts[kind]]
    yield f"Checked {', '.join(listed) or 'only the names of the functions'}."
    if unchecked:
        yield f"Unchecked: {unchecked}{'' if verbose else ' (--verbose lists them)'}."


def keep_rules_lines(report: Report) -> Iterator[text.Line]:
    """A whole rules file: the usual report as comments, then the rules."""
    for line in text.report_lines(report):
        yield [("# " if line else "#", "dim"), *line]
    for rule in report.details["keep_rules"]:
        yield [(rule, "")]
