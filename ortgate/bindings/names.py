"""Which members of which tables a binding's name may mean. No number is looked at here."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache, cached_property
from itertools import chain
from typing import NamedTuple

from ortgate.abi.ctype import bare
from ortgate.abi.history import History
from ortgate.abi.record import MAIN_TABLE
from ortgate.bindings.grouping import grouped
from ortgate.errors import CannotCheck, did_you_mean

Words = tuple[str, ...]

ENTRY_POINT, ENTRY_TABLE, GET_API = "OrtGetApiBase", "OrtApiBase", "GetApi"

ORT_WORDS = frozenset({"ort", "onnx", "onnxruntime"})
FILLER_WORDS = ORT_WORDS | {"runtime", "api", "c", "k"}
OFFSET_WORDS = frozenset({"offset", "offsets", "off", "ofs"})
_PLACES = "slot slots index indices indexes idx ix vtable vtbl vt"
SLOT_WORDS = OFFSET_WORDS | set(_PLACES.split())
# What bindings put around a member's name, to name its number, its function or its type.
_AROUND = """
    call invoke mk make dyn dynamic ffi native raw d m fn fun func function f ptr p pfn fp
    sig signature t type delegate del proc proto handle mh h desc descriptor fd addr address
    entry dart s g
"""
AFFIXES = FILLER_WORDS | SLOT_WORDS | set(_AROUND.split())

PLACEHOLDER_WORDS = frozenset(
    {"pad", "padding", "skip", "skipped", "unused", "reserved", "placeholder", "gap", "dummy"}
    | {"filler", "fill", "ignore", "ignored", "stub", "opaque", "rest", "tail", "spacer", "unbound"}
)

_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")
# No member has a name near these lengths, and minified code may have any.
_MAX_LETTERS = 200
_MAX_WORDS = 24
_MAX_COMPARED_LETTERS = 100
# Short forms that are not the start of their word.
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
NEAR_MISS = 0.6
"""The similarity, of 1, that is enough when a name's number or neighbours point the same way."""


@cache
def words(name: str) -> Words:
    """Split any letter case: `slotGetErrorCode` and `SLOT_GET_ERROR_CODE` give the same."""
    return tuple(word.lower() for word in _WORD.findall(name))


@cache
def letters(name: str) -> str:
    return name.replace("_", "").lower()


def is_orts_symbol(name: str) -> bool:
    return name[:3] == "Ort" and name[3:4].isupper() and name.isidentifier()


def shortens(short: str, word: str) -> bool:
    return short == word or (len(short) > 2 and word.startswith(short) and word.isalpha())


def abbreviates(short: Words, full: Words) -> bool:
    """Does each word shorten one of the full name's, in their order?"""
    remaining = iter(full)
    return all(any(shortens(part, word) for word in remaining) for part in short)


def similarity(name: str, other: str) -> float:
    from difflib import SequenceMatcher

    return SequenceMatcher(None, letters(name)[:_MAX_COMPARED_LETTERS], letters(other)).ratio()


def trimmed(parts: Sequence[str], affixes: Iterable[str]) -> Words:
    """Drop affixes from both ends."""
    own = [position for position, word in enumerate(parts) if word not in affixes]
    return tuple(parts[own[0] : own[-1] + 1]) if own else ()


@cache
def _expanded(parts: Words) -> Words:
    return tuple(expansion for word in parts for expansion in _EXPANSIONS.get(word, (word,)))


class Mention(NamedTuple):
    """A member's name inside a longer one: `Run` in `SLOT_RUN`."""

    prefix: Words
    suffix: Words
    members: Mapping[str, str]
    """Upstream's spelling, by each table that has it. The main table comes first."""

    @property
    def is_distinctive(self) -> bool:
        """Has the member's name several words? One alone, such as Run, could name anything."""
        return len(words(next(iter(self.members.values())))) > 1


class EnumUse(NamedTuple):
    """The enums of one function. Each parameter has its enum's name, or else is empty."""

    taken: tuple[str, ...] = ()
    written: tuple[str, ...] = ()
    """For the parameters that point to an enum."""
    returned: str = ""


