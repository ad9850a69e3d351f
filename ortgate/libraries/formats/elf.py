"""ELF, read by its segments as the loader does: a shipped file need not have section headers."""

import io
import struct
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from elftools.common.exceptions import ELFError
from elftools.construct import ConstructError
from elftools.elf.constants import P_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.hash import GNUHashTable

from ortgate.libraries.formats.model import (
    ENTRY_POINT,
    ORT_SYMBOL,
    Binary,
    CodePart,
    Kind,
    Region,
    name_at,
)

_ARCHITECTURES = {"386": "x86"}
_SYSTEMS = ("freebsd", "netbsd", "openbsd", "solaris")
_HEADER_BYTES = 64
_MAX_ENTRIES = 2000
_MAX_HASH_BYTES = 8 << 20
_DF_1_PIE = 0x08000000
# A symbol's name, info, visibility and section. pyelftools takes seconds over a large table.
_SYMBOL_LAYOUTS = {32: "I8xBBH", 64: "IBBH16x"}
_STT_NOTYPE, _STT_FUNC, _STT_GNU_IFUNC = 0, 2, 10
_STB_WEAK = 2
_STB_LOCAL, _STV_DEFAULT, _STV_PROTECTED, _SHN_UNDEF, _SHN_ABS = 0, 0, 3, 0, 0xFFF1


def read(region: Region) -> Binary:
    try:
        return _Elf(region).binary()
    except (ELFError, ConstructError) as error:
        raise ValueError(str(error)) from error


