"""Named constants: the requested API version, enum values, and slots."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ortgate.abi.record import MAIN_TABLE
from ortgate.bindings.facts import Constant
from ortgate.bindings.names import FILLER_WORDS, ORT_WORDS, MemberMatch, Vocabulary, Words, words
from ortgate.bindings.pins import EnumPin, Pin, SlotPin, UnreadPin, UnresolvedPin, VersionPin

_OFFSET_WORDS = frozenset({"offset", "offsets", "off"})
_SLOT_WORDS = _OFFSET_WORDS | {"slot", "slots", "index", "indices", "indexes", "idx", "vtable"}
_FAMILY_WORDS = _SLOT_WORDS | FILLER_WORDS | {"fn", "func", "function", "table", "of"}
_BOOKKEEPING_WORDS = frozenset(
    {"count", "size", "bytes", "width", "max", "min", "last", "first", "num", "total", "table"}
)
_VERSION_WORDS = FILLER_WORDS | {"version", "requested", "target", "required"}

_Family = tuple[str, Words, Words]
"""Constants that share a scope, a prefix and a suffix."""


def requested_version(constants: Sequence[Constant], has_pins: bool) -> VersionPin | None:
    """Find the version passed to GetApi. Of several, the lowest is the one to hold pins to."""
    versions = [
        VersionPin(constant.value, constant.place)
        for constant in constants
        if constant.value is not None
        and {"api", "version"} <= (parts := set(words(constant.name))) <= _VERSION_WORDS
        and (has_pins or parts & ORT_WORDS)
    ]
    return min(versions, key=lambda pin: pin.version, default=None)


def constant_pins(
    constants: Sequence[Constant], names: Vocabulary, mentions_ort: bool
) -> list[Pin]:
    pins: list[Pin] = []
    others = []
    for constant in constants:
        enumerator = _enumerator(constant, names, mentions_ort)
        if enumerator is None:
            others.append(constant)
        elif constant.value is not None:
            pins.append(EnumPin(enumerator, constant.value, constant.place))
        elif not constant.scope:
            pins.append(_unread(constant))
    return [*pins, *_slot_pins(others, names, mentions_ort)]


def _enumerator(constant: Constant, names: Vocabulary, mentions_ort: bool) -> str | None:
    exact = names.enumerator(constant.name, constant.scope)
    if exact or not mentions_ort or constant.value is None:
        return exact
    if _SLOT_WORDS.intersection(words(constant.name)) and names.member_in(constant.name):
        return None
    cited = names.enumerator_in_comment(constant.name, constant.comment)
    return cited or names.shortened_enumerator(constant.name, constant.scope)


def _unread(constant: Constant) -> UnreadPin:
    return UnreadPin(constant.name, "its value is not constant arithmetic", constant.place)


def _slot_pins(constants: list[Constant], names: Vocabulary, mentions_ort: bool) -> Iterator[Pin]:
    families: dict[_Family, list[tuple[Constant, MemberMatch]]] = {}
    for constant in constants:
        if match := names.member_in(constant.name):
            family = (constant.scope, match.prefix, match.suffix)
            families.setdefault(family, []).append((constant, match))
    accepted = {f: found for f, found in families.items() if _holds_slots(f, found, mentions_ort)}
    claimed = {constant for found in accepted.values() for constant, _ in found}
    for family, found in accepted.items():
        label = _label(family)
        table = _table(label, [match for _, match in found])
        multiples = [c.value % 4 == 0 for c, _ in found if c.value is not None]
        in_bytes = bool(label & _OFFSET_WORDS) and 2 * sum(multiples) > len(multiples)
        for constant, match in found:
            if constant.value is not None:
                owner = table if table in match.members else next(iter(match.members))
                yield SlotPin(owner, match.members[owner], constant.value, constant.place, in_bytes)
            elif label & _SLOT_WORDS:
                yield _unread(constant)
        known = tuple(names.history.tables[table])
        for constant in constants if label & _SLOT_WORDS else ():
            if constant not in claimed and _is_stray_member(constant, family):
                claimed.add(constant)
                slot = None if in_bytes else constant.value
                yield UnresolvedPin(constant.name, constant.place, known, table, slot)


def _label(family: _Family) -> frozenset[str]:
    scope, prefix, suffix = family
    return frozenset(words(scope) + prefix + suffix)


def _holds_slots(
    family: _Family, found: list[tuple[Constant, MemberMatch]], mentions_ort: bool
) -> bool:
    """Tell a slot table from constants that only happen to share a name with some slot."""
    numbered = [match for constant, match in found if constant.value is not None]
    distinctive = sum(match.is_distinctive for match in numbered)
    _, prefix, suffix = family
    label = _label(family)
    is_plain = _FAMILY_WORDS.issuperset(prefix + suffix)
    if label & _SLOT_WORDS and is_plain:
        is_named_slot = bool(distinctive or label & {"slot", "slots"} or label & ORT_WORDS)
        return bool(numbered) and (distinctive >= 2 or (mentions_ort and is_named_slot))
    if label & ORT_WORDS and is_plain:
        return distinctive >= 1
    return distinctive >= (2 if mentions_ort else 4)


def _table(label: frozenset[str], matches: list[MemberMatch]) -> str:
    """Choose the table that the family is named after, or else the one with most of its names."""
    counts = Counter(table for match in matches for table in match.members)

    def rank(table: str) -> tuple[bool, int, bool]:
        is_named = bool(label & (set(words(table)) - FILLER_WORDS))
        return is_named, counts[table], table == MAIN_TABLE

    return max(counts, key=rank)


def _is_stray_member(constant: Constant, family: _Family) -> bool:
    """Is this spelled like the family's slots, although it names no member?"""
    scope, prefix, suffix = family
    parts = words(constant.name)
    end = len(parts) - len(suffix)
    own = set(parts[len(prefix) : end])
    return (
        constant.value is not None
        and (constant.scope, parts[: len(prefix)], parts[end:]) == (scope, prefix, suffix)
        and not own <= _BOOKKEEPING_WORDS | _VERSION_WORDS
    )
