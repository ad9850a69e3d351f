"""Finding real headers in a file, a folder or an archive, each with the files that it includes."""

import os
import posixpath
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from ortgate.abi.record import MAIN_HEADER, TRAINING_HEADER
from ortgate.errors import CannotCheck
from ortgate.files import read_bytes, refuse_utf16

ARCHIVE_SUFFIXES = (".tgz", ".tar.gz", ".zip", ".nupkg", ".aar")
INCLUDE = re.compile(rb'(#[ \t]*include[ \t]*)(["<])([^">\r\n\0]+)[">]')
MAX_INCLUDED_FILES = 200

Reader = Callable[[str], bytes | None]
"""Returns the content of a path, or None when there is no such file."""


class HeaderFiles(NamedTuple):
    label: str
    """The main header's path, for messages."""
    files: dict[str, bytes]
    """By base name. The main header always goes by upstream's name."""


def find_headers(path: str) -> list[HeaderFiles]:
    if os.path.isdir(path):
        found = [_gather(main, main, _read_if_present) for main in sorted(_main_headers(path))]
    elif path.lower().endswith(ARCHIVE_SUFFIXES):
        from ortgate.abi.archives import read_headers

        members = read_headers(path)
        mains = sorted(name for name in members if posixpath.basename(name).lower() == MAIN_HEADER)
        found = [_gather(f"{path}:{main}", main, members.get) for main in mains]
    else:
        read_bytes(path)
        sibling = os.path.join(os.path.dirname(path), MAIN_HEADER)
        is_companion = os.path.basename(path) in (TRAINING_HEADER, "onnxruntime_ep_c_api.h")
        main = sibling if is_companion and os.path.isfile(sibling) else path
        found = [_gather(main, main, _read_if_present)]
    if not found:
        raise CannotCheck(
            f"no {MAIN_HEADER} in {path}; give the header, a folder above it or a release archive"
        )
    return found


def _main_headers(folder: str) -> Iterator[str]:
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        folders[:] = [] if real in seen else sorted(set(folders) - {".git"})
        if real not in seen:
            yield from (os.path.join(parent, name) for name in names if name.lower() == MAIN_HEADER)
        seen.add(real)


def _read_if_present(path: str) -> bytes | None:
    return read_bytes(path) if os.path.isfile(path) else None


def _gather(label: str, main: str, read: Reader) -> HeaderFiles:
    read = cache(read)
    files: dict[str, bytes] = {}
    pending = [(MAIN_HEADER, main)]
    pending.append((TRAINING_HEADER, _beside(main, TRAINING_HEADER)))
    for name, path in pending:
        data = None if name == MAIN_HEADER and files else read(path)
        if data is None or files.get(name) == data:
            continue
        if name in files or len(files) == MAX_INCLUDED_FILES:
            raise CannotCheck(
                f"{label} includes two files named {name}, or over {MAX_INCLUDED_FILES} files; "
                "give upstream's headers as they were released"
            )
        refuse_utf16(path, data)
        files[name] = data
        for match in INCLUDE.finditer(data):
            included = os.fsdecode(match[3])
            base = posixpath.basename(included)
            as_written = _beside(path, included)
            pending.append((base, as_written if read(as_written) else _beside(path, base)))
    if MAIN_HEADER not in files:
        raise CannotCheck(f"cannot read {label}; check that it is a file")
    return HeaderFiles(label, files)


def _beside(path: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(os.path.dirname(path).replace(os.sep, "/"), name))
