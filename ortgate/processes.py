"""Child processes that are not left behind, nor is anything that they start."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from ortgate.errors import uninterrupted


@contextmanager
def child_process(command: Sequence[str], **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """Start a program with both its outputs piped. If it outlasts the block, it is killed."""
    with ExitStack() as stack:
        with uninterrupted():
            pipe = subprocess.PIPE
            child = subprocess.Popen(
                command, stdout=pipe, stderr=pipe, start_new_session=True, **options
            )
            stack.callback(_reap, child)
        yield child


def _reap(child: "subprocess.Popen[bytes]") -> None:
    with uninterrupted():
        if child.returncode is None:
            kill_group(child)
            child.wait()


def kill_group(child: "subprocess.Popen[bytes]") -> None:
    """End a child and whatever it has started."""
    with suppress(OSError):
        if sys.platform == "win32":
            child.kill()
        else:
            os.killpg(child.pid, signal.SIGKILL)
