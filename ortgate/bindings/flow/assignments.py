"""Assignments and enums: a value is stored under a name, and the name becomes its label."""

from collections.abc import Iterator, Sequence
from functools import partial

from ortgate.bindings import nodes
from ortgate.bindings.flow import (
    casts,
    changes,
    functions,
    lookups,
    operations,
    raw_calls,
    reads,
    types,
    variables,
)
from ortgate.bindings.flow.events import Constant, EntryAssigned, LimitReached, NamedType
from ortgate.bindings.flow.frame import Frame
from ortgate.bindings.flow.labels import in_case, labelled, note_types
from ortgate.bindings.flow.namespaces import Namespace
from ortgate.bindings.flow.origins import ConstantBlock, Label
from ortgate.bindings.flow.tasks import Variable
from ortgate.bindings.flow.values import (
    UNKNOWN,
    Collection,
    Number,
    Read,
    Signature,
    StringValue,
    Type,
    Unknown,
    Value,
    Values,
    changed,
    classes_in,
    entries_in,
    first_of,
    merged,
    of_kind,
    renamed,
    under,
    unknown_where,
)
from ortgate.bindings.nodes import Node, last_name

# An enumerator under `#if` doubles the possible values of each one after it.
_MAX_VALUES = 8


def assignment(frame: Frame, node: nodes.Assign) -> Values:
    spelled = last_name(node.target)
    values = in_case(frame, frame.inside(node, node.value), node.value) if node.value else ()
    if node.type:
        if frame.function:
            frame.local_types[spelled] = node.type
        if not entries_in(values):
            for signature in of_kind(frame.value(node.type), Signature):
                frame.emit(NamedType(spelled, signature, frame.site(node.at), frame.block, True))
        values = casts.cast(frame, values, node.type, node.at)
    return assign(frame, node.target, values, node)


def assign(frame: Frame, target: Node, values: Values, node: nodes.Assign | None = None) -> Values:
    """Store values in a target, and return them with the target's name as their label."""
    block, spelled = frame.block, last_name(target)
    match target:
        case nodes.Items():
            parts = reads.unpacked(frame, target, values) or lookups.unpacked(target, values)
            for inner, part in parts:
                assign(frame, inner, part, node)
            return values
        case nodes.Address(target=inner) | nodes.Cast(value=inner):
            return assign(frame, inner, values, node)
        case nodes.Attribute(owner=owner):
            _replace_item(frame, owner, (StringValue(spelled, frame.site(target.at)),), values)
        case nodes.Subscript(owner=owner):
            position = frame.value(target.position)
            if target.position != nodes.Other(target.at):  # `slots.append(9)` replaces nothing.
                _replace_item(frame, owner, position, values)
            if len(keys := of_kind(position, StringValue)) != 1:
                copy = reads.copied_table(frame, node.value, target.position) if node else ()
                # `cache[i] = entry` adds an item. `slots[i] = x` makes a known list less certain.
                if frame.flow.concerns_ort(values) or of_kind(frame.value(owner), Collection):
                    item = values if frame.flow.concerns_ort(values) else UNKNOWN
                    put(frame, owner, copy or (Collection((item,), (position,), is_whole=False),))
                return values
            spelled, block = keys[0].text, ConstantBlock(block.site, "map", (last_name(owner),))
    label = Label(spelled, frame.site(target.at), block, last_name(node and node.type))
    values = labelled(frame, values, label)
    # `ORT_ENABLE_ALL = lib.ORT_ENABLE_ALL` pins nothing.
    if block.kind != "function" and node and node.value and spelled != last_name(node.value):
        _note_unknown(frame, values, label)
    if entries_in(values) or raw_calls.are_raw(values) or types.are_foreign(values):
        values = casts.typed(frame, values, _declared_type(frame, target, spelled), target.at)
    values = renamed(values, spelled)
    _set(frame, target, spelled, values, bool(node and node.declares))
    return values


def _replace_item(frame: Frame, holder: Node, key: Values, values: Values) -> None:
    """After `slots["run"] = 9`, a local has 9 there. Under other names it is only marked."""
    held = frame.value(holder)
    changes.note_store(frame, held, key)
    if type(holder) is nodes.Name and holder.name in frame.locals and of_kind(held, Collection):
        replace = partial(lookups.replaced, key=key, values=values)
        functions.set_local(frame, holder.name, changed(held, Collection, replace))


