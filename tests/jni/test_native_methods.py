"""Implementations, linkage, signatures and RegisterNatives, from source."""

import pytest

SIGNATURE, EXTRA = "wrong-native-signature", "extra-parameter"


def java(*methods):
    return {"p/A.java": f"package p; class A {{ {' '.join(f'native {m};' for m in methods)} }}"}


def verdicts(result):
    return [(each["case"] or each["rule"], each["severity"]) for each in result.findings()]


@pytest.mark.parametrize(
    ("method", "function", "expected"),
    [
        ("void f(long a)", "void F(JNIEnv*, jobject, const long long a) {}", None),
        (
            "void f(long a)",
            "typedef jlong H; API void F(JNIEnv* e, jobject UNUSED(o), H a) {}",
            None,
        ),
        (
            "static int f(int[][] a)",
            "auto F(JNIEnv* e, jobject c, jobjectArray a) -> jint {}",
            None,
        ),
        ("void f(Object a, boolean b)", "void F(JNIEnv* e, jobject o, jstring a, bool b) {}", None),
        ("void f(long a)", "void F(JNIEnv* e, jobject o, jint a) {}", (SIGNATURE, "error")),
        ("void f(boolean a)", "void F(JNIEnv* e, jobject o, jint a) {}", (SIGNATURE, "error")),
        ("void f(long[] a)", "void F(JNIEnv* e, jobject o, jintArray a) {}", (SIGNATURE, "error")),
        (
            "void f(int[] a)",
            "void F(JNIEnv* e, jobject o, jobjectArray a) {}",
            (SIGNATURE, "error"),
        ),
        ("void f(A a)", "void F(JNIEnv* e, jobject o, jstring a) {}", (SIGNATURE, "error")),
        (
            "void f(String a)",
            "void F(JNIEnv* e, jobject o, const char* a) {}",
            (SIGNATURE, "error"),
        ),
        ("void f(String a)", "void F(JNIEnv* e, jstring a) {}", (SIGNATURE, "error")),
        ("void f(int a, int b)", "void F(JNIEnv* e, jobject o, jint a) {}", (SIGNATURE, "error")),
        ("void f(int a)", "void F(jint a) {}", (SIGNATURE, "error")),
        ("int f()", "void F(JNIEnv* e, jobject o) {}", (SIGNATURE, "error")),
        (
            "A f()",
            "jstring F(JNIEnv* e, jobject o) { return e->NewStringUTF(s); }",
            (SIGNATURE, "error"),
        ),
        (
            "A f()",
            "jstring F(JNIEnv* e, jobject o) { return e->NewObject(c, m); }",
            ("loose-result", "warning"),
        ),
        ("void f()", "jint F(JNIEnv* e, jobject o) {}", ("loose-result", "warning")),
        ("void f()", "void F(JNIEnv* e, jclass o) {}", ("loose-receiver", "warning")),
        ("void f()", "void F(JNIEnv* e) {}", ("loose-receiver", "warning")),
        (
            "void f(long a)",
            "void F(JNIEnv* e, jobject o, long a) {}",
            ("unportable-type", "warning"),
        ),
        (
            "void f()",
            "void F(JNIEnv* e, jobject o, jlong h) { /* h */ (void) h; s.h = 1; }",
            (EXTRA, "warning"),
        ),
        ("void f()", "void F(JNIEnv* e, jobject o, jlong h) { use(h); }", (SIGNATURE, "error")),
        ("@CriticalNative static int f(int a)", "jint F(jint a) {}", None),
    ],
)
def test_signatures(jni, method, function, expected, request):
    if "jstring" in function:
        request.getfixturevalue("jdk")
    result = jni({**java(method), "a.cc": f'#define F Java_p_A_f\nextern "C" {{ {function} }}'})
    assert verdicts(result) == ([expected] if expected else [])
    assert result.json["checked"]["signatures"] == 1


@pytest.mark.parametrize(
    "parameters", ["JNIEnv* e, jobject o, handle_t h", "STANDARD_ARGS, jlong h"]
)
def test_an_unknown_type_is_unchecked(jni, parameters):
    result = jni({**java("void f(long h)"), "a.c": f"void Java_p_A_f({parameters}) {{}}"})
    assert (result.brief(), result.json["checked"]["unchecked"]) == ([], 1)


def test_the_near_match_is_suggested_and_other_functions_are_orphans(jni):
    glue = (
        "void Java_p_A_clsoe(JNIEnv* e, jobject o) {}\nvoid Java_p_A_old(JNIEnv* e, jobject o) {}"
    )
    result = jni({**java("void close()"), "a.c": glue})
    assert result.brief() == [
        ("missing-implementation", "p.A.close"),
        ("orphan-function", "Java_p_A_old"),
    ]
    assert "Java_p_A_clsoe" in result.findings()[0]["help"]


