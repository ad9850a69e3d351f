"""Go: constants with `iota`, structs, `func` types, and the C in a cgo preamble."""

import re

import tree_sitter_go
from tree_sitter import Node

from ortgate.bindings.facts import Constant, Signature
from ortgate.bindings.reader import Context, Reader, types
from ortgate.bindings.spelling import enclosed, last_name, split_list

_PREAMBLE = re.compile(rb'\*/\s*import "C"')


class LanguageReader(Reader):
    GRAMMAR = tree_sitter_go.language()
    FUNCTIONS = ("function_declaration", "method_declaration")
    ASSIGNMENTS = ("short_var_declaration", "assignment_statement")
    PAIRS = ("keyed_element",)
    CALLS = ("call_expression", "index_expression", "type_conversion_expression")
    LISTS = ("literal_value",)
    TYPES = types(
        bool="bool",
        i8="int8 char",
        u8="uint8 byte",
        i16="int16 uint16",
        i32="int32 uint32 int32_t uint32_t",
        i64="int64 uint64 int64_t uint64_t",
        usize="int uint size_t",
        word="uintptr",
        f32="float32 float",
        f64="float64 double",
        ptr="Pointer",
        str="string",
    )
    POINTER = re.compile(r"^(?:\*|\[\])")
    ARRAY = re.compile(r"\[(?P<length>[^\]]+)\](?P<element>.*)")

    def walk(self) -> None:
        super().walk()
        if end := _PREAMBLE.search(self.source.data):
            start = self.source.data.rfind(b"\n/*", 0, end.start())
            self.add_embedded_c([(start + 3, end.start())] if start >= 0 else [])

    def plain_type(self, text: str) -> str:
        return "i32" if text in ("C.int", "C.uint") else super().plain_type(text)

    def signature(self, text: str) -> Signature | None:
        if not text.startswith("func(") or text.endswith("}"):
            return None
        listed, result = enclosed(text)
        pieces = [each.partition(" ") for each in split_list(listed)]
        are_named = any(declared and "(" not in name for name, _, declared in pieces)
        parameters: list[str] = []
        for name, space, declared in reversed(pieces):
            shared = parameters[-1] if parameters else name
            parameters.append((declared or shared) if are_named else name + space + declared)
        return self.function(result.strip("()").rpartition(" ")[2], reversed(parameters))

    def visit_const_declaration(self, node: Node, context: Context) -> None:
        """A constant with no value repeats the last expression, with the next `iota`."""
        values: list[Node] = []
        context = context._replace(function=None)
        specs = [each for each in node.named_children if each.type == "const_spec"]
        for iota, spec in enumerate(specs):
            if written := spec.child_by_field_name("value"):
                values = written.named_children
                context = context._replace(scope=self._own_type(spec))
            names = [each for each in spec.children_by_field_name("name") if each.is_named]
            for name, value in zip(names, values, strict=False):
                expression, uses = re.subn(r"\biota\b", str(iota), self.text(value))
                if written and not uses:
                    self.add_constant(self.text(name), [value], context)
                    continue
                place, comment = self.source.place(name), self.comment_on(spec, spec.end_byte)
                self.facts.constants.append(
                    Constant(self.text(name), expression, place, context.scope, comment, "implicit")
                )

    def _own_type(self, spec: Node) -> str:
        name = last_name(self.part(spec, "type"))
        return "" if name in self.TYPES else name

    def visit_var_spec(self, node: Node, context: Context) -> Context | None:
        if signature := self.signature(self.part(node, "type")):
            for name in node.children_by_field_name("name"):
                self.add_alias(self.text(name), signature, node, context)
        return self.read_assignment(node, context)

    def visit_type_spec(self, node: Node, context: Context) -> None:
        name, declared = self.name_of(node), node.child_by_field_name("type")
        if declared is None or declared.type != "struct_type":
            meaning = self.type_of(self.text(declared))
            # `type Level int` is how Go spells any enum, and its callers convert it as C needs.
            self.add_alias(name, "flag" if meaning == "usize" else meaning, node, context)
            return
        fields = [
            self.field(self.text(each), self.part(line, "type"), line)
            for line in declared.named_children[-1].named_children
            if line.type == "field_declaration" and "HostLayout" not in self.part(line, "type")
            for each in line.children_by_field_name("name") or [line]
            if each.is_named
        ]
        # A Go func is no C pointer: such a struct holds functions that were looked up elsewhere.
        for field in fields:
            if isinstance(field.type, Signature):
                self.add_alias(field.name, field.type, node, Context(name), field.place)
        if not any(isinstance(field.type, Signature) for field in fields):
            self.add_record(name, fields, node, context, is_foreign=False)

    visit_type_alias = visit_type_spec
