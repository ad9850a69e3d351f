"""FindClass, GetFieldID and GetMethodID against the classes."""

import re
from functools import cache
from itertools import product
from typing import NamedTuple

from ortgate.jni import descriptors
from ortgate.jni.checks.resolution import Resolution, closest, resolve, suggestion, why_unknown
from ortgate.jni.checks.tally import Doubt, Kind, Tally, subject_of
from ortgate.jni.descriptors import dotted
from ortgate.jni.java.classpath import Classpath
from ortgate.jni.java.model import CONSTRUCTOR, JavaMember
from ortgate.jni.native.tokens import Line
from ortgate.jni.native.values import (
    MAX_ALTERNATIVES,
    ClassLookup,
    MemberKey,
    MemberLookup,
    Reference,
    Text,
    is_all,
    those,
)
from ortgate.report.model import Finding, Severity
from ortgate.report.rules.jni import MISSING_CLASS, MISSING_FIELD, MISSING_METHOD

NOT_FOLLOWED = Doubt(
    "its arguments could not be traced to a known name or class",
    "if they come from a header, give that header with --native",
)
PATH_DEPENDENT = Doubt("it is right on some paths through the code, and wrong on others")

_ANOTHER_RUNTIME = Doubt(
    "this JDK lacks it, but the code may be for another runtime", "give android.jar with --java"
)
_IN_A_SUBCLASS = Doubt(
    "the object may be of a subclass that has it", "look it up on the class that declares it"
)
_CLASS_NAME = re.compile(r"[^.;\[\s/]+(?:/[^.;\[\s/]+)*")


class _Case(NamedTuple):
    """One combination of the values that the arguments of a look-up may have."""

    owner: Reference
    name: Text
    descriptor: Text


class _Verdict(NamedTuple):
    fault: Finding | None = None
    doubt: Doubt | None = None


class _Item(NamedTuple):
    """What counts as one look-up: a call, with one name that it is given."""

    line: Line
    function: str
    name: str


