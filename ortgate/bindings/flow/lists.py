"""Lists and maps, and rows such as `("Run", 9)`."""

from collections.abc import Sequence

from ortgate.bindings import nodes
from ortgate.bindings.flow import changes, lookups, translations, types
from ortgate.bindings.flow.events import FieldOf, Fields
from ortgate.bindings.flow.frame import Frame
from ortgate.bindings.flow.labels import labelled, labelled_row
from ortgate.bindings.flow.origins import ConstantBlock, Label
from ortgate.bindings.flow.values import (
    SEVERAL,
    UNKNOWN,
    Collection,
    Number,
    StringValue,
    Type,
    Values,
    all_of,
    entries_in,
    first_of,
    of_kind,
    under,
)
from ortgate.bindings.nodes import Node, last_name

# A range shorter than this keeps its numbers, since a loop may try one API version after another.
_MAX_SHORT_RANGE = 16


def items(frame: Frame, node: nodes.Items) -> Values:
    collection: list[Values] = []
    keys: list[Values] = []
    is_whole, outer = True, frame.guard
    block = block_of(frame, node)
    for item in node.items:
        if not (guard := frame.guard_at(item.at)):
            continue
        frame.guard = guard
        if isinstance(item, nodes.Spread):
            inner = of_kind(frame.value(item.value), Collection)
            is_whole = is_whole and len(inner) == 1 and inner[0].is_whole
            collection += inner[0].items if len(inner) == 1 else [UNKNOWN]
            keys += inner[0].keys if len(inner) == 1 else [()]
        elif isinstance(item, nodes.Pair):
            key, values = _entry(frame, item, block)
            collection.append(values if guard == outer else under(values, guard))
            keys.append(key)
        else:
            collection.append(frame.inside(node, item))
            keys.append(())
        frame.guard = outer
    whole = Collection(tuple(collection), tuple(keys), is_whole)
    _note_names(frame, whole, node)
    return (changes.made(frame, node, row(frame, whole, node.items, node)),)


def block_of(frame: Frame, node: Node) -> ConstantBlock:
    title = frame.assigned_name()
    return ConstantBlock(frame.site(node.at), "map", (title,) if title else frame.block.titles[:1])


def _entry(frame: Frame, pair: nodes.Pair, block: ConstantBlock) -> tuple[Values, Values]:
    key, values = frame.value(pair.key), frame.inside(pair, pair.value)
    translations.note(frame, block, (pair.key, key), (pair.value, values))
    if isinstance(pair.key, nodes.Integer) and (named := of_kind(values, StringValue)):
        label = Label(named[0].text, frame.site(pair.at), block)
        return labelled(frame, key, label), values
    spelled = next((string.text for string in of_kind(key, StringValue)), last_name(pair.key))
    if isinstance(pair.key, nodes.Text):
        types.attach(frame, tuple(entries_in(key)), values, pair.at)
    label = Label(spelled, frame.site(pair.at), block, is_reference=not of_kind(key, StringValue))
    return key, labelled(frame, values, label)


def _note_names(frame: Frame, collection: Collection, node: Node) -> None:
    """`["CreateStatus", "GetErrorCode", ...]` may list a table's members in order."""
    site, pointer = frame.site(node.at), (Type("ptr"),)
    named = [first_of(item, StringValue) or StringValue("", site) for item in collection.items]
    members = sum(bool(frame.flow.names.members_spelled(name.text)) for name in named)
    if members > 1 and not any(collection.keys):
        fields = (FieldOf(name.text, pointer, None, name.site, frame.guard) for name in named)
        frame.emit(Fields("", tuple(fields), site, frame.guard))


def row(frame: Frame, collection: Collection, written: Sequence[Node], node: Node) -> Collection:
    """In `("Run", 9)` and `{&api.run, 9}`, label the number with the name beside it."""
    if not all_of(collection.items, Number):
        return collection
    texts = (string.text for string in all_of(collection.items, StringValue))
    spelled = [text for text in texts if text.isidentifier() and not frame.module.type_named(text)]
    spelled += filter(None, map(_addressed, written))
    upstreams = next(filter(frame.flow.names.is_upstreams, spelled), "")
    if not spelled:
        return collection
    outer = [holder for holder in frame.around if isinstance(holder, nodes.Items)]
    block = block_of(frame, outer[-1]) if outer else frame.block._replace(kind="map")
    label = Label(upstreams or spelled[0], frame.site(node.at), block)
    return labelled_row(frame, collection, label, bool(upstreams))


def _addressed(node: Node) -> str:
    if isinstance(node, (nodes.Pair, nodes.Cast)):
        return _addressed(node.value)
    return last_name(node) if isinstance(node, nodes.Address) else ""


def operate(frame: Frame, node: nodes.Operation, left: Values, right: Values) -> Values:
    """`first + rest`, `[padding] * 5` and the range `0..5`."""
    sign = node.operator
    one, other = of_kind(left, Collection), of_kind(right, Collection)
    starts, counts = of_kind(left, Number), of_kind(right, Number)
    if sign == "+" and len(one) == 1:
        rest = other[0] if len(other) == 1 else Collection((UNKNOWN,), ((),), is_whole=False)
        is_whole = one[0].is_whole and rest.is_whole
        joined = Collection(one[0].items + rest.items, one[0].keys + rest.keys, is_whole)
        return (changes.made(frame, node, joined),) if len(joined.items) < lookups.MAX_ITEMS else ()
    if sign == "enumerate" and len(other) == len(starts) == 1:
        return (_numbered(frame, starts[0], other[0]),)
    if sign == ".." and len(counts) == len(starts) == 1:
        one, times = [Collection((UNKNOWN,), ((),))], counts[0].value - starts[0].value
        if 0 < times < _MAX_SHORT_RANGE:
            origin = frame.origin(node, node.at, node.at)
            steps = range(starts[0].value, counts[0].value)
            counted = [(Number(step, origin, guess=SEVERAL),) for step in steps]
            return (Collection(tuple(counted), ((),) * times),)
    elif sign == "*" and len(one) == len(counts) == 1:
        times = counts[0].value
    else:
        return ()
    if not 0 <= times * max(len(one[0].items), 1) < lookups.MAX_ITEMS:
        return ()
    repeated = Collection(one[0].items * times, one[0].keys * times, one[0].is_whole)
    return (changes.made(frame, node, repeated),)


def _numbered(frame: Frame, start: Number, collection: Collection) -> Collection:
    """`enumerate(names, start)`: the list, with each name's position as its key."""
    keys: list[Values] = []
    for step, values in enumerate(collection.items):
        number = UNKNOWN
        if string := first_of(values, StringValue):
            origin = frame.origin(string.site.at, string.site.at)
            label = Label(string.text, string.site, ConstantBlock(start.origin.site, "map", ()))
            number = labelled(frame, (Number(start.value + step, origin),), label)
        keys.append(number)
    return Collection(collection.items, tuple(keys), collection.is_whole)
