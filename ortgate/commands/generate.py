"""`ortgate generate`: from an API version and its releases to constants or a typed binding."""

import os
import sys
from collections.abc import Sequence

from ortgate import targets
from ortgate.abi.history import History
from ortgate.abi.model import Release
from ortgate.config import Config
from ortgate.errors import CannotCheck
from ortgate.files import read_bytes, refuse_to_replace, write_output
from ortgate.generate.choose import ConstantChooser
from ortgate.generate.languages import source_text
from ortgate.generate.module_names import require_module_name
from ortgate.project import Project


def generate(
    language: str,
    names: Sequence[str] = (),
    *,
    api_version: int | None = None,
    releases: Sequence[str] = (),
    headers: Sequence[str] = (),
    module: str = "",
    typed: bool = False,
    sources: Sequence[str] = (),
    output: str | None = None,
) -> str:
    """The version, the releases and the headers each default to the config's.

    `sources` are the paths of --from.
    """
    if module:
        require_module_name(language, module)
    project = Project(Config(releases=releases, headers=headers, api_version=api_version))
    config, host = project.config, targets.host()
    recorded = {release.name: release for release in project.recorded(host)}
    asked = {
        spec: [recorded[name] for name in project.release_names(spec)] for spec in config.releases
    }
    asked |= {path: project.headers_at(path, host) for path in config.headers}
    named = {release.name: release for found in asked.values() for release in found}
    history = project.history(host, (each for each in named.values() if each.is_header))
    oldest_named = min((release.api_version for release in named.values()), default=None)
    requested = None
    if sources:
        pinned, requested = _pinned_at(sources, project, history)
        names = [*names, *pinned]
    version = config.api_version or requested or oldest_named or history.releases[-1].api_version
    _require_serving(asked or {"every record": history.releases}, version)
    serving = [
        release
        for release in history.releases
        if release.name in (named or recorded) and release.api_version >= version
    ]
    if typed:
        source = _typed_source(language, names, module, history, serving, version)
    else:
        constants = ConstantChooser(history, serving, version).choose(names)
        source = source_text(constants, language, module)
    if output:
        refuse_to_replace(output, project.inputs)
        write_output(output, source.encode())
    return source


def is_current(path: str, source: str) -> bool:
    """Line ends do not count, since git may change them in a checkout."""
    if not os.path.exists(path):
        return False
    return read_bytes(path).replace(b"\r\n", b"\n") == source.encode()


def _typed_source(
    language: str,
    names: Sequence[str],
    module: str,
    history: History,
    serving: Sequence[Release],
    version: int,
) -> str:
    from ortgate.generate.typed.choose import BindingChooser
    from ortgate.generate.typed.render import typed_languages, typed_source

    if language not in (known := typed_languages()):
        raise CannotCheck(f"--typed does not write {language}; use one of {', '.join(known)}")
    binding = BindingChooser(history, serving, version).choose(names)
    return typed_source(binding, language, module)


def _pinned_at(
    paths: Sequence[str], project: Project, history: History
) -> tuple[list[str], int | None]:
    """The functions that a binding pins, and the newest version that it requests."""
    from ortgate.bindings.pins import MirrorPin, SlotPin, UnreadPin, UnresolvedPin

    found = project.require_bindings(paths, history, targets.host()).bindings
    builds = [build for binding in found for build in binding.builds]
    pins = [pin for build in builds for pin in build.pins]
    members = {(pin.table, pin.name) for pin in pins if isinstance(pin, SlotPin)}
    members |= {
        (pin.table, entry.member)
        for pin in pins
        if isinstance(pin, MirrorPin)
        for entry in pin.entries
        if entry.member
    }
    names = sorted(
        f"{table}.{name}" for table, name in members if name in history.tables.get(table, ())
    )
    if not names:
        raise CannotCheck(f"no function is pinned in {', '.join(paths)}; name the functions")
    if any(isinstance(pin, UnreadPin | UnresolvedPin) for pin in pins):
        print(
            "ortgate: not every pin could be read, so a function may be missing; "
            "`ortgate verify --verbose` lists those pins",
            file=sys.stderr,
        )
    return names, max(
        (build.requested.version for build in builds if build.requested), default=None
    )


def _require_serving(asked: dict[str, list[Release]], version: int) -> None:
    for label, found in asked.items():
        if (newest := max(release.api_version for release in found)) < version:
            raise CannotCheck(
                f"{label} is too old for API {version}; use --api-version {newest}, or give a "
                "newer --release, or a --header from `ortgate headers fetch`"
            )
