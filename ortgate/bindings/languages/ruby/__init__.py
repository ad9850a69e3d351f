"""Ruby. `api` may be a variable or a call, so a method without parameters is a getter."""

import re

import tree_sitter_ruby
from tree_sitter import Node as Syntax

from ortgate.bindings.languages.ruby import ffi
from ortgate.bindings.languages.shared.constructs import (
    KEY,
    VALUE,
    WINDOWS,
    as_map,
    declare,
    each_keyed,
    fails,
    grouped,
    if_else,
    implied,
    is_of_type,
    plus,
    switch,
)
from ortgate.bindings.languages.shared.lowering import Lowering
from ortgate.bindings.languages.shared.rewrites import (
    invokes,
    library,
    listing,
    looks_up,
    operands,
    passes,
    read_at,
)
from ortgate.bindings.nodes import (
    NOWHERE,
    Assign,
    Attribute,
    Block,
    Call,
    Container,
    Enum,
    Function,
    Import,
    Items,
    Loop,
    Name,
    Node,
    Operation,
    Other,
    Pair,
    Parameter,
    Return,
    ScalarType,
    StructDeclaration,
    Subscript,
    Text,
    last_name,
)
from ortgate.bindings.source_file import SourceFile

_SELF = Name(NOWHERE, "self")
_BLOCK = "$block"
_DEFINITION = re.compile(rb"\bdef (?:self\.)?(\w+)")
_LOOPS = re.compile(
    r"each(_pair|_key|_value|_with_index)?|(flat_)?map|collect|to_h|times|with_index"
)


def _send(call: Call) -> Node | None:
    match operands(call):
        case (owner, name, *given):
            method = Subscript(call.at, _SELF if isinstance(owner, Other) else owner, name)
            return Call(call.at, method, tuple(given)) if given else method
    return None


def _with_index(call: Call) -> Node:
    items, *start = operands(call)
    position = Operation(call.at, "+", KEY, start[0]) if start else KEY
    return each_keyed(items, Items(call.at, (VALUE, position)))


def _label(tested: Node) -> Node:
    """A test for Ruby's `Float` names no element type: it may be sent as FLOAT or as DOUBLE."""
    return Other(tested.at) if isinstance(tested, Name) and tested.name == "Float" else tested


