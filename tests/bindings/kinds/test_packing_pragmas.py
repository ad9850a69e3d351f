"""Packing that C asks for by an operator, a macro or a header. clang says what each form does."""

import subprocess

import pytest

from tests.support.tools import program

STRUCT = "struct OrtAllocator { unsigned version; void *Alloc, *Free, *Info; }"
PUSH, POP = '_Pragma("pack(push, 1)")', '_Pragma("pack(pop)")'
FORMS = {
    "operator": '_Pragma("pack(«8|4»)")\n@;',
    "operator, popped": f"{PUSH} «{POP}|» @;",
    "Microsoft's": "__pragma(pack(push, «8|1»)) @; __pragma(pack(pop))",
    "popped by a directive": f"{PUSH}\n«#pragma pack(pop)|»\n@;",
    "in a comment": f"«// |»{PUSH}\n@;",
    "in a dead branch": f"#if «0|1»\n{PUSH}\n#endif\n@;",
    "in a branch for others": f"#if __SIZEOF_POINTER__ == «4|8»\n{PUSH}\n#endif\n@;",
    "macro": f"#define BEGIN {PUSH}\n#define END {POP}\nBEGIN «END|»\n@;\nEND",
    "macro, not used": f"#define BEGIN {PUSH}\n«|BEGIN»\n@;",
    "macro for others": f"#if __SIZEOF_POINTER__ == «4|8»\n#define BEGIN {PUSH}\n#else\n"
    "#define BEGIN\n#endif\nBEGIN\n@;",
    "quoting": "#define DO(x) _Pragma(#x)\n#define PACK(n) DO(pack(push, n))\nPACK(«8|2»)\n@;",
    "around a struct": "#define PACK(...) __pragma(pack(push, «8|1»)) __VA_ARGS__ "
    "; __pragma(pack(pop))\nPACK(@)",
    "around another": "#define PACK(d) __pragma(pack(push, 1)) d; «__pragma(pack(pop))|»\n"
    "PACK(struct A { char a; })\n@;",
    "attribute macro": "#define PACKED __attribute__((packed))\n@ «|PACKED»;",
    "attribute of another": "#define PACKED __attribute__((packed))\n"
    "struct PACKED A { char a; };\n@ «|PACKED»;",
    "attribute around": "#define PACK(...) __VA_ARGS__ __attribute__((packed))\n«@|PACK(@)»;",
    "size in a macro": "#define SIZE «8|4»\n#pragma pack(push, SIZE)\n@;",
    "label": "#pragma pack(push, a, 1)\n#pragma pack(push, b, 2)\n#pragma pack(pop, «a|b»)\n@;",
    "after a typedef's name": "typedef @ «A __attribute__((packed))|__attribute__((packed)) A»;",
    "header": "#include <pshpack1.h>\n«#include <poppack.h>|»\n@;",
    "other pragmas": '#define QUIET _Pragma("GCC diagnostic push")\nQUIET\n«|#pragma pack(1)»\n@;',
}

UNKNOWN = {
    "before": "PACK_BEGIN\n@;\nPACK_END\n",
    "in the head": STRUCT.replace("struct", "struct MY_PACKED") + ";",
    "after": "typedef @ MY_PACKED OrtAllocator;",
    "around": "PACK(@);",
    "aligned field": STRUCT.replace("void", "_Alignas(16) void") + ";",
}


def source(kind):
    return FORMS[kind].replace("@", STRUCT)


@pytest.mark.parametrize("kind", FORMS)
def test_a_form(tells_apart, kind):
    tells_apart("ort.c", "any", f"$READ\n{source(kind)}")


@pytest.mark.parametrize(
    "head",
    ["EXTERN_C_BEGIN\n// The table.\ntypedef struct", "BEGIN_DECLS struct", "struct VISIBLE"],
)
def test_a_macro_from_another_file_hides_no_mirror(tells_apart, head):
    fields = "void *CreateStatus, *GetErrorCode, «*GetErrorMessage,|» *CreateEnv;"
    tells_apart("ort.c", "GetErrorMessage", f"$READ\n{head} OrtApi {{ {fields} }} api_type;")


@pytest.mark.parametrize("kind", UNKNOWN)
def test_what_the_file_does_not_tell_is_admitted(binding, kind):
    text = '#include "packing.h"\n$READ\n' + UNKNOWN[kind].replace("@", STRUCT)
    outcome = binding("ort.c", text).verify()
    assert (outcome.code, outcome.json["checked"]["unchecked"]) == (0, 1)


@pytest.mark.parametrize("kind", FORMS)
def test_clang_agrees(binding, tmp_path, kind):
    (tmp_path / "pshpack1.h").write_text("#pragma pack(push, 1)\n")
    (tmp_path / "poppack.h").write_text("#pragma pack(pop)\n")
    command = [program("clang"), "-w", "-fms-extensions", "-fsyntax-only", "-I.", "ort.c"]
    for wrong in (False, True):
        check = f'_Static_assert((sizeof(struct OrtAllocator) != 32) == {int(wrong)}, "");'
        binding("ort.c", f"{source(kind)}\n{check}", wrong)
        subprocess.run(command, check=True)
