"""Judges many seeds at a time, and sums up the results."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from corpus.generated.judge import ADMITTED, ERROR, FAILURES, Judge, Result
from corpus.generated.layout import project_files
from corpus.generated.machine import DoesNotRun, Machine
from corpus.generated.sheets import sheet

# A language that takes longer to compile gets fewer seeds.
WEIGHTS = {"python": 38, "c": 26, "rust": 14, "go": 12, "cpp": 6, "java": 4}
GOAL = 0.92


def lacking(language: str, downloads: Path) -> str | None:
    """Say what is needed, if not even an empty program of the language runs."""
    spellings = sheet(language)
    files = {spellings["probe_path"]: spellings["probe"], **project_files(language)}
    try:
        Machine(Path(os.devnull), downloads).run(language, files)
    except DoesNotRun:
        return f"{language} needs {spellings['toolchain']}"
    return None


def language_of(seed: int, languages: Sequence[str]) -> str:
    return Random(seed).choices(languages, [WEIGHTS[language] for language in languages])[0]


def judge_seeds(
    seeds: Mapping[int, str],
    *,
    downloads: Path,
    jobs: int = 1,
    ortgate: Sequence[str] | None = None,
    keep: Path | None = None,
) -> Iterator[Result]:
    """Each seed comes with its language."""
    with TemporaryDirectory() as libraries:
        machine = Machine(Path(libraries), downloads)
        machine.build_libraries()
        # Processes, because verify works in the current folder.
        pool = ProcessPoolExecutor(jobs, get_context("spawn"))
        try:
            yield from pool.map(Judge(machine, ortgate, keep).seed, seeds, seeds.values())
        finally:
            pool.shutdown(cancel_futures=True)


def describe(result: Result) -> list[str]:
    plan = result.twins.right
    parts = " ".join(f"{axis}={name}" for axis, name in plan.parts.items())
    reasons = [f"    {kind}: {reason}" for kind, reason in result.failures.items()]
    return [
        f"{plan.language} {result.seed}: {parts}",
        *(reasons or [f"    {result.outcome}: {result.twins.fault}"]),
    ]


def by_language(results: Sequence[Result]) -> list[str]:
    groups = {
        language: [result for result in results if result.twins.right.language == language]
        for language in WEIGHTS
    }
    return _table("language", {**groups, "all": results})


def by_part(results: Sequence[Result]) -> list[str]:
    """The parts that most often fall short come first."""
    groups: dict[str, list[Result]] = {}
    for result in results:
        right, wrong = result.twins.right, result.twins.wrong
        fault = "slot" if right.version == wrong.version else "version"
        for axis, name in {**right.parts, "fault": fault}.items():
            groups.setdefault(f"{axis}={name}", []).append(result)
    shares = {
        part: sum(bool(result.failures) or result.outcome != ERROR for result in group) / len(group)
        for part, group in groups.items()
    }
    worst = sorted((part for part in groups if shares[part]), key=lambda part: -shares[part])
    return _table("part", {part: groups[part] for part in worst})


def shortfalls(results: Sequence[Result]) -> list[str]:
    counts = Counter(kind for result in results for kind in result.failures)
    found = [f"{kind} in {count} of {len(results)} seeds" for kind, count in counts.items()]
    if _share(results) < GOAL:
        found.append(f"{_share(results):.1%} of the faults are errors, and {GOAL:.0%} must be")
    return found


def _share(results: Sequence[Result]) -> float:
    return sum(result.outcome == ERROR for result in results) / len(results)


def _table(title: str, groups: Mapping[str, Sequence[Result]]) -> list[str]:
    rows = [[title, "seeds", "errors", ADMITTED, *FAILURES, "mended", "warned"]]
    for name, group in groups.items():
        if group:
            counts = [
                sum(result.outcome == ADMITTED for result in group),
                *(sum(kind in result.failures for result in group) for kind in FAILURES),
                sum(result.mended for result in group),
                sum(result.warned for result in group),
            ]
            rows.append([name, str(len(group)), f"{_share(group):.1%}", *map(str, counts)])
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows]
