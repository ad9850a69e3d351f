"""Reading users' files, writing whole files, and finding the data that ships with ortgate."""

import codecs
import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from ortgate.errors import CannotCheck

MAX_TEXT_BYTES = 32 << 20

_DRAFTS: ContextVar[Mapping[str, bytes]] = ContextVar("drafts")


def shipped(*parts: str) -> str:
    """Return a path under cprobe/ or headers/: inside the wheel, or beside it in a checkout."""
    package = os.path.dirname(__file__)
    data = os.path.join(package, "data")
    return os.path.join(data if os.path.isdir(data) else os.path.dirname(package), *parts)


@contextmanager
def reading_drafts(contents: Mapping[str, bytes]) -> Iterator[None]:
    """Have `read_bytes` give these contents, so that a change is checked before it is written."""
    token = _DRAFTS.set(contents)
    try:
        yield
    finally:
        _DRAFTS.reset(token)


def read_bytes(path: str, limit: int = MAX_TEXT_BYTES) -> bytes:
    if (draft := _DRAFTS.get({}).get(path)) is not None:
        return draft
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise CannotCheck(f"{path} is not a regular file")
        refuse_oversize(path, status.st_size, limit)
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise CannotCheck(f"cannot read {path}: {error.strerror}; check the path") from error


def refuse_oversize(name: str, size: int, limit: int = MAX_TEXT_BYTES) -> None:
    if size > limit:
        raise CannotCheck(f"{name} is larger than the limit of {limit >> 20} MiB")


def refuse_utf16(name: str, data: bytes) -> None:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in data[:2]:
        raise CannotCheck(f"{name} is UTF-16 or binary; save it as UTF-8")


def parse_toml(path: str, data: bytes) -> dict[str, Any]:
    import tomllib

    refuse_utf16(path, data)
    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise CannotCheck(f"{path}:{line}: TOML must be UTF-8; save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise CannotCheck(f"{path} is not valid TOML: {error}; correct it there") from error


def write_whole(path: str, data: bytes) -> None:
    """Replace a file in one step, so that no reader ever sees half of it. It keeps its mode."""
    scratch = f"{path}.{os.urandom(6).hex()}.tmp"
    try:
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with open(scratch, "xb") as file:
            with suppress(FileNotFoundError):
                _take_access(scratch, os.stat(path))
            file.write(data)
        os.replace(scratch, path)
    except OSError as error:
        raise CannotCheck(f"cannot write {path}: {error.strerror}") from error
    finally:
        with suppress(OSError):
            os.unlink(scratch)


def _take_access(path: str, model: os.stat_result) -> None:
    # Root, as in a container, would otherwise come to own a user's file.
    with suppress(OSError, AttributeError):
        os.chown(path, model.st_uid, model.st_gid)
    os.chmod(path, stat.S_IMODE(model.st_mode))


def write_output(path: str, data: bytes) -> None:
    """Write where the user said: that may be a link, a device or a pipe, which must stay one."""
    if (os.path.isfile(path) and not os.path.islink(path)) or not os.path.lexists(path):
        write_whole(path, data)
        return
    try:
        with open(path, "wb") as file:
            file.write(data)
    except OSError as error:
        raise CannotCheck(f"cannot write {path}: {error.strerror}") from error


def is_within(path: str, folder: str) -> bool:
    """Compare two absolute paths as text."""
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def portable_path(path: str) -> str:
    """Spell a path for a CI service: from the top of the checkout, with forward slashes."""
    path = os.path.abspath(path)
    tops = [os.environ.get("GITHUB_WORKSPACE"), os.getcwd()]
    top = next((top for top in tops if top and is_within(path, top)), None)
    return (os.path.relpath(path, top) if top else path).replace(os.sep, "/")
