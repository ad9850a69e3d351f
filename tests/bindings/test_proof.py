"""A pass is a proof: however the table travels, a wrong slot is an error or is admitted.

Each program calls ReleaseEnv, whose slot is 92, at the number `@` less the offset that is given.
"""

# ruff: noqa: E501

import re
from pathlib import Path

import pytest

from ortgate.bindings.search.files import READ_ALL
from tests.support.sources import PYTHON_TABLE

CSHARP = """using System; using System.Runtime.InteropServices;
namespace Acme;
public static unsafe class Native {
  [DllImport("onnxruntime")] static extern IntPtr OrtGetApiBase();
  public static IntPtr Api = ((delegate* unmanaged<uint, IntPtr>)Marshal.ReadIntPtr(OrtGetApiBase()))(17);
  public static IntPtr CreateEnv = Marshal.ReadIntPtr(Api, 3 * IntPtr.Size);
}
"""
JAVA = """package com.example;
import java.lang.foreign.*; import java.lang.invoke.MethodHandle;
import static java.lang.foreign.ValueLayout.*;
public class Native {
  static final Linker LINKER = Linker.nativeLinker();
  public static MemorySegment load() throws Throwable {
    var lookup = SymbolLookup.libraryLookup("onnxruntime", Arena.global());
    var base = (MemorySegment) LINKER.downcallHandle(lookup.find("OrtGetApiBase").get(), FunctionDescriptor.of(ADDRESS)).invoke();
    var getApi = LINKER.downcallHandle(base.reinterpret(16).getAtIndex(ADDRESS, 0), FunctionDescriptor.of(ADDRESS, JAVA_INT));
    var api = ((MemorySegment) getApi.invoke(17)).reinterpret(4096);
    var createEnv = api.getAtIndex(ADDRESS, 3);
    return api;
  }
}
"""
JAVA_USE = """package com.example.use;
import com.example.Native; import java.lang.foreign.*;
import static java.lang.foreign.ValueLayout.*;
class Use {
  %s
  static void close(MemorySegment env) throws Throwable {
    %s
    Linker.nativeLinker().downcallHandle(releaseEnv, FunctionDescriptor.ofVoid(ADDRESS)).invoke(env);
  }
}
"""
DART = """import 'dart:ffi';
final lib = DynamicLibrary.open('libonnxruntime.so');
final base = lib.lookupFunction<Pointer<Pointer<Void>> Function(), Pointer<Pointer<Void>> Function()>('OrtGetApiBase')();
final api = base[0].cast<NativeFunction<Pointer<Pointer<Void>> Function(Uint32)>>().asFunction<Pointer<Pointer<Void>> Function(int)>()(17);
final createEnv = api[3];
"""
DART_CALL = "releaseEnv.cast<NativeFunction<Void Function(Pointer)>>().asFunction<void Function(Pointer)>()(env);"
GO = """package ort
import ("unsafe"; "github.com/ebitengine/purego")
func Load(lib uintptr) *[400]uintptr {
	entry, _ := purego.Dlsym(lib, "OrtGetApiBase")
	base, _, _ := purego.SyscallN(entry)
	raw, _, _ := purego.SyscallN(*(*uintptr)(unsafe.Pointer(base)), 17)
	api := (*[400]uintptr)(unsafe.Pointer(raw))
	createEnv := api[3]
	purego.SyscallN(createEnv, 2, 0, 0)
	return api
}
"""
GO_USE = 'package ort\nimport "github.com/ebitengine/purego"\n'
RUST = """use std::ffi::c_void;
extern "C" { fn OrtGetApiBase() -> *const *const c_void; }
pub unsafe fn load() -> *const *const c_void {
    let get_api: extern "C" fn(u32) -> *const *const c_void = std::mem::transmute(*OrtGetApiBase());
    let api = get_api(17);
    let create_env = *api.add(3);
    api
}
"""
RUST_CALL = 'let f: extern "C" fn(*mut u8) = std::mem::transmute(release_env); f(env);'
C = """extern void **OrtGetApiBase(void);
void **load(void) {
  void **api = ((void **(*)(unsigned))OrtGetApiBase()[0])(17);
  void *create_env = api[3];
  return api;
}
"""
C_CALL = "((void (*)(void *))release_env)(env);"
JAVASCRIPT = """const lib = Deno.dlopen("libonnxruntime.so", { OrtGetApiBase: { parameters: [], result: "pointer" } });
const at = (table, slot) => new Deno.UnsafePointerView(table).getPointer(slot * 8);
export const api = new Deno.UnsafeFnPointer(at(lib.symbols.OrtGetApiBase(), 0), { parameters: ["u32"], result: "pointer" }).call(17);
const createEnv = at(api, 3);
export { at };
"""
JAVASCRIPT_CALL = (
    'new Deno.UnsafeFnPointer(releaseEnv, { parameters: ["pointer"], result: "void" }).call(env);'
)
PYTHON_CALL = "CFUNCTYPE(None, c_void_p)(release_env)(env)"


