"""Numbers that are changed under another name, where the flow cannot say what they become.

After `other = slots; other.reverse()` or `int *p = &slot; *p += 1`, they are marked CHANGED, and a
read with one is admitted as unchecked. A list is known by the place that makes it, so its mark
reaches every name that holds it, before the change as well as after.
"""

from ortgate.bindings import nodes
from ortgate.bindings.flow import lookups
from ortgate.bindings.flow.frame import Frame
from ortgate.bindings.flow.tasks import Variable
from ortgate.bindings.flow.values import (
    CHANGED,
    UNKNOWN,
    Arguments,
    Collection,
    Number,
    Read,
    StringValue,
    Values,
    all_of,
    changed,
    guessed,
    merged,
    of_kind,
)
from ortgate.bindings.names import words
from ortgate.bindings.nodes import Node, last_name

_CHANGED_KEYS = "$changed"
# The libraries' functions that give an item and also take it out, such as `pop` and `array_shift`.
_REMOVING = frozenset({"pop", "shift", "splice", "remove", "delete", "drain", "poll"})


def marked(values: Values) -> Values:
    return guessed(changed(values, Number, lambda number: number._replace(guess=CHANGED)), CHANGED)


def made(frame: Frame, node: Node, collection: Collection) -> Collection:
    """A list or map that this node makes, with the marks that any code puts on its numbers."""
    if not any(type(value) in (Number, Read) for item in collection.items for value in item):
        return collection
    origin = frame.origin(node, node.at)
    stored = frame.flow.tasks.load(Variable(origin, _CHANGED_KEYS), frame.task)
    keys, items = {lookups.plain_key((key,)) for key in stored}, collection.items
    if keys:
        pairs = zip(lookups.plain_keys(collection), items, strict=True)
        items = tuple(marked(item) if {None, key} & keys else item for key, item in pairs)
    return Collection(items, collection.keys, collection.is_whole, origin)


def note_store(frame: Frame, holders: Values, key: Values = UNKNOWN) -> None:
    """Something may be written to these lists or maps under a key."""
    known = key if lookups.plain_key(key) is not None else UNKNOWN
    for collection in of_kind(holders, Collection):
        if collection.origin:
            variable = Variable(collection.origin, _CHANGED_KEYS)
            frame.stores[variable] = merged((frame.stores.get(variable, ()), known))


def note_unknown_call(frame: Frame, node: nodes.Call, receiver: Values, given: Arguments) -> None:
    """A call whose result is not used is there for its effect: `slots.reverse()`, `sort(slots)`.

    A map has no order to lose. It changes only if the call has something to put in it, as in
    `slots.update(extra)` and `Object.assign(slots, {run: 9})`.
    """
    holders = all_of((receiver, *given.all), Collection)
    if not holders:
        return
    if not _is_alone(node, frame.statement) and _REMOVING.isdisjoint(words(last_name(node.callee))):
        return
    for holder in holders:
        has_new = len(holders) > 1 or (holder in receiver and bool(given.all))
        if not any(holder.keys):
            note_store(frame, (holder,))
        elif has_new:
            first = given.positional[0] if given.positional and holder in receiver else UNKNOWN
            note_store(frame, (holder,), first if of_kind(first, StringValue) else UNKNOWN)


def _is_alone(call: nodes.Call, statement: Node | None) -> bool:
    """Is the call this statement, or its whole body, as in `if (ready) sort(slots);`?"""
    match statement:
        case nodes.Choice(cases=cases):
            return any(_is_alone(call, case.body) for case in cases)
        case nodes.Loop(body=body):
            return _is_alone(call, body)
    return statement is call
