"""Calling the binding's own functions.

A function is followed once with unknown arguments, which gives its summary. It is followed again
for a call when the arguments can matter: it is a helper, an argument concerns ORT, or the
summary's result depends on them.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ortgate.bindings.flow import types
from ortgate.bindings.flow.events import FunctionUsed, LimitReached
from ortgate.bindings.flow.frame import Frame
from ortgate.bindings.flow.tasks import RESULT, Task
from ortgate.bindings.flow.values import (
    BY_NAME,
    UNKNOWN,
    Arguments,
    Closure,
    Collection,
    Foreign,
    Instance,
    Number,
    Read,
    Scope,
    Signature,
    StringValue,
    Table,
    Type,
    Unknown,
    Value,
    Values,
    all_of,
    as_arguments,
    changed,
    distinct,
    guessed,
    merged,
    of_kind,
    unknown_behind,
    unknown_where,
)
from ortgate.bindings.nodes import Assign, Function, Pair, last_name
from ortgate.bindings.site import Site

# How deep calls within calls are followed. Each level multiplies the work.
_MAX_DEPTH = 8
_FOLLOWED = (Number, StringValue, Collection, Closure, Table, Read)


class Outcome(NamedTuple):
    result: Values
    outputs: dict[int, Values]
    """What the function leaves in its parameters, by their positions: `*table = load()`."""


def takes(function: Function, given: Arguments) -> bool:
    """Does the number of arguments fit the function?"""
    parameters, count = function.parameters, len(given.positional) + len(given.named)
    if count == len(parameters):
        return True
    required = sum(not parameter.default and not parameter.is_rest for parameter in parameters)
    is_open = bool(given.named) or any(parameter.is_rest for parameter in parameters)
    return (count >= required or not given.is_counted) and (count <= len(parameters) or is_open)


def apply(frame: Frame, closure: Closure, given: Arguments, site: Site) -> Outcome:
    flow, function = frame.flow, closure.function
    flow.tasks.watch(function, frame.task)
    frame.emit(FunctionUsed(function, True))
    bound = {name: guessed(values, closure.guess) for name, values in _bound(function, given)}
    arguments = merged(bound.values())
    frame.task.steps += 1 + len(arguments)
    task = None
    if function.at >= 0 and (closure.scope or function in flow.started):
        omitted = [own.name for own in function.parameters if own.name not in bound]
        flow.tasks.need(task := flow.summary(closure, omitted), frame.task)
    if function.at < 0 or _is_worth_following(frame, closure, arguments, task):
        task = _followed(frame, closure._replace(guess=""), bound, site) or task
    if task is None:
        return Outcome(as_guess(_unread_result(frame, closure), closure.guess), {})

    def output(name: str) -> Values:
        values = flow.without_bulk(flow.tasks.output(task, name, frame.task))
        given = [_returned(frame, value, function, arguments, site.at) for value in values]
        return as_guess(distinct(given), closure.guess)

    result = output(RESULT)
    written = {variable.name for variable in task.stores if variable.owner is task}
    positions = enumerate(parameter.name for parameter in function.parameters)
    return Outcome(result, {at: output(name) for at, name in positions if name in written})


def as_guess(values: Values, guess: str) -> Values:
    """The search does not go after the names in a function that is only linked by its name."""
    if guess == BY_NAME:
        values = distinct(changed(values, Unknown, lambda unknown: unknown._replace(source="")))
    return guessed(values, guess)


def _unread_result(frame: Frame, closure: Closure) -> Values:
    """The result of a function that the search has not chosen. It will, if that matters."""
    function = closure.function
    name = function.name if function.role != "constructor" else closure.namespace.name
    declared = frame.value_in(closure.namespace, function.result) if function.result else ()
    return Unknown(name, name), *types.implied(frame, declared, last_name(function.result))


def _is_worth_following(
    frame: Frame, closure: Closure, arguments: Values, summary: Task | None
) -> bool:
    flow, function = frame.flow, closure.function
    if function in flow.helpers:
        return True
    # A method that is known only by its name, such as `equals`, may be in a hundred classes.
    if closure.guess == BY_NAME and len(frame.declaring(function.name)) > 1:
        return False
    if flow.concerns_ort(arguments + closure.receiver) or flow.lists_pins(arguments, frame.task):
        return True
    if summary is None:
        return any(_gives_orts(frame, value) for value in arguments)
    flow.tasks.watch(summary, frame.task)
    outputs = merged(held for variable, held in summary.stores.items() if variable.owner is summary)
    if closure.receiver and flow.carries(outputs):
        return True  # A subclass may override what the method uses.
    if of_kind(outputs, Signature):
        return any(isinstance(value, (Type, StringValue, Collection)) for value in arguments)
    # A constant function, `off(9)`, or a holder: `Wrapper(plugin)`, `once(lambda: load())`.
    return _depends(outputs, function) and (
        all(type(value) is Number for value in arguments)
        or any(type(value) is Foreign or _gives_orts(frame, value) for value in arguments)
    )


def _gives_orts(frame: Frame, value: Value) -> bool:
    if type(value) is not Closure or not (value.scope or value.function in frame.flow.started):
        return False
    flow = frame.flow
    return flow.concerns_ort(flow.tasks.result_of(flow.summary(value), frame.task))


def _depends(values: Values, function: Function) -> bool:
    fields = (held for instance in of_kind(values, Instance) for _, held in instance.fields)
    return any(unknown.source is function for unknown in all_of((values, *fields), Unknown))


def _followed(frame: Frame, closure: Closure, bound: dict[str, Values], site: Site) -> Task | None:
    """The task for this call, or None if that is past a limit."""
    flow, function, callers = frame.flow, closure.function, list(_callers(frame))
    if function in callers:
        # In `retry(slot, tries - 1)`, a number that the function computes would never end.
        given = set(frame.task.arguments)
        bound = {name: _without_new(values, given) for name, values in bound.items()}
    passed = [(name, as_arguments(values)) for name, values in bound.items()]
    is_known = (closure, tuple(passed)) in flow.tasks.known
    if len(callers) < _MAX_DEPTH and (is_known or flow.tasks.call_budget.allows(frame.task.payer)):
        flow.tasks.need(task := flow.call(closure, passed, frame.task, site), frame.task)
        return task
    if function in flow.helpers or any(map(flow.carries, bound.values())):
        limit = "is nested too deeply" if len(callers) >= _MAX_DEPTH else "is one of too many"
        frame.emit(LimitReached(site, f"this call {limit} to follow"))
    return None


def _without_new(values: Values, given: set[Value]) -> Values:
    kinds = (Number, StringValue, Collection)
    return unknown_where(values, lambda value: isinstance(value, kinds) and value not in given)


def _callers(frame: Frame) -> Iterator[Function]:
    task = frame.task
    while task.closure:
        yield task.closure.function
        if task.caller is None:
            return
        task = task.caller


def _bound(function: Function, given: Arguments) -> Iterator[tuple[str, Values]]:
    """Pair each parameter with its argument. One that takes its default is omitted."""
    stated = [*given.types, *[UNKNOWN] * len(function.type_parameters)]
    yield from zip(function.type_parameters, stated, strict=False)
    named, positional = dict(given.named), list(given.positional)
    for parameter in function.parameters:
        if parameter.is_rest:
            rest, positional = tuple(positional), []
            yield parameter.name, (Collection(rest, ((),) * len(rest), given.is_counted),)
        elif parameter.name in named:
            yield parameter.name, named[parameter.name]
        elif positional:
            yield parameter.name, positional.pop(0)
        elif not (parameter.default and given.is_counted):
            yield parameter.name, UNKNOWN


def _returned(frame: Frame, value: Value, function: Function, arguments: Values, at: int) -> Value:
    if type(value) is Number and value.is_argument:
        return value._replace(is_argument=value.origin in frame.given_numbers)
    if type(value) is Unknown and value.source is function:
        # For `offset(9)`, following the call would tell more, so it stays the source and becomes a
        # helper if a pin needs it. `offset(unknown)` depends on what `unknown` does.
        is_telling = any(isinstance(argument, _FOLLOWED) for argument in arguments)
        is_source = is_telling and function not in frame.flow.helpers
        source = function if is_source else unknown_behind(arguments).source
        return Unknown(function.name, source, value.is_raw)
    if type(value) is Unknown and not value.name:
        return value._replace(name=function.name)
    if type(value) is Signature and value.site.at < 0:
        return value._replace(site=types.made_at(frame, at), guard=frame.guard)  # By CFUNCTYPE
    return value


# Functions as values


def literal(frame: Frame, node: Function) -> Values:
    frame.visited.add(id(node))
    made = closure(frame, node)
    if node.at >= 0:
        explore(frame, made)
    return (made,)


def closure(frame: Frame, function: Function) -> Closure:
    if function.at < 0:
        return Closure(function, frame.task.namespace)
    frame.sharer = frame.sharer or frame.function
    if (scope := frame.task.scopes.get((function, frame.turn))) is None:
        is_named = frame.around and isinstance(frame.around[-1], (Assign, Pair))
        scope = Scope(frame.assigned_name() if is_named else "", dict(frame.locals), frame.sharer)
        frame.task.scopes[function, frame.turn] = scope
    frame.captured[scope] = frame.turn, dict(frame.locals)
    return Closure(function, frame.task.namespace, scope)


def set_local(frame: Frame, name: str, values: Values) -> None:
    """A closure also sees what is assigned after it is made, within that turn of a loop."""
    frame.locals[name] = values
    for turn, seen in frame.captured.values():
        if turn in (0, frame.turn) or name not in seen:
            seen[name] = merged((seen.get(name, ()), values))


def share_locals(frame: Frame) -> None:
    """At the end of a run, show each closure the locals that it can see."""
    for scope, (_, seen) in frame.captured.items():
        if scope.locals != seen:
            scope.locals = seen
            frame.flow.tasks.changed(scope)


def explore(frame: Frame, made: Closure) -> None:
    """Follow a lambda with unknown arguments, since its caller may be code that is not read."""
    # It waits for the end of this run, when all the locals that it sees are known.
    frame.flow.tasks.need(frame.flow.summary(made), frame.task, at_once=False)


def lose(frame: Frame, values: Values) -> None:
    """These values go to code that is not followed, which may call them with anything."""
    for value in values:
        if type(value) is Closure:
            frame.emit(FunctionUsed(value.function, False))
        elif type(value) is Collection:
            lose(frame, frame.flow.held_by(value))
