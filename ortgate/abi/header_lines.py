"""Where a header's text declares a name. It only places findings, so a near miss does no harm."""

import re
from functools import cache
from itertools import compress

from ortgate.abi.header_files import HeaderFiles
from ortgate.abi.record import MAIN_HEADER, Record
from ortgate.place import Place

_COMMENT = re.compile(rb"/(?:\*(?:[^*]++|\*(?!/))*+(?:\*/)?|/.*)")
_BRACE = re.compile(r"[{}]")
_TAG = re.compile(r"\b(?:struct|union|enum)\s+(\w+)\s*\Z")
_TYPEDEF_NAME = re.compile(r"\s*(\w+)")
_MAX_HEAD_LENGTH = 200
# Upstream declares ReleaseEnv as ORT_CLASS_RELEASE(Env), and OrtEnv as ORT_RUNTIME_CLASS(Env).
_PREFIXES = {"ORT_CLASS_RELEASE": "Release", "ORT_RUNTIME_CLASS": "Ort"}
_BY_MACRO = re.compile(rf"({'|'.join(_PREFIXES)})\([ \t]*(\w+)")
# Splitting is several times as fast as a search for words.
_ONLY_WORDS = {
    code: " " for code in range(128) if not chr(code).isalnum() and chr(code) not in "_\n"
}
_FIELD = re.compile(r"\b(\w++)\s*+[;\[]")


class HeaderLines:
    def __init__(self, header: HeaderFiles, record: Record) -> None:
        self._paths = header.paths
        self._source = cache(lambda file: _Source(header.files[file]))
        self._file_of = {
            owner: file
            for kind in ("opaque", "typedefs", "functions", "enums", "structs")
            for file, part in record.items()
            for owner in part[kind]
        } | {"ORT_API_VERSION": MAIN_HEADER}

    def place(self, owner: str, member: str = "") -> Place | None:
        file = self._file_of.get(owner, "")
        line = self._source(file).line(owner, member) if file in self._paths else None
        return Place(self._paths[file], line) if line else None


class _Source:
    def __init__(self, data: bytes) -> None:
        code = _COMMENT.sub(lambda comment: b"\n" * comment[0].count(b"\n") or b" ", data)
        self._text = _BY_MACRO.sub(lambda use: _PREFIXES[use[1]] + use[2], code.decode("latin-1"))
        self._bodies = _bodies(self._text)
        self._lines_in = cache(self._first_lines)

    def line(self, owner: str, member: str) -> int | None:
        body = self._bodies.get(owner)
        if body is None:
            return None if member else self._lines_in(0, len(self._text)).get(owner)
        return self._lines_in(*body).get(member) if member else self._line_at(body[0])

    def _line_at(self, offset: int) -> int:
        return self._text.count("\n", 0, offset) + 1

    def _first_lines(self, start: int, end: int) -> dict[str, int]:
        """Each word's first line. `int size;` wins over an earlier `void (*f)(int size);`."""
        text, first = self._text[start:end], self._line_at(start)
        worded = _lines_from_the_end(text.translate(_ONLY_WORDS), first)
        found = {word: number for number, line in worded for word in line.split()}
        is_body = start > 0
        for number, line in _lines_from_the_end(text if is_body else "", first):
            if (";" in line or "[" in line) and ")" not in line:
                found.update(dict.fromkeys(_FIELD.findall(line), number))
        return found


def _lines_from_the_end(text: str, first: int) -> list[tuple[int, str]]:
    """With their numbers. Most were comments and are empty now, and those are left out."""
    lines = text.split("\n")
    return [*compress(enumerate(lines, first), lines)][::-1]


def _bodies(text: str) -> dict[str, tuple[int, int]]:
    """The span of each pair of braces, by the tag before it or the typedef name after it."""
    bodies: dict[str, tuple[int, int]] = {}
    starts = []
    for brace in _BRACE.finditer(text):
        if brace[0] == "{":
            starts.append(brace.start())
        elif starts:
            start = starts.pop()
            tag = _TAG.search(text, max(0, start - _MAX_HEAD_LENGTH), start)
            if name := tag or _TYPEDEF_NAME.match(text, brace.end()):
                bodies.setdefault(name[1], (start, brace.end()))
    return bodies
