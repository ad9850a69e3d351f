"""Windows' programs, DLLs and object files."""

import io
import mmap
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pefile

from ortgate.libraries.formats.model import (
    BY_ORDINAL,
    ENTRY_POINT,
    ORT_SYMBOL,
    Binary,
    CodePart,
    Region,
)

_MACHINES = {0x14C: "x86", 0x8664: "x86_64", 0xAA64: "aarch64", 0x1C4: "arm", 0xA641: "arm64ec"}
_DIRECTORIES = ("EXPORT", "IMPORT", "DELAY_IMPORT", "RESOURCE")
_MAX_EXPORTS = 1 << 16
_LARGE_OBJECT = b"\0\0\xff\xff"


def read(region: Region) -> Binary:
    with _mapped(region) as data:
        try:
            return _facts(pefile.PE(data=data, fast_load=True, max_symbol_exports=_MAX_EXPORTS))
        # On a damaged file pefile also trips over fields that it has not set.
        except (pefile.PEFormatError, AttributeError, TypeError) as error:
            raise ValueError(str(error)) from error


def read_object(region: Region) -> Binary | None:
    """A COFF object has no magic number: it starts with its machine."""
    offset = 6 if region.peek(0, 4) == _LARGE_OBJECT else 0
    machine = _MACHINES.get(int.from_bytes(region.peek(offset, 2), "little"))
    return Binary("PE", "windows", machine, "object file") if machine else None


@contextmanager
def _mapped(region: Region) -> Iterator[bytes | mmap.mmap]:
    if isinstance(region.file, io.BytesIO):
        yield region.file.getvalue()
        return
    with mmap.mmap(region.file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        yield data


def _facts(pe: Any) -> Binary:
    header, optional = pe.FILE_HEADER, pe.OPTIONAL_HEADER
    found = Binary(
        "PE",
        "windows",
        _MACHINES.get(header.Machine, f"machine {header.Machine:#x}"),
        "library" if header.IMAGE_FILE_DLL else "program",
    )
    if _is_truncated(pe):
        return found._replace(is_truncated=True)
    pe.parse_data_directories(
        [pefile.DIRECTORY_ENTRY[f"IMAGE_DIRECTORY_ENTRY_{name}"] for name in _DIRECTORIES]
    )
    exported = getattr(pe, "DIRECTORY_ENTRY_EXPORT", None)
    linked = getattr(pe, "DIRECTORY_ENTRY_IMPORT", [])
    delayed = getattr(pe, "DIRECTORY_ENTRY_DELAY_IMPORT", [])
    imports = (symbol.name for dll in (*linked, *delayed) for symbol in dll.imports)
    symbols = exported.symbols if exported else ()
    names = {os.fsdecode(symbol.name) for symbol in symbols if symbol.name}
    if ENTRY_POINT in names:
        names |= {f"{BY_ORDINAL}{symbol.ordinal}" for symbol in symbols}
    from_runtime = {os.fsdecode(dll.dll): list(_ort_imports(dll)) for dll in (*linked, *delayed)}
    return found._replace(
        exports=frozenset(names),
        imports={dll: tuple(name for name, _ in own) for dll, own in from_runtime.items() if own},
        entry_slots=tuple(
            address - optional.ImageBase
            for own in from_runtime.values()
            for name, address in own
            if name.startswith((ENTRY_POINT, BY_ORDINAL))
        ),
        code=tuple(
            CodePart(section.VirtualAddress, section.PointerToRawData, section.SizeOfRawData)
            for section in pe.sections
            if section.IMAGE_SCN_MEM_EXECUTE
        ),
        needed=tuple(os.fsdecode(dll.dll) for dll in linked),
        soname=os.fsdecode(exported.name) if exported and exported.name else None,
        delay_loaded=tuple(os.fsdecode(dll.dll) for dll in delayed),
        imports_entry_point=ENTRY_POINT.encode() in imports,
        stated_version=_product_version(pe),
        linker_version=f"{optional.MajorLinkerVersion}.{optional.MinorLinkerVersion}",
    )


def _ort_imports(dll: Any) -> Iterator[tuple[str, int]]:
    """Upstream's import library asks by ordinal, so any such import may be the entry point."""
    for symbol in dll.imports:
        if symbol.import_by_ordinal and b"onnxruntime" in dll.dll.lower():
            yield f"{BY_ORDINAL}{symbol.ordinal}", symbol.address
        elif symbol.name and ORT_SYMBOL.fullmatch(name := os.fsdecode(symbol.name)):
            yield name, symbol.address


def _is_truncated(pe: Any) -> bool:
    # pefile stops at a section that lies outside the file, so the table is read again here.
    first = pe.OPTIONAL_HEADER.get_file_offset() + pe.FILE_HEADER.SizeOfOptionalHeader
    layout = struct.Struct("<16xII16x")
    length = pe.FILE_HEADER.NumberOfSections * layout.size
    table = pe.__data__[first : first + length]
    return len(table) < length or any(
        size and offset + size > len(pe.__data__) for size, offset in layout.iter_unpack(table)
    )


def _product_version(pe: Any) -> str | None:
    """The text, since the numbers beside it hold the date of the build."""
    for info in (info for group in getattr(pe, "FileInfo", ()) for info in group):
        for table in getattr(info, "StringTable", ()):
            if version := table.entries.get(b"ProductVersion"):
                return os.fsdecode(version)
    return None
