"""JVM type descriptors, such as `(I[Ljava/lang/String;)V`.

Two forms are our own, for what source does not tell. `L?Name;` is a class Name from a package
that was not given. `L?;` is any type, a primitive too: Kotlin infers types, and has aliases.
"""

import re

PRIMITIVES = {
    "Z": "boolean",
    "B": "byte",
    "C": "char",
    "S": "short",
    "I": "int",
    "J": "long",
    "F": "float",
    "D": "double",
    "V": "void",
}
CODES = {name: code for code, name in PRIMITIVES.items()}
OBJECT = "java/lang/Object"
CLASS = "java/lang/Class"
CLASS_ANCESTRY = (
    CLASS,
    OBJECT,
    "java/io/Serializable",
    *(f"java/lang/reflect/{name}" for name in ("Type", "AnnotatedElement", "GenericDeclaration")),
)
OBJECT_METHODS = (
    *("clone", "equals", "finalize", "getClass", "hashCode"),
    *("notify", "notifyAll", "toString", "wait"),
)
UNRESOLVED = "?"
ANY_TYPE = "L?;"

_TYPE = r"\[*(?:[ZBCSIJFD]|L[^;.\[()\s]+;)"
_FIELD = re.compile(_TYPE)
_METHOD = re.compile(rf"\((?:{_TYPE})*\)(?:V|{_TYPE})")


def is_field(descriptor: str) -> bool:
    return bool(_FIELD.fullmatch(descriptor))


def is_method(descriptor: str) -> bool:
    return bool(_METHOD.fullmatch(descriptor))


def parameters(descriptor: str) -> list[str]:
    return _FIELD.findall(descriptor.partition(")")[0])


def result(descriptor: str) -> str:
    """Return a method's result, or a field's type."""
    return descriptor.rpartition(")")[2]


def class_of(descriptor: str) -> str:
    """Return a reference type as FindClass spells it."""
    return descriptor[1:-1] if descriptor.startswith("L") else descriptor


def could_equal(declared: str, wanted: str) -> bool:
    if UNRESOLVED not in declared:
        return declared == wanted
    pattern = f"(?:V|{_TYPE})".join(
        re.escape(piece).replace(re.escape(UNRESOLVED), "(?:[^;]*[/$])?")
        for piece in declared.split(ANY_TYPE)
    )
    return bool(re.fullmatch(pattern, wanted))


def dotted(name: str) -> str:
    return name.replace("/", ".").replace(UNRESOLVED, "")


def spelled(descriptor: str) -> str:
    """Return a type as Java spells it: `java.lang.String[]`."""
    element = descriptor.lstrip("[")
    brackets = "[]" * (len(descriptor) - len(element))
    return (PRIMITIVES.get(element) or dotted(class_of(element)) or UNRESOLVED) + brackets
