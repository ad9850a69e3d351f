"""A signal to the commands that unpack, trace or write the config leaves nothing behind."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from ortgate.runtime.tracing.launch import run_traced
from tests.robustness.test_archives import tgz
from tests.runtime.libraries import shared
from tests.support.processes import ORTGATE, eventually, has_ended, script

STUCK_LIBRARY = r"""
#include <stdio.h>
#include <unistd.h>
void *OrtGetApiBase(void) {
    FILE *file = fopen("%s", "w");
    fprintf(file, "%%d\n", getpid());
    fclose(file);
    for (;;) pause();
}"""


@pytest.fixture
def interrupt(tmp_path, monkeypatch):
    """Signal a run once a child has written its id to `pid`. Returns the run's exit code."""
    (temporary := tmp_path / "temporary").mkdir()
    (pid := tmp_path / "pid").touch()
    monkeypatch.setenv("TMPDIR", str(temporary))

    def run(ending, *arguments, **environment):
        command, environment = [*ORTGATE, *arguments], os.environ | environment
        with subprocess.Popen(command, stderr=subprocess.PIPE, env=environment) as running:
            assert eventually(lambda: pid.read_text().endswith("\n"))
            running.send_signal(ending)
            assert b"Traceback" not in running.communicate(timeout=30)[1]
        assert eventually(lambda: all(map(has_ended, pid.read_text().split())))
        assert (os.listdir(temporary), os.path.exists("ortgate.toml")) == ([], False)
        return running.returncode

    return run


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_smoke_on_a_package(interrupt, tmp_path, ending):
    library = shared("libonnxruntime.so", STUCK_LIBRARY % (tmp_path / "pid"))
    Path("ort.tgz").write_bytes(tgz({"lib/libonnxruntime.so": library.read_bytes()}))
    assert interrupt(ending, "smoke", "ort.tgz", "--full") == 128 + ending


def test_smoke_on_libraries_side_by_side(interrupt, tmp_path):
    stuck = [shared(f"lib{name}.so", STUCK_LIBRARY % (tmp_path / "pid")) for name in "abc"]
    arguments = ["smoke", *stuck, "--jobs=2", "--timeout=40"]
    assert interrupt(signal.SIGTERM, *arguments) == 128 + signal.SIGTERM


def test_during_a_download(interrupt, tmp_path):
    script("bin/pip", f"sleep 100 & echo $$ $! >>'{tmp_path}/pid'; wait")
    settings = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "ORTGATE_CACHE_DIR": "cache"}
    assert interrupt(signal.SIGINT, "smoke", "--release=1.20", **settings) == 128 + signal.SIGINT


@pytest.mark.parametrize("arguments", ["trace true", "init", "accept --reason known"])
def test_during_a_slow_compiler(interrupt, tmp_path, pins, arguments):
    compiler = script("cc", f"sleep 100 & echo $$ $! >>'{tmp_path}/pid'; wait")
    assert interrupt(signal.SIGHUP, *arguments.split(), CC=compiler) == 128 + signal.SIGHUP


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_traced_program_that_has_made_no_call(interrupt, ending):
    assert interrupt(ending, "trace", "sh", "-c", "echo $$ >pid; exec sleep 100") == 128 + ending


def test_a_signal_while_the_traced_program_starts_reaches_it(tmp_path, monkeypatch):
    class Interrupted(subprocess.Popen):
        def __init__(self, command, **options):
            super().__init__(command, **options)
            signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr(subprocess, "Popen", Interrupted)
    outcome = run_traced(["sleep", "20"], str(tmp_path), "libonnxruntime.so")
    assert (outcome.status, outcome.interruption) == (-signal.SIGTERM, signal.SIGTERM)
