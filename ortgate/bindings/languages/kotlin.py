"""Kotlin, on the JVM and with Kotlin/Native's C types."""

import re
from collections.abc import Sequence

import tree_sitter_kotlin
from tree_sitter import Node as Syntax

from ortgate.bindings.languages.shared.constructs import (
    POINTER,
    THIS,
    VOID,
    called,
    enum_of,
    implied,
    is_of_type,
    plus,
    returning,
    storing,
    switch,
)
from ortgate.bindings.languages.shared.jvm import TYPES, JvmLowering
from ortgate.bindings.languages.shared.jvm_library import LIBRARY, READS
from ortgate.bindings.languages.shared.lowering import Lowering, Role, hidden_types
from ortgate.bindings.languages.shared.rewrites import (
    each_item,
    library,
    lists,
    operands,
    passes,
    reads,
    size_of,
)
from ortgate.bindings.nodes import (
    Array,
    Assign,
    Attribute,
    Block,
    Call,
    Cast,
    Field,
    Function,
    FunctionType,
    Integer,
    Items,
    Loop,
    Name,
    Node,
    Other,
    Pair,
    Parameter,
    Pointer,
    Return,
    last_name,
)
from ortgate.bindings.source_file import SourceFile

_TYPE_KINDS = ("user_type", "nullable_type", "function_type", "parenthesized_type")

_POINTERS = ("CPointer", "CPointerVar", "CValuesRef", "CArrayPointer", "Array")


def _scoped(call: Call) -> Node | None:
    """`x.let { }`, `x.apply { }`, `lazy { }` and the like run their block at once."""
    owner, *given = operands(call)
    name = last_name(call.callee)
    if not given or not isinstance(block := given[-1], Function):
        return LIBRARY[name](call) if name in LIBRARY else None
    if name in ("let", "also", "use", "takeIf", "takeUnless"):
        ran: Node = Call(call.at, block, (owner,))
    elif isinstance(body := block.body, Block) and [*map(type, body.statements)] == [Call]:
        ran = body.statements[0]
    else:
        ran = Call(call.at, Function(block.at, block.end, "", (), lambda: block.body), ())
    if name in ("also", "apply", "takeIf", "takeUnless"):
        return Block(call.at, (ran, owner))
    return Block(call.at, (*given[:-1], ran)) if given[:-1] else ran


