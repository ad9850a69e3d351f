"""Every native method against the function that the JVM would link it to."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from ortgate.jni import mangling
from ortgate.jni.checks.linkage import check_linkage
from ortgate.jni.checks.registrations import Registrations
from ortgate.jni.checks.resolution import GIVE_CLASS_FILES, why_unread
from ortgate.jni.checks.signatures import admit_signature, check_signature, declaration
from ortgate.jni.checks.tally import Doubt, Tally, subject_of
from ortgate.jni.descriptors import dotted
from ortgate.jni.java.classpath import Classpath
from ortgate.jni.java.model import JavaMember
from ortgate.jni.native.libraries import Library, read_libraries
from ortgate.jni.native.outline import Function
from ortgate.jni.native.program import Program
from ortgate.place import Place
from ortgate.report.rules.jni import (
    MISSING_IMPLEMENTATION,
    ORPHAN_FUNCTION,
    SHARED_OVERLOAD,
    WRONG_LINKAGE,
)

_MAX_SUGGESTIONS = 200
_INTERNAL_HELP = "give it a fixed name with @JvmName"


def names_for(method: JavaMember, defined: Collection[str]) -> list[str]:
    """Return those of a method's names that are defined, in the order in which the JVM tries."""
    short = mangling.short_name(method.owner, method.name)
    if method.is_exact:
        return [name for name in (short, mangling.long_name(*method.key)) if name in defined]
    related = (name for name in defined if name.startswith(short))
    return sorted((name for name in related if mangling.may_stand_for(name, method)), key=len)