def test_overloads_under_one_short_name(jni):
    glue = {"a.c": "void Java_p_A_f(JNIEnv* e, jobject o, jobject a) {}"}
    assert verdicts(jni(java("void f(A a)", "void f(String a)") | glue)) == [
        ("shared-overload", "warning")
    ]
    assert verdicts(jni(java("void f(A a)", "void f(int a)") | glue)) == [(SIGNATURE, "error")]


def test_an_overload_with_a_class_that_was_not_given(jni):
    source = "package p; import x.y.*; class A { native void f(Far a); native void f(); }"
    glue = """void Java_p_A_f__Lx_y_Far_2(JNIEnv* e, jobject o, jobject a) {}
        void Java_p_A_f__(JNIEnv* e, jobject o) {}"""
    assert jni({"p/A.java": source, "a.c": glue}).brief() == []


HEADER = '#pragma once\n#ifdef __cplusplus\nextern "C"\n#endif\nvoid Java_p_A_f(JNIEnv*, jobject);'


@pytest.mark.parametrize(
    ("include", "errors", "unchecked"),
    [("<vector>", 1, 0), ('"p_A.h"', 0, 1), ("<p_A.h>", 0, 1), ('"gen/given.h"', 0, 0)],
)
def test_linkage_and_missing_includes(jni, include, errors, unchecked):
    glue = f"#include <jni.h>\n#include {include}\nvoid Java_p_A_f(JNIEnv* e, jobject o) {{}}"
    result = jni({**java("void f()"), "src/a.cpp": glue, "include/gen/given.h": HEADER})
    assert (len(result.findings()), result.json["checked"]["unchecked"]) == (errors, unchecked)


@pytest.mark.parametrize(
    ("method", "parameters"),
    [
        ("void f(char a)", "JNIEnv* e, jobject o, jshort a"),
        ("void f(boolean a)", "JNIEnv* e, jobject o, jchar a"),
        ("void f()", "JNIEnv e, jobject o"),
    ],
)
def test_types_that_only_look_alike(jni, method, parameters):
    glue = {"a.c": f"void Java_p_A_f({parameters}) {{}}"}
    assert verdicts(jni(java(method) | glue)) == [(SIGNATURE, "error")]


@pytest.mark.parametrize(
    "head", ["native<T> void", "native /* a = b; */ void", "native @N(a=1) int"]
)
def test_whatever_follows_the_native_keyword(jni, head):
    files = {"p/B.java": f"package p; class B {{ {head} g(); }}", **java("void f()")}
    result = jni({**files, "a.c": "void Java_p_A_f(JNIEnv* e, jobject o) {}"})
    assert result.brief() == [("missing-implementation", "p.B.g")]


@pytest.mark.parametrize(
    ("table", "unchecked"),
    [
        ('std::array<JNINativeMethod, 2> t = {{{"f", "()V", f}, {"g", "()V", f}}}', 0),
        ('JNINativeMethod t[] = {{"f", "()V", f}, {"g", "()V", f}}', 0),
        ('JNINativeMethod t[] = {{"f", "()V", f}, ROW(g)}', 2),
        ("JNINativeMethod t[] = {ROW(f), ROW(g)}", 3),
    ],
)
def test_other_shapes_of_table(jni, table, unchecked):
    rows = "t.data()" if "array" in table else "t" if unchecked else "&t[0]"
    glue = f"""void f(JNIEnv* e, jobject o) {{}}
        void load(JNIEnv* e) {{ {table}; e->RegisterNatives(e->FindClass("p/A"), {rows}, 2); }}"""
    result = jni({**java("void f()", "void g()"), "a.cc": glue})
    assert (result.brief(), result.json["checked"]["unchecked"]) == ([], unchecked)


def test_glue_with_no_function_left(jni):
    glue = {"a.c": "#include <jni.h>\n/* void Java_p_A_f(JNIEnv* e, jobject o) {} */"}
    assert jni(java("void f()") | glue).brief() == [("missing-implementation", "p.A.f")]


def test_a_copy_of_the_jdks_header_is_not_glue(jni, jdk):
    files = {"a.c": "void Java_p_A_f(JNIEnv* e, jobject o) {}", **java("void f()")}
    result = jni({**files, "jni.h": (jdk / "include/jni.h").read_bytes()})
    assert (result.brief(), result.json["checked"]["unchecked"]) == ([], 0)


def test_cpp_in_a_file_with_a_capital_c(jni):
    glue = 'extern "C" void Java_p_A_f(JNIEnv* e, jobject o) { e->FindClass("p/Gone"); }'
    assert jni(java("void f()") | {"a.C": glue}).brief() == [("missing-class", "p.Gone")]


def test_a_prototype_is_no_implementation(jni):
    result = jni({**java("void f()"), "a.h": HEADER, "a.c": '#include "a.h"\nvoid other(void) {}'})
    assert result.brief() == [("missing-implementation", "p.A.f")]


