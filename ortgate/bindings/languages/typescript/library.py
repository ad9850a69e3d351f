"""What JavaScript's own functions mean."""

from ortgate.bindings.languages.shared.constructs import KEY, VALUE, as_map, each_keyed, mapped
from ortgate.bindings.languages.shared.rewrites import (
    appends,
    applied_to,
    as_method,
    enumerates,
    library,
    listing,
    looks_up,
    only_of,
    operands,
    passes,
    puts,
    receives,
    slices,
)
from ortgate.bindings.languages.typescript import ffi
from ortgate.bindings.nodes import Call, Function, Items, Loop, Name, Node


def _each(at: int, items: Node, visit: Node) -> Node | None:
    """`names.map((name, position) => ...)`."""
    if isinstance(visit, Function) and len(visit.parameters) > 1:
        return each_keyed(items, Call(at, visit, (VALUE, KEY)))
    if isinstance(visit, Function) and not visit.parameters:
        return Loop(at, VALUE, items, Call(at, visit, ()))
    return mapped(at, items, visit) if isinstance(visit, Function | Name) else None


def _map(call: Call) -> Node:
    return as_map(call.arguments[0]) if call.arguments else Items(call.at, ())


def _apply(call: Call) -> Node | None:
    match operands(call):
        case (Name(name="Reflect"), function, _, given) | (function, _, given):
            return applied_to(call.at, function, given)
    return None


LIBRARY = ffi.LIBRARY | library(
    ("Number BigInt", passes(1)),
    ("freeze seal create value from", only_of("Object UnsafePointer Array Buffer", passes(1))),
    ("entries", enumerates(-1)),
    ("keys", listing(-1, KEY)),
    ("values", listing(-1, VALUE)),
    ("Map fromEntries", _map),
    ("forEach map", receives(_each)),
    ("get indexOf at", looks_up(0)),
    ("set", puts),
    ("push", appends),
    ("slice subarray", as_method(slices)),
    ("apply", _apply),
)
