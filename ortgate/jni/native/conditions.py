"""The value of an `#if` expression whose macros have been expanded."""

from collections.abc import Sequence

from ortgate.preprocessor.conditions import OPERATIONS, Condition, integer

MAYBE_TRUE, MAYBE_FALSE = "?1", "?0"
"""Stand for `defined X` where it depends on the build. The digit is for a build with no flags."""

Truth = tuple[int, bool]
"""The value in a build with no flags, and whether it holds in every build."""


def evaluate(texts: Sequence[str]) -> Truth:
    condition = Condition(texts, _operand, _operation)
    value, is_certain = condition.value
    return value, is_certain and condition.is_well_formed


def _operand(text: str) -> Truth:
    number = integer(text)
    return (int(text == MAYBE_TRUE), False) if number is None else (number, True)


def _operation(sign: str, left: Truth, right: Truth) -> Truth:
    sides = [(bool(value), is_certain) for value, is_certain in (left, right)]
    is_settled = sign in ("&&", "||") and (sign == "||", True) in sides
    return OPERATIONS[sign](left[0], right[0]), is_settled or (left[1] and right[1])
