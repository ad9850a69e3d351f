"""TypeScript and JavaScript. Static types say nothing of C's, so they are dropped."""

import re

import tree_sitter_typescript
from tree_sitter import Node as Syntax

from ortgate.bindings.languages.shared.constructs import (
    KEY,
    WINDOWS,
    called,
    declare,
    each_keyed,
    either,
    implied,
    returning,
    stored,
)
from ortgate.bindings.languages.shared.lowering import Lowering
from ortgate.bindings.languages.shared.rewrites import operands
from ortgate.bindings.languages.typescript import ffi
from ortgate.bindings.languages.typescript.bundles import MIN_BUNDLE_BYTES, Bundle
from ortgate.bindings.languages.typescript.library import LIBRARY
from ortgate.bindings.nodes import (
    NOWHERE,
    Assign,
    Attribute,
    Block,
    Call,
    Container,
    Enum,
    Enumerator,
    Flag,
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
    ScalarType,
    StructDeclaration,
    Subscript,
    Text,
    last_name,
)
from ortgate.bindings.source_file import SourceFile, descendants

_MACHINES = {
    "win32": WINDOWS,
    "windows": WINDOWS,
    "ia32": Flag(NOWHERE, "target_arch=x86"),
    "arm": Flag(NOWHERE, "target_arch=arm"),
    "x64": Flag(NOWHERE, "target_arch=x86_64"),
    "arm64": Flag(NOWHERE, "target_arch=aarch64"),
}
_HAVE_LOCALS = (
    *("statement_block", "switch_body", "class_body", "for_statement", "for_in_statement"),
    *("arrow_function", "formal_parameters"),
)


