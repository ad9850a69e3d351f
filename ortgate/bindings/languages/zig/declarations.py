"""Zig's names, types and declarations."""

import re
from collections.abc import Callable
from itertools import pairwise

from tree_sitter import Node as Syntax

from ortgate.bindings.languages.shared.constructs import (
    gap,
    implied,
    imported,
    plus,
    returning,
    unknown_rest,
)
from ortgate.bindings.languages.shared.lowering import Lowering
from ortgate.bindings.nodes import (
    Array,
    Assign,
    Attribute,
    Block,
    Call,
    Container,
    Enum,
    Enumerator,
    Field,
    FunctionType,
    Import,
    Items,
    Name,
    Node,
    Operation,
    Other,
    Parameter,
    Pointer,
    StructDeclaration,
    Text,
    last_name,
)

_CONTAINERS = ("struct_declaration", "enum_declaration", "opaque_declaration", "union_declaration")
_NOTHING = ("null", "undefined", "unreachable")
_FALSE = implied(0)


def within(owner: Node, finish: Callable[[Node], Node]) -> Node:
    """The grammar reads `*c.Env` as `(*c).Env` and `!a.b()` as `(!a).b()`. This mends them."""
    match owner:
        case Pointer():
            return owner._replace(to=within(owner.to, finish))
        case Array():
            return owner._replace(element=within(owner.element, finish))
        case FunctionType() if owner.result:
            return owner._replace(result=within(owner.result, finish))
        case Operation() if owner.right is _FALSE:
            return owner._replace(left=within(owner.left, finish))
    return finish(owner)


