"""Every branch that some build can take is checked, each under its own assumptions."""

import pytest

from ortgate.bindings import language_reader
from tests.support.tools import cross_compiler

C_RIGHT, C_EITHER = "#define SLOT_RUN 9\n", "#define SLOT_RUN «9|10»\n"
C_USE = "\nvoid load(void) { void *run = api[SLOT_RUN]; }"
C_BRANCHES = {
    "elif": "#if A\n$R#elif B\n$X#elif C\n$R#else\n$R#endif",
    "elifdef": "#ifdef A\n$R#elifdef B\n$X#else\n$R#endif",
    "nested": "#ifdef A\n#ifndef B\n#if C\n$X#else\n$R#endif\n#else\n$R#endif\n#else\n$R#endif",
    "mixed": "#if defined(A) && !defined(B) && (C || !D)\n$X#else\n$R#endif",
    "valued": "#if MODE == 1\n$R#elif MODE == 2\n$X#else\n$R#endif",
    "cplusplus": "#ifdef __cplusplus\n$X#else\n$R#endif",
    "not_cplusplus": "#ifndef __cplusplus\n$X#else\n$R#endif",
    "standard": "#if __cplusplus >= 201703L\n$R#elif defined(__cplusplus)\n$X#else\n$R#endif",
    "other_system": "#if defined(__FreeBSD__)\n$X#else\n$R#endif",
    "other_unix": "#if defined(__unix__) && !__linux__ && !__APPLE__\n$X#else\n$R#endif",
    "no_known_system": "#if _WIN32\n$R#elif __APPLE__\n$R#elif __linux__\n$R#else\n$X#endif",
    "windows_on_arm": "#if defined(_WIN32) && defined(_M_ARM64)\n$X#else\n$R#endif",
    "mingw": "#if defined(_MSC_VER)\n$R#elif defined(__MINGW32__)\n$X#else\n$R#endif",
    "apple_on_intel": "#if defined(__APPLE__) && defined(__x86_64__)\n$X#else\n$R#endif",
    "ios": "#ifdef __APPLE__\n#if TARGET_OS_OSX\n$R#else\n$X#endif\n#else\n$R#endif",
    "in_comment": "/*\n#if 0\n*/\n$X/*\n#endif\n*/",
    "in_line_comment": "// #if 0\n$X// #endif",
    "in_continued_comment": "// off: \\\n#if 0\n$X// \\\n#endif",
    "in_string": 'const char *a = "\\\n#if 0";\n$Xconst char *b = "\\\n#endif";',
    "after_comment": "/* old */ #if 0\n#define SLOT_RUN 1\n/* new */ #else\n$X#endif",
    "never": "#if 0\n#define SLOT_RUN 1\n#elif A && !A\n#define SLOT_RUN 2\n#else\n$X#endif",
}
CFGS = [
    'all(feature = "a", not(feature = "b"))',
    'target_env = "musl"',
    'all(windows, target_env = "gnu")',
    'all(windows, not(target_env = "msvc"))',
    'all(windows, target_arch = "aarch64")',
    'target_os = "freebsd"',
    'all(unix, not(target_os = "linux"), not(target_os = "macos"))',
    'all(target_vendor = "apple", not(target_os = "macos"))',
    'all(target_arch = "riscv64", target_pointer_width = "64")',
    'target_endian = "big"',
    'target_novelty = "x"',
    'all(target_feature = "avx", target_feature = "fma")',
    'all(target_has_atomic = "8", target_has_atomic = "64")',
]
GO_TAGS = ["cuda && !static", "freebsd", "windows && arm64", "darwin && amd64", "unix && !linux"]
RUST_USE = "\nunsafe fn load() { let run = *api().add(SLOT_RUN); }"
SLOTS = {
    "cfg_if.rs": """$OPEN
        cfg_if::cfg_if! {
            if #[cfg(feature = "a")] { const SLOT_RUN: usize = 9; }
            else if #[cfg(target_env = "musl")] { const SLOT_RUN: usize = «9|10»; }
            else { const SLOT_RUN: usize = 9; }
        }"""
    + RUST_USE,
    "cfg_attr.rs": """$OPEN
        #[cfg_attr(feature = "a", cfg(feature = "b"))] const SLOT_RUN: usize = «9|10»;
        #[cfg(all(feature = "a", not(feature = "b")))] const SLOT_RUN: usize = 9;"""
    + RUST_USE,
    "in_comment.rs": "$OPEN\n// #[cfg(any())]\nconst SLOT_RUN: usize = «9|10»;" + RUST_USE,
    "elif.cs": """class Ort { $OPEN
        #if NET8_0_OR_GREATER
        const int SlotRun = 9;
        #elif UNITY_IOS && !UNITY_EDITOR
        const int SlotRun = «9|10»;
        #else
        const int SlotRun = 9;
        #endif
        static IntPtr run = Marshal.ReadIntPtr(api, SlotRun * IntPtr.Size); }""",
    "in_string.cs": """class Ort { $OPEN
        const string Before = @"
        #if false
        ";
        const int SlotRun = «9|10»;
        const string After = @"
        #endif
        "; }""",
    "Cpp.hs": "$OPEN\nslotRun :: Int\n#if defined(mingw32_HOST_OS)\nslotRun = 9\n"
    "#elif MIN_VERSION_base(4,18,0) && !defined(OLD)\n"
    "slotRun = «9|10»\n#else\nslotRun = 9\n#endif",
    "in_comment.go": """$OPEN
        /*
        //go:build ignore
        */
        const slotRun = «9|10»""",
}
# Run is 72 bytes into the table where pointers have 8 bytes, and 36 where they have 4.
POINTER_TESTS = {
    "limit.c": "#if UINTPTR_MAX == 0xFFFFFFFF\n#define OFFSET_RUN $4\n#else\n#define OFFSET_RUN $8"
    "\n#endif\nvoid load(void) { void *run = *(void **)((char *)api + OFFSET_RUN); }",
    "model.c": "#if defined(_WIN64) || defined(__LP64__)\n#define OFFSET_RUN $8\n#else\n"
    "#define OFFSET_RUN $4\n#endif\n"
    "void f(void) { void *run = *(void **)((char *)api + OFFSET_RUN); }",
    "sizeof.cpp": "constexpr int kRunOffset = sizeof(void *) == 8 ? $8 : $4;\n"
    "void Load() { auto run = *(void **)((char *)api + kRunOffset); }",
    "width.rs": '#[cfg(target_pointer_width = "64")] const RUN_OFFSET: usize = $8;\n'
    '#[cfg(target_pointer_width = "32")] const RUN_OFFSET: usize = $4;\n'
    "unsafe fn load() { let run = *api().byte_add(RUN_OFFSET); }",
    "size_of.rs": "const RUN_OFFSET: usize = if size_of::<usize>() == 8 { $8 } else { $4 };\n"
    "unsafe fn load() { let run = *api().byte_add(RUN_OFFSET); }",
    "sizeof.py": "RUN_OFFSET = $8 if sizeof(c_void_p) == 8 else $4",
    "maxsize.py": "import sys\nif sys.maxsize > 2**32:\n RUN_OFFSET = $8\nelse:\n RUN_OFFSET = $4",
    "calcsize.py": 'import struct\nRUN_OFFSET = $4 if struct.calcsize("P") == 4 else $8',
    "size.cs": "static IntPtr run = Marshal.ReadIntPtr(api, IntPtr.Size == 8 ? $8 : $4);",
    "process.cs": "static IntPtr run = Marshal.ReadIntPtr(api, "
    "Environment.Is64BitProcess ? $8 : $4);",
    "size.java": "static MemorySegment run = api.get(ADDRESS, ADDRESS.byteSize() == 8 ? $8 : $4);",
    "size.kt": "val run = api.getPointer(if (Native.POINTER_SIZE == 8) $8 else $4)",
    "size.go": "func load() { if unsafe.Sizeof(uintptr(0)) == 8 {\n"
    "run = *(*uintptr)(unsafe.Add(unsafe.Pointer(api), $8)) } else {\n"
    "run = *(*uintptr)(unsafe.Add(unsafe.Pointer(api), $4)) } }",
    "size.zig": "const run_offset = if (@sizeOf(usize) == 8) $8 else $4;",
    "size.dart": "final runOffset = sizeOf<IntPtr>() == 8 ? $8 : $4;",
    "size.rb": "run = api.get_pointer(FFI::Pointer.size == 8 ? $8 : $4)",
    "size.jl": "const RUN_OFFSET = Sys.WORD_SIZE == 64 ? $8 : $4",
    "size.php": "const RUN_OFFSET = PHP_INT_SIZE === 8 ? $8 : $4;",
}
OTHER_PINS = {
    ("field.c", "any"): """
        struct OrtApi { void *CreateStatus, *GetErrorCode, *GetErrorMessage;
        #if defined(A) && !defined(B)
            «|void *extra;»
        #endif
            void *CreateEnv, *CreateEnvWithCustomLogger; };""",
    ("dropped_field.rs", "any"): """
        #[repr(C)] struct OrtApi { CreateStatus: usize, GetErrorCode: usize, GetErrorMessage: usize,
            «|#[cfg(any(feature = "a", not(feature = "b")))]» CreateEnv: usize,
            CreateEnvWithCustomLogger: usize, EnableTelemetryEvents: usize }""",
    ("one_processor.rs", "any"): """
        #[repr(C)] struct OrtApi { CreateStatus: usize, GetErrorCode: usize, GetErrorMessage: usize,
            #[cfg(«any(unix, windows)|not(target_arch = "wasm32")»)] CreateEnv: usize,
            CreateEnvWithCustomLogger: usize, EnableTelemetryEvents: usize }""",
    ("two_fields.rs", "any"): """
        #[repr(C)] struct OrtApi { CreateStatus: usize, GetErrorCode: usize, GetErrorMessage: usize,
            #[cfg(feature = "a")] CreateEnv: usize,
            #[cfg(«not(feature = "a")|not(feature = "b")»)] _unused: usize,
            CreateEnvWithCustomLogger: usize, EnableTelemetryEvents: usize }""",
    ("field_by_system.rs", "any"): """
        #[repr(C)] struct OrtApi { CreateStatus: usize, GetErrorCode: usize, GetErrorMessage: usize,
            #[cfg(target_os = "linux")] CreateEnv: usize,
            #[cfg(target_os = "freebsd")] _other: [usize; «1|2»],
            #[cfg(not(any(target_os = "linux", target_os = "freebsd")))] _rest: usize,
            CreateEnvWithCustomLogger: usize, EnableTelemetryEvents: usize }""",
    ("enum.c", "ORT_LOGGING_LEVEL_ERROR"): """$READ
        #if A
        #elif B && !C
        enum { ORT_LOGGING_LEVEL_ERROR = «3|4» };
        #endif""",
    ("signature.rs", "ReleaseEnv"): """$READ
        #[cfg(all(target_env = "musl", not(feature = "a")))]
        type ReleaseEnvFn = unsafe extern "C" fn(*mut c_void«|, i32»);
        #[cfg(not(all(target_env = "musl", not(feature = "a"))))]
        type ReleaseEnvFn = unsafe extern "C" fn(*mut c_void);
        unsafe fn load() { let release_env: ReleaseEnvFn = transmute(*api().add(92)); }""",
    ("version.c", "RunAsync"): """
        extern void **OrtGetApiBase(void);
        #if A
        #define WANTED 17
        #elif B
        #define WANTED «16|15»
        #else
        #define WANTED 18
        #endif
        void load(void) {
            void **api = ((void **(*)(unsigned))*OrtGetApiBase())(WANTED);
            void *run_async = api[260];
        }""",
}
C_BODY = "OrtAllocator { uint32_t version; void *Alloc, *Free, *Info; }"
RUST_BODY = "struct OrtAllocator { version: u32, Alloc: usize, Free: usize, Info: usize }"
PACKINGS = {
    "pragma.c": f"#pragma pack(«8|4»)\nstruct {C_BODY};",
    "popped.c": f"#pragma pack(push, 1)\n«#pragma pack(pop)|»\nstruct {C_BODY};",
    "restored.c": f"#pragma pack(«8|2»)\n#pragma pack(push, 8)\n#pragma pack(pop)\n"
    f"struct {C_BODY};",
    "reset.c": f"#pragma pack(1)\n«#pragma pack()|»\nstruct {C_BODY};",
    "comment.c": f"«// |»#pragma pack(1)\nstruct {C_BODY};",
    "never.c": f"#if «0|1»\n#pragma pack(1)\n#endif\nstruct {C_BODY};",
    "branches.c": f"#if A\n#pragma pack(«8|1»)\n#else\n#pragma pack(8)\n#endif\nstruct {C_BODY};",
    "narrow.c": f"#if __SIZEOF_POINTER__ == «4|8»\n#pragma pack(4)\n#endif\nstruct {C_BODY};",
    "narrow.rs": '#[cfg_attr(target_pointer_width = "«32|64»", repr(packed(4)))] #[repr(C)]'
    + RUST_BODY,
    "before.c": f"struct «|__attribute__((packed))» {C_BODY};",
    "after.c": f"typedef struct {C_BODY} «|__attribute__((__packed__))» OrtAllocator;",
    "packed.rs": f"#[repr(C«|, packed»)] {RUST_BODY}",
    "packed_to.rs": f"#[repr(C)] #[repr(packed(«8|4»))] {RUST_BODY}",
    "cfg_attr.rs": f'#[repr(C)] #[cfg_attr(feature = "a", repr(packed(«8|4»)))] {RUST_BODY}',
    "pack.cs": "[StructLayout(LayoutKind.Sequential, Pack = «8|4»)]\n"
    "struct OrtAllocator { uint version; IntPtr Alloc; IntPtr Free; IntPtr Info; }",
    "pack.py": "class OrtAllocator(Structure):\n _pack_ = «8|1»\n"
    " _fields_ = [('version', c_uint32),"
    " ('Alloc', c_void_p), ('Free', c_void_p), ('Info', c_void_p)]",
}


