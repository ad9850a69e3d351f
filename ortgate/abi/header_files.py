"""Finding real headers in a file, a folder or an archive, each with the files that it includes."""

import os
import posixpath
import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from ortgate.abi.record import MAIN_HEADER, TRAINING_HEADER
from ortgate.errors import CannotCheck
from ortgate.files import files_named, read_bytes, refuse_utf16

ARCHIVE_SUFFIXES = (".tgz", ".tar.gz", ".zip", ".nupkg", ".aar")
INCLUDE = re.compile(rb'(#[ \t]*include[ \t]*)(["<])([^">\r\n\0]+)[">]')
MAX_INCLUDED_FILES = 200
# Never read: their declarations are neither ORT's nor readable by pycparser.
_SYSTEM_NAMES = (
    "assert float inttypes limits math specstrings stdarg stdbool stddef stdint stdio stdlib "
    "string wchar"
)
SYSTEM_HEADERS = frozenset(f"{name}.h" for name in _SYSTEM_NAMES.split())

Reader = Callable[[str], bytes | None]
"""Returns the content of a path, or None when there is no such file."""


class HeaderFiles(NamedTuple):
    label: str
    """The main header's path, for messages."""
    files: dict[str, bytes]
    """By base name. The main header always goes by upstream's name."""
    paths: dict[str, str]
    """Where each of the files lies; empty for those of an archive."""
    release: str = ""
    """When a library was given and no header: the recorded release that it is."""


def find_headers(path: str) -> list[HeaderFiles]:
    if os.path.isdir(path):
        mains = sorted(files_named(_is_main, path, passed_over=".git"))
        found = [_gather(main, main, _read_if_present, _places_on_disk) for main in mains]
    elif path.lower().endswith(ARCHIVE_SUFFIXES):
        from ortgate.libraries.archive_contents import read_headers

        members = read_headers(path)
        mains = sorted(name for name in members if _is_main(posixpath.basename(name)))
        found = [
            _gather(f"{path}:{main}", main, members.get, _places_in_archive)._replace(paths={})
            for main in mains
        ]
    else:
        refuse_utf16(path, data := read_bytes(path))
        if b"\0" in data:
            raise CannotCheck(
                f"{path} is no header: it is binary; give {MAIN_HEADER}, a folder above it, or an "
                f"archive that ends in {', '.join(ARCHIVE_SUFFIXES)}"
            )
        sibling = os.path.join(os.path.dirname(path), MAIN_HEADER)
        is_companion = os.path.basename(path) in (TRAINING_HEADER, "onnxruntime_ep_c_api.h")
        main = sibling if is_companion and os.path.isfile(sibling) else path
        found = [_gather(main, main, _read_if_present, _places_on_disk)]
    if not found:
        raise CannotCheck(
            f"no {MAIN_HEADER} in {path}; give the header, a folder above it or a release archive"
        )
    return found


def _is_main(name: str) -> bool:
    return name.lower() == MAIN_HEADER


def _read_if_present(path: str) -> bytes | None:
    """A pipe or a device is refused here, before a compiler can read it without end."""
    return read_bytes(path) if os.path.exists(path) and not os.path.isdir(path) else None


def _places_on_disk(path: str, name: str) -> list[str]:
    """A header that is a link may have its siblings beside the link, or beside the real file."""
    return [os.path.join(os.path.dirname(place), name) for place in (path, os.path.realpath(path))]


def _places_in_archive(path: str, name: str) -> list[str]:
    return [posixpath.normpath(posixpath.join(posixpath.dirname(path), name))]


def _gather(
    label: str, main: str, read: Reader, places: Callable[[str, str], list[str]]
) -> HeaderFiles:
    read, places = cache(read), cache(places)
    found = HeaderFiles(label, {}, {})
    pending = [(MAIN_HEADER, [main]), (TRAINING_HEADER, places(main, TRAINING_HEADER))]
    for name, candidates in pending:
        if name == MAIN_HEADER and found.files:
            continue
        path = next((place for place in candidates if read(place) is not None), candidates[0])
        if (data := read(path)) is None or found.files.get(name) == data:
            continue
        if name in found.files or len(found.files) == MAX_INCLUDED_FILES:
            raise CannotCheck(
                f"{label} includes two files named {name}, or over {MAX_INCLUDED_FILES} files; "
                "give upstream's headers as they were released"
            )
        refuse_utf16(path, data)
        found.files[name], found.paths[name] = data, path
        for included in (os.fsdecode(match[3]) for match in INCLUDE.finditer(data)):
            if included not in SYSTEM_HEADERS:
                base = posixpath.basename(included)
                pending.append((base, [*places(path, included), *places(path, base)]))
    if MAIN_HEADER not in found.files:
        raise CannotCheck(f"cannot read {label}; check that it is a file")
    return found
