"""A struct's fields, each with the type that it holds."""

from collections.abc import Iterator

from ortgate.bindings import nodes
from ortgate.bindings.builds import Guard, both
from ortgate.bindings.flow import types
from ortgate.bindings.flow.events import FieldOf, Fields
from ortgate.bindings.flow.frame import Frame
from ortgate.bindings.flow.values import (
    UNKNOWN,
    ArrayType,
    Collection,
    Signature,
    StringValue,
    Type,
    Value,
    Values,
    first_of,
    of_kind,
)
from ortgate.bindings.packing import Packing
from ortgate.bindings.pins import UNKNOWN_TYPE

_UNSIZED: Values = (ArrayType((Type("ptr"),), UNKNOWN),)


def struct_declaration(frame: Frame, node: nodes.StructDeclaration) -> Values:
    fields: list[FieldOf] = []
    for field in node.fields:
        if guard := frame.guard_at(field.at):
            unread = FieldOf("", _UNSIZED, None, frame.site(field.at), guard)
            if isinstance(field, nodes.Spread):
                fields += _computed(frame, frame.value(field.value), unread)
            else:
                held = _held(frame, frame.value(field.type))
                offset = frame.value(field.offset) if field.offset else None
                fields.append(FieldOf(field.name, held, offset, unread.site, guard))
    title = node.name or frame.assigned_name()
    for one in fields:
        frame.flow.note_field(one.name, is_callable=not all(map(_is_data, one.type)))
    if frame.module.casts_addresses and not frame.flow.names.is_struct(title):
        typed = (field.name for field in fields if of_kind(field.type, Signature))
        frame.flow.own_function_fields.update(typed)
    packings = tuple((step, taken) for step in node.packings if (taken := _taking(frame, step)))
    frame.emit(Fields(title, tuple(fields), frame.site(node.at), frame.guard, node, packings))
    return (frame.task.namespace,) if frame.task.namespace.struct else (Type(f"@{title}"),)


def _is_data(held: Value) -> bool:
    return isinstance(held, Type) and not held.spelling.startswith(("@", UNKNOWN_TYPE))


def _taking(frame: Frame, step: Packing) -> Guard | None:
    """The builds that compile a step, and each macro that it comes from."""
    taken: Guard | None = frame.guard
    for at in (step.at, *step.macros):
        own = frame.guard_at(at)
        taken = taken and own and both(taken, own)
    return taken


def _computed(frame: Frame, values: Values, unread: FieldOf) -> Iterator[FieldOf]:
    """Rows such as `("Run", c_void_p)` or `Run: "void *"`."""
    lists = of_kind(values, Collection)
    for key, item in zip(lists[0].keys, lists[0].items, strict=True) if lists else ():
        rows = [(key, item)] if key else [row.items for row in of_kind(item, Collection)]
        if len(rows) != 1 or len(rows[0]) != 2:
            yield unread
            continue
        name, site = first_of(rows[0][0], StringValue) or ("", unread.site)
        yield FieldOf(name, _held(frame, rows[0][1]), None, site, unread.guard)
    if len(lists) != 1 or not lists[0].is_whole:
        frame.flow.require(values)
        yield unread


def _held(frame: Frame, values: Values) -> Values:
    """A field's type, as a function type, an array, or a spelling."""
    values = types.resolved(frame, values)
    arrays = [one._replace(element=_held(frame, one.element)) for one in of_kind(values, ArrayType)]
    return (*of_kind(values, Signature),) or (*arrays,) or types.spelled(frame, values)
