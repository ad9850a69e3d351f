"""Faults of memory and of order. Each program is clean until its one fault is switched on."""

from pathlib import Path

import pytest

from ortgate.runtime.tracing.collectors import collector_variables
from tests.support.tools import program
from tests.trace.tracing import PLANTED


@pytest.mark.parametrize(
    ("scenario", "rule", "function", "words"),
    [
        ("freed_buffer", "dangling-buffer", "Run", "that was freed"),
        ("moved_buffer", "dangling-buffer", "Run", "that was freed"),
        ("rebound_buffer", "dangling-buffer", "RunWithBinding", "OrtIoBinding"),
        ("freed_sparse_values", "dangling-buffer", "GetSparseTensorValues", "that was freed"),
        ("dead_stack", "dangling-buffer", "Run", "has returned"),
        ("freed_name", "dangling-buffer", "SetSessionLogId", "freed before the call"),
        ("short_buffer", "buffer-overrun", "CreateTensorWithDataAsOrtValue", "`p_data`"),
        ("reused_name", "dangling-buffer", "SetSessionLogId", "freed before the call"),
        ("unmapped_buffer", "dangling-buffer", "CreateTensorWithDataAsOrtValue", "was freed"),
        ("unterminated_name", "buffer-overrun", "SetSessionLogId", "no terminating NUL"),
        ("freed_by_libc", "wrong-free", "SessionGetInputName", "OrtAllocator owns"),
        ("freed_message", "wrong-free", "GetErrorMessage", "only lent"),
        ("kept_domain", "use-after-release", "CreateSession", "OrtCustomOpDomain"),
        ("released_data", "use-after-release", "GetTensorMutableData", "the data"),
        ("released_message", "use-after-release", "GetErrorMessage", "the text that"),
        ("released_dimension", "use-after-release", "GetSymbolicDimensions", "the text that"),
        ("replaced_tag", "use-after-release", "RunOptionsGetRunTag", "the text that"),
        ("late_use", "use-after-release", "IsTensor", "was released"),
        ("release_in_use", "use-after-release", "ReleaseSession", "SessionGetInputName"),
        ("wild_output", "wrong-handle", "Run", "must be NULL or"),
        ("leak_beside_a_call", "leak", "CreateRunOptions", "never released"),
        ("forked_session", "call-order", "Run", "fork"),
        ("second_env", "call-order", "CreateEnvWithCustomLogger", "dropped"),
    ],
)
def test_one_fault_is_one_finding(play, scenario, rule, function, words):
    right = play(scenario)
    assert (right.code, right.brief) == (0, set())
    finding = play(scenario, FAULT="1").finding
    assert (finding["rule"], finding["subject"]) == (rule, f"OrtApi.{function}")
    assert words in finding["message"]


def test_a_crash_names_the_call_that_failed_before_it(play):
    finding = play("dropped_status").finding
    assert "the last call that failed was OrtApi.SessionGetOutputName" in finding["notes"][-1]
    assert finding["help"].startswith("check the status of SessionGetOutputName")


def test_a_read_of_released_data_has_its_own_line_and_that_of_the_release(play):
    program("addr2line")
    finding = play("released_data", FAULT="1").finding
    lines = Path(finding["path"]).read_text().splitlines()
    assert "data[2]" in lines[finding["line"] - 1]
    assert f"memory.inc:{finding['line'] - 1}" in finding["notes"][-1]


def test_two_callers_of_one_wrapper_line_are_two_findings(play):
    program("addr2line")
    findings = play("two_callers").report["findings"]
    assert [finding["subject"] for finding in findings] == ["OrtApi.Run"] * 2
    assert findings[0]["notes"][0] != findings[1]["notes"][0]


def test_errno_is_left_alone(play):
    assert play("keeps_errno").output == "1\n"


def test_a_file_size_limit_does_not_end_the_program_and_the_run_does_not_pass(play):
    done = play("limited_child")
    assert (done.output, done.code) == ("21\n", 2)


def test_a_child_logs_after_it_has_lost_the_power_to_make_files(play):
    assert play("powerless_child").brief == PLANTED


def test_the_users_own_debugging_variables_win():
    added = collector_variables({"PYTHONMALLOC": "debug", "GODEBUG": "clobberfree=0"})
    assert added == {"USE_ZEND_ALLOC": "0", "GODEBUG": "clobberfree=1,madvdontneed=0,clobberfree=0"}