def address(frame: Frame, node: nodes.Address) -> Values:
    """After `Get(&out)` or `p = &slot`, the variable may hold another number."""
    target, values = node.target, frame.value(node.target)
    if not (numbers := tuple(of_kind(values, Number))):
        return values
    if isinstance(target, nodes.Subscript):
        changes.note_store(frame, frame.value(target.owner), frame.value(target.position))
    elif isinstance(target, nodes.Name) and target.name in frame.locals:
        functions.set_local(frame, target.name, merged((changes.marked(values), UNKNOWN)))
        if not (frame.around and isinstance(frame.around[-1], nodes.Call)):
            frame.pointed_to.add(target.name)
    elif isinstance(target, (nodes.Name, nodes.Attribute)):
        if isinstance(target, nodes.Attribute):
            key = StringValue(target.name, frame.site(target.at))
            changes.note_store(frame, frame.value(target.owner), (key,))
        _set(frame, target, target.name, changes.marked(numbers), declares=False)
    return values


def overwrite(frame: Frame, cell: Node, values: Values) -> None:
    """A call fills in a local that it is given: `&out`, or a buffer."""
    cell = place_in(cell)
    if type(cell) is not nodes.Name or not frame.function:
        return
    if cell.name not in frame.task.namespace.declared:
        # `let mut kind = Kind::Undefined; get(&mut kind)` reads the result as that enum.
        before = tuple(filter(_is_enumerator, frame.locals.get(cell.name, ())))
        operations.note_comparison(frame, values, before)
        if declared := frame.local_types.get(cell.name):
            values = casts.cast(frame, values, declared, cell.at)
        functions.set_local(frame, cell.name, values)


def place_in(argument: Node) -> Node:
    """The `out` of `&out`, `(void **)&out` and `byref(out)`."""
    match argument:
        case nodes.Address(target=part) | nodes.Cast(value=part) | nodes.Call(meaning=part) if part:
            return place_in(part)
    return argument


def _is_enumerator(value: Value) -> bool:
    return type(value) is Number and any(label.block.kind == "enum" for label in value.labels[:1])


def put(frame: Frame, holder: Node, values: Values) -> None:
    """Add to what a list or a map holds: `cache[slot] = entry`."""
    if isinstance(holder, (nodes.Name, nodes.Attribute)):
        held = frame.locals.get(holder.name, ()) if isinstance(holder, nodes.Name) else ()
        _set(frame, holder, holder.name, merged((held, values)), declares=False)
    else:
        functions.lose(frame, values)


def _set(frame: Frame, target: Node, spelled: str, values: Values, declares: bool) -> None:
    task, scope = frame.task, frame.task.closure and frame.task.closure.scope
    if not (
        isinstance(target, nodes.Name) and frame.function and (declares or spelled in frame.locals)
    ):
        for variable in _variables(frame, target, spelled):
            store(frame, variable, values)
        return
    if declares:
        frame.hidden.setdefault(spelled, frame.locals.get(spelled))
    values = changes.marked(values) if spelled in frame.pointed_to else values
    functions.set_local(frame, spelled, values)
    if any(name == spelled for name, _ in task.bound):
        _add(frame, Variable(task, spelled), values)  # The caller may have passed its address.
    elif scope and scope.outermost and spelled in scope.locals and not declares:
        store(frame, Variable(scope.outermost, spelled), values)


def _variables(frame: Frame, target: Node, spelled: str) -> list[Variable]:
    namespace, is_own = frame.task.namespace, True
    owners: Sequence[Namespace] = ()
    if isinstance(target, (nodes.Attribute, nodes.Subscript)):
        held = frame.value(target.owner)
        is_own = held == frame.locals.get("")
        owners = [variables.home(frame, owner, spelled) or owner for owner in classes_in(held)]
    elif isinstance(target, nodes.Name) and not frame.function:
        owners = [namespace]
    elif isinstance(target, nodes.Name):
        owners = variables.declaring(frame, spelled)
    is_start = is_own and (not frame.function or frame.function.role == "constructor")
    found = [Variable(owner, spelled, is_start and bool(owner.name)) for owner in owners]
    return found or [Variable(frame.module, spelled)]


