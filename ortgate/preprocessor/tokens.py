"""C's tokens, and the patterns for its comments and literals."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from sys import intern

SPLICE = r"\\[ \t]*\r?\n"
"""A backslash at the end of a line, which joins the next line to it."""
COMMENT = rf"//(?:[^\n\\]++|{SPLICE}|\\)*+|/\*(?s:.*?)(?:\*/|\Z)"
QUOTED = rf""""(?:[^"\\\n]++|{SPLICE}|\\.)*+"|'(?:[^'\\\n]|\\.){{1,8}}'"""
RAW_STRING = r'R"(?P<fence>[^\s()\\"]{0,16})\((?s:.*?)(?:\)(?P=fence)"|\Z)'
NESTING = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}

_TOKEN = (
    rf"(?:u8|[uUL])?(?:{QUOTED})|\.?\d(?:[eEpP][-+]|[\w.]|'\w)*|[\w$]+"
    r"|\.\.\.|->|::|##|\+\+|--|&&|\|\||<<=?|>>=?|[-+*/%&|^!=<>]=|[^\s\\]"
)
_TOKENS = re.compile(_TOKEN)
_OPERATOR_SIGNS = frozenset("+-*/%&|^!=<>.:#")
_OTHER_SIGNS = frozenset("()[]{},;?~")


@lru_cache(maxsize=4096)
def lex(text: str) -> tuple[str, ...]:
    """The tokens of text that has no comments."""
    return (*map(intern, _TOKENS.findall(text)),)


def with_offsets(data: bytes, start: int, end: int) -> list[tuple[str, int]]:
    """The tokens in a part of a file, each with the byte at which it starts."""
    # In Latin-1, each byte is one character.
    text = data[start:end].decode("latin-1")
    found = re.finditer(
        rf"(?a)({COMMENT})|{RAW_STRING}|[\w$]*[\x80-\xff][\w$\x80-\xff]*|{_TOKEN}", text
    )
    return [
        (token[0].encode("latin-1").decode(errors="replace"), start + token.start())
        for token in found
        if not token[1]
    ]


def texts_of(tokens: Iterable[tuple[str, object]]) -> list[str]:
    return [text for text, _ in tokens]


def spaced(texts: Iterable[str]) -> list[str]:
    """Put a space before each token that would fuse with the one before it: `int x`, `- -1`."""
    pieces, before = [], "("
    for text in texts:
        are_operators = before[-1] in _OPERATOR_SIGNS, text[0] in _OPERATOR_SIGNS
        may_fuse = before not in _OTHER_SIGNS and text not in _OTHER_SIGNS
        pieces.append(f" {text}" if may_fuse and are_operators[0] == are_operators[1] else text)
        before = text
    return pieces


def is_word(text: str) -> bool:
    return text.replace("$", "_").isidentifier()


def closing(texts: Sequence[str], opening: int) -> int:
    """Return the index of the bracket that closes the one at `opening`, or the length."""
    start = texts[opening]
    end, depth = {"(": ")", "[": "]", "{": "}"}[start], 0
    for index in range(opening, len(texts)):
        if (text := texts[index]) == start:
            depth += 1
        elif text == end and not (depth := depth - 1):
            return index
    return len(texts)
