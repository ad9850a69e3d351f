"""Dart's types and expressions. The grammar gives their parts as a flat list of siblings."""

from collections.abc import Iterable, Sequence

from tree_sitter import Node as Syntax

from ortgate.bindings.languages.shared.constructs import (
    MAX_LINKS,
    POINTER,
    THIS,
    assign,
    is_class,
    is_of_type,
    scalars,
)
from ortgate.bindings.languages.shared.lowering import Lowering, hidden_types
from ortgate.bindings.languages.shared.rewrites import (
    each_item,
    invokes,
    library,
    operands,
    passes,
    raw,
    reads,
    size_of,
    slices,
    takes,
)
from ortgate.bindings.nodes import (
    NOWHERE,
    Assign,
    Attribute,
    Block,
    Call,
    Cast,
    FunctionType,
    Items,
    Name,
    Node,
    Other,
    Pointer,
    Subscript,
    Symbol,
    Text,
    last_name,
)
from ortgate.bindings.source_file import SourceFile

TYPES = scalars(
    void="Void void",
    bool="Bool",
    i8="Int8 Char SignedChar Utf8",
    u8="Uint8 UnsignedChar",
    i16="Int16 Short",
    u16="Uint16 UnsignedShort Utf16",
    i32="Int32 Int",
    u32="Uint32 UnsignedInt",
    i64="Int64 LongLong",
    u64="Uint64 UnsignedLongLong",
    long="Long UnsignedLong",
    wchar="WChar",
    usize="Size",
    word="IntPtr UintPtr",
    f32="Float",
    f64="Double",
    ptr="Pointer Handle",
    flag="int bool",
    real="double",
)
_UNSTATED = frozenset({"NativeType", "Never", "Opaque"})
_MANAGED = frozenset({"String", "List", "Map", "Future", "Object", "dynamic", "Function"})
_TYPE_NAMES = frozenset({"type_identifier", "void_type"})
_SIGNS = "?? || && ==,!= <,>,<=,>= | ^ & <<,>>,>>> +,- *,/,~/,%"
_LEVELS = {sign: rank for rank, level in enumerate(_SIGNS.split()) for sign in level.split(",")}
BINARY = frozenset(
    f"{kind}_expression"
    for kind in (
        *("if_null", "logical_or", "logical_and", "equality", "relational", "bitwise_or"),
        *("bitwise_xor", "bitwise_and", "shift", "additive", "multiplicative"),
    )
)
_SUFFIXES = frozenset(
    {"selector", "unconditional_assignable_selector", "conditional_assignable_selector"}
    | {"argument_part", "cascade_section", "type_cast", "type_test"}
)


def pointer_to(at: int, target: Node) -> Node:
    if isinstance(target, FunctionType):
        return target
    is_unstated = target == TYPES["void"] or last_name(target) in _UNSTATED
    return POINTER if is_unstated else Pointer(at, target)


def _cast(call: Call) -> Node:
    owner = operands(call)[0]
    return Cast(call.at, owner, pointer_to(call.at, call.types[0])) if call.types else owner


def _symbol(call: Call) -> Node | None:
    """`library.lookupFunction<Native, Dart>("name")`."""
    if not call.arguments:
        return None
    name = Symbol(call.at, call.arguments[0])
    return Cast(call.at, name, call.types[0]) if call.types else name


def _from_address(call: Call) -> Node | None:
    if len(call.arguments) != 1:
        return None
    owner, address = operands(call)
    return address if isinstance(owner, Name | Attribute) else Cast(call.at, address, owner)