def csharp(members, body):
    return {
        "Native.cs": CSHARP,
        "other/Use.cs": "using System; using System.Runtime.InteropServices; using Acme;\n"
        f"unsafe class Use {{\n{members}\nvoid Close(IntPtr env) {{\n{body}\n"
        "((delegate* unmanaged<IntPtr, void>)releaseEnv)(env);\n} }\n",
    }


def java(members, body):
    return {"com/example/Native.java": JAVA, "com/example/use/Use.java": JAVA_USE % (members, body)}


def dart(members, body):
    use = f"import 'dart:ffi';\nimport '../native.dart';\n{members}\n"
    use += f"void close(Pointer env) {{\n{body}\n{DART_CALL}\n}}\n"
    return {"lib/native.dart": DART, "lib/src/use.dart": use}


def go(members, body):
    close = f"func Close(lib, env uintptr) {{\n{body}\npurego.SyscallN(releaseEnv, env)\n}}\n"
    return {"native.go": GO, "use.go": f"{GO_USE}{members}\n{close}"}


def rust(members, body):
    close = f"pub unsafe fn close(env: *mut u8) {{\n{body}\n{RUST_CALL}\n}}\n"
    return {"src/native.rs": RUST, "src/x/user.rs": f"use crate::native::load;\n{members}\n{close}"}


def c(members, body):
    close = f"void close_env(void *env) {{\n{body}\n{C_CALL}\n}}\n"
    return {"native.c": C, "samples/use.c": f"void **load(void);\n{members}\n{close}"}


def javascript(members, body):
    close = f"export function close(env) {{\n{body}\n{JAVASCRIPT_CALL}\n}}\n"
    use = f'import {{ api as table, at as pick }} from "../native.js";\n{members}\n{close}'
    return {"native.js": JAVASCRIPT, "lib/use.js": use}


def python(members, body):
    close = f"def close(env):\n    {body}\n    {PYTHON_CALL}\n"
    use = f"from ctypes import *\nfrom native import api\n{members}\n{close}"
    return {"native.py": PYTHON_TABLE, "tests/use.py": use}


