import shutil

import pytest

from ortgate import targets
from ortgate.abi.compiler import toolchain
from ortgate.abi.header_files import find_headers
from ortgate.abi.header_reader import read_header, require_portable
from ortgate.abi.record import merged
from tests.support.downloads import real_headers
from tests.support.headers import release_header, write_header
from tests.support.tools import cross_compiler

PINS = "api_version = 7\n[slots.OrtApi]\nCreateEnv = 3\nCreateArenaCfg = 156\n"


@pytest.fixture
def header(tmp_path):
    return write_header(tmp_path / "pkg/include", release_header("1.20.1"))


@pytest.mark.parametrize("given", ["pkg", "pkg/include/onnxruntime_c_api.h"])
def test_only_the_given_header_is_used(verify, header, given):
    outcome = verify(PINS, "--header", given)
    assert (outcome.code, outcome.findings()) == (0, [])
    assert outcome.json["checked"]["releases"] == ["pkg/include/onnxruntime_c_api.h"]


def test_a_header_and_a_release_together(verify, header):
    [finding] = verify(PINS, "--header", header, "--release", "1.7.2").findings()
    assert (finding["rule"], finding["releases"]) == ("wrong-slot", ["1.7.2"])


@pytest.mark.parametrize("suffix", ["tgz", "zip", "nupkg", "aar"])
def test_archives(verify, header, suffix):
    made = shutil.make_archive("made", "gztar" if suffix == "tgz" else "zip", base_dir="pkg")
    shutil.move(made, f"ort.{suffix}")
    assert verify(PINS, "--header", f"ort.{suffix}").code == 0
    assert verify(PINS.replace("= 3", "= 4"), "--header", f"ort.{suffix}").code == 1


def test_a_folder_of_versions_passes_over_those_that_are_too_old(verify, tmp_path):
    for release in ("1.6.0", "1.7.0", "1.20.1"):
        write_header(tmp_path / "vendor" / release, release_header(release))
    outcome = verify(PINS, "--header", "vendor")
    [finding] = outcome.findings()
    assert finding["releases"] == ["vendor/1.7.0/onnxruntime_c_api.h"]
    assert len(outcome.json["checked"]["releases"]) == 2


def test_an_altered_copy_is_reported_and_an_edit_to_a_sibling_is_seen(verify, header):
    text = header.read_text()
    header.write_text(text.replace("  ORT_ENABLE_ALL = 99,", '#include "levels.h"'))
    sibling = header.with_name("levels.h")
    assert "includes levels.h, which is not beside it" in verify(PINS, "--header", header).err
    sibling.write_text("ORT_ENABLE_ALL = 99,\n")
    assert verify(PINS, "--header", header).findings() == []
    sibling.write_text("ORT_ENABLE_ALL = 98,\n")
    assert verify(PINS, "--header", header).brief() == [("altered-header", "ORT_ENABLE_ALL")]


def test_a_false_copy_of_an_unrecorded_declaration_is_reported(verify, tmp_path):
    flag = "OrtEpContextDataCallbackSupportFlags_WRITE"
    for value, expected in [(2, []), (3, [("altered-header", flag)])]:
        text = release_header("1.31.0").replace(f"{flag} = 2", f"{flag} = {value}")
        assert verify(PINS, "--header", write_header(tmp_path / "h", text)).brief() == expected


def test_a_slot_that_a_header_lost_is_an_error(verify, header):
    header.write_text(header.read_text().replace("* CreateEnv)", "* MakeEnv)"))
    assert verify(PINS, "--header", header).brief("error") == [("wrong-slot", "OrtApi.CreateEnv")]


def test_a_table_that_a_later_header_adds_is_discovered(verify, header):
    header.write_text(header.read_text() + "struct OrtNewApi { void (*A)(void); int (*B)(int); };")
    outcome = verify("[slots.OrtNewApi]\nA = 0\nB = 2", "--header", header)
    assert outcome.brief("error") == [("wrong-slot", "OrtNewApi.B")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("struct OrtApi { int broken };;(", "does not compile"),
        ("struct OrtApi { void (*A)(void); };", "ORT_API_VERSION"),
        ("#define ORT_API_VERSION 1\nstruct OrtApi {};", "empty"),
        ("", "no OrtApi table"),
        ("#error no", "does not compile"),
    ],
)
def test_bad_headers(verify, tmp_path, text, cause):
    outcome = verify(PINS, "--header", write_header(tmp_path / "bad", text))
    assert (outcome.code, outcome.out) == (2, "")
    assert cause in outcome.err


@pytest.mark.parametrize("path", ["absent.h", "absent.zip", "empty", "broken.tgz", "broken.zip"])
def test_paths_with_no_header(verify, tmp_path, path):
    (tmp_path / "empty").mkdir()
    for name in ("broken.tgz", "broken.zip"):
        (tmp_path / name).write_text("<html>")
    outcome = verify(PINS, "--header", path)
    assert (outcome.code, path in outcome.err) == (2, True)


def test_a_real_header_serves_another_target(verify):
    cross_compiler("windows-x86")
    pins = "api_version = 24\n[structs.OrtCUDAProviderOptions]\nsize = 44\n"
    outcome = verify(pins, "--header", real_headers("1.24.2"), "--target", "windows-x86")
    assert (outcome.code, outcome.findings()) == (0, [])


@pytest.mark.parametrize(
    "addition",
    [
        "#pragma pack(1)\nstruct OrtPacked { char a; int b; };",
        "#ifdef _WIN32\nstruct OrtWindowsOnly { int a; };\n#endif",
    ],
)
def test_a_header_that_its_record_would_misstate_serves_only_the_host(verify, header, addition):
    cross_compiler("wasm32")
    header.write_text(header.read_text() + addition + "\n")
    assert verify(PINS, "--header", header).code == 0
    assert "only for the host" in verify(PINS, "--header", header, "--target", "wasm32").err


def test_unusual_declarations_survive_a_record(header):
    header.write_text(
        header.read_text()
        + """
        typedef struct { char tag; union { double wide; int* many[3]; }; short grid[2][3]; } OrtOdd;
        typedef enum { ORT_ODD_A = 1 << 4, ORT_ODD_B } OrtOddKind;
        struct OrtOddApi {
          void (ORT_API_CALL* Visit)(int (*each)(int, char*), const ORTCHAR_T* paths[], OrtOdd odd);
          void (*(*Lookup)(OrtOddKind, ...))(void);
        };
        """
    )
    tools = toolchain(targets.host())
    inspection = read_header(find_headers(str(header))[0], tools)
    require_portable("odd", inspection, tools)
    whole = merged(inspection.record)
    assert whole["enums"]["OrtOddKind"] == {"ORT_ODD_A": 16, "ORT_ODD_B": 17}
    assert list(whole["structs"]["OrtOdd"]) == ["tag", "wide", "grid"]
    assert whole["structs"]["OrtOddApi"]["Visit"] == (
        "void (ORT_API_CALL*)(__typeof__(int (*)(int arg1, char* arg2)) each, "
        "const ORTCHAR_T** paths, OrtOdd odd)"
    )
