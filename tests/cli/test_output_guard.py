"""`--output` replaces no file that the run reads."""

import os
import shutil
from pathlib import Path

import pytest

from tests.runtime.libraries import shared
from tests.support import ROOT
from tests.support.headers import release_header, write_header

HEADER = "include/onnxruntime_c_api.h"
SIBLING = "include/extra.h"
JNI = "jni --java java --native native"
GENERATE = "generate --lang rust Run"


@pytest.fixture(autouse=True)
def _project(_in_empty_folder):
    shutil.copytree(ROOT / "examples/jni", ".", dirs_exist_ok=True)
    Path("src").mkdir()
    Path("src/ort.py").write_text(
        "from base import BASE\nORT_API_VERSION = 1\nSLOT_RUN = BASE + 9\n"
    )
    Path("src/base.py").write_text("BASE = 0\n")
    Path("src/plain.py").write_text("print()\n")
    Path("pins.toml").write_text("[slots.OrtApi]\nRun = 9\n")
    Path("ortgate.toml").write_text("# Ours\n")
    write_header(Path("include"), '#include "extra.h"\n' + release_header("1.0.0"))
    Path(SIBLING).write_text("#define EXTRA 1\n")
    Path("link.py").symlink_to("src/ort.py")
    Path("linked").symlink_to("src")
    os.link("pins.toml", "hard.txt")


def refuses(ortgate, command, output):
    before = Path(output).read_bytes()
    outcome = ortgate(*command.split(), "--output", output)
    assert Path(output).read_bytes() == before
    assert (outcome.code, "--output would replace" in outcome.err) == (2, True), outcome.err


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("verify src/ort.py", "src/ort.py"),
        ("verify src/ort.py", "./src/../src/ort.py"),
        ("verify src/ort.py", "link.py"),
        ("verify src/ort.py", "linked/ort.py"),
        ("verify linked", "src/ort.py"),
        ("verify pins.toml", "hard.txt"),
        ("verify src/ort.py", "src/base.py"),
        ("verify src", "src/plain.py"),
        ("verify src --fix", "src/ort.py"),
        ("verify src", "ortgate.toml"),
        ("verify", HEADER),
        ("verify", SIBLING),
        ("verify pins.toml --header include", HEADER),
        (f"verify pins.toml --header {HEADER}", SIBLING),
        ("diff 1.0.0 include", HEADER),
        (f"diff {HEADER} 1.0.0", SIBLING),
        ("diff 1.0.0 1.1.0", "ortgate.toml"),
        ("diff 1.0.0 1.1.0 --binding src", "src/ort.py"),
        (JNI, "java/demo/Counter.java"),
        (JNI, "native/counter.c"),
        (JNI, "ortgate.toml"),
        (GENERATE, "ortgate.toml"),
        (f"{GENERATE} --header include", HEADER),
        (f"{GENERATE} --header {HEADER}", SIBLING),
    ],
)
def test_a_file_that_the_run_reads_is_refused(ortgate, command, output):
    refuses(ortgate, command, output)


@pytest.mark.parametrize(
    "output", ["libonnxruntime.so", "consumer.so", "pins.toml", "ortgate.toml"]
)
def test_smoke_refuses_its_files(ortgate, output):
    shared("libonnxruntime.so", "")
    shared("consumer.so", "", "-L.", "-lonnxruntime")
    refuses(ortgate, "smoke ./libonnxruntime.so --consumer consumer.so --binding pins.toml", output)


def test_jni_refuses_a_header_that_the_glue_includes(ortgate):
    glue = Path("native/counter.c")
    glue.write_text('#include "own.h"\n' + glue.read_text())
    Path("native/own.h").write_text("#define OWN 1\n")
    refuses(ortgate, "jni --java java --native native/counter.c", "native/own.h")


def test_a_pyproject_with_the_config_is_refused(ortgate):
    Path("ortgate.toml").unlink()
    Path("pyproject.toml").write_text("[tool.ortgate]\n")
    refuses(ortgate, "verify pins.toml", "pyproject.toml")


def test_a_gitignore_that_the_search_reads_is_refused(ortgate):
    Path("src/.gitignore").write_text("build/\n")
    refuses(ortgate, "verify src", "src/.gitignore")


@pytest.mark.parametrize("name", ["r.json", "r.md", "r.xml", "r.sarif", "r.txt", "report"])
def test_the_last_runs_report_is_replaced(ortgate, name):
    for _ in range(2):
        assert ortgate("verify", "src", "--output", f"src/{name}").code == 0


def test_generate_replaces_its_own_file_in_a_configured_folder(ortgate):
    Path("ortgate.toml").write_text('paths = ["src"]\n')
    for _ in range(2):
        assert ortgate(*GENERATE.split(), "--output", "src/slots.rs").code == 0
