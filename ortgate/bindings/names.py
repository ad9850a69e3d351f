"""Resolving a binding's names to the members of tables. A pinned number is never evidence."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from ortgate.abi.history import History
from ortgate.errors import CannotCheck, did_you_mean

Words = tuple[str, ...]

ORT_WORDS = frozenset({"ort", "onnx", "onnxruntime"})
FILLER_WORDS = ORT_WORDS | {"runtime", "api", "c", "k"}
OFFSET_WORDS = frozenset({"offset", "offsets", "off", "ofs"})
SLOT_WORDS = OFFSET_WORDS | {
    *(
        "slot",
        "slots",
        "index",
        "indices",
        "indexes",
        "idx",
        "ix",
        "vtable",
        "vtbl",
        "vt",
        "ordinal",
    )
}
# What a binding puts around a member's name to name its function, type or handle.
CALLER_WORDS = FILLER_WORDS | {
    *("call", "invoke", "mk", "make", "dyn", "dynamic", "ffi", "native", "raw", "d", "m"),
    *("fn", "fun", "func", "function", "f", "ptr", "p", "pfn", "fp", "sig", "signature", "t"),
    *("type", "delegate", "del", "proc", "proto", "handle", "mh", "h", "desc", "descriptor", "fd"),
    *("addr", "address", "s", "g"),
}

_LEADING_WORDS = FILLER_WORDS | SLOT_WORDS | {"status", "void", "const", "char"}
_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")
_MAX_WORDS = 24
_IDENTIFIER = re.compile(r"[A-Za-z_]\w*")
_EXPANSIONS = {
    "ep": ("execution", "provider"),
    "cfg": ("config",),
    "msg": ("message",),
    "dims": ("dimensions",),
    "opts": ("options",),
    "lvl": ("level",),
    "cnt": ("count",),
    "ctx": ("context",),
}
_MIN_LENGTHENED_WORDS = 4
_MISSPELT = 0.92


@cache
def words(name: str) -> Words:
    """Split any letter case: `slotGetErrorCode` and `SLOT_GET_ERROR_CODE` give the same."""
    return tuple(word.lower() for word in _WORD.findall(name))


def letters(name: str) -> str:
    return name.replace("_", "").lower()


def shortens(short: str, word: str) -> bool:
    return short == word or (len(short) > 2 and word.startswith(short) and word.isalpha())


def abbreviates(short: Words, full: Words) -> bool:
    """Does each word shorten one of the full name's, in their order?"""
    remaining = iter(full)
    return all(any(shortens(each, word) for word in remaining) for each in short)


def similarity(name: str, other: str) -> float:
    from difflib import SequenceMatcher

    return SequenceMatcher(None, letters(name)[:100], letters(other)).ratio()


@cache
def _expanded(parts: Words) -> Words:
    return tuple(each for word in parts for each in _EXPANSIONS.get(word, (word,)))


class MemberMatch(NamedTuple):
    """A table member's name inside a longer one."""

    prefix: Words
    suffix: Words
    members: dict[str, str]
    """Upstream's spelling, by each table that has it."""
    is_distinctive: bool
    """One word alone, such as Run, could name anything."""


