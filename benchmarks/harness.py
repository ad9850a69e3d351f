"""Timing commands side by side."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

ORTGATE = str(Path(sys.executable).with_name("ortgate"))
IMPORT_CLICK = [[sys.executable, "-c", "import click"]]

Commands = Sequence[Sequence[str | Path]]


class Case(NamedTuple):
    name: str
    commands: Commands
    peer_name: str
    peer: Commands
    goal: float | None = None
    """The highest ratio of our time to the peer's that meets the goal."""
    is_cold: bool = False
    exit_codes: tuple[int, ...] = (0,)
    peer_exit_codes: tuple[int, ...] = (0,)
    prepare: Callable[[], object] | None = None
    """Runs, untimed, before each round."""


class Result(NamedTuple):
    seconds: float
    peer_seconds: float
    peak_megabytes: float


def measure(case: Case, folder: Path, rounds: int) -> Result:
    """Alternate the two sides, so that both meet the same load, and take the medians."""
    cache = folder / "cache"
    ours, theirs = [], []
    for _ in range(rounds + 1):
        if case.is_cold:
            shutil.rmtree(cache, ignore_errors=True)
        if case.prepare:
            case.prepare()
        ours.append(_run(case.commands, folder, case.exit_codes))
        theirs.append(_run(case.peer, folder, case.peer_exit_codes))
    # The first round only warms the caches.
    medians = [statistics.median(seconds for seconds, _ in side[1:]) for side in (ours, theirs)]
    return Result(*medians, max(peak for _, peak in ours[1:]))


def _run(commands: Commands, folder: Path, exit_codes: tuple[int, ...]) -> tuple[float, float]:
    environment = {
        "ORTGATE_CACHE_DIR": str(folder / "cache"),
        "ORT_DISABLE_TELEMETRY": "1",
        "PYTHONDONTWRITEBYTECODE": "",  # An installed package has its bytecode.
    }
    peak_kilobytes = 0
    start = time.perf_counter()
    for command in commands:
        child = subprocess.Popen(
            command, cwd=folder, env=os.environ | environment, stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode not in exit_codes:
            raise subprocess.CalledProcessError(child.returncode, command)
        peak_kilobytes = max(peak_kilobytes, usage.ru_maxrss)
    return time.perf_counter() - start, peak_kilobytes / 1024
