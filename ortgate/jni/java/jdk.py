"""The installed JDK's classes, read from its `lib/modules` image without starting a JVM."""

import mmap
import os
import struct
from contextlib import suppress

from ortgate.errors import CannotCheck
from ortgate.jni.java.class_file import read_class, read_module
from ortgate.jni.java.model import JavaClass, package_of

_MAGIC = 0xCAFEDADA
_MAJOR_VERSION = 1
_HEADER = struct.Struct("=7I")
_HASH_PRIME = 0x01000193
_MODULE, _PARENT, _BASE, _EXTENSION, _OFFSET, _COMPRESSED_SIZE, _SIZE = range(1, 8)
_MACOS_JDKS = "/Library/Java/JavaVirtualMachines/*/Contents/Home"


class Jdk:
    """A jimage: a perfect hash table from `/module/a/b/C.class` to the bytes of that class."""

    def __init__(self, home: str) -> None:
        self.home = home
        with open(os.path.join(home, "lib", "modules"), "rb") as file:
            self._image = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        magic, version, _, _, self._slots, locations, strings = _HEADER.unpack_from(self._image)
        self._locations = _HEADER.size + 8 * self._slots
        self._strings = self._locations + locations
        self._contents = self._strings + strings
        if (magic, version >> 16) != (_MAGIC, _MAJOR_VERSION) or not self.find("java/lang/Object"):
            raise ValueError("unknown jimage format")

    def has_package(self, package: str) -> bool:
        return bool(self._modules(package))

    def find(self, name: str) -> JavaClass | None:
        for module in self._modules(package_of(name)):
            if data := self._content(f"/{module}/{name}.class"):
                return read_class(f"{name} in {self.home}", data)
        return None

    def imported_packages(self, module: str) -> list[str]:
        """Return the packages that `import module` makes visible."""
        modules, packages = [module], []
        for current in modules:
            if data := self._content(f"/{current}/module-info.class"):
                found = read_module(data)
                packages += found.exports
                modules += [other for other in found.passes_on if other not in modules]
        return packages

    def _modules(self, package: str) -> list[str]:
        entries = self._content(f"/packages/{package.replace('/', '.')}")
        return [self._string(name) for _, name in struct.iter_unpack("=II", entries)]

    def _content(self, path: str) -> bytes:
        (redirect,) = struct.unpack_from("=i", self._image, _HEADER.size + 4 * self._hash(path))
        slot = -1 - redirect if redirect < 0 else self._hash(path, redirect)
        (offset,) = struct.unpack_from("=I", self._image, _HEADER.size + 4 * (self._slots + slot))
        location = self._attributes(self._locations + offset)
        module, parent, base, extension = map(self._string, location[_MODULE : _EXTENSION + 1])
        stored = "/".join(filter(None, (module, parent, base))) + (extension and f".{extension}")
        if stored != path[1:]:
            return b""
        start = self._contents + location[_OFFSET]
        return b"" if location[_COMPRESSED_SIZE] else self._image[start : start + location[_SIZE]]

    def _hash(self, path: str, seed: int = _HASH_PRIME) -> int:
        for byte in path.encode(errors="replace"):
            seed = (seed * _HASH_PRIME ^ byte) & 0x7FFFFFFF
        return int(seed % self._slots)

    def _attributes(self, at: int) -> list[int]:
        values = [0] * 32
        while kind := self._image[at] >> 3:
            end = at + 2 + (self._image[at] & 7)
            values[kind] = int.from_bytes(self._image[at + 1 : end])
            at = end
        return values

    def _string(self, offset: int) -> str:
        start = self._strings + offset
        return self._image[start : self._image.find(b"\0", start)].decode(errors="replace")


def installed_jdk() -> Jdk | None:
    """Return the JDK that JAVA_HOME names, or else the one on the PATH. It must be 9 or later."""
    for home in _homes():
        with suppress(OSError, ValueError, LookupError, ArithmeticError, struct.error, CannotCheck):
            return Jdk(home)
    return None


def _homes() -> list[str]:
    if home := os.environ.get("JAVA_HOME"):
        return [home]
    from glob import glob
    from shutil import which

    programs = [os.path.realpath(found) for found in map(which, ("javac", "java")) if found]
    return [
        *(os.path.dirname(os.path.dirname(program)) for program in programs),
        *glob(_MACOS_JDKS),
    ]
