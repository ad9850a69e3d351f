"""Whether a Mach-O file's pages still have the hashes that its code signature states."""

import struct

from ortgate.libraries.formats.model import Binary, Region

_EMBEDDED_SIGNATURE, _CODE_DIRECTORY = 0xFADE0CC0, 0xFADE0C02
_SLOTS = (0, *range(0x1000, 0x1005))
"""Those of the code directory, and of up to five more with other algorithms."""
_ALGORITHMS = {1: "sha1", 2: "sha256", 3: "sha256", 4: "sha384"}
_DIRECTORY = struct.Struct(">16xI8xIIBBxB")


def is_changed_since_signing(binary: Binary, content: Region) -> bool:
    if binary.signature is None:
        return False
    try:
        blob = content.read(*binary.signature)
        magic, count = struct.unpack_from(">I4xI", blob)
        index = blob[12 : 12 + 8 * count] if magic == _EMBEDDED_SIGNATURE else b""
        offsets = {
            slot: offset for slot, offset in struct.iter_unpack(">II", index) if slot in _SLOTS
        }
        return any(
            _has_other_hashes(blob[offset:], content)
            for offset in offsets.values()
            if struct.unpack_from(">I", blob, offset) == (_CODE_DIRECTORY,)
        )
    except (ValueError, struct.error):
        return True


def _has_other_hashes(directory: bytes, content: Region) -> bool:
    import hashlib

    first, pages, limit, size, algorithm, page_bits = _DIRECTORY.unpack_from(directory)
    if algorithm not in _ALGORITHMS:
        return False
    if not size or first + pages * size > len(directory):
        return True
    page = 1 << page_bits if page_bits else limit
    for number in range(pages):
        data = content.read(number * page, min(page, limit - number * page))
        stated = directory[first + number * size : first + (number + 1) * size]
        if hashlib.new(_ALGORITHMS[algorithm], data).digest()[:size] != stated:
            return True
    return False
