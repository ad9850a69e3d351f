"""Reading the headers of a release archive into memory. Nothing is extracted to disk."""

import lzma
import posixpath
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO

from ortgate.errors import CannotCheck
from ortgate.files import refuse_oversize

MAX_HEADER_BYTES = 256 << 20
MAX_EXPANDED_BYTES = 8 << 30

_DAMAGE = (
    OSError,
    EOFError,
    RuntimeError,
    ValueError,
    tarfile.TarError,
    zipfile.error,
    zlib.error,
    lzma.LZMAError,
)

_Member = tuple[str, int, Callable[[], IO[bytes] | None]]


def read_headers(path: str) -> dict[str, bytes]:
    headers = {}
    expanded = kept = 0
    try:
        members = _tar_members(path) if path.lower().endswith("gz") else _zip_members(path)
        for name, size, open_member in members:
            expanded += size
            refuse_oversize(f"the content of {path}", expanded, MAX_EXPANDED_BYTES)
            if name.lower().endswith((".h", ".inc")):
                kept += size
                refuse_oversize(f"{path}:{name}", size)
                refuse_oversize(f"the total of the headers in {path}", kept, MAX_HEADER_BYTES)
                if stream := open_member():
                    headers[posixpath.normpath(name.replace("\\", "/"))] = stream.read(size)
    except _DAMAGE as error:
        raise CannotCheck(f"cannot read the archive {path}: {error}; download it again") from error
    return headers


def _tar_members(path: str) -> Iterator[_Member]:
    with tarfile.open(path, "r:gz") as archive:
        for member in archive:
            if member.isfile():
                yield member.name, member.size, partial(archive.extractfile, member)


def _zip_members(path: str) -> Iterator[_Member]:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            yield member.filename, member.file_size, partial(archive.open, member)
