"""Each binding of `styles/`: its right form, and each of its faults alone."""

import pytest

from tests.bindings.languages.styles import STYLES

ERRORS = {
    "slot": [("wrong-slot", "OrtApi.ReleaseEnv")],
    "parameter": [("wrong-signature", "OrtApi.CreateEnv")],
    "field": [("missing-member", "OrtApi.GetErrorCode")],
    "info": [("wrong-enum", "ORT_LOGGING_LEVEL_INFO")],
    "warning": [("wrong-enum", "ORT_LOGGING_LEVEL_WARNING")],
    "iota": [
        ("wrong-enum", f"ORT_LOGGING_LEVEL_{level}") for level in ("WARNING", "ERROR", "FATAL")
    ],
    "uint8": [("wrong-enum", "ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8")],
}
# These pass their arguments with no types, which the report admits as one unchecked pin.
UNTYPED = {"java: functions", "java: lwjgl", "kotlin: functions"}
# How many slots and signatures must be compared, by style or by language. Two of each is usual.
AT_LEAST = {"rust": (4, 4), "rust: libloading": (2, 4), "zig": (4, 4)}
AT_LEAST |= dict.fromkeys(UNTYPED, (2, 0))


def having(*faults):
    return [(name, fault) for name in STYLES for fault in STYLES[name].faults if fault in faults]


def test_no_mark_is_misspelled():
    assert {fault for style in STYLES.values() for fault in style.faults} == {*ERRORS, "version"}
    assert [name for name, style in STYLES.items() if "«" in style.text() or not style.faults] == []


@pytest.mark.parametrize("name", STYLES)
def test_the_right_form_is_checked_in_full(verify, name):
    outcome = verify(STYLES[name].text(), name=STYLES[name].file)
    checked = outcome.json["checked"]
    slots, signatures = AT_LEAST.get(name) or AT_LEAST.get(name.partition(":")[0], (2, 2))
    assert (outcome.code, outcome.findings()) == (0, [])
    assert checked["unchecked"] == (1 if name in UNTYPED else 0)
    assert checked["slots"] >= slots and checked["signatures"] >= signatures
    assert [binding["api_version"] for binding in outcome.json["bindings"]] == [17]
    assert checked["releases"][0] == "1.17.0"


@pytest.mark.parametrize(("name", "fault"), having(*ERRORS))
def test_a_fault_gives_its_error_and_no_other(verify, name, fault):
    outcome = verify(STYLES[name].text(fault), name=STYLES[name].file)
    errors = outcome.brief("error")
    # A binding may state a function's type in two places, and then each is reported.
    assert (list(set(errors)) if fault == "parameter" else errors) == ERRORS[fault]


@pytest.mark.parametrize(("name", "fault"), having("version"))
def test_the_version_is_what_reaches_get_api(verify, name, fault):
    outcome = verify(STYLES[name].text(fault), name=STYLES[name].file)
    assert "999" in outcome.out + outcome.err
