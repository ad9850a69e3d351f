"""`ortgate trace`: run a program with a checking layer between it and the library."""

import os
from collections.abc import Iterable

from ortgate.commands.arguments import AnyPath, Several, listed
from ortgate.errors import CannotCheck
from ortgate.files import scratch_folder
from ortgate.project import Project
from ortgate.report.model import Report
from ortgate.runtime.tracing import launch
from ortgate.runtime.tracing.layer import load_layer


def trace(
    command: AnyPath | Iterable[AnyPath],
    *,
    bindings: Several = (),
    library: AnyPath | None = None,
    abort: bool = False,
    strict: bool = False,
    verbose: bool = False,
) -> Report:
    """Run a command and check its calls, as `ortgate trace` does.

    `command` is a program and its arguments; no shell is involved. It inherits this process's
    standard streams. Raises CannotCheck where the command line would exit with 2.
    """
    words, binding_paths = listed(command), listed(bindings)
    project = Project()
    real_library = None if library is None else _located(os.fspath(library))
    _refuse_bad_usage(words, real_library)
    project.inputs.update(filter(os.path.isfile, [*words, real_library or ""]))
    # Whatever can be refused is refused before the program, which may run for long.
    _ = project.stored_config
    layer = load_layer(lambda: project.unmeasured_history)
    pins = None
    if binding_paths:
        from ortgate.commands.trace.pins import read_pins

        pins = read_pins(project, binding_paths)
    with scratch_folder(launch.folder_content(layer.binary, abort)) as folder:
        outcome = launch.run_traced(words, folder, real_library)

        from ortgate.commands.trace.report import build_report, read_run

        run = read_run(folder, layer.plan, outcome, real_library)
    project.inputs.update(run.callers.sources, (each.path for each in run.libraries))
    return project.conclude(build_report(run, pins), strict, verbose)


def _located(library: str) -> str:
    from ortgate.libraries.locate import locate

    return locate(library)[0].path


def _refuse_bad_usage(words: list[str], library: str | None) -> None:
    if not (words and words[0]):
        raise CannotCheck(
            "there is no command to trace; give one, as in `ortgate trace -- make test`"
        )
    if library is None and any(each.split("=")[-1] == launch.PLACEHOLDER for each in words):
        raise CannotCheck(f"{launch.PLACEHOLDER} needs --library, with the real library's path")
    if library is None and not launch.has_auditing_loader():
        raise CannotCheck(
            "only on Linux with glibc can ortgate step in by itself; name the real library with "
            f"--library, and have the program load ORT_DYLIB_PATH or {launch.PLACEHOLDER}"
        )
