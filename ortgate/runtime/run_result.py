"""What a smoke run showed, gathered from the child's events."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ortgate.processes import FIRST_WINDOWS_EXCEPTION, signal_name
from ortgate.report.model import Finding
from ortgate.report.rules import smoke as rules
from ortgate.runtime.child import LOAD_STEP, NullSlots
from ortgate.worker import EXIT_STEP
from ortgate.worker.parent import ChildResult

_RULES = {
    rule.id: rule for rule in (rules.CALL_FAILED, rules.NO_API, rules.NULL_SLOT, rules.WRONG_RESULT)
}
_WINDOWS_EXCEPTIONS = {
    0xC0000005: "access violation",
    0xC000001D: "illegal instruction",
    0xC0000094: "integer divide by zero",
    0xC00000FD: "stack overflow",
    0xC0000374: "heap corruption",
    0xC0000409: "fail-fast abort",
    0xE06D7363: "uncaught C++ exception",
}
_OTHER_PROCESSOR = "use a build for this processor, which lacks an instruction that this one needs"
_ADVICE: dict[str | int, str] = {
    "timeout": "use another build, or raise --timeout on a slow machine",
    "SIGILL": _OTHER_PROCESSOR,
    "illegal instruction": _OTHER_PROCESSOR,
}


class ProviderResult(NamedTuple):
    name: str
    loads: bool | None = None
    """None if there is no known way to add it, or the run ended in the attempt."""
    refusal: str | None = None
    """The library's words, as it loaded the provider or ran Add on it."""
    ran_on: list[str] | None = None
    """The providers that ran Add, when this one was asked to."""


class RunResult(NamedTuple):
    version: str | None
    served: list[int]
    cases: list[dict[str, Any]]
    tables: dict[int, NullSlots]
    """By the API version that was requested."""
    findings: list[Finding]
    load_error: str | None
    lacks_entry_point: bool
    made_stack_executable: bool
    has_died: bool
    available_providers: list[str]
    providers: list[ProviderResult]

    @property
    def has_failed_to_run(self) -> bool:
        """The library did not run, so its file is worth examining for the cause."""
        return self.has_died or self.lacks_entry_point or self.load_error is not None


def run_result(ending: ChildResult, timeout: float) -> RunResult:
    facts = dict(ending.events)
    cases: dict[str, dict[str, Any]] = {}
    tables: dict[int, NullSlots] = {}
    findings: dict[tuple[str, ...], Finding] = {}
    current: dict[str, Any] = {}
    providers: dict[str, dict[str, Any]] = {}
    for key, value in ending.events:
        if key == "case":
            current = cases[value] = {"name": value, "ok": False}
        elif key == "results":
            current |= value
        elif key == "case_ended":
            current["ok"], current = value, {}
        elif key == "provider":
            providers.setdefault(value["name"], {}).update(value)
        elif key == "tables":
            tables |= value
        elif key == "failure":
            # A fault that spoils several cases in the same way is one finding.
            rule, subject, message, fault_value = value
            if rule == rules.CALL_FAILED.id:
                # The library's own words may hold a temporary path, which no entry could state.
                fault_value = current.get("name")
            finding = _RULES[rule].finding(subject, message + _during(current), value=fault_value)
            findings.setdefault((rule, subject, message), finding)
    deaths = list(_death(ending, facts, _during(current), timeout))
    return RunResult(
        facts.get("version"),
        facts.get("served", []),
        list(cases.values()),
        tables,
        [*findings.values(), *deaths],
        facts.get("load_error"),
        facts.get("lacks_entry_point", False),
        facts.get("made_stack_executable", False),
        bool(deaths),
        facts.get("available_providers", []),
        [ProviderResult(**fields) for fields in providers.values()],
    )


def _during(case: dict[str, Any]) -> str:
    return f" (case {case['name']})" if case else ""


def _death(
    ending: ChildResult, facts: dict[str, Any], during: str, timeout: float
) -> Iterator[Finding]:
    step = facts["step"]
    if (ending.status, step) == (0, EXIT_STEP):
        return
    value: str | int
    if ending.status is None:
        rule, how, value = rules.HANG, f"ran past the timeout of {timeout:g} s", "timeout"
    elif crash := _crash_name(facts.get("windows_exception", ending.status)):
        rule, how, value = rules.CRASH, f"crashed with {crash}", crash
    else:
        value = ending.status
        rule, how = rules.CRASH, f"ended the process with status {value}"
    moment = {LOAD_STEP: "while loading", EXIT_STEP: "at exit"}.get(step, f"in {step}{during}")
    words = ending.last_words()
    printed = f"; it printed: {words}" if words else ""
    yield rule.finding(
        step, f"the library {how} {moment}{printed}", value=value, help=_ADVICE.get(value)
    )


def _crash_name(status: int | str) -> str | None:
    """Name a signal, or an exception of Windows'. A program that merely exits has neither."""
    if isinstance(status, str):
        return "access violation" if status.startswith("access violation") else status
    if status < 0:
        return signal_name(-status)
    if status >= FIRST_WINDOWS_EXCEPTION:
        return _WINDOWS_EXCEPTIONS.get(status, f"exception {status:#x}")
    return None
