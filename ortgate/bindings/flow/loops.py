"""Loops. One over known items is followed turn by turn, and any other once for all its turns."""

from collections.abc import Iterator
from itertools import groupby

from ortgate.bindings import nodes
from ortgate.bindings.flow import attributes, changes, control, functions, lookups, reads
from ortgate.bindings.flow.frame import Frame
from ortgate.bindings.flow.namespaces import Namespace
from ortgate.bindings.flow.values import (
    MIXED,
    UNKNOWN,
    Collection,
    Number,
    Read,
    Table,
    Values,
    all_of,
    guessed,
    merged,
    obscured,
    of_kind,
)
from ortgate.bindings.nodes import Node, last_name

# Loops within loops multiply, so only this many turns go to items that say nothing of ORT.
_MAX_PLAIN_TURNS = 64


def loop(frame: Frame, node: nodes.Loop) -> Values:
    source = frame.value(node.items)
    turns = list(_turns(frame, node, source))
    if len(set(turns)) > 1:
        is_orts = any(map(frame.flow.concerns_ort, turns))
        if frame.turn + len(turns) > (lookups.MAX_ITEMS if is_orts else _MAX_PLAIN_TURNS):
            turns = [UNKNOWN] * len(turns)
    is_whole = bool(turns) and all(map(_is_listed_whole, source))
    results: list[Values] = []
    for item, alike in groupby(turns):
        times = len(list(alike))
        results += [(_turn if times == 1 else _any_turn)(frame, node, item)] * times
    if not is_whole:
        results.append(_any_turn(frame, node, obscured(source)))
    if copy := _copy(frame, node):
        return copy
    results = [frame.flow.without_bulk(values) for values in results]
    if isinstance(node.body, nodes.Pair):
        pairs = all_of(results, Collection)
        keys = tuple(key for pair in pairs for key in pair.keys)
        items = tuple(item for pair in pairs for item in pair.items)
    else:
        items, keys = tuple(results), ((),) * len(results)
    return (changes.made(frame, node, Collection(items, keys, is_whole)),)


def _is_listed_whole(value: object) -> bool:
    return type(value) is Namespace or (type(value) is Collection and value.is_whole)


def _turn(frame: Frame, node: nodes.Loop, item: Values) -> Values:
    frame.turn += 1
    _bind(frame, node.target, item)
    jumps = len(frame.jumps)
    result = frame.value(node.body)
    control.land(frame, frame.jumps[jumps:])
    frame.has_returned = False
    return result


def _any_turn(frame: Frame, node: nodes.Loop, item: Values) -> Values:
    """One turn that stands for any number. After `slot += 1` in it, `slot` may be anything."""
    before, events = dict(frame.locals), len(frame.task.events)
    result = _turn(frame, node, item)
    moved = [
        name
        for name, values in before.items()
        if frame.locals.get(name) != values and any(map(_is_position, values))
    ]
    if moved:
        del frame.task.events[events:]
        frame.locals = before | {name: _anywhere(before[name]) for name in moved}
        before = dict(frame.locals)
        result = _turn(frame, node, item)
    for name, values in before.items():
        if (after := frame.locals.get(name, ())) is not values:
            frame.locals[name] = merged((values, after))
    return result


def _is_position(value: object) -> bool:
    return isinstance(value, (Number, Table, Read))


def _anywhere(values: Values) -> Values:
    return merged((guessed(values, MIXED), UNKNOWN))


def _copy(frame: Frame, node: nodes.Loop) -> Values:
    """`[table[i] for i in range(200)]` is the table again."""
    match node.items:
        case nodes.Operation(operator="..", left=nodes.Integer(value=0)):
            return reads.copied_table(frame, node.body, node.target)
    return ()


def _turns(frame: Frame, node: nodes.Loop, source: Values) -> Iterator[Values]:
    for namespace in of_kind(source, Namespace):
        for member in namespace.enum.members if namespace.enum else ():
            yield attributes.attribute_of(frame, (namespace,), member.name, node)
    takes_pairs = node.has_keys or isinstance(node.target, nodes.Items)
    for collection in of_kind(source, Collection):
        for key, values in zip(collection.keys, collection.items, strict=True):
            if node.has_keys or (key and takes_pairs):
                yield (Collection((key or UNKNOWN, values), ((), ())),)
            else:
                yield key or values


def _bind(frame: Frame, target: Node, values: Values) -> None:
    if isinstance(target, nodes.Items):
        for inner, part in lookups.unpacked(target, values):
            _bind(frame, inner, part)
    elif spelled := last_name(target):
        functions.set_local(frame, spelled, values)
