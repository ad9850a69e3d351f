"""`ortgate audit`: check what an application ships, for every platform, without running it."""

from collections.abc import Sequence

from ortgate.checks.audit.application import check_application
from ortgate.checks.audit.requests import Request, requests_of
from ortgate.commands.arguments import Several, listed
from ortgate.commands.audit.report import build_report
from ortgate.config import Config
from ortgate.errors import CannotCheck
from ortgate.libraries.inventory import take_inventory
from ortgate.project import Project
from ortgate.report.model import Report


def audit(
    paths: Several,
    *,
    api_version: int | None = None,
    bindings: Several = (),
    strict: bool = False,
    verbose: bool = False,
) -> Report:
    """Check folders, built files and packages as one application, as `ortgate audit` does.

    Nothing is loaded. Raises CannotCheck where the command would exit with 2.
    """
    if not (given := listed(paths)):
        raise CannotCheck("name a folder, a built file or a package to audit")
    project = Project(Config(api_version=api_version))
    requests = _requests(project, listed(bindings))
    application, inputs = take_inventory(given)
    project.inputs.update(inputs)
    report = build_report(
        given, application, check_application(application), requests, project.index
    )
    return project.conclude(report, strict, verbose)


def _requests(project: Project, paths: Sequence[str]) -> list[Request]:
    """A stated version takes the place of the bindings' own, as it does for `verify`."""
    requests = _of_bindings(project, paths) if paths else []
    if stated := project.config.api_version:
        return [Request([stated], "--api-version" if project.options.api_version else "the config")]
    return requests


def _of_bindings(project: Project, paths: Sequence[str]) -> list[Request]:
    from ortgate.targets import host

    history = project.unmeasured_history
    discovery = project.require_bindings(paths, history, host())
    return requests_of(discovery.bindings, history)
