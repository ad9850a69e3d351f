"""Java, and the output of jextract."""

import re

import tree_sitter_java
from tree_sitter import Node as Syntax

from ortgate.bindings.languages.java import jextract
from ortgate.bindings.languages.shared.constructs import (
    THIS,
    Arm,
    enum_of,
    grouped,
    is_of_type,
    returning,
    storing,
    switch,
)
from ortgate.bindings.languages.shared.jvm import JvmLowering
from ortgate.bindings.nodes import (
    BASE_CONSTRUCTOR,
    Array,
    Assign,
    Block,
    Call,
    Cast,
    Field,
    Function,
    FunctionType,
    Items,
    Loop,
    Module,
    Name,
    Node,
    Other,
    Parameter,
    Pointer,
    ScalarType,
    last_name,
)


class Language(JvmLowering):
    """Lowers one file of Java."""

    GRAMMAR = tree_sitter_java.language()
    KINDS = {
        "nothing": "package_declaration modifiers annotation_type_declaration",
        "inner": "parenthesized_expression expression_statement yield_statement class_literal "
        "static_initializer labeled_statement synchronized_statement dimensions_expr "
        "annotated_type finally_clause catch_clause pattern",
        "integer": "decimal_integer_literal hex_integer_literal octal_integer_literal "
        "binary_integer_literal",
        "boolean": "true false",
        "string": "string_literal",
        "name": "identifier this",
        "attribute": "method_reference",
        "index": "array_access",
        "binary": "binary_expression",
        "unary": "unary_expression update_expression",
        "assignment": "assignment_expression",
        "conditional": "if_statement ternary_expression",
        "block": "block constructor_body resource_specification",
        "attempt": "try_statement try_with_resources_statement",
        "thrown": "throw_statement",
        "repeating": "while_statement do_statement",
        "items": "array_initializer",
        "returned": "return_statement",
        "_type": "type_identifier scoped_type_identifier integral_type floating_point_type "
        "boolean_type void_type",
        "_variables": "local_variable_declaration field_declaration constant_declaration",
        "_function": "constructor_declaration lambda_expression",
        "first": "generic_type type_pattern record_pattern",
        "void": "null_literal",
        "counting": "for_statement",
    }
    SHAPES = {
        "array_type": (Pointer, "element"),
        "enhanced_for_statement": (Loop, "name", "value", "body"),
    }

    def lower_file(self) -> Module:
        return jextract.lower_struct(self) or super().lower_file()

    def _type(self, node: Syntax) -> Node:
        return self.type_of(node.start_byte, self.source.text(node).split("."))

    def on_field_access(self, node: Syntax) -> Node:
        # jextract's descriptors hold thousands of `header_h.C_POINTER`.
        return self.NAMES.get(self.source.field(node, "field")) or self.attribute(node)

    def on_import_declaration(self, node: Syntax) -> Node:
        path = re.findall(r"[\w$]+|\*", " ".join(map(self.source.text, self.children(node))))
        return self.import_of(node.start_byte, path)

    def on_instanceof_expression(self, node: Syntax) -> Node:
        tested = self.optional(node, "right") or self.lower_field(node, "pattern")
        return is_of_type(node.start_byte, self.lower_field(node, "left"), tested)

    def on_cast_expression(self, node: Syntax) -> Node:
        value, declared = self.lower_field(node, "value"), self.lower_field(node, "type")
        if last_name(declared) in ("Object", "MethodHandle"):
            return value
        return Cast(node.start_byte, value, declared)

    def on_method_invocation(self, node: Syntax) -> Node:
        name = node.child_by_field_name("name") or node
        owner = self.optional(node, "object")
        callee = self.attribute_of(owner, name) if owner else self.name(name)
        arguments = self.lower_listed(node, "arguments")
        call = self.call_of(node.start_byte, callee, arguments)
        match call.meaning:
            # An array may stand for all the parameters.
            case FunctionType(parameters=Items(items=(only,))) as made if self._is_list(only):
                return call._replace(meaning=made._replace(parameters=only))
        return call

    def on_object_creation_expression(self, node: Syntax) -> Node:
        at, made = node.start_byte, self.lower_field(node, "type")
        arguments = self.lower_listed(node, "arguments")
        if (body := node.named_children[-1]).type == "class_body":
            return Other(at, (*arguments, *self.lower_children(body)))
        if isinstance(made, Pointer | ScalarType) and self.source.field(node, "type") != "Pointer":
            is_number = isinstance(made, ScalarType) and made.name != "ptr" and arguments
            return Cast(at, arguments[0] if is_number else Other(at, arguments), made)
        return self.call_of(at, made, arguments)

    def on_array_creation_expression(self, node: Syntax) -> Node:
        return self.optional(node, "value") or Other(node.start_byte, self.lower_children(node))

    def _stated(self, name: str, declared: Syntax | None, is_array: bool) -> Node | None:
        spelled = self.source.text(declared) + "[]" * is_array
        if re.match(r"(?:List<)?(?:Object|\w*Layout)(?:\[\]|>)", spelled):
            self.argument_lists.add(name)
        if declared is None or spelled == "var":
            return None
        lowered = self.lower(declared)
        return Pointer(lowered.at, lowered) if is_array else lowered

    def _variable(self, line: Syntax, declarator: Syntax) -> Assign:
        name, is_array = self.declared_name(declarator), self.has(declarator, "dimensions")
        declared = self._stated(name.name, line.child_by_field_name("type"), is_array)
        if self.source.field(declarator, "value").startswith("new Object["):
            self.argument_lists.add(name.name)
        return self.variable(name, self.optional(declarator, "value"), declared)

    def _variables(self, node: Syntax) -> Node:
        listed = node.children_by_field_name("declarator")
        return grouped(node.start_byte, [self._variable(node, declarator) for declarator in listed])

    def on_resource(self, node: Syntax) -> Node:
        return self._variable(node, node)

    def on_switch_expression(self, node: Syntax) -> Node:
        groups: list[Arm] = []
        for group in self.listed(node, "body"):
            parts = self.children(group)
            labels = [self.lower_children(part) for part in parts if part.type == "switch_label"]
            groups += [(earlier, ()) for earlier in labels[:-1]]
            groups += [(last, self.lower_all(parts[len(labels) :])) for last in labels[-1:]]
        return switch(node.start_byte, self.lower_field(node, "condition"), groups)

    def _parameters(self, node: Syntax) -> list[Parameter]:
        listed = node.child_by_field_name("parameters")
        parameters = []
        is_bare = listed and listed.type == "identifier"  # `slot -> read(slot)`
        for parameter in [listed] if listed and is_bare else self.children(listed):
            is_rest = parameter.type == "spread_parameter"
            parts = [parameter, parameter, *self.children(parameter)]
            declared = parts[-2] if is_rest else parameter.child_by_field_name("type")
            name = self.declared_name(parts[-1] if is_rest else parameter).name
            is_array = is_rest or bool(parameter.child_by_field_name("dimensions"))
            lowered = self._stated(name, declared, is_array)
            parameters.append(Parameter(name, None if is_rest else lowered, None, is_rest))
        return parameters

    def _function(self, node: Syntax) -> Function:
        is_lambda = node.type == "lambda_expression"
        return self.function_of(
            node,
            self._parameters(node),
            lambda: returning(self.lower_field(node, "body")),
            result=self.optional(node, "type"),
            receiver="" if is_lambda or "static" in self._modifiers(node) else THIS.name,
            role="constructor" if node.type == "constructor_declaration" else "",
        )

    def _modifiers(self, node: Syntax) -> list[str]:
        first = node.child(0)
        return self.source.text(first).split() if first and first.type == "modifiers" else []

    def on_method_declaration(self, node: Syntax) -> Node:
        if node.child_by_field_name("body"):
            return self._function(node)
        if "native" in self._modifiers(node) and b"Native.register" in self.source.data:
            return self.native(self._function(node))
        return Other(node.start_byte)

    def _members(self, body: Syntax | None) -> tuple[Node, ...]:
        members: list[Node] = []
        for member in self.children(body):
            lowered = self.lower(member)
            is_line = member.type.endswith("_declaration")
            members += lowered.statements if is_line and isinstance(lowered, Block) else [lowered]
        return tuple(members)

    def on_class_declaration(self, node: Syntax) -> Node:
        bases, body = self.source.field(node, "superclass"), node.child_by_field_name("body")
        fields = [
            self._field(line, declarator)
            for line in (self.children(body) if "Structure" in bases else ())
            if line.type == "field_declaration"
            and {"static", "private"}.isdisjoint(self._modifiers(line))
            for declarator in line.children_by_field_name("declarator")
        ]
        return self.class_of(node, self.declared_name(node), bases, fields, self._members(body))

    def _field(self, line: Syntax, declarator: Syntax) -> Field:
        name, declared = self.declared_name(declarator), self._variable(line, declarator).type
        value = declarator.child_by_field_name("value")
        if value and value.type == "array_creation_expression":
            length = self.lower(self.find(value, "dimensions_expr"))
            declared = Array(name.at, self.lower_field(value, "type"), length)
        return Field(name.at, name.name, declared or Other(name.at))

    def on_interface_declaration(self, node: Syntax) -> Node:
        bases = self.source.text(self.part(node, "extends_interfaces"))
        body = node.child_by_field_name("body")
        abstract = [
            self._function(member)
            for member in self.children(body)
            if member.type == "method_declaration" and not member.child_by_field_name("body")
        ]
        return self.interface_of(self.declared_name(node), bases, abstract, self._members(body))

    def on_record_declaration(self, node: Syntax) -> Node:
        name, members = self.declared_name(node), self._members(node.child_by_field_name("body"))
        made = storing(node.start_byte, name.name, self._parameters(node))
        return self.class_of(node, name, "", (), (*made, *members))

    def on_enum_declaration(self, node: Syntax) -> Node:
        listed = node.child_by_field_name("body")
        members = [
            (self.declared_name(part), self.lower_listed(part, "arguments"))
            for part in self.parts(listed, "enum_constant")
        ]
        body = self._members(self.part(listed, "enum_body_declarations"))
        uses_positions = b"ordinal()" in self.source.data
        return enum_of(
            node.start_byte, self.declared_name(node).name, members, body, uses_positions
        )

    def on_explicit_constructor_invocation(self, node: Syntax) -> Node:
        at, arguments = node.start_byte, self.lower_listed(node, "arguments")
        if self.has(node, "super"):
            return Call(at, Name(at, BASE_CONSTRUCTOR), arguments)
        return Other(at, arguments)
