"""Mach-O, thin and fat. Only its commands, and the tables that they point to, are read."""

import struct
from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum

from ortgate.libraries.formats.model import (
    ENTRY_POINT,
    ORT_SYMBOL,
    Binary,
    CodePart,
    Kind,
    Region,
    name_at,
)

_WIDE_MAGIC, _WIDE_FAT_MAGIC = 0xFEEDFACF, 0xCAFEBABF
_ARCHITECTURES = {7: "x86", 12: "arm", 0x1000007: "x86_64", 0x100000C: "aarch64"}
_KINDS: dict[int, Kind] = {2: "program", 6: "library", 8: "library"}
_MH_ALLOW_STACK_EXECUTION = 0x20000
_N_WEAK_REF, _VM_PROT_EXECUTE = 0x40, 4
_POINTER_SECTIONS = (6, 7)
_PLATFORMS = {
    1: "macos",
    2: "ios",
    3: "tvos",
    4: "watchos",
    6: "maccatalyst",
    7: "ios-simulator",
    8: "tvos-simulator",
    9: "watchos-simulator",
    11: "visionos",
    12: "visionos-simulator",
}


class Command(IntEnum):
    SEGMENT = 0x1
    SYMTAB = 0x2
    DYSYMTAB = 0xB
    LOAD_DYLIB = 0xC
    ID_DYLIB = 0xD
    LOAD_WEAK_DYLIB = 0x18
    SEGMENT_64 = 0x19
    RPATH = 0x1C
    CODE_SIGNATURE = 0x1D
    REEXPORT_DYLIB = 0x1F
    DYLD_INFO = 0x22
    LOAD_UPWARD_DYLIB = 0x23
    VERSION_MIN_MACOSX = 0x24
    VERSION_MIN_IPHONEOS = 0x25
    BUILD_VERSION = 0x32
    DYLD_EXPORTS_TRIE = 0x33
    DYLD_CHAINED_FIXUPS = 0x34


_LINKS = (
    Command.LOAD_DYLIB,
    Command.LOAD_WEAK_DYLIB,
    Command.REEXPORT_DYLIB,
    Command.LOAD_UPWARD_DYLIB,
)
Commands = dict[int, list[bytes]]


def fat_slices(region: Region) -> Iterator[tuple[Region, bool]]:
    """Yield each slice, and whether the file ends before the slice does."""
    magic, count = struct.unpack(">II", region.read(0, 8))
    layout = struct.Struct(">8xQQ8x" if magic == _WIDE_FAT_MAGIC else ">8xII4x")
    for offset, size in layout.iter_unpack(region.read(8, count * layout.size)):
        yield region.part(offset, size), offset + size > region.size


def read(region: Region) -> Binary:
    magic, cpu, file_type, flags = struct.unpack("<II4xI8xI", region.read(0, 28))
    commands = load_commands(region)
    architecture = _ARCHITECTURES.get(cpu, f"cpu {cpu:#x}")
    own = next(iter(commands[Command.ID_DYLIB]), None)
    links = {_name(link): _current_version(link) for kind in _LINKS for link in commands[kind]}
    found = Binary(
        "Mach-O",
        _system(commands, architecture),
        architecture,
        _KINDS.get(file_type, "object file"),
        needed=tuple(links),
        linked_versions=links,
        soname=_name(own) if own else None,
        search_paths=tuple(map(_name, commands[Command.RPATH])),
        wants_executable_stack=bool(flags & _MH_ALLOW_STACK_EXECUTION),
        stated_version=_current_version(own) if own else None,
    )
    extents = [struct.unpack_from("<QQ", segment, 40) for segment in commands[Command.SEGMENT_64]]
    extents += [struct.unpack_from("<II", segment, 32) for segment in commands[Command.SEGMENT]]
    if any(size and offset + size > region.size for offset, size in extents):
        return found._replace(is_truncated=True)
    if found.kind == "object file":
        return found
    imports = list(_imports(region, commands, is_wide=magic == _WIDE_MAGIC))
    entry = [index for index, name, _ in imports if name == ENTRY_POINT]
    signatures = commands[Command.CODE_SIGNATURE]
    return found._replace(
        exports=frozenset(_exports(region, commands)),
        imports_entry_point=bool(entry),
        imports={"": tuple(name for _, name, is_weak in imports if not is_weak)},
        entry_slots=tuple(_slots_of(entry[0], region, commands)) if entry else (),
        code=tuple(
            CodePart(*struct.unpack_from("<Q8xQQ", segment, 24))
            for segment in commands[Command.SEGMENT_64]
            if struct.unpack_from("<I", segment, 60)[0] & _VM_PROT_EXECUTE
        ),
        minimum_system=_minimum_system(commands),
        signature=struct.unpack_from("<II", signatures[0], 8) if signatures else None,
    )


