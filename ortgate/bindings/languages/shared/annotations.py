"""Slots that a declaration carries for reflection: `[OrtSlot(9)]`, `@slot(9)`, Go's `slot:"9"`."""

import re
from collections.abc import Iterator

from tree_sitter import Node as Syntax

from ortgate.bindings.names import SLOT_WORDS, words
from ortgate.bindings.nodes import Assign, Integer, Name, Node
from ortgate.bindings.source_file import SourceFile, descendants

_ANNOTATION = re.compile(rb'[\[@`](\w+)(?:\((?:\w+ ?[=:] ?)?|:")(\d+)[)",]')
_NAMES = ("identifier", "field_identifier", "property_identifier")


def annotated(source: SourceFile) -> Iterator[Node]:
    """Each becomes a constant, named after both the annotation and the declaration."""
    for found in _ANNOTATION.finditer(source.data):
        label = found[1].decode()
        if label == "FieldOffset" or SLOT_WORDS.isdisjoint(words(label)):
            continue
        if name := _declared(source.root.descendant_for_byte_range(*found.span(2))):
            number = Integer(found.start(2), found.end(2), int(found[2]))
            yield Assign(found.start(), Name(found.start(), f"{label}_{source.text(name)}"), number)


def _declared(node: Syntax | None) -> Syntax | None:
    """The name of the innermost declaration around a node."""
    while node and not node.type.endswith(("_declaration", "_definition", "comment")):
        node = node.parent
    if node is None or node.type.endswith("comment"):
        return None
    inner = node.child_by_field_name("definition") or node
    if name := inner.child_by_field_name("name"):
        return name
    variable = next(descendants(inner, "variable_declarator"), None) or next(
        descendants(inner, "variable_declaration"), inner
    )
    return next((child for child in variable.named_children if child.type in _NAMES), None)
