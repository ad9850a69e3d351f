"""One cause is one finding, and what calls for no action is no warning."""

import ntpath
from pathlib import Path

import pytest

from ortgate.fix import patch as patch_module
from tests.support.headers import declarations

COPY = "[slots.OrtApi]\nRun = {}\n"


def copies(*slots):
    for number, slot in enumerate(slots):
        Path(f"{number}.toml").write_text(COPY.format(slot))


@pytest.fixture
def findings(ortgate):
    return lambda *options: ortgate("verify", "--format", "json", *options).findings()


def test_copies_of_one_fault_are_one_finding_and_another_fault_stands_apart(findings):
    copies(10, 10, 11, 10)
    same, other = findings()
    assert (same["count"], same["path"], other["pinned"], other["count"]) == (3, "0.toml", 11, 1)
    assert [each["path"] for each in same["other_places"]] == ["1.toml", "3.toml"]


def test_an_entry_for_one_copy_leaves_the_others_and_the_merged_lines_accept_all(findings):
    copies(10, 10, 10)
    [merged] = findings()
    Path("ortgate.toml").write_text("[[accept]]" + merged["accept"].split("[[accept]]")[1])
    assert [(each["path"], each["count"]) for each in findings()] == [("1.toml", 2)]
    Path("ortgate.toml").write_text(merged["accept"])
    assert findings() == []


def test_fix_mends_every_copy(ortgate):
    copies(10, 10, 10)
    assert "`--fix` can mend 1 finding." in ortgate("verify").out
    assert ortgate("verify", "--fix").code == 0
    assert {each.read_text() for each in Path().glob("*.toml")} == {COPY.format(9)}


def test_what_fix_would_leave_is_not_promised(verify):
    source = "ORT_API_VERSION = 17\nSLOT_CREATE_ENV = 3\nSLOT_RUN = SLOT_CREATE_ENV + 7\n"
    assert [each["fixable"] for each in verify(source, name="a.py").findings()] == [False]


def test_narrow_paths_are_one_warning(verify):
    source = (
        "import ctypes as C\nORT_API_VERSION = 17\nP = C.c_void_p\n"
        "SLOT_CREATE_SESSION = 7\nCreateSessionFn = C.CFUNCTYPE(P, P, C.c_char_p, P, P)\n"
        "SLOT_ENABLE_PROFILING = 14\nEnableProfilingFn = C.CFUNCTYPE(P, P, C.c_char_p)\n"
    )
    [warning] = verify(source, name="a.py").findings()
    assert [each["subject"] for each in warning["other_places"]] == ["OrtApi.EnableProfiling"]
    assert len(verify(source, "--strict", name="a.py").findings()) == 1


@pytest.mark.parametrize(
    ("own", "is_warned"),
    [
        ("NoOpt = 0", False),
        ("Unknown = -1", False),
        ("Last = 100", False),
        ("NoOpt = 1", True),
        ("NoOpt = 7", True),
    ],
)
def test_an_enumerator_of_the_bindings_own_is_unchecked_and_no_warning(verify, own, is_warned):
    listed = "ORT_ENABLE_BASIC = 1, ORT_ENABLE_EXTENDED = 2, ORT_ENABLE_ALL = 99"
    outcome = verify(f"enum GraphOptimizationLevel {{ {listed}, {own} }}", name="a.cs")
    assert (outcome.json["checked"]["unchecked"], bool(outcome.findings())) == (1, is_warned)


def test_a_patch_names_a_file_on_another_drive(monkeypatch):
    with monkeypatch.context() as windows:
        windows.setattr(ntpath, "realpath", lambda path: path)
        windows.setattr(ntpath, "relpath", lambda path, to=ntpath.relpath: to(path, "C:\\work"))
        windows.setattr(patch_module.os, "path", ntpath)
        windows.setattr(patch_module.os, "sep", "\\")
        patch = patch_module.patch("D:\\src\\a.py", b"1\n", b"2\n", ())
    assert patch.startswith(b"--- a/src/a.py\n")


@pytest.mark.parametrize("comment", ["skip GetVersionString", "GetVersionString is not needed"])
def test_a_member_in_a_comment_is_no_label_when_the_type_rules_it_out(verify, comment):
    source = (
        "from ctypes import *\nlib = CDLL('libonnxruntime.so')\n"
        "lib.OrtGetApiBase.restype = c_void_p\n"
        f"base = cast(lib.OrtGetApiBase(), POINTER(c_void_p))\nfn = base[0]  # {comment}\n"
        "api = CFUNCTYPE(POINTER(c_void_p), c_uint32)(fn)(17)\ncreate_env = api[3]\n"
    )
    assert verify(source, name="a.py").brief() == []


@pytest.mark.parametrize(("name", "errors"), [("Cache", 0), ("OrtApi", 1)])
def test_a_struct_that_the_program_fills_is_admitted_and_no_mirror(verify, name, errors):
    members = [each for each in declarations("1.0.0")["structs"]["OrtApi"] if each != "Run"][:14]
    fields = "".join(f"void* {each};\n" for each in members)
    filling = "".join(f'f.{each} = find("{each}");\n' for each in members)
    source = f"struct {name} {{\n{fields}}};\nvoid fill() {{ {name} f;\n{filling}}}\n"
    outcome = verify(f"#define ORT_API_VERSION 17\nint SLOT_RUN = 9;\n{source}", name="a.cpp")
    admitted = name in [each["subject"] for each in outcome.json["unchecked"]]
    assert (len(outcome.findings("error")), admitted) == (errors, not errors)
