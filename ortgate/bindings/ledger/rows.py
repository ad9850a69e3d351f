"""Which numbers are slots. That is decided by names and by use, never by a number being right."""

from bisect import insort
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from ortgate.abi.record import MAIN_TABLE
from ortgate.bindings import comments
from ortgate.bindings.flow.events import Constant, EntryAssigned, EntryTyped, Request, TableViewed
from ortgate.bindings.flow.origins import ConstantBlock, Label, Origin
from ortgate.bindings.flow.reads import FOREIGN, PASSED_ON
from ortgate.bindings.flow.values import SEVERAL, Number, Read
from ortgate.bindings.grouping import grouped
from ortgate.bindings.ledger.build_facts import Events
from ortgate.bindings.ledger.verdicts import Rule, Verdict
from ortgate.bindings.names import (
    AFFIXES,
    ENTRY_POINT,
    FILLER_WORDS,
    ORT_WORDS,
    SLOT_WORDS,
    Vocabulary,
    Words,
    trimmed,
    words,
)
from ortgate.bindings.nodes import Module
from ortgate.bindings.pins import Kind
from ortgate.bindings.site import Site

DIRECT, NEARBY, HINT = 2, 1, 0
"""How much a name says about a read: DIRECT for `run = table[9]`, NEARBY for the variable that
takes the result of its call, and HINT for a word that merely stands near it."""

# `SLOT_COUNT` and `SLOT_SIZE` are about the table, and are no place in it.
_MEASURES = frozenset({"count", "size", "width", "stride", "bytes", "len", "length", "max"})
_TRIMMED = AFFIXES - {"type"}

Pattern = tuple[Words, Words]
"""The words before and after a member's name."""


class Clue(NamedTuple):
    """A name that stands with a number."""

    name: str
    members: Mapping[str, str]
    """What it names in full, by table."""
    core: Words
    """Its own words, which may abbreviate a member."""
    weight: int = DIRECT


class Family:
    """Numbers that are written alike: a block's `SLOT_` constants, or an accessor's reads."""

    def __init__(self, module: Module, block: ConstantBlock | None, affixes: Words = ()) -> None:
        self.module, self.block = module, block
        self.rows: list[Row] = []
        self.marks = set(affixes)
        """The words that say what its numbers are, such as `slot`, `offset` or `ort`."""
        for title in map(words, block.titles if block else ()):
            # `OrtApi` and `Slots` mark what they hold. `OrtCommand` is something of its own.
            is_plain = not trimmed(title, AFFIXES | {"table", "functions"})
            self.marks.update(title if is_plain else SLOT_WORDS.intersection(title))

    @property
    def reads(self) -> list[Read]:
        return [read for row in self.rows for read in row.reads]


class Row:
    """A constant in a block of slots, or a number that a table is read at."""

    def __init__(
        self,
        number: Number | None,
        site: Site,
        family: Family,
        clues: list[Clue],
        constant: Constant | None = None,
    ) -> None:
        self.number, self.site, self.family = number, site, family
        self.clues, self.constant = clues, constant
        self.kind: Kind = "constant" if constant else "read"
        self.reads: list[Read] = []
        self.sums: list[Row] = []
        """The reads to whose numbers it adds, as in `table[RELEASES + VALUE]`."""
        self.is_read_elsewhere = False
        """Its neighbours index one of ORT's tables, but it only indexes some other array."""
        family.rows.append(self)

    @property
    def name(self) -> str:
        if self.constant:
            return self.constant.label.name
        return next((clue.name for clue in self.clues if clue.members and clue.weight), "")

    @property
    def named(self) -> Mapping[str, str]:
        """The members that its best clue names in full."""
        return next((clue.members for clue in self.clues if clue.members and clue.weight), {})


class _Neighbour(NamedTuple):
    """A constant that names no member in full, and has the affixes of some that do."""

    label: Label
    own: Words
    affixes: Words
    positions: Sequence[int]
    """Where those others stand in the file."""
    is_reached: bool
    names: Vocabulary

    def is_marked(self) -> bool:
        title = words(self.label.block.titles[0]) if self.label.block.titles else ()
        return not FILLER_WORDS.issuperset(self.affixes) or "slots" in title

    def is_listed(self) -> bool:
        return self.label.block.kind in ("enum", "map") and len(self.positions) > 1

    def is_between(self) -> bool:
        return self.positions[0] < self.label.site.at < self.positions[-1] and len(self.own) > 1

    def is_like_a_member(self) -> bool:
        """`NUM_THREADS` is not: it is a setting, and starts unlike its setter."""
        members = self.names.candidates(self.own, MAIN_TABLE)
        return any(self.is_reached or words(member)[0] == self.own[0] for member in members)


