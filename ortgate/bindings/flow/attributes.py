"""Attributes: which member each means, and what it holds.

Where the owner's class is not known, as for `thing.table` on an unknown `thing`, every declaration
of the name counts, as a guess.
"""

from ortgate.bindings import nodes
from ortgate.bindings.flow import lookups, raw_calls, reads, variables
from ortgate.bindings.flow.events import RawCall
from ortgate.bindings.flow.frame import Frame
from ortgate.bindings.flow.values import (
    BY_NAME,
    AnyMember,
    Closure,
    Collection,
    EnumResult,
    Foreign,
    NamedEntry,
    Number,
    Read,
    Signature,
    Table,
    Unknown,
    Values,
    are_unknown,
    classes_in,
    entries_in,
    guessed,
    merged,
    obscured,
    of_kind,
)
from ortgate.bindings.nodes import Node, last_name

# The attributes by which FFIs and enums give what they wrap, and the values that they may wrap.
_UNWRAPPING = frozenset(
    {"0", "address", "cdata", "contents", "index", "ordinal", "pointed", "pointee", "ptr"}
    | {"rawValue", "ref", "value", "Value"}
)
_WRAPPED = (Number, Read, NamedEntry, Table, EnumResult, AnyMember)
# Of `a.b.c.d`, this many names are searched for.
_MAX_SOURCE_NAMES = 3


def attribute(frame: Frame, node: nodes.Attribute) -> Values:
    return attribute_of(frame, frame.value(node.owner), node.name, node)


def attribute_of(
    frame: Frame, owners: Values, spelled: str, node: Node, is_called: bool = False
) -> Values:
    flow = frame.flow
    flow.used_fields.add(spelled)
    flow.tasks.watch(spelled, frame.task)
    collections = of_kind(owners, Collection)
    if found := collections and merged(lookups.look_up(items, spelled) for items in collections):
        later = (
            variables.loaded(frame, [frame.module], spelled) if not flow.concerns_ort(found) else ()
        )
        return merged((found, later if flow.concerns_ort(later) else ()))
    entry = variables.entry_by_name(frame, owners, spelled)
    if entry and is_called and not entry.is_certain and spelled not in flow.callable_fields:
        entry = None  # A plain pointer cannot be called, so `session.Run(...)` is something else.
    # In a macro, `api.$method` may be any member.
    wrapped: Values = tuple(
        [v for v in owners if isinstance(v, _WRAPPED) and not spelled.startswith("$")]
    )
    is_declared = spelled in flow.program.function_names or spelled in flow.program.field_names
    classes = classes_in(owners)
    values = (
        variables.of_classes(frame, owners, spelled, is_called, _owner_name(node))
        if classes
        else ()
    )
    is_own = bool(values or (classes and any(namespace.has(spelled) for namespace in classes)))
    if is_own:
        pass
    elif (
        entry
        and entry.is_certain
        and (entry.name == spelled or spelled in flow.program.field_names)
    ):
        values = variables.stored_anywhere(frame, spelled)
    elif owners and all(type(owner) is Foreign for owner in owners):
        raw_calls.note_symbol(frame, spelled, frame.site(node.at))
        return variables.or_upstreams(frame, spelled, (Foreign(spelled),))
    elif is_declared or not wrapped:
        values = _by_name(frame, owners, wrapped, spelled, node, is_called)
    # A test may fill a table of its own with functions, which says nothing of ORT's.
    is_field = (
        entry
        and entry.is_certain
        and not (is_called and spelled in flow.program.function_names and is_own)
    )
    closures = of_kind(values, Closure)
    if entries_in(values) or (closures and not is_field):
        return values
    if entry and not of_kind(values, Number):
        return (entry,)
    if tables := of_kind(owners, Table):
        if found := reads.numbered_field(frame, owners, spelled, node):
            return found
        _note_own_field(frame, tables[0], spelled, node)
    if is_called or is_own or (values and not wrapped):
        return variables.or_upstreams(frame, spelled, values or _unknown(owners, spelled))
    if found := reads.numbered_field(frame, owners, spelled, node):
        return found
    if wrapped and not of_kind(values, Table) and not classes_in(values):
        is_known = spelled in _UNWRAPPING or spelled in flow.program.variable_names
        wrapped = guessed(wrapped, "" if is_known else f"it is not known what {spelled} holds")
        return merged((wrapped, tuple(of_kind(owners, Unknown))))
    return variables.or_upstreams(frame, spelled, values or _unknown(owners, spelled))


