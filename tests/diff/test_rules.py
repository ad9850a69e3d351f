"""Tables of an old declaration, a new one, and the findings."""

import pytest

from tests.support.tools import cross_compiler

NAMED = """typedef struct OrtA OrtA; typedef struct OrtB OrtB; typedef OrtA* OrtAPtr;
typedef enum OrtE { E0 } OrtE; typedef enum OrtF { F0 } OrtF; typedef void (*OrtFn)(int);
"""


def described(outcome):
    return [f"{each['severity']} {each['rule']} {each['subject']}" for each in outcome.findings()]


@pytest.mark.parametrize(
    ("old", "new", "severity"),
    [
        ("int* a", "int64_t* a", "error"),
        ("int* a", "float* a", "error"),
        ("int* a", "int** a", "error"),
        ("OrtA* a", "OrtB* a", "error"),
        ("OrtA* a", "void* a", "error"),
        ("OrtE a", "OrtF a", "error"),
        ("int64_t a", "double a", "error"),
        ("void* a", "size_t a", "error"),
        ("int a", "int a, ...", "error"),
        ("OrtFn a", "void (*a)(int64_t)", "error"),
        ("int (*a)(int*)", "int (*a)(short*)", "error"),
        ("int a", "unsigned a", "warning"),
        ("int a", "OrtE a", "warning"),
        ("int64_t* a", "uint64_t* a", "warning"),
        ("OrtA* a", "const struct OrtA* const b", None),
        ("const char** a", "const char* const a[]", None),
        ("OrtA** a", "OrtAPtr* a", None),
        ("int a", "int32_t a", None),
        ("OrtFn a", "void (*a)(const int b)", None),
        ("", "void", None),
    ],
)
def test_parameters(diff_texts, old, new, severity):
    outcome = diff_texts(*(f"{NAMED}void OrtCall({listed});" for listed in (old, new)))
    assert [each["severity"] for each in outcome.findings()] == [severity] * bool(severity)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("int a; int b;", "int a; int b; int c;", ["error struct-grew S.c"]),
        ("void* a; int b;", "void* a; int b; int c;", ["error struct-grew S.c"]),
        ("void (*a)(int);", "void (*a)(int); void (*b)(int);", ["error struct-grew S.b"]),
        ("uint32_t version;", "uint32_t version; void* a;", ["note added S.a"]),
        ("int a; void* b;", "int a; int c; void* b;", ["error member-inserted S.c"]),
        ("int a; int b; int c;", "int64_t a; int b; int c;", ["error type-changed S.a"]),
        ("int a; int b;", "int a; int c;", ["warning renamed S.b"]),
        ("int a; int b;", "int a; float c;", ["error member-removed S.b"]),
        ("int a; int b; int c;", "int b; int c; int a;", ["error member-moved S.a"]),
        ("int a; int b; int c;", "int c; int a; int b;", ["error member-moved S.c"]),
        ("char a; int b; void* c;", "void* c; int b; char a;", ["error member-moved S.a"]),
        ("int a; int b; int c; int d;", "int d; int c; int b; int a;", ["error member-moved S.a"]),
        ("char a; int b;", "char a; int b __attribute__((packed));", ["error member-moved S.b"]),
        ("int a;", "int a __attribute__((aligned(16)));", ["error member-moved S"]),
        ("int a; char b; char c;", "char b; int a; char c;", ["error member-moved S.a"]),
        ("char a[2][3];", "char a[3][2];", ["error type-changed S.a"]),
        ("union { int a; } u;", "union { float b; int a; } u;", []),
        ("union { int a; } u;", "union { int a; double b; } u;", ["error member-moved S"]),
        ("struct { int a; int b; } u;", "struct { int b; int a; } u;", ["error type-changed S.u"]),
        (
            "int a; int b; int c;",
            "int x; int a; int y; int c;",
            ["error member-inserted S.x", "warning renamed S.b"],
        ),
    ],
)
def test_fields(diff_texts, old, new, expected):
    assert described(diff_texts(*(f"struct S {{ {body} }};" for body in (old, new)))) == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("A, B, C", "A, X, B, C", ["error enumerator-renumbered X"]),
        ("A, B, C", "A, C", ["error declaration-removed B"]),
        ("A, B, C", "A, B = 5, C", ["error enumerator-renumbered B"]),
        ("A, B, C", "A, X, C", ["warning renamed B"]),
        ("A, B = 9", "A, X, B = 9", ["note added X"]),
        ("A, B = 0", "A", ["warning declaration-removed B"]),
        ("A = 0, B = 1", "B = 1, A = 0", []),
        ("A, B", "B, A", ["error enumerator-renumbered A", "error enumerator-renumbered B"]),
    ],
)
def test_enumerators(diff_texts, old, new, expected):
    assert described(diff_texts(*(f"enum E {{ {body} }};" for body in (old, new)))) == expected


