"""Source that has upstream's words and pins nothing."""

import pytest

from tests.support.headers import declarations

PYTHON = "ORT_API_VERSION = 17\nSLOT_CREATE_ENV = 3\nSLOT_RELEASE_ENV = 92\n"


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.py", "widths = {ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT: 4}"),
        ("a.py", "NOT_IMPLEMENTED = 501\nTENSOR_SIZE = 224\nNUM_THREADS = 4"),
        ("a.py", "status = call(SLOT_RELEASE_ENV, 1)  # ReleaseValue\nok = api.Run(2)  # Run"),
        ("a.py", 'USED = ["CreateEnv", "CreateSession", "Run", "ReleaseEnv", "ReleaseValue"]'),
        ("a.py", "is_tensor = allocate(4)\nget_error_code = results[0]\nhas_value = allocate(1)"),
        ("a.py", "ORT_ENABLE_ALL = lib.ORT_ENABLE_ALL"),
    ],
)
def test_unrelated_source_is_left_alone(verify, name, source):
    outcome = verify(PYTHON + source, name=name)
    checked = outcome.json["checked"]
    assert (outcome.findings(), checked["slots"], checked["enums"]) == ([], 2, 0)


@pytest.mark.parametrize(
    ("source", "unchecked"),
    [
        (
            'ARITY = {"CreateEnv": 3, "CreateSession": 4, "ReleaseValue": 1, "Run": 8}',
            ["CreateEnv", "CreateSession", "ReleaseValue", "Run"],
        ),
        (
            "def reset():\n    create_session = 0\n    release_value = 0",
            ["create_session", "release_value"],
        ),
        (
            'SIZES = {"ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT": 4}',
            ["ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT"],
        ),
        (
            "class LogLevel(IntEnum):\n    DEBUG = 10\n    INFO = 20\n    WARNING = 30",
            ["INFO", "WARNING"],
        ),
        ("class ErrorCode(IntEnum):\n    OK = 5\n    TIMEOUT = 1\n    BUSY = 2", ["OK"]),
        (
            "create_session = Timer(5)\nrelease_session = wait(60)\nget_value = row[1]",
            ["create_session", "release_session"],
        ),
    ],
)
def test_what_only_resembles_a_pin_is_unchecked_and_never_mended(
    verify, tmp_path, source, unchecked
):
    outcome = verify(PYTHON + source, "--fix", "--verbose", name="a.py")
    assert (outcome.code, outcome.brief()[0]) == (0, ("unreadable-pin", unchecked[0]))
    subjects = [pin["subject"].split()[0] for pin in outcome.json["pins"]]
    assert subjects == ["OrtApi.CreateEnv", "OrtApi.ReleaseEnv", *unchecked]
    assert outcome.json["checked"]["unchecked"] == len(unchecked)
    assert (tmp_path / "a.py").read_text() == PYTHON + source


@pytest.mark.parametrize(
    "source",
    [
        "class CompilerFlags:\n    NONE = 0\n    USE_CPU_ONLY = 1\n    CREATE_MLPROGRAM = 16",
        "class AlertLevel(IntEnum):\n    FATAL = 7\n    NEVER = 1\n    BACKOFF = 2",
    ],
)
def test_one_shared_word_in_a_title_makes_no_pin(verify, source):
    outcome = verify(f"ORT_API_VERSION = 18\nSLOT_RUN = 9\n{source}", "--verbose", name="a.py")
    assert (outcome.findings(), outcome.json["checked"]["enums"]) == ([], 0)


def test_an_unrelated_enum_that_agrees_by_chance_is_no_warning(verify):
    source = "class ErrorCode(IntEnum):\n    OK = 0\n    TIMEOUT = 1\n    BUSY = 2"
    outcome = verify(PYTHON + source, "--strict", name="a.py")
    assert (outcome.code, outcome.brief("warning"), outcome.json["checked"]["enums"]) == (0, [], 1)


def test_a_wrapper_may_number_upstreams_names_its_own_way(verify):
    names = list(declarations("1.24.4")["enums"]["ONNXTensorElementDataType"])[:12]
    members = ", ".join(f"{name}({value})" for value, name in enumerate(reversed(names)))
    outcome = verify(f"enum Kind {{ {members} }} class A {{ int ORT_OK = 0; }}", name="A.java")
    assert outcome.brief("error") + outcome.brief("warning") == [("unreadable-pin", "Kind")]


def test_an_enum_of_operations_is_no_table(verify):
    source = "const ORT_SLOT_RUN = 9; enum Message { CreateSession, Run, ReleaseSession, GetValue }"
    outcome = verify(source, name="a.ts")
    assert (outcome.findings(), outcome.json["checked"]["slots"]) == ([], 1)


@pytest.mark.parametrize("flag", ["CUDA_API_VERSION >= 12", "defined(SUPPORT_12)", "PY_VERSION_3"])
def test_the_version_flags_of_other_libraries_select_nothing(verify, flag):
    outcome = verify(f"#if {flag}\n#define ORT_SLOT_CREATE_LORA_ADAPTER 280\n#endif", name="a.h")
    assert (outcome.findings(), outcome.json["bindings"][0]["api_version"]) == ([], 20)


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (
            "enum Command { CreateSession = 1, ReleaseSession, Run, GetValue, CreateEnv }",
            "not seen to reach the table",
        ),
        (
            "const Command = { CreateSession: 1, ReleaseSession: 2, GetValue: 3, CreateEnv: 4 };",
            "not seen to reach the table",
        ),
        ("const slot = { run: 0, idle: 1 };", "no pins found"),
    ],
)
def test_a_program_that_only_uses_a_package_has_no_slots(verify, source, said):
    outcome = verify(f'import * as ort from "onnxruntime-web";\n{source}', name="a.ts")
    assert (outcome.code, said in outcome.err) == (2, True)


def test_a_setting_is_no_abbreviation_of_its_setter(verify):
    source = "ORT_CREATE_ENV = 3\nORT_RELEASE_ENV = 92\nORT_SET_GRAPH_OPT_LEVEL = 23\n"
    outcome = verify(source + "ORT_GRAPH_OPT_LEVEL = 99\nORT_MEM_TYPE = 0", name="a.py")
    assert (outcome.findings(), outcome.json["checked"]["slots"]) == ([], 3)
