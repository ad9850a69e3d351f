"""Choosing the library to run, and taking it out of its package."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from ortgate.errors import CannotCheck
from ortgate.files import scratch_folder
from ortgate.libraries import locate
from ortgate.libraries.binaries import format_of
from ortgate.libraries.locate import LibraryCopy
from ortgate.libraries.search_order import start_of

if TYPE_CHECKING:
    from ortgate.libraries.shipped import Shipped
    from ortgate.report.model import Report


class Chosen(NamedTuple):
    copies: list[LibraryCopy]
    """The one to run comes first."""
    was_searched: bool = False
    packed: "Sequence[Shipped]" = ()
    """A package's copies for other platforms."""
    unpacked_in: str | None = None

    def with_all_copies(self) -> "Chosen":
        """Add the system's other copies, and mark each that a build or a program would load."""
        copies = self.copies
        if self.was_searched:
            copies = [*copies, *locate.unreached_copies()]
        in_use = [copy for copy in copies if copy.is_in_use]
        if self.was_searched and not os.environ.get(locate.PATH_VARIABLE):
            in_use += [copy for copy in copies if copy.reason == locate.BY_PKG_CONFIG]
            # Only Python looks in its wheel. Any other program needs one of the other copies.
            if copies[0].reason == locate.IN_THE_WHEEL:
                in_use += [copy for copy in copies if copy.reason != locate.IN_THE_WHEEL]
        marked = [
            copy._replace(is_in_use=any(locate.is_same(copy.path, used.path) for used in in_use))
            for copy in locate.distinct(copies)
        ]
        return self._replace(copies=marked)


@contextmanager
def chosen_library(library: str | None, reached: list[LibraryCopy]) -> Iterator[Chosen]:
    """`reached` are the copies that the consumers get. With none named, the first of them runs."""
    if library is None:
        yield Chosen(_search(reached), was_searched=True)
    elif _is_package(library):
        from ortgate.libraries.unpacking import unpack

        with scratch_folder({}) as folder:
            copies, packed = unpack(library, folder := os.path.realpath(folder))
            yield Chosen([*copies, *reached], packed=packed, unpacked_in=folder)
    else:
        yield Chosen([*locate.locate(library), *reached])


def _search(reached: list[LibraryCopy]) -> list[LibraryCopy]:
    if not reached or os.environ.get(locate.PATH_VARIABLE):
        return [*locate.locate(None), *reached]
    try:
        return [*reached, *locate.locate(None)]
    except CannotCheck:
        return reached


def _is_package(path: str) -> bool:
    """An archive with a library's name is a download gone wrong, which the run reports."""
    start = start_of(path)
    if not start or format_of(start) or locate.is_library_name(os.path.basename(path)):
        return False
    from ortgate.libraries.archives import is_archive

    # A script may come before a zip, as in a jar that starts itself.
    return is_archive(start) or (start.startswith(b"#!") and path.endswith(".jar"))


def named_by_package(report: "Report", folder: str, package: str) -> "Report":
    """Name each file as `package!/member`: the folder into which it was unpacked is gone."""

    def renamed(value: Any) -> Any:
        if isinstance(value, str):
            if value.startswith(folder):
                value = folder + value.removeprefix(folder).replace(os.sep, "/")
            return value.replace(folder, f"{package}!")
        if isinstance(value, dict):
            return {key: renamed(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return getattr(type(value), "_make", type(value))(map(renamed, value))
        return value

    result: Report = renamed(report)
    return result
