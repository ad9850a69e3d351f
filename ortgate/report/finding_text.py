"""One finding as text, laid out as rustc lays out an error.

error[wrong-slot]: OrtApi.Run is pinned at the wrong slot
 --> ort.py:3:12
  |
3 | SLOT_RUN = 10
  |            ^^ Run is pinned at slot 10, which holds ...
  |
  = help: write 9
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from ortgate.report.excerpt import excerpt
from ortgate.report.model import ComparedRow, Finding
from ortgate.report.wording import count, printable
from ortgate.report.wrapping import PIPE_WIDTH, cells, wrap

Line = list[tuple[str, str]]
"""Pieces of text, each with a rich style."""

SEVERITY_STYLES = {"error": "bold red", "warning": "bold yellow", "note": "bold cyan"}
_FRAME = "bold blue"
_MIN_LABEL_WIDTH = 40
_MAX_OTHER_PLACES = 3


def finding_lines(
    finding: Finding, width: int = PIPE_WIDTH, verbose: bool = False, paths: Iterable[str] = ()
) -> Iterator[Line]:
    """No line breaks inside one of `paths`, or inside the finding's own."""
    place, style = finding.place, SEVERITY_STYLES[finding.severity]
    paths = [*paths, *(same.place.path for same in (finding, *finding.repeats) if same.place)]
    number = str(place.line) if place and place.text else " "
    margin = " " * len(number)
    bar, room = (f"{margin} | ", _FRAME), width - len(margin) - len(" | ")
    empty = [(f"{margin} |", _FRAME)]
    lead = [(f"{finding.severity}[{finding.rule}]", style), (": ", "bold")]
    yield from hanging(lead, finding.heading, width, "bold", paths, indent=2)
    if place:
        column = f":{finding.column}" if finding.column else ""
        yield [(f"{margin}--> ", _FRAME), (place.where + column, "")]
    yield empty
    message = printable(finding.message)
    if place and place.text:
        shown = excerpt(place.text, finding.marked, room, is_cut=place.skipped > 0)
        yield [(f"{number} | ", _FRAME), (shown.text, "")]
        carets = " " * shown.caret_indent + "^" * shown.caret_count
        yield from ([bar, (row, style)] for row in _labelled(carets, message, room, paths))
    else:
        yield from ([bar, (row, "")] for row in wrap(message, room, paths))
    if finding.comparison:
        yield empty
        yield from ([bar, *row] for row in _side_by_side(finding.comparison, room, style))
    if closing := _remarks(finding, verbose):
        yield empty
    for kind, remark in closing:
        lead = [(f"{margin} = ", _FRAME), (f"{kind}: ", "bold")]
        yield from hanging(lead, remark, width, paths=paths)
    for line in finding.insertion.lines if finding.insertion else ():
        yield [(f"{margin} + ", "green"), (printable(line.expandtabs(4)), "")]


def hanging(
    lead: Line,
    text: str,
    width: int,
    style: str = "",
    paths: Iterable[str] = (),
    indent: int | None = None,
) -> Iterator[Line]:
    """Wrap text after a lead. Later lines start at `indent`, by default where the text does."""
    text, used = printable(text), sum(cells(piece) for piece, _ in lead)
    indent = used if indent is None else indent
    first = wrap(text, width - used, paths)[0]
    if used + cells(first) > width >= indent + cells(first):
        first = ""
    yield [*lead, (first, style)]
    if rest := text[len(first) :].strip(" "):
        yield from ([(" " * indent + row, style)] for row in wrap(rest, width - indent, paths))


def _other_places(finding: Finding, verbose: bool) -> Iterator[str]:
    """A note for each further place that has the same fault."""
    others = {(repeat.subject, repeat.where): None for repeat in finding.repeats}
    others.pop((finding.subject, finding.where), None)
    shown = list(others) if verbose else list(others)[:_MAX_OTHER_PLACES]
    for subject, where in shown:
        yield f"also{'' if subject == finding.subject else f' for {subject}'} at {where}"
    if rest := len(others) - len(shown):
        yield f"and at {count(rest, 'other place')}; --verbose lists them"


def _remarks(finding: Finding, verbose: bool = False) -> list[tuple[str, str]]:
    """What follows the message, each as "note" or "help" and its text."""
    notes = [("note", note) for note in (*finding.notes, *_other_places(finding, verbose))]
    return [*notes, ("help", finding.help)] if finding.help else notes


def paragraphs(finding: Finding) -> list[str]:
    """The message and its remarks, for the formats that show no source."""
    rows = (
        f"{row.name}: pinned {row.pinned}, actual {row.actual}"
        for row in finding.comparison
        if row.differs
    )
    declared = [f"upstream: {finding.declaration}"] if finding.declaration else []
    remarks = (f"{kind}: {text}" for kind, text in _remarks(finding))
    inserted = finding.insertion.lines if finding.insertion else ()
    return [finding.message, *declared, *rows, *remarks, *map(str.strip, inserted)]


def _labelled(carets: str, label: str, room: int, paths: Sequence[str]) -> list[str]:
    """The label goes beside the carets, or below them when little room is left there."""
    spare = room - len(carets) - 1
    first, *rest = beside = wrap(label, spare, paths)
    if max(map(cells, beside)) <= spare and (not rest or spare >= _MIN_LABEL_WIDTH):
        return [f"{carets} {first}", *(" " * (len(carets) + 1) + line for line in rest)]
    return [carets, *wrap(label, room, paths)]


def _side_by_side(rows: Sequence[ComparedRow], room: int, style: str) -> Iterator[Line]:
    table = [("", "pinned", "actual"), *((row.name, row.pinned, row.actual) for row in rows)]
    columns = [[printable(cell) for cell in column] for column in zip(*table, strict=True)]
    name_width = max(map(cells, columns[0]))
    longest_word = max(cells(word) for cell in columns[1] for word in cell.split(" "))
    half = max((room - name_width) // 2 - 3, longest_word)
    pinned_width = min(max(map(cells, columns[1])), half)
    widths = name_width, pinned_width, room - name_width - pinned_width - 6
    styles = ["bold", *(style if row.differs else "" for row in rows)]
    marks = [False, *(row.differs for row in rows)]
    for row, row_style, differs in zip(zip(*columns, strict=True), styles, marks, strict=True):
        wrapped = list(map(wrap, row, widths))
        for at, parts in enumerate(zip_longest(*wrapped, fillvalue="")):
            padded = (
                part + " " * (size - cells(part)) for part, size in zip(parts, widths, strict=True)
            )
            mark = "! " if differs and not at else "  "
            yield [((mark + "  ".join(padded)).rstrip(), row_style)]