class Language(Lowering):
    """Lowers one file of TypeScript or JavaScript."""

    GRAMMAR = tree_sitter_typescript.language_typescript()
    SCOPES = "statement_block"
    RAW_CALL = r"koffi|CFunction|UnsafeFnPointer|ForeignFunction|linkSymbols"
    RECASTS = False
    KINDS = {
        "inner": "parenthesized_expression expression_statement await_expression else_clause "
        "non_null_expression type_assertion computed_property_name template_substitution",
        "first": "as_expression satisfies_expression instantiation_expression",
        "nothing": "type_alias_declaration interface_declaration ambient_declaration "
        "function_signature method_signature abstract_method_signature index_signature regex",
        "integer": "number",
        "boolean": "true false",
        "string": "string",
        "name": "identifier this super undefined shorthand_property_identifier_pattern",
        "binary": "binary_expression",
        "conditional": "ternary_expression if_statement",
        "block": "statement_block lexical_declaration variable_declaration sequence_expression "
        "catch_clause finally_clause class_static_block",
        "attempt": "try_statement",
        "thrown": "throw_statement",
        "repeating": "while_statement do_statement",
        "void": "null",
        "items": "array",
        "spread": "spread_element rest_pattern",
        "returned": "return_statement",
        "function": "function_declaration function_expression arrow_function method_definition "
        "generator_function generator_function_declaration",
        "scope": "class class_declaration abstract_class_declaration internal_module module",
        "unary": "update_expression",
        "attribute": "member_expression",
        "cases": "switch_statement",
        "counting": "for_statement",
    }
    SHAPES = {"subscript_expression": (Subscript, "object", "index")}
    NAMES = {"FFIType": ffi.FFI_TYPE}
    LIBRARY = LIBRARY

    def __init__(self, source: SourceFile) -> None:
        # JavaScript may hold JSX, which only the other of TypeScript's grammars reads.
        is_typescript = source.path.lower().endswith("ts")
        grammar = self.GRAMMAR if is_typescript else tree_sitter_typescript.language_tsx()
        source = source.rewritten(source.data, grammar)
        super().__init__(Bundle(source, grammar) if len(source.data) > MIN_BUNDLE_BYTES else source)
        self._wrappers: list[Function] = []

    def lower_file(self) -> Module:
        super().lower_file()
        self.module.body += tuple(self._wrappers)
        return self.module

    def type_named(self, text: str) -> Node | None:
        return ffi.type_named(text)

    def attribute_of(self, owner: Node, name: Syntax) -> Node:
        return ffi.member(owner, self.source.text(name)) or super().attribute_of(owner, name)

    def operation_of(self, at: int, sign: str, left: Node, right: Node) -> Node:
        if sign == "??":
            # In `slots[name] ?? -1`, the default only signals a failure.
            is_failure = isinstance(right, Other | ScalarType) or (
                isinstance(right, Integer) and right.value <= 0
            )
            return left if is_failure else either(left.at, left, right)
        asked = called(left) or last_name(left)
        if asked in ("platform", "os", "arch") and last_name(right) in _MACHINES:
            left, right = _MACHINES[last_name(right)], implied(1)
        return super().operation_of(at, sign, left, right)

    def on_unary_expression(self, node: Syntax) -> Node:
        is_word = self.source.field(node, "operator").isalpha()
        return Other(node.start_byte, self.lower_children(node)) if is_word else self.unary(node)

    def on_template_string(self, node: Syntax) -> Node:
        return self.template(node) if self.has(node, "template_substitution") else self.string(node)

    def on_call_expression(self, node: Syntax) -> Node:
        callee = self.optional(node, "function") or self.lower_field(node, "constructor")
        arguments = self.lower_listed(node, "arguments")
        if self._may_wrap_a_package(node) and last_name(callee) not in ("forEach", "map"):
            callee, arguments = self._hoisted(callee), tuple(map(self._hoisted, arguments))
        call = self.call_of(node.start_byte, callee, arguments)
        match call.meaning:
            case StructDeclaration() | Assign(declares=True) if (
                last_name(operands(call)[0]) == "koffi"
            ):
                return call.meaning
        return call

    on_new_expression = on_call_expression

    def _may_wrap_a_package(self, call: Syntax) -> bool:
        """Is it a call at a bundle's top level, as in `(function () {...})()`?"""
        is_top_level = isinstance(self.source, Bundle) and not self.module.body
        return is_top_level and not self.around(call, *_HAVE_LOCALS)

    def _hoisted(self, operand: Node) -> Node:
        """Make a function literal one of the file's own functions, which the search may skip."""
        match operand:
            case Attribute(owner=owner):  # `(function () {...}).call(this)`
                return operand._replace(owner=self._hoisted(owner))
            case Function(name=""):
                # The search asks for it by this name if its result matters, so it must be a word.
                operand.name = f"wrapper{operand.at}"
                self._wrappers.append(operand)
                return Name(operand.at, operand.name)
        return operand

    def on_object(self, node: Syntax) -> Node:
        return ffi.definition(Items(node.start_byte, tuple(map(self._entry, self.children(node)))))

    def _entry(self, node: Syntax) -> Node:
        at, key = node.start_byte, node.child_by_field_name("key")
        if key:
            is_word = key.type == "property_identifier"
            value = self.lower_field(node, "value")
            return Pair(at, self.string(key) if is_word else self.lower(key), value)
        if node.type == "shorthand_property_identifier":
            return Pair(at, self.string(node), self.name(node))
        value = self.lower(node)
        return Pair(at, Text(at, value.name), value) if isinstance(value, Function) else value

    def on_variable_declarator(self, node: Syntax) -> Node:
        target, value = node.child_by_field_name("name"), self.optional(node, "value")
        match value:
            case Call(callee=Name(name="require"), arguments=(Text() as path,)) if target:
                return self._required(target, _origin(path.value))
            case StructDeclaration(name=name) | Assign(target=Name(name=name), declares=True) if (
                name
            ):
                # koffi's type has a name of its own, which may be the variable's too.
                if name == self.source.text(target):
                    return value
                return Block(node.start_byte, (value, self._bound(target, Name(value.at, name))))
        return self._bound(target, value)

    def _bound(self, target: Syntax | None, value: Node | None, declares: bool = True) -> Node:
        """Give a value to a name, or its parts to those of a pattern."""
        if target is None:
            return value or Other(NOWHERE)
        at, parts = target.start_byte, []
        if target.type.endswith("assignment_pattern"):
            return self._bound(target.child_by_field_name("left"), value, declares)
        if target.type not in ("object_pattern", "array_pattern") or value is None:
            return Assign(at, self.lower(target), value, declares=declares)
        whole = Name(NOWHERE, f"${at}")
        if value is not ffi.FFI_TYPE:
            parts.append(Assign(at, whole, value))
        position, bound = 0, list[Node](parts)
        for element in target.children:
            position += element.type == ","
            if not element.is_named or element.is_extra:
                continue
            part: Node = Subscript(element.start_byte, whole, implied(position))
            if element.type == "rest_pattern":
                part, element = Other(at), element.named_children[0]
            elif target.type == "object_pattern":
                key = next(filter(None, map(element.child_by_field_name, ("key", "left"))), element)
                part = self.attribute_of(whole if parts else value, key)
                element = element.child_by_field_name("value") or element
            bound.append(self._bound(element, part, declares))
        return Block(at, tuple(bound))

    def on_assignment_expression(self, node: Syntax) -> Node:
        at, value = node.start_byte, self.lower_field(node, "right")
        path = self.source.field(node, "left").removeprefix("module.").split(".")
        if path[0] == "exports" and len(path) == 2:
            return value if last_name(value) == path[1] else declare(at, path[1], value)
        if path == ["exports"] and isinstance(value, Items):
            exported = [
                Assign(entry.at, Name(entry.at, last_name(entry.key)), entry.value)
                for entry in value.items
                if isinstance(entry, Pair) and last_name(entry.key) != last_name(entry.value)
            ]
            return Block(at, tuple(exported))
        return self._bound(node.child_by_field_name("left"), value, declares=False)

    def on_augmented_assignment_expression(self, node: Syntax) -> Node:
        is_default = self.source.field(node, "operator") in ("??=", "||=")
        return self.on_assignment_expression(node) if is_default else self.assignment(node)

    def on_for_in_statement(self, node: Syntax) -> Node:
        at, items = node.start_byte, self.lower_field(node, "right")
        if self.source.field(node, "operator") == "in":
            items = each_keyed(items, KEY)
        target, body = node.child_by_field_name("left"), self.lower_field(node, "body")
        if target and target.type == "identifier":
            return Loop(at, self.lower(target), items, body)
        row = Name(NOWHERE, f"$row{at}")
        return Loop(at, row, items, Block(at, (self._bound(target, row), body)))

    def function(self, node: Syntax) -> Node:
        name, only = self.source.field(node, "name"), node.child_by_field_name("parameter")
        listed = [only] if only else self.listed(node, "parameters")
        listed = [given for given in listed if self.source.field(given, "pattern") != "this"]
        is_getter = self.has(node, "get")
        return self.function_of(
            node,
            [self._parameter(parameter) for parameter in listed],
            lambda: self._body(node, listed),
            receiver="this" if node.type == "method_definition" else "",
            role="constructor" if name == "constructor" else "getter" if is_getter else "",
        )

    def _parameter(self, node: Syntax) -> Parameter:
        spelled = self.source.text(node.child_by_field_name("pattern") or node)
        name = f"$parameter{node.start_byte}" if spelled[:1] in "[{" else spelled.lstrip(". ")
        return Parameter(name, None, self.optional(node, "value"), spelled.startswith("..."))

    def _body(self, function: Syntax, parameters: list[Syntax]) -> Node:
        first: list[Node] = []
        for parameter in parameters:
            given = Name(parameter.start_byte, self._parameter(parameter).name)
            if given.name.startswith("$parameter"):
                first.append(self._bound(parameter.child_by_field_name("pattern"), given))
            elif self.has(parameter, "accessibility_modifier", "readonly"):
                first.append(stored(*given))
        body = function.child_by_field_name("body")
        whole = Block(function.start_byte, (*first, self._left_out(body) or self.lower(body)))
        return returning(whole) if body and body.type == "statement_block" else whole

    def _left_out(self, body: Syntax | None) -> Node | None:
        """A body that a bundle's tree shows as `{}`."""
        if body and isinstance(self.source, Bundle) and (root := self.source.statements_of(body)):
            return Block(body.start_byte, self.lower_children(root), is_scope=True)
        return None

    def scope(self, node: Syntax) -> Node:
        body = self.lower_listed(node, "body")
        return Container(node.start_byte, self.source.field(node, "name"), body, self.bases(node))

    def on_public_field_definition(self, node: Syntax) -> Node:
        name = node.child_by_field_name("name") or node
        return Assign(name.start_byte, self.name(name), self.optional(node, "value"))

    def on_enum_declaration(self, node: Syntax) -> Node:
        members = [
            Enumerator(
                member.start_byte,
                last_name(self.string(member.child_by_field_name("name") or member)),
                self.optional(member, "value"),
            )
            for member in self.listed(node, "body")
        ]
        return Enum(node.start_byte, self.source.field(node, "name"), tuple(members))

    def on_export_statement(self, node: Syntax) -> Node:
        at, declared = node.start_byte, self.optional(node, "declaration")
        if node.child_by_field_name("source"):
            return self.on_import_statement(node)
        if value := self.optional(node, "value"):
            return declare(at, "default", value)
        if isinstance(declared, Container | Function) and node.children[1].type == "default":
            return Block(at, (declared, declare(at, "default", Name(at, declared.name))))
        renamed = [
            Assign(specifier.start_byte, alias, self.lower_field(specifier, "name"))
            for specifier in ([] if declared else descendants(node, "export_specifier"))
            if (alias := self.optional(specifier, "alias"))
        ]
        return declared or Block(at, tuple(renamed))

    def on_import_statement(self, node: Syntax) -> Node:
        path = self.source.text(self.find(node, "string"))[1:-1]
        imports = []
        for specifier in descendants(node, "import_specifier", "export_specifier", "identifier"):
            original = self.source.field(specifier, "name")
            name = self.source.field(specifier, "alias") or original or self.source.text(specifier)
            is_default = specifier.parent and specifier.parent.type == "import_clause"
            if is_default and path.startswith("."):
                original = "default"
            imports.append(self._imported(specifier.start_byte, name, _origin(path), original))
        return Block(node.start_byte, (*imports,) or (Import(node.start_byte, "", _origin(path)),))

    def _required(self, target: Syntax, origin: tuple[str, ...]) -> Node:
        if target.type != "object_pattern":
            return Import(target.start_byte, self.source.text(target), origin)
        imports = []
        for entry in self.children(target):
            original = self.source.field(entry, "key") or self.source.text(entry)
            name = self.source.field(entry, "value") or original
            imports.append(self._imported(entry.start_byte, name, origin, original))
        return Block(target.start_byte, tuple(imports))

    def _imported(self, at: int, name: str, origin: tuple[str, ...], original: str) -> Node:
        if original in self.NAMES and name != original:
            return declare(at, name, self.NAMES[original])
        return Import(at, name, origin, original)


def _origin(path: str) -> tuple[str, ...]:
    return tuple(
        part for part in re.sub(r"\.[cm]?[jt]sx?$", "", path).split("/") if part.strip(".")
    )
