"""Reading archives, and the archives inside them, as streams. No member's name becomes a path."""

import io
import lzma
import posixpath
import stat
import struct
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from importlib import import_module
from typing import IO, Any

from zlib_ng import zlib_ng

from ortgate.errors import CannotCheck
from ortgate.files import MAX_TEXT_BYTES, opened, refuse_oversize
from ortgate.libraries.formats import ar, asar, zip_member
from ortgate.libraries.formats.model import Region, whole

MAX_ARCHIVE_BYTES = MAX_EXPANDED_BYTES = 8 << 30
MAX_MEMBERS = 200_000
MAX_DEPTH = 6
START_BYTES = 512

_CHUNK_BYTES = 1 << 20
_MAX_PADDING_BYTES = 1 << 20
_ZIP_MAGIC = (b"PK\3\4", b"PK\5\6")
_TAR_MAGIC, _TAR_MAGIC_OFFSET = b"ustar", 257
_TAR_CHECKSUM = slice(148, 156)
_DECOMPRESSORS = {
    b"\x1f\x8b": "zlib_ng.gzip_ng",
    b"BZh": "bz2",
    b"\xfd7zXZ\0": "lzma",
    b"\x28\xb5\x2f\xfd": "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd",
}
_DAMAGE: tuple[Any, ...] = (
    *(OSError, EOFError, RuntimeError, ValueError, OverflowError),
    *(struct.error, zipfile.error, zlib_ng.error, lzma.LZMAError),
)


class DamagedArchive(CannotCheck):
    """It cannot be read to its end. An archive that is past a limit raises plain CannotCheck."""


class _Totals:
    """What an archive has come to so far, with all the archives inside it."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.members = self.size = 0

    def add(self, size: int, members: int = 0) -> None:
        self.size += size
        self.members += members
        refuse_oversize(f"the content of {self.path}", self.size, MAX_EXPANDED_BYTES)
        if self.members > MAX_MEMBERS:
            raise CannotCheck(
                f"{self.path} has over {MAX_MEMBERS:,} members; unpack the part that matters"
            )


class _Archive:
    def __init__(self, path: str, totals: _Totals, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise CannotCheck(f"{path} is nested over {MAX_DEPTH} archives deep; unpack it")
        self.path, self.totals, self.depth = path, totals, depth
        self.errors: tuple[type[Exception], ...] = _DAMAGE

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except self.errors as error:
            message = f"cannot read the archive {self.path}: {error}; build or fetch it again"
            raise DamagedArchive(message) from error

    def entries(self, file: IO[bytes]) -> Iterator["Entry"]:
        with self.reading(), ExitStack() as stack:
            for entry in self._entries(file, stack):
                self.totals.add(entry.size, members=1)
                yield entry

    def _entries(self, file: IO[bytes], stack: ExitStack) -> Iterator["Entry"]:
        start = whole(file).peek(0, START_BYTES)
        file.seek(0)
        if start.startswith(ar.DEBIAN_MAGIC):
            for name, content in ar.members(whole(file)):
                yield Entry(self, name, content.size, partial(_RegionStream, content))
        elif asar.is_asar(start):
            yield from self._asar_entries(file)
        elif _is_tar(start):
            yield from self._tar_entries(file)
        elif module := _decompressor(start):
            library = import_module(module)
            self.errors += (getattr(library, "ZstdError", OSError),)
            stream = stack.enter_context(library.open(file))
            is_tar = _is_tar(stream.read(START_BYTES))
            stream.seek(0)
            if is_tar:
                yield from self._tar_entries(stream)
            else:
                name = posixpath.splitext(posixpath.basename(self.path))[0]
                yield Entry(self, name, 0, lambda: stream)
        else:
            yield from self._zip_entries(file)

    def _asar_entries(self, file: IO[bytes]) -> Iterator["Entry"]:
        for name, content, target in asar.members(whole(file)):
            if content is None:
                self.totals.add(0, members=1)
                continue
            link = target and "../" * name.count("/") + target
            yield Entry(self, name, content.size, partial(_RegionStream, content), link)

    def _tar_entries(self, stream: IO[bytes]) -> Iterator["Entry"]:
        import tarfile

        class Header(tarfile.TarInfo):
            @classmethod
            def fromtarfile(cls, archive: tarfile.TarFile) -> Any:
                """tarfile takes a damaged header for the end of the archive, in silence."""
                try:
                    return super().fromtarfile(archive)
                except tarfile.HeaderError as error:
                    if type(error).__name__ in ("EOFHeaderError", "EmptyHeaderError"):
                        raise
                    raise ValueError(str(error)) from error

        self.errors += (tarfile.TarError,)
        with tarfile.open(fileobj=_guarded(stream), mode="r:", tarinfo=Header) as archive:
            while member := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]
                if member.isfile():
                    yield Entry(
                        self, member.name, member.size, partial(archive.extractfile, member)
                    )
                elif member.issym():
                    yield Entry(self, member.name, link=member.linkname)
                elif member.islnk():
                    # A hard link names its target from the top of the archive.
                    top = "../" * _tidy(member.name).count("/")
                    yield Entry(self, member.name, link=top + member.linkname)
                else:
                    self.totals.add(member.size, members=1)
        # The checksum comes after the padding, and is compared only once that is read.
        stream.read(_MAX_PADDING_BYTES)

    def _zip_entries(self, file: IO[bytes]) -> Iterator["Entry"]:
        content = whole(file)
        with zipfile.ZipFile(_guarded(file)) as archive:
            for info in archive.infolist():
                if info.filename.endswith(("/", "\\")):
                    self.totals.add(0, members=1)
                    continue
                open_stream = partial(zip_member.open_member, archive, content, info)
                entry = Entry(self, info.filename, info.file_size, open_stream)
                if stat.S_ISLNK(info.external_attr >> 16):
                    entry.link = entry.start.decode(errors="surrogateescape")
                elif info.compress_type == zipfile.ZIP_STORED:
                    entry.stored_at = zip_member.stored_bytes(content, info).start
                yield entry


class Entry:
    """A file or a link in an archive. It can be read once, before the next entry is asked for."""

    def __init__(
        self,
        archive: _Archive,
        name: str,
        size: int = 0,
        open_stream: Callable[[], Any] = io.BytesIO,
        link: str | None = None,
    ) -> None:
        self._archive, self._open_stream = archive, open_stream
        self.name = _tidy(name)
        self.path = f"{archive.path}!/{self.name}"
        self.size = size
        """As the archive states it. A lone compressed file states none."""
        self.link = link
        """What a link leads to, from its own folder."""
        self.stored_at: int | None = None
        """Where its bytes start in a zip that does not compress it."""

    @cached_property
    def _stream(self) -> IO[bytes]:
        stream: IO[bytes] = self._open_stream()
        return stream

    @cached_property
    def start(self) -> bytes:
        """Enough of its first bytes to tell what it is."""
        with self._archive.reading():
            return self._stream.read(START_BYTES)

    def chunks(self) -> Iterator[bytes]:
        chunk, counted = self.start, self.size
        while chunk:
            self._archive.totals.add(max(0, len(chunk) - counted))
            counted = max(0, counted - len(chunk))
            yield chunk
            with self._archive.reading():
                chunk = self._stream.read(_CHUNK_BYTES)

    def read(self, limit: int = MAX_TEXT_BYTES) -> bytes:
        refuse_oversize(self.path, self.size, limit)
        data = io.BytesIO()
        for chunk in self.chunks():
            data.write(chunk)
            refuse_oversize(self.path, data.tell(), limit)
        return data.getvalue()

    @contextmanager
    def on_disk(self) -> Iterator[IO[bytes]]:
        """Copy it to a temporary file that has no name, for a reader that must seek."""
        from tempfile import TemporaryFile

        with ExitStack() as stack:
            try:
                file = stack.enter_context(TemporaryFile(prefix="ortgate-"))
                file.writelines(self.chunks())
                file.flush()
            except OSError as error:
                message = f"cannot unpack {self.path}: {error.strerror}; check TMPDIR"
                raise CannotCheck(message) from error
            yield file

    def entries(self) -> Iterator["Entry"]:
        """Read it as an archive, which counts towards the limits of the outermost one."""
        inner = _Archive(self.path, self._archive.totals, self._archive.depth + 1)
        with self.on_disk() as file:
            yield from inner.entries(file)


def is_archive(start: bytes) -> bool:
    """Tell from a file's first START_BYTES bytes whether `entries` can read it."""
    magic = (*_ZIP_MAGIC, ar.DEBIAN_MAGIC, *_DECOMPRESSORS)
    return start.startswith(magic) or _is_tar(start) or asar.is_asar(start)


