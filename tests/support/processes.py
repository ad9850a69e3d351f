"""Watching processes from outside."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

ORTGATE = (sys.executable, "-m", "ortgate")


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] == "Z"
    except OSError:
        return True


def script(path, body):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path.absolute())


def on_a_terminal(*arguments, **environment):
    """Run ortgate with a terminal as its standard error. Return the run, and what that showed."""
    screen, terminal = os.openpty()
    environment = os.environ | {"TERM": "xterm", **environment}
    command = [*ORTGATE, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, env=environment) as run:
        os.close(terminal)
        shown = b""
        with open(screen, "rb", buffering=0) as stream, suppress(OSError):
            while chunk := stream.read(4096):
                shown += chunk
        output = run.stdout.read()
    return subprocess.CompletedProcess(command, run.returncode, output, shown)
