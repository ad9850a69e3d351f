"""What the library goes on pointing to after a call, from the `keeps` tables of ownership.toml."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from ortgate.abi import ctype

_TEXTS = ("const char*", "const ORTCHAR_T*")
_ELEMENT_BYTES = {"void": 1, "int64_t": 8}


class Verb(Enum):
    """In `holder verb kept extra`. cprobe/trace/trace.h has the same names."""

    KEEPS = auto()
    """It points to that handle."""
    SHARES = auto()
    """It points to all that the other handle does."""
    COPIES = auto()
    """The same for an array of `extra` handles, until a session has been made from it."""
    BINDS = auto()
    """The same, until the name `extra` is bound anew."""
    CLEARS = auto()
    """It drops its earlier inputs, or its outputs if the function's name says Output."""
    BORROWS = auto()
    """It points to memory or a callback of the program's: at least `extra` bytes, if given."""
    MAPS = auto()
    """The same, if its options ask for a model to be read in place."""
    LENDS = auto()
    """The text that the call gives, or each of an array of `extra` texts, is a part of it."""
    FILLS = auto()
    """It will put memory from the allocator `extra` in that place."""
    DELIVERS = auto()
    """It does so now."""
    NAMES = auto()
    """No holder: a string, or an array of `extra` strings, is read up to its NUL."""
    TOUCHES = auto()
    """No holder: the call reads or writes `extra` elements there."""
    SETS = auto()
    """No holder: the string is an option's key, or a provider's name."""


class Link(NamedTuple):
    verb: str
    holder: int
    is_result: bool
    """The holder is made by this call."""
    kept: int
    extra: int | None
    unit: int = 0
    """For TOUCHES an element's size, or 0 for a pointer; else the group to clear together."""


def links(name: str, function: ctype.Prototype, statements: Sequence[str]) -> list[Link]:
    """Raises ValueError or KeyError for a statement that does not fit the prototype."""
    replaces = any(statement.endswith(" clears") for statement in statements)
    stated = (_stated(name, function, statement, replaces) for statement in statements)
    return [*_implied(function), *stated]


def _stated(name: str, function: ctype.Prototype, statement: str, replaces: bool) -> Link:
    names = [parameter.name for parameter in function.parameters]
    holder_name, word, *others = statement.split()
    verb = Verb[word.upper()]
    holder = 0 if holder_name == "call" else names.index(holder_name)
    kept, extra, *_ = [*map(names.index, others), None, None]
    kept = holder if kept is None else kept
    unit = 0
    if verb == Verb.TOUCHES:
        element = ctype.bare(function.parameters[kept].ctype).removesuffix("*")
        unit = 0 if element.endswith("*") else _ELEMENT_BYTES[element]
    elif replaces or verb in (Verb.BINDS, Verb.FILLS):
        unit = 1 + ("Output" in name)
    is_result = function.parameters[holder].ctype.endswith("**")
    return Link(verb.name, holder, is_result, kept, extra, unit)


def _implied(function: ctype.Prototype) -> Iterator[Link]:
    types = [parameter.ctype for parameter in function.parameters]
    for position, spelled in enumerate(types):
        if spelled in _TEXTS:
            yield Link(Verb.NAMES.name, 0, False, position, None)
        elif spelled == "const char* const*" and "size_t" in types[position:]:
            yield Link(Verb.NAMES.name, 0, False, position, types.index("size_t", position))
    if types and function.result == "const char*":
        yield Link(Verb.LENDS.name, 0, False, len(types), None)
    elif types[1:] == ["const char**"]:
        yield Link(Verb.LENDS.name, 0, False, 1, None)
