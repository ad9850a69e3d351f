"""Rust: functions, patterns and expressions. Its items, macros and library have their own files."""

import tree_sitter_rust
from tree_sitter import Node as Syntax

from ortgate.bindings.languages.rust.items import ItemLowering
from ortgate.bindings.languages.rust.library import LIBRARY, NAMES
from ortgate.bindings.languages.shared.constructs import (
    VOID,
    chained,
    from_position,
    holding,
    is_of_type,
    plus,
    unknown_rest,
)
from ortgate.bindings.languages.shared.lowering import same
from ortgate.bindings.nodes import (
    Address,
    Assign,
    Attribute,
    Block,
    Call,
    Case,
    Cast,
    Choice,
    Items,
    Loop,
    Name,
    Node,
    Operation,
    Other,
    Parameter,
    Pointer,
    last_name,
)

_LABELS = ("scoped_identifier", "integer_literal", "negative_literal", "string_literal")


class Language(ItemLowering):
    """Lowers one file of Rust."""

    GRAMMAR = tree_sitter_rust.language()
    SCOPES = "block"
    RAW_CALL = r'transmute|extern\s*(?:"[\w-]+"\s*)?fn\s*\('
    CASTS_ADDRESSES = True
    ZERO_STARTS_OCTAL = False
    KINDS = {
        "nothing": "empty_statement lifetime token_tree",
        "inner": "parenthesized_expression expression_statement unsafe_block const_block "
        "async_block try_expression await_expression else_clause bracketed_type mut_pattern "
        "ref_pattern reference_pattern",
        "boolean": "boolean_literal",
        "string": "string_literal raw_string_literal",
        "binary": "binary_expression",
        "unary": "unary_expression negative_literal",
        "assignment": "assignment_expression compound_assignment_expr",
        "conditional": "if_expression",
        "block": "declaration_list",
        "items": "tuple_expression tuple_pattern slice_pattern",
        "pair": "field_initializer shorthand_field_initializer",
        "spread": "base_field_initializer remaining_field_pattern",
        "returned": "return_expression",
        "void": "unit_type never_type unit_expression",
        "name": "identifier type_identifier primitive_type self metavariable",
        "repeating": "while_expression loop_expression",
    }
    SHAPES = {
        "generic_function": (same, "function"),
        "qualified_type parameter": (same, "type"),
        "pointer_type reference_type": (Pointer, "type"),
        "variadic_parameter": (unknown_rest,),
        "for_expression": (Loop, "pattern", "value", "body"),
    }
    NAMES = NAMES
    LIBRARY = LIBRARY

    def on_function_item(self, node: Syntax) -> Node:
        listed = self.listed(node, "parameters")
        patterns = [given.child_by_field_name("pattern") or given for given in listed]
        is_method = bool(patterns) and patterns[0].type in ("self_parameter", "self")
        parameters, unpacked = [], []
        for parameter, pattern in list(zip(listed, patterns, strict=True))[is_method:]:
            is_plain = pattern.type == "identifier"
            name = self.source.text(pattern) if is_plain else f"${pattern.start_byte}"
            parameters.append(
                Parameter(name, self.optional(parameter, "type") if parameter != pattern else None)
            )
            unpacked += [] if is_plain else [self._bind(pattern, Name(pattern.start_byte, name))]
        own_type = self._own_type

        def body() -> Node:
            self._own_type = own_type
            lowered = self.lower_field(node, "body")
            return Block(lowered.at, (*unpacked, lowered)) if unpacked else lowered

        result = self.optional(node, "return_type")
        return self.function_of(node, parameters, body, "self" if is_method else "", "", result)

    on_closure_expression = on_function_item

    def on_block(self, node: Syntax) -> Node:
        listed = self.children(node)
        ends_bare = listed and self.source.data[listed[-1].end_byte - 1] != ord(";")
        return Block(node.start_byte, self.lower_all(listed) + (() if ends_bare else (VOID,)))

    def _bind(self, pattern: Syntax, value: Node | None, declared: Node | None = None) -> Node:
        """`Some(x)` and `Slot(x)` stand for what they hold."""
        at, parts = pattern.start_byte, self.children(pattern)
        if pattern.type == "tuple_struct_pattern":
            is_held = len(parts) == 2 and self.source.text(parts[0]) != "Err"
            return self._bind(parts[1], value) if is_held else Other(at, (value,) if value else ())
        if pattern.type == "struct_pattern" and value:
            bound = []
            for field in parts:
                if field.type == "field_pattern":
                    name, inner = self.declared_name(field), field.child_by_field_name("pattern")
                    held = Attribute(name.at, value, name.name)
                    bound.append(self._bind(inner, held) if inner else Assign(name.at, name, held))
            return Block(at, tuple(bound))
        return Assign(at, self.lower(pattern), value, declared)

    def on_let_declaration(self, node: Syntax) -> Node:
        pattern, value = node.child_by_field_name("pattern") or node, self.optional(node, "value")
        if pattern == node:
            return Other(node.start_byte)
        return self._bind(pattern, value, self.optional(node, "type"))

    def on_let_condition(self, node: Syntax) -> Node:
        return Other(node.start_byte, (self.on_let_declaration(node),))

    def on_match_expression(self, node: Syntax) -> Node:
        def choice(held: Node) -> Node:
            cases = [self._case(held, arm) for arm in self.listed(node, "body")]
            return Choice(node.start_byte, tuple(cases))

        return holding(node.start_byte, self.lower_field(node, "value"), choice)

    def _case(self, subject: Node, arm: Syntax) -> Case:
        whole, body = arm.child_by_field_name("pattern"), self.lower_field(arm, "value")
        if whole is None or not whole.child_count:
            return Case(None if whole else Other(arm.start_byte), body)
        pattern, guard = whole.children[0], self.optional(whole, "condition")
        labels = [pattern]
        while labels[0].type == "or_pattern" and labels[0].named_child_count:
            labels[:1] = self.children(labels[0])
        word = self.source.text(pattern)
        is_constant = pattern.type == "identifier" and word[:1].isupper() and word != "None"
        if is_constant or all(label.type in _LABELS for label in labels) or len(labels) > 1:
            test = chained(
                "||",
                [Operation(label.start_byte, "==", subject, self.lower(label)) for label in labels],
            )
            return Case(Operation(test.at, "&&", test, guard) if test and guard else test, body)
        if word not in ("_", "None"):
            body = Block(arm.start_byte, (self._bind(pattern, subject), body))
        variant = pattern.child_by_field_name("type")
        if variant and variant.type.startswith("scoped"):  # `Tensor::F32(data)`, but not `Some(x)`
            return Case(is_of_type(arm.start_byte, guard or VOID, self.lower(variant)), body)
        takes_all = pattern.type in ("_", "identifier") and word != "None" and not guard
        return Case(None if takes_all else Other(arm.start_byte), body)

    def on_range_expression(self, node: Syntax) -> Node:
        at, bounds = node.start_byte, self.lower_children(node)
        if len(bounds) != 2:
            return Other(at, bounds)
        is_closed = node.children[1].type == "..="
        end = plus(bounds[1], 1) if is_closed else bounds[1]
        return Operation(at, "..", bounds[0], end)

    def on_array_expression(self, node: Syntax) -> Node:
        is_repeated = node.child_by_field_name("length") is not None
        return (Other if is_repeated else Items)(node.start_byte, self.lower_children(node))

    def on_reference_expression(self, node: Syntax) -> Node:
        value = self.lower_field(node, "value")
        is_filled = self.has(node, "mutable_specifier")
        return Address(node.start_byte, value) if is_filled else value

    def on_type_cast_expression(self, node: Syntax) -> Node:
        value = self.lower_field(node, "value")
        declared = self.lower_field(node, "type")
        return value if last_name(declared) == "_" else Cast(node.start_byte, value, declared)

    def on_field_expression(self, node: Syntax) -> Node:
        field = node.child_by_field_name("field") or node
        return Attribute(field.start_byte, self.lower_field(node, "value"), self.word(field))

    def on_index_expression(self, node: Syntax) -> Node:
        parts = self.children(node)
        if len(parts) != 2 or parts[1].type != "range_expression":
            return self.index(node)
        owner, first = self.lower(parts[0]), parts[1].children[0]
        return from_position(node.start_byte, owner, self.lower(first) if first.is_named else None)

    def on_call_expression(self, node: Syntax) -> Node:
        callee = node.child_by_field_name("function")
        types = self._type_arguments(callee) if callee else ()
        arguments = self.lower_list(self.listed(node, "arguments"))
        return self.call_of(node.start_byte, self.lower(callee), arguments, types)

    def on_struct_expression(self, node: Syntax) -> Node:
        fields = self.lower_listed(node, "body")
        return Call(node.start_byte, self.lower_field(node, "name"), fields)
