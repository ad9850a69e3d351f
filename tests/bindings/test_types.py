"""The signatures, enums and structs that a binding declares."""

import pytest

from tests.support.tools import cross_compiler

PYTHON = "ORT_API_VERSION = 17\nSLOT_CREATE_ENV = 3\nSLOT_RELEASE_ENV = 92\n"


def test_a_signature_that_fits_the_slot_and_not_the_name_keeps_the_number(verify, tmp_path):
    source = PYTHON + (
        "SLOT_CREATE_MEMORY_INFO = 69\n"
        "CreateMemoryInfoFn = CFUNCTYPE(c_void_p, c_int, c_int, c_void_p)\n"
    )
    outcome = verify(source, "--fix", name="a.py")
    assert (outcome.code, outcome.brief()) == (0, [("name-mismatch", "OrtApi.CreateMemoryInfo")])
    assert (tmp_path / "a.py").read_text() == source


NARROW = PYTHON + (
    "SLOT_CREATE_SESSION = 7\n"
    "CreateSessionFn = CFUNCTYPE(c_void_p, c_void_p, c_char_p, c_void_p, c_void_p)\n"
)


@pytest.mark.parametrize(
    ("name", "severities"),
    [("a.py", ["warning"]), ("a_windows.py", ["warning"]), ("a_linux.py", [])],
)
def test_a_narrow_path_is_suspect_on_windows(verify, name, severities):
    assert [each["severity"] for each in verify(NARROW, name=name).findings()] == severities


@pytest.mark.parametrize(
    ("target", "maker", "errors"),
    [
        ("windows-x86", "CFUNCTYPE", 1),
        ("windows-x86", "WINFUNCTYPE", 0),
        ("windows-arm", "CFUNCTYPE", 0),
    ],
)
def test_only_windows_x86_needs_stdcall(verify, target, maker, errors):
    cross_compiler(target)
    source = f"{PYTHON}ReleaseEnvFn = {maker}(None, c_void_p)"
    assert len(verify(source, "--target", target, name="a.py").findings()) == errors


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        ("Verbose, Info, Warning, Error, Fatal", []),
        ("Verbose, Info, Warnign, Error", [("name-mismatch", "ORT_LOGGING_LEVEL_WARNING")]),
        ("Verbose, Warning, Error, Fatal", [("wrong-enum", "ORT_LOGGING_LEVEL_WARNING")]),
        ("Verbose, Info, Warning, Error, Panic", []),
        ("Verbose, Info, Warning, Error, Off, Fatl", [("unresolved-name", "Fatl")]),
    ],
)
def test_positional_enums(verify, members, expected):
    assert verify(f"enum OrtLoggingLevel {{ {members} }}", name="a.cs").brief() == expected


def test_a_struct_with_a_field_of_the_wrong_width(verify):
    source = (
        "const ORT_API_VERSION = 22\nstruct OrtCUDAProviderOptions\n  device_id::Int64\n"
        "  cudnn_conv_algo_search::Cint\n  gpu_mem_limit::Csize_t\nend\n"
    )
    subject = "OrtCUDAProviderOptions.cudnn_conv_algo_search"
    assert verify(source, name="a.jl").brief() == [("wrong-layout", subject)]


def test_an_exported_function_is_not_the_member_of_the_same_name(verify):
    outcome = verify(
        PYTHON + "SLOT_SESSION_OPTIONS_APPEND_EXECUTION_PROVIDER_CUDA = 152\n"
        "OrtSessionOptionsAppendExecutionProvider_CUDA = CFUNCTYPE(c_void_p, c_void_p, c_int)",
        name="a.py",
    )
    assert (outcome.findings(), outcome.json["checked"]["slots"]) == ([], 3)


def test_a_gated_enumerator_is_held_to_its_own_version(verify):
    outcome = verify(
        'const ORT_API_VERSION: u32 = 17 + 6 * cfg!(feature = "api-23") as u32;\n'
        '#[repr(C)] enum E { ORT_OK = 0, #[cfg(feature = "api-23")] ORT_ENABLE_LAYOUT = 3 }',
        name="lib.rs",
    )
    assert (outcome.brief("warning"), outcome.json["checked"]["enums"]) == ([], 2)


def test_an_element_type_needs_only_a_mark_beside_slots(verify):
    outcome = verify(PYTHON + "ORT_FLOAT = 1\nONNX_TYPE_INT64 = 8", name="a.py")
    assert outcome.brief() == [("wrong-enum", "ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64")]


def test_a_dart_type_argument_keeps_its_result(verify):
    source = "// OrtApi\nconst slotReleaseEnv = 92, slotGetErrorCode = 1;\n" + (
        "final f = bind<Int64 Function(Pointer<Void>)>(slotGetErrorCode);"
    )
    assert verify(source, name="a.dart").brief() == [("wrong-signature", "OrtApi.GetErrorCode")]


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("a.py", 'N = c_int64\nT = {"GetErrorCode": (1, N, (c_void_p,)), "CreateEnv": (3, N)}'),
        ("a.rb", "f = FFI::Function.new(:int64, [:pointer], table[SLOT_GET_ERROR_CODE])"),
    ],
)
def test_a_result_that_stands_before_the_parameters(verify, name, line):
    outcome = verify(f"{PYTHON}SLOT_GET_ERROR_CODE = 1\n{line}", name=name)
    assert outcome.brief() == [("wrong-signature", "OrtApi.GetErrorCode")]
