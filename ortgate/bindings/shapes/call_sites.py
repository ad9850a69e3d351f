"""Numbers at the call site, named by what they are assigned to, an argument or a comment."""

import re
from collections.abc import Iterator

from ortgate.abi.record import MAIN_TABLE
from ortgate.bindings.facts import Call
from ortgate.bindings.names import CALLER_WORDS, SLOT_WORDS, Words, trimmed, words
from ortgate.bindings.pins import SlotPin, UnresolvedPin
from ortgate.bindings.shapes import Reading
from ortgate.bindings.shapes.slot_numbers import Numbered, best_count, slot_pins
from ortgate.bindings.spelling import last_name, type_arguments, unquoted

_AFFIXES = CALLER_WORDS | SLOT_WORDS
_TABLE_WORDS = frozenset({"slot", "slots", "vtable", "vtbl"})
_GENERIC = re.compile(r"(?:::)?<.*>$")


def site_pins(reading: Reading) -> Iterator[tuple[SlotPin | UnresolvedPin, Call]]:
    """Yield each pin with the call that it stands in."""
    families: dict[tuple[str, int], list[tuple[Numbered, Call]]] = {}
    for call in reading.facts.calls:
        value = call.number and reading.symbols.value(call.number)
        if value is not None and not _calls_a_member(call, reading):
            families.setdefault((_accessor(call), _position(call)), []).append(
                (_named(call, value, reading), call)
            )
    for (accessor, _), sites in families.items():
        label = frozenset(words(accessor))
        numbers = _without_shared_names(sites)
        if _reads_slots(numbers, label, reading):
            pins = zip(slot_pins(numbers, label, reading), (call for _, call in sites), strict=True)
            found = list(pins)
            # `buffer.get(0)` has the accessor of `api.get(24)`, but reads something else.
            tables = {_subject(call) for pin, call in found if isinstance(pin, SlotPin)}
            yield from ((pin, call) for pin, call in found if _subject(call) in tables)


def _subject(call: Call) -> tuple[str, ...]:
    """What a call reads from: its receiver, and the arguments before the number."""
    return (_GENERIC.sub("", call.callee), *call.arguments[: _position(call)])


def _accessor(call: Call) -> str:
    """The function or array that is given the number."""
    return last_name(_GENERIC.sub("", call.callee))


def _position(call: Call) -> int:
    assert call.number is not None
    expression = call.number.expression or ""
    return next((at for at, text in enumerate(call.arguments) if text.endswith(expression)), 0)


def _calls_a_member(call: Call, reading: Reading) -> bool:
    """In `api.SetIntraOpNumThreads(options, 1)` or `call(SLOT_RUN, 1)`, the number is data."""
    if call.callee.endswith((")", "]")) and not call.is_subscript:
        return True
    if reading.names.members_named(_accessor(call)) or _accessor(call).lower().endswith("getapi"):
        return True
    named = [last_name(text) for text in call.arguments if not unquoted(text) and "(" not in text]
    return any(
        reading.symbols.value(constant) is not None
        for name in named
        if reading.names.member_in(name)
        for constant in reading.symbols.constants(name, call.place)
    )


def _named(call: Call, value: int, reading: Reading) -> Numbered:
    """Take the first name that spells a member out, or else the first that may shorten one."""
    number, names = call.number, reading.names
    assert number is not None
    strings = [name for text in (*call.arguments, *call.around) if (name := unquoted(text))]
    generics = [last_name(text) for text in type_arguments(call.callee) if "(" not in text]
    mentioned = [
        last_name(re.sub(r"\.class|::class.*|\)+$", "", text))
        for text in (*call.arguments, *call.around)
    ]
    typed = [name for name in mentioned if reading.symbols.alias(name, reading.path)]
    spellings = [name for name in (*strings, *generics, number.name, *typed) if name]
    for name in spellings:
        if members := names.members_named(name, _AFFIXES):
            meant = (
                {}
                if name in names.mappings
                else names.cited(number.comment, trimmed(words(name), _AFFIXES))
            )
            return Numbered(number._replace(name=name), value, meant or members)
    name, own = _abbreviation(spellings, reading) or (f"{_accessor(call)}({value})", ())
    cited = names.cited(number.comment) or (names.cited(number.comment, own) if own else {})
    return Numbered(number._replace(name=min(cited.values(), default=name)), value, cited, own)


def _abbreviation(spellings: list[str], reading: Reading) -> tuple[str, Words] | None:
    """Of the names that may shorten a member, the first that picks one, or else the first."""
    fits = []
    for name in spellings if reading.mentions_ort else ():
        own = trimmed(words(name), _AFFIXES)
        if found := reading.names.candidates(own, MAIN_TABLE):
            fits.append((len(found) > 1, name, own))
    return min(fits, key=lambda fit: fit[0])[1:] if fits else None


def _without_shared_names(sites: list[tuple[Numbered, Call]]) -> list[Numbered]:
    """A name that covers several numbers, as a wrapper's does, names none."""
    values: dict[tuple[str, int], set[int]] = {}
    for each, call in sites:
        values.setdefault((each.constant.name, call.statement), set()).add(each.value)
    return [
        each._replace(members={}, parts=())
        if call.number
        and call.number.name == each.constant.name
        and len(values[call.number.name, call.statement]) > 1
        else each
        for each, call in sites
    ]


def _reads_slots(numbers: list[Numbered], label: frozenset[str], reading: Reading) -> bool:
    named = [each for each in numbers if each.members]
    distinctive = {name for each in named for name in each.members.values() if len(words(name)) > 1}
    right = best_count(named, reading)
    if 3 * len(named) < len(numbers) and right < 3:
        return False
    if label & _TABLE_WORDS and reading.mentions_ort:
        return bool(distinctive or right)
    is_varied = 2 * len({each.value for each in named}) > len(distinctive)
    return is_varied and len(distinctive) >= (2 if right else 3 if reading.mentions_ort else 4)
