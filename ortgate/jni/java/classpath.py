"""All the classes that the user gave, with the JDK behind them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING

from ortgate.files import read_bytes
from ortgate.jni.descriptors import OBJECT, UNRESOLVED, is_method
from ortgate.jni.java import source_class
from ortgate.jni.java.class_file import read_class
from ortgate.jni.java.declarations import JavaFiles, package_in
from ortgate.jni.java.jdk import Jdk
from ortgate.jni.java.model import JavaClass, JavaMember, is_platform_class, package_of
from ortgate.place import Place

if TYPE_CHECKING:
    from ortgate.jni.java.kotlin.sources import KotlinSources

APPLICATIONS = (".apk", ".aab")
ARCHIVES = (".jar", ".aar", *APPLICATIONS)
SOURCES = (".java", ".kt")
COMPILED = (".class", ".dex")
OTHER_LANGUAGES = (".scala", ".groovy")
SUFFIXES = (*SOURCES, *COMPILED, *ARCHIVES, *OTHER_LANGUAGES)

# Android loads `classes2.dex` from an APK, and `base/dex/classes2.dex` from a bundle, but no asset.
_APPLICATION_DEX = re.compile(r"!/(?:[^/]+/dex/)?classes\d*\.dex")
_LOCAL_CLASS = re.compile(r"\$\d")


class Classpath:
    def __init__(self, jdk: Jdk | None) -> None:
        self.jdk = jdk
        self.applications: list[str] = []
        """The APKs and AABs. Each holds all the classes that Android itself does not bring."""
        self.has_dex = False
        self._java = JavaFiles(jdk)
        self._kotlin: KotlinSources | None = None
        self._source_paths: list[str] = []
        self._compiled: dict[str, list[Callable[[], JavaClass]]] = defaultdict(list)
        self._compiled_natives: list[JavaMember] = []
        self._whole_packages: set[str] = set()
        self._unread_packages: set[str] = set()
        self._given: dict[str, bool] = {}
        self._classes: dict[str, JavaClass | None] = {}
        self._parents: dict[str, tuple[str, ...]] = {}

    def add(self, path: str, is_alone: bool) -> None:
        """Add a file. One that was named alone says nothing about the rest of its package."""
        lower = path.lower()
        if lower.endswith(ARCHIVES):
            self._add_archive(path)
        elif lower.endswith(OTHER_LANGUAGES):
            self._unread_packages.add(package_in(path, read_bytes(path)))
        elif lower.endswith(".dex"):
            self._add_dex(path, read_bytes(path))
        else:
            is_source = lower.endswith(SOURCES)
            package = (
                self._add_source(path) if is_source else self._add_class(path, read_bytes(path))
            )
            if not is_alone:
                self._whole_packages.add(package)

    def _add_source(self, path: str) -> str:
        self._source_paths.append(path)
        if path.lower().endswith(".java"):
            return self._java.add(path)
        from ortgate.jni.java.kotlin.sources import KotlinSources

        self._kotlin = self._kotlin or KotlinSources(self)
        return self._kotlin.add(path)

    def _add_archive(self, path: str) -> None:
        from ortgate.libraries.archive_contents import members

        is_application = path.lower().endswith(APPLICATIONS)
        self.applications += [path] * is_application
        for entry in members(path, COMPILED):
            name = entry.path
            if is_application and not _APPLICATION_DEX.fullmatch(name.removeprefix(path)):
                continue
            if name.lower().endswith(".dex"):
                self._add_dex(name, entry.read())
            else:
                self._whole_packages.add(self._add_class(name, entry.read()))

    def _add_class(self, path: str, data: bytes) -> str:
        return self._add_compiled(partial(read_class, path, data))

    def _add_dex(self, path: str, data: bytes) -> None:
        from ortgate.jni.java.dex_file import DexFile

        self.has_dex = True
        dex = DexFile(path, data)
        for name in dex.classes:
            self._whole_packages.add(self._add_compiled(partial(dex.read_class, name)))

    def _add_compiled(self, read: Callable[..., JavaClass]) -> str:
        """Note a class's native methods, and leave the rest until it is asked for."""
        found = read(only_natives=True)
        self._compiled[found.name].append(read)
        self._compiled_natives += [
            member for member in found.members if is_method(member.descriptor)
        ]
        return package_of(found.name)

    @cached_property
    def natives(self) -> list[JavaMember]:
        names = (name for path in self._java.with_natives for name in self._java.names_in(path))
        members = (member for found in map(self.find, names) if found for member in found.members)
        written = [member for member in members if member.native_at and member.native_at.line]
        written += self._kotlin.natives() if self._kotlin else ()
        distinct = {method.key: method for method in (*self._compiled_natives, *written)}
        return list(distinct.values())

    @property
    def unread_natives(self) -> dict[Place, str]:
        """The native methods that `natives` lacks, as the name of their class is not known."""
        return self._java.local_natives | dict(
            self._kotlin.unread_natives() if self._kotlin else ()
        )

    def is_given(self, name: str) -> bool:
        if name not in self._given:
            is_written = self._java.declares(name) or (self._kotlin and self._kotlin.declares(name))
            self._given[name] = name in self._compiled or bool(is_written)
        return self._given[name]

    def is_in_source(self, method_name: str) -> bool:
        """Whether any source file declares or calls a method of this name."""
        use = re.compile(rb"\b%s\s*\(" % re.escape(method_name.encode(errors="replace")))
        return any(use.search(read_bytes(path)) for path in self._source_paths)

    def is_jdk(self, name: str) -> bool:
        in_jdk = self.jdk is not None and self.jdk.has_package(package_of(name))
        return (in_jdk or name.startswith("java/")) and not self.is_given(name)

    def exists(self, name: str) -> bool:
        return self.is_given(name) or self.find(name) is not None

    def is_absent(self, name: str) -> bool:
        """Whether a class is known not to exist. It may be neither found nor absent."""
        if self.exists(name) or name.startswith(UNRESOLVED):
            return False
        if outer := self.find(name.partition("$")[0]):
            return outer.is_complete and not (outer.is_source and self.may_be_unread(name))
        if self.is_jdk(name):
            return self.jdk is not None
        is_all_given = self.applications and not is_platform_class(name)
        is_all_given = is_all_given or package_of(name) in self._whole_packages
        return bool(is_all_given) and not self.may_be_unread(name)

    def may_be_unread(self, name: str) -> bool:
        """Whether a class could be in source that was not read, or be local to a method."""
        outermost = name.partition("$")[0]
        if self._java.declares(outermost):
            is_hidden = bool(_LOCAL_CLASS.search(name))
        else:
            is_hidden = package_of(name) in self._unread_packages
            is_hidden = is_hidden or bool(self._kotlin and self._kotlin.may_hide(name))
        return is_hidden and not self.exists(name)

    def may_have_unread_natives(self, name: str) -> bool:
        is_partial = self._kotlin is not None and not self._kotlin.is_read_whole(name)
        return is_partial or self.may_be_unread(name)

    def find(self, name: str) -> JavaClass | None:
        if name not in self._classes:
            self._classes[name] = self._load(name)
        return self._classes[name]

    def find_compiled(self, name: str) -> list[JavaClass]:
        return [read() for read in self._compiled.get(name, ())]

    def _load(self, name: str) -> JavaClass | None:
        copies = [
            source_class.compile_class(self, declaration) for declaration in self._java.named(name)
        ]
        copies += self._kotlin.load(name) if self._kotlin else ()
        copies += self.find_compiled(name)
        if not copies:
            return self.jdk.find(name) if self.jdk else None
        # Copies are variants for several platforms, and the glue may be meant for any of them.
        return copies[0]._replace(
            members=tuple(member for copy in copies for member in copy.members),
            is_complete=all(copy.is_complete for copy in copies),
        )

    def ancestry(self, name: str) -> list[str]:
        """Return a class and all above it, nearest first."""
        found = [name]
        for current in found:
            found += [parent for parent in self._parents_of(current) if parent not in found]
        return found

    def _parents_of(self, name: str) -> tuple[str, ...]:
        if name not in self._parents:
            # Resolving `extends B` searches this class's ancestors for a B, which must not recurse.
            self._parents[name] = ()
            if loaded := self._classes.get(name):
                self._parents[name] = loaded.parents
            elif declared := self._java.named(name):
                self._parents[name] = source_class.parents(self, declared[0])
            elif self._kotlin and self._kotlin.declares(name):
                self._parents[name] = self._kotlin.parents(name)
            elif name.startswith("["):
                self._parents[name] = (OBJECT,)
            elif found := self.find(name):
                self._parents[name] = found.parents
        return self._parents[name]

    @cached_property
    def names(self) -> list[str]:
        kotlin = self._kotlin.names() if self._kotlin else ()
        return [*self._compiled, *self._java.names(), *kotlin]

    def subclasses(self, name: str) -> Iterator[str]:
        return (other for other in self.names if name in self.ancestry(other)[1:])
