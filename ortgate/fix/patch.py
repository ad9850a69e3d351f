"""A unified diff that `git apply` and `patch -p1` accept, byte for byte."""

import os
import re
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import groupby

_CONTEXT_LINES = 3
_NO_LINE_END = b"\n\\ No newline at end of file\n"


_Pair = tuple[bytes, bytes]
"""A line before and after. One that is inserted was empty before."""


def patch(path: str, before: bytes, after: bytes, inserted: Iterable[tuple[int, int]]) -> bytes:
    """`inserted` says after how many of the old lines new ones come, and how many come there."""
    old = BytesIO(before).readlines()
    for row, amount in sorted(inserted, reverse=True):
        old[row:row] = [b""] * amount
    name = os.fsencode(_name(os.path.realpath(path)).replace(os.sep, "/"))
    lines = [b"--- %s\n" % _label(b"a/" + name), b"+++ %s\n" % _label(b"b/" + name)]
    lines += _hunks(list(zip(old, BytesIO(after).readlines(), strict=True)))
    return b"".join(line if line.endswith(b"\n") else line + _NO_LINE_END for line in lines)


def _name(path: str) -> str:
    """From the current folder. On another Windows drive there is no such path, so from its root."""
    try:
        return os.path.relpath(path)
    except ValueError:
        return os.path.splitdrive(path)[1].lstrip(os.sep)


def _hunks(pairs: list[_Pair]) -> Iterator[bytes]:
    """The lines are paired already. difflib, which has to search, took a minute on 80,000."""
    changed = {row for row, (was, now) in enumerate(pairs) if was != now}
    shown = {row + step for row in changed for step in range(-_CONTEXT_LINES, _CONTEXT_LINES + 1)}
    added = 0
    for is_shown, rows in groupby(range(len(pairs)), shown.__contains__):
        if is_shown:
            hunk = list(rows)
            start, kept = hunk[0] + 1, sum(bool(pairs[row][0]) for row in hunk)
            yield b"@@ -%d,%d +%d,%d @@\n" % (start - added, kept, start, len(hunk))
            yield from _marked(pairs[row] for row in hunk)
            added += len(hunk) - kept


def _marked(pairs: Iterable[_Pair]) -> Iterator[bytes]:
    for is_same, alike in groupby(pairs, lambda pair: pair[0] == pair[1]):
        run = list(alike)
        yield from ((b" " if is_same else b"-") + was for was, _ in run if was)
        yield from (b"+" + now for _, now in run if not is_same)


def _label(name: bytes) -> bytes:
    """Quote as git does. A tab ends a name that has spaces."""
    spelled = re.sub(rb'[\0-\x1f"\\\x7f]', lambda found: b"\\%03o" % ord(found[0]), name)
    if spelled != name:
        return b'"%s"' % spelled
    return name + b"\t" if b" " in name else name
