"""Finding the instructions that use an address, without disassembling the whole file."""

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

_WINDOW = 1 << 16
# The bytes before a 32-bit displacement: call or jmp, either through memory, or a load.
_X86_USE = re.compile(rb"(?:\xff[\x15\x25]|[\x48\x4c]\x8b[\x05\x0d\x15\x1d\x25\x2d\x35\x3d])\Z")
_X86_BRANCH = re.compile(rb"[\xe8\xe9]\Z")
_ARM_B, _ARM_BL, _ARM_LDR, _ARM_ADRP = 0x14000000, 0x94000000, 0xF9400000, 0x90000000
_ADRP_DISTANCE = 16


class Code(NamedTuple):
    address: int
    data: bytes


def _positions(data: bytes, wanted: bytes, start: int, end: int) -> Iterator[int]:
    while (start := data.find(wanted, start, end)) >= 0:
        yield start
        start += 1


def x86_references(code: Code, target: int, is_slot: bool) -> Iterator[int]:
    """`call rel32` holds its distance to the target. Within 64 KB of code the upper two bytes of
    that distance take two values at most, so a search for those bytes finds the candidates."""
    opcode, data = _X86_USE if is_slot else _X86_BRANCH, code.data
    distance = target - code.address - 4
    for start in range(0, len(data), _WINDOW):
        for upper in {(distance - at) >> 16 & 0xFFFF for at in (start, start + _WINDOW - 1)}:
            for found in _positions(
                data, upper.to_bytes(2, "little"), start + 2, start + _WINDOW + 3
            ):
                at = found - 2
                is_exact = struct.unpack_from("<i", data, at)[0] == distance - at
                if is_exact and (match := opcode.search(data, max(0, at - 3), at)):
                    yield code.address + match.start()


def arm_references(code: Code, target: int, is_slot: bool) -> Iterator[int]:
    return _arm_loads(code, target) if is_slot else _arm_branches(code, target)


def _word(code: Code, at: int) -> int:
    return int.from_bytes(code.data[at : at + 4], "little")


def _arm_branches(code: Code, target: int) -> Iterator[int]:
    def branch(opcode: int, at: int) -> int:
        return opcode | (target - code.address - at) >> 2 & 0x3FFFFFF

    for start in range(0, len(code.data), _WINDOW):
        for opcode in (_ARM_B, _ARM_BL):
            for upper in {branch(opcode, at) >> 16 for at in (start, start + _WINDOW - 4)}:
                wanted = upper.to_bytes(2, "little")
                for found in _positions(code.data, wanted, start + 2, start + _WINDOW):
                    at = found - 2
                    if at % 4 == 0 and _word(code, at) == branch(opcode, at):
                        yield code.address + at


def _arm_loads(code: Code, slot: int) -> Iterator[int]:
    """Yield the start of `adrp x16, page` ... `ldr x17, [x16, offset]`."""
    load = _ARM_LDR | (slot & 0xFFF) >> 3 << 10
    for found in _positions(code.data, (load >> 16).to_bytes(2, "little"), 2, len(code.data)):
        at = found - 2
        if at % 4 or (word := _word(code, at)) & ~0x3FF != load:
            continue
        for before in range(at - 4, max(-1, at - 4 * _ADRP_DISTANCE), -4):
            pages = (slot >> 12) - (code.address + before >> 12)
            page = _ARM_ADRP | (pages & 3) << 29 | (pages >> 2 & 0x7FFFF) << 5 | word >> 5 & 31
            if _word(code, before) == page:
                yield code.address + before
            # The nearest instruction that sets the register decides, as an `add` to the page does.
            if _word(code, before) & 31 == word >> 5 & 31:
                break
