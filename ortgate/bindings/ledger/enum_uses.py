"""The enum arguments and results of ORT's functions, and the numbers that get to them."""

from collections.abc import Iterator, Mapping, Set
from typing import NamedTuple

from ortgate.bindings import comments
from ortgate.bindings.enum_names import KnownEnum
from ortgate.bindings.flow.events import EntryCalled, LiteralPassed, ResultCompared
from ortgate.bindings.flow.origins import Origin
from ortgate.bindings.flow.values import (
    SEVERAL,
    AnyMember,
    EnumResult,
    NamedEntry,
    Number,
    Read,
    Unknown,
    Values,
    of_kind,
)
from ortgate.bindings.grouping import grouped
from ortgate.bindings.ledger.build_facts import BuildFacts
from ortgate.bindings.ledger.signatures import SignatureLedger
from ortgate.bindings.names import words
from ortgate.bindings.nodes import Module
from ortgate.bindings.pins import EnumPin, Pin, UnreadPin, UnresolvedPin

Members = Mapping[Origin | str, tuple[str, str]]


class _Use(NamedTuple):
    """An enum argument of one call, or its enum result."""

    subject: str
    call: EntryCalled
    enum: KnownEnum
    values: Values
    """What is passed, or what the result is compared with."""
    is_result: bool


