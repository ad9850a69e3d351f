"""Each consumer is followed through its own platform's search."""

import subprocess
from pathlib import Path

import pytest

from tests.audit.linker import (
    DESKTOPS,
    caller,
    fat,
    file_name,
    jni,
    other_library,
    runtime,
    zipped,
)
from tests.support.tools import program

on_desktops = pytest.mark.parametrize("platform", DESKTOPS)
with_rpaths = pytest.mark.parametrize("platform", ["linux", "macos"])


@on_desktops
def test_a_program_gets_the_copy_beside_it(audit, platform):
    library, name = runtime(platform), file_name(platform)
    result = audit({name: library, "main": caller(platform, library, rpath=".")})
    assert (result.code, result.rules) == (0, [])
    assert result.listed("consumers", "path", "library", "version") == [
        ("app/main", f"app/{name}", "1.20.1")
    ]


@on_desktops
def test_a_search_that_misses_the_shipped_copy(audit, platform):
    library = runtime(platform)
    files = {f"lib/{file_name(platform)}": library, "main": caller(platform, library, rpath="x")}
    result = audit(files)
    assert (result.code, result.rules) == (1, ["error library-not-reached"])
    assert result.listed("consumers", "library") == [(None,)]


@on_desktops
def test_a_program_whose_copy_is_not_shipped(audit, platform):
    result = audit({"main": caller(platform, runtime(platform), rpath=".")})
    assert (result.code, result.rules) == (1, ["error library-not-shipped"])


def test_what_is_left_to_the_system_is_no_error_and_no_pass(audit):
    result = audit({"main": caller("linux", runtime("linux"))})
    assert (result.code, "main links it" in result.err) == (2, True)


@pytest.mark.parametrize(
    ("platform", "rule"),
    [("linux", "error symbol-version-mismatch"), ("macos", "warning library-too-old")],
)
def test_a_search_that_reaches_an_older_copy(audit, platform, rule):
    new, name = runtime(platform), file_name(platform)
    files = {f"old/{name}": runtime(platform, "1.17.0"), f"new/{name}": new}
    result = audit(files | {"main": caller(platform, new, rpath="old")})
    assert result.rules == [rule]
    assert result.listed("consumers", "version") == [("1.17.0",)]


@on_desktops
def test_another_name_than_the_library_has(audit, platform):
    wanted = runtime(platform, name=file_name(platform, "onnxruntime.1"))
    result = audit(
        {file_name(platform): runtime(platform), "main": caller(platform, wanted, rpath=".")}
    )
    assert result.rules == ["error soname-mismatch"]


@with_rpaths
def test_the_name_that_is_asked_for_needs_a_file_or_a_link(audit, platform):
    library, name = runtime(platform), file_name(platform)
    files = {"renamed.bin": library, "main": caller(platform, library, rpath=".")}
    assert audit(files).rules == ["error missing-soname-link"]
    assert audit({name: "renamed.bin"}).rules == []


@on_desktops
def test_another_architecture(audit, platform):
    main = caller(platform, runtime(platform), rpath=".")
    result = audit({file_name(platform): runtime(f"{platform}-arm"), "main": main})
    assert result.rules == ["error wrong-platform"]


def test_each_slice_of_a_fat_program_needs_its_own(audit):
    both = [runtime("macos"), runtime("macos-arm")]
    main = fat(caller("macos", both[0], rpath="."), caller("macos-arm", both[1], rpath="."))
    result = audit({"main": main, "libonnxruntime.dylib": both[1]})
    assert [(e["rule"], e["targets"]) for e in result.findings] == [
        ("wrong-platform", ["macos-x86_64"])
    ]
    assert audit({"libonnxruntime.dylib": fat(*both)}).rules == []


@on_desktops
def test_a_file_of_the_right_name_that_is_something_else(audit, platform):
    name = file_name(platform)
    main = caller(platform, runtime(platform), rpath=".")
    assert audit({name: other_library(platform, name), "main": main}).rules == [
        "error no-entry-point"
    ]


@on_desktops
def test_a_renamed_copy_and_its_consumer_are_known_by_content(audit, platform):
    name = file_name(platform, "engine")
    library = runtime(platform, name=name)
    result = audit({name: library, "main": caller(platform, library, rpath=".")})
    assert (result.rules, result.listed("consumers", "version")) == ([], [("1.20.1",)])


