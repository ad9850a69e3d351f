"""Lists and maps, and rows such as `("Run", 9)`."""

from collections.abc import Sequence

from ortgate.bindings import nodes
from ortgate.bindings.flow import (
    lookups,
    translations,
    types,
)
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
    entries_in,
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
    return (row(frame, whole, node.items, node),)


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
    return key, labelled(
        frame, values, Label(spelled, frame.site(pair.at), block, "", not of_kind(key, StringValue))
    )


def _note_names(frame: Frame, collection: Collection, node: Node) -> None:
    """A list of names may be a table's members, in order."""
    named = [next(iter(of_kind(item, StringValue)), None) for item in collection.items]
    if sum(bool(string and frame.flow.names.members_spelled(string.text)) for string in named) > 1:
        if any(collection.keys):
            return
        site, pointer = frame.site(node.at), (Type("ptr"),)
        fields = (
            FieldOf(
                string.text if string else "",
                pointer,
                None,
                string.site if string else site,
                frame.guard,
            )
            for string in named
        )
        frame.emit(Fields("", tuple(fields), site, frame.guard))


def row(frame: Frame, collection: Collection, written: Sequence[Node], node: Node) -> Collection:
    """In `("Run", 9)` and `{&api.run, 9}`, label the number with the name beside it."""
    if not any(of_kind(values, Number) for values in collection.items):
        return collection
    spelled = [
        string.text for values in collection.items for string in of_kind(values, StringValue)
    ]
    spelled = [
        text for text in spelled if text.isidentifier() and not frame.module.type_named(text)
    ]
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
    one, other, counts = (
        of_kind(left, Collection),
        of_kind(right, Collection),
        of_kind(right, Number),
    )
    if sign == "+" and len(one) == 1:
        rest = other[0] if len(other) == 1 else Collection((UNKNOWN,), ((),), is_whole=False)
        collection = Collection(
            one[0].items + rest.items, one[0].keys + rest.keys, one[0].is_whole and rest.is_whole
        )
        return (collection,) if len(collection.items) < lookups.MAX_ITEMS else ()
    if sign == "enumerate" and len(other) == len(starts := of_kind(left, Number)) == 1:
        return (_numbered(frame, starts[0], other[0]),)
    if sign == ".." and len(counts) == len(starts := of_kind(left, Number)) == 1:
        one, times = [Collection((UNKNOWN,), ((),))], counts[0].value - starts[0].value
        if 0 < times < _MAX_SHORT_RANGE:
            origin = frame.origin(node, node.at, node.at)
            counted = [
                (Number(starts[0].value + step, origin, guess=SEVERAL),) for step in range(times)
            ]
            return (Collection(tuple(counted), ((),) * times),)
    elif sign == "*" and len(one) == len(counts) == 1:
        times = counts[0].value
    else:
        return ()
    if not 0 <= times * max(len(one[0].items), 1) < lookups.MAX_ITEMS:
        return ()
    return (Collection(one[0].items * times, one[0].keys * times, one[0].is_whole),)


def _numbered(frame: Frame, start: Number, collection: Collection) -> Collection:
    """`enumerate(names, start)`: the list, with each name's position as its key."""
    keys: list[Values] = []
    for step, values in enumerate(collection.items):
        string = next(iter(of_kind(values, StringValue)), None)
        number = UNKNOWN
        if string:
            origin = frame.origin(string.site.at, string.site.at)
            label = Label(string.text, string.site, ConstantBlock(start.origin.site, "map", ()))
            number = labelled(frame, (Number(start.value + step, origin),), label)
        keys.append(number)
    return Collection(collection.items, tuple(keys), collection.is_whole)