def _is_class_name(name: str) -> bool:
    return name[:1].isupper() and not name.isupper() and name.isidentifier()


def _owner_name(node: Node) -> str:
    return last_name(node.owner) if isinstance(node, nodes.Attribute) else ""


def _unknown(owners: Values, spelled: str) -> Values:
    _, source, is_raw = next(iter(of_kind(obscured(owners), Unknown)), Unknown())
    if isinstance(source, str):
        # What `Arc::new` means depends on `Arc` alone.
        own = [] if _is_class_name(source) else [spelled]
        source = ".".join([*filter(None, source.split(".")), *own][-_MAX_SOURCE_NAMES:])
    return (Unknown(spelled, source, is_raw),)


def _by_name(
    frame: Frame, owners: Values, receiver: Values, spelled: str, node: Node, is_called: bool
) -> Values:
    """The member of an owner whose class is not known."""
    program, title, having = frame.flow.program, _owner_name(node), frame.declaring(spelled)
    if title == "std" and title not in frame.locals:
        return ()  # C++, Rust and Zig keep that name for their own libraries.
    is_path = bool(title) and title not in frame.locals and are_unknown(owners)
    if is_outsider := is_path and _is_class_name(title) and not frame.declaring(title):
        # `Arc::new` is not the `new` of any class that the binding declares.
        having = [namespace for namespace in having if not namespace.name]
    if receiver and spelled in _UNWRAPPING:
        # Of all the classes that have a `value`, only an enum's can apply to a number.
        having = [
            own for own in having if own.name and any(part.enum for part in program.lineage(own))
        ]
        is_outsider = True
    seen = program.in_scope(having, frame.module)
    having = seen or having
    values = variables.members_of(frame, having, spelled, receiver, is_called)
    if classes := [namespace for namespace in having if namespace.name]:
        is_sure = len({own.name for own in classes}) == 1 and bool(
            seen or (receiver and classes[0].enum)
        )
    else:
        # `slots::RUN` may be in any file, but `socket.bind` is not the `bind` of this one.
        is_outside = title in frame.task.namespace.outwards[-1].imports
        is_sure = bool(receiver or classes_in(owners)) or (is_path and not is_outside)
    if not is_sure:
        values = merged(
            _unknown(owners, spelled) if type(v) is Unknown else (v,)
            for v in guessed(values, BY_NAME)
        )
    values = values or (() if is_outsider else variables.stored_anywhere(frame, spelled))
    values = values or variables.under_alias(frame, spelled, is_called)
    frame.flow.note_holders(values, spelled, title)
    if frame.flow.carries(values) and any(getattr(value, "guess", "") for value in values):
        frame.flow.require(owners)
        frame.flow.wanted.update(base for own in classes_in(owners) for base in own.bases)
    return values


def _note_own_field(frame: Frame, table: Table, spelled: str, node: Node) -> None:
    """`api->go(...)` calls an entry through a struct whose names are not upstream's."""
    for owner in frame.declaring(spelled):
        declared = owner.types.get(spelled, ()) if owner.struct else ()
        held = merged(frame.value_in(owner, written) for written in declared)
        if of_kind(held, Signature):
            entry = NamedEntry(table.name, spelled)
            frame.emit(RawCall(frame.site(node.at), (entry,), frame.guard))
