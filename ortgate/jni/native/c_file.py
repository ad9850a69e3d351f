"""One C or C++ file, cut into code, directives and `#if` groups."""

import re
from collections.abc import Iterator
from functools import cached_property

from ortgate.errors import CannotCheck
from ortgate.files import read_bytes, refuse_utf16
from ortgate.jni.native.tokens import WORD, Branches, FileText, Line, Token, on_line
from ortgate.preprocessor.directives import Code, Directive, Group, Part, nested, scan
from ortgate.preprocessor.tokens import lex, plain_string

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*(?:include|import)\s*([<"][^\n">]+[">])', re.MULTILINE)


class CFile(FileText):
    def __init__(self, path: str) -> None:
        data = read_bytes(path)
        refuse_utf16(path, data)
        super().__init__(
            path, data.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")
        )
        self.includes: list[str] = _INCLUDE.findall(self.text)
        self._line_numbers: dict[int, int] = {}
        """Those of the directives, by the bytes at which they start."""

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(WORD.findall(self.text))

    @cached_property
    def is_guarded(self) -> bool:
        pragmas = [part.rest for part in self.parts if isinstance(part, Directive)]
        has_code = any(isinstance(part, Code) for part in self.parts)
        groups = [part for part in self.parts if isinstance(part, Group)]
        guards = [group for group in groups if group.branches[0].guarded_name]
        return "once" in pragmas or (len(guards) == 1 and not has_code)

    @cached_property
    def parts(self) -> list[Part]:
        parts, strays = nested(self._pieces())
        for stray in strays:
            line = self.line_of(stray).number
            raise CannotCheck(f"{self.path}:{line}: #{stray.word} has no partner; correct it")
        return parts

    def line_of(self, directive: Directive) -> Line:
        return Line(self, self._line_numbers[directive.start])

    def tokens(self, code: Code, branches: Branches = ()) -> list[Token]:
        found: list[Token] = []
        for number, text in enumerate(code.text.split("\n"), code.first_line):
            if texts := lex(text):
                found += on_line(texts, Line(self, number, branches))
        return found

    def _pieces(self) -> Iterator[Code | Directive]:
        data = self.text.encode()
        directives, skipped = scan(data)
        skipped.reverse()
        number, reached = 1, 0
        for directive in (*directives, None):
            start, end = directive[:2] if directive else (len(data), len(data))
            pieces: list[bytes] = []
            while skipped and skipped[-1][0] < start:
                first, last = skipped.pop()
                pieces += data[reached:first], _simplified(data[first:last])
                reached = last
            text = b"".join((*pieces, data[reached:start])).decode()
            if text.strip(" \t\n\\"):
                yield Code(number, text)
            if directive:
                self._line_numbers[start] = number = number + text.count("\n")
                number, reached = number + data.count(b"\n", start, end), end
                yield directive


def _simplified(skipped: bytes) -> bytes:
    """Drop a comment, or put a literal on one line. Later lines keep their numbers."""
    if skipped.startswith(b"R"):
        kept = plain_string(skipped.decode()).encode()
    else:
        kept = skipped.replace(b"\\\n", b"") if skipped[0] in b"\"'" else b" "
    return kept + b"\n" * skipped.count(b"\n")
