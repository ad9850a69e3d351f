"""What bindings rely on, and so which changes concern them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ortgate.abi.history import History
from ortgate.abi.model import Abi, Release
from ortgate.bindings.pins import (
    Binding,
    EnumPin,
    MirrorPin,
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


class PinUses:
    def __init__(
        self, bindings: Sequence[Binding], history: History, old: Release, new: Release
    ) -> None:
        self._history = history
        self._old = old.abi
        lower = min(old.api_version, new.api_version)
        builds = [build for binding in bindings for build in _builds(binding, lower)]
        self._too_new = [
            build.requested.place
            for build in builds
            if build.requested and build.requested.version > new.api_version
        ]
        pins = [pin for build in builds for pin in build.pins]
        self.uses = [use for pin in pins for use in self._uses(pin)]
        self._pinned: dict[str, dict[str, Use]] = {}
        for use in self.uses:
            # A pin may go by a name that either side has since changed.
            members = (history.member(side.abi, use.owner, use.name) for side in (old, new))
            for name in {use.name, *(member.name for member in members if member)}:
                self._pinned.setdefault(use.owner, {}).setdefault(name, use)
        mirrored = {pin.table for pin in pins if isinstance(pin, MirrorPin)}
        declared = {(use.owner, use.name) for use in self.uses if use.owner in mirrored}
        slots = (pin for pin in pins if isinstance(pin, SlotPin))
        called = {(pin.table, pin.name) for pin in slots if not pin.is_mirrored}
        self._reached = self._reach(declared - called)
        for owner in _ENTRY_POINT:
            self._reached[owner] = Use("", owner, "", Place(bindings[0].path))

    def _uses(self, pin: Pin) -> Iterator[Use]:
        match pin:
            case SlotPin():
                yield Use("slots", pin.table, pin.name, pin.place)
            case SignaturePin():
                owner, name = (pin.table, pin.name) if pin.table else (pin.name, "")
                yield Use("signatures", owner, name, pin.place)
            case StructPin():
                yield Use("structs", pin.name, "", pin.place)
            case EnumPin():
                yield self._enum_use(pin)
            case MirrorPin():
                # Its named fields come as pins of their own. The others call what their slot holds.
                for entry in pin.entries:
                    if entry.spelled and not entry.member:
                        yield self._slot_use(entry.spelled, pin.table, entry.slot, entry.place)
            case UnresolvedPin():
                yield self._by_number(pin)
            case UnreadPin():
                yield Use("unchecked", "", pin.name, pin.place)

    def _by_number(self, pin: UnresolvedPin) -> Use:
        """A name that matches nothing still relies on what its number meant on the old side."""
        old = self._old
        if pin.table and pin.slot is not None:
            return self._slot_use(pin.name, pin.table, pin.slot, pin.place, pin.in_bytes)
        if pin.enum and (name := _enumerator(old, pin.enum, pin.slot)):
            return Use("enums", pin.enum, name, pin.place)
        return Use("unchecked", "", pin.name, pin.place)

    def _slot_use(
        self, name: str, table: str, number: int, place: Place, in_bytes: bool = False
    ) -> Use:
        struct = self._old.structs.get(table)
        held = struct and struct.name_at(number * (1 if in_bytes else self._old.pointer_size))
        return Use("slots", table, held, place) if held else Use("unchecked", "", name, place)

    def _enum_use(self, pin: EnumPin) -> Use:
        enum = self._history.enum_of[pin.name]
        is_renamed = pin.name not in self._old.enumerators
        name = is_renamed and _enumerator(self._old, enum, self._history.value(self._old, pin.name))
        return Use("enums", enum, name or pin.name, pin.place)

    def _reach(self, only_mirrored: set[tuple[str, str]]) -> dict[str, Use]:
        """Find the types that pinned functions and structs pass, at any depth.

        A mirror declares every function, called or not, and mirrors any struct that it fills in.
        """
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
                unused = old.structs if (use.owner, use.name) in only_mirrored else old.tables
                if word not in reached and word not in unused:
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
        if uses := list(dict.fromkeys(use for name, use in pinned.items() if change.touches(name))):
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


def _enumerator(abi: Abi, enum: str, value: int | None) -> str | None:
    return next((name for name, number in abi.enums.get(enum, {}).items() if number == value), None)


def _builds(binding: Binding, api_version: int) -> list[Binding]:
    """The builds of a source that a version serves, or else the default one."""
    builds = binding.builds
    served = [
        build for build in builds if not build.requested or build.requested.version <= api_version
    ]
    return served or [binding]
