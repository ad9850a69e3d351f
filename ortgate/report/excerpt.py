"""The part of a source line that a finding shows, and the part of that which gets carets."""

from typing import NamedTuple

from ortgate.report.wording import printable
from ortgate.report.wrapping import cells

_ELLIPSIS = "..."
_TAB = "    "


class Excerpt(NamedTuple):
    text: str
    caret_indent: int
    caret_count: int


def excerpt(line: str, marked: range, width: int, is_cut: bool) -> Excerpt:
    """Fit a line into `width` cells around its marked characters. `is_cut`: it lacks its start."""
    parts = line[: marked.start], line[marked.start : marked.stop], line[marked.stop :]
    before, mark, after = (printable(part.replace("\t", _TAB)) for part in parts)
    before = _ELLIPSIS * is_cut + before
    if cells(before + mark + after) > width:
        before = before.lstrip()
        mark = _head(mark, width * 2 // 3)
        spare = width - cells(mark)
        # What follows the mark gets a third of the room, or all that the start leaves.
        before = _head(before[::-1], spare - min(cells(after), spare // 3))[::-1]
        after = _head(after, spare - cells(before))
    return Excerpt(before + mark + after, cells(before), max(cells(mark), 1))


def _head(text: str, width: int) -> str:
    if cells(text) <= width:
        return text
    text = text[:width]
    while text and cells(text) + len(_ELLIPSIS) > width:
        text = text[:-1]
    return text + _ELLIPSIS[:width]
