"""Constants that are values of upstream's enums. Each is checked, or admitted as unchecked."""

from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from ortgate.bindings import comments
from ortgate.bindings.builds import Guard
from ortgate.bindings.enum_names import KnownEnum
from ortgate.bindings.flow.events import EntryCalled, EnumTranslated, LiteralPassed, ResultCompared
from ortgate.bindings.flow.origins import ConstantBlock, Label, Origin
from ortgate.bindings.flow.values import (
    SEVERAL,
    AnyMember,
    EnumResult,
    NamedEntry,
    Number,
    Read,
    Unknown,
    Value,
    Values,
    of_kind,
)
from ortgate.bindings.ledger.build_facts import BuildFacts, bears_out, too_narrow
from ortgate.bindings.ledger.enum_meanings import LISTS, EnumMeaning, EnumMeanings
from ortgate.bindings.ledger.signatures import SignatureLedger
from ortgate.bindings.names import NEAR_MISS, letters, similarity, words
from ortgate.bindings.nodes import Module
from ortgate.bindings.pins import EnumPin, MisnamedPin, Pin, UnreadPin, UnresolvedPin

Members = Mapping[Origin | str, tuple[str, str]]


class _Use(NamedTuple):
    """An enum argument of one call, or its enum result."""

    subject: str
    call: EntryCalled
    enum: KnownEnum
    values: Values
    """What is passed, or what the result is compared with."""
    is_result: bool


