"""The GitHub Action and the pre-commit hooks, under the real tools."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.runtime.libraries import cc, shared
from tests.support import ROOT
from tests.support.downloads import installs_packages
from tests.support.tools import program

ORTGATE = Path(sys.executable).with_name("ortgate")
PINS = "api_version = 17\n[slots.OrtApi]\nRun = {}\n"
STEPS = {
    step["id"]: step for step in yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
}


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options)


def run_step(name, **variables):
    """Run a step's script as a runner does."""
    assert variables.keys() >= STEPS[name]["env"].keys()
    runner = {
        "RUNNER_OS": "Linux",
        "RUNNER_TEMP": os.path.abspath("temp"),
        "GITHUB_ACTION_PATH": str(ROOT),
        "GITHUB_OUTPUT": "outputs",
        "GITHUB_STEP_SUMMARY": "summary.md",
    }
    program("grep")
    shell = [program("bash"), "--noprofile", "--norc", "-eo", "pipefail", "-c"]
    return run(*shell, STEPS[name]["run"], env=os.environ | runner | variables)


def check(args="", sarif_file="", ortgate=ORTGATE, libraries=""):
    inputs = {"COMMAND": "verify", "ARGS": args, "SARIF_FILE": sarif_file}
    return run_step("check", ORTGATE=ortgate, PYTHON_LIBRARIES=libraries, **inputs)


def test_the_action_follows_the_published_schema():
    command = [sys.executable, "-m", "check_jsonschema", "--builtin-schema", "github-actions"]
    assert run(*command, ROOT / "action.yml").returncode == 0
    assert run(*command, ROOT / ".pre-commit-hooks.yaml").returncode == 1


@pytest.mark.parametrize("name", ["install", "check"])
def test_the_scripts_of_the_action_are_sound_and_splice_in_nothing(name):
    script = STEPS[name]["run"]
    done = run(program("shellcheck"), "--shell=bash", "-", input=script)
    assert (done.returncode, done.stdout) == (0, "")
    assert "${{" not in script


@pytest.mark.parametrize(("slot", "code", "annotations"), [(9, 0, 0), (10, 1, 1)])
def test_the_action_writes_every_report_and_then_gives_the_verdict(slot, code, annotations):
    Path("$(pins).toml").write_text(PINS.format(slot))
    done = check("$(pins).toml\n--release 1.20\n", "out/r.sarif")
    assert (done.returncode, done.stdout.count("::error file=$(pins).toml")) == (code, annotations)
    assert "| 1.20.2 |" in Path("summary.md").read_text()
    assert len(json.loads(Path("out/r.sarif").read_text())["runs"][0]["results"]) == annotations


def test_the_action_fails_when_it_could_not_check():
    done = check()
    assert (done.returncode, done.stderr.count("no pins found")) == (2, 1)


def needing_its_library(path, real):
    """A program that, like the runner's Python in a container, has no working RUNPATH."""
    library = shared("tool/lib/libown.so", "int own;")
    source = f'#include <unistd.h>\nint main(int n, char **a) {{ execv(a[0] = "{real}", a); }}'
    built = cc(path, source, "-Wl,--no-as-needed", f"-L{library.parent}", "-lown")
    assert run(built).returncode == 127
    return str(built)


@installs_packages
def test_the_action_installs_a_working_ortgate():
    python = needing_its_library("tool/bin/python", sys.executable)
    assert run_step("install", PYTHON=python).returncode == 0
    Path("pins.toml").write_text(PINS.format(10))
    outputs = dict(line.split("=", 1) for line in Path("outputs").read_text().splitlines())
    installed = needing_its_library("tool/bin/ortgate", outputs["program"])
    done = check("pins.toml", ortgate=installed, libraries=outputs["libraries"])
    assert "::error file=pins.toml" in done.stdout


def commit_all(folder):
    git = [program("git"), "-C", folder, "-c", "user.name=test", "-c", "user.email=test@invalid"]
    for command in (["init"], ["add", "."], ["commit", "-m", "test"]):
        run(*git, *command, check=True)


@installs_packages
def test_the_hooks_run_under_pre_commit(tmp_path):
    shutil.copytree(ROOT, "hooks", ignore=shutil.ignore_patterns(".*", "__pycache__", "tests"))
    shutil.copy(ROOT / ".pre-commit-hooks.yaml", "hooks")
    os.mkdir("binding")
    Path("binding/pins.toml").write_text(PINS.format(10))
    commit_all("hooks")
    commit_all("binding")
    command = [sys.executable, "-m", "pre_commit", "try-repo", "../hooks", "--all-files"]
    environment = os.environ | {"PRE_COMMIT_HOME": str(tmp_path / "home")}
    done = run(*command, cwd="binding", env=environment)
    assert done.returncode == 1
    assert "error[wrong-slot]: OrtApi.Run is pinned at the wrong slot" in done.stdout
    assert "files were modified by this hook" in done.stdout
    assert Path("binding/pins.toml").read_text() == PINS.format(9)

    run(program("git"), "rm", "--force", "pins.toml", cwd="binding", check=True)
    done = run(*command[:-1], "ortgate", cwd="binding", env=environment)
    assert (done.returncode, "no pins found" in done.stdout) == (1, True)
