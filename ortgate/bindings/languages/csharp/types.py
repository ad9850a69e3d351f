"""The types of C#, and how the runtime marshals them in structs, delegates and imports."""

import re
from collections.abc import Iterator
from functools import cached_property

import tree_sitter_c_sharp
from tree_sitter import Node as Syntax

from ortgate.bindings.languages.shared.constructs import (
    FREED_STRING,
    POINTER,
    UTF16_STRING,
    VOID,
    gap,
    scalars,
)
from ortgate.bindings.languages.shared.lowering import Lowering
from ortgate.bindings.nodes import (
    NOWHERE,
    Array,
    Assign,
    Call,
    Enum,
    Enumerator,
    Field,
    FunctionType,
    Items,
    Name,
    Node,
    Other,
    Pointer,
    ScalarType,
)
from ortgate.bindings.source_file import descendants

_STRING, _BOOL = ScalarType(NOWHERE, "str"), ScalarType(NOWHERE, "bool")
# What C gets for a string or a bool under `[MarshalAs(...)]` or a `CharSet`. The first match wins.
_STRINGS: dict[str, Node] = {
    r"\b(?:LPStr|LPUTF8Str|AnsiBStr|(?:Utf8|Ansi)StringMarshaller)\b": _STRING,
    r"\b(?:LPWStr|LPTStr|T?BStr|(?:Utf16|BStr)StringMarshaller)\b": UTF16_STRING,
    r"CustomMarshaler|MarshalUsing|StringMarshalling\.Custom": POINTER,
    r"CharSet\.Unicode|StringMarshalling\.Utf16": UTF16_STRING,
    r"CharSet\.Auto": Pointer(NOWHERE, ScalarType(NOWHERE, "tchar")),
}
_BOOLS: dict[str, Node] = {r"\b[UI]1\b": _BOOL, r"\bVariantBool\b": ScalarType(NOWHERE, "i16")}
# Behind a pointer or in a span, nothing is converted.
_UNCONVERTED: dict[str, Node] = {"flag": _BOOL, "char": UTF16_STRING.to}
_BY_REFERENCE = {"ref", "out", "in"}


def _chosen(table: dict[str, Node], *attributes: str) -> Node | None:
    return next(
        (table[sign] for text in attributes for sign in table if re.search(sign, text)), None
    )


def _pointer_to(at: int, target: Node) -> Node:
    name = target.name if isinstance(target, ScalarType | Name) else ""
    return POINTER if target is VOID else Pointer(at, _UNCONVERTED.get(name, target))


def _received(kind: Node) -> Node:
    """The runtime frees each string that it gets from C, once it has copied it."""
    return FREED_STRING if kind == _STRING else kind


