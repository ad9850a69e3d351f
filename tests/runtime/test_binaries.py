import struct
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ortgate.libraries.binaries import NotABinary, format_of, read_binaries
from tests.audit.linker import run, runtime
from tests.runtime.libraries import from_npm, shared, versioned
from tests.support.tools import program


def test_an_elf_library_gives_what_the_linker_was_told():
    source = (
        "int puts(const char*); int datum = 1; static int own(void) { return puts(__FILE__); }"
        "int shown(void) { return own(); }"
    )
    link = "-Wl,-soname,liba.so.1,-rpath,$ORIGIN/lib,-z,execstack"
    shared("a.so", source, link, versioned("V_1"))
    [binary] = read_binaries("a.so")
    assert (binary.format, binary.kind, binary.soname) == ("ELF", "library", "liba.so.1")
    assert binary.exports == {"shown"}
    assert (binary.search_paths, binary.defined_versions) == (("$ORIGIN/lib",), ("V_1",))
    assert binary.needed_versions.keys() <= set(binary.needed) != set()
    assert binary.wants_executable_stack and not binary.is_truncated


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("linux/arm64/libonnxruntime.so.1.14.0", ("ELF", "linux", "aarch64", "library")),
        ("win32/x64/onnxruntime.dll", ("PE", "windows", "x86_64", "library")),
        ("darwin/arm64/libonnxruntime.1.14.0.dylib", ("Mach-O", "macos", "aarch64", "library")),
    ],
)
def test_real_libraries_of_each_format_whole_and_cut(path, expected):
    data = from_npm(path).read_bytes()
    [binary] = read_binaries("name", data)
    assert binary[:4] == expected
    assert "OrtGetApiBase" in binary.exports and "onnxruntime" in binary.soname
    assert binary.needed and binary.soname not in binary.needed
    assert not binary.is_truncated
    assert read_binaries("name", data[: len(data) // 2])[0].is_truncated


def test_a_fat_file_gives_each_slice():
    slices = [
        from_npm(f"darwin/{a}/onnxruntime_binding.node").read_bytes() for a in ("x64", "arm64")
    ]
    room = 1 << 18
    header = struct.pack(">II", 0xCAFEBABE, 2)
    for number, data in enumerate(slices, 1):
        header += struct.pack(
            ">5I", *struct.unpack_from("<II", data, 4), number * room, len(data), 14
        )
    fat = b"".join(part.ljust(room, b"\0") for part in (header, *slices))
    assert [each.architecture for each in read_binaries("fat", fat)] == ["x86_64", "aarch64"]


@pytest.mark.parametrize("data", [b"", b"text", b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe"])
def test_what_is_no_binary_is_refused_in_silence(data, capfd):
    with pytest.raises(NotABinary, match="name is"):
        read_binaries("name", data)
    assert capfd.readouterr() == ("", "")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("system", ["linux", "win32", "darwin"])
def test_damage_gives_facts_or_a_refusal(system):
    whole = from_npm(f"{system}/x64/onnxruntime_binding.node").read_bytes()

    @given(st.dictionaries(st.integers(4, 2000), st.integers(0, 255), min_size=5))
    def check(changes):
        data = bytearray(whole)
        for position, byte in changes.items():
            data[position] = byte
        with suppress(NotABinary):
            assert read_binaries("name", bytes(data))[0].format == format_of(whole)

    check()


def test_a_java_class_is_no_fat_file():
    assert format_of(b"\xca\xfe\xba\xbe\0\0\0\x34") is None


@pytest.mark.parametrize("platform", ["linux", "android-arm"])
@pytest.mark.parametrize("style", ["gnu", "sysv"])
def test_an_elf_file_needs_no_section_headers(platform, style):
    Path("a.so").write_bytes(runtime(platform, flags=(f"-Wl,--hash-style={style}",)))
    run(".", program("llvm-objcopy"), "--strip-sections", "a.so")
    [binary] = read_binaries("a.so")
    assert (binary.exports, binary.defined_versions) == ({"OrtGetApiBase"}, ("VERS_1.20.1",))
