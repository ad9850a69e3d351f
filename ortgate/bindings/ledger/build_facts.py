"""What every part of the ledger works from: the events of one build, and upstream's names."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from functools import cached_property
from math import prod
from typing import Any, TypeVar

from ortgate.bindings.builds import Build
from ortgate.bindings.enum_names import EnumVocabulary
from ortgate.bindings.flow.events import (
    Constant,
    EntryCalled,
    EntryTyped,
    Event,
    Fields,
    FunctionUsed,
    NamedType,
    RawCall,
    Request,
)
from ortgate.bindings.flow.follow import Follower
from ortgate.bindings.flow.origins import ConstantBlock, Origin
from ortgate.bindings.flow.values import POINTER, NamedEntry, Number, Read, all_of, of_kind
from ortgate.bindings.grouping import grouped
from ortgate.bindings.names import Vocabulary
from ortgate.bindings.nodes import Function, Module
from ortgate.bindings.pins import VersionPin
from ortgate.bindings.site import Site
from ortgate.bindings.sniffing import mentions_ort
from ortgate.place import Place

_Event = TypeVar("_Event")
_Result = TypeVar("_Result")

# A constant that is no slot has its namesake's number n about once in n + 1 tries. A block counts
# as ORT's when the odds against all its right numbers reach this. For 3 and 7 they are 4 * 8.
_ODDS = 20
_UTF16 = re.compile(rb"utf-?16|ucs-?2|wchar|wide|unicode")


class Events:
    """The events of a flow, by kind and without repeats. They hold for every build."""

    def __init__(
        self, events: Iterable[Event], modules: Sequence[Module], follower: Follower
    ) -> None:
        self.flow, self.is_dead = follower.flow, follower.is_dead
        self.modules = dict.fromkeys(modules).keys()
        """The files whose pins are reported. Others only lend their values."""
        self._by_kind: dict[type, dict[Any, None]] = {}
        for event in events:
            self._by_kind.setdefault(type(event), {})[event] = None
        self._worked_out: dict[Hashable, Any] = {}

    def once(self, key: Hashable, work_out: Callable[[], _Result]) -> _Result:
        """A result that is the same in every build."""
        if key not in self._worked_out:
            self._worked_out[key] = work_out()
        result: _Result = self._worked_out[key]
        return result

    def is_closed(self, helper: Function | None) -> bool:
        """Is a helper called, and was each of its calls followed?"""
        uses = self._by_kind.get(FunctionUsed, ())
        return (helper, True) in uses and (helper, False) not in uses

    def is_lost(self, helper: Function | None) -> bool:
        """Is a helper handed to code that is not followed?"""
        return (helper, False) in self._by_kind.get(FunctionUsed, ())

    @cached_property
    def assigned(self) -> Set[str]:
        """The variables and fields that something stores a value in."""
        tasks = self.flow.tasks.live
        return {stored.name for task in tasks for stored in task.stores if stored.owner is not task}

    @cached_property
    def called_reads(self) -> Set[tuple[Site, Origin | None]]:
        """The reads whose entries are called or made callable, by their keys."""
        addresses = [address for call in self.of(RawCall) for address in call.addresses]
        addresses += [call.entry for call in self.of(EntryCalled)]
        return {read.key for read in of_kind(addresses, Read)}

    @cached_property
    def arguments(self) -> Set[Origin]:
        """The numbers that are passed to ORT's functions."""
        given = (values for call in self.of(EntryCalled) for values in call.arguments or ())
        return {number.origin for number in all_of(given, Number)}

    @cached_property
    def requests_behind(self) -> Mapping[Module, Set[Site]]:
        """For each file whose pins are used, the calls of GetApi that give the tables."""
        found: dict[Module, set[Site | None]] = {}
        for read in (read for read in self.of(Read) if read.table.name):
            sites = [read.site, read.number.origin.site] if read.number else [read.site]
            for site in sites:
                found.setdefault(site.module, set()).add(read.table.request)
        mirrors: dict[str, set[Module]] = {}
        for record in self.of(Fields):
            for field in record.fields:
                for member in self.flow.names.members_named(field.name).values():
                    mirrors.setdefault(member, set()).add(record.site.module)
        uses = [(call.entry, call.site) for call in self.of(EntryCalled)]
        for entry, site in (*uses, *((typed.subject, typed.site) for typed in self.of(EntryTyped))):
            if isinstance(entry, NamedEntry) and entry.table and entry.is_certain:
                declaring = mirrors.get(entry.name, set())
                # A file with a mirror of its own does not use the others.
                for module in (site.module, *(() if site.module in declaring else declaring)):
                    found.setdefault(module, set()).add(entry.request)
        return {module: set(filter(None, sites)) for module, sites in found.items()}

    @cached_property
    def mirrors_only(self) -> Set[Module]:
        """The files that declare structs, and neither read a table nor call an entry."""
        users = [read.site for read in self.of(Read)] + [call.site for call in self.of(EntryCalled)]
        users += [read.number.origin.site for read in self.of(Read) if read.number]
        return {record.site.module for record in self.of(Fields)} - {site.module for site in users}

    def of(self, kind: type[_Event]) -> Iterable[_Event]:
        return self._by_kind.get(kind, ())

    @cached_property
    def blocks(self) -> Mapping[ConstantBlock, Sequence[Constant]]:
        """The constants that are reported on or read, in the order of the source."""
        numbers = (read.number for read in self.of(Read) if read.table.name and read.number)
        used = {label for number in numbers for label in number.labels}
        return grouped(
            (constant.label.block, constant)
            for constant in sorted(self.of(Constant), key=lambda constant: constant.label.site.at)
            if constant.label.site.module in self.modules or constant.label in used
        )

    @cached_property
    def numbered_names(self) -> Set[str]:
        """The constants that have a number of their own."""
        own = (constant.label for constant in self.of(Constant) if constant.number)
        return {one.name for one in own if not one.is_reference and one.block.kind != "ordinals"}

    @cached_property
    def makes_utf16(self) -> bool:
        return any(_UTF16.search(module.source.written.lower()) for module in self.with_entries)

    @cached_property
    def with_entries(self) -> Set[Module]:
        """The files that take the table, or read, type or call one of its entries."""
        sites = [call.site for call in self.of(EntryCalled)]
        sites += [typed.site for typed in self.of(EntryTyped)]
        sites += [request.site for request in self.of(Request)]
        members_named = self.flow.names.members_named
        sites += [typed.site for typed in self.of(NamedType) if members_named(typed.name)]
        return {*self.requests_behind, *(site.module for site in sites)}

    def is_related(self, module: Module) -> bool:
        """Has a file to do with ORT, by its words or by what it uses or imports?"""
        sees = self.flow.program.sees
        return self.mentions_ort(module) or any(sees(module, other) for other in self.with_entries)

    def names_table(self, module: Module) -> bool:
        pattern = rb"Ort(?:Get)?Api|ORT_API"
        return self.once((module, pattern), lambda: bool(re.search(pattern, module.source.written)))

    def mentions_ort(self, module: Module) -> bool:
        return self.once(module, lambda: mentions_ort(module.source.written))

    @cached_property
    def dependants(self) -> Mapping[Origin, Sequence[Constant]]:
        """For a number, the constants that are computed straight from it."""
        found: dict[Origin, list[Constant]] = {}
        for constant in self.of(Constant):
            own = constant.number and constant.number.origin
            pending = list(own.inputs) if own else []
            for origin in pending:
                found.setdefault(origin, []).append(constant)
                if own and origin.statement == own.statement:  # The `A + 1` of `B = (A + 1) * 8`
                    pending += origin.inputs.difference(pending)
        return found


