import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from ortgate.jni.native.libraries import _cpp_name, _undecorated
from tests.runtime.libraries import from_npm
from tests.support import ROOT
from tests.support.tools import program

EXAMPLE = ROOT / "examples/jni"
SOURCE = EXAMPLE / "native/counter.c"
WITHOUT_ADD = "-DJava_demo_Counter_add=other"
MISSING_ADD = [("missing-implementation", "demo.Counter.add")]


@pytest.fixture
def check(ortgate):
    def run(*natives):
        options = [word for path in natives for word in ("--native", path)]
        return ortgate("jni", "--java", EXAMPLE / "java", *options, "--format", "json")

    return run


def test_only_exports_are_checked_and_the_summary_says_so(check, build_library):
    result = check(build_library(SOURCE))
    assert (result.code, result.json["checked"]["native_methods"]) == (0, 2)
    assert result.json["checked"]["signatures"] == 0
    assert "only the exports" in " ".join(result.json["summary"])
    assert check(build_library(SOURCE, "libglue.so.1", WITHOUT_ADD)).brief() == MISSING_ADD


def test_standard_error_stays_empty(build_library):
    sides = ["--java", EXAMPLE / "java", "--native", build_library(SOURCE)]
    command = [sys.executable, "-m", "ortgate", "jni", *sides]
    assert subprocess.run(command, capture_output=True, check=True, cwd=ROOT).stderr == b""


def test_each_build_in_an_archive_needs_each_export(check, build_library):
    with zipfile.ZipFile("lib.aar", "w") as archive:
        archive.write(build_library(SOURCE), "jni/one/libglue.so")
        archive.write(build_library(SOURCE, "old.so", WITHOUT_ADD), "jni/two/libglue.so")
    result = check("lib.aar")
    assert result.brief() == MISSING_ADD
    assert result.findings()[0]["path"] == "lib.aar!/jni/two/libglue.so"


def test_a_library_that_is_older_than_its_source(check, build_library):
    assert check(SOURCE, build_library(SOURCE, "old.so", WITHOUT_ADD)).brief() == MISSING_ADD


@pytest.mark.parametrize(("name", "errors", "unchecked"), [("add", [], 1), ("sub", MISSING_ADD, 0)])
def test_a_library_that_may_register(check, build_library, name, errors, unchecked):
    table = f'JNINativeMethod t[] = {{{{"{name}", "(ILdemo/Counter$Listener;)V", other}}}};'
    Path("a.c").write_text(
        f"{SOURCE.read_text()}\n{table}\njint JNI_OnLoad(JavaVM* v, void* r) {{}}"
    )
    result = check(build_library("a.c", "a.so", WITHOUT_ADD))
    assert (result.brief(), result.json["checked"]["unchecked"]) == (errors, unchecked)


def test_a_truncated_library_is_refused(check, build_library):
    library = build_library(SOURCE)
    library.write_bytes(library.read_bytes()[:3000])
    assert check(library).code == 2


@pytest.mark.parametrize(
    ("export", "name"),
    [
        ("_Z10Java_p_A_fP7JNIEnv_P8_jobject", "Java_p_A_f"),
        ("_ZN2n110Java_p_A_fEP7JNIEnv_", "Java_p_A_f"),
        ("?Java_p_A_f@@YAXPEAUJNIEnv_@@@Z", "Java_p_A_f"),
        ("_ZZ10Java_p_A_fE5cache", None),
    ],
)
def test_cpp_names(export, name):
    assert _cpp_name(export) == name


def test_stdcall_names():
    assert _undecorated("_Java_p_A_f@16") == _undecorated("Java_p_A_f") == "Java_p_A_f"


@pytest.mark.parametrize(
    "path", ["win32/x64/onnxruntime.dll", "darwin/arm64/libonnxruntime.1.14.0.dylib"]
)
def test_pe_and_mach_o_libraries_without_the_glue(check, path):
    assert [rule for rule, _ in check(from_npm(path)).brief()] == ["missing-implementation"] * 2


@pytest.mark.parametrize(
    ("target", "library"),
    [
        ("x86_64-windows-msvc", "glue.dll"),
        ("x86-windows-msvc", "glue.dll"),
        ("x86-windows-gnu", "glue.dll"),
        ("aarch64-macos", "libglue.dylib"),
        ("x86_64-macos", "libglue.jnilib"),
    ],
)
def test_exports_of_pe_and_mach_o_libraries(check, target, library):
    def build(source):
        Path("glue.cc").write_text(source)
        zig = [program("zig"), "cc", "-target", target]
        # Without a C library, zig has nothing of its own to build first.
        bare = ["-nostdlib", "-fno-sanitize=all", "-O1", "-s"]
        subprocess.run([*zig, *bare, "-shared", "glue.cc", "-o", library], check=True)
        return library

    is_windows = "windows" in target
    export = "__declspec(dllexport) void __stdcall" if is_windows else "void"
    entry = f"{'_' * target.endswith('msvc')}DllMainCRTStartup"
    start = f'extern "C" int __stdcall {entry}(void*, int, void*) {{ return 1; }}'
    version = f'extern "C" {export} Java_demo_Counter_version(void*, void*) {{}}'
    version += start * is_windows
    add = f"{export} Java_demo_Counter_add(void*, void*, int, void*) {{}}"
    whole = check(build(f'{version} extern "C" {add}'))
    assert (whole.brief(), whole.json["checked"]["native_methods"]) == ([], 2)
    assert check(build(version)).brief() == MISSING_ADD
    assert check(build(version + add)).brief() == [("wrong-linkage", "demo.Counter.add")]
