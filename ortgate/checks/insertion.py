"""The lines that a mirror lacks, written like its own placeholders."""

import re
from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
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


def insertion_for(
    pin: MirrorPin, members: Sequence[str], following: MirrorEntry, typed: Container[str]
) -> Insertion | None:
    """None unless two placeholders agree on a style, and the field before the gap is one line.

    `typed` are the members that have a real signature, which would be wrong for any other.
    """
    earlier = pin.entries[: pin.entries.index(following)]
    if not earlier or earlier[-1].place.path != following.place.path:
        return None
    placeholders = (entry for entry in pin.entries if entry.member not in typed)
    by_style = Counter(style for entry in placeholders for style in _styles(entry))
    style = max(by_style, key=by_style.__getitem__, default=None)
    previous = earlier[-1].place
    if style is None or by_style[style] < 2 or previous.line >= following.place.line:
        return None
    code = _code(earlier[-1])
    if not _is_whole(code) or _separator(code) != _separator(style.after):
        return None
    return Insertion(previous.line, tuple(map(style.line, members)))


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
