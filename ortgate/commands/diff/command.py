"""`ortgate diff`: load two ABIs, compare them, and keep what concerns the bindings, if any."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from typing import TYPE_CHECKING

from ortgate import targets
from ortgate.abi import specs
from ortgate.abi.compiler import toolchain
from ortgate.abi.header_files import HeaderFiles
from ortgate.abi.headers import AbiSource, load_sources
from ortgate.abi.index import Index
from ortgate.abi.model import Release
from ortgate.abi.record import PART_OF
from ortgate.checks.diff.change import Change
from ortgate.checks.diff.recorded import (
    UnrecordedFile,
    release_changes,
    uncompared,
    unrecorded_files,
)
from ortgate.commands.arguments import AnyPath, Several, listed
from ortgate.errors import CannotCheck
from ortgate.place import Place
from ortgate.project import Project
from ortgate.report.model import SEVERITIES, Finding, Report
from ortgate.report.rules.verify import NOT_RECORDED
from ortgate.report.wording import count, spans
from ortgate.targets import Target

if TYPE_CHECKING:
    from ortgate.abi.header_lines import HeaderLines
    from ortgate.abi.history import History
    from ortgate.checks.diff.pin_uses import PinUses

_KINDS = ("slots", "enums", "structs", "signatures")
_MAX_OWNERS_SHOWN = 8


def diff(
    old: AnyPath,
    new: AnyPath,
    *,
    bindings: Several = (),
    target: str = "host",
    strict: bool = False,
    verbose: bool = False,
    list_new: bool = False,
) -> Report:
    """Compare two releases, libraries or headers, as `ortgate diff` does.

    `bindings` keeps only the changes that touch their pins. `details["could_wrap"]` has what NEW
    adds; with bindings it needs `list_new`, and leaves out what they have.
    """
    project = Project()
    sources = [_source(project, os.fspath(side)) for side in (old, new)]
    report = _compare(project, sources, listed(bindings), targets.named(target), list_new)
    return project.conclude(report, strict, verbose)


def _compare(
    project: Project,
    sources: Sequence[AbiSource],
    bindings: Sequence[str],
    target: Target,
    list_new: bool,
) -> Report:
    lists_additions = list_new or not bindings
    chore = _prepare_additions if lists_additions else None
    before, after = load_sources(sources, project.index, toolchain(target), chore)
    changes = release_changes(before, after)
    gaps = unrecorded_files(before, after)
    unknown = uncompared(gaps)
    own_headers = [side for side in (before, after) if side.is_header]
    with_providers = partial(project.history, target, own_headers, providers=True)
    known: set[str] = set()
    if bindings:
        from ortgate.checks.diff.pin_uses import PinUses
        from ortgate.commands.diff.binding import errors_on, wrapped

        history = project.history(target, own_headers)
        found = project.require_bindings(bindings, history, target, with_providers)
        if found.has_providers:
            history = with_providers()
            before, after = _as_in(history, before, after)
            changes, gaps = release_changes(before, after), unrecorded_files(before, after)
            unknown = uncompared(gaps)
        pins_used = PinUses(found.bindings, history, before, after)
        findings = [*filter(None, map(pins_used.finding, changes))]
        if all(finding.severity != "error" for finding in findings):
            findings += errors_on(after, found, history, target, project.config.api_version)
        known = wrapped(found) if list_new else known
        places = [(gap, pins_used.place_of(gap.owners)) for gap in gaps]
        findings += [_note(gap, place) for gap, place in places if place]
        tally = _count_pins(pins_used, unknown, bindings)
    else:
        headers = _header_lines([(sources[1], after), (sources[0], before)] if changes else [])
        findings = [change.finding(_place(change, headers)) for change in changes]
        # Where neither side has a file, nothing is known to differ: the summary says so.
        findings += [_note(gap) for gap in gaps if gap.is_one_sided or gap.is_bridged]
        tally = _count_declarations(before, unknown)
    names = (before.name, after.name)
    findings = [
        finding._replace(releases=finding.releases or names, targets=(target.name,))
        for finding in sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))
    ]
    checked = {kind: tally[kind] for kind in (*_KINDS, "unchecked")}
    details: dict[str, object] = {
        "old": _side(before),
        "new": _side(after),
        "bindings": list(bindings),
    }
    summary = _summary(tally, target.name, bindings, gaps)
    if lists_additions:
        details |= _additions(project, before, after, known) | {"lists_new": list_new}
    totals = {**checked, "releases": list(names), "targets": [target.name]}
    return Report("diff", findings, totals, summary, details)


def _source(project: Project, side: str) -> AbiSource:
    """A side that reads as a recorded release is one, even beside a folder of that name."""
    if specs.is_spec(side) and ".." not in side:
        try:
            return specs.one_release(side, project.index.releases)
        except CannotCheck:
            if not os.path.exists(side):
                raise
    if not os.path.exists(side):
        raise CannotCheck(
            f"{side} is neither one release nor a path that exists; give a release such as "
            "1.24.4, 1.24 or latest, or a library, a header, a folder above one or an archive"
        )
    found = project.header_sources(side)
    if isinstance(found[0], HeaderFiles) and found[0].release:
        return found[0].release
    # A package may hold one copy of the header for each platform.
    copies = {(*copy.files.items(),): copy.label for copy in found if not isinstance(copy, Index)}
    versions = list(found[0].releases if isinstance(found[0], Index) else copies.values())
    if len(versions) > 1:
        raise CannotCheck(
            f"{side} holds {len(versions)} versions of the header ({', '.join(versions[:3])}); "
            "give a path that holds one"
        )
    return found[0]


def _header_lines(sides: Sequence[tuple[AbiSource, Release]]) -> "list[HeaderLines]":
    headers = [(files, side.abi.record) for files, side in sides if isinstance(files, HeaderFiles)]
    if not headers:
        return []
    from ortgate.abi.header_lines import HeaderLines

    return [HeaderLines(*header) for header in headers]


def _place(change: Change, headers: "Sequence[HeaderLines]") -> Place | None:
    """The first of the headers that has the member, or else its owner."""
    wanted = [*product(headers, change.names[:2]), *product(headers, [""])]
    places = (header.place(change.owner, name) for header, name in wanted)
    return next(filter(None, places), None)


def _as_in(history: "History", *sides: Release) -> list[Release]:
    """The same releases, with the providers' headers if the history has those."""
    by_name = {release.name: release for release in history.releases}
    return [by_name[side.name] for side in sides]


