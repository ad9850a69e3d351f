"""Running the user's command with the layer in place. It keeps its streams and its signals."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from ortgate import progress
from ortgate.errors import CannotCheck, ending_signals
from ortgate.processes import Drain, loading_by_path
from ortgate.runtime.tracing.collectors import collector_variables

FOLDER_VARIABLE = "ORTGATE_TRACE_FOLDER"
LIBRARY_VARIABLE = "ORTGATE_TRACE_LIBRARY"
PLACEHOLDER = "{library}"
ALL_LOGGED = "all-logged"
"""A process that cannot make its log removes this file."""
LAYER_NAME = {"win32": "onnxruntime.dll", "darwin": "libonnxruntime.dylib"}.get(
    sys.platform, "libonnxruntime.so"
)

# With an auditor, glibc lays out thread-local storage before it has seen the program's libraries,
# and then refuses one that needs much of it, such as jemalloc. More room than this would not
# fit on the smallest stack that a thread may have.
_ROOM_FOR_LIBRARIES = "glibc.rtld.optional_static_tls=5120"
# Servers give these a meaning. Left alone, they would end ortgate and not reach the program.
_PROGRAMS_SIGNALS = ("SIGUSR1", "SIGUSR2", "SIGALRM")


class Outcome(NamedTuple):
    program: str
    pid: int
    status: int
    """Negative for a signal."""
    interruption: int | None = None
    """The signal, such as Ctrl-C, that ortgate itself got meanwhile."""


def has_auditing_loader() -> bool:
    with suppress(AttributeError, ValueError, OSError):
        return bool(os.confstr("CS_GNU_LIBC_VERSION"))
    return False


def folder_content(layer: bytes, abort: bool) -> dict[str, bytes]:
    return {LAYER_NAME: layer, ALL_LOGGED: b"", **({"abort": b""} if abort else {})}


class Relay:
    """Passes the signals that ortgate gets on to the programs that it runs."""

    def __init__(self) -> None:
        self.interruptions: list[int] = []
        self._children: list[subprocess.Popen[bytes]] = []
        self._starting: list[list[int]] = []

    def pass_on(self, number: int, _: object) -> None:
        if number in ending_signals():
            self.interruptions.append(number)
        for missed in self._starting:
            missed.append(number)
        if not _came_from_terminal(number):
            for child in self._children:
                child.send_signal(number)

    def start(self, command: Sequence[str], **options: Any) -> "subprocess.Popen[bytes]":
        # The program may already run before Popen has returned.
        missed = self.interruptions[:1]
        self._starting.append(missed)
        try:
            child = subprocess.Popen(_found(command), **options)
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", error)
            raise CannotCheck(f"cannot run {command[0]}: {reason}; check the command") from error
        self._children.append(child)
        for number in missed[:]:
            child.send_signal(number)
        return child


def run_traced(command: Sequence[str], folder: str, library: str | None) -> Outcome:
    words, environment = _prepared(command, folder, library)
    progress.clear()
    with relaying_signals() as relay:
        child = relay.start(words, env=environment, close_fds=False)
        status = child.wait()
    return Outcome(os.path.basename(words[0]), child.pid, status, *relay.interruptions[:1])


def run_apart(
    command: Sequence[str], folder: str, library: str, relay: Relay
) -> tuple[Outcome, bytes]:
    """One of several runs. It gets no input, and its output is returned."""
    words, environment = _prepared(command, folder, library)
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    child = relay.start(words, env=environment, bufsize=0, close_fds=False, **streams)
    output = Drain(child.stdout)
    return Outcome(os.path.basename(words[0]), child.pid, child.wait()), output.result()


def _prepared(
    command: Sequence[str], folder: str, library: str | None
) -> tuple[list[str], dict[str, str]]:
    """The command's words and its environment."""
    layer = os.path.join(folder, LAYER_NAME)
    if sys.platform == "linux" and os.statvfs(folder).f_flag & os.ST_NOEXEC:
        raise CannotCheck(f"no library can be loaded from {folder}; name another folder in TMPDIR")
    environment = os.environ | {
        FOLDER_VARIABLE: folder,
        LIBRARY_VARIABLE: library or "",
        "ORT_DISABLE_TELEMETRY": "1",
        "GODEBUG": _unseen_go_setting(),
    }
    has_placeholder = any(PLACEHOLDER in word for word in command)
    if library and (has_placeholder or not has_auditing_loader()):
        words = [word.replace(PLACEHOLDER, layer) for word in command]
        return words, loading_by_path(environment | {"ORT_DYLIB_PATH": layer})
    chosen = {"ORT_DYLIB_PATH": library} if library else {}
    return list(command), environment | chosen | _auditing(layer) | collector_variables(environment)


def _unseen_go_setting() -> str:
    """`go test` repeats a stored result unless GODEBUG is new. Go ignores an unknown setting."""
    return ",".join(filter(None, [os.environ.get("GODEBUG"), f"ortgate={os.urandom(8).hex()}"]))


def _found(command: Sequence[str]) -> list[str]:
    """Windows itself looks only for an .exe, and rake and npm are scripts there."""
    from shutil import which

    return [(sys.platform == "win32" and which(command[0])) or command[0], *command[1:]]


def _auditing(layer: str) -> dict[str, str]:
    if ":" in layer:
        raise CannotCheck(f"LD_AUDIT cannot hold {layer}; name a folder without a colon in TMPDIR")
    others = os.environ.get("LD_AUDIT", "").split(":")
    outer_layer = os.path.join(os.environ.get(FOLDER_VARIABLE, ""), LAYER_NAME)
    auditors = [layer, *(auditor for auditor in others if auditor and auditor != outer_layer)]
    tunables = filter(None, [_ROOM_FOR_LIBRARIES, os.environ.get("GLIBC_TUNABLES")])
    return {"LD_AUDIT": ":".join(auditors), "GLIBC_TUNABLES": ":".join(tunables)}


@contextmanager
def relaying_signals() -> Iterator[Relay]:
    """The program decides what a signal means, and there is a report however it ends."""
    relay, handlers = Relay(), {}
    others = [getattr(signal, name) for name in _PROGRAMS_SIGNALS if hasattr(signal, name)]
    # A caller of the Python API keeps its own use of those.
    unused = [number for number in others if signal.getsignal(number) == signal.SIG_DFL]
    try:
        # Only the main thread may set a handler.
        with suppress(ValueError):
            for number in [*ending_signals(), *unused]:
                if signal.getsignal(number) not in (signal.SIG_IGN, None):
                    handlers[number] = signal.signal(number, relay.pass_on)
        yield relay
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _came_from_terminal(number: int) -> bool:
    """A terminal sends Ctrl-C to the program too, and a second one often means: stop at once."""
    if sys.platform == "win32":
        return number == signal.SIGINT
    if number in (signal.SIGINT, signal.SIGQUIT):
        with suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
