"""Parsing a bundle piece by piece. A tree of minified code takes 65 times its size in memory."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator

from tree_sitter import Language, Parser, Range
from tree_sitter import Node as Syntax

from ortgate.bindings.languages.shared.bulk import AbridgedFile
from ortgate.bindings.source_file import SourceFile, Span, blanked

MIN_BUNDLE_BYTES = 1 << 20
# Each round parses a further share of the file, and leaves out the bodies that end in it.
_ROUNDS = 4
# A shorter body is not worth a parse of its own.
_MIN_BODY_BYTES = 256
_FUNCTIONS = ("function_declaration", "function_expression", "arrow_function", "method_definition")


class Bundle(AbridgedFile):
    """A file whose `root` has `{}` for the bodies of functions. They are parsed when asked for.

    A body with a syntax error stays in the root, so that the error is still reported.
    """

    def __init__(self, source: SourceFile, grammar: object) -> None:
        vars(self).update(vars(source))
        self._language = Language(grammar)
        self._left_out: list[Span] = []
        self._parts: dict[Span, SourceFile] = {}
        for ended in range(1, _ROUNDS + 1):
            end = len(self.data) * ended // _ROUNDS
            self._left_out = _outermost([*self._left_out, *_bodies(self._outline(end))])
        self.root = self._outline(len(self.data))

    def _outline(self, end: int) -> Syntax:
        return Parser(self._language).parse(blanked(self.data[:end], self._left_out)).root_node

    def statements_of(self, body: Syntax) -> Syntax | None:
        """A tree of what stands in a function's body, if that was left out."""
        inside = body.start_byte + 1, body.end_byte - 1
        return self._part(inside).root if self._left_out_at(inside[0]) == inside else None

    def _left_out_at(self, offset: int) -> Span | None:
        before = bisect_right(self._left_out, offset, key=lambda span: span[0])
        is_inside = before and offset < self._left_out[before - 1][1]
        return self._left_out[before - 1] if is_inside else None

    def _part(self, span: Span) -> SourceFile:
        if span not in self._parts:
            parser = Parser(self._language, included_ranges=[Range((0, 0), (0, 0), *span)])
            self._parts[span] = SourceFile.rewritten(self, self.data)
            self._parts[span].root = parser.parse(self.data).root_node
        return self._parts[span]

    def _comment_at(self, offset: int) -> Span | None:
        span = self._left_out_at(offset)
        return self._part(span)._comment_at(offset) if span else super()._comment_at(offset)

    def is_in_string(self, start: int, end: int) -> bool:
        span = self._left_out_at(start)
        return (
            self._part(span).is_in_string(start, end) if span else super().is_in_string(start, end)
        )


def _bodies(root: Syntax) -> Iterator[Span]:
    """What stands between the braces of each outermost function that was parsed without error."""
    pending = [root]
    while pending:
        node = pending.pop()
        body = node.child_by_field_name("body") if node.type in _FUNCTIONS else None
        if body and body.type == "statement_block" and not node.has_error:
            if body.end_byte - body.start_byte >= _MIN_BODY_BYTES:
                yield body.start_byte + 1, body.end_byte - 1
        elif node.end_byte - node.start_byte >= _MIN_BODY_BYTES:
            pending += node.named_children


def _outermost(spans: Iterable[Span]) -> list[Span]:
    kept: list[Span] = []
    for span in sorted(spans):
        if not kept or span[0] >= kept[-1][1]:
            kept.append(span)
    return kept
