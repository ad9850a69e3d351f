"""Finding upstream's names in bytes, in any spelling, and what each identifier may stand for."""

import re
from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from typing import NamedTuple, cast

from ortgate.abi.history import History
from ortgate.bindings.grouping import grouped
from ortgate.bindings.names import (
    AFFIXES,
    FILLER_WORDS,
    ORT_WORDS,
    SLOT_WORDS,
    Words,
    abbreviates,
    words,
)
from ortgate.bindings.sniffing import PROVIDERS_WORDS, names_a_provider

_AUTOMATON_BYTES = 32 << 20
_MAX_WORDS = 24
_KINDS = ("member", "enumerator", "type")
# Any program may have a `get_value` or an `ErrorCode`. Few have a `GetTensorMutableData`.
_DISTINCTIVE_WORDS = 3
_LIFE_CYCLE = ("create", "release")
_AFFIXES = AFFIXES | SLOT_WORDS | {"callback", "dart", "layout", "impl", "pointer"}
_TYPE_AFFIXES = _AFFIXES - {"impl"} | {"e", "struct", "enum", "table", "fields"}
_VERBS = ("create", "release", "get", "set", "session", "run")
_ELEMENT_WORDS = {"single", "half", "boolean"} | {
    f"{kind}{bits}" for kind in ("f", "fp", "bf", "i", "u", "float") for bits in (8, 16, 32, 64)
}
# Between a name and its number: ` = `, `: usize = `, `": `, ` = off(` or, after #define, a space
_GIVEN = r"""(?:["']?(?: ?:+ ?[\w.]+| [\w.]+)? *(?::?=|=>|:)\s*(?:[\w.]*[( ])?|[ \t]+\(?)"""
_VALUE = _GIVEN + r"\d"
_CASE_NAME = r"(?:float|double|int\d|long|short|bool|\b[fiu]\d\d?|info|warn|error|basic|extended)"
_LEADS_TO = r"(?:\s*(?:=>|->|:|\)+)[\s{]*(?:return |\w+ :?= )?)"
_CODE = r"(?:\b\d\d?\b|(?-i:\b(?:ORT|ONNX)_\w+))"
_MAX_CASES = 3


class IdentifierMeaning(NamedTuple):
    """What one identifier may stand for. At most one of the first three fields is set."""

    member: str = ""
    enumerator: str = ""
    type: str = ""
    is_plain: bool = False
    """Nothing but usual affixes stand around upstream's name, as in `pfnCreateEnv`."""
    is_distinctive: bool = False
    """It may be ORT's even in a file that never says so."""
    is_labelled: bool = False
    """It is labelled as a slot or marked as ORT's: `SLOT_RUN`, `idxCreateSess`, `ortLogWarn`."""
    is_version: bool = False
    is_providers: bool = False
    is_table: bool = False
    """It may be the table or give it: `g_ort`, `api`, `GetApi` or `OrtGetApiBase`."""


def automaton(pattern: str) -> re.Pattern[bytes]:
    """Compile for RE2, whose time does not grow with the number of alternatives."""
    import re2

    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.max_mem = _AUTOMATON_BYTES
    options.never_capture = True
    return cast(re.Pattern[bytes], re2.compile(pattern.encode(), options))


