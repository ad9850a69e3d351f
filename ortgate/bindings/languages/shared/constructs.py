"""The control flow and declarations that several languages have, built from lowered parts."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce

from ortgate.bindings.nodes import (
    NOWHERE,
    Address,
    Array,
    Assign,
    Attribute,
    Block,
    Call,
    Case,
    Cast,
    Choice,
    Enum,
    Enumerator,
    Field,
    Flag,
    Function,
    Integer,
    Items,
    Loop,
    Name,
    Node,
    Operation,
    Other,
    Pair,
    Parameter,
    Pointer,
    Return,
    ScalarType,
    SizeOf,
    Slice,
    Spread,
    Subscript,
    Text,
    last_name,
)

VOID = ScalarType(NOWHERE, "void")
POINTER = ScalarType(NOWHERE, "ptr")
C_STRING = Pointer(NOWHERE, ScalarType(NOWHERE, "i8"))
WIDE_STRING = Pointer(NOWHERE, ScalarType(NOWHERE, "wchar"))
UTF16_STRING = Pointer(NOWHERE, ScalarType(NOWHERE, "u16"))
FREED_STRING = ScalarType(NOWHERE, "freed")
WINDOWS_TEXT: dict[str, Node] = {"WCHAR": UTF16_STRING.to} | dict.fromkeys(
    ("LPCWSTR", "LPWSTR", "PCWSTR", "PWSTR"), UTF16_STRING
)
"""Windows' own names for UTF-16, which several languages' libraries take over."""
MAX_LINKS = 64
"""A longer chain, such as `a + b + ...`, has no known value. Its parts are still followed."""
POINTER_SIZE = SizeOf(NOWHERE, POINTER)
POINTER_BITS = Operation(NOWHERE, "*", POINTER_SIZE, Integer(NOWHERE, NOWHERE, 8))
WINDOWS = Flag(NOWHERE, "_WIN32")
THIS = Name(NOWHERE, "this")
KEY, VALUE = Name(NOWHERE, "$key"), Name(NOWHERE, "$value")

Arm = tuple[Sequence[Node], Sequence[Node]]
"""The labels and the statements of a `switch` case. A case with no label is the default."""

_ROW = Items(NOWHERE, (KEY, VALUE))
# In `FLOAT(byteSize = 4, code = 1)`, the names of the parameters tell which number is the value.
_MEASURE = r"(?i)size|byte(?!.*offset)|width|bits"
_NUMBERING = r"(?i)value|code|slot|index|offset|native|^id$"


def scalars(**spellings: str) -> dict[str, Node]:
    """`scalars(i32="int Int32")` maps each of a language's names to the type."""
    return {
        name: ScalarType(NOWHERE, kind)
        for kind, names in spellings.items()
        for name in names.split()
    }


# Expressions


def implied(value: int, at: int = NOWHERE) -> Integer:
    return Integer(at, at, value)


def is_zero(node: Node) -> bool:
    return isinstance(node, Integer) and node.value == 0


def plus(number: Node, more: int) -> Node:
    return Operation(number.at, "+", number, implied(more))


def fails(at: int, condition: Node) -> Node:
    return Operation(at, "==", condition, implied(0))


def is_of_type(at: int, value: Node, tested: Node) -> Node:
    """`value is T`. Whether it holds is not known, and T labels the branch as a case would."""
    return Operation(at, "==", Other(at, (value,)), tested)


def is_64_bit(at: int) -> Node:
    return Operation(at, "==", POINTER_SIZE, implied(8))


def chained(sign: str, terms: Sequence[Node]) -> Node | None:
    """`a && b && c`, or None if there are no terms."""
    return reduce(lambda left, term: Operation(left.at, sign, left, term), terms) if terms else None


def joined(at: int, pieces: Sequence[Node]) -> Node:
    """A name that is put together, as in `"Release" + kind`. Prose gives an unknown value."""
    texts = [piece.value for piece in pieces if isinstance(piece, Text)]
    is_prose = not all(f"_{text}".isidentifier() for text in texts)
    if (is_prose and len(pieces) > 1) or len(pieces) > MAX_LINKS:
        return Other(at, tuple(pieces))
    return reduce(partial(Operation, at, "+"), pieces) if pieces else Text(at, "")


def address_of(at: int, value: Node) -> Node:
    """`&x`. But `&table[9]` points into the table, so it is a read and not an output."""
    return value._replace(is_addressed=True) if isinstance(value, Subscript) else Address(at, value)


