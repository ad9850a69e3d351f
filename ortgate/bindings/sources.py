"""From the source files of one language to their bindings: readers, builds, then shapes."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ortgate.abi.targets import Target
from ortgate.bindings.builds import Build, own_target
from ortgate.bindings.enum_names import EnumVocabulary
from ortgate.bindings.facts import Call, Facts
from ortgate.bindings.languages import reader_for
from ortgate.bindings.names import Vocabulary
from ortgate.bindings.pins import (
    Binding,
    MirrorPin,
    Pin,
    SignaturePin,
    SlotPin,
    StructPin,
    VersionPin,
)
from ortgate.bindings.shapes import Reading
from ortgate.bindings.shapes.call_sites import site_pins
from ortgate.bindings.shapes.enums import enum_pins, exact_enumerator
from ortgate.bindings.shapes.function_types import (
    ENTRY_TABLE,
    Member,
    named_signatures,
    tied_signatures,
)
from ortgate.bindings.shapes.mirrors import mirror_pins
from ortgate.bindings.shapes.slot_constants import constant_pins
from ortgate.bindings.shapes.structs import struct_named, struct_pins
from ortgate.bindings.shapes.unparsed import unparsed_pins
from ortgate.bindings.shapes.versions import Statement, requested_version, statements
from ortgate.bindings.sniffing import mentions_ort
from ortgate.bindings.symbols import KnownTypes, Symbols, Unit, folders
from ortgate.errors import CannotCheck
from ortgate.place import Place


class _Numbers(NamedTuple):
    """A file's slots and layouts, and what else in the source stands for each member."""

    pins: list[Pin]
    holders: dict[str, Member]
    sites: dict[Call, Member]

    @property
    def has_slots(self) -> bool:
        return any(isinstance(pin, SlotPin) and pin.table != ENTRY_TABLE for pin in self.pins)