@pytest.mark.parametrize("suffix", [".c", ".cpp"])
@pytest.mark.parametrize("kind", C_BRANCHES)
def test_a_branch_of_the_preprocessor(tells_apart, kind, suffix):
    if kind == "no_known_system":
        cross_compiler("wasm32")
    source = C_BRANCHES[kind].replace("$R", C_RIGHT).replace("$X", C_EITHER)
    tells_apart(f"ort{suffix}", "Run", f"$OPEN\n{source}{C_USE}")


@pytest.mark.parametrize("cfg", CFGS)
def test_a_cfg(tells_apart, cfg):
    source = f"""$OPEN
        #[cfg({cfg})] const SLOT_RUN: usize = «9|10»;
        #[cfg(not({cfg}))] const SLOT_RUN: usize = 9;"""
    tells_apart("ort.rs", "Run", source + RUST_USE)


@pytest.mark.parametrize("tags", GO_TAGS)
def test_a_build_tag(tells_apart, tags):
    source = (
        "$OPEN\nfunc load() { run = api[slotRun] }\n"
        f"--- one.go\n//go:build {tags}\n\npackage ort\nconst slotRun = «9|10»\n"
        f"--- other.go\n//go:build !({tags})\n\npackage ort\nconst slotRun = 9\n"
    )
    tells_apart("ort.go", "Run", source)


