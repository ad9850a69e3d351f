"""What each shape takes for a pin, what it leaves alone, and how it reports a cause."""

import pytest

from tests.support.downloads import program
from tests.support.headers import declarations

MEMBERS = list(declarations("1.24.4")["structs"]["OrtApi"])
PYTHON = "ORT_API_VERSION = 17\nSLOT_CREATE_ENV = 3\nSLOT_RELEASE_ENV = 92\n"


def go_table(members, version=24):
    fields = "".join(f"\t{each if ' ' in each else f'{each} uintptr'}\n" for each in members)
    return f"package ort\nconst ORT_API_VERSION = {version}\ntype OrtApi struct {{\n{fields}}}\n"


def edited(**changes):
    """The first 120 members, with some of them replaced by lists of fields."""
    return [field for name in MEMBERS[:120] for field in changes.get(name, [name])]


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        (MEMBERS, []),
        (MEMBERS[:10], []),
        (edited(Run=["_ uintptr"], IsTensor=["slot50"]), []),
        (
            edited(Run=[], CreateSessionOptions=[], IsTensor=[]),
            [("missing-member", "OrtApi.Run"), ("missing-member", "OrtApi.IsTensor")],
        ),
        (edited(Run=["Run", "Walk"]), [("extra-member", "OrtApi.Walk")]),
        (edited(Run=["Run", "Run_"]), [("extra-member", "OrtApi.Run")]),
        ([*MEMBERS[:10], "Walk"], [("extra-member", "OrtApi.Walk")]),
        (edited(IsTensor=["IsTensr"]), [("name-mismatch", "OrtApi.IsTensor")]),
        (edited(IsTensor=["Frobnicate"]), [("unresolved-name", "Frobnicate")]),
        (edited(Run=["_ [2]uintptr"]), [("wrong-slot", "OrtApi.CreateSessionOptions")]),
        (
            edited(ReleaseEnv=["ReleaseStatus"], ReleaseStatus=["ReleaseEnv"]),
            [("wrong-slot", "OrtApi.ReleaseStatus"), ("wrong-slot", "OrtApi.ReleaseEnv")],
        ),
        (edited(Run=[], IsTensor=["IsTensor", "Run"]), [("wrong-slot", "OrtApi.Run")]),
        (edited(Run=["_ [n]uintptr"]), [("unreadable-pin", "CreateSessionOptions")]),
    ],
)
def test_a_mirror_is_reported_by_cause(verify, members, expected):
    assert verify(go_table(members), name="api.go").brief() == expected


def test_dropping_any_field_of_a_whole_table_names_that_member(verify):
    for slot in range(0, len(MEMBERS) - 1, 23):
        outcome = verify(go_table(MEMBERS[:slot] + MEMBERS[slot + 1 :]), name="api.go")
        [finding] = outcome.findings()
        assert finding["subject"] == f"OrtApi.{MEMBERS[slot]}"
        assert MEMBERS[slot] in finding["manual_fix"]


def test_a_mirror_longer_than_its_version_is_one_warning(verify):
    outcome = verify(go_table(MEMBERS, version=14), name="api.go")
    assert (outcome.code, [rule for rule, _ in outcome.brief()]) == (0, ["beyond-api-version"])


def test_a_mirror_of_api_7_breaks_where_upstream_inserted_a_member(verify):
    members = list(declarations("1.7.0")["structs"]["OrtApi"])
    [finding] = verify(go_table(members, version=7), name="api.go").findings()
    assert finding["subject"] == "OrtApi.SessionOptionsAppendExecutionProvider_ROCM"
    assert finding["releases"][0] == "1.8.0"


def rust_table(gates):
    fields = [f"{gates.get(slot, '')} {name}: usize," for slot, name in enumerate(MEMBERS[:280])]
    return (
        'const ORT_API_VERSION: u32 = 17 + cfg!(feature = "api-18") as u32;\n'
        "#[repr(C)]\nstruct OrtApi {\n" + "\n".join(fields) + "\n}\n"
    )


API_18 = dict.fromkeys(range(276, 280), '#[cfg(feature = "api-18")]')


