"""Giving a number, an entry or a type a name, which is the evidence for what it means."""

from collections.abc import Sequence

from ortgate.bindings import nodes
from ortgate.bindings.builds import both
from ortgate.bindings.flow import translations, types
from ortgate.bindings.flow.events import Constant, EntryAssigned, EntryTyped, NamedType
from ortgate.bindings.flow.frame import Frame
from ortgate.bindings.flow.origins import ConstantBlock, Label
from ortgate.bindings.flow.values import (
    Closure,
    Collection,
    Number,
    Read,
    Signature,
    StringValue,
    Type,
    Value,
    Values,
    all_of,
    of_kind,
)
from ortgate.bindings.names import SLOT_WORDS, words
from ortgate.bindings.nodes import Node, last_name

# After `A = 9; B = A; C = B; D = C`, the 9 keeps its first two names and its latest.
_MAX_EARLIER_LABELS = 2


def labelled(frame: Frame, values: Values, label: Label) -> Values:
    """Attach a label to some values, and record each as a named constant, entry or type."""
    return tuple([_labelled(frame, value, label) for value in values])


def _labelled(frame: Frame, value: Value, label: Label) -> Value:
    if isinstance(value, Number):
        is_own = not value.is_argument and value.origin.site.at >= 0
        if is_own and (guard := both(frame.guard, value.guard)):
            value = value._replace(labels=(*value.labels[:_MAX_EARLIER_LABELS], label))
            frame.emit(Constant(label, value, guard))
    elif isinstance(value, Read):
        frame.emit(EntryAssigned(value, label.name))
    elif isinstance(value, Closure):
        for read in _wrapped(frame, value):
            frame.emit(EntryAssigned(read, label.name))
    elif isinstance(value, Signature):
        frame.emit(NamedType(label.name, value, label.site, label.block))
        if label.block.kind != "function":
            return value._replace(name=value.name or label.name)
    elif isinstance(value, Type) and label.block.kind == "scope":
        return value._replace(name=label.name, home=label.site.module)
    elif isinstance(value, Collection):
        return labelled_row(frame, value, label)
    return value


def _wrapped(frame: Frame, closure: Closure) -> list[Read]:
    """The entry in `run = checked(9)`, where that helper returns a function that calls it."""
    scope = closure.scope
    if scope is None or scope.outermost is frame.sharer:
        return []
    frame.flow.tasks.watch(scope, frame.task)
    reads = all_of(scope.locals.values(), Read)
    return reads[:1] if len({read.key for read in reads}) == 1 else []


def in_case(frame: Frame, values: Values, node: Node) -> Values:
    """In `case "Run": return 9`, name the result after the case's label."""
    if not frame.case or isinstance(node, (nodes.Block, nodes.Return, nodes.Choice)):
        return values
    labels, switch = frame.case
    # The `if`s of one function that test the same thing stand together, like one switch.
    titles = (*frame.block.titles[:1], frame.assigned_name())
    together = ConstantBlock(frame.block.site, "map", titles)
    for label in labels:
        translations.note(frame, together, (label, frame.value(label)), (node, values))
    for label in filter(last_name, labels):
        # In `case "Run": return SLOT_X`, the number keeps its own name.
        if not any(number.labels for number in of_kind(values, Number)):
            owner = last_name(label.owner) if isinstance(label, nodes.Attribute) else ""
            block = ConstantBlock(frame.site(switch.at), "map", (*frame.block.titles[:1], owner))
            is_reference = not isinstance(label, nodes.Text)
            own = Label(last_name(label), frame.site(label.at), block, "", is_reference)
            values = labelled(frame, values, own)
    return values


def labelled_row(
    frame: Frame, collection: Collection, label: Label, is_named: bool = False
) -> Collection:
    """Attach a label to the one number in a row such as `("Run", 9, types)`."""
    position = _number_position(collection, is_named)
    if position is None or (label.block.kind != "map" and len(collection.items) > 1):
        return collection
    key = [string.text for string in of_kind(collection.keys[position], StringValue)]
    label = label._replace(block=label.block._replace(titles=(*label.block.titles, *key)))
    values = labelled(frame, collection.items[position], label)
    for number in of_kind(values, Number):
        note_types(frame, number, collection.items, label.site.at)
    items = (*collection.items[:position], values, *collection.items[position + 1 :])
    return collection.with_items(items)


def _number_position(collection: Collection, is_named: bool = False) -> int | None:
    """Where a row such as `("Run", 9, types)` or `{index: 9, args: types}` has its number."""
    found = [at for at, values in enumerate(collection.items) if of_kind(values, Number)]
    if keyed := [at for at in found if _is_slot_key(collection.keys[at])]:
        return keyed[0]
    return found[0] if len(found) == 1 and (is_named or not collection.keys[found[0]]) else None


def _is_slot_key(key: Values) -> bool:
    return any(SLOT_WORDS.issuperset(words(name.text)[-1:]) for name in of_kind(key, StringValue))


def note_types(frame: Frame, number: Number, beside: Sequence[Values], at: int) -> None:
    """Tie a number to the type beside it: `load(9, RunFn)` or `load(9, [c_void_p], c_int)`."""
    site, stated = frame.site(at), all_of(beside, Signature)
    for signature in stated if len({signature.name for signature in stated}) == 1 else ():
        frame.emit(EntryTyped(number, signature, site))
    lists = [listed for listed in all_of(beside, Collection) if listed.is_whole]
    if stated or len(lists) != 1 or not any(types.is_type(frame, item) for item in lists[0].items):
        return
    results = [values for values in beside if types.is_type(frame, values)]
    result = types.spelled(frame, results[0]) if len(results) == 1 else None
    parameters = tuple(types.spelled(frame, item) for item in lists[0].items)
    signature = Signature(result, parameters, None, site, frame.guard)
    frame.emit(EntryTyped(number, signature, site, is_guessed=True))
