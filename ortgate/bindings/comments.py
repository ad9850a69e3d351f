"""The comments that stand with a number, and the upstream names that they give it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ortgate.bindings.names import AFFIXES, Vocabulary, words
from ortgate.bindings.nodes import Module
from ortgate.bindings.site import Site

_IDENTIFIER = re.compile(r"[A-Za-z_]\w*")
# What may stand before the name in a label: `slot 9: OrtStatus* Run(...)`.
_LEADING_WORDS = AFFIXES | {"status", "void", "const", "char"}
# What may follow it: `Run(` or `Run:`, and after `CreateEnv` anything but more prose.
_AFTER_ONE_WORD = r"[ \t]*(?:[(*=:\[\n]|$)"
_AFTER_SEVERAL_WORDS = r"\b(?! +(?!slot|index)[a-z])"
# Minified code is all one line.
_MAX_LINE_BYTES = 2000


class Comment(NamedTuple):
    """A comment's text, and the bytes of the file that it takes."""

    start: int
    end: int
    text: str


def on_line(module: Module, line: int) -> list[Comment]:
    start, end = module.source.line_span(line)
    return _within(module, start, min(end, start + _MAX_LINE_BYTES))


def _within(module: Module, start: int, end: int) -> list[Comment]:
    sources = (*module.embedded, module.source)
    spans = sorted({span for source in sources for span in source.comments_in(start, end)})
    written = module.source.written
    return [Comment(*span, written[slice(*span)].decode(errors="replace")) for span in spans]


def is_comment(module: Module, offset: int) -> bool:
    return any(source.is_in_comment(offset) for source in (*module.embedded, module.source))


def beside(site: Site, statement: int) -> Iterator[str]:
    """The comments of a number, nearest first: on its line, and then above its statement."""
    module, data = site.module, site.module.source.written
    line = module.source.line_of(site.at)
    line_end = module.source.line_span(line)[1]
    listed = on_line(module, line)
    for comment in listed:
        rest = data[comment.end : line_end].strip()
        is_leading = bool(rest) and rest[:1] not in b",;)]}"
        if comment.start > site.at and not is_leading:
            # In `a = 1, b = 2 // note` and `f(1); g(2); // note`, the comment is about the 2.
            later = rb"(?:;|,\s*\w+\s*=)[^;]*\d"
            yield from [comment.text] * (not re.search(later, data[site.at : comment.start]))
            break
    before = [comment for comment in listed if comment.end <= site.at]
    if before and not re.search(rb"[;,]|\b\d", data[before[-1].end : site.at]):
        yield before[-1].text
    for first in dict.fromkeys((line, module.source.line_of(statement))):
        if text := above(module, first):
            yield text


def on_argument(site: Site, end: int) -> Iterator[str]:
    """The comment right after a literal or right before it, with no other argument between."""
    data = site.module.source.written
    for comment in on_line(site.module, site.module.source.line_of(site.at)):
        is_after = comment.start >= end and not data[end : comment.start].strip(b" \t,);")
        if is_after or (comment.end <= site.at and not data[comment.end : site.at].strip()):
            yield comment.text


def above(module: Module, line: int) -> str:
    """The comment directly above a line, if no code shares its lines."""
    texts: list[str] = []
    while line > 1:
        start, end = module.source.line_span(line - 1)
        indent = re.compile(rb"[ \t]*").match(module.source.written, start)
        first = indent.end() if indent else start
        comment = next(iter(_within(module, first, min(first + 2, end))), None)
        if not comment or comment.start > first or module.source.written[comment.end : end].strip():
            break
        texts.insert(0, comment.text)
        line = module.source.line_of(comment.start)
    return "\n".join(texts)


def heading(site: Site) -> str:
    """The comment above a constant, or above the line that opens its block."""
    source = site.module.source
    line = source.line_of(site.at)
    before = source.written[slice(*source.line_span(max(line - 1, 1)))].strip()
    is_opener = before.endswith((b"(", b"{", b"]", b":")) or before.startswith(b"@")
    return above(site.module, line) or (above(site.module, line - 1) if is_opener else "")


def label_of(site: Site, names: Vocabulary, statement: int | None = None) -> str:
    """The member that a number's comments are a label for, if any."""
    found = (label_in(comment, names) for comment in beside(site, statement or site.at))
    return next(filter(None, found), "") if site.at >= 0 else ""


def identifiers(comment: str) -> list[str]:
    return _IDENTIFIER.findall(comment)


def cited(comment: str, names: Vocabulary) -> list[str]:
    """The members that a comment spells as upstream does."""
    found = (name for name in identifiers(comment) if name in names.members_spelled(name).values())
    return list(dict.fromkeys(found))


def label_in(comment: str, names: Vocabulary) -> str:
    """The member that a comment is a label for: `// 9: Run`, but not `// Run it twice`."""
    if len(found := cited(comment, names)) != 1:
        return ""
    listed = identifiers(comment)
    lead = {word for name in listed[: listed.index(found[0])] for word in words(name)}
    ending = _AFTER_ONE_WORD if len(words(found[0])) == 1 else _AFTER_SEVERAL_WORDS
    return found[0] if lead <= _LEADING_WORDS and re.search(found[0] + ending, comment) else ""
