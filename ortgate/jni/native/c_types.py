"""What a C type is to the JVM. Types are read from tokens, so an unknown macro does no harm."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ortgate.jni.descriptors import PRIMITIVES
from ortgate.preprocessor.tokens import is_word

ENV, POINTER, C_LONG, UNKNOWN_TYPE = "JNIEnv*", "pointer", "long", "?"
C_STRING = "C string"

ARRAYS = {f"j{name}Array": f"[{code}" for code, name in PRIMITIVES.items() if code != "V"}
REFERENCES = (
    "jobject",
    "jweak",
    "jclass",
    "jstring",
    "jthrowable",
    "jarray",
    "jobjectArray",
    *ARRAYS,
)

_KINDS = {
    **{f"j{name}": code for code, name in PRIMITIVES.items() if code != "V"},
    **{name: name for name in REFERENCES},
    "void": "V",
    "float": "F",
    "double": "D",
    "bool": "Z",
    "_Bool": "Z",
    "jsize": "I",
    "int8_t": "B",
    "int16_t": "S",
    "int32_t": "I",
    "int64_t": "J",
    "__int64": "J",
    "uint8_t": "B",
    "uint16_t": "C",
    "uint32_t": "I",
    "uint64_t": "J",
    "char16_t": "C",
    **dict.fromkeys(("size_t", "ssize_t", "intptr_t", "uintptr_t", "ptrdiff_t"), C_LONG),
    "JNIEnv": UNKNOWN_TYPE,
    "long": C_LONG,
    "short": "S",
    "char": "B",
    "int": "I",
    "unsigned": "I",
    "signed": "I",
}
_QUALIFIERS = frozenset(
    (
        "const",
        "volatile",
        "struct",
        "enum",
        "static",
        "extern",
        "inline",
        "register",
        "maybe_unused",
    )
)
_MAX_TYPEDEF_DEPTH = 16

Typedefs = Mapping[str, set[tuple[str, ...]]]


class CType(NamedTuple):
    spelling: str
    kind: str
    """A primitive's descriptor, the name of a JNI reference type, or one of the constants above."""


def declared_name(texts: Sequence[str]) -> str:
    """Return the name in a parameter such as `UNUSED const jint count`, if it has one."""
    words = [text for text in texts if is_word(text) and text not in _QUALIFIERS]
    names = [word for word in words[1:] if word not in _KINDS]
    if len(names) > 1 and names[-1].isupper() and texts[-2] == names[-2] and names[-2].islower():
        return names[-2]
    return names[-1] if names else ""


def c_type(texts: Sequence[str], typedefs: Typedefs) -> CType:
    words = [text for text in texts if is_word(text) and text not in _QUALIFIERS]
    known = [word for word in words if word in _KINDS or word in typedefs]
    spelling = " ".join(known or words) + "*" * texts.count("*")
    return CType(spelling, _kind(texts, typedefs, _MAX_TYPEDEF_DEPTH))


def _kind(texts: Sequence[str], typedefs: Typedefs, depth: int) -> str:
    known = [kind for word, kind in _KINDS.items() if word in texts]
    if "<" in texts or "&" in texts:
        return UNKNOWN_TYPE
    if not known and depth:
        for index, text in enumerate(texts):
            # A name that has several meanings depends on the build.
            if len(meanings := typedefs.get(text, ())) == 1:
                replaced = [*texts[:index], *next(iter(meanings)), *texts[index + 1 :]]
                return _kind(replaced, typedefs, depth - 1)
    if "*" in texts:
        return ENV if "JNIEnv" in texts else POINTER
    if texts.count("long") == 2:
        return "J"
    return known[0] if known else UNKNOWN_TYPE
