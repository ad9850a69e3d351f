"""The grammar of `#if` expressions, and C's operators on integers."""

import operator
import re
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from ortgate.preprocessor.tokens import is_word

T = TypeVar("T")


def _quotient(left: int, right: int) -> int:
    """C rounds towards zero."""
    return right and abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


_BY_PRECEDENCE: list[dict[str, Callable[[int, int], int]]] = [
    {"||": lambda a, b: bool(a or b)},
    {"&&": lambda a, b: bool(a and b)},
    {"|": operator.or_},
    {"^": operator.xor},
    {"&": operator.and_},
    {"==": operator.eq, "!=": operator.ne},
    {"<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge},
    {"<<": lambda a, b: a << b % 64, ">>": lambda a, b: a >> b % 64},
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "/": _quotient, "%": lambda a, b: a - b * _quotient(a, b)},
]
_LEVELS = {sign: level for level, signs in enumerate(_BY_PRECEDENCE) for sign in signs}
_INTEGER = re.compile(r"(0[xX][0-9a-fA-F]{1,16}|0[0-7]{0,22}|[1-9][0-9]{0,19})[uUlL]*")

OPERATIONS: dict[str, Callable[[int, int], int]] = {
    sign: operation for level in _BY_PRECEDENCE for sign, operation in level.items()
}


def integer(text: str) -> int | None:
    match = _INTEGER.fullmatch(text)
    return match and int(match[1], 8 if match[1].isdigit() and text[0] == "0" else 0)


class Condition(Generic[T]):
    """Parses tokens into whatever the two functions give.

    An operand is one token, or a call such as `__has_include(<x.h>)` joined into one.
    """

    def __init__(
        self, texts: Sequence[str], operand: Callable[[str], T], operation: Callable[[str, T, T], T]
    ) -> None:
        self._pending = list(reversed(texts))
        self._operand = operand
        self._operation = operation
        self.is_well_formed = True
        self.value = self._expression(0)
        self.is_well_formed &= not self._pending

    def _next(self) -> str:
        return self._pending.pop() if self._pending else ""

    def _expression(self, lowest: int) -> T:
        left = self._unary()
        while self._pending and _LEVELS.get(self._pending[-1], -1) >= lowest:
            sign = self._next()
            left = self._operation(sign, left, self._expression(_LEVELS[sign] + 1))
        return left

    def _unary(self) -> T:
        text = self._next()
        if text == "!":
            return self._operation("==", self._unary(), self._operand("0"))
        if text in ("-", "~"):
            negated = self._operation("-", self._operand("0"), self._unary())
            return negated if text == "-" else self._operation("-", negated, self._operand("1"))
        if text == "(":
            inner = self._expression(0)
            self.is_well_formed &= self._next() == ")"
            return inner
        if is_word(text) and self._pending[-1:] == ["("]:
            return self._operand(text + self._arguments())
        return self._operand({"true": "1", "false": "0"}.get(text, text))

    def _arguments(self) -> str:
        taken, depth = [self._next()], 1
        while depth and self._pending:
            taken.append(self._next())
            depth += (taken[-1] == "(") - (taken[-1] == ")")
        return "".join(taken)
