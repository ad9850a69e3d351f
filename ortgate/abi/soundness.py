"""Checking a record that did not ship with ortgate, so that nothing after it can hang or crash."""

import re
from collections.abc import Callable, Iterator
from graphlib import CycleError, TopologicalSorter
from typing import Any

from ortgate.abi import ctype
from ortgate.abi.record import MAIN_TABLE, Part, empty_part, merged

MAX_TYPE_LENGTH = 4096
MAX_NESTING = 64
MAX_EXPANDED_LENGTH = 1 << 20

_NAME = re.compile(r"[A-Za-z_$][\w$]*")
_TYPE = re.compile(r"[A-Za-z_$][\w$ *(),.;\[\]{}+\-<>|&/%~^]*")
# A pointer to a tagged type may lead back to where it started, as in a linked list.
_REFERENCE = re.compile(r"\b(?:struct|union|enum) \w+\*|(\w+)")


def record_fault(record: Any) -> str | None:
    """Say what is wrong with a record, if anything is."""
    if not isinstance(record, dict):
        return "it lists no files"
    for file, part in record.items():
        if not isinstance(part, dict) or part.keys() != empty_part().keys():
            return f"{file} must have exactly the keys {', '.join(empty_part())}"
        if fault := next(_malformed(part), None):
            return f"{fault} in {file} is malformed, or past the limits on a type"
    whole = merged(record)
    if not whole["structs"].get(MAIN_TABLE):
        return f"it declares no {MAIN_TABLE} table, or an empty one"
    return _nesting_fault(whole)


def _malformed(part: dict[str, Any]) -> Iterator[str]:
    opaque = part["opaque"]
    if not isinstance(opaque, list) or not all(map(_is_name, opaque)):
        yield "opaque"
    for kind in ("typedefs", "functions"):
        yield from _bad_entries(kind, part[kind], _is_type)
    yield from _bad_entries("functions", part["functions"], ctype.prototype)
    for kind, is_sound in (("enums", _is_value), ("structs", _is_type)):
        yield from _bad_entries(kind, part[kind], lambda members: isinstance(members, dict))
        for owner, members in part[kind].items():
            yield from _bad_entries(owner, members, is_sound)


def _bad_entries(owner: str, entries: Any, is_sound: Callable[[Any], object]) -> Iterator[str]:
    if not isinstance(entries, dict):
        yield owner
        return
    for name, value in entries.items():
        if not (_is_name(name) and is_sound(value)):
            yield f"{owner}.{name}"[:200]


def _is_name(name: object) -> bool:
    return isinstance(name, str) and bool(_NAME.fullmatch(name))


def _is_value(value: object) -> bool:
    return type(value) is int and -(1 << 63) <= value < 1 << 63


def _is_type(spelled: object) -> bool:
    if not isinstance(spelled, str) or len(spelled) > MAX_TYPE_LENGTH:
        return False
    is_shallow = spelled.count("(") + spelled.count("[") <= MAX_NESTING
    return is_shallow and "*" * MAX_NESTING not in spelled and bool(_TYPE.fullmatch(spelled))


def _nesting_fault(whole: Part) -> str | None:
    texts = {
        name: " ".join(map(ctype.by_value, members.values()))
        for name, members in whole["structs"].items()
    }
    texts |= whole["typedefs"]
    uses = {
        name: [*filter(texts.__contains__, _REFERENCE.findall(text))]
        for name, text in texts.items()
    }
    depth: dict[str, int] = {}
    length: dict[str, int] = {}
    try:
        for name in TopologicalSorter(uses).static_order():
            depth[name] = 1 + max(map(depth.__getitem__, uses[name]), default=0)
            length[name] = len(texts[name]) + sum(map(length.__getitem__, uses[name]))
            if depth[name] > MAX_NESTING or length[name] > MAX_EXPANDED_LENGTH:
                return f"{name} nests over {MAX_NESTING} types deep, or expands to over 1 MiB"
    except CycleError as error:
        return f"{error.args[1][0]} is defined in terms of itself"
    return None
