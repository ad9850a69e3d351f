"""C that is parsed apart from its file, such as a macro's body, and then moved to its place."""

from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate
from typing import Any

from ortgate.bindings.nodes import Function, Integer, Node
from ortgate.preprocessor.macros import Tokens
from ortgate.preprocessor.tokens import spaced, texts_of


def mapped(node: Any, change: Callable[[Any], Any]) -> Any:
    """Rebuild a tree from its leaves up."""
    if isinstance(node, Function):
        return change(node)
    if not isinstance(node, tuple):
        return node
    parts = [mapped(part, change) for part in node]
    return change(type(node)(*parts)) if hasattr(node, "_fields") else tuple(parts)


def placed(node: Node, at: int) -> Node:
    """Move a tree that was parsed from other text to one offset of the file."""

    def change(part: Any) -> Any:
        if isinstance(part, Integer):
            return Integer(at, at, part.value)
        return part._replace(at=at) if "at" in getattr(part, "_fields", ()) else part

    moved: Node = mapped(node, change)
    return moved


class Snippet:
    """Tokens of the file `written`, as text in a wrapping such as `x=%b;` that makes it parse."""

    def __init__(self, written: bytes, tokens: Tokens[int], wrapping: bytes) -> None:
        pieces = [piece.encode() for piece in spaced(texts_of(tokens))]
        self.text = wrapping % b"".join(pieces)
        self._written, self._tokens = written, tokens
        self._starts = list(accumulate(map(len, pieces[:-1]), initial=wrapping.index(b"%")))

    def moved(self, node: Node) -> Node:
        """Give each part of a tree that was lowered from `text` the offset of its first token."""
        moved: Node = mapped(node, self._moved_part)
        return moved

    def _offset(self, at: int) -> int:
        return self._tokens[max(bisect_right(self._starts, at) - 1, 0)][1]

    def _moved_part(self, part: Any) -> Any:
        if getattr(part, "at", -1) < 0:
            return part
        at = self._offset(part.at)
        if isinstance(part, Integer):
            # A number that was pasted together is written nowhere, so it cannot be fixed.
            literal = self.text[part.at : part.end]
            is_written = self._written.startswith(literal, at) and at + len(literal) == self._end(
                part.end
            )
            return Integer(at, at + len(literal) * is_written, part.value)
        if not isinstance(part, Function):
            return part._replace(at=at)
        # It has no text of its own in the file, so the search always follows it.
        return Function(
            at,
            at,
            part.name,
            mapped(tuple(part.parameters), self._moved_part),
            lambda: self.moved(part.body),
            result=part.result and self.moved(part.result),
            type_parameters=part.type_parameters,
            receiver=part.receiver,
            owner=part.owner,
            role=part.role,
        )

    def _end(self, end: int) -> int:
        text, offset = self._tokens[max(bisect_right(self._starts, end - 1) - 1, 0)]
        return offset + len(text)
