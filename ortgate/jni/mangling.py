"""The names under which the JVM looks for a native method."""

import re

from ortgate.jni.descriptors import UNRESOLVED

PREFIX = "Java_"

_ESCAPES = {"/": "_", "_": "_1", ";": "_2", "[": "_3"}
_SPECIAL = re.compile(r"[^A-Za-z0-9]")


def _escape(match: re.Match[str]) -> str:
    if match[0] in _ESCAPES:
        return _ESCAPES[match[0]]
    units = match[0].encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    return "".join(f"_0{unit}" for unit in units)


def mangle(text: str) -> str:
    return _SPECIAL.sub(_escape, text)


def short_name(owner: str, method: str) -> str:
    return f"{PREFIX}{mangle(owner)}_{mangle(method)}"


def long_name(owner: str, method: str, descriptor: str) -> str:
    """The name for one overload. It has a `*` for each package that is not known."""
    pieces = descriptor[1:].partition(")")[0].split(UNRESOLVED)
    return f"{short_name(owner, method)}__{'*'.join(map(mangle, pieces))}"


def unmangle(symbol: str) -> tuple[str, str]:
    """Return the class and the method that a `Java_` name stands for."""
    plain = {escape: character for character, escape in _ESCAPES.items()}
    text = re.sub(
        r"_0[0-9a-f]{4}|_[123]?",
        lambda match: plain.get(match[0]) or chr(int(match[0][2:], 16)),
        symbol.removeprefix(PREFIX),
    )
    owner, _, method = text.partition("//")[0].rpartition("/")
    return owner, method
