import json
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import ortgate as api
from ortgate.config import load_config
from ortgate.place import Place
from ortgate.report.acceptance import apply_acceptances, offer_entries
from ortgate.report.model import Report
from ortgate.report.rules import MAX_VALUE_LENGTH, all_rules
from ortgate.report.rules.verify import WRONG_SLOT
from tests.support.headers import declarations
from tests.support.tools import cross_compiler

SLOT = "[slots.OrtApi]\nRun = {}"
CTYPES = (
    "import ctypes as C\nORT_API_VERSION = 17\nP = C.c_void_p\n"
    "SLOT_CREATE_SESSION = 7\nCreateSessionFn = C.CFUNCTYPE({})\n"
)
NARROW = CTYPES.format("P, P, C.c_char_p, P, P")
MIRROR = "const ORT_API_VERSION: u32 = 1;\n#[repr(C)]\npub struct OrtApi {{ {} }}"
CUDA = "api_version = 14\n[structs.OrtCUDAProviderOptions]\n"


def mirror(members):
    return MIRROR.format(", ".join(f"pub {name}: usize" for name in members))


def table(release):
    return list(declarations(release)["structs"]["OrtApi"])


def without(*dropped):
    return mirror(name for name in table("1.0.0") if name not in dropped)


def accept(*findings):
    Path("ortgate.toml").write_text("\n".join(each["accept"] for each in findings))


def accept_without_value(rule, subject):
    """All that an entry could state in 0.1.0."""
    entry = f'[[accept]]\nrule = "{rule}"\nsubject = "{subject}"\nreason = "known"\n'
    Path("ortgate.toml").write_text(entry)


@pytest.mark.parametrize(
    ("name", "accepted", "other"),
    [
        ("a.toml", SLOT.format(10), SLOT.format(11)),
        ("a.toml", "[enums]\nORT_ENABLE_ALL = 0", "[enums]\nORT_ENABLE_ALL = 2"),
        ("a.py", CTYPES.format("P, P, P, P"), CTYPES.format("P, P, P")),
        (
            "a.toml",
            CUDA + "offsets = { device_id = 4, gpu_mem_limit = 8 }",
            CUDA + "offsets = { device_id = 4, gpu_mem_limit = 16 }",
        ),
        ("a.rs", without("Run"), without("Run", "CreateSessionOptions")),
    ],
    ids=["slot", "enum", "signature", "second field", "second member"],
)
def test_the_printed_lines_accept_one_fault_and_no_other(verify, name, accepted, other):
    [error] = verify(accepted, name=name).findings("error")
    accept(error)
    outcome = verify(accepted, name=name)
    assert (outcome.code, len(outcome.json["accepted"])) == (0, 1)
    outcome = verify(other, name=name)
    assert outcome.brief("error") == [(error["rule"], error["subject"])]
    assert (
        "the entry at ortgate.toml:3 is for the value" in outcome.findings("error")[0]["notes"][-1]
    )
    assert "stale-acceptance" not in outcome.out


def test_the_printed_lines_hold_in_their_own_file(verify):
    accept(*verify(SLOT.format(10)).findings())
    assert verify(SLOT.format(10), name="other.toml").code == 1


def test_an_entry_without_a_value_accepts_no_error(verify):
    accept_without_value("wrong-slot", "OrtApi.Run")
    [error] = verify(SLOT.format(10)).findings()
    assert "states no value" in error["notes"][-1] and "value = 10\n" in error["accept"]


@pytest.mark.parametrize(
    ("rule", "name", "source"),
    [
        ("narrow-path", "a.py", NARROW),
        ("void-result", "a.toml", '[signatures.OrtApi]\nReleaseEnv = "ptr(ptr)"'),
        (
            "layout-changed",
            "a.toml",
            "api_version = 14\n[structs.OrtROCMProviderOptions]\nsize = 56",
        ),
        ("newer-layout", "a.toml", "api_version = 14\n[structs.OrtCUDAProviderOptions]\nsize = 64"),
        ("older-layout", "a.toml", "api_version = 20\n[structs.OrtAllocator]\nsize = 32"),
        ("newer-member", "a.rs", mirror(table("1.2.0"))),
    ],
    ids=lambda each: each[:16],
)
def test_a_warning_is_accepted_under_its_former_rule_and_its_own(verify, rule, name, source):
    [subject] = [s for r, s in verify(source, name=name).brief("warning") if r == rule]
    for named in (all_rules()[rule].formerly, all_rules()[rule].id, rule):
        accept_without_value(named, subject)
        outcome = verify(source, name=name)
        assert rule in [found["case"] or found["rule"] for found in outcome.json["accepted"]]
        assert "stale-acceptance" not in outcome.out


@pytest.mark.parametrize(
    ("named", "is_covered"),
    [("layout-varies", True), ("older-layout", True), ("layout-changed", False)],
)
def test_the_name_of_a_case_covers_that_case_alone(verify, named, is_covered):
    source = "api_version = 20\n[structs.OrtAllocator]\nsize = 32"
    Path("ortgate.toml").write_text(f'ignore = ["{named}"]')
    rules = [found["rule"] for found in verify(source, name="a.toml").findings("warning")]
    assert rules == ([] if is_covered else ["layout-varies"])


def test_an_entry_for_the_narrow_path_hides_no_error(verify):
    for rule in ("wrong-signature", "narrow-path"):
        accept_without_value(rule, "OrtApi.CreateSession")
        assert verify(CTYPES.format("P, P, C.c_char_p"), name="a.py").code == 1


