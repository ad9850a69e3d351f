"""Zig: constants, enums, extern structs and function pointer types."""

import re
from collections.abc import Sequence

import tree_sitter_zig
from tree_sitter import Node

from ortgate.bindings.facts import Signature
from ortgate.bindings.reader import Context, Reader, types
from ortgate.bindings.spelling import enclosed, last_name, split_list

_FUNCTION = re.compile(r"\??(?:\* ?const )?fn ?\(")
_PARAMETER_NAME = re.compile(r'^(?:noalias )?[\w@"]+: ?')


class LanguageReader(Reader):
    GRAMMAR = tree_sitter_zig.language()
    COMMENT = re.compile(r"//.*")
    FUNCTIONS = ("function_declaration",)
    ASSIGNMENTS = ("variable_declaration",)
    CALLS = ("call_expression", "index_expression", "builtin_function")
    LISTS = ("initializer_list",)
    TYPES = types(
        void="void",
        bool="bool",
        i8="i8 u8 c_char",
        i16="i16 u16 c_short c_ushort",
        i32="i32 u32 c_int c_uint",
        i64="i64 u64 c_longlong c_ulonglong",
        long="c_long c_ulong",
        usize="usize isize",
        f32="f32",
        f64="f64",
    )
    POINTER = re.compile(r"^\??(?:\*|\[\*)")
    POINTEE = re.compile(r"\??\[\*(?:c|:0)\] ?const ([\w.]+)")
    ARRAY = re.compile(r"\[(?P<length>[^*\]][^\]]*)\](?P<element>.*)")
    MAKES_FUNCTION_TYPE = _FUNCTION

    def signature(self, text: str) -> Signature | None:
        if not _FUNCTION.match(text):
            return None
        listed, result = enclosed(text)
        convention, result = enclosed(result) if result.startswith("callconv") else ("", result)
        stdcall = False if convention.lower() == ".c" else None
        parameters = [_PARAMETER_NAME.sub("", each) for each in split_list(listed)]
        return self.function(result, parameters, stdcall)

    def bind(self, name: str, value: Sequence[Node], context: Context) -> Context | None:
        if value[0].type in ("struct_declaration", "enum_declaration"):
            return Context(name)
        return super().bind(name, value, context)

    def visit_assignment_expression(self, node: Node, context: Context) -> Context | None:
        is_entry = self.part(node, "left").startswith(".")
        return self.read_assignment(
            node, context._replace(scope=context.target) if is_entry else context
        )

    def _members(self, node: Node) -> list[tuple[str, Node, Node | None]]:
        return [
            (
                last_name(self.part(each, "name")),
                each,
                sides[1][0] if sides and "=" in self.text(each) else None,
            )
            for each in node.named_children
            if each.type == "container_field"
            for sides in [self.sides(each)]
        ]

    def visit_enum_declaration(self, node: Node, context: Context) -> Context:
        tag = re.match(
            r"(?:extern )?enum ?\((.*?)\)", self.between(node.start_byte, node.start_byte + 60)
        )
        if tag:
            self.add_alias(context.scope, self.type_of(tag[1]), node, context)
        members = [member for member in self._members(node) if member[0] != "_"]
        self.add_enum(context.scope, members, context, "implicit" if tag else "ordinal")
        return context

    def visit_struct_declaration(self, node: Node, context: Context) -> Context:
        if node.children[0].type == "extern":
            members = self._members(node)
            fields = [self.field(name, self.part(each, "type"), each) for name, each, _ in members]
            self.add_record(context.scope, fields, node, context)
        return context
