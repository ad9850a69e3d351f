"""Everything that differs between two ABIs, declaration by declaration."""

import re
from collections.abc import Iterator
from functools import cached_property

from ortgate.abi import ctype
from ortgate.abi.model import Abi
from ortgate.checks.diff.change import Change
from ortgate.checks.diff.enumerators import enumerator_changes
from ortgate.checks.diff.members import member_changes
from ortgate.checks.diff.types import Types
from ortgate.report.rules import diff as rules
from ortgate.report.wording import count

_WORD = re.compile(r"\w+")


def kinds(abi: Abi) -> dict[str, str]:
    """Say what each top-level name is, in the order in which reports list them."""
    found = dict.fromkeys(abi.tables, "table")
    opaque = [name for part in abi.record.values() for name in part["opaque"]]
    for kind, names in (
        ("struct", abi.structs),
        ("enum", abi.enums),
        ("function", abi.functions),
        ("typedef", abi.typedefs),
        ("opaque type", opaque),
    ):
        found |= {name: kind for name in names if name not in found}
    return found


def declared_types(abi: Abi, owner: str) -> dict[str, str]:
    """The C type of each member of a declaration; that of one without members goes by ''."""
    if owner in abi.structs:
        return dict(abi.structs[owner].ctypes)
    spelled = abi.functions.get(owner) or abi.typedefs.get(owner)
    return {"": spelled} if spelled else {}


def type_words(spelled: str) -> list[str]:
    """The names of types that a C type is built from, without those of its parameters."""
    function = ctype.prototype(spelled)
    if function is None:
        return _WORD.findall(ctype.bare(spelled))
    parts = [function.result, *(parameter.ctype for parameter in function.parameters)]
    return [word for part in parts for word in type_words(part)]


class Comparison:
    """Stand-ins count here as if they were recorded; `recorded.py` takes them out."""

    def __init__(self, old: Abi, new: Abi) -> None:
        self._old, self._new = old, new
        self._was, self._now = kinds(old), kinds(new)

    @cached_property
    def _types(self) -> Types:
        return Types(self._old, self._new, self._renames)

    def changes(self) -> list[Change]:
        return [change for owner in self._was | self._now for change in self.changes_of(owner)]

    def changes_of(self, owner: str) -> Iterator[Change]:
        old, new = self._old, self._new
        was, successor = self._was.get(owner), self._renames.get(owner, owner)
        now = self._now.get(successor)
        if successor != owner and owner not in self._now:
            text = f"the {was} {owner} is now {successor}"
            yield Change(rules.RENAMED, owner, (), text, owner, successor)
        if was is None or (was == "opaque type" and successor in new.structs):
            if now and owner not in self._renames.values():
                text = f"the {now} {owner}{_extent(new, owner)} was added"
                yield Change(rules.ADDED, owner, (), text)
        elif owner in old.structs and successor in new.structs:
            yield from member_changes(old.structs[owner], new.structs[successor], self._types)
        elif was == "enum" and (now == "enum" or old.enums[owner].keys() & new.enumerators.keys()):
            yield from enumerator_changes(owner, successor, old, new)
        elif was == now == "function" or (was == "typedef" and now not in (None, "function")):
            [before] = declared_types(old, owner).values()
            after = new.functions.get(owner) or new.typedefs.get(successor, f"struct {successor}")
            if change := self._types.change(owner, None, before, after):
                yield change
        elif was != now:
            fate = "became opaque" if now == "opaque type" else "was removed"
            text = f"the {was} {owner}{_extent(old, owner)} {fate}"
            is_source_only = was in ("typedef", "opaque type") and now is None
            yield Change(rules.DECLARATION_REMOVED, owner, (), text, is_source_only=is_source_only)

    @cached_property
    def _renames(self) -> dict[str, str]:
        """A type is renamed when it goes, and a new one of its kind has its content or its uses."""
        gone = {
            name for name, kind in self._was.items() if self._now.get(name, "typedef") == "typedef"
        }
        gone -= self._old.functions.keys() | (self._old.typedefs.keys() & self._now.keys())
        came = self._now.keys() - self._was.keys()
        renames: dict[str, str] = {}
        if gone and came:
            for old, new in self._counterparts(gone, came):
                if old in gone and new in came and self._was[old] == self._now[new]:
                    renames[old] = new
                    gone.remove(old)
                    came.remove(new)
        return renames

    def _counterparts(self, gone: set[str], came: set[str]) -> list[tuple[str, str]]:
        pairs: list[tuple[str, str]] = []
        for owner in filter(self._now.__contains__, self._was):
            before, after = declared_types(self._old, owner), declared_types(self._new, owner)
            for member, spelled in before.items():
                if after.get(member, spelled) != spelled:
                    old, new = type_words(spelled), type_words(after[member])
                    pairs += zip(old, new, strict=True) if len(old) == len(new) else []
        by_content = {_content(self._new, name): name for name in sorted(came)}
        by_content.pop((), None)
        pairs += ((name, by_content.get(_content(self._old, name), "")) for name in sorted(gone))
        return pairs


def _content(abi: Abi, name: str) -> tuple[str, ...]:
    if name in abi.typedefs:
        return (abi.typedefs[name],)
    return tuple(abi.enums.get(name) or declared_types(abi, name))


def _extent(abi: Abi, owner: str) -> str:
    if owner in abi.structs:
        return f" ({count(abi.slot_count(owner), 'slot' if owner in abi.tables else 'field')})"
    return f" ({count(len(abi.enums[owner]), 'enumerator')})" if owner in abi.enums else ""
