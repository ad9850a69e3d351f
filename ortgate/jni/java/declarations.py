"""Finding the classes that Java source declares. A file is parsed only once it is needed."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import tree_sitter_java
from tree_sitter import Node

from ortgate.bindings.source_file import SourceFile, blanked
from ortgate.errors import CannotCheck
from ortgate.files import read_bytes, refuse_utf16
from ortgate.jni.java.class_names import Imports
from ortgate.jni.java.jdk import Jdk
from ortgate.jni.java.model import package_of
from ortgate.jni.java.nodes import children, error_outside, is_inside
from ortgate.place import Place

_KINDS = ("class", "interface", "enum", "record", "annotation_type")
_TYPE_DECLARATIONS = tuple(f"{kind}_declaration" for kind in _KINDS)
_CODE = ("block", "constructor_body")
_LOCAL = (*_CODE, "object_creation_expression", "enum_constant")
_IMPORT_WORDS = ("import", "static")
_KEPT_TREES = 64

_PACKAGE = re.compile(r"(?:\s+|//.*|/\*(?s:.*?)\*/|@file:.*)*+package\s+([\w$.`\t ]+)")
_TYPE_NAME = re.compile(r"(?:class|interface|enum|record)\s+([\w$]+)")
_NATIVE = re.compile(rb"native(?<!\wnative)(?:\s*(?:/[/*]|@)|[\s<][^;=]{1,400}?\()")
_MODULE_IMPORT = re.compile(rb"import\s+module\s+(\w[\w.\s]*);")
_LETTER_ESCAPE = re.compile(
    rb"\\u+(?!00[0-7])((?:[0-9a-fA-F]{4})(?:\\u[dD][c-fC-F][0-9a-fA-F]{2})?)"
)


class File(NamedTuple):
    source: SourceFile
    imports: Imports
    is_complete: bool


class Declaration(NamedTuple):
    name: str
    node: Node
    file: File
    outer: "Declaration | None"

    def body(self) -> Iterator[Node]:
        body = self.node.child_by_field_name("body")
        for child in body.named_children if body else ():
            yield from child.named_children if child.type == "enum_body_declarations" else [child]


def _unescaped(data: bytes) -> bytes:
    """Java allows a Unicode escape in a name, and the grammar does not."""

    def letter(match: re.Match[bytes]) -> bytes:
        text = bytes.fromhex(match[1].replace(b"\\u", b"").decode()).decode("utf-16-be", "replace")
        return text.encode() if text.isalnum() else match[0]

    return _LETTER_ESCAPE.sub(letter, data)


def package_in(path: str, data: bytes) -> str:
    """Return the package of a Java, Kotlin, Scala or Groovy file."""
    refuse_utf16(path, data)
    match = _PACKAGE.match(data.decode("utf-8-sig", "replace"))
    return re.sub(r"[`\s]", "", match[1]).replace(".", "/") if match else ""


class JavaFiles:
    def __init__(self, jdk: Jdk | None) -> None:
        self._jdk = jdk
        self.with_natives: list[str] = []
        self.local_natives: dict[Place, str] = {}
        """The native methods of anonymous and local classes, in the files parsed so far."""
        self._packages: dict[str, str] = {}
        self._candidates: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._names: dict[str, list[str]] = {}
        # A tree takes far more memory than its source, so few are kept.
        self._declared_in = lru_cache(_KEPT_TREES)(self._read_declarations)

    def add(self, path: str) -> str:
        """Index a file, and return its package."""
        data = _unescaped(read_bytes(path))
        package = self._packages[path] = package_in(path, data)
        stem = os.path.splitext(os.path.basename(path))[0]
        for name in {stem, *_TYPE_NAME.findall(data.decode(errors="replace"))}:
            self._candidates[package, name.partition("$")[0]].append(path)
        if _NATIVE.search(data):
            self.with_natives.append(path)
        return package

    def _declaring(self, name: str) -> list[str]:
        outermost = name.rpartition("/")[2].partition("$")[0]
        paths = self._candidates.get((package_of(name), outermost), ())
        return [path for path in paths if name in self.names_in(path)]

    def declares(self, name: str) -> bool:
        return bool(self._declaring(name))

    def named(self, name: str) -> list[Declaration]:
        declared = (
            declaration for path in self._declaring(name) for declaration in self._declared_in(path)
        )
        return [declaration for declaration in declared if declaration.name == name]

    def names_in(self, path: str) -> list[str]:
        if path not in self._names:
            self._names[path] = [declaration.name for declaration in self._declared_in(path)]
        return self._names[path]

    def names(self) -> list[str]:
        return [name for path in self._packages for name in self.names_in(path)]

    def _read_declarations(self, path: str) -> list[Declaration]:
        file = self._parse(path)
        self.local_natives.update(_local_natives(file.source))
        prefix = file.imports.package and f"{file.imports.package}/"
        return list(_declarations(iter(file.source.root.named_children), prefix, file, None))

    def _parse(self, path: str) -> File:
        source = SourceFile(path, _unescaped(read_bytes(path)), tree_sitter_java.language())
        module_imports = _module_imports(source)
        if module_imports:
            # The grammar is older than Java 25's `import module java.base;`.
            source = source.rewritten(
                blanked(source.data, (match.span() for match in module_imports))
            )
        imported = (source.text(node) for node in children(source.root, "import_declaration"))
        words = (re.findall(r"[\w$]+|\*", text) for text in imported)
        names = [
            parts
            for line in words
            if (parts := [word for word in line if word not in _IMPORT_WORDS])
        ]
        error = error_outside(source.root, _CODE)
        if error and path in self.with_natives:
            line = source.place(error).line
            raise CannotCheck(f"{path}:{line}: cannot parse this Java; correct it, or give the jar")
        wildcards = [parts[:-1] for parts in names if parts[-1] == "*"]
        wildcards.append(["java", "lang"])
        for match in module_imports:
            module = b"".join(match[1].split()).decode()
            packages = self._jdk.imported_packages(module) if self._jdk else []
            wildcards += [package.split("/") for package in packages]
        imports = Imports(self._packages[path], {parts[-1]: parts for parts in names}, wildcards)
        uses_lombok = any(parts[0] == "lombok" for parts in names)
        return File(source, imports, is_complete=not error and not uses_lombok)


def _module_imports(source: SourceFile) -> list[re.Match[bytes]]:
    """Return the module imports that are not inside a comment or a string."""
    return [
        match
        for match in _MODULE_IMPORT.finditer(source.data)
        if (node := source.root.descendant_for_byte_range(match.start(), match.start() + 1))
        and source.text(node) == "import"
    ]


def _declarations(
    nodes: Iterator[Node], prefix: str, file: File, outer: Declaration | None
) -> Iterator[Declaration]:
    for node in nodes:
        if node.type in _TYPE_DECLARATIONS:
            found = Declaration(prefix + file.source.field(node, "name"), node, file, outer)
            yield found
            yield from _declarations(found.body(), f"{found.name}$", file, found)


def _local_natives(source: SourceFile) -> Iterator[tuple[Place, str]]:
    """Yield the native methods of anonymous and local classes, which only javac can name."""
    for match in _NATIVE.finditer(source.data):
        node = source.root.descendant_for_byte_range(match.start(), match.start() + 1)
        method = node.parent.parent if node and node.parent else None
        if node and node.type == "native" and method:
            # Java 25 puts a method that stands outside any class into one of its own.
            is_top_level = method.parent == source.root
            if is_top_level or is_inside(method, _LOCAL):
                yield source.place(node), source.field(method, "name")
