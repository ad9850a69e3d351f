"""Literals, and operators by the kinds of their operands."""

from ortgate.bindings import nodes
from ortgate.bindings.builds import Guard
from ortgate.bindings.flow import lists, reads, types
from ortgate.bindings.flow.arithmetic import operate
from ortgate.bindings.flow.events import ResultCompared
from ortgate.bindings.flow.frame import Frame
from ortgate.bindings.flow.values import (
    UNKNOWN,
    EnumResult,
    NamedEntry,
    Number,
    StringValue,
    Values,
    merged,
    obscured,
    of_kind,
    under,
)

# Strings are joined only to build names, and a loop could make one of any length.
_MAX_STRING_LENGTH = 200


def integer(frame: Frame, node: nodes.Integer) -> Values:
    return (Number(node.value, frame.origin(node, node.at, node.end), guess=frame.guess),)


def text(frame: Frame, node: nodes.Text) -> Values:
    string = StringValue(node.value, frame.site(node.at))
    is_export = node.value in frame.flow.names.exports
    return (string, NamedEntry("", node.value)) if is_export else (string,)


def flag(frame: Frame, node: nodes.Flag) -> Values:
    origin = frame.origin(node, node.at)
    return Number(1, origin, Guard("on", node.name)), Number(0, origin, Guard("off", node.name))


def operation(frame: Frame, node: nodes.Operation) -> Values:
    sign, left, right = node.operator, frame.value(node.left), frame.value(node.right)
    if sign in ("+", "-") and (stepped := reads.step(frame, node, left, right)):
        return stepped
    built = (
        lists.operate(frame, node, left, right)
        or types.repeated(sign, left, right)
        or _of_strings(frame, node, left, right)
    )
    if built:
        return built
    if sign in ("==", "!="):
        note_comparison(frame, left, right)
        note_comparison(frame, right, left)
    numbers = of_kind(left, Number), of_kind(right, Number)
    others = tuple([value for value in (*left, *right) if type(value) is not Number])
    if others and sign in ("&&", "||"):
        return merged((left, right))
    if sign in ("&&", "||") and any(number.value > 1 for number in (*numbers[0], *numbers[1])):
        # `override or 17` gives one of its operands.
        final = tuple(number for number in numbers[0] if bool(number.value) == (sign == "||"))
        undecided = (under(right, number.guard) for number in numbers[0] if number not in final)
        return merged([final, *undecided])
    results = operate(sign, *numbers, lambda *inputs: frame.result_origin(node, inputs))
    return merged((tuple(results), obscured(others) if others else ())) or UNKNOWN


def note_comparison(frame: Frame, results: Values, others: Values) -> None:
    for result in of_kind(results, EnumResult):
        frame.flow.require_enumerators(others)
        for number in of_kind(others, Number):
            frame.emit(ResultCompared(result, number))


def _of_strings(frame: Frame, node: nodes.Operation, left: Values, right: Values) -> Values:
    ones, others = of_kind(left, StringValue), of_kind(right, StringValue)
    if len(ones) != 1:
        return ()
    one = ones[0]
    if len(left) == len(others) == 1 and node.operator in ("==", "!="):
        is_true = (one.text == others[0].text) == (node.operator == "==")
        return (Number(is_true, frame.origin(node, node.at)),)
    if node.operator != "+":
        return ()
    if len(left) == len(right) == len(others) == 1:
        joined = one.text + others[0].text
        return (one._replace(text=joined),) if len(joined) <= _MAX_STRING_LENGTH else UNKNOWN
    return right if one.text.isidentifier() else ()  # `"fn_" + slot` names a numbered field.