def load_commands(region: Region) -> Commands:
    magic, count, length = struct.unpack("<I12xII", region.read(0, 24))
    data = region.read(32 if magic == _WIDE_MAGIC else 28, length)
    commands: Commands = defaultdict(list)
    offset = 0
    for _ in range(count):
        kind, size = struct.unpack_from("<II", data, offset)
        if size < 8:
            raise ValueError("a load command has no length")
        # The top bit says only that dyld must understand the command.
        commands[kind & 0x7FFFFFFF].append(data[offset : offset + size])
        offset += size
    return commands


def _name(command: bytes) -> str:
    return name_at(command + b"\0", *struct.unpack_from("<I", command, 8))


def _current_version(command: bytes, offset: int = 16) -> str:
    patch, minor, major = struct.unpack_from("<BBH", command, offset)
    return f"{major}.{minor}.{patch}"


def _minimum_system(commands: Commands) -> str | None:
    offsets = {
        Command.BUILD_VERSION: 12,
        Command.VERSION_MIN_MACOSX: 8,
        Command.VERSION_MIN_IPHONEOS: 8,
    }
    for kind, offset in offsets.items():
        for command in commands[kind]:
            return _current_version(command, offset).removesuffix(".0")
    return None


def _system(commands: Commands, architecture: str) -> str:
    # A file that serves both macOS and Mac Catalyst names macOS first.
    for command in commands[Command.BUILD_VERSION]:
        [platform] = struct.unpack_from("<I", command, 8)
        return _PLATFORMS.get(platform, f"platform {platform}")
    if commands[Command.VERSION_MIN_IPHONEOS]:
        return "ios-simulator" if architecture.startswith("x86") else "ios"
    return "macos"


def _exports(region: Region, commands: Commands) -> Iterator[str]:
    places = [struct.unpack_from("<II", own, 8) for own in commands[Command.DYLD_EXPORTS_TRIE]]
    places += [struct.unpack_from("<II", info, 40) for info in commands[Command.DYLD_INFO]]
    trie = region.read(*places[0]) if places else b""
    pending, seen = [(0, "")] if trie else [], set()
    while pending:
        node, name = pending.pop()
        if node in seen:
            raise ValueError("the tree of exports has a loop")
        seen.add(node)
        payload, offset = _uleb128(trie, node)
        if payload:
            yield name.removeprefix("_")
        children, offset = trie[offset + payload], offset + payload + 1
        for _ in range(children):
            edge = name_at(trie, offset)
            child, offset = _uleb128(trie, trie.index(b"\0", offset) + 1)
            pending.append((child, name + edge))


def _uleb128(data: bytes, offset: int) -> tuple[int, int]:
    """Return a number, and the offset after it."""
    value = 0
    for length, byte in enumerate(data[offset : offset + 10], 1):
        value |= (byte & 0x7F) << 7 * (length - 1)
        if byte < 0x80:
            return value, offset + length
    raise ValueError("a number has no end")


def _imports(region: Region, commands: Commands, is_wide: bool) -> Iterator[tuple[int, str, bool]]:
    """Yield the index and the name of each undefined `Ort` symbol, and whether it is weak."""
    if not (commands[Command.SYMTAB] and commands[Command.DYSYMTAB]):
        return
    symbols, strings = struct.unpack_from("<I4xI", commands[Command.SYMTAB][0], 8)
    first, count = struct.unpack_from("<II", commands[Command.DYSYMTAB][0], 24)
    layout = struct.Struct("<I2xH8x" if is_wide else "<I2xH4x")
    undefined = region.read(symbols + first * layout.size, count * layout.size)
    for index, (offset, flags) in enumerate(layout.iter_unpack(undefined), first):
        name = name_at(region.peek(strings + offset + 1, 256) + b"\0", 0)
        if ORT_SYMBOL.fullmatch(name):
            yield index, name, bool(flags & _N_WEAK_REF)


def _slots_of(symbol: int, region: Region, commands: Commands) -> Iterator[int]:
    """The table of indirect symbols says whose address each pointer of a section gets."""
    offset, count = struct.unpack_from("<II", commands[Command.DYSYMTAB][0], 56)
    indirect = struct.unpack(f"<{count}I", region.read(offset, 4 * count))
    for segment in commands[Command.SEGMENT_64]:
        for address, size, flags, first in struct.iter_unpack("<32xQQ16xII8x", segment[72:]):
            if flags & 0xFF in _POINTER_SECTIONS:
                owners = enumerate(indirect[first : first + size // 8])
                yield from (address + 8 * number for number, owner in owners if owner == symbol)
