"""Attributes: which member each means, and what it holds.

Where the owner's class is not known, as for `thing.table` on an unknown `thing`, every declaration
of the name counts, as a guess.
"""

from collections.abc import Sequence

from ortgate.bindings import nodes
from ortgate.bindings.flow import lookups, raw_calls, reads, variables
from ortgate.bindings.flow.events import RawCall
from ortgate.bindings.flow.frame import Frame
from ortgate.bindings.flow.namespaces import Namespace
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
    first_of,
    guessed,
    merged,
    of_kind,
    unknown_behind,
)
from ortgate.bindings.nodes import Node, last_name

# `slot.value` and `pointer.contents` give what their owner wraps, which is one of _WRAPPED.
_UNWRAPPING = frozenset(
    {"0", "address", "cdata", "contents", "index", "ordinal", "pointed", "pointee", "ptr"}
    | {"rawValue", "ref", "value", "Value"}
)
_WRAPPED = (Number, Read, NamedEntry, Table, EnumResult, AnyMember)
# Of `a.b.c.d`, this many names are searched for.
_MAX_SOURCE_NAMES = 3


class _Use:
    """`owner.name`"""

    def __init__(
        self, owners: Values, name: str, node: Node, is_called: bool, entry: NamedEntry | None
    ) -> None:
        self.owners, self.name, self.node, self.is_called = owners, name, node, is_called
        self.entry = entry
        """The entry of a table that has this name, if the owner may be that table."""
        # In a macro, `api.$method` may be any member.
        inner = () if name.startswith("$") else owners
        self.wrapped: Values = tuple([owner for owner in inner if isinstance(owner, _WRAPPED)])

    @property
    def is_of_a_library(self) -> bool:
        return bool(self.owners) and all(type(owner) is Foreign for owner in self.owners)


def attribute(frame: Frame, node: nodes.Attribute) -> Values:
    return attribute_of(frame, frame.value(node.owner), node.name, node)


def attribute_of(
    frame: Frame, owners: Values, spelled: str, node: Node, is_called: bool = False
) -> Values:
    flow = frame.flow
    flow.used_fields.add(spelled)
    flow.tasks.watch(spelled, frame.task)
    if items := _item(frame, owners, spelled):
        return items
    entry = variables.entry_by_name(frame, owners, spelled)
    if entry and is_called and not entry.is_certain and spelled not in flow.callable_fields:
        entry = None  # A plain pointer cannot be called, so `session.Run(...)` is something else.
    use = _Use(owners, spelled, node, is_called, entry)
    values, is_own = _of_own_class(frame, use)
    if not is_own:
        if use.is_of_a_library and not _is_entry_field(frame, use):
            raw_calls.note_symbol(frame, spelled, frame.site(node.at))
            return variables.or_upstreams(frame, spelled, (Foreign(spelled),))
        values = _of_another_class(frame, use)
    return _as_entry(frame, use, values, is_own) or _as_plain(frame, use, values, is_own)


def _item(frame: Frame, owners: Values, spelled: str) -> Values:
    """`slots.run` of the map `{run: 9}`, and any entry that `slots.run = ...` stores later."""
    if not (maps := of_kind(owners, Collection)):
        return ()
    found = merged(lookups.look_up(items, spelled) for items in maps)
    if not found or frame.flow.concerns_ort(found):
        return found
    later = variables.loaded(frame, [frame.module], spelled)
    return merged((found, later)) if frame.flow.concerns_ort(later) else found


def _of_own_class(frame: Frame, use: _Use) -> tuple[Values, bool]:
    """The member of an owner whose class is known, and whether that class has one."""
    if not (classes := classes_in(use.owners)):
        return (), False
    written = _owner_name(use.node)
    values = variables.of_classes(frame, use.owners, use.name, use.is_called, written)
    return values, bool(values) or any(namespace.has(use.name) for namespace in classes)


def _is_entry_field(frame: Frame, use: _Use) -> bool:
    if not (use.entry and use.entry.is_certain):
        return False
    return use.entry.name == use.name or use.name in frame.flow.program.field_names


def _of_another_class(frame: Frame, use: _Use) -> Values:
    if _is_entry_field(frame, use):
        return variables.stored_anywhere(frame, use.name)
    program = frame.flow.program
    is_declared = use.name in program.function_names or use.name in program.field_names
    return _by_name(frame, use) if is_declared or not use.wrapped else ()


def _as_entry(frame: Frame, use: _Use, values: Values, is_own: bool) -> Values:
    """`api.Run` is ORT's entry, unless the binding has a function `Run` that is meant instead."""
    entry = use.entry
    is_method = use.is_called and is_own and use.name in frame.flow.program.function_names
    # A test may fill a table of its own with functions, which says nothing of ORT's.
    is_field = entry and entry.is_certain and not is_method
    closures = of_kind(values, Closure)
    if entries_in(values) or (closures and not is_field):
        return values
    if entry and not of_kind(values, Number):
        return (entry,)
    if table := first_of(use.owners, Table):
        if found := reads.numbered_field(frame, use.owners, use.name, use.node):
            return found
        _note_own_field(frame, table, use.name, use.node)
    return ()


