"""Splitting a file into tokens. Pygments finds comments and strings; a pattern does the rest."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from itertools import groupby, islice, takewhile
from typing import Any, Literal, NamedTuple

from pygments.token import Comment, String

from ortgate.bindings.source_file import SourceFile, Span
from ortgate.bindings.tokens.lexers import C_LIKE, MAX_BYTES, lexer_of

Kind = Literal["name", "quoted", "string", "number", "mark", "directive"]

_NAME = r"[^\W\d]\w*(?:-[^\W\d]\w*)*"
_TOKEN = re.compile(
    rf"""(?P<number>16\#[\da-fA-F_]+\#|(?:\$|&H|\#x)\d[\da-fA-F]*\b|\d\w*(?:\.\d\w*|'\w+|%|&)?)
    |(?P<name>{_NAME})
    |(?P<mark>\.\.[.<]?|:=|::|=>|->|<-|<<|[=!<>/~+]=|[$%@&][.!]|\S)""",
    re.VERBOSE,
)
# A name in quotes, or a symbol such as Lisp's `:run`.
_QUOTED = re.compile(rf"""[a-z]?["']({_NAME})["']|[#:'`]+({_NAME})`?|({_NAME}):?""")
_DIRECTIVE = re.compile(r"(?i)(?:\{\$|\{%|#)\s*(?:if|el|end|i\b|include)")
_WORD_LIST = re.compile(r"qw\s*\W[\w\s]*\W")


class Token(NamedTuple):
    """A word, a number, a string or a punctuation mark, and where it starts."""

    kind: Kind
    text: str
    """For a name, with underscores for hyphens; for a quoted name, without the quotes."""
    at: int
    line: int
    column: int

    @property
    def is_name(self) -> bool:
        return self.kind in ("name", "quoted")


class LexedFile(SourceFile):
    """A file's tokens and comments."""

    def __init__(self, path: str, data: bytes) -> None:
        super().__init__(path, data if len(data) <= MAX_BYTES else b"", None)
        self.tokens: list[Token] = []
        self._comments: list[Span] = []
        # In Latin-1, the offset of a character is that of its byte.
        text = self.written.decode("latin-1").replace("\r\n", " \n")
        self._lex(text + "\n", 0, lexer_of(path) or C_LIKE)

    def comments_in(self, start: int, end: int) -> Iterator[Span]:
        first = bisect_right(self._comments, start, key=lambda span: span[1])
        return takewhile(lambda span: span[0] < end, islice(self._comments, first, None))

    def is_in_comment(self, offset: int) -> bool:
        return any(self.comments_in(offset, offset + 1))

    def is_in_string(self, start: int, end: int) -> bool:
        before = bisect_right(self.tokens, start, key=lambda token: token.at)
        return before > 0 and self.tokens[before - 1].kind == "string"

    def syntax_errors(self, below: object = None) -> Iterator[Any]:
        return iter(())

    def _lex(self, text: str, start: int, lexer: str) -> None:
        for kind, at, part in _parts(text, lexer):
            at += start
            if kind == "code":
                self._add_code(part, at)
            elif kind == "string":
                self._add_string(part, at)
            elif _DIRECTIVE.match(part) and (kind == "directive" or part[0] == "{"):
                self._add("directive", part, at)
            elif kind == "directive":
                self._add_code(part, at)
            else:
                self._comments.append(
                    (at + len(part) - len(part.lstrip()), at + len(part.rstrip()))
                )

    def _add_code(self, code: str, at: int) -> None:
        for found in _TOKEN.finditer(code):
            if found["name"]:
                self._add("name", found[0].replace("-", "_"), at + found.start())
            else:
                self._add("number" if found["number"] else "mark", found[0], at + found.start())

    def _add_string(self, string: str, at: int) -> None:
        if found := _QUOTED.fullmatch(string.strip()):
            name = found[found.lastindex or 0].replace("-", "_")
            self._add("quoted" if found[1] else "name", name, at)
        elif any(token.text == "cdef" for token in self.tokens[-2:]):
            # LuaJIT declares its types in a string of C.
            inner = string.lstrip("[=\"'")
            self._lex(inner.rstrip("]=\"'") + "\n", at + len(string) - len(inner), C_LIKE)
        elif _WORD_LIST.fullmatch(string):
            self._add("mark", "(", at)
            for word in list(re.finditer(r"\w+", string))[1:]:
                self._add("quoted", word[0], at + word.start())
                self._add("mark", ",", at + word.end())
            self._add("mark", ")", at + len(string) - 1)
        else:
            self._add("string", string, at)

    def _add(self, kind: Kind, text: str, at: int) -> None:
        line = self.line_of(at)
        self.tokens.append(Token(kind, text, at, line, at - self.line_span(line)[0]))


def _parts(text: str, lexer: str) -> Iterator[tuple[str, int, str]]:
    """Runs of code, comment, string and directive, each with its offset."""
    at = 0
    for kind, run in groupby(_classified(text, lexer), key=lambda piece: piece[0]):
        part = "".join(piece for _, piece in run)
        yield kind, at, part
        at += len(part)


def _classified(text: str, lexer: str) -> Iterator[tuple[str, str]]:
    module, _, name = lexer.partition(".")
    lexing = getattr(import_module(f"pygments.lexers.{module}"), name)()
    # A lexer may take `{.` for the start of a Nim pragma, miss its end, and call the rest a string.
    text = text.replace("{.", "{ ")
    at = 0
    # The offsets that lexers give are not reliable, and a few drop white space.
    for _, kind, part in lexing.get_tokens_unprocessed(text):
        if (found := text.find(part, at)) < 0:
            continue
        if found > at:
            yield "code", text[at:found]
        at = found + len(part)
        if part or _class_of(kind) in ("directive", "comment"):
            yield _class_of(kind), part
    yield "code", text[at:]


@cache
def _class_of(kind: tuple[str, ...]) -> str:
    if kind in Comment.Preproc or kind in Comment.PreprocFile:
        return "directive"
    if kind in Comment or kind in String.Doc:
        return "comment"
    return "string" if kind in String else "code"
