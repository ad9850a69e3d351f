"""A measured ABI: one record, laid out for one target."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from ortgate.abi import ctype
from ortgate.abi.record import Measures, Record, merged, set_apart

_KINDS = {"b": "bool", "i": "int", "u": "uint", "f": "float", "p": "pointer", "a": "aggregate"}
_VERSION_FIELDS = ("version", "ort_version_supported")


class Scalar(NamedTuple):
    """How a value is stored and passed."""

    kind: str
    """void, bool, int, uint, float, pointer or aggregate."""
    size: int
    alignment: int

    @property
    def category(self) -> str:
        """The kind without the differences that no calling convention cares about."""
        return "integer" if self.kind in ("bool", "int", "uint") else self.kind

    def __str__(self) -> str:
        if self.category in ("integer", "float"):
            return f"{self.size * 8}-bit {self.category}"
        return self.kind


VOID = Scalar("void", 0, 1)
# Their sizes are the same on every target, and upstream may only point to them.
_UNMEASURED = {
    "char": Scalar("int", 1, 1),
    "bool": Scalar("bool", 1, 1),
    "float": Scalar("float", 4, 4),
    "double": Scalar("float", 8, 8),
}


class Member(NamedTuple):
    name: str
    ctype: str
    offset: int


class Struct:
    """A struct with a public layout. Members are built on demand: most are never asked for."""

    def __init__(self, name: str, ctypes: Mapping[str, str], measures: list[int]) -> None:
        self.name = name
        self.ctypes = ctypes
        self.size = measures[0]
        self._measures = measures

    @cached_property
    def offsets(self) -> Mapping[str, int]:
        return dict(zip(self.ctypes, self._measures[1:], strict=True))

    @cached_property
    def members(self) -> tuple[Member, ...]:
        return tuple(map(Member, self.ctypes, self.ctypes.values(), self.offsets.values()))

    @property
    def is_versioned(self) -> bool:
        """A struct that starts with its own version may grow at the end."""
        return next(iter(self.ctypes), None) in _VERSION_FIELDS

    def member(self, name: str) -> Member:
        return Member(name, self.ctypes[name], self.offsets[name])

    def name_at(self, offset: int) -> str | None:
        return next((name for name, at in self.offsets.items() if at == offset), None)


class Abi:
    """Every layout and value of one header version. Releases with one record share one Abi."""

    def __init__(
        self, record: Record, measures: Measures, borrowed: Mapping[str, str] | None = None
    ) -> None:
        whole = merged(record)
        self.record = record
        self.measures = measures
        self.borrowed: Mapping[str, str] = borrowed or {}
        """For each declaration that was not recorded, the release whose record stands in."""
        self.typedefs: Mapping[str, str] = whole["typedefs"]
        self.functions: Mapping[str, str] = whole["functions"]
        self.enums: Mapping[str, Mapping[str, int]] = {
            enum: {name: measures["enumerators"][name] for name in names}
            for enum, names in whole["enums"].items()
        }
        self.enumerators: Mapping[str, int] = measures["enumerators"]
        self.structs: Mapping[str, Struct] = {
            name: Struct(name, members, measures["structs"][name])
            for name, members in whole["structs"].items()
        }
        self.pointer_size = self.scalar(ctype.POINTER).size

    @cached_property
    def tables(self) -> Mapping[str, Struct]:
        """The function tables: structs that hold function pointers and nothing else."""
        return {name: struct for name, struct in self.structs.items() if self.is_table(name)}

    def is_table(self, name: str) -> bool:
        types = self.structs[name].ctypes.values()
        return bool(types) and all(text[-1] == ")" or self.prototype(text) for text in types)

    def slot(self, member: Member) -> int:
        return member.offset // self.pointer_size

    def slot_count(self, table: str) -> int:
        return len(self.structs[table].ctypes) if table in self.structs else 0

    def scalar(self, spelled: str) -> Scalar:
        if spelled == "void":
            return VOID
        kind, size, alignment = self.measures["types"][ctype.by_value(spelled)]
        return Scalar(_KINDS[chr(kind)], size, alignment)

    def scalar_named(self, name: str) -> Scalar | None:
        """The same for a type that may only be pointed to. None for an opaque handle."""
        if name in self.measures["types"]:
            return self.scalar(name)
        if sized := re.fullmatch(r"(u?)int(\d+)_t", name):
            return Scalar(f"{sized[1]}int", int(sized[2]) // 8, 1)
        return self.scalar("int") if name in self.enums else _UNMEASURED.get(name)

    def prototype(self, spelled: str) -> ctype.Prototype | None:
        """Split a function pointer type, whether written out or named by a typedef."""
        while spelled in self.typedefs:
            spelled = self.typedefs[spelled]
        return ctype.prototype(spelled)

    def doubting(self, stand_ins: Mapping[str, str]) -> "Abi":
        """Return this ABI with some declarations marked as those of other releases."""
        # They move to a part of their own, since `diff` takes a part as recorded or not as a whole.
        return Abi(set_apart(self.record, stand_ins), self.measures, {**self.borrowed, **stand_ins})

    def borrowing(self, file: str, donor: "Release") -> "Abi":
        """Return this ABI with another release's record of one file that it lacks."""
        part, theirs, ours = donor.abi.record[file], donor.abi.measures, self.measures
        names = [*part["enums"], *part["structs"], *part["typedefs"], *part["functions"]]
        values = {name: value for enum in part["enums"].values() for name, value in enum.items()}
        measures = Measures(
            types=theirs["types"] | ours["types"],
            structs=ours["structs"] | {name: theirs["structs"][name] for name in part["structs"]},
            enumerators=ours["enumerators"] | values,
            has_stdcall=self.measures["has_stdcall"],
        )
        borrowed = {**self.borrowed, **dict.fromkeys(names, donor.name)}
        return Abi({**self.record, file: part}, measures, borrowed)


class Release(NamedTuple):
    """A recorded release, or a header that the user gave."""

    name: str
    """A version such as 1.24.4, or the path of the header."""
    api_version: int
    abi: Abi
    is_header: bool = False


def by_abi(releases: Iterable[Release]) -> dict[Abi, list[Release]]:
    """Group releases, so that each distinct ABI is examined once."""
    groups: dict[Abi, list[Release]] = {}
    for release in releases:
        groups.setdefault(release.abi, []).append(release)
    return groups
