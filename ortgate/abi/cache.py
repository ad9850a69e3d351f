"""A cache of probe results. It only saves time: any fault in it counts as a miss."""

import json
import os
from contextlib import suppress
from functools import cache
from hashlib import sha256
from typing import Any

from ortgate.errors import CannotCheck
from ortgate.files import read_bytes, shipped, write_whole


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()


@cache
def _build() -> str:
    """The code that makes entries: two installs from Git may differ, and share a version."""
    package = os.path.dirname(__file__)
    sources = [os.path.join(package, name) for name in sorted(os.listdir(package))]
    paths = [shipped("cprobe", "probe.c"), *(path for path in sources if path.endswith(".py"))]
    return digest(b"".join(map(read_bytes, paths)))


def key(*ingredients: str) -> str:
    return digest(ascii((_build(), ingredients)).encode())


def _path(entry: str) -> str:
    """A relative home, such as the `~` of a user who has none, would lie in the checkout."""
    if named := os.environ.get("ORTGATE_CACHE_DIR"):
        return os.path.join(named, entry)
    for base in (os.environ.get("XDG_CACHE_HOME", ""), os.path.expanduser("~/.cache")):
        if os.path.isabs(base):
            return os.path.join(base, "ortgate", entry)
    raise CannotCheck("there is no cache folder")


def _seal(entry: str, body: bytes) -> bytes:
    """The key is sealed in too, so that an entry under the wrong name is a miss."""
    return digest(entry.encode() + body).encode()


def load(entry: str) -> Any:
    """Return the value stored under a key, or None."""
    body = load_bytes(entry)
    return None if body is None else json.loads(body)


def store(entry: str, value: object) -> None:
    store_bytes(entry, json.dumps(value, separators=(",", ":")).encode())


def load_bytes(entry: str) -> bytes | None:
    with suppress(CannotCheck):
        seal, _, body = read_bytes(_path(entry)).partition(b"\n")
        if seal == _seal(entry, body):
            return body
    return None


def store_bytes(entry: str, body: bytes) -> None:
    with suppress(CannotCheck):
        write_whole(_path(entry), _seal(entry, body) + b"\n" + body)


def folder(name: str) -> str:
    """A place for files that others must open, such as a library. The caller checks them."""
    return os.path.abspath(_path(name))
