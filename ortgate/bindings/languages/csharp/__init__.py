"""C#: delegates, function pointers, P/Invoke, and sequential and explicit structs."""

import re
from functools import cached_property
from typing import Literal

from tree_sitter import Node as Syntax

from ortgate.bindings.languages.csharp.library import LIBRARY
from ortgate.bindings.languages.csharp.types import Types
from ortgate.bindings.languages.shared.constructs import (
    POINTER_SIZE,
    THIS,
    VOID,
    address_of,
    called,
    declare,
    flattened,
    grouped,
    imported,
    is_64_bit,
    is_of_type,
    returning,
    storing,
    switch,
)
from ortgate.bindings.languages.shared.lowering import Role
from ortgate.bindings.languages.shared.preprocessor import preprocessed
from ortgate.bindings.nodes import (
    BASE_CONSTRUCTOR,
    Address,
    Array,
    Assign,
    Attribute,
    Block,
    Call,
    Cast,
    Container,
    Function,
    Import,
    Integer,
    Items,
    Loop,
    Module,
    Name,
    Node,
    Other,
    Pair,
    Parameter,
    Pointer,
    RawAddress,
    ScalarType,
    SizeOf,
    StructDeclaration,
    Subscript,
    Text,
    last_name,
)

_STATIC = {"Marshal", "Unsafe"}


