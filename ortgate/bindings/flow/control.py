"""Blocks and branches. Only a build condition makes code dead.

A function's summary, in which its arguments are unknown, takes every branch that some build has.
Only when it is followed for one call do the arguments pick a case, as in `slot_of("Run")`.
"""

from collections.abc import Iterator
from typing import NamedTuple, TypeGuard

from ortgate.bindings import nodes
from ortgate.bindings.builds import ALWAYS, Guard, both, either
from ortgate.bindings.flow import functions
from ortgate.bindings.flow.arithmetic import truth
from ortgate.bindings.flow.frame import Frame
from ortgate.bindings.flow.labels import in_case
from ortgate.bindings.flow.values import (
    NULL,
    RULED_OUT,
    SEVERAL,
    UNKNOWN,
    Number,
    Read,
    Signature,
    StringValue,
    Type,
    Unknown,
    Values,
    changed,
    guessed,
    merged,
    obscured,
    of_kind,
    under,
)
from ortgate.bindings.nodes import Node, last_name

_LABELS = (
    nodes.Name,
    nodes.Attribute,
    nodes.Text,
    nodes.Integer,
    nodes.ScalarType,
    nodes.Pointer,
    nodes.Array,
)

Locals = dict[str, Values]


class _Way(NamedTuple):
    """The builds in which a condition goes one way."""

    guard: Guard | None = ALWAYS
    guess: str = ""


def block(frame: Frame, node: nodes.Block) -> Values:
    if not node.is_scope:
        return _statements(frame, node)
    outer, frame.hidden = frame.hidden, {}
    values = _statements(frame, node)
    frame.locals.update((name, held) for name, held in frame.hidden.items() if held is not None)
    frame.hidden = outer
    return values


def _statements(frame: Frame, node: nodes.Block) -> Values:
    around, values = frame.around, UNKNOWN
    frame.around, frame.has_returned = around if len(node.statements) == 1 else (), False
    inner = [functions.closure(frame, line) for line in node.statements if _is_inner_function(line)]
    for closure in inner:
        functions.set_local(frame, closure.function.name, (closure,))
    for position, statement in enumerate(node.statements, 1):
        if frame.has_returned and type(statement) is not nodes.Labelled:
            continue
        outer, frame.has_returned = frame.guard, False
        if guard := frame.guard_at(statement.at):
            frame.guard, frame.statement = guard, statement
            values = () if _is_inner_function(statement) else frame.value(statement)
            if guard != outer:
                frame.guard, frame.has_returned = outer, False
            elif position == len(node.statements):
                values = in_case(frame, values, statement)
        # A summary goes on after a `return`: a jump that was not lowered may lead there.
        frame.has_returned &= bool(frame.task.site) or position == len(node.statements)
    for closure in inner:
        functions.explore(frame, closure)
    frame.around = around
    return values


def _is_inner_function(node: Node) -> TypeGuard[nodes.Function]:
    return isinstance(node, nodes.Function) and bool(node.name)


def jump(frame: Frame, node: nodes.Jump) -> Values:
    frame.jumps.append(dict(frame.locals))
    return UNKNOWN


def labelled(frame: Frame, node: nodes.Labelled) -> Values:
    land(frame, frame.jumps)
    return frame.value(node.statement)


def land(frame: Frame, jumps: list[Locals]) -> None:
    """Where a jump may end, a local may also hold what it did at the jump."""
    for earlier in jumps:
        for name, values in earlier.items():
            if (now := frame.locals.get(name, ())) is not values:
                others = tuple(value for value in values if value not in now)
                frame.locals[name] = merged((now, guessed(others, SEVERAL)))


def other(frame: Frame, node: nodes.Other) -> Values:
    around, frame.around = frame.around, ()
    for part in node.parts:
        frame.has_returned = False
        values = frame.value(part)
        if isinstance(part, (nodes.Name, nodes.Attribute, nodes.Function)):
            functions.lose(frame, values)
    frame.around = around
    return () if frame.has_returned else UNKNOWN


