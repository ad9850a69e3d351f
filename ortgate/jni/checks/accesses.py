"""Get<Type>Field, Call<Type>Method and their like against the ID that they are given."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from ortgate.jni import descriptors
from ortgate.jni.checks.lookups import PATH_DEPENDENT
from ortgate.jni.checks.tally import Doubt, Tally
from ortgate.jni.java.model import CONSTRUCTOR
from ortgate.jni.native.c_types import C_STRING, REFERENCES
from ortgate.jni.native.jni_calls import ACCESSOR
from ortgate.jni.native.values import Access, MemberId, MemberKey, Reference, is_all, those
from ortgate.report.model import Severity
from ortgate.report.rules.jni import WRONG_ACCESSOR
from ortgate.report.wording import count

_UNKNOWN_ID = Doubt(
    "its ID could not be traced to a look-up", "give the file that looks it up with --native"
)
# What a variadic argument is, after C's promotions. The JVM reads it as the descriptor says.
_PASSED_AS = {
    **dict.fromkeys("ZBCSIJ", "an integer"),
    **dict.fromkeys("FD", "a floating-point number"),
    **dict.fromkeys((*REFERENCES, "L", "["), "an object"),
    C_STRING: "a C string",
}
_INTEGER_BITS = {**dict.fromkeys("ZBCSI", 32), "J": 64}


class _Problem(NamedTuple):
    code: str
    """Tells it from the other problems of one call, in a finding's value."""
    text: str
    """Completes "GetIntField is given the ID of the field total"."""
    help: str
    severity: Severity = "error"


def check_access(access: Access, faulty: Collection[MemberKey], tally: Tally) -> None:
    if not is_all(access.member, MemberId):
        tally.unchecked(access.function, _UNKNOWN_ID, access.line.place)
        return
    members = [member for member in those(access.member, MemberId) if member.key not in faulty]
    problems = {member: _problem(access, member) for member in members}
    is_doubtful = any(problems.values()) and (
        not all(problems.values()) or _has_fitting_rival(access, members)
    )
    for member, problem in problems.items():
        item = access.line, access.function, member
        tally.checked("accesses", item)
        if is_doubtful:
            tally.unchecked(access.function, PATH_DEPENDENT, access.line.place, item)
        elif problem:
            name = member.name or member.descriptor
            finding = WRONG_ACCESSOR.finding(
                f"{descriptors.dotted(member.owner)}.{name}" if member.owner else name,
                f"{access.function} is given the ID of {_described(member)}, {problem.text}",
                access.line.place,
                value=f"{access.function} on {member.descriptor}: {problem.code}",
                help=problem.help,
                severity=problem.severity,
            )
            tally.report(finding)


def _has_fitting_rival(access: Access, members: list[MemberId]) -> bool:
    """As in a `switch` that picks GetIntField or GetLongField, where one call is right."""
    others = access.rivals - {access.function}
    rivals = [
        access._replace(function=name, argument_count=None, argument_kinds=()) for name in others
    ]
    return not all(_problem(rival, member) for rival in rivals for member in members)


def _described(member: MemberId) -> str:
    kind = "static " * member.is_static + ("method" if member.is_method else "field")
    return f"the {kind} {member.name}" if member.name else f"a {kind}"


def _problem(access: Access, member: MemberId) -> _Problem | None:
    match = ACCESSOR.fullmatch(access.function)
    if not match or member.is_method == access.function.endswith("Field"):
        needed = "field" if member.is_method else "method"
        return _Problem("kind", f"but needs that of a {needed}", f"pass the ID of a {needed}")
    if not match["type"]:
        if member.name not in (CONSTRUCTOR, ""):
            return _Problem("kind", "which is not a constructor", f'look up "{CONSTRUCTOR}"')
    else:
        result = descriptors.result(member.descriptor)
        kind = descriptors.PRIMITIVES.get(result, "object").title()
        mode = "Static" if member.is_static else (match["mode"] or "").replace("Static", "")
        verb = "Call" if member.is_method else access.function[:3]
        right = verb + mode + kind + access.function[match.end("type") :]
        if right != access.function:
            has = "returns" if member.is_method else "has the type"
            return _Problem(right, f"which {has} {descriptors.spelled(result)}", f"use {right}")
    taken, given = len(descriptors.parameters(member.descriptor)), access.argument_count
    if given is not None and given < taken:
        text = f"which takes {count(taken, 'argument')} but gets {given}"
        return _Problem(f"{given}/{taken}", text, f"pass all the arguments of {member.descriptor}")
    parameters = descriptors.parameters(member.descriptor)
    for number, (parameter, kind) in enumerate(
        zip(parameters, access.argument_kinds, strict=False), 1
    ):
        passed, read = _PASSED_AS.get(kind), _PASSED_AS.get(parameter[0])
        if passed and read and passed != read:
            spelled = descriptors.spelled(parameter)
            text = f"which takes {spelled} as argument {number} but gets {passed}"
            return _Problem(
                f"argument {number}", text, f"pass the arguments of {member.descriptor}"
            )
    about_target = is_all(access.target, Reference) and _target_problem(access, member)
    return about_target or _width_problem(access, parameters)


def _width_problem(access: Access, parameters: Sequence[str]) -> _Problem | None:
    """A warning, since a 64-bit register often hides it. A 32-bit system never does."""
    pairs = zip(parameters, access.argument_kinds, strict=False)
    for number, (parameter, kind) in enumerate(pairs, 1):
        passed, read = _INTEGER_BITS.get(kind), _INTEGER_BITS.get(parameter)
        if passed and read and passed != read:
            spelled = descriptors.spelled(parameter)
            text = f"which takes {spelled} as argument {number} but gets {passed} bits"
            return _Problem(f"argument {number}", text, f"cast it to j{spelled}", "warning")
    return None


def _target_problem(access: Access, member: MemberId) -> _Problem | None:
    targets = those(access.target, Reference)
    if member.is_static or access.function.startswith("NewObject"):
        if all(target.is_never_class for target in targets):
            return _Problem("jobject", "but an object in place of the class", "pass the jclass")
        return None
    # A class is an object too, with members of its own.
    may_be_own = member.owner in ("", *descriptors.CLASS_ANCESTRY)
    may_be_own = may_be_own or member.name in descriptors.OBJECT_METHODS
    if not may_be_own and all(target.is_class for target in targets):
        return _Problem("jclass", "but a class in place of an object", "pass an instance")
    return None
