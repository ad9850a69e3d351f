"""C types as records spell them.

A type is a C type name in one fixed form: `const char*`, `uint64_t[6]`, or
`OrtStatusPtr (ORT_API_CALL*)(const OrtEnv* env)`. Every parameter has a name, and a function
pointer inside another type is wrapped in `__typeof__(...)`, so the text splits without a parser.
"""

import re
from functools import cache
from typing import NamedTuple

CALL = "ORT_API_CALL"
POINTER = "void*"
ELLIPSIS = "..."

_DECORATION = re.compile(r"\b(?:const|volatile|restrict|struct|union|enum)\b")
_FUNCTION_POINTER = re.compile(rf"(__typeof__\(.*?\)\**|[^(){{}}]+) \(({CALL})?\*\)\((.*)\)")


class Parameter(NamedTuple):
    ctype: str
    name: str


class Prototype(NamedTuple):
    result: str
    parameters: tuple[Parameter, ...]
    stdcall: bool
    """Declared with ORT_API_CALL, which is __stdcall on 32-bit Windows."""

    @property
    def names(self) -> list[str]:
        return [parameter.name for parameter in self.parameters]

    def spell(self) -> str:
        listed = ", ".join(" ".join(parameter).strip() for parameter in self.parameters) or "void"
        return f"{self.result} ({CALL * self.stdcall}*)({listed})"


@cache
def prototype(ctype: str) -> Prototype | None:
    """Split a function pointer type; return None for any other type."""
    match = _FUNCTION_POINTER.fullmatch(ctype)
    if match is None:
        return None
    result, call, listed = match.groups()
    parameters = () if listed == "void" else tuple(map(_parameter, _split_parameters(listed)))
    return Prototype(result, parameters, stdcall=bool(call))


@cache
def _parameter(text: str) -> Parameter:
    ctype, _, name = text.rpartition(" ")
    return Parameter(ELLIPSIS, "") if text == ELLIPSIS else Parameter(ctype, name)


def _split_parameters(listed: str) -> list[str]:
    if "(" not in listed:
        return listed.split(", ")
    parameters: list[str] = []
    for piece in listed.split(", "):
        if parameters and parameters[-1].count("(") > parameters[-1].count(")"):
            parameters[-1] += ", " + piece
        else:
            parameters.append(piece)
    return parameters


def unwrapped(spelled: str) -> str:
    """`__typeof__(void (*)(int a))` gives `void (*)(int a)`. Any other type stays as it is."""
    is_wrapped = spelled.startswith("__typeof__(") and spelled.endswith(")")
    return spelled[len("__typeof__(") : -1] if is_wrapped and not prototype(spelled) else spelled


def declare(ctype: str, name: str) -> str:
    """Write the C declaration of a name, as a header would."""
    if ctype.startswith("__typeof__(") and prototype(ctype) is None:
        inner, _, stars = ctype.removeprefix("__typeof__(").rpartition(")")
        return declare(inner, stars + name)
    if function := prototype(ctype):
        listed = ", ".join(declare(*parameter) for parameter in function.parameters) or "void"
        return declare(function.result, f"({CALL * function.stdcall}* {name})({listed})")
    if ctype.endswith("]"):
        element, bracket, dimensions = ctype.partition("[")
        return f"{element} {name}{bracket}{dimensions}"
    return f"{ctype} {name}".strip()


def declare_function(ctype: str, name: str) -> str:
    """Write the declaration of an exported function, which a record spells as a pointer to it."""
    pointer = re.compile(rf"\(({CALL})?\* {name}\)")
    return pointer.sub(lambda match: f"{match[1] or ''} {name}".strip(), declare(ctype, name), 1)


@cache
def by_value(ctype: str) -> str:
    """Return the type to measure for this one: what a pointer points to has no bearing."""
    is_pointer = ctype.removesuffix(" const").endswith(("*", ")"))
    return POINTER if is_pointer else ctype


@cache
def bare(ctype: str) -> str:
    """Drop qualifiers and tags: `const struct OrtEnv*` is `OrtEnv*`."""
    return " ".join(_DECORATION.sub("", ctype).split()).replace(" *", "*")


@cache
def value_types(ctype: str) -> frozenset[str]:
    """Return the types whose measure decides how a member is stored and called."""
    used = [ctype]
    if function := prototype(ctype):
        used += [function.result, *(parameter.ctype for parameter in function.parameters)]
    return frozenset(map(by_value, used)) - {"void", ELLIPSIS}
