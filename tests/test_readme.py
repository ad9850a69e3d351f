"""The README's commands run, and the manual's links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT
from tests.support.downloads import installs_packages
from tests.support.tools import program

README = (ROOT / "README.md").read_text()
COMMANDS = [
    shlex.split(line, comments=True)
    for block in re.findall(r"```sh\n(.*?)```", README, re.DOTALL)
    for line in block.splitlines()
]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    "command", [each for each in COMMANDS if each[0] == "ortgate"], ids=" ".join
)
def test_each_ortgate_command_passes(ortgate, command):
    shutil.copytree(ROOT / "examples", "examples")
    outcome = ortgate(*command[1:])
    assert (outcome.code, outcome.err) == (0, "")
    assert outcome.out


def replay(ortgate, page):
    """Run each `$ ortgate` line of a page. Its output must match, where `...` is any lines."""
    text = "".join(re.findall(r"```console\n(.*?)```", page, re.DOTALL))
    codes = []
    for step in text.split("$ ortgate ")[1:]:
        command, *shown = step.splitlines()
        outcome = ortgate(*shlex.split(command))
        pattern = "".join("(?:.*\n)*" if s == "..." else re.escape(s) + "\n" for s in shown)
        assert re.fullmatch(pattern, outcome.out), f"{command}\n{outcome.out}{outcome.err}"
        codes.append(outcome.code)
    return codes


def test_the_first_screen_is_real(ortgate):
    shutil.copytree(ROOT / "examples", "examples")
    assert replay(ortgate, README) == [1, 0]


def test_getting_started_ends_green_and_a_new_fault_is_red(ortgate):
    shutil.copytree(ROOT / "examples/python", ".", dirs_exist_ok=True)
    assert replay(ortgate, (ROOT / "docs/getting-started.md").read_text()) == [0, 1, 0, 0, 0, 0, 0]
    source = Path("ort.py")
    source.write_text(source.read_text().replace("SESSION = 95", "SESSION = 96"))
    assert ortgate("verify").code == 1


@installs_packages
def test_the_set_up_commands_work_on_a_fresh_copy(tmp_path):
    """All but `make test`, which is what runs this test."""
    install, demo, test = (each for each in COMMANDS if each[0] != "ortgate")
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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_pages_and_headings(page):
    assert page.name == "README.md" or f"(docs/{page.name})" in README
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        text = (page.parent / file if file else page).read_text()
        headings = re.findall(r"^#+ (.*)", text.lower(), re.MULTILINE)
        assert anchor in [
            "",
            *(re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings),
        ]
