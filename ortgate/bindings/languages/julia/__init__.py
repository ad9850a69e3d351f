"""Julia. Indices count from 1, and arithmetic on a pointer counts bytes."""

import re
from collections.abc import Iterator, Sequence

import tree_sitter_julia
from tree_sitter import Node as Syntax

from ortgate.bindings.languages.julia import library as base
from ortgate.bindings.languages.shared.constructs import POINTER, fails, gap, is_of_type, plus
from ortgate.bindings.languages.shared.lowering import Lowering
from ortgate.bindings.languages.shared.rewrites import operands, stepped
from ortgate.bindings.nodes import (
    NOWHERE,
    Array,
    Assign,
    Attribute,
    Block,
    Call,
    Case,
    Cast,
    Choice,
    Container,
    Enum,
    Enumerator,
    Field,
    Function,
    Import,
    Integer,
    Items,
    Loop,
    Name,
    Node,
    Operation,
    Other,
    Pair,
    Parameter,
    Pointer,
    Return,
    ScalarType,
    StructDeclaration,
    Subscript,
    Text,
    last_name,
)
from ortgate.bindings.source_file import SourceFile, descendants

# These macros leave the value of their last argument as it is.
_WRAPPERS = re.compile("static|(no)?inline|kwdef|eval|preserve|inbounds|doc|generated|lock")


