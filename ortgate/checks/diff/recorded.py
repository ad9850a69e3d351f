"""Comparing two releases without mistaking a stand-in for what was never recorded."""

from typing import NamedTuple

from ortgate.abi.index import version_order
from ortgate.abi.model import Release
from ortgate.abi.record import Part
from ortgate.checks.diff.change import Change
from ortgate.checks.diff.declarations import Comparison
from ortgate.report.rules import diff as rules

API_VERSION = "ORT_API_VERSION"


class UnrecordedFile(NamedTuple):
    """An upstream file that one side or both lack."""

    file: str
    owners: list[str]
    """What it declares, the tables and structs first."""
    donors: dict[str, str]
    """For each side that lacks it, the release that stands in."""
    is_bridged: bool
    """Every stand-in lies between the two sides, so what differs did change on the way."""
    is_one_sided: bool

    def __str__(self) -> str:
        text = f"{self.owners[0]} ({self.file}) is not recorded for {' and '.join(self.donors)}"
        if not self.is_bridged:
            return f"{text}, so it was not compared"
        return f"{text}, so {' and '.join(dict.fromkeys(self.donors.values()))} stood in"


def release_changes(old: Release, new: Release) -> list[Change]:
    unknown = uncompared(unrecorded_files(old, new))
    return _version_changes(old, new) + [
        change
        for change in Comparison(old.abi, new.abi).changes()
        if change.owner not in unknown
        and not (change.rule is rules.ADDED and change.owner in new.abi.borrowed)
    ]


def uncompared(found: list[UnrecordedFile]) -> set[str]:
    return {name for blank in found if not blank.is_bridged for name in blank.owners}


def _version_changes(old: Release, new: Release) -> list[Change]:
    was, now = old.api_version, new.api_version
    text = f"{API_VERSION} fell from {was} to {now}, so GetApi({was}) returns NULL"
    return [Change(rules.API_VERSION_LOWERED, API_VERSION, (), text, was, now)] * (now < was)


def unrecorded_files(old: Release, new: Release) -> list[UnrecordedFile]:
    found = []
    for file in old.abi.record | new.abi.record:
        declared = [
            (side, _owners(side.abi.record[file])) for side in (old, new) if file in side.abi.record
        ]
        donors = [
            (side, side.abi.borrowed[names[0]])
            for side, names in declared
            if names and names[0] in side.abi.borrowed
        ]
        if donors:
            owners = list(dict.fromkeys(name for _, names in declared for name in names))
            is_bridged = all(_is_on_the_way(donor, side, old, new) for side, donor in donors)
            by_name = {side.name: donor for side, donor in donors}
            found.append(UnrecordedFile(file, owners, by_name, is_bridged, len(donors) == 1))
    return found


def _is_on_the_way(donor: str, side: Release, old: Release, new: Release) -> bool:
    version, other = version_order(donor)[1], new if side is old else old
    return side.api_version <= version < other.api_version or (
        other.api_version < version <= side.api_version
    )


def _owners(part: Part) -> list[str]:
    return [
        *part["structs"],
        *part["enums"],
        *part["typedefs"],
        *part["functions"],
        *part["opaque"],
    ]
