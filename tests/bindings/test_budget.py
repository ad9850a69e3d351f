"""The flow's work stays in proportion to the source, and what it leaves out is admitted."""

from pathlib import Path

import pytest

from ortgate.bindings.flow import tasks
from ortgate.bindings.flow.budget import Budget
from tests.support.sources import PYTHON_TABLE

BINDING = PYTHON_TABLE + "def bind(slot): return api[slot]\nrelease_env = bind(93)\n"


def namesakes(count):
    """Each function looks for `size` in every class."""
    classes = (f"class C{n}:\n    size = {n}\n" for n in range(count))
    functions = (f"def f{n}(thing): return api, thing.size\n" for n in range(count))
    return "".join([PYTHON_TABLE, *classes, *functions])


def fan(count):
    """Each function calls the next few with a number of its own."""
    calls = (
        ", ".join(f"f{n + step}(t, n * 5 + {step})" for step in range(1, 5)) for n in range(count)
    )
    functions = (f"def f{n}(t, n): return t[n], {call}\n" for n, call in enumerate(calls))
    return "".join([PYTHON_TABLE, *functions, "f0(api, 0)\n"])


@pytest.fixture
def steps(monkeypatch):
    """The steps of each run, with few spare ones, so that small sources reach the limit."""
    taken, spend = [], Budget.spend

    def counted(budget, file, amount):
        taken.append(amount)
        spend(budget, file, amount)

    monkeypatch.setattr(Budget, "spend", counted)
    for name in ("_STEPS_FOR_CALLS", "_STEPS_FOR_THE_REST"):
        monkeypatch.setattr(tasks, name, (getattr(tasks, name)[0], 2000))
    return taken


@pytest.mark.parametrize("source", [namesakes, fan])
def test_four_times_the_source_is_about_four_times_the_work(verify, steps, source):
    assert verify(source(100), name="a.py").json["checked"]["unchecked"] > 0
    small = sum(steps)
    steps.clear()
    assert verify(source(400), name="a.py").json["checked"]["unchecked"] > 0
    assert sum(steps) < 5 * small


def test_a_file_that_is_cut_short_fails_a_strict_run(ortgate, steps):
    Path("a.py").write_text(namesakes(100))
    outcome = ortgate("verify", "--strict", "--format", "json")
    [finding] = outcome.json["findings"]
    assert (outcome.code, "too many steps" in finding["message"]) == (1, True)


@pytest.mark.parametrize("source", [namesakes, fan])
def test_a_costly_file_does_not_starve_the_binding_beside_it(ortgate, steps, source):
    Path("a.py").write_text(source(100))
    Path("b.py").write_text(BINDING)
    findings = ortgate("verify", "--format", "json").json["findings"]
    own = [(found["rule"], found["subject"]) for found in findings if found["path"] == "b.py"]
    assert own == [("wrong-slot", "OrtApi.ReleaseEnv")]


def test_a_limit_is_admitted_in_a_binding_that_has_only_enums(verify):
    members = "".join(f"#ifdef F{n}\nOWN{n},\n#endif\n" for n in range(6))
    source = f"enum {{ ORT_DISABLE_ALL = 0 }};\nenum Level {{\n{members}ORT_ENABLE_ALL = 99 }};\n"
    assert verify(source, name="a.h").json["checked"]["unchecked"] == 1
