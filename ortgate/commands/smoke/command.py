"""`ortgate smoke`: find the library, run it in a child process, and report on it.

Start-up is most of a run. So the child starts first, and what each step needs is imported while
the child works.
"""

import os
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING

from ortgate.commands.arguments import Several, listed, require_jobs
from ortgate.errors import CannotCheck
from ortgate.runtime.child import RUNNER, provider_key
from ortgate.worker.parent import waiting

if TYPE_CHECKING:
    from ortgate.commands.runs.libraries import Candidate
    from ortgate.project import Project
    from ortgate.report.model import Report

MAX_TIMEOUT_SECONDS = 86400
_NON_ASCII_NAME = os.fsdecode("modèle-模型.onnx".encode())


def smoke(
    library: Several | None = None,
    *,
    releases: Several = (),
    jobs: int = 1,
    bindings: Several = (),
    api_version: int | None = None,
    consumers: Several = (),
    providers: Several = (),
    models: Several = (),
    full: bool = False,
    timeout: float = 30.0,
    strict: bool = False,
    verbose: bool = False,
) -> "Report":
    """Run libraries, as `ortgate smoke` does. None is ever loaded into the calling process.

    Raises CannotCheck where the command would exit with 2.
    """
    if not 0 < timeout <= MAX_TIMEOUT_SECONDS:
        raise CannotCheck(f"the timeout must be above 0 and at most {MAX_TIMEOUT_SECONDS} seconds")
    require_jobs(jobs)
    run = partial(
        _smoke_one,
        binding_paths=listed(bindings),
        api_version=api_version,
        consumer_paths=listed(consumers),
        asked=list(dict.fromkeys(map(provider_key, listed(providers)))),
        model_paths=list(dict.fromkeys(listed(models))),
        full=full,
        timeout=timeout,
        strict=strict,
        verbose=verbose,
    )
    named, release_specs = listed(() if library is None else library), listed(releases)
    if release_specs or len(named) > 1:
        return _smoke_each(run, _project(api_version), named, release_specs, jobs)
    return run(named[0] if named else None)


def _smoke_each(
    run: "Callable[[str], Report]",
    project: "Project",
    named: list[str],
    release_specs: list[str],
    jobs: int,
) -> "Report":
    from ortgate.commands.runs.combining import LibraryRun, combined
    from ortgate.commands.runs.libraries import candidates, on_each

    def attempt(library: "Candidate") -> LibraryRun:
        try:
            report = run(library.given)
        except CannotCheck as reason:
            return LibraryRun(library, reason, False)
        cases = report.details["cases"]
        has_passed = bool(cases) and all(case["ok"] for case in cases)
        has_version = bool(report.details["library"]["api_versions"])
        return LibraryRun(library, report, has_passed, sentences_in_row=2 if has_version else 1)

    # A broken config is refused before any download.
    _ = project.stored_config
    with ExitStack() as folders:
        runs = on_each(candidates(project, named, release_specs, folders), attempt, jobs)
    return combined(runs, "The smoke run")


def _smoke_one(
    named: str | None,
    *,
    binding_paths: list[str],
    api_version: int | None,
    consumer_paths: list[str],
    asked: list[str],
    model_paths: list[str],
    full: bool,
    timeout: float,
    strict: bool,
    verbose: bool,
) -> "Report":
    with ExitStack() as stack:
        # It holds the temporary folders, which Windows cannot remove until the child has ended.
        folders = stack.enter_context(ExitStack())
        child = stack.enter_context(waiting(RUNNER))

        from ortgate.commands.runs.library import chosen_library, named_by_package
        from ortgate.runtime.dlls import DllSearch

        # A Project checks `api_version`. A plain run makes it only once the child has begun.
        project = None if api_version is None else _project(api_version)
        _require_readable(model_paths)
        linked = pins = None
        if consumer_paths:
            from ortgate.commands.smoke.consumers import Consumers

            linked = Consumers(consumer_paths)
        chosen = folders.enter_context(chosen_library(named, linked.copies() if linked else []))
        path, requested, shapes = chosen.copies[0].path, [api_version] if api_version else [], {}
        if full or binding_paths:
            from ortgate.commands.smoke.pins import Pins

            project = project or _project(None)
            pins = Pins(project, binding_paths)
            requested, shapes = requested or pins.requested_versions(), pins.shapes()
        dlls = DllSearch(path, consumer_paths)
        child.begin(
            timeout,
            path=path,
            requested=requested,
            shapes=shapes,
            full=full,
            providers=asked,
            models=[os.path.join(os.getcwd(), model) for model in model_paths],
            model_file=_model_file(folders) if full or asked else "",
            program_folder=dlls.program_folder,
            preloaded=dlls.to_preload(),
        )

        from ortgate.commands.smoke.report import Run, build_report
        from ortgate.runtime.run_result import run_result

        project = project or _project(None)
        index, chosen = project.index, chosen.with_all_copies()
        project.inputs.update([copy.path for copy in chosen.copies], consumer_paths, model_paths)
        # Read the config now, while the child works.
        project.inputs.update(filter(None, [named, project.stored_config.file]))
        result = run_result(child.wait("Waiting for the library"), timeout)
        missing_dlls = dlls.missing(has_loaded=result.load_error is None)
        report = build_report(
            Run(
                chosen,
                result,
                index,
                api_version,
                pins,
                linked,
                asked,
                model_paths,
                full,
                missing_dlls,
            )
        )
    if named and chosen.unpacked_in:
        report = named_by_package(report, chosen.unpacked_in, named)
    return project.conclude(report, strict, verbose)


def _project(api_version: int | None) -> "Project":
    from ortgate.config import Config
    from ortgate.project import Project

    return Project(Config(api_version=api_version))


def _require_readable(models: list[str]) -> None:
    from ortgate.files import opened

    for path in models:
        with opened(path):
            pass


def _model_file(folders: ExitStack) -> str:
    """Save the Add model in a temporary folder, under a name that is not ASCII in any locale."""
    from ortgate.files import scratch_folder
    from ortgate.runtime.child import models

    folder = folders.enter_context(scratch_folder({_NON_ASCII_NAME: models.add()}))
    return os.path.join(folder, _NON_ASCII_NAME)
