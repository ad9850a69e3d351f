"""Who owns each handle that a function gives or takes: C does not say, so ownership.toml does."""

import os
import re
from collections.abc import Collection, Iterator
from enum import Enum, auto
from typing import NamedTuple

from ortgate.abi import ctype
from ortgate.files import parse_toml, read_bytes

DATA_FILE = os.path.join(os.path.dirname(__file__), "ownership.toml")

STATUS = "OrtStatus"
ALLOCATOR = "OrtAllocator"
MEMORY = "allocator memory"
"""The type of a string or a buffer that an allocator must free."""
PROVIDER_LIST = "provider list"
"""The type of GetAvailableProviders' array, which has a Release of its own."""

GPU_ALLOCATION = "GPU allocation"
"""The type of what DirectML makes of a Direct3D resource."""
UNTYPED_RESULTS = {"char": PROVIDER_LIST, "void": GPU_ALLOCATION}
"""What is owned and comes from no allocator, by what C says that it points to."""

_FLAGS = ("calls_back", "unwatched", "uses_kept")
_STATEMENT = re.compile(r"(\w+)(?:\[(\w+)\])?")


class Use(Enum):
    """What a function does with one parameter. cprobe/trace/trace.h has the same names."""

    READ = auto()
    RELEASED = auto()
    TAKEN = auto()
    """On success it belongs to the first argument."""
    TAKEN_IF_CLEARED = auto()
    """The same, for those entries of an array that the call sets to NULL."""
    FILLED = auto()
    """An array whose handles are read, and whose NULLs are replaced by owned handles."""
    FILLED_LATER = auto()
    """The same, by the time that a callback runs."""
    OWNED = auto()
    """A result that the caller must release."""
    DEPENDENT = auto()
    """Owned, and usable only while the first argument lives."""
    SHARED = auto()
    """Owned and counted: each call gives the same handle, and each needs a Release."""
    VIEWED = auto()
    """A result that is part of the first argument."""
    BORROWED = auto()
    """A result that stays the library's."""
    LASTING = auto()
    """Borrowed for the life of the process."""
    REQUIRED = auto()
    """The place for a result, which may not be NULL. `optional` in the data exempts one."""
    PATH = auto()
    """A string that is wide on Windows."""

    @property
    def is_result(self) -> bool:
        return Use.OWNED.value <= self.value <= Use.LASTING.value


class Effect(NamedTuple):
    use: Use
    parameter: int
    """A position; the one after the last stands for the returned value."""
    handle_type: str = ""
    depth: int = 0
    """0 for the handle itself, 1 for a pointer to handles, 2 for the place of such a pointer."""
    length: int | None = None
    """The position of an array's length; at depth 2, of the place for it."""
    owner: int = 0
    """The position of what the handle belongs to: its allocator, or else the first argument."""


class Classified(NamedTuple):
    effects: list[Effect]
    flags: list[str]


class Unclassified(Exception):
    """ownership.toml lacks a function, or does not fit its prototype."""


