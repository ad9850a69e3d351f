"""What the library goes on pointing to after a call, from the `keeps` tables of ownership.toml."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from ortgate.abi import ctype

_TEXTS = ("const char*", "const ORTCHAR_T*")
_ELEMENT_BYTES = {"void": 1, "int64_t": 8}


class Verb(Enum):
    """Of a statement `holder verb kept extra`. cprobe/trace/trace.h has the same names."""

    KEEPS = auto()
    """`options keeps val`: the options point to that handle."""
    SHARES = auto()
    """`out shares options`: the session points to all that the options do."""
    COPIES = auto()
    """`options copies initializers count`: as SHARES for an array, until a session is made."""
    BINDS = auto()
    """`binding binds value name`: as SHARES, until that name is bound anew."""
    CLEARS = auto()
    """`binding clears`: it drops its inputs, or its outputs if the function's name says Output."""
    BORROWS = auto()
    """`out borrows p_data p_data_len`: it points to the program's memory, or to its callback."""
    MAPS = auto()
    """`out maps model_data length`: as BORROWS, if the options have a model read in place."""
    LENDS = auto()
    """`type_info lends denotation`: that text, or each of `extra` texts, is part of the holder."""
    FILLS = auto()
    """`options fills buffer allocator`: a later call puts that allocator's memory there."""
    DELIVERS = auto()
    """`options delivers`: this is the call that does what FILLS has announced."""
    NAMES = auto()
    """Implied by a string parameter: the call reads it, or `extra` of them, up to the NUL."""
    TOUCHES = auto()
    """`call touches shape shape_len`: the call reads or writes that many elements."""
    SETS = auto()
    """`call sets config_key`: the string is an option's key, or a provider's name."""


class Link(NamedTuple):
    verb: str
    holder: int
    is_result: bool
    """The holder is made by this call."""
    kept: int
    extra: int | None
    unit: int = 0
    """For TOUCHES an element's bytes (0: a pointer's). For CLEARS and what it drops, 1 for inputs
    and 2 for outputs."""


def links(name: str, function: ctype.Prototype, statements: Sequence[str]) -> list[Link]:
    """Raises ValueError or KeyError for a statement that does not fit the prototype."""
    replaces = any(statement.endswith(" clears") for statement in statements)
    stated = (_stated(name, function, statement, replaces) for statement in statements)
    return [*_implied(function), *stated]


def _stated(name: str, function: ctype.Prototype, statement: str, replaces: bool) -> Link:
    names = function.names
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
