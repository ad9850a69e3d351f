"""What the flow holds on a line of source.

Each `reveal(x)` has a comment with the values of `x`, in any order. `~` marks a guess.
"""

import re

import pytest

from ortgate.bindings import nodes
from ortgate.bindings.flow.frame import Frame
from ortgate.bindings.flow.values import Foreign, Number, Read, Table, Unknown
from tests.support.sources import PYTHON_TABLE

_EXPECTED = re.compile(r"reveal\(.*(?:#|//) (.+)")


def spelled(value):
    match value:
        case Number():
            text = str(value.value)
        case Table():
            text = value.name
        case Read():
            text = f"{value.table.name}[{value.number.value if value.number else '?'}]"
        case Unknown():
            return "unknown"
        case Foreign():
            return "foreign"
        case _:
            return type(value).__name__
    return "~" + text if value.guess else text


@pytest.fixture
def check(verify, monkeypatch):
    def run(source, name):
        held, value = {}, Frame.value

        def recording(frame, node):
            if type(node) is nodes.Call and nodes.last_name(node.callee) == "reveal":
                line = frame.module.source.line_of(node.at)
                # A task may run several times, and its last run counts.
                held.setdefault(line, {})[frame.task] = value(frame, node.arguments[0])
            return value(frame, node)

        monkeypatch.setattr(Frame, "value", recording)
        verify(source, name=name)
        lines = enumerate(map(_EXPECTED.search, source.splitlines()), 1)
        expected = {line: set(found[1].split(" | ")) for line, found in lines if found}
        assert expected
        assert expected == {
            line: {spelled(each) for values in by_task.values() for each in values}
            for line, by_task in held.items()
        }

    return run


PYTHON = {
    "tables and entries": """
reveal(api)  # OrtApi
reveal(api[9])  # OrtApi[9]
reveal(api[4 + 5])  # OrtApi[9]
reveal(api[int(input())])  # OrtApi[?]
""",
    "a slice starts where it says": """
rest = api[92:102]
reveal(rest[4])  # OrtApi[96]
reveal(rest[2:][2])  # OrtApi[96]
reveal(api[:100][4])  # OrtApi[4]
""",
    "an unknown function gives a guess, and so does all that follows": """
moved = mystery(api)
reveal(moved)  # ~OrtApi
reveal(moved[4])  # ~OrtApi[4]
reveal(mystery())  # unknown
""",
    "branches are joined, and an unknown value hides none": """
def pick():
    slot = 9
    if input():
        slot = 10
    elif input():
        slot = mystery()
    reveal(slot)  # 9 | 10 | unknown
""",
    "a variable rules out no branch": """
def pick():
    failed, slot = 0, 9
    if failed:
        slot = 10
    reveal(slot)  # 9 | 10
""",
    "finally runs after a return": """
def close():
    try:
        return 0
    finally:
        reveal(api[92])  # OrtApi[92]
""",
    "holders keep a table exact": """
def pair():
    return 0, api
reveal(pair()[1])  # OrtApi
reveal({"main": api}["main"])  # OrtApi
""",
    "another library's table is not ORT's": """
reveal(CDLL("libz.so").functions())  # foreign
""",
}


@pytest.mark.parametrize("name", PYTHON)
def test_python(check, name):
    check(PYTHON_TABLE + PYTHON[name], "a.py")


def test_c(check):
    source = """extern void **OrtGetApiBase(void);
static void fill(void ***out, void **table) { *out = table; }
void run(void) {
  void **api = ((void **(*)(unsigned))OrtGetApiBase()[0])(17), **copy;
  fill(&copy, api);
  reveal(copy[9]);  // OrtApi[9]
  reveal((api + 90)[2]);  // OrtApi[92]
  api += 92;
  reveal(api[4]);  // OrtApi[96]
}
"""
    check(source, "a.c")


def test_go(check):
    source = """package ort
func load(lib uintptr) (uintptr, *[400]uintptr, error) {
	entry, _ := purego.Dlsym(lib, "OrtGetApiBase")
	base, _, _ := purego.SyscallN(entry)
	raw, _, _ := purego.SyscallN(*(*uintptr)(unsafe.Pointer(base)), 17)
	return base, (*[400]uintptr)(unsafe.Pointer(raw)), nil
}
func run(lib uintptr) {
	base, api, _ := load(lib)
	reveal(base) // OrtApiBase
	reveal(api[90:][2]) // OrtApi[92]
}
"""
    check(source, "a.go")


def test_rust(check):
    source = """extern "C" { fn OrtGetApiBase() -> *const *const u8; }
unsafe fn run() {
    let get_api: extern "C" fn(u32) -> *const *const u8 = std::mem::transmute(*OrtGetApiBase());
    let (_, api) = (0, get_api(17));
    reveal(*api.add(90).add(2)); // OrtApi[92]
    reveal(std::slice::from_raw_parts(api, 300)[92..][4]); // OrtApi[96]
}
"""
    check(source, "a.rs")


PATTERNS = {
    "a.py": "def f():\n    *_, a, _ = (1, 9, 92, 2)\n    reveal(a)  # 92\n",
    "a.rb": "def f\n  *, a = [1, 9, 92]\n  reveal(a) # 92\nend\n",
    "a.php": "<?php function f() {\n[, , $a] = [1, 9, 92];\nreveal($a); // 92\n}\n",
    "a.dart": "void f() {\nfinal [..., a] = [1, 9, 92];\nreveal(a); // 92\n}\n",
    "a.rs": """fn f() {
    let (_, a, ..) = (9, 92, 1, 2);
    reveal(a); // 92
    let [.., b, _] = [1, 2, 96, 3];
    reveal(b); // 96
}""",
}


@pytest.mark.parametrize("name", PATTERNS)
def test_holes_and_rests_keep_the_places_of_a_pattern(check, name):
    check(PATTERNS[name], name)


CHANGES = {
    "a.py": """def f():
    slots = {"run": 9}
    slots["run"] = 92
    reveal(slots["run"])  # 92
    order = [9, 92]
    order.reverse()
    reveal(order[0])  # ~9
    reveal(0 or 17)  # 17
""",
    "a.js": """function f() {
  const slots = { run: 9 };
  slots.run = 92;
  { const slots = { run: 3 }; }
  reveal(slots.run); // 92
}""",
    "a.c": """void f(void) {
  int slot = 92;
  { int slot = 9; }
  reveal(slot); // 92
  { slot = 96; }
  reveal(slot); // 96
  reveal((unsigned char)300); // 44
}""",
    "a.go": """package a
func f() {
	slot := 92
	if slot := 9; ready() { use(slot) }
	if ready() { slot := 3; use(slot) }
	reveal(slot) // 92
}""",
    "a.rs": """fn f() {
    let slot = 9;
    let slot = 92;
    { let slot = 3; }
    reveal(slot); // 92
    reveal(300 as u8); // 44
}""",
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_value_that_was_replaced_hidden_or_cut_is_not_taken_for_exact(check, name):
    check(CHANGES[name], name)