class Ownership:
    def __init__(self, handle_types: Collection[str]) -> None:
        self._handle_types = handle_types
        self._flags: dict[tuple[str, str], list[str]] = {}
        self.entries: dict[tuple[str, str], str | dict[str, str]] = {}
        self.keeps: dict[tuple[str, str], list[str]] = {}
        for table, groups in parse_toml(DATA_FILE, read_bytes(DATA_FILE)).items():
            for name, statements in groups.pop("keeps", {}).items():
                self.keeps[table, name] = statements
            for name, uses in groups.pop("parameters", {}).items():
                self.entries[table, name] = uses
            for group, names in groups.items():
                for name in names.split():
                    if group in _FLAGS:
                        self._flags.setdefault((table, name), []).append(group)
                    elif self.entries.setdefault((table, name), group) != group:
                        raise Unclassified(f"{table}.{name} is listed twice")

    def releases(self, table: str, name: str) -> bool:
        entry = self.entries.get((table, name), "")
        uses = entry.values() if isinstance(entry, dict) else [entry]
        return any(Use.RELEASED.name.lower() in use for use in uses)

    def classify(self, table: str, name: str, function: ctype.Prototype) -> Classified:
        """An exported function has no table, and gives nothing but its status."""
        entry = self.entries.get((table, name)) if table else "plain"
        if entry is None:
            raise Unclassified(f"{table}.{name} is not in ownership.toml")
        try:
            effects = list(self._effects(function, entry))
        except (KeyError, ValueError) as error:
            raise Unclassified(f"{table}.{name} does not fit ownership.toml: {error}") from error
        return Classified(effects, self._flags.get((table, name), []))

    def _effects(self, function: ctype.Prototype, entry: str | dict[str, str]) -> Iterator[Effect]:
        names = function.names
        returned = pointee(function.result)
        gives_handle = returned in self._handle_types and returned != STATUS
        if isinstance(entry, dict):
            stated = {names.index(name): uses.split() for name, uses in entry.items()}
        else:
            stated = {} if entry == "plain" else {len(names) - 1 + gives_handle: [entry]}
        for position, parameter in enumerate(function.parameters):
            words = stated.get(position, [])
            effects = [self._stated(function, position, use) for use in words if use != "optional"]
            yield from effects or self._implied(parameter, position)
            if "optional" not in words:
                yield from _requirement(function, position, effects)
        if returned == STATUS:
            yield Effect(Use.OWNED, len(names), STATUS)
        elif gives_handle:
            yield Effect(Use[stated[len(names)][0].upper()], len(names), returned)

    def _implied(self, parameter: ctype.Parameter, position: int) -> Iterator[Effect]:
        target, stars = pointee(parameter.ctype), parameter.ctype.count("*")
        if target in self._handle_types:
            if stars > 1:
                raise ValueError(f"{parameter.name} needs a use")
            yield Effect(Use.READ, position, target)
        elif target == "ORTCHAR_T" and stars == 1:
            yield Effect(Use.PATH, position)

    def _stated(self, function: ctype.Prototype, position: int, word: str) -> Effect:
        if not (match := _STATEMENT.fullmatch(word)):
            raise ValueError(f"{word} is no use")
        use, spelled = Use[match[1].upper()], function.parameters[position].ctype
        length = function.names.index(match[2]) if match[2] else None
        depth = int(use.is_result or length is not None)
        depth += length is not None and "*" in function.parameters[length].ctype
        if pointee(spelled) in self._handle_types and spelled.count("*") == depth + 1:
            return Effect(use, position, pointee(spelled), depth, length)
        types = [ctype.bare(parameter.ctype) for parameter in function.parameters]
        if f"{ALLOCATOR}*" in types:
            return Effect(use, position, MEMORY, depth, length, types.index(f"{ALLOCATOR}*"))
        if pointee(spelled) not in UNTYPED_RESULTS:
            raise ValueError(f"{spelled} holds nothing that can be {match[1]}")
        return Effect(use, position, UNTYPED_RESULTS[pointee(spelled)], depth)


def pointee(spelled: str) -> str:
    """The name under all the stars: OrtValue for `const OrtValue* const*`."""
    return ctype.bare(spelled).replace("OrtStatusPtr", STATUS).rstrip("*")


def _requirement(
    function: ctype.Prototype, position: int, effects: list[Effect]
) -> Iterator[Effect]:
    """Upstream puts a result last, as a pointer to a number or to another pointer."""
    results = [effect for effect in effects if effect.use.is_result or effect.use == Use.FILLED]
    if results:
        length = results[0].length if results[0].depth == 1 else None
        yield Effect(Use.REQUIRED, position, length=length)
    elif not effects and position == len(function.parameters) - 1:
        spelled = function.parameters[position].ctype
        is_writable = spelled.endswith("**") or not spelled.startswith("const ")
        is_buffer_or_object = re.fullmatch(r"(void|char|Ort\w+)\*", spelled)
        if spelled.endswith("*") and is_writable and not is_buffer_or_object:
            yield Effect(Use.REQUIRED, position)
