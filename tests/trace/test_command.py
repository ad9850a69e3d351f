"""Usage, exit codes, signals, the cache and --binding."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from ortgate.commands.trace.command import trace as trace_function
from ortgate.errors import CannotCheck
from tests.runtime.libraries import WHEEL
from tests.support.processes import script
from tests.support.tools import program
from tests.trace.tracing import PROGRAMS, oldest_library, write_add_model


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (["true"], "without asking a shared library"),
        (["false"], "false exited with 1"),
        (["echo", "{library}"], "needs --library"),
        (["./absent"], "cannot run ./absent"),
        ([sys.executable, "-c", "import onnxruntime"], "a copy of its own"),
    ],
)
def test_no_call_is_no_pass(trace, command, reason):
    done = trace(*command)
    assert done.code == 2 and reason in done.complaint


def test_a_refused_version_is_the_reason_for_no_call(play):
    done = play("add", oldest_library(), 20)
    assert done.code == 2 and "refused API version 20" in done.complaint


def test_a_stand_in_that_is_not_used_or_has_no_library(play, trace):
    unused = trace("echo", "{library}", options=["--library", WHEEL])
    assert unused.code == 2 and "ORT_DYLIB_PATH" in unused.complaint
    Path("empty.so").touch()
    broken = play("add", "{library}", options=["--library", "empty.so"])
    assert broken.code == 2 and "did not load" in broken.complaint


@pytest.mark.parametrize(
    "options",
    [
        ["--format", "json"],
        ["--format=sarif", "--output=-"],
        ["--binding=absent"],
        ["--library=no"],
    ],
)
def test_bad_usage_is_refused_before_the_program_runs(ortgate, options):
    assert ortgate("trace", *options, "--", "touch", "ran").code == 2
    assert not Path("ran").exists()


def test_the_report_does_not_replace_the_program(ortgate, tmp_path):
    write_add_model(tmp_path)
    Path("add.py").write_bytes(source := (PROGRAMS / "add.py").read_bytes())
    done = ortgate("trace", "--output", "add.py", "--", sys.executable, "add.py", WHEEL, "right")
    assert done.code == 2 and Path("add.py").read_bytes() == source


def test_the_program_keeps_its_streams_and_has_no_telemetry(scenarios, tmp_path):
    write_add_model(tmp_path)
    script = 'cat; echo "$ORT_DISABLE_TELEMETRY" >&2; "$0" "$1" add'
    command = [sys.executable, "-m", "ortgate", "trace", "sh", "-c", script, scenarios, WHEEL]
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    done = subprocess.run(command, input="in\n", capture_output=True, text=True, env=environment)
    assert done.stdout.startswith("in\n21\n") and (done.stderr, done.returncode) == ("1\n", 0)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_is_the_programs_to_handle_and_a_report_follows(scenarios, tmp_path, number):
    write_add_model(tmp_path)
    command = [sys.executable, "-m", "ortgate", "trace", "--output=report.json", "--", scenarios]
    options = {"stdout": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen([*command, WHEEL, "wait_for_signal"], **options) as process:
        assert process.stdout.readline() == b"waiting\n"
        process.send_signal(number)
        process.communicate(timeout=60)
    report = json.loads(Path("report.json").read_text())
    assert (process.returncode, report["findings"], report["exit_status"]) == (0, [], 0)


def test_ctrl_c_at_a_terminal_reaches_the_program_once(tmp_path):
    write_add_model(tmp_path)
    script = (
        "import runpy, signal, sys, time\n"
        "del sys.argv[0]\n"
        "runpy.run_path(sys.argv[0])\n"
        "signal.pthread_sigmask(signal.SIG_BLOCK, [2])\n"
        "print('waiting', flush=True)\n"
        "sender = signal.sigwaitinfo([2]).si_pid\n"
        "sys.exit(bool(sender or signal.sigtimedwait([2], 0.5)))"
    )
    program = [sys.executable, "-c", script, PROGRAMS / "add.py", oldest_library(), "right"]
    take_terminal = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
    command = [sys.executable, "-c", take_terminal, sys.executable, "-m", "ortgate", "trace"]
    keyboard, terminal = os.openpty()
    with subprocess.Popen([*command, *program], stdin=terminal) as process:
        os.close(terminal)
        screen = b""
        while b"waiting" not in screen:
            screen += os.read(keyboard, 4096)
        os.write(keyboard, b"\x03")
        assert process.wait(timeout=60) == 0
    assert b"Traced" in os.read(keyboard, 4096)
    os.close(keyboard)


def test_a_process_that_outlives_the_command_has_leaked_nothing(trace, scenarios):
    script = '"$0" "$1" wait_for_signal >said & echo $!; until [ -s said ]; do sleep 0.05; done'
    done = trace("sh", "-c", script, scenarios, WHEEL)
    os.kill(int(done.output), signal.SIGTERM)
    assert (done.code, done.brief) == (0, set()) and "Not checked for leaks" in done.summary


def test_one_build_serves_every_release(play, tmp_path):
    counting = script("counting-cc", f'echo >>"{tmp_path}/calls"\nexec {program("cc")} "$@" -O0')
    Path("pins.toml").write_text("[slots.OrtApi]\nRun = 9\n")
    settings = {"CC": counting, "ORTGATE_CACHE_DIR": str(tmp_path / "cache")}
    assert play("add", options=["--binding", "pins.toml"], **settings).code == 0
    assert play("add", oldest_library(), **settings).code == 0
    assert len(Path("calls").read_text()) == len(["trace.c", "wrappers.c", "the link"])


def test_the_python_api(scenarios, tmp_path):
    write_add_model(tmp_path)
    assert trace_function([scenarios, WHEEL, "leaks"]).ok
    assert not trace_function([scenarios, "{library}", "leaks"], library=WHEEL, strict=True).ok
    with pytest.raises(CannotCheck, match="no command"):
        trace_function([])


def test_a_binding_that_accounts_for_every_call(trace):
    source = PROGRAMS / "add.py"
    done = trace(sys.executable, source, WHEEL, "right", options=["--binding", source])
    assert done.brief == set()
    assert done.report["never_called"] == ["OrtApi.IsTensor", "OrtApi.ReleaseStatus"]
    assert "Never called: IsTensor, ReleaseStatus." in done.summary


def test_a_call_that_no_pin_accounts_for_and_a_pin_of_another_function(trace):
    text = (PROGRAMS / "add.py").read_text()
    text = text.replace('"CreateSessionOptions": 10,', "").replace('"Run": 9,', '"Run": 10,')
    Path("ort.py").write_text(text)
    options = ["--binding", "ort.py"]
    done = trace(sys.executable, PROGRAMS / "add.py", WHEEL, "right", options=options)
    assert done.brief == {("unpinned-call", "OrtApi.Run", 1), ("wrong-slot", "OrtApi.Run", 1)}