def test_each_version_that_features_select_is_checked(verify):
    right = verify(rust_table(API_18), name="lib.rs")
    assert (right.brief(), right.json["checked"]["slots"]) == ([], 280)
    early = rust_table(API_18 | {270: API_18[276]})
    assert verify(early, name="lib.rs").brief() == [("missing-member", f"OrtApi.{MEMBERS[270]}")]
    assert verify(early, "--api-version", "18", name="lib.rs").brief() == []
    assert verify(rust_table(API_18), "--release", "1.17", name="lib.rs").brief() == []


@pytest.mark.parametrize(
    ("gate", "is_gap"),
    [
        ('#[cfg(feature = "training")]', True),
        ("#[cfg(any(unix, windows))]", False),
        ('#[cfg(target_arch = "wasm32")]', True),
        ("#[cfg(not(test))]", False),
    ],
)
def test_a_field_that_some_build_drops_is_a_gap(verify, gate, is_gap):
    outcome = verify(rust_table(API_18 | {9: gate}), name="lib.rs")
    assert outcome.brief() == [("missing-member", "OrtApi.Run")] * is_gap


def test_both_branches_of_an_option_are_checked(verify):
    text = (
        "// OrtApi\n#if FAST\n#define SLOT_CREATE_ENV 3\n#else\n#define SLOT_CREATE_ENV 4\n#endif"
    )
    assert [each["line"] for each in verify(text, name="a.h").findings()] == [5]


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.py", 'ARITY = {"CreateEnv": 3, "CreateSession": 4, "ReleaseValue": 1, "Run": 8}'),
        ("a.py", "def reset():\n    create_session = 0\n    release_value = 0"),
        ("a.py", 'SIZES = {"ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT": 4}'),
        ("a.py", "widths = {ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT: 4}"),
        ("a.py", "class LogLevel(IntEnum):\n    DEBUG = 10\n    INFO = 20\n    WARNING = 30"),
        ("a.py", "class ErrorCode(IntEnum):\n    OK = 0\n    TIMEOUT = 1\n    BUSY = 2"),
        ("a.py", "NOT_IMPLEMENTED = 501\nTENSOR_SIZE = 224\nNUM_THREADS = 4"),
        ("a.py", "status = call(SLOT_RELEASE_ENV, 1)  # ReleaseValue\nok = api.Run(2)  # Run"),
        ("a.py", 'USED = ["CreateEnv", "CreateSession", "Run", "ReleaseEnv", "ReleaseValue"]'),
        ("a.py", "is_tensor = allocate(4)\nget_error_code = results[0]\nhas_value = allocate(1)"),
        ("a.py", "create_session = Timer(5)\nrelease_session = wait(60)\nget_value = row[1]"),
        ("a.py", "ORT_ENABLE_ALL = lib.ORT_ENABLE_ALL"),
    ],
)
def test_unrelated_source_is_left_alone(verify, name, source):
    outcome = verify(PYTHON + source, name=name)
    checked = outcome.json["checked"]
    assert (outcome.findings(), checked["slots"], checked["enums"]) == ([], 2, 0)


def test_a_struct_that_is_filled_by_slot_is_no_mirror(verify):
    outcome = verify(
        "package ort\ntype OrtApi struct { CreateEnv, Run, ReleaseEnv uintptr }\n"
        "func load(t []uintptr) OrtApi { return OrtApi{\nCreateEnv: t[3],\nRun: t[9],\n"
        "ReleaseEnv: t[93],\n} }\n",
        name="a.go",
    )
    assert outcome.brief() == [("wrong-slot", "OrtApi.ReleaseEnv")]


def test_an_abbreviation_is_checked_but_never_mended(verify):
    [finding] = verify(PYTHON + "SLOT_SET_GRAPH_OPT_LEVEL = 24", name="a.py").findings()
    assert (finding["subject"], finding["actual"]) == (
        "OrtApi.SetSessionGraphOptimizationLevel",
        23,
    )
    assert "SLOT_SET_GRAPH_OPT_LEVEL" in finding["manual_fix"]


