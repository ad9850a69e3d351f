"""Constant arithmetic for every language. It is respelled as Python and parsed; nothing is run."""

import ast
import operator
import re
from collections.abc import Callable
from functools import cache
from typing import Any

POINTER_SIZE = "POINTER_SIZE_"
FLAG = "flag"
"""`flag('name')` stands for a cfg option or a preprocessor symbol."""
LITERAL = re.compile(
    r"(?<![\w.$])(0[xX][\da-fA-F_]+|0[bBoO][0-7_]+|\d(?:[\d_]|'\d)*)"
    r"(?:[uUlLzn]{1,3}|[ui](?:8|16|32|64|size))?(?!\w|\.\d)"
)

_MAX_BITS = 64
_INTEGER_TYPE = (
    r"(?:(?:std::|C\.|ctypes\.)?(?:c_|C)?(?:[uU]?[iI]nt(?:8|16|32|64|[pP]tr)?(?:_t)?|u?long|size_t"
    r"|unsigned(?: int| long)?|nu?int|BigInt|Number|unchecked|Slot|@intCast|@intFromEnum"
    r"|(?:Ort|ONNX)\w+|[A-Z]\w*(?:Type|Level|Mode|Code|Slot)))"
)
_POINTER_TYPE = r"[^()]{0,40}(?:\*|[pP]tr|[pP]ointer|void_p|usize|size_t|nint)"
_RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (
            rf"[\w.:@]*(?i:size_?of)(?:\({_POINTER_TYPE}(?:[^()]|\([^()]*\))*\)"
            rf"|(?:::)?<{_POINTER_TYPE}[^()]*\(\))|[\w.]*(?:ADDRESS|POINTER|PTR)\.byteSize\(\)"
            r"|[\w.:]*(?:IntPtr\.Size|Pointer\.size|Native\.POINTER_SIZE|SIZEOF_VOIDP)",
            POINTER_SIZE,
        ),
        (
            r"[\w.]*(?:Long\.(?:SIZE_)?BYTES|JAVA_LONG\.byteSize\(\))|sizeof\((?:long|u?int64_t)\)",
            "8",
        ),
        (r"\s+as\s+[\w:]+|\.to[A-Z]\w*\(\)|\.(?:value|into\(\))(?!\w)|static_cast<[\w: ]+>", ""),
        (rf"\({_INTEGER_TYPE}\)(?=\s*[-\w(])|(?<![\w.]){_INTEGER_TYPE}(?=\()", ""),
        # A field that is named after its position.
        (r"^[\w.]+\.(?:fn|func|slot)_?(\d+)$", r"\1"),
        (r"@as\(\w+,", "("),
        (r"\bshl\b", "<<"),
        (r"::", "."),
        (r"\$", "_"),
    )
]
_UNARY: dict[type, Callable[[int], int]] = {
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
    ast.Not: operator.not_,
}
_BINARY: dict[type, Callable[[Any, Any], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
    ast.FloorDiv: operator.floordiv,
    ast.BitOr: operator.or_,
    ast.BitAnd: operator.and_,
    ast.LShift: lambda value, count: value << min(count, _MAX_BITS + 1),
    ast.RShift: operator.rshift,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}

Names = Callable[[str, str], int | None]
"""Gives the value of a name, from the name and its qualifier."""


def evaluate(expression: str | None, names: Names) -> int | None:
    if not expression:
        return None
    if expression.isdecimal() and len(expression) < 19 and expression[0] != "0":
        return int(expression)
    try:
        tree = _parsed(expression)
        return _value(tree, names) if tree else None
    except (ValueError, ZeroDivisionError, RecursionError):
        return None


def respelled(expression: str) -> str:
    """Drop the casts and suffixes that no two languages spell alike."""
    for pattern, replacement in _RESPELLINGS:
        expression = pattern.sub(replacement, expression)
    return LITERAL.sub(_digits, expression).strip()


def _digits(literal: re.Match[str]) -> str:
    digits = literal[1].replace("_", "").replace("'", "")
    return f"0o{digits}" if digits.isdecimal() and digits[0] == "0" and len(digits) > 1 else digits


@cache
def _parsed(expression: str) -> ast.expr | None:
    has_list = "," in expression and not any(word in expression for word in (FLAG, "@as"))
    if has_list or '"' in expression or "{" in expression:
        return None
    # Python warns of some text that it parses, such as a string's unknown escape or `1if`.
    if re.search(r"\\|\b\d[\d.]*[aefino]", text := respelled(expression)):
        return None
    try:
        return ast.parse(f"({text})", mode="eval").body
    except (SyntaxError, ValueError, MemoryError):
        return None


def _value(node: ast.expr, names: Names) -> int:
    value: int | None = None
    match node:
        case ast.Constant(value=int(number)) if not isinstance(number, bool):
            value = number
        case ast.Name(id=name):
            value = names(name, "")
        case ast.Attribute(value=ast.Name(id=owner) | ast.Attribute(attr=owner), attr=name):
            value = names(name, owner)
        case ast.Call(func=ast.Name(id="flag"), args=[ast.Constant(value=str(name))]):
            value = names(name, FLAG)
        case ast.Call(func=ast.Name(id="all" | "any" as test), args=terms):
            value = (all if test == "all" else any)([_value(term, names) for term in terms])
        case ast.BoolOp(op=sign, values=terms):
            value = (all if type(sign) is ast.And else any)([_value(term, names) for term in terms])
        case ast.UnaryOp(op=sign, operand=operand):
            value = _UNARY[type(sign)](_value(operand, names))
        case (
            ast.BinOp(left=left, op=sign, right=right)
            | ast.Compare(left=left, ops=[sign], comparators=[right])
        ) if type(sign) in _BINARY:
            value = _BINARY[type(sign)](_value(left, names), _value(right, names))
    if value is None or value.bit_length() > _MAX_BITS:
        raise ValueError("not a constant")
    return int(value)
