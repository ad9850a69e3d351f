"""Telling a true copy of upstream's header from an altered one."""

from collections.abc import Iterator, Sequence

from ortgate.abi.model import Release
from ortgate.checks.diff.change import Change
from ortgate.checks.diff.declarations import Comparison
from ortgate.checks.diff.recorded import release_changes
from ortgate.place import Place
from ortgate.report.model import Finding
from ortgate.report.rules import verify as rules
from ortgate.report.rules.diff import ENUMERATOR_RENUMBERED
from ortgate.report.wording import count


def check_copy(header: Release, recorded: Sequence[Release]) -> Iterator[Finding]:
    peers = {peer.abi: peer for peer in recorded if peer.api_version == header.api_version}
    differences = {peer.name: differences_from(peer, header) for peer in peers.values()}
    if differences and all(differences.values()):
        nearest = min(differences, key=lambda name: len(differences[name]))
        first, *more = differences[nearest]
        yield rules.ALTERED_HEADER.finding(
            first.subject,
            f"this header differs from every recorded release of API {header.api_version}: "
            f"since {nearest}, {first.message}",
            Place(header.name),
            releases=[header.name],
            notes=[f"it has {count(len(more), 'other difference')}"] if more else [],
            help=fetch_help(nearest),
        )


def fetch_help(release: str) -> str:
    return f"get upstream's files with `ortgate headers fetch {release} --into DIR`"


def differences_from(real: Release, copy: Release) -> list[Change]:
    changes = release_changes(real, copy)
    # A record may borrow an enum from another release. Upstream never changed an enumerator's
    # value, so even such an enum shows a false one.
    comparison = Comparison(real.abi, copy.abi)
    for enum in real.abi.borrowed.keys() & real.abi.enums.keys() - copy.abi.borrowed.keys():
        changes += [
            change
            for change in comparison.changes_of(enum)
            if change.displaced or change.rule is ENUMERATOR_RENUMBERED
        ]
    return changes