def return_statement(frame: Frame, node: nodes.Return) -> Values:
    values = in_case(frame, frame.value(node.value), node.value) if node.value else ()
    frame.returned.append(under(_in_branch(frame, values), frame.guard))
    frame.has_returned = True
    return ()


def _in_branch(frame: Frame, values: Values) -> Values:
    """After `LEGACY = False`, the 8 of `if LEGACY: return 8` is only a guess."""
    if not frame.guess:
        return values
    return changed(values, Number, lambda number: guessed((number,), frame.guess)[0])


def attempt(frame: Frame, node: nodes.Attempt) -> Values:
    """A handler may start anywhere in the body, and `finally` runs even after a `return`."""
    before, guard = dict(frame.locals), frame.guard
    results = [frame.value(node.body)]
    states = [(guard, frame.locals)]
    going_on = [] if frame.has_returned else states[:]
    for handler in node.handlers:
        frame.locals = _joined([(guard, before), states[0]], guard)
        frame.has_returned, frame.guard = False, guard
        results.append(frame.value(handler))
        states.append((guard, frame.locals))
        going_on += [] if frame.has_returned else states[-1:]
    frame.locals, frame.guard = _joined(going_on or states, guard), guard
    frame.has_returned = False
    frame.value(node.final)
    frame.has_returned |= not going_on
    return merged(results)


def choice(frame: Frame, node: nodes.Choice) -> Values:
    before, outer_guard, outer_case = frame.locals, frame.guard, frame.case
    outer_guess, returns = frame.guess, len(frame.returned)
    results: list[Values] = []
    outcomes: list[tuple[Guard, Locals]] = []
    tested: list[Unknown] = []
    rest = _Way(frame.guard, frame.guess)
    has_exit = is_switch = False
    for condition, body in node.cases:
        frame.locals, frame.has_returned = before, False
        # A case without a condition that others follow has a pattern which was not understood.
        otherwise = _Way(None) if body is node.cases[-1].body else _Way()
        holds, fails = _ways(frame, condition, tested) if condition else (_Way(), otherwise)
        if (taken := _narrowed(rest, holds)).guard:
            labels = list(_case_labels(condition))
            is_switch |= any(frame.flow.names.members_named(last_name(label)) for label in labels)
            frame.locals, frame.guard, frame.guess = dict(before), taken.guard, taken.guess
            frame.case = (labels, node) if labels else None
            result = _in_branch(frame, in_case(frame, frame.value(body), body))
            results.append(under(result, taken.guard))
            has_exit |= frame.has_returned
            outcomes += [] if frame.has_returned else [(frame.guard, _left(frame, before))]
        if not (rest := _narrowed(rest, fails)).guard:
            break
        frame.guard = rest.guard
    outcomes += [(rest.guard, before)] if rest.guard else []
    frame.case, frame.guess, frame.has_returned = outer_case, outer_guess, not outcomes
    frame.guard = either(guard for guard, _ in outcomes) if has_exit and outcomes else outer_guard
    frame.locals = _joined(outcomes, frame.guard) if outcomes else before
    if not tested:
        return merged(results)
    if _decides_a_pin(frame, merged([*results, *frame.returned[returns:]])):
        # `is_64_bit()` may turn out to be a build condition, once it is found.
        frame.flow.require(unknown for unknown in tested if not unknown.parameter_of)
    if not is_switch:
        return merged(results)

    def any_case(values: Values) -> Values:
        """`slot_of(name)` may give the slot of any case, so its result is no one member's."""
        return merged((guessed(values, SEVERAL), obscured(tuple(tested))))

    frame.returned[returns:] = map(any_case, frame.returned[returns:])
    return merged(any_case(result) for result in results if result and result != UNKNOWN)


