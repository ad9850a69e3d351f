"""What a built library exports for the JVM."""

import re
from collections.abc import Iterator
from typing import IO, NamedTuple

from ortgate.errors import CannotCheck
from ortgate.files import opened
from ortgate.jni.java.classpath import APPLICATIONS, ARCHIVES
from ortgate.jni.java.model import JavaMember
from ortgate.jni.mangling import PREFIX
from ortgate.libraries.binaries import MAX_BINARY_BYTES, format_of, read_loadable
from ortgate.libraries.formats.model import whole

SUFFIXES = (".so", ".dll", ".dylib", ".jnilib")
VERSIONED = re.compile(r"\.so(?:\.\d+)+$")

_APPLICATION_LIBRARY = re.compile(r"!/(?:[^/]+/)?lib/[^/]+/[^/]+")
_STDCALL = re.compile(r"_?((?:Java|JNI)_\w+)@\d+")
_MSVC = re.compile(r"\?(Java_\w+)@.*")


class Library(NamedTuple):
    path: str
    system: str
    architecture: str
    exports: frozenset[str]
    cpp_exports: dict[str, str]
    """C++-mangled exports, by the name in the source."""
    data: bytes
    """Kept only if the library can call RegisterNatives before any of its methods is linked."""

    def may_register(self, method: JavaMember) -> bool:
        """Whether the library holds the strings that RegisterNatives would need for a method."""
        name, descriptor = (
            f"{text}\0".encode(errors="replace") for text in (method.name, method.descriptor)
        )
        # A descriptor with a class in it may be put together at run time.
        if not self.data or (b";" not in descriptor and descriptor not in self.data):
            return False
        if method.may_have_suffix and method.name.encode(errors="replace") in self.data:
            return True
        in_exports = sum(export.endswith(method.name) for export in self.exports)
        # A linker may store "add" as the end of another string. An export such as `Java_A_add`
        # accounts for two such endings: one in the dynamic symbol table, and one in the full one.
        return b"\0" + name in self.data or self.data.count(name) > 2 * in_exports


def read_libraries(path: str) -> Iterator[Library]:
    """Read a library, or those in an archive."""
    if not path.lower().endswith(ARCHIVES):
        with opened(path, MAX_BINARY_BYTES) as file:
            yield from _slices(path, file)
        return
    from ortgate.libraries.archive_contents import members

    is_application = path.lower().endswith(APPLICATIONS)
    for entry in members(path, SUFFIXES):
        # Applications call other files `.so` too, as Android then unpacks them.
        is_installed = _APPLICATION_LIBRARY.fullmatch(entry.path.removeprefix(path))
        if not is_application or (is_installed and format_of(entry.start)):
            with entry.on_disk() as file:
                yield from _slices(entry.path, file)


def _slices(path: str, file: IO[bytes]) -> Iterator[Library]:
    for binary in read_loadable(path, file):
        if binary.is_truncated or binary.kind == "object file":
            problem = "is truncated" if binary.is_truncated else "is an object file"
            raise CannotCheck(f"{path} {problem}; give the whole linked library")
        names = set(map(_undecorated, binary.exports))
        exports = frozenset(name for name in names if name.startswith(PREFIX))
        mangled = {plain: name for name in names if (plain := _cpp_name(name))}
        can_register = any(name.startswith("JNI_OnLoad") for name in names) or any(
            re.search("(?i)register|init", name) for name in exports
        )
        yield Library(
            path,
            binary.system,
            binary.architecture,
            exports,
            mangled,
            whole(file).peek(binary.start, binary.size) if can_register else b"",
        )


def _undecorated(export: str) -> str:
    """On 32-bit Windows, JNICALL adds the size of the arguments to a name."""
    match = _STDCALL.fullmatch(export)
    return match[1] if match else export


def _cpp_name(export: str) -> str | None:
    """Return the name of a function, also in a namespace, from its Itanium or MSVC mangling."""
    if match := _MSVC.fullmatch(export):
        return match[1]
    rest = export[2:].removeprefix("N") if export.startswith("_Z") and PREFIX in export else ""
    while match := re.match(r"[1-9][0-9]{0,3}", rest):
        end = match.end() + int(match[0])
        name, rest = rest[match.end() : end], rest[end:]
        if name.startswith(PREFIX):
            return name
    return None
