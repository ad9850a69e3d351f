"""The lines that a mirror lacks, written like its own placeholders."""

import re
from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ortgate.bindings.pins import MirrorEntry, MirrorPin
from ortgate.report.model import Insertion

_TRAILING_COMMENT = re.compile(r"\s+(?://|/\*|#|--)\s.*|//.*")
_WORD_START = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_CASES: tuple[Callable[[str], str], ...] = (
    lambda name: name,
    lambda name: name[0].lower() + name[1:],
    lambda name: _WORD_START.sub("_", name).lower(),
    lambda name: _WORD_START.sub("_", name).upper(),
)


class _Style(NamedTuple):
    """A field's line is `before`, a member's name in one of the cases, and `after`."""

    before: str
    case: int
    after: str

    def line(self, member: str) -> str:
        return self.before + _CASES[self.case](member) + self.after


class Placeholders:
    """How one mirror writes them. `typed` are the members that have a real signature instead."""

    def __init__(self, pin: MirrorPin, typed: Container[str]) -> None:
        self._before = {later: earlier for earlier, later in pairwise(pin.entries)}
        untyped = (entry for entry in pin.entries if entry.member not in typed)
        usual = Counter(style for entry in untyped for style in _styles(entry)).most_common(1)
        self._style = next((style for style, times in usual if times > 1), None)

    def insertion(self, members: Sequence[str], following: MirrorEntry) -> Insertion | None:
        """None unless two agree on a style, and the field before the gap is one line."""
        style, previous = self._style, self._before.get(following)
        if not (style and previous) or previous.place.path != following.place.path:
            return None
        code, line = _code(previous), previous.place.line
        is_alike = _is_whole(code) and _separator(code) == _separator(style.after)
        if not is_alike or line >= following.place.line:
            return None
        return Insertion(line, tuple(map(style.line, members)))


def _styles(entry: MirrorEntry) -> Iterator[_Style]:
    code = _code(entry)
    if not entry.member or entry.length != 1 or entry.place.skipped or not _is_whole(code):
        return
    for position, case in enumerate(_CASES):
        if code.count(name := case(entry.member)) == 1 and name in entry.spelled:
            before, _, after = code.partition(name)
            # gofmt aligns the types, so the number of spaces differs from line to line.
            yield _Style(before, position, re.sub(r"(\s)\s+", r"\1", after))


def _code(entry: MirrorEntry) -> str:
    return _TRAILING_COMMENT.sub("", entry.place.text).rstrip()


def _is_whole(code: str) -> bool:
    return all(code.count(opener) == code.count(closer) for opener, closer in ("()", "[]", "{}"))


def _separator(code: str) -> str:
    return code[-1] if code.endswith((",", ";")) else ""
