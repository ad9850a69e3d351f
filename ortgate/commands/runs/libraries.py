"""The libraries that a command is to run on, and the runs themselves."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import NamedTuple, TypeVar

from ortgate import progress
from ortgate.abi.index import version_order
from ortgate.commands.runs.library import chosen_library
from ortgate.libraries.versions import version_of_file
from ortgate.processes import kill_children
from ortgate.project import Project

_Result = TypeVar("_Result")
_KILL_INTERVAL_SECONDS = 0.02


class Candidate(NamedTuple):
    name: str
    """What the report calls it: its release, or its path if two libraries share a release."""
    release: str | None
    given: str
    """A file, a folder or a package."""
    path: str
    unpacked_in: str | None = None


def candidates(
    project: Project, libraries: Sequence[str], releases: Sequence[str], folders: ExitStack
) -> list[Candidate]:
    """Those that were named and those of --release, oldest first. `folders` holds any unpacked."""
    found = [_named(library, folders) for library in libraries]
    if releases:
        from ortgate.commands.runs.wheels import library_of, wanted_releases

        recorded = list(project.index.releases)
        for wanted in progress.tracked(wanted_releases(releases, recorded), "Getting releases"):
            release, path = library_of(wanted, recorded, folders)
            found.append(Candidate(release, release, path, path))
    found = list({os.path.realpath(candidate.path): candidate for candidate in found}.values())
    found.sort(key=lambda library: (not library.release, version_order(library.release or "")))
    project.inputs.update(filter(os.path.isfile, libraries), (library.path for library in found))
    uses = Counter(candidate.name for candidate in found)
    return [
        candidate._replace(name=f"{candidate.name} ({candidate.given})")
        if uses[candidate.name] > 1
        else candidate
        for candidate in found
    ]


def _named(library: str, folders: ExitStack) -> Candidate:
    chosen = folders.enter_context(chosen_library(library, []))
    release = version_of_file(path := chosen.copies[0].path)
    return Candidate(release or library, release, library, path, chosen.unpacked_in)


def on_each(
    libraries: Sequence[Candidate], run: Callable[[Candidate], _Result], jobs: int
) -> list[_Result]:
    """Up to `jobs` runs at a time. The results are in the order of the libraries."""

    def shown(library: Candidate) -> _Result:
        with progress.working(f"Running on {library.name}"):
            return run(library)

    if jobs == 1:
        return list(map(shown, libraries))
    from concurrent.futures import ThreadPoolExecutor, wait

    with ThreadPoolExecutor(jobs) as pool:
        runs = [pool.submit(shown, library) for library in libraries]
        try:
            return [future.result() for future in runs]
        finally:
            # After a signal, no further run starts, and those under way are ended.
            unfinished = [future for future in runs if not future.cancel()]
            while wait(unfinished, _KILL_INTERVAL_SECONDS).not_done:
                kill_children()