def test_accepting_one_cause_leaves_the_others_of_the_same_signature(verify):
    source = CTYPES.format("P, C.c_double, C.c_char_p, P, P")
    accept(*verify(source, name="a.py").findings("error"))
    assert verify(source, name="a.py").brief() == [("narrow-path", "OrtApi.CreateSession")]


def test_an_accepted_void_result_hides_no_missing_stdcall(verify):
    cross_compiler("windows-x86")
    source = CTYPES.replace("CREATE_SESSION = 7", "RELEASE_ENV = 92").format("P, P")
    source = source.replace("CreateSession", "ReleaseEnv")
    accept_without_value("wrong-signature", "OrtApi.ReleaseEnv")
    outcome = verify(source, "--target", "windows-x86", name="a.py")
    assert outcome.brief() == [("missing-stdcall", "OrtApi.ReleaseEnv")]


def test_the_lines_fit_a_config_in_pyproject(verify):
    Path("pyproject.toml").write_text('[project]\ndependencies = ["ortgate"]\n')
    assert verify(SLOT.format(10)).findings()[0]["accept"].startswith("[[accept]]")
    Path("pyproject.toml").write_text("[tool.ortgate]\n")
    [error] = verify(SLOT.format(10)).findings()
    Path("pyproject.toml").write_text(f"[tool.ortgate]\n{error['accept']}")
    assert verify(SLOT.format(10)).code == 0


def printed_lines(output, format_name):
    if format_name == "json":
        return json.loads(output)["findings"][0]["accept"]
    if format_name == "sarif":
        return json.loads(output)["runs"][0]["results"][0]["properties"]["accept"]
    if format_name == "junit":
        output = ElementTree.fromstring(output).find(".//failure").text
    lines = output.split("\n")
    start = [line.strip() for line in lines].index("[[accept]]")
    end = next(at for at in range(start, len(lines)) if lines[at].strip().startswith("reason"))
    return "\n".join(lines[start : end + 1])


@pytest.mark.parametrize("format_name", ["text", "json", "github", "sarif", "junit", "markdown"])
@given(text=st.text(st.characters()), value=st.integers() | st.text(st.characters()))
@example(text='a"\\\n\0\x7f\udcff ###[x] ##vso[ ``` é 😀', value=1 << 70)
@example(text="", value="")
def test_any_text_gives_lines_that_accept_it(format_name, text, value):
    finding = WRONG_SLOT.finding(text, "wrong", Place('a"é.py', 1), value=value)
    report = Report("jni", [finding], {}, [], verbosity="verbose")
    lines = printed_lines(api.render(offer_entries(report, "accept"), format_name), format_name)
    Path("ortgate.toml").write_text(lines, encoding="ascii")
    assert apply_acceptances(report, load_config().accept, is_whole=True).findings == []


def test_a_long_value_is_short_and_still_tells_faults_apart():
    first, second = (WRONG_SLOT.finding("a", "b", value="x" * 500 + end).value for end in "12")
    assert first != second and len(first) == MAX_VALUE_LENGTH


def test_many_errors_keep_the_report_short(ortgate):
    names = table("1.0.0")[:5]
    Path("a.toml").write_text("[slots.OrtApi]\n" + "".join(f"{name} = 50\n" for name in names))
    out = ortgate("verify").out
    assert "[[accept]]" not in out and "`ortgate accept --reason TEXT`" in out
    assert ortgate("verify", "--verbose").out.count("[[accept]]") == 5
    assert all(tomllib.loads(each.accept) for each in api.verify().findings)


def test_a_diff_entry_states_both_sides(ortgate):
    def grown(new):
        findings = api.diff("1.7.2", new).findings
        return [each for each in findings if each.subject.startswith("OrtTensorRT") and each.accept]

    assert "[[accept]]" in ortgate("diff", "1.7.2", "1.8.0", "--verbose").out
    [first] = grown("1.8.0")
    Path("ortgate.toml").write_text(first.accept.replace(" -> ", " -> 1"))
    assert grown("1.8.0")
    Path("ortgate.toml").write_text(first.accept)
    assert not grown("1.8.0")


@pytest.mark.parametrize(
    "use",
    [
        "api[4000]",
        "C.CFUNCTYPE(P, P, C.c_int)(api[23])(None, 77)  # SetSessionGraphOptimizationLevel",
    ],
)
def test_a_number_with_an_error_is_not_also_unchecked(verify, use):
    source = (
        "import ctypes as C\nP = C.c_void_p\n"
        "lib = C.CDLL('libonnxruntime.so')\nlib.OrtGetApiBase.restype = P\n"
        "base = C.cast(lib.OrtGetApiBase(), C.POINTER(P))\n"
        f"api = C.cast(C.CFUNCTYPE(P, C.c_uint32)(base[0])(17), C.POINTER(P))\nx = {use}\n"
    )
    outcome = verify(source, name="a.py")
    assert len(outcome.findings("error")) == 1
    assert "Not checked: nothing." in outcome.json["summary"]


def test_no_entry_passes_a_table_that_was_not_followed(ortgate):
    Path("a.toml").write_text("[enums]\nORT_ENABLE_ALL = 3")
    accept(*ortgate("verify", "--format", "json").findings())
    Path("b.py").write_text(
        "import ctypes as C\nP = C.c_void_p\n"
        "lib = C.CDLL('libonnxruntime.so')\nlib.OrtGetApiBase.restype = P\n"
        "base = C.cast(lib.OrtGetApiBase(), C.POINTER(P))\n"
        "api = C.CFUNCTYPE(P, C.c_uint32)(base[0])(17)\n"
    )
    outcome = ortgate("verify")
    assert (outcome.code, "no read of it was found" in outcome.err) == (2, True)
