import subprocess
from pathlib import Path

import pytest

from ortgate.errors import CannotCheck
from ortgate.jni.native.includes import Includes
from ortgate.jni.native.preprocess import preprocess
from ortgate.preprocessor.tokens import lex, texts_of
from tests.support.tools import program


def tokens(text):
    Path("a.c").write_text(text)
    includes = Includes(["a.c"])
    return next(preprocess(includes, [includes.file("a.c")])).tokens


@pytest.mark.parametrize(
    "text",
    [
        "#define P a_b\n#define J(x, y) x##y\n#define K(x, y) J(x, y)\n"
        "J(P, c) K(P, _1c) J(, z) J(z, )",
        '#define S(x) #x\n#define T(x) S(x)\n#define C a/b/C$D\nS(C) T(C) S((IJ)V) S("q")',
        "#define F(a, ...) g(a, ##__VA_ARGS__)\nF(1) F(1, 2, (3, 4))",
        "#define F(a, rest...) g(a, rest)\n#define G(...) h(0 __VA_OPT__(,) __VA_ARGS__)\n"
        "F(1, 2, 3) G() G(1)",
        "#define a b\n#define b a\n#define f(x) x f\na b f(1)(2) f",
        "#define G F\n#define F(x) [x]\n#define E()\nG(1) G\n(F(2)) E() F(E())",
        "#define LIST(X) X(a) X(b)\n#define D(n) int n;\nLIST(D)\n#undef D\n"
        "#define D(n) #n,\nLIST(D)",
        '#define L 1 /* one\n two */ + \\\n 2 // three\nL "/* kept */ // too" \'"\' "a\\\nb"',
        "#define V 3\n#if V * 2 > 5 && !defined(V) || 010 == 8\nyes\n#elif 1\nno\n#endif\n"
        "#if 0\nit's\n#endif",
        "#ifndef H\n#define H\n#ifdef H\nyes\n#else\nno\n#endif\n#endif",
    ],
)
def test_agrees_with_the_compiler(text):
    ours = texts_of(tokens(text))
    command = [program("cc"), "-E", "-P", "-w", "a.c"]
    assert ours == list(lex(subprocess.check_output(command, text=True)))


def test_a_raw_string_is_read_as_a_plain_one():
    found = tokens('#define S R"((I)V)"\nS R"x(a\n#if "b")x" c')
    assert [(text, line.number) for text, line in found] == [
        ('"(I)V"', 2),
        (r'"a\n#if \"b\""', 2),
        ("c", 3),
    ]


def test_keeps_every_branch_that_a_build_could_take():
    text = "#ifdef A\n#define N 1\na N;\n#elif 0\nb;\n#else\n#define N 2\nc N;\n#endif\nN"
    assert " ".join(texts_of(tokens(text))) == "a 1 ; c 2 ; 2"


def test_a_flagged_macro_is_seen_only_by_flagged_code():
    text = "#ifdef A\n#define N 1\n#endif\nN\n#ifdef A\nN\n#endif"
    assert texts_of(tokens(text)) == ["N", "1"]


def test_lines_survive_comments_and_splices():
    found = tokens('/*\n*/ a\n#define M \\\n m\n"x\\\ny" b\nM')
    assert [line.place.line for _, line in found] == [2, 5, 6, 7]


def test_a_macro_bomb_is_refused():
    levels = "".join(f"#define M{n + 1} {f'M{n} ' * 30}\n" for n in range(12))
    with pytest.raises(CannotCheck, match="past the limit"):
        tokens(f"#define M0 {'x ' * 500}\n{levels}M12")


def test_directives_do_not_renew_the_limit(monkeypatch):
    monkeypatch.setattr("ortgate.jni.native.preprocess.MAX_EXPANDED_TOKENS", 100)
    with pytest.raises(CannotCheck, match="past the limit"):
        tokens("#define M a b c\n" + "M\n#undef N\n" * 30)


@pytest.mark.parametrize("text", ["#if A\n", "#endif\n", "#else\n"])
def test_an_unmatched_conditional_is_refused(text):
    with pytest.raises(CannotCheck, match=r"a\.c:1: .* has no partner"):
        tokens(text)