class Implementations:
    def __init__(
        self,
        classes: Classpath,
        program: Program,
        libraries: Sequence[Library],
        registrations: Registrations,
        tally: Tally,
    ) -> None:
        self._classes = classes
        self._program = program
        self._libraries = libraries
        self._registrations = registrations
        self._tally = tally
        self._definitions: dict[str, Function | Library] = {
            name: library
            for library in libraries
            for name in (*library.exports, *library.cpp_exports)
        }
        for name, (first, *_) in program.functions.items():
            if name.startswith(mangling.PREFIX):
                self._definitions[name] = first
        self._names = {method: names_for(method, self._definitions) for method in classes.natives}
        # Kotlin's `f(UInt)` has an unknown type, but must not claim the function of `f(String)`.
        taken = {mangling.long_name(*method.key) for method in self._names if method.is_exact}
        for method in (native for native in self._names if not native.is_exact):
            self._names[method] = [name for name in self._names[method] if name not in taken]
        self._overloads: dict[str, list[JavaMember]] = defaultdict(list)
        for method in classes.natives:
            self._overloads[mangling.short_name(method.owner, method.name)].append(method)
        claimed = {name for names in self._names.values() for name in names}
        claimed.update(function.symbol.name for function in registrations.functions)
        self._orphans = {
            name: mangling.unmangle(name) for name in sorted(self._definitions.keys() - claimed)
        }
        self._unread = {text.strip('"') for text, _ in program.unread}
        self._suggestions = 0

    def check(self) -> None:
        bound = self._registrations.bound
        linked = {method.owner for method, names in self._names.items() if names or method in bound}
        for method, names in self._names.items():
            if method in bound:
                self._count(method)
                self._check_signatures(method, bound[method])
            elif names:
                self._count(method)
                self._check_linked(method, names)
                self._check_rival_files(method, names)
            elif doubt := self._doubt(method, method.owner in linked):
                self._tally.unchecked(subject_of(method), doubt, method.native_at)
            else:
                self._tally.checked("native_methods", method)
                if method not in self._registrations.reported:
                    self._report_missing(method)
        for place, name in self._classes.unread_natives.items():
            doubt = Doubt("its class is anonymous or local, or could not be read", GIVE_CLASS_FILES)
            self._tally.unchecked(name, doubt, place)
        for name, (owner, method_name) in self._orphans.items():
            if self._classes.may_have_unread_natives(owner):
                self._tally.unchecked(name, why_unread(owner), self._place_of(name))
            else:
                message = f"no native method {method_name} is declared in {dotted(owner)}"
                self._tally.report(ORPHAN_FUNCTION.finding(name, message, self._place_of(name)))

    def _place_of(self, name: str) -> Place:
        found = self._definitions[name]
        return Place(found.path) if isinstance(found, Library) else found.symbol.line.place

    def _count(self, method: JavaMember) -> None:
        self._tally.checked("native_methods", method)
        if method.is_internal:
            doubt = Doubt("its name ends with that of the Kotlin module", _INTERNAL_HELP)
            self._tally.unchecked(subject_of(method), doubt, method.native_at, method)

    def _check_signatures(self, method: JavaMember, functions: Sequence[Function]) -> bool:
        if not functions and self._program.files:
            doubt = Doubt("its function is not in the sources", "give its source with --native")
            admit_signature(method, doubt, method.native_at, self._tally)
        arguments = (self._program, self._classes, self._tally)
        verdicts = [check_signature(method, function, *arguments) for function in functions]
        return all(verdicts)

    def _check_linked(self, method: JavaMember, names: Sequence[str]) -> None:
        name, subject, tally = names[0], subject_of(method), self._tally
        functions = self._program.functions.get(name, [])
        is_later_overload = self._overloads.get(name, [method])[0] != method
        if self._check_signatures(method, functions) and is_later_overload:
            message = f"{name} also gets the calls of {declaration(method)}"
            advice = f"name that overload's function {mangling.long_name(*method.key)}"
            tally.report(
                SHARED_OVERLOAD.finding(subject, message, self._place_of(name), help=advice)
            )
        if name in self._unread:
            doubt = Doubt("its definition in another #if branch could not be read")
            admit_signature(method, doubt, self._place_of(name), tally)
        exporters = [
            library for library in self._libraries if not library.exports.isdisjoint(names)
        ]
        manglers = [
            library
            for library in self._libraries
            if name in library.cpp_exports and library not in exporters
        ]
        for library in manglers:
            finding = WRONG_LINKAGE.finding(
                subject,
                f"{name} is exported under the C++ name {library.cpp_exports[name]}",
                Place(library.path),
                value=library.cpp_exports[name],
                help='declare it extern "C"',
            )
            tally.report(finding)
        is_built = exporters or manglers
        if not is_built and not all(
            check_linkage(subject, function, self._program, tally) for function in functions
        ):
            return
        for library in self._should_export(method, exporters, functions):
            if library not in (*exporters, *manglers) and not library.may_register(method):
                finding = MISSING_IMPLEMENTATION.finding(
                    subject,
                    f"{name} is not exported by this library's {library.architecture} build",
                    Place(library.path),
                    value=f"{method.descriptor} on {library.architecture}",
                    help="build it again from the current source, with JNIEXPORT on the function",
                )
                tally.report(finding)

    @cached_property
    def _rivals(self) -> dict[str, dict[str, set[str]]]:
        """For each class and file, the files that define one of the same functions.

        No library can hold both, so they are for different builds.
        """
        rivals: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for method, names in self._names.items():
            for name in names:
                lines = (function.symbol.line for function in self._program.functions.get(name, ()))
                files = {line.file.path for line in lines if not line.branches}
                for path in files:
                    rivals[method.owner][path] |= files - {path}
        return rivals

    def _check_rival_files(self, method: JavaMember, names: Sequence[str]) -> None:
        functions = (
            function for name in names for function in self._program.functions.get(name, ())
        )
        defining = {function.symbol.line.file.path for function in functions}
        for path, rivals in self._rivals[method.owner].items():
            if not defining or not defining <= rivals:
                continue
            near = self._near_match(method, names[0], path)
            if near:
                del self._orphans[near]
            finding = MISSING_IMPLEMENTATION.finding(
                subject_of(method),
                f"the build that has {path} lacks {names[0]}, which only {min(defining)} defines",
                self._place_of(near) if near else Place(path),
                # Without a misspelled twin, Java may call the method only on the other platform.
                severity="error" if near else "warning",
                value=f"{method.descriptor} in {os.path.basename(os.path.dirname(path))}",
                help=f"if {near} is meant, rename it to {names[0]}"
                if near
                else "define it there too",
            )
            self._tally.report(finding)

    def _should_export(
        self, method: JavaMember, exporters: Sequence[Library], functions: Sequence[Function]
    ) -> Iterable[Library]:
        """Return the libraries that must export a method.

        They are all builds of one that does, or else those that export its class's other methods.
        """
        if exporters:
            files = {(os.path.basename(library.path), library.system) for library in exporters}
            return (
                library
                for library in self._libraries
                if (os.path.basename(library.path), library.system) in files
            )
        prefix = mangling.short_name(method.owner, "")
        is_always_built = any(not function.symbol.line.branches for function in functions)
        libraries = self._libraries if is_always_built else ()
        return (
            library
            for library in libraries
            if any(name.startswith(prefix) for name in library.exports)
        )

    def _doubt(self, method: JavaMember, has_bound_sibling: bool) -> Doubt | None:
        if self._registrations.may_bind(method, has_bound_sibling):
            return Doubt("a registration that could not be followed may bind it")
        if any(library.may_register(method) for library in self._libraries):
            reason = "the library may bind it with RegisterNatives"
            return Doubt(reason, "give the library's source with --native")
        for library in () if has_bound_sibling else self._packed_libraries:
            if names_for(method, library.exports) or library.may_register(method):
                reason = f"{library.path} may define it, and was not given with --native"
                return Doubt(reason, "give the application with --native too")
        ending = re.compile(rf"(?:.*_)?{mangling.mangle(method.name)}(?:__.*)?")
        if method.name in self._unread or any(map(ending.fullmatch, self._unread)):
            reason = "an undefined macro, or code that could not be read, may define it"
            return Doubt(reason, "give the missing headers, or the library, with --native")
        return None

    @cached_property
    def _packed_libraries(self) -> list[Library]:
        """An application also holds the native methods of its dependencies, and their libraries."""
        return [library for path in self._classes.applications for library in read_libraries(path)]

    def _report_missing(self, method: JavaMember) -> None:
        short = mangling.short_name(method.owner, method.name)
        expected = mangling.long_name(*method.key) if len(self._overloads[short]) > 1 else short
        notes, advice = [], f"define {expected}, or remove the method"
        if near := self._near_match(method, expected):
            del self._orphans[near]
            notes.append(f"{near} at {self._place_of(near).where} has no native method")
            advice = f"if {near} is meant, rename it to {expected}"
        if method.is_internal:
            expected, advice = short + mangling.mangle("$MODULE"), _INTERNAL_HELP
            notes.append("Kotlin adds the module's name to that of an internal member")
        finding = MISSING_IMPLEMENTATION.finding(
            subject_of(method),
            f"nothing defines {expected} for the native method {declaration(method)}",
            method.native_at,
            pinned=near,
            actual=expected,
            value=method.descriptor,
            notes=notes,
            help=advice,
        )
        self._tally.report(finding)

    def _near_match(self, method: JavaMember, expected: str, path: str = "") -> str | None:
        """Return the orphan function that was most likely meant for this method."""
        from difflib import SequenceMatcher

        def letters(name: str) -> str:
            return re.sub(r"_0[0-9a-f]{4}|_[123]?|[^a-z0-9]", "", name.lower())

        def likeness(first: str, second: str) -> float:
            return SequenceMatcher(None, first.lower(), second.lower()).ratio()

        short = letters(mangling.short_name(method.owner, method.name))
        self._suggestions += bool(self._orphans)
        near = [
            name
            for name, (owner, method_name) in self._orphans.items()
            if self._suggestions <= _MAX_SUGGESTIONS
            and path in ("", self._place_of(name).path)
            and (
                method_name == method.name
                or short in (letters(name), letters(name.partition("__")[0]))
                or (owner == method.owner and likeness(method_name, method.name) >= 0.75)
                or name.endswith(f"_{method.name}")
            )
        ]
        return max(near, key=lambda name: likeness(name, expected), default=None)
