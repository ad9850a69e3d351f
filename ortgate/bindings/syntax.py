"""A parsed source file. Language readers reach tree-sitter only through this."""

import codecs
from collections.abc import Iterator, Sequence
from functools import cached_property

from tree_sitter import Language, Node, Parser, Range

from ortgate.bindings.facts import Unparsed
from ortgate.files import refuse_utf16
from ortgate.place import MAX_SHOWN_BYTES, Place


class Source:
    def __init__(self, path: str, data: bytes, grammar: object) -> None:
        refuse_utf16(path, data)
        self.path = path
        body = data.removeprefix(codecs.BOM_UTF8)
        self._skipped = len(data) - len(body)
        if b"\n" not in body:
            body = body.replace(b"\r", b"\n")
        # Each byte that is not UTF-8 becomes one "?", so that offsets stay those of the file.
        self.data = body.decode(errors="surrogateescape").encode(errors="replace")
        self._shown = self._parsed = self.data
        self._grammar = grammar
        self._ranges: list[Range] | None = None

    @cached_property
    def root(self) -> Node:
        parser = Parser(Language(self._grammar), included_ranges=self._ranges)
        return parser.parse(self._parsed).root_node

    @property
    def is_partial(self) -> bool:
        return self._ranges is not None

    def rewritten(
        self,
        data: bytes,
        grammar: object = None,
        spans: Sequence[tuple[int, int]] = (),
        parsed: bytes | None = None,
    ) -> "Source":
        """Parse other text of the same length, or only some spans; places still show the file.

        `parsed` is what the grammar sees, where that is less than what `text` should give.
        """
        other = object.__new__(Source)
        vars(other).update(
            vars(self), data=data, _parsed=parsed or data, _grammar=grammar or self._grammar
        )
        vars(other).pop("root", None)
        other._ranges = [*_ranges(data, spans)] or None
        return other

    def text(self, node: Node | None) -> str:
        return self.data[node.start_byte : node.end_byte].decode(errors="replace") if node else ""

    def field(self, node: Node, name: str) -> str:
        return self.text(node.child_by_field_name(name))

    def place(self, node: Node, is_literal: bool = False) -> Place:
        row, column = node.start_point
        span = self.span(node.start_byte, node.end_byte) if is_literal else None
        return self._place(row, column, node.start_byte, span)

    def place_at(self, row: int, offset: int) -> Place:
        earliest = max(0, offset - MAX_SHOWN_BYTES)
        column = offset - max(self.data.rfind(b"\n", earliest, offset) + 1, earliest)
        return self._place(row, column, offset, None)

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Where parsed bytes lie in the file."""
        return start + self._skipped, end + self._skipped

    def _place(self, row: int, column: int, offset: int, span: tuple[int, int] | None) -> Place:
        start = offset - min(column, MAX_SHOWN_BYTES // 2)
        line = self._shown[start : start + MAX_SHOWN_BYTES].partition(b"\n")[0]
        return Place(self.path, row + 1, line.decode(errors="replace").rstrip(), span)

    def syntax_errors(self, below: Node | None = None) -> Iterator[Unparsed]:
        pending = [top] if (top := below or self.root).has_error else []
        while pending:
            node = pending.pop()
            if node.is_error or node.is_missing:
                place = self.place(node)
                yield Unparsed(f"{place.text}\n{self.text(node)}", place)
            else:
                pending += [child for child in reversed(node.children) if child.has_error]


def _ranges(data: bytes, spans: Sequence[tuple[int, int]]) -> Iterator[Range]:
    row = passed = 0
    for span in spans:
        points = []
        for offset in span:
            row += data.count(b"\n", passed, offset)
            passed = offset
            points.append((row, offset - data.rfind(b"\n", 0, offset) - 1))
        yield Range(points[0], points[1], *span)


def descendants(node: Node, *types: str) -> Iterator[Node]:
    """Yield the outermost nodes of these types below a node, in source order."""
    pending = node.named_children[::-1]
    while pending:
        current = pending.pop()
        if current.type in types:
            yield current
        else:
            pending += current.named_children[::-1]
