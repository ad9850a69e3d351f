"""Enum values: under upstream's names, in an enum that is named like upstream's, or shortened."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ortgate.bindings.arithmetic import LITERAL
from ortgate.bindings.enum_names import Enum
from ortgate.bindings.facts import Constant
from ortgate.bindings.names import ORT_WORDS, SLOT_WORDS, similarity, words
from ortgate.bindings.pins import EnumPin, MisnamedPin, Pin, UnreadPin, UnresolvedPin
from ortgate.bindings.shapes import Reading

_MEASURE_WORDS = frozenset(
    {"size", "sizes", "sizeof", "bytes", "width", "widths", "bits", "itemsize"}
)
_BOOKKEEPING_WORDS = frozenset({"max", "min", "count", "last", "first", "num", "end", "force"})
_NEAR_MISS = 0.7
_MAX_DISTINCT_ERRORS = 5


class _Match(NamedTuple):
    enumerator: str
    is_guess: bool = False
    is_misnamed: bool = False


def exact_enumerator(constant: Constant, reading: Reading) -> str | None:
    mapped = reading.names.mappings
    name = mapped.get(f"{constant.scope}.{constant.name}") or mapped.get(constant.name)
    if name:
        return name if name in reading.names.history.enum_of else None
    return reading.enum_names.exact(constant.name, constant.scope)


def enum_pins(
    constants: Sequence[Constant], reading: Reading, is_near_slots: bool, has_slots: bool
) -> Iterator[Pin]:
    """Slots are pinned in this file or beside it (`is_near_slots`), or anywhere (`has_slots`)."""
    scopes: dict[str, list[Constant]] = {}
    for constant in constants:
        if _MEASURE_WORDS.isdisjoint(words(constant.scope)):
            scopes.setdefault(constant.scope, []).append(constant)
    for scope, members in scopes.items():
        numbered = [each for each in members if reading.symbols.value(each) is not None]
        matches = {c: match for c in numbered if (match := _alone(c, reading, is_near_slots))}
        listed = [each for each in numbered if each.kind != "local"]
        enum, grouped = _as_enum(scope, listed, matches, reading, is_near_slots)
        if enum and not has_slots and _is_renumbered(grouped | matches, reading):
            reason = f"most values are not {enum.name}'s, so it has a numbering of its own"
            yield UnreadPin(scope, reason, listed[0].place)
            continue
        matches = dict(_under_comments(listed, reading)) | grouped | matches
        matches |= _near_misses(listed, matches, reading)
        yield from _pins(numbered, matches, enum, reading)
        for constant in members:
            is_written = LITERAL.search(constant.expression or "") and '"' not in (
                constant.expression or ""
            )
            if (
                is_written
                and constant.kind == "written"
                and reading.symbols.value(constant) is None
                and exact_enumerator(constant, reading)
            ):
                yield UnreadPin(
                    constant.name, "its value is not constant arithmetic", constant.place
                )


def _pins(
    constants: list[Constant], matches: dict[Constant, _Match], enum: Enum | None, reading: Reading
) -> Iterator[Pin]:
    for constant in constants:
        value, place = reading.symbols.value(constant), reading.symbols.literal_place(constant)
        assert value is not None
        if match := matches.get(constant):
            guessed_from = constant.name if match.is_guess else ""
            is_implicit = constant.kind in ("implicit", "ordinal")
            yield EnumPin(match.enumerator, value, place, guessed_from, is_implicit)
            if match.is_misnamed:
                yield MisnamedPin(constant.name, match.enumerator, place)
        elif (
            enum and constant.kind != "local" and _is_meant_as_enumerator(constant) and value != -1
        ):
            candidates = tuple(enum.candidates(words(constant.name)))
            yield UnresolvedPin(
                constant.name,
                place,
                (*enum.own_words,),
                slot=value,
                candidates=candidates,
                enum=enum.name,
            )


def _is_renumbered(matches: dict[Constant, _Match], reading: Reading) -> bool:
    """A wrapper that calls no slot itself may keep upstream's names, and translate the values."""
    values = reading.names.history.releases[-1].abi.enumerators
    errors = {
        (reading.symbols.value(constant) or 0) - values.get(match.enumerator, 0)
        for constant, match in matches.items()
        if constant.kind == "written"
    }
    return len(errors) > _MAX_DISTINCT_ERRORS


def _under_comments(members: list[Constant], reading: Reading) -> Iterator[tuple[Constant, _Match]]:
    """A comment that names an enum speaks for the constants on the lines right below it."""
    enums: list[Enum] = []
    line = 0
    for constant in members if reading.mentions_ort else ():
        if constant.comment or constant.place.line > line + 1:
            enums = reading.enum_names.named_in(constant.comment)
        line = constant.place.line
        found = [name for enum in enums if (name := enum.spelled(words(constant.name)))]
        if len(found) == 1:
            yield constant, _Match(found[0], is_guess=True)


def _is_meant_as_enumerator(constant: Constant) -> bool:
    is_alias = not LITERAL.search(constant.expression or "")
    return (
        not is_alias
        and _BOOKKEEPING_WORDS.isdisjoint(words(constant.name)[-2:])
        and constant.name != "_"
    )


