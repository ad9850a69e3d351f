"""PHP, and the C declarations in the strings that FFI is given."""

import re

import tree_sitter_php
from tree_sitter import Node as Syntax

from ortgate.bindings.languages.c import embed, type_from_text
from ortgate.bindings.languages.shared.constructs import (
    POINTER_SIZE,
    address_of,
    declare,
    flattened,
    from_position,
    returning,
    stored,
    switch,
)
from ortgate.bindings.languages.shared.lowering import Lowering, Role, same
from ortgate.bindings.languages.shared.rewrites import (
    applied_to,
    as_method,
    casts_to,
    invokes,
    library,
    operates,
    passes,
    size_of,
    takes,
)
from ortgate.bindings.nodes import (
    NOWHERE,
    Assign,
    Attribute,
    Block,
    Call,
    Case,
    Choice,
    Container,
    Enum,
    Enumerator,
    Import,
    Integer,
    Loop,
    Module,
    Name,
    Node,
    Other,
    Pair,
    Parameter,
    Subscript,
    Text,
    last_name,
)
from ortgate.bindings.source_file import descendants

_STRINGS = ("string", "encapsed_string", "heredoc_body", "nowdoc_body")


def _define(at: int, name: Node, value: Node) -> Node | None:
    return declare(name.at, name.value, value) if isinstance(name, Text) else None