class Vocabulary:
    def __init__(self, history: History, mappings: Mapping[str, str]) -> None:
        self.history = history
        self.mappings = mappings
        self._matches: dict[str, MemberMatch | None] = {}
        self._named: dict[tuple[str, frozenset[str]], dict[str, str]] = {}
        self._expansions: dict[str, dict[str, str]] = {}
        for own, upstream in mappings.items():
            if upstream not in history.enum_of and not self._mapped_members(upstream):
                known = [*history.enum_of, *(n for names in history.tables.values() for n in names)]
                raise CannotCheck(
                    f"{own} is mapped to {upstream}, which is no function or enumerator of any "
                    f"release{did_you_mean(upstream, known)}; correct the mapping in the config"
                )

    @cached_property
    def _members(self) -> dict[str, dict[str, str]]:
        members: dict[str, dict[str, str]] = {}
        for table, names in self.history.tables.items():
            for name in names:
                members.setdefault(letters(name), {})[table] = name
        return members

    @cached_property
    def table_words(self) -> frozenset[str]:
        return frozenset(word for table in self.history.tables for word in words(table))

    def _mapped_members(self, upstream: str) -> dict[str, str]:
        table, _, name = upstream.rpartition(".")
        members = self._members.get(letters(name), {})
        return {owner: member for owner, member in members.items() if table in ("", owner)}

    def mapped(self, name: str) -> dict[str, str]:
        """The members that the config maps a name to."""
        return self._mapped_members(self.mappings[name]) if name in self.mappings else {}

    def member_in(self, name: str) -> MemberMatch | None:
        """Find the longest run of a name's words that spells a member of some table."""
        if name not in self._matches:
            self._matches[name] = self._longest_run(name)
        return self._matches[name]

    def _longest_run(self, name: str) -> MemberMatch | None:
        if members := self.mapped(name) or self._members.get(letters(name)):
            return _match((), (), members)
        parts = words(name)[:_MAX_WORDS]
        for length in range(len(parts), 0, -1):
            for start in range(len(parts) - length + 1):
                end = start + length
                if members := self._members.get("".join(parts[start:end])):
                    return _match(parts[:start], parts[end:], members)
        return None

    def members_named(self, name: str, affixes: frozenset[str] = CALLER_WORDS) -> dict[str, str]:
        """The members that a name spells out, with nothing but affixes around them."""
        if (name, affixes) not in self._named:
            match = self.member_in(name)
            is_whole = match and affixes.issuperset(match.prefix + match.suffix)
            self._named[name, affixes] = match.members if match and is_whole else {}
        return self._named[name, affixes]

    def candidates(self, parts: Words, table: str) -> list[str]:
        """The members that some words could stand for. Only a single one is an answer."""
        names, short = self.history.tables[table], _expanded(parts)
        if len(short) < 2:
            return []
        longest = max(short, key=len)
        likely = [name for name, spelled in self._spelled(table).items() if longest in spelled]
        found = [name for name in likely if abbreviates(short, _expanded(words(name)))]
        # Words that cover a whole member, one by one, leave out nothing that could tell two apart.
        whole = [name for name in found if len(_expanded(words(name))) == len(short)]
        if not found and len(short) > 2:
            found = [
                n for n in likely if all(abbreviates((w,), _expanded(words(n))) for w in short)
            ]
        if not found and len(parts) > _MIN_LENGTHENED_WORDS:
            stem = "".join(parts[:-1])
            return [name for name in names if letters(name).startswith(stem)]
        return whole or found

    def is_misspelt(self, parts: Words) -> bool:
        """Are these words a letter or two away from some member?"""
        from difflib import get_close_matches

        return bool(get_close_matches("".join(parts), self._members, 1, _MISSPELT))

    def _spelled(self, table: str) -> dict[str, str]:
        if table not in self._expansions:
            names = self.history.tables[table]
            self._expansions[table] = {name: "".join(_expanded(words(name))) for name in names}
        return self._expansions[table]

    def cited(self, comment: str, parts: Words = ()) -> dict[str, str]:
        """The one member that a comment names: at its start, or in full where `parts` are short."""
        if not comment:
            return {}
        listed = _IDENTIFIER.findall(comment)
        found = {
            word: members
            for word in listed
            if word in (members := self._members.get(letters(word), {})).values()
        }
        if len(found) != 1:
            return {}
        [(name, members)] = found.items()
        if parts:
            return members if abbreviates(_expanded(parts), _expanded(words(name))) else {}
        lead = {word for each in listed[: listed.index(name)] for word in words(each)}
        ending = r"\s*(?:[(*]|$)" if len(words(name)) == 1 else r"\b(?!\s+(?!slot|index)[a-z])"
        is_label = re.search(name + ending, comment) and lead <= _LEADING_WORDS
        return members if is_label else {}


def _match(prefix: Words, suffix: Words, members: dict[str, str]) -> MemberMatch:
    return MemberMatch(prefix, suffix, members, len(words(next(iter(members.values())))) > 1)


def trimmed(parts: Sequence[str], affixes: Iterable[str]) -> Words:
    """Drop affixes from both ends."""
    own = [position for position, word in enumerate(parts) if word not in affixes]
    return tuple(parts[own[0] : own[-1] + 1]) if own else ()
