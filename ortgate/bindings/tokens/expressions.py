"""Numbers, names, calls and subscripts, in the spellings that most languages share."""

import re
from collections.abc import Callable, Sequence
from itertools import islice

from ortgate.bindings import nodes
from ortgate.bindings.languages.shared.constructs import is_class
from ortgate.bindings.nodes import NOWHERE, Node, last_name
from ortgate.bindings.tokens.outline import Item, flat

_LITERAL = re.compile(
    r"(?:0x|\$|&h|#x|16#)(?P<hex>[\da-f_]{1,40})#?(?:'?[iul]\w*)?|0b(?P<binary>[01_]{1,100})"
    r"|(?P<decimal>\d[\d_]{0,30})(?:'?[iulny]\w*|(?<=_)\w+|[%&])?"
)
_BASES = {"hex": 16, "binary": 2, "decimal": 10}
_LOOSEST_FIRST = (
    {"==": "=="},
    dict.fromkeys(("<<", "shl", "lsl"), "<<"),
    {"+": "+", "-": "-"},
    {"*": "*"},
)
_MEMBER_SIGNS = (".", "->", "::", "$.", "%")
# Marks that only unwrap, dereference or quote: `api!`, `api^`, `&env`, `$slot`.
_IDLE_MARKS = frozenset("!?^&$@*#'`")
_CAST = re.compile(r"(?i)c?_?u?(?:int|long|size)\w*|cardinal|ord")
_POINTER_SIZE = re.compile(r"(?i)(?=.*(?:size|stride)).*(?:ptr|pointer|address|void)")
# Longer runs are not worth reading as one expression, and would nest too deeply.
_MAX_ITEMS = 60
# Enough for `MemoryLayout<UnsafeRawPointer?>.stride`.
_MAX_SIZE_TOKENS = 8
_UNSURE_READ = "its language is read by tokens, which do not show what an index counts"


def integer(literal: str) -> int | None:
    found = _LITERAL.fullmatch(literal.lower())
    if found is None or found.lastgroup is None:
        return None
    return int(found[found.lastgroup].replace("_", "") or "0", _BASES[found.lastgroup])


class Expressions:
    def __init__(self, inside: Callable[[Item], Sequence[Node]]) -> None:
        """`inside` lowers the phrases between a pair of brackets."""
        self._inside = inside

    def lower(self, items: Sequence[Item]) -> Node:
        if not items:
            return nodes.Other(NOWHERE)
        at = items[0].token.at
        if len(items) > _MAX_ITEMS:
            return nodes.Other(at, tuple(self._atom(item) for item in items if item.inner))
        for signs in _LOOSEST_FIRST:
            for cut in range(len(items) - 2, 0, -1):
                if items[cut].text in signs and _ends_operand(items[cut - 1]):
                    return self._operation(signs[items[cut].text], items[:cut], items[cut + 1 :])
        if items[0].text == "-" and len(items) > 1:
            value = self.lower(items[1:])
            if isinstance(value, nodes.Integer):
                return nodes.Integer(at, value.end, -value.value)
            return nodes.Operation(at, "-", nodes.Integer(at, at, 0), value)
        return self._juxtaposed(items)

    def _operation(self, sign: str, left: Sequence[Item], right: Sequence[Item]) -> Node:
        one, other = self.lower(left), self.lower(right)
        if sign == "+":
            one = one if isinstance(one, nodes.Integer) else _unsure_table(one)
        return nodes.Operation(one.at, sign, one, other)

    def _juxtaposed(self, items: Sequence[Item]) -> Node:
        """`slot 9`, `try load(api)` and `x as T` are all taken for calls."""
        at, tokens = items[0].token.at, list(islice(flat(items), _MAX_SIZE_TOKENS + 1))
        has_number = any(token.kind == "number" for token in tokens)
        is_plain = 1 < len(tokens) <= _MAX_SIZE_TOKENS and not has_number
        if is_plain and _POINTER_SIZE.match(" ".join(token.text for token in tokens)):
            return nodes.SizeOf(at, nodes.ScalarType(NOWHERE, "ptr"))
        match self._operands(items):
            case []:
                return nodes.Other(at)
            case [only] | [only, nodes.Name(name="as"), *_]:
                return only
            case [nodes.Name() | nodes.Attribute() as callee, *arguments]:
                return _call(callee, arguments)
            case operands:
                return nodes.Other(at, tuple(operands))

    def _operands(self, items: Sequence[Item]) -> list[Node]:
        found: list[Node] = []
        is_open = is_member = False
        for item in _without_type_arguments(items):
            token = item.token
            if item.text in _IDLE_MARKS and token.kind == "mark":
                continue
            if is_member and token.kind == "name":
                is_cast = type(found[-1]) is nodes.Integer  # `7.cint`
                found[-1] = (
                    found[-1] if is_cast else nodes.Attribute(token.at, found[-1], token.text)
                )
            elif is_open and item.text in ("(", "[") and type(found[-1]) is not nodes.Integer:
                found[-1] = self._applied(found[-1], item)
            elif token.kind != "mark" or item.inner is not None:
                found.append(self._atom(item))
            is_member = is_open and item.text in _MEMBER_SIGNS
            is_open = _ends_operand(item)
        return found

    def _applied(self, owner: Node, bracket: Item) -> Node:
        parts = self._inside(bracket)
        if bracket.text == "(":
            return _call(owner, parts)
        if len(parts) != 1:
            return owner if not parts else nodes.Other(owner.at, (owner, *parts))
        if is_class(owner) and isinstance(parts[0], (nodes.Name, nodes.Subscript)):
            return owner  # `CArray[Pointer]` is a type.
        is_key = isinstance(parts[0], nodes.Text)
        return nodes.Subscript(owner.at, owner if is_key else _unsure_table(owner), parts[0])

    def _atom(self, item: Item) -> Node:
        token = item.token
        if item.inner is not None:
            parts = self._inside(item)
            is_grouping = item.text == "(" and len(parts) == 1 and type(parts[0]) is not nodes.Pair
            return parts[0] if is_grouping else nodes.Items(token.at, tuple(parts))
        if token.kind == "number" and (value := integer(token.text)) is not None:
            return nodes.Integer(token.at, token.at + len(token.text), value)
        if token.kind == "quoted":
            return nodes.Text(token.at, token.text)
        return nodes.Name(token.at, token.text) if token.kind == "name" else nodes.Other(token.at)


def _without_type_arguments(items: Sequence[Item]) -> Sequence[Item]:
    """`cast<Fn>(entry)` is read as `cast(entry)`."""
    texts = [item.text for item in items]
    end = next((at for at in range(len(texts)) if texts[at : at + 2] == [">", "("]), 0)
    return [*items[: texts.index("<")], *items[end + 1 :]] if "<" in texts[:end] else items


def _unsure_table(value: Node) -> Node:
    return nodes.Guess(value.at, value, _UNSURE_READ)


def _call(callee: Node, arguments: Sequence[Node]) -> Node:
    if len(arguments) == 1 and _CAST.fullmatch(last_name(callee)):
        return arguments[0]
    return nodes.Call(callee.at, callee, tuple(arguments))


def _ends_operand(item: Item) -> bool:
    return item.token.kind != "mark" or item.inner is not None or item.text in ("!", "?", "^")
