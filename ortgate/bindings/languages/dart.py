"""Dart: constants, enums, and the structs and native function types of dart:ffi."""

import re

import tree_sitter_dart
from tree_sitter import Node

from ortgate.bindings.facts import Field, Signature
from ortgate.bindings.reader import Context, Reader, types
from ortgate.bindings.spelling import enclosed, last_name, split_list
from ortgate.bindings.syntax import descendants

_FUNCTION = re.compile(r"(?:(?:\w+\.)?Pointer< ?)?(?:(?:\w+\.)?NativeFunction< ?)?(.*?) Function\(")
_NAME = re.compile(r"(?<=[\w>]) [\w$]+$")
_MANAGED = frozenset({"int", "double", "bool", "void"})


class LanguageReader(Reader):
    GRAMMAR = tree_sitter_dart.language()
    SCOPES = ("extension_declaration",)
    FUNCTIONS = ("function_body",)
    ASSIGNMENTS = (
        *("static_final_declaration", "initialized_identifier", "field_initializer"),
        *("initialized_variable_definition", "assignment_expression"),
    )
    PAIRS = ("pair",)
    LISTS = ("list_literal",)
    TYPES = types(
        void="Void",
        bool="Bool",
        i8="Int8 Char SignedChar Utf8",
        u8="Uint8 UnsignedChar",
        i16="Int16 Uint16 Short UnsignedShort",
        i32="Int32 Uint32 Int UnsignedInt",
        i64="Int64 Uint64 LongLong UnsignedLongLong",
        long="Long UnsignedLong",
        usize="Size",
        word="IntPtr UintPtr",
        f32="Float",
        f64="Double",
    )
    POINTER = re.compile(r"^(?:\w+\.)?Pointer\b")
    POINTEE = re.compile(r"(?:\w+\.)?Pointer< ?([\w.]+)>")

    def signature(self, text: str) -> Signature | None:
        """A type with `int` or `void` in it is Dart's side of a function, and has no widths."""
        if not (match := _FUNCTION.match(text)):
            return None
        result = match[1]
        if result.count(">") > result.count("<"):
            result = f"Pointer<{result}"
        parameters = [
            _NAME.sub("", each) for each in split_list(enclosed(text, match.end() - 1)[0])
        ]
        is_native = _MANAGED.isdisjoint([result, *parameters]) and "(" not in result
        # In `bind<Void Function()>`, the type is only the argument.
        is_native = is_native and result.count("<") == result.count(">")
        return self.function(result, parameters) if is_native else None

    def name_of(self, node: Node) -> str:
        if node.type == "function_body" and (head := node.prev_named_sibling):
            return last_name(self.text(head).partition("(")[0])
        return super().name_of(node)

    def visit_type_alias(self, node: Node, context: Context) -> None:
        name, _, declared = self.text(node).rstrip(";").partition("=")
        self.add_alias(last_name(name), self.type_of(declared.strip()), node, context)

    def visit_enum_declaration(self, node: Node, context: Context) -> Context:
        members = [
            (each, next(descendants(each, "arguments"), None))
            for each in descendants(node, "enum_constant")
        ]
        self.add_enum_with_arguments(node, members, context, b".index")
        return self.enter_scope(node, context)

    def visit_named_argument(self, node: Node, context: Context) -> Context:
        name = last_name(self.text(node.named_children[0]))
        self.facts.assigned.add(name)
        return context._replace(target=name)

    def visit_selector(self, node: Node, context: Context) -> Context:
        """The grammar sets a callee and its selectors side by side."""
        inner = node.named_children[0] if node.named_children else node
        inner = (
            inner
            if inner.type == "argument_part"
            else next(descendants(node, "index_selector"), inner)
        )
        if inner.type in ("argument_part", "index_selector"):
            first = node
            for _ in range(12):
                if first.type == "selector":
                    first = first.prev_named_sibling or first
            end, given = self.arguments(inner)
            return self.add_call(self.between(first.start_byte, end), given, node, context)
        return context

    def visit_class_definition(self, node: Node, context: Context) -> Context | None:
        if not self.part(node, "superclass").endswith("Struct"):
            return self.enter_scope(node, context)
        fields: list[Field] = []
        annotations = ""
        for line in node.named_children[-1].named_children:
            if "annotation" in line.type:
                annotations = self.text(line)
            elif line.type == "declaration":
                fields += self._fields(line, annotations)
                annotations = ""
        packed = re.search(r"Packed\(([1248])\)", self.source.text(node).partition("{")[0])
        packing = int(packed[1]) if packed else None
        self.add_record(self.name_of(node), fields, node, context, packing=packing)
        return None

    def _fields(self, line: Node, annotation: str) -> list[Field]:
        lead, _, text = self.text(line).partition("external ")
        declared, _, name = text.rpartition(" ")
        name = name.removesuffix("AsInt")  # How ffigen names a field that holds an enum.
        annotation = lead.strip() or annotation
        if array := re.fullmatch(r"(?:\w+\.)?Array<(.*)>", declared):
            length = enclosed(annotation)[0].strip("[]").replace(",", "*")
            return [self.field(name, array[1].strip(), line)._replace(length=length)]
        native = annotation.strip("@()") if declared in _MANAGED else declared
        return [self.field(name, native, line.named_children[-1])] if name.isidentifier() else []
