"""Whether each file that links ONNX Runtime gets a copy that it can load."""

import posixpath
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from ortgate.checks.audit.gaps import RELINK
from ortgate.checks.audit.needs import gaps_with_copy
from ortgate.libraries.folder_platforms import ANDROID_APPS, android_abi
from ortgate.libraries.loading import Loader, Lookup
from ortgate.libraries.shipped import Application, Shipped, Unusable, is_runtime_name
from ortgate.libraries.versions import symbol_release
from ortgate.place import Place
from ortgate.report.model import Finding, Severity
from ortgate.report.rules import audit as rules

_HOOK = "a delay load does not look beside the DLL: load the library first, by its path"
_HOW_TO_REACH = {
    "ELF": "add the library's folder to its RUNPATH, from $ORIGIN",
    "Mach-O": "link the library by an @rpath name, and add its folder as an rpath",
    "PE": "put the DLL in the program's folder",
}


class Link(NamedTuple):
    """A consumer's request for ONNX Runtime, and what comes of it."""

    consumer: Shipped
    name: str
    copy: Shipped | None = None
    """The copy that it gets, or was meant to get."""
    reason: str | None = None
    """How it gets that copy. None if it does not."""
    fault: Finding | None = None

    @property
    def reached(self) -> Shipped | None:
        """The copy that it does get."""
        return self.copy if self.reason else None


def find_links(application: Application, loader: Loader) -> list[Link]:
    copies = [file for file in application.files if file.is_shared_runtime]
    return [
        _Request(file, name, copies, loader).link()
        for file in application.files
        if file.is_loadable
        for name in _requests(file, copies)
    ]


def _requests(file: Shipped, copies: list[Shipped]) -> Iterator[str]:
    """A renamed copy is known by its own names, or by the symbol version that is asked of it."""
    known = {name.lower() for copy in copies for name in (copy.name, _own_name(copy))}
    for name in dict.fromkeys((*file.binary.needed, *file.binary.delay_loaded)):
        has_release = symbol_release(file.binary.needed_versions.get(name, ()))
        if (
            is_runtime_name(name)
            or posixpath.basename(name).lower() in known
            or (has_release and file.binary.imports_entry_point)
        ):
            yield name


def _own_name(copy: Shipped) -> str:
    """The name under which a copy that is already loaded answers. Windows goes by the file's."""
    is_by_file = copy.binary.format == "PE" or not copy.binary.soname
    return copy.name if is_by_file else posixpath.basename(copy.binary.soname or "")


def _distance(file: Shipped, other: Shipped) -> int:
    """How many steps up and down the tree of folders lead from one file to the other."""
    one, two = (set(PurePosixPath(end.spot.location).parents) for end in (file, other))
    return len(one ^ two)


