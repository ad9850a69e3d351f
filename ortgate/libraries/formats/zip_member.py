"""Expanding one member of a zip. zipfile reads the directory, and vouches for the member's header.

Its own streams will not do: inflating is most of an audit and zlib-ng is faster at it, and zipfile
does not bound what one step of bzip2 or LZMA expands to.
"""

import bz2
import lzma
import struct
import zipfile
from typing import Any

from zlib_ng import zlib_ng

from ortgate.libraries.formats.model import Region

_ENCRYPTED = 1
_LEAST_INPUT_BYTES = 4096
_UNKNOWN_SIZE = b"\xff" * 8


def stored_bytes(file: Region, info: zipfile.ZipInfo) -> Region:
    """Padding for alignment is in the member's own header, and not in the directory."""
    lengths = struct.unpack("<HH", file.read(info.header_offset + 26, 4))
    return file.part(info.header_offset + 30 + sum(lengths), info.compress_size)


def open_member(archive: zipfile.ZipFile, file: Region, info: zipfile.ZipInfo) -> Any:
    if info.flag_bits & _ENCRYPTED:
        raise ValueError(f"{info.filename} needs a password")
    stream, packed = archive.open(info), stored_bytes(file, info)
    decompressor: Any
    match info.compress_type:
        case zipfile.ZIP_DEFLATED:
            decompressor = zlib_ng.decompressobj(-zlib_ng.MAX_WBITS)
        case zipfile.ZIP_BZIP2:
            decompressor = bz2.BZ2Decompressor()
        case zipfile.ZIP_LZMA:
            # After four bytes of its own, zip has the five with which a .lzma file starts.
            decompressor = lzma.LZMADecompressor(lzma.FORMAT_ALONE)
            decompressor.decompress(packed.read(4, 5) + _UNKNOWN_SIZE)
            packed = packed.part(9, packed.size)
        case _:
            return stream
    stream.close()
    return _Expanding(info, packed, decompressor)


class _Expanding:
    def __init__(self, info: zipfile.ZipInfo, packed: Region, decompressor: Any) -> None:
        self._info, self._packed, self._decompressor = info, packed, decompressor
        self._bytes_left, self._offset, self._checksum = info.file_size, 0, 0

    def read(self, size: int) -> bytes:
        wanted = min(size, self._bytes_left)
        data = b""
        while len(data) < wanted:
            data += self._expand(wanted - len(data))
        self._bytes_left -= len(data)
        self._checksum = zlib_ng.crc32(data, self._checksum)
        if not self._bytes_left and self._checksum != self._info.CRC:
            raise ValueError(f"{self._info.filename} has a wrong checksum")
        return data

    def _expand(self, most: int) -> bytes:
        # zlib hands back the input that it has not used; bz2 and lzma keep it, and say so.
        packed = getattr(self._decompressor, "unconsumed_tail", b"")
        if not packed and getattr(self._decompressor, "needs_input", True):
            packed = self._packed.peek(self._offset, max(most, _LEAST_INPUT_BYTES))
            self._offset += len(packed)
        data: bytes = self._decompressor.decompress(packed, most)
        is_spent = not packed and self._offset == self._packed.size
        if not data and (is_spent or self._decompressor.eof):
            raise EOFError(f"{self._info.filename} is cut short")
        return data