class Types(Lowering):
    """Lowers types, with the attributes that change how they are marshalled."""

    GRAMMAR = tree_sitter_c_sharp.language()
    ZERO_STARTS_OCTAL = False
    NAMES = scalars(
        flag="bool Boolean",
        i8="sbyte SByte",
        u8="byte Byte",
        i16="short Int16",
        u16="ushort UInt16",
        i32="int Int32",
        u32="uint UInt32",
        i64="long Int64",
        u64="ulong UInt64",
        long="CLong CULong",
        word="IntPtr UIntPtr nint nuint",
        f32="float Single",
        f64="double Double",
        ptr="SafeHandle HandleRef",
        str="string String StringBuilder",
    ) | {"void": VOID}

    def word(self, node: Syntax | None) -> str:
        return self.source.text(node).removeprefix("@")

    def modifiers(self, node: Syntax) -> set[str]:
        return set(map(self.source.text, self.parts(node, "modifier", *_BY_REFERENCE)))

    def _passed(self, at: int, parameter: Syntax, kind: Node) -> Node:
        modifiers = self.modifiers(parameter) & _BY_REFERENCE
        if "out" in modifiers and kind in (self.NAMES["byte"], self.NAMES["sbyte"]):
            kind = ScalarType(at, "byte")
        if isinstance(kind, Pointer) and re.search(
            r"\[Out\b(?!.*\bIn\b)", self.attributes(parameter)
        ):
            kind = kind._replace(to=_received(kind.to))
        return Pointer(at, kind if "in" in modifiers else _received(kind)) if modifiers else kind

    def _returned(self, kind: Node) -> Node:
        return ScalarType(kind.at, "b32") if kind == self.NAMES["bool"] else _received(kind)

    def attributes(self, node: Syntax, of_result: bool = False) -> str:
        listed = map(self.source.text, self.parts(node, "attribute_list"))
        return "".join(text for text in listed if bool(re.match(r"\[\s*return", text)) == of_result)

    def attribute_value(self, node: Syntax, name: str) -> Node | None:
        """The 8 of `[Name(8)]` or of `[Any(Name = 8)]`."""
        for listed in self.parts(node, "attribute_list"):
            if name not in self.source.text(listed):
                continue
            for attribute in self.parts(listed, "attribute"):
                own = self.source.field(attribute, "name").rpartition(".")[2]
                for argument in descendants(attribute, "attribute_argument"):
                    if name in (own.removesuffix("Attribute"), self.source.field(argument, "name")):
                        return self.inner(argument)
        return None

    def on_pointer_type(self, node: Syntax) -> Node:
        return _pointer_to(node.start_byte, self.lower_field(node, "type"))

    on_ref_type = on_pointer_type

    def on_array_type(self, node: Syntax) -> Node:
        return Pointer(node.start_byte, self.lower_field(node, "type"))

    def on_generic_name(self, node: Syntax) -> Node:
        name, *listed = self.children(node)
        types = self.lower_children(listed[0]) if listed else ()
        if self.source.text(name) in ("Span", "ReadOnlySpan") and types:
            return _pointer_to(node.start_byte, types[0])
        return Call(node.start_byte, self.lower(name), (), types)

    def on_function_pointer_type(self, node: Syntax) -> Node:
        at, listed = node.start_byte, self.parts(node, "function_pointer_parameter")
        types = [self._passed(at, given, self.lower_field(given, "type")) for given in listed]
        stdcall = "Cdecl" not in self.source.text(node).partition("<")[0]
        result = self._returned(self.lower_field(node, "returns"))
        return FunctionType(at, result, Items(at, tuple(types)), stdcall)

    @cached_property
    def classes(self) -> set[str]:
        return {name.decode() for name in re.findall(rb"class (\w+)", self.source.data)}

    def _marshalled(self, kind: Node, own: str, shared: str = "") -> Node:
        """The type that C sees, given its `own` attributes and those `shared` by the function."""
        match kind:
            case ScalarType(name="flag"):
                return _chosen(_BOOLS, own) or kind
            case ScalarType(name="str"):
                return _chosen(_STRINGS, own, shared) or kind
            case Pointer(to=Name(name="char")):
                is_utf16 = re.search(r"\b[UI]2\b", own)
                return UTF16_STRING if is_utf16 else _chosen(_STRINGS, shared) or POINTER
            case Pointer():
                return Pointer(kind.at, self._marshalled(kind.to, own, shared))
            case Name(name=name) if name in self.classes or re.match(r"\w*Safe\w*Handle", name):
                return POINTER
        return POINTER if "LPStruct" in own and isinstance(kind, Name) else kind

    def signature(self, node: Syntax) -> FunctionType:
        """The function type of a delegate or of an imported method."""
        at, shared, types = self.declared_name(node).at, self.attributes(node), []
        listed = node.child_by_field_name("parameters")
        for parameter in self.parts(listed, "parameter"):
            stated = self.lower_field(parameter, "type")
            kind = self._marshalled(stated, self.attributes(parameter), shared)
            types.append(self._passed(at, parameter, kind))
        if listed and (rest := self.optional(listed, "type")):  # `params T[] rest`
            types.append(rest)
        result = self.optional(node, "type") or self.lower_field(node, "returns")
        parameters = None if listed is None or listed.has_error else Items(at, tuple(types))
        result = self._marshalled(result, self.attributes(node, of_result=True), shared)
        return FunctionType(at, self._returned(result), parameters, "Cdecl" not in shared)

    def on_delegate_declaration(self, node: Syntax) -> Node:
        name = self.declared_name(node)
        return Assign(name.at, name, self.signature(node))

    def on_enum_declaration(self, node: Syntax) -> Node:
        bases = [self.inner(base) for base in self.parts(node, "base_list")]
        members = tuple(map(self._enumerator, self.listed(node, "body")))
        at, name = self.declared_name(node)
        return Enum(at, name, members, bases[0] if bases else None)

    def _enumerator(self, node: Syntax) -> Enumerator:
        at, name = self.declared_name(node)
        value = Other(node.start_byte) if node.has_error else self.optional(node, "value")
        return Enumerator(at, name, value)

    def fields(self, line: Syntax) -> Iterator[Field]:
        """What a member adds to the layout of its struct."""
        at = line.start_byte
        if line.is_error or (line.has_error and line.type == "field_declaration"):
            yield gap(at)
        elif self.modifiers(line) & {"static", "const"}:
            return
        elif line.type == "parameter" or re.search(
            r"\bget\s*;", self.source.field(line, "accessors")
        ):
            # A property with no body has a hidden field in its place.
            offset = self.attribute_value(line, "FieldOffset")
            own = self.declared_name(line)
            yield Field(own.at, own.name, self.lower_field(line, "type"), offset)
        elif line.type == "field_declaration":
            declaration = self.children(line)[-1]
            kind = self._marshalled(self.lower_field(declaration, "type"), self.attributes(line))
            if length := self.attribute_value(line, "SizeConst"):
                kind = Array(at, kind.to if isinstance(kind, Pointer) else Other(at), length)
            offset = self.attribute_value(line, "FieldOffset")
            for declarator in descendants(declaration, "variable_declarator"):
                fixed = self.parts(declarator, "bracketed_argument_list")
                held = Array(at, kind, self.inner(fixed[0])) if fixed else kind
                own = self.declared_name(declarator)
                yield Field(own.at, own.name, held, offset)
