"""Named constants that hold slots or byte offsets."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from ortgate.abi.record import MAIN_TABLE
from ortgate.bindings.facts import Constant
from ortgate.bindings.names import FILLER_WORDS, ORT_WORDS, SLOT_WORDS, MemberMatch, Words, words
from ortgate.bindings.pins import MirrorEntry, MirrorPin, Pin, SlotPin, UnreadPin, UnresolvedPin
from ortgate.bindings.shapes import Reading
from ortgate.bindings.shapes.slot_numbers import Numbered, best_count, slot_pins
from ortgate.bindings.spelling import last_name

_FAMILY_WORDS = SLOT_WORDS | FILLER_WORDS | {"fn", "func", "function", "table", "of", "byte", "ptr"}
_BOOKKEEPING_WORDS = _FAMILY_WORDS | {
    *("count", "size", "bytes", "width", "max", "min", "last", "first", "num", "total", "length"),
    *("len", "pointer", "stride", "version", "requested", "target", "required", "end", "invalid"),
}
# A table with one of these in its name holds something else about each function.
_MEASURE_WORDS = frozenset(
    {"arg", "args", "argc", "arity", "params", "parameters", "since", "version", "versions"}
    | {"count", "counts", "calls", "timeout", "timeouts", "retries", "cost", "ms", "errors", "fail"}
)
_ACTION_WORDS = frozenset(
    {"create", "release", "free", "get", "set", "add", "append", "register", "enable", "disable"}
    | {"cast", "fill", "bind", "clear", "clone", "update"}
)
_MIN_POSITIONS = 3
_NEAR_LINES = 30
_GAP_LINES = 3

_Family = tuple[str, Words, Words]
"""Constants that share a scope, a prefix and a suffix."""


def constant_pins(constants: Sequence[Constant], reading: Reading) -> Iterator[Pin]:
    families: dict[_Family, list[tuple[Constant, MemberMatch]]] = {}
    for constant in constants:
        if match := reading.names.member_in(constant.name):
            family = (constant.scope, match.prefix, match.suffix)
            families.setdefault(family, []).append((constant, match))
    accepted = {
        family: found
        for family, found in families.items()
        if _holds_slots(family, found, reading) or _is_borne_out(family, found, constants, reading)
    }
    claimed = {constant for found in accepted.values() for constant, _ in found}
    unclaimed = [constant for constant in constants if constant not in claimed]
    for family in _implied_families(unclaimed, reading) - accepted.keys():
        accepted[family] = []
    by_scope: dict[str, list[Constant]] = {}
    for constant in unclaimed if accepted else ():
        by_scope.setdefault(constant.scope, []).append(constant)
    # The longest affixes come first, so that they claim their own strays.
    for family in sorted(accepted, key=lambda each: (-len(each[1] + each[2]), each)):
        numbers = []
        for constant, match in accepted[family]:
            if (value := reading.symbols.value(constant)) is not None:
                meant = reading.names.cited(constant.comment, _own_words(constant, family))
                is_mapped = constant.name in reading.names.mappings
                numbers.append(
                    Numbered(
                        constant, value, match.members if is_mapped else meant or match.members
                    )
                )
            elif _label(family) & SLOT_WORDS:
                yield UnreadPin(
                    constant.name, "its value is not constant arithmetic", constant.place
                )
        others = [each for each in by_scope.get(family[0], ()) if each not in claimed]
        strays = list(_strays(others, family, numbers, reading))
        claimed.update(each.constant for each in strays)
        listed = sorted([*numbers, *strays], key=lambda each: each.constant.place.line)
        yield from _by_position(listed, [*slot_pins(listed, _label(family), reading)])


def _label(family: _Family) -> frozenset[str]:
    scope, prefix, suffix = family
    return frozenset(words(scope) + prefix + suffix)


def _own_words(constant: Constant, family: _Family) -> Words:
    """The words between the family's affixes; none when the constant lacks those."""
    _, prefix, suffix = family
    parts = words(constant.name)
    end = len(parts) - len(suffix)
    return (
        parts[len(prefix) : end] if (parts[: len(prefix)], parts[end:]) == (prefix, suffix) else ()
    )


def _holds_slots(
    family: _Family, found: list[tuple[Constant, MemberMatch]], reading: Reading
) -> bool:
    """Tell a slot table from constants that only happen to share a name with some slot."""
    matches = [(c, v, m) for c, m in found if (v := reading.symbols.value(c)) is not None]
    if any(constant.name in reading.names.mappings for constant, _, _ in matches):
        return True
    distinctive = len({constant.name for constant, _, match in matches if match.is_distinctive})
    _, prefix, suffix = family
    label = _label(family)
    is_plain = (_FAMILY_WORDS | reading.names.table_words).issuperset(prefix + suffix)
    if not matches or all(constant.kind == "ordinal" for constant, _, _ in matches):
        return False
    if label & SLOT_WORDS and is_plain:
        is_slot = not {"slot", "slots"}.isdisjoint(label if reading.names_api else prefix + suffix)
        is_named_slot = bool(distinctive or is_slot or label & ORT_WORDS)
        if distinctive >= 2 or (
            reading.mentions_ort and is_named_slot and matches[0][0].kind != "local"
        ):
            return True
    if label & _MEASURE_WORDS or 2 * len({value for _, value, _ in matches}) <= len(matches):
        return False
    numbers = [Numbered(constant, value, match.members) for constant, value, match in matches]
    right = best_count(numbers, reading)
    if any(constant.kind == "local" for constant, _, _ in matches):
        return distinctive >= 2 and right >= 1
    if any(constant.kind == "implicit" for constant, _, _ in matches):
        return distinctive >= 2 and (right >= 2 or _is_in_step(numbers, reading))
    if label & ORT_WORDS and is_plain and (set(prefix + suffix) & ORT_WORDS or "api" in label):
        return distinctive >= 1 or "api" in label
    values = sorted(value for _, value, _ in matches)
    if not (reading.names_api or right > 1) and values[0] <= 1 and values[-1] <= 2 * len(values):
        return False  # Messages or commands, numbered from the start.
    return distinctive >= (2 if right else 3 if reading.mentions_ort else 4)