class Expressions(Lowering):
    """Lowers types and expressions."""

    ZERO_STARTS_OCTAL = False
    LIBRARY = library(
        ("cast", _cast),
        ("asFunction", raw(passes(0))),
        ("asTypedList toList toInt", passes(0)),
        ("sublist skip", slices),
        ("unmodifiable addressOf", passes(1)),
        ("elementAt indexOf", reads(0, 1, "")),
        ("lookup _lookup lookupFunction", _symbol),
        ("fromAddress", _from_address),
        ("sizeOf", size_of),
        ("call", invokes(0)),
        ("putIfAbsent", takes(lambda at, key, make: Call(at, make, ()))),
        ("map forEach", each_item),
    )

    def __init__(self, source: SourceFile) -> None:
        data, self._hidden_types = hidden_types(source)
        super().__init__(source.rewritten(data))

    def type_of(self, parts: Iterable[Syntax]) -> Node | None:
        """The type among the children of a declaration, which has its name and much else too."""
        name, given = None, []
        for part in parts:
            kind = part.type
            if kind in _TYPE_NAMES:
                name = part
            elif kind == "type_arguments":
                given = self.type_arguments(part)
            elif kind == "function_type":
                return self._function_type(part)
        return self._type(name.start_byte, self.source.text(name), given) if name else None

    def _type(self, at: int, name: str, given: Sequence[Node] = ()) -> Node:
        if given and name == "Pointer":
            return pointer_to(at, given[0])
        if given and name in ("NativeFunction", "Array"):
            return given[0]
        return TYPES.get(name) or Name(at, name)

    def type_arguments(self, node: Syntax) -> list[Node]:
        groups = split(node.children, ",")
        return [self.type_of(group) or Other(node.start_byte) for group in groups]

    def hidden_after(self, node: Syntax) -> list[Node]:
        """The `T` of `f<T>(x)`, which `hidden_types` blanked before the file was parsed."""
        names = self._hidden_types.get(node.end_byte, ())
        return [self._type(node.end_byte + 1, name.rpartition(".")[2]) for name in names]

    def _function_type(self, node: Syntax) -> Node:
        *head, listed = self.besides(node, "nullable_type") or [node]
        if listed.type != "parameter_type_list":
            return Other(node.start_byte)
        return self.prototype(node.start_byte, self.type_of(head), listed)

    def prototype(self, at: int, result: Node | None, listed: Syntax) -> Node:
        """A C function's type, or Other if it has a part that only Dart has, such as `String`."""
        types = [result]
        for parameter in self.children(listed):
            parts = parameter.named_children
            is_named = parts and parts[0].type == "typed_identifier"
            types.append(self.type_of(parts[0].named_children if is_named else parts))
        known = [own for own in types if own and not (type(own) is Name and own.name in _MANAGED)]
        if len(known) < len(types):
            return Other(at)
        return FunctionType(at, known[0], Items(at, tuple(known[1:])))

    def lower_children(self, node: Syntax | None) -> tuple[Node, ...]:
        return self.sequence(self.children(node))

    def lower_field(self, node: Syntax, field: str) -> Node:
        return self.expression(node.children_by_field_name(field))

    def inner(self, node: Syntax) -> Node:
        return (self.lower_children(node) or [Other(node.start_byte)])[-1]

    def sequence(self, parts: Iterable[Syntax]) -> tuple[Node, ...]:
        """Each of the parts, with the selectors that follow it."""
        lowered: list[Node] = []
        previous = None
        links = 0
        for part in parts:
            links = links + 1 if part.type in _SUFFIXES else 0
            if previous and links > MAX_LINKS:
                rest = self._select(Other(NOWHERE), part, previous)
                before = lowered[-1].parts if isinstance(lowered[-1], Other) else lowered[-1:]
                lowered[-1] = Other(part.start_byte, (*before, rest))
            elif previous and part.type in _SUFFIXES:
                lowered[-1] = self._select(lowered[-1], part, previous)
            elif part.is_named and not part.is_extra:
                lowered.append(self.lower(part))
            else:
                continue
            previous = part
        return tuple(lowered)

    def expression(self, parts: Sequence[Syntax]) -> Node:
        """The grammar nests operators wrongly, so they are laid flat and nested anew."""
        operands: list[Node] = []
        between: list[str] = []
        operand: list[Syntax] = []
        pending = list(parts[::-1])
        while pending:
            part = pending.pop()
            if (kind := part.type) in BINARY:
                pending += part.children[::-1]
            elif kind == "function_expression" and pending:
                return self.closure(part, pending[::-1])
            elif kind in _LEVELS or kind.endswith("_operator"):
                operands.append(self._operand(operand))
                between.append(self.source.text(part))
                operand = []
            else:
                operand.append(part)
        operands.append(self._operand(operand))
        if len(operands) > MAX_LINKS:
            return Other(parts[0].start_byte, tuple(operands))
        values, signs = operands[:1], list[str]()
        for sign, right in zip(between, operands[1:], strict=True):
            self._reduce(values, signs, _LEVELS.get(sign, 0))
            signs.append(sign)
            values.append(right)
        self._reduce(values, signs, 0)
        return values[0]

    def closure(self, node: Syntax, rest: Sequence[Syntax] = ()) -> Node:
        raise NotImplementedError

    def _operand(self, parts: Sequence[Syntax]) -> Node:
        return (self.sequence(parts) or [Other(NOWHERE)])[-1]

    def _reduce(self, values: list[Node], signs: list[str], level: int) -> None:
        while signs and _LEVELS.get(signs[-1], 0) >= level:
            right, left, sign = values.pop(), values.pop(), signs.pop()
            at = max(left.at, 0) or right.at
            values.append(self.operation_of(at, sign.removeprefix("~"), left, right))

    def _select(self, owner: Node, selector: Syntax, previous: Syntax) -> Node:
        parts, at = self.children(selector), selector.start_byte
        match selector.type:
            case "argument_part":
                stated = [part for part in parts if part.type == "type_arguments"]
                types = self.type_arguments(stated[0]) if stated else self.hidden_after(previous)
                arguments = self.lower_children(parts[-1]) if parts else ()
                start = owner.at if owner.at >= 0 else at
                if isinstance(owner, Name) and owner.name in ("cast", "elementAt"):
                    owner = Attribute(start, THIS, owner.name)  # In an extension of Pointer.
                return self.call_of(start, owner, arguments, types)
            case "index_selector":
                return Subscript(at, owner, self.inner(selector))
            case "identifier" if is_class(owner) and self.source.text(selector) == "values":
                return owner  # The members of an enum.
            case "identifier":
                return self.attribute_of(owner, selector)
            case "type_cast":
                return Cast(at, owner, self.type_of(parts) or Other(at))
            case "type_test":
                is_negated = self.source.text(selector).startswith("is!")
                tested = None if is_negated else self.type_of(parts[1:])
                return is_of_type(at, owner, tested or Other(at))
            case "type_arguments":
                return self._type(at, last_name(owner), self.type_arguments(selector))
            case "cascade_section":
                return self._cascade(owner, selector)
        return self._select(owner, parts[-1], previous) if parts else owner

    def _cascade(self, owner: Node, section: Syntax) -> Node:
        """`x..a = 1` and `x..f()` give x."""
        at, (path, *value) = section.start_byte, split(section.children[1:], "=")
        done = owner.statements[:-1] if isinstance(owner, Block) else ()
        subject = Name(NOWHERE, f"$cascade{at}")
        if isinstance(owner, Block) and done:
            step = kept = owner.statements[-1]
        else:
            done, step, kept = (Assign(at, subject, owner),), subject, subject
        for previous, part in zip([section, *path], path, strict=False):
            step = self._select(step, part, previous)
        if value:
            step = assign(at, step, self.expression(value[0]))
        return Block(at, (*done, step, kept))

    def on_new_expression(self, node: Syntax) -> Node:
        """`new A(x)`, `const A.named(x)` and `Pointer<T>.fromAddress(x)`."""
        at, parts = node.start_byte, self.children(node)
        callee = self.type_of(parts) or Other(at)
        names = [part for part in parts if part.type in ("type_identifier", "identifier")]
        last = names[-1] if len(names) > 1 else None
        if last and (last.type == "identifier" or self.source.text(last)[0].islower()):
            owner = self.type_of(part for part in parts if part != names[-1]) or callee
            callee = self.attribute_of(owner, names[-1])
        return self.call_of(at, callee, self.lower_children(parts[-1]))

    on_const_object_expression = on_constructor_invocation = on_new_expression

    def on_label(self, node: Syntax) -> Node:
        return Text(node.start_byte, self.source.text(node).rstrip(": "))


def split(parts: Iterable[Syntax], sign: str) -> list[list[Syntax]]:
    groups: list[list[Syntax]] = [[]]
    for part in parts:
        if part.type == sign:
            groups.append([])
        elif not part.is_extra:
            groups[-1].append(part)
    return groups
