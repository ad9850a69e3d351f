"""What bindings rely on, and so which changes concern them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ortgate.abi.history import History
from ortgate.abi.model import Abi, Release
from ortgate.bindings.pins import (
    Binding,
    EnumPin,
    Pin,
    SignaturePin,
    SlotPin,
    StructPin,
    UnreadPin,
    UnresolvedPin,
)
from ortgate.checks.diff.change import Change, listed
from ortgate.checks.diff.declarations import declared_types, type_words
from ortgate.checks.diff.recorded import API_VERSION
from ortgate.place import Place
from ortgate.report.model import Finding

_ENTRY_POINT = ("OrtGetApiBase", "OrtApiBase")


class Use(NamedTuple):
    kind: str
    """The count that it adds to: slots, enums, structs, signatures or unchecked."""
    owner: str
    name: str
    """A member or an enumerator; empty for a whole struct."""
    place: Place


class Reliance:
    def __init__(
        self, bindings: Sequence[Binding], history: History, old: Release, new: Release
    ) -> None:
        self._history = history
        self._old = old.abi
        self._too_new = [
            binding.requested.place
            for binding in bindings
            if binding.requested and binding.requested.version > new.api_version
        ]
        self.uses = [use for binding in bindings for pin in binding.pins for use in self._uses(pin)]
        self._pinned: dict[str, dict[str, Use]] = {}
        for use in self.uses:
            # A pin may go by a name that either side has since changed.
            members = (history.member(side.abi, use.owner, use.name) for side in (old, new))
            for name in {use.name, *(member.name for member in members if member)}:
                self._pinned.setdefault(use.owner, {}).setdefault(name, use)
        self._reached = self._reach()
        for owner in _ENTRY_POINT:
            self._reached[owner] = Use("", owner, "", Place(bindings[0].path))

    def _uses(self, pin: Pin) -> Iterator[Use]:
        match pin:
            case SlotPin():
                yield Use("slots", pin.table, pin.name, pin.place)
            case SignaturePin():
                yield Use("signatures", pin.table, pin.name, pin.place)
            case StructPin():
                yield Use("structs", pin.name, "", pin.place)
            case EnumPin():
                yield from self._enum_uses(pin)
            case UnresolvedPin(table=str(table), slot=int(slot)) if name := _at(
                self._old, table, slot
            ):
                yield Use("slots", table, name, pin.place)
            case UnresolvedPin() | UnreadPin():
                yield Use("unchecked", "", pin.name, pin.place)

    def _enum_uses(self, pin: EnumPin) -> Iterator[Use]:
        enum = self._history.enum_of[pin.name]
        values = self._old.enums.get(enum, {})
        value = None if pin.name in values else self._history.value(self._old, pin.name)
        name = next((name for name in values if values[name] == value), pin.name)
        yield Use("enums", enum, name, pin.place)

    def _reach(self) -> dict[str, Use]:
        """Find the types that pinned functions and structs pass, at any depth."""
        old = self._old
        reached: dict[str, Use] = {}
        pending = [
            (spelled, use)
            for owner, uses in self._pinned.items()
            for member, spelled in declared_types(old, owner).items()
            if (use := uses.get(member) or uses.get(""))
        ]
        for spelled, use in pending:
            for word in type_words(spelled):
                # A table is used slot by slot, and each slot that is used has its own pin.
                if word not in reached and word not in old.tables:
                    reached[word] = use
                    pending += [(inner, use) for inner in declared_types(old, word).values()]
        return reached

    def finding(self, change: Change) -> Finding | None:
        """Place a change at the first pin that it concerns, if there is one."""
        if change.owner == API_VERSION:
            return change.finding(self._too_new[0]) if self._too_new else None
        pinned = self._pinned.get(change.owner, {})
        if whole := pinned.get(""):
            return change.finding(whole.place)
        if uses := list(dict.fromkeys(u for name, u in pinned.items() if change.touches(name))):
            names = [use.name for use in uses]
            is_evident = names == [*change.names[:1]]
            message = change.message + f"; the binding pins {listed(names)}" * (not is_evident)
            return change._replace(message=message).finding(uses[0].place)
        user = self._reached.get(change.owner)
        # A binding that pins some enumerators of an enum has said which of them it uses.
        if user and change.severity == "error" and not (pinned and change.is_enum):
            message = f"{change.message}; the binding uses it through {user.name or user.owner}"
            return change._replace(message=message).finding(user.place)
        return None

    def place_of(self, owners: Sequence[str]) -> Place | None:
        """Where the first pin on any of these declarations is."""
        return next((use.place for use in self.uses if use.owner in owners), None)


def _at(abi: Abi, table: str, slot: int) -> str | None:
    return abi.structs[table].name_at(slot * abi.pointer_size) if table in abi.structs else None