class Language(Types):
    """Lowers one file of C#."""

    LIBRARY = LIBRARY
    RAW_CALL = r"GetDelegateForFunctionPointer|delegate\s*\*"
    KINDS = {
        "inner": "parenthesized_expression expression_statement arrow_expression_clause "
        "checked_expression checked_statement unsafe_statement await_expression "
        "global_statement local_declaration_statement field_declaration typeof_expression "
        "nullable_type scoped_type alias_qualified_name constant_pattern parenthesized_pattern "
        "collection_element expression_element bracketed_argument_list "
        "element_binding_expression",
        "nothing": "attribute_list implicit_type discard",
        "void": "null_literal default_expression",
        "attempt": "try_statement",
        "thrown": "throw_statement throw_expression",
        "repeating": "while_statement do_statement",
        "integer": "integer_literal",
        "boolean": "boolean_literal",
        "string": "string_literal verbatim_string_literal",
        "name": "predefined_type this identifier",
        "conditional": "conditional_expression if_statement",
        "block": "block declaration_list catch_clause finally_clause "
        "using_statement fixed_statement lock_statement",
        "items": "collection_expression tuple_expression initializer_expression "
        "parenthesized_variable_designation tuple_pattern",
        "spread": "spread_element",
        "returned": "return_statement",
        "unary": "postfix_unary_expression",
        "binary": "binary_expression",
        "counting": "for_statement",
    }
    SHAPES = {
        "element_access_expression": (Subscript, "expression", "subscript"),
        "as_expression": (Cast, "left", "right"),
        "is_expression": (is_of_type, "left", "right"),
        "is_pattern_expression": (is_of_type, "expression", "pattern"),
        "sizeof_expression": (SizeOf, "type"),
        "foreach_statement": (Loop, "left", "right", "body"),
    }

    def lower_file(self) -> Module:
        self.source = preprocessed(self.module, self.source)
        super().lower_file()
        self.module.body = flattened(self.module.body)
        return self.module

    def on_cast_expression(self, node: Syntax) -> Node:
        at, value = node.start_byte, self.lower_field(node, "value")
        is_raw = self.has(node, "function_pointer_type")
        return Cast(at, RawAddress(at, value) if is_raw else value, self.lower_field(node, "type"))

    def on_using_directive(self, node: Syntax) -> Node:
        if node.child_by_field_name("name") and len(self.children(node)) > 1:
            return Assign(node.start_byte, self.declared_name(node), self.inner(node))
        origin = tuple(re.findall(r"\w+", self.source.text(node).partition("static")[2]))
        return Import(node.start_byte, "", origin) if origin else Block(node.start_byte, ())

    def on_namespace_declaration(self, node: Syntax) -> Node:
        """A namespace spans files, so its members count as the file's own."""
        return Block(node.start_byte, self.lower_all(self.children(node)[1:]))

    on_file_scoped_namespace_declaration = on_namespace_declaration

    def on_struct_declaration(self, node: Syntax) -> Node:
        (at, name), attributes = self.declared_name(node), self.attributes(node)
        lines = self.listed(node, "body")
        primary = self.part(node, "parameter_list")
        made = storing(primary.start_byte, name, self._parameters(primary))[-1:] if primary else ()
        body = flattened([*made, *self.lower_all(lines)])
        is_struct = self.has(node, "struct")
        if not is_struct and "StructLayout" not in attributes:
            return Container(at, name, body, self.bases(node))
        held = self.children(primary) if node.type == "record_declaration" else []
        fields = tuple(field for line in (*held, *lines) for field in self.fields(line))
        if fields and (length := self.attribute_value(node, "InlineArray")):
            return declare(at, name, Array(at, fields[0].type, length))
        layout: Literal["asked", "default", "free"] = "default"
        if "StructLayout" in attributes:
            layout = "free" if "LayoutKind.Auto" in attributes else "asked"
        pack = self.attribute_value(node, "Pack")
        packing = pack.value or None if isinstance(pack, Integer) else None
        places = {field.at for field in fields}
        unset = [line for line in body if isinstance(line, Assign) and line.value is None]
        rest = [line for line in body if line.at not in places or line not in unset]
        remedy = "use LayoutKind.Sequential" if layout == "free" else ""
        return StructDeclaration(at, name, fields, layout, packing, tuple(rest), remedy=remedy)

    on_class_declaration = on_record_declaration = on_struct_declaration
    on_interface_declaration = on_struct_declaration

    def on_variable_declaration(self, node: Syntax) -> Node:
        kind = self.lower_field(node, "type")
        listed = self.parts(node, "variable_declarator")
        return Block(node.start_byte, tuple(self._variable(variable, kind) for variable in listed))

    def _variable(self, node: Syntax, kind: Node) -> Assign:
        parts, name = self.children(node), self.declared_name(node)
        value = self.lower(parts[-1]) if self.has(node, "=") else None
        if value and parts[-1].type == "implicit_object_creation_expression":
            value = self._created(parts[-1], kind)
        target = name if node.child_by_field_name("name") else self.items(parts[0])
        return Assign(name.at, target, value, None if isinstance(kind, Other) else kind)

    def on_declaration_expression(self, node: Syntax) -> Node:
        return self.declared_name(node) if node.child_by_field_name("name") else self.inner(node)

    def on_property_declaration(self, node: Syntax) -> Node:
        accessors = self.listed(node, "accessors")
        bodies = [(self.has(part, "get"), part.child_by_field_name("body")) for part in accessors]
        code = next((body for is_getter, body in bodies if is_getter), None)
        if (value := node.child_by_field_name("value")) and value.type == "arrow_expression_clause":
            code = value
        name = self.declared_name(node).name
        others = [self._setter(name, body) for is_getter, body in bodies if body and not is_getter]
        own = (
            self._function(node, code, "getter")
            if code
            else self._variable(node, self.lower_field(node, "type"))
        )
        return grouped(node.start_byte, [own, *others])

    def _setter(self, name: str, body: Syntax) -> Function:
        """A property's `set { ... }`. No call leads to it, so its `value` stays unknown."""
        at, end, given = body.start_byte, body.end_byte, [Parameter("value")]
        return Function(at, end, f"{name}=", given, lambda: self.lower(body), receiver=THIS.name)

    def on_method_declaration(self, node: Syntax) -> Node:
        code, name = node.child_by_field_name("body"), self.declared_name(node)
        if code is None and re.search("DllImport|LibraryImport", self.attributes(node)):
            symbol = self.attribute_value(node, "EntryPoint")
            return imported(name.at, name.name, self.signature(node), symbol)
        if code is None:
            return Block(name.at, ())
        is_made = node.type == "constructor_declaration" and "static" not in self.modifiers(node)
        return self._function(node, code, "constructor" if is_made else "")

    on_constructor_declaration = on_local_function_statement = on_method_declaration

    def on_lambda_expression(self, node: Syntax) -> Node:
        return self._function(node, self.children(node)[-1], "")

    on_anonymous_method_expression = on_lambda_expression

    def _function(self, node: Syntax, code: Syntax, role: Role) -> Function:
        is_member = node.parent is not None and node.parent.type == "declaration_list"
        receiver = THIS.name if is_member and "static" not in self.modifiers(node) else ""
        parameters = self._parameters(node.child_by_field_name("parameters"))
        result = self.optional(node, "returns") or self.optional(node, "type")
        first = self.part(node, "constructor_initializer")

        def body() -> Node:
            return returning(grouped(code.start_byte, self.lower_all(filter(None, (first, code)))))

        return self.function_of(node, parameters, body, receiver, role, result)

    def on_constructor_initializer(self, node: Syntax) -> Node:
        at, arguments = node.start_byte, self.lower_children(self.part(node, "argument_list"))
        is_base = self.has(node, "base")
        return Call(at, Name(at, BASE_CONSTRUCTOR), arguments) if is_base else Other(at, arguments)

    def _parameters(self, listed: Syntax | None) -> list[Parameter]:
        if listed is None or listed.type == "implicit_parameter":
            return [Parameter(self.source.text(listed))] if listed else []
        found = [
            Parameter(
                self.declared_name(parameter).name,
                self.optional(parameter, "type"),
                self.inner(parameter) if self.has(parameter, "=") else None,
            )
            for parameter in self.parts(listed, "parameter")
        ]
        rest = self.source.field(listed, "name")
        return [*found, Parameter(rest, is_rest=True)] if rest else found

    def on_member_access_expression(self, node: Syntax) -> Node:
        owner = self.optional(node, "expression") or self.optional(node, "qualifier")
        return self._member(owner or self.lower(node.children[0]), node)

    on_qualified_name = on_member_access_expression

    def on_member_binding_expression(self, node: Syntax) -> Node:
        """The `.b` of `a?.b(c)`, whose owner belongs to a node further out."""
        access = node.parent
        while access and access.start_byte == node.start_byte:
            access = access.parent
        return self._member(self.lower(access and access.child_by_field_name("condition")), node)

    def on_conditional_access_expression(self, node: Syntax) -> Node:
        is_indexed = node.children[-1].type == "element_binding_expression"
        return self.index(node) if is_indexed else self.inner(node)

    def _member(self, owner: Node, node: Syntax) -> Node:
        at, name = self.declared_name(node)
        if isinstance(generic := self.lower_field(node, "name"), Call):
            return generic._replace(callee=Attribute(at, owner, last_name(generic.callee)))
        if last_name(owner) in ("System", "InteropServices", "Text"):
            return generic
        if name == "Size" and isinstance(owner, ScalarType):
            return POINTER_SIZE
        if name == "Zero" and isinstance(owner, ScalarType):
            return VOID
        if name == "Is64BitProcess":
            return is_64_bit(at)
        return Attribute(at, owner, name)

    @cached_property
    def _extensions(self) -> set[str]:
        if b"(this " not in self.source.data:
            return set()
        found = re.findall(rb"\b(\w++)(?:<[\w, ]++>)?\(this ", self.source.data)
        return {name.decode() for name in found}

    def on_invocation_expression(self, node: Syntax) -> Node:
        callee = self.lower_field(node, "function")
        arguments = self.lower_listed(node, "arguments")
        types: tuple[Node, ...] = ()
        if isinstance(callee, Call) and self.source.field(node, "function").endswith(">"):
            types, callee = callee.types, callee.callee
        match callee:
            case Attribute(at, owner, name) if (
                name in self._extensions and last_name(owner) not in self.classes | _STATIC
            ):
                return Call(node.start_byte, Name(at, name), (owner, *arguments), types)
        return self.call_of(node.start_byte, callee, arguments, types)

    def on_ref_expression(self, node: Syntax) -> Node:
        return address_of(node.start_byte, self.inner(node))

    def on_argument(self, node: Syntax) -> Node:
        at, last = node.start_byte, node.children[-1] if node.children else None
        if last is None:
            return Other(at)
        value = self.lower(last)
        if self.has(node, "out", "ref") and not isinstance(value, Subscript):
            declared = Assign(at, value, None, self.optional(last, "type"))
            value = Address(at, value)
            if last.type == "declaration_expression" and not isinstance(declared.type, Other):
                value = Block(at, (declared, value))
        is_named = (
            node.child_by_field_name("name") and node.parent and node.parent.type == "argument_list"
        )
        return Pair(at, Text(*self.declared_name(node)), value) if is_named else value

    def on_object_creation_expression(self, node: Syntax) -> Node:
        return self._created(node, self.lower_field(node, "type"))

    on_implicit_object_creation_expression = on_object_creation_expression

    def _created(self, node: Syntax, kind: Node) -> Node:
        at, parts = node.start_byte, {child.type: child for child in self.children(node)}
        arguments = self.lower_children(parts.get("argument_list"))
        rows = [self._row(row) for row in self.children(parts.get("initializer_expression"))]
        generic = called(kind)
        # `new Span<IntPtr>(table, count)` is a cast of its first argument.
        if isinstance(kind, Pointer) and arguments:
            return Cast(at, arguments[0], kind)
        if generic == "Lazy" and arguments:
            return Call(at, arguments[0], ())
        if generic.endswith(("Dictionary", "List", "Set")) or (isinstance(kind, Other) and rows):
            return Items(at, tuple(rows))
        if isinstance(kind, Call):
            return kind._replace(arguments=(*arguments, *rows))
        return Call(at, kind, (*arguments, *rows))

    def _row(self, node: Syntax) -> Node:
        """`Key = value`, `[key] = value`, `{ key, value }`, or an item."""
        match row := self.lower(node):
            case Assign(at, Name(key_at, key), value) if value and self.source.text(node)[0] != "[":
                return Pair(at, Text(key_at, key), value)
            case Assign(at, target, value) if value:
                return Pair(at, target, value)
            case Items(at, (target, value)) if node.type == "initializer_expression":
                return Pair(at, target, value)
        return row

    def on_array_creation_expression(self, node: Syntax) -> Node:
        last = self.children(node)[-1:]
        is_filled = last and last[0].type == "initializer_expression"
        return self.inner(node) if is_filled else Other(node.start_byte)

    on_implicit_array_creation_expression = on_stackalloc_expression = on_array_creation_expression

    def on_prefix_unary_expression(self, node: Syntax) -> Node:
        value = self.unary(node)
        return address_of(node.start_byte, value) if node.children[0].type == "&" else value

    def on_assignment_expression(self, node: Syntax) -> Node:
        match line := self.assignment(node):
            case Assign(target=Items()):
                return line._replace(declares="var" in self.source.field(node, "left").split())
        return line

    def on_switch_statement(self, node: Syntax) -> Node:
        subject, *sections = self.children(node)
        arms = []
        for section in self.listed(node, "body") or sections:
            parts = self.besides(section, "discard")
            tests = [part for part in parts if part.type.endswith(("pattern", "when_clause"))]
            labels = [label for test in tests for label in self._labels(test)]
            arms.append((labels, self.lower_all(parts[len(tests) :])))
        return switch(node.start_byte, self.lower(subject), arms)

    on_switch_expression = on_switch_statement

    def on_type_pattern(self, node: Syntax) -> Node:
        """`T`, `T name` or `T { Length: 1 }`. A `Tensor<float>` stands for its element."""
        match tested := self.lower_field(node, "type"):
            case Call(types=(ScalarType() as element,)):
                return element
        return tested

    on_declaration_pattern = on_recursive_pattern = on_type_pattern

    def _labels(self, pattern: Syntax) -> tuple[Node, ...]:
        if pattern.type == "or_pattern":
            return tuple(label for part in self.children(pattern) for label in self._labels(part))
        return (self.lower(pattern),)