class NameFinder:
    """Searches a file's bytes for upstream's names, in any letter case and with any affixes."""

    def __init__(self, history: History) -> None:
        self._members = {words(name) for names in history.tables.values() for name in names}
        self._enums = {words(name) for name in set(history.enum_of.values())}
        types = self._enums | {words(name) for name in history.members}
        # Until 1.10 a few enumerators were single words, such as DEFAULT, which name anything.
        enumerators = {parts for name in history.enum_of if len(parts := words(name)) > 1}
        # Every library has an INVALID_ARGUMENT and a TYPE_UNKNOWN.
        bare_enumerators = {
            _bare(words(name))
            for name, enum in history.enum_of.items()
            if enum not in ("OrtErrorCode", "ONNXType") and len(words(name)) > 2
        }
        kinds = {
            "type": types | set(map(_bare, types)),
            "enumerator": enumerators | bare_enumerators,
            "member": self._members,
        }
        self._spellings = {
            "".join(parts): (kind, parts) for kind, names in kinds.items() for parts in names
        }
        self._by_start = grouped((parts[0][:3], parts) for parts in self._members)
        self._endings = _ELEMENT_WORDS | _shortened(parts[-1] for parts in enumerators)
        self._enum_words = _shortened(word for parts in enumerators | self._enums for word in parts)
        self._meanings: dict[str, IdentifierMeaning] = {}
        enum_names = re.compile(rf"\b(?:{'|'.join(set(history.enum_of.values()))})\b")
        declared = (pair for table in history.tables for pair in history.members[table].items())
        used = ((name, enum) for name, ctype in declared for enum in enum_names.findall(ctype))
        self.enums_used_by = grouped(used)
        # Two patterns are twice as fast as one, whose automaton needs a state for each pair of
        # theirs.
        self._finders = [
            automaton(f"(?im){pattern}") for pattern in (_spelled_out(kinds), self._hinted())
        ]

    def spans_in(self, code: bytes) -> list[tuple[int, int]]:
        """The stretches of a file in which a name may be declared."""
        return sorted([found.span() for finder in self._finders for found in finder.finditer(code)])

    def cases_in(self, code: bytes) -> int:
        """How many cases pair a type or a level with a value, as `Float => 1` does."""
        return sum(1 for _ in islice(self._cases.finditer(code), _MAX_CASES))

    @cached_property
    def _cases(self) -> re.Pattern[bytes]:
        to_code = rf"{_CASE_NAME}[^\n;{{}}]{{0,12}}{_LEADS_TO}{_CODE}"
        return automaton(rf"(?i){to_code}|{_CODE}{_LEADS_TO}[\w.:(]{{0,30}}{_CASE_NAME}")

    def finds_any(self, code: bytes) -> bool:
        return any(finder.search(code) for finder in self._finders)

    def _hinted(self) -> str:
        """A pattern for pins that lack a full name: `SLOT_CREATE_SESS = 7`, `RUN = 9`, casts."""
        label, verb = "|".join(sorted(SLOT_WORDS - {"off"})), "|".join(sorted(self._by_start))
        single = "|".join(sorted(parts[0] for parts in self._members if len(parts) == 1))
        endings = "|".join(sorted({parts[-1] for parts in self._enums}))
        forms = [
            rf"(?:(?:{label})_?|off_)(?:{verb})\w*(?:{_VALUE}|[ \t]*=[^=]|: \w+ =|,?$| \w+\(\d)",
            rf"(?-i:[oO]ff[A-Z])\w*{_VALUE}",
            rf"(?:{label}|_off){_GIVEN}(?:[1-9]|0x)",
            rf"(?:level|alloc|allocator|mem_?type|data_?type|element|mode|error_?code)\w+{_VALUE}",
            rf"(?:\b[ck_]?ort|_ort|onnx)\w+{_VALUE}",
            rf"\b(?:fn|p|k)?_?(?:{single})_?(?:fn)?(?:{_VALUE}|\(\d)",
            rf"\b(?:p?fn|d|mk|ort)_?(?:{single})\b",
            rf"(?:\b|ort_?)(?:{single})_?(?:fn|func|delegate|proc|t)\b",
            rf"(?:^[ \t]*|[\"'*])(?:{single})(?:[:,;\"']| +[\w.]+$)",
            rf"\b(?:enum(?: class)?|struct|class|type) \w*(?:{endings}|api)\b",
            r"(?:\*[>)] ?\(?|Pointer\()\w*(?:api|ort)_?[;),]",
            *map("_?".join, PROVIDERS_WORDS),
            rf"->(?:{'|'.join(sorted(self.enums_used_by))})\(",
            r"\bdelegate [^\n;(]*\(|\btypedef [\w *]*\w\(",
        ]
        return "|".join(forms)

    def meaning(self, name: str) -> IdentifierMeaning:
        if name not in self._meanings:
            self._meanings[name] = self._meaning(name)
        return self._meanings[name]

    def _meaning(self, name: str) -> IdentifierMeaning:
        parts = words(name)[:_MAX_WORDS]
        own = tuple(word for word in parts if word not in FILLER_WORDS and word not in SLOT_WORDS)
        is_marked = not ORT_WORDS.isdisjoint(parts)
        # `SLOT_OP_TYPE` counts as a slot. `node_index` and `VT_OP_TYPE` are too common to.
        is_slot = "slot" in parts or (
            (is_marked or not SLOT_WORDS.isdisjoint(parts)) and (len(own) != 2 or own[0] in _VERBS)
        )
        is_labelled = (is_marked and self._shortens_enumerator(own)) or (
            is_slot and self._shortens_member(own)
        )
        found = self._spelled(parts) or self._titled(name, own, is_marked)
        return found._replace(
            is_labelled=is_labelled,
            is_distinctive=is_labelled or is_marked or found.is_distinctive,
            is_providers=names_a_provider(name.encode()),
            is_version="apiversion" in "".join(parts),
            is_table=found.member == "getapi" or parts[-1:] in (("api",), ("ort",)),
        )

    def _spelled(self, parts: Words) -> IdentifierMeaning | None:
        """The longest run of words that spells one of upstream's names."""
        for length in range(len(parts), 0, -1):
            for start in range(len(parts) - length + 1):
                spelled = "".join(parts[start : start + length])
                if spelled not in self._spellings:
                    continue
                kind, name = self._spellings[spelled]
                affixes = _TYPE_AFFIXES if kind == "type" else _AFFIXES
                is_plain = affixes.issuperset(parts[:start] + parts[start + length :])
                if kind == "type" and not is_plain:
                    # `LoggingLevelWarn` is a value, and `OrtAllocatorImpl` is no mirror.
                    if name not in self._enums and ("ort", *name) not in self._enums:
                        continue
                    kind = "enumerator"
                if is_plain or len(name) > 1:
                    is_distinctive = len(name) >= _DISTINCTIVE_WORDS or name[0] in _LIFE_CYCLE
                    member, enumerator, type_ = (spelled * (kind == wanted) for wanted in _KINDS)
                    return IdentifierMeaning(member, enumerator, type_, is_plain, is_distinctive)
        return None

    def _titled(self, name: str, own: Words, is_marked: bool) -> IdentifierMeaning:
        """`ElementType` or `LogLevel`: some of the words of an enum's name."""
        is_enum = (
            len(own) > 1
            and self._enum_words.issuperset(own)
            and any(abbreviates(own, enum) for enum in self._enums)
        )
        # Protobuf and FlatBuffers make very large files with a `DataType` in them.
        is_vague = not is_marked and {"tensor", "data", "type"}.issuperset(own)
        return IdentifierMeaning(type=name) if is_enum and not is_vague else IdentifierMeaning()

    def _shortens_member(self, own: Words) -> bool:
        if len(own) < 2:
            return own in self._members
        return any(abbreviates(own, member) for member in self._by_start.get(own[0][:3], ()))

    def _shortens_enumerator(self, own: Words) -> bool:
        """`ortLogWarn` or `ONNX_F32`: it ends as some enumerator does, and has few other words."""
        foreign = [word for word in own[:-1] if word not in self._enum_words]
        return bool(own) and own[-1] in self._endings and len(foreign) <= 1


