"""The constant arrays of function pointers in an unstripped 64-bit Mach-O library."""

import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import pairwise, takewhile
from typing import NamedTuple

from ortgate.libraries.formats.macho import Command, Commands, load_commands
from ortgate.libraries.formats.model import Region, name_at

_POINTER = struct.Struct("<Q")
_SYMBOL = struct.Struct("<IB3xQ")
_DEFINED = (0x0E, 0x0F, 0x1E, 0x1F)
"""The types of a symbol that lies in a section: local, external, and hidden of each."""
_NESTED_NAME = "__ZN"
_NAME_LENGTH = re.compile(r"\d{1,5}")

# A fixup is 36 bits of target, 15 others, 12 of distance to the next, and 1 that marks an import.
_TARGET_MASK, _NEXT_SHIFT, _NEXT_MASK, _STRIDE, _IS_IMPORT = (1 << 36) - 1, 51, 0xFFF, 4, 1 << 63
_CHAINS_OF_ADDRESSES, _CHAINS_OF_OFFSETS = 2, 6
_NO_CHAIN = 0xFFFF

FunctionArray = list[list[str]]
"""For each entry, every name of its function: a linker may fold equal functions into one."""


class _Section(NamedTuple):
    addresses: range
    offset: int


def function_arrays(region: Region) -> Iterator[FunctionArray]:
    """On a damaged file it raises one of `binaries.DAMAGE`."""
    commands = load_commands(region)
    sections = dict(_sections(commands))
    if not commands[Command.SYMTAB] or ("__TEXT", "__text") not in sections:
        return
    code = sections["__TEXT", "__text"].addresses
    symbols_at, count, strings_at, length = struct.unpack_from(
        "<4I", commands[Command.SYMTAB][0], 8
    )
    strings = region.read(strings_at, length)
    symbols: dict[int, list[int]] = defaultdict(list)
    for name, kind, address in _SYMBOL.iter_unpack(region.read(symbols_at, count * _SYMBOL.size)):
        if kind in _DEFINED:
            symbols[address].append(name)

    @cache
    def names_at(address: int) -> list[str]:
        return [_function_name(name_at(strings, name)) for name in symbols.get(address, ())]

    fixed = dict(_chained_pointers(region, commands))
    for (segment, section), (addresses, offset) in sections.items():
        if section != "__const" or not segment.startswith("__DATA"):
            continue
        content = region.read(offset, len(addresses))
        # A symbol has no size in Mach-O: it ends where the next begins, or before.
        starts = sorted(filter(addresses.__contains__, symbols))
        for start, end in pairwise([*starts, addresses.stop]):
            pointers = (
                fixed.get(at) or _POINTER.unpack_from(content, at - addresses.start)[0]
                for at in range(start, end - _POINTER.size + 1, _POINTER.size)
            )
            if functions := list(takewhile(code.__contains__, pointers)):
                yield [*map(names_at, functions)]


def _sections(commands: Commands) -> Iterator[tuple[tuple[str, str], _Section]]:
    """Each goes by the name of its segment and its own."""
    for segment in commands[Command.SEGMENT_64]:
        for name, owner, address, size, offset in struct.iter_unpack("<16s16sQQI28x", segment[72:]):
            key = name_at(owner + b"\0", 0), name_at(name + b"\0", 0)
            yield key, _Section(range(address, address + size), offset)


def _chained_pointers(region: Region, commands: Commands) -> Iterator[tuple[int, int]]:
    """The address of each pointer into the file, and its target.

    From macOS 12 on, a file holds links of a chain where the loader will put pointers. The layouts
    are those of dyld's fixup-chains.h: each segment lists where the chain of each page starts.
    """
    for command in commands[Command.DYLD_CHAINED_FIXUPS]:
        table = region.read(*struct.unpack_from("<II", command, 8))
        [index] = struct.unpack_from("<I", table, 4)
        [count] = struct.unpack_from("<I", table, index)
        places = struct.unpack_from(f"<{count}I", table, index + 4)
        for segment, place in zip(commands[Command.SEGMENT_64], places, strict=False):
            if place:
                yield from _segment_pointers(region, segment, table[index + place :])


def _segment_pointers(region: Region, segment: bytes, starts: bytes) -> Iterator[tuple[int, int]]:
    address, offset, size = struct.unpack_from("<Q8xQQ", segment, 24)
    page_size, kind, from_image, pages = struct.unpack_from("<4xHHQ4xH", starts)
    if kind not in (_CHAINS_OF_ADDRESSES, _CHAINS_OF_OFFSETS):
        return
    base = address - from_image if kind == _CHAINS_OF_OFFSETS else 0
    content = region.read(offset, size)
    for page, first in enumerate(struct.unpack_from(f"<{pages}H", starts, 22)):
        at, has_next = page * page_size + first, first != _NO_CHAIN
        while has_next and at < (page + 1) * page_size:
            [link] = _POINTER.unpack_from(content, at)
            if not link & _IS_IMPORT:
                yield address + at, base + (link & _TARGET_MASK)
            distance = (link >> _NEXT_SHIFT & _NEXT_MASK) * _STRIDE
            at, has_next = at + distance, distance > 0


def _function_name(symbol: str) -> str:
    """`__ZN7OrtApis3RunEP10OrtSession` gives `OrtApis::Run`. Other symbols stay as they are."""
    parts = []
    position = len(_NESTED_NAME) if symbol.startswith(_NESTED_NAME) else len(symbol)
    while length := _NAME_LENGTH.match(symbol, position):
        position = length.end() + int(length[0])
        parts.append(symbol[length.end() : position])
    return "::".join(parts) or symbol
