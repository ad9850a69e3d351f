"""Markdown, for a job summary or a comment."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from ortgate.report import text
from ortgate.report.finding_text import paragraphs
from ortgate.report.model import SEVERITIES, Finding, Report
from ortgate.report.runs_table import runs_table
from ortgate.report.wording import count, printable, spans

MAX_ROWS = 500
"""GitHub drops a job summary of more than 1 MiB."""

_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
_MARKUP = re.compile(
    r"""[<>&\\`*\[\]|~#$@]
    | (?<![^\W_])_ | _(?![^\W_])    # an underscore inside a word is no emphasis
    | :(?=//|[a-z+-]) | (?<=www)\.  # bare links and emoji
    | ^[-+=] | ^\d+[.)](?!\S)       # list items
    """,
    re.VERBOSE | re.IGNORECASE,
)


def escape(plain: str) -> str:
    return _MARKUP.sub(_escaped, printable(plain))


def _escaped(match: re.Match[str]) -> str:
    return _ENTITIES.get(match[0], f"{match[0][:-1]}\\{match[0][-1]}")


def table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are Markdown already."""
    return "\n".join(f"| {' | '.join(row)} |" for row in [titles, ["---"] * len(titles), *rows])


def render(report: Report) -> str:
    verdict = text.plain([text.verdict_line(report)]).strip()
    blocks = [f"## ortgate {report.command}: {verdict}", *_findings(report.findings)]
    if report.command == "verify":
        blocks.append(table(["releases", "status", "errors", "warnings"], _matrix(report)))
    if runs := runs_table(report):
        blocks.append(table(runs[0], (list(map(escape, row)) for row in runs[1:])))
    sentences = [*report.sentences, *text.next_steps(report)]
    blocks.append("\n".join(f"- {escape(sentence.strip())}" for sentence in sentences))
    if report.is_verbose and (entries := text.entries_text(report.findings)):
        # Each line starts with a key or a bracket, so none can close the fence.
        blocks.append(f"```toml\n{entries}\n```")
    return "\n\n".join(blocks) + "\n"


def _findings(findings: Sequence[Finding]) -> Iterator[str]:
    gravest = sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))[:MAX_ROWS]
    rows = [[finding.severity, f"`{finding.rule}`", *_cells(finding)] for finding in gravest]
    if rows:
        yield table(["severity", "rule", "subject", "where", "finding"], rows)
    if rest := len(findings) - len(rows):
        yield f"The text report has {count(rest, 'more finding')}."


def _cells(finding: Finding) -> list[str]:
    said = "<br>".join(map(escape, paragraphs(finding)))
    return [escape(finding.subject), escape(finding.where), said]


def _matrix(report: Report) -> Iterator[list[str]]:
    """A row for each run of releases that fare alike. A finding that names none holds on all."""
    releases = report.checked["releases"]
    tally = Counter(
        (release, finding.severity)
        for finding in report.findings
        for release in set(finding.releases).intersection(releases) or releases
    )
    runs = groupby(releases, lambda release: (tally[release, "error"], tally[release, "warning"]))
    for (errors, warnings), names in runs:
        status = "**fail**" if errors or (warnings and report.strict) else "pass"
        yield [escape(spans(names, releases)), status, str(errors), str(warnings)]
