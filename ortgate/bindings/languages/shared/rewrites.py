"""What standard libraries do alike with collections, functions and raw memory.

A number in the arguments here picks from `operands`: 0 is the receiver, 1 the first argument.
"""

from collections.abc import Callable

from ortgate.bindings.languages.shared.constructs import (
    POINTER,
    VALUE,
    assign,
    each_keyed,
    from_position,
    implied,
    is_zero,
)
from ortgate.bindings.nodes import (
    NOWHERE,
    Assign,
    Attribute,
    Call,
    Cast,
    Function,
    Items,
    Loop,
    Name,
    Node,
    Operation,
    Other,
    Pointer,
    RawAddress,
    SizeOf,
    Spread,
    Subscript,
    Symbol,
    Unit,
    last_name,
)

Rewrite = Callable[[Call], Node | None]
"""Says what a call of the standard library means, or None if this call does not fit it."""

_IS_VARIADIC = 4  # inspect.CO_VARARGS, without the cost of importing it


def library(*entries: tuple[str, Rewrite]) -> dict[str, Rewrite]:
    """`library(("add offset", rewrite))` gives each of the names its meaning."""
    return {name: rewrite for names, rewrite in entries for name in names.split()}


def operands(call: Call) -> tuple[Node, ...]:
    """The receiver, or Other if there is none, and then the arguments."""
    receiver = call.callee.owner if isinstance(call.callee, Attribute) else Other(call.at)
    return receiver, *call.arguments


def receives(meaning: Callable[..., Node | None], first: int = 0) -> Rewrite:
    """`receives(lambda at, owner, key: ...)` fits the calls that have those `operands`."""
    code = meaning.__code__
    most = code.co_argcount - 1
    least = most - len(meaning.__defaults__ or ())

    def rewrite(call: Call) -> Node | None:
        given = operands(call)[first:]
        fits = least <= len(given) and (len(given) <= most or code.co_flags & _IS_VARIADIC)
        return meaning(call.at, *given) if fits else None

    return rewrite


def takes(meaning: Callable[..., Node | None]) -> Rewrite:
    """Like `receives`, without the receiver."""
    return receives(meaning, 1)


def as_method(rewrite: Rewrite) -> Rewrite:
    """The rewrite is for `items.append(x)`, and not for a plain `append(x)`."""
    return lambda call: rewrite(call) if isinstance(call.callee, Attribute) else None


def only_of(owners: str, rewrite: Rewrite) -> Rewrite:
    """For a name too common to go by: `only_of("unsafe", ...)` is for `unsafe.Add`."""
    return lambda call: rewrite(call) if last_name(operands(call)[0]) in owners.split() else None


def passes(position: int) -> Rewrite:
    """`x.unwrap()` gives one operand back. With a type argument, it is a cast to that."""

    def rewrite(call: Call) -> Node | None:
        given = operands(call)
        if len(given) <= position:
            return None
        return Cast(call.at, given[position], call.types[-1]) if call.types else given[position]

    return rewrite


def views(position: int) -> Rewrite:
    """Like `passes`, but a type argument is ignored."""
    return receives(lambda at, value, *_: value, position)


def points(call: Call) -> Node:
    """The type argument of `p.cast<T>()` is what the result points to."""
    owner = operands(call)[0]
    return Cast(call.at, owner, Pointer(call.at, call.types[0])) if call.types else owner


def size_of(call: Call) -> Node | None:
    """`sizeof(T)` and `size_of<T>()`."""
    given = (*call.types, *call.arguments)
    return SizeOf(call.at, given[0]) if given else None


def operates(sign: str, left: int) -> Rewrite:
    return receives(lambda at, one, other: Operation(at, sign, one, other), left)


def invokes(function: int) -> Rewrite:
    """A call of one operand with those after it: `handle.invokeExact(a, b)`."""
    return receives(lambda at, callee, *given: Call(at, callee, given), function)


def raw(rewrite: Rewrite) -> Rewrite:
    """Mark the address that a rewrite calls, casts or assigns: the `x` of `SyscallN(x)`."""

    def marked(node: Node | None) -> Node | None:
        match node:
            case Call(callee=callee):
                is_typed = isinstance(callee, Cast)
                return node._replace(
                    callee=marked(callee) if is_typed else RawAddress(node.at, callee)
                )
            case Assign(value=Call() as call) if call.at == node.at:
                return node._replace(value=marked(call))
            case Cast(value=address) | Assign(value=address) if address:
                return node._replace(value=RawAddress(node.at, address))
        return node and RawAddress(node.at, node)

    return lambda call: marked(rewrite(call))


