"""Telling an altered copy of upstream's header from one that was taken between two releases."""

from collections.abc import Callable, Iterator, Sequence, Set
from typing import NamedTuple

from ortgate.abi.model import Abi, Release
from ortgate.abi.record import MAIN_TABLE
from ortgate.bindings.grouping import grouped
from ortgate.checks.copies import differences_from, fetch_help
from ortgate.checks.diff.change import Change
from ortgate.checks.diff.declarations import kinds
from ortgate.place import Place
from ortgate.report.model import Finding
from ortgate.report.rules.diff import ADDED, MEMBER_REMOVED
from ortgate.report.rules.verify import ALTERED_HEADER

# More changes of one kind than this have one cause, such as an edited macro.
_MAX_ALIKE = 10


class Alterations(NamedTuple):
    nearest: str
    changes: list[Change]
    is_released: bool = False


def alterations(
    copy: Release, recorded: Sequence[Release], absent: Set[str], is_draft: bool
) -> Alterations:
    """`absent` names the files that were not copied. A draft is known from upstream's history."""
    version = _drafted_version(copy, recorded)
    older = [release for release in recorded if release.api_version < version][-1:]
    newer = [release for release in recorded if release.api_version > version][:1]
    peers = list({peer.abi: peer for peer in recorded if peer.api_version == version}.values())
    neighbours = (*older, *peers, *newer)
    changes = {release.name: _changes(release, copy, absent) for release in neighbours}
    nearest = min(peers or older or newer, key=lambda release: len(changes[release.name]))
    own = changes[nearest.name]
    around = [_names(release.abi, absent) for release in neighbours]
    in_flux = set.union(*around) - set.intersection(*around)
    # A copy from between releases lacks a name that came with its version, or has one of the next.
    is_between = not in_flux.isdisjoint(_names(copy.abi, absent) ^ _names(nearest.abi, absent))
    is_cut = not is_draft and _is_deletion(own, nearest.abi)
    if peers and (is_cut or not (own and is_between)):
        return Alterations(nearest.name, own, is_released=not own)
    if not (peers or newer):
        # A release that is newer than the records may have changed a struct, as others did.
        own = [change for change in own if change.is_enum or change.owner == MAIN_TABLE]
    # Upstream reworks what it has not released yet, but what the releases around share is settled.
    settled = [
        change
        for change in own
        if change.severity == "error"
        and in_flux.isdisjoint((change.owner, name) for name in change.names[:1])
        and all(any(_is_alike(change, other) for other in changed) for changed in changes.values())
    ]
    return Alterations(nearest.name, settled)


def _is_deletion(changes: list[Change], real: Abi) -> bool:
    """All is as released, but for a gap in a table or its last member.

    A copy from between releases lacks the end of a table, and as a rule more than one member.
    """
    if not all(change.rule is MEMBER_REMOVED and change.owner in real.tables for change in changes):
        return False
    lacking = [name for change in changes for name in change.names]
    return len(lacking) == 1 or any(change.displaced for change in changes)


def _drafted_version(copy: Release, recorded: Sequence[Release]) -> int:
    """Upstream raises its version when it branches off a release, and may yet add to that one."""
    older = [release for release in recorded if release.api_version < copy.api_version]
    is_behind = older and _members(copy) < _members(older[-1])
    return older[-1].api_version if is_behind else copy.api_version


def _changes(real: Release, copy: Release, absent: Set[str]) -> list[Change]:
    uncopied = _owners_in(real.abi, absent)
    # A further type or exported function changes nothing that the release declares.
    return [
        change
        for change in differences_from(real, copy)
        if change.owner not in uncopied and (change.names or change.rule is not ADDED)
    ]


def _owners_in(abi: Abi, files: Set[str]) -> set[str]:
    parts = [part for file, part in abi.record.items() if file in files]
    return {
        name
        for part in parts
        for names in (part["structs"], part["enums"], part["typedefs"], part["functions"])
        for name in (*names, *part["opaque"])
    }


def _names(abi: Abi, absent: Set[str]) -> set[tuple[str, str]]:
    owners = kinds(abi).keys() - abi.borrowed.keys() - _owners_in(abi, absent)
    members = {name: struct.ctypes for name, struct in abi.structs.items()}
    return {
        (owner, member)
        for owner in owners
        for member in ("", *members.get(owner, ()), *abi.enums.get(owner, ()))
    }


def _members(release: Release) -> set[str]:
    table = release.abi.structs.get(MAIN_TABLE)
    return set(table.ctypes if table else ())


def _is_alike(change: Change, other: Change) -> bool:
    """Against another release, the same edit may look like a removal that moves others."""
    is_same = any(map(other.touches, change.names or [""]))
    return is_same and change.owner == other.owner and other.rule is not ADDED


def findings_of(
    found: Alterations, place_of: Callable[[str, str], Place | None], path: str
) -> Iterator[Finding]:
    by_kind = grouped(((change.rule.id, change.severity), change) for change in found.changes)
    for alike in by_kind.values():
        is_folded = len(alike) > _MAX_ALIKE
        more = f", and {len(alike) - 1} other declarations changed in the same way" * is_folded
        for change in alike[:1] if is_folded else alike:
            member = change.names[0] if change.names else ""
            yield ALTERED_HEADER.finding(
                change.subject,
                f"this copy of upstream's header differs from that of {found.nearest}: "
                f"{change.message}{more}",
                place_of(change.owner, member) or place_of(change.owner, "") or Place(path),
                severity="error" if change.severity == "error" else "warning",
                pinned=change.new,
                actual=change.old,
                value=_value(alike if is_folded else [change]),
                releases=[found.nearest],
                help=fetch_help(found.nearest),
            )


def _value(changes: list[Change]) -> str:
    """A folded finding stands for all its changes, so its entry must not cover one more."""
    return "; ".join(f"{change.subject} {change.value}" for change in changes)