class BuildFacts:
    def __init__(
        self, events: Events, build: Build, names: Vocabulary, enum_names: EnumVocabulary
    ) -> None:
        self.events, self.build = events, build
        self.names, self.enum_names, self.history = names, enum_names, names.history
        self.pointer_size = build.target.pointer_size
        self.versions: Mapping[str, VersionPin | None] = {}
        """What each file requests."""
        self.override: int | None = None
        self.wanted: set[str] = set()
        """Names that no file read so far declares, and that a pin depends on."""

    def version(self, module: Module) -> int | None:
        requested = self.versions.get(module.path)
        return self.override or (requested.version if requested else None)

    def holder(self, module: Module, table: str, offset: int) -> str:
        """What lies at a byte in the oldest release that serves a file, or else in the newest."""
        slot, rest = divmod(offset, self.pointer_size)
        if rest:
            return ""
        version, releases = self.version(module), self.history.releases
        serving = (release for release in releases if version and release.api_version >= version)
        layout = next(serving, releases[-1]).abi.structs.get(table)
        is_there = layout and 0 <= slot < len(layout.members)
        return layout.members[slot].name if layout and is_there else self.names.holder(table, slot)

    def literal_place(self, number: Number) -> Place:
        """Where a number is written, with the span of the literal if changing that can mend it."""
        origin = number.origin
        stride = self.pointer_size if number.form.stride == POINTER else number.form.stride
        is_literal = origin.end and origin.end > origin.site.at and not number.form.is_shifted
        is_sound = is_literal and stride in (0, self.pointer_size)
        module, at = origin.site
        place = module.source.place_at(max(at, 0), origin.end if is_sound else None)
        return place._replace(scale=stride) if stride else place


def bears_out(right_numbers: Iterable[int]) -> bool:
    return prod(abs(number) + 1 for number in set(right_numbers)) >= _ODDS


def too_narrow(number: Number, value: int) -> str:
    """Say so if a literal's declared type cannot hold another value."""
    for spelled in sorted(_sized(number.origin.types)):
        bits, is_signed = int(spelled[1:]), spelled[0] == "i"
        if not -(is_signed << bits - 1) <= value < 1 << bits - is_signed:
            return f"its type, {spelled}, cannot hold {value}"
    return ""


def _sized(types: Iterable[str]) -> Iterator[str]:
    for spelled in types:
        if spelled == "usize" or (spelled[0] in "iu" and spelled[1:].isdecimal()):
            yield "u32" if spelled == "usize" else spelled
