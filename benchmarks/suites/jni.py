"""`jni` from source against `javac -h`, which only writes prototypes for the same classes."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import ORTGATE, Case

CLASS_COUNTS = (2, 30, 300)
NATIVES_PER_CLASS = 6

_JAVA = """package bench.glue;

import java.util.ArrayList;
import java.util.List;

public final class Part{n} implements AutoCloseable {{
  private long handle;
  private final List<String> events = new ArrayList<>();

  @Override
  public void close() {{
    handle = 0;
  }}
{members}}}
"""
_JAVA_MEMBERS = """
  public long run{m}(String name, int[] sizes) {{
    if (handle == 0) {{
      throw new IllegalStateException("closed: " + name);
    }}
    return call{m}(name, sizes, events.size());
  }}

  private void event{m}(String name, int size) {{
    events.add(name + size);
  }}

  private native long call{m}(String name, int[] sizes, int depth);
"""
_HEADER = """#pragma once
#include <jni.h>
#define GLUE(part, method) Java_bench_glue_##part##_##method

static inline jlong handle_of(JNIEnv *env, jobject self) {
  jclass own = (*env)->GetObjectClass(env, self);
  return (*env)->GetLongField(env, self, (*env)->GetFieldID(env, own, "handle", "J"));
}
"""
_FUNCTION = """
JNIEXPORT jlong JNICALL GLUE(Part{n}, call{m})(JNIEnv *env, jobject self, jstring name,
                                              jintArray sizes, jint depth) {{
  jsize count = (*env)->GetArrayLength(env, sizes);
  if (engine_run((Engine *) handle_of(env, self), count, depth) != 0) {{
    (*env)->ThrowNew(env, (*env)->FindClass(env, "java/lang/IllegalStateException"), "failed");
    return 0;
  }}
  jclass part = (*env)->FindClass(env, "bench/glue/Part{n}");
  jmethodID event = (*env)->GetMethodID(env, part, "event{m}", "(Ljava/lang/String;I)V");
  (*env)->CallVoidMethod(env, self, event, name, count);
  return count;
}}
"""


def cases(folder: Path) -> Iterator[Case]:
    for count in CLASS_COUNTS:
        root = folder / f"jni-{count}"
        _write_binding(root, count)
        ours = [[ORTGATE, "jni", "--strict", "--java", root / "java", "--native", root / "native"]]
        javac = ["javac", "-h", root / "headers", "-d", root / "classes"]
        peer = [[*javac, *sorted((root / "java").iterdir())]]
        yield Case(f"jni, {count * NATIVES_PER_CLASS} native methods", ours, "javac -h", peer, 0.5)


def _write_binding(root: Path, count: int) -> None:
    for side in ("java", "native"):
        (root / side).mkdir(parents=True)
    (root / "native/glue.h").write_text(_HEADER)
    for n in range(count):
        members = "".join(_JAVA_MEMBERS.format(m=m) for m in range(NATIVES_PER_CLASS))
        (root / f"java/Part{n}.java").write_text(_JAVA.format(n=n, members=members))
        functions = "".join(_FUNCTION.format(n=n, m=m) for m in range(NATIVES_PER_CLASS))
        includes = '#include "glue.h"\n#include "engine.h"\n'
        (root / f"native/part{n}.c").write_text(includes + functions)
