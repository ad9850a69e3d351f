"""Numbers at the call site, named by what they are assigned to, an argument or a comment."""

import re
from collections import Counter
from collections.abc import Iterator

from ortgate.abi.record import MAIN_TABLE
from ortgate.bindings.facts import Call
from ortgate.bindings.names import CALLER_WORDS, OFFSET_WORDS, SLOT_WORDS, Words, trimmed, words
from ortgate.bindings.pins import SlotPin, UnresolvedPin
from ortgate.bindings.shapes import Reading
from ortgate.bindings.shapes.slot_numbers import Numbered, best_count, is_in_bytes, slot_pins
from ortgate.bindings.spelling import REFERENCE, last_name, type_arguments, unquoted

_AFFIXES = CALLER_WORDS | SLOT_WORDS
_TABLE_WORDS = frozenset({"slot", "slots", "vtable", "vtbl"})
_GENERIC = re.compile(r"(?:::)?<.*>$")
# `is_tensor = allocate(4)` is a result, not a function.
_DATA_WORDS = frozenset({"is", "has", "alloc", "allocate", "malloc", "calloc"})
_USUAL_MEMBERS = (
    *("CreateTensorWithDataAsOrtValue", "GetTensorMutableData", "GetTensorTypeAndShape"),
    *("CreateCpuMemoryInfo", "ReleaseEnv", "ReleaseStatus", "ReleaseSession", "ReleaseValue"),
)
_MIN_USUAL = 3

_Family = tuple[str, int]
"""Numbers that are given to one function or array, in one position."""
_Sites = list[tuple[Numbered, Call]]


def site_pins(reading: Reading) -> Iterator[tuple[SlotPin | UnresolvedPin, Call]]:
    """Yield each pin with the call that it stands in."""
    families: dict[_Family, _Sites] = {}
    for call in reading.facts.calls:
        value = call.number and reading.symbols.value(call.number)
        if value is not None and not _calls_a_member(call, reading):
            families.setdefault((_accessor(call), _position(call)), []).append(
                (_named(call, value, reading), call)
            )
    pool = _pool(families, reading)
    pooled = [each for found in pool.values() for each in found]
    # Too few to show their own unit, they take that of the others.
    unit = OFFSET_WORDS if pooled and is_in_bytes(pooled, frozenset(), reading) else frozenset()
    for key, sites in families.items():
        numbers, label = _without_shared_names(sites), frozenset(words(key[0]))
        if _reads_slots(numbers, label, reading) or _has_usual_slots(numbers, reading):
            yield from _pins(numbers, sites, label, reading)
        elif key in pool:
            yield from _pins(numbers, sites, label | unit, reading)


def _pins(
    numbers: list[Numbered], sites: _Sites, label: frozenset[str], reading: Reading
) -> list[tuple[SlotPin | UnresolvedPin, Call]]:
    found = list(zip(slot_pins(numbers, label, reading), (call for _, call in sites), strict=True))
    # `buffer.get(0)` has the accessor of `api.get(24)`, but reads something else.
    tables = {_subject(call) for pin, call in found if isinstance(pin, SlotPin)}
    return [
        (p, call) for p, call in found if call.signature or not tables or _subject(call) in tables
    ]


def _pool(families: dict[_Family, _Sites], reading: Reading) -> dict[_Family, list[Numbered]]:
    """The numbers that each alone give a function its value, as in `run = bind(9)`.

    A binding may have an accessor for each signature, so these vouch for each other, if at least
    half of them are right or have a function type.
    """
    statements = Counter(call.statement for sites in families.values() for _, call in sites)
    pool: dict[_Family, list[Numbered]] = {}
    typed = 0
    for key, sites in families.items():
        for each, call in sites:
            is_target = call.number is not None and call.number.name == each.constant.name
            is_data = _DATA_WORDS.intersection(words(each.constant.name)[:1] + words(key[0]))
            is_alone = each.value > 0 and statements[call.statement] == 1
            if each.members and is_target and is_alone and not is_data:
                pool.setdefault(key, []).append(each)
                typed += call.signature is not None
    numbers = [each for found in pool.values() for each in found]
    sure = typed + sum(best_count(found, reading) for found in pool.values())
    return pool if 2 * sure >= len(numbers) and _reads_slots(numbers, frozenset(), reading) else {}


def _has_usual_slots(numbers: list[Numbered], reading: Reading) -> bool:
    """Numbers with few names or none are still slots, if they are those that all bindings use."""
    slots = reading.names.history.slots(MAIN_TABLE)
    values = {each.value for each in numbers}
    usual = sum(slots[name] in values for name in _USUAL_MEMBERS)
    return reading.names_api and usual >= _MIN_USUAL and 10 * usual >= len(values)


def _subject(call: Call) -> tuple[str, ...]:
    """What a call reads from: its receiver, and the arguments before the number that name none."""
    before = call.arguments[: _position(call)]
    given = (text for text in before if not (unquoted(text) or REFERENCE.fullmatch(text)))
    return (_GENERIC.sub("", call.callee), *given)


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
    filled = [last_name(t) for t in call.arguments[: _position(call)] if REFERENCE.fullmatch(t)]
    spellings = [name for name in (*strings, *generics, *filled, number.name, *typed) if name]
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


def _without_shared_names(sites: _Sites) -> list[Numbered]:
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
