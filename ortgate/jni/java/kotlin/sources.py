"""All the Kotlin files that were given. A package is parsed only once it is needed."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Protocol

from ortgate.files import read_bytes
from ortgate.jni.java.class_names import Classes
from ortgate.jni.java.declarations import package_in
from ortgate.jni.java.kotlin import members
from ortgate.jni.java.kotlin.syntax import KotlinClass, KotlinFile
from ortgate.jni.java.kotlin.types import Alias
from ortgate.jni.java.model import JavaClass, JavaMember, package_of
from ortgate.jni.java.nodes import is_inside
from ortgate.place import Place

_EXTERNAL = re.compile(rb"\bexternal\b(?=[\w\s]{1,400}?\b(?:fun|get|set)\b)")
_FUNCTION_NAME = re.compile(rb"[\w\s]{1,80}?\bfun\b[^(]{0,200}?(\w+)`?\s*\(")
_LOCAL = ("function_body", "block", "lambda_literal", "object_literal", "enum_entry")
_TEXT = ("line_comment", "block_comment", "string_content")


class _Classpath(Classes, Protocol):
    def find_compiled(self, name: str) -> list[JavaClass]: ...


class KotlinSources:
    def __init__(self, classes: _Classpath) -> None:
        self._classes = classes
        self._paths: dict[str, list[str]] = defaultdict(list)
        self._with_externals: dict[str, str] = {}
        """The package of each file that has the keyword."""
        self._parsed = cache(KotlinFile)
        self._declared_in = cache(self._index)
        self._aliases_in = cache(self._aliases)

    def add(self, path: str) -> str:
        """Index a file, and return its package."""
        data = read_bytes(path)
        package = package_in(path, data)
        self._paths[package].append(path)
        if b"external" in data:
            self._with_externals[path] = package
        return package

    def _files(self, package: str) -> list[KotlinFile]:
        return [self._parsed(path, package) for path in self._paths.get(package, ())]

    def _index(self, package: str) -> dict[str, list[KotlinClass]]:
        found = defaultdict(list)
        for file in self._files(package):
            for declared in file.classes:
                found[declared.name].append(declared)
        return found

    def _aliases(self, package: str) -> dict[str, Alias]:
        files = reversed(self._files(package))
        return {name: Alias(file, node) for file in files for name, node in file.aliases.items()}

    def _named(self, name: str) -> list[KotlinClass]:
        return self._declared_in(package_of(name)).get(name, [])

    def declares(self, name: str) -> bool:
        return bool(self._named(name))

    def load(self, name: str) -> list[JavaClass]:
        return [members.compile_class(self, declared) for declared in self._named(name)]

    def parents(self, name: str) -> tuple[str, ...]:
        return members.parents(self, self._named(name)[0])

    def names(self) -> list[str]:
        return [name for package in self._paths for name in self._declared_in(package)]

    def may_hide(self, name: str) -> bool:
        """Whether kotlinc may make a class of this name, or a syntax error may hide one."""
        outermost, *nested = name.split("$")
        # Such as `A$run$1`, `A$run$Local` and `Listener$DefaultImpls`.
        is_made_up = any(not part[:1].isupper() or part == "DefaultImpls" for part in nested)
        if is_made_up and self.declares(outermost):
            return True
        return not all(file.is_complete for file in self._files(package_of(name)))

    def is_read_whole(self, name: str) -> bool:
        return all(declared.file.is_complete for declared in self._named(name))

    def natives(self) -> Iterator[JavaMember]:
        for path, package in self._with_externals.items():
            file = self._parsed(path, package)
            # After a syntax error, a function may seem to be in another class than its own.
            for declared in file.classes if file.is_complete else ():
                compiled = members.compile_class(self, declared)
                yield from (member for member in compiled.members if member.native_at)

    def unread_natives(self) -> Iterator[tuple[Place, str]]:
        """Yield each `external` that `natives` passes over, with the name of its function."""
        for path, package in self._with_externals.items():
            file = self._parsed(path, package)
            source = file.source
            for match in _EXTERNAL.finditer(source.data):
                node = source.root.named_descendant_for_byte_range(*match.span())
                if (
                    node
                    and node.type not in _TEXT
                    and (not file.is_complete or is_inside(node, _LOCAL))
                ):
                    named = _FUNCTION_NAME.match(source.data, match.end())
                    name = named[1].decode() if named else "An external declaration"
                    yield source.place_at(match.start()), name

    # What the types of a declaration ask for:

    def exists(self, name: str) -> bool:
        return self._classes.exists(name)

    def ancestry(self, name: str) -> list[str]:
        return self._classes.ancestry(name)

    def alias(self, name: str) -> Alias | None:
        return self._aliases_in(package_of(name)).get(name)

    def may_be_value_class(self, name: str) -> bool:
        if declared := self._named(name):
            return any(
                kotlin_class.modifiers.words & {"value", "inline"} for kotlin_class in declared
            )
        compiled = self._classes.find_compiled(name)
        return any(member.name == "box-impl" for copy in compiled for member in copy.members)