def _alone(constant: Constant, reading: Reading, is_near_slots: bool) -> _Match | None:
    """Resolve a name that needs no help from its neighbours."""
    if exact := exact_enumerator(constant, reading):
        return _Match(exact)
    if constant.kind in ("local", "ordinal") or not (reading.mentions_ort or is_near_slots):
        return None
    if not SLOT_WORDS.isdisjoint(words(constant.name)):
        return None
    if cited := reading.enum_names.in_comment(constant.name, constant.comment):
        return _Match(cited)
    if is_near_slots and (unprefixed := reading.enum_names.unprefixed(constant.name)):
        return _Match(unprefixed)
    is_marked = not ORT_WORDS.isdisjoint(words(constant.name))
    # A position in the binding's own enum is a pin only if the enum as a whole is upstream's.
    if constant.kind == "written" or is_marked or not constant.scope:
        shortened = reading.enum_names.shortened(constant.name, is_near_slots)
        return _Match(shortened) if shortened else None
    return None


def _as_enum(
    scope: str,
    members: list[Constant],
    known: dict[Constant, _Match],
    reading: Reading,
    is_near_slots: bool,
) -> tuple[Enum | None, dict[Constant, _Match]]:
    """Find the enum that a whole scope mirrors, and its members in it."""
    if not scope or not members:
        return None, {}
    vocabulary, enum_of = reading.enum_names, reading.names.history.enum_of
    owners = Counter(enum_of[match.enumerator] for match in known.values())
    if (
        len(owners) == 1
        and 2 * len(known) > len(members) > 2
        and (name := next(iter(owners))) in vocabulary.enums
    ):
        return vocabulary.enums[name], _members_of(vocabulary.enums[name], members)
    if members[0].kind == "ordinal":
        return None, {}
    rivals = [
        (len(found := _members_of(enum, members)), is_whole, enum, found)
        for enum, is_whole in vocabulary.titled(scope)
    ]
    rivals.sort(key=lambda rival: rival[:2], reverse=True)
    if not rivals or (len(rivals) > 1 and rivals[0][:2] == rivals[1][:2]):
        return None, {}
    count, is_whole, enum, found = rivals[0]
    wanted = sum(map(_is_meant_as_enumerator, members))
    if not ORT_WORDS.isdisjoint(words(scope)):
        is_mirror = 2 * count >= wanted and (is_whole or _starts_alike(members, found, enum))
    elif is_whole:
        is_trusted = is_near_slots or (reading.mentions_ort and count >= max(wanted, 2))
        is_mirror = is_trusted and 4 * count >= 3 * wanted
    else:
        is_mirror = (
            is_near_slots
            and count >= 2
            and 5 * count >= 4 * wanted
            and _starts_alike(members, found, enum)
        )
    return (enum, found) if is_mirror and count else (None, {})


def _starts_alike(members: list[Constant], found: dict[Constant, _Match], enum: Enum) -> bool:
    """A list of choices that counts from another first member is the binding's own."""
    first = found.get(members[0])
    is_numbered = members[0].kind == "written" and members[-1].kind == "written"
    return is_numbered or (first is not None and first.enumerator == next(iter(enum.own_words)))


def _members_of(enum: Enum, members: list[Constant]) -> dict[Constant, _Match]:
    found = {each: _Match(name) for each in members if (name := enum.spelled(words(each.name)))}
    options = {each: enum.candidates(words(each.name)) for each in members if each not in found}
    # `All` is EnableAll once `Disable` has taken DisableAll, so the surest go first.
    for each in sorted(options, key=lambda each: len(options[each])):
        taken = {match.enumerator for match in found.values()}
        if len(free := [name for name in options[each] if name not in taken]) == 1:
            found[each] = _Match(free[0], is_guess=True)
    return found


def _near_misses(
    members: list[Constant], matches: dict[Constant, _Match], reading: Reading
) -> dict[Constant, _Match]:
    """A name that resembles the enumerator which its neighbours leave room for."""
    misses = {}
    for at, constant in enumerate(members if matches else ()):
        before = matches.get(members[at - 1]) if at else None
        after = matches.get(members[at + 1]) if at + 1 < len(members) else None
        if constant in matches or not (neighbour := before or after):
            continue
        enum = reading.enum_names.enums.get(reading.names.history.enum_of[neighbour.enumerator])
        order = list(enum.own_words) if enum else []
        spots = {
            order.index(m.enumerator) + step
            for m, step in ((before, 1), (after, -1))
            if m and m.enumerator in order
        }
        if enum and len(spots) == 1 and 0 <= (spot := spots.pop()) < len(order):
            own, real = enum.own(words(constant.name)), enum.own_words[order[spot]]
            is_close = similarity("".join(own), "".join(real)) >= _NEAR_MISS
            is_free = order[spot] not in {match.enumerator for match in matches.values()}
            is_between = bool(before and after)
            if is_free and (
                is_close or (is_between and similarity(constant.name, order[spot]) >= 0.9)
            ):
                misses[constant] = _Match(order[spot], is_guess=True, is_misnamed=True)
    return misses