class EnumLedger:
    def __init__(self, facts: BuildFacts, signatures: SignatureLedger, members: Members) -> None:
        self._facts, self._names = facts, facts.names
        self._translated = {each.block for each in facts.events.of(EnumTranslated)}
        self._done: set[Origin] = set()
        self._checked: set[tuple[Module, str]] = set()
        """The binding's own enums that were compared, by their files and names."""
        self._all_uses = list(self._uses(signatures, members))
        self._passed = {
            number: use.enum
            for use in self._all_uses
            for number in of_kind(use.values, Number)
            if number.guess in ("", SEVERAL) and number.origin.site.at >= 0
        }
        self._compared = {value for use in self._all_uses if use.is_result for value in use.values}
        self._passed_origins = {each.origin for each in self._passed}
        self._reached: dict[object, KnownEnum] = {}
        for number, enum in self._passed.items():
            for label in number.labels[:1]:
                is_enum = label.block.kind in ("enum", "ordinals") and label.block.titles[0]
                self._reached[label.block if is_enum else label] = enum
        for use in self._all_uses:
            for (own,) in of_kind(use.values, AnyMember):
                # Where `into()` stands between, the enum's own numbers never get to ORT.
                is_translated = any(
                    block.site.at == own.at
                    for block in self._translated
                    if block.site.module is own.module
                )
                if own.enum and own.enum.is_numeric and not is_translated:
                    self._reached.setdefault((own.name, own.module), use.enum)
        for table, member, type_names in signatures.named_parameters:
            pairs = zip(self._parameters(table, member), type_names, strict=False)
            self._reached |= {name: taken for taken, name in pairs if name[0] and taken}

    def _parameters(self, table: str, member: str) -> list[KnownEnum | None]:
        """The enum that each parameter takes, if it takes one."""
        enums = self._facts.enum_names.enums
        return [enums.get(name) for name in self._names.enums_of(table, member).taken]

    def _uses(self, signatures: SignatureLedger, members: Members) -> Iterator[_Use]:
        """Each enum argument and enum result of the calls, with what gets there or meets it."""
        compared: dict[EnumResult, list[Value]] = {}
        for result, other in self._facts.events.of(ResultCompared):
            compared.setdefault(result, []).append(other)
        enums = self._facts.enum_names.enums
        for key, call in signatures.calls():
            entry = call.entry
            owner = (entry.table, entry.name) if isinstance(entry, NamedEntry) else members.get(key)
            if not owner or call.arguments is None:
                continue
            use = self._names.enums_of(*owner)
            if len(use.taken) != len(call.arguments):
                continue
            subject = ".".join(filter(None, owner))
            for name, values in zip(use.taken, call.arguments, strict=True):
                if name in enums:
                    yield _Use(subject, call, enums[name], values, is_result=False)
            for name in (name for name in (*use.written, use.returned) if name in enums):
                others = tuple(compared.get(EnumResult(name, call.site), ()))
                yield _Use(subject, call, enums[name], others, is_result=True)

    def _unexplained(self) -> Iterator[UnreadPin]:
        """The arguments and results whose numbers are not all known."""
        events = self._facts.events
        for subject, call, enum, values, is_result in self._all_uses:
            is_sure = isinstance(call.entry, Read) or call.entry.is_certain
            if not (
                is_sure and call.site.module in events.modules and self._facts.build.has(call.guard)
            ):
                continue
            # A parameter that has one of the binding's own enums as its type holds its members.
            own = of_kind(values, AnyMember)
            is_typed = bool(own) and all(
                (member.enum.module, member.enum.name) in self._checked for member in own
            )
            is_open = any(not events.is_closed(u.parameter_of) for u in of_kind(values, Unknown))
            if is_typed or not (is_open or not values):
                continue
            if is_result:
                reason = f"what its {enum.name} is compared with was not followed"
            else:
                reason = f"not every number that can be its {enum.name} is known"
            step = "give the values upstream's names, which are checked wherever they stand"
            yield UnreadPin(subject, reason, call.site.place, step, "constant", False)

    def pins(self, slots: Set[Label], has_slots: bool) -> Iterator[Pin]:
        events = self._facts.events
        key = "enums", *self._reached, len(slots)
        groups: dict[tuple[ConstantBlock, str], list[EnumMeaning]] = {}
        for meaning in events.once(key, lambda: list(self._meanings(slots))):
            if self._facts.build.has(meaning.constant.guard):
                groups.setdefault((meaning.constant.label.block, meaning.enum.name), []).append(
                    meaning
                )
        for (block, _), group in groups.items():
            yield from self._of_group(block, group, has_slots)
        yield from self._at_calls()
        yield from self._unexplained() if has_slots else ()

    def _meanings(self, slots: Set[Label]) -> Iterator[EnumMeaning]:
        meanings = EnumMeanings(self._facts, self._reached)
        for block, constants in self._facts.events.blocks.items():
            yield from meanings.of(block, [each for each in constants if each.label not in slots])

    def _value(self, meaning: EnumMeaning) -> int | None:
        number = meaning.constant.number
        value = number.on(self._facts.pointer_size) if number else None
        # An enum is an int in C, so `1u << 31` has the bits of its lowest value.
        return value - (1 << 32) if value and 1 << 31 <= value < 1 << 32 else value

    def _true_value(self, enumerator: str) -> int | None:
        return self._facts.history.value(self._names.newest, enumerator)

    def _fitting(self, meaning: EnumMeaning) -> str | None:
        value = self._value(meaning)
        return next(
            (e for e in meaning.candidates if value is not None and self._true_value(e) == value),
            None,
        )

    def _of_group(
        self, block: ConstantBlock, group: list[EnumMeaning], has_slots: bool
    ) -> Iterator[Pin]:
        right = [self._value(each) or 0 for each in group if self._fitting(each)]
        others = len(group) - len(right)
        title = group[0].constant.label.type_name or next(iter(block.titles), "")
        is_titled = group[0].enum.fits_title(title)
        are_full = all(each.is_full for each in group)
        is_borne_out = len(right) >= max(2, 2 * others) and (
            is_titled or are_full or bears_out(right)
        )
        # A wrapper that never reads the table, as upstream's own Java, may renumber the names.
        is_renumbered = (
            are_full
            and not has_slots
            and self._names.type_names.get(letters(title)) != group[0].enum.name
            and others > max(len(right), 2)
        )
        is_translated = others > 0 and block in self._translated
        is_own = (
            block not in self._reached and block.kind in LISTS and (is_renumbered or is_translated)
        )
        is_warned = not is_translated and (
            bool(right) or are_full or (has_slots and block.kind != "map")
        )
        is_warned = is_warned and self._facts.events.is_related(block.site.module)
        is_vouched = has_slots or is_borne_out or any(each.is_declared for each in group)
        for meaning in group:
            label, number = meaning.constant.label, meaning.constant.number
            self._done.update([number.origin] if number else ())
            is_harmless = self._fitting(meaning) and is_vouched and not label.is_reference
            if not is_own and (meaning.is_declared or is_borne_out or is_harmless):
                self._checked.add((block.site.module, title))
                yield from self._of_constant(meaning, group)
            elif meaning.candidates and (is_vouched or are_full) and self._is_own(meaning):
                name = title if is_warned and is_own else label.name
                reason = "it resembles one of upstream's enumerators, but is not seen to reach ORT"
                step = f"if it is a value of {meaning.enum.name}, map its name in the config"
                yield UnreadPin(name, reason, label.site.place, step, "constant", is_warned)
                is_warned = False

    def _is_own(self, meaning: EnumMeaning) -> bool:
        """Not `CPU = CPU_OUTPUT`, nor `case Float: return 4` where Float has a value itself."""
        label, number = meaning.constant.label, meaning.constant.number
        is_key = label.is_reference and label.name in self._facts.events.numbered_names
        return number is not None and number.labels[0] == label and not is_key

    def _of_constant(self, meaning: EnumMeaning, group: Sequence[EnumMeaning]) -> Iterator[Pin]:
        label, number, _, needs = meaning.constant
        if number is None or (value := self._value(meaning)) is None:
            if meaning.candidates and not self._facts.enum_names.exact(needs.rpartition(".")[2]):
                self._facts.wanted.update(needs.split("."))
                step = "write it as a number, or state it in a pin file"
                yield UnreadPin(label.name, "its value cannot be evaluated", label.site.place, step)
            return
        if number.guess not in ("", SEVERAL) and not self._fitting(meaning):
            self._facts.wanted.update(self._facts.events.flow.holders.get(number.origin, ()))
            reason = f"its value seems to be {value}, but {number.guess}"
            yield UnreadPin(label.name, reason, label.site.place, "write it as a plain number")
            return
        place = self._facts.literal_place(number)
        if not place.span or number.form.stride or number.labels[0] != label:
            place = label.site.place
        enumerator = self._fitting(meaning) or next(iter(meaning.candidates), None)
        if enumerator is None:
            if (enumerator := self._misspelt(meaning, value, group)) is None:
                known = tuple(meaning.enum.own_words)
                pin = UnresolvedPin(label.name, place, known, slot=value, enum=meaning.enum.name)
                yield pin._replace(may_be_own=self._suits_own_name(meaning, value, group))
                return
            yield MisnamedPin(label.name, enumerator, place)
        is_spelled = meaning.is_full or meaning.enum.spelled(words(label.name)) == enumerator
        doubt = "" if self._fitting(meaning) else self._doubt(number, enumerator, group)
        guessed_from = "" if is_spelled else label.name
        # A few values picked from an enum are there to be used, unless one merely resembles it.
        is_picked = 2 * len(group) <= len(meaning.enum.own_words)
        is_lone_guess = len(group) == 1 and not meaning.is_declared
        is_used = number.origin in self._passed_origins or (is_picked and not is_lone_guess)
        yield EnumPin(
            enumerator, value, place, guessed_from, number.origin.is_implied, doubt, is_used
        )

    def _suits_own_name(
        self, meaning: EnumMeaning, value: int, group: Sequence[EnumMeaning]
    ) -> bool:
        """`NO_OPT = 0` is a value that no neighbour names; `Unknown = -1` never gets to ORT."""
        enum, number = meaning.enum, meaning.constant.number
        named = {self._fitting(each) or each.candidates[0] for each in group if each.candidates}
        own = "".join(enum.own(words(meaning.constant.label.name)))
        unnamed = ("".join(parts) for name, parts in enum.own_words.items() if name not in named)
        if any(similarity(own, each) >= NEAR_MISS for each in unnamed):
            return False
        values = {self._true_value(each) or 0 for each in enum.own_words}
        if value in values:
            return value not in map(self._true_value, named)
        is_passed = number is not None and number.origin in self._passed_origins
        return not is_passed and not min(values) < value < max(values)

    def _misspelt(
        self, meaning: EnumMeaning, value: int, group: Sequence[EnumMeaning]
    ) -> str | None:
        taken = {name for each in group for name in each.candidates[:1]}
        own = "".join(meaning.enum.own(words(meaning.constant.label.name)))
        for name, theirs in meaning.enum.own_words.items():
            is_there = name not in taken and self._true_value(name) == value
            if is_there and similarity(own, "".join(theirs)) >= NEAR_MISS:
                return name
        return None

    def _doubt(self, number: Number, enumerator: str, group: Sequence[EnumMeaning]) -> str:
        value = self._true_value(enumerator)
        # Bindings use `CPU` for the default memory, where upstream has it for CPU_OUTPUT.
        first = next(each for each in group[0].enum.own_words if self._true_value(each) == value)
        has_both = any(first in each.candidates[:1] for each in group)
        if first != enumerator and not has_both:
            return f"{enumerator} is another name of {first}, which may not be what you mean"
        dependants = self._facts.events.dependants.get(number.origin, ())
        for each in group if dependants else ():
            if each.constant in dependants and (name := self._fitting(each)):
                return f"the right number here would make {name} wrong, which is derived from it"
        return too_narrow(number, value or 0)

    def _at_calls(self) -> Iterator[Pin]:
        """`set_level(3 /* ORT_ENABLE_ALL */)`, and a bare number that is no value of its enum."""
        events = self._facts.events
        for number, enumerator, guard in events.once("cited", lambda: list(self._cited_at_calls())):
            self._done.add(number.origin)
            if self._facts.build.has(guard):
                yield EnumPin(enumerator, number.value, self._facts.literal_place(number))
        for number, enum in self._passed.items():
            site = number.origin.site
            is_open = number.origin not in self._done and site.module in events.modules
            is_valid = number.value in self._names.newest.enums.get(enum.name, {}).values()
            if is_open and not is_valid and self._facts.build.has(number.guard):
                pin = UnresolvedPin(enum.name, site.place, slot=number.value, enum=enum.name)
                # A result may be compared with a number of the binding's own, such as -1.
                yield pin._replace(
                    is_reached=number not in self._compared, may_be_own=number.value < 0
                )

    def _cited_at_calls(self) -> Iterator[tuple[Number, str, Guard]]:
        for number, guard in self._facts.events.of(LiteralPassed):
            origin, passed = number.origin, self._passed.get(number)
            if origin.site.module in self._facts.events.modules:
                for comment in comments.on_argument(origin.site, origin.end or 0):
                    cited = self._facts.enum_names.cited(comment)
                    is_label = len(comments.identifiers(comment)) == 1
                    if len(cited) == 1 and (cited[0] in passed.own_words if passed else is_label):
                        yield number, cited[0], guard
                        break