JOINS_SLOTS = Verdict[_Neighbour](
    Rule("same-mark", "SLOT_CREATE_ENV = 3; SLOT_GO = 9", _Neighbour.is_marked),
    Rule("same-list", 'AT = {"CreateEnv": 3, "ReleaseEnv": 92, "Go": 9}', _Neighbour.is_listed),
    Rule("between-slots", "CREATE_ENV = 3; GO_ON = 9; RELEASE_ENV = 92", _Neighbour.is_between),
    Rule("like-a-member", "RELEASE_ENV = 92; GET_ERR_MSG = 1", _Neighbour.is_like_a_member),
)


class Rows:
    def __init__(self, events: Events, names: Vocabulary) -> None:
        self._events, self._names = events, names
        self._by_label: dict[tuple[Label, Origin | None], Row] = {}
        self._by_origin: dict[Origin | Site, Row] = {}
        self._families: dict[object, Family] = {}
        self._entry_names: dict[Origin, list[str]] = {}
        self._type_names: dict[Origin, set[str]] = {}
        self.read_names: dict[object, list[str]] = {}
        """By a read's key, the names that it is assigned to: `run` in `run = table[N]`."""
        self._note_names()
        self._type_uses = Counter(chain(*self._type_names.values()))
        self.views = {view.read.key for view in events.of(TableViewed)} - events.called_reads
        """The keys of reads that may only give a part of the table: `rest = table + 8`."""
        reads = list(filter(self._is_a_row, events.of(Read)))
        reads.sort(key=lambda read: read.guess not in ("", SEVERAL))
        self._reached = {label for read in reads if read.number for label in read.number.labels}
        for block, constants in events.blocks.items():
            self._add_block(block, constants)
        for read in reads:
            self._add_read(read)
        self._set_views_apart()
        self._weigh_shared_clues()
        self._note_sums()
        self.families = list(self._families.values())
        self._followed = {one for one in self.families if not all(at.accessor for at in one.reads)}
        """The families that are read from a table which the flow has followed."""
        for read in events.of(Read):
            if not read.table.name and read.number and (shared := self._row_of(read.number)):
                shared.is_read_elsewhere = shared.family in self._followed

    def _note_names(self) -> None:
        """The names that each number's entry is assigned to, and those of its types."""
        for read, name in self._events.of(EntryAssigned):
            if read.number and read.guess != SEVERAL:
                self.read_names.setdefault(read.key, []).append(name)
                self._entry_names.setdefault(read.number.origin, []).append(name)
        for subject, signature, *_ in self._events.of(EntryTyped):
            number = subject.number if type(subject) is Read else subject
            is_one_of_several = type(subject) is Read and subject.guess == SEVERAL
            if signature.name and isinstance(number, Number) and not is_one_of_several:
                self._type_names.setdefault(number.origin, set()).add(signature.name)

    def _set_views_apart(self) -> None:
        """A read that only starts a part of the table counts only if the row has no other."""
        for row in (row for family in self._families.values() for row in family.rows):
            if entries := [read for read in row.reads if read.key not in self.views]:
                row.reads = entries
            elif not row.constant:
                # `releases = table + 92` is no short form of ReleaseSession.
                row.clues = [clue for clue in row.clues if clue.members]

    def _is_a_row(self, read: Read) -> bool:
        """Not `view(table, 300)` or the `table[i]` of a copy, whose numbers are no slots."""
        if not read.table.name or self._events.is_closed(read.table.parameter_of):
            return False
        if read.guess.startswith(PASSED_ON):
            is_called = read.key in self._events.called_reads
            return read.key not in self.views if read.number else is_called
        is_open = read.number is None or read.number.origin.is_implied
        return not (read.key in self.views and is_open and not read.helper)

    def _note_sums(self) -> None:
        constants = {origin: row for (_, origin), row in self._by_label.items()}
        for origin, row in self._by_origin.items():
            terms = list(origin.inputs) if isinstance(origin, Origin) else []
            for term in terms:
                if term in constants:
                    constants[term].sums.append(row)
                else:
                    terms += term.inputs.difference(terms)

    def _add_block(self, block: ConstantBlock, constants: Sequence[Constant]) -> None:
        named = self._named_in_full(block, constants)
        places = grouped((pattern, one.label.site.at) for one, (pattern, _) in named.items())
        longest_first = dict(sorted(places.items(), key=lambda pair: -sum(map(len, pair[0]))))
        # A constant that lies between two slots of one pattern is taken for a slot too.
        for constant in constants if places else ():
            if constant not in named and (found := self._sibling(constant.label, longest_first)):
                insort(places.get(found[0], []), constant.label.site.at)
        for constant in constants:
            label, number = constant.label, constant.number
            found = named.get(constant) or self._sibling(label, longest_first)
            if found and not self._passes_on(number, found[1]):
                (prefix, suffix), clue = found
                family = Family(block.site.module, block, prefix + suffix)
                family = self._families.setdefault((block, prefix, suffix), family)
                row = Row(number, label.site, family, [clue], constant)
                self._by_label[label, number and number.origin] = row

    def _named_in_full(
        self, block: ConstantBlock, constants: Sequence[Constant]
    ) -> dict[Constant, tuple[Pattern, Clue]]:
        """Constants that name a member: `SLOT_RUN`, `kRun` beside `kCreateEnv`, or `N9  # Run`."""
        names, found = self._names, {}
        mentions = [names.mention(constant.label.name) for constant in constants]
        distinct = {((one.prefix, one.suffix), *one.members.values()) for one in mentions if one}
        uses = Counter(pattern for pattern, *_ in distinct)
        for constant, mention in zip(constants, mentions, strict=True):
            name = constant.label.name
            prefix, suffix = (mention.prefix, mention.suffix) if mention else ((), ())
            if mention and (names.affixes.issuperset(prefix + suffix) or uses[prefix, suffix] > 1):
                core = words(name)[len(prefix) : len(words(name)) - len(suffix)]
                pattern = (("ort", "slot"), ()) if name in names.mappings else (prefix, suffix)
                found[constant] = pattern, Clue(name, mention.members, core)
            elif block.kind == "function" or not constant.number or names.is_enumerator(name):
                continue
            elif label := comments.label_of(constant.label.site, names):
                found[constant] = ((), ()), Clue(label, names.members_spelled(label), words(label))
        return found

    def _sibling(
        self, label: Label, places: Mapping[Pattern, Sequence[int]]
    ) -> tuple[Pattern, Clue] | None:
        """A constant that names no member in full may still belong with those that do."""
        parts, kind, is_reached = words(label.name), label.block.kind, label in self._reached
        if not (places or is_reached or "slot" in parts) or (kind == "function" and not is_reached):
            return None
        core = trimmed(parts, _TRIMMED)
        is_about_the_table = _MEASURES.issuperset(core) or "version" in core[-1:]
        if is_about_the_table or self._names.is_enumerator(label.name):
            return None
        for (prefix, suffix), positions in places.items():
            end = len(parts) - len(suffix)
            own = trimmed(parts[len(prefix) : end], FILLER_WORDS | SLOT_WORDS)
            if own and (parts[: len(prefix)], parts[end:]) == (prefix, suffix):
                case = _Neighbour(label, own, prefix + suffix, positions, is_reached, self._names)
                if JOINS_SLOTS.decide(case).rule:
                    return (prefix, suffix), Clue(label.name, {}, own)
        if (is_reached or "slot" in parts) and self._names.candidates(core, MAIN_TABLE):
            affixes = tuple(word for word in parts if word not in core)
            return (affixes, ()), Clue(label.name, {}, core)
        return None

    def _passes_on(self, number: Number | None, clue: Clue) -> bool:
        """`run_index = SLOT_RUN` says nothing new, and `run_index = SLOT_CREATE_ENV` does."""
        labels = number.labels[:-1] if number else ()
        earlier = (self._names.mention(label.name) for label in labels)
        return any(mention and clue.members in ({}, mention.members) for mention in earlier)

    def _row_of(self, number: Number) -> Row | None:
        found = (self._by_label.get((label, number.origin)) for label in number.labels)
        return next(filter(None, found), None) or self._by_origin.get(number.origin)

    def _add_read(self, read: Read) -> None:
        number = read.number
        site = number.origin.site if number else read.site
        if (row := self._row_of(number) if number else self._by_origin.get(site)) is None:
            guess = read.guess != SEVERAL and read.guess
            key = site.module, read.table.name, read.accessor, guess, read.unit == "element"
            family = self._families.setdefault(key, Family(site.module, None))
            row = Row(number, site, family, self._clues(number) if number else [])
            self._by_origin[number.origin if number else site] = row
        elif row.constant and number and not row.reads:
            assigned_to = self._entry_names.get(number.origin, ())
            row.clues += [self._clue(name, HINT) for name in assigned_to]
        row.reads.append(read)

    def _clues(self, number: Number) -> list[Clue]:
        """All that says which member a number means, the most telling first."""
        origin, names = number.origin, self._names
        found = [(name, DIRECT) for name in self._entry_names.get(origin, ())]
        for comment in comments.beside(origin.site, origin.statement):
            label, cited = comments.label_in(comment, names), comments.cited(comment, names)
            found += [(name, DIRECT if name == label else HINT) for name in cited]
            found += [(name, HINT) for name in comments.identifiers(comment)[:2]]
        weights = {"beside": DIRECT, "target": NEARBY, "outer": HINT}
        found += [(name, weights[role]) for name, role in origin.names_around()]
        # A type that serves several slots is named after one of them at most.
        for name in sorted(self._type_names.get(origin, ())):
            found.append((name, DIRECT if self._type_uses[name] == 1 else HINT))
        found += [(label.name, HINT) for label in number.labels]
        return [clue for weighted in dict.fromkeys(found) if (clue := self._clue(*weighted)).core]

    def _clue(self, name: str, weight: int) -> Clue:
        members = self._names.members_named(name)
        core = words(next(iter(members.values()))) if members else trimmed(words(name), _TRIMMED)
        return Clue(name, members, core, weight)

    def _weigh_shared_clues(self) -> None:
        """A name that several reads of one statement or function share is only a hint for each."""
        rows = [(key, row) for key, row in self._by_origin.items() if isinstance(key, Origin)]
        in_function = Counter(origin.function for origin, _ in rows)
        # In `run = table[8:][1]`, the name is the entry's, and not that of the part.
        parts = {row for _, row in rows if all(read.key in self.views for read in row.reads)}
        uses = [
            (row, (_statement(origin, row), name))
            for origin, row in rows
            for name in {clue.name for clue in row.clues}
        ]
        by_all = Counter(use for _, use in uses)
        by_entries = Counter(use for row, use in uses if row not in parts)
        for origin, row in rows:
            sharing, statement = by_all if row in parts else by_entries, _statement(origin, row)
            row.clues = [
                clue._replace(weight=HINT) if sharing[statement, clue.name] > 1 else clue
                for clue in row.clues
            ]
            if origin.function and (clue := self._clue(origin.function_name, HINT)).core:
                is_sole = in_function[origin.function] == 1 and len(clue.core) > 1
                row.clues.append(clue._replace(weight=NEARBY if is_sole else HINT))

    def marked_accessors(self) -> set[str]:
        """The `at` of `at(SLOT_RUN)` or `create_env = at(3)`, where no table was followed to it."""
        marked: set[str] = set()
        named: dict[Module, dict[str, set[str]]] = {}
        origins = {read.number.origin for read in self._events.of(Read) if read.number}
        numbers = Counter(origin.function for origin in origins)
        # `shim_get_table()` may give ORT's table, but hardly to a binding that calls GetApi itself.
        has_request = any(request.is_certain for request in self._events.of(Request))
        for read in self._events.of(Read):
            if read.table.name or not read.number or (has_request and read.guess == FOREIGN):
                continue
            origin, value = read.number.origin, read.number.value
            if row := self._row_of(read.number):
                is_open = row.constant and row.named and not row.reads
                if is_open and row.family not in self._followed and _is_marked(row.family):
                    marked.add(read.accessor)
            elif name := self._first_name(origin, numbers[origin.function] == 1):
                member = next(iter(self._names.members_named(name).values()))
                if value in (0, 1) and member != self._names.holder(MAIN_TABLE, value):
                    continue  # `out[0]` and `count + 1` are on every other line.
                by_member = named.setdefault(origin.site.module, {})
                by_member.setdefault(member, set()).add(read.accessor)
        for module, by_member in named.items():
            is_enough = len(by_member) > 1 or ENTRY_POINT.encode() in module.source.data
            if is_enough and any(len(words(member)) > 1 for member in by_member):
                marked.update(*by_member.values())
        return marked

    def _first_name(self, origin: Origin, is_sole: bool) -> str:
        """A function names its only number, as `get createEnv => this[3]` does."""
        around = [name for name, _ in origin.names_around()]
        label = comments.label_of(origin.site, self._names, origin.statement)
        listed = (*around, label, origin.function_name * is_sole)
        # `SLOT_RUN = base + 9` computes a slot, and reads no entry.
        entries = (name for name in listed if SLOT_WORDS.isdisjoint(words(name)))
        return next(filter(self._names.members_named, entries), "")


def _statement(origin: Origin, row: Row) -> object:
    """The two numbers of `is_narrow ? 36 : 72` are in different builds, and so are not rivals."""
    return origin.site.module, origin.statement, row.number and row.number.guard


def _is_marked(family: Family) -> bool:
    is_several = len({name for row in family.rows[:9] for name in row.named.values()}) > 1
    return is_several or not family.marks.isdisjoint(SLOT_WORDS | ORT_WORDS)
