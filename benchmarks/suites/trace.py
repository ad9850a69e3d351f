"""`trace` against the plain program, valgrind, a shorter run, and a later run."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import ORTGATE, Case, measure
from tests.runtime.libraries import WHEEL
from tests.trace.tracing import PROGRAMS, build_scenarios, write_add_model

TRACE = [ORTGATE, "trace", "--strict", "--"]
TESTS = 260
SUITE = f"""
import contextlib, io, runpy, sys, unittest

def add():
    with contextlib.redirect_stdout(io.StringIO()) as output:
        runpy.run_path({str(PROGRAMS / "add.py")!r})
    assert output.getvalue() == "21\\n"

suite = unittest.TestSuite(unittest.FunctionTestCase(add) for _ in range({TESTS}))
sys.exit(not suite.run(unittest.TestResult()).wasSuccessful())
"""


def cases(folder: Path) -> Iterator[Case]:
    write_add_model(folder)
    suite = [sys.executable, "-c", SUITE, WHEEL, "right"]
    name = f"trace, a suite of {TESTS} tests"
    yield Case(name, [[*TRACE, *suite]], "the plain suite", [suite], 1.5)
    valgrind = ["valgrind", "--leak-check=full", "--log-file=valgrind.log"]
    yield Case(name, [[*TRACE, *suite]], "valgrind", [[*valgrind, *suite]], 0.05)

    scenarios = build_scenarios(folder / "scenarios", "-O2", "-pthread", "-ldl")

    def loop(scenario: str, calls: int) -> list[str | Path]:
        return ["env", f"LOOPS={calls // 2}", scenarios, WHEEL, scenario]

    for name, tight in [
        ("trace, 10M allocated tensors", loop("tensor_loop", 20_000_000)),
        ("trace, 25M wrapped tensors", loop("wrapping_loop", 50_000_000)),
    ]:
        yield Case(name, [[*TRACE, *tight]], "the plain loop", [tight], 1.5)

    many, few = ([[*TRACE, *loop("tensor_loop", calls)]] for calls in (10_000_000, 1_000_000))
    _print_memory_row(Case("trace, memory of 10M calls", many, "1M calls", few, 1.0), folder)

    short = [[*TRACE, sys.executable, PROGRAMS / "add.py", WHEEL, "right"]]
    yield Case("trace, the first of a short program", short, "a later one", short, 5, is_cold=True)
    yield Case(
        "trace, the first of the suite",
        [[*TRACE, *suite]],
        "a later one",
        [[*TRACE, *suite]],
        5,
        is_cold=True,
    )


def _print_memory_row(case: Case, folder: Path) -> None:
    """A row of the same table whose ratio is that of memory; the others' is that of time."""
    ours, peer = measure(case, folder, rounds=1)
    ratio = round(ours.peak_megabytes / peer.peak_megabytes, 2)
    goal = f"{case.goal}{', missed' if case.goal and ratio > case.goal else ''}"
    print(
        f"| {case.name} | | {ours.peak_megabytes:.0f} | {case.peer_name} | "
        f"| {peer.peak_megabytes:.0f} | {ratio:.2f} | {goal} |"
    )
