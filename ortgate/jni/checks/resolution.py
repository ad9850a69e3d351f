"""Resolving a member as GetFieldID, GetMethodID and their static forms do."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ortgate.jni.checks.tally import Doubt
from ortgate.jni.descriptors import OBJECT, OBJECT_METHODS, UNRESOLVED, could_equal, dotted
from ortgate.jni.java.classpath import Classpath
from ortgate.jni.java.model import CONSTRUCTOR, JavaMember

GIVE_CLASS_FILES = "give the compiled classes with --java"

_MAX_DESCRIPTORS_SHOWN = 4
_INEXACT = Doubt("the source does not tell its full name or type", GIVE_CLASS_FILES)


class Resolution(NamedTuple):
    found: JavaMember | None = None
    doubt: Doubt | None = None
    candidates: Sequence[JavaMember] = ()
    """If none was found: the class's fields, or its methods, inherited ones too."""


def resolve(classes: Classpath, wanted: JavaMember) -> Resolution:
    names = [wanted.owner] if wanted.name == CONSTRUCTOR else classes.ancestry(wanted.owner)
    visible: list[JavaMember] = []
    doubt = guess = None
    for name in names:
        if java_class := classes.find(name):
            members = java_class.members
            if java_class.is_interface and wanted.is_method and name != wanted.owner:
                members = tuple(member for member in members if not member.is_static)
            for member in members:
                if member.answers_to(wanted.name) and _fits(member, wanted):
                    if member.is_exact:
                        return Resolution(member)
                    guess = guess or member
            visible += members
            if not java_class.is_complete or (java_class.is_source and _is_synthetic(wanted)):
                doubt = Doubt(f"the compiler may add members to {dotted(name)}", GIVE_CLASS_FILES)
        elif name == OBJECT and wanted.name not in OBJECT_METHODS:
            continue
        elif wanted.is_static == wanted.is_method and name not in _superclasses(classes, names[0]):
            # An interface passes on neither instance fields nor static methods.
            continue
        elif not name.startswith("["):
            doubt = doubt or why_unknown(classes, name)
    if guess:
        return Resolution(guess, _INEXACT)
    return Resolution(
        None, doubt, [member for member in visible if member.is_method == wanted.is_method]
    )


def _fits(member: JavaMember, wanted: JavaMember) -> bool:
    is_same_kind = member.is_static == wanted.is_static
    return is_same_kind and could_equal(member.descriptor, wanted.descriptor)


def _is_synthetic(member: JavaMember) -> bool:
    """Whether only a compiler would declare it, such as `this$0` or `copy$default`."""
    is_kotlins = "kotlin/jvm/internal/" in member.descriptor
    return "$" in member.name or member.name == "<clinit>" or is_kotlins


def _superclasses(classes: Classpath, name: str) -> list[str]:
    chain = [name]
    for current in chain:
        if found := classes.find(current):
            chain += [parent for parent in found.parents[:1] if parent not in chain]
    return chain


def why_unknown(classes: Classpath, name: str) -> Doubt:
    if classes.is_jdk(name) and not classes.jdk:
        return Doubt("no JDK was found", "set JAVA_HOME to a JDK 9 or later")
    return Doubt(f"the class {dotted(name)} was not given", "give its jar or source with --java")


def why_unread(name: str) -> Doubt:
    return Doubt(f"the source of {dotted(name)} could not be read", GIVE_CLASS_FILES)


def suggestion(wanted: JavaMember, candidates: Sequence[JavaMember]) -> str | None:
    """Return advice that names what the class has in place of a missing member."""
    namesakes = [candidate for candidate in candidates if candidate.answers_to(wanted.name)]
    if any(could_equal(namesake.descriptor, wanted.descriptor) for namesake in namesakes):
        function = f"Get{'' if wanted.is_static else 'Static'}"
        function += "MethodID" if wanted.is_method else "FieldID"
        return f"it is {'not ' * wanted.is_static}static: use {function}"
    if namesakes:
        declared = list(dict.fromkeys(namesake.descriptor for namesake in namesakes))
        listed = " or ".join(declared[:_MAX_DESCRIPTORS_SHOWN]).replace(UNRESOLVED, "")
        return f"use the descriptor that is declared: {listed}"
    similar = closest(wanted.name, (candidate.name for candidate in candidates))
    if similar == wanted.name:
        return f"it is internal, so Kotlin calls it {similar}$MODULE: name it with @JvmName"
    return similar and f"did you mean {similar}?"


def closest(name: str, known: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    spellings = {spelling.lower(): spelling for spelling in known}
    return next(map(spellings.get, get_close_matches(name[:200].lower(), spellings, 1, 0.7)), None)
