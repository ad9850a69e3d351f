"""The functions of JNIEnv that take names or IDs, and what each gives back."""

import re
from collections.abc import Sequence
from functools import lru_cache

from ortgate.jni import descriptors
from ortgate.jni.java.model import CONSTRUCTOR
from ortgate.jni.native.tokens import Line
from ortgate.jni.native.values import (
    UNKNOWN,
    Access,
    Atom,
    ClassLookup,
    Event,
    MemberId,
    MemberLookup,
    Reference,
    Registration,
    Text,
    Unfollowed,
    Value,
    either,
    instance_of,
    one,
    only_text,
    shared,
    with_locality,
)

_TYPES = "Object|Boolean|Byte|Char|Short|Int|Long|Float|Double|Void"
ACCESSOR = re.compile(
    rf"(?:Get|Set|Call)(?P<mode>Static|Nonvirtual)?(?P<type>{_TYPES})(?:Field|Method[AV]?)"
    r"|NewObject[AV]?"
)
CHECKED = re.compile(
    rf"FindClass|Get(?:Static)?(?:Field|Method)ID|RegisterNatives|ThrowNew|{ACCESSOR.pattern}"
)
COPIES = ("NewGlobalRef", "NewLocalRef", "NewWeakGlobalRef", "PopLocalFrame")


@lru_cache(maxsize=4096)
def is_followed(function: str) -> bool:
    return function in (*COPIES, "GetObjectClass", "GetObjectArrayElement") or bool(
        CHECKED.fullmatch(function)
    )


def call(
    function: str, arguments: Sequence[Value], line: Line, is_probe: bool
) -> tuple[Value, Event | None]:
    """Return the result of a call, and what to check. The arguments are those after the JNIEnv."""
    match function, arguments:
        case "FindClass", [name]:
            return with_locality(class_named(name), True), ClassLookup(line, name, is_probe)
        case "GetObjectClass", [instance]:
            return with_locality(shared(frozenset(map(_class_of, instance))), True), None
        case "GetObjectArrayElement", [array, _]:
            types = (atom.class_name if isinstance(atom, Reference) else "" for atom in array)
            return either(
                *(
                    instance_of(array_type[1:] if array_type[:1] == "[" else "")
                    for array_type in types
                )
            ), None
        case "RegisterNatives", [owner, table, length]:
            return UNKNOWN, Registration(line, owner, table, length)
        case "ThrowNew", [owner, message]:
            return UNKNOWN, _constructor_lookup(owner, message, line)
        case _, [reference] if function in COPIES:
            return with_locality(reference, "Global" not in function), None
        case _, [owner, name, descriptor] if function.endswith("ID"):
            lookup = MemberLookup(line, function, owner, name, descriptor, is_probe)
            return one(_member_id(lookup)), lookup
    position = 2 if "Nonvirtual" in function else 1
    if ACCESSOR.fullmatch(function) and len(arguments) > position:
        is_variadic = function.endswith(("Method", "NewObject"))
        count = len(arguments) - position - 1 if is_variadic else None
        access = Access(line, function, arguments[0], arguments[position], count)
        return _result(function, arguments[0], access.member), access
    return UNKNOWN, Unfollowed(line, function) if CHECKED.fullmatch(function) else None


def _constructor_lookup(owner: Value, message: Value, line: Line) -> MemberLookup:
    """ThrowNew calls the constructor that takes a String, or for NULL the one that takes none."""
    with_text, without = (one(Text(text, line)) for text in ("(Ljava/lang/String;)V", "()V"))
    # A variable that was never seen to be assigned is empty too, and may well hold text.
    descriptor = without if message == one(0) else with_text if message else with_text | without
    return MemberLookup(line, "ThrowNew", owner, one(Text(CONSTRUCTOR, line)), descriptor, False)


def class_named(name: Value) -> Value:
    return shared(
        frozenset(_exact_class(atom.text) if isinstance(atom, Text) else None for atom in name)
    )


def _exact_class(name: str) -> Reference:
    return Reference(name, is_class=True, is_exact=True)


def _member_id(lookup: MemberLookup) -> MemberId | None:
    if not (descriptor := only_text(lookup.descriptor)):
        return None
    owners = {atom.class_name if isinstance(atom, Reference) else "" for atom in lookup.owner}
    owner = owners.pop() if len(owners) == 1 else ""
    return MemberId(only_text(lookup.name) or "", descriptor, "Static" in lookup.function, owner)


def _class_of(atom: Atom) -> Atom:
    if not isinstance(atom, Reference):
        return None
    return _exact_class(descriptors.CLASS) if atom.is_class else atom._replace(is_class=True)


def _result(function: str, target: Value, member: Value) -> Value:
    if function.startswith("NewObject"):
        return frozenset(
            atom._replace(is_class=False) if isinstance(atom, Reference) else None
            for atom in target
        )
    types = (
        descriptors.result(atom.descriptor) if isinstance(atom, MemberId) else "" for atom in member
    )
    return either(*map(instance_of, types))
