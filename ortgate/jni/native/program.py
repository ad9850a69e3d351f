"""All the native sources together, with the names that they define."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TypeVar

from ortgate.jni.native.c_types import CType, c_type
from ortgate.jni.native.outline import Bases, Function, Symbol, Typedef, Unread, Variable, outline
from ortgate.jni.native.preprocess import Preprocessed
from ortgate.jni.native.tokens import Token
from ortgate.preprocessor.tokens import texts_of

_Named = TypeVar("_Named", Function, Variable)


class Program:
    def __init__(self, units: Iterable[Preprocessed]) -> None:
        self.functions: dict[str, list[Function]] = defaultdict(list)
        self.prototypes: dict[str, list[Function]] = defaultdict(list)
        self.variables: dict[str, list[Variable]] = defaultdict(list)
        self.typedefs: dict[str, set[tuple[str, ...]]] = defaultdict(set)
        self._types: dict[tuple[str, ...], CType] = {}
        self._bases: dict[str, Sequence[str]] = {}
        self.unread: list[Token] = []
        self.files: set[str] = set()
        self.is_for_android = False
        seen = set()
        for unit, tokens, skipped, is_repeated in units:
            self.files |= unit.files
            self.is_for_android |= any("android/" in header for header in unit.system_includes)
            self.unread += () if is_repeated else skipped
            for item in outline(unit, tokens):
                if is_repeated and not self._may_differ(item):
                    continue
                if isinstance(item, Unread):
                    self.unread += item.tokens
                elif isinstance(item, Typedef):
                    self.typedefs[item.name].add(item.meaning)
                elif isinstance(item, Bases):
                    self._bases[item.name] = item.bases
                elif isinstance(item, Variable):
                    self.variables[item.symbol.name].append(item)
                elif not item.texts:
                    self.prototypes[item.symbol.name].append(item)
                elif (
                    key := (item.symbol.name, item.symbol.scope, item.symbol.line, item.texts)
                ) not in seen:
                    seen.add(key)
                    self.functions[item.symbol.name].append(item)

    def _may_differ(self, item: object) -> bool:
        """Of a unit that is read again, only bodies and new initial values can add anything."""
        if isinstance(item, Variable):
            known = (texts_of(other.initializer) for other in self.variables[item.symbol.name])
            return texts_of(item.initializer) not in known
        return isinstance(item, Function) and bool(item.texts)

    def all_functions(self) -> list[Function]:
        return [function for named in self.functions.values() for function in named]

    @cached_property
    def words(self) -> set[str]:
        """Every token that stands in the body of a function."""
        return set[str]().union(*(function.texts for function in self.all_functions()))

    def type_of(self, texts: Sequence[str]) -> CType:
        if (key := tuple(texts)) not in self._types:
            self._types[key] = c_type(key, self.typedefs)
        return self._types[key]

    def visible(self, candidates: Sequence[_Named], qualifier: str, user: Symbol) -> list[_Named]:
        """Of the definitions of a name, return those that `qualifier::name` means in `user`."""
        if not candidates:
            return []
        holders = [qualifier or "".join(user.scope[-1:])]
        for holder in holders:
            if holder and (found := _nearest(candidates, holder, user)):
                return found
            holders += [base for base in self._bases.get(holder, ()) if base not in holders]
        return [] if qualifier else _nearest(candidates, "", user)


def _nearest(candidates: Sequence[_Named], qualifier: str, user: Symbol) -> list[_Named]:
    def nearness(symbol: Symbol) -> tuple[int, bool, bool]:
        is_around = user.scope[: len(symbol.scope)] == symbol.scope
        is_included = symbol.line.file.path in user.unit.files
        return len(symbol.scope) if is_around else -1, is_included, symbol.unit is user.unit

    ranked = [
        (nearness(candidate.symbol), candidate)
        for candidate in candidates
        if (not qualifier or candidate.symbol.scope[-1:] == (qualifier,))
        and (not candidate.symbol.is_static or candidate.symbol.line.file.path in user.unit.files)
    ]
    best = max((rank for rank, _ in ranked), default=None)
    return [candidate for rank, candidate in ranked if rank == best]
