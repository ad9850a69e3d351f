"""How to lower what most languages have: literals, operators, calls, branches and loops."""

import re
from collections.abc import Callable, Sequence
from typing import Literal

from tree_sitter import Node as Syntax

from ortgate.bindings.languages.shared.base import BaseLowering
from ortgate.bindings.languages.shared.constructs import (
    VOID,
    assign,
    counting_loop,
    either,
    fails,
    grouped,
    if_else,
    implied,
    is_of_type,
    joined,
    repeated,
    switch,
)
from ortgate.bindings.nodes import (
    Assign,
    Attempt,
    Attribute,
    Block,
    Call,
    Case,
    Choice,
    Function,
    Integer,
    Items,
    Jump,
    Labelled,
    Name,
    Node,
    Operation,
    Other,
    Pair,
    Parameter,
    Return,
    Spread,
    Subscript,
    Text,
    last_name,
)
from ortgate.bindings.source_file import SourceFile, blanked

# A little more than a 64-bit number takes in binary.
_MAX_DIGITS = 70
_INTEGER = re.compile(r"(-?)(0[xX][\da-fA-F]+|0[bB][01]+|0[oO][0-7]+|\d+)(?![\d.eEfFdD])\w*")
_BASE_LISTS = (
    *("argument_list", "base_clause", "base_list", "class_heritage", "class_interface_clause"),
    *("delegation_specifiers", "interfaces", "mixins", "super_interfaces", "superclass"),
)
_JUMPS = (
    "break break_expression break_statement continue_expression continue_statement goto_statement"
)
_HANDLER = re.compile("catch|except|rescue")
_FINAL = re.compile("finally|ensure")

Role = Literal["", "getter", "constructor"]


def same(at: int, node: Node) -> Node:
    """For `SHAPES`: lower a node as just one of its fields."""
    return node


def hidden_types(source: SourceFile) -> tuple[bytes, dict[int, list[str]]]:
    """Blank the `<T>` of `f<T>(x)`, which grammars take for comparisons. Keep it by its offset."""
    found = list(re.finditer(rb"<(?<=\w<)([\w.?]+(?:,\s*[\w.?]+)?)>(?=\()", source.data))
    names = {generic.start(): re.findall(r"[\w.]+", generic[1].decode()) for generic in found}
    return blanked(source.data, [generic.span() for generic in found]), names