class Language(Lowering):
    """Lowers one file of PHP."""

    GRAMMAR = tree_sitter_php.language_php()
    RECASTS = False
    KINDS = {
        "inner": "parenthesized_expression expression_statement qualified_name named_type "
        "optional_type else_clause error_suppression_expression by_ref",
        "void": "null",
        "attempt": "try_statement",
        "thrown": "throw_expression",
        "repeating": "while_statement do_statement",
        "nothing": "php_tag text text_interpolation attribute_list heredoc nowdoc",
        "integer": "integer",
        "boolean": "boolean",
        "string": "string",
        "name": "name",
        "unary": "unary_op_expression update_expression",
        "block": "compound_statement colon_block catch_clause finally_clause "
        "function_static_declaration",
        "items": "array_creation_expression list_literal",
        "spread": "variadic_unpacking",
        "returned": "return_statement",
        "binary": "binary_expression",
        "clauses": "if_statement",
        "cases": "switch_statement",
        "counting": "for_statement",
    }
    SHAPES = {
        "cast_expression": (same, "value"),
        "assignment_expression": (Assign, "left", "right"),
    }
    RAW_CALL = r"cast\("
    CASTS_ADDRESSES = True
    NAMES = {"PHP_INT_SIZE": POINTER_SIZE}
    LIBRARY = library(
        ("cast", casts_to),
        ("addr", as_method(takes(address_of))),
        ("type", as_method(takes(same))),
        ("sizeof", as_method(size_of)),
        ("define", takes(_define)),
        ("intval array_values array_flip", passes(1)),
        ("array_slice", takes(lambda at, items, start, *_: from_position(at, items, start))),
        ("intdiv", operates("/", 1)),
        ("array_search", takes(lambda at, key, items, *_: Subscript(at, items, key))),
        ("call_user_func", invokes(1)),
        ("call_user_func_array", takes(applied_to)),
    )

    def lower_file(self) -> Module:
        self.module.body = self._statements(self.source.root)
        spans = []
        for string in descendants(self.source.root, *_STRINGS):
            quote = int(string.type.endswith("string"))
            spans.append((string.start_byte + quote, string.end_byte - quote))
        embed(self.module, spans)
        return self.module

    def _statements(self, node: Syntax | None) -> tuple[Node, ...]:
        return flattened(self.lower_children(node))

    def type_named(self, text: str) -> Node | None:
        return type_from_text(text, NOWHERE)

    def on_namespace_definition(self, node: Syntax) -> Node:
        return Block(node.start_byte, self._statements(node.child_by_field_name("body")))

    def on_namespace_use_declaration(self, node: Syntax) -> Node:
        imports = []
        for clause in descendants(node, "namespace_use_clause"):
            if alias := self.source.field(clause, "alias"):
                path = tuple(re.findall(r"\w+", self.source.text(clause.named_children[0])))
                imports.append(Import(clause.start_byte, alias, path, path[-1]))
        return Block(node.start_byte, tuple(imports))

    def on_reference_assignment_expression(self, node: Syntax) -> Node:
        at, value = node.start_byte, self.lower_field(node, "right")
        return Assign(at, self.lower_field(node, "left"), address_of(at, value))

    def on_variable_name(self, node: Syntax) -> Node:
        """The `$` keeps a variable apart from a property or a function of the same name."""
        return Name(node.start_byte, self.source.text(node))

    def on_relative_scope(self, node: Syntax) -> Node:
        outer = self.around(node, "class_declaration", "enum_declaration", "trait_declaration")
        return Name(node.start_byte, self.source.field(outer, "name") if outer else "self")

    def operation_of(self, at: int, sign: str, left: Node, right: Node) -> Node:
        is_text = sign == "."
        return Other(at, (left, right)) if is_text else super().operation_of(at, sign, left, right)

    def on_encapsed_string(self, node: Syntax) -> Node:
        filled = self.besides(node, "string_content", "escape_sequence")
        return Other(node.start_byte, self.lower_all(filled)) if filled else self.string(node)

    def _property(self, node: Syntax | None) -> Name:
        return Name(node.start_byte if node else NOWHERE, self.source.text(node).lstrip("$"))

    def on_class_declaration(self, node: Syntax) -> Node:
        name, body = self.source.field(node, "name"), node.child_by_field_name("body")
        return Container(node.start_byte, name, self._statements(body), self.bases(node))

    on_trait_declaration = on_interface_declaration = on_class_declaration

    def on_enum_declaration(self, node: Syntax) -> Node:
        lines = self._statements(node.child_by_field_name("body"))
        cases = self.parts(node.child_by_field_name("body"), "enum_case")
        names = [self._property(case.child_by_field_name("name")) for case in cases]
        members = [
            Enumerator(name.at, name.name, self.optional(case, "value"))
            for case, name in zip(cases, names, strict=True)
        ]
        is_numeric = "int" in self.texts(self.children(node))
        name = self.source.field(node, "name")
        return Enum(node.start_byte, name, tuple(members), None, is_numeric, 0, lines)

    def on_enum_case(self, node: Syntax) -> Node:
        return Block(node.start_byte, ())

    def on_const_declaration(self, node: Syntax) -> Node:
        lines = []
        for element in self.children(node):
            if element.type in ("const_element", "property_element"):
                name, *value = self.children(element)
                given = self.inner(element) if value else None
                lines.append(Assign(element.start_byte, self._property(name), given))
        return Block(node.start_byte, tuple(lines))

    on_property_declaration = on_const_declaration

    def on_static_variable_declaration(self, node: Syntax) -> Node:
        return Assign(node.start_byte, self.lower_field(node, "name"), self.optional(node, "value"))

    def on_function_definition(self, node: Syntax) -> Node:
        name, listed = self.source.field(node, "name"), node.child_by_field_name("parameters")
        parameters = [
            Parameter(
                self.source.field(parameter, "name").lstrip("&"),
                default=self.optional(parameter, "default_value"),
                is_rest=parameter.type == "variadic_parameter",
            )
            for parameter in self.children(listed)
        ]
        is_static = self.has(node, "static_modifier")
        receiver = "$this" if node.type == "method_declaration" and not is_static else ""
        role: Role = "constructor" if name == "__construct" else ""
        return self.function_of(node, parameters, lambda: self._body(node), receiver, role)

    on_method_declaration = on_anonymous_function = on_arrow_function = on_function_definition

    def _body(self, function: Syntax) -> Node:
        at, body = function.start_byte, self.lower_field(function, "body")
        promoted = []
        for parameter in self.listed(function, "parameters"):
            if parameter.type == "property_promotion_parameter":
                name = self.source.field(parameter, "name")
                promoted.append(stored(at, name[1:], Name(at, name), Name(at, "$this")))
        return (
            body if function.type == "arrow_function" else returning(Block(at, (*promoted, body)))
        )

    def on_member_access_expression(self, node: Syntax) -> Node:
        first, *rest = self.besides(node, "arguments")
        owner, name = self.lower(first), rest[-1] if rest else first
        if name.type == "name" or node.type == "scoped_property_access_expression":
            return Attribute(name.start_byte, owner, self._property(name).name)
        return Subscript(node.start_byte, owner, self.lower(name))

    on_nullsafe_member_access_expression = on_member_access_expression
    on_scoped_property_access_expression = on_member_access_expression
    on_class_constant_access_expression = on_member_access_expression

    def on_member_call_expression(self, node: Syntax) -> Node:
        callee = self.optional(node, "function") or self.on_member_access_expression(node)
        arguments = self.lower_listed(node, "arguments")
        call = self.call_of(node.start_byte, callee, arguments)
        return call.meaning if last_name(callee) == "define" and call.meaning else call

    on_nullsafe_member_call_expression = on_member_call_expression
    on_scoped_call_expression = on_function_call_expression = on_member_call_expression

    def on_object_creation_expression(self, node: Syntax) -> Node:
        kind, *listed = self.children(node) or [node]
        is_own = self.source.text(kind) in ("self", "static")
        made = self.on_relative_scope(kind) if is_own else self.first(node)
        return Call(node.start_byte, made, self.lower_children(listed[0]) if listed else ())

    def on_argument(self, node: Syntax) -> Node:
        at, name = node.start_byte, self.source.field(node, "name")
        return Pair(at, Text(at, f"${name}"), self.inner(node)) if name else self.inner(node)

    def on_array_element_initializer(self, node: Syntax) -> Node:
        return self.entry(node) if len(self.children(node)) == 2 else self.inner(node)

    def on_subscript_expression(self, node: Syntax) -> Node:
        match found := self.index(node):
            case Subscript(owner=owner, position=Integer(value=0)) if self._dereferences(
                node, owner
            ):
                return owner
        return found

    def _dereferences(self, node: Syntax, owner: Node) -> bool:
        """`$pointer[0]` is how PHP writes `*pointer`. Only after a `cast` can it be slot 0."""
        if isinstance(owner, Call):
            return last_name(owner.callee) != "cast"
        is_selected = self.source.data.startswith(b"->", node.end_byte)
        return is_selected or self.source.data.find(b"cast(", 0, node.end_byte) < 0

    def on_augmented_assignment_expression(self, node: Syntax) -> Node:
        line = self.assignment(node)
        return line._replace(declares=True) if self.has(node, "??=") else line

    def on_conditional_expression(self, node: Syntax) -> Node:
        condition = self.lower_field(node, "condition")
        chosen, other = self.optional(node, "body") or condition, self.inner(node)
        return Choice(node.start_byte, (Case(condition, chosen), Case(None, other)))

    def on_match_expression(self, node: Syntax) -> Node:
        listed = self.listed(node, "body")
        arms = [
            (self.lower_listed(arm, "conditional_expressions"), [self.inner(arm)]) for arm in listed
        ]
        return switch(node.start_byte, self.lower_field(node, "condition"), arms)

    def on_foreach_statement(self, node: Syntax) -> Node:
        at, parts = node.start_byte, self.children(node)
        if len(parts) < 3:
            return Other(at, self.lower_all(parts))
        has_keys = parts[1].type == "pair"
        target = self.items(parts[1]) if has_keys else self.lower(parts[1])
        return Loop(at, target, self.lower(parts[0]), self.lower(parts[-1]), has_keys)
