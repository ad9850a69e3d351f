"""Inserting the placeholder fields that a mirror lacks."""

import re
from io import BytesIO

from ortgate.fix.edits import ByHand, Edit
from ortgate.place import Place
from ortgate.report.model import Finding, Insertion

_BLANK_OR_COMMENT = re.compile(rb"\s*(?:$|//|/\*|\*|#\s(?!if|el|end)|--)")


def insertion_edit(finding: Finding, insertion: Insertion, place: Place, data: bytes) -> Edit:
    """The lines go right after the field before the gap, so a comment stays with its field."""
    # As in the reports, a lone CR ends a line only in a file that has no LF.
    lines = BytesIO(data).readlines() if b"\n" in data else data.splitlines(keepends=True)
    if not all(map(_BLANK_OR_COMMENT.match, lines[insertion.after_line : place.line - 1])):
        raise ByHand("other code stands between the two fields; insert the lines where they fit")
    previous = lines[insertion.after_line - 1]
    line_end = previous[len(previous.rstrip(b"\r\n")) :]
    new = b"".join(line.encode() + line_end for line in insertion.lines)
    return Edit(place.path, sum(map(len, lines[: insertion.after_line])), b"", new, finding)
