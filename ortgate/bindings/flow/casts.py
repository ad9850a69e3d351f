"""What a cast or a declared type tells about the value that it is applied to."""

from ortgate.bindings import nodes
from ortgate.bindings.flow import raw_calls, types, variables
from ortgate.bindings.flow.events import ResultCompared
from ortgate.bindings.flow.frame import Frame
from ortgate.bindings.flow.namespaces import Namespace
from ortgate.bindings.flow.values import (
    AnyMember,
    EnumResult,
    Number,
    Read,
    Signature,
    StringValue,
    Table,
    Type,
    Value,
    Values,
    are_unknown,
    entries_in,
    first_of,
    merged,
    of_kind,
)
from ortgate.bindings.nodes import Node, Unit, last_name

_BYTE_POINTERS = ("*u8", "*i8")
# `(uint8_t)300` is 44. Any wider type holds every slot.
_ONE_BYTE = ("u8", "i8")


def cast_expression(frame: Frame, node: nodes.Cast) -> Values:
    values, declared = frame.inside(node, node.value), frame.value(node.type)
    # ctypes' `f.restype = ...` states half a type, for what is already a function.
    is_half = type(node.type) is nodes.FunctionType and not (
        node.type.result and node.type.parameters
    )
    name = last_name(node.type)
    return converted(frame, values, declared, node.at, name, is_explicit=not is_half)


def cast(frame: Frame, values: Values, type_node: Node, at: int) -> Values:
    """The value of a variable, a parameter or a result that is declared with a type."""
    return converted(frame, values, frame.value(type_node), at, last_name(type_node))


def typed(
    frame: Frame, values: Values, declared: Values, at: int, is_explicit: bool = False
) -> Values:
    """A function type is the signature of an entry, and makes any other address callable."""
    types.attach(frame, values, declared, at)
    return raw_calls.converted(frame, values, declared, at, is_explicit)


def converted(
    frame: Frame,
    values: Values,
    declared: Values,
    at: int,
    name: str = "",
    is_explicit: bool = False,
) -> Values:
    declared = types.resolved(frame, declared)
    values = typed(frame, values, declared, at, is_explicit)
    if are_unknown(values):
        implied = types.implied(frame, declared, name)
        return implied if of_kind(implied, Table) else merged((values, implied))
    scalars = [type_.spelling for type_ in of_kind(declared, Type)]
    signature = first_of(declared, Signature)
    unit: Unit = "slot" if signature else _unit(scalars)
    enums = [namespace for namespace in of_kind(declared, Namespace) if namespace.enum]
    frame.flow.require(declared if of_kind(values, EnumResult) else ())
    result: list[Value] = []
    for value in values:
        if isinstance(value, Number) and not value.labels and not value.is_argument:
            value.origin.types.update(scalars or filter(None, [name]))  # Zig has a `u6`.
        if isinstance(value, Number) and len(scalars) == 1 and scalars[0] in _ONE_BYTE:
            result.append(value._replace(value=value.value % 256) if value.value > 255 else value)
        elif isinstance(value, Table):
            result.append(value._replace(unit=unit, signature=signature))
        elif isinstance(value, Read) and unit and not signature:
            result.append(value._replace(view_unit=unit))
        elif isinstance(value, EnumResult) and enums:
            frame.emit(ResultCompared(value, AnyMember(enums[0])))
            result.append(AnyMember(enums[0]))
        elif isinstance(value, StringValue) and enums and enums[0].has(value.text):
            result += variables.member(frame, enums[0], value.text)  # Zig's `.run`
        elif not isinstance(value, StringValue) or not entries_in(values):
            result.append(value)
    return tuple(result)


def _unit(scalars: list[str]) -> Unit:
    if len(scalars) != 1 or not scalars[0].startswith("*") or scalars[0].startswith("*@"):
        return ""
    return "byte" if scalars[0] in _BYTE_POINTERS else "slot"
