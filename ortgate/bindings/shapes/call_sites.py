"""Numbers at the call site, named by what they are assigned to, an argument or a comment."""

import re
from collections import Counter
from collections.abc import Iterator

from ortgate.abi.record import MAIN_TABLE
from ortgate.bindings.facts import Call
from ortgate.bindings.names import CALLER_WORDS, SLOT_WORDS, trimmed, words
from ortgate.bindings.pins import SlotPin, UnresolvedPin
from ortgate.bindings.shapes import Reading
from ortgate.bindings.shapes.slot_numbers import Numbered, right_numbers, slot_pins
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
        label = frozenset(word for _, call in sites[:1] for word in words(call.callee[-60:]))
        label = label & {"offset", "off"} | frozenset(words(accessor))
        numbers = _without_shared_names([number for number, _ in sites])
        if _reads_slots(numbers, label, reading):
            pins = zip(slot_pins(numbers, label, reading), sites, strict=True)
            yield from ((pin, call) for pin, (_, call) in pins)


def _accessor(call: Call) -> str:
    """The function or array that is given the number."""
    return last_name(_GENERIC.sub("", call.callee))


def _position(call: Call) -> int:
    assert call.number is not None
    expression = call.number.expression or ""
    return next((at for at, text in enumerate(call.arguments) if text.endswith(expression)), 0)


def _calls_a_member(call: Call, reading: Reading) -> bool:
    """In `api.SetIntraOpNumThreads(options, 1)` or `call(SLOT_RUN, 1)`, the number is data."""
    if call.callee.endswith((")", "]")):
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
    shortened = [(name, trimmed(words(name), _AFFIXES)) for name in spellings]
    fits = (
        [
            (len(found) > 1, name, own)
            for name, own in shortened
            if (found := names.candidates(own, MAIN_TABLE))
        ]
        if reading.mentions_ort
        else []
    )
    _, name, own = min(
        fits, key=lambda fit: fit[0], default=(True, f"{_accessor(call)}({value})", ())
    )
    cited = names.cited(number.comment) or (names.cited(number.comment, own) if own else {})
    return Numbered(number._replace(name=name), value, cited, own)


def _without_shared_names(numbers: list[Numbered]) -> list[Numbered]:
    """A name that covers several numbers on a few lines, as a wrapper's does, names none."""
    spots = Counter((n.constant.name, n.constant.place.line // 3, n.value) for n in numbers)
    shared = Counter(spot[:2] for spot in spots)
    return [
        each
        if shared[each.constant.name, each.constant.place.line // 3] == 1 or each.constant.comment
        else each._replace(members={}, parts=())
        for each in numbers
    ]


def _reads_slots(numbers: list[Numbered], label: frozenset[str], reading: Reading) -> bool:
    named = [each for each in numbers if each.members]
    distinctive = {name for each in named for name in each.members.values() if len(words(name)) > 1}
    right = max(right_numbers(named, reading, unit) for unit in (1, 4, 8))
    if 3 * len(named) < len(numbers) and right < 3:
        return False
    if label & _TABLE_WORDS and reading.mentions_ort:
        return bool(distinctive or right)
    is_varied = 2 * len({each.value for each in named}) > len(distinctive)
    return is_varied and len(distinctive) >= (2 if right else 3 if reading.mentions_ort else 4)