def _declared_type(frame: Frame, target: Node, spelled: str) -> Values:
    if isinstance(target, nodes.Name) and spelled in frame.locals:
        return frame.value(frame.local_types[spelled]) if spelled in frame.local_types else ()
    owners = of_kind((variable.owner for variable in _variables(frame, target, spelled)), Namespace)
    typed = [
        owner for owner in owners or variables.declaring(frame, spelled) if spelled in owner.types
    ]
    return frame.value_in(typed[0], typed[0].types[spelled][0]) if len(typed) == 1 else ()


def fill(frame: Frame, namespace: Namespace, spelled: str, values: Values, at: int) -> None:
    """Set a field in a struct literal."""
    if spelled in namespace.types and (entries_in(values) or raw_calls.are_raw(values)):
        casts.typed(frame, values, frame.value_in(namespace, namespace.types[spelled][0]), at)
    for read in of_kind(values, Read):
        frame.emit(EntryAssigned(read, spelled))
    store(frame, Variable(namespace, spelled, is_initial=True), values)


def store(frame: Frame, variable: Variable, values: Values) -> None:
    if frame.function:
        # A function may run any number of times, so `count = count + 1` may give any number.
        values = unknown_where(values, lambda value: _is_counter(frame, value))
        values = frame.flow.without_bulk(values)
    _add(frame, variable, values)


def _add(frame: Frame, variable: Variable, values: Values) -> None:
    frame.stores[variable] = merged((frame.stores.get(variable, ()), under(values, frame.guard)))


def _is_counter(frame: Frame, value: Value) -> bool:
    is_computed = type(value) is Number and value.origin.inputs
    return bool(is_computed) and not frame.flow.concerns_ort((value,))


def _note_unknown(frame: Frame, values: Values, label: Label) -> None:
    if unknown := first_of(values, Unknown):
        needs = unknown.source if isinstance(unknown.source, str) else ""
        frame.emit(Constant(label, None, frame.guard, needs))


def enum(frame: Frame, node: nodes.Enum) -> Values:
    namespace, outer = frame.task.namespace, frame.guard
    title = node.name or frame.assigned_name()
    titles = (title, *(outer_title for outer_title in frame.block.titles if outer_title != title))
    block = ConstantBlock(frame.site(node.at), "enum" if node.is_numeric else "ordinals", titles)
    declared = frame.value(node.type) if node.type else ()
    widths = [type_.spelling for type_ in of_kind(declared, Type)]
    upcoming = [Number(node.first, frame.origin(node, node.at, node.at))]
    limit = None
    for member in node.members:
        if not (guard := frame.guard_at(member.at)):
            continue
        frame.guard = guard
        label = Label(member.name, frame.site(member.at), block)
        values = frame.value(member.value) if member.value else _counted(frame, member, upcoming)
        values = under(labelled(frame, values, label), guard)
        frame.stores[Variable(namespace, member.name)] = values
        _note_unknown(frame, values, label)
        numbers = of_kind(values, Number)
        for number in numbers:
            number.origin.types.update(widths)
            note_types(frame, number, [*map(frame.value, member.extras)], member.at)
        frame.guard = outer
        upcoming = list(_following(frame, member, upcoming, numbers))
        if len(upcoming) > _MAX_VALUES:
            del upcoming[_MAX_VALUES:]
            if not limit:
                limit = LimitReached(label.site, "its enum has too many conditional members")
    if limit and any(frame.flow.names.is_upstreams(member.name) for member in node.members):
        frame.emit(limit)
    return (namespace,)


def _counted(frame: Frame, member: nodes.Enumerator, upcoming: list[Number]) -> Values:
    origin = frame.origin(member, member.at, member.at)
    origin.inputs.update(number.origin for number in upcoming)
    return tuple(Number(number.value, origin, number.guard) for number in upcoming) or UNKNOWN


def _following(
    frame: Frame, member: nodes.Enumerator, before: list[Number], numbers: list[Number]
) -> Iterator[Number]:
    """The next enumerator's values: this one's plus 1, or the same in builds that lack this."""
    yield from (number._replace(value=number.value + 1) for number in numbers)
    if absent := frame.absence_at(member.at, frame.task.node.at):
        yield from of_kind(under(tuple(before), absent), Number)
