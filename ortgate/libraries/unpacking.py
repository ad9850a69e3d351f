"""Taking this machine's copy of ONNX Runtime out of a package, with the libraries around it."""

import os
import posixpath
import shutil
from collections.abc import Iterable
from typing import NamedTuple

from ortgate.errors import CannotCheck
from ortgate.libraries import archives
from ortgate.libraries.inventory import take_inventory
from ortgate.libraries.locate import LibraryCopy, is_library_name
from ortgate.libraries.machines import host_machine, is_for_this_machine, machine
from ortgate.libraries.shipped import INSIDE, Application, Shipped
from ortgate.libraries.versions import numbers_of
from ortgate.progress import working


class Unpacked(NamedTuple):
    copies: list[LibraryCopy]
    """Those for this machine, the one to run first. Failing any, one that cannot run."""
    foreign: list[Shipped]


def unpack(package: str, folder: str) -> Unpacked:
    """`package!/a/b` is written to `folder/a/b`."""
    application, _ = take_inventory([package])
    copies = sorted((file for file in application.files if file.is_shared_runtime), key=_rank)
    own = [copy.path for copy in copies if is_for_this_machine(copy.binary)]
    # With none, the run says what is wrong with the file that comes nearest.
    unusable = (file for file in application.unusable if file.kind != "dangling-link")
    broken = [file.spot for file in unusable if file.is_broken]
    nearest = [spot.path for spot in broken if is_library_name(spot.name)]
    own = own or [*nearest, *(copy.path for copy in copies)][:1]
    if not own:
        raise CannotCheck(_no_library(package, application))
    libraries = (file for file in application.files if file.binary.kind == "library")
    wanted = {library.path for library in libraries if machine(library.binary) == host_machine()}
    wanted |= {*own, *(spot.path for spot in broken)}
    writer = _Writer(package, folder, wanted)
    try:
        with working(f"Unpacking {os.path.basename(package)}"):
            writer.write(archives.entries(package))
            writer.link()
    except OSError as error:
        raise CannotCheck(f"cannot unpack {package}: {error.strerror}; check TMPDIR") from error
    reasons = [f"it is the nearest one for this machine in {package}"]
    reasons += [f"also in {package}"] * (len(own) - 1)
    return Unpacked(
        [LibraryCopy(writer.place(path), why) for path, why in zip(own, reasons, strict=True)],
        [copy for copy in copies if copy.path not in own],
    )


def _rank(copy: Shipped) -> tuple[object, ...]:
    """As in a folder: the least deep, and then the newest."""
    newest_first = [-number for number in numbers_of(copy.version or "0")]
    return machine(copy.binary) != host_machine(), copy.path.count("/"), newest_first, copy.path


def _no_library(package: str, application: Application) -> str:
    found = f"{package} has no ONNX Runtime library to run"
    for file in application.files:
        if file.runtime:
            return f"{found}: its copy is linked into {file.name}; use `ortgate audit` on it"
    for broken in application.unusable:
        return f"{found}: {broken.spot.path} {broken.problem}; {broken.remedy}"
    return f"{found}; name the package that brings it"


class _Writer:
    """Writes regular files alone, and none outside its folder."""

    def __init__(self, package: str, folder: str, wanted: set[str]) -> None:
        self._package, self._folder, self._wanted = package, folder, wanted
        self._links: dict[str, str] = {}

    def place(self, path: str) -> str:
        names = path.removeprefix(self._package + INSIDE).split("/")
        if any(name in ("", os.pardir) or os.path.splitdrive(name)[0] for name in names):
            raise CannotCheck(f"{path} would lie outside its package; build or fetch that again")
        return os.path.join(self._folder, *names)

    def write(self, entries: Iterable[archives.Entry]) -> None:
        for entry in entries:
            if entry.link is not None:
                target = posixpath.join(posixpath.dirname(entry.name), entry.link)
                archive = entry.path.removesuffix(entry.name)
                self._links[entry.path] = archive + posixpath.normpath(target)
            elif entry.path in self._wanted:
                with open(self._made_room_for(entry.path), "wb") as file:
                    file.writelines(entry.chunks())
            elif any(path.startswith(entry.path + INSIDE) for path in self._wanted):
                self.write(entry.entries())

    def link(self) -> None:
        """A link to a file that was written becomes a second name of that file."""
        while ready := [path for path, target in self._links.items() if target in self._wanted]:
            for path in ready:
                source = self.place(self._links.pop(path))
                self._wanted.add(path)
                try:
                    os.link(source, self._made_room_for(path))
                except OSError:
                    shutil.copyfile(source, self.place(path))

    def _made_room_for(self, path: str) -> str:
        os.makedirs(os.path.dirname(place := self.place(path)), exist_ok=True)
        return place
