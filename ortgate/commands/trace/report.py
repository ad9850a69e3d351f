"""`ortgate trace`: from the logs of a run to its report."""

import os
import signal
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ortgate.commands.trace import unseen
from ortgate.errors import CannotCheck
from ortgate.files import read_bytes
from ortgate.report.model import Finding, Report
from ortgate.report.wording import count
from ortgate.runtime.tracing.callers import Callers, name_callers
from ortgate.runtime.tracing.endings import ending_findings, status_text, was_cut_short
from ortgate.runtime.tracing.faults import fault_findings, slot_subject
from ortgate.runtime.tracing.launch import ALL_LOGGED, LAYER_NAME, PLACEHOLDER, Outcome
from ortgate.runtime.tracing.log import FaultKind, Library, Process, Site, read_logs
from ortgate.runtime.tracing.plan import FREE, Plan

if TYPE_CHECKING:
    from ortgate.commands.runs.libraries import Candidate
    from ortgate.commands.trace.pins import PinnedSlot

_UNLOGGED = (
    "a traced process could not write its log, so its calls were not checked; "
    "check TMPDIR, and the process's limits on files"
)


class Run(NamedTuple):
    plan: Plan
    outcome: Outcome
    processes: list[Process]
    sites: list[Site]
    """Those of the tables' functions."""
    callers: Callers
    key_findings: list[Finding]
    unhooked: str
    """A library that the layer could not step in front of, or the loader's reason."""
    shortfall: str | None
    built_in: str = ""
    """A module with a copy of its own, which some process loaded."""
    left_running: Sequence[str] = ()
    untraced: Sequence[str] = ()
    """The programs that were started without the layer's variables."""

    @property
    def libraries(self) -> list[Library]:
        return list(dict.fromkeys(site.library for site in self.sites))


def read_run(folder: str, plan: Plan, outcome: Outcome, library: "Candidate | None") -> Run:
    left_running = unseen.still_running(os.path.join(folder, LAYER_NAME))
    if library:
        unseen.require_symbol_versions(folder, library)
    processes = list(read_logs(folder, plan))
    sites = [site for process in processes for site in process.sites]
    sites = [site for site in sites if site.function.table and site.function.subject != FREE]
    shortfall = None if os.path.exists(os.path.join(folder, ALL_LOGGED)) else _UNLOGGED
    if not sites:
        if outcome.interruption:
            # There is nothing to report, so the signal ends this run as it ends any other.
            signal.raise_signal(outcome.interruption)
        if shortfall:
            raise CannotCheck(shortfall)
        reason = _why_no_call(folder, processes, outcome, library.given if library else None)
        raise CannotCheck(f"no call to ONNX Runtime was seen: {reason}")
    callers, about_keys = _callers_and_keys(processes, outcome)
    unhooked = _noted(folder, "unhooked")
    missed = _noted(folder, "static"), left_running, unseen.started_without_layer(folder)
    run = Run(plan, outcome, processes, sites, callers, about_keys, unhooked, shortfall, *missed)
    if library:
        unseen.require_only(library, run.libraries)
    return run


def _callers_and_keys(processes: list[Process], outcome: Outcome) -> tuple[Callers, list[Finding]]:
    """Naming callers is slow, so the keys are judged first, and only wrong ones get a line."""
    has_failed = bool(outcome.status)
    if not (keys := [key for process in processes for key in process.keys]):
        return name_callers(processes, has_failed, ()), []
    from ortgate.commands.trace.options import judged_keys, key_findings

    judged = judged_keys(keys)
    callers = name_callers(processes, has_failed, (key.site for key, _ in judged))
    return callers, list(key_findings(judged, callers))


def _noted(folder: str, name: str) -> str:
    """What cprobe/trace/loader.h wrote about a library whose calls it cannot see."""
    path = os.path.join(folder, name)
    return os.fsdecode(read_bytes(path).partition(b"\0")[0]) if os.path.exists(path) else ""


def _why_no_call(
    folder: str, processes: list[Process], outcome: Outcome, library: str | None
) -> str:
    ending = f"{outcome.program} {status_text(outcome.status)}"
    if error := next((process.load_error for process in processes if process.load_error), None):
        return f"{library} did not load ({error}); `ortgate smoke` on it says why"
    if version := max((process.refused_version for process in processes), default=0):
        return f"the library refused API version {version}, and {ending}; use a newer library"
    if processes:
        return f"{ending} after OrtGetApiBase, and called no slot; trace a command that does"
    if module := _noted(folder, "static"):
        return (
            f"{unseen.built_in_copy(module)}, "
            "and does not use the C API's tables; trace a program that loads the shared library"
        )
    if unhooked := _noted(folder, "unhooked"):
        return f"the layer could not step in ({unhooked}); try --library"
    if outcome.status and _noted(folder, "sanitizer"):
        return (
            f"{ending} before it made one. ThreadSanitizer needs more room under the layer: set "
            "GLIBC_TUNABLES=glibc.rtld.optional_static_tls=1000000"
        )
    if outcome.status:
        return f"{ending} before it made one; mend that first"
    if untraced := unseen.started_without_layer(folder):
        return (
            f"{', '.join(untraced)} started without ortgate's environment; pass on LD_AUDIT and "
            "the variables that start with ORTGATE_"
        )
    if library:
        return (
            f"{ending} without loading the chosen library; have it load ORT_DYLIB_PATH or "
            f"{PLACEHOLDER}, and turn off any cache of test results"
        )
    return (
        f"{ending} without asking a shared library for OrtGetApiBase. A test runner may have "
        "repeated a cached result. A copy that is linked statically cannot be traced, nor can a "
        "process that is started without LD_AUDIT"
    )


