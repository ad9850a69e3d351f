"""Whether a file holds ONNX Runtime, and which release, told from its bytes alone."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ortgate.errors import CannotCheck
from ortgate.files import opened
from ortgate.libraries.binaries import MAX_BINARY_BYTES, is_built, read_built
from ortgate.libraries.formats.model import ENTRY_POINT, Binary, Region, whole

# Messages of the C API, which a copy keeps when it is linked into something else and stripped.
_REFUSAL_FROM_1_15 = b"The requested API version [%u] is not available"
_REFUSAL_FROM_1_7 = b"The given version [%u] is not supported"
_IN_EVERY_RELEASE = b"tried creating tensor with negative value in shape"
OLDEST_CLEAR_MINOR = 15
"""The libraries inside ONNX Runtime have version strings of their own, up to 1.12.0."""
_OVERLAP = 64
# Strings of one source file lie together, unless the linker sorts them.
_SAME_SOURCE_BYTES = 1024

_VERSION_STRING = re.compile(rb"1\.(?<![\d.]1\.)\d\d?\.\d\d?\0")
_SYMBOL_VERSION = re.compile(r"VERS_(1\.\d+\.\d+)")
# Some DLLs state 1.20.20241119.2, where the third number is a date and not the patch.
_STATED_VERSION = re.compile(r"1\.\d\d?(?:\.\d\d?)?(?!\d)")


class Runtime(NamedTuple):
    version: str | None
    is_exported: bool
    """Others can link it. If not, it is a static copy that serves only the file that holds it."""


def version_of_file(path: str) -> str | None:
    """The release of the ONNX Runtime in a file. None if it holds none, or does not tell."""
    try:
        with opened(path, MAX_BINARY_BYTES) as file:
            slices = read_built(path, whole(file)) if is_built(file.read(32)) else []
            found = (runtime_in(part, Region(file, part.start, part.size)) for part in slices)
            return next((runtime.version for runtime in found if runtime), None)
    except CannotCheck:
        return None


def runtime_in(binary: Binary, content: Region) -> Runtime | None:
    if ENTRY_POINT not in binary.exports:
        is_static_copy = _find(content, _IN_EVERY_RELEASE) is not None
        return Runtime(_version_in_strings(content), False) if is_static_copy else None
    if version := symbol_release(binary.defined_versions):
        return Runtime(version, True)
    # A library of another name that exports the entry point states its own version.
    is_upstreams = "onnxruntime" in (binary.soname or "").lower()
    stated = stated_release(binary) if is_upstreams else None
    return Runtime(_version_in_strings(content, stated), True)


def symbol_release(versions: tuple[str, ...]) -> str | None:
    """Upstream names an ELF symbol version after each release."""
    return next((match[1] for match in map(_SYMBOL_VERSION.fullmatch, versions) if match), None)


def stated_release(binary: Binary) -> str | None:
    """Such as 1.24.4, or 1.20 where the file does not state its patch."""
    match = _STATED_VERSION.match(binary.stated_version or "")
    return match[0] if match else None


def newest_symbol_version(versions: Iterable[str], family: str) -> str | None:
    """The highest number in a family of ELF symbol versions: 2.27 for `GLIBC_2.27`."""
    matches = map(re.compile(rf"{re.escape(family)}_(\d+(?:\.\d+)*)").fullmatch, versions)
    return max((match[1] for match in matches if match), key=numbers_of, default=None)


def numbers_of(version: str) -> list[int]:
    return [int(number) for number in version.split(".")]


def minor_of(version: str) -> int:
    return int(version.split(".")[1])


def api_version_of(version: str) -> int:
    """Since 1.1, a release's minor number has been its API version."""
    return max(1, minor_of(version))


def agree(one: str, other: str) -> bool:
    """1.20 agrees with 1.20.1."""
    return f"{one}.".startswith(f"{other}.") or f"{other}.".startswith(f"{one}.")


def version_strings(content: Region) -> Iterator[tuple[str, int]]:
    """Each C string that ends like a release, with its offset. zlib and ONNX have theirs too."""
    for offset, chunk in content.chunks(_OVERLAP):
        # At the very start the byte before is unknown, and the last chunk has covered it.
        for match in _VERSION_STRING.finditer(chunk, 1):
            yield match[0][:-1].decode(), offset + match.start()


def _find(content: Region, text: bytes) -> int | None:
    for offset, chunk in content.chunks(_OVERLAP):
        if (found := chunk.find(text)) >= 0:
            return offset + found
    return None


def _version_in_strings(content: Region, stated: str | None = None) -> str | None:
    """Find the string that GetVersionString returns. Where two could be it, neither is taken."""
    strings = list(version_strings(content))
    if stated and (version := the_only({text for text, _ in strings if agree(text, stated)})):
        return version
    if (refusal := _find(content, _REFUSAL_FROM_1_15)) is not None:
        # This message prints the version, so the string is there.
        strings = [
            (text, offset) for text, offset in strings if minor_of(text) >= OLDEST_CLEAR_MINOR
        ]
        if version := the_only({text for text, _ in strings}):
            return version
    elif (refusal := _find(content, _REFUSAL_FROM_1_7)) is not None:
        strings = [(text, offset) for text, offset in strings if 7 <= minor_of(text) <= 14]
    else:
        return stated if stated and stated.count(".") == 2 else None
    return the_only({text for text, at in strings if abs(at - refusal) < _SAME_SOURCE_BYTES})


def the_only(versions: set[str]) -> str | None:
    """None if there are several, or none."""
    return versions.pop() if len(versions) == 1 else None
