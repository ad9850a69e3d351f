"""From the files of one language to their bindings: lower, follow, and account for each build."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set

from ortgate.abi.record import MAIN_TABLE
from ortgate.bindings.builds import NEWEST, Build, every_build, versions_in
from ortgate.bindings.enum_names import EnumVocabulary
from ortgate.bindings.flow.events import EntryCalled, Fields, Request
from ortgate.bindings.flow.follow import Follower, Part
from ortgate.bindings.flow.values import NamedEntry, of_kind
from ortgate.bindings.grouping import grouped
from ortgate.bindings.languages import language_of, lowered
from ortgate.bindings.ledger import obligations
from ortgate.bindings.ledger.account import Ledger, account, cross_checked
from ortgate.bindings.ledger.build_facts import BuildFacts, Events
from ortgate.bindings.ledger.discharge import Discharge, limits_reached
from ortgate.bindings.ledger.rows import Rows
from ortgate.bindings.names import ENTRY_POINT, ENTRY_TABLE, GET_API, Vocabulary
from ortgate.bindings.nodes import Function, Module, Unit
from ortgate.bindings.pins import (
    Binding,
    Pin,
    SlotPin,
    StructPin,
    UnreadPin,
    UnresolvedPin,
    VersionPin,
)
from ortgate.bindings.search.related import LanguageFiles
from ortgate.bindings.tokens.lexers import MAX_BYTES, absent_grammar
from ortgate.errors import CannotCheck
from ortgate.place import Place
from ortgate.progress import tracked, working
from ortgate.targets import Target

Ledgers = list[tuple[BuildFacts, Ledger]]


class LanguageReader:
    """Reads the seeds of one language, and then whatever other files their pins lead to."""

    def __init__(
        self, language: str, files: LanguageFiles, names: Vocabulary, accessors: Mapping[str, Unit]
    ) -> None:
        self._language, self._files, self._names = language, files, names
        self._enum_names = EnumVocabulary(names.history)
        self._follower = Follower(names, accessors)
        self._modules: list[Module] = []
        self._is_raw = False
        """The table is used without upstream's header, so any raw call may be one of ORT's."""
        self.stated: list[VersionPin] = []
        self.unfollowed: Place | None = None
        """Where the table is taken from GetApi, if no use of any slot was found."""

    def bindings(
        self, target: Target, override: int | None, elsewhere: Sequence[VersionPin]
    ) -> Iterator[Binding]:
        try:
            self._add(self._files.seeds)
            self._follower.start(self._may_pin)
            while not (ledgers := self._ledgers(target, override, elsewhere)):
                pass
            facts, first = ledgers[0]
            everything = [pin for _, ledger in ledgers for pin in ledger.pins]
            self.stated, self.unfollowed = first.stated, self._unfollowed(facts.events, everything)
            first.pins.extend(cross_checked(facts, everything))
            first.pins.extend(self._undischarged(facts.events, everything, ledgers))
            first.pins.extend(limits_reached(facts.events))
            first.pins.extend(self._beyond_tokens(everything))
            yield from _by_file(ledgers, target, {module.path for module in facts.events.modules})
        except RecursionError as error:
            deepest = max(self._files.seeds, key=lambda path: len(self._files.seeds[path]))
            raise CannotCheck(f"{deepest} is nested too deeply to read; use a pin file") from error

    def _ledgers(
        self, target: Target, override: int | None, elsewhere: Sequence[VersionPin]
    ) -> Ledgers:
        """The ledger of each build, or none if this round has led to more that must be followed.

        Each round adds a file, a function or an accessor, so the rounds end.
        """
        follower = self._follower
        with working("Following values"):
            found = follower.events()
        if self._is_raw and self._search(follower.carriers(), follower.needs()):
            return []
        inside = [module for module in self._modules if self._files.is_inside(module.path)]
        events = Events(found, inside, follower)
        rows = Rows(events, self._names)
        if marked := rows.marked_accessors() - follower.flow.marked:
            follower.mark(marked)
            return []
        ledgers: Ledgers = []
        for build in every_build(target):
            facts = BuildFacts(events, build, self._names, self._enum_names)
            facts.override = override
            with working(f"Listing the pins of build {len(ledgers) + 1}"):
                ledgers.append((facts, account(facts, rows, elsewhere)))
            if self._search_for_pins(*ledgers[-1]):
                return []
        return ledgers

    def _search_for_pins(self, facts: BuildFacts, ledger: Ledger) -> bool:
        """Search for what the pins lack and, once there are slots, for all that may use them."""
        # A member of an enum or a class comes with its name: `Slot.Run`.
        labels = ledger.slot_labels
        mentioned = [".".join((*label.block.titles[:1], label.name)) for label in labels]
        wanted, found = facts.wanted | self._follower.flow.unread_enumerators, False
        has_slots = any(_is_slot(pin) for pin in ledger.pins)
        if not self._is_raw and (has_slots or self._unfollowed(facts.events, ledger.pins)):
            self._is_raw = True
            mentioned += [GET_API, *self._names.tables, *self._names.exports]
            mentioned += self._follower.carriers()
            wanted |= self._follower.needs()
        if self._is_raw and not any(request.is_certain for request in facts.events.of(Request)):
            found = self._add(neighbours := self._files.versions())
            self._follower.start(lambda part: part.namespace.module.path in neighbours)
        return self._search(mentioned, wanted) or found

    def _search(self, mentioned: Iterable[str], declared: Iterable[str]) -> bool:
        """Read more files and start more functions. Say whether there were any."""
        files, aliases = self._files, self._follower.flow.program.aliases
        before, raw_call = files.sought, self._modules[0].raw_call if self._is_raw else ""
        # After `from core import bind as native`, each name leads to the other.
        names, wanted = set(mentioned), set(declared)
        bare = {name.rpartition(".")[2] for name in names}
        while more := {alias for alias in aliases.keys() - names if bare & aliases[alias]}:
            names, bare = names | more, bare | more
        wanted.update(*[aliases.get(name, ()) for name in wanted])
        has_files = self._add(files.mentioning(names, raw_call) | files.declaring(wanted))
        return files.sought != before and (self._follower.start(self._is_wanted) or has_files)

    def _is_wanted(self, part: Part) -> bool:
        # Two kinds cannot be judged by their text: a function that the language supplies, such as a
        # record's constructor, and an enum's method, such as `code() => index + 1`.
        if not part.text or part.namespace.enum:
            return True
        name = part.node.name if isinstance(part.node, Function) else ""
        file = part.namespace.module.source.written
        variables = self._follower.flow.program.variable_names
        return self._files.is_wanted(name, part.text, file, variables)

    def _may_pin(self, part: Part) -> bool:
        """In a seed, every statement may, and each function that has a name of upstream's."""
        if not isinstance(part.node, Function) or self._names.suggests_a_pin(part.node.name):
            return True
        return self._files.may_pin(part.namespace.module.path, part.text) or self._is_wanted(part)

    def _add(self, files: Mapping[str, bytes]) -> bool:
        for path, data in tracked(list(files.items()), "Reading"):
            self._modules.append(self._lowered(path, data))
            self._follower.add(self._modules[-1])
        return bool(files)

    def _lowered(self, path: str, data: bytes) -> Module:
        if language_of(path):
            return lowered(self._language, path, data)
        from ortgate.bindings.tokens import statements

        return statements.lowered(path, data, self._names)

    def _undischarged(
        self, events: Events, pins: Sequence[Pin], ledgers: Ledgers
    ) -> Iterator[UnreadPin]:
        if not self._is_raw:
            return
        flow, unread = events.flow, {id(part.node) for part in self._follower.waiting}
        unread |= self._follower.idle_macros()
        called = {helper.name for helper in flow.helpers} - {""}
        listed = obligations.listed(events.modules, unread, called, flow.overruled)
        accounted = {key for _, ledger in ledgers for key in ledger.accounted}
        yield from Discharge(events, pins, accounted).left(listed)

    def _beyond_tokens(self, pins: Sequence[Pin]) -> Iterator[UnreadPin]:
        """What tokens cannot show is admitted for each file that pins anything."""
        for path in (module.path for module in self._modules if module.is_from_tokens):
            places = [pin.place._replace(span=None) for pin in pins if pin.place.path == path]
            if len(self._files.seeds[path]) > MAX_BYTES:
                reason = f"in this language only files of up to {MAX_BYTES >> 20} MiB are read"
                step = "move its pins to a smaller file or a pin file, and exclude it"
                yield UnreadPin(path, reason, Place(path), step, "read")
            elif places:
                reason = "in this language signatures, layouts and computed reads are not read"
                step = "state them in a pin file"
                if grammar := absent_grammar(path):
                    reason = f"{grammar} is not installed, so only slots and enums are read"
                    step = f"install {grammar}, or {step}"
                subject = f"the signatures and layouts of {path}"
                first = min(places, key=lambda place: place.line)
                yield UnreadPin(subject, reason, first, step, "signature", bool(grammar))

    def _unfollowed(self, events: Events, pins: Sequence[Pin]) -> Place | None:
        """Where the binding calls GetApi, if no use of the table was found.

        That is no fault if it uses upstream's header, or a table from another package.
        """
        tables = {pin.table for pin in pins if isinstance(pin, (SlotPin, UnresolvedPin))}
        if tables - {None, ENTRY_TABLE}:
            return None
        # Swift's `import onnxruntime` brings upstream's header. Tokens show only `api.Run(...)`.
        uses_members = not events.flow.used_fields.isdisjoint(self._names.tables[MAIN_TABLE])
        if events.flow.has_real_header or (self._modules[0].is_from_tokens and uses_members):
            return None
        calls = (call for call in events.of(EntryCalled) if call.site.module in events.modules)
        by_name = of_kind((call.entry for call in calls), NamedEntry)
        is_declared = any(record.name == MAIN_TABLE for record in events.of(Fields))
        if not is_declared and any(entry.table == MAIN_TABLE for entry in by_name):
            return None
        for _, site, _, is_certain in events.of(Request):
            is_orts = is_certain or is_declared or ENTRY_POINT.encode() in site.module.source.data
            if is_orts and site.module in events.modules:
                return site.place
        return None


