"""What happens as a function's body starts and ends: its parameters, and its result."""

from ortgate.bindings.flow import casts
from ortgate.bindings.flow.frame import Frame
from ortgate.bindings.flow.labels import labelled
from ortgate.bindings.flow.namespaces import Namespace
from ortgate.bindings.flow.origins import ConstantBlock, Label
from ortgate.bindings.flow.values import (
    UNKNOWN,
    Closure,
    Instance,
    Number,
    Table,
    Unknown,
    Values,
    merged,
    of_kind,
    under,
)


def run(frame: Frame, closure: Closure) -> Values:
    _enter(frame, closure)
    last = frame.value(closure.function.body)
    return _leave(frame, closure, merged([*frame.returned, under(last, frame.guard)]))


def _enter(frame: Frame, closure: Closure) -> None:
    """Give a function's frame its receiver and its parameters."""
    function, bound = closure.function, dict(frame.task.bound)
    if closure.scope:
        frame.flow.tasks.watch(closure.scope, frame.task)
        frame.locals.update(closure.scope.locals)
    elif closure.namespace.name or closure.receiver:
        frame.locals[""] = closure.receiver or _any_receiver(frame, closure.namespace)
    if function.receiver and "" in frame.locals:
        frame.locals[function.receiver] = frame.locals[""]
    frame.locals |= bound
    for name, declared, default, is_rest, _ in function.parameters:
        if name not in bound:
            frame.locals[name] = frame.value(default) if default else UNKNOWN
        if declared and not is_rest:
            frame.local_types[name] = declared
            frame.locals[name] = casts.cast(frame, frame.locals[name], declared, function.at)


def _any_receiver(frame: Frame, namespace: Namespace) -> Values:
    """What `self` is in a method's summary."""
    if namespace.enum:
        return namespace, Unknown("", frame.function or "")
    is_table = namespace.name in frame.flow.names.tables
    return (namespace, Table(namespace.name)) if is_table else (namespace,)


def _leave(frame: Frame, closure: Closure, result: Values) -> Values:
    function = closure.function
    if function.role == "constructor":
        fields = [(field.name, held) for field, held in frame.stores.items() if field.is_initial]
        return (Instance(closure.namespace, tuple(fields)),)
    if function.result:
        result = casts.cast(frame, result, function.result, function.at)
    name = frame.block.titles[0]
    if not name or function.parameters or closure.receiver:
        return result
    unnamed = (number for number in of_kind(result, Number) if not number.labels)
    own = [number for number in unnamed if number.origin.function is function]
    if not len(own) == len(result) == len({number.guard for number in own}):
        return result
    # `fn slot_run() -> usize { 9 }` names its number, as a constant does.
    block = ConstantBlock(frame.site(closure.namespace.at), "scope", frame.block.titles[1:])
    return labelled(frame, result, Label(name, frame.site(function.at), block))
