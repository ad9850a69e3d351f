"""What every command works from: the config, the user's files, and the records of releases.

A command makes one `Project` and passes it down. Each part loads when it is first asked for,
because start-up is most of a run.
"""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ortgate.config import Config, load_config
from ortgate.errors import CannotCheck
from ortgate.report.model import Report

if TYPE_CHECKING:
    from ortgate.abi.compiler import Chore
    from ortgate.abi.header_files import HeaderFiles
    from ortgate.abi.headers import AbiSource
    from ortgate.abi.history import History
    from ortgate.abi.index import Index
    from ortgate.abi.model import Release
    from ortgate.bindings.discover import Discovery
    from ortgate.targets import Target

_NO_OPTIONS = Config()


class Project:
    def __init__(self, options: Config = _NO_OPTIONS) -> None:
        """`options` are the command's own settings, which take the place of the config's."""
        if options.api_version is not None and options.api_version < 1:
            raise CannotCheck(f"API versions start at 1, not {options.api_version}")
        self.options = options
        self.inputs: set[str] = set()
        """The user's files that this run has read. `--output` may replace none of them."""
        self._recorded: dict[Target, list[Release]] = {}
        self._headers: dict[tuple[str, Target], list[Release]] = {}
        self._histories: dict[tuple[object, ...], History] = {}

    @cached_property
    def stored_config(self) -> Config:
        """The current folder's config, as it is written."""
        config = load_config()
        self.inputs.update(filter(None, [config.file]))
        return config

    @cached_property
    def config(self) -> Config:
        """The settings in force. An option replaces the config's setting, but excludes add up."""
        stored = self.stored_config
        pairs = zip(self.options, stored, strict=True)
        excludes = [*stored.excludes, *self.options.excludes]
        for pattern in excludes:
            _require_gitignore_syntax(pattern)
        return Config._make(given or kept for given, kept in pairs)._replace(excludes=excludes)

    @property
    def is_as_configured(self) -> bool:
        """False when an option sets aside something that the config asks to be checked."""
        pairs = zip(self.stored_config, self.config, strict=True)
        return not self.options.excludes and all(not kept or kept == used for kept, used in pairs)

    @cached_property
    def index(self) -> "Index":
        from ortgate.abi.index import read_index

        return read_index()

    def release_names(self, spec: str) -> list[str]:
        """The recorded releases that `1.24`, `1.16..` or the path of a library stands for."""
        from ortgate.abi import specs

        if not specs.is_spec(spec):
            self.inputs.add(spec)
        return specs.releases(spec, self.index.releases)

    def recorded(self, target: "Target", chore: "Chore | None" = None) -> "list[Release]":
        """Every recorded release, measured for a target."""
        if target not in self._recorded:
            from ortgate.abi.catalog import load_releases
            from ortgate.abi.compiler import toolchain

            self._recorded[target] = load_releases(self.index, toolchain(target), chore=chore)
        return self._recorded[target]

    def header_sources(self, path: str) -> "Sequence[HeaderFiles | Index]":
        """What lies at a header path: real headers, or a folder of records."""
        from ortgate.abi.headers import files_of, find_sources

        sources = find_sources(path)
        self.inputs.update([path], *map(files_of, sources))
        return sources

    def measured(self, sources: "Sequence[AbiSource]", target: "Target") -> "list[Release]":
        from ortgate.abi.compiler import toolchain
        from ortgate.abi.headers import load_sources

        return load_sources(sources, self.index, toolchain(target))

    def headers_at(self, path: str, target: "Target") -> "list[Release]":
        """Every header at a path, measured for a target, the oldest first."""
        if (path, target) not in self._headers:
            found = self.measured(self.header_sources(path), target)
            self._headers[path, target] = sorted(found, key=lambda release: release.api_version)
        return self._headers[path, target]

    def history(
        self, target: "Target", headers: "Iterable[Release]" = (), providers: bool = False
    ) -> "History":
        """The recorded releases, with headers that the user gave and, if asked, the providers'."""
        from ortgate.abi.history import History

        own = {release.name: release for release in headers}
        if (key := (target, providers, *own)) not in self._histories:
            releases = [*self.recorded(target), *own.values()]
            if providers:
                from ortgate.abi.compiler import toolchain
                from ortgate.abi.extras.providers import with_providers

                releases = with_providers(releases, toolchain(target))
            self._histories[key] = History(releases, self.index.last_slots)
        return self._histories[key]

    @cached_property
    def unmeasured_history(self) -> "History":
        """The recorded releases by name and slot alone, which takes no compiler."""
        from ortgate.abi.history import History
        from ortgate.abi.unmeasured import unmeasured_releases

        return History(unmeasured_releases(self.index), self.index.last_slots)

    @cached_property
    def unmeasured_with_providers(self) -> "History":
        from ortgate.abi.extras.providers import with_providers
        from ortgate.abi.history import History

        return History(with_providers(self.unmeasured_history.releases), self.index.last_slots)

    def discover(
        self,
        paths: Sequence[str],
        history: "History",
        target: "Target",
        drafts: Mapping[str, bytes] | None = None,
        with_providers: "Callable[[], History] | None" = None,
    ) -> "Discovery":
        """Read the bindings at some paths. `drafts` stand in for files that --fix would write."""
        from ortgate.bindings.discover import discover

        discovery = discover(paths, history, self.config, target, drafts or {}, with_providers)
        self.inputs.update(discovery.files.read)
        return discovery

    def require_bindings(
        self,
        paths: Sequence[str],
        history: "History",
        target: "Target",
        with_providers: "Callable[[], History] | None" = None,
    ) -> "Discovery":
        """The same for a --binding, where to find no pins ends the run."""
        from ortgate.bindings.discover import no_pins

        discovery = self.discover(paths, history, target, None, with_providers)
        if not discovery.bindings:
            raise no_pins(paths, discovery.files)
        return discovery

    def conclude(
        self, report: Report, strict: bool, verbose: bool, finds_stale_entries: bool = False
    ) -> Report:
        """The last step of a command that reports: judge it, then merge findings by cause."""
        from ortgate.report.condense import condensed

        return condensed(self.judged(report, strict, finds_stale_entries), verbose)

    def judged(self, report: Report, strict: bool, finds_stale_entries: bool = False) -> Report:
        """Apply what the config accepts and ignores. Each place still has a finding of its own.

        Only a run that checks all that the project does can tell that an entry is stale.
        """
        config = self.stored_config
        if config.accept:
            from ortgate.report.acceptance import apply_acceptances

            report = apply_acceptances(report, config.accept, finds_stale_entries)
        if config.ignore:
            from ortgate.report.acceptance import ignore_warnings

            report = ignore_warnings(report, config.ignore)
        has_errors = any(finding.severity == "error" for finding in report.findings)
        if report.shortfall and not has_errors:
            raise CannotCheck(report.shortfall)
        if has_errors and not report.shortfall:
            from ortgate.report.acceptance import offer_entries

            report = offer_entries(report, config.accept_table)
        return report._replace(strict=strict, inputs=frozenset(self.inputs))

    def require_configured_paths(self) -> None:
        for key in ("paths", "headers"):
            for path in () if getattr(self.options, key) else getattr(self.config, key):
                if not os.path.lexists(path):
                    raise CannotCheck(f"{path}, in the config's {key}, does not exist; correct it")


def _require_gitignore_syntax(pattern: str) -> None:
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([pattern])
    except (ValueError, re.error) as error:
        raise CannotCheck(f"cannot exclude {pattern}; write it as in .gitignore") from error