def from_position(at: int, items: Node, start: Node | None) -> Node:
    return items if start is None or is_zero(start) else Slice(at, items, start)


def unknown_rest(at: int, *given: Node) -> Spread:
    """Any number of arguments or parameters."""
    return Spread(at, Other(at, given))


def meant(node: Node) -> Node:
    """What a call of the standard library stands for: `Items` for `listOf(a, b)`."""
    return node.meaning if isinstance(node, Call) and node.meaning else node


def called(node: Node) -> str:
    """`find` of `symbols.find(name)`."""
    return last_name(node.callee) if isinstance(node, Call) else ""


def is_class(node: Node) -> bool:
    """By custom, `Slot` is one, and `slots` and `SLOTS` are not."""
    return re.fullmatch(r"_?[A-Z]\w*[a-z]\w*", last_name(node)) is not None


# Control flow


def assign(at: int, target: Node, value: Node) -> Assign:
    """An assignment to something that is declared elsewhere."""
    return Assign(at, target, value, declares=False)


def flattened(nodes: Iterable[Node]) -> tuple[Node, ...]:
    """Take statements out of the blocks that only group them."""
    statements: list[Node] = []
    for node in nodes:
        statements += opened(node) if isinstance(node, Block) and not node.is_scope else [node]
    return tuple(statements)


def opened(body: Node) -> tuple[Node, ...]:
    """The statements of a block, or else the one statement."""
    return flattened(body.statements) if isinstance(body, Block) else (body,)


def grouped(at: int, lines: Sequence[Node]) -> Node:
    return lines[0] if len(lines) == 1 else Block(at, tuple(lines))


def returning(body: Node) -> Node:
    """A function's body in a language where only `return` gives a result."""
    return Block(body.at, (body, Return(NOWHERE, None))) if isinstance(body, Block) else body


def if_else(at: int, condition: Node, body: Node, other: Node | None = None) -> Choice:
    rest = other.cases if isinstance(other, Choice) else (Case(None, other),) if other else ()
    return Choice(at, (Case(condition, body), *rest))


def either(at: int, left: Node, right: Node) -> Choice:
    """`left ?? right`."""
    return Choice(at, (Case(Other(at), left), Case(None, right)))


def switch(
    at: int,
    subject: Node | None,
    arms: Iterable[Arm],
    compare: Callable[[int, str, Node, Node], Node] = Operation,
) -> Choice:
    """An arm without statements falls through.

    Without a subject, and in `switch (true)`, the labels are conditions.
    """
    subject = None if subject == implied(1) else subject
    cases = []
    waiting: list[Sequence[Node]] = []
    for labels, lines in arms:
        waiting.append([compare(key.at, "==", subject, key) if subject else key for key in labels])
        if lines:
            tests = [test for shared in waiting for test in shared] if all(waiting) else []
            cases.append(Case(chained("||", tests), Block(lines[0].at, tuple(lines))))
            waiting = []
    return Choice(at, tuple(sorted(cases, key=lambda case: case.condition is None)))


def holding(at: int, value: Node, use: Callable[[Node], Node]) -> Node:
    """Evaluate a value once, for a `match` that looks at it many times."""
    held = value if isinstance(value, Name) else Name(at, f"${at}")
    return use(held) if held is value else Block(at, (Assign(at, held, value), use(held)))


def repeated(at: int, head: Sequence[Node], body: Node) -> Loop:
    """A loop that runs an unknown number of times."""
    return Loop(at, Name(at, "_"), Other(at, tuple(head)), body)


def counting_loop(at: int, head: Sequence[Node], body: Node) -> Loop:
    """`for (int i = 0; i < n; i++)`, from the parts in its parentheses."""
    match parts := flattened(head):
        case (Assign(target=Name() as counter, value=start), *rest) if start:
            return Loop(at, counter, _counted(counter, start, rest) or Other(at, parts), body)
    return repeated(at, parts, body)


def _counted(counter: Name, start: Node, rest: Sequence[Node]) -> Node | None:
    """The range of a counter that steps by 1, up or down: `for (v = 17; v >= 14; v--)`."""
    assigned = [line for line in rest if isinstance(line, Assign)]
    steps = [line.value for line in assigned if last_name(line.target) == counter.name]
    if not steps or not isinstance(test := rest[0], Operation):
        return None
    while test.operator == "&&" and isinstance(test.left, Operation):
        test = test.left  # `version >= 14 && !api`
    at, sign, tested, end = test
    if last_name(tested.value if isinstance(tested, Cast) else tested) != counter.name:
        return None
    match steps[0]:
        case Other() | Operation(operator="+", right=Integer(value=1)) if sign in ("<", "<="):
            return Operation(at, "..", start, end if sign == "<" else plus(end, 1))
        case Other() | Operation(operator="-", right=Integer(value=1)) if sign in (">", ">="):
            return Operation(at, "..", plus(end, 1) if sign == ">" else end, plus(start, 1))
    return None


