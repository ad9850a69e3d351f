"""Resolving a binding's names to enumerators. A pinned value is never evidence."""

import re
from collections import Counter
from functools import cached_property
from typing import NamedTuple

from ortgate.abi.history import History
from ortgate.bindings.grouping import grouped
from ortgate.bindings.names import (
    FILLER_WORDS,
    ORT_WORDS,
    Words,
    abbreviates,
    letters,
    shortens,
    words,
)

# `All` is ORT_ENABLE_ALL. Only a name that says so means ORT_DISABLE_ALL.
_IMPLIED_WORDS = ORT_WORDS | {"enable"}
_GENERIC_WORDS = FILLER_WORDS | _IMPLIED_WORDS | {"type", "types", "dtype", "enum", "t"}
# As in `BigInt64Array` and `Float32List`.
_CONTAINER_WORDS = frozenset({"array", "list", "buffer", "big"})
_SYNONYMS = {
    **dict.fromkeys(("float32", "f32", "fp32", "single"), "float"),
    **dict.fromkeys(("float64", "f64", "fp64"), "double"),
    **dict.fromkeys(("f16", "fp16", "half"), "float16"),
    **{f"i{bits}": f"int{bits}" for bits in (4, 8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (4, 8, 16, 32, 64)},
    "bf16": "bfloat16",
    "long": "int64",
    "short": "int16",
    "boolean": "bool",
    "str": "string",
    "warn": "warning",
    "disabled": "disable",
}
_ELEMENT_TYPES = "ONNXTensorElementDataType"
# Every library has error codes like ORT's, so they count only with "ort" or the enum's name nearby.
_ERROR_CODES = "OrtErrorCode"
_IDENTIFIER = re.compile(r"\w+")


class KnownEnum(NamedTuple):
    """One of upstream's enums, split into the words by which a binding may refer to it."""

    name: str
    title: frozenset[str]
    """The words of the enum's own name, less the fillers."""
    context: frozenset[str]
    """The title's words, and those that all its enumerators share."""
    own_words: dict[str, Words]
    """What tells each enumerator from the others, in upstream's order."""
    used: frozenset[str]
    """Every word in `own_words`."""

    def knows(self, word: str) -> bool:
        return word in self.context or any(
            shortens(word, known) or (known == "mem" and word == "memory") for known in self.context
        )

    def fits_title(self, title: str) -> bool:
        """Could a binding's type of this name be the enum? `LoggingLevel` could; `Level` not."""
        own = _telling_words(title)
        return letters(self.name) in letters(title) or (len(own) > 1 and all(map(self.knows, own)))

    def own(self, parts: Words) -> Words:
        """Drop the words that only name the enum."""
        return tuple(
            _SYNONYMS.get(word, word)
            for word in parts
            if word in self.used or not (word in _GENERIC_WORDS or self.knows(word))
            if word not in _CONTAINER_WORDS or self.name != _ELEMENT_TYPES
        )

    def spelled(self, parts: Words) -> str | None:
        """The enumerator that these words spell, once the enum's own words are dropped."""
        wanted = "".join(self.own(parts))
        return next((name for name, own in self.own_words.items() if "".join(own) == wanted), None)

    def candidates(self, parts: Words) -> list[str]:
        """The enumerators that a name could mean, where it is known to be of this enum."""
        for count in (0, 1):
            # A binding may put a word of its own in front: `kind` in `kindFloat32`.
            if short := self.own(parts[count:]):
                if exact := self.spelled(parts[count:]):
                    return [exact]
                whole = self.own_words.items()
                if found := [name for name, own in whole if abbreviates(short, own)]:
                    return found
        return []


class EnumVocabulary:
    """Upstream's enums, and which enumerator a binding's name may mean."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._exact: dict[tuple[str, str], str | None] = {}
        self._resembled: dict[tuple[str, str], list[tuple[KnownEnum, str]]] = {}

    @cached_property
    def _enumerators(self) -> dict[str, str]:
        # Until 1.10 a few enumerators were single words, such as DEFAULT, which name anything.
        return {
            letters(name): name for name in self._history.enum_of if "_" in name or "Ort" in name
        }

    @cached_property
    def enums(self) -> dict[str, KnownEnum]:
        enum_of, newest = self._history.enum_of, self._history.releases[-1].abi.enumerators
        names = dict.fromkeys([*newest, *self._enumerators.values()])
        known = (name for name in names if letters(name) in self._enumerators)
        members = grouped((enum_of[name], name) for name in known)
        return {enum: _described(enum, names) for enum, names in members.items()}

    @cached_property
    def elements(self) -> KnownEnum:
        return self.enums[_ELEMENT_TYPES]

    def value(self, enumerator: str) -> int:
        """Upstream has never changed one."""
        history = self._history
        values = (history.value(abi, enumerator) for abi in reversed(history.groups))
        return next(value for value in values if value is not None)

    def named(self, enum: KnownEnum, value: int | None) -> str:
        """The first enumerator that has a value, if any."""
        return next((name for name in enum.own_words if self.value(name) == value), "")

    @cached_property
    def _context_words(self) -> frozenset[str]:
        return frozenset(word for enum in self.enums.values() for word in enum.context)

    def exact(self, name: str, scope: str = "") -> str | None:
        """Resolve a full name, behind any fillers or behind the name of its enum or scope."""
        if (name, scope) not in self._exact:
            self._exact[name, scope] = self._full_name(name, scope)
        return self._exact[name, scope]

    def _full_name(self, name: str, scope: str) -> str | None:
        parts = words(name)
        for start, word in enumerate(parts):
            if found := self._enumerators.get("".join(parts[start:])):
                allowed = {*FILLER_WORDS, *words(scope), *words(self._history.enum_of[found])}
                return found if allowed.issuperset(parts[:start]) else None
            if not (word in FILLER_WORDS or word in self._context_words or word in words(scope)):
                break
        return self._enumerators.get(letters(scope + name))

    def cited(self, comment: str) -> list[str]:
        listed = dict.fromkeys(_IDENTIFIER.findall(comment))
        return [word for word in listed if self._enumerators.get(letters(word)) == word]

    def in_comment(self, name: str, comment: str) -> str | None:
        """Resolve a name whose comment cites one enumerator: alone, or ending like the name."""
        if len(cited := self.cited(comment)) != 1:
            return None
        last = [_SYNONYMS.get(word, word) for word in words(name)[-1:]]
        is_alone = len(_IDENTIFIER.findall(comment)) == 1
        return cited[0] if is_alone or list(words(cited[0])[-1:]) == last else None

    def named_in(self, comment: str) -> list[KnownEnum]:
        listed = dict.fromkeys(_IDENTIFIER.findall(comment))
        return [self.enums[word] for word in listed if word in self.enums]

    def is_named_after(self, title: str) -> KnownEnum | None:
        """`OrtLoggingLevel`, `ort_logging_level_t`, or `LoggingLevel`, which lacks only the Ort."""
        own = {"mem" if word == "memory" else word for word in _telling_words(title)}
        return self._by_title.get(letters(title)) or self._by_title.get(frozenset(own))

    @cached_property
    def _by_title(self) -> dict[object, KnownEnum]:
        found = ((enum.title - _GENERIC_WORDS, enum) for enum in self.enums.values())
        by_title: dict[object, KnownEnum] = {
            title: enum for title, enum in found if not title.issubset(ORT_WORDS)
        }
        return by_title | {letters(name): enum for name, enum in self.enums.items()}

    def resembled(self, name: str, title: str) -> list[tuple[KnownEnum, str]]:
        """Enumerators that a name only resembles: `LOG_WARNING`, or `Warning` in `LogLevel`."""
        if (name, title) not in self._resembled:
            enums = self.enums.values() if self._may_resemble(words(name)) else ()
            self._resembled[name, title] = [
                (enum, enumerator)
                for enum in enums
                if (enumerator := enum.spelled(words(name)))
                and _is_in_context(enum, enumerator, name, title)
            ]
        return self._resembled[name, title]

    def _may_resemble(self, parts: Words) -> bool:
        spellings = ("".join(parts), *(_SYNONYMS.get(word, word) for word in parts))
        return not self._own_words.isdisjoint(spellings)

    @cached_property
    def _own_words(self) -> frozenset[str]:
        listed = [own for enum in self.enums.values() for own in enum.own_words.values()]
        return frozenset(word for own in listed for word in (*own, "".join(own)))


def _telling_words(name: str) -> list[str]:
    return [word for word in words(name) if word not in _GENERIC_WORDS]


def _is_in_context(enum: KnownEnum, enumerator: str, name: str, title: str) -> bool:
    """`Warning` alone is anyone's. A word of the name or of its type must point to the enum."""
    around = {*words(name), *words(title)}
    says_ort = not around.isdisjoint(ORT_WORDS)
    if enum.name == _ERROR_CODES and not (says_ort or enum.title.issubset(words(title))):
        return False
    if enum.name == _ELEMENT_TYPES and (says_ort or around & {"type", "types", "dtype"}):
        return True
    is_named = any(map(enum.knows, _telling_words(name) + _telling_words(title)))
    return is_named or letters(enumerator) == f"ort{letters(name)}"


def _described(enum: str, names: list[str]) -> KnownEnum:
    title = frozenset(words(enum)) - FILLER_WORDS
    counts = Counter(word for name in names for word in set(words(name)))
    shared = {word for word, count in counts.items() if count == len(names) > 1}
    context = (title | shared) - FILLER_WORDS
    # "Type" alone says nothing, so ONNXType keeps its first word.
    title = frozenset(words(enum)) if title <= {"type"} else title
    dropped = context | _IMPLIED_WORDS
    own = {
        name: tuple(_SYNONYMS.get(word, word) for word in words(name) if word not in dropped)
        for name in names
    }
    return KnownEnum(enum, title, context, own, frozenset().union(*own.values()))
