"""The conditionally compiled parts of a file."""

from bisect import bisect_right
from collections.abc import Iterable

from ortgate.bindings import nodes
from ortgate.bindings.nodes import Node


class Regions:
    """Finds the conditionally compiled regions that hold a byte."""

    def __init__(self, regions: Iterable[nodes.Region]) -> None:
        self._sorted = sorted(regions, key=lambda region: (region.start, -region.end))
        self._starts = [region.start for region in self._sorted]
        self._outer: list[int] = []
        for position, region in enumerate(self._sorted):
            self._outer.append(self._holding(position - 1, region.start))

    def _holding(self, position: int, at: int) -> int:
        while position >= 0 and self._sorted[position].end <= at:
            position = self._outer[position]
        return position

    def innermost(self, at: int) -> int:
        """The position of the region, or -1 if there is none."""
        return self._holding(bisect_right(self._starts, at) - 1, at)

    def __getitem__(self, position: int) -> tuple[Node, int]:
        """A region's condition, and the position of the region around it."""
        return self._sorted[position].condition, self._outer[position]
