"""Arguments of calls into Java, cached classes, and sources for several platforms."""

import pytest

JAVA = "class A { A(int code, String text) {} static native A make(int code, String text); }"
MAKE = "JNIEXPORT jobject JNICALL Java_A_make(JNIEnv *env, jclass cls, jint code, jstring text)"
FIND = '(*env)->FindClass(env, "A")'
KEEP = f"(*env)->NewGlobalRef(env, {FIND})"


def glue(body="", arguments="code, text", owner="cls", on_load=""):
    constructor = f'(*env)->GetMethodID(env, {owner}, "<init>", "(ILjava/lang/String;)V")'
    source = f"""#include <jni.h>
static jclass kept;
jint JNI_OnLoad(JavaVM *vm, void *reserved) {{ JNIEnv *env; {on_load} return 0; }}
{MAKE} {{ {body}
  return (*env)->NewObject(env, {owner}, {constructor}, {arguments});
}}"""
    return {"A.java": JAVA, "a.c": source}


def rules(outcome):
    return [f"{finding['severity']} {finding['rule']}" for finding in outcome.json["findings"]]


@pytest.mark.parametrize(
    ("arguments", "is_right"),
    [
        ("code, text", True),
        ("(jint) real, NULL", True),
        ("1, 0", True),
        ("text, code", False),
        ("real, text", False),
        ('code, "text"', False),
    ],
)
def test_the_kinds_of_arguments(jni, arguments, is_right):
    found = rules(jni(glue("jdouble real = 1;", arguments)))
    assert found == ([] if is_right else ["error wrong-accessor"])


@pytest.mark.parametrize(
    ("on_load", "body", "is_right"),
    [
        (f"kept = {FIND};", "", False),
        (f"jclass local = {FIND}; kept = local;", "", False),
        (f"kept = {FIND}; (*env)->NewGlobalRef(env, kept);", "", False),
        ("", f"if (!kept) kept = {FIND};", False),
        ("", f"static jclass kept; if (kept == NULL) {{ kept = {FIND}; }}", False),
        (f"kept = {KEEP};", "", True),
        (f"kept = {FIND}; kept = (*env)->NewGlobalRef(env, kept);", "", True),
        ("", f"if (!kept) kept = {KEEP};", True),
        ("", f"kept = {FIND};", True),
    ],
)
def test_a_cached_class(jni, on_load, body, is_right):
    found = rules(jni(glue(body, owner="kept", on_load=on_load)))
    assert found == ([] if is_right else ["error stale-reference"])


@pytest.mark.parametrize(
    ("on_windows", "expected"),
    [
        (["open", "flush"], []),
        (["open", "flushes"], ["error missing-implementation"]),
        (["open"], ["warning missing-implementation"]),
    ],
)
def test_a_function_that_one_platform_lacks(jni, on_windows, expected):
    def source(names):
        return "".join(f"void Java_A_{name}(JNIEnv *env, jobject self) {{}}\n" for name in names)

    files = {"posix/a.c": source(["open", "flush"]), "windows/a.c": source(on_windows)}
    java = {"A.java": "class A { native void open(); native void flush(); }"}
    assert rules(jni(files | java)) == expected


def test_a_jdk_class_in_another_package_is_named(jni, jdk):
    files = glue('(*env)->FindClass(env, "java/lang/IOException");')
    [finding] = jni(files, JAVA_HOME=str(jdk)).json["findings"]
    assert "java/io/IOException" in finding["help"]


@pytest.mark.parametrize(
    ("argument", "expected"), [("n", ["warning wrong-accessor"]), ("(jlong) n", [])]
)
def test_the_width_of_an_argument(jni, argument, expected):
    java = "class A { void done(long handle) {} native void f(int n); }"
    native = f"""void Java_A_f(JNIEnv* e, jobject o, jint n) {{
      jmethodID id = (*e)->GetMethodID(e, (*e)->GetObjectClass(e, o), "done", "(J)V");
      (*e)->CallVoidMethod(e, o, id, {argument});
    }}"""
    assert rules(jni({"A.java": java, "a.c": native})) == expected


@pytest.mark.parametrize(
    ("names", "is_right"),
    [("count total count", True), ("cuont total count", False), ("count cuont count", False)],
)
def test_a_name_that_each_platform_defines(jni, names, is_right):
    android, windows, other = names.split()
    native = f"""#if defined(__ANDROID__)
    #define FIELD "{android}"
    #elif defined(_WIN32)
    #define FIELD "{windows}"
    #else
    #define FIELD "{other}"
    #endif
    void Java_A_f(JNIEnv* e, jobject o) {{
      (*e)->GetFieldID(e, (*e)->GetObjectClass(e, o), FIELD, "I");
    }}"""
    found = rules(jni({"A.java": "class A { int count, total; native void f(); }", "a.c": native}))
    assert found == ([] if is_right else ["error missing-field"])
