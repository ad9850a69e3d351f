"""`ortgate show`: one declaration as a release has it, and what each release did to it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import chain, pairwise
from typing import Any, NamedTuple

from ortgate import targets
from ortgate.abi import ctype, specs
from ortgate.abi.extras.deprecations import deprecations
from ortgate.abi.extras.options import options
from ortgate.abi.history import History, names_in
from ortgate.abi.index import version_numbers
from ortgate.abi.model import Abi, Release
from ortgate.abi.record import MAIN_TABLE
from ortgate.abi.usage import Usage
from ortgate.checks.diff.change import Change, listed
from ortgate.checks.diff.declarations import Comparison, kinds
from ortgate.commands.show.options import option_entries
from ortgate.errors import CannotCheck
from ortgate.project import Project
from ortgate.report.rules import diff as rules
from ortgate.report.wording import spans

Match = dict[str, Any]
"""One match, as the JSON report has it."""


class Subject(NamedTuple):
    owner: str
    name: str = ""
    """A member or an enumerator; empty for the owner itself."""


def show(*queries: str, release: str | None = None, target_name: str = "host") -> list[Match]:
    """Describe all that each name, slot or key stands for, by default where it last appears."""
    project = Project()
    wanted = specs.one_release(release, project.index.releases) if release else None
    target = targets.named(target_name)

    @cache
    def timeline(providers: bool) -> _Timeline:
        return _Timeline(project.history(target, providers=providers), wanted)

    return [match for query in queries for match in _matches(query, timeline, wanted)]


def _matches(
    query: str, timeline: "Callable[[bool], _Timeline]", wanted: str | None
) -> list[Match]:
    """The providers' headers are loaded only for what the main ones lack."""
    table, _, last = query.rpartition(".")
    if version_numbers(query):
        raise CannotCheck(f"{query} is a release; try `ortgate show OrtApi --release {query}`")
    if last.isascii() and last.isdigit() and len(last) < 10:
        is_providers = bool(table) and not timeline(False).declares(table)
        return [timeline(is_providers).slot_entry(table or MAIN_TABLE, int(last))]
    if timeline(False).declares(query):
        return timeline(False).entries(query)
    keys = option_entries(query, timeline(False).names)
    if keys and wanted in options()[keys[0]["subject"]].lacking:
        raise CannotCheck(f"{query} is not in {wanted}; it is in {keys[0]['span']}")
    return keys or timeline(True).entries(query)


class _Timeline:
    def __init__(self, history: History, wanted: str | None) -> None:
        self._history, self._releases = history, history.releases
        self.names = history.names
        self._wanted = wanted
        self._kinds = {abi: kinds(abi) for abi in history.groups}

    @cached_property
    def _subjects(self) -> Mapping[str, list[Subject]]:
        """All that each name ever stood for. A member also goes by `Owner.name`."""
        found: dict[str, list[Subject]] = {}
        members: dict[str, dict[str, object]] = {}
        for abi, owners in self._kinds.items():
            for owner in owners:
                members.setdefault(owner, {}).update(names_in(abi, owner))
        for owner, names in members.items():
            found.setdefault(owner, []).append(Subject(owner))
            for name in names:
                found.setdefault(name, []).append(Subject(owner, name))
                found[f"{owner}.{name}"] = [Subject(owner, name)]
        return found

    def declares(self, query: str) -> bool:
        return query in self._subjects

    def entries(self, query: str) -> list[Match]:
        if query not in self._subjects:
            known = [name for name in self._subjects if ("." in name) == ("." in query)]
            known += options()
            raise CannotCheck(f"no recorded release declares {query}{_advice(query, known)}")
        having = {subject: self._having(subject) for subject in self._subjects[query]}
        shown = {subject: self._choose(releases) for subject, releases in having.items()}
        if not any(shown.values()):
            raise self._absent(query, [*chain(*having.values())])
        return [self._entry(subject, release) for subject, release in shown.items() if release]

    def slot_entry(self, table: str, slot: int) -> Match:
        tables = sorted({name for abi in self._kinds for name in abi.tables})
        if table not in tables:
            raise CannotCheck(f"{table} is not a table; use one of {', '.join(tables)}")
        holders = {
            release: [*release.abi.structs[table].ctypes][slot]
            for release in self._releases
            if slot < release.abi.slot_count(table)
        }
        if not holders:
            last = max(abi.slot_count(table) for abi in self._kinds) - 1
            raise CannotCheck(f"no recorded release has slot {slot}: {table} ends at slot {last}")
        shown = self._choose([*holders])
        if shown is None:
            raise self._absent(f"slot {slot} of {table}", [*holders])
        held: dict[str, list[str]] = {}
        for release, name in holders.items():
            if table not in release.abi.borrowed:
                held.setdefault(name, []).append(release.name)
        occupants = [
            {"name": name, "releases": names, "span": spans(names, self.names)}
            for name, names in held.items()
        ]
        return self._entry(Subject(table, holders[shown]), shown) | {"occupants": occupants}

    def _having(self, subject: Subject) -> list[Release]:
        owner, name = subject
        return [
            release
            for release in self._releases
            if (name in names_in(release.abi, owner) if name else owner in self._kinds[release.abi])
        ]

    def _choose(self, having: list[Release]) -> Release | None:
        fitting = [release for release in having if self._wanted in (None, release.name)]
        return fitting[-1] if fitting else None

    def _absent(self, what: str, having: list[Release]) -> CannotCheck:
        where = spans((release.name for release in having), self.names)
        return CannotCheck(f"{what} is not in {self._wanted}; it is in {where}")

    def _entry(self, subject: Subject, release: Release) -> Match:
        owner, abi = subject.owner, release.abi
        having = self._having(subject)
        recorded = [other for other in having if owner not in other.abi.borrowed]
        facts = _member(abi, *subject) if subject.name else _whole(abi, owner, self._kinds[abi])
        return {
            **facts,
            **_usage(self._history, abi, subject),
            "release": release.name,
            "stand_in": abi.borrowed.get(owner),
            "first_release": recorded[0].name,
            "first_api_version": recorded[0].api_version,
            "last_release": None if having[-1] is self._releases[-1] else having[-1].name,
            "changes": [
                {
                    "release": name,
                    "rule": change.rule.id,
                    "severity": change.severity,
                    "subject": change.subject,
                    "message": change.message,
                    "old": change.old,
                    "new": change.new,
                }
                for name, change in self._changes(subject, recorded[0])
            ],
        }

    def _changes(self, subject: Subject, first: Release) -> Iterator[tuple[str, Change]]:
        owner, name = subject
        recorded = [release for release in self._releases if owner not in release.abi.borrowed]
        for old, new in pairwise(recorded):
            if old.abi is new.abi or owner not in self._kinds[old.abi]:
                continue
            for change in Comparison(old.abi, new.abi).changes_of(owner):
                is_its_arrival = new is first and change.rule is rules.ADDED
                if not name or (change.touches(name) and not is_its_arrival):
                    yield new.name, _with_move(change, subject, old.abi, new.abi)