FOLLOWED = {
    "c# out parameter": (csharp("static void Get(out IntPtr t) { t = Native.Api; }", "Get(out var t);\nvar releaseEnv = Marshal.ReadIntPtr(t, @ * IntPtr.Size);"), 0),
    "c# tuple": (csharp("static (int, IntPtr) Get() => (0, Native.Api);", "var (_, t) = Get();\nvar releaseEnv = ((IntPtr*)t)[@];"), 0),
    "c# record": (csharp("record Box(IntPtr Inner);", "var box = new Box(Native.Api);\nvar releaseEnv = ((IntPtr*)box.Inner)[@];"), 0),
    "c# offset": (csharp("", "var tail = IntPtr.Add(Native.Api, 90 * IntPtr.Size);\nvar releaseEnv = ((IntPtr*)tail)[@];"), 90),
    "c# span": (csharp("", "var tail = new Span<IntPtr>((void*)Native.Api, 300).Slice(80);\nvar releaseEnv = tail[@];"), 80),
    "c# finally": (csharp("", "IntPtr releaseEnv;\ntry { if (env == IntPtr.Zero) return; } finally { releaseEnv = ((IntPtr*)Native.Api)[@]; }"), 0),
    "c# lazy": (csharp("static readonly Lazy<IntPtr> Shared = new(() => Native.Api);", "var releaseEnv = ((IntPtr*)Shared.Value)[@];"), 0),
    "java record": (java("record Box(MemorySegment inner) {}", "var releaseEnv = new Box(Native.load()).inner().getAtIndex(ADDRESS, @);"), 0),
    "java slice": (java("", "var releaseEnv = Native.load().asSlice(88 * ADDRESS.byteSize()).getAtIndex(ADDRESS, @);"), 88),
    "java array": (java("", "MemorySegment[] box = { Native.load() };\nvar releaseEnv = box[0].getAtIndex(ADDRESS, @);"), 0),
    "dart record": (dart("(int, Pointer<Pointer<Void>>) pair() => (0, api);", "final (_, t) = pair();\nfinal releaseEnv = t[@];"), 0),
    "dart offset": (dart("", "final releaseEnv = (api + 90)[@];"), 90),
    "dart element": (dart("", "final releaseEnv = api.elementAt(85).elementAt(@).value;"), 85),
    "dart getter": (dart("class Box { Pointer<Pointer<Void>> get inner => api; }", "final releaseEnv = Box().inner[@];"), 0),
    "go results": (go("func pair(lib uintptr) (error, *[400]uintptr) { return nil, Load(lib) }", "_, t := pair(lib)\nreleaseEnv := t[@]"), 0),
    "go slice": (go("", "tail := Load(lib)[90:100]\nreleaseEnv := tail[@]"), 90),
    "go embedding": (go("type inner struct{ t *[400]uintptr }\ntype outer struct{ inner }", "o := outer{inner{Load(lib)}}\nreleaseEnv := o.t[@]"), 0),
    "go map": (go("", 'tables := map[string]*[400]uintptr{}\ntables["a"] = Load(lib)\nreleaseEnv := tables["a"][@]'), 0),
    "rust tuple struct": (rust("struct Held(u8, *const *const std::ffi::c_void);", "let held = Held(0, load());\nlet release_env = *held.1.add(@);"), 0),
    "rust slice": (rust("", "let all = std::slice::from_raw_parts(load(), 300);\nlet release_env = all[90..][@];"), 90),
    "rust option": (rust("", "let Some(t) = Some(load()) else { return };\nlet release_env = t.offset(@).read();"), 0),
    "c out parameter": (c("static void get(void ***out) { *out = load(); }", "void **t;\nget(&t);\nvoid *release_env = t[@];"), 0),
    "c moved pointer": (c("", "void **t = load();\nt += 90;\nvoid *release_env = t[@];"), 90),
    "c address of an entry": (c("", "void **t = &load()[80];\nvoid *release_env = *(t + @);"), 80),
    "c union": (c("union box { void **table; long bits; };", "union box b = { .table = load() };\nvoid *release_env = b.table[@];"), 0),
    "c goto": (c("", "void *release_env;\ngoto later;\nreturn;\nlater:\nrelease_env = load()[@];"), 0),
    "js alias": (javascript("", "const releaseEnv = pick(table, @);"), 0),
    "js destructuring": (javascript("const held = () => ({ inner: [0, table] });", "const { inner: [, t] } = held();\nconst releaseEnv = pick(t, @);"), 0),
    "js offset": (javascript("", "const releaseEnv = pick(Deno.UnsafePointer.offset(table, 720), @);"), 90),
    "js map": (javascript('const cache = new Map();\ncache.set("t", table);', 'const releaseEnv = pick(cache.get("t"), @);'), 0),
    "python context": (python("import contextlib\n@contextlib.contextmanager\ndef opened():\n    yield api", "with opened() as t: release_env = t[@]"), 0),
}  # fmt: skip
# These need not be followed, but then they must be admitted.
HARDER = {
    "java atomic": (java("static final java.util.concurrent.atomic.AtomicReference<MemorySegment> REF = new java.util.concurrent.atomic.AtomicReference<>();", "REF.set(Native.load());\nvar releaseEnv = REF.get().getAtIndex(ADDRESS, @);"), 0),
    "java optional": (java("", "var releaseEnv = java.util.Optional.of(Native.load()).map(t -> t.getAtIndex(ADDRESS, @)).get();"), 0),
    "go channel": (go("", "ch := make(chan *[400]uintptr, 1)\nch <- Load(lib)\nt := <-ch\nreleaseEnv := t[@]"), 0),
    "rust split": (rust("", "let (_, tail) = std::slice::from_raw_parts(load(), 300).split_at(90);\nlet release_env = tail[@];"), 90),
    "js bound": (javascript("const bound = pick.bind(null, table);", "const releaseEnv = bound(@);"), 0),
    "python partial": (python("from functools import partial\nentry = partial(lambda t, n: t[n], api)", "release_env = entry(@)"), 0),
    "python step": (python("", "release_env = api[80:100:2][@]"), 86),
    "python star": (python("", "_, *rest = api[90:95]; release_env = rest[@]"), 91),
}  # fmt: skip
PROGRAMS = FOLLOWED | HARDER


