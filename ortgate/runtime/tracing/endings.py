"""Findings about how the traced processes ended: crashes, leaks, and a command that failed."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ortgate.abi.ownership import GPU_ALLOCATION, MEMORY, PROVIDER_LIST, STATUS
from ortgate.processes import FIRST_WINDOWS_EXCEPTION, signal_name
from ortgate.report.model import Finding
from ortgate.report.rules import trace as rules
from ortgate.report.rules.audit import TWO_RUNTIMES
from ortgate.report.rules.smoke import CRASH
from ortgate.report.wording import count
from ortgate.runtime.tracing.callers import Callers
from ortgate.runtime.tracing.faults import MAX_NOTES, fault_findings, slot_subject, with_article
from ortgate.runtime.tracing.launch import Outcome
from ortgate.runtime.tracing.log import FaultKind, Process, RunningCall, Site
from ortgate.runtime.tracing.plan import Plan

_FAULT_SIGNALS = ("SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGABRT", "SIGTRAP")
_NOUNS = {MEMORY: "allocation", PROVIDER_LIST: PROVIDER_LIST, GPU_ALLOCATION: GPU_ALLOCATION}
_OUTSIDE_CALLS = "the command"


def status_text(status: int) -> str:
    if cause := _cause(status):
        return f"was ended by {cause}"
    return f"exited with {status}"


def _cause(status: int) -> str:
    """The signal or the Windows exception that an exit status stands for, if any."""
    if status < 0:
        return signal_name(-status)
    return f"exception {status:#010x}" if status >= FIRST_WINDOWS_EXCEPTION else ""


def _ended_by(process: Process, outcome: Outcome) -> str:
    own = _cause(outcome.status) if process.pid == outcome.pid else ""
    return _cause(-process.signal) or own


def was_cut_short(process: Process, outcome: Outcome) -> bool:
    """Such a process had no chance to release its handles."""
    signs = process.is_alive, process.has_aborted, process.running, _ended_by(process, outcome)
    return any(signs)


def ending_findings(
    processes: Sequence[Process], outcome: Outcome, plan: Plan, callers: Callers
) -> list[Finding]:
    crashes: dict[tuple[str, object], Finding] = {}
    for crash in filter(None, (_crash(process, outcome, plan, callers) for process in processes)):
        first = crashes.get(key := (crash.subject, crash.value))
        crashes[key] = first._replace(occurrences=first.occurrences + 1) if first else crash
    findings = list(crashes.values())
    # A program that is given an error for a refused call may well fail because of that.
    is_explained = bool(findings) or any(
        process.has_aborted or any(fault.kind != FaultKind.NEWER_SLOT for fault in process.faults)
        for process in processes
    )
    if outcome.status and not is_explained:
        message = f"{outcome.program} {status_text(outcome.status)}"
        notes = [note for process in processes for note in _last_failure(process, callers)]
        findings.append(
            rules.COMMAND_FAILED.finding(
                _OUTSIDE_CALLS, message, value=outcome.status, notes=notes[-MAX_NOTES:]
            )
        )
    whole = [process for process in processes if not was_cut_short(process, outcome)]
    hazards = [
        fault
        for process in processes
        for fault in process.hazards
        # If the session was released after all, that dlclose did not unload the library.
        if fault.kind != FaultKind.UNLOADED or "OrtSession" in fault.site.live
    ]
    return [
        *fault_findings(hazards, plan, callers),
        *findings,
        *_several_runtimes(processes, callers),
        *_leaks(whole, plan, callers),
    ]


def _several_runtimes(processes: Sequence[Process], callers: Callers) -> Iterator[Finding]:
    by_libraries = {tuple(makers): makers for makers in map(_first_env_of_each_library, processes)}
    for paths, makers in by_libraries.items():
        if len(paths) > 1:
            yield TWO_RUNTIMES.finding(
                _OUTSIDE_CALLS,
                f"one process made an env in each of {len(paths)} copies of ONNX Runtime",
                callers.place(makers[paths[1]]),
                value=len(paths),
                notes=paths,
                help="load the library from one path everywhere in the process",
            )._replace(title="a process runs more than one ONNX Runtime")


def _first_env_of_each_library(process: Process) -> dict[str, Site]:
    makers: dict[str, Site] = {}
    for site in process.env_makers:
        makers.setdefault(site.library.path, site)
    return makers


def _last_failure(process: Process, callers: Callers) -> list[str]:
    if not (failure := process.failure):
        return []
    when = f", {count(failure.calls_since, 'call')} before the end" if failure.calls_since else ""
    message = " ".join(failure.message.split())
    place = callers.place(failure.site)
    call = failure.site.function.subject + (f" at {place.where}" if place else "")
    return [f"the last call that failed was {call}{when}: {message}"]


def _env_at_abort(process: Process, cause: str) -> Site | None:
    live = (site for site in process.sites if "OrtEnv" in site.live)
    return next(live, None) if cause == "SIGABRT" else None


def _crash_help(process: Process, cause: str) -> str:
    """From the likeliest cause that the log shows."""
    call = process.running[0] if process.running else None
    failure = process.failure
    if process.hazards or process.faults:
        return "mend the other findings first: they may be the cause"
    if failure and failure.calls_since <= bool(call) and STATUS in failure.site.live:
        return f"check the status of {failure.site.function.name}: a failed call sets no result"
    if call and (unknown := [at for at in _handles_of(call) if not call.types[at]]):
        name = call.site.function.parameters[unknown[0]]
        return f"`{name}` is no handle that the library made: check its source, and the slot"
    if call:
        return "check the pointers and lengths that the call was given, and any callback it runs"
    if _env_at_abort(process, cause):
        return (
            "an OrtEnv was never released; if the abort came during the exit, call ReleaseEnv "
            "before the library's own destructors run"
        )
    return "check what the last calls were given, and how their results were read"


def _handles_of(call: RunningCall) -> list[int]:
    """The positions of the handles that it was given, apart from NULL."""
    return [
        effect.parameter
        for effect in call.site.function.effects
        if effect.use in ("READ", "RELEASED")
        and not effect.depth
        and call.arguments[effect.parameter]
    ]


def _crash(process: Process, outcome: Outcome, plan: Plan, callers: Callers) -> Finding | None:
    if process.is_alive or process.has_aborted or not was_cut_short(process, outcome):
        return None
    cause = _ended_by(process, outcome)
    is_fault = cause in _FAULT_SIGNALS or cause.startswith("exception")
    ended = f"the process was ended by {cause}" if cause else "the process ended"
    recent = [slot_subject(site, plan) for site in process.recent]
    if not process.running:
        if not is_fault:
            return None
        env = _env_at_abort(process, cause)
        return CRASH.finding(
            _OUTSIDE_CALLS,
            f"{ended}, while no call was running",
            # A command that passes may test that a child of its own dies.
            severity="error" if outcome.status else "warning",
            value=cause,
            notes=[f"the last calls were {', '.join(recent)}"] * bool(recent)
            + ([f"an OrtEnv was live, from {callers.call(env)}"] if env else [])
            + _last_failure(process, callers),
            help=_crash_help(process, cause),
        )._replace(title="the traced program crashed")
    call = process.running[0]
    subject = slot_subject(call.site, plan)
    notes = [f"its arguments were {_arguments(call)}"] if call.site.function.parameters else []
    notes += callers.notes(call.site)
    if before := recent[:-1] if recent[-1:] == [subject] else recent:
        notes.append(f"the calls before it were {', '.join(before)}")
    return CRASH.finding(
        subject,
        f"{ended} during {subject}",
        callers.place(call.site),
        # A command that passes may have killed a worker of its own.
        severity="error" if is_fault or outcome.status else "warning",
        value=cause or "ended",
        notes=notes + _last_failure(process, callers),
        help=_crash_help(process, cause),
    )._replace(title="the traced program ended in {subject}")


def _arguments(call: RunningCall) -> str:
    function = call.site.function
    handles = _handles_of(call)

    def shown(at: int) -> str:
        word = call.arguments[at]
        if "*" not in function.ctypes[at]:
            return str(word - (word >> 63 << 64))
        known = (
            with_article(call.types[at]) if call.types[at] else "no known handle" * (at in handles)
        )
        return (f"{word:#x} ({known})" if known else f"{word:#x}") if word else "NULL"

    return ", ".join(f"{name} = {shown(at)}" for at, name in enumerate(function.parameters))


def _leaks(processes: Sequence[Process], plan: Plan, callers: Callers) -> Iterator[Finding]:
    by_call: dict[tuple[str, str], list[tuple[Site, int]]] = defaultdict(list)
    for site in (site for process in processes for site in process.sites):
        for handle_type, number in site.live.items():
            by_call[site.function.subject, handle_type].append((site, number))
    totals = Counter({key: sum(number for _, number in sites) for key, sites in by_call.items()})
    for (subject, handle_type), total in totals.most_common():
        sites = sorted(by_call[subject, handle_type], key=lambda tally: -tally[1])
        by_caller: Counter[str] = Counter()
        for site, number in sites:
            if chain := callers.chain(site):
                by_caller[chain] += number
        place = callers.place(sites[0][0])
        notes = [f"{number} from {caller}" for caller, number in by_caller.most_common(MAX_NOTES)]
        if (unshown := len(by_caller) - MAX_NOTES) > 0:
            notes.append(f"the rest from {count(unshown, 'other stack')}")
        noun = _NOUNS.get(handle_type)
        things = count(total, noun) if noun else f"{total} {handle_type}"
        advice = f"pass {'it' if total == 1 else 'each'} to {plan.releaser(handle_type)}"
        advice += "" if place else "; if a finaliser is meant to, it did not run before the exit"
        yield rules.LEAK.finding(
            subject,
            f"{things} from {sites[0][0].function.name} {'was' if total == 1 else 'were'} never "
            "released",
            place,
            value=handle_type,
            occurrences=total,
            notes=notes if len(notes) > 1 or callers.notes(sites[0][0]) else [],
            help=advice,
        )
