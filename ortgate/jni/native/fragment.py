"""Preprocessed tokens, parsed by the C or C++ grammar."""

from collections.abc import Sequence
from importlib import import_module
from itertools import groupby
from operator import itemgetter

from tree_sitter import Node

from ortgate.bindings.syntax import Source
from ortgate.jni.native.outline import Symbol
from ortgate.jni.native.tokens import Line, Token


class Fragment(Source):
    """Statements, or with `is_value` an initializer, in a function of their own."""

    def __init__(self, symbol: Symbol, tokens: Sequence[Token], is_value: bool = False) -> None:
        rows = [(line, [text for text, _ in row]) for line, row in groupby(tokens, itemgetter(1))]
        self._lines = [symbol.line, *(line for line, _ in rows), symbol.line]
        code = "\n".join(" ".join(texts) for _, texts in rows)
        wrapped = f"void f() {{ {'int x =' if is_value else ''}\n{code}\n; }}"
        grammar = import_module("tree_sitter_c" if symbol.unit.is_c else "tree_sitter_cpp")
        super().__init__(symbol.line.place.path, wrapped.encode(), grammar.language())

    def line(self, node: Node) -> Line:
        return self._lines[node.start_point[0]]

    def following(self, node: Node, size: int) -> bytes:
        return self.data[node.end_byte : node.end_byte + size]
