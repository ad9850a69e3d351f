"""Resolving a binding's names to upstream's. A pinned number is never evidence."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from typing import NamedTuple

from ortgate.abi.history import History

Words = tuple[str, ...]

ORT_WORDS = frozenset({"ort", "onnx", "onnxruntime"})
FILLER_WORDS = ORT_WORDS | {"runtime", "api", "c", "k"}

_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")
_MAX_WORDS = 24
_IDENTIFIER = re.compile(r"\w+")


@cache
def words(name: str) -> Words:
    """Split any letter case: `slotGetErrorCode` and `SLOT_GET_ERROR_CODE` give the same."""
    return tuple(word.lower() for word in _WORD.findall(name))


def letters(name: str) -> str:
    return name.replace("_", "").lower()


class MemberMatch(NamedTuple):
    """A table member's name inside a longer one."""

    prefix: Words
    suffix: Words
    members: dict[str, str]
    """Upstream's spelling, by each table that has it."""
    is_distinctive: bool
    """One word alone, such as Run, could name anything."""


class _Enum(NamedTuple):
    title: frozenset[str]
    """The words of the enum's own name, less the fillers."""
    context: frozenset[str]
    """Those, and the words that most of its enumerators share."""
    by_own_words: dict[str, str]


class Vocabulary:
    def __init__(self, history: History, mappings: Mapping[str, str]) -> None:
        self.history = history
        self._mappings = mappings

    @cached_property
    def _members(self) -> dict[str, dict[str, str]]:
        members: dict[str, dict[str, str]] = {}
        for table, names in self.history.tables.items():
            for name in names:
                members.setdefault(letters(name), {})[table] = name
        return members

    def member_in(self, name: str) -> MemberMatch | None:
        """Find the longest run of a name's words that spells a member of some table."""
        parts = words(self._mappings.get(name, name))[:_MAX_WORDS]
        for length in range(len(parts), 0, -1):
            for start in range(len(parts) - length + 1):
                end = start + length
                if members := self._members.get("".join(parts[start:end])):
                    is_distinctive = len(words(next(iter(members.values())))) > 1
                    return MemberMatch(parts[:start], parts[end:], members, is_distinctive)
        return None

    @cached_property
    def _enumerators(self) -> dict[str, str]:
        # Until 1.10 a few enumerators were single words, such as DEFAULT, which name anything.
        return {
            letters(name): name for name in self.history.enum_of if "_" in name or "Ort" in name
        }

    def enumerator(self, name: str, scope: str = "") -> str | None:
        """Resolve a full name, behind any fillers or behind the name of its scope."""
        parts = words(name)
        for start, word in enumerate(parts):
            if found := self._enumerators.get("".join(parts[start:])):
                return found
            if word not in FILLER_WORDS and word not in words(scope):
                break
        return self._enumerators.get(letters(scope + name))

    def enumerator_in_comment(self, name: str, comment: str) -> str | None:
        """Resolve a name whose comment cites one enumerator, when the two end alike."""
        cited = {word for word in _IDENTIFIER.findall(comment) if word in self.history.enum_of}
        cited = {word for word in cited if letters(word) in self._enumerators}
        if len(cited) != 1:
            return None
        [enumerator] = cited
        is_alone = len(_IDENTIFIER.findall(comment)) == 1
        return enumerator if is_alone or words(enumerator)[-1:] == words(name)[-1:] else None

    @cached_property
    def _enums(self) -> list[_Enum]:
        members: dict[str, list[str]] = {}
        for name in self._enumerators.values():
            members.setdefault(self.history.enum_of[name], []).append(name)
        return [_describe(enum, names) for enum, names in members.items()]

    def shortened_enumerator(self, name: str, scope: str = "") -> str | None:
        """Resolve `onnxElementFloat`: some words pick the enum, and the rest one enumerator."""
        candidates = set(self._shortened(words(scope) + words(name)))
        return candidates.pop() if len(candidates) == 1 else None

    def _shortened(self, parts: Words) -> Iterator[str]:
        for enum in self._enums:
            cited = enum.context.intersection(parts) - {"type"}
            if enum.title.issubset(parts) or (cited and ORT_WORDS.intersection(parts)):
                own = _own_words(parts, enum.context)
                if own in enum.by_own_words:
                    yield enum.by_own_words[own]


def _describe(enum: str, names: list[str]) -> _Enum:
    title = frozenset(words(enum)) - FILLER_WORDS
    counts = Counter(word for name in names for word in set(words(name)))
    shared = {word for word, count in counts.items() if count == len(names) > 1}
    context = (title | shared) - FILLER_WORDS
    # "Type" alone says nothing, so ONNXType keeps its first word.
    title = frozenset(words(enum)) if title <= {"type"} else title
    return _Enum(title, context, {_own_words(words(name), context): name for name in names})


def _own_words(parts: Words, context: frozenset[str]) -> str:
    return "".join(word for word in parts if word not in context and word not in FILLER_WORDS)
