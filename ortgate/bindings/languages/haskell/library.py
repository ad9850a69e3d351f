"""What Haskell's operators and standard functions mean, and how functions are applied."""

from collections.abc import Callable, Sequence

from ortgate.bindings.languages.shared.constructs import (
    KEY,
    POINTER_SIZE,
    VALUE,
    VOID,
    as_map,
    assign,
    each_keyed,
    fails,
    implied,
)
from ortgate.bindings.languages.shared.rewrites import as_slots
from ortgate.bindings.nodes import (
    NOWHERE,
    Assign,
    Block,
    Call,
    Case,
    Cast,
    Choice,
    Function,
    Items,
    Loop,
    Name,
    Node,
    Operation,
    Other,
    Parameter,
    SizeOf,
    Subscript,
    Symbol,
)

Builtin = Callable[..., Node]
"""Lowers a call of a standard function, given the call's offset and then its arguments."""


class PartialCall(Function):
    """A standard function that still lacks some arguments, as in `peekElemOff table`."""

    def __init__(self, at: int, missing: int, fill: Callable[..., Node]) -> None:
        names = [Name(NOWHERE, f"${at}.{number}") for number in range(missing, 0, -1)]
        parameters = [Parameter(name.name) for name in names]
        super().__init__(at, at, "", parameters, lambda: fill(*names))
        self.fill = fill


def applied(function: Node, given: Sequence[Node], types: Sequence[Node] = ()) -> Node:
    """`(f a) b` is `f a b`."""
    if not given:
        return function
    if isinstance(function, PartialCall):
        missing, fill = len(function.parameters), function.fill
        if len(given) < missing:
            return PartialCall(function.at, missing - len(given), lambda *rest: fill(*given, *rest))
        return applied(fill(*given[:missing]), given[missing:])
    if isinstance(function, Call):
        return function._replace(arguments=(*function.arguments, *given))
    return Call(function.at, function, tuple(given), tuple(types))


def _size(at: int, value: Node) -> Node:
    if isinstance(value, Cast):
        return SizeOf(at, value.type)
    return POINTER_SIZE if value is VOID else Other(at, (value,))


def _zip(at: int, left: Node, right: Node) -> Node:
    """`zip names [0 ..]`, either way round."""
    for items, numbers in ((left, right), (right, left)):
        if isinstance(numbers, Operation) and numbers.operator == "..":
            position = Operation(at, "+", KEY, numbers.left)
            return each_keyed(items, Items(at, (VALUE, position)[:: 1 if items is left else -1]))
    return each_keyed(left, Items(at, (VALUE, Subscript(at, right, KEY))))


def _operator(sign: str) -> Builtin:
    return lambda at, left, right: Operation(left.at, sign, left, right)


def _map(at: int, visit: Node, items: Node) -> Node:
    item = Name(NOWHERE, f"$item{at}")
    return Loop(at, item, items, applied(visit, [item]))


def _compose(at: int, outer: Node, inner: Node, value: Node) -> Node:
    return applied(outer, [applied(inner, [value])])


def _bracket(at: int, made: Node, release: Node, use: Node) -> Node:
    held = Name(NOWHERE, f"$held{at}")
    return Block(at, (Assign(at, held, made), applied(release, [held]), applied(use, [held])))


