"""A unified diff that `git apply` and `patch -p1` accept, byte for byte."""

import os
from collections.abc import Iterator
from io import BytesIO
from itertools import groupby

_CONTEXT_LINES = 3
_NO_LINE_END = b"\n\\ No newline at end of file\n"


def patch(path: str, before: bytes, after: bytes) -> bytes:
    name = os.fsencode(_name(os.path.realpath(path)).replace(os.sep, "/"))
    lines = [b"--- %s\n" % _label(b"a/" + name), b"+++ %s\n" % _label(b"b/" + name)]
    lines += _hunks(BytesIO(before).readlines(), BytesIO(after).readlines())
    return b"".join(line if line.endswith(b"\n") else line + _NO_LINE_END for line in lines)


def _name(path: str) -> str:
    """From the current folder. On another Windows drive there is no such path, so from its root."""
    try:
        return os.path.relpath(path)
    except ValueError:
        return os.path.splitdrive(path)[1].lstrip(os.sep)


def _hunks(old: list[bytes], new: list[bytes]) -> Iterator[bytes]:
    """A fix moves no line, so lines pair up. difflib, which searches, took a minute on 80,000."""
    changed = {row for row, (was, now) in enumerate(zip(old, new, strict=True)) if was != now}
    shown = {row + step for row in changed for step in range(-_CONTEXT_LINES, _CONTEXT_LINES + 1)}
    for hunk in (
        list(rows) for is_in, rows in groupby(range(len(old)), shown.__contains__) if is_in
    ):
        yield b"@@ -%d,%d +%d,%d @@\n" % ((hunk[0] + 1, len(hunk)) * 2)
        for is_changed, run in groupby(hunk, changed.__contains__):
            rows = list(run)
            yield from ((b"-" if is_changed else b" ") + old[row] for row in rows)
            yield from (b"+" + new[row] for row in rows if is_changed)


def _label(name: bytes) -> bytes:
    """Quote as git does. A tab ends a name that has spaces."""
    spelled = b"".join(
        b"\\%03o" % byte if byte < 32 or byte in b'"\\\x7f' else bytes([byte]) for byte in name
    )
    if spelled != name:
        return b'"%s"' % spelled
    return name + b"\t" if b" " in name else name
