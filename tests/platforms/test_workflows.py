"""The action, and each workflow that the docs show, under actionlint."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support import ROOT
from tests.support.tools import program

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
SNIPPETS = {
    f"{page.name}-{number}": snippet
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    for number, snippet in enumerate(re.findall(r"```ya?ml\n(.*?)```", page.read_text(), re.DOTALL))
    if "uses:" in snippet
}


def as_workflow(part):
    """The docs may show a whole workflow, one job or only its steps."""
    if isinstance(part, list):
        part = {"steps": part}
    if "jobs" not in part:
        part = {"jobs": {"check": {"runs-on": "ubuntu-latest", **part}}}
    # YAML reads the key `on` as true.
    return {"on": part.pop(True, "push"), **part}


def complaints(workflow):
    """Lint a workflow in a repository whose own action is ortgate's."""
    Path(".git").mkdir(exist_ok=True)
    Path(".github/workflows").mkdir(parents=True, exist_ok=True)
    shutil.copy(ROOT / "action.yml", ".")
    text = re.sub(r"uses: \S+/ortgate@\S+", "uses: ./", yaml.safe_dump(workflow))
    Path(".github/workflows/check.yml").write_text(text)
    done = subprocess.run([program("actionlint"), "-oneline"], capture_output=True, text=True)
    assert done.returncode == bool(done.stdout), done.stderr
    return done.stdout


def test_a_workflow_can_give_the_action_each_input_and_no_other():
    step = {"uses": "./", "with": dict.fromkeys(ACTION["inputs"], "x")}
    assert complaints(as_workflow([step])) == ""
    assert '"made-up" is not defined' in complaints(
        as_workflow([step | {"with": {"made-up": "x"}}])
    )


def test_the_steps_of_the_action():
    """actionlint does not look at an action's steps, so they are given to it as a job's."""
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    workflow = as_workflow(ACTION["runs"]["steps"]) | {"on": {"workflow_call": {"inputs": inputs}}}
    assert complaints(workflow) == ""


@pytest.mark.parametrize("name", SNIPPETS)
def test_the_workflows_in_the_docs(name):
    assert complaints(as_workflow(yaml.safe_load(SNIPPETS[name]))) == ""
