"""What `generate --typed` chooses and refuses, and the options --from and --check."""

import re
import runpy
from ctypes import POINTER, byref
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.generate.typed_languages import FILES, LIBRARY
from tests.support import ROOT
from tests.support.downloads import real_headers

PYTHON = ("generate", "--typed", "--lang", "python")
CUDA = "SessionOptionsAppendExecutionProvider_CUDA"


@pytest.fixture
def source(ortgate):
    def generated(*options):
        done = ortgate(*PYTHON, *options)
        assert done.code == 0, done.err
        return done.out

    return generated


@pytest.fixture
def module(source):
    def imported(*options):
        source(*options, "--output", "ort.py")
        return SimpleNamespace(**runpy.run_path("ort.py"))

    return imported


def functions(text):
    return set(re.findall(r"self\.([A-Z]\w+) = ", text))


@pytest.mark.parametrize(
    ("name", "added"),
    [
        ("GetErrorCode", ""),
        ("CreateEnv", "ReleaseEnv ReleaseStatus"),
        ("Run", "ReleaseValue ReleaseStatus"),
        ("SessionGetInputName", "AllocatorFree ReleaseStatus"),
        ("GetAvailableProviders", "ReleaseAvailableProviders ReleaseStatus"),
        ("GetAllocatorWithDefaultOptions", "ReleaseStatus"),
        ("CompileModel", "GetCompileApi ReleaseStatus"),
    ],
)
def test_a_function_brings_what_releases_its_results(source, name, added):
    assert functions(source(name)) == {name, *added.split()}


def test_only_the_types_in_use_are_declared(source):
    text = source("CreateEnv", "ExecutionMode")
    assert re.findall(r"^class (\w+)", text, re.M) == ["OrtEnv", "OrtStatus", "Api"]
    assert re.findall(r"^(\w+) = ctypes.c_int$", text, re.M) == ["ExecutionMode", "OrtLoggingLevel"]


def test_a_note_gives_the_first_release_and_the_ownership(source):
    text = source("CreateIoBinding", "CastTypeInfoToTensorInfo")
    assert "# Since 1.5.1. `out` is yours; free it with ReleaseIoBinding" in text
    assert "# Since 1.0.0. `out` is lent, as a part of `type_info`, which must outlive" in text


def test_a_note_says_what_must_outlive_what_as_show_does(ortgate, source):
    name = "CreateTensorWithDataAsOrtValue"
    [shown] = ortgate("show", name, "--format", "json").json["matches"]
    assert "p_data is not copied, and must outlive out" in shown["ownership"]
    assert "`p_data` is not copied, and must outlive `out`." in source(name)


def test_a_deprecated_function_is_marked_and_must_be_named(source):
    assert "Deprecated since 1.10.0; use OrtApi.CreateArenaCfgV2." in source("CreateArenaCfg")
    assert functions(source()) & {"CreateArenaCfg", "CreateArenaCfgV2"} == {"CreateArenaCfgV2"}


def test_the_order_of_names_changes_no_byte(ortgate_process):
    names = ["Run", "RegisterAllocator", "CreateEnvWithCustomLogger"]
    first = ortgate_process(*PYTHON, *names, PYTHONHASHSEED="1").stdout
    assert first and first == ortgate_process(*PYTHON, *names[::-1], PYTHONHASHSEED="2").stdout


def test_a_structs_callbacks_and_a_second_table_work_on_the_real_library(module):
    ort = module("GetAllocatorWithDefaultOptions", "OrtCompileApi")
    api = ort.load(LIBRARY)
    allocator = POINTER(ort.OrtAllocator)()
    assert not api.GetAllocatorWithDefaultOptions(byref(allocator))
    memory = allocator.contents.Alloc(allocator, 16)
    assert memory
    allocator.contents.Free(allocator, memory)
    assert ort.CompileApi(api).CompileModel


def test_the_loader_names_a_library_that_is_not_ort(module):
    other = next(LIBRARY.parent.glob("libonnxruntime_providers_shared.*"))
    with pytest.raises(OSError, match="is not ONNX Runtime"):
        module("CreateEnv").load(other)


def test_a_versioned_struct_has_the_fields_of_the_oldest_release(module):
    allocator = module("--api-version", 17, "AllocatorAlloc").OrtAllocator
    assert [name for name, _ in allocator._fields_] == ["version", "Alloc", "Free", "Info"]


def test_a_struct_that_changed_is_refused_until_the_releases_are_narrowed(ortgate, source):
    done = ortgate(*PYTHON, "--api-version", 14, CUDA)
    assert done.code == 2 and "OrtCUDAProviderOptions, which OrtApi.Session" in done.err
    narrowed = re.search(r"--release (\S+)", done.err)[1]
    assert "tunable_op_enabled" in source("--api-version", 14, "--release", narrowed, CUDA)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--typed --lang python --api-version 6 CreateArenaCfg", "no one number serves API 6"),
        ("--typed --lang python --api-version 10 RunAsync", "raise --api-version"),
        ("--typed --lang python OrtLoggingLevel", "needs a function"),
        ("--typed --lang zig Run", "--typed does not write zig"),
        ("--lang ruby Run", "only with --typed"),
        ("--lang go Run --check", "--check needs"),
        ("--lang go --from missing.py", "missing.py"),
    ],
)
def test_refusals(ortgate, options, complaint):
    done = ortgate("generate", *options.split())
    assert (done.code, done.out) == (2, "") and complaint in done.err


def test_a_real_header_gives_what_its_record_gives(source):
    by_header = source("--header", real_headers("1.24.2"))
    assert by_header.splitlines()[2:] == source("--release", "1.24.2").splitlines()[2:]


def test_from_takes_the_functions_and_the_version_of_a_binding(source):
    """That binding has a wrong slot, which does not carry over."""
    text = source("--from", ROOT / "examples/python/ort.py", "RunAsync")
    assert "ORT_API_VERSION = 17" in text and "(table[92])" in text
    assert {"CreateEnv", "ReleaseEnv", "RunAsync"} <= functions(text)


def test_from_takes_the_members_of_a_mirror(source):
    text = source("--from", ROOT / "tests/samples/right/table.rb")
    assert {"GetErrorCode", "Run"} <= functions(text)


def test_from_does_not_replace_the_binding_that_it_reads(ortgate, source):
    source("CreateEnv", "--output", "ort.py")
    before = Path("ort.py").read_bytes()
    assert source("--from", "ort.py").encode() == before
    assert ortgate(*PYTHON, "Run", "--from", "ort.py", "--output", "ort.py").code == 2
    assert Path("ort.py").read_bytes() == before


@pytest.mark.parametrize("options", [PYTHON, ("generate", "--lang", "rust")])
def test_check_compares_and_never_writes(ortgate, options):
    def check(*names):
        return ortgate(*options, *names, "--output", "raw", "--check").code

    raw = Path("raw")
    assert check("Run") == 1 and not raw.exists()
    ortgate(*options, "Run", "--output", "raw")
    written = raw.read_bytes()
    assert (check("Run"), check("CreateEnv"), raw.read_bytes()) == (0, 1, written)
    raw.write_bytes(written.replace(b"\n", b"\r\n"))
    assert check("Run") == 0


def test_every_template_is_tested():
    from ortgate.generate.typed.render import typed_languages

    assert typed_languages() == sorted(FILES)
