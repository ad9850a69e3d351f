"""A run that is cut short leaves no child, no temporary file and no half-written file."""

import os
import signal
import socket
import subprocess
import sys
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest

from ortgate.abi import compiler
from ortgate.errors import CannotCheck
from ortgate.files import write_together
from tests.runtime.libraries import shared
from tests.support import ROOT
from tests.support.processes import (
    ORTGATE,
    eventually,
    has_ended,
    on_a_terminal,
    script,
)
from tests.support.tools import program


@pytest.fixture
def stuck_compiler(tmp_path, monkeypatch):
    """Like gcc, it works in a child of its own. Returns a function that lists all of them."""
    (tmp_path / "temporary").mkdir()
    pids = tmp_path / "pids"
    pids.touch()
    monkeypatch.setenv("CC", script("cc", f"sleep 100 & echo $$ $! >>'{pids}'; wait"))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    return lambda: pids.read_text().split()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize(
    ("arguments", "compilers"), [("verify pins.toml", 1), ("diff 1.3 vendor", 3)]
)
def test_during_a_slow_compiler(stuck_compiler, pins, header, arguments, compilers, ending):
    command = [*ORTGATE, *arguments.split(), "--output", "report.json"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as run:
        assert eventually(lambda: len(stuck_compiler()) == 2 * compilers)
        run.send_signal(ending)
        assert run.communicate(timeout=30)[1] == b""
    assert run.returncode == 128 + ending
    assert eventually(lambda: all(map(has_ended, stuck_compiler())))
    assert (os.listdir("temporary"), os.path.exists("report.json")) == ([], False)


def test_a_compiler_past_its_time_is_ended_whole(ortgate, stuck_compiler, pins, monkeypatch):
    monkeypatch.setattr(compiler, "TIMEOUT_SECONDS", 1)
    outcome = ortgate("verify", pins)
    assert (outcome.code, "took over 1 seconds" in outcome.err) == (2, True)
    assert stuck_compiler() and eventually(lambda: all(map(has_ended, stuck_compiler())))


def test_during_a_download():
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        command = [*ORTGATE, "headers", "fetch", "1.24", "--into", "vendor", "--base-url", url]
        environment = os.environ | {"no_proxy": "127.0.0.1"}
        server.settimeout(30)
        with subprocess.Popen(command, env=environment) as run, server.accept()[0] as client:
            client.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n#define")
            run.terminate()
            run.wait()
    assert (run.returncode, os.listdir()) == (143, [])


def test_ctrl_c_between_two_files_waits_for_the_second(ortgate, pins, monkeypatch):
    Path("more.toml").write_text(pins.read_text())
    ortgate("verify")
    replace = os.replace
    monkeypatch.setattr(
        os, "replace", lambda *paths: (replace(*paths), signal.raise_signal(signal.SIGINT))
    )
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        assert ortgate("verify", "--fix").code == 130
    finally:
        signal.signal(signal.SIGINT, before)
    assert [path.read_text()[-8:] for path in Path().iterdir()] == ["Run = 9\n"] * 2


def test_one_file_that_cannot_be_written_stops_them_all(pins):
    before = pins.read_bytes()
    with pytest.raises(CannotCheck, match=r"cannot write pins\.toml/below"):
        write_together({"pins.toml": b"new", "pins.toml/below": b"new"})
    assert (os.listdir(), pins.read_bytes()) == (["pins.toml"], before)


@pytest.mark.parametrize("arguments", ["verify pins.toml --format json", "generate --lang rust"])
@pytest.mark.parametrize("output", ["old", "link"])
def test_a_full_disk_leaves_the_old_output(ortgate, full_disk, pins, arguments, output):
    ortgate("verify", pins)
    Path("old").write_text("as it was")
    Path("link").symlink_to("old")
    done = full_disk(*arguments.split(), "--output", output)
    assert (done.returncode, b"cannot write" in done.stderr) == (2, True)
    assert sorted(os.listdir()) == ["link", "old", "pins.toml"]
    assert Path("link").read_text() == "as it was"


def test_slow_work_shows_progress_on_a_terminal_and_clears_it(header):
    slow = script("cc", f'case "$*" in *-U_WIN32*) sleep 2; esac; exec {program("cc")} "$@"')
    done = on_a_terminal("diff", "1.3", header, CC=slow)
    assert done.stdout.startswith(b"PASS")
    assert b"Reading headers: Compiling" in done.stderr
    assert done.stderr.endswith(b"\x1b[2K") and b"\x1b[?25h" in done.stderr


# Sends Ctrl-C at the import of one module, from one of the places in which Python may be.
AT_AN_IMPORT = """
import os, sys
def interrupt(*_):
    os.kill(os.getpid(), 2)
    for _ in range(1000):
        pass
def from_a_finalizer():
    type("A", (), {"__del__": interrupt})()
def while_making_a_class():
    type("A", (), {"field": type("B", (), {"__set_name__": interrupt})()})
def hook(event, arguments):
    if event == "import" and arguments[0] == os.environ["AT"]:
        globals()[os.environ["HOW"]]()
sys.addaudithook(hook)
"""


def entry_points():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    module, function = project["scripts"]["ortgate"].split(":")
    return [ORTGATE, (sys.executable, "-c", f"from {module} import {function}; {function}()")]


def processes_in(folder):
    """Each test has a current folder of its own, which its children inherit."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cwd"):
        with suppress(OSError):
            found += [int(path.parent.name)] if path.readlink() == folder else []
    return [pid for pid in found if pid != os.getpid()]


@pytest.mark.parametrize("how", ["interrupt", "from_a_finalizer", "while_making_a_class"])
@pytest.mark.parametrize("module", ["subprocess", "click", "ortgate.config", "ortgate.abi.index"])
@pytest.mark.parametrize("command", entry_points(), ids=["module", "script"])
def test_ctrl_c_during_start_up(tmp_path, monkeypatch, command, module, how):
    Path("sitecustomize.py").write_text(AT_AN_IMPORT)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    done = subprocess.run(
        [*command, "smoke", "--full"],
        env=os.environ | {"AT": module, "HOW": how},
        capture_output=True,
    )
    assert (done.returncode in (130, -signal.SIGINT), done.stdout, done.stderr) == (True, b"", b"")
    assert eventually(lambda: not processes_in(tmp_path))


@pytest.mark.parametrize(
    ("arguments", "code"), [("--help", 0), ("--no-such-option", 2), ("--timeout 0", 2)]
)
@pytest.mark.parametrize("command", entry_points(), ids=["module", "script"])
def test_a_head_start_that_goes_unused_loads_nothing_and_ends(tmp_path, command, arguments, code):
    source = '#include <stdio.h>\n__attribute__((constructor)) void f(void) { fopen("ran", "w"); }'
    library = shared("libonnxruntime.so", source)
    done = subprocess.run([*command, "smoke", library, *arguments.split()])
    assert (done.returncode, processes_in(tmp_path)) == (code, [])
    assert not os.path.exists("ran")