class Lookups:
    def __init__(self, classes: Classpath, tally: Tally, is_android: bool) -> None:
        self._classes = classes
        self._tally = tally
        self._is_android = is_android
        self._resolve = cache(self._resolve_on)
        self._meant = cache(self._find_meant)
        self.wanted_classes: set[str] = set()
        self.wanted_members: set[JavaMember] = set()
        """Each under the class that declares it. Missing ones too: a shrinker may be the cause."""
        self.faulty: set[MemberKey] = set()
        """The look-ups that were reported, so that the uses of their IDs are not reported too."""

    def check_class(self, lookup: ClassLookup) -> None:
        line, texts = lookup.line, those(lookup.name, Text)
        if not is_all(lookup.name, Text):
            for name in [literal.text for literal in texts] or [""]:
                item = _Item(line, "FindClass", name)
                self._tally.unchecked("FindClass", NOT_FOLLOWED, line.place, item)
        for text in texts:
            item = _Item(line, "FindClass", text.text)
            fault, doubt = self._judge_class(text, lookup)
            if doubt:
                subject = dotted(plain_name(text.text) or "")
                self._tally.unchecked(subject, doubt, text.line.place, item)
            self._tally.checked("classes", item)
            if fault:
                self._tally.report(fault)

    def _judge_class(self, text: Text, lookup: ClassLookup) -> _Verdict:
        classes, name = self._classes, plain_name(text.text)
        severity: Severity = "warning" if lookup.is_probe else "error"
        if name is None:
            return _Verdict()
        if not _CLASS_NAME.fullmatch(name):
            problem = "is not a class name"
            meant = self._near_class(name.strip("[;/ ").replace(".", "/"))
        elif classes.is_absent(name) and self._may_differ(name, text.line, lookup.line):
            return _Verdict(doubt=_ANOTHER_RUNTIME)
        else:
            self.wanted_classes.add(name)
            if self._is_missing(name):
                problem, meant = "does not exist", self._near_class(name)
            elif not classes.exists(name):
                return _Verdict(doubt=why_unknown(classes, name))
            elif text.text == f"L{name};":
                problem = "is a descriptor; only some JVMs accept one"
                meant, severity = name, "warning"
            else:
                return _Verdict()
        finding = MISSING_CLASS.finding(
            dotted(name),
            f'FindClass looks up "{text.text}", which {problem}',
            text.line.place,
            severity=severity,
            value=text.text,
            help=meant and f"did you mean {meant}?",
        )
        return _Verdict(finding)

    def _is_missing(self, name: str) -> bool:
        return self._classes.is_absent(name) or bool(self._meant(name))

    def _find_meant(self, name: str) -> str | None:
        """Return the class that was meant by `Outer/Inner`, or by a name without its package."""
        classes = self._classes
        if classes.exists(name):
            return None
        if "/" in name:
            return self._as_nested(name)
        namesakes = (known for known in classes.names if known.endswith(f"/{name}"))
        in_jdk = (f"java/{package}/{name}" for package in ("lang", "io", "util", "nio"))
        return next(filter(classes.exists, (*namesakes, *in_jdk)), None)

    def _as_nested(self, name: str) -> str | None:
        nested = name
        while "/" in nested and not self._classes.exists(nested):
            nested = "$".join(nested.rsplit("/", 1))
        return nested if nested != name and self._classes.exists(nested) else None

    def _near_class(self, name: str) -> str | None:
        if meant := name if self._classes.exists(name) else self._meant(name):
            return meant
        simple = _simple_name(name)
        prefix = name.removesuffix(simple)
        if self._classes.is_jdk(name):
            jdk = self._classes.jdk
            packages = (
                [*jdk.imported_packages("java.base"), *jdk.imported_packages("java.se")]
                if jdk
                else []
            )
            moved = (f"{package.replace('.', '/')}/{simple}" for package in packages)
            return min(filter(self._classes.exists, moved), key=len, default=None)
        known = {full: _simple_name(full) for full in self._classes.names}
        if namesakes := [full for full, own in known.items() if own == simple]:
            return min(namesakes)
        similar = closest(simple, (own for full, own in known.items() if full == prefix + own))
        return similar and prefix + similar

    def _may_differ(self, name: str, *lines: Line) -> bool:
        """Whether a JDK class is looked up under an `#if`, such as `#ifdef __ANDROID__`."""
        return self._classes.is_jdk(name) and any(line.branches for line in lines)

    def check_member(self, lookup: MemberLookup) -> None:
        owners = those(lookup.owner, Reference)
        names, types = those(lookup.name, Text), those(lookup.descriptor, Text)
        is_known = is_all(lookup.owner, Reference) and is_all(lookup.name, Text)
        is_known = is_known and is_all(lookup.descriptor, Text)
        is_known = is_known and all(owner.is_class or owner.is_never_class for owner in owners)
        if not is_known or len(owners) * len(names) * len(types) > MAX_ALTERNATIVES:
            self._admit(lookup, NOT_FOLLOWED)
            for descriptor in types:
                if malformed := _malformed(lookup, descriptor):
                    self._report(lookup, malformed, descriptor, *names)
            return
        cases = []
        for case in map(_Case._make, product(owners, names, types)):
            if not self._was_reported(case.owner):
                cases.append(case)
            elif case.owner.class_name in self.wanted_classes and not _malformed(
                lookup, case.descriptor
            ):
                self.wanted_members.add(_wanted(lookup, case))
        verdicts = [self._judge_member(lookup, case) for case in cases]
        faults = [verdict.fault for verdict in verdicts]
        # With classes A, B and names x, y, the code may only ever look up A.x and B.y.
        is_each_possible = len(owners) == 1 and len(types) == 1
        if any(faults) and (
            (not all(faults) and not is_each_possible) or self._has_fitting_rival(lookup, cases)
        ):
            self._admit(lookup, PATH_DEPENDENT)
            return
        for case, (fault, doubt) in zip(cases, verdicts, strict=True):
            item = _Item(lookup.line, lookup.function, case.name.text)
            self._tally.checked(_kind(lookup), item, case.owner.class_name + case.descriptor.text)
            if doubt:
                subject = subject_of(_wanted(lookup, case))
                self._tally.unchecked(subject, doubt, case.name.line.place, item)
            elif fault:
                self._report(lookup, fault, case.descriptor, case.name)

    def _has_fitting_rival(self, lookup: MemberLookup, cases: list[_Case]) -> bool:
        """As in `is_static ? GetStaticFieldID(...) : GetFieldID(...)`, where one call is right."""
        rivals = [lookup._replace(function=name) for name in lookup.rivals - {lookup.function}]
        return not all(self._judge_member(rival, case).fault for rival in rivals for case in cases)

    def _admit(self, lookup: MemberLookup, doubt: Doubt) -> None:
        for name in [literal.text for literal in those(lookup.name, Text)] or [""]:
            item = _Item(lookup.line, lookup.function, name)
            self._tally.unchecked(lookup.function, doubt, lookup.line.place, item)

    def _report(self, lookup: MemberLookup, fault: Finding, descriptor: Text, *names: Text) -> None:
        spellings = ("", *(name.text for name in names))
        self.faulty.update(MemberKey(name, descriptor.text) for name in spellings)
        self._tally.report(fault._replace(severity="warning") if lookup.is_probe else fault)

    def _was_reported(self, owner: Reference) -> bool:
        name = plain_name(owner.class_name)
        return bool(owner.is_exact and name and ("." in name or self._is_missing(name)))

    def _judge_member(self, lookup: MemberLookup, case: _Case) -> _Verdict:
        wanted, owner = _wanted(lookup, case), case.owner
        rule = MISSING_METHOD if _kind(lookup) == "methods" else MISSING_FIELD
        if owner.is_never_class:
            finding = rule.finding(
                subject_of(wanted),
                f"{lookup.function} is given an object in place of its class",
                lookup.line.place,
                value="on an object",
                help="get the class with GetObjectClass",
            )
            return _Verdict(finding)
        if malformed := _malformed(lookup, case.descriptor):
            return _Verdict(malformed._replace(subject=subject_of(wanted)))
        found, doubt, candidates = self._resolve(wanted, owner.is_exact, owner.is_receiver)
        has_namesake = any(candidate.name == wanted.name for candidate in candidates)
        if not found and not doubt and self._classes.is_jdk(wanted.owner):
            # Android's classes have other private fields than a JDK's.
            is_private = self._is_android and not wanted.is_method and not has_namesake
            if is_private or self._may_differ(wanted.owner, case.name.line, lookup.line):
                doubt = _ANOTHER_RUNTIME
        self.wanted_members.add(wanted._replace(owner=found.owner) if found else wanted)
        if found or doubt:
            return _Verdict(doubt=doubt)
        what = f"{'static ' * wanted.is_static}{'method' if wanted.is_method else 'field'}"
        what = "constructor" if wanted.name == CONSTRUCTOR else f"{what} {wanted.name}"
        message = f"{dotted(wanted.owner)} has no {what} with the descriptor {wanted.descriptor}"
        advice = suggestion(wanted, candidates)
        if lookup.function == "ThrowNew":
            message += ", which ThrowNew calls"
            advice = "add that constructor; if a shrinker removed it, see --keep-rules"
        elif wanted.owner == descriptors.CLASS and not advice:
            advice = "a static method's receiver is already the class, so drop GetObjectClass"
        finding = rule.finding(
            subject_of(wanted),
            message,
            case.name.line.place,
            pinned=wanted.descriptor if has_namesake else None,
            value="static " * wanted.is_static + wanted.descriptor,
            help=advice,
        )
        return _Verdict(finding)

    def _resolve_on(self, wanted: JavaMember, is_exact: bool, is_receiver: bool) -> Resolution:
        """Resolve a member on a class, or on the class of an object that is declared as it."""
        classes = self._classes
        result = resolve(classes, wanted)
        declared = classes.find(wanted.owner)
        if result.found or result.doubt or is_exact or (declared and declared.is_final):
            return result
        if classes.is_jdk(wanted.owner):
            return result._replace(doubt=_IN_A_SUBCLASS)
        if not declared:
            return result
        subclasses = list(classes.subclasses(wanted.owner))
        below = [resolve(classes, wanted._replace(owner=subclass)) for subclass in subclasses]
        if any(resolution.found or resolution.doubt for resolution in below):
            self.wanted_members.update(resolution.found for resolution in below if resolution.found)
            return result._replace(doubt=_IN_A_SUBCLASS)
        # Class files include the anonymous subclasses, which source does not show.
        may_be_anonymous = declared.is_source and declared.is_abstract
        if may_be_anonymous and not (is_receiver and subclasses):
            is_slip = self._was_renamed(wanted, result) or suggestion(wanted, result.candidates)
            return result if is_slip else result._replace(doubt=_IN_A_SUBCLASS)
        return result

    def _was_renamed(self, wanted: JavaMember, result: Resolution) -> bool:
        """Whether the class declares such a member under another name, and no source has this."""
        own = (
            candidate
            for candidate in result.candidates
            if not self._classes.is_jdk(candidate.owner)
        )
        has_twin = any(
            descriptors.could_equal(member.descriptor, wanted.descriptor) for member in own
        )
        return has_twin and not self._classes.is_in_source(wanted.name)


