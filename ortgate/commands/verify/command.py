"""`ortgate verify`: read the bindings, check their pins, and mend them if asked."""

from collections.abc import Mapping

from ortgate import targets as known_targets
from ortgate.commands.arguments import Several, listed
from ortgate.commands.verify.pins import check_pins, read_pins
from ortgate.commands.verify.report import with_accepted_safety
from ortgate.config import Config
from ortgate.errors import CannotCheck
from ortgate.project import Project
from ortgate.report.condense import condensed
from ortgate.report.model import Report

_NO_PIN = "no pin could be checked, which no accept entry makes up for; add or correct a pin"


def verify(
    paths: Several = (),
    *,
    releases: Several = (),
    headers: Several = (),
    api_version: int | None = None,
    targets: Several = (),
    excludes: Several = (),
    strict: bool = False,
    verbose: bool = False,
    fix: bool = False,
    dry_run: bool = False,
) -> Report:
    """Check a binding, as `ortgate verify` does.

    `excludes` add to the config's; any other argument replaces the config's setting.
    Raises CannotCheck where the command would exit with 2.
    """
    if dry_run and not fix:
        raise CannotCheck("--dry-run shows what --fix would change; give both")
    project = Project(
        Config(
            paths=listed(paths),
            excludes=listed(excludes),
            releases=listed(releases),
            headers=listed(headers),
            targets=listed(targets),
            api_version=api_version,
        )
    )

    def check(drafts: Mapping[str, bytes]) -> Report:
        report = verify_project(project, verbose, drafts)
        return project.judged(report, strict, finds_stale_entries=project.is_as_configured)

    if fix:
        from ortgate.commands.verify.fix import fix_files

        report = fix_files(check, project.options.paths, dry_run)
    elif not (report := check({})).ok:
        from ortgate.commands.verify.fix import with_fixable

        report = with_fixable(report, project.options.paths)
    return condensed(with_accepted_safety(report), verbose)


def verify_project(
    project: Project, verbose: bool = False, drafts: Mapping[str, bytes] | None = None
) -> Report:
    """Every finding, before the config's entries accept any."""
    project.require_configured_paths()
    config = project.config
    targets = dict.fromkeys(map(known_targets.named, config.targets or ["host"]))
    found = read_pins(project, config.paths or ["."], targets, config.headers, drafts)
    checked = check_pins(project, found, config.releases, verbose)
    summary = [*checked.coverage, *checked.safety]
    shortfall = checked.shortfall
    if not checked.has_checked_a_pin:
        shortfall = _NO_PIN
    return Report(
        "verify",
        checked.findings,
        checked.counts,
        summary,
        checked.details,
        shortfall=shortfall,
        verbose_summary=checked.verbose_summary,
    )
