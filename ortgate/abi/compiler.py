"""Finding and running a C compiler for a target."""

import os
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from threading import Thread
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from ortgate.errors import CannotCheck
from ortgate.files import programs_named
from ortgate.progress import working
from ortgate.targets import Target, host

if TYPE_CHECKING:
    from subprocess import Popen

TIMEOUT_SECONDS = 120
MAX_OUTPUT_BYTES = 8 << 20
_WATCH_SECONDS = 0.1

# Each of these changes what a compiler includes or how it lays structs out.
_SKEWING_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CCC_OVERRIDE_OPTIONS", "DEPENDENCIES_OUTPUT")

Command = tuple[str, ...]
_Result = TypeVar("_Result")
Chore = Callable[[], object]
"""Work that is due anyway, to be done while a compiler runs. It may be called more than once."""


class NoCompiler(CannotCheck):
    """No C compiler is installed, or none can build for the target."""


class CompileError(Exception):
    """The compiler ran and refused; the message is its first error."""


class UnfitCompiler(NoCompiler):
    """This compiler does not start, or its answers cannot be trusted. Another may do."""


class _EndlessOutput(CompileError):
    """The fault is the input's, so no other compiler is tried."""


class Toolchain(NamedTuple):
    target: Target
    commands: tuple[Command, ...]
    """The compilers that might build for the target, in the order in which to try them."""

    def identity(self) -> str:
        """Describe the compilers without running them, so that a changed one is noticed."""
        words = sorted({word for command in self.commands for word in command})
        return repr((self, [stamp for word in words for stamp in _stamps(word)]))


def _stamps(word: str) -> Iterator[tuple[int, ...]]:
    """Stamp every file that a word may name: a `cc` that is ccache runs the PATH's next `cc`."""
    if word.startswith("-"):
        return
    path = word.removeprefix("@")
    for file in [*filter(os.path.isabs, [path]), *programs_named(os.path.basename(path))]:
        with suppress(OSError):
            status = os.stat(file)
            yield status.st_ino, status.st_size, status.st_mtime_ns


def how_to_get_one(target: Target) -> str:
    """A gcc builds for one system, and clang for them all."""
    compilers = "gcc or clang" if target == host() else "clang"
    return f'install {compilers}, run `pip install "ortgate[compiler]"`, or name one in CC'


def toolchain(target: Target) -> Toolchain:
    chosen = _chosen_compiler()
    system = chosen or _found("cc") or _found("gcc") or _found("clang")
    if target == host():
        commands = [chosen] if chosen else [*_installed_compilers(), *_zig(target)]
    else:
        # $CC may be a cross compiler as it stands; the probe rejects those that do not fit.
        commands = [chosen] if chosen else []
        if system and (target.name, host().name) == ("linux-x86", "linux-x86_64"):
            commands.append((*system, "-m32"))
        for clang in dict.fromkeys([_found("clang"), system]):
            if clang:
                commands.append((*clang, f"--target={target.clang_triple}"))
        commands += _zig(target)
    if not commands:
        raise NoCompiler(f"no C compiler found; {how_to_get_one(target)}")
    return Toolchain(target, tuple(commands))


def _installed_compilers() -> Iterable[Command]:
    """cc is usually a link to one of the others, which is then not tried twice."""
    by_file: dict[str, Command] = {}
    for command in filter(None, map(_found, ("cc", "gcc", "clang"))):
        by_file.setdefault(os.path.realpath(command[0]), command)
    return by_file.values()


def _chosen_compiler() -> Command | None:
    setting = os.environ.get("CC", "").strip()
    if not setting:
        return None
    if os.path.dirname(setting) and (whole := _found(setting)):
        return whole
    try:
        words = _split(setting)
    except ValueError as error:
        raise NoCompiler(f"CC={setting} is not a command: {error}; correct or unset CC") from error
    # The program's path may have spaces and no quotes, as in `C:\Program Files\cc.exe -O1`.
    for end in range(1, len(words) + 1):
        if command := _found(" ".join(words[:end]), *words[end:]):
            return command
    raise NoCompiler(f"the C compiler in CC was not found: {setting}; correct or unset CC")


