"""Following the result of OrtGetApiBase, from each of its calls, to a call of GetApi."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ortgate.libraries.code.instructions import Decoder, Effect, Memory, Operand
from ortgate.libraries.code.references import Code, arm_references, x86_references
from ortgate.libraries.formats.model import Binary, CodePart, Region

MAX_STEPS_IN_A_FILE = 100_000
_MAX_STEPS, _MAX_TARGETS, _MAX_PARTS = 300, 32, 16
_OVERLAP_BYTES = 128
"""Between two pieces of code, so that an `adrp` and its `ldr` are together in one."""
_LONGEST_INSTRUCTION = 16
_MAX_VERSION = 9999
# What a register or a place may hold, beside a number.
_ENTRY, _BASE, _GET_API = "OrtGetApiBase", "OrtApiBase", "GetApi"
# `endbr64`, with or without `bnd`, and `bti c` may come before a stub's first real instruction.
_LANDING_PADS = (b"\xf3\x0f\x1e\xfa", b"\xf3\x0f\x1e\xfa\xf2", b"\xf2", b"\x5f\x24\x03\xd5")

_State = dict[Operand, str | int]


class _Convention(NamedTuple):
    argument: str
    result: str
    preserved: tuple[str, ...]
    dispatched: str = ""
    """Windows' Control Flow Guard calls a helper, which jumps to what this register holds."""
    checked: str = ""
    """On Arm its helper only checks this register, and changes none."""


_SYSTEM_V = _Convention("di", "a", ("b", "bp", "sp", "r12", "r13", "r14", "r15"))
_ARM = _Convention("x0", "x0", (*(f"x{number}" for number in range(19, 30)), "fp", "sp"))
_CONVENTIONS = {
    ("x86_64", False): _SYSTEM_V,
    ("x86_64", True): _Convention("c", "a", (*_SYSTEM_V.preserved, "si", "di"), dispatched="a"),
    ("aarch64", False): _ARM,
    ("aarch64", True): _ARM._replace(checked="x15"),
}


def requested_versions(binary: Binary, content: Region) -> frozenset[int | None]:
    """None stands for a call of GetApi whose argument is not a known number."""
    convention = _CONVENTIONS.get((binary.architecture, binary.format == "PE"))
    if convention is None:
        return frozenset()
    references = arm_references if binary.architecture == "aarch64" else x86_references
    parts = binary.code[:_MAX_PARTS]
    walker = _Walker(binary, convention, parts, content)
    # A slot is called through. A stub, which jumps through a slot, is called in its turn.
    targets = [(slot, True) for slot in binary.entry_slots]
    for target, is_slot in islice(targets, _MAX_TARGETS):
        uses = (
            use for code in _pieces(parts, content) for use in references(code, target, is_slot)
        )
        for site in sorted(set(islice(uses, MAX_STEPS_IN_A_FILE + 1))):
            if walker.follow(site):
                starts = set(walker.starts_of_stub(site)) - walker.stubs
                walker.stubs |= starts
                targets += ((start, False) for start in starts)
            if walker.steps > MAX_STEPS_IN_A_FILE:
                return frozenset({*walker.versions, None})
    is_past_a_limit = len(targets) > _MAX_TARGETS or len(binary.code) > _MAX_PARTS
    return frozenset({*walker.versions, None} if is_past_a_limit else walker.versions)


def _pieces(parts: Sequence[CodePart], content: Region) -> Iterator[Code]:
    for part in parts:
        for offset, data in content.part(part.offset, part.size).chunks(_OVERLAP_BYTES):
            yield Code(part.address + offset, data)


