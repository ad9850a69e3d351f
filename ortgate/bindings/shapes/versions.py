"""The API version that a file requests, or that its neighbours request for it."""

import os
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from ortgate.bindings.facts import Call, Constant
from ortgate.bindings.names import FILLER_WORDS, ORT_WORDS, words
from ortgate.bindings.pins import VersionPin
from ortgate.bindings.shapes import Reading
from ortgate.bindings.spelling import last_name
from ortgate.bindings.symbols import closeness, folders

_VERSION_WORDS = FILLER_WORDS | {"version", "requested", "target", "required", "default", "min"}
_GET_API = re.compile(
    r"(?i)(?<![a-z])(?:ort_?|call_?|mk)?get_?api(?:_?(?:fn|func|function|ptr))?(?![a-z_])"
)
_TEST_WORDS = frozenset({"test", "tests", "spec", "testdata"})
_MAX_VERSION = 999


class Statement(NamedTuple):
    pin: VersionPin
    path: str
    is_call: bool
    """Passed to GetApi, which beats any constant that is merely named so."""
    reach: Literal["file", "folder", "tree"]
    """Who may take it over: the more plainly it is about ORT, the further."""


def statements(reading: Reading) -> list[Statement]:
    if calls := [pin for call in reading.facts.calls if (pin := _passed(call, reading))]:
        return [
            Statement(pin, reading.path, True, "tree" if reading.mentions_ort else "file")
            for pin in calls
        ]
    return [
        Statement(VersionPin(value, constant.place), reading.path, False, _reach(constant, reading))
        for constant in _version_constants(reading)
        if (value := reading.symbols.value(constant)) is not None
        and (value > 0 or constant.kind == "written")
    ]


def _version_constants(reading: Reading) -> list[Constant]:
    """The best named: ORT_API_VERSION beats API_VERSION, which beats MIN_API_VERSION."""
    ranked: dict[tuple[bool, bool, bool], list[Constant]] = {}
    for constant in reading.facts.constants:
        if "version" in constant.name.lower():
            parts = set(words(constant.name.rstrip("0123456789")))
            if {"api", "version"} <= parts <= _VERSION_WORDS:
                is_numbered = constant.name[-1].isdecimal()
                rank = is_numbered, "min" in parts, ORT_WORDS.isdisjoint(parts)
                ranked.setdefault(rank, []).append(constant)
    best = min(ranked, default=None)
    # `ApiVersion23` is the request only where the file offers no other.
    return ranked[best] if best and not (best[0] and len(ranked[best]) > 1) else []


def _reach(constant: Constant, reading: Reading) -> Literal["file", "folder", "tree"]:
    if not ORT_WORDS.isdisjoint(words(constant.name) + words(constant.scope)):
        return "tree"
    return "folder" if reading.mentions_ort and constant.kind == "written" else "file"


def _passed(call: Call, reading: Reading) -> VersionPin | None:
    """The last argument of `GetApi(14)`, `base[:GetApi].call(14)` or `invoke(getApi, 14)`."""
    is_cited = reading.names_api and _is_told_apart(call)
    if not (is_cited or any(map(_GET_API.search, (call.callee, *call.arguments[:-1])))):
        return None
    text = call.arguments[-1]
    value = reading.symbols.number(text, call.place)
    if (
        value is None
        or not 0 < value <= _MAX_VERSION
        or re.search(r"(?i)base$|slot|ind?e?x|offset", text)
    ):
        return None
    if not (is_cited or _GET_API.search(call.callee) or "version" in text.lower()):
        return None
    named = reading.symbols.constants(last_name(text.removesuffix(".value")), call.place)
    return VersionPin(value, named[0].place if named else call.place)


def _is_told_apart(call: Call) -> bool:
    """`api = cast(base[0])(14)`, or a call with the comment `GetApi(14)`."""
    if call.number is None:
        return False
    name = words(call.number.name)
    is_indirect = call.callee.endswith(")") and len(call.arguments) == 1 and not call.is_subscript
    is_assigned = is_indirect and "api" in name and FILLER_WORDS.issuperset(name)
    return is_assigned or call.number.comment.lstrip().startswith(f"GetApi({call.arguments[-1]})")


def requested_version(
    path: str, stated: Sequence[Statement], with_slots: set[str]
) -> VersionPin | None:
    """Of several versions that are equally near, the lowest is the one to hold the pins to.

    `with_slots` holds the files that pin slots: each of those may be a binding of its own.
    """
    own = [each for each in stated if each.path == path]
    others = [each for each in stated if each.path != path and _speaks_for(each, path, with_slots)]
    if own and not own[0].is_call:
        # A generated file repeats its header's version, and the code around it makes the request.
        above = [each for each in others if each.is_call and closeness(path, each.path) % 2]
        own = [each for each in above if each.path not in with_slots] or own
    ranks = [(closeness(path, each.path), each.is_call) for each in own or others]
    nearest = [each for each, rank in zip(own or others, ranks, strict=True) if rank == max(ranks)]
    is_unanimous = len({each.pin.version for each in nearest}) == 1
    if is_unanimous or len({each.path for each in nearest}) == 1:
        return min((each.pin for each in nearest), key=lambda pin: pin.version)
    return None


def _speaks_for(statement: Statement, path: str, with_slots: set[str]) -> bool:
    ours, theirs = folders(path), folders(statement.path)
    shared = closeness(path, statement.path) // 2
    apart = (*theirs[shared:], os.path.basename(statement.path))
    is_reached = statement.reach == "tree" or (statement.reach == "folder" and ours == theirs)
    if not is_reached or any(_TEST_WORDS.intersection(words(name)) for name in apart):
        return False
    # A package that branches off and has slots of its own is another binding.
    is_separate = theirs != ours[: len(theirs)] and any(
        folders(each) == theirs for each in with_slots
    )
    return not (is_separate and path in with_slots)
