"""What later releases brought: functions, enumerators and option keys, with their declarations."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from ortgate.abi import ctype
from ortgate.abi.extras.options import PROVIDER_NAMES, options
from ortgate.abi.extras.providers import with_providers
from ortgate.abi.extras.store import shipped_facts
from ortgate.abi.history import History, names_in
from ortgate.abi.index import Index, version_order
from ortgate.abi.model import Abi, Release
from ortgate.abi.unmeasured import unmeasured_releases


class Addition(NamedTuple):
    since: str
    """The first on the way that is recorded to have it."""
    kind: str
    """function, enumerator or option."""
    subject: str
    declaration: str
    slot: int | None = None


def load_extras() -> None:
    """Read what every list of additions needs, as a chore while the compiler runs."""
    options()
    shipped_facts("providers")


def releases_between(index: Index, old: Release, new: Release) -> list[Release]:
    """From `old` to `new`, with the providers' headers. Only the records on the way are read."""
    are_recorded = {old.name, new.name} <= index.releases.keys()
    is_earlier = are_recorded and version_order(new.name) < version_order(old.name)
    if is_earlier or new.api_version < old.api_version:
        return [new]
    names = [
        name
        for name, entry in index.releases.items()
        if old.api_version <= entry.api_version <= new.api_version
    ]
    names = names[names.index(old.name) + 1 :] if old.name in names else names
    names = names[: names.index(new.name)] if new.name in names else names
    return with_providers([old, *unmeasured_releases(index, names), new])


def additions(way: Sequence[Release], known: Container[str]) -> list[Addition]:
    """What the last release has and the first lacks, oldest first, less the `known` subjects."""
    found = [*_declarations(way), *_keys(way)]
    order = [release.name for release in way]
    wanted = (addition for addition in found if addition.subject not in known)
    return sorted(wanted, key=lambda addition: order.index(addition.since))


def _declarations(way: Sequence[Release]) -> Iterator[Addition]:
    spellings, new = History(way, {}).spellings, way[-1].abi
    for table, struct in new.tables.items():
        since = _arrivals(way, partial(names_in, owner=table))
        for member in struct.members:
            if release := since(spellings(table, member.name)):
                declared = ctype.declare(member.ctype, member.name)
                subject = f"{table}.{member.name}"
                yield Addition(release, "function", subject, declared, new.slot(member))
    since = _arrivals(way, attrgetter("functions"))
    for name, spelled in new.functions.items():
        if release := since([name]):
            yield Addition(release, "function", name, ctype.declare_function(spelled, name))
    since = _arrivals(way, attrgetter("enumerators"))
    for enum, values in new.enums.items():
        for name, value in values.items():
            if not name.endswith("_FLAG_LAST") and (release := since(spellings(enum, name))):
                yield Addition(release, "enumerator", name, f"{name} = {value}")


def _arrivals(
    way: Sequence[Release], names_of: Callable[[Abi], Iterable[str]]
) -> Callable[[Sequence[str]], str | None]:
    """For the names of one thing, the first release with any. None if the way starts with it."""
    positions: dict[str, int] = {}
    for position in reversed(range(len(way))):
        positions |= dict.fromkeys(names_of(way[position].abi), position)

    def since(spellings: Sequence[str]) -> str | None:
        first = min(positions[name] for name in spellings if name in positions)
        return way[first].name if first else None

    return since


def _keys(way: Sequence[Release]) -> Iterator[Addition]:
    """The keys that the last release with recorded keys has, and the first such release lacks."""
    unrecorded = without_keys(way)
    recorded = [release.name for release in way if release.name not in unrecorded]
    for option in options().values() if recorded else ():
        is_new = recorded[0] in option.lacking and recorded[-1] in option.having
        if is_new and option.kind != PROVIDER_NAMES:
            release = next(name for name in recorded if name in option.having)
            yield Addition(release, "option", option.key, f'{option.kind} option "{option.key}"')


def without_keys(way: Sequence[Release]) -> list[str]:
    """The releases whose option keys are not recorded."""
    recorded = shipped_facts("options").releases
    return [release.name for release in way if release.name not in recorded]
