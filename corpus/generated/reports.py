"""Runs `ortgate verify` on a program, in this process or as a command, for its JSON report."""

import json
import signal
from collections.abc import Mapping, Sequence
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import ortgate
from corpus.generated.machine import write
from corpus.verdict import TIMEOUT_SECONDS, Crash, verify

Report = Mapping[str, Any]


class Examined(NamedTuple):
    report: Report | None
    """None where ortgate could not check, and exits with 2."""
    fixed: Mapping[str, str]
    """The files after `--fix`."""


def examine(command: Sequence[str] | None, files: Mapping[str, str]) -> Examined:
    with TemporaryDirectory() as name, chdir(name):
        write(Path(), files)
        report = _verify(command, fix=True)
        fixed = {path: Path(path).read_text() for path in files}
        # The report of a fix describes the files as they are afterwards.
        if fixed != files:
            write(Path(), files)
            report = _verify(command, fix=False)
    return Examined(report, fixed)


def _verify(command: Sequence[str] | None, fix: bool) -> Report | None:
    text = _as_command(command, fix) if command else _in_process(fix)
    return None if text is None else json.loads(text)


def _in_process(fix: bool) -> str | None:
    def give_up(*_: object) -> None:
        raise Crash(f"no end after {TIMEOUT_SECONDS} seconds")

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(TIMEOUT_SECONDS)
    try:
        return ortgate.render(ortgate.verify(".", fix=fix, verbose=True), "json")
    except ortgate.CannotCheck:
        return None
    except Exception as error:
        raise Crash(repr(error)) from error
    finally:
        signal.alarm(0)


def _as_command(command: Sequence[str], fix: bool) -> str | None:
    return verify(command, Path(), [".", *["--fix"] * fix]).report or None
