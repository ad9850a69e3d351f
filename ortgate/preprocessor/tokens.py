"""C's tokens, and the patterns for its comments and literals."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from sys import intern

SPLICE = r"\\[ \t]*\r?\n"
"""A backslash at the end of a line, which joins the next line to it."""
BLOCK_COMMENT = r"/\*[^*]*+(?:\*(?!/)[^*]*+)*+(?:\*/)?"
COMMENT = rf"//(?:[^\n\\]++|{SPLICE}|\\)*+|{BLOCK_COMMENT}"
QUOTED = rf""""(?:[^"\\\n]++|{SPLICE}|\\.)*+"|'(?:[^'\\\n]|\\.){{1,8}}'"""
RAW_STRING = r'R"(?P<fence>[^\s()\\"]{0,16})\((?s:.*?)(?:\)(?P=fence)"|\Z)'
NESTING = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}

_TOKEN = re.compile(
    rf"(?:u8|[uUL])?(?:{QUOTED})|\.?\d(?:[eEpP][-+]|[\w.]|'\w)*|[\w$]+"
    r"|\.\.\.|->|::|##|\+\+|--|&&|\|\||<<=?|>>=?|[-+*/%&|^!=<>]=|[^\s\\]"
)
_OPERATOR_SIGNS = frozenset("+-*/%&|^!=<>.:#")
_OTHER_SIGNS = frozenset("()[]{},;?~")


@lru_cache(maxsize=4096)
def lex(text: str) -> tuple[str, ...]:
    """The tokens of text that has no comments."""
    return (*map(intern, _TOKEN.findall(text)),)


def with_offsets(data: bytes, start: int, end: int) -> list[tuple[str, int]]:
    """The tokens in a part of a file, each with the byte at which it starts."""
    text = simplified(data[start:end].decode(errors="replace"))
    code, found, reached = text.encode(), [], 0
    for token in _TOKEN.findall(text):
        reached = code.find(spelled := token.encode(), reached)
        found.append((token, start + reached))
        reached += len(spelled)
    return found


def simplified(text: str) -> str:
    """Blank the comments, and spell raw strings as plain ones. Each keeps its length if it can."""
    if "/*" not in text and "//" not in text and 'R"' not in text:
        return text
    return re.sub(f"{RAW_STRING}|{QUOTED}|{COMMENT}", _simplified_match, text)


def _simplified_match(match: re.Match[str]) -> str:
    kept = {"/": "", "R": plain_string(match[0])}.get(match[0][0], match[0])
    return kept + " " * (len(match[0].encode()) - len(kept.encode()))


def plain_string(raw: str) -> str:
    """Spell `R"(a)"` as `"a"`."""
    inside = raw.partition("(")[2].rpartition(")")[0]
    return '"' + inside.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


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