def reinterprets(rewrite: Rewrite) -> Rewrite:
    """`transmute(x)` makes an address callable, if what takes the result is a function."""

    def marked(call: Call) -> Node | None:
        found = rewrite(call)
        return found if found is None or call.types else RawAddress(call.at, found, is_called=False)

    return marked


def finds_symbol(position: int) -> Rewrite:
    """`dlsym(library, name)`. With a type argument, the symbol is cast to that."""

    def rewrite(call: Call) -> Node | None:
        if len(given := operands(call)) <= position:
            return None
        found = Symbol(call.at, given[position])
        return Cast(call.at, found, call.types[-1]) if call.types else found

    return rewrite


def opens_library(call: Call) -> Node:
    return Symbol(call.at)


slices = receives(lambda at, items, start=None, *_: from_position(at, items, start))
"""`items.slice(start, end)`."""


def applied_to(at: int, function: Node, listed: Node) -> Node:
    """A call whose arguments are the items of a list."""
    return Call(at, function, (Spread(at, listed),))


casts_to = takes(lambda at, declared, value: Cast(at, value, declared))
"""`cast(T, x)`."""


# Collections


def lists(call: Call) -> Node:
    return Items(call.at, call.arguments)


appends = as_method(
    receives(lambda at, items, item: assign(at, Subscript(at, items, Other(at)), item))
)
"""`items.append(x)` stores it at a position that is not known."""


def looks_up(owner: int, first: int = 0) -> Rewrite:
    """`slots.get(name, default)`, where the key follows the map."""
    return receives(lambda at, items, key, *_: Subscript(at, items, key, "", first), owner)


puts = receives(lambda at, owner, key, value: assign(at, Subscript(at, owner, key), value))
"""`slots.put(name, 9)`."""


def enumerates(position: int) -> Rewrite:
    """`items.enumerate()` and `Object.entries(items)` list rows of a key and an item."""
    return receives(lambda at, items: Loop(at, VALUE, items, VALUE, has_keys=True), position)


def listing(position: int, body: Node) -> Rewrite:
    """`keys` and `values`, whose body is KEY or VALUE."""
    return receives(lambda at, items: each_keyed(items, body), position)


def each_item(call: Call) -> Node | None:
    """`names.map { ... }` and `slots.forEach((name, slot) -> ...)`."""
    match call:
        case Call(callee=Attribute(owner=items, name=name), arguments=(Function() as visit,)):
            row = tuple(Name(NOWHERE, f"${index}") for index in range(len(visit.parameters) or 1))
            body = Call(call.at, visit, row)
            if len(row) == 1:
                return Loop(call.at, row[0], items, body)
            return Loop(call.at, Items(NOWHERE, row), items, body, name.endswith("Indexed"))
    return None


# Memory


def reads(owner: int, position: int, unit: Unit) -> Rewrite:
    """A read of memory, or of a collection. `position` is the last operand."""

    def rewrite(call: Call) -> Node | None:
        given = operands(call)
        fits = len(given) == position + 1
        return Subscript(call.at, given[owner], given[position], unit) if fits else None

    return rewrite


def as_slots(at: int, memory: Node) -> Node:
    return Cast(at, memory, Pointer(at, POINTER))


def stepped(address: Node) -> Node:
    """`table + a + b`, where the sum is known to be an address and so counts bytes."""
    offset: Node | None = None
    start = address
    while isinstance(start, Operation) and start.operator == "+":
        offset = Operation(start.at, "+", start.right, offset) if offset else start.right
        start = start.left
    return Subscript(address.at, start, offset, "byte") if offset else address


def read_at(at: int, address: Node, offset: Node | None = None) -> Node:
    """The pointer that lies some bytes after an address."""
    start = stepped(address)
    if start is not address and (offset is None or is_zero(offset)):
        return start
    return Subscript(at, address, offset or implied(0, at), "byte")


def view_at(at: int, address: Node, offset: Node | None = None) -> Node:
    """The memory that starts some bytes after an address."""
    return stepped(address) if offset is None or is_zero(offset) else read_at(at, address, offset)
