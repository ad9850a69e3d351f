"""Is this a pin? Constants that may be values of upstream's enums are checked, or admitted."""

from collections.abc import Iterator, Sequence, Set
from functools import cached_property

from ortgate.bindings.enum_names import KnownEnum
from ortgate.bindings.flow.events import Constant
from ortgate.bindings.flow.origins import ConstantBlock, Label, Origin
from ortgate.bindings.flow.values import SEVERAL, Number
from ortgate.bindings.grouping import grouped
from ortgate.bindings.ledger.build_facts import BuildFacts, bears_out, too_narrow
from ortgate.bindings.ledger.enum_meanings import LISTS, EnumBlock, EnumMeaning, is_alias
from ortgate.bindings.ledger.enum_uses import EnumUses, Members
from ortgate.bindings.ledger.evidence import Standing
from ortgate.bindings.ledger.signatures import SignatureLedger
from ortgate.bindings.ledger.translations import Translations
from ortgate.bindings.ledger.verdicts import Rule, Verdict, always
from ortgate.bindings.names import NEAR_MISS, letters, similarity, words
from ortgate.bindings.nodes import Module
from ortgate.bindings.pins import EnumPin, MisnamedPin, Pin, UnreadPin, UnresolvedPin


class EnumLedger:
    def __init__(
        self, facts: BuildFacts, signatures: SignatureLedger, members: Members, has_slots: bool
    ) -> None:
        self.facts, self.has_slots = facts, has_slots
        self.uses = EnumUses(facts, signatures, members)
        self.translations = facts.events.once(Translations, lambda: Translations(facts))
        self.translated = self.translations.translated(self.uses.origins.keys())
        self.reached: dict[object, KnownEnum] = {**self.uses.origins}  # type: ignore[dict-item]
        # Where `into()` stands between, an enum's own numbers never get to ORT.
        own = {(block.titles[0], block.site.module) for block in self.translated if block.titles}
        self.reached |= {name: enum for name, enum in self.uses.types().items() if name not in own}
        self._blocks = facts.events.once(EnumLedger, self._with_arms)
        for block, constants in self._blocks.items() if self.uses.origins else ():
            self._note_reached(block, constants)

    def _with_arms(self) -> dict[ConstantBlock, list[Constant]]:
        """The constants of each block. For `Warning => 2`, the arm takes the constant's place."""
        arms, events = self.translations.arms, self.facts.events
        decoded = {arm.number.origin for arm in arms if arm.number}

        def is_own(constant: Constant) -> bool:
            label, number, *_ = constant
            is_arm = label.block.kind == "map" and number and number.origin in decoded
            return not (label.is_reference or is_arm)

        blocks = {block: [*filter(is_own, listed)] for block, listed in events.blocks.items()}
        for arm in (arm for arm in arms if arm.label.site.module in events.modules):
            blocks.setdefault(arm.label.block, []).append(arm)
        return blocks

    def _note_reached(self, block: ConstantBlock, constants: Sequence[Constant]) -> None:
        """If one member of an enum gets to ORT, the others are meant for the same place."""
        if block.kind in ("enum", "ordinals") and block.titles[0]:
            own = (one.number.origin for one in constants if one.number and not is_alias(one))
            if enum := next(filter(None, map(self.uses.origins.get, own)), None):
                self.reached[block] = enum

    def pins(self, slots: Set[Label]) -> Iterator[Pin]:
        facts, key = self.facts, ("enums", *self.reached, len(slots))
        groups = grouped(
            ((meaning.constant.label.block, meaning.enum.name), meaning)
            for meaning in facts.events.once(key, lambda: list(self._meanings(slots)))
            if facts.build.has(meaning.constant.guard)
        )
        done: set[Origin] = set()
        enumerators: dict[Origin, str] = {}
        checked: set[tuple[str, Module]] = set()
        for meanings in groups.values():
            group = _Group(self, meanings)
            yield from group.pins()
            done |= group.origins
            enumerators |= group.enumerators
            checked.update([(group.title, group.block.site.module)] * bool(group.enumerators))
        yield from self.translations.crossed(enumerators)
        yield from self.uses.at_calls(enumerators, done)
        yield from self.uses.unexplained(checked) if self.has_slots else ()

    def _meanings(self, slots: Set[Label]) -> Iterator[EnumMeaning]:
        for block, constants in self._blocks.items():
            others = [constant for constant in constants if constant.label not in slots]
            yield from EnumBlock(self.facts, self.reached, block, others).meanings()


