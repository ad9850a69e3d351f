"""A language's spellings, and how they are filled in.

A sheet is a TOML file of templates, in which `$word` stands for another template. Its top-level
keys spell the plainest binding. A part, such as `[carrier.global]`, replaces some of them. A part
with `needs` is only chosen after one whose `gives` is the same word.
"""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

Scope = Mapping[str, Any]

_WORD = re.compile(r"\$(\w+)|\$\{(\w+)\}")
_FIRST_MARK = 0xE000
_MARK = re.compile("[\ue000-\ue0ff]")


@cache
def sheet(language: str) -> Scope:
    own = tomllib.loads((Path(__file__).parent / "spellings" / f"{language}.toml").read_text())
    base = sheet(own.get("extends", "common")) if language != "common" else {}
    return _merged(base, own)


def fill(template: str, scope: Scope) -> str:
    """A value of several lines takes the indentation of its place; an empty one leaves no line."""
    lines = []
    for line in template.rstrip("\n").split("\n"):
        indent = line[: len(line) - len(line.lstrip())]
        filled = _WORD.sub(lambda word: fill(str(scope[word[1] or word[2]]), scope), line)
        if unmarked(filled).strip() or not line:
            lines.append(re.sub(r"\n(?=.)", "\n" + indent, filled))
    return "\n".join(lines)


def marked(text: str, *numbers: int) -> str:
    """End each line with a private character for each call that the line has to do with."""
    marks = "".join(chr(_FIRST_MARK + number) for number in numbers)
    return "\n".join(line and line + marks for line in text.split("\n"))


def marks_in(line: str) -> set[int]:
    return {ord(mark) - _FIRST_MARK for mark in _MARK.findall(line)}


def unmarked(text: str) -> str:
    return _MARK.sub("", text)


def _merged(base: Scope, own: Scope) -> Scope:
    return {**base} | {
        key: _merged(base.get(key, {}), value) if isinstance(value, dict) else value
        for key, value in own.items()
    }
