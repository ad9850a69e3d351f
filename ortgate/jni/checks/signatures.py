"""A C function's parameters and result against its native method."""

from collections.abc import Iterator
from typing import NamedTuple

from ortgate.jni import descriptors
from ortgate.jni.checks.resolution import GIVE_CLASS_FILES
from ortgate.jni.checks.tally import Doubt, Tally, subject_of
from ortgate.jni.descriptors import ANY_TYPE, PRIMITIVES, UNRESOLVED, spelled
from ortgate.jni.java.classpath import Classpath
from ortgate.jni.java.model import JavaMember
from ortgate.jni.native.c_types import ARRAYS, C_LONG, ENV, POINTER, REFERENCES, UNKNOWN_TYPE, CType
from ortgate.jni.native.outline import Function
from ortgate.jni.native.program import Program
from ortgate.place import Place
from ortgate.report.rules import Rule
from ortgate.report.rules.jni import (
    EXTRA_PARAMETER,
    LOOSE_RECEIVER,
    LOOSE_RESULT,
    UNPORTABLE_TYPE,
    WRONG_NATIVE_SIGNATURE,
)
from ortgate.report.wording import count

_CLASSES = {
    "jstring": "java/lang/String",
    "jclass": descriptors.CLASS,
    "jthrowable": "java/lang/Throwable",
}
_C_NAMES = {
    **{f"L{name};": kind for kind, name in _CLASSES.items()},
    **{descriptor: kind for kind, descriptor in ARRAYS.items()},
}
_CONSTRUCTING = frozenset(("NewObject", "NewObjectA", "NewObjectV"))
_ARRAY_PARENTS = (descriptors.OBJECT, "java/lang/Cloneable", "java/io/Serializable")


class _Fault(NamedTuple):
    text: str
    rule: Rule = WRONG_NATIVE_SIGNATURE


def check_signature(
    method: JavaMember, function: Function, program: Program, classes: Classpath, tally: Tally
) -> bool:
    """Return whether it found no error."""
    comparison = _Comparison(method, function, program, classes)
    line = function.symbol.line
    faults = list(comparison.faults())
    errors = [fault for fault in faults if fault.rule.severity == "error"]
    for rule in dict.fromkeys(fault.rule for fault in errors or faults):
        first, *others = (fault.text for fault in faults if fault.rule is rule)
        finding = rule.finding(
            subject_of(method),
            f"{function.symbol.name} {first}",
            line.place,
            value=comparison.both_sides(),
            notes=[
                *(f"it also {other}" for other in others),
                f"the method is {declaration(method)}",
            ],
            help=f"declare it as {_prototype(method)}",
        )
        tally.report(finding)
    tally.checked("signatures", signature_item(method))
    if comparison.doubt and not errors:
        admit_signature(method, comparison.doubt, line.place, tally)
    return not errors


def signature_item(method: JavaMember) -> tuple[str, JavaMember]:
    return "signature", method


def admit_signature(method: JavaMember, doubt: Doubt, place: Place | None, tally: Tally) -> None:
    subject = f"The signature of {subject_of(method)}"
    tally.unchecked(subject, doubt, place, signature_item(method))


def _prototype(method: JavaMember) -> str:
    """Return the C types of a method's function: `jlong (JNIEnv*, jobject, jstring)`."""

    def c_name(descriptor: str) -> str:
        if descriptor in PRIMITIVES:
            return "void" if descriptor == "V" else f"j{PRIMITIVES[descriptor]}"
        other = "jobjectArray" if descriptor.startswith("[") else "jobject"
        return "?" if descriptor == ANY_TYPE else _C_NAMES.get(descriptor, other)

    passed = map(c_name, descriptors.parameters(method.descriptor))
    listed = ", ".join(("JNIEnv*", "jclass" if method.is_static else "jobject", *passed))
    return f"{c_name(descriptors.result(method.descriptor))} ({listed})"