@pytest.mark.parametrize("name", SLOTS)
def test_a_slot_under_a_condition(tells_apart, name):
    tells_apart(name, "Run", SLOTS[name])


@pytest.mark.parametrize(("wide", "narrow"), [("«72|80»", "36"), ("72", "«36|40»")])
@pytest.mark.parametrize("name", POINTER_TESTS)
def test_a_test_of_the_pointer_size(tells_apart, name, wide, narrow):
    source = "$OPEN\n" + POINTER_TESTS[name].replace("$8", wide).replace("$4", narrow)
    if name.endswith((".cs", ".java")):
        source = f"class Ort {{ {source} }}"
    tells_apart(name, "Run", source)


@pytest.mark.parametrize(("name", "subject"), OTHER_PINS)
def test_other_pins_under_a_condition(tells_apart, name, subject):
    if "wasm32" in OTHER_PINS[name, subject]:
        cross_compiler("wasm32")
    tells_apart(name, subject, OTHER_PINS[name, subject])


@pytest.mark.parametrize("name", PACKINGS)
def test_packing(tells_apart, name):
    opening = "" if name.endswith(".cs") else "$READ\n"
    tells_apart(name, "any", opening + PACKINGS[name])


@pytest.mark.parametrize("count", [4, 16])
def test_builds_grow_with_the_conditions_and_not_their_combinations(passes, monkeypatch, count):
    builds, account = set(), language_reader.account

    def counted(reading, *rest):
        builds.add(reading.build)
        return account(reading, *rest)

    monkeypatch.setattr(language_reader, "account", counted)
    blocks = (
        f"#if A{n} && !B{n}\nvoid a{n}(void) {{ void *run = api[9]; }}\n"
        f"#elif B{n}\nvoid b{n}(void) {{ void *create_env = api[3]; }}\n#endif\n"
        for n in range(count)
    )
    passes("ort.c", "$OPEN\n" + "".join(blocks))
    assert 1 < len(builds) <= 2 * count + 2
