"""Child processes that are not left behind, nor is anything that they start."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any

from ortgate.errors import uninterrupted

_MAX_KEPT_BYTES = 16 << 20
_DRAIN_SECONDS = 1
_USUAL_FALLBACK = "/usr/local/lib:/usr/lib"

FIRST_WINDOWS_EXCEPTION = 0x80000000
"""On Windows, an exit status from here on is the code of an exception."""

_children: "set[subprocess.Popen[bytes]]" = set()
"""Those that are still in their `child_process` block."""


class Drain(threading.Thread):
    """Reads a pipe to its end, so that the child never blocks, and keeps the last of it."""

    def __init__(self, pipe: IO[bytes] | None) -> None:
        super().__init__(daemon=True)
        assert pipe is not None
        self.pipe = pipe
        self.data = bytearray()
        self.start()

    def run(self) -> None:
        with self.pipe:
            while chunk := self.pipe.read(1 << 16):
                self.data += chunk
                del self.data[:-_MAX_KEPT_BYTES]

    def result(self) -> bytes:
        # A daemon that the child started in a session of its own may hold the pipe open.
        self.join(_DRAIN_SECONDS)
        return bytes(self.data)


@contextmanager
def child_process(command: Sequence[str], **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """Start a program with both its outputs piped. If it outlasts the block, it is killed."""
    with ExitStack() as stack:
        with uninterrupted():
            pipe = subprocess.PIPE
            child = subprocess.Popen(
                command, bufsize=0, stdout=pipe, stderr=pipe, start_new_session=True, **options
            )
            stack.callback(_reap, child)
            _children.add(child)
            stack.callback(_children.remove, child)
        yield child


def kill_children() -> None:
    """Only the main thread hears a signal, so it must end what the other threads wait for."""
    for child in _children.copy():
        if child.returncode is None:
            kill_group(child)


def _reap(child: "subprocess.Popen[bytes]") -> None:
    with uninterrupted():
        if child.returncode is None:
            kill_group(child)
            child.wait()


def signal_name(number: int) -> str:
    return next((known.name for known in signal.Signals if known == number), f"signal {number}")


def kill_group(child: "subprocess.Popen[bytes]") -> None:
    """End a child and whatever it has started."""
    with suppress(OSError):
        if sys.platform == "win32":
            child.kill()
        else:
            os.killpg(child.pid, signal.SIGKILL)


def loading_by_path(environment: Mapping[str, str]) -> dict[str, str]:
    """An environment in which dlopen takes ONNX Runtime from the path that it is given.

    macOS first tries the file's name in each folder of DYLD_LIBRARY_PATH. So the folders that have
    a copy move to the list that it tries last, where their other libraries are still found.
    """
    if not (setting := environment.get("DYLD_LIBRARY_PATH")):
        return dict(environment)
    from glob import glob

    folders = setting.split(":")
    moved = [folder for folder in folders if glob("*onnxruntime*", root_dir=folder or os.curdir)]
    fallback = environment.get("DYLD_FALLBACK_LIBRARY_PATH", _USUAL_FALLBACK)
    changes = {
        "DYLD_LIBRARY_PATH": ":".join(folder for folder in folders if folder not in moved),
        "DYLD_FALLBACK_LIBRARY_PATH": ":".join([*moved, fallback]),
    }
    return {**environment, **(changes if moved else {})}
