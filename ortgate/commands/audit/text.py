"""`ortgate audit` as text: the findings, a table of each kind of file, and the verdict."""

from collections.abc import Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Any

from ortgate.libraries.shipped import INSIDE
from ortgate.report import text
from ortgate.report.finding_text import Line
from ortgate.report.model import Report
from ortgate.report.wording import printable

_Row = Mapping[str, Any]
_GAP = "  "


def audit_lines(report: Report) -> Iterator[Line]:
    yield from text.findings_lines(report, report.findings)
    if report.verbosity != "quiet":
        yield from _tables(report.details, report.width)
    yield from text.closing_lines(report)


def _tables(details: Mapping[str, Sequence[_Row]], width: int) -> Iterator[Line]:
    libraries, providers, consumers = itemgetter("libraries", "providers", "consumers")(details)
    # Where all lies in one package, its name would only widen every row.
    packages = {row["path"].partition(INSIDE)[0] for row in (*libraries, *providers, *consumers)}
    prefix = packages.pop() + INSIDE if len(packages) == 1 else ""
    numbers = {(row["path"], row["target"]): str(number) for number, row in enumerate(libraries, 1)}

    def ending(row: _Row) -> list[str]:
        needs = ", ".join(f"{name} {version}" for name, version in row["needs"].items())
        return [needs or "-", row["path"].removeprefix(prefix)]

    def copy_of(row: _Row) -> str:
        number = numbers.get((row["library"], row["target"]))
        return f"{number} ({row['version'] or '?'})" if number else "none"

    def api(row: _Row) -> str:
        return str(max(row["api_versions"])) if row["api_versions"] else "?"

    yield from _table(
        width,
        ["copy", "target", "version", "API", "kind"],
        [
            [str(number), row["target"], row["version"] or "?", api(row), row["kind"], *ending(row)]
            for number, row in enumerate(libraries, 1)
        ],
    )
    yield from _table(
        width,
        ["provider", "target", "version"],
        [[row["name"], row["target"], row["version"] or "?", *ending(row)] for row in providers],
    )
    yield from _table(
        width,
        ["consumer for", "gets copy"],
        [[row["target"], copy_of(row), *ending(row)] for row in consumers],
    )


def _table(width: int, heading: list[str], rows: list[list[str]]) -> Iterator[Line]:
    """Where the table is too wide, each path goes below its row, so that it is not broken."""
    if not rows:
        return
    cells = [[*heading, "needs", "path"], *([printable(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    fits = len(_GAP.join(" " * size for size in widths)) <= width
    for number, row in enumerate(cells):
        *facts, path = (cell.ljust(size) for cell, size in zip(row, widths, strict=True))
        line = _GAP.join([*facts, path] if fits else facts)
        yield [(line.rstrip(), "" if number else "bold")]
        if number and not fits:
            yield [(_GAP + path.rstrip(), "dim")]
    yield []
