"""A unified diff that `git apply` and `patch -p1` accept, byte for byte."""

import os
from difflib import diff_bytes, unified_diff
from io import BytesIO

_NO_LINE_END = b"\n\\ No newline at end of file\n"


def patch(path: str, before: bytes, after: bytes) -> bytes:
    name = os.fsencode(os.path.relpath(os.path.realpath(path)).replace(os.sep, "/"))
    sides = [BytesIO(data).readlines() for data in (before, after)]
    lines = diff_bytes(unified_diff, sides[0], sides[1], _label(b"a/" + name), _label(b"b/" + name))
    return b"".join(line if line.endswith(b"\n") else line + _NO_LINE_END for line in lines)


def _label(name: bytes) -> bytes:
    """Quote as git does. A tab ends a name that has spaces."""
    spelled = b"".join(b"\\%03o" % c if c < 32 or c in b'"\\\x7f' else bytes([c]) for c in name)
    if spelled != name:
        return b'"%s"' % spelled
    return name + b"\t" if b" " in name else name