def test_an_ambiguous_name_is_unchecked_until_it_is_mapped(verify, tmp_path):
    source = PYTHON + "SLOT_CREATE_TENSOR = 49"
    outcome = verify(source, name="a.py")
    [finding] = outcome.findings()
    assert (finding["rule"], outcome.json["checked"]["unchecked"]) == ("unresolved-name", 1)
    assert "slot 49 holds CreateTensorWithDataAsOrtValue" in finding["message"]
    (tmp_path / "ortgate.toml").write_text('[names]\nSLOT_CREATE_TENSOR = "CreateTensorAsOrtValue"')
    assert verify(source, name="a.py").brief() == [("wrong-slot", "OrtApi.CreateTensorAsOrtValue")]
    (tmp_path / "ortgate.toml").write_text('[names]\nSLOT_CREATE_TENSOR = "CreateTensr"')
    assert verify(source, name="a.py").code == 2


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
    ("name", "severities"), [("a.py", ["warning"]), ("a_windows.py", ["error"]), ("a_linux.py", [])]
)
def test_a_narrow_path_is_wrong_on_windows(verify, name, severities):
    assert [each["severity"] for each in verify(NARROW, name=name).findings()] == severities


@pytest.mark.parametrize(("maker", "errors"), [("CFUNCTYPE", 1), ("WINFUNCTYPE", 0)])
def test_32_bit_windows_needs_stdcall(verify, maker, errors):
    program("clang")
    source = f"{PYTHON}ReleaseEnvFn = {maker}(None, c_void_p)"
    assert len(verify(source, "--target", "windows-x86", name="a.py").findings()) == errors


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        ("Verbose, Info, Warning, Error, Fatal", []),
        ("Verbose, Info, Warnign, Error", [("name-mismatch", "ORT_LOGGING_LEVEL_WARNING")]),
        ("Verbose, Warning, Error, Fatal", [("wrong-enum", "ORT_LOGGING_LEVEL_WARNING")]),
        ("Verbose, Info, Warning, Error, Panic", [("unresolved-name", "Panic")]),
    ],
)
def test_positional_enums(verify, members, expected):
    assert verify(f"enum OrtLoggingLevel {{ {members} }}", name="a.cs").brief() == expected


def test_a_wrapper_may_number_upstreams_names_its_own_way(verify):
    names = list(declarations("1.24.4")["enums"]["ONNXTensorElementDataType"])[:12]
    members = ", ".join(f"{name}({value})" for value, name in enumerate(reversed(names)))
    outcome = verify(f"enum Kind {{ {members} }} class A {{ int ORT_OK = 0; }}", name="A.java")
    assert outcome.brief("error") + outcome.brief("warning") == [("unreadable-pin", "Kind")]


def test_a_struct_with_a_field_of_the_wrong_width(verify):
    source = (
        "const ORT_API_VERSION = 22\nstruct OrtCUDAProviderOptions\n  device_id::Int64\n"
        "  cudnn_conv_algo_search::Cint\n  gpu_mem_limit::Csize_t\nend\n"
    )
    subject = "OrtCUDAProviderOptions.cudnn_conv_algo_search"
    assert verify(source, name="a.jl").brief() == [("wrong-layout", subject)]


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.rs", "// OrtApi\nconst SLOT_CREATE_ENV: usize = = 4 }"),
        ("a.py", "# OrtApi\nSLOT_CREATE_ENV = = 4"),
        ("a.rs", "const ORT_SLOT_CREATE_ENV: usize = 3;\nconst ORT_SLOT_RUN usize 10;"),
        ("a.go", go_table(["CreateStatus", "GetErrorCode uintptr ) (", "CreateEnv", "Run"])),
    ],
)
def test_a_syntax_error_at_the_pins_is_never_a_silent_pass(verify, name, source):
    outcome = verify(source, "--strict", name=name)
    assert outcome.code == 1 or (outcome.code == 2 and "CREATE_ENV" in outcome.err)


def test_jextract_output(verify):
    def member(name, descriptor):
        return (
            f"    public static class {name} {{\n        private static final FunctionDescriptor "
            f"$DESC = FunctionDescriptor.of(\n            {descriptor}\n        );\n    }}\n"
        )

    layout = ",\n".join(f'h.C_POINTER.withName("{name}")' for name in MEMBERS[:3])
    source = (
        "public class OrtApi {\n    private static final GroupLayout $LAYOUT = "
        f'MemoryLayout.structLayout(\n{layout}\n    ).withName("OrtApi");\n'
        "    public static final GroupLayout layout() { return $LAYOUT; }\n"
        + member("CreateStatus", "h.C_POINTER, h.C_INT, h.C_POINTER")
        + member("GetErrorCode", "h.C_LONG, h.C_POINTER")
        + "}\n"
    )
    outcome = verify(source, name="OrtApi.java")
    [finding] = outcome.findings()
    assert (finding["subject"], finding["line"]) == ("OrtApi.GetErrorCode", 14)
    assert (outcome.json["checked"]["slots"], outcome.json["checked"]["signatures"]) == (3, 2)