def write(files, number):
    texts = {name: re.sub(r"@(?!\w)", str(number), text) for name, text in files.items()}
    for name, text in texts.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    return texts


def texts(files):
    return {name: Path(name).read_text() for name in files}


@pytest.fixture
def run(ortgate):
    return lambda *options, **settings: ortgate("verify", "--format", "json", *options, **settings)


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_right_program_passes_and_is_left_alone(run, name):
    files, offset = PROGRAMS[name]
    right = write(files, 92 - offset)
    outcome = run("--fix")
    assert (outcome.code, texts(files)) == (0, right)
    if name in FOLLOWED:
        assert (outcome.brief(), outcome.json["unchecked"]) == ([], [])


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_wrong_slot_is_an_error_or_a_warning(run, name):
    files, offset = PROGRAMS[name]
    right, wrong = write(files, 92 - offset), write(files, 93 - offset)
    outcome = run()
    is_error = outcome.brief("error") == [("wrong-slot", "OrtApi.ReleaseEnv")]
    is_admitted = outcome.brief("warning") and outcome.json["unchecked"]
    assert is_error or (name in HARDER and is_admitted)
    run("--fix")
    assert texts(files) in (right, wrong)


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_search_only_saves_time(run, name):
    files, offset = PROGRAMS[name]
    write(files, 93 - offset)
    found = run("--verbose").json
    for other in run("--verbose", **{READ_ALL: "1"}), run("--verbose", ".", list(files)[-1]):
        for key in "findings", "unchecked", "pins":
            assert other.json[key] == found[key]


RELEASE = "Release = CFUNCTYPE(None, c_void_p)\n"


@pytest.mark.parametrize(
    "source",
    [
        "release_value = Release(native.wrap(api)[4])",
        "SLOT_RELEASE_VALUE = 4\nRelease(native.wrap(api)[SLOT_RELEASE_VALUE])",
        "def bind(table): return Release(table[5])  # ReleaseEnv\nbind(api)\nbind(CDLL('z').table())",
    ],
)
def test_no_fix_rests_on_a_guess_or_changes_another_table(verify, source):
    source = PYTHON_TABLE + RELEASE + source
    assert verify(source, "--fix", name="a.py").findings()
    assert Path("a.py").read_text() == source


def test_the_help_for_a_slice_does_not_offer_the_slot_as_its_index(verify):
    outcome = verify(PYTHON_TABLE + "release_value = api[92:][5]", name="a.py")
    assert [each["help"] for each in outcome.findings()] == ["make the read come to slot 96"]


