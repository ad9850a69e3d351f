"""Which files of a tree are bindings, and the version and target of each."""

import pytest

from ortgate.abi.compiler import NoCompiler, toolchain
from ortgate.targets import host
from tests.support.downloads import real_headers
from tests.support.headers import release_header
from tests.support.sources import PYTHON_TABLE
from tests.support.tools import cross_compiler

RIGHT = "# OrtApi\nSLOT_CREATE_ENV = 3\n"
WRONG = "# OrtApi\nSLOT_CREATE_ENV = 4\n"
LORA = "# OrtApi\nSLOT_CREATE_LORA_ADAPTER = 280\n"


@pytest.fixture
def tree(ortgate, tmp_path):
    def run(files, *arguments):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return ortgate("verify", *arguments, "--format", "json")

    return run


def versions(outcome):
    return {each["path"]: each["api_version"] for each in outcome.json["bindings"]}


def test_ignored_files_are_passed_over(tree):
    files = dict.fromkeys(["build/a.py", "src/old.py", "node_modules/a.py", ".cache/a.py"], WRONG)
    files |= {".gitignore": "build/\n*.py\n!\n", "src/.gitignore": "!new.py", "src/new.py": RIGHT}
    assert list(versions(tree(files))) == ["src/new.py"]


def test_the_gitignore_of_an_enclosing_folder_counts(tree):
    files = {".git/HEAD": "", ".gitignore": "old.py", "src/old.py": WRONG, "src/new.py": RIGHT}
    assert list(versions(tree(files, "src"))) == ["src/new.py"]
    assert tree({}, "src/old.py").code == 1


def test_dead_and_looping_links_do_no_harm(tree, tmp_path):
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "dead.py").symlink_to("nowhere")
    assert list(versions(tree({"a.py": RIGHT}))) == ["a.py"]


def test_a_linked_folder_is_searched_once_and_nothing_above_it(tree, tmp_path):
    tree({"project/a.py": RIGHT, "shared/b.py": WRONG, "unrelated/c.py": WRONG})
    for name, target in {
        "one": "../shared",
        "two": "../shared",
        "up": "..",
        "self": "self",
    }.items():
        (tmp_path / "project" / name).symlink_to(target)
    [finding] = tree({}, "project").findings()
    assert finding["path"] in ("project/one/b.py", "project/two/b.py")


def test_a_file_that_is_named_is_read_although_excluded(tree):
    assert tree({"a.py": RIGHT, "b.py": WRONG}, "--exclude", "b.py").code == 0
    assert tree({}, "a.py", "b.py", "--exclude", "b.py").code == 1


def test_utf16_source_in_a_folder_is_refused_by_name(tree):
    outcome = tree({"a.py": RIGHT, "b.py": WRONG.encode("utf-16")})
    assert (outcome.code, "b.py is UTF-16" in outcome.err) == (2, True)


def test_another_language_points_to_pin_files(tree):
    outcome = tree({"a.txt": RIGHT}, "a.txt")
    assert (outcome.code, "pin file" in outcome.err) == (2, True)


def test_each_package_has_its_own_version(tree):
    files = {f"v{v}/version.py": f"ORT_API_VERSION = {v}" for v in (14, 20)}
    outcome = tree(files | {"v14/slots.py": LORA, "v20/slots.py": LORA})
    assert versions(outcome) == {"v14/slots.py": 14, "v20/slots.py": 20}
    assert [each["path"] for each in outcome.findings()] == ["v14/slots.py"]


def test_a_named_file_takes_the_version_from_beside_it(tree):
    files = {"version.py": "ORT_API_VERSION = 14", "slots.py": LORA}
    assert versions(tree(files, "slots.py")) == {"slots.py": 14}


def test_the_request_beats_a_generated_constant_and_a_test_does_not(tree):
    files = {
        "lib/generated/raw.py": f"{RIGHT}ORT_API_VERSION = 15",
        "lib/env.py": "# ONNX Runtime\nwanted = 14\napi = base.GetApi(wanted)",
        "lib/test_env.py": "# ONNX Runtime\napi = base.GetApi(1)",
    }
    assert versions(tree(files)) == {"lib/generated/raw.py": 14}


