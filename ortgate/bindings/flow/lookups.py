"""Taking items out of a list or a map."""

from collections.abc import Iterator

from ortgate.bindings import nodes
from ortgate.bindings.flow.values import (
    SEVERAL,
    UNKNOWN,
    Collection,
    Number,
    StringValue,
    Unknown,
    Values,
    all_of,
    guessed,
    merged,
    obscured,
    of_kind,
    renamed,
)
from ortgate.bindings.nodes import Node, last_name

MAX_ITEMS = 1 << 13
"""The longest list or loop that is followed: several times the longest table."""


def look_up(collection: Collection, key: str) -> Values:
    if key.isdecimal():
        return merged(collection.items[int(key) :][:1])
    return merged(
        values
        for values, keys in zip(collection.items, collection.keys, strict=True)
        if keys and type(keys[0]) is StringValue and keys[0].text == key
    )


def replaced(collection: Collection, key: Values, values: Values) -> Collection:
    """The list or map after a store at this key, if the key is one of its own."""
    wanted, keys = plain_key(key), plain_keys(collection)
    if wanted is None or wanted not in keys:
        return collection
    pairs = zip(keys, collection.items, strict=True)
    return collection.with_items(values if own == wanted else held for own, held in pairs)


def plain_keys(collection: Collection) -> list[int | str | None]:
    return [plain_key(key) if key else index for index, key in enumerate(collection.keys)]


def plain_key(key: Values) -> int | str | None:
    """None unless it is one exact string, or one exact number that counts from the start."""
    match key:
        case (Number(guess="") as number,) if number.value >= 0:
            return number.value
        case (StringValue() as string,):
            return string.text
    return None


def position_of(collection: Collection, string: StringValue) -> Values:
    """`NAMES.index("Run")` gives the name itself, since the list is checked as a mirror."""
    is_there = any(item.text == string.text for item in all_of(collection.items, StringValue))
    return (string,) if is_there and not any(collection.keys) else ()


def item_at(collection: Collection, position: Values) -> Values:
    numbers = of_kind(position, Number)
    if not numbers:
        is_short = len(collection.items) < MAX_ITEMS
        return guessed(merged(collection.items), SEVERAL) if is_short else UNKNOWN
    guess = next(filter(None, (number.guess for number in numbers)), "")
    if collection.is_whole and not any(collection.keys):
        picked = (item for number in numbers for item in collection.items[number.value :][:1])
        return guessed(merged(picked), guess)
    wanted = {number.value for number in numbers}
    found = []
    for index, (values, keys) in enumerate(zip(collection.items, collection.keys, strict=True)):
        if wanted & ({key.value for key in of_kind(keys, Number)} if keys else {index}):
            # After a part of unknown length, positions are no longer known.
            is_placed = keys or UNKNOWN not in collection.items[:index]
            found.append(values if is_placed else UNKNOWN)
        elif any(not key.parameter_of for key in of_kind(keys, Unknown)):
            # It was stored under a key that is not known, so a number may belong to another.
            found.append(guessed(values, SEVERAL) if of_kind(values, Number) else values)
    return guessed(merged(found), guess)


def unpacked(target: nodes.Items, values: Values) -> Iterator[tuple[Node, Values]]:
    """Split `a, b = pair` or `{a, b: c} = object`. Any other value goes to the first name."""
    lists = of_kind(values, Collection)
    rest = tuple(value for value in values if not isinstance(value, Collection))
    is_from_end = False
    for position, inner in enumerate(target.items):
        following = len(target.items) - position - 1
        if isinstance(inner, nodes.Pair):
            key = last_name(inner.key)
            found = [look_up(one, key) for one in lists]
            yield inner.value, merged(found) or renamed(obscured(rest), key)
        elif isinstance(inner, nodes.Spread):
            part, is_from_end = slice(position, -following or None), True
            parts = [Collection(one.items[part], one.keys[part], one.is_whole) for one in lists]
            yield inner.value, tuple(parts) or UNKNOWN
        elif is_from_end:  # `*others, last = values`
            known = (one.items if one.is_whole else () for one in lists)
            found = [items[~following] if len(items) > following else UNKNOWN for items in known]
            yield inner, merged(found) or obscured(rest)
        else:
            found = [item for one in lists for item in one.items[position : position + 1]]
            yield inner, merged([*found, () if position else rest]) or obscured(rest)
