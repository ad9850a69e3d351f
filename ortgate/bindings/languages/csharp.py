"""C#: constants, enums, sequential and explicit structs, delegates and function pointers."""

import re

import tree_sitter_c_sharp
from tree_sitter import Node

from ortgate.bindings.facts import Field, Signature
from ortgate.bindings.reader import Context, Reader, types
from ortgate.bindings.spelling import split_list
from ortgate.bindings.syntax import descendants

_FUNCTION_POINTER = re.compile(r"\(?delegate ?\* ?unmanaged ?(?:\[(.*?)\])? ?<(.*)>\)?")
_ATTRIBUTES = re.compile(r"^(?:\[[^\]]+\] ?)+")
_ONE_BYTE = re.compile(r"UnmanagedType\.[UI]1\b")
_WIDE = re.compile(r"LPWStr|LPTStr|CharSet\.(?:Unicode|Auto)|CustomMarshaler")


class LanguageReader(Reader):
    GRAMMAR = tree_sitter_c_sharp.language()
    HAS_PREPROCESSOR = True
    FUNCTIONS = ("method_declaration", "constructor_declaration", "local_function_statement")
    ASSIGNMENTS = ("variable_declarator", "assignment_expression")
    CALLS = ("invocation_expression", "element_access_expression")
    CASTS = ("cast_expression",)
    LISTS = ("initializer_expression", "tuple_expression", "collection_expression")
    TYPES = types(
        void="void",
        flag="bool Boolean",
        i8="sbyte SByte",
        u8="byte Byte",
        i16="short ushort Int16 UInt16",
        i32="int uint Int32 UInt32",
        i64="long ulong Int64 UInt64",
        long="CLong CULong",
        word="IntPtr UIntPtr nint nuint",
        f32="float Single",
        f64="double Double",
        ptr="StringBuilder SafeHandle HandleRef",
        str="string String",
    )
    POINTER = re.compile(r"[*\[]|^(?:out|ref|in) |Span<")
    POINTEE = re.compile(r"(\w+) ?\*")

    def signature(self, text: str) -> Signature | None:
        if not (match := _FUNCTION_POINTER.fullmatch(text)):
            return None
        *parameters, result = split_list(match[2]) or [""]
        return self.function(result, parameters, "Cdecl" not in (match[1] or ""))

    def _marshalled(self, declared: str, attributes: str) -> str:
        if declared == "bool" and _ONE_BYTE.search(attributes):
            return "byte"
        return "void*" if declared.lower() == "string" and _WIDE.search(attributes) else declared

    def visit_delegate_declaration(self, node: Node, context: Context) -> None:
        attributes = "".join(
            self.text(n) for n in node.named_children if n.type == "attribute_list"
        )
        parameters = []
        for each in split_list(self.part(node, "parameters")[1:-1]):
            declared = _ATTRIBUTES.sub("", each).partition("=")[0].strip()
            parameters.append(
                self._marshalled(re.sub(r" ?@?\w+$", "", declared), attributes + each)
            )
        signature = self.function(self.part(node, "type"), parameters, "Cdecl" not in attributes)
        self.add_alias(
            self.name_of(node), signature, node.child_by_field_name("name") or node, context
        )

    def visit_using_directive(self, node: Node, context: Context) -> None:
        if sides := self.sides(node):
            self.add_alias(self.text(sides[0]), self.type_of(self.text(sides[1][0])), node, context)

    def visit_enum_declaration(self, node: Node, context: Context) -> None:
        bases = [self.text(each)[1:].strip() for each in node.children if each.type == "base_list"]
        self.add_alias(
            self.name_of(node), self.type_of(bases[0] if bases else "int"), node, context
        )
        members = self.enum_members(node.child_by_field_name("body"), "enum_member")
        self.add_enum(self.name_of(node), members, context)

    def visit_property_declaration(self, node: Node, context: Context) -> Context | None:
        value = node.child_by_field_name("value")
        if value and value.type == "arrow_expression_clause":
            value = next(reversed(value.named_children), None)
        return self.bind(self.name_of(node), [value], context) if value else context

    def visit_struct_declaration(self, node: Node, context: Context) -> Context:
        attributes = "".join(
            self.text(n) for n in node.named_children if n.type == "attribute_list"
        )
        body = node.child_by_field_name("body")
        is_foreign = "StructLayout" in attributes and "LayoutKind.Auto" not in attributes
        if body and (is_foreign or node.type == "struct_declaration"):
            fields = [field for line in body.named_children for field in self._fields(line)]
            packed = re.search(r"Pack ?= ?([1248])\b", attributes)
            packing = int(packed[1]) if packed else None
            self.add_record(self.name_of(node), fields, node, context, is_foreign, packing)
        return self.enter_scope(node, context)

    visit_class_declaration = visit_struct_declaration

    def visit_field_declaration(self, node: Node, context: Context) -> Context | None:
        return context if b"=" in self.source.data[node.start_byte : node.end_byte] else None

    def _fields(self, line: Node) -> list[Field]:
        if line.type == "property_declaration":
            # A property with no body has a hidden field in its place.
            is_stored = "get;" in self.part(line, "accessors") and "static " not in self.text(line)
            return [self.field(self.name_of(line), self.part(line, "type"), line)] * is_stored
        if line.type != "field_declaration":
            return []
        declaration = next(n for n in line.named_children if n.type == "variable_declaration")
        lead = self.between(line.start_byte, declaration.start_byte)
        if "static" in lead or "const" in lead:
            return []
        declared = self._marshalled(self.part(declaration, "type"), lead)
        offset = None
        for attribute in descendants(line, "attribute") if "FieldOffset" in lead else ():
            if self.name_of(attribute) == "FieldOffset":
                offset = self.constant("", self.arguments(attribute)[1] or [attribute], Context())
        inline = re.search(r"SizeConst ?= ?([^,)]+)", lead)
        fields = []
        for each in declaration.named_children:
            if each.type == "variable_declarator":
                length = inline or re.search(r"^\w+ ?\[(.*)\]", self.text(each))
                element = declared.removesuffix("[]") if inline else declared
                field = self.field(self.name_of(each), element, each)
                if length or offset:
                    field = field._replace(length=length[1] if length else "1", offset=offset)
                fields.append(field)
        return fields