def _split(command_line: str) -> list[str]:
    """Split as the system's shell does. On Windows, backslashes and apostrophes are plain text."""
    words = shlex.shlex(command_line, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":
        words.escape, words.quotes = "", '"'
    return list(words)


def _zig(target: Target) -> list[Command]:
    from importlib.machinery import PathFinder

    wheel = PathFinder.find_spec("ziglang")
    in_wheel = (
        [os.path.join(os.path.dirname(wheel.origin), "zig")] if wheel and wheel.origin else []
    )
    found = (_found(zig, "cc", "-target", target.zig_triple) for zig in ["zig", *in_wheel])
    return [command for command in found if command][:1]


def _found(program: str, *arguments: str) -> Command | None:
    paths = programs_named(program)
    return (paths[0], *arguments) if paths else None


def first_that_works(
    commands: Iterable[Command],
    attempt: Callable[[Command], _Result],
    explain: Callable[[dict[Command, CompileError]], str],
) -> _Result:
    """Try each compiler in turn. `explain` words the error when those that started all refuse."""
    refusals: dict[Command, CompileError] = {}
    unfit: list[UnfitCompiler] = []
    for command in commands:
        try:
            return attempt(command)
        except _EndlessOutput:
            raise
        except CompileError as error:
            refusals[command] = error
        except UnfitCompiler as error:
            unfit.append(error)
    raise unfit[0] if unfit else CompileError(explain(refusals))


def run(
    command: Command, arguments: Sequence[str], folder: str, chore: Chore | None = None
) -> bytes:
    """Run a compiler in a folder and return its standard output."""
    from subprocess import DEVNULL

    from ortgate.processes import child_process

    environment = {key: value for key, value in os.environ.items() if key not in _SKEWING_VARIABLES}
    # A compiler's own cache never hits in a new folder, and fails the run when it is read-only.
    own = dict.fromkeys(("TMPDIR", "TMP", "ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"), folder)
    environment |= {**own, "CCACHE_DISABLE": "1", "LC_ALL": "C"}
    process = child_process([*command, *arguments], cwd=folder, env=environment, stdin=DEVNULL)
    try:
        with process as child:
            output, complaints = _watch(child, chore)
    except OSError as error:
        kind = NoCompiler if isinstance(error, TimeoutError) else UnfitCompiler
        raise kind(f"cannot run {shlex.join(command)}: {error}; check CC") from error
    if child.returncode:
        lines = complaints.decode(errors="replace").splitlines()
        errors = [line for line in lines if "error" in line] or lines
        raise CompileError(errors[0].strip() if errors else f"exit status {child.returncode}")
    return output


def _watch(child: "Popen[bytes]", chore: Chore | None) -> tuple[bytes, bytes]:
    """Wait for a compiler's output. A few lines of macros can expand without end."""
    from ortgate.processes import Drain

    # Popen.communicate would not do: on Windows it shows nothing until the child has ended.
    output, complaints = Drain(child.stdout), Drain(child.stderr)
    waiter = Thread(target=child.wait, daemon=True)
    waiter.start()
    if chore:
        chore()
    with working("Compiling"):
        for _ in range(int(TIMEOUT_SECONDS / _WATCH_SECONDS)):
            unfinished = [thread for thread in (output, complaints, waiter) if thread.is_alive()]
            if len(output.data) + len(complaints.data) > MAX_OUTPUT_BYTES:
                raise _EndlessOutput(f"it expands past the limit of {MAX_OUTPUT_BYTES >> 20} MiB")
            if not unfinished:
                return output.result(), complaints.result()
            unfinished[0].join(_WATCH_SECONDS)
    raise TimeoutError(f"it took over {TIMEOUT_SECONDS} seconds")
