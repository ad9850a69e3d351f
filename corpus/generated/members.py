"""The members of OrtApi, with their slots and parameter types, read from the records."""

import json
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from corpus.mutation.upstream import HEADERS
from ortgate.abi.ctype import bare, by_value, prototype

_KINDS = {
    "void": "void",
    "size_t*": "cell",
    "size_t": "size",
    "int": "i32",
    "int32_t": "i32",
    "uint32_t": "u32",
    "int64_t": "i64",
}
_UNSPELT = "other"


class Member(NamedTuple):
    name: str
    slot: int
    result: str
    parameters: tuple[str, ...]
    """The result and the parameters are kinds, which each language's `[types]` spells."""

    @property
    def fills_a_cell(self) -> bool:
        """Such as `GetDimensionsCount(info, &count)`."""
        return self.parameters == ("pointer", "cell")

    @property
    def widths(self) -> tuple[bool, ...]:
        """What any FFI shows of the parameters: many write a pointer as a 64-bit integer."""
        return tuple(kind in ("i32", "u32", _UNSPELT) for kind in self.parameters)


@cache
def tables() -> dict[int, list[list[Member]]]:
    """For each API version, the table of each record that has it."""
    releases = json.loads((HEADERS / "index.json").read_text())["releases"].values()
    found = defaultdict(list)
    for version, record in sorted({(row["api_version"], row["record"]) for row in releases}):
        header = json.loads((HEADERS / record).read_text())["files"]["onnxruntime_c_api.h"]
        fields = header["structs"]["OrtApi"].items()
        rows = [_member(slot, name, ctype, header) for slot, (name, ctype) in enumerate(fields)]
        found[version].append(rows)
    return dict(found)


def table(version: int) -> list[Member]:
    return min(tables()[version], key=len)


@cache
def callable_members(version: int) -> list[Member]:
    """Those that can be spelt, and are the same in every release that serves the version."""
    later = [set(rows) for served in tables() if served >= version for rows in tables()[served]]
    return [
        member
        for member in table(version)
        if _UNSPELT not in (member.result, *member.parameters)
        and all(member in rows for rows in later)
    ]


def versions_without(slot: int) -> list[int]:
    return [version for version, found in tables().items() if max(map(len, found)) <= slot]


def _member(slot: int, name: str, ctype: str, header: Mapping[str, Any]) -> Member:
    function = prototype(ctype)
    assert function, f"OrtApi.{name} is no function"
    kinds = tuple(_kind(parameter.ctype, header) for parameter in function.parameters)
    return Member(name, slot, _kind(function.result, header), kinds)


def _kind(ctype: str, header: Mapping[str, Any]) -> str:
    if ctype == "const char*":
        return "string"
    ctype = bare(header["typedefs"].get(bare(ctype), ctype))
    if ctype in header["enums"]:
        # Each argument is zero, which must be a value of the enum.
        return "i32" if 0 in header["enums"][ctype].values() else _UNSPELT
    return _KINDS.get(ctype, "pointer" if by_value(ctype) == "void*" else _UNSPELT)
