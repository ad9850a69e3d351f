"""The text report: the same lines, styled on a terminal and plain in a pipe."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TextIO

from ortgate.report.finding_text import Line, finding_lines, hanging
from ortgate.report.model import SEVERITIES, Finding, Report
from ortgate.report.runs_table import runs_table
from ortgate.report.wording import count, log_line, printable
from ortgate.report.wrapping import cells, terminal_width

__all__ = ["Line"]

_PATCH_STYLES = {"-": "red", "+": "green", "@": "cyan"}


def render(report: Report) -> str:
    return plain(report_lines(report))


def report_lines(report: Report) -> Iterator[Line]:
    yield from findings_lines(report, report.findings)
    yield from closing_lines(report)


def findings_lines(report: Report, findings: Iterable[Finding]) -> Iterator[Line]:
    """Each finding, and an empty line after it. --quiet leaves the notes out."""
    paths = _spaced_paths(report)
    for finding in findings:
        if finding.severity != "note" or report.verbosity != "quiet":
            yield from finding_lines(finding, report.width, report.is_verbose, paths)
            yield []


def closing_lines(report: Report) -> Iterator[Line]:
    """The verdict, the summary, and what to do next. --quiet leaves them all out."""
    if report.verbosity != "quiet":
        yield from _table_lines(runs_table(report))
        yield verdict_line(report)
        yield from _sentence_lines(report, [*report.sentences, *next_steps(report)])
        yield from entry_lines(report.findings if report.is_verbose else ())


def _table_lines(table: list[list[str]]) -> Iterator[Line]:
    """An empty line follows it."""
    rows = [list(map(printable, row)) for row in table]
    widths = [max(map(cells, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        padded = (cell + " " * (size - cells(cell)) for cell, size in zip(row, widths, strict=True))
        yield [("  ".join(padded).rstrip(), "bold" if row is rows[0] else "")]
    if rows:
        yield []


def _sentence_lines(report: Report, sentences: Iterable[str]) -> Iterator[Line]:
    paths = _spaced_paths(report)
    for sentence in sentences:
        indent = len(sentence) - len(sentence.lstrip(" ")) + 2
        yield from hanging([], sentence, report.width, paths=paths, indent=indent)


def _spaced_paths(report: Report) -> list[str]:
    return [printable(path) for path in report.inputs if " " in path]


def next_steps(report: Report) -> Iterator[str]:
    fixable = sum(finding.is_fixable for finding in report.findings)
    if fixable and "fixes" not in report.details:
        yield f"`--fix` can mend {count(fixable, 'finding')}."
    if any(finding.accept for finding in report.findings):
        source = "" if report.command == "verify" else " --from REPORT.json"
        yield f"To live with an error, run `ortgate accept --reason TEXT{source}`."


def entry_lines(findings: Iterable[Finding]) -> Iterator[Line]:
    if entries := entries_text(findings):
        yield []
        yield [("Or add its lines to the config:", "dim")]
        yield from ([(f"  {line}", "dim")] for line in entries.split("\n"))


def entries_text(findings: Iterable[Finding]) -> str:
    """The config lines that accept the errors."""
    return "\n".join(dict.fromkeys(finding.accept for finding in findings if finding.accept))


def verdict_line(report: Report) -> Line:
    tally = Counter(finding.severity for finding in report.findings)
    counts = ", ".join(count(tally[level], level) for level in SEVERITIES if tally[level])
    verdict = ("PASS", "bold green") if report.ok else ("FAIL", "bold red")
    return [verdict, (f": {counts or 'no findings'}", "")]


def plain(lines: Iterable[Line]) -> str:
    return "".join(log_line("".join(text for text, _ in line).rstrip(" ")) + "\n" for line in lines)


def _fitted(lines: Iterable[Line], width: int) -> Iterator[Line]:
    """Break the last piece of each long line between words, which a terminal would not do."""
    for line in lines:
        if cells("".join(text for text, _ in line)) <= width:
            yield line
            continue
        *lead, (text, style) = line
        start = sum(cells(piece) for piece, _ in lead) or len(text) - len(text.lstrip(" ")) + 2
        yield from hanging(lead, text, width, style, indent=min(start, width // 4))


def draw(lines: Iterable[Line], stream: TextIO, is_laid_out: bool = False) -> None:
    """Unless the lines are laid out already, those too long for a terminal are wrapped."""
    if stream.isatty() and not is_laid_out:
        lines = _fitted(lines, terminal_width())
    if os.environ.get("NO_COLOR") or not stream.isatty():
        stream.write(plain(lines))
        return
    from rich.console import Console
    from rich.text import Text

    styled = (Text.assemble(*((printable(text), style) for text, style in line)) for line in lines)
    whole = Text().join(line + "\n" for line in styled)
    Console(file=stream, soft_wrap=True, highlight=False).print(whole, end="")


def draw_patch(patch: str, stream: TextIO) -> None:
    """A program gets the exact bytes, so that the patch applies; a person gets safe text."""
    if patch and stream.isatty():
        lines = patch.replace("\r\n", "\n").expandtabs(4).split("\n")[:-1]
        draw(([(line, _PATCH_STYLES.get(line[0], ""))] for line in lines), stream, True)
    elif patch:
        stream.buffer.write(patch.encode(errors="surrogateescape"))
