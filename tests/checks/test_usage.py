"""Providers' headers, option keys, deprecations and the lowest request."""

import pytest

from ortgate.abi.extras.options import option_fault
from tests.support.sources import PYTHON_TABLE

PRELUDE = """\
import ctypes as C
P = C.c_void_p
lib = C.CDLL("libonnxruntime.so")
lib.OrtGetApiBase.restype = C.POINTER(P)
api = C.cast(C.CFUNCTYPE(P, C.c_uint32)(lib.OrtGetApiBase()[0])({version}), C.POINTER(P))
"""
ADD_ENTRY = """\
SLOT_ADD_SESSION_CONFIG_ENTRY = 130
add = C.CFUNCTYPE(P, P, C.c_char_p, C.c_char_p)(api[SLOT_ADD_SESSION_CONFIG_ENTRY])
"""
DML = """\
SLOT_GET_EXECUTION_PROVIDER_API = 195
get = C.CFUNCTYPE(P, C.c_char_p, C.c_uint32, C.POINTER(P))(api[SLOT_GET_EXECUTION_PROVIDER_API])
SLOT_FREE_GPU_ALLOCATION = {slot}
def free(allocation):
    dml = P()
    get(b"DML", 17, C.byref(dml))
    C.CFUNCTYPE(P, P)(C.cast(dml, C.POINTER(P))[SLOT_FREE_GPU_ALLOCATION])(allocation)
"""


@pytest.fixture
def check(verify):
    def run(body, *options, version=17):
        return verify(PRELUDE.format(version=version) + body, *options, name="ort.py")

    return run


def test_the_table_of_directml_is_followed(check):
    right = check(DML.format(slot=3))
    assert (right.findings(), right.json["unchecked"]) == ([], [])
    assert ("wrong-slot", "OrtDmlApi.FreeGPUAllocation") in check(DML.format(slot=4)).brief()


@pytest.mark.parametrize(("types", "code"), [("P, C.c_int", 0), ("P, C.c_int, C.c_double", 1)])
def test_a_providers_export_is_checked(check, types, code):
    export = "lib.OrtSessionOptionsAppendExecutionProvider_CPU"
    outcome = check(f"{ADD_ENTRY}{export}.argtypes = [{types}]\n{export}.restype = P\n")
    assert (outcome.code, outcome.json["unchecked"]) == (code, [])


@pytest.mark.parametrize("is_called", [True, False])
def test_a_deprecated_export_is_a_warning_once_it_is_called(check, is_called):
    export = "lib.OrtSessionOptionsAppendExecutionProvider_DML"
    declared = f"{ADD_ENTRY}{export}.argtypes = [P, C.c_int]\n{export}.restype = P\n"
    outcome = check(declared + f"def use(options):\n    {export}(options, 0)\n" * is_called)
    assert outcome.brief("warning") == [("deprecated", export[4:])] * is_called


def test_a_providers_flag_is_checked(check):
    outcome = check(f"{ADD_ENTRY}COREML_FLAG_USE_CPU_ONLY = 2\n")
    assert outcome.brief("error") == [("wrong-enum", "COREML_FLAG_USE_CPU_ONLY")]
    assert check(f"{ADD_ENTRY}COREML_FLAG_LAST = 4\n").findings() == []


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        ("COREML_FLAG_USE_CPU_ONLY = 2", "COREML_FLAG_USE_CPU_ONLY"),
        ("nnapiFlagUseFp16 = 4", "NNAPI_FLAG_USE_FP16"),
        (
            "class CoreMLFlags(IntFlag):\n    USE_NONE = 0\n    USE_CPU_ONLY = 2",
            "COREML_FLAG_USE_CPU_ONLY",
        ),
        (
            "lib.OrtSessionOptionsAppendExecutionProvider_CPU.argtypes = [c_int]",
            "OrtSessionOptionsAppendExecutionProvider_CPU",
        ),
    ],
)
def test_a_providers_pins_are_found_in_a_file_of_their_own(ortgate, tmp_path, text, subject):
    (tmp_path / "ort.py").write_text(PYTHON_TABLE)
    (tmp_path / "extra.py").write_text(f"from ort import *\n{text}\n")
    assert [name for _, name in ortgate("verify", "--format", "json").brief("error")] == [subject]


