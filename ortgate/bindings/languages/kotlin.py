"""Kotlin: properties, enum classes, maps, java.lang.foreign and JNA."""

import re

import tree_sitter_kotlin
from tree_sitter import Node

from ortgate.bindings.facts import Field
from ortgate.bindings.languages.jvm import JvmReader
from ortgate.bindings.reader import Context
from ortgate.bindings.spelling import enclosed, last_name, split_list
from ortgate.bindings.syntax import Source, descendants

_PROPERTY = re.compile(r"\bva[rl] (\w+) ?(?:: ?([^=]+?))? ?(?:= ?(.*))?$")
_ARRAY = re.compile(r"(?:arrayOfNulls<(\w+)\??>|(\w+)Array)\((.*)\)")


class LanguageReader(JvmReader):
    GRAMMAR = tree_sitter_kotlin.language()
    SCOPES = ("object_declaration", "companion_object")
    FUNCTIONS = ("function_declaration",)
    ASSIGNMENTS = ("assignment",)
    CALLS = ("call_expression", "index_expression")

    def prepared(self, data: bytes) -> Source:
        # The grammar wants a line end or a semicolon before the brace that closes a class.
        return self.file.rewritten(re.sub(rb"(?<=[\w)]) \}", b";}", data) + b"\n")

    def visit_property_declaration(self, node: Node, context: Context) -> Context | None:
        declared = next(descendants(node, "variable_declaration"), node)
        name = self.text(declared.named_children[0]) if declared.named_children else ""
        getter = next(descendants(node, "getter"), None)
        if getter and (body := getter.named_children[-1:]) and self.text(body[0])[:1] == "=":
            return self.bind(last_name(name), body[0].named_children[-1:] or body, context)
        if sides := self.sides(node):
            return self.bind(last_name(name), sides[1], context)
        return context._replace(target=last_name(name))

    def visit_infix_expression(self, node: Node, context: Context) -> Context | None:
        key, word, *value = node.named_children
        return (
            self.bind_entry(key, value, context) if value and self.text(word) == "to" else context
        )

    def visit_class_declaration(self, node: Node, context: Context) -> Context:
        body = node.named_children[-1]
        bases = "".join(self.text(n) for n in node.named_children if "delegation" in n.type)
        if body.type == "enum_class_body":
            members = [
                (each, next(descendants(each, "value_arguments"), None))
                for each in body.named_children
                if each.type == "enum_entry"
            ]
            self.add_enum_with_arguments(node, members, context, b"ordinal")
        elif "Structure(" in bases:
            members = [(n, n) for n in body.named_children if n.type == "property_declaration"]
            self.add_structure(node, filter(None, (self._member(n) for n, _ in members)), context)
        elif "Callback" in bases and (
            method := next(descendants(body, "function_declaration"), None)
        ):
            listed, result = enclosed(self.text(method))
            parameters = [each.partition(":")[2].strip() for each in split_list(listed)]
            signature = self.function(result.strip(": "), parameters, "StdCall" in bases)
            self.add_alias(self.name_of(node), signature, node, context)
        return self.enter_scope(node, context)

    def _member(self, node: Node) -> Field | None:
        if not (declared := _PROPERTY.search(self.text(node))):
            return None
        if array := _ARRAY.fullmatch(declared[3] or ""):
            return self.field(declared[1], array[1] or array[2], node)._replace(length=array[3])
        return self.field(declared[1], declared[2] or "?", node)
