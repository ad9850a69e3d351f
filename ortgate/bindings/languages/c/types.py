"""The types and declarators of C and C++."""

import tree_sitter_cpp
from tree_sitter import Node as Syntax

from ortgate.bindings.languages.c.spelling import STDCALL, TYPE_ARGUMENT
from ortgate.bindings.languages.shared.constructs import (
    C_STRING,
    POINTER,
    VOID,
    WINDOWS_TEXT,
    scalars,
)
from ortgate.bindings.languages.shared.lowering import Lowering
from ortgate.bindings.nodes import (
    Array,
    Call,
    FunctionType,
    Items,
    Name,
    Node,
    Other,
    Parameter,
    Pointer,
    ScalarType,
    Spread,
    last_name,
)

GRAMMAR = tree_sitter_cpp.language()
NAMES = scalars(
    bool="bool _Bool",
    i8="char int8_t",
    u8="uint8_t char8_t BYTE",
    i16="int16_t",
    u16="uint16_t char16_t",
    i32="int int32_t INT32 BOOL jint",
    wchar="wchar_t",
    u32="uint32_t char32_t UINT UINT32 DWORD",
    i64="int64_t INT64 jlong",
    u64="uint64_t UINT64",
    usize="size_t ssize_t ptrdiff_t SIZE_T",
    word="intptr_t uintptr_t INT_PTR UINT_PTR",
    f32="float",
    f64="double",
    ptr="LPVOID PVOID LPCVOID FARPROC",
) | {"void": VOID, "LPCSTR": C_STRING, **WINDOWS_TEXT}

_REST = ("...", "__VA_ARGS__")
# The longest macro, such as `ORT_API_CALL`, that is looked for before a declaration.
_MAX_MACRO_BYTES = 40


def pointer_to(at: int, target: Node) -> Node:
    return POINTER if target is VOID else Pointer(at, target)


def sized_type(reader: Lowering, node: Syntax) -> Node:
    words = reader.source.text(node).split()
    bits = 8 if "char" in words else 16 if "short" in words else 64 if "long" in words else 32
    if "double" in words:
        return Other(node.start_byte)
    is_long = words.count("long") == 1
    return ScalarType(node.start_byte, "long" if is_long else f"{'iu'['unsigned' in words]}{bits}")


def type_descriptor(reader: Lowering, node: Syntax) -> Node:
    base = reader.lower_field(node, "type")
    return declared(reader, node, base, node.child_by_field_name("declarator"))[1]


def template_type(reader: Lowering, node: Syntax) -> Node:
    at, name = node.start_byte, reader.lower_field(node, "name")
    types = reader.lower_listed(node, "arguments")
    match last_name(name), types:
        case "array", (element, length):
            return Array(at, element, length)
        case "add_pointer_t", (target,):
            return pointer_to(at, target)
        case ("function", _):
            return name
    return Call(at, name, (), types)


def declared(
    reader: Lowering, owner: Syntax, base: Node, declarator: Syntax | None
) -> tuple[Syntax | None, Node, Syntax | None]:
    """The name that a declarator declares, its type, and its innermost function declarator."""
    function = None
    while declarator and declarator.type.endswith("declarator"):
        kind, at = declarator.type.removeprefix("abstract_"), declarator.start_byte
        inner = declarator.child_by_field_name("declarator")
        if kind in ("pointer_declarator", "reference_declarator"):
            base = pointer_to(at, base)
        elif kind == "array_declarator":
            base = Array(at, base, reader.lower_field(declarator, "size"))
        elif kind == "function_declarator":
            base, function = _function_type(reader, owner, base, declarator), declarator
        elif kind == "structured_binding_declarator":
            break
        if kind.startswith(("reference", "parenthesized", "variadic", "attributed")):
            inner = next(iter(reader.children(declarator)), None)
        declarator = inner
    return declarator, base, function


def _function_type(
    reader: Lowering, owner: Syntax, result: Node, declarator: Syntax
) -> FunctionType:
    at, listed = declarator.start_byte, declarator.child_by_field_name("parameters")
    for part in declarator.named_children:
        result = reader.inner(part) if part.type == "trailing_return_type" else result
    if listed is None or listed.has_error or reader.has(listed, "..."):
        return FunctionType(at, result, None)
    types = [
        Spread(at, kind or Other(at)) if is_rest else kind or Other(at)
        for _, kind, _, is_rest, _ in parameters(reader, listed)
    ]
    if reader.source.text(listed).strip("( )") == TYPE_ARGUMENT:
        name = reader.source.written[listed.start_byte : listed.end_byte].decode().strip()
        types = [Spread(at, Name(at, name))]
    start = max(owner.start_byte - len("ORT_API_STATUS_IMPL"), _statement_start(reader, owner))
    stdcall = STDCALL.search(reader.source.written, start, listed.start_byte) is not None
    return FunctionType(at, result, Items(listed.start_byte, tuple(types)), stdcall)


def _statement_start(reader: Lowering, node: Syntax) -> int:
    """Where the spaces before a node start. They may be a macro that was blanked out."""
    before = reader.source.data[max(0, node.start_byte - _MAX_MACRO_BYTES) : node.start_byte]
    return node.start_byte - len(before) + len(before.rstrip(b" "))


def parameters(reader: Lowering, listed: Syntax | None) -> list[Parameter]:
    found = []
    for written in reader.children(listed):
        base, declarator = (
            reader.lower_field(written, "type"),
            written.child_by_field_name("declarator"),
        )
        name, kind, _ = declared(reader, written, base, declarator)
        kind = pointer_to(kind.at, kind.element) if isinstance(kind, Array) else kind
        is_rest = written.type.startswith("variadic") or reader.source.text(written).endswith(_REST)
        if kind is not VOID:
            default = reader.optional(written, "default_value")
            found.append(Parameter(reader.source.text(name), kind, default, is_rest))
    return found


def parameters_by_value(reader: Lowering, listed: Syntax | None) -> list[Parameter]:
    """The parameters, with `T&` treated as `T`."""
    found = parameters(reader, listed)
    for position, written in enumerate(reader.children(listed)[: len(found)]):
        parameter, declarator = found[position], reader.source.field(written, "declarator")
        if isinstance(parameter.type, Pointer) and "&" in declarator:
            found[position] = parameter._replace(type=parameter.type.to, is_reference=True)
    return found
