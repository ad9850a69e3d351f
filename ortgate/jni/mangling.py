"""The names under which the JVM looks for a native method."""

import re
from functools import lru_cache
from typing import NamedTuple

from ortgate.jni.descriptors import ANY_TYPE, UNRESOLVED
from ortgate.jni.java.model import JavaMember

PREFIX = "Java_"

_ESCAPES = {"/": "_", "_": "_1", ";": "_2", "[": "_3"}
_SPECIAL = re.compile(r"[^A-Za-z0-9]")


class MethodName(NamedTuple):
    owner: str
    method: str


def _escape(match: re.Match[str]) -> str:
    if match[0] in _ESCAPES:
        return _ESCAPES[match[0]]
    units = match[0].encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    return "".join(f"_0{unit}" for unit in units)


@lru_cache(maxsize=4096)
def mangle(text: str) -> str:
    return _SPECIAL.sub(_escape, text)


def short_name(owner: str, method: str) -> str:
    return f"{PREFIX}{mangle(owner)}_{mangle(method)}"


def long_name(owner: str, method: str, descriptor: str) -> str:
    """The name for one overload. It has a `*` for each package or type that is not known."""
    return f"{short_name(owner, method)}__{_overload_suffix(descriptor)}"


def _overload_suffix(descriptor: str) -> str:
    parameters = descriptor[1:].partition(")")[0].replace(ANY_TYPE, UNRESOLVED)
    return "*".join(map(mangle, parameters.split(UNRESOLVED)))


def may_stand_for(symbol: str, method: JavaMember) -> bool:
    """Whether a `Java_` name could be that of a method which is known only in part."""
    from fnmatch import fnmatchcase

    # In `f__I` the parameters follow `__`. In `a__1b`, `_1` starts the name `_b`.
    short, *overload = re.split(r"__(?![01])", symbol, maxsplit=1)
    owner, name = unmangle(short)
    pattern = _overload_suffix(method.descriptor)
    is_named = owner == method.owner and method.answers_to(name)
    return is_named and all(fnmatchcase(suffix, pattern) for suffix in overload)


def unmangle(symbol: str) -> MethodName:
    """Return the class and the method that a `Java_` name stands for."""
    plain = {escape: character for character, escape in _ESCAPES.items()}
    text = re.sub(
        r"_0[0-9a-f]{4}|_[123]?",
        lambda match: plain.get(match[0]) or chr(int(match[0][2:], 16)),
        symbol.removeprefix(PREFIX),
    )
    owner, _, method = text.partition("//")[0].rpartition("/")
    return MethodName(owner, method)