def _as_plain(frame: Frame, use: _Use, values: Values, is_own: bool) -> Values:
    """What was found, or else what the owner wraps, as in `slot.value`."""
    owners, spelled, wrapped = use.owners, use.name, use.wrapped
    if not (use.is_called or is_own or (values and not wrapped)):
        if found := reads.numbered_field(frame, owners, spelled, use.node):
            return found
        if wrapped and not of_kind(values, Table) and not classes_in(values):
            is_known = spelled in _UNWRAPPING or spelled in frame.flow.program.variable_names
            wrapped = guessed(wrapped, "" if is_known else f"it is not known what {spelled} holds")
            return merged((wrapped, tuple(of_kind(owners, Unknown))))
    return variables.or_upstreams(frame, spelled, values or _unknown(owners, spelled))


def _is_class_name(name: str) -> bool:
    return name[:1].isupper() and not name.isupper() and name.isidentifier()


def _owner_name(node: Node) -> str:
    return last_name(node.owner) if isinstance(node, nodes.Attribute) else ""


def _unknown(owners: Values, spelled: str) -> Values:
    _, source, is_raw = unknown_behind(owners)
    if isinstance(source, str):
        # What `Arc::new` means depends on `Arc` alone.
        own = [] if _is_class_name(source) else [spelled]
        source = ".".join([*filter(None, source.split(".")), *own][-_MAX_SOURCE_NAMES:])
    return (Unknown(spelled, source, is_raw),)


def _by_name(frame: Frame, use: _Use) -> Values:
    """The member of an owner whose class is not known."""
    flow, spelled, title = frame.flow, use.name, _owner_name(use.node)
    if title == "std" and title not in frame.locals:
        return ()  # C++, Rust and Zig keep that name for their own libraries.
    having, is_outsider = _possible_owners(frame, use)
    values = _declared_by(frame, use, having) if having else ()
    values = values or (() if is_outsider else variables.stored_anywhere(frame, spelled))
    if not (values := values or variables.under_alias(frame, spelled, use.is_called)):
        return ()
    flow.note_holders(values, spelled, title)
    if flow.carries(values) and any(getattr(value, "guess", "") for value in values):
        flow.require(use.owners)
        flow.wanted.update(base for own in classes_in(use.owners) for base in own.bases)
    return values


def _declared_by(frame: Frame, use: _Use, having: Sequence[Namespace]) -> Values:
    """The member of each namespace that has one. Those that the file can see hide the others."""
    seen = frame.flow.program.in_scope(having, frame.module)
    values = variables.members_of(frame, seen or having, use.name, use.wrapped, use.is_called)
    if _is_sure(frame, use, seen or having, bool(seen)):
        return values
    unknown = _unknown(use.owners, use.name)
    return merged(unknown if type(one) is Unknown else (one,) for one in guessed(values, BY_NAME))


def _is_path(frame: Frame, use: _Use) -> bool:
    """`slots::RUN`: the owner is a name that no variable has."""
    title = _owner_name(use.node)
    return bool(title) and title not in frame.locals and are_unknown(use.owners)


def _possible_owners(frame: Frame, use: _Use) -> tuple[Sequence[Namespace], bool]:
    """The namespaces that may have the member, and whether the owner is none of the binding's."""
    title, having = _owner_name(use.node), frame.declaring(use.name)
    is_outsider = _is_path(frame, use) and _is_class_name(title) and not frame.declaring(title)
    if is_outsider:
        # `Arc::new` is not the `new` of any class that the binding declares.
        having = [namespace for namespace in having if not namespace.name]
    if use.wrapped and use.name in _UNWRAPPING:
        # Of all the classes that have a `value`, only an enum's can apply to a number.
        classes = (own for own in having if own.name)
        return [own for own in classes if any(base.enum for base in frame.lineage(own))], True
    return having, is_outsider


def _is_sure(frame: Frame, use: _Use, having: Sequence[Namespace], is_in_scope: bool) -> bool:
    if classes := [namespace for namespace in having if namespace.name]:
        is_near = is_in_scope or bool(use.wrapped and classes[0].enum)
        return is_near and len({own.name for own in classes}) == 1
    # `slots::RUN` may be in any file, but `socket.bind` is not the `bind` of this one.
    is_outside = _owner_name(use.node) in frame.task.namespace.outwards[-1].imports
    return bool(use.wrapped or classes_in(use.owners)) or (_is_path(frame, use) and not is_outside)


def _note_own_field(frame: Frame, table: Table, spelled: str, node: Node) -> None:
    """`api->go(...)` calls an entry through a struct whose names are not upstream's."""
    for owner in frame.declaring(spelled):
        declared = owner.types.get(spelled, ()) if owner.struct else ()
        held = merged(frame.value_in(owner, written) for written in declared)
        if of_kind(held, Signature):
            entry = NamedEntry(table.name, spelled)
            frame.emit(RawCall(frame.site(node.at), (entry,), frame.guard))