def _is_slot(pin: Pin) -> bool:
    if isinstance(pin, UnreadPin):
        return pin.kind == "read" or (pin.kind == "field" and pin.is_warned)
    return isinstance(pin, (SlotPin, UnresolvedPin)) and pin.table is not None


def _by_file(ledgers: Ledgers, target: Target, paths: Set[str]) -> Iterator[Binding]:
    """One binding per file and target. Those for other targets hold only the pins that differ."""
    variants: dict[tuple[str, Target], dict[object, Binding]] = {}
    covered: set[object] = set()
    selectable = versions_in(guard for facts, _ in ledgers for guard in facts.build.asked)
    for facts, ledger in sorted(ledgers, key=lambda pair: pair[0].build.target != target):
        build, pins = facts.build, ledger.pins
        foreign = None if build.target == target else build.target
        if foreign:
            pins = [pin for pin in pins if _identity(pin) not in covered]
        else:
            covered.update(map(_identity, pins))
        by_path = grouped((pin.place.path, pin) for pin in pins if pin.place.path in paths)
        for path, pins in by_path.items():
            requested = facts.versions[path] or _selected(build, selectable, path)
            # The request may be behind an option that this build lacks.
            requested = requested or ledgers[0][0].versions[path]
            binding = Binding(path, requested, tuple(pins), foreign)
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
    version = max((selected for selected in selectable if selected <= build.version), default=0)
    return VersionPin(version, Place(path), is_assumed=True) if version else None


def _version(binding: Binding) -> int:
    return binding.requested.version if binding.requested else NEWEST
