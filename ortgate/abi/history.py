"""Questions about the ABI over time: what names exist, since when, and under what other names."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from operator import attrgetter

from ortgate.abi.model import Abi, Member, Release, by_abi
from ortgate.abi.record import MAIN_TABLE


class History:
    def __init__(self, releases: Sequence[Release], last_slots: Mapping[int, int]) -> None:
        self.releases = sorted(releases, key=lambda release: release.api_version)
        self._api_versions = [release.api_version for release in self.releases]
        self.oldest = {release.api_version: release for release in reversed(self.releases)}
        """The first release of each API version."""
        self.last_slots = last_slots
        self.groups = by_abi(self.releases)
        self.names = [name for name, *_ in sorted(self.releases, key=attrgetter("is_header"))]
        """In the order in which to list them: the recorded releases, then the headers."""
        self._recorded = list(by_abi(release for release in self.releases if not release.is_header))
        self._renames: dict[str, dict[str, set[str]]] = {}
        self._lineages: dict[str, dict[Abi, Mapping[str, int]]] = {}
        self._firsts: dict[tuple[str, str, int | None], Release | None] = {}

    @cached_property
    def members(self) -> Mapping[str, Mapping[str, str]]:
        """Every member that each struct or table ever had, with its latest C type."""
        members: dict[str, dict[str, str]] = {}
        for abi in self.groups:
            for name, struct in abi.structs.items():
                members.setdefault(name, {}).update(struct.ctypes)
        return members

    @cached_property
    def tables(self) -> Mapping[str, Mapping[str, str]]:
        """The part of `members` that belongs to function tables."""
        latest = {name: abi for abi in self._recorded for name in abi.structs}
        latest = {name: abi for abi in self.groups for name in abi.structs} | latest
        return {name: self.members[name] for name, abi in latest.items() if abi.is_table(name)}

    @cached_property
    def enum_of(self) -> Mapping[str, str]:
        """The enum that each enumerator belongs to."""
        return {
            name: enum for abi in self.groups for enum, names in abi.enums.items() for name in names
        }

    def lineages(self, table: str) -> Mapping[Abi, Mapping[str, int]]:
        """For each ABI, the slots of the newest release whose table starts with this ABI's.

        If upstream only ever appended, every ABI gets the newest slots.
        """
        if table not in self._lineages:
            orders: list[tuple[list[str], Mapping[str, int]]] = []
            found = self._lineages[table] = {}
            # A user's header may be altered, so it comes first only when it is the newest.
            ranked = sorted(
                self.releases, key=lambda release: (release.api_version, not release.is_header)
            )
            for abi in by_abi(reversed(ranked)):
                if table in abi.structs:
                    own = list(abi.structs[table].ctypes)
                    longer = (slots for order, slots in orders if order[: len(own)] == own)
                    if (slots := next(longer, None)) is None:
                        orders.append((own, slots := {name: at for at, name in enumerate(own)}))
                    found[abi] = slots
        return self._lineages[table]

    def slots(self, table: str) -> Mapping[str, int]:
        """The slots of a table in the newest release that has it."""
        return next(iter(self.lineages(table).values()))

    def first_with(self, struct: str, name: str, offset: int | None = None) -> Release | None:
        """The oldest release that has a member under any of its names, and at this offset."""
        if (key := (struct, name, offset)) not in self._firsts:
            spellings = self.spellings(struct, name)
            having = (
                releases[0]
                for abi, releases in self.groups.items()
                if (layout := abi.structs.get(struct))
                for spelling in spellings
                if spelling in layout.ctypes
                and (offset is None or layout.offsets[spelling] == offset)
            )
            self._firsts[key] = next(having, None)
        return self._firsts[key]

    def needed_for(self, table: str, name: str) -> int:
        """The oldest API version that may have a member."""
        first = self.first_with(table, name)
        member = first and self.member(first.abi, table, name)
        assert first is not None and member is not None
        return self.first_api_version(first, table, first.abi.slot(member))

    def member(self, abi: Abi, struct: str, name: str) -> Member | None:
        """Find a member under whichever of its names this ABI uses."""
        if layout := abi.structs.get(struct):
            for spelling in self.spellings(struct, name):
                if spelling in layout.ctypes:
                    return layout.member(spelling)
        return None

    def value(self, abi: Abi, enumerator: str) -> int | None:
        """Find an enumerator's value under whichever of its names this ABI uses."""
        for spelling in self.spellings(self.enum_of[enumerator], enumerator):
            if spelling in abi.enumerators:
                return abi.enumerators[spelling]
        return None

    def spellings(self, owner: str, name: str) -> Sequence[str]:
        """A member's or an enumerator's name, and then any others that it has had."""
        if owner not in self._renames:
            self._renames[owner] = self._find_renames(owner)
        aliases = self._renames[owner].get(name)
        return (name, *sorted(aliases)) if aliases else (name,)

    def _find_renames(self, owner: str) -> dict[str, set[str]]:
        """A rename is a name that goes while a new one takes the same place and type."""
        aliases: dict[str, set[str]] = {}
        for before, after in pairwise(self._recorded):
            old, new = names_in(before, owner), names_in(after, owner)
            for gone in old.keys() - new.keys():
                for came in new.keys() - old.keys():
                    if _place(before, owner, gone) == _place(after, owner, came):
                        family = {gone, came, *aliases.get(gone, ())}
                        aliases.update(dict.fromkeys(family, family))
        return aliases

    def first_api_version(self, first: Release, table: str = "", slot: int = 0) -> int:
        """The oldest API version that may have what `first` is the first known release to have.

        Versions with no record are given the benefit of the doubt, unless their last slot is known.
        """
        position = bisect_left(self._api_versions, first.api_version)
        version = self._api_versions[position - 1] + 1 if position else first.api_version
        if table == MAIN_TABLE:
            too_short = [api for api, last in self.last_slots.items() if last < slot]
            version = max([version, *(api + 1 for api in too_short if api < first.api_version)])
        return version


def names_in(abi: Abi, owner: str) -> Mapping[str, object]:
    """The members of a struct or a table, or the enumerators of an enum."""
    return abi.structs[owner].ctypes if owner in abi.structs else abi.enums.get(owner, {})


def _place(abi: Abi, owner: str, name: str) -> object:
    if owner in abi.structs:
        return abi.structs[owner].member(name)[1:]
    return abi.enumerators[name]