class Language(Lowering):
    """Lowers one file of Ruby."""

    GRAMMAR = tree_sitter_ruby.language()
    RAW_CALL = r"Function\.new"
    RECASTS = False
    KINDS = {
        "inner": "pattern in block_argument interpolation",
        "nothing": "heredoc_body regex",
        "void": "nil",
        "integer": "integer",
        "boolean": "true false",
        "string": "simple_symbol hash_key_symbol",
        "name": "identifier constant self global_variable",
        "attribute": "scope_resolution",
        "binary": "binary",
        "conditional": "conditional",
        "block": "then else do begin block_body parenthesized_statements body_statement",
        "items": "array hash string_array symbol_array left_assignment_list "
        "right_assignment_list destructured_parameter destructured_left_assignment",
        "spread": "splat_argument hash_splat_argument rest_assignment",
        "text": "string bare_string bare_symbol delimited_symbol",
        "function": "method singleton_method lambda block do_block",
    }
    SHAPES = {"for": (Loop, "pattern", "value", "body")}
    NAMES = ffi.NAMES
    LIBRARY = ffi.LIBRARY | library(
        ("freeze dup to_a to_i to_sym to_s to_str flatten each each_pair map", passes(0)),
        ("Integer", passes(1)),
        ("call", invokes(0)),
        ("fetch index find_index const_get at dig", looks_up(0)),
        ("first", lambda call: Subscript(call.at, operands(call)[0], implied(0, call.at))),
        ("send public_send __send__", _send),
        ("to_h", lambda call: as_map(operands(call)[0])),
        ("keys each_key", listing(0, KEY)),
        ("values each_value", listing(0, VALUE)),
        ("each_with_index with_index", _with_index),
        ("times", lambda call: Operation(call.at, "..", implied(0, call.at), operands(call)[0])),
        ("windows? win_platform?", lambda call: WINDOWS),
    )

    def __init__(self, source: SourceFile) -> None:
        super().__init__(source)
        self._defined = {name.decode() for name in _DEFINITION.findall(source.data)}
        self._ffi = ffi.Declarations(
            stdcall=b"stdcall" in source.data.lower(), is_fiddle=b"Fiddle" in source.data
        )

    def type_named(self, text: str) -> Node | None:
        return ffi.TYPES.get(text)

    def attribute_of(self, owner: Node, name: Syntax) -> Node:
        return ffi.member(owner, self.source.text(name)) or super().attribute_of(owner, name)

    def text(self, node: Syntax) -> Node:
        parts = self.children(node)
        if all(part.type != "interpolation" for part in parts):
            return Text(node.start_byte, "".join(map(self.source.text, parts)))
        return self.template(node)

    def on_instance_variable(self, node: Syntax) -> Node:
        """In `def api = @api`, the field must not be taken for the method."""
        name = self.source.text(node).lstrip("@")
        return Attribute(node.start_byte, _SELF, f"@{name}" if name in self._defined else name)

    on_class_variable = on_instance_variable

    def on_unary(self, node: Syntax) -> Node:
        match self.unary(node):
            case Operation(operator="-", right=ScalarType(name=name) as signed):
                # Fiddle spells an unsigned type as the negative of the signed one.
                return ScalarType(signed.at, f"u{name[1:]}") if name[0] == "i" else signed
            case value:
                return Other(node.start_byte) if node.children[0].type == "defined?" else value

    def on_pair(self, node: Syntax) -> Node:
        key = self.lower_field(node, "key")
        return Pair(key.at, key, self.optional(node, "value") or Name(key.at, last_name(key)))

    def on_range(self, node: Syntax) -> Node:
        end = self.lower_field(node, "end")
        end = plus(end, 1) if self.source.field(node, "operator") == ".." else end
        return Operation(node.start_byte, "..", self.lower_field(node, "begin"), end)

    def on_element_reference(self, node: Syntax) -> Node:
        match self.lower_children(node):
            case (owner, address) if last_name(owner) == "Pointer":
                return address
            case (owner, position):
                return Subscript(node.start_byte, owner, position)
            case (owner, offset, _) if self._ffi.is_fiddle:
                return read_at(node.start_byte, owner, offset)
            case parts:
                return Other(node.start_byte, parts)

    def on_assignment(self, node: Syntax) -> Node:
        target, value = self.lower_field(node, "left"), self.lower_field(node, "right")
        if isinstance(value, Enum | Assign) and (name := ffi.declared_name(value)):
            alias = Assign(target.at, target, Name(value.at, name))
            return value if name == last_name(target) else Block(node.start_byte, (value, alias))
        is_local = isinstance(target, Name | Items) and not last_name(target).startswith("$")
        return Assign(node.start_byte, target, value, declares=is_local)

    def on_operator_assignment(self, node: Syntax) -> Node:
        is_default = self.source.field(node, "operator") == "||="
        return self.on_assignment(node) if is_default else self.assignment(node)

    def on_return(self, node: Syntax) -> Node:
        given = self.lower_children(self.part(node, "argument_list"))
        value = given[0] if len(given) == 1 else Items(node.start_byte, given)
        return Return(node.start_byte, value if given else Other(node.start_byte))

    def on_yield(self, node: Syntax) -> Node:
        given = self.lower_children(self.part(node, "argument_list"))
        return Call(node.start_byte, Name(node.start_byte, _BLOCK), given)

    def block(self, node: Syntax) -> Node:
        if self.has(node, "rescue", "ensure"):
            return self.attempt(node)
        return grouped(node.start_byte, self.lower_children(node))

    def on_if(self, node: Syntax) -> Node:
        at, condition = node.start_byte, self.lower_field(node, "condition")
        if node.type.startswith("unless"):
            condition = fails(at, condition)
        body = self.optional(node, "consequence") or self.lower_field(node, "body")
        return if_else(at, condition, body, self.optional(node, "alternative"))

    on_elsif = on_unless = on_if_modifier = on_unless_modifier = on_if

    def on_case(self, node: Syntax) -> Node:
        subject, arms = self.optional(node, "value"), []
        for clause in self.children(node)[subject is not None :]:
            labels = [*map(_label, self.lower_all(clause.children_by_field_name("pattern")))]
            arms.append(
                (labels, [self.lower_field(clause, "body") if labels else self.lower(clause)])
            )
        return switch(node.start_byte, subject, arms)

    on_case_match = on_case

    def on_call(self, node: Syntax) -> Node:
        at, owner = node.start_byte, self.optional(node, "receiver")
        method, block = node.child_by_field_name("method"), node.child_by_field_name("block")
        name = self.source.text(method) or "call"
        listed = node.child_by_field_name("arguments")
        given = self.lower_all(self.besides(listed, "block_argument"))
        where = (method or node).start_byte
        callee = Attribute(where, owner, name) if owner else Name(where, name)
        if owner and name in ("is_a?", "kind_of?", "instance_of?") and given:
            return is_of_type(at, owner, _label(given[0]))
        if block and owner and _LOOPS.fullmatch(name):
            return self._loop(self.call_of(at, callee, given).meaning or owner, name, block)
        if block and (name in ("lambda", "proc") or last_name(owner) == "Proc"):
            return self.lower(block)
        if block and name == "synchronize":
            return self.lower_field(block, "body")
        if declared := self._ffi.declared(Call(at, callee, given)) or _declared(callee, given):
            return declared
        if block:
            given += (Pair(block.start_byte, Text(NOWHERE, _BLOCK), self.lower(block)),)
        if owner and name == "new":
            return Call(at, owner, given)
        # A method that starts with a capital is a C function, and no getter.
        if given or name[0].isupper():
            return self.call_of(at, callee, given)
        meaning = (
            self.call_of(at, callee, given).meaning if owner and name not in self._defined else None
        )
        return meaning or callee

    def _loop(self, items: Node, method: str, block: Syntax) -> Node:
        at, body = block.start_byte, self.lower_field(block, "body")
        names = self.lower_listed(block, "parameters") or (Name(at, "_1"),)
        loop = Loop(at, names[0] if len(names) == 1 else Items(at, names), items, body)
        return as_map(loop) if method == "to_h" else loop

    def function(self, node: Syntax) -> Node:
        name, body = self.source.field(node, "name"), node.child_by_field_name("body")
        if node.type == "lambda" and body:
            body = body.child_by_field_name("body")
        listed = node.child_by_field_name("parameters")
        parameters = [*map(self._parameter, self.besides(listed, "block_parameter"))]
        block = self.source.text(self.part(self.part(listed, "block_parameter"), "identifier"))
        if name and (block or re.search(r"\byield\b", self.source.text(body))):
            parameters.append(Parameter(_BLOCK, default=Other(NOWHERE)))
        first = [declare(NOWHERE, block, Name(NOWHERE, _BLOCK))] if block else []
        needs_arguments = not all(parameter.default for parameter in parameters)
        is_getter = name and not name[0].isupper() and not needs_arguments
        return self.function_of(
            node,
            parameters,
            lambda: Block(node.start_byte, (*first, self.lower(body))),
            receiver="self" if name else "",
            role="constructor" if name == "initialize" else "getter" if is_getter else "",
        )

    def _parameter(self, node: Syntax) -> Parameter:
        name = self.source.field(node, "name") or self.source.text(node)
        default = Other(NOWHERE) if "hash_splat" in node.type else self.optional(node, "value")
        return Parameter(name, None, default, node.type in ("splat_parameter", "forward_parameter"))

    def on_class(self, node: Syntax) -> Node:
        at, name = node.start_byte, self.source.field(node, "name").rpartition(":")[2]
        body = self.lower_listed(node, "body")
        layouts = [line for line in body if isinstance(line, StructDeclaration) and not line.name]
        if not layouts or "Union" in self.source.field(node, "superclass"):
            return Container(at, name, body, self.bases(node))
        rest = tuple(line for line in body if line is not layouts[0])
        return layouts[0]._replace(at=at, name=name, packing=ffi.packing(rest), body=rest)

    on_module = on_class

    def on_singleton_class(self, node: Syntax) -> Node:
        return Block(node.start_byte, self.lower_listed(node, "body"))


def _declared(callee: Name | Attribute, given: tuple[Node, ...]) -> Node | None:
    """Calls that act as declarations, such as `attr_reader :api` and `require "ffi"`."""
    at = callee.at
    match callee.name, given:
        case "attr_reader" | "attr_accessor", _:
            return Block(at, tuple(declare(symbol.at, last_name(symbol), None) for symbol in given))
        case "require" | "require_relative", (Text(value=path),):
            return Import(at, "", tuple(part for part in path.split("/") if part.strip(".")))
        case "private" | "module_function" | "private_class_method", (Function() as method,):
            return method
    return None
