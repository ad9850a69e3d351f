"""Go, with purego and syscall, and the C in a cgo preamble."""

import re

import tree_sitter_go
from tree_sitter import Node as Syntax

from ortgate.bindings.languages.go.declarations import DeclarationLowering
from ortgate.bindings.languages.go.library import LIBRARY, NAMES
from ortgate.bindings.languages.shared.constructs import (
    POINTER_BITS,
    VOID,
    assign,
    counting_loop,
    fails,
    from_position,
    if_else,
    implied,
    repeated,
    switch,
)
from ortgate.bindings.languages.shared.lowering import same
from ortgate.bindings.nodes import (
    NOWHERE,
    Address,
    Array,
    Assign,
    Attribute,
    Block,
    Call,
    Cast,
    Flag,
    FunctionType,
    Integer,
    Items,
    Loop,
    Module,
    Name,
    Node,
    Operation,
    Other,
    Pair,
    Pointer,
    Region,
    Return,
    ScalarType,
    Subscript,
    Text,
    last_name,
)
from ortgate.bindings.source_file import Span, descendants

_CONSTRAINT = re.compile(rb"(?m)^//go:build (.*)")
_SEQUENCES = ("slice_type", "array_type", "implicit_length_array_type", "map_type")
# A `//go:build` line is parsed by recursion.
_MAX_CONSTRAINT_WORDS = 200


def _constraint(words: list[str], at: int, signs: tuple[str, ...] = ("||", "&&")) -> Node:
    """Take an expression off the end of a `//go:build` line's reversed words."""
    if signs:
        condition = _constraint(words, at, signs[1:])
        while words and words[-1] == signs[0]:
            condition = Operation(at, words.pop(), condition, _constraint(words, at, signs[1:]))
        return condition
    word = words.pop() if words else ""
    if word == "!":
        return fails(at, _constraint(words, at, ()))
    if word == "(":
        condition = _constraint(words, at)
        del words[-1:]
        return condition
    return implied(1) if word.startswith("go1.") else Flag(at, word)