def _shortened(whole: Iterable[str]) -> set[str]:
    return {word[:end] for word in set(whole) for end in range(min(3, len(word)), len(word) + 1)}


def _spelled_out(kinds: dict[str, set[Words]]) -> str:
    """Upstream's names, less their most frequent uses: `api->Run(`, `OrtApi* a` and `f(ORT_OK)`."""
    members, enumerators, types = (
        [parts for parts in kinds[kind] if len(parts) > 1] for kind in _KINDS
    )
    suffix = "|".join(sorted(_TYPE_AFFIXES - SLOT_WORDS))
    return (
        rf"{_any_of(members)}(?:[^(<.]|\(\d|$)|{_any_of(enumerators)}(?:[^);]|$)"
        rf"|(?:{'|'.join(sorted(map('_?'.join, types)))})(?:_?(?:{suffix}))?"
        r"(?:[^\w*&:.>,()/\-]|:[^:]|\.(?:_f|\s)|\([A-Z]|, ?\[|$)"
        r"|api_?version|get_?api(?:_?base|\W{0,2}\([^)])"
    )


def _bare(parts: Words) -> Words:
    """`OrtLoggingLevel` is often just `LoggingLevel`."""
    return parts[1:] if parts[0] in ORT_WORDS and parts[1:] != ("type",) else parts


def _any_of(names: Iterable[Words]) -> str:
    """A pattern for these names, with or without underscores. Longer ones match by their start."""
    following = grouped((parts[0], parts[1:]) for parts in names)
    choices = (
        f"{word}_?{_any_of(rests)}" if all(rests) else word
        for word, rests in sorted(following.items())
    )
    return f"(?:{'|'.join(choices)})"