class Vocabulary:
    """Upstream's names in every release, with the config's mappings to them."""

    def __init__(self, history: History, mappings: Mapping[str, str]) -> None:
        self.history = history
        self.mappings = mappings
        self.tables = history.tables
        self.newest = history.releases[-1].abi
        self.exports = self.newest.functions
        self._mentions: dict[str, Mention | None] = {}
        self._candidates: dict[tuple[Words, str], list[str]] = {}
        self._suggestive: dict[str, bool] = {}
        self._enum_uses: dict[tuple[str, str], EnumUse] = {}
        self._slots: dict[str, dict[str, list[int]]] = {}
        self._holders: dict[str, dict[int, str]] = {}
        for own, upstream in mappings.items():
            if upstream not in history.enum_of and not self._mapped_members(upstream):
                known = [*history.enum_of, *chain(*history.tables.values())]
                raise CannotCheck(
                    f"{own} is mapped to {upstream}, which is no function or enumerator of any "
                    f"release{did_you_mean(upstream, known)}; correct the mapping in the config"
                )

    @cached_property
    def _members(self) -> dict[str, dict[str, str]]:
        members: dict[str, dict[str, str]] = {}
        for table in sorted(self.tables, key=lambda name: name != MAIN_TABLE):
            for name in self.tables[table]:
                members.setdefault(letters(name), {})[table] = name
        return members

    @cached_property
    def _beginnings(self) -> frozenset[str]:
        return frozenset(spelling[:length] for spelling in self._members for length in (1, 2, 3))

    @cached_property
    def affixes(self) -> frozenset[str]:
        """With the words of the tables' own names, as in `TRAINING_SLOT_TRAIN_STEP`."""
        return AFFIXES | {word for table in self.tables for word in words(table)}

    @cached_property
    def type_names(self) -> Mapping[str, str]:
        """Upstream's structs, handles, enums and typedefs, by their letters."""
        opaque = [name for part in self.newest.record.values() for name in part["opaque"]]
        named = (*opaque, *self.history.members, *self.newest.enums, *self.newest.typedefs)
        return {letters(name): name for name in named}

    def is_struct(self, name: str) -> bool:
        own = self.type_names.get(letters(name))
        return own is not None and own not in self.newest.enums and own not in self.newest.typedefs

    def is_enumerator(self, name: str) -> bool:
        return name in self.history.enum_of

    def is_get_api(self, name: str) -> bool:
        return "getapi" in letters(name) and ENTRY_TABLE in self.members_named(name)

    def is_upstreams(self, name: str) -> bool:
        return name in self.exports or self.is_enumerator(name) or bool(self.members_named(name))

    def suggests_a_pin(self, name: str) -> bool:
        if name not in self._suggestive:
            found = self.mention(name)
            is_member = found and (found.is_distinctive or self.members_named(name))
            self._suggestive[name] = bool(is_member) or not {"slot", "api"}.isdisjoint(words(name))
        return self._suggestive[name]

    def _mapped_members(self, upstream: str) -> dict[str, str]:
        table, _, name = upstream.rpartition(".")
        members = self._members.get(letters(name), {})
        return {owner: member for owner, member in members.items() if table in ("", owner)}

    def members_spelled(self, name: str) -> Mapping[str, str]:
        """The members with exactly this name, in any letter case."""
        return self._members.get(letters(name), {})

    def members_named(self, name: str) -> Mapping[str, str]:
        """The members that a name spells once usual affixes are dropped: Run for `SLOT_RUN`."""
        found = self.mention(name)
        return found.members if found and AFFIXES.issuperset(found.prefix + found.suffix) else {}

    def members_of_field(self, name: str) -> Mapping[str, str]:
        """`Run`, `pfnRun`, `unused_run` and `m9_run` all name Run."""
        if found := self.members_spelled(name):
            return found
        parts = words(name)
        # ReleaseOpAddr is a misspelling, and not the address of ReleaseOp.
        found = self.members_named(name) if {"addr", "address"}.isdisjoint(parts) else {}
        own = parts[1:] if parts and parts[0][-1].isdecimal() else parts
        rest = "".join(word for word in own if word not in PLACEHOLDER_WORDS)
        return found or self.members_spelled(rest)

    def mention(self, name: str) -> Mention | None:
        """The longest run of a name's words that spells a member."""
        if name not in self._mentions:
            self._mentions[name] = self._longest_run(name)
        return self._mentions[name]

    def _longest_run(self, name: str) -> Mention | None:
        mapped = self._mapped_members(self.mappings[name]) if name in self.mappings else {}
        if members := mapped or self.members_spelled(name):
            return Mention((), (), members)
        parts = words(name)[:_MAX_WORDS] if len(name) < _MAX_LETTERS else ()
        starts = [at for at, word in enumerate(parts) if word[:3] in self._beginnings]
        for length in range(len(parts), 0, -1) if starts else ():
            for start in (at for at in starts if at + length <= len(parts)):
                if found := self._members.get("".join(parts[start : start + length])):
                    return Mention(parts[:start], parts[start + length :], found)
        return None

    def candidates(self, parts: Words, table: str) -> list[str]:
        """The members that some words could abbreviate, the closest first."""
        if (parts, table) not in self._candidates:
            short = tuple(part for word in _expanded(parts) for part in self._split(word))
            self._candidates[parts, table] = self._abbreviated(short, table)
        return self._candidates[parts, table]

    def spelled_short(self, parts: Words, table: str) -> list[str]:
        """Those candidates that have no word left out: GetDimensions for `GetDims`."""
        count = sum(len(self._split(word)) for word in _expanded(parts))
        members = self.candidates(parts, table)
        return [name for name in members if len(_expanded(words(name))) == count]

    def _split(self, word: str) -> Words:
        """Split two shortened words that are written as one, such as `meminfo`."""
        known = self._shortenings
        cuts = (at for at in range(len(word)) if word[:at] in known and word[at:] in known)
        cut = 0 if word in known else next(cuts, 0)
        return (word[:cut], word[cut:]) if cut else (word,)

    @cached_property
    def _shortenings(self) -> frozenset[str]:
        used = {word for name in self.tables[MAIN_TABLE] for word in words(name)}
        return frozenset(word[:length] for word in used for length in range(3, len(word) + 1))

    def _abbreviated(self, short: Words, table: str) -> list[str]:
        if len(short) < (1 if table == ENTRY_TABLE else 2):
            return []
        longest = max(short, key=len)
        spelled = self._spelled[table]
        likely = {name: _expanded(words(name)) for name in spelled if longest in spelled[name]}
        ranks = {
            name: (not abbreviates(short, full), len(full))
            for name, full in likely.items()
            if all(abbreviates((word,), full) for word in short)
        }
        return sorted(ranks, key=ranks.__getitem__)

    @cached_property
    def _spelled(self) -> dict[str, dict[str, str]]:
        return {
            table: {name: "".join(_expanded(words(name))) for name in names}
            for table, names in self.tables.items()
        }

    def holder(self, table: str, slot: int) -> str:
        """What a slot of the newest release holds."""
        if table not in self._holders:
            self._holders[table] = {at: name for name, at in self.history.slots(table).items()}
        return self._holders[table].get(slot, "")

    def enums_of(self, table: str, member: str) -> EnumUse:
        if (table, member) not in self._enum_uses:
            declared = (self.history.members[table] if table else self.exports).get(member)
            function = self.newest.prototype(declared) if declared else None
            types = [bare(parameter.ctype) for parameter in function.parameters] if function else []

            def enum(ctype: str) -> str:
                return ctype if ctype in self.newest.enums else ""

            self._enum_uses[table, member] = EnumUse(
                tuple(map(enum, types)),
                tuple(enum(bare(ctype[:-1])) if ctype.endswith("*") else "" for ctype in types),
                enum(bare(function.result)) if function else "",
            )
        return self._enum_uses[table, member]

    def handles_differ(self, table: str, member: str, other: str) -> str:
        """Say so if two members take different handles, as ReleaseValue and ReleaseEnv do."""
        own, theirs = self._handle_of(table, member), self._handle_of(table, other)
        is_clash = own and theirs and own != theirs
        return f"{member} takes an {own}, and {other} an {theirs}" if is_clash else ""

    def _handle_of(self, table: str, member: str) -> str:
        function = self.newest.prototype(self.tables[table][member])
        first = bare(function.parameters[0].ctype) if function and function.parameters else ""
        return first[:-1] if first.endswith("*") and self.is_struct(first[:-1]) else ""

    def slots_of(self, table: str, member: str) -> Collection[int]:
        """Every slot that a member has ever had."""
        if table not in self._slots:
            orders = {id(order): order for order in self.history.lineages(table).values()}
            self._slots[table] = grouped(pair for one in orders.values() for pair in one.items())
        return self._slots[table].get(member, ())

    def table_from(self, table: str, member: str) -> str:
        """The table that a member returns, as GetTrainingApi does, if it returns one."""
        declared = (self.tables[table] if table else self.exports).get(member, "")
        result = re.match(r"const (\w+)\*", declared)
        return result[1] if result and result[1] in self.tables else ""