class Language(DeclarationLowering):
    """Lowers one file of Go."""

    GRAMMAR = tree_sitter_go.language()
    SCOPES = "block if_statement"
    RAW_CALL = r"RegisterFunc|Syscall|ffi\.Call"
    SHARES_FOLDER = True
    KINDS = {
        "nothing": "package_clause interface_type map_type channel_type",
        "inner": "parenthesized_expression parenthesized_type expression_statement type_elem "
        "literal_element defer_statement go_statement",
        "integer": "int_literal",
        "boolean": "true false",
        "string": "interpreted_string_literal raw_string_literal",
        "name": "identifier type_identifier package_identifier",
        "index": "index_expression",
        "binary": "binary_expression",
        "block": "statement_list type_declaration var_declaration var_spec_list "
        "import_declaration import_spec_list",
        "spread": "variadic_argument",
        "void": "nil",
    }
    SHAPES = {
        "generic_type": (same, "type"),
        "array_type": (Array, "element", "length"),
        "type_assertion_expression": (Cast, "operand", "type"),
    }
    NAMES = NAMES
    LIBRARY = LIBRARY

    def lower_file(self) -> Module:
        super().lower_file()
        data = self.source.data
        package = re.search(rb"(?m)^package\b", data)
        if line := _CONSTRAINT.search(data, 0, package.start() if package else 0):
            words = re.findall(r"[\w.]+|&&|\|\||[!()]", line[1].decode())[:_MAX_CONSTRAINT_WORDS]
            self.module.regions.append(Region(0, len(data), _constraint(words[::-1], line.start())))
        if b'"C"' in data and (spans := self._preambles()):
            from ortgate.bindings.languages.c import embed

            embed(self.module, spans)
        return self.module

    def _preambles(self) -> list[Span]:
        """The text of the comments that stand right above `import "C"`."""
        spans = []
        imports = self.parts(self.source.root, "import_declaration")
        for spec in (found for line in imports for found in descendants(line, "import_spec")):
            if self.source.text(spec) != '"C"':
                continue
            below = spec if spec.prev_named_sibling else spec.parent or spec
            while (above := below.prev_named_sibling) and above.type == "comment":
                if self.source.data.count(b"\n", above.end_byte, below.start_byte) > 1:
                    break
                is_block = self.source.data.startswith(b"/*", above.start_byte)
                spans.append((above.start_byte + 2, above.end_byte - 2 * is_block))
                below = above
        return sorted(spans)

    # Statements

    def on_block(self, node: Syntax) -> Node:
        return self.inner(node) if node.named_child_count == 1 else self.block(node)

    def on_return_statement(self, node: Syntax) -> Node:
        at, listed = node.start_byte, self.children(node)
        values = self.lower_children(listed[0]) if listed else ()
        if not values:
            values = tuple(Name(NOWHERE, name) for name in self._named_results) or (VOID,)
        first, *rest = values
        has_failed = rest and rest[-1] not in (VOID, implied(1))
        if has_failed and isinstance(first, Integer) and first.value <= 0:
            # The 0 of `return 0, err` is only a placeholder.
            first = VOID
        return Return(at, Items(at, (first, *rest)) if rest else first)

    def _after_initializer(self, node: Syntax, statement: Node) -> Node:
        first = self.optional(node, "initializer")
        return Block(node.start_byte, (first, statement)) if first else statement

    def on_if_statement(self, node: Syntax) -> Node:
        test, body = self.lower_field(node, "condition"), self.lower_field(node, "consequence")
        choice = if_else(node.start_byte, test, body, self.optional(node, "alternative"))
        return self._after_initializer(node, choice)

    def on_expression_switch_statement(self, node: Syntax) -> Node:
        arms = [
            (self.lower_listed(clause, "value"), [self.lower(self.part(clause, "statement_list"))])
            for clause in self.parts(node, "expression_case", "default_case")
        ]
        choice = switch(node.start_byte, self.optional(node, "value"), arms, self.operation_of)
        return self._after_initializer(node, choice)

    def on_type_switch_statement(self, node: Syntax) -> Node:
        at, value = node.start_byte, self.lower_field(node, "value")
        arms = [
            (
                self.lower_all(case.children_by_field_name("type")),
                [self.lower(self.part(case, "statement_list"))],
            )
            for case in self.parts(node, "type_case", "default_case")
        ]
        aliases = [Assign(at, alias, value) for alias in self.lower_listed(node, "alias")]
        return self._after_initializer(
            node, Block(at, (*aliases, switch(at, Other(at, (value,)), arms)))
        )

    def on_for_statement(self, node: Syntax) -> Node:
        at, body, clause = node.start_byte, self.lower_field(node, "body"), node.named_children[0]
        if clause.type == "range_clause":
            names = self.lower_listed(clause, "left")
            items = self.lower_field(clause, "right")
            if isinstance(items, Integer) and names:
                return Loop(at, names[0], Operation(at, "..", implied(0), items), body)
            return Loop(
                at, Items(at, (*names, Name(at, "_"), Name(at, "_"))[:2]), items, body, True
            )
        if clause.type == "for_clause":
            return counting_loop(at, self.lower_children(clause), body)
        return repeated(at, self.lower_all(self.children(node)[:-1]), body)

    def on_inc_statement(self, node: Syntax) -> Node:
        at, target, sign = node.start_byte, self.inner(node), node.children[-1].type[0]
        return assign(at, target, Operation(at, sign, target, implied(1)))

    on_dec_statement = on_inc_statement

    # Expressions

    def operation_of(self, at: int, sign: str, left: Node, right: Node) -> Node:
        if last_name(left) in ("GOOS", "GOARCH") and isinstance(right, Text):
            return Operation(at, sign, Flag(at, right.value), implied(1))
        return Operation(at, sign, left, right)

    def on_unary_expression(self, node: Syntax) -> Node:
        at, sign = node.start_byte, node.children[0].type
        if sign not in ("&", "^"):
            return self.unary(node)
        value = self.inner(node)
        if sign == "&":
            return Address(at, value) if isinstance(value, Name | Attribute | Subscript) else value
        ones: Node = implied(-1)
        if isinstance(value, Cast) and value.type in (self.NAMES["uintptr"], self.NAMES["uint"]):
            # `4 << (^uintptr(0) >> 63)` is the size of a pointer.
            ones = Operation(at, "-", Operation(at, "<<", implied(1), POINTER_BITS), implied(1))
        return Operation(at, "-", ones, value)

    def on_slice_expression(self, node: Syntax) -> Node:
        owner, start = self.lower_field(node, "operand"), self.optional(node, "start")
        return from_position(node.start_byte, owner, start)

    def on_type_conversion_expression(self, node: Syntax) -> Node:
        """The grammar takes `get[Fn](9)` for a conversion."""
        declared = node.child_by_field_name("type")
        if declared is None or declared.type != "generic_type":
            return Cast(node.start_byte, self.lower_field(node, "operand"), self.lower(declared))
        types = self.lower_listed(declared, "type_arguments")
        arguments = [self.lower_field(node, "operand")]
        return self.call_of(node.start_byte, self.lower(declared), arguments, types)

    def on_call_expression(self, node: Syntax) -> Node:
        at, callee = node.start_byte, self._type(node.children[0])
        arguments = self.lower_listed(node, "arguments")
        types = self.lower_listed(node, "type_arguments")
        match callee, arguments:
            case ScalarType(name="ptr"), (
                Operation(operator="+", left=Name() | Attribute() | Cast()) as total,
            ):
                return Subscript(at, total.left, total.right, "byte")
            case ScalarType() | Pointer(), (value,):
                return Cast(at, value, callee)
            case Subscript(_, generic, Name() | Attribute() | FunctionType() as declared), _:
                callee, types = generic, (declared,)
        return self.call_of(at, callee, arguments, types)

    def on_composite_literal(self, node: Syntax) -> Node:
        return self._literal(node.children[-1], node.child_by_field_name("type"))

    def _literal(self, body: Syntax, declared: Syntax | None) -> Node:
        """In `[]Row{{"Run", 9}}`, the inner literal takes its type from the outer one."""
        if declared and declared.type == "pointer_type":
            declared = declared.named_children[-1]
        is_sequence = declared is not None and declared.type in _SEQUENCES
        element = declared.named_children[-1] if declared and is_sequence else None
        items: list[Node] = []
        for entry in self.children(body):
            *keys, held = self.children(entry) or [entry]
            held = (self.children(held) or [held])[0] if keys else held
            value = (
                self._literal(held, element) if held.type == "literal_value" else self.lower(held)
            )
            if keys:
                key = self.lower(keys[0]) if is_sequence else self.string(keys[0])
                value = Pair(entry.start_byte, key, value)
            items.append(value)
        if declared is None or is_sequence:
            return Items(body.start_byte, tuple(items))
        if declared.type != "struct_type":
            return Call(body.start_byte, self.lower(declared), tuple(items))
        # A struct without a name is a row of a table, with its fields as keys.
        lines = descendants(declared, "field_declaration")
        names = [self.source.text(name) for line in lines for name in self._names(line)]
        pairs = [
            item if isinstance(item, Pair) else Pair(item.at, Text(item.at, name), item)
            for name, item in zip(names, items, strict=False)
        ]
        return Items(body.start_byte, tuple(pairs))