def _decides_a_pin(frame: Frame, given: Values) -> bool:
    """Do the branches give an entry, a type, or a number that looks like a slot?"""
    if any(isinstance(value, (Read, Type, Signature)) and value != NULL for value in given):
        return True
    return bool(of_kind(given, Number)) and frame.flow.concerns_ort(given)


def _left(frame: Frame, before: Locals) -> Locals:
    """The locals at the end of a branch."""
    if not frame.guess:
        return frame.locals
    return {
        name: values if values is before.get(name) else _in_branch(frame, values)
        for name, values in frame.locals.items()
    }


def _narrowed(way: _Way, further: _Way) -> _Way:
    guard = way.guard and further.guard and both(way.guard, further.guard)
    return _Way(guard, way.guess or further.guess)


def _ways(frame: Frame, condition: Node, tested: list[Unknown]) -> tuple[_Way, _Way]:
    """Where a condition holds, and where it fails. What is unknown of it is added to `tested`."""
    values = frame.value(condition)
    tested += of_kind(values, Unknown)
    holds, fails = truth(values)
    if (holds and fails) or _is_fixed(frame, condition):
        return _Way(holds), _Way(fails)
    # After `ok = 0; get(&ok)`, both ways are open, though the only known value is 0.
    unlikely = _Way(ALWAYS, RULED_OUT if _is_constant(condition) else "")
    return _Way(holds) if holds else unlikely, _Way(fails) if fails else unlikely


def _is_fixed(frame: Frame, condition: Node) -> bool:
    """Is it a literal, a matter of the build, or a test of an argument of this very call?"""
    match condition:
        case nodes.Integer() | nodes.Flag() | nodes.SizeOf() | nodes.Text():
            return True
        case nodes.Call(meaning=inner) | nodes.Cast(value=inner) if inner:
            return _is_fixed(frame, inner)
        case nodes.Operation(operator=sign, left=left, right=right):
            is_dispatch = sign == "==" and bool(last_name(right))
            if is_dispatch and _is_argument(frame, left, may_be_named=True):
                return True
            return _is_fixed(frame, left) and _is_fixed(frame, right)
    return _is_argument(frame, condition, may_be_named=False)


def _is_argument(frame: Frame, node: Node, may_be_named: bool) -> bool:
    """Is it a string or a literal that the caller passed, as in `slot_of("Run")`?

    A number with a name may be a variable. It counts only against a name: `case ID_RUN:`.
    """
    if not frame.task.site or not isinstance(node, (nodes.Name, nodes.Attribute)):
        return False
    return all(
        type(value) is StringValue
        or (type(value) is Number and (may_be_named or (value.is_argument and not value.labels)))
        for value in frame.value(node)
    )


def _is_constant(condition: Node) -> bool:
    """By custom, `LEGACY` and `kLegacy` never change."""
    if isinstance(condition, nodes.Operation):
        return _is_constant(condition.left) and _is_constant(condition.right)
    name = last_name(condition) if isinstance(condition, (nodes.Name, nodes.Attribute)) else ""
    return isinstance(condition, (nodes.Integer, nodes.Text)) or name.lstrip("k_")[:1].isupper()


def _case_labels(condition: Node | None) -> Iterator[Node]:
    match condition:
        case nodes.Other(parts=(only,)):
            yield from _case_labels(only)
        case nodes.Operation(operator="||"):
            yield from _case_labels(condition.left)
            yield from _case_labels(condition.right)
        case nodes.Operation(operator="==") if isinstance(condition.right, _LABELS):
            yield condition.right


def _joined(outcomes: list[tuple[Guard, Locals]], after: Guard) -> Locals:
    """Merge the locals of some branches. A value that differs keeps its branch's guard."""
    joined = dict(outcomes[0][1])
    for name in {name for _, local in outcomes for name in local} if len(outcomes) > 1 else ():
        held = [(guard, local[name]) for guard, local in outcomes if name in local]
        if any(values is not joined.get(name) for _, values in held):
            joined[name] = merged(
                values if guard == after else under(values, guard) for guard, values in held
            )
    return joined