class Lowering(BaseLowering):
    """Each language's `Language` extends this, and names the methods that fit it in `KINDS`."""

    USUAL_KINDS = {"jump": _JUMPS, "labelled": "labeled_statement"}

    def call_of(
        self, at: int, callee: Node, arguments: Sequence[Node], types: Sequence[Node] = ()
    ) -> Call:
        call = Call(at, callee, tuple(arguments), tuple(types))
        rewrite = self.LIBRARY.get(last_name(callee))
        return call._replace(meaning=rewrite(call)) if rewrite else call

    def attribute_of(self, owner: Node, name: Syntax) -> Node:
        spelled = self.source.text(name)
        return self.NAMES.get(spelled) or Attribute(name.start_byte, owner, spelled)

    def operation_of(self, at: int, sign: str, left: Node, right: Node) -> Node:
        sign = self.SIGNS.get(sign, sign)
        if sign == "instanceof":
            return is_of_type(at, left, right)
        return either(at, left, right) if sign == "??" else Operation(at, sign, left, right)

    def function_of(
        self,
        node: Syntax,
        parameters: Sequence[Parameter],
        lower_body: Callable[[], Node],
        receiver: str = "",
        role: Role = "",
        result: Node | None = None,
    ) -> Function:
        """A function, with the name and the type parameters that `node` has."""
        return Function(
            node.start_byte,
            node.end_byte,
            self.word(node.child_by_field_name("name")),
            parameters,
            lower_body,
            result=result,
            type_parameters=self.type_parameters(node),
            receiver=receiver,
            role=role,
        )

    def bases(self, node: Syntax) -> tuple[str, ...]:
        """The names in a class's list of bases and interfaces."""
        listed = " ".join(map(self.source.text, self.parts(node, *_BASE_LISTS)))
        return tuple(re.findall(r"\b[A-Z_]\w*", listed))

    def type_parameters(self, node: Syntax) -> list[str]:
        return [
            self.word(name)
            for parameter in self.children(
                self.part(node, "type_parameters", "type_parameter_list")
            )
            for name in parameter.children_by_field_name("name") or self.children(parameter)
            if name.type in ("identifier", "type_identifier")
        ]

    # The methods that KINDS may name

    def void(self, node: Syntax) -> Node:
        return VOID

    def nothing(self, node: Syntax) -> Node:
        return Other(node.start_byte)

    def inner(self, node: Syntax) -> Node:
        """Parentheses, or any other wrapper of its last child."""
        children = self.children(node)
        return self.lower(children[-1]) if children else Other(node.start_byte)

    def first(self, node: Syntax) -> Node:
        """A wrapper of its first child."""
        return self.lower(node.named_child(0) if node.named_child_count else None)

    def integer(self, node: Syntax) -> Node:
        match = _INTEGER.fullmatch(self.source.text(node).replace("_", "").replace("'", ""))
        if match is None or len(match[2]) > _MAX_DIGITS:
            return Other(node.start_byte)
        digits = match[2]
        is_octal = self.ZERO_STARTS_OCTAL and digits[0] == "0" and not digits.strip("01234567")
        value = int(digits, 8 if is_octal else 10 if digits.isdecimal() else 0)
        return Integer(node.start_byte, node.end_byte, -value if match[1] else value)

    def boolean(self, node: Syntax) -> Node:
        return implied(int(self.source.text(node).lower() == "true"))

    def string(self, node: Syntax) -> Node:
        """Takes `b"Run\\0"`, `'Run'` and `:Run` alike."""
        text = self.source.text(node)
        quoted = re.fullmatch(r"""(?s)[\w@$]{0,3}#*(["'`]+)(.*?)(?:\\0|\\x00)?\1#*\w{0,2}""", text)
        return Text(node.start_byte, quoted[2] if quoted else text.strip(":."))

    def message(self, node: Syntax) -> Node:
        """A string. If it has interpolations, they are evaluated and its own value is unknown."""
        filled = self.parts(node, "interpolation", "template_substitution")
        return Other(node.start_byte, self.lower_all(filled)) if filled else self.string(node)

    def template(self, node: Syntax) -> Node:
        """A string that may be put together from its pieces."""
        pieces = [
            self.lower(piece)
            if piece.child_count
            else Text(piece.start_byte, self.source.text(piece))
            for piece in self.children(node)
        ]
        return joined(node.start_byte, pieces)

    def name(self, node: Syntax) -> Node:
        spelled = self.word(node)
        return self.NAMES.get(spelled) or Name(node.start_byte, spelled)

    def attribute(self, node: Syntax) -> Node:
        *owner, name = self.children(node) or [node]
        return self.attribute_of(self.lower(owner[0]), name) if owner else self.name(name)

    def index(self, node: Syntax) -> Node:
        parts = self.lower_children(node)
        return (
            Subscript(node.start_byte, *parts) if len(parts) == 2 else Other(node.start_byte, parts)
        )

    def binary(self, node: Syntax) -> Node:
        parts = self.tokens(node)
        if len(parts) != 3:
            return Other(node.start_byte, self.lower_children(node))
        left, sign, right = self.lower(parts[0]), self.source.text(parts[1]), self.lower(parts[2])
        return self.operation_of(node.start_byte, sign, left, right)

    def unary(self, node: Syntax) -> Node:
        at, sign, value = node.start_byte, self.source.text(node.children[0]), self.inner(node)
        if sign == "-" and isinstance(value, Integer) and value.end == node.end_byte:
            return Integer(at, value.end, -value.value)
        match sign:
            case "-":
                return Operation(at, "-", implied(0), value)
            case "~":
                return Operation(at, "-", implied(-1), value)
            case "!" | "not":
                return fails(at, value)

        is_step = sign in ("++", "--") or node.children[-1].type in ("++", "--")
        return assign(at, value, Other(at)) if is_step else value

    def assignment(self, node: Syntax) -> Assign:
        """`x = 1` and `x += 1`, where x is declared elsewhere."""
        parts = self.tokens(node)
        at, target, value = node.start_byte, self.lower(parts[0]), self.lower(parts[-1])
        if len(parts) == 3 and (sign := self.source.text(parts[1]).removesuffix("=").strip("?")):
            value = self.operation_of(at, sign, target, value)
        return assign(at, target, value)

    def conditional(self, node: Syntax) -> Node:
        """The children are a condition, a consequence and perhaps an alternative."""
        at, parts = node.start_byte, self.lower_children(node)
        return if_else(at, *parts) if len(parts) in (2, 3) else Other(at, parts)

    def clauses(self, node: Syntax) -> Node:
        """An `if` whose `elif` and `else` clauses stand side by side."""
        others, cases = node.children_by_field_name("alternative"), []
        for clause in (node, *others):
            test = self.optional(clause, "condition")
            body = [
                child for child in self.children(clause)[test is not None :] if child not in others
            ]
            cases.append(Case(test, grouped(clause.start_byte, self.lower_all(body))))
        return Choice(node.start_byte, tuple(cases))

    def cases(self, node: Syntax) -> Node:
        """C's `switch`."""
        arms = []
        for clause in self.listed(node, "body"):
            parts, labels = self.lower_children(clause), len(clause.children_by_field_name("value"))
            arms.append((parts[:labels], parts[labels:]))
        return switch(node.start_byte, self.first(node), arms)

    def counting(self, node: Syntax) -> Node:
        """C's `for`."""
        body = node.children_by_field_name("body")
        head = self.lower_all(child for child in self.children(node) if child not in body)
        return counting_loop(node.start_byte, head, grouped(node.start_byte, self.lower_all(body)))

    def repeating(self, node: Syntax) -> Node:
        """`while` and `loop`."""
        return repeated(node.start_byte, (), self.block(node))

    def block(self, node: Syntax) -> Node:
        return Block(node.start_byte, self.lower_children(node))

    def attempt(self, node: Syntax) -> Node:
        """`try`. An `else` goes on from the body."""
        at, parts = node.start_byte, self.children(node)
        handlers = [part for part in parts if _HANDLER.search(part.type)]
        final = [part for part in parts if _FINAL.search(part.type)]
        body = self.lower_all(part for part in parts if part not in (*handlers, *final))
        return Attempt(
            at, grouped(at, body), self.lower_all(handlers), Block(at, self.lower_all(final))
        )

    def jump(self, node: Syntax) -> Node:
        at, given = node.start_byte, self.lower_children(node)
        return Other(at, (*given, Jump(at))) if given else Jump(at)

    def labelled(self, node: Syntax) -> Node:
        return Labelled(node.start_byte, self.inner(node))

    def thrown(self, node: Syntax) -> Node:
        at = node.start_byte
        return Block(at, (*self.lower_children(node), Return(at, None)))

    def items(self, node: Syntax) -> Node:
        """A list or a pattern. A hole, as in `[, second]` or `(_, second)`, keeps its place."""
        found, previous = list[Node](), ""
        for token in self.tokens(node):
            if token.is_named:
                found.append(self.lower(token))
            elif token.type == "_" or (token.type == "," and previous in ("(", "[", ",")):
                found.append(Name(token.start_byte, "_"))
            previous = token.type
        return Items(node.start_byte, tuple(found))

    def pair(self, node: Syntax) -> Node:
        """`key: value`, where the key is a word that is meant as it is written."""
        key, *rest = self.children(node)
        return Pair(node.start_byte, self.string(key), self.lower(rest[-1] if rest else key))

    def entry(self, node: Syntax) -> Node:
        """`key: value`, where the key is an expression."""
        parts = self.lower_children(node)
        return Pair(node.start_byte, *parts) if len(parts) == 2 else Other(node.start_byte, parts)

    def spread(self, node: Syntax) -> Node:
        return Spread(node.start_byte, self.inner(node))

    def returned(self, node: Syntax) -> Node:
        return Return(node.start_byte, self.inner(node))