def plain_name(name: str) -> str | None:
    """Return the class that FindClass needs for a name, or None for an array of primitives."""
    if descriptors.is_field(name) and name[0] in "[L":
        element = name.lstrip("[")
        return descriptors.class_of(element) if len(element) > 1 else None
    return name


def _wanted(lookup: MemberLookup, case: _Case) -> JavaMember:
    owner = case.owner.class_name
    owner = descriptors.class_of(owner) if owner.endswith(";") else owner
    return JavaMember(owner, case.name.text, case.descriptor.text, "Static" in lookup.function)


def _simple_name(name: str) -> str:
    return re.split("[/$]", name)[-1]


def _kind(lookup: MemberLookup) -> Kind:
    return "fields" if "Field" in lookup.function else "methods"


def _malformed(lookup: MemberLookup, descriptor: Text) -> Finding | None:
    is_method = _kind(lookup) == "methods"
    if (descriptors.is_method if is_method else descriptors.is_field)(descriptor.text):
        return None
    example = "(ILjava/lang/String;)V" if is_method else "I or Ljava/lang/String;"
    return (MISSING_METHOD if is_method else MISSING_FIELD).finding(
        descriptor.text,
        f'{lookup.function} is given "{descriptor.text}", which is not a valid descriptor',
        descriptor.line.place,
        value=descriptor.text,
        help=f"write a descriptor such as {example}, as `javap -s -p` prints it",
    )
