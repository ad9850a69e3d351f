"""Lining a mirrored table up with the real one."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ortgate.bindings.pins import MirrorEntry


class Difference(NamedTuple):
    """Where a mirror and the real table disagree: what each has between two matching fields."""

    entries: Sequence[MirrorEntry]
    members: range
    """The real slots."""
    following: MirrorEntry | None
    """The matching field after it. None at the end of the mirror."""

    @property
    def length(self) -> int:
        return sum(entry.length for entry in self.entries)


def stretches(entries: Sequence[MirrorEntry], slots: Mapping[str, int]) -> Iterator[Difference]:
    """Each place where a mirror differs from the table. `slots` gives each member's real slot."""
    position, slot = 0, 0
    for anchor in _anchors(entries, slots):
        real = slots[entries[anchor].member or ""]
        if anchor > position or real > slot:
            yield Difference(entries[position:anchor], range(slot, real), entries[anchor])
        position, slot = anchor + 1, real + 1
    if position < len(entries):
        yield Difference(entries[position:], range(slot, max(slots.values(), default=-1) + 1), None)


def _anchors(entries: Sequence[MirrorEntry], slots: Mapping[str, int]) -> list[int]:
    """The positions of the longest run of fields, gaps allowed, that is in upstream's order."""
    members = (entry.member or "" for entry in entries)
    known = [(at, slots[member]) for at, member in enumerate(members) if member in slots]
    ends: list[int] = []
    last: list[int] = []
    before: dict[int, int | None] = {}
    for at, slot in known:
        length = bisect_left(ends, slot)
        if ends[length : length + 1] == [slot] and entries[at].slot != slot:
            # Of two fields with one name, keep the first, unless the second is at the right slot.
            continue
        before[at] = last[length - 1] if length else None
        ends[length : length + 1], last[length : length + 1] = [slot], [at]
    chain: list[int] = []
    link = last[-1] if last else None
    while link is not None:
        chain.append(link)
        link = before[link]
    chain.reverse()
    # Of two neighbours that changed places, neither is in order.
    real, kept = dict(known), set(chain)
    strays = {at: slot for at, slot in known if at not in kept}
    return [at for at in chain if all(strays.get(at + by) != real[at] - by for by in (-1, 1))]
