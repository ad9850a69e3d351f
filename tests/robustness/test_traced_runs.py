"""`trace` with an odd TMPDIR, a bad cache, and logs that are missing or overwritten."""

import ctypes
import json
import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ortgate.commands.trace import report as trace_report
from ortgate.commands.trace.command import trace
from ortgate.errors import CannotCheck
from ortgate.runtime.tracing import log
from tests.support.processes import ORTGATE

FAULT = [("use-after-release", "OrtApi.Run")]


def brief(report):
    return [(each.rule, each.subject) for each in report.findings]


@pytest.mark.parametrize("folder", ["a b", os.fsdecode(b"\xe9"), "."])
def test_any_temporary_folder(ortgate_process, scenario, folder):
    Path(folder).mkdir(exist_ok=True)
    Path("below").mkdir()
    script = f"cp add.onnx below; cd below; {scenario('stale_output')}"
    done = ortgate_process("trace", "sh", "-c", script, TMPDIR=folder)
    assert (done.returncode, b"use-after-release" in done.stdout) == (1, True)
    assert list(Path(folder).glob("ortgate-*")) == []


def test_one_with_a_colon_is_refused_before_the_program_runs(ortgate_process):
    Path("a:b").mkdir()
    done = ortgate_process("trace", "touch", "ran", TMPDIR="a:b")
    assert (done.returncode, b"TMPDIR" in done.stderr) == (2, True)
    assert (os.listdir(), os.listdir("a:b")) == (["a:b"], [])


def test_one_that_is_mounted_noexec_is_refused(monkeypatch):
    monkeypatch.setattr(os, "statvfs", lambda _: os.statvfs_result([0] * 8 + [os.ST_NOEXEC, 0]))
    with pytest.raises(CannotCheck, match="TMPDIR"):
        trace("true")


def test_a_process_that_cannot_write_its_log_is_no_pass(scenario):
    limited = f"trap '' XFSZ; ulimit -f 100; {scenario('stale_output')}"
    for script in (limited, f"{scenario('add')}; {limited}"):
        with pytest.raises(CannotCheck, match="could not write its log"):
            trace(["sh", "-c", script])


def test_an_empty_command(ortgate):
    assert "no command" in ortgate("trace", "--", "").err


def test_runs_that_share_an_empty_cache_agree_and_its_damage_costs_only_time(
    scenario, tmp_path, monkeypatch
):
    monkeypatch.setenv("ORTGATE_CACHE_DIR", str(cache := tmp_path / "cache"))
    command = ["sh", "-c", scenario("stale_output")]
    runs = [subprocess.Popen([*ORTGATE, "trace", f"--output={n}.json", *command]) for n in "ab"]
    assert [run.wait() for run in runs] == [1, 1]
    assert json.loads(Path("a.json").read_text()) == json.loads(Path("b.json").read_text())
    [entry] = cache.iterdir()
    whole = entry.read_bytes()
    entry.write_bytes(whole[:-5000] + whole[-5000:].replace(b"A", b"B"))
    assert brief(trace(command)) == FAULT


def test_any_damage_to_a_log_gives_a_report_or_a_refusal(scenario, monkeypatch):
    read_run, kept = trace_report.read_run, []

    def keep(folder, *rest):
        Path("1.log").write_bytes(next(Path(folder).glob("*.log")).read_bytes())
        kept.extend(rest)
        return read_run(folder, *rest)

    monkeypatch.setattr(trace_report, "read_run", keep)
    assert brief(trace(["sh", "-c", scenario("stale_output")])) == FAULT
    monkeypatch.setenv("PATH", "")
    whole, parts = Path("1.log").read_bytes(), log._Log
    site = parts.sites.offset + ctypes.sizeof(log._Site)
    starts = [0, 64, parts.running.offset, parts.faults.offset]
    starts += [site + n * ctypes.sizeof(log._Site) for n in (0, 12, 13, 14)]
    place = st.tuples(st.sampled_from(starts), st.integers(0, 63)).map(sum)

    @settings(max_examples=300)
    @given(st.lists(st.tuples(place, st.binary(min_size=1, max_size=3)), min_size=1, max_size=3))
    def check(edits):
        with open("1.log", "r+b", buffering=0) as file:
            for at, noise in edits:
                os.pwrite(file.fileno(), noise, at)
            try:
                report = trace_report.build_report(read_run(".", *kept), None)
                assert report.checked["calls"]
            except CannotCheck as error:
                assert "log" in str(error)
            finally:
                for at, noise in edits:
                    os.pwrite(file.fileno(), whole[at : at + len(noise)], at)

    check()
    os.truncate("1.log", 5000)
    with pytest.raises(CannotCheck, match="damaged"):
        read_run(".", *kept)