@pytest.mark.parametrize(
    ("name", "source"),
    [
        (
            "a.py",
            'T = {"ReleaseEnv": (92, None, [c_void_p]), "ReleaseValue": (@, None, [c_void_p])}',
        ),
        ("a.py", 'T = [(92, "ReleaseEnv"), (@, "ReleaseValue")]'),
        ("a.py", 'T = {92: "ReleaseEnv", @: "ReleaseValue"}'),
        ("a.py", "Free(api[92])(env)  # ReleaseEnv\nFree(api[@])(value)  # ReleaseValue"),
        ("a.ts", "const T = { ReleaseEnv: { index: 92 }, ReleaseValue: { index: @ } };"),
        ("a.ts", 'const T = new Map([["ReleaseEnv", 92], ["ReleaseValue", @]]);'),
        ("a.rs", "fn f() { let release_env = get!(api, 92); let release_value = get!(api, @); }"),
        (
            "a.go",
            'package a\nfunc f() { g(t+92*8, "ReleaseEnv")\nreleaseValue := g(t+@*8) }',
        ),
        ("A.java", 'class A { Map T = Map.of("ReleaseEnv", 92, "ReleaseValue", @); }'),
        ("A.java", "class A { void f() { g(/* ReleaseEnv */ 92); g(@ /* ReleaseValue */); } }"),
        ("a.kt", "enum class Slot(val index: Int) { ReleaseEnv(92), ReleaseValue(@) }"),
        ("a.go", "package a\nfunc f() { reg(&a.releaseEnv, 92); reg(&a.releaseValue, @) }"),
        ("a.go", "package a\nvar T = []row{{&a.releaseEnv, 92}, {&a.releaseValue, @}}"),
        ("a.py", "release_env = one(92)\nrelease_value = other(@)"),
        ("a.py", 'T = {"ReleaseEnv": api.fn_92, "ReleaseValue": api.fn_@}'),
        ("a.ts", 'const T = [{ name: "ReleaseEnv", slot: 92 }, { name: "ReleaseValue", slot: @ }]'),
        ("a.rs", "slots! { ReleaseEnv = 92, ReleaseValue = @ }"),
        ("a.jl", "const T = Dict(:ReleaseEnv => 92, :ReleaseValue => @)"),
    ],
)
def test_more_ways_to_number_a_slot(verify, name, source):
    right = verify(source.replace("@", "96"), name=name)
    assert (right.brief(), right.json["checked"]["slots"]) == ([], 2)
    wrong = verify(source.replace("@", "97"), name=name)
    assert wrong.brief() == [("wrong-slot", "OrtApi.ReleaseValue")]


def test_julia_may_count_from_one(verify):
    source = "".join(
        f"{name}(api, x) = ccall(unsafe_load(api, {number}), Cvoid, (Ptr{{Cvoid}},), x)\n"
        for name, number in (("release_env", 93), ("release_status", 94), ("release_value", 96))
    )
    [finding] = verify(source, name="a.jl").findings()
    assert (finding["subject"], finding["pinned"]) == ("OrtApi.ReleaseValue", 95)


def test_names_split_from_a_string_are_ordered_fields(verify):
    names = " ".join(MEMBERS[:5]) + "\n" + " ".join(MEMBERS[6:20])
    [finding] = verify(f'NAMES = """{names}""".split()', name="a.py").findings()
    assert (finding["subject"], finding["line"]) == (f"OrtApi.{MEMBERS[5]}", 2)


def test_unused_fields_may_be_misnamed_where_those_in_use_are_right(verify):
    members = edited(Run=["_IsTensor"], IsTensor=["_Run"])
    assert verify(go_table(members), name="api.go").brief() == []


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


@pytest.mark.parametrize("dropped", [0, 9])
def test_constants_that_count_up_are_a_mirror(verify, dropped):
    first, *rest = (f"fn{name}" for name in MEMBERS[:20] if name != MEMBERS[dropped])
    source = f"package ort\nconst (\n{first} = iota\n" + "\n".join(rest) + "\n)\n"
    assert verify(source, name="a.go").brief() == [("missing-member", f"OrtApi.{MEMBERS[dropped]}")]


