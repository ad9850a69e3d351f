"""Which enum? The enumerator that each constant names, and what declares or reaches its enum."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, filterfalse
from typing import NamedTuple

from ortgate.bindings import comments
from ortgate.bindings.enum_names import KnownEnum
from ortgate.bindings.flow.events import Constant
from ortgate.bindings.flow.origins import ConstantBlock
from ortgate.bindings.ledger.build_facts import BuildFacts
from ortgate.bindings.ledger.verdicts import Rule, Verdict
from ortgate.bindings.names import ORT_WORDS, letters, words
from ortgate.bindings.site import Site

LISTS = ("enum", "ordinals", "map")
# `{float: 4, double: 8}` may as well list sizes, so it takes three types to suggest the enum.
_MIN_ELEMENTS = 3

Reached = Mapping[object, KnownEnum]
"""The origins, the blocks and the types (by name and file) that get to an enum parameter."""


class EnumMeaning(NamedTuple):
    constant: Constant
    enum: KnownEnum
    candidates: Sequence[str]
    is_full: bool = False
    """It has upstream's whole name, or its comment does."""
    is_declared: bool = False
    """It is ORT's, whatever its value and those of its neighbours."""
    rule: str = ""


class EnumBlock:
    """Constants that stand together."""

    def __init__(
        self,
        facts: BuildFacts,
        reached: Reached,
        block: ConstantBlock,
        constants: Sequence[Constant],
    ) -> None:
        self.facts, self.names, self.reached, self.block = facts, facts.enum_names, reached, block
        self.title = block.titles[0] if block.titles and block.kind != "function" else ""
        # `{"double": FLOAT}` and `level = WARNING` only use a constant.
        is_use = block.kind in ("map", "function")
        self._constants = list(filterfalse(is_alias, constants)) if is_use else constants

    def meanings(self) -> list[EnumMeaning]:
        found = [(case.constant, _decided(case)) for case in self._cases()]
        counts = Counter(meaning.enum.name for _, meaning in found if meaning)
        usual = next((name for name, count in counts.items() if 2 * count > len(found)), None)
        kept = {
            constant: meaning
            for constant, meaning in found
            if meaning and not self._is_chance(meaning, usual)
        }
        if not any(meaning.candidates for meaning in kept.values()):
            return []  # Some other ExecutionMode
        if usual and self.block.kind == "enum" and self.title:
            enum = self.names.enums[usual]
            for constant in (constant for constant, _ in found if constant not in kept):
                candidates = enum.candidates(words(constant.label.name))
                kept[constant] = EnumMeaning(constant, enum, candidates, rule="same-enum")
        return sorted(kept.values(), key=lambda meaning: meaning.constant.label.site.at)

    def _cases(self) -> Iterator["_Name"]:
        headed: list[KnownEnum] = []
        previous = -1
        for constant in self._constants:
            site = constant.label.site
            if self.block.kind == "scope":
                # A heading holds until the first blank line.
                line = site.module.source.line_of(site.at)
                headed = self.heading(site) or (headed if line <= previous + 1 else [])
                previous = line
            yield _Name(self, constant, headed)

    def _is_chance(self, meaning: EnumMeaning, usual: str | None) -> bool:
        """One name may fit an enum by chance, as `CoreMLFlags.NONE` does, while the rest do not."""
        if meaning.is_full or meaning.is_declared or meaning.enum.name == usual:
            return False
        label = meaning.constant.label
        is_titled = meaning.enum.fits_title(self.title)
        return not (is_titled or self.names.resembled(label.name, label.type_name))

    def titled(self, title: str) -> KnownEnum | None:
        """`OrtLoggingLevel` is upstream's. `LoggingLevel` is only where ORT is the subject."""
        if (enum := self.names.is_named_after(title) if title else None) is None:
            return None
        is_marked = not ORT_WORDS.isdisjoint(chain(*map(words, (title, *self.block.titles))))
        return enum if is_marked or letters(enum.name) in letters(title) else None

    def heading(self, site: Site) -> list[KnownEnum]:
        """`// Values of ONNXTensorElementDataType`"""
        return self.names.named_in(comments.heading(site))

    @cached_property
    def reached_enum(self) -> KnownEnum | None:
        by_type = self.reached.get((self.title, self.block.site.module))
        return self.reached.get(self.block) or (by_type if self.block.kind in LISTS else None)

    @cached_property
    def headed_enum(self) -> KnownEnum | None:
        headed = self.heading(self.block.site) if self.block.kind in ("enum", "map") else []
        return headed[0] if len(headed) == 1 else None

    @cached_property
    def lists_elements(self) -> bool:
        """`{1: np.float32, 6: np.int32, 7: np.int64}` needs no title."""
        count = sum(
            bool(self.names.elements.spelled(words(label.name)))
            for label, number, *_ in self._constants
            if self.block.kind in LISTS and number and not number.origin.is_implied
        )
        return count >= _MIN_ELEMENTS and self.facts.events.is_related(self.block.site.module)


def is_alias(constant: Constant) -> bool:
    """`CPU = CPU_OUTPUT`"""
    return constant.number is not None and constant.number.labels[:1] not in ((), (constant.label,))


