"""A rough tokeniser for all languages at once. It shares nothing with ortgate's readers."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import PurePath
from typing import NamedTuple

_C = r"//[^\n]*|/\*.*?\*/"
_HASH = r"\#[^\n]*"
_DIRECTIVE = r"|^[ \t]*\#[ \t]*(?:if|el|end|include|pragma|region)[^\n]*"
_COMMENTS_BY_SUFFIXES = {
    ".c .h .cc .cpp .cxx .hh .hpp .hxx .inc .inl .cs": _C + _DIRECTIVE,
    ".dart .go .java .kt .kts .rs .zig .js .mjs .cjs .ts .mts .cts": _C,
    ".php": f"{_C}|{_HASH}",
    ".py": _HASH,
    ".rb": rf"^=begin.*?^=end|{_HASH}",
    ".jl": rf"\#=.*?=\#|{_HASH}",
    ".hs .hsc": r"--[^\n]*|\{-.*?-\}" + _DIRECTIVE,
}
COMMENTS = {suffix: form for key, form in _COMMENTS_BY_SUFFIXES.items() for suffix in key.split()}
_SINGLE_QUOTED_STRINGS = {".php", ".py", ".rb", ".dart", ".js", ".mjs", ".cjs", ".ts", ".mts"}
_EMBEDS_C = {".php", ".py"}
_C_DECLARATION = re.compile(r"^\s*(?:typedef|struct|enum)\b[^\n]*[{;]", re.MULTILINE)
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
TOP = -1
"""The parent of a token that is inside no bracket."""


class Token(NamedTuple):
    kind: str
    """name, number, string or sign. A string of one identifier, such as "Run", is a name."""
    text: str
    start: int
    end: int
    line: int


class Code:
    """A file's tokens without its comments, and how its brackets nest."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.suffix = PurePath(path).suffix
        self.source = text
        self.tokens = list(_scan(text, 0, len(text), self.suffix))
        self.closer: dict[int, int] = {}
        self._pair_brackets()
        self.parent: list[int] = []
        """For each token, the bracket that it is in. A closer is outside its own bracket."""
        inside = [TOP]
        for index in range(len(self.tokens)):
            if self.closer.get(inside[-1]) == index:
                inside.pop()
            self.parent.append(inside[-1])
            if index in self.closer:
                inside.append(index)

    def text(self, index: int) -> str:
        return self.tokens[index].text if 0 <= index < len(self.tokens) else ""

    def starts_line(self, index: int) -> bool:
        is_inner = 0 < index < len(self.tokens)
        return not is_inner or self.tokens[index - 1].line != self.tokens[index].line

    def line_of(self, index: int) -> range:
        """The tokens on the same line as this one."""
        start, stop = index, index + 1
        while not self.starts_line(start):
            start -= 1
        while not self.starts_line(stop):
            stop += 1
        return range(start, stop)

    def siblings(self, index: int) -> Iterator[int]:
        """This token and those after it in the same bracket, passing over inner brackets."""
        stop = self.closer.get(self.parent[index], len(self.tokens))
        while index < stop:
            yield index
            index = self.closer.get(index, index + 1)

    def split(self, opener: int, separator: str) -> list[range]:
        """The items between a pair of brackets."""
        cuts = [index for index in self.siblings(opener + 1) if self.text(index) == separator]
        cuts = [opener, *(cut for cut in cuts if self.parent[cut] == opener), self.closer[opener]]
        return [range(start + 1, end) for start, end in pairwise(cuts) if end > start + 1]

    def _pair_brackets(self) -> None:
        """`<` is a bracket where it touches what it follows, and a `>` closes it in time."""
        opened: list[int] = []
        for index, token in enumerate(self.tokens):
            if token.text in (")", "]", "}", ";", "{"):
                while opened and self.text(opened[-1]) == "<":
                    opened.pop()
            if opened and _CLOSERS[self.text(opened[-1])] == token.text:
                self.closer[opened.pop()] = index
            elif token.text in _CLOSERS:
                is_comparison = token.text == "<" and self.source[token.start - 1].isspace()
                if not is_comparison:
                    opened.append(index)


def _scan(text: str, start: int, stop: int, suffix: str) -> Iterator[Token]:
    line, counted = 1, 0
    for match in _pattern(suffix).finditer(text, start, stop):
        kind, found = match.lastgroup or "", match[0]
        line, counted = line + text.count("\n", counted, match.start()), match.start()
        if kind == "string" and suffix in _EMBEDS_C and _is_c_source(text, match):
            quotes = len(found) - len(found.lstrip(found[0]))
            yield from _scan(text, match.start() + quotes, match.end() - quotes, ".c")
        elif kind == "string" and found[1:-1].isidentifier():
            yield Token("name", found[1:-1], *match.span(), line)
        elif kind != "comment":
            yield Token(kind, found, *match.span(), line)


def _is_c_source(text: str, string: re.Match[str]) -> bool:
    """C declarations that are passed or assigned, as cffi takes them. A docstring is neither."""
    before = text[max(0, string.start() - 80) : string.start()].rstrip("r").rstrip()
    return before.endswith(("(", "=")) and bool(_C_DECLARATION.search(string[0].strip("'\"")))


@cache
def _pattern(suffix: str) -> re.Pattern[str]:
    strings = [r'""".*?"""', r'"(?:\\.|[^"\\])*"', r"'(?:\\.[^'\n]{0,8}|[^'\\\n])'"]
    if suffix in _SINGLE_QUOTED_STRINGS:
        strings[2:] = ["'''.*?'''", r"'(?:\\.|[^'\\])*'"]
    if suffix in (".go", ".js", ".mjs", ".cjs", ".ts", ".mts"):
        strings.append("`[^`]*`")
    kinds = {
        "comment": COMMENTS[suffix],
        "string": "|".join(strings),
        "name": r"[^\W\d]\w*",
        "number": r"\d\w*(?:\.\d\w*)*",
        "sign": r"->|=>|::|[=!<:]=|(?<=\s)>=|<<|\S",
    }
    pattern = "|".join(f"(?P<{kind}>{form})" for kind, form in kinds.items())
    return re.compile(pattern, re.DOTALL | re.MULTILINE)