class _Group:
    """The constants of one block that name values of one enum."""

    def __init__(self, ledger: EnumLedger, meanings: Sequence[EnumMeaning]) -> None:
        self.ledger, self.facts, self.names = ledger, ledger.facts, ledger.facts.enum_names
        first = meanings[0].constant.label
        self.enum, self.block = meanings[0].enum, first.block
        self.title = first.type_name or next(iter(first.block.titles), "")
        self.spelled = {one.candidates[0] for one in meanings if len(one.candidates) == 1}
        """The enumerators that some name means beyond doubt."""
        values = [_Value(self, meaning) for meaning in meanings]
        self.right = [value for value in values if value.fitting]
        self.values = [value for value in values if value.fitting or value.is_a_claim()]
        self.wrong = len(self.values) - len(self.right)
        self.are_full = all(meaning.is_full for meaning in meanings)
        self.origins: set[Origin] = set()
        """The numbers that were checked."""
        self.enumerators: dict[Origin, str] = {}
        """For each constant that was checked, the enumerator that it stands for."""

    def pins(self) -> Iterator[Pin]:
        has_warned = False
        for value in self.values:
            rule, standing = IS_ENUM_VALUE.decide(value)
            if standing is Standing.PIN:
                yield from value.pins(rule)
            elif standing is not Standing.IGNORED:
                is_warned = standing is Standing.WARNED and not has_warned
                has_warned |= is_warned
                label = value.label
                name = self.title if is_warned and self.is_renumbered else label.name
                reason = "it resembles one of upstream's enumerators, but is not seen to reach ORT"
                step = f"if it is a value of {self.enum.name}, map its name in the config"
                yield UnreadPin(name, reason, label.site.place, step, "constant", is_warned)

    @cached_property
    def is_borne_out(self) -> bool:
        """So many of its numbers are upstream's that the others are mistakes."""
        is_telling = self.are_full or self.enum.fits_title(self.title)
        is_telling = is_telling or bears_out(value.value or 0 for value in self.right)
        return is_telling and len(self.right) >= max(2, 2 * self.wrong) and not self.has_own_numbers

    @cached_property
    def is_renumbered(self) -> bool:
        """A wrapper that never reads the table, as upstream's own Java, may renumber the names."""
        is_upstreams = self.facts.names.type_names.get(letters(self.title)) == self.enum.name
        is_wrapper = self.are_full and not self.ledger.has_slots and not is_upstreams
        return is_wrapper and self.wrong > max(len(self.right), 2)

    @cached_property
    def is_translated(self) -> bool:
        return self.wrong > 0 and self.block in self.ledger.translated

    @cached_property
    def has_own_numbers(self) -> bool:
        is_apart = self.block.kind in LISTS and self.block not in self.ledger.reached
        return is_apart and (self.is_renumbered or self.is_translated)

    @cached_property
    def is_vouched_for(self) -> bool:
        """Something other than one name says that the block may be ORT's."""
        is_declared = any(value.meaning.is_declared for value in self.values)
        return self.ledger.has_slots or self.is_borne_out or is_declared

    @cached_property
    def are_shuffled(self) -> bool:
        """Its numbers are those of its names, in another order, or half of them are right."""
        numbers = sorted(value.value or 0 for value in self.values)
        is_shuffled = numbers == sorted(map(self.names.value, self.spelled))
        return is_shuffled or sum(bool(value.value) for value in self.right) >= self.wrong

    def is_suspect(self) -> bool:
        is_beside_slots = self.ledger.has_slots and self.block.kind != "map"
        is_likely = self.right or self.are_full or is_beside_slots
        is_related = self.facts.events.is_related(self.block.site.module)
        return bool(is_likely) and is_related and not self.is_translated


