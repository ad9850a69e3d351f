"""The loader's search on this machine: a file's own paths, the variables and the system."""

import os
import posixpath
from collections.abc import Iterator
from functools import cached_property

from ortgate.errors import CannotCheck
from ortgate.files import is_within, listed_in
from ortgate.libraries.inventory import location_of, take_inventory
from ortgate.libraries.loading import Loader, Step
from ortgate.libraries.machines import host_machine, machine
from ortgate.libraries.search_order import (
    API_SETS,
    cached_libraries,
    loader_folders,
    search_variable,
    windows_folders,
)
from ortgate.libraries.shipped import Application, Shipped, Unusable

# macOS keeps its own libraries in one cache, and not as files.
_NOT_FILES = (*API_SETS, "/usr/lib/lib", "/usr/lib/swift/", "/system/library/")


class HostLoader(Loader):
    """Reads each file from the disk when a search first comes to it."""

    def __init__(self) -> None:
        super().__init__(Application(()))
        self._read: dict[str, list[Shipped | Unusable]] = {}

    def read(self, path: str) -> list[Shipped | Unusable]:
        """A file's slices. Nothing if it is absent, or no built file."""
        location = location_of(path)
        if location not in self._read:
            self._read[location] = list(self._slices(path, location))
        return self._read[location]

    def file(self, path: str) -> Shipped | None:
        """The slice for this machine, or else the first."""
        slices = [file for file in self.read(path) if isinstance(file, Shipped)]
        fitting = (file for file in slices if machine(file.binary) == host_machine())
        return next(fitting, slices[0] if slices else None)

    def at(self, location: str, asker: Shipped) -> list[Shipped | Unusable]:
        return self.read(location)

    def missing(self, file: Shipped, loaded: tuple[str, ...] = ()) -> list[str]:
        """Every library that `file` needs, at any depth, and that the search does not find."""
        asked = {name.lower() for name in loaded}
        missing, pending = [], [file]
        for asker in pending:
            for name in asker.binary.needed:
                if name.lower() in asked:
                    continue
                # The loader searches for a name once, and then uses what it has loaded.
                asked.add(name.lower())
                found = self.look_up(asker, name).found
                if not isinstance(found, Shipped):
                    missing += [] if name.lower().startswith(_NOT_FILES) else [name]
                elif not is_within(os.path.normpath(found.path), windows_folders()[-1]):
                    pending.append(found)
        return missing

    def _slices(self, path: str, location: str) -> Iterator[Shipped | Unusable]:
        try:
            application, _ = take_inventory([path] if os.path.isfile(path) else [], is_quick=True)
        except CannotCheck:
            return
        yield from application.unusable
        for file in application.files:
            # A library's $ORIGIN is the folder of the link by which it was found.
            if file.binary.kind != "program":
                file = file._replace(spot=file.spot._replace(location=location))
            self._register(file)
            yield file

    @cached_property
    def _cached(self) -> list[str]:
        return cached_libraries()

    def _steps(self, file: Shipped, name: str) -> Iterator[Step]:
        leaf, variable = posixpath.basename(name), search_variable()
        is_path = file.binary.format == "ELF" and "/" in name
        # The variable comes before a RUNPATH or an install name, but after an RPATH.
        if not is_path and (file.binary.has_runpath or file.binary.format == "Mach-O"):
            yield from (Step(f"{folder}/{leaf}", variable) for folder in listed_in(variable))
        yield from super()._steps(file, name)
        if not is_path:
            cached = [path for path in self._cached if os.path.basename(path) == leaf]
            for folder in loader_folders(cached=cached):
                reason = variable if variable in folder.reason else "the system's folders"
                yield Step(f"{folder.path}/{leaf}", reason)

    def _system_steps(self, file: Shipped, name: str) -> Iterator[Step]:
        """`_steps` adds this machine's own."""
        return iter(())


class FolderLoader(HostLoader):
    """Looks in one folder alone, as if every search led there."""

    def __init__(self, folder: str) -> None:
        super().__init__()
        self._folder = folder

    def _steps(self, file: Shipped, name: str) -> Iterator[Step]:
        yield Step(f"{self._folder}/{posixpath.basename(name)}", "the library's folder")
