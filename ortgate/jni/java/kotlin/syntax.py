"""One Kotlin file: its imports, its classes, and the modifiers of its declarations."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

import tree_sitter_kotlin
from tree_sitter import Node

from ortgate.bindings.source_file import SourceFile
from ortgate.files import read_bytes
from ortgate.jni.java.class_names import Imports
from ortgate.jni.java.kotlin.annotations import Annotations, strip_annotations
from ortgate.jni.java.nodes import children, error_outside

CALLABLES = ("function_declaration", "property_declaration")

_CLASSES = ("class_declaration", "object_declaration", "companion_object")
_CODE = ("function_body", "block", "lambda_literal", "value_arguments")
_DECLARATIONS = (
    *CALLABLES,
    *_CLASSES,
    *("secondary_constructor", "anonymous_initializer", "enum_entry", "type_alias"),
    *("package_header", "import", "shebang"),
)
# The grammar wants a line end or a semicolon after the last member of `class A { fun f() }`.
_SPACE_BEFORE_BRACE = re.compile(rb"(?<=[^\s{;]) (?=})")


class Modifiers(NamedTuple):
    words: frozenset[str]
    annotations: Annotations


class KotlinFile:
    def __init__(self, path: str, package: str) -> None:
        # The grammar needs the last line to end.
        source = SourceFile(path, read_bytes(path) + b"\n", tree_sitter_kotlin.language())
        self._annotations = strip_annotations(source.data)
        source = source.rewritten(self._annotations.data)
        if source.root.has_error:
            source = source.rewritten(_SPACE_BEFORE_BRACE.sub(b";", source.data))
        self.source = source
        self.prefix = package and f"{package}/"
        self.imports = Imports(package, {}, [])
        for node in children(source.root, "import"):
            parts = self.parts(children(node, "qualified_identifier", "identifier")[0])
            if any(child.type == "*" for child in node.children):
                self.imports.wildcards.append(parts)
            else:
                self.imports.single[self.parts(node)[-1]] = parts
        self.aliases = {
            self.prefix + self.name(node): node for node in children(source.root, "type_alias")
        }
        self.classes = [*self._classes(source.root, None), *self._file_class()]
        is_parsed = not error_outside(source.root, _CODE)
        is_parsed = is_parsed and all(node.type in _DECLARATIONS for node in children(source.root))
        groups = (self._annotations.of_file, *self._annotations.before.values())
        names = (
            value for group in groups for key, value in group.items() if key.endswith("JvmName")
        )
        self.is_complete = is_parsed and all(names)
        """False after a syntax error, or where @JvmName is given a constant and not a string."""

    def name(self, node: Node) -> str:
        return next(
            (self.source.text(child).strip("`") for child in children(node, "identifier")), ""
        )

    def parts(self, node: Node) -> list[str]:
        """Return the parts of a dotted name, without any type arguments."""
        found = [node] if node.type == "identifier" else []
        for child in children(node, "identifier", "qualified_identifier"):
            found += children(child, "identifier") or [child]
        return [self.source.text(identifier).strip("`") for identifier in found]

    def modifiers(self, node: Node) -> Modifiers:
        if node.parent is None:
            return Modifiers(frozenset(), self._annotations.of_file)
        listed = [modifier for group in children(node, "modifiers") for modifier in children(group)]
        rest = [
            child for child in node.children if child.type != "modifiers" and not child.is_extra
        ]
        annotations: Annotations = {}
        for token in (*listed, *rest[:1]):
            annotations |= self._annotations.before.get(token.start_byte, {})
        # Keywords such as `interface` and `var` tell as much as a modifier does.
        keywords = (child.type for child in rest if not child.is_named)
        return Modifiers(frozenset((*map(self.source.text, listed), *keywords)), annotations)

    def _classes(self, node: Node, outer: "KotlinClass | None") -> Iterator["KotlinClass"]:
        for child in (member for member in body_of(node) if member.type in _CLASSES):
            modifiers = self.modifiers(child)
            if "expect" not in modifiers.words:
                prefix = f"{outer.name}$" if outer else self.prefix
                name = prefix + (self.name(child) or "Companion")
                found = KotlinClass(name, child, self, outer, modifiers)
                yield found
                yield from self._classes(child, found)

    def _file_class(self) -> Iterator["KotlinClass"]:
        """Top-level functions and properties of `utils.kt` go into the class `UtilsKt`."""
        root = self.source.root
        if children(root, *CALLABLES):
            modifiers = self.modifiers(root)
            stem = re.sub(r"\W", "_", os.path.splitext(os.path.basename(self.source.path))[0])
            stem = f"_{stem}" if stem[:1].isdigit() else stem[:1].upper() + stem[1:]
            name = modifiers.annotations.get("JvmName") or f"{stem}Kt"
            if "JvmMultifileClass" in modifiers.annotations:
                yield KotlinClass(self.prefix + name, root, self, None, modifiers, is_facade=True)
                name += f"__{stem}Kt"
            yield KotlinClass(self.prefix + name, root, self, None, modifiers)


class KotlinClass(NamedTuple):
    name: str
    node: Node
    file: KotlinFile
    outer: "KotlinClass | None"
    modifiers: Modifiers
    is_facade: bool = False
    """With @JvmMultifileClass, one class forwards to a class for each file."""

    @property
    def is_file(self) -> bool:
        return self.node.parent is None

    @property
    def is_interface(self) -> bool:
        return not self.modifiers.words.isdisjoint(("interface", "annotation"))


def body_of(node: Node) -> list[Node]:
    bodies = [node] if node.parent is None else children(node, "class_body", "enum_class_body")
    return [member for body in bodies for member in children(body)]
