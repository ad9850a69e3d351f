"""A slot that is changed under another name is admitted: it neither passes nor is an error."""

import pytest

from tests.support.sources import PYTHON_TABLE

STARTS = {
    "py": PYTHON_TABLE,
    "cpp": """typedef void *(*get_t)(unsigned);
extern "C" void **OrtGetApiBase(void);
static void **api, *create_env, *release_env;
void init(void) { api = (void **)((get_t)OrtGetApiBase()[0])(17); create_env = api[3]; }
""",
    "go": """package ort
var api *[400]uintptr
func Init(lib uintptr) {
    var base func() *[2]uintptr
    purego.RegisterLibFunc(&base, lib, "OrtGetApiBase")
    p, _, _ := purego.SyscallN(base()[0], 17)
    api = (*[400]uintptr)(unsafe.Pointer(p))
    createEnv = api[3]
}
""",
    "rs": """extern "C" { fn OrtGetApiBase() -> *const *const (); }
unsafe fn table() -> *const *const () {
    let get: extern "C" fn(u32) -> *const *const () = std::mem::transmute(*OrtGetApiBase());
    get(17)
}
unsafe fn start() { let create_env = *table().add(3); }
""",
    "js": """const koffi = require("koffi"), GetApi = koffi.proto("void *GetApi(uint32_t version)");
const base = koffi.load("ort.so").func("void *OrtGetApiBase()")();
const api = koffi.call(koffi.decode(base, "void *"), GetApi, 17);
const entryAt = slot => koffi.decode(api, slot * koffi.sizeof("void *"), "void *");
const createEnv = entryAt(3);
""",
}
FIRST = "release_env = api[s[0]]"
# Each is written with the number OLD, and reads the slot NEW.
CHANGES = [
    ("py", f"def f(): s = [OLD, NEW]; other = s; other.reverse(); {FIRST}"),
    ("py", f"def f(): s = [OLD, 0]; other = s; other[0] = NEW; {FIRST}"),
    ("py", f"def f(): s = [OLD, NEW]; dropped = s.pop(0); {FIRST}"),
    ("py", f"def f(): s = [OLD, NEW]; del s[0]; {FIRST}"),
    ("py", f"def f(): s = [OLD] * 2; s.insert(0, NEW); {FIRST}"),
    ("py", f"def f(): s = [0, 0]; s[-2] = NEW; {FIRST}"),
    ("py", f"s = [OLD, NEW]; s.reverse(); {FIRST}"),
    ("py", f"s = [OLD, NEW]; s[0] = NEW; {FIRST}"),
    ("py", f"s = [OLD, NEW]; random.shuffle(s); {FIRST}"),
    ("py", f"s = [OLD, NEW]\ndef flip(): s.reverse()\nflip()\ndef f(): {FIRST}"),
    ("py", f"def flip(x): x.reverse()\ndef f(): s = [OLD, NEW]; flip(s); {FIRST}"),
    ("py", f"def put(x): x[0] = NEW; return 1\ndef f(): s = [OLD]; ok = put(s); {FIRST}"),
    ("py", 's = {"x": OLD}; s.update(x=NEW); release_env = api[s["x"]]'),
    ("py", 'def f(): s = {"k": [OLD, NEW]}; s["k"].reverse(); release_env = api[s["k"][0]]'),
    ("cpp", "void f() { int n = OLD, *p = &n; *p += NEW - OLD; release_env = api[n]; }"),
    ("cpp", "void f() { int n = 0, *p = &n; n = OLD; *p = NEW; release_env = api[n]; }"),
    ("cpp", "int n = OLD, *p = &n; void f() { *p = NEW; release_env = api[n]; }"),
    ("cpp", "int n = OLD;\nvoid g() { load(&n); }\nvoid f() { release_env = api[n]; }"),
    ("cpp", "void f() { int n = OLD; int &other = n; other = NEW; release_env = api[n]; }"),
    ("cpp", "void f() { int n = OLD, m = NEW; std::swap(n, m); release_env = api[n]; }"),
    ("cpp", f"void f() {{ int s[] = {{OLD}}, *p = &s[0]; *p = NEW; {FIRST}; }}"),
    ("cpp", f"void f() {{ int s[] = {{OLD, NEW}}; if (ok) qsort(s, 2, 4, by); {FIRST}; }}"),
    ("go", "func F() { n := OLD; p := &n; *p = NEW; releaseEnv = api[n] }"),
    ("go", "func F() { s := []int{OLD, NEW}; slices.Reverse(s); releaseEnv = api[s[0]] }"),
    ("rs", "fn f() { let mut n = OLD; let p = &mut n; *p = NEW; release_env = *table().add(n); }"),
    ("rs", "fn f() { let mut s = [OLD, NEW]; s.swap(0, 1); release_env = *table().add(s[0]); }"),
    ("js", "const s = [OLD, NEW], dropped = s.shift(), releaseEnv = entryAt(s[0]);"),
    ("js", "const s = {x: OLD}; Object.assign(s, {x: NEW}); const releaseEnv = entryAt(s.x);"),
    ("js", "function f() { const s = {x: OLD}, o = s; o.x = NEW; releaseEnv = entryAt(s.x); }"),
]
UNCHANGED = [
    ("py", f"s = [OLD]; SLOT_RUN = 9; s.append(SLOT_RUN); {FIRST}"),
    ("py", f"s = [OLD, 0]; s[1] = 9; {FIRST}"),
    ("py", f"s = [OLD]; size = len(s); {FIRST}"),
    ("py", f"s = [OLD]\nfor n in sorted(s): pass\n{FIRST}"),
    ("py", f"def show(x): print(len(x))\ns = [OLD]; show(s); {FIRST}"),
    ("py", 's = {"x": OLD}; print(s); s["y"] = 9; release_env = api[s["x"]]'),
    ("py", 's = {"x": OLD, "y": 9}; del s["y"]; release_env = api[s["x"]]'),
    ("cpp", "void f() { int n = OLD; const int &other = n; release_env = api[n]; }"),
    ("js", "const s = {x: OLD}; Object.freeze(s); const releaseEnv = entryAt(s.x);"),
]


@pytest.fixture
def rules(ortgate, tmp_path):
    """The folder is searched, so that the search has to find each change too."""

    def run(suffix, code, old, new):
        text = STARTS[suffix] + code.replace("OLD", str(old)).replace("NEW", str(new)) + "\n"
        (tmp_path / f"ort.{suffix}").write_text(text)
        return {rule for rule, _ in ortgate("verify", "--format", "json").brief()}

    return run


@pytest.mark.parametrize(("suffix", "code"), CHANGES)
def test_a_changed_slot_is_admitted(rules, suffix, code):
    assert rules(suffix, code, 92, 93) == rules(suffix, code, 93, 92) == {"unreadable-pin"}


@pytest.mark.parametrize(("suffix", "code"), UNCHANGED)
def test_a_slot_that_stays_is_checked(rules, suffix, code):
    assert (rules(suffix, code, 92, 0), rules(suffix, code, 93, 0)) == (set(), {"wrong-slot"})


def test_a_change_in_another_file_is_found(rules, tmp_path):
    (tmp_path / "setup.py").write_text("from ort import s\ndef flip(): s.reverse()\n")
    assert rules("py", f"s = [OLD, NEW]\ndef f(): {FIRST}", 92, 93) == {"unreadable-pin"}


def test_a_table_that_is_appended_to_a_list_stays_exact(rules):
    code = "held = []; held.append(api); drop = CFUNCTYPE(None, c_int, c_int)(held[0][OLD])"
    assert rules("py", code, 92, 0) == {"wrong-signature"}
