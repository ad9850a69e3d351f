"""The value of an `#if` expression whose macros have been expanded."""

import operator
import re
from collections.abc import Callable, Sequence

from ortgate.jni.native.tokens import closing, is_word

_Operation = Callable[[int, int], int]
_BY_PRECEDENCE: list[dict[str, _Operation]] = [
    {"||": lambda a, b: bool(a or b)},
    {"&&": lambda a, b: bool(a and b)},
    {"|": operator.or_},
    {"^": operator.xor},
    {"&": operator.and_},
    {"==": operator.eq, "!=": operator.ne},
    {"<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge},
    {"<<": lambda a, b: a << b % 64, ">>": lambda a, b: a >> b % 64},
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "/": lambda a, b: b and a // b, "%": lambda a, b: b and a % b},
]
_BINARY = {
    sign: (level, operation)
    for level, operations in enumerate(_BY_PRECEDENCE)
    for sign, operation in operations.items()
}
_UNARY: dict[str, Callable[[int], int]] = {"!": operator.not_, "~": operator.inv, "-": operator.neg}
_INTEGER = re.compile(r"(0[xX][0-9a-fA-F]{1,16}|0[0-7]{0,22}|[1-9][0-9]{0,19})[uUlL]*")

MAYBE_TRUE, MAYBE_FALSE = "?1", "?0"
"""Stand for `defined X` where it depends on the build. The digit is for a build with no flags."""

Truth = tuple[int, bool]
"""The value in a build with no flags, and whether it holds in every build."""


def integer(text: str) -> int | None:
    match = _INTEGER.fullmatch(text)
    return match and int(match[1], 8 if match[1].isdigit() and text[0] == "0" else 0)


def evaluate(texts: Sequence[str]) -> Truth:
    pending = list(reversed(texts))
    value, is_certain = _expression(pending, 0)
    return value, is_certain and not pending


def _expression(pending: list[str], lowest: int) -> Truth:
    left, is_certain = _operand(pending)
    while pending and pending[-1] in _BINARY and _BINARY[pending[-1]][0] >= lowest:
        sign = pending.pop()
        level, operation = _BINARY[sign]
        right, is_right_certain = _expression(pending, level + 1)
        sides = [(bool(left), is_certain), (bool(right), is_right_certain)]
        is_settled = sign in ("&&", "||") and (sign == "||", True) in sides
        left, is_certain = operation(left, right), is_settled or (is_certain and is_right_certain)
    return left, is_certain


def _operand(pending: list[str]) -> Truth:
    text = pending.pop() if pending else ""
    if text in _UNARY:
        value, is_certain = _operand(pending)
        return _UNARY[text](value), is_certain
    if text == "(":
        inner = _expression(pending, 0)
        is_closed = bool(pending) and pending.pop() == ")"
        return inner[0], inner[1] and is_closed
    if is_word(text) and pending[-1:] == ["("]:
        del pending[-1 - closing(pending[::-1], 0) :]
    number = {"true": 1, "false": 0}.get(text, integer(text))
    return (int(text == MAYBE_TRUE), False) if number is None else (number, True)
