"""Zig: statements, expressions and builtins."""

import re

import tree_sitter_zig
from tree_sitter import Node as Syntax

from ortgate.bindings.languages.shared.constructs import (
    VOID,
    WINDOWS_TEXT,
    chained,
    from_position,
    implied,
    opened,
    scalars,
)
from ortgate.bindings.languages.shared.rewrites import (
    applied_to,
    casts_to,
    finds_symbol,
    library,
    operates,
    passes,
    takes,
)
from ortgate.bindings.languages.zig.declarations import DeclarationLowering, within
from ortgate.bindings.nodes import (
    NOWHERE,
    Address,
    Array,
    Assign,
    Attribute,
    Block,
    Call,
    Case,
    Cast,
    Choice,
    Flag,
    Import,
    Items,
    Loop,
    Name,
    Node,
    Operation,
    Other,
    Pair,
    RawAddress,
    Return,
    SizeOf,
    Spread,
    Subscript,
    Text,
)


def _import(at: int, path: Node) -> Node | None:
    if not isinstance(path, Text):
        return None
    return Import(at, "", tuple(re.findall(r"[^/]*[^/.]", path.value.removesuffix(".zig"))))


def _c_import(at: int, body: Node) -> Node:
    return Block(at, tuple(line for line in opened(body) if isinstance(line, Import)))


def _extern(at: int, declared: Node, options: Node) -> Node | None:
    match options:
        case Items(items=(Pair(value=symbol), *_)):
            return Cast(at, symbol, declared)
    return None


def _converted(at: int, first: Node, value: Node | None = None) -> Node:
    """Before Zig 0.11, each conversion took its type first, as `@as` does."""
    return Cast(at, value, first) if value else first


def _as_pointer(at: int, first: Node, value: Node | None = None) -> Node:
    return Cast(at, value, first) if value else RawAddress(at, first, is_called=False)


_BUILTINS = library(
    ("@import @cInclude", takes(_import)),
    ("@cImport", takes(_c_import)),
    ("@sizeOf", takes(lambda at, declared: SizeOf(at, declared))),
    (
        "@bitSizeOf",
        takes(lambda at, declared: Operation(at, "*", SizeOf(at, declared), implied(8))),
    ),
    ("@field", takes(lambda at, owner, key: Subscript(at, owner, key))),
    ("@call", takes(lambda at, _, function, given: applied_to(at, function, given))),
    ("@extern", takes(_extern)),
    ("@divExact @divTrunc @divFloor", operates("/", 1)),
    ("@TypeOf", passes(1)),
    ("@panic @compileError", lambda call: VOID),
    ("@alignCast", takes(lambda at, first, value=None: value or first)),
    ("@ptrCast @ptrFromInt @ptrToInt", takes(_as_pointer)),
    (
        "@as @constCast @volatileCast @bitCast @intCast @truncate @tagName @enumFromInt @enumToInt "
        "@intFromPtr @intFromEnum @intFromBool @intToPtr @intToEnum",
        takes(_converted),
    ),
)