class DeclarationLowering(Lowering):
    """Lowers names, types and declarations."""

    _container = ""
    _result: Node | None = None

    def word(self, node: Syntax | None) -> str:
        return self.source.text(node).removeprefix("@").strip('"')

    @staticmethod
    def children(node: Syntax | None) -> list[Syntax]:
        """`null` and its like are keywords, which the grammar leaves without a name."""
        listed = node.children if node else []
        return [
            own for own in listed if (own.is_named and not own.is_extra) or own.type in _NOTHING
        ]

    def on_field_expression(self, node: Syntax) -> Node:
        member = node.child_by_field_name("member") or node
        at, name, owner = member.start_byte, self.word(member), self.optional(node, "object")
        if owner is None:
            return Text(at, name)
        return within(owner, lambda inner: Attribute(at, inner, name))

    # Types

    def on_pointer_type(self, node: Syntax) -> Node:
        at, target = node.start_byte, self.inner(node)
        if re.fullmatch(r"\[\*(c|:0)\]\s*const u8", self.source.text(node)):
            target = self.NAMES["c_char"]
        pointer = Pointer(at, target)
        return Pointer(at, pointer) if node.children[0].type == "**" else pointer

    on_slice_type = on_pointer_type

    def on_array_type(self, node: Syntax) -> Node:
        at, parts = node.start_byte, self.lower_children(node)
        if len(parts) < 2:
            return Other(at)
        has_sentinel = len(parts) > 2
        return Array(at, parts[-1], plus(parts[0], 1) if has_sentinel else parts[0])

    def on_error_union_type(self, node: Syntax) -> Node:
        """`Error!T`. The grammar also gives `!done` this kind of node."""
        value = self.inner(node)
        return (
            Operation(node.start_byte, "==", value, _FALSE)
            if node.children[0].type == "!"
            else value
        )

    def _returned_type(self, function: Syntax) -> Node:
        result = self.lower_field(function, "type")
        return result.left if isinstance(result, Operation) and result.right is _FALSE else result

    def _parameters(self, function: Syntax) -> list[Parameter]:
        listed = self.part(function, "parameters")
        return [
            Parameter(self.word(given.child_by_field_name("name")), self.optional(given, "type"))
            for given in self.children(listed)
        ]

    def on_function_signature(self, node: Syntax) -> Node:
        at = node.start_byte
        parameters = [parameter.type or unknown_rest(at) for parameter in self._parameters(node)]
        stated = [*map(self.inner, self.parts(node, "calling_convention"))]
        convention = last_name(stated[0]).lower() if stated else ""
        stdcall = {"c": False, "winapi": True, "stdcall": True}.get(convention)
        return FunctionType(at, self._returned_type(node), Items(at, tuple(parameters)), stdcall)

    # Declarations

    def on_struct_declaration(self, node: Syntax, name: str = "") -> Node:
        at, outer, self._container = node.start_byte, self._container, name
        # The grammar finds a field with no name in every empty container.
        listed = [child for child in self.children(node) if child.end_byte > child.start_byte]
        rows = [child for child in listed if child.type == "container_field" or child.is_error]
        body = self.lower_all(child for child in listed if child.type.endswith("_declaration"))
        self._container = outer
        if node.type == "enum_declaration":
            tag = self.lower_after(node, "(")
            members = tuple(
                Enumerator(member.start_byte, word, self.lower_after(member, "="))
                for member in rows
                if not member.is_error and (word := self.word(member.children[0])) != "_"
            )
            return Enum(at, name, members, tag, tag is not None, 0, body)
        is_struct = node.type == "struct_declaration"
        if node.type == "union_declaration" or (body and not rows and is_struct):
            return Container(at, name, body)
        fields = []
        for row in rows:
            if not row.is_error:
                label = self.word(row.child_by_field_name("name"))
                fields.append(Field(row.start_byte, label, self.lower_field(row, "type")))
            if row.has_error:
                fields.append(gap(row.start_byte))
        kind = node.children[0].type
        if kind == "struct":
            body += self.lower_all(member for member in rows if self.after(member, "="))
            return StructDeclaration(
                at, name, tuple(fields), "free", None, body, remedy="make it extern"
            )
        return StructDeclaration(
            at, name, tuple(fields), "asked", 1 if kind == "packed" else None, body
        )

    on_enum_declaration = on_opaque_declaration = on_union_declaration = on_struct_declaration

    def on_container_field(self, node: Syntax) -> Node:
        name, value = self.declared_name(node), self.lower_after(node, "=")
        return Assign(node.start_byte, name, value, self.optional(node, "type"))

    def on_variable_declaration(self, node: Syntax) -> Node:
        """`const x = 1`, and also `x = 1` and `x += 1`, which the grammar takes for the same."""
        at, declared = node.start_byte, self.optional(node, "type")
        parts = [child for child in node.children if not child.is_extra and child.type != ";"]
        signs = [parts.index(part) for part in parts if not part.is_named and part.type[-1] == "="]
        left, right = (parts[: signs[0]], parts[-1]) if signs else (parts, None)
        names = [child for before, child in pairwise(left) if before.type in ("const", "var")]
        targets = self.lower_all(names or [part for part in left if part.is_named])
        if not targets:
            return Other(at)
        target = targets[0] if len(targets) == 1 else Items(at, targets)
        name = last_name(targets[0])
        if right is None:
            return Assign(at, target, None, declared)
        if right.type in _CONTAINERS:
            return self.on_struct_declaration(right, name)
        value = self._typed(right, declared)
        match value:
            case Import():
                return value._replace(name=name)
            case Attribute(owner=Import() as origin):
                return origin._replace(name=name, original=value.name)
            case Block(statements=(Import(), *_)):
                headers = [line for line in value.statements if isinstance(line, Import)]
                return Block(at, tuple(header._replace(name=name) for header in headers))
        if sign := parts[signs[0]].type[:-1]:
            value = self.operation_of(at, sign, target, value)
        return value if name == "_" else Assign(at, target, value, declared, bool(names))

    on_assignment_expression = on_variable_declaration

    def _typed(self, node: Syntax, declared: Node | None) -> Node:
        """`.{ ... }` and `.run` take their type from where they go."""
        value = self.lower(node)
        if not isinstance(declared, Name | Attribute):
            return value
        if node.type == "anonymous_struct_initializer" and isinstance(value, Items):
            return Call(value.at, declared, value.items)
        if node.type == "field_expression" and isinstance(value, Text):
            return Attribute(value.at, declared, value.value)
        return value

    def on_function_declaration(self, node: Syntax) -> Node:
        at, name = node.start_byte, self.word(node.child_by_field_name("name"))
        if node.child_by_field_name("body") is None:
            return imported(at, name, self.on_function_signature(node))
        parameters, result = self._parameters(node), self._returned_type(node)
        container, first = self._container, parameters[0] if parameters else Parameter("")
        is_method = first.name == "self" or last_name(first.type) in ("Self", container or "Self")

        def body() -> Node:
            self._container, self._result = container, result
            return returning(Block(at, (self.lower_field(node, "body"),)))

        receiver = first.name if is_method else ""
        return self.function_of(node, parameters[is_method:], body, receiver, "", result)