def _is_borne_out(
    family: _Family,
    found: list[tuple[Constant, MemberMatch]],
    constants: Sequence[Constant],
    reading: Reading,
) -> bool:
    """Few names are spelled out, but abbreviations beside them hold their slots."""
    if not (reading.names_api and any(m.is_distinctive and c.kind == "written" for c, m in found)):
        return False
    slots, line = reading.names.history.slots(MAIN_TABLE), found[0][0].place.line
    right = sum(
        value in map(slots.get, reading.names.candidates(_own_words(each, family), MAIN_TABLE))
        for each in constants
        if each.scope == family[0] and abs(each.place.line - line) < _NEAR_LINES
        if (value := reading.symbols.value(each))
    )
    return right >= _MIN_POSITIONS


def _is_in_step(numbers: list[Numbered], reading: Reading) -> bool:
    """Do most names follow each other as in the table, whatever their numbers?"""
    slots = reading.names.history.slots(MAIN_TABLE)
    real = [slots.get(each.members.get(MAIN_TABLE, ""), -2) for each in numbers]
    in_step = sum(after == before + 1 for before, after in pairwise(real))
    return in_step >= _MIN_POSITIONS and 2 * in_step >= len(real)


def _by_position(family: list[Numbered], pins: Sequence[SlotPin | UnresolvedPin]) -> Sequence[Pin]:
    """Constants that count up by themselves mirror the table: one gap shifts all the rest."""
    slots = [pin for pin in pins if isinstance(pin, SlotPin) and not pin.in_bytes]
    is_counted = all(each.constant.kind == "implicit" for each in family[1:])
    is_rising = all(before.number < after.number for before, after in pairwise(slots))
    if not (is_counted and is_rising and len(slots) == len(pins) > _MIN_POSITIONS):
        return pins
    if len({pin.table for pin in slots}) > 1 or slots[0].number != 0:
        return pins
    entries, end = [], 0
    for each, pin in zip(family, slots, strict=True):
        entries += [MirrorEntry(None, "", end, pin.number - end, pin.place)] * (pin.number > end)
        entries.append(MirrorEntry(pin.name, each.constant.name, pin.number, 1, pin.place))
        end = pin.number + 1
    mirror = MirrorPin(slots[0].table, tuple(entries), slots[0].place)
    return [mirror, *(pin._replace(is_mirrored=True) for pin in slots)]


def _implied_families(constants: Sequence[Constant], reading: Reading) -> set[_Family]:
    """`ORT_SLOT_` says what follows it, even when every name after it is an abbreviation."""
    families: set[_Family] = set()
    for constant in constants if reading.mentions_ort else ():
        parts = words(constant.name)
        if "slot" in parts[:3] and constant.kind == "written":
            prefix = parts[: parts.index("slot") + 1]
            own = parts[len(prefix) :]
            if (
                _FAMILY_WORDS.issuperset(prefix)
                and len(reading.names.candidates(own, MAIN_TABLE)) == 1
            ):
                families.add((constant.scope, prefix, ()))
    return families


def _strays(
    constants: list[Constant], family: _Family, named: list[Numbered], reading: Reading
) -> Iterator[Numbered]:
    """Constants that are spelled like the family's slots, although they spell no member out."""
    scope, prefix, suffix = family
    numbered = [
        (constant, value, own)
        for constant in constants
        if not _BOOKKEEPING_WORDS.issuperset(own := _own_words(constant, family))
        and constant.kind != "local"
        and (value := reading.symbols.value(constant)) is not None
    ]
    is_labelled = bool(SLOT_WORDS.intersection(prefix + suffix or words(scope)))
    lines = [each.constant.place.line for each in named]
    passed = _passed_alike({each.constant.name for each in named}, reading) if numbered else set()
    lines += [constant.place.line for constant, _, _ in numbered if constant.name in passed]
    for constant, value, own in numbered:
        cited = reading.names.cited(constant.comment, own) or reading.names.cited(constant.comment)
        # Without a word like "slot", it must stand among the slots or be used as they are.
        first, last, line = min(lines, default=0), max(lines, default=0), constant.place.line
        is_beside = first - _GAP_LINES <= line <= last + _GAP_LINES
        # ORT_SET_GRAPH_OPT_LEVEL is a function, but ORT_GRAPH_OPT_LEVEL is what it is given.
        is_action = bool(cited) or not _ACTION_WORDS.isdisjoint(own)
        is_placed = first < line < last or (is_action and bool(prefix or suffix or is_beside))
        if (
            is_labelled
            or constant.name in passed
            or (is_placed and (cited or reading.names.candidates(own, MAIN_TABLE)))
            or (is_beside and reading.names.is_misspelt(own))
        ):
            lines += [line] * is_beside
            yield Numbered(constant, value, cited, own)


def _passed_alike(slots: set[str], reading: Reading) -> set[str]:
    """The names that are given to a function in the position where it is given these slots."""
    uses: dict[tuple[str, int], set[str]] = {}
    for call in reading.facts.calls:
        for position, text in enumerate(call.arguments[:3]):
            if len(text) < 100 and "(" not in text:
                uses.setdefault((call.callee.partition("<")[0], position), set()).add(
                    last_name(text)
                )
    least = 1 if len(slots) == 1 else 2
    return {name for given in uses.values() if len(given & slots) >= least for name in given}
