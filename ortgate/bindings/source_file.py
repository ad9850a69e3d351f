"""A parsed source file: its bytes, its syntax tree, and places in it."""

import codecs
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property

from tree_sitter import Language, Node, Parser

from ortgate.files import refuse_utf16
from ortgate.place import MAX_SHOWN_BYTES, Place

Span = tuple[int, int]

_COMMENT_OPENER = re.compile(rb"//|/\*|#|--|\{-|\*")
_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


class SourceFile:
    def __init__(self, path: str, data: bytes, grammar: object) -> None:
        refuse_utf16(path, data)
        self.path = path
        body = data.removeprefix(codecs.BOM_UTF8)
        self._skipped = len(data) - len(body)
        if b"\n" not in body:
            body = body.replace(b"\r", b"\n")
        if not body.isascii():
            # Each byte that is not UTF-8 becomes one "?", so that offsets stay those of the file.
            body = body.decode(errors="surrogateescape").encode(errors="replace")
        self.written = body
        self.data = body
        """What the grammar sees. It is as long as what was written."""
        self._grammar = grammar

    @cached_property
    def root(self) -> Node:
        return Parser(Language(self._grammar)).parse(self.data).root_node

    def rewritten(self, data: bytes, grammar: object = None) -> "SourceFile":
        """Parse other text of the same length. Places still show the file."""
        other = object.__new__(SourceFile)
        vars(other).update(vars(self), data=data, _grammar=grammar or self._grammar)
        vars(other).pop("root", None)
        return other

    def text(self, node: Node | None) -> str:
        return self.data[node.start_byte : node.end_byte].decode(errors="replace") if node else ""

    def field(self, node: Node, name: str) -> str:
        return self.text(node.child_by_field_name(name))

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer(b"\n", self.written))]

    def line_of(self, offset: int) -> int:
        """Lines count from 1."""
        return bisect_right(self._line_starts, offset)

    def line_span(self, line: int) -> Span:
        starts = self._line_starts
        return starts[line - 1], starts[line] - 1 if line < len(starts) else len(self.written)

    def place(self, node: Node, is_literal: bool = False) -> Place:
        return self.place_at(node.start_byte, node.end_byte if is_literal else None)

    def place_at(self, offset: int, literal_end: int | None = None) -> Place:
        line = self.line_of(offset)
        line_start, end = self.line_span(line)
        start = max(line_start, offset - MAX_SHOWN_BYTES // 2)
        shown = self.written[start : min(end, start + MAX_SHOWN_BYTES)].decode(errors="ignore")
        before = len(self.written[start:offset].decode(errors="ignore"))
        column = len(self.written[line_start:offset].decode(errors="ignore")) + 1
        span = (offset + self._skipped, literal_end + self._skipped) if literal_end else None
        skipped = column - 1 - before
        return Place(self.path, line, shown.rstrip(), span, column=column, skipped=skipped)

    def comments_in(self, start: int, end: int) -> Iterator[Span]:
        """The comments that open between two offsets, or that go on there after a `*`."""
        while opener := _COMMENT_OPENER.search(self.written, start, end):
            start = opener.end()
            if span := self._comment_at(opener.start()):
                yield span
                start = span[1]

    def _comment_at(self, offset: int) -> Span | None:
        node = self.root.descendant_for_byte_range(offset, offset + 1)
        while node and node.parent and "comment" in node.parent.type:
            node = node.parent
        if node and ("comment" in node.type or node.type == "haddock"):
            return node.start_byte, node.end_byte
        # The grammar of C leaves a line comment inside the text of a `#define`.
        if node and node.type == "preproc_arg" and self.data.startswith(b"//", offset):
            return offset, node.end_byte
        return None

    def is_in_string(self, start: int, end: int) -> bool:
        node = self.root.descendant_for_byte_range(start, end)
        kinds = ("string", "heredoc", "template")
        return node is not None and any(kind in node.type for kind in kinds)

    def is_in_comment(self, offset: int) -> bool:
        return self._comment_at(offset) is not None

    def syntax_errors(self, below: Node | None = None) -> Iterator[Node]:
        pending = [top] if (top := below or self.root).has_error else []
        while pending:
            node = pending.pop()
            if node.is_error or node.is_missing:
                yield node
            else:
                pending += [child for child in reversed(node.children) if child.has_error]


def blanked(data: bytes, spans: Iterable[Span]) -> bytes:
    """Turn spans into spaces, so that every other offset and line stays as it is."""
    text = bytearray(data)
    for start, end in spans:
        text[start:end] = data[start:end].translate(_BLANKS)
    return bytes(text)


def only(data: bytes, spans: Iterable[Span]) -> bytes:
    """Blank all but these spans, which are in order."""
    edges = [0, *(edge for span in spans for edge in span), len(data)]
    return blanked(data, zip(edges[::2], edges[1::2], strict=True))


def descendants(node: Node, *types: str) -> Iterator[Node]:
    """Yield the outermost nodes of these types below a node, in source order."""
    pending = node.named_children[::-1]
    while pending:
        current = pending.pop()
        if current.type in types:
            yield current
        else:
            pending += current.named_children[::-1]
