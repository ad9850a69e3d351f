"""Electron's asar: a tree of names in JSON, and then the files' bytes."""

import json
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

from ortgate.files import MAX_TEXT_BYTES
from ortgate.libraries.formats.model import Region

_MAX_PATH_LENGTH = 4096


class Member(NamedTuple):
    name: str
    content: Region | None
    """None for a folder."""
    link: str | None = None
    """From the top of the archive."""


def is_asar(start: bytes) -> bool:
    return start.startswith(b"\4\0\0\0") and start.startswith(b'{"files"', 16)


def members(region: Region) -> Iterator[Member]:
    """A file that is marked as unpacked lies in a folder beside the archive, and is left out."""
    header_size, text_size = struct.unpack("<4xI4xI", region.read(0, 16))
    tree = json.loads(region.read(16, min(text_size, MAX_TEXT_BYTES)))
    try:
        for name, node in _nodes("", tree):
            if "files" in node:
                yield Member(name, None)
            elif "link" in node:
                yield Member(name, region.part(0, 0), _encodable(str(node["link"])))
            elif not node.get("unpacked"):
                offset, size = 8 + header_size + int(node["offset"]), int(node["size"])
                if not 0 <= offset <= offset + size <= region.size:
                    raise EOFError(f"{name} lies outside it")
                yield Member(name, region.part(offset, size))
    except (TypeError, KeyError, AttributeError) as error:
        raise ValueError("its list of files is damaged") from error


def _nodes(prefix: str, folder: Any) -> Iterator[tuple[str, Any]]:
    for name, node in folder["files"].items():
        if len(path := prefix + _encodable(name)) > _MAX_PATH_LENGTH:
            raise ValueError(f"a path in it has over {_MAX_PATH_LENGTH} characters")
        yield path, node
        if "files" in node:
            yield from _nodes(f"{path}/", node)


def _encodable(name: str) -> str:
    """JSON can spell half of a surrogate pair, which no path can hold."""
    return name.encode(errors="replace").decode()
