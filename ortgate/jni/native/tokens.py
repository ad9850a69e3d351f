"""C tokens with the lines that they came from, and what is read from them without a grammar."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import repeat
from typing import NamedTuple

from ortgate.place import MAX_SHOWN_BYTES, Place
from ortgate.preprocessor.tokens import NESTING, closing, texts_of


class IfBranch(NamedTuple):
    group: int
    """The byte at which the `#if` line ends."""
    position: int
    """0 for the `#if` itself, 1 for the first `#elif` or `#else`, and so on."""


Branches = tuple[IfBranch, ...]
"""The `#if` branches around a line that depend on the build, the outermost first."""


class FileText:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")


class Line(NamedTuple):
    file: FileText
    number: int
    branches: Branches = ()

    @property
    def place(self) -> Place:
        shown = self.file.lines[self.number - 1][:MAX_SHOWN_BYTES].rstrip()
        return Place(self.file.path, self.number, shown)


Token = tuple[str, Line]

WORD = re.compile(r"(?:[^\W\d]|\$)[\w$]*")

_ESCAPE = re.compile(rb"\\(?:x([0-9a-fA-F]{1,2})|([0-7]{1,3})|u([0-9a-fA-F]{4})|(.))")


def on_line(texts: Sequence[str], line: Line) -> Iterator[Token]:
    return zip(texts, repeat(line))


def top_level(texts: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Yield what is outside brackets and template arguments, and each opening bracket."""
    index = angles = 0
    while index < len(texts):
        text = texts[index]
        if (
            text == "<"
            and texts[index - 1] != "operator"
            and {">", ">>"} & {*texts[index : index + 60]}
        ):
            angles += 1
        elif angles and text in (">", ">>"):
            angles = max(0, angles - len(text))
        elif not angles:
            yield index, text
        index = closing(texts, index) + 1 if NESTING.get(text) == 1 else index + 1


def split_at_commas(tokens: Sequence[Token]) -> list[Sequence[Token]]:
    commas = [index for index, text in top_level(texts_of(tokens)) if text == ","]
    bounds = zip([-1, *commas], [*commas, len(tokens)], strict=True)
    return [tokens[start + 1 : end] for start, end in bounds] if tokens else []


def string_value(literal: str) -> str:
    def unescaped(match: re.Match[bytes]) -> bytes:
        hexadecimal, octal, universal, other = match.groups()
        if universal:
            return chr(int(universal, 16)).encode(errors="replace")
        if other:
            return {b"n": b"\n", b"t": b"\t"}.get(other, other)
        return bytes([int(hexadecimal, 16) if hexadecimal else int(octal, 8) & 0xFF])

    inside = literal.partition('"')[2][:-1]
    return _ESCAPE.sub(unescaped, inside.encode()).decode(errors="replace").partition("\0")[0]