def entries(path: str) -> Iterator[Entry]:
    """Read a zip, any tar, a lone compressed file, an asar or a Debian package."""
    with opened(path, MAX_ARCHIVE_BYTES) as file:
        yield from _Archive(path, _Totals(path), 1).entries(file)


def _tidy(name: str) -> str:
    return posixpath.normpath(name.replace("\\", "/"))


def _is_tar(start: bytes) -> bool:
    if start.startswith(_TAR_MAGIC, _TAR_MAGIC_OFFSET):
        return True
    # The oldest format, which `make dist` writes, has no magic. Its checksum takes itself as blank.
    stated = start[_TAR_CHECKSUM]
    if len(start) < START_BYTES or not stated.endswith(b"\0 "):
        return False
    return stated == b"%06o\0 " % (sum(start[:START_BYTES]) - sum(stated) + sum(b" " * len(stated)))


def _decompressor(start: bytes) -> str | None:
    return next((name for magic, name in _DECOMPRESSORS.items() if start.startswith(magic)), None)


class _RegionStream:
    def __init__(self, region: Region) -> None:
        self._region, self._offset = region, 0

    def read(self, size: int) -> bytes:
        data = self._region.peek(self._offset, size)
        self._offset += len(data)
        return data


class _Guarded:
    """tarfile reads a long name whole, and zipfile a directory, however long it claims to be."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def read(self, size: int = -1) -> bytes:
        if size > MAX_TEXT_BYTES:
            raise ValueError("the description of its members has an absurd size")
        return self._stream.read(size if size >= 0 else _CHUNK_BYTES)


def _guarded(stream: IO[bytes]) -> Any:
    return _Guarded(stream)
