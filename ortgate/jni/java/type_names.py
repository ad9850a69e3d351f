"""Turning a type, as Java source spells it, into its erased descriptor."""

from collections.abc import Iterator

from tree_sitter import Node

from ortgate.jni.descriptors import CODES, OBJECT, UNRESOLVED
from ortgate.jni.java.class_names import Classes, class_named
from ortgate.jni.java.declarations import Declaration
from ortgate.jni.java.nodes import children

_NOT_PART_OF_NAME = ("type_arguments", "annotation", "marker_annotation")


class VisibleNames:
    """The names that are visible in one class, or in one of its methods."""

    def __init__(self, classes: Classes, owner: Declaration, method: Node | None = None) -> None:
        self._classes = classes
        self._owner = owner
        self._method = method
        self._text = owner.file.source.text
        self._descriptors = dict(CODES)

    def inside(self, method: Node) -> "VisibleNames":
        is_generic = method.child_by_field_name("type_parameters")
        return VisibleNames(self._classes, self._owner, method) if is_generic else self

    def descriptor(self, node: Node | None, erasing: tuple[str, ...] = ()) -> str:
        """`erasing` holds the type variables whose bounds are being followed."""
        if node is None:
            return f"L{UNRESOLVED};"
        text = self._text(node)
        if erasing or text not in self._descriptors:
            found = self._descriptor(node, erasing)
            return found if erasing else self._descriptors.setdefault(text, found)
        return self._descriptors[text]

    def _descriptor(self, node: Node, erasing: tuple[str, ...]) -> str:
        if node.type == "array_type":
            return self.dimensions(node) + self.descriptor(node.child_by_field_name("element"))
        if node.type == "annotated_type":
            return self.descriptor(children(node)[-1], erasing)
        parts = tuple(self._parts(node)) or ("",)
        if len(parts) == 1 and parts[0] not in erasing and (variable := self._variable(parts[0])):
            bounds = [
                written for bound in children(variable, "type_bound") for written in children(bound)
            ]
            return self.descriptor(bounds[0], (*erasing, parts[0])) if bounds else f"L{OBJECT};"
        enclosing = [declaration.name for declaration in self._enclosing()]
        name = class_named(self._classes, parts, enclosing, self._owner.file.imports)
        return f"L{name or UNRESOLVED + parts[-1]};"

    def dimensions(self, node: Node) -> str:
        brackets = node.child_by_field_name("dimensions")
        return "[" * self._text(brackets).count("[") if brackets else ""

    def _parts(self, node: Node) -> Iterator[str]:
        if node.type == "type_identifier":
            yield self._text(node)
        for child in children(node):
            if child.type not in _NOT_PART_OF_NAME:
                yield from self._parts(child)

    def _enclosing(self) -> Iterator[Declaration]:
        current: Declaration | None = self._owner
        while current:
            yield current
            current = current.outer

    def _variable(self, name: str) -> Node | None:
        for node in (self._method, *(declaration.node for declaration in self._enclosing())):
            for variable in children(node and node.child_by_field_name("type_parameters")):
                if name in map(self._text, children(variable, "type_identifier")):
                    return variable
        return None
