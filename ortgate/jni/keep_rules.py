"""ProGuard and R8 rules that keep what the native side needs by name."""

from collections import defaultdict
from collections.abc import Iterator

from ortgate.jni import descriptors
from ortgate.jni.checks.glue import GlueResult
from ortgate.jni.descriptors import ANY_TYPE, UNRESOLVED, dotted
from ortgate.jni.java.classpath import Classpath
from ortgate.jni.java.model import CONSTRUCTOR, JavaMember


def keep_rules(glue: GlueResult, classes: Classpath) -> Iterator[str]:
    """Yield the lines. A descriptor spells the names of its classes, so those are kept too."""
    members: dict[str, set[str]] = defaultdict(set, {name: set() for name in glue.wanted_classes})
    for member in glue.wanted_members:
        members[member.owner].add(_specification(member))
    for name, kept in sorted(members.items()):
        if classes.is_jdk(name) or name.startswith("["):
            continue
        if kept:
            yield f"-keep,includedescriptorclasses class {_type(f'L{name};')} {{"
            yield from (f"    {specification};" for specification in sorted(kept))
            yield "}"
        else:
            yield f"-keep class {dotted(name)}"


def _type(descriptor: str) -> str:
    if ANY_TYPE in descriptor:
        return "***"
    return "**" * (UNRESOLVED in descriptor) + descriptors.spelled(descriptor)


def _specification(member: JavaMember) -> str:
    result = _type(descriptors.result(member.descriptor))
    modifiers = "static " * member.is_static + "native " * bool(member.native_at)
    if not member.is_method:
        return f"{modifiers}{result} {member.name}"
    listed = ", ".join(map(_type, descriptors.parameters(member.descriptor)))
    name = member.name + "*" * member.may_have_suffix
    head = CONSTRUCTOR if member.name == CONSTRUCTOR else f"{modifiers}{result} {name}"
    return f"{head}({listed})"
