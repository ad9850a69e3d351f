"""Go's names, types and declarations."""

import re
from itertools import groupby

from tree_sitter import Node as Syntax

from ortgate.bindings.languages.go.library import QUALIFIED
from ortgate.bindings.languages.shared.constructs import (
    VOID,
    declare,
    gap,
    grouped,
    implied,
    returning,
    unknown_rest,
)
from ortgate.bindings.languages.shared.lowering import Lowering
from ortgate.bindings.nodes import (
    NOWHERE,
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
    Integer,
    Items,
    Name,
    Node,
    Other,
    Parameter,
    Pointer,
    ScalarType,
    StructDeclaration,
    last_name,
)
from ortgate.bindings.source_file import SourceFile


class DeclarationLowering(Lowering):
    """Lowers names, types and declarations."""

    def __init__(self, source: SourceFile) -> None:
        super().__init__(source)
        self._iota = implied(0)
        self._aliases: dict[str, Node] = {}
        self._named_results: list[str] = []

    def on_import_spec(self, node: Syntax) -> Node:
        origin = tuple(self.source.field(node, "path").strip('"`').split("/"))
        name = self.source.field(node, "name") or origin[-1]
        return Import(node.start_byte, name.strip("."), origin)

    def on_iota(self, node: Syntax) -> Node:
        return self._iota

    def on_selector_expression(self, node: Syntax) -> Node:
        owner, *rest = self.children(node)
        last = rest[-1] if rest else owner
        package = self.source.text(owner) if not owner.child_count else ""
        at, name = last.start_byte, self.source.text(last)
        if known := QUALIFIED.get(f"{package}.{name}"):
            return known
        if package == "C":
            return Name(at, re.sub("^(struct|enum|union)_", "", name))
        return Attribute(at, self.lower(owner), name)

    on_qualified_type = on_selector_expression

    def on_pointer_type(self, node: Syntax) -> Node:
        return Pointer(node.start_byte, self.inner(node))

    on_slice_type = on_pointer_type

    def _type(self, node: Syntax) -> Node:
        """The grammar takes the `(*T)` of a conversion for a dereference."""
        if node.type == "parenthesized_expression" and (parts := self.children(node)):
            return self._type(parts[0])
        operand = node.child_by_field_name("operand")
        if operand and node.type == "unary_expression" and node.children[0].type == "*":
            return Pointer(node.start_byte, self._type(operand))
        return self.lower(node)

    def _parameters(self, listed: Syntax | None) -> list[Parameter]:
        if listed and listed.type != "parameter_list":
            return [Parameter("", self.lower(listed))]
        return [
            Parameter(name, self.optional(declaration, "type"), None, is_rest)
            for declaration in self.children(listed)
            for is_rest in [declaration.type.startswith("variadic")]
            for name in [*map(self.source.text, self._names(declaration))] or [""]
        ]

    @staticmethod
    def _names(node: Syntax) -> list[Syntax]:
        return [child for child in node.children_by_field_name("name") if child.is_named]

    def on_function_type(self, node: Syntax) -> Node:
        at, results = node.start_byte, self._parameters(node.child_by_field_name("result"))
        if len(results) > 1 or (results and last_name(results[0].type) == "error"):
            return Other(at)
        parameters = [
            unknown_rest(at) if parameter.is_rest else parameter.type or Other(at)
            for parameter in self._parameters(node.child_by_field_name("parameters"))
        ]
        return FunctionType(at, results[0].type if results else VOID, Items(at, tuple(parameters)))

    def on_struct_type(self, node: Syntax, name: str = "") -> Node:
        fields, has_functions = [], False
        for line in self.children(node.named_children[-1]) if node.named_child_count else []:
            at, declared = line.start_byte, self.lower_field(line, "type")
            if line.children and line.children[0].type == "*":
                declared = Pointer(at, declared)
            if line.type == "field_declaration" and last_name(declared) != "HostLayout":
                names = [(name.start_byte, self.source.text(name)) for name in self._names(line)]
                fields += [Field(*place, declared) for place in names or [(at, "")]]
                has_functions |= self.source.field(line, "type").startswith("func(")
            if line.has_error:
                fields.append(gap(at))
        if not has_functions:
            return StructDeclaration(node.start_byte, name, tuple(fields), "default")
        # A Go func is not a C pointer, so this struct is no mirror. It stores functions that were
        # looked up elsewhere.
        held = [
            Assign(field.at, Name(field.at, field.name or last_name(field.type)), None, field.type)
            for field in fields
        ]
        return Container(node.start_byte, name, tuple(held))

    def on_type_spec(self, node: Syntax) -> Node:
        at, name = node.start_byte, self.source.field(node, "name")
        declared = node.child_by_field_name("type")
        if declared and declared.type == "struct_type":
            return self.on_struct_type(declared, name)
        # `type Level int` is how Go spells any enum, and its callers convert it as C needs.
        is_loose = self.source.text(declared) in ("int", "uint")
        self._aliases[name] = ScalarType(NOWHERE, "flag") if is_loose else self.lower(declared)
        return declare(at, name, self._aliases[name])

    on_type_alias = on_type_spec

    def on_const_declaration(self, node: Syntax) -> Node:
        """A constant with no value repeats the last expression, with the next `iota`."""
        rows: list[Assign] = []
        counts, stated = False, node
        specs = self.parts(node, "const_spec")
        for position, spec in enumerate(specs):
            stated = spec if spec.child_by_field_name("value") else stated
            counts |= "iota" in re.findall(r"\w+", self.source.field(spec, "value"))
            values = self.listed(stated, "value")
            for name, written in zip(self._names(spec), values, strict=False):
                self._iota = implied(position, at := name.start_byte)
                value = self.lower(written)
                if stated is not spec and isinstance(value, Integer):
                    value = implied(value.value, at)
                target = Name(at, self.source.text(name))
                if target.name != "_":
                    rows.append(Assign(at, target, value, self.optional(stated, "type")))
        if not counts:
            return Block(node.start_byte, tuple(rows))
        enums = []
        for kind, run in groupby(rows, lambda row: last_name(row.type)):
            members = tuple(Enumerator(row.at, last_name(row.target), row.value) for row in run)
            enums.append(Enum(members[0].at, kind, members, self._aliases.get(kind)))
        return Block(node.start_byte, tuple(enums))

    def on_var_spec(self, node: Syntax) -> Node:
        return self._assign(node, self._names(node), "value", True)

    def on_short_var_declaration(self, node: Syntax) -> Node:
        targets = self.listed(node, "left")
        return self._assign(node, targets, "right", node.type == "short_var_declaration")

    on_assignment_statement = on_short_var_declaration

    def _assign(self, node: Syntax, targets: list[Syntax], field: str, declares: bool) -> Node:
        values = self.lower_children(node.child_by_field_name(field))
        if len(values) == 1 < len(targets) and isinstance(values[0], Call):
            several = Items(targets[0].start_byte, self.lower_all(targets))
            return Assign(several.at, several, values[0], None, declares)
        declared, sign = self.optional(node, "type"), self.source.field(node, "operator")[:-1]
        lines: list[Node] = []
        for position, target in enumerate(self.lower_all(targets)):
            at = targets[position].start_byte
            value = values[position] if position < len(values) else Other(at) if values else None
            if sign and value:
                value = self.operation_of(at, sign, target, value)
            is_dropped = isinstance(target, Name) and target.name == "_"
            lines.append(
                value or Other(at) if is_dropped else Assign(at, target, value, declared, declares)
            )
        return grouped(node.start_byte, lines)

    def on_function_declaration(self, node: Syntax) -> Node:
        receivers = self._parameters(node.child_by_field_name("receiver"))
        results = self._parameters(node.child_by_field_name("result"))

        def body() -> Node:
            self._named_results = [result.name for result in results if result.name]
            named = [declare(NOWHERE, name, None, kind) for name, kind, *_ in results if name]
            return returning(Block(node.start_byte, (*named, self.lower_field(node, "body"))))

        parameters = self._parameters(node.child_by_field_name("parameters"))
        made = self.function_of(
            node, parameters, body, result=results[0].type if len(results) == 1 else None
        )
        if receivers:
            made.receiver, made.owner = receivers[0].name or "_", last_name(receivers[0].type)
        return made

    on_method_declaration = on_func_literal = on_function_declaration
