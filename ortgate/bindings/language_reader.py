"""From the files of one language to their bindings: lower, follow, and account for each build."""

import re
from collections.abc import Iterator, Mapping, Sequence, Set

from ortgate.abi.record import MAIN_TABLE
from ortgate.bindings.builds import NEWEST, Build, every_build, versions_in
from ortgate.bindings.enum_names import EnumVocabulary
from ortgate.bindings.flow.events import Constant, EntryCalled, Fields, Request
from ortgate.bindings.flow.follow import Flow
from ortgate.bindings.flow.namespaces import Program
from ortgate.bindings.flow.relevance import Relevance
from ortgate.bindings.flow.values import NamedEntry, Read, Table, of_kind
from ortgate.bindings.languages import lowered
from ortgate.bindings.ledger.account import Ledger, account, cross_checked, is_mirrored, is_numbered
from ortgate.bindings.ledger.build_facts import BuildFacts, Events
from ortgate.bindings.ledger.rows import Rows
from ortgate.bindings.ledger.versions import StatedVersion
from ortgate.bindings.names import ENTRY_POINT, ENTRY_TABLE, Vocabulary, words
from ortgate.bindings.nodes import Module, Unit
from ortgate.bindings.pins import (
    Binding,
    MirrorPin,
    Pin,
    SignaturePin,
    SlotPin,
    StructPin,
    UnreadPin,
    UnresolvedPin,
    VersionPin,
)
from ortgate.bindings.search.files import LanguageFiles, uses
from ortgate.bindings.sniffing import includes_real_header
from ortgate.errors import CannotCheck
from ortgate.place import Place
from ortgate.progress import tracked, working
from ortgate.targets import Target

# A round may show that other files are needed, or that a function is an accessor.
_MAX_ROUNDS = 6


class LanguageReader:
    """Reads the seeds of one language, and then whatever other files their pins need."""

    def __init__(
        self, language: str, files: LanguageFiles, names: Vocabulary, accessors: Mapping[str, Unit]
    ) -> None:
        self._language, self._files, self._names = language, files, names
        self._accessors = accessors
        self._enum_names = EnumVocabulary(names.history)
        self._relevance = Relevance(names)
        self._modules: list[Module] = []
        self._starts: dict[Module, Sequence[int] | None] = {}
        self._marked: set[str] = set()
        self.stated: list[StatedVersion] = []
        self.unfollowed: Place | None = None
        """Where the table is taken from GetApi, if no use of any slot was found."""

    def bindings(
        self, target: Target, override: int | None, elsewhere: Sequence[StatedVersion]
    ) -> Iterator[Binding]:
        try:
            yield from self._bindings(target, override, elsewhere)
        except RecursionError as error:
            deepest = max(self._files.seeds, key=lambda path: len(self._files.seeds[path]))
            raise CannotCheck(f"{deepest} is nested too deeply to read; use a pin file") from error

    def _bindings(
        self, target: Target, override: int | None, elsewhere: Sequence[StatedVersion]
    ) -> Iterator[Binding]:
        self._starts = dict.fromkeys(self._add(self._files.seeds))
        for rounds in range(1, _MAX_ROUNDS + 1):
            flow = Flow(
                Program(self._modules), self._names, self._relevance, self._accessors, self._marked
            )
            inside = {each for each in self._modules if self._files.is_inside(each.path)}
            with working("Following values"):
                events = Events(flow.follow(self._starts), inside, flow)
            rows = Rows(events, self._names)
            if rounds < _MAX_ROUNDS and (marked := rows.marked_accessors() - self._marked):
                self._marked |= marked
                continue
            builds = every_build(target)
            ledgers: list[tuple[BuildFacts, Ledger]] = []
            for build in builds:
                facts = BuildFacts(events, build, self._names, self._enum_names)
                facts.override = override
                with working(f"Listing the pins of build {len(ledgers) + 1}"):
                    ledgers.append((facts, account(facts, rows, elsewhere)))
                if (
                    len(ledgers) == 1
                    and rounds < _MAX_ROUNDS
                    and self._read_needed_files(flow, *ledgers[0])
                ):
                    break
            else:
                break
        self.stated = ledgers[0][1].stated
        everything = [pin for _, ledger in ledgers for pin in ledger.pins]
        ledgers[0][1].pins.extend(cross_checked(ledgers[0][0], everything))
        self.unfollowed = self._unfollowed(events, everything)
        yield from _by_file(ledgers, target, {each.path for each in events.modules})

    def _add(self, files: Mapping[str, bytes]) -> list[Module]:
        listed = tracked(list(files.items()), "Reading")
        modules = [lowered(self._language, path, data) for path, data in listed]
        self._modules += modules
        return modules

    def _read_needed_files(self, flow: Flow, facts: BuildFacts, ledger: Ledger) -> bool:
        """Read the files that declare what the pins lack, and those that use the table."""
        has_slots = any(isinstance(each, (SlotPin, UnreadPin)) for each in ledger.pins)
        if not (has_slots or facts.wanted or self._unfollowed(facts.events, ledger.pins)):
            return False
        before = len(self._modules)
        if not any(each.is_request for each in ledger.stated):
            self._starts |= dict.fromkeys(self._add(self._files.versions()))
        by_number, by_name = _table_users(flow, facts, ledger)
        lacking = _with_what_they_need(facts.wanted | flow.unresolved, facts.events)
        if any(map(is_numbered, ledger.pins)):
            lacking |= flow.borrowed_names - {each.name for each in ledger.slot_labels}
        for module in self._add(self._files.using(by_name, by_number)):
            found = re.finditer(uses(by_name, by_number).encode(), module.source.data)
            self._starts[module] = [each.start() for each in found]
        self._add(self._files.declaring(lacking))
        if not is_mirrored(ledger.pins):
            self._add(self._files.declaring(flow.table_takers, is_near=True))
        return len(self._modules) > before

    def _unfollowed(self, events: Events, pins: Sequence[Pin]) -> Place | None:
        """Where the binding calls GetApi, if no use of the table was found.

        That is no fault if it uses upstream's header, or a table from another package.
        """
        if any(
            isinstance(e, (SlotPin, UnresolvedPin)) and e.table not in (None, ENTRY_TABLE)
            for e in pins
        ):
            return None
        if any(includes_real_header(each.source.written) for each in self._modules):
            return None
        calls = [each for each in events.of(EntryCalled) if each.site.module in events.modules]
        is_declared = any(each.name == MAIN_TABLE for each in events.of(Fields))
        if not is_declared and any(
            isinstance(e.entry, NamedEntry) and e.entry.table == MAIN_TABLE for e in calls
        ):
            return None
        for _, site, _, is_certain in events.of(Request):
            is_orts = is_certain or is_declared or ENTRY_POINT.encode() in site.module.source.data
            if is_orts and site.module in events.modules:
                return site.place
        return None


