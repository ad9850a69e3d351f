"""A child process that may crash or hang, and what it had said by then.

It is a fresh interpreter, never a fork: a fork would inherit the caller's threads' locks and the
libraries that the caller has loaded, which would stand in for those under test.
"""

import io
import marshal
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NamedTuple

from ortgate.errors import CannotCheck
from ortgate.processes import Drain, child_process, kill_group, loading_by_path
from ortgate.progress import working
from ortgate.worker import STEP_MARK

_MAX_LAST_WORDS = 400
_WAKING_SECONDS = 0.2
# On Windows ORT ignores the first, and recent releases register no event provider given the second.
_NO_TELEMETRY = {"ORT_DISABLE_TELEMETRY": "1"}
if sys.platform == "win32":
    _NO_TELEMETRY["ORT_RUNNING_UNIT_TESTS"] = "1"
# The child makes the `ortgate` module by hand: it gets this very copy, and skips __init__.py.
_START = """
import sys
_, job, package, *folders = sys.argv
sys.path += folders
sys.modules["ortgate"] = type(sys)("ortgate")
sys.modules["ortgate"].__path__ = [package]
from ortgate.worker import main
main(job)
"""


class ChildResult(NamedTuple):
    events: list[tuple[str, Any]]
    status: int | None
    """The exit status, a signal's number negated, or None when time ran out."""
    output: bytes

    def last_words(self) -> str:
        """What the child printed during its last step."""
        words = self.output.rpartition(STEP_MARK)[2][-_MAX_LAST_WORDS:]
        return " ".join(words.decode(errors="replace").split())


class Child:
    """It imports its job, and then does nothing until `begin`."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self._process = process
        self._timeout = 0.0

    def begin(self, timeout: float, **arguments: Any) -> None:
        """Tell the child to call `run(**arguments)` of its job."""
        self._events, self._output = Drain(self._process.stdout), Drain(self._process.stderr)
        self._timeout = timeout
        assert self._process.stdin is not None
        # A child that has already ended is reported by `wait`.
        with suppress(OSError), self._process.stdin:
            self._process.stdin.write(marshal.dumps(arguments))

    def close_if_idle(self) -> None:
        """Close the pipes of a child that never began. Otherwise their readers close them."""
        process = self._process
        for pipe in () if self._timeout else (process.stdin, process.stdout, process.stderr):
            if pipe:
                pipe.close()

    def wait(self, description: str) -> ChildResult:
        # Popen's own timeout polls, which would add a tenth to a run.
        waiter = threading.Thread(target=self._process.wait, daemon=True)
        waiter.start()
        deadline = time.monotonic() + self._timeout
        try:
            with working(description):
                # A signal that another thread took is acted on only when this one wakes.
                while waiter.is_alive() and (left := deadline - time.monotonic()) > 0:
                    waiter.join(min(left, _WAKING_SECONDS))
            status = self._process.returncode
        finally:
            kill_group(self._process)
        waiter.join()
        events = list(_unpack(self._events.result()))
        ending = ChildResult(events, status, self._output.result())
        if not events:
            cause = "raise --timeout" if status is None else ending.last_words() or status
            raise CannotCheck(f"the child process did not start: {cause}")
        return ending


_head_starts: dict[str, Child] = {}


@contextmanager
def started(job: str, timeout: float, **arguments: Any) -> Iterator[Child]:
    """Start `run(**arguments)` of the module `job`. Nothing is left running after the block."""
    with waiting(job) as child:
        child.begin(timeout, **arguments)
        yield child


@contextmanager
def head_start(job: str) -> Iterator[None]:
    """Start the job's child early. The next `waiting` inside this block then takes it over."""
    with ExitStack() as stack:
        # `waiting` then tries again, and reports why it cannot.
        with suppress(CannotCheck):
            _head_starts[job] = stack.enter_context(waiting(job))
            stack.callback(_head_starts.pop, job, None)
        yield


@contextmanager
def waiting(job: str) -> Iterator[Child]:
    """Start a child for the module `job`, to get ready while the caller works out its arguments."""
    if early := _head_starts.pop(job, None):
        yield early
        return
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    folders = [package, *filter(os.path.isabs, sys.path)]
    command = [sys.executable, "-S", "-P", "-c", _START, job, *folders]
    environment = loading_by_path({**os.environ, **_NO_TELEMETRY})
    with ExitStack() as stack:
        try:
            process = stack.enter_context(
                child_process(command, stdin=subprocess.PIPE, env=environment)
            )
        except OSError as error:
            raise CannotCheck(f"cannot start {sys.executable}: {error.strerror}") from error
        child = Child(process)
        stack.callback(child.close_if_idle)
        yield child


def _unpack(data: bytes) -> Iterator[tuple[str, Any]]:
    stream = io.BytesIO(data)
    with suppress(EOFError, ValueError, TypeError):
        while True:
            key, value = marshal.load(stream)
            yield key, value