class EnumUses:
    def __init__(self, facts: BuildFacts, signatures: SignatureLedger, members: Members) -> None:
        self._facts, self._names, self._signatures = facts, facts.enum_names, signatures
        self._uses = list(self._listed(members))
        self._numbers = {
            number: use
            for use in self._uses
            for number in of_kind(use.values, Number)
            if number.guess in ("", SEVERAL) and number.origin.site.at >= 0
        }
        self.origins = {number.origin: use.enum for number, use in self._numbers.items()}

    def _listed(self, members: Members) -> Iterator[_Use]:
        compared = grouped(self._facts.events.of(ResultCompared))
        enums = self._names.enums
        for key, call in self._signatures.calls():
            entry = call.entry
            owner = (entry.table, entry.name) if isinstance(entry, NamedEntry) else members.get(key)
            if not owner or call.arguments is None:
                continue
            if len((use := self._facts.names.enums_of(*owner)).taken) != len(call.arguments):
                continue
            subject = ".".join(filter(None, owner))
            for name, values in zip(use.taken, call.arguments, strict=True):
                if name in enums:
                    yield _Use(subject, call, enums[name], values, is_result=False)
            for name in enums.keys() & {*use.written, use.returned}:
                others = tuple(compared.get(EnumResult(name, call.site), ()))
                yield _Use(subject, call, enums[name], others, is_result=True)

    def types(self) -> dict[tuple[str, Module | None], KnownEnum]:
        """The binding's own types that get to an enum parameter, by their names and files."""
        found: dict[tuple[str, Module | None], KnownEnum] = {}
        for use in self._uses:
            for (own,) in of_kind(use.values, AnyMember):
                # An enum without numbers goes through `into()`, which may be in any file.
                is_numeric = own.enum and own.enum.is_numeric
                found.setdefault((own.name, own.module if is_numeric else None), use.enum)
        for table, member, type_names in self._signatures.named_parameters:
            taken = map(self._names.enums.get, self._facts.names.enums_of(table, member).taken)
            pairs = zip(type_names, taken, strict=False)
            found |= {name: enum for name, enum in pairs if name[0] and enum}  # type: ignore[misc]
        return found

    def at_calls(self, enumerators: Mapping[Origin, str], done: Set[Origin]) -> Iterator[Pin]:
        """The pins of literals such as the 7 of `SetLevel(options, 7)`, and of wrong enums.

        The numbers that are `done` have constants, which stand for the `enumerators`.
        """
        facts = self._facts
        cited = facts.events.once(("cited", *self.origins), lambda: list(self._cited()))
        yield from (pin for number, pin in cited if facts.build.has(number.guard))
        done = {*done, *(number.origin for number, pin in cited if pin.is_sure)}
        for number, use in self._numbers.items():
            site, enum = number.origin.site, use.enum
            is_open = number.origin not in done and site.module in facts.events.modules
            is_no_value = is_open and not self._names.named(enum, number.value)
            if is_no_value and facts.build.has(number.guard):
                pin = UnresolvedPin(enum.name, site.place, slot=number.value, enum=enum.name)
                # A result may be compared with a number of the binding's own, such as -1.
                yield pin._replace(is_reached=not use.is_result, may_be_own=number.value < 0)
        for use in filter(self._counts, self._uses):
            yield from self._strangers(use, enumerators)

    def _counts(self, use: _Use) -> bool:
        call = use.call
        is_sure = isinstance(call.entry, Read) or call.entry.is_certain
        is_inside = call.site.module in self._facts.events.modules
        return is_sure and is_inside and self._facts.build.has(call.guard)

    def _strangers(self, use: _Use, enumerators: Mapping[Origin, str]) -> Iterator[UnresolvedPin]:
        """`CreateEnv(ORT_ENABLE_ALL, ...)`. From upstream's header, the name has no number."""
        exact = (number for number in of_kind(use.values, Number) if not number.guess)
        names = [enumerators.get(number.origin) for number in exact]
        sources = of_kind((unknown.source for unknown in of_kind(use.values, Unknown)), str)
        names += [self._names.exact(source.rpartition(".")[2]) for source in sources]
        for name in dict.fromkeys(filter(None, names)):
            if name not in use.enum.own_words:
                enum, value = use.enum.name, self._names.value(name)
                pin = UnresolvedPin(enum, use.call.site.place, slot=value, enum=enum, stranger=name)
                yield pin._replace(is_reached=not use.is_result)

    def _cited(self) -> Iterator[tuple[Number, EnumPin]]:
        """The literals whose comments say what they mean."""
        for number, guard in self._facts.events.of(LiteralPassed):
            origin = number.origin
            if origin.site.module in self._facts.events.modules and (pin := self._citation(number)):
                yield number._replace(guard=guard), pin

    def _citation(self, number: Number) -> EnumPin | None:
        """`3 /* ORT_ENABLE_ALL */` is a claim. A word, or a comment above, may be prose."""
        origin, names = number.origin, self._names
        enum, pin = self.origins.get(origin), EnumPin("", number.value, origin.site.place)
        for comment in comments.on_argument(origin.site, origin.end or 0):
            cited, is_label = names.cited(comment), len(comments.identifiers(comment)) == 1
            if len(cited) == 1 and (cited[0] in enum.own_words if enum else is_label):
                place = self._facts.literal_place(number)
                return pin._replace(name=cited[0], place=place, rules=("comment-on-literal",))
        for comment in comments.beside(origin.site, origin.statement) if enum else ():
            if enum and (name := self._named_in(comment, enum, number.value)):
                doubt = "only a comment says what is meant"
                rules = ("comment-nearby",)
                return pin._replace(name=name, doubt=doubt, is_sure=False, rules=rules)
        return None

    def _named_in(self, comment: str, enum: KnownEnum, value: int) -> str | None:
        """One enumerator of this enum that a comment cites, or whose words are all of it."""
        cited = [name for name in self._names.cited(comment) if name in enum.own_words]
        if len(cited) > 1:
            return None
        parts = [word for word in words(comment) if word != str(value)]
        return cited[0] if cited else enum.spelled(tuple(parts))

    def unexplained(self, checked: Set[tuple[str, Module]]) -> Iterator[UnreadPin]:
        """The uses whose numbers are not all known. `checked` are the enums that were compared."""
        is_closed = self._facts.events.is_closed
        step = "give the values upstream's names, which are checked wherever they stand"
        for subject, call, enum, values, is_result in filter(self._counts, self._uses):
            # A parameter that has one of the binding's own enums as its type holds its members.
            own = [(member.enum.name, member.enum.module) for member in of_kind(values, AnyMember)]
            is_open = not all(is_closed(one.parameter_of) for one in of_kind(values, Unknown))
            if (is_open or not values) and not (own and set(own) <= checked):
                reason = f"not every number that can be its {enum.name} is known"
                if is_result:
                    reason = f"what its {enum.name} is compared with was not followed"
                yield UnreadPin(subject, reason, call.site.place, step, "constant", False)