def build_report(run: Run, pins: "list[PinnedSlot] | None") -> Report:
    faults = [fault for process in run.processes for fault in process.faults]
    findings = fault_findings(faults, run.plan, run.callers)
    findings += ending_findings(run.processes, run.outcome, run.plan, run.callers)
    findings += run.key_findings
    calls: Counter[str] = Counter()
    for site in run.sites:
        calls[slot_subject(site, run.plan)] += site.calls
    unrecorded = sum(site.calls for site in run.sites if not site.function.is_recorded)
    unrecorded -= sum(fault.occurrences for fault in faults if not fault.site.function.is_recorded)
    checked: dict[str, Any] = {
        "calls": calls.total(),
        "slots": len(calls),
        "processes": sum(bool(process.sites) for process in run.processes),
        "unchecked": unrecorded,
        "in_callbacks": sum(process.callback_calls for process in run.processes),
        "refused": sum(fault.occurrences for fault in faults if fault.kind != FaultKind.NEWER_SLOT),
        "releases": list(dict.fromkeys(site.release.name for site in run.sites)),
    }
    versions = " and ".join(dict.fromkeys(library.version for library in run.libraries))
    summary = [
        f"Traced {count(calls.total(), 'call')} to {count(len(calls), 'slot')} of ONNX Runtime "
        f"{versions}. {run.outcome.program} {status_text(run.outcome.status)}.",
        *_admissions(run, checked),
    ]
    details = {
        "exit_status": run.outcome.status,
        "libraries": [_library_entry(library, run) for library in run.libraries],
        "calls": dict(calls.most_common()),
    }
    verbose = [f"Library: {library.path}" for library in run.libraries]
    verbose += [f"  {number} {subject}" for subject, number in calls.most_common()]
    report = Report("trace", findings, checked, summary, details, verbose_summary=verbose)
    if pins is not None:
        from ortgate.commands.trace.pins import with_pins

        report = with_pins(report, pins, run.sites, run.plan)
    return report._replace(shortfall=run.shortfall or report.shortfall)


def _library_entry(library: Library, run: Run) -> dict[str, object]:
    requested = sorted({site.version for site in run.sites if site.library == library})
    return {**library._asdict(), "requested_api_versions": requested}


def _admissions(run: Run, checked: dict[str, Any]) -> Iterator[str]:
    """What the layer changed, and what it could not judge."""
    processes = run.processes
    if any(process.has_aborted for process in processes):
        yield "--abort stopped a process at its first error."
    elif refused := checked["refused"]:
        yield f"Kept from the library: {count(refused, 'call')} that would corrupt memory."
    if unlisted := sum(process.unlisted_faults for process in processes):
        yield f"Not listed: {count(unlisted, 'further faulty call')}. Mend the others first."
    if unlisted := sum(process.unlisted_keys for process in processes):
        yield f"Not checked: {count(unlisted, 'option key')}, given after the log was full."
    if unrecorded := checked["unchecked"]:
        yield f"Not checked: {count(unrecorded, 'call')} to slots that are newer than every record."
    if in_callbacks := checked["in_callbacks"]:
        yield f"Not followed: the handles made by {count(in_callbacks, 'call')} in callbacks."
    if any(process.unwatched_tables for process in processes):
        yield (
            "Not checked: functions that the program got from outside the recorded tables, and "
            "from then on, use after release."
        )
    if unwatched := sum(process.unwatched_buffers for process in processes):
        yield (
            f"Not checked: whether {count(unwatched, 'borrowed buffer')} stayed allocated. That "
            f"needs glibc's own malloc, and a command without {PLACEHOLDER}."
        )
    if run.shortfall:
        yield "Not checked: the calls of a process that could not write its log."
    if run.unhooked:
        yield f"Not traced: {run.unhooked}."
    if run.built_in:
        yield f"Not traced: {unseen.built_in_copy(run.built_in)}."
    if run.untraced:
        yield f"Not traced: {', '.join(run.untraced)}, started without ortgate's environment."
    if left := run.left_running:
        yield (
            f"Not checked: later calls of {count(len(left), 'process', 'processes')} that "
            f"outlived the command ({', '.join(dict.fromkeys(left))})."
        )
    if cut_short := sum(was_cut_short(process, run.outcome) for process in processes):
        which = "1 process" if cut_short == 1 else f"{cut_short} processes"
        yield f"Not checked for leaks: {which} that did not run to the end."