def each_keyed(items: Node, body: Node) -> Node:
    """List `body` for each item, with its position or key in KEY and the item in VALUE."""
    return Loop(items.at, _ROW, items, body, has_keys=True)


def mapped(at: int, items: Node, visit: Node) -> Node:
    """List what a function gives for each item."""
    return Loop(at, VALUE, items, Call(at, visit, (VALUE,)))


def as_map(rows: Node) -> Node:
    """The map whose entries are these rows of a key and a value."""
    if isinstance(rows, Items):
        entries = [
            Pair(row.at, *row.items) if isinstance(row, Items) and len(row.items) == 2 else row
            for row in rows.items
        ]
        if all(isinstance(entry, Pair) for entry in entries):
            return Items(rows.at, tuple(entries))
    return Loop(rows.at, _ROW, rows, Pair(rows.at, KEY, VALUE))


# Declarations


def declare(at: int, name: str, value: Node | None, declared: Node | None = None) -> Assign:
    return Assign(at, Name(at, name), value, declared)


def imported(at: int, name: str, declared: Node, symbol: Node | None = None) -> Assign:
    """A C function that a library exports."""
    return declare(at, name, Cast(at, symbol or Text(at, name), declared))


def stored(at: int, name: str, value: Node | None = None, this: Name = THIS) -> Assign:
    """What a constructor does with a parameter that is a field."""
    return assign(at, Attribute(at, this, name), value or Name(at, name))


def storing(at: int, name: str, parameters: Sequence[Parameter]) -> tuple[Node, ...]:
    """A field for each parameter, and last the constructor that fills them in."""
    body = Other(at, tuple(stored(at, parameter.name) for parameter in parameters))
    made = Function(at, at, name, parameters, lambda: body, receiver=THIS.name, role="constructor")
    return *(declare(at, parameter.name, None, parameter.type) for parameter in parameters), made


def gap(at: int) -> Field:
    """Fields that cannot be read. No later position is known."""
    return Field(at, "", Array(at, POINTER, Other(at)))


def with_gap(fields: Sequence[Field], error_at: int | None) -> tuple[Field, ...]:
    """A syntax error among a struct's fields may hide some, so a `gap` takes its place."""
    for position, field in enumerate(fields):
        if error_at is not None and field.at >= error_at:
            return *fields[:position], gap(error_at), *fields[position:]
    return tuple(fields)


def enum_of(
    at: int,
    name: str,
    members: Iterable[tuple[Name, Sequence[Node]]],
    body: tuple[Node, ...],
    uses_positions: bool,
) -> Enum:
    """`enum Slot { RUN(9, "Run") }`, from each member's name and arguments."""
    made = [line for line in body if isinstance(line, Function) and line.role == "constructor"]
    listed = []
    for member, arguments in members:
        fitting = [maker for maker in made if len(maker.parameters) == len(arguments)] or made
        labels = [parameter.name for parameter in fitting[0].parameters] if fitting else []
        listed.append(_enumerator(member, arguments, labels))
    is_numeric = uses_positions or any(enumerator.value for enumerator in listed)
    return Enum(at, name, tuple(listed), is_numeric=is_numeric, body=body)


def _enumerator(member: Name, arguments: Sequence[Node], labels: list[str]) -> Enumerator:
    """The value is the argument whose parameter is named most like a number, such as `code`."""
    given = [
        (last_name(item.key), item.value) if isinstance(item, Pair) else (label, item)
        for item, label in zip(arguments, labels + [""] * len(arguments), strict=False)
    ]
    numbers = [pair for pair in given if _may_count(pair[1]) and not re.search(_MEASURE, pair[0])]
    numbers.sort(
        key=lambda pair: (not re.search(_NUMBERING, pair[0]), type(pair[1]) is not Integer)
    )
    value = numbers[0][1] if numbers else None
    extras = tuple(argument for _, argument in given if argument is not value)
    return Enumerator(member.at, member.name, value, extras)


def _may_count(argument: Node) -> bool:
    if isinstance(argument, Integer):
        return argument.end != argument.at  # `true` and `false` are implied.
    return isinstance(meant(argument), Name | Attribute | Call | Operation | Cast)
