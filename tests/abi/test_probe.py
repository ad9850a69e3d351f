import os
import subprocess
from pathlib import Path

import pytest

from ortgate import targets
from ortgate.abi.catalog import load_releases
from ortgate.abi.compiler import Toolchain, toolchain
from ortgate.abi.index import read_index
from ortgate.files import shipped
from tests.support.processes import script
from tests.support.tools import cross_compiler, program

PINS = "[slots.OrtApi]\nCreateEnv = 3\n"

# OrtCUDAProviderOptions of 1.24.2, then the size of ORTCHAR_T.
EXPECTED = {
    "linux-x86_64": (64, 1),
    "linux-aarch64": (64, 1),
    "linux-x86": (44, 1),
    "linux-arm": (44, 1),
    "macos-arm64": (64, 1),
    "windows-x86_64": (64, 2),
    "windows-x86": (44, 2),
    "macos-x86_64": (64, 1),
    "windows-arm64": (64, 2),
    "android-arm64": (64, 1),
    "android-arm": (44, 1),
    "android-x86_64": (64, 1),
    "android-x86": (44, 1),
    "ios-arm64": (64, 1),
    "wasm32": (44, 1),
    "windows-arm": (44, 2),
}


@pytest.mark.parametrize("compiler", ["clang", "zig"])
@pytest.mark.parametrize("name", targets.TARGETS)
def test_every_target_through_each_cross_compiler(name, compiler):
    target = targets.named(name)
    if compiler == "zig":
        command = (program("zig"), "cc", "-target", target.zig_triple)
    else:
        command = cross_compiler(name)
    [release] = load_releases(read_index(), Toolchain(target, (command,)), ["1.24.2"])
    abi = release.abi
    assert (abi.structs["OrtCUDAProviderOptions"].size, abi.scalar("ORTCHAR_T").size) == EXPECTED[
        name
    ]
    assert abi.slot(abi.tables["OrtApi"].member("Run")) == 9


def test_zig_is_found_on_the_path(monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(program("zig")))
    monkeypatch.delenv("CC", raising=False)
    [command] = toolchain(targets.named("wasm32")).commands
    assert command[1:] == ("cc", "-target", "wasm32-freestanding")


def test_a_layout_can_be_right_on_one_target_only(verify):
    cross_compiler("windows-x86_64")
    cross_compiler("linux-x86")
    pins = "api_version = 24\n[structs.OrtCUDAProviderOptions]\nsize = 64\n"
    outcome = verify(pins, "--target", "windows-x86_64", "--target", "linux-x86")
    [finding] = outcome.findings()
    assert (outcome.code, finding["actual"], finding["targets"]) == (1, 44, ["linux-x86"])


def test_tables_are_discovered():
    [release] = load_releases(read_index(), toolchain(targets.host()), ["1.29.0"])
    suffixes = ["Base", "", "Training", "ModelEditor", "Compile", "Ep", "Interop"]
    expected = {"OrtApiBase" if each == "Base" else f"Ort{each}Api" for each in suffixes}
    assert set(release.abi.tables) == expected


@pytest.mark.parametrize(
    ("flag", "named"),
    [
        ("-fshort-enums", "size of an enum"),
        ("-fpack-struct", "alignment"),
        ("-fshort-wchar", "wchar_t"),
    ],
)
def test_a_skewed_compiler_is_refused(verify, flag, named):
    outcome = verify(PINS, CC=f"{program('cc')} {flag}")
    assert outcome.code == 2
    assert named in outcome.err


def test_lto_and_cflags_change_nothing(verify):
    with_lto = f"{program('cc')} -flto"
    assert verify(PINS, CC=with_lto, CFLAGS="-fshort-enums").out == verify(PINS).out


@pytest.mark.parametrize(
    "environment", [{"CC": "no-such-cc"}, {"CC": "false"}, {"PATH": "", "CC": ""}]
)
def test_no_compiler_is_never_a_pass_even_with_a_warm_cache(verify, environment):
    assert verify(PINS).code == 0
    outcome = verify(PINS, **environment)
    assert (outcome.code, outcome.out) == (2, "")
    assert "CC" in outcome.err


def test_gcc_is_advised_only_for_the_host(verify):
    script("bin/cc", "echo 'error: unrecognized option' >&2; exit 1")
    environment = {"PATH": os.path.abspath("bin"), "CC": ""}
    assert "; install gcc or clang, " in verify(PINS, **environment).err
    assert "; install clang, " in verify(PINS, "--target", "wasm32", **environment).err


@pytest.fixture
def counting_compiler(tmp_path):
    return Path(script("counting-cc", f'echo >> "{tmp_path}/calls"\nexec {program("cc")} "$@"'))


def test_all_releases_take_one_call_and_a_warm_run_none(verify, tmp_path, counting_compiler):
    environment = {"CC": str(counting_compiler), "ORTGATE_CACHE_DIR": str(tmp_path / "cache")}
    cold, warm = verify(PINS, **environment), verify(PINS, **environment)
    assert cold == warm
    assert len(cold.json["checked"]["releases"]) == len(read_index().releases)
    assert (tmp_path / "calls").read_text() == "\n"

    counting_compiler.write_text(
        counting_compiler.read_text().replace('"$@"', '-fshort-enums "$@"')
    )
    assert verify(PINS, **environment).code == 2


def test_a_damaged_or_unwritable_cache_changes_nothing(verify, tmp_path):
    cache = tmp_path / "cache"
    clean = verify(PINS, ORTGATE_CACHE_DIR=str(cache))
    for entry in cache.iterdir():
        entry.write_bytes(entry.read_bytes().replace(b"\x18\0\0\0", b"\x20\0\0\0"))
    assert verify(PINS, ORTGATE_CACHE_DIR=str(cache)) == clean
    assert verify(PINS, ORTGATE_CACHE_DIR=os.devnull) == clean


def test_the_probe_compiles_by_hand():
    probe = Path(shipped("cprobe"))
    command = [program("cc"), "-Wall", "-Werror", "-c", f"-I{probe}/example", probe / "probe.c"]
    subprocess.run(command, check=True)
    assert (7).to_bytes(8, "little") + b"<ortgate" in Path("probe.o").read_bytes()


def test_output_without_the_answers_is_refused(verify):
    outcome = verify(PINS, CC=f"{program('cc')} -S")
    assert outcome.code == 2
    assert "no object file with the probe's answers" in outcome.err
