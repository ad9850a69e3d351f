"""A cache of probe results. It only saves time: any fault in it counts as a miss."""

import json
import os
from contextlib import suppress
from functools import cache
from hashlib import sha256
from typing import Any

from ortgate import __version__
from ortgate.errors import CannotCheck
from ortgate.files import read_bytes, shipped, write_whole

# Raise this when the meaning of an entry changes between two builds of one version.
_ENTRY_FORMAT = 1


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()


@cache
def _build() -> str:
    return f"{__version__} {_ENTRY_FORMAT} {digest(read_bytes(shipped('cprobe', 'probe.c')))}"


def key(*ingredients: str) -> str:
    return digest(ascii((_build(), ingredients)).encode())


def folder() -> str:
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.environ.get("ORTGATE_CACHE_DIR") or os.path.join(base, "ortgate")


def _seal(entry: str, body: bytes) -> bytes:
    """The key is sealed in too, so that an entry under the wrong name is a miss."""
    return digest(entry.encode() + body).encode()


def load(entry: str) -> Any:
    """Return the value stored under a key, or None."""
    with suppress(CannotCheck):
        seal, _, body = read_bytes(os.path.join(folder(), entry)).partition(b"\n")
        if seal == _seal(entry, body):
            return json.loads(body)
    return None


def store(entry: str, value: object) -> None:
    body = json.dumps(value, separators=(",", ":")).encode()
    with suppress(CannotCheck):
        write_whole(os.path.join(folder(), entry), _seal(entry, body) + b"\n" + body)