class _Elf:
    def __init__(self, region: Region) -> None:
        self.region = region
        self.elf: Any = ELFFile(io.BytesIO(region.peek(0, _HEADER_BYTES)))
        self.structs = self.elf.structs
        self.segments: list[Any] = []
        self.tags: dict[str, list[int]] = defaultdict(list)
        self.strings = b""

    def binary(self) -> Binary:
        header = self.elf.header
        machine = str(header.e_machine).removeprefix("EM_").lower()
        system = str(header.e_ident.EI_OSABI).removeprefix("ELFOSABI_").lower()
        kinds: dict[str, Kind] = {"ET_DYN": "library", "ET_EXEC": "program"}
        found = Binary(
            "ELF",
            system if system in _SYSTEMS else "linux",
            _ARCHITECTURES.get(machine, machine),
            kinds.get(header.e_type, "object file"),
        )
        if header.e_phoff + header.e_phnum * header.e_phentsize > self.region.size:
            return found._replace(is_truncated=True)
        self.segments = [
            self._parse(self.structs.Elf_Phdr, header.e_phoff + number * header.e_phentsize)
            for number in range(header.e_phnum)
        ]
        ends = (part.p_offset + part.p_filesz for part in self.segments if part.p_filesz)
        if max(ends, default=0) > self.region.size:
            return found._replace(is_truncated=True)
        self._read_tags()
        found = self._with_links(found)
        return found._replace(
            lacks_its_end=header.e_shoff + header.e_shnum * header.e_shentsize > self.region.size,
            system="android" if self._is_for_android(found) else found.system,
            kind="program" if self._is_program(found) else found.kind,
            wants_executable_stack=self._wants_executable_stack(found),
            page_size=min((load.p_align for load in self._segments("PT_LOAD")), default=None),
            interpreter=self._starts_of("PT_INTERP").rstrip(b"\0").decode(errors="replace"),
            relro_gap=self._relro_gap(),
            code=tuple(
                CodePart(load.p_vaddr, load.p_offset, load.p_filesz)
                for load in self._segments("PT_LOAD")
                if load.p_flags & P_FLAGS.PF_X
            ),
        )

    def _relro_gap(self) -> tuple[int, int] | None:
        for relro in self._segments("PT_GNU_RELRO"):
            end = relro.p_vaddr + relro.p_memsz
            writable = [
                max(end, load.p_vaddr)
                for load in self._segments("PT_LOAD")
                if load.p_flags & P_FLAGS.PF_W and load.p_vaddr + load.p_memsz > end
            ]
            return (end, min(writable)) if writable else None
        return None

    def _parse(self, layout: Any, offset: int) -> Any:
        return layout.parse(self.region.read(offset, layout.sizeof()))

    def _segments(self, kind: str) -> list[Any]:
        return [segment for segment in self.segments if segment.p_type == kind]

    def _offset(self, tag: str) -> int:
        address = self.tags[tag][0]
        for load in self._segments("PT_LOAD"):
            if 0 <= address - load.p_vaddr < load.p_filesz:
                return int(address - load.p_vaddr + load.p_offset)
        raise ValueError(f"{tag} lies in no segment")

    def _read_tags(self) -> None:
        layout = self.structs.Elf_Dyn
        for segment in self._segments("PT_DYNAMIC")[:1]:
            for number in range(min(segment.p_filesz // layout.sizeof(), _MAX_ENTRIES)):
                entry = self._parse(layout, segment.p_offset + number * layout.sizeof())
                if entry.d_tag == "DT_NULL":
                    break
                self.tags[entry.d_tag].append(entry.d_val)
        if self.tags["DT_STRTAB"]:
            self.strings = self.region.read(self._offset("DT_STRTAB"), self.tags["DT_STRSZ"][0])

    def _names(self, tag: str) -> list[str]:
        return [name_at(self.strings, offset) for offset in self.tags[tag]]

    def _with_links(self, found: Binary) -> Binary:
        symbols = self._symbols()
        exports = frozenset(self._exports(symbols))
        undefined = {
            name_at(self.strings, name): (index, info >> 4 == _STB_WEAK)
            for index, (name, info, _, section) in enumerate(symbols)
            if section == _SHN_UNDEF and self.strings.startswith(b"Ort", name)
        }
        required = (name for name, (_, is_weak) in undefined.items() if not is_weak)
        entry = undefined.get(ENTRY_POINT)
        paths = self._names("DT_RUNPATH") or self._names("DT_RPATH")
        return found._replace(
            exports=exports,
            imports={"": tuple(filter(ORT_SYMBOL.fullmatch, required))},
            entry_slots=tuple(self._slots_of(entry[0])) if entry else (),
            needed=tuple(self._names("DT_NEEDED")),
            soname=next(iter(self._names("DT_SONAME")), None),
            search_paths=tuple(folder for path in paths for folder in path.split(":")),
            has_runpath=bool(self.tags["DT_RUNPATH"]),
            defined_versions=tuple(self._defined_versions()),
            needed_versions=dict(self._needed_versions()),
            imports_entry_point=ENTRY_POINT not in exports
            and f"\0{ENTRY_POINT}\0".encode() in self.strings,
        )

    def _symbol_count(self) -> int:
        """Only the hash table tells how long the table of symbols is."""
        tag = "DT_GNU_HASH" if self.tags["DT_GNU_HASH"] else "DT_HASH"
        if not self.tags[tag]:
            return 0
        if tag == "DT_HASH":
            # It starts with the number of buckets, and then that of symbols.
            return int(self._parse(self.structs.Elf_word(""), self._offset(tag) + 4))
        self.elf.stream = io.BytesIO(self.region.peek(self._offset(tag), _MAX_HASH_BYTES))
        count = GNUHashTable(self.elf, 0, self.elf).get_number_of_symbols()
        return count if count > 1 else self._count_before_strings()

    def _count_before_strings(self) -> int:
        """With nothing to hash, GNU ld states no count. It puts the names after the symbols."""
        others = ("DT_STRTAB", "DT_VERSYM", "DT_VERNEED", "DT_GNU_HASH")
        start = self.tags["DT_SYMTAB"][0]
        ends = (address for tag in others for address in self.tags[tag] if address > start)
        return int((min(ends, default=start) - start) // self.structs.Elf_Sym.sizeof())

    def _slots_of(self, symbol: int) -> Iterator[int]:
        """The addresses that a symbol's relocations fill, in a 64-bit little-endian file."""
        for tag, size in (("DT_JMPREL", "DT_PLTRELSZ"), ("DT_RELA", "DT_RELASZ")):
            if self.elf.elfclass == 64 and self.tags[tag] and any(self.tags[size]):
                table = self.region.read(self._offset(tag), self.tags[size][0])
                rows = struct.iter_unpack("<Q4xI8x", table)
                yield from (address for address, index in rows if index == symbol)

    def _symbols(self) -> list[tuple[int, ...]]:
        if not self.tags["DT_SYMTAB"]:
            return []
        order = "<" if self.elf.little_endian else ">"
        layout = struct.Struct(order + _SYMBOL_LAYOUTS[self.elf.elfclass])
        table = self.region.read(self._offset("DT_SYMTAB"), self._symbol_count() * layout.size)
        return list(layout.iter_unpack(table))

    def _exports(self, symbols: list[tuple[int, ...]]) -> Iterator[str]:
        for name, info, other, section in symbols:
            if (
                section not in (_SHN_UNDEF, _SHN_ABS)
                and info >> 4 != _STB_LOCAL
                and info & 15 in (_STT_NOTYPE, _STT_FUNC, _STT_GNU_IFUNC)
                and other & 3 in (_STV_DEFAULT, _STV_PROTECTED)
            ):
                yield name_at(self.strings, name)

    def _chain(self, layout: Any, offset: int, link: str) -> Iterator[tuple[int, Any]]:
        """Yield entries, with their offsets, of which each says how far on the next one is."""
        for _ in range(_MAX_ENTRIES):
            entry = self._parse(layout, offset)
            yield offset, entry
            if not entry[link]:
                return
            offset += entry[link]
        raise ValueError("a list of versions has no end")

    def _defined_versions(self) -> Iterator[str]:
        if self.tags["DT_VERDEF"]:
            first = self._offset("DT_VERDEF")
            for offset, entry in self._chain(self.structs.Elf_Verdef, first, "vd_next"):
                # The first one stands for the file itself.
                if entry.vd_ndx > 1:
                    name = self._parse(self.structs.Elf_Verdaux, offset + entry.vd_aux).vda_name
                    yield name_at(self.strings, name)

    def _needed_versions(self) -> Iterator[tuple[str, tuple[str, ...]]]:
        if self.tags["DT_VERNEED"]:
            first = self._offset("DT_VERNEED")
            for offset, entry in self._chain(self.structs.Elf_Verneed, first, "vn_next"):
                names = self._chain(self.structs.Elf_Vernaux, offset + entry.vn_aux, "vna_next")
                yield (
                    name_at(self.strings, entry.vn_file),
                    tuple(name_at(self.strings, version.vna_name) for _, version in names),
                )

    def _starts_of(self, kind: str) -> bytes:
        return b"".join(
            self.region.peek(segment.p_offset, min(segment.p_filesz, 4096))
            for segment in self._segments(kind)[:8]
        )

    def _is_for_android(self, found: Binary) -> bool:
        return (
            b"Android\0" in self._starts_of("PT_NOTE")
            or self._starts_of("PT_INTERP").startswith(b"/system/bin/linker")
            or "liblog.so" in found.needed
            or "LIBC" in found.needed_versions.get("libc.so", ())
        )

    def _is_program(self, found: Binary) -> bool:
        is_pie = any(flags & _DF_1_PIE for flags in self.tags["DT_FLAGS_1"])
        return is_pie or (bool(self._segments("PT_INTERP")) and not found.soname)

    def _wants_executable_stack(self, found: Binary) -> bool:
        for stack in self._segments("PT_GNU_STACK"):
            return bool(stack.p_flags & P_FLAGS.PF_X)
        # On x86, glibc gives an executable stack to a file that has no such segment.
        return bool(self.strings) and found.architecture in ("x86", "x86_64")
