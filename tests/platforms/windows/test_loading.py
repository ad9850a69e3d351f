"""`smoke` beside a small program that calls LoadLibrary."""

import os
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import pytest

from ortgate.libraries import search_order
from ortgate.runtime.child import models
from tests.support import tools
from tests.support.downloads import downloaded

REAL = Path(distribution("onnxruntime").locate_file("onnxruntime/capi/onnxruntime.dll"))
MODULE_NOT_FOUND, BAD_FORMAT, START_UP_FAILED = 126, 193, 1114
# Passes the real library off as its own, with a reference to `helper` that makes it a dependency.
FORWARDS = f"""
#include <windows.h>
int helper(void);
void *keep = helper;
void *OrtGetApiBase(void) {{
  return (void *)GetProcAddress(LoadLibraryA("{REAL.as_posix()}"), "OrtGetApiBase")();
}}"""
HELPER = "int helper(void) { return 0; }"
# Part of the Visual C++ runtime. It lies beside conda's python.exe, and wine has none.
RUNTIME = "vcruntime140_threads.dll"


def gcc(output, source, *flags):
    Path(output).parent.mkdir(parents=True, exist_ok=True)
    command = [tools.program("gcc"), "-s", "-x", "c", "-", "-x", "none", "-o", output, *flags]
    subprocess.run(command, input=source.encode(), check=True)
    return Path(output).absolute()


def dll(output, source, *flags):
    return gcc(output, source, "-shared", *flags)


def needing(name):
    return dll("ort/stand_in.dll", FORWARDS, dll(f"elsewhere/{name}", HELPER))


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    source = Path(__file__).with_name("load_library.c").read_text()
    return gcc(tmp_path_factory.mktemp("program") / "load.exe", source)


@pytest.fixture
def smoke(ortgate):
    return lambda *arguments: ortgate("smoke", *arguments, "--format", "json")


@pytest.fixture
def both(smoke, program):
    """Return LoadLibrary's error and smoke's, having checked that the two agree."""

    def run(library):
        status = subprocess.run([program, library]).returncode
        outcome = smoke(library)
        assert outcome.code == bool(status), outcome
        [error] = outcome.findings("error") or [None]
        return status, error

    return run


def on_path(monkeypatch, folder):
    monkeypatch.setenv("PATH", os.path.abspath(folder), prepend=os.pathsep)


@pytest.mark.parametrize("release", ["newest", "1.10.0"])
def test_a_real_library_passes_every_case(smoke, release):
    outcome = smoke(REAL if release == "newest" else downloaded(f"npm/{release}"), "--full")
    cases = {case["name"]: case for case in outcome.json["cases"]}
    assert outcome.code == 0 and all(case["ok"] for case in cases.values())
    assert cases["add"]["output"] == cases["non-ascii-path"]["output"] == [7, 7, 7]


def test_a_package_with_a_provider_and_a_model(smoke):
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.write(REAL, "native/onnxruntime.dll")
    Path("modèle.onnx").write_bytes(models.add())
    outcome = smoke("a.zip", "--provider", "cpu", "--model", "modèle.onnx")
    assert (outcome.code, outcome.json["library"]["path"]) == (0, "a.zip!/native/onnxruntime.dll")
    assert [case["name"] for case in outcome.json["cases"]] == ["add", "provider-cpu", "model-1"]


def test_a_dependency_is_found_on_the_path_and_not_beside_the_library(both, monkeypatch):
    library = needing("helper.dll")
    shutil.copy("elsewhere/helper.dll", "ort")
    status, error = both(library)
    assert (status, error["subject"]) == (MODULE_NOT_FOUND, "helper.dll")
    assert "--consumer" in error["help"]
    on_path(monkeypatch, "elsewhere")
    assert both(library) == (0, None)


def test_the_folder_of_a_named_program_is_searched(smoke):
    library = dll("app/onnxruntime.dll", FORWARDS, dll("app/helper.dll", HELPER))
    app = gcc(
        "app/app.exe", "int OrtGetApiBase(); int main() { return !OrtGetApiBase(); }", library
    )
    assert subprocess.run([app]).returncode == smoke(library, "--consumer", app).code == 0


def test_the_current_folder_is_not_searched(smoke):
    library = needing("helper.dll")
    shutil.copy("elsewhere/helper.dll", ".")
    assert smoke(library).brief("error") == [("missing-dependency", "helper.dll")]


def test_a_missing_dependency_is_named_at_any_depth(both, monkeypatch):
    last = dll("gone/last.dll", "int last(void) { return 0; }")
    second = dll("path/second.dll", "int last(); int second() { return last(); }", last)
    first = dll("path/first.dll", "int second(); int helper() { return second(); }", second)
    on_path(monkeypatch, "path")
    status, error = both(dll("ort/stand_in.dll", FORWARDS, first))
    assert (status, error["subject"]) == (MODULE_NOT_FOUND, "last.dll")
    assert "through first.dll, then second.dll" in error["message"]


