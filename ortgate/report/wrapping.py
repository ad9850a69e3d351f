"""Measuring text in terminal cells, and breaking it between words."""

import os
import re
import sys
from collections.abc import Iterable
from unicodedata import category, east_asian_width

PIPE_WIDTH = 80
_MIN_WIDTH = 20


def terminal_width() -> int:
    # shutil.get_terminal_size does this too, but importing it is a tenth of a short run.
    if (stated := os.environ.get("COLUMNS", "")).isdecimal():
        columns = int(stated)
    else:
        columns = os.get_terminal_size(sys.stdout.fileno()).columns if sys.stdout.isatty() else 0
    return max(columns or PIPE_WIDTH, _MIN_WIDTH)


def cells(text: str) -> int:
    """A Chinese character takes two cells, and a combining accent none."""
    if text.isascii():
        return len(text)
    return sum(
        0 if category(letter) in ("Mn", "Me") else 2 if east_asian_width(letter) in "WF" else 1
        for letter in text
    )


def wrap(text: str, width: int, paths: Iterable[str] = ()) -> list[str]:
    """Break at spaces, but not inside one of `paths`, nor inside a `command` that fits a line."""
    whole = sorted((path for path in paths if " " in path and path in text), key=len, reverse=True)
    unbroken = "|".join([*map(re.escape, whole), f"`[^`]{{1,{max(width - 4, 1)}}}`", "[^ ]"])
    lines, used = [""], 0
    for gap, word in re.findall(f"( *)((?:{unbroken})+)", text):
        size = cells(word)
        if used and used + len(gap) + size > width:
            lines.append(word)
            used = size
        else:
            lines[-1] += gap + word
            used += len(gap) + size
    return lines
