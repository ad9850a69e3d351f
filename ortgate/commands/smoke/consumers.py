"""`ortgate smoke`: `audit`'s checks of consumers, with this machine's own search."""

import os
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from ortgate.checks.audit.consumers import Link, find_links
from ortgate.checks.audit.files import check_stack
from ortgate.errors import CannotCheck
from ortgate.libraries.binaries import read_binaries
from ortgate.libraries.host_loading import FolderLoader, HostLoader
from ortgate.libraries.locate import LibraryCopy
from ortgate.libraries.machines import machine, machine_name
from ortgate.libraries.search_order import lies_in, search_variable
from ortgate.libraries.shipped import Application, Shipped, Unusable
from ortgate.place import Place
from ortgate.report.model import Finding
from ortgate.report.rules import audit as rules


class Consumers:
    def __init__(self, paths: Sequence[str]) -> None:
        """Raises CannotCheck for one that is no built file."""
        self._loader = HostLoader()
        self._files = [self._read(path) for path in dict.fromkeys(paths)]
        self.details: list[dict[str, Any]] = []

    def __len__(self) -> int:
        return len(self._files)

    def _read(self, path: str) -> Shipped:
        if file := self._loader.file(path):
            return file
        read_binaries(path)
        raise CannotCheck(f"{path} is truncated; build or fetch it again")

    def copies(self) -> list[LibraryCopy]:
        """Those that the consumers' own searches reach."""
        return [
            LibraryCopy(
                os.path.abspath(link.reached.path),
                f"{link.consumer.name} gets it through {link.reason}",
                is_in_use=True,
            )
            for file in self._files
            for link in self._links(file, [])
            if link.reached
        ]

    def check(self, path: str) -> Iterator[Finding]:
        """Compare each with the library that ran, and with the copy that it would really get."""
        in_folder = FolderLoader(os.path.dirname(path))
        library, own = self._loader.file(path), in_folder.file(path)
        if not (library and own):
            raise CannotCheck(f"{path} runs, but is too damaged to compare with a consumer")
        for file in self._files:
            links = self._links(file, [library])
            if not links:
                raise CannotCheck(
                    f"{file.path} is not linked against ONNX Runtime (it needs "
                    f"{', '.join(file.binary.needed) or 'no library'}); if it loads the library "
                    "at run time, use --binding or --api-version"
                )
            self.details += map(_described, links)
            if file.target != library.target:
                yield _wrong_platform(file, library)
                continue
            for link in links:
                supposed = find_links(Application([link.consumer, own]), in_folder)
                fault = next(
                    (
                        supposition.fault
                        for supposition in supposed
                        if supposition.name == link.name
                    ),
                    None,
                )
                yield from self._faults(link, fault, library)
            # Only loading shows whether this system grants an executable stack.
            yield from (fault._replace(severity="warning") for fault in check_stack(file))

    def _links(self, file: Shipped, copies: list[Shipped]) -> list[Link]:
        """How the consumer links ONNX Runtime: by itself, or else through its own libraries."""
        links = find_links(Application([file, *copies]), self._loader)
        if own := [link for link in links if link.consumer == file]:
            return own
        linked = [
            dependency
            for dependency in self._loader.dependencies_of(file)
            if not dependency.runtime
        ]
        return find_links(Application([*linked, *copies]), self._loader)

    def _faults(self, link: Link, mismatch: Finding | None, library: Shipped) -> Iterator[Finding]:
        """`mismatch` is what would go wrong if its search led to the library's folder."""
        found = self._loader.look_up(link.consumer, link.name).found
        if mismatch and not (found and mismatch.rule == rules.MISSING_SONAME_LINK.id):
            yield mismatch
        else:
            mismatch = None
        if isinstance(found, Unusable):
            yield rules.NOT_A_LIBRARY.finding(
                found.spot.name,
                f"{link.consumer.name} gets {found.spot.path}, which {found.problem}",
                Place(link.consumer.path),
                value=found.kind,
                help=found.remedy,
            )
        elif mismatch and (mismatch.severity == "error" or not _stops_it(link)):
            return
        elif link.fault:
            yield _for_this_machine(link, link.fault, library)
        elif link.copy and link.copy.version != library.version:
            yield rules.COPIES_DIFFER.finding(
                "copies",
                f"{link.consumer.name} gets {link.copy.version or 'an unknown version'} through "
                f"{link.reason}, and not the library that ran",
                Place(link.consumer.path),
                notes=[f"it gets {link.copy.path}"],
                help="run `ortgate smoke` on that copy, or correct the consumer's search",
            )


def _stops_it(link: Link) -> bool:
    return link.fault is not None and link.fault.severity == "error"


def _for_this_machine(link: Link, fault: Finding, library: Shipped) -> Finding:
    """With no search path of its own, an ELF file leaves the choice to whoever starts it."""
    binary, folder = link.consumer.binary, os.path.dirname(library.path)
    if fault.rule != rules.LIBRARY_NOT_REACHED.id:
        return fault
    fault = fault._replace(
        message=f"the search that {link.consumer.name} makes for {link.name} misses the library"
    )
    if binary.format != "ELF" or binary.search_paths or "/" in link.name:
        return fault
    advice = f"start it with {folder} in {search_variable()}, or give it a RUNPATH"
    return fault._replace(severity="warning", help=advice)


def _described(link: Link) -> dict[str, Any]:
    copy = link.reached
    return {
        "path": link.consumer.path,
        "asks_for": link.name,
        "library": os.path.realpath(copy.path) if copy else None,
        "version": copy.version if copy else None,
        "through": link.reason,
    }


def _wrong_platform(consumer: Shipped, library: Shipped) -> Finding:
    built_for, wanted = (machine_name(*machine(side.binary)) for side in (consumer, library))
    return rules.WRONG_PLATFORM.finding(
        os.path.basename(consumer.path),
        f"this is built for {built_for}, but the library is for {wanted}",
        Place(consumer.path),
        value=os.path.basename(consumer.path),
        help="use builds for one machine",
    )


def check_soname_link(path: str) -> Iterator[Finding]:
    """A program that links the library cannot start unless a file has the library's SONAME."""
    try:
        library, folder = read_binaries(path)[0], os.path.dirname(path)
    except CannotCheck:
        # The loader reads less of a file than ortgate does.
        return
    name = os.path.basename(library.soname or path)
    if library.format != "PE" and not lies_in([folder], name):
        command = ["ln", "-sf", os.path.basename(path), os.path.join(folder, name)]
        yield rules.MISSING_SONAME_LINK.finding(
            name,
            f"programs that link the library ask for its SONAME, {name}, but its folder has no "
            "such file",
            help=f"run `{shlex.join(command)}`",
        )