def _prepare_additions() -> None:
    from ortgate.checks.diff.additions import load_extras

    load_extras()


def _additions(project: Project, old: Release, new: Release, known: set[str]) -> dict[str, object]:
    from ortgate.checks.diff.additions import additions, releases_between, without_keys

    way = releases_between(project.index, old, new)
    unrecorded = without_keys(way)
    order = list(dict.fromkeys([*project.index.releases, old.name, new.name]))
    return {
        "could_wrap": [addition._asdict() for addition in additions(way, known)],
        "keys_not_recorded": spans(unrecorded, order),
    }


def _note(gap: UnrecordedFile, place: Place | None = None) -> Finding:
    advice = "to compare it in full, give headers that have that file beside them"
    return NOT_RECORDED.finding(gap.owners[0], str(gap), place, releases=gap.donors, help=advice)


def _count_pins(pins_used: "PinUses", unknown: set[str], paths: Sequence[str]) -> Counter[str]:
    pins = {
        ("unchecked" if use.owner in unknown else use.kind, use.owner, use.name)
        for use in pins_used.uses
    }
    tally = Counter(kind for kind, _, _ in pins)
    if not tally.keys() - {"unchecked"}:
        raise CannotCheck(
            f"none of the pins in {', '.join(paths)} could be compared: their names match nothing, "
            "or what they pin is not recorded; `ortgate verify` says which"
        )
    return tally


def _count_declarations(old: Release, unknown: set[str]) -> Counter[str]:
    """Count what the old side declares, since only that can break."""
    abi = old.abi
    tally = Counter(unchecked=len(unknown))
    for name, struct in abi.structs.items():
        if name not in unknown:
            is_table = name in abi.tables
            tally["slots" if is_table else "structs"] += len(struct.ctypes) if is_table else 1
            tally["signatures"] += sum(map(bool, map(abi.prototype, struct.ctypes.values())))
    for name, spelled in {**abi.typedefs, **abi.functions}.items():
        tally["signatures"] += name not in unknown and abi.prototype(spelled) is not None
    tally["enums"] = sum(len(names) for enum, names in abi.enums.items() if enum not in unknown)
    return tally


def _side(release: Release) -> dict[str, object]:
    return {"name": release.name, "api_version": release.api_version}


def _gap_lines(gaps: list[UnrecordedFile]) -> Iterator[str]:
    for gap in gaps:
        # The name of a whole file says what is missing, but that of a part does not.
        others = gap.owners[1:] if gap.file.startswith(PART_OF) else []
        shown = others[:_MAX_OWNERS_SHOWN]
        if rest := len(others) - len(shown):
            shown.append(f"{rest} more")
        yield f"{gap}." + (f" The same holds for {', '.join(shown)}." if shown else "")


def _summary(
    tally: Counter[str], target: str, bindings: Sequence[str], gaps: list[UnrecordedFile]
) -> list[str]:
    counts = ", ".join(count(tally[kind], kind[:-1]) for kind in _KINDS)
    if not bindings:
        return [f"Compared {counts} for {target}.", *_gap_lines(gaps)]
    places = ("the current folder" if path == os.curdir else path for path in bindings)
    lines = [f"Compared the binding's {counts} for {target} (read from {', '.join(places)})."]
    if tally["unchecked"]:
        lines.append(f"Not compared: {count(tally['unchecked'], 'pin')}; see `ortgate verify`.")
    return lines