def _usage(history: History, abi: Abi, subject: Subject) -> Match:
    """What the declaration of a function does not say."""
    owner, name = subject
    is_slot = bool(name) and owner in abi.tables
    spelled = abi.structs[owner].ctypes[name] if is_slot else abi.functions.get(owner, "")
    if not (function := spelled and abi.prototype(spelled)):
        return {}
    usage = Usage(history, can_call=lambda table, member: member in names_in(abi, table))
    deprecation = deprecations().get(name or owner)
    return {
        "ownership": usage.sentences(owner if is_slot else "", name or owner, function),
        "deprecated": deprecation and deprecation._asdict(),
    }


def _with_move(change: Change, subject: Subject, old: Abi, new: Abi) -> Change:
    """Say first where a member went that another's change displaced."""
    if subject.name not in change.displaced or subject.name not in names_in(new, subject.owner):
        return change
    before, after = (_member(abi, *subject) for abi in (old, new))
    unit = next(key for key in ("slot", "offset", "value") if key in before)
    message = f"{unit} {before[unit]} became {after[unit]}: {change.message}"
    return change._replace(message=message, old=before[unit], new=after[unit])


def _member(abi: Abi, owner: str, name: str) -> Match:
    if owner in abi.enums:
        value = abi.enumerators[name]
        facts = {"kind": "enumerator", "declaration": f"{name} = {value}", "value": value}
        return {"subject": name, "owner": owner, "name": name, **facts}
    member = abi.structs[owner].member(name)
    return {
        "subject": f"{owner}.{name}",
        "owner": owner,
        "name": name,
        "kind": "slot" if owner in abi.tables else "field",
        "declaration": ctype.declare(member.ctype, name),
        **({"slot": abi.slot(member)} if owner in abi.tables else {}),
        "offset": member.offset,
        "size": abi.scalar(member.ctype).size,
    }


def _whole(abi: Abi, name: str, kind_of: Mapping[str, str]) -> Match:
    entry: Match = {"subject": name, "name": name, "kind": kind_of[name]}
    if name in abi.functions:
        return entry | {"declaration": ctype.declare_function(abi.functions[name], name)}
    if name in abi.typedefs:
        return entry | {"declaration": f"typedef {ctype.declare(abi.typedefs[name], name)}"}
    entry["declaration"] = f"{'enum' if name in abi.enums else 'struct'} {name}"
    if name in abi.structs:
        entry["size"] = abi.structs[name].size
    return entry | {"members": [_member(abi, name, member) for member in names_in(abi, name)]}


def _advice(query: str, known: Sequence[str]) -> str:
    from difflib import get_close_matches

    wanted = query[:200].lower()
    by_lower_case = {name.lower(): name for name in known}
    containing = sorted((name for name in by_lower_case if wanted in name), key=len)
    close = dict.fromkeys([*containing[:3], *get_close_matches(wanted, by_lower_case, cutoff=0.7)])
    if not wanted or not close:
        return "; give a name as the header spells it, or a slot number"
    return f"; did you mean {listed([by_lower_case[name] for name in close][:4], joint='or')}?"
