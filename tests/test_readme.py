"""The manual's commands run, its generated pages are current, and its links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scripts import write_reference
from tests.support import ROOT
from tests.support.downloads import downloaded, installs_packages
from tests.support.tools import program

README = (ROOT / "README.md").read_text()
SET_UP_COMMANDS = [
    shlex.split(line, comments=True)
    for block in re.findall(r"```sh\n(.*?)```", README, re.DOTALL)
    for line in block.splitlines()
]
PAGES = sorted(path.relative_to(ROOT).as_posix() for path in ROOT.glob("docs/**/*.md"))


def replay(page):
    """Run each `$` line of a page in a shell. Its output must match, where `...` is any lines."""
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "COLUMNS": "80"}
    codes = []
    for step in re.split(r"^\$ ", "".join(blocks).replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        command, *shown = step.splitlines()
        done = subprocess.run(command, shell=True, env=environment, capture_output=True, text=True)
        pattern = "".join(
            "(?:.*\n)*" if line == "..." else re.escape(line) + "\n" for line in shown
        )
        assert re.fullmatch(pattern, done.stdout), f"{command}\n{done.stdout}{done.stderr}"
        codes.append(done.returncode)
    return codes


def test_the_first_screen_is_real():
    shutil.copytree(ROOT / "examples", "examples")
    assert replay("README.md") == [1, 0]


def test_the_gate_ends_green_and_a_new_fault_is_red(ortgate):
    shutil.copytree(ROOT / "examples/python", ".", dirs_exist_ok=True)
    assert replay("docs/guides/gate.md") == [0, 1, 0, 0, 0]
    source = Path("ort.py")
    source.write_text(source.read_text().replace("SESSION = 95", "SESSION = 96"))
    assert ortgate("verify").code == 1


@pytest.mark.skipif(sys.platform != "linux", reason="the guides name libonnxruntime.so")
def test_a_new_binding_runs_and_its_leak_is_found():
    shutil.copy(ROOT / "examples/typed/python/add.py", ".")
    shutil.copy(ROOT / "examples/typed/add.onnx", ".")
    assert replay("docs/guides/new-binding.md") == [0, 0, 0, 0]
    assert replay("docs/guides/leaks.md") == [0, 1, 0, 0, 0]


def test_the_checks_of_what_is_shipped():
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copy(downloaded("packages/jar") / "onnxruntime-1.29.0.jar", ".")
    assert replay("docs/guides/ship.md") == [1, 0, 0]


def test_the_examples_of_the_reference_are_accepted(ortgate):
    def toml_of(name):
        page = (ROOT / "docs/reference" / name).read_text()
        return "".join(re.findall(r"```toml\n(.*?)```", page, re.DOTALL))

    Path("pins.toml").write_text(toml_of("pin-files.md"))
    assert ortgate("verify", "pins.toml", "--strict").code == 0
    Path("ortgate.toml").write_text(toml_of("config.md"))
    assert ortgate("diff", "1.24.1", "1.24.2").code == 0


@installs_packages
def test_the_set_up_commands_work_on_a_fresh_copy(tmp_path):
    """All but `make test`, which is what runs this test."""
    install, demo, test = SET_UP_COMMANDS
    assert test == ["make", "test"]
    ignored = shutil.ignore_patterns(".*", "__pycache__")
    shutil.copytree(ROOT, "clone", ignore=ignored)
    subprocess.run([sys.executable, "-m", "venv", "clean"], check=True)
    # An outer make passes its own variables on through these.
    environment = {
        key: value for key, value in os.environ.items() if key not in ("MAKEFLAGS", "VENV")
    }
    subprocess.run([tmp_path / "clean/bin" / install[0], *install[1:]], cwd="clone", check=True)
    shown = subprocess.check_output([program("make"), *demo[1:]], cwd="clone", env=environment)
    assert b"PASS: no findings" in shown
    Path("clone/examples").rename("examples")
    shutil.rmtree("clone")
    subprocess.run(["clean/bin/ortgate", "smoke", "--binding", "examples/haskell"], check=True)


@pytest.mark.parametrize("name", write_reference.GENERATORS)
def test_a_generated_page_is_current(name):
    page = (write_reference.FOLDER / name).read_text()
    blocks = write_reference.GENERATORS[name]()
    assert page == write_reference.with_blocks(page, blocks), "run `make docs`"


def test_the_readme_leads_to_every_page():
    assert [page for page in PAGES if f"({page})" not in README] == []


@pytest.mark.parametrize("page", ["README.md", "CHANGELOG.md", *PAGES])
def test_links_lead_to_pages_and_headings(page):
    path = ROOT / page
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text()):
        target = path.parent / file if file else path
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text().lower(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_the_pages_that_the_source_names_exist():
    sources = [*ROOT.glob("ortgate/**/*.py"), *ROOT.glob("examples/**/*.py")]
    text = "".join(source.read_text() for source in sources)
    named = set(re.findall(r"docs/[\w/-]+\.md", text))
    assert named and named <= set(PAGES)
