"""Leaving out embedded data. Its syntax tree would take a hundred times its size in memory."""

from collections.abc import Iterator
from copy import copy
from typing import NamedTuple

from ortgate.bindings.sniffing import bulk_in
from ortgate.bindings.source_file import SourceFile, Span
from ortgate.place import Place


class _Cut(NamedTuple):
    """A run of numbers that was left out."""

    at: int
    """Its offset in the text that is kept."""
    size: int
    lines: int


class AbridgedFile(SourceFile):
    """A file with its long runs of numbers cut out. Places still give the real file's lines."""

    def __init__(self, path: str, data: bytes, grammar: object) -> None:
        pieces, kept, reached = [], 0, 0
        self._cuts: list[_Cut] = []
        for start, end in _whole_items(data):
            pieces.append(data[reached:start])
            kept, reached = kept + start - reached, end
            self._cuts.append(_Cut(kept, end - start, data.count(b"\n", start, end)))
        super().__init__(path, b"".join([*pieces, data[reached:]]), grammar)

    def rewritten(self, data: bytes, grammar: object = None) -> SourceFile:
        other = copy(self)
        other.__dict__ = vars(super().rewritten(data, grammar))
        return other

    def place_at(self, offset: int, literal_end: int | None = None) -> Place:
        place = super().place_at(offset, literal_end)
        before = [cut for cut in self._cuts if cut.at <= offset + self._skipped]
        if not before:
            return place
        size, lines = sum(cut.size for cut in before), sum(cut.lines for cut in before)
        span = place.span and (place.span[0] + size, place.span[1] + size)
        return place._replace(line=place.line + lines, span=span)


def _whole_items(data: bytes) -> Iterator[Span]:
    """The lines, or else the items, that can go without unbalancing what is left."""
    for start, end in bulk_in(data):
        for edge in b"\n,":
            first, last = data.find(edge, start, end), data.rfind(edge, start, end)
            if 2 * (last - first) > end - start and _is_balanced(data, first, last):
                yield first, last
                break


def _is_balanced(data: bytes, start: int, end: int) -> bool:
    def count(sign: bytes) -> int:
        # A search for one byte is many times as fast as a count.
        return data.count(sign, start, end) if data.find(sign[0], start, end) >= 0 else 0

    pairs = (b"(", b")"), (b"[", b"]"), (b"{", b"}"), (b"/*", b"*/")
    return not count(b'"') % 2 and all(count(left) == count(right) for left, right in pairs)
