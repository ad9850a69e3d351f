"""Which unit? What a family's numbers count, where no read says so."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ortgate.bindings.ledger.build_facts import bears_out
from ortgate.bindings.ledger.rows import Family, Row
from ortgate.bindings.ledger.verdicts import Rule, Verdict
from ortgate.bindings.names import OFFSET_WORDS, SLOT_WORDS

_NARROW_POINTER = 4


class Unit(NamedTuple):
    """A number n stands for byte `n * scale + shift`."""

    scale: int
    is_known: bool = True
    shift: int = 0
    rule: str = ""
    """The rule that chose it, if the source does not state it."""


class Counts:
    """Some numbers, and those among them that are right when they are counted in each way."""

    def __init__(
        self,
        family: Family,
        rows: Sequence[tuple[Row, int]],
        size: int,
        may_hold: Callable[[Row, int], bool],
    ) -> None:
        def right(step: int, first: int = 0) -> list[int]:
            whole = ((row, number) for row, number in rows if number and not number % step)
            return [number for row, number in whole if may_hold(row, number // step - first)]

        self.family, self.size, self.count = family, size, len(rows)
        self.as_slots, self.as_bytes = right(1), right(size)
        self._as_narrow = right(_NARROW_POINTER)
        self._from_one = right(1, first=1) if family.module.may_count_from_one else []
        self.says_slots = not family.marks.isdisjoint(SLOT_WORDS - OFFSET_WORDS)
        self.are_multiples = 2 * sum(not number % size for _, number in rows) > len(rows)

    def _fit_best(self, right: Sequence[int]) -> bool:
        return len(right) > max(len(self.as_slots), len(self.as_bytes), self.count // 2)

    def from_one(self) -> Unit | None:
        fits = self._fit_best(self._from_one) and len(self._from_one) > 1
        return Unit(self.size, False, -self.size) if fits else None

    def narrow_bytes(self) -> Unit | None:
        """`OFFSET_RUN = 36` counts 4-byte pointers. That is right only if a name says `32`."""
        block = self.family.block
        is_meant = "32" in "".join((*self.family.marks, *(block.titles[:1] if block else ())))
        scale = self.size // _NARROW_POINTER if is_meant else 1
        return Unit(scale, False) if self._fit_best(self._as_narrow) else None

    def in_bytes(self) -> Unit | None:
        if self.says_slots:
            is_likely = len(self.as_bytes) > 1
        else:
            is_likely = bool(self.as_bytes or self.count > 1 or self.family.marks & OFFSET_WORDS)
        fits = is_likely and self.are_multiples and len(self.as_bytes) >= len(self.as_slots)
        return Unit(1, bears_out(self.as_bytes)) if fits else None

    def in_slots(self) -> Unit:
        is_known = self.says_slots or bears_out(self.as_slots) or not self.are_multiples
        return Unit(self.size, is_known)


FROM_ONE = "counted-from-one"
WHICH_UNIT = Verdict[Counts](
    Rule(FROM_ONE, "local slots = { CreateEnv = 4, CreateSession = 8 }", Counts.from_one),
    Rule("four-byte-offsets", "OFFSET_CREATE_ENV = 12; OFFSET_RUN = 36", Counts.narrow_bytes),
    Rule("byte-offsets", "OFFSET_CREATE_ENV = 24; OFFSET_RUN = 80", Counts.in_bytes),
    Rule("slot-numbers", "SLOT_CREATE_ENV = 3; SLOT_RUN = 10", Counts.in_slots),
)
