"""`ortgate trace`: run a program with a checking layer between it and the library."""

import os
import signal
import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, NamedTuple

from ortgate import progress
from ortgate.commands.arguments import AnyPath, Several, listed, require_jobs
from ortgate.errors import CannotCheck
from ortgate.files import scratch_folder
from ortgate.project import Project
from ortgate.report.model import Report
from ortgate.runtime.tracing import launch
from ortgate.runtime.tracing.layer import Layer, load_layer

if TYPE_CHECKING:
    from ortgate.commands.runs.combining import LibraryRun
    from ortgate.commands.runs.libraries import Candidate
    from ortgate.commands.trace.pins import PinnedSlot


def trace(
    command: AnyPath | Iterable[AnyPath],
    *,
    bindings: Several = (),
    library: Several | None = None,
    releases: Several = (),
    jobs: int = 1,
    min_coverage: float | None = None,
    abort: bool = False,
    strict: bool = False,
    verbose: bool = False,
) -> Report:
    """Run a command and check its calls, as `ortgate trace` does.

    `command` is a program and its arguments; no shell is involved. Unless it runs on several
    libraries, it inherits this process's standard streams. Raises CannotCheck where the command
    line would exit with 2.
    """
    words, binding_paths = listed(command), listed(bindings)
    named, release_specs = listed(() if library is None else library), listed(releases)
    project = Project()
    # Whatever can be refused is refused before the program, which may run for long.
    _refuse_bad_usage(words, has_library=bool(named or release_specs))
    _refuse_bad_minimum(min_coverage, binding_paths)
    require_jobs(jobs)
    project.inputs.update(filter(os.path.isfile, words))
    _ = project.stored_config
    layer = load_layer(lambda: project.unmeasured_with_providers)
    pins = None
    if binding_paths:
        from ortgate.commands.trace.pins import read_pins

        pins = read_pins(project, binding_paths)
    tracer = _Tracer(project, words, layer, pins, abort, strict, verbose)
    with ExitStack() as folders:
        libraries = []
        if named or release_specs:
            from ortgate.commands.runs.libraries import candidates

            libraries = candidates(project, named, release_specs, folders)
        if release_specs or len(libraries) > 1:
            report = tracer.on_each(libraries, jobs)
        else:
            report = tracer.on_one(libraries[0] if libraries else None)
    if pins is not None:
        from ortgate.commands.trace.coverage import with_coverage

        report = with_coverage(report, project, min_coverage)
    return report


class _Tracer(NamedTuple):
    project: Project
    words: list[str]
    layer: Layer
    pins: "list[PinnedSlot] | None"
    abort: bool
    strict: bool
    verbose: bool

    def on_one(self, library: "Candidate | None") -> Report:
        with scratch_folder(launch.folder_content(self.layer.binary, self.abort)) as folder:
            outcome = launch.run_traced(self.words, folder, library.path if library else None)
            return self._report(folder, outcome, library)

    def on_each(self, libraries: "Sequence[Candidate]", jobs: int) -> Report:
        from ortgate.commands.runs.combining import LibraryRun, combined
        from ortgate.commands.runs.libraries import on_each

        program = os.path.basename(self.words[0])
        if len(libraries) == 1:
            report = self.on_one(libraries[0])
            run = LibraryRun(libraries[0], report, report.details["exit_status"] == 0)
            return combined([run], program)
        with launch.relaying_signals() as relay:
            runs = on_each(libraries, lambda library: self._run_apart(library, relay), jobs)
        if relay.interruptions:
            signal.raise_signal(relay.interruptions[0])
        _show_failed_output(runs)
        return combined(runs, program)

    def _run_apart(self, library: "Candidate", relay: launch.Relay) -> "LibraryRun":
        from ortgate.commands.runs.combining import LibraryRun

        if relay.interruptions:
            return LibraryRun(library, CannotCheck("ortgate was interrupted before it"), False)
        with scratch_folder(launch.folder_content(self.layer.binary, self.abort)) as folder:
            outcome, output = launch.run_apart(self.words, folder, library.path, relay)
            try:
                report = self._report(folder, outcome, library)
            except CannotCheck as reason:
                return LibraryRun(library, reason, False, output)
        return LibraryRun(library, report, outcome.status == 0, output)

    def _report(self, folder: str, outcome: launch.Outcome, library: "Candidate | None") -> Report:
        from ortgate.commands.trace.report import build_report, read_run

        run = read_run(folder, self.layer.plan, outcome, library)
        self.project.inputs.update(run.callers.sources, [used.path for used in run.libraries])
        report = build_report(run, self.pins)
        if library and library.unpacked_in:
            from ortgate.commands.runs.library import named_by_package

            report = named_by_package(report, library.unpacked_in, library.given)
        return self.project.conclude(report, self.strict, self.verbose)


def _show_failed_output(runs: "Sequence[LibraryRun]") -> None:
    from ortgate.report.wording import log_line

    progress.clear()
    for run in runs:
        if run.output and not (run.is_ok and run.has_passed):
            heading = log_line(f"---- output on {run.library.name} ----")
            print(heading, run.output.decode(errors="replace").rstrip(), sep="\n", file=sys.stderr)


def _refuse_bad_usage(words: list[str], has_library: bool) -> None:
    if not (words and words[0]):
        raise CannotCheck(
            "there is no command to trace; give one, as in `ortgate trace -- make test`"
        )
    if not has_library and any(word.split("=")[-1] == launch.PLACEHOLDER for word in words):
        raise CannotCheck(f"{launch.PLACEHOLDER} needs --library, with the real library's path")
    if not has_library and not launch.has_auditing_loader():
        raise CannotCheck(
            "only on Linux with glibc can ortgate step in by itself; name the real library with "
            f"--library, and have the program load ORT_DYLIB_PATH or {launch.PLACEHOLDER}"
        )


def _refuse_bad_minimum(minimum: float | None, bindings: Sequence[str]) -> None:
    if minimum is not None and not 0 <= minimum <= 100:
        raise CannotCheck(f"--min-coverage is a percentage from 0 to 100, not {minimum:g}")
    if minimum is not None and not bindings:
        raise CannotCheck("--min-coverage needs --binding, whose functions it counts")