class _Name:
    """One constant in its block."""

    def __init__(self, block: EnumBlock, constant: Constant, headed: Sequence[KnownEnum]) -> None:
        self.block, self.constant, self.label = block, constant, constant.label
        self._names, self._headed, self._kind = block.names, headed, block.block.kind
        parts = words(self.label.name)
        # `AcmeOrtLoggingWarning`: what comes before the mark is the binding's own.
        self._parts = parts[next((at for at, word in enumerate(parts) if word in ORT_WORDS), 0) :]

    def in_full(self, enumerator: str | None) -> EnumMeaning | None:
        enum = self._names.enums.get(self.block.facts.history.enum_of.get(enumerator or "", ""))
        if not (enumerator and enum):
            return None
        # As a key, an enumerator may be translated to any other number: `ORT_FAIL => 13`.
        is_titled = not self.label.is_reference and enum is self.block.titled(self.block.title)
        is_declared = self._kind != "map" or is_titled or enum is self.reached_enum()
        return EnumMeaning(self.constant, enum, [enumerator], True, is_declared)

    def cited(self) -> str | None:
        if not self.constant.number or self._kind == "function":
            return None
        beside = comments.beside(self.label.site, self.label.site.at)
        cited = (self._names.in_comment(self.label.name, comment) for comment in beside)
        return next(filter(None, cited), None)

    def reached_enum(self) -> KnownEnum | None:
        reached, number = self.block.reached, self.constant.number
        own = reached.get(number.origin) if number and not is_alias(self.constant) else None
        typed = reached.get((self.label.type_name, self.label.site.module))
        return own or (None if self.label.is_reference else typed) or self.block.reached_enum

    def within(self, enum: KnownEnum | None, is_declared: bool = False) -> EnumMeaning | None:
        """Its meaning if it is of this enum. `Info => 1` is not declared by a title alone."""
        if enum is None or (self.constant.number is None and self._kind not in LISTS):
            return None
        candidates = enum.candidates(self._parts)
        if not candidates and not (self._kind == "enum" and self.block.title):
            return None
        is_declared = is_declared or not self.label.is_reference
        return EnumMeaning(self.constant, enum, candidates, is_declared=is_declared)

    def converted(self) -> EnumMeaning | None:
        """`Level::Info => 1`, where a Level gets to ORT. Only in `from` or `into` is that sure."""
        label = self.label
        enum = self.block.reached.get((label.type_name, None)) if label.is_reference else None
        return self.within(enum, is_declared=self.block.title in ("from", "into"))

    def by_title(self) -> EnumMeaning | None:
        own = self.block.titled(self.block.title) if self._kind != "ordinals" else None
        return self.within(self.block.titled(self.label.type_name) or own)

    def by_heading(self) -> EnumMeaning | None:
        """Of several enums that a heading names, the one that has this constant."""
        headed = self._headed
        fitting = [enum for enum in headed if len(headed) == 1 or enum.candidates(self._parts)]
        return self.within(self.block.headed_enum or (fitting[0] if len(fitting) == 1 else None))

    @cached_property
    def resembled(self) -> EnumMeaning | None:
        is_listed = self.constant.number is not None or self._kind in LISTS
        if not is_listed or self._kind in ("function", "ordinals"):
            return None
        title = self.label.type_name or self.block.title
        found = self._names.resembled("_".join(self._parts), title)
        found = [pair for pair in found if pair[0] is self._names.is_named_after(title)] or found
        return EnumMeaning(self.constant, found[0][0], [found[0][1]]) if len(found) == 1 else None

    def marked(self) -> EnumMeaning | None:
        """`onnxElementFloat` has a mark, and `LoggingLevelInfo` all but one word of the name."""
        if not (meaning := self.resembled) or self._kind == "map":
            return None
        title, events = meaning.enum.title, self.block.facts.events
        is_nearly_full = len(title) > 1 and title.issubset(self._parts)
        is_near = is_nearly_full and events.mentions_ort(self.label.site.module)
        is_marked = not ORT_WORDS.isdisjoint(self._parts)
        return meaning._replace(is_declared=True) if is_marked or is_near else None

    def among_elements(self) -> EnumMeaning | None:
        name = self.block.lists_elements and self._names.elements.spelled(self._parts)
        return EnumMeaning(self.constant, self._names.elements, [name]) if name else None


def _decided(name: _Name) -> EnumMeaning | None:
    rule, meaning = WHICH_ENUM.decide(name)
    found: EnumMeaning | None = meaning and meaning._replace(rule=rule)
    return found


# fmt: off
WHICH_ENUM = Verdict[_Name](
    Rule("mapped", "TOP = 3",
         lambda name: name.in_full(name.block.facts.names.mappings.get(name.label.name))),
    Rule("enumerator-name", "ORT_ENABLE_ALL = 3",
         lambda name: name.in_full(name.block.names.exact(name.label.name, name.block.title))),
    Rule("enumerator-comment", "BEST = 3  # ORT_ENABLE_ALL",
         lambda name: name.in_full(name.cited())),
    Rule("reaches-enum", "ALL = 3; api[23](options, ALL)",
         lambda name: name.within(name.reached_enum(), is_declared=True)),
    Rule("converts-enum",
         "enum L {Info} fn from(l: L) {match l {L::Info => 2}} fn f(l: L) {api()[3](l, a, b)}",
         _Name.converted),
    Rule("enum-title", "class OrtLoggingLevel: WARN = 3", _Name.by_title),
    Rule("enum-heading", "# ONNXTensorElementDataType\nI64 = 6", _Name.by_heading),
    Rule("enum-mark", "ORT_LOG_WARNING = 3", _Name.marked),
    Rule("resembles-enumerator", "LOG_WARNING = 3", lambda name: name.resembled),
    Rule("among-elements", "KINDS = {1: np.float32, 6: np.int32, 8: np.int64}",
         _Name.among_elements),
)
# fmt: on