def test_an_enum_of_operations_is_no_table(verify):
    source = "const ORT_SLOT_RUN = 9; enum Message { CreateSession, Run, ReleaseSession, GetValue }"
    outcome = verify(source, name="a.ts")
    assert (outcome.findings(), outcome.json["checked"]["slots"]) == ([], 1)


@pytest.mark.parametrize("flag", ["CUDA_API_VERSION >= 12", "defined(SUPPORT_12)", "PY_VERSION_3"])
def test_the_version_flags_of_other_libraries_select_nothing(verify, flag):
    outcome = verify(f"#if {flag}\n#define ORT_SLOT_CREATE_LORA_ADAPTER 280\n#endif", name="a.h")
    assert (outcome.findings(), outcome.json["bindings"][0]["api_version"]) == ([], 20)


def test_fields_behind_a_version_test_are_held_to_that_version(verify):
    fields = [f"void* {name};" for name in MEMBERS[:280]]
    fields[276:] = ["#if ORT_API_VERSION >= 18", *fields[276:], "#endif"]
    outcome = verify("struct OrtApi {\n" + "\n".join(fields) + "\n};", name="a.h")
    assert (outcome.findings(), outcome.json["checked"]["slots"]) == ([], 280)


@pytest.mark.parametrize(
    ("name", "numbers", "actual"),
    [
        ("IDX_{}", (1, 24, 10, 12, 95), [0, 3, 7, 9, 92]),
        ("IDX_{}", (0, 24, 8, 12, 93), [3, 7, 9, 92]),
        ("ORT_{}", (0, 24, 56, 73, 736), [72]),
        ("ORT_{}", (8, 32, 64, 80, 744), [0, 24, 56, 72, 736]),
        ("{}_OFFSET", (0, 3, 7, 10, 92), [9]),
    ],
)
def test_one_coincidence_does_not_make_slots_byte_offsets(verify, name, numbers, actual):
    members = ("CreateStatus", "CreateEnv", "CreateSession", "Run", "ReleaseEnv")
    lines = [f"{name.format(each)} = {n}" for each, n in zip(members, numbers, strict=True)]
    findings = verify("\n".join(["# OrtApi", *lines]), name="a.py").findings()
    assert [each["actual"] for each in findings] == actual


@pytest.mark.parametrize(
    "source",
    [
        "enum Command { CreateSession = 1, ReleaseSession, Run, GetValue, CreateEnv }",
        "const Command = { CreateSession: 1, ReleaseSession: 2, GetValue: 3, CreateEnv: 4 };",
        "const slot = { run: 0, idle: 1 };",
    ],
)
def test_a_program_that_only_uses_a_package_has_no_slots(verify, source):
    outcome = verify(f'import * as ort from "onnxruntime-web";\n{source}', name="a.ts")
    assert (outcome.code, "no pins found" in outcome.err) == (2, True)


def test_a_setting_is_no_abbreviation_of_its_setter(verify):
    source = "ORT_CREATE_ENV = 3\nORT_RELEASE_ENV = 92\nORT_SET_GRAPH_OPT_LEVEL = 23\n"
    outcome = verify(source + "ORT_GRAPH_OPT_LEVEL = 99\nORT_MEM_TYPE = 0", name="a.py")
    assert (outcome.findings(), outcome.json["checked"]["slots"]) == ([], 3)


def test_abbreviations_bear_out_a_family_with_one_full_name(verify):
    source = (
        "# OrtApi\nIS_TENSOR = 52\nMUTABLE_DATA = 51\nCREATE_CPU_MEM_INFO = 69\n"
        "RELEASE_TYPE_AND_SHAPE = 99\nfetch(IS_TENSOR), fetch(MUTABLE_DATA)"
    )
    outcome = verify(source, name="a.py")
    assert outcome.brief() == [("wrong-slot", "OrtApi.IsTensor")]
    assert outcome.json["checked"]["slots"] == 4


def test_slots_without_names_do_not_pass_in_silence(verify):
    calls = "".join(f"    call({slot}, x)\n" for slot in (3, 49, 51, 93))
    outcome = verify(f"# OrtApi\nORT_ENABLE_ALL = 99\ndef f(x):\n{calls}", name="a.py")
    assert [rule for rule, _ in outcome.brief()] == ["unresolved-name"] * 4


