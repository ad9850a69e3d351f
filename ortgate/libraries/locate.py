"""Finding the library, and the other copies that a program might load in its place."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from ortgate.errors import CannotCheck
from ortgate.files import files_named
from ortgate.libraries.search_order import (
    Folder,
    is_passed_over,
    loader_folders,
    start_of,
    tool_output,
)

PATH_VARIABLE = "ORT_DYLIB_PATH"

_NAMES = {
    "win32": re.compile(r"onnxruntime\.dll", re.IGNORECASE),
    "darwin": re.compile(r"libonnxruntime(\.\d+)*\.dylib"),
    "linux": re.compile(r"libonnxruntime\.so(\.\d+)*"),
}
_COMPARED_BYTES = 1 << 18
_USUAL_INSTALLS = (
    Folder("/usr/local/lib", "it is installed, but the loader does not find it"),
    Folder("/usr/local/lib64", "it is installed, but the loader does not find it"),
    Folder("/opt/homebrew/lib", "Homebrew installed it"),
)
IN_THE_WHEEL = "it is in Python's onnxruntime wheel"
BY_PKG_CONFIG = "pkg-config names it"
_PACKAGE_FOLDERS = ("site-packages", "dist-packages")


class LibraryCopy(NamedTuple):
    path: str
    """Absolute, with links kept: the loader resolves $ORIGIN from the name that it was given."""
    reason: str
    is_foreign: bool = False
    """It lies in a folder that was named, and is for another platform."""
    is_in_use: bool = False
    """A build or a program would take it, even if another copy is run."""


def is_library_name(name: str) -> bool:
    return any(pattern.fullmatch(name) for pattern in _NAMES.values())


def locate(library: str | None, platform: str = sys.platform) -> list[LibraryCopy]:
    """Return the copy to run, and after it the others that were seen on the way."""
    if library is not None:
        return _named(library, "it was named", platform)
    loader, environment = loader_folders(platform), _environment_folders(platform)
    # A program asks for one name, and the loader tries that in every folder.
    by_loader = sorted(_inside(loader, platform), key=lambda copy: _dots(copy.path))
    copies = sorted([*by_loader, *_inside(environment, platform)], key=_is_passed_over)
    if setting := os.environ.get(PATH_VARIABLE):
        return [*_from_variable(setting, loader, platform), *copies]
    if copies:
        return copies
    folders = dict.fromkeys(folder.path for folder in [*loader, *environment])
    spare = unreached_copies(platform)
    unreached = f", or name {spare[0].path} ({spare[0].reason})" if spare else ""
    raise CannotCheck(
        f"no ONNX Runtime library found: {PATH_VARIABLE} is not set, and there is none in "
        f'{", ".join(folders)}; give its path, or run `pip install "ortgate[runtime]"`{unreached}'
    )


def unreached_copies(platform: str = sys.platform) -> list[LibraryCopy]:
    """Those that a build may link, though the loader need not find them."""
    named = tool_output("pkg-config", "--variable=libdir", "libonnxruntime").strip()
    folders = [Folder(named, BY_PKG_CONFIG)] if named else []
    return list(_inside([*folders, *_USUAL_INSTALLS], platform))


def distinct(copies: Iterable[LibraryCopy]) -> list[LibraryCopy]:
    """Keep the first of the names that lead to one file."""
    kept: list[LibraryCopy] = []
    for copy in copies:
        if not any(is_same(copy.path, other.path) for other in kept):
            kept.append(copy)
    return kept


def is_same(one: str, other: str) -> bool:
    """Zip, npm and Git on Windows turn the links beside a library into copies of it."""
    with suppress(OSError):
        if os.path.samefile(one, other):
            return True
        folders = {os.path.realpath(os.path.dirname(path)) for path in (one, other)}
        if len(folders) == 1 and os.path.getsize(one) == os.path.getsize(other):
            # The start holds the build's ID and its symbols; reading all would double a run.
            return start_of(one, _COMPARED_BYTES) == start_of(other, _COMPARED_BYTES)
    return one == other


def _from_variable(setting: str, loader: list[Folder], platform: str) -> list[LibraryCopy]:
    reason = f"{PATH_VARIABLE} names it"
    if os.path.dirname(setting):
        return _named(setting, reason, platform, f" (from {PATH_VARIABLE})")
    for folder in loader:
        if os.path.isfile(path := os.path.join(folder.path, setting)):
            return [LibraryCopy(path, f"{reason}, and {folder.reason}")]
    raise CannotCheck(
        f"{PATH_VARIABLE} is the bare name {setting}, which the loader does not find; "
        "set it to a path, or unset it"
    )


def _named(path: str, reason: str, platform: str, origin: str = "") -> list[LibraryCopy]:
    if not os.path.lexists(path):
        raise CannotCheck(f"{path}{origin} does not exist; give a library, or a folder with one")
    # abspath would resolve a `..` after a link wrongly.
    absolute = os.path.normpath(path) if os.pardir not in path else path
    absolute = os.path.join(os.getcwd(), absolute)
    if not os.path.isdir(path):
        return [LibraryCopy(absolute, reason)]
    found = list(files_named(is_library_name, absolute, passed_over=".dSYM"))
    if not found:
        raise CannotCheck(
            f"no ONNX Runtime library lies below {path}{origin}; name the file, if it was "
            "renamed, or the package that holds it"
        )

    misnamed = {file for file in found if not _pattern(platform).fullmatch(os.path.basename(file))}
    has_choice = len({os.path.realpath(file) for file in found}) > 1
    foreign = {
        file
        for file in found
        if file in misnamed or is_passed_over(file) or (has_choice and _is_for_another_system(file))
    }

    def rank(file: str) -> tuple[object, ...]:
        return file in misnamed, file in foreign, file.count(os.sep), *_preference(file)

    reason = f"it is the nearest one for this machine below {path}{origin}"
    best, *rest = sorted(found, key=rank)
    return [
        LibraryCopy(best, reason),
        *(
            LibraryCopy(file, f"also below {path}", file in foreign and os.path.exists(file))
            for file in rest
        ),
    ]


def _is_for_another_system(path: str) -> bool:
    """The header does not tell a build for Android, musl or iOS from one for this machine."""
    from ortgate.libraries.binaries import read_binaries
    from ortgate.libraries.machines import is_for_this_machine

    try:
        return not any(map(is_for_this_machine, read_binaries(path)))
    except CannotCheck:
        return False


def _environment_folders(platform: str) -> list[Folder]:
    """ortgate may be installed apart from the active environment, as pipx does."""
    folders = []
    for variable, kind in (("VIRTUAL_ENV", "virtual"), ("CONDA_PREFIX", "conda")):
        if prefix := os.environ.get(variable):
            reason = f"it is in the active {kind} environment"
            places = _prefix_folders(os.path.abspath(prefix), platform)
            folders += [Folder(place, reason) for place in places]
    # `python -m` puts the current folder on the path.
    here = os.getcwd()
    for entry in map(os.path.abspath, sys.path):
        if os.path.isdir(entry) and (entry != here or entry.endswith(_PACKAGE_FOLDERS)):
            folders.append(Folder(_wheel_folder(entry), IN_THE_WHEEL))
    return folders


def _prefix_folders(prefix: str, platform: str) -> list[str]:
    if platform == "win32":
        libraries = [os.path.join(prefix, "Library", name) for name in ("bin", "lib")]
        return [*libraries, _wheel_folder(os.path.join(prefix, "Lib", "site-packages"))]
    lib = os.path.join(prefix, "lib")
    pythons = [name for name in _listing(lib) if name.startswith("python")]
    return [lib, *(_wheel_folder(os.path.join(lib, name, "site-packages")) for name in pythons)]


def _wheel_folder(packages: str) -> str:
    return os.path.join(packages, "onnxruntime", "capi")


def _inside(folders: Iterable[Folder], platform: str) -> Iterator[LibraryCopy]:
    for folder in folders:
        names = filter(_pattern(platform).fullmatch, _listing(folder.path))
        paths = sorted((os.path.join(folder.path, name) for name in names), key=_preference)
        yield from (LibraryCopy(path, folder.reason) for path in paths)


def _listing(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _pattern(platform: str) -> re.Pattern[str]:
    return _NAMES.get(platform, _NAMES["linux"])


def _dots(path: str) -> int:
    return os.path.basename(path).count(".")


def _preference(path: str) -> tuple[int, list[int], str]:
    """The name without a version first, then the newest."""
    numbers = re.findall(r"\d+", os.path.basename(path))
    return _dots(path), [-int(number) for number in numbers], path


def _is_passed_over(copy: LibraryCopy) -> bool:
    return is_passed_over(copy.path)