def declaration(method: JavaMember) -> str:
    def simple(descriptor: str) -> str:
        return spelled(descriptor).rpartition(".")[2]

    listed = ", ".join(map(simple, descriptors.parameters(method.descriptor)))
    result = simple(descriptors.result(method.descriptor))
    return f"{'static ' * method.is_static}{result} {method.name}({listed})"


class _Comparison:
    def __init__(
        self, method: JavaMember, function: Function, program: Program, classes: Classpath
    ) -> None:
        self._method = method
        self._function = function
        self._classes = classes
        self._types = [program.type_of(parameter.type) for parameter in function.parameters]
        self._result = program.type_of(function.result)
        self._passed = descriptors.parameters(method.descriptor)
        self.doubt: Doubt | None = None
        """Set once a type could not be compared."""

    def both_sides(self) -> str:
        listed = ", ".join(found.spelling for found in self._types)
        return f"{self._result.spelling}({listed}) for {self._method.descriptor}"

    def faults(self) -> Iterator[_Fault]:
        yield from self._parameter_faults()
        returned = descriptors.result(self._method.descriptor)
        if rule := self._mismatch(self._result, returned):
            # C has one type for all references, so `jstring f() { return NewObject(...); }` works.
            is_mislabelled = returned.startswith("L") and self._result.kind in REFERENCES
            is_made = not _CONSTRUCTING.isdisjoint(self._function.texts)
            works = returned == "V" or (is_mislabelled and is_made)
            yield _Fault(
                f"returns {self._result.spelling} where Java expects {spelled(returned)}",
                LOOSE_RESULT if works else rule,
            )

    def _parameter_faults(self) -> Iterator[_Fault]:
        types, method = self._types, self._method
        for parameter, found in zip(self._function.parameters, types, strict=True):
            # One macro may stand for several parameters.
            if found.kind == UNKNOWN_TYPE and parameter.type[:1] and parameter.type[0].isupper():
                self.doubt = _undefined(found.spelling)
                return
        first = types[0].kind if types else ""
        if method.may_be_critical and method.is_static and first != ENV:
            yield from self._passed_faults(0)
        elif first == UNKNOWN_TYPE and self._function.parameters[0].type == ("JNIEnv",):
            yield _Fault("takes a JNIEnv, not a JNIEnv*")
        elif types and first not in (ENV, POINTER, UNKNOWN_TYPE):
            yield _Fault("lacks its first parameter, the JNIEnv*")
        elif self._lacks_receiver():
            receiver = "jclass" if method.is_static else "jobject"
            text = f"lacks its receiver, the {receiver} after the JNIEnv*"
            yield _Fault(
                text, WRONG_NATIVE_SIGNATURE if self._passed or len(types) > 1 else LOOSE_RECEIVER
            )
        else:
            yield from self._receiver_faults()
            yield from self._passed_faults(2)

    def _lacks_receiver(self) -> bool:
        types = self._types
        if len(types) < 2 or types[1].kind in (*PRIMITIVES, C_LONG):
            return True
        if len(types) != len(self._passed) + 1:
            return False
        return not any(map(self._mismatch, types[1:], self._passed))

    def _receiver_faults(self) -> Iterator[_Fault]:
        receiver, is_static = self._types[1], self._method.is_static
        if receiver.kind in ("jobject", POINTER, UNKNOWN_TYPE) or (
            receiver.kind == "jclass" and is_static
        ):
            return
        given = "the class" if is_static else "an object"
        yield _Fault(
            f"takes its receiver as {receiver.spelling}, but Java passes {given}", LOOSE_RECEIVER
        )

    def _is_used(self, index: int) -> bool:
        name, body = self._function.parameters[index].name, list(self._function.texts)
        return any(
            text == name and not _is_idle_mention(body[max(0, at - 4) : at], body[at + 1 : at + 3])
            for at, text in enumerate(body)
        )

    def _passed_faults(self, first: int) -> Iterator[_Fault]:
        types, passed = self._types[first:], self._passed
        if any("..." in parameter.type for parameter in self._function.parameters):
            self.doubt = Doubt("the function is variadic")
            return
        if len(types) < len(passed):
            after = " after its receiver" if first else ""
            yield _Fault(
                f"takes {count(len(types), 'parameter')}{after}, but Java passes {len(passed)}"
            )
            return
        for index, found in enumerate(types, first):
            named = f"{found.spelling} {self._function.parameters[index].name}".strip()
            if index - first >= len(passed):
                text = f"takes {named}, which Java does not pass"
                is_used = self._is_used(index)
                yield (_Fault(f"{text}, and uses it") if is_used else _Fault(text, EXTRA_PARAMETER))
            elif rule := self._mismatch(found, given := passed[index - first]):
                varies = ", whose width depends on the platform," * (rule is UNPORTABLE_TYPE)
                yield _Fault(f"takes {named}{varies} where Java passes {spelled(given)}", rule)

    def _mismatch(self, found: CType, descriptor: str) -> Rule | None:
        kind, is_reference = found.kind, descriptor not in PRIMITIVES
        if kind == UNKNOWN_TYPE:
            self.doubt = self.doubt or _undefined(found.spelling or "of its result")
            return None
        if ANY_TYPE in descriptor and not (descriptor[0] == "[" and kind not in REFERENCES):
            self.doubt = Doubt("the source does not tell one of its JVM types", GIVE_CLASS_FILES)
            return None
        if kind in REFERENCES:
            return (
                None
                if is_reference and self._can_hold(kind, descriptor)
                else WRONG_NATIVE_SIGNATURE
            )
        if kind == POINTER and is_reference:
            return (
                None
                if found.spelling == "void*" or "jobject" in found.spelling
                else WRONG_NATIVE_SIGNATURE
            )
        if kind in (POINTER, C_LONG):
            # These have 32 bits on some platforms and 64 on others.
            may_fit = descriptor in ("J", "I" if kind == C_LONG else "J")
            return UNPORTABLE_TYPE if may_fit else WRONG_NATIVE_SIGNATURE
        # Plain C types tell only the width. JNI's own names tell the Java type.
        word = found.spelling.rpartition(" ")[2]
        is_byte = word in ("char", "int8_t", "uint8_t") and descriptor == "Z"
        is_short = word in ("short", "int16_t", "uint16_t") and descriptor in ("C", "S")
        return None if kind == descriptor or is_byte or is_short else WRONG_NATIVE_SIGNATURE

    def _can_hold(self, kind: str, descriptor: str) -> bool:
        """Whether some object could be of both types."""
        name, is_array = descriptors.class_of(descriptor), descriptor.startswith("[")
        if kind in ("jobject", "jweak") or name == descriptors.OBJECT:
            return True
        if kind in _CLASSES:
            if is_array:
                return False
            own, given = self._classes.ancestry(_CLASSES[kind]), self._classes.ancestry(name)
            is_uncertain = not all(map(self._classes.exists, given)) and kind == "jthrowable"
            return (
                name in own
                or own[0] in given
                or is_uncertain
                or not self._classes.jdk
                or name.startswith(UNRESOLVED)
            )
        if not is_array:
            return name in _ARRAY_PARENTS
        return kind == "jarray" or ARRAYS.get(kind) == (
            descriptor if len(descriptor) == 2 else None
        )


def _undefined(type_name: str) -> Doubt:
    return Doubt(f"the type {type_name} is not defined", "give its header with --native")


def _is_idle_mention(before: list[str], after: list[str]) -> bool:
    """Whether a name is a field's, or stands in `(void) name;` or `UNUSED(name);`."""
    if after == [")", ";"] and before[-1:] == ["("]:
        before, after = before[:-1], after[1:]
        if before and ("UNUSED" in before[-1].upper() or "UNREFERENCED" in before[-1]):
            return True
    if before[-1:] in (["."], ["->"]):
        return True
    return before[-3:] == ["(", "void", ")"] and after[:1] in ([";"], [")"])