def test_diff_sees_a_providers_table(check, ortgate):
    for slot, code in ((3, 0), (4, 1)):
        check(DML.format(slot=slot))
        assert ortgate("diff", "1.17", "1.32", "--binding", "ort.py").code == code


@pytest.mark.parametrize(
    ("key", "meant"),
    [
        ("session.disable_prepaking", "session.disable_prepacking"),
        ("Session.Disable_Prepacking", "session.disable_prepacking"),
        ("session.intra_op.allow_spining", "session.intra_op.allow_spinning"),
        ("session.intra_op_allow_spinning", "session.intra_op.allow_spinning"),
        ("CudaExecutionProvider", "CUDAExecutionProvider"),
        ("session.disable_prepacking", None),
        ("ep.mine.partitioning_stop_ops", None),
        ("ep.mnapi.partitioning_stop_ops", None),
        ("xnn.htp_perf_mode", None),
        ("MyExecutionProvider", None),
        ("model.onnx", None),
        ("ep_context_enable", None),
    ],
)
def test_a_near_miss_is_told_from_someones_own_key(key, meant):
    fault = option_fault(key, ["1.24.4"])
    assert (fault and fault.option.key) == meant


def test_a_key_is_judged_on_the_releases_in_range(check):
    body = f'{ADD_ENTRY}add(None, b"ep.context_enable", b"1")\n'
    [finding] = check(body, version=16).findings()
    assert (finding["rule"], finding["line"]) == ("unknown-option", 8)
    assert finding["releases"] == ["1.16.0", "1.16.1", "1.16.2", "1.16.3"]
    assert check(body, version=17).findings() == []


def test_a_comment_or_a_copied_constant_uses_no_key(check):
    body = '# "session.disable_prepaking"\nkOrtSessionOptionEpContextEnable = "ep.context_enable"\n'
    assert check(ADD_ENTRY + body, version=16).findings() == []


def test_a_deprecated_function_is_a_finding_only_where_it_is_used(check, verify):
    body = "SLOT_REGISTER_CUSTOM_OPS_LIBRARY = 29\n"
    body += "load = C.CFUNCTYPE(P, P, C.c_char_p, P)(api[SLOT_REGISTER_CUSTOM_OPS_LIBRARY])\n"
    [finding] = check(body, version=12).findings()
    assert finding["rule"] == "deprecated"
    assert finding["help"] == "call RegisterCustomOpsLibrary_V2 instead, which needs API 14"
    assert verify("[slots.OrtApi]\nRegisterCustomOpsLibrary = 29").findings() == []


def test_the_lowest_request_is_one_that_passes(verify):
    pins = "api_version = {}\n[slots.OrtApi]\nCreateArenaCfg = 156"
    assert verify(pins.format(10)).json["summary"][-1] == (
        "Its pins need only API 8; requesting that would add 5 releases (1.8.0 to 1.9.1)."
    )
    lowered = verify(pins.format(8))
    assert lowered.code == 0
    assert "need only" not in lowered.json["summary"][-1]


@pytest.mark.parametrize("name", ["markdown", "sarif", "github"])
def test_every_format_has_upstreams_declaration(check, ortgate, name):
    check("SLOT_RELEASE_ENV = 92\nrelease = C.CFUNCTYPE(None, P, P)(api[SLOT_RELEASE_ENV])\n")
    out = ortgate("verify", "ort.py", "--format", name).out.replace("\\", "")
    assert "ReleaseEnv)(OrtEnv* input)" in out
    assert name == "github" or "1.17.0 to " in out


def test_a_key_in_another_file_is_judged_unless_that_is_ignored(check, ortgate, tmp_path):
    check(ADD_ENTRY)
    (tmp_path / "app.py").write_text('configure("session.disable_prepaking")\n')
    found = ortgate("verify", "--format", "json").brief()
    assert found == [("unknown-option", "session.disable_prepaking")]
    (tmp_path / ".gitignore").write_text("app.py\n")
    assert ortgate("verify", "--format", "json").brief() == []
