"""A real JVM fails where ortgate says that it will, and runs where it passes."""

import subprocess
from pathlib import Path

import pytest

JAVA = """
package a_b;
import java.util.*;

interface Sized { int LIMIT = 3; default int size() { return 1; } static int none() { return 0; } }
class Base { private long handle = 5; static int made; Base() {} Base(int n) {} void reset() {} }

public class Glue extends Base implements Sized {
  static class Nested { static native int twice(int n); }
  class Inner { Inner(int n) {} }
  enum Mode { FAST; Mode() {} }
  double ratio = 0.5;
  List<String>[] names;
  <T extends Number> T first(T... all) { return null; }
  int sum(int a, int b) { return a + b; }

  native void probe();
  static native int add_one(int n);
  native int pick(int n);
  native int pick(String[] s, long n);
  native int gr\\u00f6\\u00dfe();
  native double half(double x);

  public static void main(String[] arguments) {
    System.load(arguments[0]);
    Glue glue = new Glue();
    glue.probe();
    double sum = add_one(1) + glue.pick(3) + glue.pick(null, 4) + glue.gr\\u00f6\\u00dfe();
    if (sum + Nested.twice(5) + glue.half(3) != 26.5) throw new AssertionError("wrong sum");
  }
}
"""
GLUE = """
#include <jni.h>
#ifdef __cplusplus
#define J(function, ...) env->function(__VA_ARGS__)
extern "C" {
#else
#define J(function, ...) (*env)->function(env, __VA_ARGS__)
#endif
#define GLUE(name) Java_a_1b_Glue_##name
JNIEXPORT jint JNICALL GLUE(add_1one)(JNIEnv *env, jclass c, jint n) { return n + 1; }
JNIEXPORT jint JNICALL GLUE(pick__I)(JNIEnv *env, jobject self, jint n) { return n; }
JNIEXPORT jint JNICALL GLUE(pick___3Ljava_lang_String_2J)(JNIEnv *env, jobject self,
    jobjectArray s, jlong n) { return n; }
JNIEXPORT jint JNICALL GLUE(gr_000f6_000dfe)(JNIEnv *env, jobject self) { return 6; }
JNIEXPORT jint JNICALL GLUE(00024Nested_twice)(JNIEnv *env, jclass c, jint n) { return 2 * n; }
JNIEXPORT jdouble JNICALL GLUE(half)(JNIEnv *env, jobject self, jdouble x) { return x / 2; }
JNIEXPORT void JNICALL GLUE(probe)(JNIEnv *env, jobject self) {
  jclass own = J(GetObjectClass, self);
  /* probe */
}
#ifdef __cplusplus
}
#endif
"""
LINK, CLASS, FIELD, METHOD = (
    "UnsatisfiedLinkError",
    "NoClassDefFoundError",
    "NoSuchFieldError",
    "NoSuchMethodError",
)
FATAL, WRONG_SUM = "FATAL ERROR in native method", "wrong sum"


def probe(code):
    return {"/* probe */": code}


def field(name, descriptor, static=""):
    return f'J(Get{static}FieldID, own, "{name}", "{descriptor}")'


def method(name, descriptor, static="", owner=None):
    owner = f'J(FindClass, "{owner}")' if owner else "own"
    return f'J(Get{static}MethodID, {owner}, "{name}", "{descriptor}")'


def registered(name, descriptor):
    table = f'JNINativeMethod table[] = {{{{"{name}", "{descriptor}", (void *) plus}}}};'
    return {"GLUE(add_1one)": "plus", **probe(f"{table} J(RegisterNatives, own, table, 1);")}