class Language(DeclarationLowering):
    """Lowers one file of Zig."""

    GRAMMAR = tree_sitter_zig.language()
    RAW_CALL = r"callconv|@ptrFromInt|@intToPtr"
    CASTS_ADDRESSES = True
    ZERO_STARTS_OCTAL = False
    KINDS = {
        "nothing": "test_declaration error_set_declaration payload block_label break_label",
        "inner": "parenthesized_expression expression_statement try_expression nullable_type "
        "comptime_expression comptime_statement comptime_declaration dereference_expression "
        "null_coercion_expression block_expression labeled_statement labeled_type_expression "
        "defer_statement errdefer_statement else_clause break_expression "
        "anonymous_struct_initializer using_namespace_declaration",
        "binary": "binary_expression",
        "integer": "integer",
        "boolean": "boolean",
        "string": "string",
        "name": "builtin_type identifier",
        "block": "block",
        "first": "catch_expression",
        "void": "null undefined unreachable error_type",
        "repeating": "while_statement while_expression",
    }
    SHAPES = {"range_expression": (lambda at, *ends: Operation(at, "..", *ends), "left", "right")}
    NAMES = (
        scalars(
            void="void anyopaque noreturn",
            bool="bool",
            i8="i8 c_char",
            u8="u8",
            i16="i16 c_short",
            u16="u16 c_ushort",
            i32="i32 c_int",
            u32="u32 c_uint",
            i64="i64 c_longlong",
            u64="u64 c_ulonglong",
            long="c_long c_ulong",
            usize="usize isize",
            f32="f32",
            f64="f64",
        )
        | WINDOWS_TEXT
    )
    LIBRARY = library(("lookup", casts_to), ("dlsym GetProcAddress", finds_symbol(2)))

    def on_return_expression(self, node: Syntax) -> Node:
        parts = self.children(node)
        return Return(node.start_byte, self._typed(parts[0], self._result) if parts else VOID)

    def _captures(self, node: Syntax) -> tuple[Node, ...]:
        return self.lower_children(self.part(node, "payload"))

    def _operands(self, node: Syntax) -> tuple[Node, ...]:
        return self.lower_all(self.besides(node, "payload"))

    def on_if_statement(self, node: Syntax) -> Node:
        at, parts = node.start_byte, self._operands(node)
        if len(parts) < 2:
            return Other(at, parts)
        test, body, *others = parts
        if captures := self._captures(node):
            test = Other(at, (Assign(at, captures[0], test),))
        return Choice(at, (Case(test, body), *(Case(None, other) for other in others)))

    on_if_expression = on_if_type_expression = on_if_statement

    def on_switch_expression(self, node: Syntax) -> Node:
        subject, cases = self.first(node), []
        for arm in self.parts(node, "switch_case"):
            *labels, body = self._operands(arm) or (VOID,)
            tests = [self.operation_of(label.at, "==", subject, label) for label in labels]
            test = chained("||", tests)
            is_range = self.has(arm, "...")
            cases.append(Case(Other(arm.start_byte) if is_range else test, body))
        return Choice(node.start_byte, tuple(cases))

    def on_for_statement(self, node: Syntax) -> Node:
        at, captures, parts = node.start_byte, self._captures(node), self._operands(node)
        if not captures or len(parts) <= len(captures):
            return Other(at, parts)
        body = Block(at, parts[len(captures) :])
        if len(captures) == 1:
            return Loop(at, captures[0], parts[0], body)
        # In `for (names, slots, 0..) |name, slot, i|`, the first sequence leads the others.
        position = Name(NOWHERE, f"${at}")
        others: list[Node] = []
        for name, sequence in zip(captures[1:], parts[1:], strict=False):
            item: Node = Subscript(at, sequence, position)
            if isinstance(sequence, Operation):
                item = Operation(at, "+", sequence.left, position)
            others.append(Assign(at, name, item))
        return Loop(
            at, Items(at, (position, captures[0])), parts[0], Block(at, (*others, body)), True
        )

    on_for_expression = on_for_statement

    def operation_of(self, at: int, sign: str, left: Node, right: Node) -> Node:
        if sign == "orelse":
            return left
        match left, right:
            case Attribute(name="arch") | Attribute(_, Attribute(name="os"), "tag"), Text(
                value=word
            ):
                return Operation(at, sign, Flag(at, word), implied(1))
        if sign == "++":
            return Items(at, (Spread(at, left), Spread(at, right)))
        return super().operation_of(at, sign.rstrip("%|") or sign, left, right)

    def on_unary_expression(self, node: Syntax) -> Node:
        if node.children[0].type != "&":
            return self.unary(node)
        value = self.inner(node)
        return Address(node.start_byte, value) if isinstance(value, Name | Attribute) else value

    def on_index_expression(self, node: Syntax) -> Node:
        at, position = node.start_byte, self.lower_field(node, "index")

        def finish(owner: Node) -> Node:
            if not isinstance(position, Operation) or position.operator != "..":
                return Subscript(at, owner, position)
            return from_position(at, owner, position.left)

        return within(self.lower_field(node, "object"), finish)

    def on_call_expression(self, node: Syntax) -> Node:
        callee, *arguments = self.lower_children(node) or (VOID,)
        return within(callee, lambda inner: self.call_of(node.start_byte, inner, arguments))

    def on_initializer_list(self, node: Syntax) -> Items:
        items = [
            Pair(child.start_byte, self.lower_field(child, "left"), self.lower(child.children[-1]))
            if child.type == "assignment_expression"
            else self.lower(child)
            for child in self.children(node)
        ]
        return Items(node.start_byte, tuple(items))

    def on_struct_initializer(self, node: Syntax) -> Node:
        declared, items = self.lower(node.children[0]), self.on_initializer_list(node.children[-1])
        return (
            items if isinstance(declared, Array) else Call(node.start_byte, declared, items.items)
        )

    def on_builtin_function(self, node: Syntax) -> Node:
        at, name = node.start_byte, self.source.text(node.children[0])
        given = self.lower_children(node.children[-1])
        if name == "@This":
            return Name(at, self._container)
        meaning = _BUILTINS[name](Call(at, Name(at, name), given)) if name in _BUILTINS else None
        return meaning or Other(at, given)