_MEANINGS: list[tuple[str, int, Builtin]] = [
    (
        "pure return fromIntegral fromInteger toInteger fromEnum toEnum castPtr castFunPtr peek "
        "castPtrToFunPtr castFunPtrToPtr coerce unsafeCoerce liftIO lift unsafePerformIO evaluate "
        "Just Right fromJust join void newIORef readIORef newMVar readMVar ConstPtr unConstPtr "
        "try mask_ toList",
        1,
        lambda at, value: value,
    ),
    ("peekElemOff advancePtr", 2, lambda at, table, position: Subscript(at, table, position, "")),
    ("peekByteOff plusPtr", 2, lambda at, table, offset: Subscript(at, table, offset, "byte")),
    ("peekArray", 2, lambda at, _, table: as_slots(at, table)),
    ("!! !", 2, lambda at, items, key: Subscript(items.at, items, key)),
    ("lookup", 2, lambda at, key, rows: Subscript(at, as_map(rows), key)),
    ("elemIndex", 2, lambda at, key, names: Subscript(at, names, key)),
    ("fromList", 1, lambda at, rows: as_map(rows)),
    ("Left throwIO throw error fail ioError", 1, lambda at, cause: Block(at, (cause, VOID))),
    ("either", 3, lambda at, failed, then, value: Block(at, (failed, applied(then, [value])))),
    ("fromMaybe", 2, lambda at, _, value: value),
    ("dlsym", 2, lambda at, _, name: Symbol(at, name)),
    ("fst", 1, lambda at, pair: Subscript(at, pair, implied(0))),
    ("snd", 1, lambda at, pair: Subscript(at, pair, implied(1))),
    ("sizeOf", 1, _size),
    ("negate", 1, lambda at, value: Operation(at, "-", implied(0), value)),
    ("not", 1, fails),
    ("succ", 1, lambda at, value: Operation(at, "+", value, implied(1))),
    ("pred", 1, lambda at, value: Operation(at, "-", value, implied(1))),
    ("$ $! <$> <$!> <*> =<< fmap liftM", 2, lambda at, function, value: applied(function, [value])),
    (">>= <&> & withForeignPtr", 2, lambda at, value, function: applied(function, [value])),
    (". <=<", 3, _compose),
    (">=>", 3, lambda at, inner, outer, value: _compose(at, outer, inner, value)),
    ("flip", 3, lambda at, function, second, first: applied(function, [first, second])),
    (">> *>", 2, lambda at, first, second: Block(first.at, (first, second))),
    ("<* finally onException catch", 2, lambda at, value, other: Block(at, (other, value))),
    ("when unless", 2, lambda at, test, body: Choice(at, (Case(Other(at, (test,)), body),))),
    ("map mapM mapM_ traverse traverse_", 2, _map),
    ("forM forM_ for for_", 2, lambda at, items, visit: _map(at, visit, items)),
    ("zip", 2, _zip),
    ("bracket bracketOnError", 3, _bracket),
    ("writeIORef", 2, assign),
    ("alloca", 1, lambda at, use: applied(use, [Other(at)])),
    (
        "with withCString withCWString withArray allocaBytes allocaArray useAsCString",
        2,
        lambda at, value, use: applied(use, [Other(at, (value,))]),
    ),
    *(
        (sign, 2, _operator(sign))
        for sign in ("+", "-", "*", "==", "<", ">", "<=", ">=", "&&", "||")
    ),
    ("++ <>", 2, _operator("+")),
    ("/=", 2, _operator("!=")),
    ("^", 2, _operator("**")),
    ("div quot", 2, _operator("/")),
    ("mod rem", 2, _operator("%")),
    ("shiftL unsafeShiftL", 2, _operator("<<")),
    ("shiftR unsafeShiftR", 2, _operator(">>")),
    (".|.", 2, _operator("|")),
    (".&.", 2, _operator("&")),
]
_LIBRARY = {name: (count, meaning) for names, count, meaning in _MEANINGS for name in names.split()}

_PRECEDENCE = {
    name: level
    for level, names in enumerate(
        (
            "$ $!",
            ">> >>= =<< >=> <=< <&> &",
            "||",
            "&& <|>",
            "== /= < <= > >= <$> <$!> <*> <* *> <$ $> elem",
            ": ++ .|.",
            "+ - <>",
            "* / div quot mod rem .&.",
            "^ ** shiftL shiftR",
        )
    )
    for name in names.split()
}
_TO_THE_RIGHT = {"$", "$!", "=<<", ">=>", "<=<", "||", "&&", ":", "++", "<>", "^", "**", "."}


def standard(at: int, name: str) -> Node | None:
    if name not in _LIBRARY:
        return None
    count, meaning = _LIBRARY[name]
    return PartialCall(at, count, lambda *given: meaning(at, *given))


def by_fixity(operands: Sequence[Node], operators: Sequence[tuple[str, Node]]) -> Node:
    """Apply a chain of infix operators by their fixities, which the grammar does not know."""
    values = [operands[0]]
    pending: list[tuple[int, Node]] = []

    def reduce(level: int) -> None:
        while pending and pending[-1][0] >= level:
            values[-2:] = [applied(pending.pop()[1], values[-2:])]

    for (name, function), operand in zip(operators, operands[1:], strict=True):
        level = _PRECEDENCE.get(name, 9)
        reduce(level + (name in _TO_THE_RIGHT))
        pending.append((level, function))
        values.append(operand)
    reduce(0)
    return values[0]
