"""Which files are parsed, and which are found for them later."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from ortgate.bindings import sniffing
from ortgate.bindings.search import folders
from ortgate.bindings.search.files import search
from ortgate.errors import CannotCheck
from ortgate.project import Project
from tests.support.headers import declarations

HEADER = '#include "onnxruntime_c_api.h"\n'
NOTICE = "// This comment says that Microsoft holds the copyright.\n"
ARRAY = "const char model[] = {\n" + "0x1f, 0x8b, 0x08, 0x00,\n" * 20_000 + "};\n"

SEEDS = [
    # A member beside a number
    ("a.rs", "pub const SLOT_RUN: usize = 10;"),
    ("a.rs", "const CREATE_SESSION: usize = 7;"),
    ("a.rs", "// ort\nconst RUN: usize = 9;"),
    ("a.rs", "const OFF_GET_TENSOR_DATA: usize = off(51);"),
    ("a.rs", "const SLOT_RUN: usize = FIRST;"),
    ("a.go", "const idxCreateSess = 7"),
    ("a.go", "const runSlot = 9"),
    ("a.go", "const (\n\tcreateStatus = iota\n)"),
    ("a.go", "const myOwnReleaseSessionOptionsPlace = 100"),
    ("a.go", "purego.RegisterFunc(&o.createEnv, table[3])"),
    ("a.py", "createenv = 3"),
    ("a.py", "SLOTS = {'CreateEnv': 3}"),
    ("a.py", "SLOTS = {3: 'CreateEnv'}"),
    ("a.py", "self._release_env = bind(api, 92, None)"),
    ("a.py", "CREATE_ENV = (\n    3\n)"),
    ("a.py", "first = table[3]  # CreateEnv"),
    ("a.py", "# CreateEnv\nfirst = table[3]"),
    ("a.go", "_ uintptr // 3: CreateEnv"),
    ("a.rb", "SLOTS = { create_env: 3 }"),
    ("a.kt", 'val slots = mapOf("CreateEnv" to 3)'),
    ("a.java", "enum Slot {\n  CREATE_ENV(3),\n}"),
    ("a.java", 'var handle = lookup(3, "OrtApi.CreateEnv");'),
    ("a.cs", "var make = Read<CreateEnvDelegate>(3);"),
    ("a.cs", "[FieldOffset(24)] public IntPtr CreateEnv;"),
    ("a.hs", "slotCreateEnv :: Int\nslotCreateEnv = 3"),
    ("a.php", "<?php define('CREATE_ENV', 3);"),
    ("a.h", "X(CreateEnv, 3)"),
    ("a.h", "enum {\n  SLOT_RUN,\n};"),
    ("a.cppm", "export constexpr int SLOT_RUN = 10;"),
    ("a.c", HEADER + "#define SLOT_RUN 10"),
    ("a.c", NOTICE + "#define SLOT_RUN 10"),
    ("a.ts", 'const url = "http://a"; export const SLOT_RUN = 10;'),
    ("a.ts", f'const model = "{"QUJD" * 100_000}"; export const SLOT_RUN = 10;'),
    ("a.h", ARRAY + "#define SLOT_RUN 10\n" + ARRAY),
    # An enumerator beside a number
    ("a.py", "ORT_LOGGING_LEVEL_WARNING = 2"),
    ("a.py", "ORT_ENABLE_BASIC, ORT_ENABLE_EXTENDED = range(1, 3)"),
    ("a.go", "const ortLogWarning = 2"),
    ("a.go", "const onnxElementFloat = 1"),
    ("a.go", "const TensorElementDataTypeFloat DataType = 1"),
    ("a.go", "// Values of ONNXTensorElementDataType.\nconst (\n\tkindFloat = 1\n)"),
    ("a.cs", "optimise(options, 3 /* ORT_ENABLE_ALL */);"),
    ("a.java", "ONNX_TYPE_TENSOR(1),"),
    ("a.rb", "enum :level, [:ort_logging_level_warning, 2]"),
    ("a.h", "enum { ORT_SEQUENTIAL, ORT_PARALLEL };"),
    ("a.h", "#define ORT_F32 1"),
    # Names in a row
    ("a.go", "type t struct {\n\tCreateStatus uintptr\n\tGetErrorCode uintptr\n\tRun uintptr\n}"),
    ("a.py", "NAMES = ['CreateStatus', 'GetErrorCode', 'GetErrorMessage']"),
    ("a.h", "struct t { void *CreateStatus, *GetErrorCode, *GetErrorMessage; };"),
    ("a.php", '<?php $c = "void* CreateStatus; void* GetErrorCode; void* CreateEnv;";'),
    ("a.hs", "data Level = OrtDisableAll | OrtEnableBasic | OrtEnableExtended deriving Enum"),
    # A type with upstream's name
    ("a.rs", "pub struct OrtApi { slots: [usize; 300] }"),
    ("a.rs", "pub struct OrtCUDAProviderOptions { device: i32 }"),
    ("a.rs", "// For ONNX Runtime\nenum LoggingLevel { Verbose, Info }"),
    ("a.rs", "// For ONNX Runtime\nenum LogLevel { Verbose, Info }"),
    ("a.go", "package ort\ntype Api struct { slots [300]uintptr }"),
    ("a.py", "class OrtApiBase(Structure): pass"),
    ("a.py", "OrtApi._fields_ = fields"),
    ("a.zig", "const OrtApi = extern struct {};"),
    ("a.jl", "@enum OrtMemType::Cint a b"),
    ("a.h", "typedef struct { int device; } OrtCUDAProviderOptions;"),
    ("a.h", "typedef struct OrtApi\n{\n void* slots[300];\n} Table;"),
    # A function type named after a member
    ("a.cs", "delegate IntPtr CreateEnv(int level);"),
    ("a.cs", "// ORT\ndelegate IntPtr DOrtRun(IntPtr session);"),
    ("a.h", "typedef void (*ReleaseEnvFn)(void*);"),
    ("a.h", "typedef void* (*OrtRunFn)(void*);"),
    ("a.rs", 'type CreateEnvFn =\n    unsafe extern "C" fn(i32);'),
    ("a.dart", "typedef CreateEnvNative = Pointer Function(Int32);"),
    ("a.py", "RELEASE_ENV = CFUNCTYPE(None, c_void_p)"),
    ("a.hs", 'foreign import ccall "dynamic" mkReleaseEnv :: FunPtr F -> F'),
    # The table and its version
    ("a.py", "base = library.OrtGetApiBase()"),
    ("a.c", '#include "own.h"\nvoid* base = dlsym(library, "OrtGetApiBase");'),
    ("a.c", HEADER + "void f() { void** slots = (void**)api; }"),
    ("a.c", HEADER + "void f() { api = OrtGetApiBase()->GetApi(17); }"),
    ("a.rs", "pub const ORT_API_VERSION: u32 = 17;"),
    ("a.go", "package ort\nconst apiVersion = 17"),
]

BYSTANDERS = [
    ("a.h", HEADER + "struct CUDAProviderOptions : Base<OrtCUDAProviderOptionsV2> {};"),
    (
        "a.c",
        HEADER + "void f() { api->Run(session, 0, names, 2); api->CreateStatus(ORT_FAIL, 0); }",
    ),
    ("a.c", HEADER + "void f() { api = OrtGetApiBase()->GetApi(ORT_API_VERSION); }"),
    (
        "a.c",
        HEADER
        + "int f(int t) { switch (t) { case ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT: return 4; } }",
    ),
    ("a.c", '#include "own.h"\nvoid f() { api = OrtGetApiBase()->GetApi(ORT_API_VERSION); }'),
    ("a.cc", HEADER + "auto info = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, 2);"),
    ("a.cc", "namespace onnxruntime { struct OrtApi; int node_index = 2; }"),
    ("a.cc", HEADER + "static_assert(offsetof(OrtApi, CreateEnv) == 24);"),
    ("a.go", f'// {HEADER}import "C"\nfunc f() {{ g(C.ORT_LOGGING_LEVEL_WARNING, 2) }}'),
    ("a.py", "import onnxruntime as ort\no.level = ort.GraphOptimizationLevel.ORT_ENABLE_ALL"),
    ("a.py", "import onnxruntime\nis_tensor = 0\nruns = 10\nsession.run(None, feeds)[2]"),
    ("a.java", "import ai.onnxruntime.*;\nvar s = env.createSession(path, options[2]);"),
    ("a.ts", "// ort\nconst o = {enableProfiling: a, enableMemPattern: b, enableCpuMemArena: c};"),
    ("a.ts", "const api = client.getApi(2);\nconst API_VERSION = 2;"),
    ("a.java", "// onnx.proto\nenum DataType { UNDEFINED(0), FLOAT(1) }"),
    ("a.rs", "enum ErrorCode { Ok, InvalidArgument = 2 }"),
    ("a.h", ARRAY),
]


@pytest.fixture(scope="module")
def history():
    return Project().unmeasured_history


@pytest.fixture
def find(history):
    def run(files, paths=(".",), excludes=(), drafts=None):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(text.encode() if isinstance(text, str) else text)
        return search(paths, history, excludes, drafts)

    return run


def seeds(found):
    return sorted(path for files in found.by_language.values() for path in files.seeds)


def upstream_header(names=None):
    names = names or declarations("1.22.0")["structs"]["OrtApi"]
    members = "".join(
        f"  /** \\brief {name} */\n  ORT_API2_STATUS({name}, int a);\n" for name in names
    )
    return f"#define ORT_API_VERSION 22\nstruct OrtApi {{\n{members}}};\n"


def brief(value):
    return value[-50:]


@pytest.mark.parametrize(("name", "text"), SEEDS, ids=brief)
def test_a_file_that_may_pin_something_is_a_seed(find, name, text):
    assert seeds(find({name: text + "\n"})) == [name]


@pytest.mark.parametrize(("name", "text"), BYSTANDERS, ids=brief)
def test_a_file_that_only_uses_upstreams_names_is_none(find, name, text):
    assert seeds(find({name: text + "\n"})) == []


def test_every_name_of_upstreams_is_known_in_every_letter_case(history):
    from ortgate.bindings.names import words
    from ortgate.bindings.search.seeds import SeedFilter

    sieve = SeedFilter(history)
    names = [*history.enum_of, *(name for table in history.tables.values() for name in table)]
    spellings = {
        spelling
        for name in names
        if len(parts := words(name)) > 1
        for spelling in (name, "_".join(parts), "_".join(parts).upper(), f"k{name}")
    }
    assert not [s for s in spellings if not sieve.is_seed(f"// ort\n{s} = 12\n".encode(), "go")]


def test_a_named_file_is_a_seed_whatever_it_holds(find):
    assert seeds(find({"a.rs": "", "b.rs": ""}, ["a.rs"], excludes=["*.rs"])) == ["a.rs"]


def test_a_file_that_is_reached_twice_is_read_once(find):
    found = find({"a.rs": "const SLOT_RUN: usize = 9;"}, [".", "./a.rs"])
    assert len(seeds(found)) == len(found.order) == 1


def test_a_named_file_loads_no_automaton():
    Path("a.rs").write_text("")
    Path("b.rs").write_text("const BASE: usize = 3;")
    script = (
        "import sys; from ortgate.bindings.search.files import search\n"
        "assert search(['a.rs'], None, []).by_language['rust'].declaring({'BASE'})\n"
        "assert 're2' not in sys.modules"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", script], check=True, env=environment)


def test_upstreams_header_is_known_by_what_it_declares(find):
    names = list(declarations("1.22.0")["structs"]["OrtApi"])
    found = find(
        {
            "renamed.h": '#include "onnxruntime_error_code.h"\n' + upstream_header(),
            "onnxruntime_error_code.h": "enum OrtErrorCode { ORT_OK };",
            "cut/onnxruntime_c_api.h": NOTICE + upstream_header(names[:100]),
            "gap/onnxruntime_c_api.h": NOTICE + upstream_header(names[:5] + names[6:]),
        }
    )
    assert found.upstream_headers == ["renamed.h", "onnxruntime_error_code.h"]
    assert [Path(path).parent.name for path in seeds(found)] == ["cut", "gap"]
    assert found.by_language["c"].declaring({"OrtApi", "ORT_OK"}) == {}


@pytest.mark.parametrize(
    ("text", "is_pin_file"),
    [
        ("[slots.OrtApi]\nRun = 9", True),
        ("slots = { OrtApi = { Run = 9 } }", True),
        ("slots.OrtApi.Run = 9", True),
        ("enums.ORT_OK = 0", True),
        ("[enums]\n# see [1]\nORT_OK = 0", True),
        ("[slots.OrtApi]\nRun = ", True),
        ('description = "slots of OrtApi, and enums"', False),
    ],
)
def test_pin_files_are_known_in_every_spelling(find, text, is_pin_file):
    assert bool(find({"a.toml": text}).pin_files) == is_pin_file


@pytest.mark.parametrize("padding", ["", "// filler\n" * 10_000], ids=["small", "large"])
@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("h", "#define base 3"),
        ("h", "static inline int base(int n)\n{ return n; }"),
        ("h", "typedef void (*base)(int);"),
        ("h", "typedef struct { int a; } base;"),
        ("h", "enum { first, base };"),
        ("rs", "pub const fn base() -> usize { 3 }"),
        ("go", "const (\n\tfirst = iota\n\tbase\n)"),
        ("go", "func (t *Table) base() int { return 3 }"),
        ("py", "base, other = 1, 2"),
        ("py", "base: Final[int] = 3"),
        ("hs", "base :: Int"),
        ("jl", "base(n) = n"),
        ("cs", "    public static int base { get; }"),
        ("java", "  static long base(int n) throws Throwable {"),
        ("php", "<?php define('base', 3);"),
        ("ts", "export default { base: 3 };"),
    ],
)
def test_a_declaration_is_found_once(find, suffix, text, padding):
    files = {f"a.{suffix}": padding + text + "\n", f"b.{suffix}": "use(base, database);\n"}
    [found] = find(files).by_language.values()
    assert list(found.declaring({"base"})) == [f"a.{suffix}"]
    assert list(found.mentioning({"base"})) == [f"b.{suffix}"]
    assert found.declaring({"base"}) == found.mentioning({"base", "data"}) == {}


def test_files_beside_a_named_one_declare_but_are_not_inside(find):
    files = {"a.py": "", "b.py": "BASE = 3", "c.py": "API_VERSION = 17", "d.py": "f(BASE)"}
    found = find(files, ["a.py"]).by_language["python"]
    assert list(found.versions()) == ["c.py"]
    assert list(found.declaring({"BASE"})) == ["b.py"]
    assert found.mentioning({"BASE"}) == {}
    assert [found.is_inside(name) for name in ("a.py", "b.py")] == [True, False]


def test_ignored_files_are_never_handed_out(find):
    files = {".gitignore": "a.py", "a.py": "SLOT_RUN = 9", "b.py": "BASE = 3", "c.py": ""}
    found = find(files, excludes=["b.py"])
    assert seeds(found) == []
    assert found.by_language["python"].declaring({"BASE", "SLOT_RUN"}) == {}


@pytest.mark.parametrize(
    "pattern", ["*.py", "/src/", "s?c", "[r-t]rc/**", "**/a.py", "src/a.py  ", r"\a.py", "*"]
)
def test_a_pattern_that_matches_is_never_skipped(pattern):
    check = folders.ignore_patterns(".", [pattern, "other", "!kept.py"])
    assert check(os.path.abspath("src/a.py"))
    assert not check(os.path.abspath("src/kept.py"))


def test_a_draft_stands_in_for_its_file(find):
    drafts = {"a.py": b"SLOT_RUN = 9", "b.py": b"BASE = 4"}
    found = find({"a.py": "SLOT_RUN = 10", "b.py": "BASE = 3"}, drafts=drafts).by_language["python"]
    assert found.seeds | found.declaring({"BASE"}) == drafts


def test_utf16_is_a_seed_so_that_it_is_refused_by_name(find):
    assert seeds(find({"a.cs": "const int SlotRun = 9;".encode("utf-16")})) == ["a.cs"]


@pytest.mark.parametrize(("path", "said"), [("a.txt", "in no language"), ("b.rs", "cannot read")])
def test_a_named_file_that_cannot_be_read_is_refused(find, path, said):
    with pytest.raises(CannotCheck, match=said):
        find({"a.txt": ""}, [path])


def test_only_numbers_are_left_out_of_a_large_file():
    code = sniffing.code_of(f"int a;\n{ARRAY}int b;\n{ARRAY}int c;\n".encode())
    assert len(code) < len(ARRAY) // 20
    assert all(line in code for line in (b"int a;", b"int b;", b"int c;"))


@pytest.mark.parametrize(
    ("text", "includes"),
    [
        ("#  include <onnxruntime/core/session/onnxruntime_cxx_api.h>", True),
        ('// #include "onnxruntime_c_api.h"\nimport "C"', True),
        ('const c = @cImport(@cInclude("onnxruntime_c_api.h"));', True),
        ("// Copied from onnxruntime_c_api.h", False),
        ('#include "my_onnxruntime_c_api.h"', False),
    ],
)
def test_the_real_header_is_known_where_it_is_included(text, includes):
    assert sniffing.includes_real_header(text.encode()) == includes


@pytest.mark.parametrize(
    ("call", "declared"),
    [
        ('api->CreateEnv((OrtLoggingLevel)QUIET, "id", env)', "#define QUIET 7"),
        ('api->CreateEnv(Error, "id", env)', "enum Noise { Verbose, Info, Error, Warning };"),
        ("api->CreateCpuMemoryInfo(OrtArenaAllocator, kPinned, info)", "const int kPinned = 7;"),
        ("return api->GetErrorCode(status) == kNoSuchFile", "enum { kNoSuchFile = 2 };"),
    ],
)
def test_an_own_enum_is_found_in_code_that_uses_upstreams_header(ortgate, call, declared):
    Path("own.h").write_text(declared + "\n")
    Path("main.c").write_text(f'{HEADER}#include "own.h"\nint f(const OrtApi *api) {{ {call}; }}\n')
    found = ortgate("verify", "--format", "json").brief()
    assert found == ortgate("verify", "--format", "json", ORTGATE_READ_ALL="1").brief()
    assert found[0][0] == "wrong-enum"