class _Walker:
    def __init__(
        self, binary: Binary, convention: _Convention, parts: Sequence[CodePart], content: Region
    ) -> None:
        self._decoder, self._convention = Decoder(binary.architecture), convention
        self._slots, self._parts, self._content = frozenset(binary.entry_slots), parts, content
        self.stubs: set[int] = set()
        """Addresses to call that do no more than jump to OrtGetApiBase."""
        self.versions: set[int | None] = set()
        self.steps = 0

    def _bytes(self, address: int, count: int) -> bytes:
        for part in self._parts:
            if 0 <= (offset := address - part.address) < part.size:
                return self._content.part(part.offset, part.size).peek(offset, count)
        return b""

    def starts_of_stub(self, site: int) -> Iterator[int]:
        yield site
        for pad in _LANDING_PADS:
            if self._bytes(site - len(pad), len(pad)) == pad:
                yield site - len(pad)

    def follow(self, site: int) -> bool:
        """Take every path from `site`. Return whether one jumps on to OrtGetApiBase."""
        pending: list[tuple[int, _State]] = [(site, {})]
        seen, is_stub = set(), False
        for address, state in pending:
            if (key := (address, frozenset(state.items()))) in seen:
                continue
            seen.add(key)
            self.steps += 1
            if len(seen) > _MAX_STEPS:
                break
            effect = self._decoder.effect(self._bytes(address, _LONGEST_INSTRUCTION), address)
            is_stub |= effect.kind == "jump" and self._callee(effect, state) == _ENTRY
            after = self._apply(effect, state)
            # On Arm it takes a few instructions to load the function's address.
            is_starting = 0 <= address - site < 64 and effect.kind in ("move", "other")
            if is_starting or any(isinstance(held, str) for held in after.values()):
                pending += ((successor, after) for successor in _successors(effect))
        return is_stub

    def _place(self, operand: Operand, state: _State) -> Operand:
        if isinstance(operand, Memory) and isinstance(base := state.get(operand.base), int):
            return Memory("", base + operand.offset)
        return operand

    def _value(self, operand: Operand, state: _State) -> str | int | None:
        place = self._place(operand, state)
        if isinstance(place, Memory):
            if not place.base and place.offset in self._slots:
                return _ENTRY
            if state.get(place.base) == _BASE and place.offset == 0:
                return _GET_API
        return place if isinstance(place, int) else state.get(place)

    def _callee(self, effect: Effect, state: _State) -> str | int | None:
        callee = self._value(effect.source, state)
        if callee is None and isinstance(effect.source, Memory) and not effect.source.base:
            return state.get(self._convention.dispatched)
        return _ENTRY if callee in self.stubs else callee

    def _apply(self, effect: Effect, state: _State) -> _State:
        if effect.kind in ("call", "jump"):
            return self._transfer(effect, state)
        destination = self._place(effect.destination, state)
        spoiled = {destination, *(self._place(operand, state) for operand in effect.spoiled)}
        after = {
            place: held
            for place, held in state.items()
            if place not in spoiled and not (isinstance(place, Memory) and place.base in spoiled)
        }
        if destination and (value := self._value(effect.source, state)) is not None:
            after[destination] = value
        return after

    def _transfer(self, effect: Effect, state: _State) -> _State:
        convention, callee = self._convention, self._callee(effect, state)
        if callee == _GET_API:
            version = state.get(convention.argument)
            is_known = isinstance(version, int) and 0 < version <= _MAX_VERSION
            self.versions.add(int(version or 0) if is_known else None)
        elif callee == _ENTRY:
            if effect.kind == "jump":
                return {}
        elif effect.kind == "jump" or state.get(convention.checked) == _GET_API:
            return state
        # A callee may change a number in memory through a pointer.
        after: _State = {
            place: held
            for place, held in state.items()
            if place in convention.preserved
            or (isinstance(place, Memory) and isinstance(held, str))
        }
        return {**after, convention.result: _BASE} if callee == _ENTRY else after


def _successors(effect: Effect) -> Iterator[int]:
    if effect.kind not in ("jump", "stop"):
        yield effect.next_address
    if effect.kind in ("jump", "branch") and isinstance(effect.source, int):
        yield effect.source
