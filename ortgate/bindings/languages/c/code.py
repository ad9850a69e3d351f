"""The expressions, statements and functions of C and C++."""

import re

from tree_sitter import Node as Syntax

from ortgate.bindings.languages.c.declarations import Declarations, same_elements
from ortgate.bindings.languages.shared.constructs import (
    VOID,
    address_of,
    assign,
    flattened,
    from_position,
    opened,
    returning,
    stored,
)
from ortgate.bindings.languages.shared.lowering import same
from ortgate.bindings.languages.shared.rewrites import (
    as_method,
    finds_symbol,
    invokes,
    library,
    lists,
    only_of,
    passes,
    reads,
    receives,
    slices,
    takes,
    views,
)
from ortgate.bindings.nodes import (
    Address,
    Array,
    Assign,
    Attribute,
    Block,
    Call,
    Cast,
    Container,
    Function,
    FunctionType,
    Items,
    Loop,
    Name,
    Node,
    Operation,
    Other,
    Pair,
    Parameter,
    Pointer,
    RawAddress,
    SizeOf,
    Spread,
    Subscript,
    Text,
    last_name,
)


def _copy(at: int, place: Node, source: Node, size: Node) -> Node | None:
    """`memcpy(&run, table + 72, sizeof run)`, and `memcpy(entries, table, sizeof entries)`."""
    value = source.target if isinstance(source, Address) else source
    if isinstance(place, Address):
        return assign(at, place.target, RawAddress(at, value, is_called=False))
    return assign(at, place, value) if isinstance(place, Name | Attribute) else None