RIGHT = {
    "inherited private field": probe(f"J(GetLongField, self, {field('handle', 'J')});"),
    "inherited static field": probe(f"J(GetStaticIntField, own, {field('made', 'I', 'Static')});"),
    "interface constant": probe(f"{field('LIMIT', 'I', 'Static')};"),
    "generic array": probe(f"{field('names', '[Ljava/util/List;')};"),
    "default method": probe(f"J(CallIntMethod, self, {method('size', '()I')});"),
    "method of Object": probe(f"{method('hashCode', '()I', owner='a_b/Sized')};"),
    "class as an object": probe(f"J(CallIntMethod, own, {method('hashCode', '()I')});"),
    "erased varargs": probe(f"{method('first', '([Ljava/lang/Number;)Ljava/lang/Number;')};"),
    "default constructor": probe(f"J(NewObject, own, {method('<init>', '()V')});"),
    "inner constructor": probe(f"{method('<init>', '(La_b/Glue;I)V', owner='a_b/Glue$Inner')};"),
    "enum values": probe(f"{method('values', '()[La_b/Glue$Mode;', 'Static', 'a_b/Glue$Mode')};"),
    "JDK interface": probe(
        f"{method('iterator', '()Ljava/util/Iterator;', owner='java/sql/SQLWarning')};"
    ),
    "array class": probe('J(FindClass, "[[La_b/Glue;");'),
    "registered": registered("add_one", "(I)I"),
    "unused extra parameter": {
        "jclass c, jint n) { return n + 1": "jclass c, jint n, jlong x) { return n + 1"
    },
}
WRONG = {
    "misspelt": ({"GLUE(half)": "GLUE(halve)"}, "missing-implementation", LINK),
    "bare underscore": ({"add_1one": "add_one"}, "missing-implementation", LINK),
    "bare nested class": ({"00024Nested": "Nested"}, "missing-implementation", LINK),
    "wrong escape": ({"000f6": "000F6"}, "missing-implementation", LINK),
    "wrong overload": ({"pick__I": "pick__J"}, "missing-implementation", LINK),
    "static": ({"JNIEXPORT jdouble": "static jdouble"}, "wrong-linkage", LINK),
    "inline": ({"JNIEXPORT jdouble": "inline jdouble"}, "wrong-linkage", LINK),
    "static prototype": (
        {"JNIEXPORT jdouble": "static jdouble GLUE(half)(JNIEnv *, jobject, jdouble);\njdouble"},
        "wrong-linkage",
        LINK,
    ),
    "no package": (probe('J(FindClass, "String");'), "missing-class", CLASS),
    "no own package": (probe('J(FindClass, "Glue");'), "missing-class", CLASS),
    "class for object": (
        probe(f"J(CallIntMethod, own, {method('size', '()I')});"),
        "wrong-accessor",
        FATAL,
    ),
    "static field of an object": (
        probe(f"J(GetStaticIntField, self, {field('made', 'I', 'Static')});"),
        "wrong-accessor",
        FATAL,
    ),
    "no receiver": (
        {"jclass c, jint n) { return n + 1": "jint n) { return n + 1"},
        "wrong-native-signature",
        WRONG_SUM,
    ),
    "parameter": ({"jdouble x": "jfloat x"}, "wrong-native-signature", WRONG_SUM),
    "result": ({"jdouble JNICALL": "jfloat JNICALL"}, "wrong-native-signature", WRONG_SUM),
    "registered name": (registered("add_ome", "(I)I"), "wrong-registration", METHOD),
    "registered descriptor": (registered("add_one", "(J)I"), "wrong-registration", METHOD),
    "class": (probe('J(FindClass, "a_b/Glu");'), "missing-class", CLASS),
    "dots": (probe('J(FindClass, "java.lang.String");'), "missing-class", CLASS),
    "nested with a slash": (probe('J(FindClass, "a_b/Glue/Nested");'), "missing-class", CLASS),
    "JDK class": (probe('J(FindClass, "java/lang/List");'), "missing-class", CLASS),
    "array element": (probe('J(FindClass, "[La_b/Gone;");'), "missing-class", CLASS),
    "field": (probe(f"{field('handel', 'J')};"), "missing-field", FIELD),
    "field type": (probe(f"{field('handle', 'I')};"), "missing-field", FIELD),
    "field is static": (probe(f"{field('made', 'I')};"), "missing-field", FIELD),
    "field is not static": (probe(f"{field('ratio', 'D', 'Static')};"), "missing-field", FIELD),
    "class of a class": (
        probe(f"own = J(GetObjectClass, own); {field('ratio', 'D')};"),
        "missing-field",
        FIELD,
    ),
    "object for class": (
        probe('J(GetFieldID, (jclass) self, "ratio", "D");'),
        "missing-field",
        FATAL,
    ),
    "method": (probe(f"{method('rest', '()V')};"), "missing-method", METHOD),
    "method result": (probe(f"{method('size', '()J')};"), "missing-method", METHOD),
    "method is not static": (
        probe(f"{method('reset', '()V', 'Static')};"),
        "missing-method",
        METHOD,
    ),
    "static of an interface": (
        probe(f"{method('none', '()I', 'Static')};"),
        "missing-method",
        METHOD,
    ),
    "no semicolon": (
        probe(f"{method('equals', '(Ljava/lang/Object)Z')};"),
        "missing-method",
        METHOD,
    ),
    "constructor of the parent": (probe(f"{method('<init>', '(I)V')};"), "missing-method", METHOD),
    "no outer object": (
        probe(f"{method('<init>', '(I)V', owner='a_b/Glue$Inner')};"),
        "missing-method",
        METHOD,
    ),
    "JDK method": (
        probe(f"{method('add', '(I)Z', owner='java/util/List')};"),
        "missing-method",
        METHOD,
    ),
    "getter": (probe(f"J(GetIntField, self, {field('handle', 'J')});"), "wrong-accessor", FATAL),
    "setter": (
        probe(f"J(SetFloatField, self, {field('ratio', 'D')}, 1);"),
        "wrong-accessor",
        FATAL,
    ),
    "static getter": (
        probe(f"J(GetIntField, self, {field('made', 'I', 'Static')});"),
        "wrong-accessor",
        FATAL,
    ),
}


