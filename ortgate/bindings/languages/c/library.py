"""What the functions and containers of the C and C++ libraries mean."""

from ortgate.bindings.languages.shared.constructs import (
    VOID,
    assign,
    called,
    from_position,
)
from ortgate.bindings.languages.shared.lowering import same
from ortgate.bindings.languages.shared.rewrites import (
    as_method,
    finds_symbol,
    invokes,
    library,
    lists,
    only_of,
    passes,
    reads,
    receives,
    slices,
    takes,
    views,
)
from ortgate.bindings.nodes import (
    Address,
    Array,
    Attribute,
    Call,
    Integer,
    Items,
    Name,
    Node,
    Other,
    Pair,
    Pointer,
    RawAddress,
    last_name,
)


def same_elements(at: int, *given: Node) -> Node:
    """`vector(first, last)` and `span(first, count)` start at `first`; `vector(count)` is new."""
    is_range = len(given) == 2 and not isinstance(given[0], Integer)
    return given[0] if is_range else Other(at, given)


def constructed(kind: Node, value: Node) -> Node:
    """`T x = {...}`, where the type decides what the braces mean."""
    if not isinstance(value, Items):
        return value
    template = called(kind)
    if template.endswith("map"):
        rows = [row for row in value.items if isinstance(row, Items) and len(row.items) == 2]
        return Items(value.at, tuple(Pair(row.at, *row.items) for row in rows))
    if isinstance(kind, Array) or template in ("vector", "initializer_list", "span"):
        listed = kind.types[0] if isinstance(kind, Call) and kind.types else VOID
        element = kind.element if isinstance(kind, Array) else listed
        return Items(value.at, tuple(constructed(element, item) for item in value.items))
    if template in ("pair", "tuple"):
        return value
    if (last_name(kind) and not isinstance(kind, Pointer)) or template:
        return Call(value.at, kind, value.items)
    is_single = len(value.items) == 1 and not isinstance(value.items[0], Pair)
    return value.items[0] if is_single else value


def _copy(at: int, place: Node, source: Node, size: Node) -> Node | None:
    """`memcpy(&run, table + 72, sizeof run)`, and `memcpy(entries, table, sizeof entries)`."""
    value = source.target if isinstance(source, Address) else source
    if isinstance(place, Address):
        return assign(at, place.target, RawAddress(at, value, is_called=False))
    return assign(at, place, value) if isinstance(place, Name | Attribute) else None


LIBRARY = library(
    ("static_cast reinterpret_cast const_cast bit_cast to_underlying", passes(1)),
    ("dlsym GetProcAddress", finds_symbol(2)),
    ("next", only_of("std", takes(from_position))),
    ("vector span", takes(same_elements)),
    ("subspan", as_method(slices)),
    ("data begin", as_method(receives(same))),
    ("move launder to_array", passes(1)),
    ("forward", views(1)),
    ("make_pair make_tuple tie", lists),
    (
        "make_unique make_shared",
        lambda call: Call(call.at, call.types[0], call.arguments) if call.types else None,
    ),
    ("invoke", invokes(1)),
    ("memcpy memmove", takes(_copy)),
    ("swap", takes(lambda at, one, other: Other(at, (Address(at, one), Address(at, other))))),
    ("at", as_method(reads(0, 1, ""))),
)