def test_an_accepted_raw_call_does_not_cover_the_next_one(ortgate):
    source = PYTHON_TABLE + RELEASE + "Release(native.lookup(96))\n"
    Path("a.py").write_text(source)
    assert ortgate("verify", "--strict").code == 1
    ortgate("accept", "--reason", "Checked by hand")
    Path("a.py").write_text("# A line more\n" + source)
    assert ortgate("verify", "--strict").code == 0
    Path("a.py").write_text(source + "Release(native.lookup(97))\n")
    assert ortgate("verify", "--strict").code == 1


def test_another_librarys_raw_calls_make_no_noise(run):
    Path("ort.py").write_text(PYTHON_TABLE)
    Path("zip.py").write_text(
        "from ctypes import *\ntable = cast(CDLL('libz.so').functions(), POINTER(c_void_p))\n"
        "inflate = CFUNCTYPE(c_int, c_void_p)(table[5])\n"
    )
    assert run().findings() == []


@pytest.mark.parametrize(
    ("source", "is_assumed"),
    [(PYTHON_TABLE, False), ("ORT_API_VERSION = 17\nORT_SLOT_CREATE_ENV = 3\n", True)],
)
def test_a_version_is_assumed_unless_it_reaches_the_request(verify, ortgate, source, is_assumed):
    [binding] = verify(source, name="a.py").json["bindings"]
    assert (binding["api_version"], binding["api_version_is_assumed"]) == (17, is_assumed)
    assert ("assumed" in ortgate("verify").out) == is_assumed


def test_the_request_outweighs_a_constant_beside_it(verify):
    [binding] = verify("ORT_API_VERSION = 22\n" + PYTHON_TABLE, name="a.py").json["bindings"]
    assert binding["api_version"] == 17


def test_a_mirror_is_held_to_the_oldest_request_of_its_users(run):
    fields = "".join(
        f"pub {name}: unsafe extern fn(),\n"
        for name in ("CreateStatus", "GetErrorCode", "GetErrorMessage", "CreateEnv")
    )
    Path("sys.rs").write_text(f"#[repr(C)] pub struct OrtApi {{\n{fields}}}\n")
    for name, version in ("library.rs", 7), ("example.rs", 11):
        Path(name).write_text(
            "use crate::sys::*;\nunsafe fn start() {\n"
            f"let api = ((*OrtGetApiBase()).GetApi)({version});\n((*api).CreateEnv)(2, name, out);\n}}\n"
        )
    versions = {each["path"]: each["api_version"] for each in run().json["bindings"]}
    assert versions == {"sys.rs": 7, "library.rs": 7, "example.rs": 11}


def test_a_tree_of_many_files_gives_each_finding_in_order(run):
    for number in range(700):
        Path(f"f{number:03}.py").write_text(
            "ORT_SLOT_RUN = 10\n" if number % 99 == 0 else "x = 1\n"
        )
    found = [each["path"] for each in run().json["bindings"]]
    assert found == [f"f{number:03}.py" for number in range(0, 700, 99)]


def test_a_function_of_the_standard_library_is_not_the_bindings_namesake(verify):
    source = """#include <onnxruntime_c_api.h>
#define ORT_SLOT_RUN 9
enum struct Device { CPU, CUDA, DML, WEBGPU, QnnHtp, QnnGpu };
namespace own { const char* to_string(Device d) { return d == Device::CPU ? "cpu" : "other"; } }
void show(const OrtApi* api, const OrtHardwareDevice* device) {
  print(std::to_string(api->HardwareDevice_Type(device)));
}
"""
    assert verify(source, "--api-version", "22", name="a.cc").findings() == []


def test_another_librarys_function_is_not_judged_by_a_members_name(run):
    body = 'var createEnv func(uintptr)\npurego.RegisterLibFunc(&createEnv, plugin, "create")\n'
    write(go(f"func Other(plugin uintptr) {{\n{body}}}", "releaseEnv := Load(lib)[@]"), 92)
    assert run().findings() == []