@pytest.fixture(scope="module")
def java(tmp_path_factory, javac):
    folder = tmp_path_factory.mktemp("java")
    (folder / "sources").mkdir()
    (folder / "sources/Glue.java").write_text(JAVA)
    javac(folder / "sources", folder / "classes")
    return folder


@pytest.fixture
def both(ortgate, java, jdk, build_library):
    """Return the rules of ortgate's errors, and how the JVM ends."""

    def run(edits, name):
        glue = GLUE
        for old, new in edits.items():
            assert old in glue
            glue = glue.replace(old, new)
        Path(name).write_text(glue)
        reports = [
            ortgate("jni", "--java", java / side, "--native", name, "--format", "json")
            for side in ("sources", "classes")
        ]
        assert reports[0].brief() == reports[1].brief()
        assert [report.json["checked"]["unchecked"] for report in reports] == [0, 0]
        options = ["-Xcheck:jni", "-XX:-CreateCoredumpOnCrash", "-XX:TieredStopAtLevel=1"]
        command = [jdk / "bin/java", *options, "-cp", java / "classes", "a_b.Glue"]
        ending = subprocess.run(
            [*command, build_library(name)], capture_output=True, text=True, errors="replace"
        )
        return [rule for rule, _ in reports[0].brief("error")], ending

    return run


@pytest.mark.parametrize("name", ["glue.c", "glue.cc"])
def test_all_right_glue_together_runs(both, name):
    probes = "\n".join(edits["/* probe */"] for edits in RIGHT.values() if "/* probe */" in edits)
    edits = {old: new for each in RIGHT.values() for old, new in each.items()}
    errors, ending = both(edits | probe(probes), name)
    assert (errors, ending.returncode) == ([], 0), ending.stderr


@pytest.mark.parametrize("case", WRONG)
def test_the_jvm_fails_where_ortgate_does(both, case):
    edits, rule, failure = WRONG[case]
    errors, ending = both(edits, "glue.c")
    assert errors == [rule]
    assert ending.returncode != 0
    assert failure in ending.stdout + ending.stderr


def test_cpp_linkage(both, ortgate, java):
    edits = {
        "JNIEXPORT jdouble": "}\njdouble",
        "{ return x / 2; }": '{ return x / 2; }\nextern "C" {',
    }
    errors, ending = both(edits, "glue.cc")
    assert errors == ["wrong-linkage"]
    assert LINK in ending.stderr
    built = ortgate("jni", "--java", java / "classes", "--native", "libglue.so", "--format", "json")
    assert built.brief() == [("wrong-linkage", "a_b.Glue.half")]


@pytest.mark.parametrize(
    ("receiver", "opening", "end"), [("jclass", "", ""), ("jobject", "namespace n {", "}")]
)
def test_the_prototype_of_another_function_gives_no_linkage(both, receiver, opening, end):
    edits = {
        "JNIEXPORT jdouble": f"jdouble GLUE(half)(JNIEnv*, {receiver}, jdouble);}}{opening}jdouble",
        "{ return x / 2; }": f'{{ return x / 2; }}{end}\nextern "C" {{',
    }
    errors, ending = both(edits, "glue.cc")
    assert errors == ["wrong-linkage"]
    assert LINK in ending.stderr