class Sources:
    def __init__(
        self,
        language: str,
        files: Mapping[str, bytes],
        neighbours: Mapping[str, bytes],
        names: Vocabulary,
    ) -> None:
        """`neighbours` are read only for what the files refer to, such as the API version."""
        self._neighbours = neighbours
        self._files = files = {**files, **neighbours}
        self.stated: list[Statement] = []
        """The API versions that the files state, in their newest build."""
        self._types: dict[tuple[object, ...], KnownTypes] = {}
        self._holders: dict[str, Member] = {}
        self._with_slots: set[tuple[str, ...]] = set()
        self._readers = {path: reader_for(language, path, data) for path, data in files.items()}
        self._mentions = {path: mentions_ort(data) for path, data in files.items()}
        self._names = names
        self._enum_names = EnumVocabulary(names.history)

    def bindings(self, default: Target, elsewhere: Sequence[Statement]) -> Iterator[Binding]:
        """`elsewhere` has the versions that files of other languages state for these."""
        self._elsewhere = elsewhere
        own = {path: own_target(path, data, default) for path, data in self._files.items()}
        for target in dict.fromkeys(each or default for each in own.values()):
            paths = [path for path, each in own.items() if each in (None, target)]
            for binding in self._for_target(paths, target):
                if (own[binding.path] or default) == target:
                    yield binding._replace(target=own[binding.path])

    def _for_target(self, paths: Sequence[str], target: Target) -> Iterator[Binding]:
        """The newest build is the binding; another counts where it compiles other facts."""
        newest = Build(target)
        pins: dict[Facts, tuple[Pin, ...]] = {}
        variants: dict[str, dict[Facts, Binding]] = {path: {} for path in paths}
        pending = [newest]
        for build in pending:
            readings = self._readings(paths, build)
            if any(reading.facts not in pins for reading in readings):
                self._add_pins(readings, pins)
            stated = [each for reading in readings for each in statements(reading)]
            self.stated += stated if build is newest else ()
            stated = stated or list(self._elsewhere)
            with_slots = {r.path for r in readings if _Numbers([*pins[r.facts]], {}, {}).has_slots}
            for reading in readings:
                if pins[reading.facts]:
                    path, known = reading.path, variants[reading.path]
                    requested = _version(path, stated, with_slots, build, newest)
                    binding = Binding(path, requested, pins[reading.facts])
                    known[reading.facts] = min(
                        known.get(reading.facts, binding), binding, key=_lowest
                    )
            pending += build.others() if build is newest else ()
        for known in filter(None, variants.values()):
            first, *others = known.values()
            yield first._replace(other_builds=tuple(others))

    def _readings(self, paths: Sequence[str], build: Build) -> list[Reading]:
        units = []
        for path in paths:
            try:
                units.append(Unit(path, self._readers[path].read(build)))
            except RecursionError as error:
                raise CannotCheck(f"{path} is nested too deeply to read; use a pin file") from error
        aliases = (build.target, *(alias for unit in units for alias in unit.facts.aliases))
        symbols = Symbols(units, build, self._names.history, self._types.setdefault(aliases, {}))
        return [
            Reading(path, facts, symbols, self._names, self._enum_names, self._mentions[path])
            for path, facts in units
        ]

    def _add_pins(self, readings: list[Reading], pins: dict[Facts, tuple[Pin, ...]]) -> None:
        """Shape the files that no earlier build compiled alike."""
        pins.update({each.facts: () for each in readings if each.path in self._neighbours})
        fresh = [reading for reading in readings if reading.facts not in pins]
        numbers = {reading.path: _numbers(reading) for reading in fresh}
        self._holders |= {n: m for each in numbers.values() for n, m in each.holders.items()}
        self._with_slots |= {folders(path) for path, each in numbers.items() if each.has_slots}
        tied: dict[str, list[tuple[str, SignaturePin]]] = {}
        for reading in fresh:
            own = numbers[reading.path]
            tied[reading.path] = [*tied_signatures(reading, self._holders | own.holders, own.sites)]
        tied_names = {name for found in tied.values() for name, _ in found}
        anywhere = {
            m for each in numbers.values() for m in (*each.holders.values(), *each.sites.values())
        }
        for reading in fresh:
            own = numbers[reading.path]
            is_near = own.has_slots or folders(reading.path) in self._with_slots
            claimed = {pin.place for pin in own.pins}
            rest = [
                each
                for each in reading.facts.constants
                if each.place not in claimed and each.name not in own.holders
            ]
            found = [*own.pins, *enum_pins(rest, reading, is_near, bool(self._with_slots))]
            found += [pin for _, pin in tied[reading.path]]
            members = {*own.holders.values(), *own.sites.values()}
            structs = [pin for pin in own.pins if isinstance(pin, StructPin)]
            members |= {(pin.name, field.name) for pin in structs for field in pin.fields}
            found += named_signatures(
                reading,
                members or (anywhere if is_near and reading.mentions_ort else set()),
                tied_names,
            )
            pins[reading.facts] = (*found, *unparsed_pins(reading, bool(found)))


def _numbers(reading: Reading) -> _Numbers:
    pins: list[Pin] = []
    for record in reading.facts.records:
        if struct := struct_named(record, reading):
            pins += struct_pins(record, struct, reading)
        else:
            pins += mirror_pins(record, reading)
    holders = {
        entry.spelled: (pin.table, entry.member)
        for pin in pins
        if isinstance(pin, MirrorPin)
        for entry in pin.entries
        if entry.member
    }
    constants = [each for each in reading.facts.constants if not exact_enumerator(each, reading)]
    by_place = {each.place[:4]: each.name for each in constants}
    for pin in constant_pins(constants, reading):
        pins.append(pin)
        if isinstance(pin, SlotPin) and (name := by_place.get(pin.place[:4])):
            holders[name] = pin.table, pin.name
    sites = {}
    found = list(site_pins(reading))
    resolved = {pin.place for pin, _ in found if isinstance(pin, SlotPin)}
    for site, call in found:
        if isinstance(site, SlotPin):
            sites[call] = site.table, site.name
        if isinstance(site, SlotPin) or site.place not in resolved:
            pins.append(site)
    return _Numbers(pins, holders, sites)


def _version(
    path: str, stated: list[Statement], with_slots: set[str], build: Build, newest: Build
) -> VersionPin | None:
    """Where no source states a version, the feature that selects one does."""
    if requested := requested_version(path, stated, with_slots):
        return requested
    selected = min(build.version, max(newest.versions, default=0))
    return VersionPin(selected, Place(path)) if selected else None


def _lowest(binding: Binding) -> int:
    return binding.requested.version if binding.requested else 0
