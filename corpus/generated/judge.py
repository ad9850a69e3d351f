"""Holds ortgate's reports on one seed's twins against what the twins really call."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from corpus import CorpusError
from corpus.generated import members
from corpus.generated.compose import VERSION, Program, compose
from corpus.generated.machine import DoesNotRun, Log, Machine, write
from corpus.generated.plan import Plan, Twins, draw
from corpus.generated.reports import Report, examine
from corpus.verdict import Crash

ERROR, ADMITTED = "error", "admitted"
MISS, FALSE_ERROR, HARMFUL_FIX, CRASH = FAILURES = (
    "silent miss",
    "false error",
    "harmful fix",
    "crash",
)
_Places = set[tuple[str, int]]


class Result(NamedTuple):
    seed: int
    twins: Twins
    outcome: str
    """What became of the planted fault: ERROR, ADMITTED, MISS or CRASH."""
    failures: Mapping[str, str]
    warned: bool = False
    """The right program got a warning."""
    mended: bool = False


class Judge(NamedTuple):
    machine: Machine
    ortgate: Sequence[str] | None
    keep: Path | None = None

    def seed(self, seed: int, language: str) -> Result:
        twins = draw(seed, language)
        right, wrong = compose(twins.right), compose(twins.wrong)
        self._keep(right=right.files, wrong=wrong.files)
        try:
            log, wrong_log = (self.machine.run(language, form.files) for form in (right, wrong))
            _check_the_runs(twins, log, wrong_log)
        except DoesNotRun as error:
            parts = " ".join(twins.right.parts.values())
            raise CorpusError(
                f"a bug of the generator: {language} {seed} ({parts}): {error}"
            ) from None
        try:
            return self._judge(seed, twins, (right, wrong), (log, wrong_log))
        except Crash as crash:
            return Result(seed, twins, CRASH, {CRASH: str(crash)})

    def _judge(
        self, seed: int, twins: Twins, programs: Sequence[Program], logs: Sequence[Log]
    ) -> Result:
        (right, wrong), (log, wrong_log) = programs, logs
        on_right, after_right = examine(self.ortgate, right.files)
        on_wrong, after_wrong = examine(self.ortgate, wrong.files)
        self._keep(fixed=after_wrong, right_fixed=after_right)
        failures = {}
        outcome = _outcome(twins, wrong, on_right, on_wrong)
        if outcome == MISS:
            failures[MISS] = f"nothing is said of {twins.fault}"
        calls = dict(enumerate(twins.right.calls))
        still_made = {position for position in calls if calls[position].slot in wrong_log.ort}
        for form, report, positions in (
            ("right", on_right, set(calls)),
            ("wrong", on_wrong, still_made - twins.faulty),
        ):
            if lost := list(_unaccounted(twins.right, right, report, positions)):
                failures.setdefault(MISS, f"the {form} program's report lacks {', '.join(lost)}")
        if errors := _errors(on_right):
            failures[FALSE_ERROR] = "{} on {} at {}:{}".format(*min(errors, key=str))
        if after_right != right.files:
            failures[HARMFUL_FIX] = "it changes the right program"
        mended = after_wrong == right.files
        if not mended and after_wrong != wrong.files:
            harm = self._harm(twins.right.language, after_wrong, log)
            mended = not harm
            failures = ({HARMFUL_FIX: harm} if harm else {}) | failures
        return Result(seed, twins, outcome, failures, bool(_findings(on_right, "warning")), mended)

    def _harm(self, language: str, files: Mapping[str, str], wanted: Log) -> str | None:
        try:
            log = self.machine.run(language, files)
        except DoesNotRun as error:
            return f"the fixed program does not run: {error}".splitlines()[0]
        too_old = set(log.versions) & set(members.versions_without(max(wanted.ort)))
        if too_old or (log.ort, log.plugin) != (wanted.ort, wanted.plugin):
            return f"the fixed program gives {log}, and the right one {wanted}"
        return None

    def _keep(self, **forms: Mapping[str, str]) -> None:
        if self.keep:
            for form, files in forms.items():
                write(self.keep / form.replace("_", "-"), files)


def _check_the_runs(twins: Twins, log: Log, wrong_log: Log) -> None:
    """Once the runs agree with the plans, a plan can say which lines make each call."""
    plan = twins.right
    other = {plan.other_call.slot} if plan.parts["other"] != "none" else set()
    if [*map(set, log)] != [{plan.version}, {call.slot for call in plan.calls}, other]:
        raise DoesNotRun(f"the right program does not call what was planned: {log}")
    spoilt = {twins.wrong.calls[position].slot for position in twins.faulty}
    if wrong_log == log or not spoilt <= set(wrong_log.ort):
        raise DoesNotRun(f"the wrong program does not show {twins.fault}: {wrong_log}")


def _outcome(twins: Twins, wrong: Program, on_right: Report | None, on_wrong: Report | None) -> str:
    if on_wrong is None:
        return ADMITTED
    # An error that the right program gets too says nothing about the fault.
    if _errors(on_wrong) - _errors(on_right):
        return ERROR
    marks = twins.faulty | ({VERSION} if twins.wrong.version != twins.right.version else set())
    related = {place for mark in marks for place in wrong.places[mark]}
    doubts = [*_findings(on_wrong, "warning"), *on_wrong["unchecked"]]
    return ADMITTED if related & _places(doubts) else MISS


def _unaccounted(
    plan: Plan, program: Program, report: Report | None, positions: set[int]
) -> Iterator[str]:
    """The members that were called, and are neither in the ledger nor listed as unchecked."""
    if report is None or any(row["kind"] in ("read", "call") for row in report["unchecked"]):
        return
    unchecked = _places(report["unchecked"])
    pins = [pin for pin in report["pins"] if re.match(r"OrtApi\b", pin["subject"] or "")]
    for position in sorted(positions):
        call = plan.calls[position]
        claims = (f"slot {call.slot}", f"byte {call.slot * 8}")
        if not unchecked & program.places[position] and not any(
            pin["kind"] == "slot"
            and (pin["subject"] == f"OrtApi.{call.name}" or pin["claim"] in claims)
            for pin in pins
        ):
            yield call.name


def _findings(report: Report | None, severity: str) -> list[Mapping[str, Any]]:
    return [row for row in report["findings"] if row["severity"] == severity] if report else []


def _errors(report: Report | None) -> set[tuple[object, ...]]:
    keys = ("rule", "subject", "path", "line", "pinned")
    return {tuple(str(row[key]) for key in keys) for row in _findings(report, "error")}


def _places(rows: Iterable[Mapping[str, Any]]) -> _Places:
    places = [place for row in rows for place in (row, *row.get("other_places", ()))]
    return {(Path(place["path"]).as_posix(), place["line"]) for place in places if place["path"]}