@pytest.mark.parametrize("line", ["api = Proto(base[0])(14)", "x = call(f, 14)  # GetApi(14)"])
def test_a_request_through_a_pointer(verify, line):
    outcome = verify(f"# OrtApi\nSLOT_CREATE_ENV = 3\n{line}", name="a.py")
    assert outcome.json["bindings"][0]["api_version"] == 14


def test_an_element_type_needs_only_a_mark_beside_slots(verify):
    outcome = verify(PYTHON + "ORT_FLOAT = 1\nONNX_TYPE_INT64 = 8", name="a.py")
    assert outcome.brief() == [("wrong-enum", "ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64")]


def test_a_dart_type_argument_keeps_its_result(verify):
    source = "// OrtApi\nconst slotReleaseEnv = 92, slotGetErrorCode = 1;\n" + (
        "final f = bind<Int64 Function(Pointer<Void>)>(slotGetErrorCode);"
    )
    assert verify(source, name="a.dart").brief() == [("wrong-signature", "OrtApi.GetErrorCode")]


@pytest.mark.parametrize(
    ("name", "source"),
    [
        (
            "a.go",
            "package ort\ntype head struct { CreateStatus, @ GetErrorMessage uintptr }\n"
            "type OrtApi struct {\nhead\nCreateEnv uintptr\n}",
        ),
        (
            "a.cs",
            "struct OrtApi { nint CreateStatus, @ GetErrorMessage; nint CreateEnv { get; } }",
        ),
    ],
)
def test_fields_that_are_not_declared_in_place(verify, name, source):
    right = verify(source.replace("@", "GetErrorCode,"), name=name)
    assert (right.brief(), right.json["checked"]["slots"]) == ([], 4)
    wrong = verify(source.replace("@", ""), name=name)
    assert wrong.brief() == [("missing-member", "OrtApi.GetErrorCode")]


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


def test_php_requests_a_version(verify):
    source = "<?php $c = 'struct OrtApi { void* CreateStatus; };'; $api = $base->GetApi(16);"
    assert verify(source, name="a.php").json["bindings"][0]["api_version"] == 16


def test_accessors_of_one_number_each_share_their_unit(verify):
    source = "create_env = one(24)\nrelease_env = two(736)\nrelease_value = three(776)"
    [finding] = verify(source, name="a.py").findings()
    assert (finding["pinned"], finding["actual"]) == (776, 768)


def test_abbreviations_at_either_end_of_plain_slots_are_checked(verify):
    source = "GET_ERR_MSG = 2\nCREATE_ENV = 3\nRELEASE_ENV = 92\n\nRELEASE_TYPE_AND_SHAPE = 99"
    outcome = verify(f"{source}\nNUM_THREADS = 4", name="a.py")
    assert (outcome.findings(), outcome.json["checked"]["slots"]) == ([], 4)


def test_a_misspelt_name_beside_plain_slots_is_not_passed_over(verify):
    source = "CREATE_ENV = 3\nRELEASE_ENV = 92\nRELASE_STATUS = 94\nRETRIES = 3"
    assert verify(source, name="a.py").brief() == [("unresolved-name", "RELASE_STATUS")]


BY_CASES = {
    "a.rs": "fn slot(f: F) -> usize { match f { F::CreateEnv => 3, F::ReleaseEnv => 92 } }",
    "A.cs": "class A { int Slot(F f) => f switch { F.CreateEnv => 3, F.ReleaseEnv => 92 }; }",
    "A.java": """class A { int slotOf(String name) { switch (name) {
        case "CreateEnv": return 3; case "ReleaseEnv": return 92; } return -1; } }""",
    "a.kt": "object Slots {\n val createEnv get() = 3\n val releaseEnv: Int get() = 92\n}",
}


@pytest.mark.parametrize("name", BY_CASES)
def test_slots_in_switches_and_getters(verify, name):
    right = verify(BY_CASES[name], name=name)
    assert (right.brief(), right.json["checked"]["slots"]) == ([], 2)
    wrong = BY_CASES[name].replace("92", "93")
    assert verify(wrong, name=name).brief() == [("wrong-slot", "OrtApi.ReleaseEnv")]
    assert verify(wrong, "--fix", name=name).code == 0


def test_a_switch_that_gives_no_slots_is_left_alone(verify):
    source = BY_CASES["a.rs"] + BY_CASES["a.rs"].replace("slot", "retries").replace("92", "5")
    assert verify(source, name="a.rs").brief() == []