class Language(JvmLowering):
    """Lowers one file of Kotlin."""

    GRAMMAR = tree_sitter_kotlin.language()
    ZERO_STARTS_OCTAL = False
    SCOPES = "block"
    KINDS = {
        "nothing": "package_header modifiers file_annotation annotation label",
        "inner": "parenthesized_expression annotated_lambda annotated_expression "
        "labeled_expression nullable_type parenthesized_type type_projection property_delegate "
        "anonymous_initializer catch_block finally_block",
        "integer": "number_literal",
        "attribute": "callable_reference",
        "index": "index_expression",
        "assignment": "assignment",
        "conditional": "if_expression",
        "block": "block",
        "attempt": "try_expression",
        "thrown": "throw_expression",
        "repeating": "while_statement do_while_statement",
        "items": "collection_literal multi_variable_declaration",
        "spread": "spread_expression",
        "returned": "return_expression",
        "_function": "secondary_constructor anonymous_function",
        "name": "identifier",
        "declared_name": "variable_declaration",
        "message": "string_literal",
        "unary": "unary_expression",
        "binary": "binary_expression infix_expression range_expression",
    }
    SHAPES = {"as_expression": (Cast, "left", "right")}
    SIGNS = {**Lowering.SIGNS, "?:": "??", "until": "..", "..<": ".."}
    SIGNS |= {"shl": "<<", "shr": ">>", "ushr": ">>", "and": "&", "or": "|", "xor": "^"}
    NAMES = JvmLowering.NAMES | {"true": implied(1), "false": implied(0), "null": VOID}
    LIBRARY = LIBRARY | library(
        ("let also apply run with use lazy takeIf takeUnless runCatching", _scoped),
        ("getOrPut synchronized memScoped withLock", _scoped),
        ("listOf arrayOf setOf intArrayOf longArrayOf emptyArray emptyList", lists),
        ("mapOf mutableMapOf hashMapOf linkedMapOf", lists),
        ("mapIndexed forEachIndexed associate", each_item),
        ("getOrThrow getOrNull", lambda call: reads(0, 1, "")(call) or passes(0)(call)),
        ("toTypedArray toMap", passes(0)),
        ("error TODO", lambda call: Block(call.at, (*call.arguments, Return(call.at, None)))),
        ("getValue", reads(0, 1, "")),
        ("requireNotNull checkNotNull", passes(1)),
        ("sizeOf", size_of),
    )

    def __init__(self, source: SourceFile) -> None:
        data, self._type_arguments = hidden_types(source)
        # The grammar wants a line end or a semicolon before the brace that closes a class.
        super().__init__(source.rewritten(re.sub(rb" \}(?<=[\w)?\"] \})", b";}", data) + b"\n"))

    def on_this_expression(self, node: Syntax) -> Node:
        return Name(node.start_byte, THIS.name)

    def on_import(self, node: Syntax) -> Node:
        path, _, alias = self.source.text(node).removeprefix("import").partition(" as ")
        return self.import_of(node.start_byte, re.findall(r"\w+|\*", path), alias.strip("; \n"))

    def on_type_alias(self, node: Syntax) -> Node:
        return Assign(node.start_byte, self.declared_name(node), self.lower_after(node, "="))

    def on_user_type(self, node: Syntax) -> Node:
        at, given = node.start_byte, self.children(self.part(node, "type_arguments"))
        path = self.texts(self.parts(node, "identifier")) or [""]
        if given and path[-1] in _POINTERS:
            target = self.lower(given[0])
            return POINTER if isinstance(target, Other) else Pointer(at, target)
        if path[-1] == "CFunction" and (function := self.find(node, "function_type")):
            listed = self.children(self.part(function, "function_type_parameters"))
            types = [
                self.inner(own) if own.type == "parameter" else self.lower(own) for own in listed
            ]
            return FunctionType(at, self.inner(function), Items(at, tuple(types)))
        return self.type_of(at, path)

    def type_of(self, at: int, path: Sequence[str]) -> Node:
        if path[-1] == "BooleanVar":
            return self.NAMES["C_BOOL"]
        return TYPES.get(path[-1].removesuffix("Var")) or super().type_of(at, path)

    def on_navigation_expression(self, node: Syntax) -> Node:
        literal = re.fullmatch(r"([\w.]+)::class(?:\.java\w*)?", self.source.text(node))
        if literal:
            return self.type_of(node.start_byte, literal[1].split("."))
        return self.attribute(node)

    def on_value_argument(self, node: Syntax) -> Node:
        return self.pair(node) if self.has(node, "=") else self.inner(node)

    def on_call_expression(self, node: Syntax) -> Node:
        head, *rest = self.children(node)
        if head.type == "call_expression" and [part.type for part in rest] == ["annotated_lambda"]:
            head, *rest = *self.children(head), *rest
        at, callee = node.start_byte, self.lower(head)
        arguments: list[Node] = []
        hidden = self._type_arguments.get(head.end_byte, ())
        types = [self.type_of(head.end_byte + 1, type_name.split(".")) for type_name in hidden]
        for part in rest:
            lowered = [self.lower(part)] if "lambda" in part.type else self.lower_children(part)
            (types if part.type == "type_arguments" else arguments).extend(lowered)
        if isinstance(callee, Name) and callee.name in READS:
            own = self.call_of(at, Attribute(callee.at, THIS, callee.name), arguments, types)
            return own._replace(callee=callee)
        if isinstance(callee, Name) and callee.name in ("Pointer", "NativeLong"):
            callee = TYPES[callee.name]
        return self.call_of(at, callee, arguments, types)

    def word(self, node: Syntax | None) -> str:
        return self.source.text(node).strip("`")

    def operation_of(self, at: int, sign: str, left: Node, right: Node) -> Node:
        if sign == "to":
            return Pair(at, left, right)
        return super().operation_of(at, sign, left, plus(right, 1) if sign == ".." else right)

    def on_for_statement(self, node: Syntax) -> Node:
        parts = self.lower_children(node)
        return Loop(node.start_byte, *parts) if len(parts) == 3 else Other(node.start_byte, parts)

    def on_type_test(self, node: Syntax) -> Node:
        """The label `is T` of a `when`. After `!is T`, the arm is about anything but T."""
        return Other(node.start_byte) if self.has(node, "!is") else self.inner(node)

    def on_is_expression(self, node: Syntax) -> Node:
        return is_of_type(node.start_byte, self.lower_field(node, "left"), self.on_type_test(node))

    def on_when_expression(self, node: Syntax) -> Node:
        head = self.part(node, "when_subject")
        arms = [
            (self.lower_all(entry.children_by_field_name("condition")), [self.inner(entry)])
            for entry in self.parts(node, "when_entry")
        ]
        return switch(node.start_byte, self.inner(head) if head else None, arms)

    def on_property_declaration(self, node: Syntax) -> Node:
        if not (declared := self.part(node, "variable_declaration")):
            names = self.lower(self.part(node, "multi_variable_declaration"))
            return Assign(node.start_byte, names, self.lower_after(node, "="))
        name, kind = self.declared_name(declared), self.lower_after(declared, ":")
        delegate = self.part(node, "property_delegate")
        value = self.lower(delegate) if delegate else self.lower_after(node, "=")
        if not value and (body := self.part(self.part(node, "getter"), "function_body")):
            return Function(
                name.at,
                node.end_byte,
                name.name,
                (),
                lambda: returning(self.inner(body)),
                result=kind,
                receiver=THIS.name,
                owner=self.source.text(self.part(node, "user_type")),
                role="getter",
            )
        if value and called(value) in ("arrayOf", "listOf"):
            self.argument_lists.add(name.name)
        return self.variable(name, value, kind)

    def _parameters(self, listed: Syntax | None) -> list[Parameter]:
        parameters: list[Parameter] = []
        is_rest = False
        for child in self.children(listed):
            if child.type == "parameter_modifiers":
                is_rest = "vararg" in self.source.text(child)
            elif child.type in ("parameter", "class_parameter"):
                name, declared = self.declared_name(child).name, self.lower_after(child, ":")
                is_rest = is_rest or "vararg" in self.source.text(self.part(child, "modifiers"))
                if re.search(r"(Array|List)<(out )?(Any|\*)", self.source.text(child)) or is_rest:
                    self.argument_lists.add(name)
                default = self.lower_after(child, "=")
                parameters.append(Parameter(name, None if is_rest else declared, default, is_rest))
                is_rest = False
            elif parameters:
                parameters[-1] = parameters[-1]._replace(default=self.lower(child))
        return parameters

    def _function(self, node: Syntax) -> Function:
        name, body = node.child_by_field_name("name"), self.part(node, "function_body", "block")
        is_constructor = node.type == "secondary_constructor"

        def lower_body() -> Node:
            if body and body.type == "function_body":
                return returning(self.inner(body)) if self.has(body, "block") else self.inner(body)
            return returning(self.lower(body))

        parameters = self._parameters(self.part(node, "function_value_parameters"))
        role: Role = "constructor" if is_constructor else ""
        result = None if is_constructor else self.lower_after(node, ":")
        made = self.function_of(node, parameters, lower_body, THIS.name, role, result)
        extended = self.part(node, *_TYPE_KINDS)
        if extended and name and extended.start_byte < name.start_byte:
            made.owner = re.split("[<?]", self.source.text(extended))[0]
        return made

    def on_function_declaration(self, node: Syntax) -> Node:
        if self.part(node, "function_body"):
            return self._function(node)
        is_external = "external" in self.source.text(self.part(node, "modifiers"))
        if is_external and b"Native.register" in self.source.data:
            return self.native(self._function(node))
        return Other(node.start_byte)

    def on_lambda_literal(self, node: Syntax) -> Node:
        at, head = node.start_byte, self.part(node, "lambda_parameters")
        listed = self.children(head)
        if len(listed) == 1 and listed[0].type == "multi_variable_declaration":
            listed = self.children(listed[0])
        parameters = [
            Parameter(self.declared_name(parameter).name, self.lower_after(parameter, ":"))
            for parameter in listed
        ]
        return Function(
            at,
            node.end_byte,
            "",
            parameters or [Parameter("it", default=Other(at))],
            lambda: Block(at, self.lower_all(self.children(node)[bool(head) :])),
        )

    def _members(self, body: Syntax | None) -> tuple[Node, ...]:
        members: list[Node] = []
        for member in self.children(body):
            if member.type == "companion_object":
                members += self._members(self.part(member, "class_body"))
            elif member.type != "enum_entry":
                members.append(self.lower(member))
        return tuple(members)

    def on_class_declaration(self, node: Syntax) -> Node:
        at, name = node.start_byte, self.declared_name(node)
        bases = self.source.text(self.part(node, "delegation_specifiers"))
        body = self.part(node, "class_body", "enum_class_body")
        head = self.part(self.part(node, "primary_constructor"), "class_parameters")
        members, parameters = self._members(body), self._parameters(head)
        lines = self.children(body)
        if self.has(node, "interface"):
            methods = self.parts(body, "function_declaration")
            bodiless = [method for method in methods if not self.has(method, "function_body")]
            abstract = [*map(self._function, bodiless)]
            return self.interface_of(name, bases, abstract, members)
        modifiers = self.source.text(self.part(node, "modifiers")).split()
        if "value" in modifiers and parameters and not body:
            return Assign(at, name, parameters[0].type)
        if head:
            # Every parameter is kept as a field, since the initializers of the others may read it.
            made = storing(head.start_byte, name.name, parameters)
            members = (*(made[-1:] if "PointerType" in bases else made), *members)
        if "enum" in modifiers:
            entries = [
                (self.declared_name(line), self.lower_children(self.part(line, "value_arguments")))
                for line in self.parts(body, "enum_entry")
            ]
            return enum_of(at, name.name, entries, members, b"ordinal" in self.source.data)
        properties = [*self.children(head), *lines] if "Structure" in bases else []
        fields = [*map(self._field, filter(self._is_field, properties))]
        return self.class_of(node, name, bases, fields, members)

    on_object_declaration = on_class_declaration

    def _is_field(self, node: Syntax) -> bool:
        is_property = self.has(node, "val", "var")
        is_private = "private" in self.source.text(self.part(node, "modifiers"))
        return is_property and not is_private and not self.part(node, "getter", "property_delegate")

    def _field(self, node: Syntax) -> Field:
        declared = self.part(node, "variable_declaration") or node
        name, kind = self.declared_name(declared), self.lower_after(declared, ":")
        value = self.lower_after(node, "=")
        if isinstance(value, Call) and value.arguments and "array" in called(value).lower():
            element = TYPES.get(called(value).removesuffix("Array"), next(iter(value.types), None))
            element = element or (kind.to if isinstance(kind, Pointer) else Other(name.at))
            kind = Array(name.at, element, value.arguments[0])
        elif not kind and isinstance(value, Integer):
            kind = TYPES["Long" if self.source.data[value.end - 1] == ord("L") else "Int"]
        return Field(name.at, name.name, kind or Other(name.at))
