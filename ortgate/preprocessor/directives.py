"""Finding a file's directives, and nesting them by `#if`. C# and Haskell have them too."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ortgate.preprocessor.tokens import (
    BLOCK_COMMENT,
    COMMENT,
    QUOTED,
    RAW_STRING,
    SPLICE,
    lex,
    simplified,
)

OPENING = ("if", "ifdef", "ifndef")
CONDITIONAL = (*OPENING, "elif", "elifdef", "elifndef", "else", "endif")

_DIRECTIVE = (
    rf"\n(?P<before>(?:[ \t]*+{BLOCK_COMMENT})*+)[ \t\f]*+#[ \t]*+(?P<word>\w*+)"
    rf"""(?P<rest>(?:[^\n\\/"']++|{SPLICE}|{COMMENT}|{QUOTED}|[^\n])*+)"""
)
# In each language, what may hold a line that only looks like a directive.
_SKIPPED = {
    "c": f"{RAW_STRING}|{COMMENT}",
    "csharp": r'"(?P<fence>""++)(?s:.*?)(?:"(?P=fence)|\Z)|@\$?"(?:[^"]|"")*+"'
    rf"|//[^\n]*+|{BLOCK_COMMENT}",
    "haskell": r"--[^\n]*+|\{-(?!#)(?s:.*?)(?:-\}|\Z)",
}


class Directive(NamedTuple):
    """One line such as `#ifdef _WIN32`, whose `word` is "ifdef"."""

    start: int
    end: int
    word: str
    rest: str
    """Without comments and line continuations."""


class Code(NamedTuple):
    """The lines between two directives."""

    first_line: int
    text: str


class Branch(NamedTuple):
    condition: Directive
    parts: list["Part"]

    @property
    def guarded_name(self) -> str:
        """The X of `#ifndef X`, `#define X`, which starts an include guard or a default."""
        first = next(iter(self.parts), None)
        if not isinstance(first, Directive) or first.word != "define":
            return ""
        name = "".join(lex(first.rest)[:1])
        tested = [text for text in condition_of(self.condition) if text not in "()"]
        return (
            name if self.condition.word in OPENING and tested == ["!", f"defined({name})"] else ""
        )


class Group:
    """All from an `#if` to its `#endif`."""

    def __init__(self, first: Branch) -> None:
        self.branches = [first]
        self.endif: Directive | None = None


Part = Code | Directive | Group


def scan(data: bytes, language: str = "c") -> tuple[list[Directive], list[tuple[int, int]]]:
    """The directives, and the spans of the comments and literals between them."""
    pattern = f"{_DIRECTIVE}|{_SKIPPED[language]}|{QUOTED}".encode()
    directives, skipped = [], []
    # A pattern that starts with `\n` is searched many times as fast as one that starts with `^`.
    for match in re.finditer(pattern, b"\n" + data):
        start, end = match.start() - 1, match.end() - 1
        if match["word"] is None:
            skipped.append((start, end))
            continue
        after_comments = match.end("before") - 1
        if match["before"]:
            skipped.append((start + 1, after_comments))
        rest = match["rest"].decode(errors="replace")
        rest = simplified(re.sub(SPLICE, "", rest) if "\\" in rest else rest).strip()
        directives.append(Directive(after_comments, end, match["word"].decode(), rest))
    return directives, skipped


def nested(pieces: Iterable[Code | Directive]) -> tuple[list[Part], list[Directive]]:
    """Put each piece in its branch. Also return the conditional directives with no partner."""
    outermost: list[Part] = []
    unclosed: list[Group] = []
    strays: list[Directive] = []
    for piece in pieces:
        parts = unclosed[-1].branches[-1].parts if unclosed else outermost
        if isinstance(piece, Code) or piece.word not in CONDITIONAL:
            parts.append(piece)
        elif piece.word in OPENING:
            unclosed.append(Group(Branch(piece, [])))
            parts.append(unclosed[-1])
        elif not unclosed:
            strays.append(piece)
        elif piece.word == "endif":
            unclosed.pop().endif = piece
        else:
            unclosed[-1].branches.append(Branch(piece, []))
    return outermost, strays + [group.branches[0].condition for group in reversed(unclosed)]


def condition_of(directive: Directive) -> list[str]:
    """The tokens that a branch tests. `#ifndef X` gives `!` and the one token `defined(X)`."""
    if directive.word == "else":
        return ["1"]
    texts = list(lex(directive.rest))
    if directive.word.endswith("def"):
        texts = ["!"] * directive.word.endswith("ndef") + ["defined", *texts[:1]]
    while "defined" in texts:
        start = texts.index("defined")
        end = start + (4 if texts[start + 1 : start + 2] == ["("] else 2)
        texts[start:end] = [f"defined({''.join(texts[start + 1 : end]).strip('()')})"]
    return texts


def name_tested_by(text: str) -> str | None:
    """The X of the token `defined(X)`."""
    return text[len("defined(") : -1] if text.startswith("defined(") else None