@on_desktops
def test_java_loads_the_library_first_but_other_hosts_may_not(audit, platform):
    library = runtime(platform)
    files = {f"a/{file_name(platform)}": library, "b/glue": jni(platform, library)}
    assert audit(files).rules == []
    assert audit({"b/glue": caller(platform, library, "addon")}).rules == [
        "warning library-not-reached"
    ]


def test_a_dll_that_a_program_links_is_served_from_the_programs_folder(audit):
    library = runtime("windows")
    glue = caller("windows", library, "glue")
    files = {"sub/glue.dll": glue, "sub/ONNXRUNTIME.DLL": library}
    assert audit(files).rules == []
    main = caller("windows", glue, calls="plugin")
    assert audit({"main.exe": main}).rules == ["error library-not-reached"]


def test_a_dll_that_is_loaded_at_the_first_call_is_a_consumer(audit):
    flags = ("-Wl,/delayload:onnxruntime.dll,/alternatename:__delayLoadHelper2=start",)
    library = runtime("windows")
    result = audit(
        {"main.exe": caller("windows", library, flags=flags), "onnxruntime.dll": library}
    )
    assert result.listed("consumers", "version") == [("1.20.1",)]


def test_an_install_name_from_the_build_machine(audit):
    library = runtime("macos", name="/opt/build/libonnxruntime.dylib")
    result = audit({"libonnxruntime.dylib": library, "main": caller("macos", library, rpath=".")})
    assert result.rules == ["error library-not-reached"]


def test_a_framework_in_an_ipa_is_found_through_the_programs_rpath(audit):
    library = runtime("ios", name="@rpath/onnxruntime.framework/onnxruntime")
    plugin = caller("ios", library, "plugin")
    main = caller("ios", plugin, calls="plugin", flags=("-Wl,-rpath,@executable_path/Frameworks",))
    files = {
        "Payload/A.app/A": main,
        "Payload/A.app/Frameworks/libplugin.dylib": plugin,
        "Payload/A.app/Frameworks/onnxruntime.framework/onnxruntime": library,
    }
    result = audit({"a.ipa": zipped(files)})
    assert (result.rules, result.listed("consumers", "target")) == ([], [("ios-arm64",)])


def test_a_framework_is_found_through_links_to_folders(audit):
    library = runtime("macos", name="@rpath/ort.framework/ort")
    files = {
        "ort.framework/Versions/A/ort": library,
        "ort.framework/Versions/Current": "A",
        "ort.framework/ort": "Versions/Current/ort",
        "main": caller("macos", library, rpath="."),
    }
    result = audit(files)
    assert (result.rules, len(result.json["libraries"])) == ([], 1)


def test_wheels_are_installed_into_one_folder(audit):
    library = runtime("linux")
    files = {
        "a-1-py3-none-linux_x86_64.whl": zipped(
            {"a/x.so": caller("linux", library, "x", rpath="../b")}
        ),
        "b-1-py3-none-linux_x86_64.whl": zipped({"b-1.data/platlib/b/libonnxruntime.so": library}),
    }
    result = audit(files)
    assert (result.rules, result.listed("consumers", "version")) == ([], [("1.20.1",)])


@pytest.mark.parametrize("tags", ["--enable-new-dtags", "--disable-new-dtags"])
@pytest.mark.parametrize("own_rpath", [None, ".", "../nowhere"])
@pytest.mark.parametrize("shipped", ["1.20.1", "1.17.0"])
def test_the_verdict_is_that_of_the_real_loader(audit, tags, own_rpath, shipped):
    """A library inherits the program's RPATH, but not its RUNPATH."""
    name = "libonnxruntime.so.99"
    glue = caller("linux", runtime("linux", name=name), "glue", rpath=own_rpath)
    audit({"lib/libglue.so": glue, f"lib/{name}": runtime("linux", shipped, name=name)})
    Path("main.c").write_text("int plugin(void); int main(void) { return plugin(); }")
    flags = f"-Wl,{tags},-rpath,$ORIGIN/lib,--allow-shlib-undefined"
    build = [program("cc"), "main.c", "-o", "app/main", "app/lib/libglue.so", flags]
    subprocess.run(build, check=True, capture_output=True)
    starts = subprocess.run(["app/main"], capture_output=True).returncode == 0
    assert audit({}).code == (0 if starts else 1)
