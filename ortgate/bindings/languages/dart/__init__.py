"""Dart's declarations and statements, with the structs and imports of dart:ffi."""

import re
from collections.abc import Sequence

import tree_sitter_dart
from tree_sitter import Node as Syntax

from ortgate.bindings.languages.dart.expressions import BINARY, TYPES, Expressions, split
from ortgate.bindings.languages.shared.constructs import (
    THIS,
    VOID,
    assign,
    counting_loop,
    enum_of,
    grouped,
    returning,
    stored,
    storing,
    switch,
    with_gap,
)
from ortgate.bindings.nodes import (
    Array,
    Assign,
    Attempt,
    Block,
    Cast,
    Container,
    Field,
    Function,
    Import,
    Items,
    Loop,
    Module,
    Name,
    Node,
    Other,
    Pair,
    Parameter,
    Spread,
    StructDeclaration,
    Text,
    last_name,
)
from ortgate.bindings.source_file import descendants

_LISTS = ("static_final_declaration_list", "initialized_identifier_list", "identifier_list")
# Many times the longest table. A literal with more is data, such as a tokenizer's vocabulary.
_MAX_ITEMS = 5000
# The kinds of node with these endings hold a whole declaration. Others hold one part of it.
_WHOLE = ("_definition", "_declaration", "_alias", "_directive", "_export", "library_name")


