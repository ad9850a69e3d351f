"""Upstream's names and numbers, read from the records, and how to spot a name in an identifier."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import combinations, takewhile
from pathlib import Path
from typing import NamedTuple, TypeVar

from ortgate.abi.ctype import prototype

HEADERS = Path(__file__).parents[2] / "headers"

_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")
_Found = TypeVar("_Found")


class Member(NamedTuple):
    table: str
    name: str
    slot: int
    parameters: int

    @property
    def subject(self) -> str:
        return f"{self.table}.{self.name}"


class Enumerator(NamedTuple):
    enum: str
    name: str
    value: int


class Upstream(NamedTuple):
    """Keys are names without case or underscores."""

    members: Mapping[str, set[Member]]
    enumerators: Mapping[str, set[Enumerator]]
    short_enumerators: Mapping[str, set[Enumerator]]
    """Without the words that all of their enum share: `warning` for ORT_LOGGING_LEVEL_WARNING."""


@cache
def words(identifier: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(identifier))


@cache
def upstream() -> Upstream:
    known = Upstream(defaultdict(set), defaultdict(set), defaultdict(set))
    for path in HEADERS.glob("[0-9]*.json"):
        for header in json.loads(path.read_text())["files"].values():
            for table, fields in header["structs"].items():
                for member in _members(table, fields, header["typedefs"]):
                    known.members["".join(words(member.name))].add(member)
            for enum, values in header["enums"].items():
                shared = _shared_words(list(values))
                for name, value in values.items():
                    enumerator = Enumerator(enum, name, value)
                    known.enumerators["".join(words(name))].add(enumerator)
                    known.short_enumerators["".join(words(name)[shared:])].add(enumerator)
    return known


@cache
def members_in(identifier: str) -> list[Member]:
    """`SLOT_CREATE_SESSION_OPTIONS` names CreateSessionOptions, and not CreateSession."""
    return sorted(_longest(words(identifier), upstream().members))


@cache
def enumerators_in(identifier: str) -> list[Enumerator]:
    return sorted(_longest(words(identifier), upstream().enumerators))


def short_enumerators_in(
    identifier: str, line: Sequence[str], heading: Sequence[str]
) -> list[Enumerator]:
    """`Warning` names an enumerator only where its own line, or its block's, names the enum."""
    own = words(identifier)
    for cut in range(len(own)):
        found = [
            enumerator
            for enumerator in upstream().short_enumerators.get("".join(own[cut:]), ())
            if _names(enumerator.enum, [*line, *own[:cut]]) or _names(enumerator.enum, heading)
        ]
        if found:
            return sorted(found)
    return []


def _names(enum: str, context: Sequence[str]) -> bool:
    """Whether the context has each word of the enum's name, or a shortening such as `mem`."""
    wanted = [word for word in words(enum) if word != "ort"]
    if len(wanted) > 2:  # ONNXType needs its first word; ONNXTensorElementDataType does not.
        wanted = [word for word in wanted if word != "onnx"]
    telling = [word for word in context if len(word) > 2]
    return all(
        any(word.startswith(own) or own.startswith(word) for own in telling) for word in wanted
    )


def _members(table: str, fields: Mapping[str, str], typedefs: Mapping[str, str]) -> list[Member]:
    """A table is a struct that holds function pointers and nothing else."""
    members = []
    for slot, (name, ctype) in enumerate(fields.items()):
        if (function := prototype(typedefs.get(ctype, ctype))) is None:
            return []
        members.append(Member(table, name, slot, len(function.parameters)))
    return members


def _shared_words(names: Sequence[str]) -> int:
    columns = zip(*map(words, names), strict=False)
    return len(list(takewhile(lambda column: len(set(column)) == 1, columns)))


def _longest(own: Sequence[str], known: Mapping[str, set[_Found]]) -> set[_Found]:
    runs = ("".join(own[start:end]) for start, end in combinations(range(len(own) + 1), 2))
    name = max((run for run in runs if run in known), key=len, default=None)
    return known[name] if name else set()
