"""The ways to number a slot, the member that a name means, and the version requested."""

import pytest

PYTHON = "ORT_API_VERSION = 17\nSLOT_CREATE_ENV = 3\nSLOT_RELEASE_ENV = 92\n"


def test_both_branches_of_an_option_are_checked(verify):
    text = (
        "// OrtApi\n#if FAST\n#define SLOT_CREATE_ENV 3\n#else\n#define SLOT_CREATE_ENV 4\n#endif"
    )
    assert [each["line"] for each in verify(text, name="a.h").findings()] == [5]


def test_an_abbreviation_is_checked_but_never_mended(verify):
    [finding] = verify(PYTHON + "SLOT_SET_GRAPH_OPT_LEVEL = 24", name="a.py").findings()
    assert (finding["subject"], finding["actual"]) == (
        "OrtApi.SetSessionGraphOptimizationLevel",
        23,
    )
    assert "SLOT_SET_GRAPH_OPT_LEVEL" in finding["manual_fix"]


def test_an_ambiguous_name_that_fits_no_candidate_is_an_error(verify):
    outcome = verify(PYTHON + "SLOT_CREATE_TENSOR = 60", name="a.py")
    assert [(each["severity"], each["line"]) for each in outcome.findings()] == [("error", 4)]


def test_an_ambiguous_name_means_the_candidate_it_fits_until_it_is_mapped(verify, tmp_path):
    source = PYTHON + "SLOT_CREATE_TENSOR = 49"
    outcome = verify(source, "--verbose", name="a.py")
    assert (outcome.findings(), outcome.json["checked"]["unchecked"]) == ([], 0)
    assert outcome.json["pins"][-1]["subject"] == "OrtApi.CreateTensorWithDataAsOrtValue"
    (tmp_path / "ortgate.toml").write_text('[names]\nSLOT_CREATE_TENSOR = "CreateTensorAsOrtValue"')
    assert verify(source, name="a.py").brief() == [("wrong-slot", "OrtApi.CreateTensorAsOrtValue")]
    (tmp_path / "ortgate.toml").write_text('[names]\nSLOT_CREATE_TENSOR = "CreateTensr"')
    assert verify(source, name="a.py").code == 2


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
        ("a.py", "release_env = fetch(92)\nrelease_value = fetch(@)"),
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
    ("line", "version"),
    [("api = Proto(OrtGetApiBase()[0])(14)", 14), ("x = call(f, 14)  # GetApi(14)", 1)],
)
def test_a_version_is_requested_through_a_pointer_and_not_in_a_comment(verify, line, version):
    outcome = verify(f"# OrtApi\nSLOT_CREATE_ENV = 3\n{line}", name="a.py")
    assert outcome.json["bindings"][0]["api_version"] == version


def test_php_requests_a_version(verify):
    source = "<?php $c = 'struct OrtApi { void* CreateStatus; };'; $api = $base->GetApi(16);"
    assert verify(source, name="a.php").json["bindings"][0]["api_version"] == 16


def test_abbreviations_at_either_end_of_plain_slots_are_checked(verify):
    source = "GET_ERR_MSG = 2\nCREATE_ENV = 3\nRELEASE_ENV = 92\n\nRELEASE_TYPE_AND_SHAPE = 99"
    outcome = verify(f"{source}\nNUM_THREADS = 4", name="a.py")
    assert (outcome.findings(), outcome.json["checked"]["slots"]) == ([], 4)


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


def test_a_switch_that_gives_no_slots_is_unchecked(verify):
    source = BY_CASES["a.rs"] + BY_CASES["a.rs"].replace("slot", "retries").replace("92", "5")
    outcome = verify(source, name="a.rs")
    checked = outcome.json["checked"]
    assert (outcome.code, outcome.brief()) == (0, [("unreadable-pin", "CreateEnv")])
    assert (checked["slots"], checked["unchecked"]) == (2, 2)
