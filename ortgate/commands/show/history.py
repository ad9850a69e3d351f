"""`ortgate show --history`: what each recorded release broke."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from ortgate import targets
from ortgate.checks.diff.recorded import release_changes
from ortgate.project import Project
from ortgate.report.finding_text import Line

_BREAKS = {"error": "built programs", "warning": "source"}


def history(target_name: str = "host") -> list[dict[str, Any]]:
    releases = Project().recorded(targets.named(target_name))
    return [
        {
            "release": new.name,
            "after": old.name,
            "severity": change.severity,
            "rule": change.rule.id,
            "subject": change.subject,
            "message": change.message,
        }
        for old, new in pairwise(releases)
        if old.abi is not new.abi
        for change in sorted(release_changes(old, new), key=lambda change: change.severity)
        if change.severity in _BREAKS
    ]


def history_lines(rows: Sequence[dict[str, str]]) -> Iterator[Line]:
    """A Markdown table, which reads as well in a terminal."""
    yield [("| release | breaks | change |", "bold")]
    yield [("| --- | --- | --- |", "dim")]
    for row in rows:
        # After the semicolon comes the reason, which the rule's own text gives once for all.
        change = row["message"].partition(";")[0].replace("*", r"\*")
        yield [(f"| {row['release']} | {_BREAKS[row['severity']]} | {change} |", "")]
