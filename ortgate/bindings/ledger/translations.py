"""Switches, matches and maps between a binding's own names and upstream's enum values."""

import re
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import NamedTuple

from ortgate.bindings.enum_names import KnownEnum
from ortgate.bindings.flow.events import Constant, Side, Translated
from ortgate.bindings.flow.origins import ConstantBlock, Label, Origin
from ortgate.bindings.grouping import grouped
from ortgate.bindings.ledger.build_facts import BuildFacts
from ortgate.bindings.names import words
from ortgate.bindings.pins import EnumPin

# Few languages have a float16, so bindings keep one in a uint16. These are all such stand-ins.
_ALSO_HOLDS = {
    "uint8": ("bool", "float8", "float4", "int4", "uint4", "int2", "uint2"),
    "int8": ("bool", "float8", "int4", "int2"),
    "uint16": ("float16", "bfloat16"),
    "int16": ("float16", "bfloat16"),
    "float": ("float16", "bfloat16"),
}
_PRIMITIVE = re.compile(r"[fiu](?:8|16|32|64)|bool")
# Python's and Nim's `float` has 64 bits, so it may stand for DOUBLE.
_ANY_FLOAT = ("float", "float_")


class Arm(NamedTuple):
    """`Warning => 2` or `7: np.int64`. Its constant is the number, under the name beside it."""

    constant: Constant
    side: Side
    is_decoding: bool


def _also_holds(enum: KnownEnum, holder: str, element: str) -> bool:
    kept_in_it = _ALSO_HOLDS.get("".join(enum.own_words[holder][:1]), ())
    return "".join(enum.own_words[element]).startswith(kept_in_it)


def _by_type(constants: Iterable[Constant]) -> Iterator[Translated]:
    """`impl Element for f32 { const CODE = 1 }` is one case of a switch on the type."""
    for label, number, guard, _ in constants:
        title = next(iter(label.block.titles), "")
        if number and number.labels == (label,) and _PRIMITIVE.fullmatch(title):
            block = ConstantBlock(label.site._replace(at=0), "map", (label.name,))
            value = Side("name", (), "", number._replace(labels=()), label.site)
            yield Translated(Side("type", (title,), "", None, label.site), value, block, guard)


class Translations:
    def __init__(self, facts: BuildFacts) -> None:
        self._facts, self._names = facts, facts.enum_names
        self._pairs = [*facts.events.of(Translated), *_by_type(facts.events.of(Constant))]
        self.arms = {arm.constant: arm for pair in self._pairs for arm in self._arms(pair)}

    def _arms(self, pair: Translated) -> Iterator[Arm]:
        for named, numbered in ((pair.key, pair.result), (pair.result, pair.key)):
            number, is_decoding = numbered.number, numbered is pair.key
            is_literal = number and not number.labels and not number.origin.is_implied
            # `{"float": 1}` defines a constant, like `FLOAT = 1`.
            is_definition = named.kind == "text" and not is_decoding
            if is_literal and not is_definition and (name := self._name(named)):
                label = Label(name, numbered.site, pair.block, named.owner, is_reference=True)
                yield Arm(Constant(label, number, pair.guard), named, is_decoding)

    def _name(self, side: Side) -> str:
        """Of the names in a call, such as `Float32List.view(data)`, only an element's counts."""
        if side.kind != "call":
            return next(iter(side.names), "")
        spelled = {self._names.elements.spelled(words(name)): name for name in side.names}
        spelled.pop(None, None)
        return spelled.popitem()[1] if len(spelled) == 1 else ""

    def is_storage(self, constant: Constant, enum: KnownEnum, named: str, actual: str) -> bool:
        """`10: Uint16Array` says in what FLOAT16 is kept, and not that 10 is UINT16."""
        arm = self.arms.get(constant)
        if not (arm and actual and enum is self._names.elements) or arm.side.number:
            return False
        is_any_float = arm.side.kind == "name" and constant.label.name in _ANY_FLOAT
        is_double = enum.own_words[actual][0] == "double"
        return _also_holds(enum, named, actual) or (is_any_float and is_double)

    def translated(self, reached: Set[Origin]) -> set[ConstantBlock]:
        """The binding's own enums whose members are mapped to ORT's values."""
        return {
            own.number.labels[0].block
            for pair in self._pairs
            for own, other in ((pair.key, pair.result), (pair.result, pair.key))
            if own.number and own.number.labels
            if any(map(self._facts.names.is_enumerator, other.names))
            or (other.number and not other.number.labels and other.number.origin in reached)
        }

    def crossed(self, enumerators: Mapping[Origin, str]) -> Iterator[EnumPin]:
        """`Warning => ORT_LOGGING_LEVEL_ERROR`, among cases that pair like with like.

        `enumerators` says which one each of the binding's own constants stands for.
        """
        groups = grouped(
            ((pair.block, self._facts.history.enum_of[found[1]]), (pair, *found))
            for pair in self._facts.build.keeps(self._pairs)
            if (found := self._paired(pair, enumerators))
        )
        for (block, enum), group in groups.items():
            right = {named for _, named, given in group if self._same(named, given)}
            is_swap = {named for _, named, _ in group} == {given for _, _, given in group}
            is_like_for_like = is_swap or 2 * len(right) >= len(group)
            if is_like_for_like and block.site.module in self._facts.events.modules:
                yield from self._wrong_pairs(group, right, self._names.enums[enum])

    def _wrong_pairs(
        self, group: list[tuple[Translated, str, str]], right: Set[str], enum: KnownEnum
    ) -> Iterator[EnumPin]:
        for pair, named, given in group:
            if named not in right and not _also_holds(enum, named, given):
                doubt = f"it is paired with {given}, which may be on purpose"
                value, place = self._names.value(given), pair.result.site.place
                yield EnumPin(named, value, place, doubt=doubt, is_sure=False, rules=("crossed",))

    def _same(self, one: str, other: str) -> bool:
        return self._names.value(one) == self._names.value(other)

    def _paired(
        self, pair: Translated, enumerators: Mapping[Origin, str]
    ) -> tuple[str, str] | None:
        """The enumerator that one side's name spells, and the one that the other side is."""
        for own, theirs in ((pair.key, pair.result), (pair.result, pair.key)):
            number = theirs.number
            given = next(filter(None, map(self._names.exact, theirs.names)), None)
            given = given or (enumerators.get(number.origin) if number and number.labels else None)
            enum = given and self._names.enums.get(self._facts.history.enum_of[given])
            named = enum and own.kind != "call" and enum.spelled(words(self._name(own)))
            if given and named:
                return named, given
        return None
