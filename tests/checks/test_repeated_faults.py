"""A fault that is written twice is two findings, so that accepting one does not hide the other."""

from pathlib import Path

import pytest

from tests.support.sources import PYTHON_TABLE

LEVELS = "ORT_DISABLE_ALL, ORT_ENABLE_BASIC, ORT_ENABLE_EXTENDED, ORT_ENABLE_ALL"
CASES = "{{Level.Info: ORT_LOGGING_LEVEL_INFO, Level.Warning: ORT_LOGGING_LEVEL_ERROR}}"
CONSTANTS = "ORT_LOGGING_LEVEL_INFO = 1\nORT_LOGGING_LEVEL_ERROR = 3\n"
# A file, how it starts, and a wrong line that can be repeated under another name.
FAULTS = {
    "counted": ("ort.cs", "", "enum {} {{ " + LEVELS + " }}\n"),
    "computed": ("ort.py", "", "class {}: ORT_ENABLE_ALL = 1 + 2\n"),
    "borrowed": ("ort.py", "TOP = 3\n", "class {}: ORT_ENABLE_ALL = TOP\n"),
    "crossed": ("ort.py", CONSTANTS, "{} = " + CASES + "\n"),
    "comment": ("ort.py", PYTHON_TABLE, "# ORT_ENABLE_ALL\napi[23]({}, 3)\n"),
    "no-such-value": ("ort.py", PYTHON_TABLE, "api[23]({}, 7)\n"),
    "other-enum": (
        "ort.py",
        PYTHON_TABLE + "ORT_ENABLE_ALL = 99\n",
        "api[3](ORT_ENABLE_ALL, {}, 0)\n",
    ),
    "summed-slot": ("ort.py", PYTHON_TABLE, "def {}(): release_env = api[90 + 3]\n"),
}


@pytest.mark.parametrize("kind", FAULTS)
def test_an_entry_does_not_accept_a_repeat_on_another_line(ortgate, kind):
    file, start, line = FAULTS[kind]
    once = start + line.format("first")
    Path(file).write_text(once)
    assert ortgate("verify", "--strict").code == 1
    assert ortgate("accept", "--reason", "known").code == 0
    assert ortgate("verify", "--strict").code == 0
    twice = once + line.format("second")
    Path(file).write_text(twice)
    outcome = ortgate("verify", "--strict", "--format", "json")
    assert {finding["line"] for finding in outcome.json["findings"]} == {twice.count("\n")}


def test_a_wrong_literal_under_a_second_name_is_one_fault(verify):
    source = "class A: ORT_ENABLE_ALL = 3\nclass B: ORT_ENABLE_ALL = A.ORT_ENABLE_ALL\n"
    assert verify(source, name="ort.py").brief() == [("wrong-enum", "ORT_ENABLE_ALL")]