def test_a_header_takes_the_version_of_the_php_that_loads_it(tree):
    files = {"ffi/ort.h": "#define ORT_SLOT_RUN 9", "Lib.php": "<?php const ORT_API_VERSION = 16;"}
    assert versions(tree(files)) == {"ffi/ort.h": 16}


@pytest.fixture
def notice():
    """The first line of upstream's header, by which a renamed copy is known."""
    return (real_headers("1.24.2") / "onnxruntime_c_api.h").read_text().partition("\n")[0] + "\n"


def test_a_header_under_upstreams_name_is_a_binding_only_when_trimmed(tree):
    header = release_header("1.24.4")
    assert tree({"onnxruntime_c_api.h": header}).code == 2
    trimmed = "\n".join(line for line in header.splitlines() if "* Kernel" not in line)
    assert tree({"onnxruntime_c_api.h": trimmed}).code == 1


def test_a_vendored_header_is_no_binding_and_gives_no_version(tree, notice):
    header = notice + release_header("1.24.4")
    outcome = tree({"vendor/ort.h": header, "slots.c": "#define ORT_SLOT_CREATE_ENV 3"})
    assert versions(outcome) == {"slots.c": 1}
    assert tree({}, "vendor/ort.h").code == 2


def test_a_trimmed_header_is_a_binding(tree, notice):
    lines = release_header("1.24.4").splitlines()
    header = notice + "\n".join(line for line in lines if "* Kernel" not in line)
    outcome = tree({"onnxruntime_c_api.h": header})
    assert outcome.brief("error")[0] == ("missing-member", "OrtApi.KernelInfoGetAttribute_float")


def test_a_file_per_target_is_checked_on_its_own(tree):
    cross_compiler("linux-x86")
    cross_compiler("macos-arm64")
    offsets = "# OrtApi\nOFFSET_CREATE_ENV = {}\nOFFSET_RUN = {}\n".format
    outcome = tree({"linux/x86/raw.py": offsets(12, 36), "macos/arm64/raw.py": offsets(24, 72)})
    assert (outcome.findings(), outcome.json["checked"]["targets"]) == (
        [],
        ["linux-x86", "macos-arm64"],
    )


def test_the_version_of_some_other_api_is_not_taken(tree):
    files = {"web/app.py": "import onnxruntime\nAPI_VERSION = 1", "ort/slots.py": LORA}
    assert versions(tree(files)) == {"ort/slots.py": 20}


def test_a_file_whose_target_has_no_compiler_does_not_stop_the_rest(tree, monkeypatch):
    def host_only(target):
        if target != host():
            raise NoCompiler("no compiler for wasm32")
        return toolchain(target)

    monkeypatch.setattr("ortgate.abi.compiler.toolchain", host_only)
    outcome = tree({"raw_wasm32.py": RIGHT, "raw.py": WRONG})
    assert outcome.brief() == [
        ("wrong-slot", "OrtApi.CreateEnv"),
        ("unreadable-pin", "raw_wasm32.py"),
    ]
    assert tree({}, "raw_wasm32.py").code == 2


def test_a_large_vocabulary_is_not_parsed(tree, monkeypatch):
    monkeypatch.setattr("ortgate.bindings.languages.dart.Language", None)
    vocabulary = "const words = {'ort': 1, 'onnx': 2," + "'word': 3,\n" * 30_000 + "};"
    assert list(versions(tree({"a.py": RIGHT, "words.dart": vocabulary}))) == ["a.py"]


def test_a_named_files_read_is_not_lost_when_its_number_is_beside_it(tree):
    reader = f"{PYTHON_TABLE}from numbers_of_ours import STEP\nrelease_env = api[STEP]\n"
    files = {"a.py": reader, "numbers_of_ours.py": "STEP = 93\n"}
    assert tree(files).brief() == [("wrong-slot", "OrtApi.ReleaseEnv")]
    assert tree({}, "a.py", "--strict").code == 1


def test_folders_above_the_project_name_no_target(ortgate, tmp_path, monkeypatch):
    (project := tmp_path / "windows" / "x86").mkdir(parents=True)
    (project / "raw.py").write_text("ORT_API_VERSION = 1\nRUN_OFFSET = 72\nCREATE_ENV_OFFSET = 24")
    monkeypatch.chdir(project)
    outcome = ortgate("verify", project, "--format", "json")
    assert (outcome.code, outcome.json["checked"]["targets"]) == (0, [host().name])