def _with_what_they_need(names: Set[str], events: Events) -> set[str]:
    """A constant that was found may itself be defined by one in a file that is yet unread."""
    needs = {(each.label.name, each.needs) for each in events.of(Constant) if each.needs}
    found = set(names)
    while more := {needed for name, needed in needs if name in found} - found:
        found |= more
    return found


def _table_users(flow: Flow, facts: BuildFacts, ledger: Ledger) -> tuple[set[str], set[str]]:
    """The names by which another file could read the table: by number, and by name."""
    slots = [
        each for each in ledger.pins if isinstance(each, SlotPin) and each.table != ENTRY_TABLE
    ]
    by_number, by_name = set(flow.accessors), set[str]()
    has_reads = any(each.table for each in facts.events.of(Read))
    if slots or has_reads:
        by_number |= {each.name for each in flow.reading_helpers}
        by_number |= {each.partition("(")[0] for each in flow.marked}
    by_name |= {each.name for each in ledger.slot_labels}
    typed = {each.name for each in ledger.pins if isinstance(each, SignaturePin)}
    wanted = {
        entry.member: entry.spelled
        for pin in ledger.pins
        if isinstance(pin, MirrorPin) and pin.table != ENTRY_TABLE
        for entry in pin.entries
        if entry.member and (entry.member not in typed or _is_newer(facts, pin, entry.member))
    }
    by_name |= set(wanted.values())
    for name, values in flow.tasks.variables():
        if has_reads and of_kind(values, Table):
            by_number.add(name)
        if len(values) == 1 and isinstance(values[0], NamedEntry) and values[0].name in wanted:
            by_name.add(name)
    # One plain word, such as Run, is in every other file.
    return by_number - {""}, {each for each in by_name if len(words(each)) > 1}


def _is_newer(facts: BuildFacts, pin: MirrorPin, member: str) -> bool:
    requested = facts.versions.get(pin.place.path)
    version = facts.override or (requested.version if requested else NEWEST)
    return facts.history.needed_for(pin.table, member) > version


def _by_file(
    ledgers: Sequence[tuple[BuildFacts, Ledger]], target: Target, paths: Set[str]
) -> Iterator[Binding]:
    """One binding per file and target. Those for other targets hold only the pins that differ."""
    variants: dict[tuple[str, Target], dict[object, Binding]] = {}
    covered: set[object] = set()
    selectable = versions_in(guard for facts, _ in ledgers for guard in facts.build.asked)
    for facts, ledger in sorted(ledgers, key=lambda each: each[0].build.target != target):
        build, by_path = facts.build, dict[str, list[Pin]]()
        for pin in ledger.pins:
            if pin.place.path in paths and (
                build.target == target or _identity(pin) not in covered
            ):
                by_path.setdefault(pin.place.path, []).append(pin)
        if build.target == target:
            covered.update(map(_identity, ledger.pins))
        for path, pins in by_path.items():
            requested = facts.versions[path] or _selected(build, selectable, path)
            # The request may be behind an option that this build lacks.
            requested = requested or ledgers[0][0].versions[path]
            binding = Binding(
                path, requested, tuple(pins), None if build.target == target else build.target
            )
            known = variants.setdefault((path, build.target), {})
            known[binding.pins] = min(known.get(binding.pins, binding), binding, key=_version)
    for known in variants.values():
        first, *others = known.values()
        yield first._replace(other_builds=tuple(others))


def _identity(pin: Pin) -> object:
    """A key that is equal for one pin on all targets, though its byte offset differs."""
    if isinstance(pin, SlotPin) and not pin.is_mirrored:
        return pin.table, pin.name, pin.place.path, pin.place.line, pin.place.span
    return (pin.name, pin.place) if isinstance(pin, StructPin) else pin


def _selected(build: Build, selectable: Set[int], path: str) -> VersionPin | None:
    """Where no source states a version, the feature that selects one does."""
    version = max((each for each in selectable if each <= build.version), default=0)
    return VersionPin(version, Place(path)) if version else None


def _version(binding: Binding) -> int:
    return binding.requested.version if binding.requested else NEWEST
