"""Reading users' files, writing whole files, and finding the data that ships with ortgate."""

import codecs
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, BinaryIO

from ortgate.errors import CannotCheck, uninterrupted

MAX_TEXT_BYTES = 32 << 20

_WINDOWS_PROGRAMS = (".com", ".exe", ".bat", ".cmd")


def shipped(*parts: str) -> str:
    """Return a path under cprobe/ or headers/: inside the wheel, or beside it in a checkout."""
    package = os.path.dirname(__file__)
    data = os.path.join(package, "data")
    return os.path.join(data if os.path.isdir(data) else os.path.dirname(package), *parts)


def read_bytes(path: str, limit: int = MAX_TEXT_BYTES) -> bytes:
    with opened(path, limit) as file:
        return file.read()


@contextmanager
def opened(path: str, limit: int = sys.maxsize) -> Iterator[BinaryIO]:
    """Open a regular file: a pipe or a device might never end."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise CannotCheck(f"{path} is not a regular file")
        refuse_oversize(path, status.st_size, limit)
        with open(path, "rb") as file:
            yield file
    except OSError as error:
        raise CannotCheck(f"cannot read {path}: {error.strerror}; check the path") from error


def files_named(is_wanted: Callable[[str], bool], folder: str, passed_over: str) -> Iterator[str]:
    """Search a folder, but not those whose names end in `passed_over`, and each folder once.

    Links to folders come last, so that a file is found by its real path if it has one there. One
    that leads to a folder above is a loop, and is not followed out to that folder's other content.
    """
    seen = set()
    own = os.path.realpath(folder)
    tops = [folder]
    for top in tops:
        for parent, folders, names in os.walk(top):
            real = os.path.realpath(parent)
            if real in seen or (real != own and is_within(own, real)):
                folders.clear()
                continue
            seen.add(real)
            folders[:] = sorted(name for name in folders if not name.endswith(passed_over))
            tops += filter(os.path.islink, (os.path.join(parent, name) for name in folders))
            yield from (os.path.join(parent, name) for name in names if is_wanted(name))


def refuse_oversize(name: str, size: int, limit: int = MAX_TEXT_BYTES) -> None:
    if size > limit:
        raise CannotCheck(f"{name} is larger than the limit of {limit >> 20} MiB")


def refuse_utf16(name: str, data: bytes) -> None:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in data[:2]:
        raise CannotCheck(f"{name} is UTF-16 or binary; save it as UTF-8")


def parse_toml(path: str, data: bytes) -> dict[str, Any]:
    import tomllib

    refuse_utf16(path, data)
    if b"\r" in data.replace(b"\r\n", b""):
        raise CannotCheck(f"{path} has CR line ends, which TOML forbids; save it with LF or CRLF")
    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise CannotCheck(f"{path}:{line}: TOML must be UTF-8; save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise CannotCheck(f"{path} is not valid TOML: {error}; correct it there") from error


def write_whole(path: str, data: bytes) -> None:
    write_together({path: data})


def write_together(contents: Mapping[str, bytes]) -> None:
    """Replace files, each in one step and none until all are written. They keep their modes."""
    staged: dict[str, str] = {}
    with uninterrupted():
        try:
            for path, data in contents.items():
                folder = os.path.dirname(path) or os.curdir
                os.makedirs(folder, exist_ok=True)
                staged[path] = os.path.join(folder, f".ortgate-{os.urandom(6).hex()}.tmp")
                with open(staged[path], "xb") as file:
                    with suppress(FileNotFoundError):
                        _take_access(staged[path], os.stat(path))
                    file.write(data)
            for path in contents:
                os.replace(staged[path], path)
                del staged[path]
        except OSError as error:
            raise CannotCheck(f"cannot write {path}: {error.strerror}") from error
        finally:
            for scratch in staged.values():
                with suppress(OSError):
                    os.unlink(scratch)


def _take_access(path: str, model: os.stat_result) -> None:
    # Root, as in a container, would otherwise come to own a user's file.
    with suppress(OSError, AttributeError):
        os.chown(path, model.st_uid, model.st_gid)
    os.chmod(path, stat.S_IMODE(model.st_mode))


def refuse_to_replace(output: str, inputs: Iterable[str]) -> None:
    """A slip such as `verify ort.py --output ort.py` must not destroy the source."""
    for path in inputs if os.path.isfile(output) else ():
        with suppress(OSError):
            if os.path.samefile(output, path):
                raise CannotCheck(
                    f"--output would replace {path}, which this run reads; name another file"
                )


def write_output(path: str, data: bytes) -> None:
    """Write where the user said: that may be a link, a device or a pipe, which must stay one."""
    # /dev/stderr is a link too, and may lead to a log that is open.
    is_stream = os.path.abspath(path).startswith(("/dev/std", "/dev/fd/", "/proc/"))
    if not is_stream and (os.path.isfile(path) or not os.path.lexists(path)):
        write_whole(os.path.realpath(path) if os.path.islink(path) else path, data)
        return
    try:
        with open(path, "wb") as file:
            file.write(data)
    except OSError as error:
        raise CannotCheck(f"cannot write {path}: {error.strerror}") from error


@contextmanager
def scratch_folder(files: Mapping[str, bytes]) -> Iterator[str]:
    """A temporary folder that holds these files."""
    from tempfile import TemporaryDirectory

    try:
        with ExitStack() as stack:
            with uninterrupted():
                folder = TemporaryDirectory(prefix="ortgate-", ignore_cleanup_errors=True)
                stack.callback(uninterrupted()(folder.cleanup))
            for name, data in files.items():
                path = os.path.join(folder.name, name)
                os.makedirs(os.path.dirname(path), exist_ok=True)
                with open(path, "wb") as file:
                    file.write(data)
            # With TMPDIR=. it is relative, and a child may change its folder.
            yield os.path.abspath(folder.name)
    except OSError as error:
        raise CannotCheck(f"cannot use a temporary folder: {error}; check TMPDIR") from error


def listed_in(variable: str) -> list[str]:
    """An empty entry or a dot means the current folder, which is never searched by accident."""
    entries = os.environ.get(variable, "").split(os.pathsep)
    return [os.path.abspath(entry) for entry in entries if os.path.normpath(entry) != os.curdir]


def programs_named(name: str, also_in: Sequence[str] = ()) -> list[str]:
    """Every program of that name on the PATH, in its order. A name with a folder is taken as is."""
    folders = [""] if os.path.dirname(name) else [*listed_in("PATH"), *also_in]
    names = _program_file_names(name)
    paths = (os.path.join(folder, file) for folder in folders for file in names)
    return [
        os.path.abspath(path) for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)
    ]


def _program_file_names(name: str) -> list[str]:
    """shutil.which adds no .exe to a path before 3.12, and tries the current folder for a name."""
    if sys.platform == "win32" and not name.lower().endswith(_WINDOWS_PROGRAMS):
        return [name + suffix for suffix in _WINDOWS_PROGRAMS]
    return [name]


def is_within(path: str, folder: str) -> bool:
    """Compare two absolute paths as text, ignoring case on Windows."""
    path, folder = (os.path.normcase(os.path.join(side, "")) for side in (path, folder))
    return path.startswith(folder)


def relative_path(path: str, start: str = os.curdir) -> str:
    """On Windows no relative path leads to another drive, so such a path is given whole."""
    try:
        return os.path.relpath(path, start)
    except ValueError:
        return os.path.abspath(path)


def portable_path(path: str) -> str:
    """Spell a path for a CI service: from the top of the checkout, with forward slashes."""
    path = os.path.abspath(path)
    tops = [os.environ.get("GITHUB_WORKSPACE"), os.getcwd()]
    top = next((top for top in tops if top and is_within(path, top)), None)
    return (relative_path(path, top) if top else path).replace(os.sep, "/")


def read_quickly(path: str) -> bytes | None:
    """Three times as fast as `read_bytes`. On any fault it gives None; that function says why."""
    try:
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
        try:
            size = os.fstat(descriptor).st_size
            data = os.read(descriptor, size) if size <= MAX_TEXT_BYTES else b""
            return data if len(data) == size else None
        finally:
            os.close(descriptor)
    except OSError:
        return None
