"""`owner[position]`: an item of a list, an attribute by name, or a read of a table."""

from ortgate.bindings import nodes
from ortgate.bindings.flow import attributes, casts, changes, lookups, operations, reads
from ortgate.bindings.flow.events import OtherIndexed, TableViewed
from ortgate.bindings.flow.frame import Frame
from ortgate.bindings.flow.namespaces import Namespace
from ortgate.bindings.flow.values import (
    SEVERAL,
    Collection,
    EnumResult,
    Foreign,
    Number,
    Read,
    StringValue,
    Unknown,
    Value,
    Values,
    as_arguments,
    changed,
    entries_in,
    guessed,
    merged,
    obscured,
    of_kind,
)


def index(frame: Frame, node: nodes.Subscript) -> Values:
    owners, position = frame.value(node.owner), frame.value(node.position)
    collections = of_kind(owners, Collection)
    if node.is_addressed:
        changes.note_store(frame, owners, position)
    if keys := of_kind(position, StringValue):
        found = merged(lookups.position_of(names, keys[0]) for names in collections)
        named = (attributes.attribute_of(frame, owners, key.text, node) for key in keys)
        found = found or merged(named)
        # In `table[SLOTS[name] + 1]`, treat the number like an argument of a helper, so that it
        # keeps its origin through the arithmetic.
        return found if isinstance(node.position, nodes.Text) else as_arguments(found)
    if node.first:
        position = changed(position, Number, lambda number: number.shifted(-node.first))
    if found := _of_tables(frame, node, owners, position):
        _note_others(frame, owners, position)
        return merged((found, reads.others(owners)))
    if results := of_kind(owners, EnumResult):
        return tuple(results)  # `cell[0]`, after a call has filled it
    if of_kind(position, EnumResult) and any(own.enum for own in of_kind(owners, Namespace)):
        return casts.converted(frame, position, owners, node.at)  # Ruby's `Levels[code]`
    if collections:
        return _of_collections(frame, owners, position)
    accessor = reads.array_name(node.owner, owners)
    key = f"{frame.module.path}:{accessor}"
    if found := reads.through(frame, accessor, key, position, node.unit, node, owners):
        return found
    _note_others(frame, owners, position)
    return reads.others(obscured(owners))


def _of_tables(frame: Frame, node: nodes.Subscript, owners: Values, position: Values) -> Values:
    found = [
        reads.read(frame, table, position, node.unit or table.unit or "element", node)
        for table in reads.tables_in(owners)
    ]
    for entry in () if found else entries_in(owners):
        # A cast since the step may have shown what its number counts.
        is_recast = isinstance(entry, Read) and entry.view_unit and not entry.unit
        if reads.is_first(position) and not is_recast:
            found.append((entry,))
        elif isinstance(entry, Read):
            found.append(reads.read_on(frame, entry, position, node.unit, node))
    return merged(found)


def _of_collections(frame: Frame, owners: Values, position: Values) -> Values:
    collections = of_kind(owners, Collection)
    lists = tuple(held for held in collections if held.is_whole and not any(held.keys))
    _note_others(frame, lists, position)
    for collection in collections:
        operations.note_comparison(frame, position, merged(collection.keys))
    if any(map(_is_parameter, position)):
        # `LEVELS[level]` may give any of the map's numbers. `SLOTS[name]` gives none here: it is
        # followed again for each call that passes a name.
        codes = (held for held in collections if any(held.keys) and not frame.flow.held_by(held))
        numbers = of_kind(merged(item for held in codes for item in held.items), Number)
        return merged((obscured(position), guessed(tuple(numbers), SEVERAL)))
    found = merged(lookups.item_at(collection, position) for collection in collections)
    if not of_kind(position, Number) and frame.flow.concerns_ort(found):
        frame.flow.require(position)
    return found or reads.others(obscured(owners))


def _is_parameter(value: Value) -> bool:
    return type(value) is Unknown and value.parameter_of is not None


def _note_others(frame: Frame, owners: Values, position: Values) -> None:
    """--fix must leave a number alone that also picks something which is not ORT's."""
    kinds = (Unknown, Foreign, Collection)
    if any(isinstance(value, kinds) and not _is_parameter(value) for value in owners):
        for number in of_kind(position, Number):
            frame.emit(OtherIndexed(number.origin))


def rest(frame: Frame, node: nodes.Slice) -> Values:
    """`owner[start:]`"""
    owners, start = frame.value(node.owner), frame.value(node.start)
    found = [
        reads.read(frame, table, start, table.unit or "slot", node)
        for table in reads.tables_in(owners)
    ]
    found += [reads.read_on(frame, view, start, "", node) for view in of_kind(owners, Read)]
    for view in of_kind(merged(found), Read):
        frame.emit(TableViewed(view))
    for whole in of_kind(owners, Collection):
        for number in of_kind(start, Number) if whole.is_whole and len(start) == 1 else ():
            found.append((Collection(whole.items[number.value :], whole.keys[number.value :]),))
    return merged([*found, reads.others(owners)]) or obscured(owners)
