"""Reading built files into plain facts. No file is loaded whole, and no native parser is used."""

import io
import struct
from typing import IO

from ortgate.errors import CannotCheck
from ortgate.files import opened
from ortgate.libraries.formats import ar
from ortgate.libraries.formats.model import Binary as Binary
from ortgate.libraries.formats.model import Format, Region, whole

MAX_BINARY_BYTES = 2 << 30
DAMAGE = (ValueError, LookupError, OverflowError, EOFError, struct.error)
"""What the readers of formats raise on a damaged file."""

# A Java class file starts like a fat Mach-O, but then has a version where this has a count.
_FAT_MAGIC = tuple(
    struct.pack(">II", magic, slices)
    for magic in (0xCAFEBABE, 0xCAFEBABF)
    for slices in range(1, 20)
)
_MAGIC: dict[bytes, Format] = {
    b"\x7fELF": "ELF",
    b"MZ": "PE",
    b"\xce\xfa\xed\xfe": "Mach-O",
    b"\xcf\xfa\xed\xfe": "Mach-O",
    **dict.fromkeys(_FAT_MAGIC, "Mach-O"),
}
_WASM_MAGIC = b"\0asm"
_BUILT_MAGIC = (*_MAGIC, _WASM_MAGIC, ar.MAGIC)


class NotABinary(CannotCheck):
    """The file is in none of the three formats, or is too damaged to read."""


def format_of(start: bytes) -> Format | None:
    """Tell the format of a file that a system can load from its first eight bytes."""
    return next((name for magic, name in _MAGIC.items() if start.startswith(magic)), None)


def is_built(start: bytes) -> bool:
    """Also true of a static library and of WebAssembly."""
    return start.startswith(_BUILT_MAGIC) and not start.startswith(ar.DEBIAN_MAGIC)


def read_binaries(path: str, data: bytes | None = None) -> list[Binary]:
    """Read the file at `path`, or `data` under that name. A fat Mach-O gives one per slice."""
    with opened(path, MAX_BINARY_BYTES) if data is None else io.BytesIO(data) as file:
        return read_loadable(path, file)


def read_loadable(path: str, file: IO[bytes]) -> list[Binary]:
    """Read an open file that must be in one of the three formats that a system can load."""
    if format_of(whole(file).peek(0, 8)) is None:
        raise NotABinary(f"{path} is not an ELF, PE or Mach-O file; give a built library")
    return read_built(path, whole(file))


def read_built(path: str, region: Region) -> list[Binary]:
    """Read an open file of which `is_built` is true."""
    start = region.peek(0, 8)
    try:
        if not start.startswith(_FAT_MAGIC):
            return [_read_slice(region)]
        from ortgate.libraries.formats.macho import fat_slices

        slices = list(fat_slices(region))
        found = [_read_slice(part) for part, _ in slices if part.size]
        if not found:
            raise EOFError("no slice is left")
        if any(is_cut for _, is_cut in slices):
            return [binary._replace(is_truncated=True) for binary in found]
        return found
    except DAMAGE as error:
        what = f"{format_of(start)} file" if format_of(start) else "static library"
        message = f"{path} is a damaged or truncated {what}; build or fetch it again"
        raise NotABinary(message) from error


def _read_slice(region: Region) -> Binary:
    is_static = region.peek(0, 8) == ar.MAGIC
    found = _read_static_library(region) if is_static else _read_one(region)
    if found is None:
        raise ValueError("a slice is in no known format")
    return found._replace(start=region.start, size=region.size)


def _read_one(region: Region) -> Binary | None:
    from importlib import import_module

    start = region.peek(0, 8)
    if start.startswith(_WASM_MAGIC):
        return Binary("WebAssembly", "wasm", "wasm32", "program")
    if name := format_of(start):
        reader = import_module(f"ortgate.libraries.formats.{name.lower().replace('-', '')}")
        found: Binary = reader.read(region)
        return found
    return None


def _read_static_library(region: Region) -> Binary:
    """It is for the machine of its first object. Bitcode names none that can be read here."""
    from ortgate.libraries.formats.pe import read_object

    first, is_truncated = None, False
    try:
        for member in ar.members(region):
            is_index = not member.name or member.name.startswith("__.SYMDEF")
            if first is None and not is_index:
                first = _read_one(member.content) or read_object(member.content)
    except EOFError:
        is_truncated = True
    first = first or Binary("ELF", "unknown", "unknown", "object file")
    return Binary(
        first.format, first.system, first.architecture, "static library", is_truncated=is_truncated
    )
