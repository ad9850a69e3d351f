"""Java: constants, enums, java.lang.foreign by hand or from jextract, and JNA."""

import re

import tree_sitter_java
from tree_sitter import Node

from ortgate.bindings.facts import Alias, Field
from ortgate.bindings.languages.jvm import JvmReader
from ortgate.bindings.reader import Context
from ortgate.bindings.syntax import Source, descendants

_JEXTRACT = b"public static final GroupLayout layout()"
_ASSIGNED_LAYOUT = re.compile(rb"GroupLayout \$LAYOUT =[^;]*;")
_MEMBER_CLASS = re.compile(rb" class (\w+) \{")
_DESCRIPTOR = re.compile(rb"\$DESC =([^;]*);")


class LanguageReader(JvmReader):
    GRAMMAR = tree_sitter_java.language()
    SCOPES = ("record_declaration",)
    FUNCTIONS = ("method_declaration", "constructor_declaration")
    ASSIGNMENTS = ("variable_declarator", "assignment_expression")
    CALLS = ("method_invocation", "array_access", "object_creation_expression")
    LISTS = ("array_initializer",)

    def prepared(self, data: bytes) -> Source:
        """A struct from jextract is up to megabytes of accessors around one layout."""
        layout = _ASSIGNED_LAYOUT.search(data) if _JEXTRACT in data else None
        is_alone = layout and data.count(b"structLayout(") == 1
        return self.file.rewritten(data, spans=[layout.span()] if layout and is_alone else ())

    def walk(self) -> None:
        super().walk()
        data, root = self.source.data, self.source.root
        if not self.source.is_partial:
            return
        row, passed = root.start_point[0], root.start_byte
        for descriptor in _DESCRIPTOR.finditer(data, passed):
            start = descriptor.start()
            owner = _MEMBER_CLASS.match(data, max(0, data.rfind(b" class ", passed, start)))
            row, passed = row + data.count(b"\n", passed, start), start
            if owner and (signature := self.signature(self.between(*descriptor.span(1)))):
                place = self.source.place_at(row, start)
                self.facts.aliases.append(Alias("$DESC", signature, place, owner[1].decode()))

    def visit_enum_declaration(self, node: Node, context: Context) -> Context:
        members = [
            (each, each.child_by_field_name("arguments"))
            for each in node.named_children[-1].named_children
            if each.type == "enum_constant"
        ]
        self.add_enum_with_arguments(node, members, context, b"ordinal()")
        return self.enter_scope(node, context)

    def visit_class_declaration(self, node: Node, context: Context) -> Context:
        if self.part(node, "superclass").endswith("Structure"):
            fields = [
                self._member(line, each)
                for line in node.named_children[-1].named_children
                if line.type == "field_declaration" and "static" not in self.text(line).split()
                for each in line.children_by_field_name("declarator")
            ]
            self.add_structure(node, fields, context)
        return self.enter_scope(node, context)

    def _member(self, line: Node, declarator: Node) -> Field:
        array = re.fullmatch(r"new ([\w.]+) ?\[(.*)\]", self.part(declarator, "value"))
        declared = array[1] if array else self.part(line, "type")
        field = self.field(self.name_of(declarator), declared, declarator)
        return field._replace(length=array[2]) if array else field

    def visit_interface_declaration(self, node: Node, context: Context) -> Context:
        bases = "".join(self.text(n) for n in node.named_children if n.type == "extends_interfaces")
        if "Callback" in bases and (method := next(descendants(node, "method_declaration"), None)):
            parameters = [
                self.part(each, "type") for each in descendants(method, "formal_parameter")
            ]
            signature = self.function(self.part(method, "type"), parameters, "StdCall" in bases)
            self.add_alias(self.name_of(node), signature, node, context)
        return self.enter_scope(node, context)