@pytest.mark.parametrize(
    "glue",
    [
        "METHOD(void, g)(JNIEnv* e, jobject o) {}",
        "DEFINE_GETTER(g)\nint x;",
        "void Java_p_A_g(e, o) JNIEnv* e; jobject o; {}",
        'void load() { registerHybrid({makeNativeMethod("g", G::g)}); }',
        'void load(JNINativeMethod* m) { m->name = "g"; m->fnPtr = g; }',
        'JNINativeMethod t[] = {{"g", "()V", g}}; void load(JNIEnv* e, jclass c) { '
        "(*e)->RegisterNatives(e, c, t, 1); }",
    ],
)
def test_what_may_define_a_method_leaves_it_unchecked(jni, glue):
    glue = f'#include "macros.h"\nvoid Java_p_A_f(JNIEnv* e, jobject o) {{}}\n{glue}'
    result = jni({**java("void f()", "void g()", "void h()"), "a.c": glue}, "-v")
    assert result.brief("error") == [("missing-implementation", "p.A.h")]
    assert ("unchecked-glue", "p.A.g") in result.brief()


def test_both_sides_of_an_ifdef_are_read(jni):
    glue = """#ifdef GPU
        void Java_p_A_f(JNIEnv* e, jobject o, jint wrong) {
        #if A
          if (a) {
        #else
          if (b) {
        #endif
          }
        }
        #else
        void Java_p_A_f(JNIEnv* e, jobject o, jlong right) {}
        #endif
        #if 0
        void Java_p_A_g(JNIEnv* e, jobject o) {}
        #endif"""
    result = jni({**java("void f(long a)", "void g()"), "a.c": glue})
    assert result.brief() == [("missing-implementation", "p.A.g"), (SIGNATURE, "p.A.f")]


REGISTERING = """#include <jni.h>
    static jint first(JNIEnv* env, jobject self, jint n) {
      env->GetFieldID(env->GetObjectClass(self), "gone", "I");
    }
    static void second(JNIEnv* env, jobject self, jint n) {}
    static const JNINativeMethod kMethods[] = {
      {"f", "(I)I", reinterpret_cast<void*>(first)},
      {.fnPtr = (void*) &second, .name = const_cast<char*>("g"), .signature = "(J)V"},
    };
    static int add(JNIEnv* env, const char* name, const JNINativeMethod* table, int n) {
      return env->RegisterNatives(env->FindClass(name), table, n);
    }
    jint JNI_OnLoad(JavaVM* vm, void*) { %s; }"""


@pytest.mark.parametrize("helper", ["add", "jniRegisterNativeMethods"])
def test_registered_functions_are_checked_like_exported_ones(jni, helper):
    glue = REGISTERING % f'{helper}(env, "p/A", kMethods, NELEM(kMethods))'
    glue = glue if helper == "add" else glue.replace("env->RegisterNatives", "other")
    result = jni({**java("int f(int n)", "void g(long n)", "void h()"), "a.cc": glue})
    assert result.brief() == [
        ("missing-implementation", "p.A.h"),
        ("missing-field", "p.A.gone"),
        (SIGNATURE, "p.A.g"),
    ]


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ('add(env, "p/A", kMethods, sizeof(kMethods))', ("wrong-registration", "p.A")),
        (
            'JNINativeMethod other[] = {{"f", "(I)I", first}}; '
            'add(env, "p/A", kMethods, sizeof(other) / sizeof(other[0]))',
            ("missing-implementation", "p.A.g"),
        ),
        ('add(env, "p/A", kMethods, 1)', ("missing-implementation", "p.A.g")),
        ('add(env, "p/A", kMethods, 3)', ("wrong-registration", "p.A")),
        ('add(env, "p/B", kMethods, 2)', ("missing-class", "p.B")),
    ],
)
def test_faults_in_the_registering_call(jni, call, expected):
    glue = (REGISTERING % call).replace("(J)V", "(I)V").replace('"gone"', "name")
    assert jni({**java("int f(int n)", "void g(int n)"), "a.cc": glue}).brief() == [expected]


def test_a_table_that_nothing_registers(jni):
    glue = (
        "#include <jni.h>\nvoid f(JNIEnv* e, jobject o) {}\n"
        'JNINativeMethod t[] = {{"f", "()V", f}};'
    )
    assert jni({**java("void f()"), "a.c": glue}).brief() == [("missing-implementation", "p.A.f")]


def test_scala_classes_are_unchecked(jni):
    glue = """void Java_p_A_f(JNIEnv* e, jobject o) { (*e)->FindClass(e, "p/K"); }
        void Java_p_K_g(JNIEnv* e, jobject o) {}"""
    result = jni({**java("void f()"), "p/K.scala": "package p\nclass K", "a.c": glue})
    assert (result.brief(), result.json["checked"]["unchecked"]) == ([], 2)


def test_a_native_method_of_an_anonymous_class_is_unchecked(jni):
    source = "package p; class A { native void f(); Object o = new Object() { native void g(); }; }"
    result = jni({"p/A.java": source, "a.c": "void Java_p_A_f(JNIEnv* e, jobject o) {}"}, "-v")
    assert result.brief() == [("unchecked-glue", "g")]