USES = "void OrtOne({0}* a); void OrtTwo({0}* b);"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            "void OrtA(void);",
            "void OrtB(void);",
            ["error declaration-removed OrtA", "note added OrtB"],
        ),
        ("int OrtA(void);", "void OrtA(void);", ["error signature-changed OrtA"]),
        ("struct S { int a; };", "struct S;", ["error declaration-removed S"]),
        ("struct S;", "struct S { int a; };", ["note added S"]),
        ("struct S;", "", ["warning declaration-removed S"]),
        ("struct S { int a; };", "struct T { int a; };", ["warning renamed S"]),
        ("enum E { A };", "enum F { A };", ["warning renamed E"]),
        ("typedef void Fn(int); void OrtA(Fn* a);", "typedef void Fn(int); void OrtA(Fn a);", []),
        (
            "typedef void (*Fn)(int);" + USES.format("Fn"),
            "typedef void (*Fn)(int, int);" + USES.format("Fn"),
            ["error signature-changed Fn"],
        ),
        (
            "typedef struct S S;" + USES.format("S"),
            "typedef struct T T;" + USES.format("T"),
            ["warning renamed S"],
        ),
        (
            "typedef struct S { int a; } S;" + USES.format("S"),
            "typedef struct T { float a; } T;" + USES.format("T"),
            ["error type-changed S.a", "warning renamed S"],
        ),
        (
            "typedef int Id;" + USES.format("Id"),
            "typedef int64_t Key;" + USES.format("Key"),
            ["error type-changed Id", "warning renamed Id"],
        ),
        (
            "struct S { uint32_t version; }; void OrtA(struct S a);",
            "struct S { uint32_t version; void* b; }; void OrtA(struct S a);",
            ["error struct-grew S.b"],
        ),
        (
            "struct T { void (*a)(int); }; const struct T* OrtGet(void);",
            "struct T { void (*a)(int); void (*b)(int); }; const struct T* OrtGet(void);",
            ["note added T.b"],
        ),
    ],
)
def test_declarations(diff_texts, old, new, expected):
    assert described(diff_texts(old, new)) == expected


def test_widths_are_the_targets(diff_texts):
    cross_compiler("linux-aarch64")
    cross_compiler("wasm32")
    texts = "void OrtA(size_t* a);", "void OrtA(uint64_t* a);"
    assert diff_texts(*texts, "--target", "linux-aarch64").brief() == [("type-respelled", "OrtA")]
    assert diff_texts(*texts, "--target", "wasm32").brief() == [("signature-changed", "OrtA")]


def test_each_of_many_insertions_moves_all_that_follow(diff_texts):
    def table(names):
        return f"struct OrtMoreApi {{ {''.join(f'void (*{name})(void);' for name in names)} }};"

    outcome = diff_texts(table("abcdef"), table("aXbcYdeZf"))
    assert [each["message"].partition(", ")[2] for each in outcome.findings()] == [
        "which moves 5 slots (b to f, slots 1 to 5 before)",
        "which moves 3 slots (d to f, slots 3 to 5 before)",
        "which moves 1 slot (f, from slot 5 to 8)",
    ]


@pytest.mark.parametrize(
    "new", ["enum K { A, B = 1LL << 40 }", "enum __attribute__((packed)) K { A }"]
)
def test_an_enum_that_changes_in_width(diff_texts, new):
    outcome = diff_texts(*(f"{enum}; void OrtUse(enum K k);" for enum in ("enum K { A }", new)))
    assert outcome.brief("error") == [("type-changed", "K")]