def runtime_user():
    """Needs a function that Python's copy of the runtime has."""
    if not Path(sys.base_prefix, RUNTIME).exists():
        pytest.skip(f"needs a Python with {RUNTIME} beside it")
    runtime = dll(f"elsewhere/{RUNTIME}", HELPER.replace("helper", "thrd_yield"))
    return dll("ort/stand_in.dll", FORWARDS.replace("helper", "thrd_yield"), runtime)


def test_pythons_runtime_does_not_hide_that_the_system_has_none(both):
    status, error = both(runtime_user())
    assert (status, error["subject"]) == (MODULE_NOT_FOUND, RUNTIME)
    assert "Visual C++ Redistributable" in error["help"]


def test_pythons_runtime_does_not_hide_a_faulty_one(both, monkeypatch):
    library = runtime_user()
    dll(f"path/{RUNTIME}", "void thrd_yield(void) {} int DllMain(void) { return 0; }")
    on_path(monkeypatch, "path")
    status, error = both(library)
    assert (status, error["rule"], error["value"]) == (START_UP_FAILED, "load-failed", "1114")


def test_a_library_for_another_processor(both):
    status, error = both(downloaded("npm/1.14.0") / "bin/napi-v3/win32/arm64/onnxruntime.dll")
    assert (status, error["rule"]) == (BAD_FORMAT, "wrong-platform")


@pytest.mark.parametrize(
    ("fault", "value"),
    [
        ("*(volatile int *)8 = 0", "access violation"),
        ("__builtin_trap()", "illegal instruction"),
        ("RaiseException(0xE06D7363, 1, 0, 0)", "uncaught C++ exception"),
        ("ExitProcess(7)", 7),
    ],
)
def test_a_crash_is_named(smoke, fault, value):
    library = dll("stand_in.dll", f"#include <windows.h>\nvoid OrtGetApiBase(void) {{ {fault}; }}")
    [error] = smoke(library).findings("error")
    assert (error["rule"], error["subject"], error["value"]) == ("crash", "OrtGetApiBase", value)
    assert "Traceback" not in error["message"]


def test_a_hang_is_ended(smoke):
    library = dll("stand_in.dll", "#include <windows.h>\nvoid OrtGetApiBase() { Sleep(INFINITE); }")
    assert smoke(library, "--timeout", 5).brief() == [("hang", "OrtGetApiBase")]


def test_telemetry_is_off_before_the_environment_is_made(smoke):
    source = """
    #include <stdlib.h>
    static int is_off;
    static void *disable(void *env) { is_off = getenv("ORT_RUNNING_UNIT_TESTS") != 0; return 0; }
    static void *create_env(void) { exit(10 + is_off); }
    static void *table[200] = {[3] = create_env, [6] = disable};
    static void *get_api(unsigned version) { return version <= 4 ? table : 0; }
    static const char *get_version(void) { return "1.4.0"; }
    static void *base[] = {get_api, get_version};
    void *OrtGetApiBase(void) { return base; }
    """
    [error] = smoke(dll("stand_in.dll", source)).findings("error")
    assert (error["subject"], error["value"]) == ("CreateEnv", 11)


def test_an_old_copy_in_system32_is_told_by_its_version_resource(smoke, monkeypatch):
    Path("Windows/System32").mkdir(parents=True)
    shutil.copy(
        downloaded("npm/1.14.0") / "bin/napi-v3/win32/x64/onnxruntime.dll", "Windows/System32"
    )
    system = [os.path.abspath("Windows/System32"), *search_order.windows_folders()]
    monkeypatch.setattr(search_order, "windows_folders", lambda: system)
    monkeypatch.setenv("ORT_DYLIB_PATH", str(REAL))
    [warning] = smoke().findings("warning")
    assert warning["rule"] == "copies-differ" and "onnxruntime.dll is 1.14" in warning["message"]


@pytest.mark.parametrize(("releases", "rules"), [(1, []), (2, ["double-release"])])
def test_trace_stands_between_a_program_and_the_dll(ortgate, releases, rules):
    source = f"""
    #include <windows.h>
    typedef void *(*Function)();
    int main(int count, char **arguments) {{
      Function *base = (Function *)GetProcAddress(LoadLibraryA(arguments[1]), "OrtGetApiBase")();
      Function *api = base[0](17);
      void *options;
      api[10](&options); /* CreateSessionOptions */
      for (int turn = 0; turn < {releases}; turn++) api[100](options); /* ReleaseSessionOptions */
      return 0;
    }}"""
    command = gcc("app.exe", source), "{library}"
    outcome = ortgate("trace", "--library", REAL, "--output", "report.json", "--", *command)
    outcome = outcome._replace(out=Path("report.json").read_text())
    assert (outcome.code, [rule for rule, _ in outcome.brief("error")]) == (len(rules), rules)
