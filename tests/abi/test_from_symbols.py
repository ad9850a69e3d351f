"""Recording a release from the symbols of an unstripped library for macOS."""

import json
import subprocess
from pathlib import Path

import pytest

from ortgate.abi.from_symbols import record_from_symbols
from ortgate.abi.index import read_index, version_order
from ortgate.abi.record import merged
from ortgate.errors import CannotCheck
from tests.audit.linker import fat
from tests.support.downloads import downloaded
from tests.support.headers import declarations
from tests.support.tools import program

INDEX = read_index()
NEWEST = [*INDEX.releases][-1]
NEXT_PATCH = "{}.{}.9".format(*version_order(NEWEST))
SYMTAB_COMMAND = bytes([2, 0, 0, 0, 24, 0, 0, 0])


def real_library():
    return downloaded("pypi-macos/1.31.1") / "onnxruntime/capi/libonnxruntime.1.31.1.dylib"


def built_library(functions):
    """A library with one table. It is written in assembly, which needs no system's headers."""
    symbols = [f"__ZN7OrtApis{len(name)}{name}Ev" for name in functions]
    lines = [".text", *(f"{symbol}: ret" for symbol in symbols)]
    lines += [".section __DATA,__const", ".p2align 3", ".globl _table", "_table:"]
    Path("ort.s").write_text("\n".join([*lines, *(f".quad {each}" for each in symbols), ""]))
    zig = program("zig")
    flags = ["-target", "aarch64-macos", "-shared", "-nostdlib"]
    subprocess.run([zig, "cc", *flags, "ort.s", "-o", "ort.dylib"], check=True)
    return "ort.dylib"


def main_table(release):
    return list(declarations(release)["structs"]["OrtApi"])


def test_the_real_library_gives_the_committed_record(ortgate):
    assert ortgate("headers", "record", real_library(), "--release", "1.31.1").code == 0
    fresh = read_index("headers")
    entry, committed = fresh.releases["1.31.1"], INDEX.releases["1.31.1"]
    assert (entry.files, entry.stand_ins) == ({}, committed.stand_ins)
    record = fresh.read_record(entry.record).record
    assert json.dumps(record) == json.dumps(INDEX.read_record(committed.record).record)
    lengths = {name: len(members) for name, members in merged(record)["structs"].items()}
    assert (lengths["OrtApi"], lengths["OrtInteropApi"]) == (428, 13)
    assert lengths["OrtModelPackageApi"] == 16


def test_the_library_must_be_that_release(ortgate):
    outcome = ortgate("headers", "record", real_library(), "--release", "1.31.0")
    assert (outcome.code, "is release 1.31.1" in outcome.err) == (2, True)
    assert not Path("headers").exists()


def test_the_order_is_the_librarys_and_all_else_is_marked():
    functions = main_table(NEWEST)[:-1]
    functions[9], functions[10] = functions[10], functions[9]
    found = record_from_symbols(built_library(functions), NEXT_PATCH, INDEX)
    assert list(merged(found.record)["structs"]["OrtApi"]) == functions
    assert "OrtApi" not in found.stand_ins
    for name in ("OrtLoggingLevel", "OrtCUDAProviderOptions", "OrtEpApi"):
        assert found.stand_ins[name] == NEWEST


def test_a_table_that_came_later_is_left_out():
    found = record_from_symbols(built_library(main_table("1.30.0")), "1.30.9", INDEX)
    assert "OrtModelPackageApi" not in merged(found.record)["structs"]


@pytest.mark.parametrize("position", [5, 1000])
def test_a_function_of_unknown_type_is_refused(position):
    functions = main_table(NEWEST)
    functions.insert(position, "Teleport")
    with pytest.raises(CannotCheck, match="holds OrtApis::Teleport"):
        record_from_symbols(built_library(functions), NEXT_PATCH, INDEX)


@pytest.mark.parametrize("field", [8, 12, 16, 20])
def test_a_damaged_table_of_symbols_is_refused(field):
    library = Path(built_library(main_table(NEWEST)))
    data = bytearray(library.read_bytes())
    at = data.index(SYMTAB_COMMAND) + field
    data[at : at + 4] = b"\xff\xff\xff\x7f"
    library.write_bytes(data)
    with pytest.raises(CannotCheck, match="damaged"):
        record_from_symbols(str(library), NEXT_PATCH, INDEX)


def test_a_fat_library_is_read_by_its_first_slice():
    functions = main_table(NEWEST)[:-2]
    Path("fat.dylib").write_bytes(fat(Path(built_library(functions)).read_bytes()))
    found = record_from_symbols("fat.dylib", NEXT_PATCH, INDEX)
    assert list(merged(found.record)["structs"]["OrtApi"]) == functions


def test_a_library_without_such_symbols_is_refused(ortgate):
    library = downloaded("npm/1.14.0") / "bin/napi-v3/win32/x64/onnxruntime.dll"
    outcome = ortgate("headers", "record", library, "--release", "1.14.0")
    assert (outcome.code, "unstripped library for macOS" in outcome.err) == (2, True)


def test_only_a_pin_on_what_is_in_doubt_gets_a_note(verify):
    pins = "api_version = 31\n[slots.OrtModelPackageApi]\nCreateSession = 15\n[enums]\nORT_FAIL = 1"
    options = ("--release", "1.31", "--verbose")
    assert verify(pins, *options).findings() == []
    outcome = verify(f"{pins}\nOrtEpContextDataCallbackSupportFlags_READ = 1", *options)
    assert outcome.brief() == [("not-recorded", "OrtEpContextDataCallbackSupportFlags")]


def test_diff_compares_the_tables_and_admits_the_rest(ortgate):
    outcome = ortgate("diff", "1.30", "1.31", "--format", "json")
    assert {("added", "OrtModelPackageApi"), ("not-recorded", "OrtEp")} <= set(outcome.brief())
    assert "OrtEpFactory" in " ".join(outcome.json["summary"])