class Language(Lowering):
    """Lowers one file of Julia."""

    GRAMMAR = tree_sitter_julia.language()
    ZERO_STARTS_OCTAL = False
    RAW_CALL = "ccall"
    KINDS = {
        "attempt": "try_statement",
        "inner": "const_statement local_statement interpolation_expression string_interpolation",
        "nothing": "export_statement public_statement",
        "integer": "integer_literal",
        "boolean": "boolean_literal",
        "name": "identifier operator",
        "binary": "binary_expression",
        "unary": "unary_expression",
        "assignment": "compound_assignment_expression",
        "conditional": "ternary_expression",
        "block": "compound_statement let_statement quote_statement else_clause",
        "items": "vector_expression tuple_expression open_tuple",
        "pair": "named_argument named_field",
        "spread": "splat_expression",
        "returned": "return_statement",
        "template": "string_literal",
        "clauses": "if_statement",
    }
    NAMES = base.NAMES
    LIBRARY = base.LIBRARY
    SIGNS = {**Lowering.SIGNS, "÷": "/", "^": "**", "≡": "==", "≠": "!=", "isa": "instanceof"}

    def __init__(self, source: SourceFile) -> None:
        super().__init__(source)
        self._globals: set[str] = set()
        self._function_name = ""

    def operation_of(self, at: int, sign: str, left: Node, right: Node) -> Node:
        if sign == "=>":
            return Pair(at, left, right)
        if sign == "|>":
            return self.call_of(at, right, [left])
        if sign in ("&&", "||") and isinstance(right, Return | Assign | Block):
            test = left if sign == "&&" else fails(at, left)
            return Choice(at, (Case(test, right),))
        return super().operation_of(at, sign, left, right)

    def on_parenthesized_expression(self, node: Syntax) -> Node:
        parts = self.children(node)
        if len(parts) > 1 and parts[1].type == "for_clause":
            return self.on_comprehension_expression(node)
        return self.block(node) if len(parts) > 1 else self.inner(node)

    def on_quote_expression(self, node: Syntax) -> Node:
        return self.inner(node) if self.source.text(node).startswith(":(") else self.string(node)

    def on_juxtaposition_expression(self, node: Syntax) -> Node:
        """`8i` is a product. The grammar also takes the `1 b` of `@enum E a=1 b` for one."""
        left, right = node.named_children[0], node.named_children[-1]
        if left.end_byte < right.start_byte:
            return self.lower(left)
        return Operation(node.start_byte, "*", self.lower(left), self.lower(right))

    def on_range_expression(self, node: Syntax) -> Node:
        match self.lower_children(node):
            case (first, last) if node.named_children[0].type != "range_expression":
                return Operation(node.start_byte, "..", first, plus(last, 1))
            case parts:
                return Other(node.start_byte, parts)

    def on_typed_expression(self, node: Syntax) -> Node:
        parts = self.children(node)
        return Cast(node.start_byte, self.lower(parts[0]), self.lower(parts[-1]))

    def on_parametrized_type_expression(self, node: Syntax) -> Node:
        at, parts = node.start_byte, self.children(node)
        kind = self.lower(parts[0])
        match self.source.text(parts[0]).rpartition(".")[2], self.lower_children(parts[-1]):
            case "Ptr" | "Ref" | "RefValue", (target,):
                return POINTER if target is base.NAMES["Cvoid"] else Pointer(at, target)
            case "NTuple" | "SVector", (length, element):
                return Array(at, element, length)
            case "Val", (value,):
                return value
        return kind

    def on_field_expression(self, node: Syntax) -> Node:
        owner, name = self.lower_field(node, "value"), node.named_children[-1]
        if name.type == "identifier":
            return self.attribute_of(owner, name)
        return Subscript(node.start_byte, owner, self.lower(name))

    def on_index_expression(self, node: Syntax) -> Node:
        owner, listed = self.lower(node.named_children[0]), node.named_children[-1]
        is_type = last_name(owner) in ("Symbol", "String", "Any")
        if is_type or isinstance(owner, ScalarType | Pointer):  # `Cint[1, 2]` is a list.
            return self.lower(listed)
        match self.lower_children(listed):
            case ():
                return owner
            case (position,):
                return Subscript(node.start_byte, owner, position, "", 1)
            case positions:
                return Other(node.start_byte, (owner, *positions))

    def on_call_expression(self, node: Syntax) -> Node:
        at, (head, *rest) = node.start_byte, self.children(node)
        callee, given = self.lower(head), self._arguments(rest[0]) if rest else ()
        if rest and rest[-1].type == "do_clause":
            parameters, *body = self.children(rest[-1]) or [rest[-1]]
            has_parameters = parameters.type == "argument_list"
            body = body if has_parameters else [parameters, *body]
            listed = self.children(parameters) if has_parameters else []
            given = (self._function(rest[-1], "", listed, body), *given)
        is_reference = self.source.text(head).partition("{")[0] == "Ref"
        if is_reference and given and base.is_literal(given[0]):
            # `Ref(0)` is an output for C to fill in, so it does not stay 0.
            return Other(at)
        if isinstance(callee, Pointer | ScalarType) and len(given) == 1:
            is_address = self.source.text(head).startswith("Ptr")
            return Cast(at, stepped(given[0]) if is_address else given[0], callee)
        if last_name(callee) == "isa" and len(given) == 2:
            return is_of_type(at, *given)
        call = self.call_of(at, callee, given)
        if last_name(callee) in ("getproperty", "getfield") and call.meaning:
            # Inside a `getproperty` method, `getfield(x, name)` only forwards the request. Each
            # `x.name` is read where it is written.
            is_forwarded = self._function_name in ("getproperty", "setproperty!")
            return Other(at) if is_forwarded and isinstance(given[1], Name) else call.meaning
        # A binding may have an `unsafe_load` of its own, which calls that of Base.
        is_standard = last_name(operands(call)[0]) == "Base" or last_name(callee) == "ccall"
        return call.meaning if call.meaning and is_standard else call

    def _arguments(self, listed: Syntax) -> tuple[Node, ...]:
        if self.has(listed, "for_clause"):
            return (self.on_comprehension_expression(listed),)
        given, is_named = [], False
        for child in listed.children:
            is_named = is_named or child.type == ";"
            if child.is_named and not child.is_extra:
                value = self.lower(child)
                is_short = is_named and isinstance(value, Name | Attribute)
                key = Text(value.at, last_name(value))
                given.append(Pair(value.at, key, value) if is_short else value)
        return tuple(given)

    def on_global_statement(self, node: Syntax) -> Node:
        for child in self.children(node):
            name = child if child.type == "identifier" else self.find(child, "identifier")
            self._globals.add(self.source.text(name))
        return self.block(node)

    def on_assignment(self, node: Syntax) -> Node:
        left, right = node.named_children[0], self.children(node)[-1]
        if _head(left)[0].type == "call_expression":
            return self._method(node, left, [right])
        at, target, value = node.start_byte, self.lower(left), self.lower(right)
        declared = target.type if isinstance(target, Cast) else None
        target = target.value if isinstance(target, Cast) else target
        if isinstance(target, Items) and self.source.text(left).startswith("(;"):
            fields = [
                Assign(key.at, key, Attribute(key.at, value, last_name(key)))
                for key in target.items
            ]
            return Block(at, tuple(fields))
        is_local = left.type != "index_expression" and last_name(target) not in self._globals
        return Assign(at, target, value, declared, is_local)

    on_let_binding = on_assignment

    def on_for_statement(self, node: Syntax) -> Node:
        body = self.besides(node, "for_binding")
        return self._loops(node, Block(node.start_byte, self.lower_all(body)))

    def on_comprehension_expression(self, node: Syntax) -> Node:
        first, *clauses = self.children(node)
        loop = self.lower(first)
        for clause in reversed(clauses):
            is_loop = clause.type == "for_clause"
            loop = self._loops(clause, loop) if is_loop else Other(loop.at, (loop,))
        return loop

    on_generator = on_comprehension_expression

    def _loops(self, node: Syntax, body: Node) -> Node:
        for binding in reversed(self.parts(node, "for_binding")):
            body = Loop(node.start_byte, self.first(binding), self.inner(binding), body)
        return body

    def on_function_definition(self, node: Syntax) -> Node:
        signature, *body = self.children(node) or [node]
        return self._method(node, next(iter(signature.named_children), signature), body)

    def on_macro_definition(self, node: Syntax) -> Node:
        macro = self.on_function_definition(node)
        if isinstance(macro, Function):
            macro.name = f"@{macro.name}"
        return macro

    def on_arrow_function_expression(self, node: Syntax) -> Node:
        head = node.named_children[0]
        listed = self.children(head) if head.type == "argument_list" else [head]
        return self._function(node, "", listed, self.children(node)[-1:])

    def _method(self, node: Syntax, signature: Syntax, body: Sequence[Syntax]) -> Node:
        head, result, variables = _head(signature)
        if not head.named_children:
            return Other(node.start_byte)
        is_named = head.type == "call_expression"
        name = self.source.text(head.named_children[0]).rpartition(".")[2] if is_named else ""
        listed = self.children(head.named_children[-1] if is_named else head)
        function = self._function(node, name, listed, body)
        function.result = self.lower(result) if result else None
        function.type_parameters = self.texts(variables)
        return function

    def _function(
        self, node: Syntax, name: str, listed: Sequence[Syntax], body: Sequence[Syntax]
    ) -> Function:
        at, parameters = node.start_byte, [self._parameter(parameter) for parameter in listed]
        tuples = [parameter for parameter in listed if parameter.type == "tuple_expression"]

        def lower_body() -> Node:
            self._function_name = name
            first = [Assign(at, self.lower(row), Name(at, self.source.text(row))) for row in tuples]
            return Block(at, (*first, *self.lower_all(body)))

        return Function(at, node.end_byte, name, parameters, lower_body)

    def _parameter(self, node: Syntax) -> Parameter:
        parts = self.children(node)
        match node.type:
            case "named_argument":
                return self._parameter(parts[0])._replace(default=self.lower(parts[-1]))
            case "splat_expression":
                return Parameter(self._parameter(parts[0]).name, is_rest=True)
            case "typed_expression" | "unary_typed_expression":
                name = self.source.text(parts[0]) if len(parts) > 1 else ""
                if self.source.text(parts[-1]).startswith(("Type{", "Val{")):
                    # For a parameter `::Type{T}`, T is the argument itself.
                    return Parameter(name or self.source.text(parts[-1].named_children[-1])[1:-1])
                return Parameter(name, self.lower(parts[-1]))
        return Parameter(self.source.text(node))

    def on_module_definition(self, node: Syntax) -> Node:
        name, *body = self.children(node) or [node]
        return Container(node.start_byte, self.source.text(name), self.lower_all(body))

    def on_using_statement(self, node: Syntax) -> Node:
        spelled = self.source.text(node).partition(":")[0].split(None, 1)[-1]
        return Import(node.start_byte, "", tuple(spelled.strip(". ").split(".")))

    def on_struct_definition(self, node: Syntax) -> Node:
        head, *lines = self.children(node) or [node]
        name = self.source.text(next(descendants(head, "identifier"), head))
        fields: list[Field] = []
        constructors: list[Node] = []
        for line in (child for child in node.named_children if child in lines or child.is_error):
            at = line.start_byte
            match Other(at) if line.has_error else self.lower(line):
                case Function() as constructor:
                    constructors.append(constructor)
                case Cast(value=field, type=declared) | Assign(target=field, type=declared):
                    fields.append(Field(at, last_name(field), declared or Other(at)))
                case Name() as field:
                    fields.append(Field(at, field.name, Other(at)))
                case Other():
                    fields.append(gap(at))
        struct = StructDeclaration(node.start_byte, name, tuple(fields), "default")
        return Block(struct.at, (struct, *constructors)) if constructors else struct

    def on_abstract_definition(self, node: Syntax) -> Node:
        return StructDeclaration(
            node.start_byte, self.source.text(next(descendants(node, "identifier"))), ()
        )

    def on_macrocall_expression(self, node: Syntax) -> Node:
        at, listed = node.start_byte, node.named_children[-1]
        macro = self.source.text(self.find(node, "macro_identifier"))[1:]
        given = self.children(listed) if listed.type.endswith("argument_list") else []
        if macro in ("enum", "cenum", "enumx") and given:
            return self._enum(at, given[0], given[1:])
        parts = self.lower_all(piece for argument in given for piece in self._apart(argument))
        if macro == "ccall" and parts:
            return base.typed_call(parts[-1], "$" in self.source.text(given[-1])[:1])
        if _WRAPPERS.fullmatch(macro) and parts:
            return parts[-1]
        return Call(at, Name(at, f"@{macro}"), parts)

    def _enum(self, at: int, head: Syntax, given: Sequence[Syntax]) -> Node:
        members: list[Enumerator] = []
        is_value = False
        for piece in self._pieces(given):
            if piece.type == "operator":
                is_value = True
            elif is_value and members:
                members[-1], is_value = members[-1]._replace(value=self.lower(piece)), False
            elif piece.type == "identifier":
                members.append(Enumerator(piece.start_byte, self.source.text(piece)))
        named = self.lower(head)
        if isinstance(named, Cast):
            return Enum(at, last_name(named.value), tuple(members), named.type)
        return Enum(at, last_name(named), tuple(members), ScalarType(NOWHERE, "i32"))

    def _pieces(self, given: Sequence[Syntax]) -> Iterator[Syntax]:
        """The names, `=` signs and values of an enum, however the grammar has grouped them."""
        for node in given:
            if node.type in ("assignment", "named_argument", "compound_statement"):
                yield from self._pieces(self.children(node))
            else:
                yield from self._apart(node)

    def _apart(self, node: Syntax) -> Iterator[Syntax]:
        """A macro's argument, and the next one if the grammar has joined it to a number."""
        yield node
        while node.type in ("unary_expression", "binary_expression"):
            node = node.named_children[-1]
        if node.type == "juxtaposition_expression":
            number, following = node.named_children[0], node.named_children[-1]
            if number.end_byte < following.start_byte:
                yield following

    def unary(self, node: Syntax) -> Node:
        value = super().unary(node)
        match value:
            case Operation(operator="-", right=Integer() as number) if number.at == value.at + 1:
                return Integer(value.at, number.end, -number.value)
        return value


def _head(signature: Syntax) -> tuple[Syntax, Syntax | None, list[Syntax]]:
    """Split `f(x)::R where {T}` into the call, the result and the type variables."""
    result, variables = None, []
    while signature.type in ("where_expression", "typed_expression"):
        last = signature.named_children[-1]
        if signature.type == "typed_expression":
            result = last
        else:
            listed = last.named_children if last.type == "curly_expression" else [last]
            variables += [next(iter(variable.named_children), variable) for variable in listed]
        signature = signature.named_children[0]
    return signature, result, variables
