"""The values and types of names, from the same file or else from the nearest that has them."""

import os
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from itertools import takewhile
from operator import eq
from typing import NamedTuple, TypeVar

from ortgate.abi.history import History
from ortgate.bindings.arithmetic import FLAG, POINTER_SIZE, evaluate
from ortgate.bindings.builds import Build, is_about_target
from ortgate.bindings.facts import Alias, Constant, Facts, Signature, Type
from ortgate.bindings.pins import UNKNOWN_TYPE
from ortgate.place import Place

_MAX_RIVALS = 8
_MAX_ALIAS_DEPTH = 20
_SAME_FILE = 1 << 16

_Fact = TypeVar("_Fact", Constant, Alias)
KnownTypes = dict[tuple[Type, str], Type]


class Unit(NamedTuple):
    """One source file in one build."""

    path: str
    facts: Facts


@cache
def folders(path: str) -> tuple[str, ...]:
    return tuple(os.path.abspath(path).split(os.sep)[:-1])


def closeness(path: str, other: str) -> int:
    """How many folders two files share; an enclosing folder beats one that branches off."""
    if path == other:
        return _SAME_FILE
    ours, theirs = folders(path), folders(other)
    shared = sum(1 for _ in takewhile(bool, map(eq, ours, theirs)))
    return 2 * shared + (shared == len(theirs))


class Symbols:
    """The files of one language, in one build."""

    def __init__(
        self, units: Sequence[Unit], build: Build, history: History, types: KnownTypes
    ) -> None:
        """`types` may come from another build that has the same aliases."""
        self.units = units
        self.build = build
        self._history = history
        self._values: dict[Constant, int | None] = {}
        self.types = types

    @cached_property
    def _constants(self) -> dict[str, list[Constant]]:
        return _by_name(each for unit in self.units for each in unit.facts.constants)

    @cached_property
    def _aliases(self) -> dict[str, list[Alias]]:
        return _by_name(each for unit in self.units for each in unit.facts.aliases)

    def value(self, constant: Constant) -> int | None:
        if constant not in self._values:
            self._values[constant] = None  # A cycle ends here.
            self._values[constant] = self.number(
                constant.expression, constant.place, constant.scope
            )
        return self._values[constant]

    def number(self, expression: str | None, place: Place, scope: str = "") -> int | None:
        def named(name: str, qualifier: str) -> int | None:
            if qualifier == FLAG:
                return self.build.flag(name)
            if name == POINTER_SIZE:
                return self.build.target.pointer_size
            values = {self.value(each) for each in self.constants(name, place, qualifier or scope)}
            return values.pop() if len(values) == 1 else None

        return evaluate(expression, named)

    def constants(self, name: str, place: Place, scope: str = "") -> list[Constant]:
        visible = [
            each
            for each in self._constants.get(name, ())
            if each.place is not place and (each.kind != "local" or each.place.path == place.path)
        ]
        nearest = _nearest(visible, place.path, scope)
        # What a function assigns later does not hide a declared default.
        return [each for each in nearest if each.kind != "local"] or nearest

    def literal_place(self, constant: Constant) -> Place:
        """The constant's place, with the scale of a product worked out."""
        place, product = constant.place, self.value(constant)
        if constant.factor is None:
            return place
        literal = evaluate(constant.factor, lambda *_: None)
        if literal and product and product % literal == 0:
            return place._replace(scale=product // literal)
        return place._replace(span=None)

    def alias(self, name: str, path: str, scope: str = "") -> Alias | None:
        rivals = _nearest(self._aliases.get(name, []), path, scope)
        return rivals[0] if len({each.meaning for each in rivals}) == 1 else None

    def type(self, spelled: Type, path: str, depth: int = 0) -> Type:
        """Look through every name; what no file declares may be one of upstream's types."""
        if isinstance(spelled, str) and spelled[0] not in "@*":
            return spelled
        key = (spelled, path)
        if key not in self.types:
            if isinstance(spelled, str):
                self.types[key] = self._named_type(spelled, path, depth)
            else:
                self.types[key] = self._signature(spelled, path, depth)
        return self.types[key]

    def _signature(self, spelled: Signature, path: str, depth: int) -> Signature:
        listed = [
            self.type(each, path, depth + 1) for each in (spelled.result, *spelled.parameters)
        ]
        result, *parameters = (each if isinstance(each, str) else "ptr" for each in listed)
        return Signature(result, tuple(parameters), spelled.stdcall)

    def _named_type(self, spelled: str, path: str, depth: int) -> Type:
        name = spelled[1:]
        alias = self.alias(name, path) if depth < _MAX_ALIAS_DEPTH else None
        meaning = self.type(alias.meaning, alias.place.path, depth + 1) if alias else UNKNOWN_TYPE
        if spelled[0] == "*":
            # A character type that the binding names is its ORTCHAR_T, judged only on Windows.
            is_narrow = meaning == "i8" and self.build.target.is_windows
            return meaning if isinstance(meaning, Signature) else "str" if is_narrow else "ptr"
        if (
            meaning == "str"
            and alias
            and is_about_target(alias.gate)
            and not self.build.target.is_windows
        ):
            return "ptr"
        newest = self._history.releases[-1].abi
        if meaning == UNKNOWN_TYPE and not alias:
            if name in newest.enums:
                return "i32"
            if newest.typedefs.get(name, "").endswith(("*", ")")):
                return "ptr"
        return meaning


def _by_name(facts: Iterable[_Fact]) -> dict[str, list[_Fact]]:
    found: dict[str, list[_Fact]] = {}
    for fact in facts:
        found.setdefault(fact.name, []).append(fact)
    return found


def _nearest(facts: list[_Fact], path: str, scope: str) -> list[_Fact]:
    if len(facts) < 2:
        return facts
    ranks = [(bool(scope) and f.scope == scope, closeness(path, f.place.path)) for f in facts]
    best = max(ranks)
    return [fact for fact, rank in zip(facts, ranks, strict=True) if rank == best][:_MAX_RIVALS]
