"""`verify` on source, against Python's own start-up: whole tables, a huge file and a large tree."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import IMPORT_CLICK, ORTGATE, Case
from ortgate.abi.ctype import prototype
from tests.support.headers import declarations

RELEASE = "1.29.0"
JEXTRACT_BYTES = 1_640_000
UNRELATED_FILES = 10_000

_SUFFIXES = ("py", "rs", "go", "java", "ts")
# By C type: how Rust, C# and jextract spell it. Any other is an enum or an int.
_POINTER = ("*mut c_void", "IntPtr", "C_POINTER")
_TYPES = {
    "void": ("()", "void", ""),
    "bool": ("bool", "bool", "C_BOOL"),
    "float": ("f32", "float", "C_FLOAT"),
    "size_t": ("usize", "UIntPtr", "C_LONG"),
    "int64_t": ("i64", "long", "C_LONG"),
    "uint64_t": ("u64", "ulong", "C_LONG"),
}


def cases(folder: Path) -> Iterator[Case]:
    def case(title: str, path: str, goal: float | None) -> Case:
        return Case(
            f"verify, {title}", [[ORTGATE, "verify", path]], "import click", IMPORT_CLICK, goal
        )

    members = list(declarations(RELEASE)["structs"]["OrtApi"])
    sources = {
        "slots.py": "\n".join(f"SLOT_{name} = {slot}" for slot, name in enumerate(members)),
        "api.go": "package ort\ntype OrtApi struct {\n"
        + " uintptr\n".join(members)
        + " uintptr\n}",
        "api.rs": _rust(),
        "Api.cs": _csharp(),
    }
    for name, text in sources.items():
        (folder / name).write_text(text + "\n")
        yield case(f"{len(members)} slots in {name}", name, 4)
    (folder / "jextract").mkdir()
    (folder / "jextract/OrtApi.java").write_text(_jextract())
    yield case("1.6 MB from jextract", "jextract/OrtApi.java", 8)
    for files, goal in ((UNRELATED_FILES // 10, None), (UNRELATED_FILES, 20)):
        write_tree(folder / f"tree{files}", files, sources["slots.py"])
        yield case(f"a tree of {files:,} files", f"tree{files}", goal)


def _signatures(language: int) -> Iterator[tuple[str, str, list[str]]]:
    whole = declarations(RELEASE)

    def spelled(ctype: str) -> str:
        ctype = whole["typedefs"].get(ctype, ctype).removeprefix("const ")
        is_pointer = "*" in ctype
        return (_POINTER if is_pointer else _TYPES.get(ctype, ("i32", "int", "C_INT")))[language]

    for name, declared in whole["structs"]["OrtApi"].items():
        function = prototype(whole["typedefs"].get(declared, declared))
        assert function is not None
        yield name, spelled(function.result), [spelled(p.ctype) for p in function.parameters]


def _rust() -> str:
    fields = [
        f'    pub {name}: unsafe extern "system" fn({", ".join(parameters)}) -> {result},'
        for name, result, parameters in _signatures(0)
    ]
    return "\n".join(["#[repr(C)]", "pub struct OrtApi {", *fields, "}"])


def _csharp() -> str:
    fields = [
        f"    public delegate* unmanaged<{', '.join([*parameters, result])}> {name};"
        for name, result, parameters in _signatures(1)
    ]
    return "\n".join(["public unsafe struct OrtApi {", *fields, "}"])


def _jextract() -> str:
    """As in jextract's output, nearly all the bytes are accessors."""
    signatures = list(_signatures(2))
    accessor = "        static long get(MemorySegment s) { return s.get(LAYOUT, OFFSET); }\n"
    filler = accessor * (JEXTRACT_BYTES // len(signatures) // len(accessor) - 3)
    layout = ",\n".join(f'        h.C_POINTER.withName("{name}")' for name, _, _ in signatures)
    classes = [
        f"    public static class {name} {{\n        static final FunctionDescriptor $DESC = "
        f"FunctionDescriptor.{'of' if result else 'ofVoid'}"
        f"({', '.join(f'h.{kind}' for kind in [result, *parameters] if kind)});\n{filler}    }}\n"
        for name, result, parameters in signatures
    ]
    return (
        "public class OrtApi {\n    static final GroupLayout $LAYOUT = MemoryLayout.structLayout(\n"
        f'{layout}\n    ).withName("OrtApi");\n'
        "    public static final GroupLayout layout() { return $LAYOUT; }\n"
        f"{''.join(classes)}}}\n"
    )


def write_tree(top: Path, files: int, binding: str) -> None:
    """Sources of about 4 KB in five languages, a .gitignore, and one binding among them."""
    body = "// Sort the report, then export it to the support port.\nint import_count = 12;\n" * 50
    for number in range(files):
        path = top / f"p{number // 500}/m{number // 25}/f{number}.{_SUFFIXES[number % 5]}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(body)
    (top / ".gitignore").write_text("build/\n*.o\n/dist\n**/generated/*.tmp\n")
    (top / "slots.py").write_text(binding)