class _Value:
    """One constant of a group."""

    def __init__(self, group: _Group, meaning: EnumMeaning) -> None:
        self.group, self.meaning, self.label = group, meaning, meaning.constant.label
        self._facts, self._names, self._enum = group.facts, group.names, group.enum
        self._arm = group.ledger.translations.arms.get(meaning.constant)
        self.number = number = meaning.constant.number
        value = number.on(self._facts.pointer_size) if number else None
        # An enum is an int in C, so `1u << 31` has the bits of its lowest value.
        self.value = value - (1 << 32) if value and 1 << 31 <= value < 1 << 32 else value
        # Two names do not share one enumerator.
        free = [name for name in meaning.candidates if name not in group.spelled]
        self.candidates = free if len(meaning.candidates) > 1 else meaning.candidates
        fitting = (name for name in self.candidates if self._names.value(name) == self.value)
        self.fitting = next(fitting, None)

    def is_a_claim(self) -> bool:
        """Not the 6 in `case 6: case 7: return Int64`, nor a case whose name says nothing."""
        if not self._arm:
            return True
        named = self._enum.spelled(words(self.label.name))
        if not self._arm.is_decoding and not named:
            return bool(self.candidates)
        is_widened = self._arm.is_decoding and named in (one.fitting for one in self.group.right)
        if not named or is_widened:
            return False
        is_storage = self.group.ledger.translations.is_storage
        return not is_storage(self.meaning.constant, self._enum, named, self._actual())

    def is_harmless(self) -> bool:
        is_lone_arm = self._arm and len(self.group.values) == 1
        return bool(self.fitting) and self.group.is_vouched_for and not is_lone_arm

    def is_admitted(self) -> bool:
        is_own = self.number is not None and not is_alias(self.meaning.constant)
        is_near = self.group.is_vouched_for or self.group.are_full or self._arm
        return bool(self.candidates and is_own and is_near)

    def is_other_mapping(self) -> bool:
        """`Float => 4` gives a size, and a lone `Float => 1` may be right by chance."""
        return self._arm is not None and bool(self.fitting or not self.group.are_shuffled)

    def pins(self, rule: str) -> Iterator[Pin]:
        number, label = self.number, self.label
        if number is None or self.value is None:
            yield from self._unevaluated()
            return
        self.group.origins.add(number.origin)
        if number.guess not in ("", SEVERAL) and not self.fitting:
            self._facts.wanted.update(self._facts.events.flow.holders.get(number.origin, ()))
            reason = f"its value seems to be {self.value}, but {number.guess}"
            yield UnreadPin(label.name, reason, label.site.place, "write it as a plain number")
            return
        place = self._facts.literal_place(number)
        if not place.span or number.form.stride or is_alias(self.meaning.constant):
            place = label.site.place
        named = self.fitting or (self.candidates[0] if len(self.candidates) == 1 else None)
        if not (enumerator := named or self._misspelt()):
            known, rivals = tuple(self._enum.own_words), tuple(self.candidates)
            yield UnresolvedPin(label.name, place, known, slot=self.value)._replace(
                enum=self._enum.name,
                candidates=rivals,
                is_reached=bool(rivals) and self._is_passed() and not self._actual(),
                may_be_own=self._suits_own_name(),
            )
            return
        if not named:
            yield MisnamedPin(label.name, enumerator, place)
        if not self._arm:
            self.group.enumerators[number.origin] = enumerator
        pin = EnumPin(enumerator, self.value, place, rules=(self.meaning.rule, rule))
        yield self._pin(number, pin)

    def _pin(self, number: Number, pin: EnumPin) -> EnumPin:
        is_spelled = self.meaning.is_full or self._enum.spelled(words(self.label.name)) == pin.name
        # A binding that copies a whole enum may use none of it. One that picks a few uses them.
        count = len(self.group.values)
        is_few = 2 * count <= len(self._enum.own_words)
        is_picked = is_few and (count > 1 or self.meaning.is_declared)
        on_purpose = "" if self.fitting else self._on_purpose()
        return pin._replace(
            guessed_from="" if is_spelled else self.label.name,
            is_implicit=number.origin.is_implied,
            doubt="" if self.fitting else on_purpose or self._doubt(number, pin.name),
            is_used=self._is_passed() if self._arm else self._is_passed() or is_picked,
            is_sure=not on_purpose,
            taken_from=number.labels[0].site.place if is_alias(self.meaning.constant) else None,
        )

    def _is_passed(self) -> bool:
        if self.number is None or (self._arm and self._arm.is_decoding):
            return False
        return self.number.origin in self.group.ledger.uses.origins

    def _actual(self) -> str:
        return self._names.named(self._enum, self.value)

    def _unevaluated(self) -> Iterator[UnreadPin]:
        needs = self.meaning.constant.needs
        if self.candidates and not self._names.exact(needs.rpartition(".")[2]):
            self._facts.wanted.update(needs.split("."))
            step = "write it as a number, or state it in a pin file"
            reason = "its value cannot be evaluated"
            yield UnreadPin(self.label.name, reason, self.label.site.place, step)

    def _on_purpose(self) -> str:
        """Why a case may be meant to give another value than its name says."""
        if not self._arm:
            return ""
        if any(other.value == self.value for other in self.group.right):
            return "another case has the same number, which may be on purpose"
        is_loose = self._arm.side.kind == "call" or len(self.group.values) == 1
        return "the case may convert the value on purpose" if is_loose else ""

    def _suits_own_name(self) -> bool:
        """May the name be the binding's own, as in `NO_OPT = 0` or `Unknown = -1`?

        Its value is then one that no neighbour names, or lies outside the enum and is not passed.
        """
        if self.candidates or any(map(self._is_like, self._unnamed())):
            return False
        if actual := self._actual():
            return actual in self._unnamed()
        values = list(map(self._names.value, self._enum.own_words))
        return not self._is_passed() and not min(values) < (self.value or 0) < max(values)

    def _misspelt(self) -> str | None:
        there = (name for name in self._unnamed() if self._names.value(name) == self.value)
        return None if self.candidates else next(filter(self._is_like, there), None)

    def _unnamed(self) -> list[str]:
        named = self.group.spelled | {value.fitting for value in self.group.right}
        return [name for name in self._enum.own_words if name not in named]

    def _is_like(self, enumerator: str) -> bool:
        own = "".join(self._enum.own(words(self.label.name)))
        return similarity(own, "".join(self._enum.own_words[enumerator])) > NEAR_MISS

    def _doubt(self, number: Number, enumerator: str) -> str:
        right = self._names.value(enumerator)
        # Bindings use `CPU` for the default memory, where upstream has it for CPU_OUTPUT.
        if (first := self._names.named(self._enum, right)) not in (enumerator, *self.group.spelled):
            return f"{enumerator} is another name of {first}, which may not be what you mean"
        dependants = self._facts.events.dependants.get(number.origin, ())
        for name in (one.fitting for one in self.group.right if one.meaning.constant in dependants):
            return f"the right number here would make {name} wrong, which is derived from it"
        return too_narrow(number, right)


# fmt: off
IS_ENUM_VALUE = Verdict[_Value](
    Rule("enum-declared", "ORT_ENABLE_ALL = 3",
         lambda value: value.meaning.is_declared and not value.group.has_own_numbers, Standing.PIN),
    Rule("values-agree", "LOG_INFO = 1; LOG_ERROR = 3; LOG_FATAL = 4; LOG_WARNING = 5",
         lambda value: value.group.is_borne_out, Standing.PIN),
    Rule("value-right", "LOG_WARNING = 2",
         lambda value: value.is_harmless() and not value.group.has_own_numbers, Standing.PIN),
    Rule("says-too-little", "LOG_WARNING = 30",
         lambda value: not value.is_admitted(), Standing.IGNORED),
    Rule("other-mapping", "SIZES = {np.float32: 4, np.int64: 8, np.uint8: 1}",
         _Value.is_other_mapping, Standing.IGNORED),
    Rule("suspect-value", "LOG_WARNING = 3",
         lambda value: value.group.is_suspect(), Standing.WARNED),
    Rule("resembles-value", 'LOG = {"warning": 30}', always, Standing.LISTED),
)
# fmt: on
