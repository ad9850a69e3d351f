"""Libraries that load, and then misbehave."""

import os
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.runtime.libraries import SLOTS, stand_in
from tests.support.processes import eventually, has_ended, on_a_terminal


def test_a_sound_library_passes_with_telemetry_off_and_every_handle_released(smoke):
    outcome = smoke(stand_in(), ORT_DISABLE_TELEMETRY="0")
    assert (outcome.code, outcome.findings(), outcome.err) == (0, [], "")
    released = Path("released").read_text().split()
    kinds = ["Env", "MemoryInfo", "Session", "SessionOptions", "TensorTypeAndShapeInfo"]
    assert Counter(released) == {"ReleaseValue": 3, **{f"Release{kind}": 1 for kind in kinds}}
    assert released[-1] == "ReleaseEnv"


@pytest.mark.parametrize(
    ("settings", "rule", "subject", "words"),
    [
        ({"fault": "segfault"}, "crash", "CreateEnv", "SIGSEGV in CreateEnv"),
        ({"fault": "abort-at-exit"}, "crash", "exit", "SIGABRT at exit; it printed: mutex lock"),
        ({"fault": "exit"}, "crash", "CreateEnv", "status 0 in CreateEnv"),
        ({"fault": "no-base"}, "no-api", "OrtGetApiBase", "returns NULL"),
        ({"highest": 0}, "no-api", "OrtApiBase.GetApi", "returns NULL"),
        ({"fault": "refusal"}, "call-failed", "OrtApi.CreateEnv", "error 1: no licence"),
        ({"fault": "null-handle"}, "wrong-result", "OrtApi.CreateEnv", "gave NULL"),
        ({"nulled": SLOTS["Run"]}, "null-slot", "OrtApi.Run", "slot 9"),
        ({"nulled": SLOTS["ReleaseEnv"]}, "null-slot", "OrtApi.ReleaseEnv", "slot 92"),
        ({"fault": "sum"}, "wrong-result", "OrtApi.Run", "is [7.0, 7.0, 8.0]"),
        ({"fault": "nan"}, "wrong-result", "OrtApi.Run", "is [7.0, 7.0, nan]"),
        ({"fault": "shape"}, "wrong-result", "OrtApi.Run", "shape is [4], not [3]"),
        ({"fault": "type"}, "wrong-result", "OrtApi.Run", "element type is 2, not 1"),
    ],
)
def test_each_fault_is_one_error(sole_error, settings, rule, subject, words):
    error = sole_error(stand_in(**settings))
    assert (error["rule"], error["subject"]) == (rule, subject)
    assert words in error["message"] and "refused" not in error["message"]


def test_a_wrong_sum_fails_its_case(smoke):
    cases = smoke(stand_in(fault="sum")).json["cases"]
    assert cases == [{"name": "add", "ok": False, "output": [7, 7, 8]}]


@pytest.mark.parametrize(
    ("fault", "case"), [("double", "type-double"), ("error-code", "bad-model")]
)
def test_faults_that_only_full_meets(smoke, fault, case):
    library = stand_in(fault=fault)
    assert smoke(library).code == 0
    outcome = smoke(library, "--full")
    assert [each["rule"] for each in outcome.findings()] == ["wrong-result"]
    assert [each["name"] for each in outcome.json["cases"] if not each["ok"]] == [case]


def test_full_lists_null_slots_and_reads_no_further_than_the_served_table(smoke):
    outcome = smoke(stand_in(nulled=SLOTS["EnableProfiling"]), "--full")
    assert outcome.json["library"]["null_slots"] == ["EnableProfiling"]
    assert outcome.brief("warning") == [("null-slot", "OrtApi.EnableProfiling")]
    assert smoke(stand_in(nulled=len(SLOTS) - 1), "--full").findings() == []


def test_a_library_of_api_1_runs_without_the_newer_calls(smoke):
    outcome = smoke(stand_in(version="1.1.0", highest=1), "--full")
    assert outcome.findings() == [] and outcome.json["library"]["api_versions"] == [1, 1]
    assert "providers" not in [case["name"] for case in outcome.json["cases"]]


def test_what_a_library_prints_stays_out_of_the_report(smoke, capfd):
    assert smoke(stand_in(fault="chatter")).json["ok"]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("version", "highest", "found"),
    [
        ("1.25.0", 24, [("version-mismatch", "warning")]),
        ("custom", 17, [("version-mismatch", "warning")]),
        ("1.17.9-dev", 17, []),
        ("1.99.0", 99, [("unrecorded-release", "note")]),
    ],
)
def test_the_version_string_is_set_against_what_is_served(smoke, version, highest, found):
    outcome = smoke(stand_in(version=version, highest=highest))
    assert [(each["rule"], each["severity"]) for each in outcome.findings()] == found
    assert outcome.code == 0 and outcome.json["library"]["api_versions"] == [1, highest]


@pytest.mark.parametrize(("fault", "step"), [("hang", "CreateEnv"), ("hang-on-load", "load")])
def test_a_hang_is_ended_with_all_that_it_started(sole_error, fault, step):
    error = sole_error(stand_in(fault=fault), "--timeout", 2)
    assert (error["rule"], error["subject"]) == ("hang", step)
    assert eventually(lambda: all(map(has_ended, Path("pids").read_text().split())))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_child_does_not_outlive_ortgate(tmp_path, ending):
    (tmp_path / "temporary").mkdir()
    command = [sys.executable, "-m", "ortgate", "smoke", stand_in(fault="hang"), "--full"]
    with subprocess.Popen(
        command,
        env=os.environ | {"TMPDIR": str(tmp_path / "temporary")},
    ) as ortgate:
        assert eventually(Path("pids").exists)
        ortgate.send_signal(ending)
    child, helper = map(int, Path("pids").read_text().split())
    assert eventually(lambda: has_ended(child))
    if ending != signal.SIGKILL:
        assert ortgate.returncode == 128 + ending and os.listdir("temporary") == []
        assert eventually(lambda: has_ended(helper))
    else:
        os.kill(helper, signal.SIGKILL)


def test_a_long_wait_shows_progress_on_a_terminal():
    done = on_a_terminal("smoke", stand_in(fault="hang"), "--timeout=2")
    assert b"Waiting for the library" in done.stderr
    assert done.returncode == 1 and b"Waiting" not in done.stdout


@pytest.mark.parametrize("timeout", ["0", "-1", "nan", "inf"])
def test_a_timeout_must_be_positive_and_finite(smoke, timeout):
    outcome = smoke("--timeout", timeout)
    assert outcome.code == 2 and "timeout" in outcome.err
