"""Choosing the constants of an API version: those with one number on all the given releases."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from ortgate.abi.history import History
from ortgate.abi.model import Abi, Release, by_abi
from ortgate.abi.record import MAIN_TABLE, TRAINING_HEADER
from ortgate.errors import CannotCheck, did_you_mean
from ortgate.generate.constants import ConstantsFile, FormerName, GeneratedConstant, Group
from ortgate.report.wording import count, spans


class _Item(NamedTuple):
    """A member of a table, or an enumerator."""

    owner: str
    name: str


class ConstantChooser:
    def __init__(self, history: History, releases: Sequence[Release], api_version: int) -> None:
        self._history = history
        self._releases = releases
        self._api_version = api_version
        self._groups = by_abi(releases)
        self._owners: dict[str, list[str]] = {
            table: list(history.tables[table])
            for table in sorted(history.tables, key=lambda table: table != MAIN_TABLE)
        }
        for name, enum in history.enum_of.items():
            self._owners.setdefault(enum, []).append(name)
        self._training = {
            owner
            for abi in history.groups
            if (part := abi.record.get(TRAINING_HEADER))
            for owner in (*part["structs"], *part["enums"])
        }

    def choose(self, names: Sequence[str]) -> ConstantsFile:
        """With no names, take all but the training header's, which ordinary packages lack."""
        everything = [owner for owner in self._owners if owner not in self._training]
        numbers = {
            item: self._numbers(item)
            for name in names or everything
            for item in self._served(name, is_required=bool(names))
        }
        if moving := {item: found for item, found in numbers.items() if len(found) > 1}:
            raise CannotCheck(self._how_to_narrow(moving))
        constants: dict[str, set[GeneratedConstant]] = {owner: set() for owner in self._owners}
        for item, [number] in numbers.items():
            constants[item.owner].add(self._constant(item, number))
        groups = [
            Group(
                owner,
                owner in self._history.tables,
                sorted(found, key=attrgetter("number", "name")),
            )
            for owner, found in constants.items()
            if found
        ]
        recorded = self._spans([release for release in self._releases if not release.is_header])
        places = [f"ONNX Runtime {recorded}"] if recorded else []
        if any(release.is_header for release in self._releases):
            places.append("the given headers")
        has_training = any(group.name in self._training for group in groups)
        return ConstantsFile(self._api_version, " and ".join(places), groups, has_training)

    def serves(self, name: str) -> bool:
        return bool(self._served(name, is_required=False))

    def _served(self, name: str, is_required: bool) -> list[_Item]:
        items = self._named(name)
        served = [item for item in items if self._is_served(item)]
        if is_required and not served:
            raise CannotCheck(
                f"{name} is not in every release that serves API {self._api_version}; "
                f"`ortgate show {name}` gives its first release, so raise --api-version to that"
            )
        return served

    def _named(self, name: str) -> list[_Item]:
        if name in self._owners:
            return [_Item(name, member) for member in self._owners[name]]
        owner, _, member = name.rpartition(".")
        owners = [
            candidate
            for candidate, members in self._owners.items()
            if member in members and owner in ("", candidate)
        ]
        if not owners:
            known = chain(self._owners, *self._owners.values())
            hint = did_you_mean(member, [other for other in known if other != member])
            raise CannotCheck(f"no table, slot, enum or enumerator is named {name}{hint}")
        if len(owners) > 1 and MAIN_TABLE not in owners:
            raise CannotCheck(f"{name} is in several tables; write it as {owners[0]}.{name}")
        return [_Item(owners[0], member)]

    def _number(self, abi: Abi, item: _Item) -> int | None:
        if item.owner not in self._history.tables:
            return self._history.value(abi, item.name)
        member = self._history.member(abi, *item)
        return abi.slot(member) if member else None

    def _is_served(self, item: _Item) -> bool:
        numbers = [self._number(abi, item) for abi in self._groups]
        if None in numbers:
            return False
        last_slot = self._history.last_slots.get(self._api_version, -1)
        return (item.owner == MAIN_TABLE and (numbers[0] or 0) <= last_slot) or any(
            releases[0].api_version <= self._api_version
            and item.owner not in abi.borrowed
            and self._number(abi, item) is not None
            for abi, releases in self._history.groups.items()
        )

    def _numbers(self, item: _Item) -> dict[int, list[Release]]:
        found: dict[int, list[Release]] = {}
        for abi, releases in self._groups.items():
            if (number := self._number(abi, item)) is not None:
                found.setdefault(number, []).extend(releases)
        return found

    def _constant(self, item: _Item, number: int) -> GeneratedConstant:
        (oldest, _), *renames = self._spellings(item).items()
        if not renames:
            return GeneratedConstant(oldest, number)
        newest, since = renames[-1]
        return GeneratedConstant(newest, number, FormerName(oldest, since))

    def _spellings(self, item: _Item) -> dict[str, int]:
        """Each name that an item has had, with its first API version."""
        spellings: dict[str, int] = {}
        for abi, releases in self._history.groups.items():
            for name in self._names_in(abi, item):
                spellings.setdefault(name, releases[0].api_version)
        return spellings

    def _names_in(self, abi: Abi, item: _Item) -> Iterator[str]:
        if member := self._history.member(abi, *item):
            yield member.name
        elif item.name in (values := abi.enums.get(item.owner, {})):
            yield item.name
        elif values and (value := self._number(abi, item)) is not None:
            yield next(name for name in values if values[name] == value)

    def _how_to_narrow(self, moving: Mapping[_Item, Mapping[int, list[Release]]]) -> str:
        (item, found), *more = moving.items()
        cases = " but ".join(f"{number} on {self._spans(where)}" for number, where in found.items())
        others = f", and {count(len(more), 'other')} moved too" if more else ""
        narrower = narrower_options(found.values())
        return (
            f"{item.owner}.{item.name} is {cases}{others}; no one number serves API "
            f"{self._api_version}, so narrow the releases with {narrower}, raise --api-version, "
            "or name only the constants that you need"
        )

    def _spans(self, releases: Sequence[Release]) -> str:
        return spans((release.name for release in releases), self._history.names)


def narrower_options(ranges: Iterable[Sequence[Release]]) -> str:
    """The options that would each keep one of these runs of releases."""
    return " or ".join(
        f"--header {where[0].name}"
        if where[0].is_header
        else f"--release {where[0].name}..{where[-1].name}"
        for where in ranges
    )
