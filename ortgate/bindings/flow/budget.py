"""Keeping the flow's work in proportion to the source.

Left alone it is not: calls within calls multiply, and `thing.name` on an unknown `thing` visits
every class that has a `name`. So the work is counted in steps, one for each node that is evaluated,
each value that it gives and each member that is looked up.
"""

from collections import Counter

from ortgate.bindings.nodes import Module


class Budget:
    """Each file has steps of its own, so that a costly one cannot starve the binding beside it.

    A file that has used its own takes from the spare steps, which all share.
    """

    def __init__(self, steps_per_byte: int, spare_steps: int) -> None:
        self._steps_per_byte, self._spare = steps_per_byte, spare_steps
        self._spent: Counter[Module] = Counter()

    def allows(self, file: Module) -> bool:
        return self._spare > 0 or self._left(file) > 0

    def spend(self, file: Module, steps: int) -> None:
        own = min(steps, max(self._left(file), 0))
        self._spent[file] += own
        self._spare -= steps - own

    def _left(self, file: Module) -> int:
        return self._steps_per_byte * len(file.source.written) - self._spent[file]
