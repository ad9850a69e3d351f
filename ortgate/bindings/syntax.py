"""A parsed source file. Language readers reach tree-sitter only through this."""

import codecs
from collections.abc import Iterator

from tree_sitter import Language, Node, Parser

from ortgate.bindings.facts import Unparsed
from ortgate.files import refuse_utf16
from ortgate.place import MAX_SHOWN_BYTES, Place


class Source:
    def __init__(self, path: str, data: bytes, grammar: object) -> None:
        refuse_utf16(path, data)
        self.path = path
        body = data.removeprefix(codecs.BOM_UTF8)
        self._skipped = len(data) - len(body)
        # Each byte that is not UTF-8 becomes one "?", so that offsets stay those of the file.
        self.data = body.decode(errors="surrogateescape").encode(errors="replace")
        self.root = Parser(Language(grammar)).parse(self.data).root_node

    def text(self, node: Node | None) -> str:
        return self.data[node.start_byte : node.end_byte].decode() if node else ""

    def field(self, node: Node, name: str) -> str:
        return self.text(node.child_by_field_name(name))

    def place(self, node: Node, is_literal: bool = False) -> Place:
        row, column = node.start_point
        start = node.start_byte - min(column, MAX_SHOWN_BYTES // 2)
        line = self.data[start : start + MAX_SHOWN_BYTES].partition(b"\n")[0]
        span = (node.start_byte + self._skipped, node.end_byte + self._skipped)
        text = line.decode(errors="replace").rstrip()
        return Place(self.path, row + 1, text, span if is_literal else None)

    def syntax_errors(self) -> Iterator[Unparsed]:
        pending = [self.root] if self.root.has_error else []
        while pending:
            node = pending.pop()
            if node.is_error or node.is_missing:
                place = self.place(node)
                yield Unparsed(f"{place.text}\n{self.text(node)}", place)
            else:
                pending += [child for child in reversed(node.children) if child.has_error]


def descendants(node: Node, *types: str) -> Iterator[Node]:
    """Yield the outermost nodes of these types below a node, in source order."""
    pending = node.named_children[::-1]
    while pending:
        current = pending.pop()
        if current.type in types:
            yield current
        else:
            pending += current.named_children[::-1]
