"""The DLLs that LoadLibrary would find for a program other than Python.

Windows searches the running program's folder first, and Python's holds a Visual C++ runtime. That
copy would hide that the system's is missing or old, and Windows never says which DLL it missed.
So the imports are followed here, through the folders that any program has.
"""

import os
import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ortgate.errors import CannotCheck
from ortgate.libraries.binaries import read_binaries
from ortgate.libraries.search_order import (
    API_SETS,
    is_passed_over,
    lies_in,
    loader_folders,
    windows_folders,
)


class Dependency(NamedTuple):
    name: str
    path: str | None
    """None if no searched folder has it."""
    through: tuple[str, ...]
    """The DLLs by way of which the library needs it, from the library down."""

    @property
    def is_beside_python(self) -> bool:
        return lies_in([sys.base_prefix], self.name)


class DllSearch:
    """On other systems this finds nothing: their loaders favour no folder, and name what fails."""

    def __init__(self, library: str, consumers: Iterable[str]) -> None:
        programs = (os.path.abspath(file) for file in consumers if file.lower().endswith(".exe"))
        self.program_folder = next(map(os.path.dirname, programs), windows_folders()[0])
        """Searched first: the folder of a program that the user named, or else System32."""
        self._library = library
        self._needed = self._follow(within_windows=False)

    def to_preload(self) -> list[str]:
        """The DLLs to load by path first, or Windows would take those beside python.exe."""
        return [dll.path for dll in reversed(self._needed) if dll.path and dll.is_beside_python]

    def missing(self, has_loaded: bool) -> list[Dependency]:
        if has_loaded:
            # The loader has other ways to find a DLL, such as a manifest, that serve any program.
            return [dll for dll in self._needed if not dll.path and dll.is_beside_python]
        missing = [dll for dll in self._needed if not dll.path]
        return missing or [dll for dll in self._follow(within_windows=True) if not dll.path]

    def _follow(self, within_windows: bool) -> list[Dependency]:
        """Follow the imports, nearest first. Windows' own DLLs are many, so are read on request."""
        if sys.platform != "win32":
            return []
        return list(_imports(self._library, self.program_folder, within_windows))


def _imports(library: str, program_folder: str, within_windows: bool) -> Iterator[Dependency]:
    folders = [program_folder, *(folder.path for folder in loader_folders())]
    passed_over = [] if within_windows else windows_folders()
    seen = {os.path.basename(library).lower()}
    importers: list[tuple[str, tuple[str, ...]]] = [(library, ())]
    for importer, through in importers:
        for name in _needed_by(importer):
            if name.lower() in seen or name.lower().startswith(API_SETS):
                continue
            seen.add(name.lower())
            copies = (os.path.join(folder, name) for folder in folders)
            path = next((copy for copy in copies if not is_passed_over(copy)), None)
            yield Dependency(name, path, through)
            if path and os.path.dirname(path) not in passed_over:
                importers.append((path, (*through, name)))


def _needed_by(path: str) -> tuple[str, ...]:
    """A file that cannot be read is left for the loader to refuse."""
    try:
        return read_binaries(path)[0].needed
    except CannotCheck:
        return ()
