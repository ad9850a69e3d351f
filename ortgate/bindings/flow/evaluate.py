"""Running one task: which function evaluates each kind of node."""

from collections.abc import Callable
from typing import Any

from ortgate.bindings import nodes
from ortgate.bindings.builds import ALWAYS
from ortgate.bindings.flow import (
    assignments,
    attributes,
    calls,
    casts,
    control,
    function_bodies,
    functions,
    lists,
    loops,
    operations,
    raw_calls,
    struct_fields,
    subscripts,
    types,
    variables,
)
from ortgate.bindings.flow.frame import Frame
from ortgate.bindings.flow.state import Flow
from ortgate.bindings.flow.tasks import RESULT, Task, Variable
from ortgate.bindings.flow.values import Values, guessed


def run(flow: Flow, task: Task) -> dict[Variable, Values]:
    """Return what the task stores, with its result."""
    frame = Frame(flow, task)
    if (guard := frame.compiled_at(task.node.at)) is None:
        return {}
    # The language's own functions are in no file, and so under no guard.
    frame.guard = guard if task.node.at >= 0 else ALWAYS
    result = function_bodies.run(frame, task.closure) if task.closure else frame.value(task.node)
    functions.share_locals(frame)
    flow.visited |= frame.visited
    return {
        key: held for key, held in (*frame.stores.items(), (Variable(task, RESULT), result)) if held
    }


EVALUATORS: dict[type, Callable[[Frame, Any], Values]] = {
    nodes.Integer: operations.integer,
    nodes.Text: operations.text,
    nodes.Flag: operations.flag,
    nodes.Operation: operations.operation,
    nodes.Choice: control.choice,
    nodes.Block: control.block,
    nodes.Attempt: control.attempt,
    nodes.Other: control.other,
    nodes.Jump: control.jump,
    nodes.Labelled: control.labelled,
    nodes.Return: control.return_statement,
    # The methods of a class inside a function count as inner functions.
    nodes.Container: lambda frame, node: control.block(frame, nodes.Block(node.at, node.body)),
    nodes.Function: functions.literal,
    nodes.Import: lambda frame, node: (),
    nodes.Address: assignments.address,
    nodes.Spread: lambda frame, node: frame.value(node.value),
    nodes.Name: variables.name,
    nodes.Attribute: attributes.attribute,
    nodes.Assign: assignments.assignment,
    nodes.Enum: assignments.enum,
    nodes.Call: calls.call,
    nodes.RawAddress: raw_calls.raw_address,
    nodes.Symbol: raw_calls.symbol,
    nodes.Subscript: subscripts.index,
    nodes.Slice: subscripts.rest,
    nodes.Items: lists.items,
    nodes.Pair: lambda frame, node: lists.items(frame, nodes.Items(node.at, (node,))),
    nodes.Loop: loops.loop,
    nodes.Guess: lambda frame, node: guessed(frame.value(node.value), node.reason),
    nodes.Cast: casts.cast_expression,
    nodes.SizeOf: types.size,
    nodes.ScalarType: types.scalar,
    nodes.Pointer: types.pointer,
    nodes.Array: types.array,
    nodes.FunctionType: types.function_type,
    nodes.StructDeclaration: struct_fields.struct_declaration,
}