class Code(Declarations):
    """Lowers expressions, statements and functions."""

    SCOPES = "compound_statement"
    RAW_CALL = r"\((?:\s*\*\s*\w*|\s*[A-Z_]\w*\s*\*\s*\w+)\s*\)\s*\(|\btypedef\b[^;{]*\("
    CASTS_ADDRESSES = True
    KINDS = {
        "inner": "parenthesized_expression expression_statement condition_clause else_clause "
        "dependent_name dependent_type co_await_expression",
        "nothing": "placeholder_type_specifier decltype offsetof_expression "
        "static_assert_declaration friend_declaration",
        "integer": "number_literal",
        "boolean": "true false",
        "string": "string_literal",
        "name": "identifier type_identifier field_identifier namespace_identifier "
        "primitive_type this",
        "unary": "unary_expression update_expression",
        "conditional": "conditional_expression if_statement",
        "void": "null",
        "attempt": "try_statement",
        "thrown": "throw_statement",
        "repeating": "while_statement do_statement",
        "block": "catch_clause comma_expression init_statement",
        "spread": "parameter_pack_expansion",
        "returned": "return_statement",
        "items": "initializer_list",
        "counting": "for_statement",
        "cases": "switch_statement",
    }
    SHAPES = {
        "linkage_specification": (same, "body"),
        "alias_declaration": (Assign, "name", "type"),
        "cast_expression": (Cast, "value", "type"),
    }
    LIBRARY = library(
        ("static_cast reinterpret_cast const_cast bit_cast to_underlying", passes(1)),
        ("dlsym GetProcAddress", finds_symbol(2)),
        ("next", only_of("std", takes(from_position))),
        ("vector span", takes(same_elements)),
        ("subspan", as_method(slices)),
        ("data begin", as_method(receives(same))),
        ("move launder to_array", passes(1)),
        ("forward", views(1)),
        ("make_pair make_tuple tie", lists),
        (
            "make_unique make_shared",
            lambda c: Call(c.at, c.types[0], c.arguments) if c.types else None,
        ),
        ("invoke", invokes(1)),
        ("memcpy memmove", takes(_copy)),
        ("at", as_method(reads(0, 1, ""))),
    )

    def on_compound_statement(self, node: Syntax) -> Node:
        return Block(node.start_byte, self.lower_members(node))

    on_declaration_list = on_ERROR = on_compound_statement

    def items(self, node: Syntax) -> Node:
        return Items(node.start_byte, self.lower_members(node))

    def on_initializer_pair(self, node: Syntax) -> Node:
        designator = node.children_by_field_name("designator")[-1]
        key = self.inner(designator)
        if designator.type != "subscript_designator":
            key = Text(designator.start_byte, self.source.text(designator).lstrip(". "))
        return Pair(node.start_byte, key, self.lower_field(node, "value"))

    def on_namespace_definition(self, node: Syntax) -> Node:
        at, body = node.start_byte, self.lower_members(node.child_by_field_name("body"))
        if node.children[0].type != "inline":
            for name in reversed(re.findall(r"\w+", self.source.field(node, "name"))):
                body = (Container(at, name, body),)
        return Block(at, body)

    def on_namespace_alias_definition(self, node: Syntax) -> Node:
        name, target = self.lower_field(node, "name"), re.findall(r"\w+", self.source.text(node))
        return Assign(node.start_byte, name, Name(node.start_byte, target[-1]))

    def on_qualified_identifier(self, node: Syntax) -> Node:
        found: Node | None = None
        part: Syntax | None = node
        while part and part.type == "qualified_identifier":
            if scope := part.child_by_field_name("scope"):
                found = self._member(found, scope)
            part = part.child_by_field_name("name")
        return self._member(found, part)

    def on_field_expression(self, node: Syntax) -> Node:
        return self._member(self.lower_field(node, "argument"), node.child_by_field_name("field"))

    def _member(self, owner: Node | None, name: Syntax | None) -> Node:
        match member := self.lower(name):
            case Name(name="byte") if last_name(owner) == "std":
                return self.NAMES["uint8_t"]
            case Name() if owner:
                return Attribute(member.at, owner, member.name)
            case Call(callee=Name() as callee) if owner:
                return member._replace(callee=Attribute(callee.at, owner, callee.name))
        return member

    def on_template_function(self, node: Syntax) -> Node:
        types = self.lower_listed(node, "arguments")
        return Call(node.start_byte, self.lower_field(node, "name"), (), types)

    on_template_method = on_template_function

    def on_call_expression(self, node: Syntax) -> Node:
        at, function = node.start_byte, node.child_by_field_name("function")
        callee, listed = self.lower(function), node.child_by_field_name("arguments")
        types: tuple[Node, ...] = ()
        if isinstance(callee, Call) and self.source.text(function).endswith(">"):
            types, callee = callee.types, callee.callee
        arguments = [
            Spread(each.at, each) if last_name(each) == "__VA_ARGS__" else each
            for each in self.lower_children(listed)
        ]
        call = self.call_of(at, callee, arguments, types)
        if last_name(callee).endswith("_cast") and call.meaning:
            return call.meaning
        return call

    def on_new_expression(self, node: Syntax) -> Node:
        arguments = self.lower_listed(node, "arguments")
        return Call(node.start_byte, self.lower_field(node, "type"), arguments)

    def on_compound_literal_expression(self, node: Syntax) -> Node:
        return self.constructed(self.lower_field(node, "type"), self.lower_field(node, "value"))

    def on_binary_expression(self, node: Syntax) -> Node:
        match found := self.binary(node):
            # The grammar takes `(Fn)*(void **)entry` for a product.
            case Operation(operator="*", right=Cast(type=Pointer())):
                return Cast(found.at, found.right, found.left)
        return found

    def on_sizeof_expression(self, node: Syntax) -> Node:
        """The operand is not evaluated, so `sizeof table[0]` reads nothing."""
        at, operand = node.start_byte, self.inner(node)
        if isinstance(operand, Subscript) or re.match(r"sizeof[\s(]*\*", self.source.text(node)):
            whole = operand.owner if isinstance(operand, Subscript) else operand
            match self.variables.get(last_name(whole)):
                case Pointer(to=element) | Array(element=element):
                    return SizeOf(at, element)
            return SizeOf(at, Other(at))
        return SizeOf(at, self.variables.get(last_name(operand), operand))

    def on_pointer_expression(self, node: Syntax) -> Node:
        operand = self.lower_field(node, "argument")
        return address_of(node.start_byte, operand) if node.children[0].type == "&" else operand

    def on_subscript_expression(self, node: Syntax) -> Node:
        position = self.inner(node.child_by_field_name("indices") or node)
        return Subscript(node.start_byte, self.lower_field(node, "argument"), position)

    def on_assignment_expression(self, node: Syntax) -> Node:
        match line := self.assignment(node):
            case Assign(target=Cast(value=Address(target=target))):  # `*(void **)&run = ...`
                address = line.value and RawAddress(line.at, line.value, is_called=False)
                return line._replace(target=target, value=address)
        return line

    def on_for_range_loop(self, node: Syntax) -> Node:
        name, _, _ = self.declared(node, VOID, node.child_by_field_name("declarator"))
        target = self.items(name) if name and name.named_child_count else self.lower(name)
        items, body = self.lower_field(node, "right"), self.lower_field(node, "body")
        return Loop(node.start_byte, target, items, body)

    def on_template_declaration(self, node: Syntax) -> Node:
        listed, at = self.listed(node, "parameters"), node.start_byte
        words = (re.findall(r"\w+", self.source.text(each).partition("=")[0]) for each in listed)
        names = [each[-1] for each in words if each]
        match flattened([self.inner(node)]):
            case (Function() as function,):
                function.type_parameters = names
                return function
            case (Assign(target=Name(name=name), value=value),) if value:
                return Function(at, node.end_byte, name, (), lambda: value, type_parameters=names)
            case declared:
                return Block(at, declared)

    def on_function_definition(self, node: Syntax) -> Node:
        at, declarator = node.start_byte, node.child_by_field_name("declarator")
        named, kind, function = self.declared(node, self.lower_field(node, "type"), declarator)
        listed = function and function.child_by_field_name("parameters")
        *owners, name = re.sub(r"<.*>", "", self.source.text(named)).split("::")
        parameters = self._by_value(listed)
        is_member = bool(owners) or self._is_in_class(node)
        is_made = is_member and name.isidentifier() and not node.child_by_field_name("type")
        result = kind.result if isinstance(kind, FunctionType) else None
        return Function(
            at,
            node.end_byte,
            name,
            parameters,
            lambda: self._body(node, parameters),
            result=None if isinstance(result, Other) else result,
            receiver="this" if is_member else "",
            owner=owners[-1] if owners else "",
            role="constructor" if is_made else "",
        )

    on_lambda_expression = on_function_definition

    @staticmethod
    def _is_in_class(node: Syntax) -> bool:
        outer = node.parent
        if outer and outer.type == "template_declaration":
            outer = outer.parent
        return outer is not None and outer.type == "field_declaration_list"

    def _by_value(self, listed: Syntax | None) -> list[Parameter]:
        """The parameters, with `T&` treated as `T`."""
        parameters = self.parameters(listed)
        for position, written in enumerate(self.children(listed)[: len(parameters)]):
            each, declarator = parameters[position], self.source.field(written, "declarator")
            if isinstance(each.type, Pointer) and "&" in declarator:
                parameters[position] = each._replace(type=each.type.to, is_reference=True)
        return parameters

    def _body(self, function: Syntax, parameters: list[Parameter]) -> Node:
        self.variables |= {each.name: each.type for each in parameters if each.name and each.type}
        lines: list[Node] = []
        for each in self.parts(self.part(function, "field_initializer_list"), "field_initializer"):
            at, name = each.start_byte, self.source.text(each.named_children[0])
            value = self.constructed(Other(at), self.items(each.named_children[-1]))
            lines.append(stored(at, name, value))
        body = (*lines, *opened(self.lower_field(function, "body")))
        return returning(Block(function.start_byte, body))