class Language(Expressions):
    """Lowers one file of Dart."""

    GRAMMAR = tree_sitter_dart.language()
    SCOPES = "block"
    RAW_CALL = "asFunction"
    NAMES = {"nullptr": VOID}
    KINDS = {
        "nothing": "annotation part_directive part_of_directive library_name",
        "inner": "parenthesized_expression expression_statement argument await_expression "
        "assignable_expression local_variable_declaration finally_clause record_field "
        "type_cast_expression",
        "integer": "decimal_integer_literal hex_integer_literal",
        "boolean": "true false",
        "name": "identifier type_identifier this",
        "attribute": "qualified",
        "conditional": "if_statement conditional_expression if_element",
        "block": "block",
        "void": "null_literal",
        "thrown": "throw_expression",
        "repeating": "while_statement do_statement",
        "entry": "pair named_argument",
        "spread": "spread_element rest_pattern",
        "returned": "return_statement",
        "closure": "function_expression",
        "_assignment": "assignment_expression assignment_expression_without_cascade",
        "_items": "list_literal set_or_map_literal record_literal record_pattern list_pattern",
        "_binary": " ".join(BINARY),
        "_loop": "for_statement for_element",
        "_class": "class_definition mixin_declaration",
        "unary": "unary_expression",
        "message": "string_literal",
    }

    def lower_file(self) -> Module:
        self.module.body = self._members(self.source.root)
        return self.module

    def on_import_or_export(self, node: Syntax) -> Node:
        found = re.search(
            r"""(?:package:)?([\w./]+)\.dart['"](?: as (\w+))?""", self.source.text(node)
        )
        if not found:
            return Other(node.start_byte)
        return Import(node.start_byte, found[2] or "", tuple(re.findall(r"\w+", found[1])))

    def on_try_statement(self, node: Syntax) -> Node:
        """The grammar makes the block of `catch (e) { ... }` a child of the `try` itself."""
        at = node.start_byte
        body, *handlers = self.lower_all(self.parts(node, "block")) or (VOID,)
        return Attempt(at, body, tuple(handlers), self.lower(self.part(node, "finally_clause")))

    def on_type_alias(self, node: Syntax) -> Node:
        at, (head, *value) = node.start_byte, split(node.children, "=")
        names = [part for part in head if part.type == "type_identifier"] or [node]
        name = Name(names[-1].start_byte, self.source.text(names[-1]))
        if listed := self.part(node, "formal_parameter_list"):
            result = self.type_of(part for part in head if part != names[-1])
            return Assign(at, name, self.prototype(at, result, listed))
        return Assign(at, name, self.type_of(value[0] if value else ()))

    def on_postfix_expression(self, node: Syntax) -> Node:
        if not self.part(node, "postfix_operator"):
            return self.inner(node)
        target = self.lower(node.named_children[0])
        return assign(node.start_byte, target, Other(node.start_byte))

    def _binary(self, node: Syntax) -> Node:
        return self.expression([node])

    def _assignment(self, node: Syntax) -> Node:
        at, target = node.start_byte, self.lower_field(node, "left")
        value, sign = self.lower_field(node, "right"), self.source.field(node, "operator")[:-1]
        if sign not in ("", "??"):
            value = self.operation_of(at, sign, target, value)
        return assign(at, target, value)

    def _items(self, node: Syntax) -> Node:
        if node.named_child_count > _MAX_ITEMS:
            return Other(node.start_byte)
        items = self.sequence(self.besides(node, "const_builtin", "type_arguments"))
        if len(items) == 1 and isinstance(items[0], Loop):
            return items[0]
        spread = [Spread(item.at, item) if isinstance(item, Loop) else item for item in items]
        return Items(node.start_byte, tuple(spread))

    def on_constant_pattern(self, node: Syntax) -> Node:
        return self.unary(node) if node.children else self.name(node)

    def on_variable_pattern(self, node: Syntax) -> Node:
        return self.declared_name(node)

    def _loop(self, node: Syntax) -> Node:
        at, body = node.start_byte, self.lower_field(node, "body")
        head = self.part(node, "for_loop_parts") or node
        declared, *items = split(head.children, "in")
        if items and declared:
            return Loop(at, self.lower(declared[-1]), self.expression(items[0]), body)
        return counting_loop(at, self.lower_children(head) if head != node else (), body)

    def _case(self, node: Syntax, sign: str) -> tuple[list[Node], tuple[Node, ...]]:
        head, *body = split(node.children, sign)
        labels = [self._label(part) for part in head if part.type.endswith("_pattern")]
        lines = self.sequence(body[0] if body else ())
        return [label for label in labels if last_name(label) != "_"], lines

    def _label(self, pattern: Syntax) -> Node:
        """`Float32List data` and `FloatTensor(:final data)` test for a type."""
        is_typed = pattern.type in ("variable_pattern", "object_pattern")
        return (self.type_of(pattern.children) if is_typed else None) or self.lower(pattern)

    def on_switch_statement(self, node: Syntax) -> Node:
        groups = [self._case(clause, ":") for clause in self.listed(node, "body")]
        return switch(node.start_byte, self.lower_field(node, "condition"), groups)

    def on_switch_expression(self, node: Syntax) -> Node:
        arms = node.children_by_field_name("body")
        groups = [self._case(arm, "=>") for arm in arms if arm.is_named]
        return switch(node.start_byte, self.lower_field(node, "condition"), groups)

    def _variable(self, node: Syntax, declared: Node | None) -> Assign:
        name, (_, *value) = self.declared_name(node), split(split(node.children, ",")[0], "=")
        # Dart's own `int` has 64 bits.
        declared = TYPES["Int64"] if declared is TYPES["int"] else declared
        return Assign(name.at, name, self.expression(value[0]) if value else None, declared)

    def on_initialized_variable_definition(self, node: Syntax) -> Node:
        declared = self.type_of(split(node.children, "=")[0])
        others = self.parts(node, "initialized_identifier")
        return grouped(node.start_byte, [self._variable(own, declared) for own in (node, *others)])

    def on_pattern_variable_declaration(self, node: Syntax) -> Node:
        sides = split(node.children, "=")
        return Assign(node.start_byte, self.expression(sides[0][-1:]), self.expression(sides[-1]))

    def _lines(self, body: Syntax | None) -> list[list[Syntax]]:
        """The parts of each declaration, from its annotations to its body."""
        lines: list[list[Syntax]] = [[]]
        for part in body.children if body else ():
            kind = part.type
            if kind in ("declaration", "method_signature"):
                lines[-1] += part.children
            elif "comment" not in kind and kind not in ("{", ",", "enum_constant"):
                lines[-1].append(part)
            if kind in (";", "function_body") or kind.endswith(_WHOLE):
                lines.append([])
        return lines

    def _members(self, body: Syntax | None) -> tuple[Node, ...]:
        return tuple(member for line in self._lines(body) for member in self._declared(line))

    def _declared(self, line: list[Syntax]) -> list[Node]:
        for part in line:
            if part.type.endswith(_WHOLE):
                return [self.lower(part)]
            if part.type in _LISTS:
                declared = self.type_of(line)
                return [self._variable(variable, declared) for variable in self.children(part)]
            if part.type.endswith("_signature"):
                if line[-1].type == "function_body" or "constructor" in part.type:
                    return [self._function(part, line)]
                return self._imported(self.declared_name(part), line)
        names = [sibling for sibling in line if sibling.type == "identifier"]
        return [self._variable(identifier, self.type_of(line)) for identifier in names]

    def _imported(self, name: Name, line: list[Syntax]) -> list[Node]:
        """`@Native<Void Function()>(symbol: "f") external void f();`"""
        for annotation in (part for part in line if part.type == "annotation"):
            head = annotation.child_by_field_name("name")
            if head and self.source.text(head).endswith("Native"):
                stated = self.part(annotation, "type_arguments")
                types = self.type_arguments(stated) if stated else self.hidden_after(head)
                symbol: Node = Text(name.at, name.name)
                for given in self.lower_children(self.part(annotation, "arguments")):
                    is_symbol = isinstance(given, Pair) and last_name(given.key) == "symbol"
                    symbol = given.value if isinstance(given, Pair) and is_symbol else symbol
                    symbol = given if isinstance(given, Text) else symbol
                return [Assign(name.at, name, Cast(name.at, symbol, types[0]) if types else symbol)]
        return []

    def _parameters(self, listed: Syntax | None) -> list[Parameter]:
        parameters = []
        optional = self.part(listed, "optional_formal_parameters")
        for holder in filter(None, (listed, optional)):
            for head, *value in (split(group, "=") for group in split(holder.children, ",")):
                if formal := next((part for part in head if part.type == "formal_parameter"), None):
                    own = formal if self.part(formal, "identifier") else formal.named_children[-1]
                    default = self.expression(value[0]) if value else None
                    default = default or (Other(own.start_byte) if holder is optional else None)
                    declared = self.type_of(formal.named_children)
                    parameters.append(Parameter(self.declared_name(own).name, declared, default))
        return parameters

    def _body(self, node: Syntax, rest: Sequence[Syntax] = ()) -> Node:
        if block := self.part(node, "block"):
            return returning(self.lower(block))
        return self.expression([*split(node.children, "=>")[-1], *rest])

    def closure(self, node: Syntax, rest: Sequence[Syntax] = ()) -> Node:
        """A lambda. The grammar may cut `(x) => a * b` short after `a`; `rest` is what follows."""
        parameters = self._parameters(self.part(node, "formal_parameter_list"))
        body, end = node.named_children[-1], (node, *rest)[-1].end_byte
        return Function(node.start_byte, end, "", parameters, lambda: self._body(body, rest))

    def on_local_function_declaration(self, node: Syntax) -> Node:
        line = self.children(self.part(node, "lambda_expression"))
        return self._function(line[0], line) if line else Other(node.start_byte)

    def _function(self, head: Syntax, line: list[Syntax]) -> Function:
        at, listed = head.start_byte, self.part(head, "formal_parameter_list")
        names = self.parts(head, "identifier") or [head]
        hidden = [last_name(hidden_type) for hidden_type in self.hidden_after(names[-1])]
        is_constructor = "constructor" in head.type and "factory" not in head.type

        def lower_body() -> Node:
            own = descendants(head, "constructor_param") if is_constructor else ()
            steps: list[Node] = []
            for parameter in own:
                steps.append(stored(parameter.start_byte, self.declared_name(parameter).name))
            for part in line:
                if part.type == "initializers":
                    steps += map(self._initializer, descendants(part, "field_initializer"))
                elif part.type == "function_body":
                    steps.append(self._body(part))
            is_single = len(steps) == 1 and not is_constructor
            return steps[0] if is_single else returning(Block(at, tuple(steps)))

        return Function(
            at,
            line[-1].end_byte,
            "operator" if head.type == "operator_signature" else self.source.text(names[-1]),
            self._parameters(listed),
            lower_body,
            result=self.type_of(head.named_children),
            type_parameters=hidden or self.type_parameters(head),
            receiver=THIS.name,
            role="constructor" if is_constructor else "getter" if "getter" in head.type else "",
        )

    def _initializer(self, node: Syntax) -> Node:
        value = self.expression(split(node.children, "=")[-1])
        return stored(node.start_byte, self.declared_name(node).name, value)

    def on_enum_declaration(self, node: Syntax) -> Node:
        body = node.child_by_field_name("body")
        members = [
            (self.declared_name(constant), self.lower_children(self.find(constant, "arguments")))
            for constant in self.parts(body, "enum_constant")
        ]
        name, uses_positions = self.declared_name(node).name, b".index" in self.source.data
        return enum_of(node.start_byte, name, members, self._members(body), uses_positions)

    def on_extension_declaration(self, node: Syntax) -> Node:
        members = self._members(node.child_by_field_name("body"))
        for member in members:
            if isinstance(member, Function):
                member.owner = self.source.field(node, "class")
        return Block(node.start_byte, members)

    def on_extension_type_declaration(self, node: Syntax) -> Node:
        """`extension type Slot(int index) {}`."""
        at, name = node.start_byte, self.declared_name(node)
        held = node.child_by_field_name("representation") or node
        if not (members := self._members(node.child_by_field_name("body"))):
            return Assign(at, name, self.type_of(held.named_children))
        field = Parameter(self.declared_name(held).name, self.type_of(held.named_children))
        return Container(at, name.name, (*storing(at, name.name, [field]), *members))

    def _class(self, node: Syntax) -> Node:
        name, body = self.declared_name(node), self.part(node, "class_body")
        base = self.source.field(node, "superclass")
        if not re.search(r"\b(Struct|Opaque)\b", base):
            return Container(name.at, name.name, self._members(body), self.bases(node))
        fields: list[Field] = []
        members: list[Node] = []
        for line in self._lines(body):
            if any(part.type == "external" for part in line):
                fields += self._fields(line)
            else:
                members += self._declared(line)
        errors = [error for error in self.source.syntax_errors(node) if not self._is_list(error)]
        packed = re.search(rb"Packed\((\d+)\)", self.source.data[node.start_byte : name.at])
        laid_out = with_gap(fields, errors[0].start_byte if errors else None)
        return StructDeclaration(
            name.at, name.name, laid_out, "asked", packed and int(packed[1]), (*members,)
        )

    def _is_list(self, error: Syntax) -> bool:
        """The grammar does not know `external int a, b;`."""
        return re.fullmatch(r"(\w+,\s*)+|(,\s*\w+)+", self.source.text(error)) is not None

    def _fields(self, line: list[Syntax]) -> list[Field]:
        getters = [part for part in line if part.type == "getter_signature"]
        parts = getters[0].named_children if getters else line
        at = line[0].start_byte
        lengths: list[Node] = []
        declared = self.type_of(parts) or Other(at)
        for annotation in (part for part in line if part.type == "annotation"):
            path = self.source.field(annotation, "name").split(".")
            declared = TYPES.get(path[-1], declared)
            for argument in self.lower_children(self.part(annotation, "arguments")):
                if "Array" in path:
                    lengths += argument.items if isinstance(argument, Items) else [argument]
        for length in lengths:
            declared = Array(at, declared, length)
        unpacked = [own for part in parts for own in (part.children if part.is_error else [part])]
        names = [part for part in unpacked if part.type == "identifier"]
        # `AsInt` is how ffigen names a field that holds an enum.
        return [
            Field(name.start_byte, self.source.text(name).removesuffix("AsInt"), declared)
            for name in names
        ]
