"""Constant arithmetic for every language. Readers spell an expression as Python; nothing is run."""

import ast
import operator
from collections.abc import Callable, Mapping

_MAX_BITS = 64
_UNARY: dict[type, Callable[[int], int]] = {
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
}
_BINARY: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.BitOr: operator.or_,
    ast.BitAnd: operator.and_,
    ast.LShift: lambda value, count: value << min(count, _MAX_BITS + 1),
    ast.RShift: operator.rshift,
}


class Evaluator:
    """Evaluates expressions that may name each other, in any order."""

    def __init__(self, definitions: Mapping[str, str | None]) -> None:
        self._definitions = definitions
        self._values: dict[str, int | None] = {}

    def evaluate(self, expression: str | None) -> int | None:
        try:
            return self._node(ast.parse(expression, mode="eval").body) if expression else None
        except (SyntaxError, ValueError, ZeroDivisionError, RecursionError, MemoryError):
            return None

    def _node(self, node: ast.expr) -> int:
        value = None
        match node:
            case ast.Constant(value=int(number)):
                value = number
            case ast.Name(id=name):
                if name not in self._values:
                    self._values[name] = None  # A cycle ends here.
                    self._values[name] = self.evaluate(self._definitions.get(name))
                value = self._values[name]
            case ast.UnaryOp(op=sign, operand=operand) if type(sign) in _UNARY:
                value = _UNARY[type(sign)](self._node(operand))
            case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _BINARY:
                value = _BINARY[type(sign)](self._node(left), self._node(right))
        if value is None or value.bit_length() > _MAX_BITS:
            raise ValueError("not a constant")
        return value
