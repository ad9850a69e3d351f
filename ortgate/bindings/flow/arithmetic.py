"""Operators on numbers. A result remembers which literal it came from, for reports and --fix."""

from collections.abc import Callable, Iterable, Iterator

from ortgate.bindings.builds import ALWAYS, WIDE_POINTERS, Guard, both, either
from ortgate.bindings.flow.origins import Origin
from ortgate.bindings.flow.values import MIXED, POINTER, SEVERAL, Form, Number, Values, of_kind
from ortgate.bindings.grouping import grouped
from ortgate.preprocessor.conditions import OPERATIONS

# Any 64-bit value fits, and so does the `1 << 64` that a mask is computed from.
_MAX_BITS = 65
_OPERATIONS = OPERATIONS | {
    "**": lambda base, power: int(base ** (power % _MAX_BITS)),
    "/": lambda a, b: b and a // b,
    "%": lambda a, b: b and a % b,
}
TESTS = frozenset({"==", "!=", "<", ">", "<=", ">=", "&&", "||"})
_POINTER_SIZES = (8, 4)
# A sum of 30 build flags has a billion possible values. Beyond this many, the result counts as
# unknown.
_MAX_RESULTS = 1024


def operate(
    sign: str, left: list[Number], right: list[Number], origin: Callable[[Number, Number], Origin]
) -> list[Number]:
    """Apply an operator to each pair of numbers. An empty result means that it is unknown.

    `origin` makes the origin of a result from its operands.
    """
    if sign not in _OPERATIONS or len(left) * len(right) > _MAX_RESULTS:
        return []
    # In `base + index`, the flow does not know which base goes with which index.
    is_mixed = sign not in TESTS and are_rivals(left) and are_rivals(right)
    results = [
        _with_guess(result, sign, MIXED * is_mixed or one.guess or other.guess, one, other)
        for one in left
        for other in right
        if (guard := both(one.guard, other.guard))
        for result in _results(sign, one, other, guard, origin)
        if result.value.bit_length() <= _MAX_BITS
    ]
    if len(results) < 2:
        return results
    guards = grouped((result._replace(guard=ALWAYS), result.guard) for result in results)
    return [number._replace(guard=either(listed)) for number, listed in guards.items()]


def are_rivals(numbers: list[Number]) -> bool:
    """Do two of them differ within one build? Those of `#if` and its `#else` do not."""
    if len(numbers) < 2:
        return False
    values = {(number.guard, number.value, number.pointers) for number in numbers}
    return len(values) > len({number.guard for number in numbers})


def _with_guess(result: Number, sign: str, guess: str, *operands: Number) -> Number:
    """`self.slot * 8` is right for each slot. `self.base + 4` may be meant for just one base."""
    if guess == SEVERAL and sign in ("+", "-") and all(number.on(1) for number in operands):
        guess = MIXED
    return result._replace(guess=guess) if guess != result.guess else result


def truth(values: Values) -> tuple[Guard | None, Guard | None]:
    """The builds in which a condition may hold, and those in which it may not."""
    numbers = of_kind(values, Number)
    if len(numbers) < len(values) or not numbers:
        return ALWAYS, ALWAYS
    held = [number.guard for number in numbers if number.value or number.pointers]
    failed = [number.guard for number in numbers if not (number.value or number.pointers)]
    return either(held) if held else None, either(failed) if failed else None


def _results(
    sign: str, one: Number, other: Number, guard: Guard, origin: Callable[[Number, Number], Origin]
) -> Iterable[Number]:
    if sign == "<<" and not other.pointers and 0 <= other.value < _MAX_BITS:
        sign, other = "*", other._replace(value=1 << other.value)
    if sign in ("+", "-"):
        value = _OPERATIONS[sign](one.value, other.value)
        pointers = _OPERATIONS[sign](one.pointers, other.pointers)
    elif sign == "*" and not (one.pointers and other.pointers):
        value = one.value * other.value
        pointers = one.pointers * other.value + other.pointers * one.value
        if scaled := _scaled(one, other):
            return [scaled._replace(value=value, pointers=pointers, guard=guard)]
    elif one.pointers or other.pointers:
        return _by_pointer_size(sign, one, other, guard, origin)
    else:
        value, pointers = int(_OPERATIONS[sign](one.value, other.value)), 0
    if sign not in TESTS and one.is_argument != other.is_argument:
        # In a helper, `slot + 1` is still the caller's number.
        carried = one if one.is_argument else other
        if (value, pointers) != (carried.value, carried.pointers):
            carried = carried.shifted()
        return [carried._replace(value=value, pointers=pointers, guard=guard)]
    return [Number(value, origin(one, other), guard, pointers)]


def _scaled(one: Number, other: Number) -> Number | None:
    """For `9 * 8` or `8 * 9`, the 9 with a stride of 8. None if no factor is a pointer's size."""

    def likeness(factor: Number) -> tuple[bool, bool, bool, bool]:
        is_size = factor.value in _POINTER_SIZES
        return bool(factor.pointers), is_size, not factor.is_argument, factor.value == 8

    index, stride = sorted((one, other), key=likeness)
    if index.form.stride or (stride.value, stride.pointers) not in ((0, 1), (8, 0), (4, 0)):
        return None
    is_rescaled = index.is_argument or bool(index.labels)
    return index._replace(form=Form(stride.value or POINTER, is_rescaled, index.form.is_shifted))


def _by_pointer_size(
    sign: str, one: Number, other: Number, guard: Guard, origin: Callable[[Number, Number], Origin]
) -> Iterator[Number]:
    for size in _POINTER_SIZES:
        if narrowed := both(guard, Guard("on" if size == 8 else "off", WIDE_POINTERS)):
            left, right = (term._replace(value=term.on(size), pointers=0) for term in (one, other))
            yield from _results(sign, left, right, narrowed, origin)
