"""Reading the small pieces of a tree: text, comments, types and numbers."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from tree_sitter import Node

from ortgate.bindings.arithmetic import LITERAL, respelled
from ortgate.bindings.facts import Alias, Constant, Facts, Signature, Type
from ortgate.bindings.pins import UNKNOWN_TYPE
from ortgate.bindings.spelling import (
    last_name,
)
from ortgate.bindings.syntax import Source
from ortgate.place import Place

MAX_PIECE_BYTES = 4000
"""Longer source than this is no number and no type."""

_PRODUCT = re.compile(r"\(?([\w.]+) ?\* ?([\w.]+)\)?")
_PLAIN = re.compile(r"[(+ ]*(-?)[( ]*\d\w*[) ]*")


def types(**spellings: str) -> dict[str, str]:
    """`types(i32="int Int32")` maps each of a language's names to the type."""
    return {name: spelled for spelled, names in spellings.items() for name in names.split()}


class Context(NamedTuple):
    scope: str = ""
    """The enclosing class, namespace or object."""
    target: str = ""
    """The name that the enclosing expression is given to."""
    statement: int = 0
    """The byte at which that name is given."""
    function: Node | None = None
    gate: str = ""
    around: tuple[str, ...] = ()
    """The types and other operands of the enclosing call or cast."""


class Pieces:
    COMMENT = re.compile(r"//.*|/\*(?s:.*?)\*/")
    COMMENT_START = rb"//|/\*"
    TYPES: Mapping[str, str] = {}
    POINTER = re.compile(r"\*")
    POINTEE: re.Pattern[str] | None = None
    """Matches a pointer to a plain name, which is its last group."""
    ARRAY: re.Pattern[str] | None = None
    """Has the groups `element` and `length`."""
    MAKES_FUNCTION_TYPE: re.Pattern[str] | None = None
    """Finds a function type that is written as an expression."""

    def __init__(self, file: Source) -> None:
        self.file = self.source = file
        self.facts = Facts()
        self._types: dict[str, Type] = {}
        comment = b"(?:%b)" % self.COMMENT_START
        self._trailing = re.compile(rb"[^\n=]{0,200}?%b((?:[^\n*]|\*(?!/)){0,300})" % comment)
        self._above = re.compile(rb"[ \t]*%b(.*)" % comment)

    def between(self, start: int, end: int) -> str:
        """Source on one line, without its comments."""
        if end - start > MAX_PIECE_BYTES:
            return ""
        text = self.source.data[start:end].decode(errors="replace")
        return text if text.isalnum() else " ".join(self.COMMENT.sub(" ", text).split())

    def text(self, node: Node | None) -> str:
        return self.between(node.start_byte, node.end_byte) if node else ""

    def part(self, node: Node, field: str) -> str:
        return self.text(node.child_by_field_name(field))

    def comment_on(self, node: Node, end: int) -> str:
        """The comment that ends the line, or else the one on the line above."""
        data = self.source.data
        line = node.start_byte - node.start_point[1]
        above = data.rfind(b"\n", max(0, line - 400), max(0, line - 1)) + 1
        found = self._trailing.match(data, end) or self._above.match(data, above, line)
        return found[1].decode(errors="replace") if found else ""

    def name_of(self, node: Node) -> str:
        return last_name(self.part(node, "name"))

    def signature(self, text: str) -> Signature | None:
        """Read a function type, if that is what the text spells."""
        return None

    def type_of(self, text: str) -> Type:
        if text not in self._types:
            self._types[text] = self.signature(text) or self.plain_type(text)
        return self._types[text]

    def plain_type(self, text: str) -> str:
        if pointer := self.POINTEE and self.POINTEE.fullmatch(text):
            name = last_name(pointer[pointer.lastindex or 0])
            pointee = self.TYPES.get(name)
            return "str" if pointee == "i8" else "ptr" if pointee else f"*{name}"
        if self.POINTER.search(text):
            return "ptr"
        name = last_name(text)
        is_name = re.fullmatch(r"""["']?[\w.:$?]+["']?""", text)
        return self.TYPES.get(name, f"@{name}") if name and is_name else UNKNOWN_TYPE

    def function(
        self, result: str, parameters: Iterable[str], stdcall: bool | None = None
    ) -> Signature:
        """An empty result stands for void."""
        spelled = [self.type_of(text) if text else "void" for text in (result, *parameters)]
        returned, *taken = (each if isinstance(each, str) else "ptr" for each in spelled)
        return Signature(returned, () if taken == ["void"] else tuple(taken), stdcall)

    def add_constant(self, name: str, value: Sequence[Node], context: Context) -> None:
        self.facts.constants.append(self.constant(name, value, context))

    def constant(self, name: str, value: Sequence[Node], context: Context) -> Constant:
        """`value` is the nodes of one expression."""
        start, end = value[0].start_byte, value[-1].end_byte
        text = self.expression(self.between(start, end))
        place, factor = self.number_place(value[0], end, text)
        return Constant(
            name,
            text or None,
            place,
            context.scope,
            self.comment_on(value[0], end),
            "local" if context.function else "written",
            context.gate,
            factor,
        )

    def expression(self, text: str) -> str:
        """Respell whatever `arithmetic.py` would not understand."""
        return text

    def number_place(self, first: Node, end: int, text: str) -> tuple[Place, str | None]:
        """Find the literal that spells a number; of a product, also return that factor."""
        start = first.start_byte
        if text.isdecimal() and len(text) == first.end_byte - start:
            return self.source.place(first, is_literal=True), None
        place = self.source.place(first)
        written = self.source.data[start : min(end, start + 100)].decode("latin-1")
        literals = list(LITERAL.finditer(written)) if 0 < len(text) < 100 else []
        bare = respelled(text) if literals else ""
        # Eight and four are the widths of a pointer, unless the other factor is one.
        factors = [each for each in literals if each[1] not in ("4", "8")]
        if not factors and (len(literals) == 2 or re.search(r"(?i)size|bytes|ptr", text)):
            factors = sorted(literals, key=lambda each: each[1])[:1]
        if (plain := _PLAIN.fullmatch(bare)) and len(literals) == 1:
            left, right = literals[0].span()
            left, factor = written.rfind("-", 0, left) if plain[1] else left, None
        elif _PRODUCT.fullmatch(bare) and len(factors) == 1:
            (left, right), factor = factors[0].span(), factors[0][0]
        else:
            return place, None
        return place._replace(span=self.source.span(start + left, start + right)), factor

    def add_alias(
        self, name: str, meaning: Type, node: Node, context: Context, place: Place | None = None
    ) -> None:
        place = place or self.source.place(node)
        self.facts.aliases.append(Alias(name, meaning, place, context.scope, context.gate))