class _Request:
    def __init__(self, file: Shipped, name: str, copies: list[Shipped], loader: Loader) -> None:
        self.file, self.name, self.loader = file, name, loader
        self.base_name = posixpath.basename(name)
        self.place = Place(file.path)
        self.all_copies = [copy for copy in copies if copy.key != file.key]
        self.copies = sorted(
            (copy for copy in self.all_copies if copy.target == file.target),
            key=lambda copy: (copy.is_for_musl != file.is_for_musl, _distance(file, copy)),
        )
        """Those for its target, the nearest first."""
        self.loaders = loader.loaders_of(file)

    def link(self) -> Link:
        lookup = self.loader.look_up(self.file, self.name)
        found = lookup.found
        if isinstance(found, Unusable):
            # The finding on that file says all that there is to say.
            return Link(self.file, self.name)
        if found:
            return self._reached(found, lookup.reason) if found.runtime else self._impostor(found)
        if earlier := self.loader.loaded_earlier(self.file, self.name):
            return self._reached(earlier[1], f"{earlier[0].name}, which has loaded it")
        if lookup.passed_over:
            return self._wrong_machine(lookup.passed_over)
        named = [copy for copy in self.copies if _own_name(copy).lower() == self.base_name.lower()]
        if named:
            return self._unreached(named[0], lookup)
        return self._misnamed(self.copies[0]) if self.copies else self._absent(lookup)

    @property
    def _starts_with_a_program(self) -> bool:
        """A program loads it at its start, before any code could load the library by its path."""
        has_program = any(file.binary.kind == "program" for file in (self.file, *self.loaders))
        return has_program and self.name not in self.file.binary.delay_loaded

    def _failed(self, fault: Finding, copy: Shipped | None = None) -> Link:
        return Link(self.file, self.name, copy, None, fault)

    def _gap(self, copy: Shipped) -> Finding | None:
        """The first need that `copy` does not meet. Others mostly have the same cause."""
        gaps = gaps_with_copy(self.file, self.name, copy, self.loader)
        if not gaps:
            return None
        first, *others = sorted(gaps, key=lambda gap: gap.severity != "error")
        also = (f"also, {gap.message}" for gap in others if gap.rule == first.rule)
        return first._replace(notes=(*first.notes, *also))

    def _reached(self, copy: Shipped, reason: str) -> Link:
        return Link(self.file, self.name, copy, reason, self._gap(copy))

    def _impostor(self, found: Shipped) -> Link:
        message = f"{self.file.name} gets a {self.base_name} that is not ONNX Runtime"
        return self._failed(
            rules.NO_ENTRY_POINT.finding(
                "OrtGetApiBase",
                message,
                self.place,
                value=self.base_name,
                notes=[f"it gets {found.path}"],
                help="ship the real library under that name",
            )
        )

    def _wrong_machine(self, found: Shipped) -> Link:
        fault = rules.WRONG_PLATFORM.finding(
            self.file.name,
            f"{self.file.name} is built for {self.file.target}, but the {self.base_name} that it "
            f"finds is for {found.target}",
            self.place,
            value=self.file.target,
            pinned=self.file.target,
            actual=found.target,
            notes=[f"it finds {found.path}"],
            help="ship builds for one machine together",
        )
        return self._failed(fault, found)

    def _misnamed(self, copy: Shipped) -> Link:
        own = _own_name(copy)
        kind = {"ELF": "SONAME", "Mach-O": "install name"}.get(copy.binary.format, "file name")
        versions = self._gap(copy)
        is_versioned = versions and versions.rule == rules.SYMBOL_VERSION_MISMATCH.id
        also = f", and it needs {versions.pinned}" if versions and is_versioned else ""
        fault = rules.SONAME_MISMATCH.finding(
            self.base_name,
            f"{self.file.name} needs {self.base_name}, but the library's {kind} is {own}{also}",
            self.place,
            pinned=self.base_name,
            actual=own,
            notes=[f"the library is {copy.path}"],
            help=RELINK,
        )
        return self._failed(fault, copy)

    def _is_loaded_by_path(self, copy: Shipped) -> bool:
        """Java, Unity and a repaired Windows wheel load the library before what links it."""
        spot = self.file.spot
        return not self._starts_with_a_program and (
            self.file.is_jni
            or spot.package_suffix == ".jar"
            or "/Plugins/" in spot.location
            or (copy.binary.format == "PE" and copy.spot.folder.endswith(".libs"))
        )

    def _unreached(self, copy: Shipped, lookup: Lookup) -> Link:
        if_loaded = self._reached(copy, "the host, which loads it first by its path")
        if self._is_loaded_by_path(copy):
            return if_loaded
        if if_loaded.fault and if_loaded.fault.severity == "error":
            return self._failed(if_loaded.fault, copy)
        severity: Severity = "error" if self._starts_with_a_program else "warning"
        folders = (posixpath.dirname(step.location) for step in lookup.steps)
        if any(copy in self.loader.at(f"{folder}/{copy.name}", self.file) for folder in folders):
            fault = rules.MISSING_SONAME_LINK.finding(
                self.base_name,
                f"{self.file.name} asks for {self.base_name}, but the file is named {copy.name}",
                self.place,
                severity=severity,
                value=self.base_name,
                help=f"ship it as {self.base_name}, or with a link of that name",
            )
            return self._failed(fault, copy)
        notes = [_searched(lookup), f"the library is {copy.path}"]
        if severity == "warning":
            notes.append("it loads only if its host has loaded the library first")
        fault = rules.LIBRARY_NOT_REACHED.finding(
            self.base_name,
            f"the search that {self.file.name} makes for {self.name} misses the shipped library",
            self.place,
            severity=severity,
            value=self.base_name,
            notes=notes,
            help=_HOOK
            if self.name in self.file.binary.delay_loaded
            else _HOW_TO_REACH[self.file.binary.format],
        )
        return self._failed(fault, copy)

    def _absent(self, lookup: Lookup) -> Link:
        """Another package or the system may bring it, unless this one is plainly meant to."""
        file, abi = self.file, android_abi(self.file.spot)
        if abi:
            others = any(copy.binary.system == "android" for copy in self.all_copies)
            is_certain = others or file.spot.package_suffix in ANDROID_APPS
            message = f"the ABI folder {abi} has {file.name}, but lacks {self.base_name}"
        else:
            looks_nearby = file.binary.format == "PE" or any(
                path.startswith(("$", "@")) for path in (self.name, *file.binary.search_paths)
            )
            is_certain = self._starts_with_a_program and looks_nearby
            message = f"{file.name} needs {self.name}, but no copy for {file.target} is shipped"
        return self._failed(
            rules.LIBRARY_NOT_SHIPPED.finding(
                self.base_name,
                message,
                self.place,
                severity="error" if is_certain else "warning",
                value=file.target,
                notes=[] if abi else [_searched(lookup)],
            )
        )


def _searched(lookup: Lookup) -> str:
    reasons = dict.fromkeys(step.reason for step in lookup.steps)
    return f"it looks in: {'; '.join(reasons)}" if reasons else "it has nowhere to look"
