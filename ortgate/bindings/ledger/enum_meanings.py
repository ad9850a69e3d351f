"""Which enumerator each constant names, and what declares or reaches its enum."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ortgate.bindings import comments
from ortgate.bindings.enum_names import KnownEnum
from ortgate.bindings.flow.events import Constant
from ortgate.bindings.flow.origins import ConstantBlock
from ortgate.bindings.ledger.build_facts import BuildFacts
from ortgate.bindings.names import ORT_WORDS, letters, words
from ortgate.bindings.site import Site

LISTS = ("enum", "ordinals", "map")


class EnumMeaning(NamedTuple):
    constant: Constant
    enum: KnownEnum
    candidates: Sequence[str]
    is_full: bool = False
    """It has upstream's whole name, or its comment does."""
    is_declared: bool = False
    """It is ORT's, whatever its value and those of its neighbours."""


class EnumMeanings:
    def __init__(self, facts: BuildFacts, reached: Mapping[object, KnownEnum]) -> None:
        """`reached` has the labels, blocks and names of types that get to an enum parameter."""
        self._facts, self._reached, self._names = facts, reached, facts.enum_names

    def of(self, block: ConstantBlock, constants: Sequence[Constant]) -> Iterator[EnumMeaning]:
        title = block.titles[0] if block.titles and block.kind != "function" else ""
        known = self._enum_of_block(block, title)
        found: list[tuple[Constant, EnumMeaning | None]] = []
        headed: list[KnownEnum] = []
        previous = -1
        for constant in constants:
            label, number = constant.label, constant.number
            is_alias = number is not None and number.labels[0] != label
            if is_alias and block.kind in ("map", "function"):
                continue  # `{"double": FLOAT}` and `level = WARNING` only use a constant.
            if block.kind == "scope":
                # A heading holds until the first blank line.
                line = label.site.module.source.line_of(label.site.at)
                headed = self._headed(label.site) or (headed if line <= previous + 1 else [])
                previous = line
            typed = self._reached.get((label.type_name, label.site.module)) or self._titled(
                label.type_name, block
            )
            own = self._reached.get(label) or typed or known or _chosen(headed, label.name)
            found.append((constant, self._meaning(constant, title, own)))
        counts = Counter(meaning.enum.name for _, meaning in found if meaning)
        usual = next((name for name, count in counts.items() if 2 * count > len(found)), None)
        found = [(c, None if self._is_chance(m, title, usual) else m) for c, m in found]
        if not any(meaning and meaning.candidates for _, meaning in found):
            return  # Some other ExecutionMode
        for constant, meaning in found:
            if meaning:
                yield meaning
            elif usual and block.kind == "enum" and title:
                enum = self._names.enums[usual]
                yield EnumMeaning(constant, enum, enum.candidates(words(constant.label.name)))

    def _is_chance(self, meaning: EnumMeaning | None, title: str, usual: str | None) -> bool:
        """`CoreMLFlags.NONE`: a word of the title fits an enum; most of the block does not."""
        if meaning is None or meaning.is_full or meaning.is_declared or meaning.enum.name == usual:
            return False
        label = meaning.constant.label
        return not (
            meaning.enum.fits_title(title) or self._names.resembled(label.name, label.type_name)
        )

    def _enum_of_block(self, block: ConstantBlock, title: str) -> KnownEnum | None:
        if reached := self._reached.get(block) or (
            block.kind in LISTS and self._reached.get((title, block.site.module))
        ):
            return reached
        if block.kind == "ordinals":
            return None
        return (
            self._titled(title, block)
            or (block.kind in LISTS and _chosen(self._headed(block.site), ""))
            or None
        )

    def _titled(self, title: str, block: ConstantBlock) -> KnownEnum | None:
        """`OrtLoggingLevel` is upstream's. `LoggingLevel` is only where ORT is the subject."""
        if (enum := self._names.is_named_after(title) if title else None) is None:
            return None
        is_marked = any(not ORT_WORDS.isdisjoint(words(each)) for each in (title, *block.titles))
        return enum if is_marked or letters(enum.name) in letters(title) else None

    def _headed(self, site: Site) -> list[KnownEnum]:
        """`// Values of ONNXTensorElementDataType`"""
        named = {each.name: each for each in self._names.named_in(comments.heading(site))}
        return list(named.values())

    def _meaning(
        self, constant: Constant, title: str, known: KnownEnum | None
    ) -> EnumMeaning | None:
        label, kind = constant.label, constant.label.block.kind
        if full := self._in_full(constant, title):
            enum = self._names.enums.get(self._facts.history.enum_of[full[0]])
            # As a key, an enumerator is translated to some other number: `ORT_FAIL => 13`.
            if enum is None or label.is_reference:
                return None
            return EnumMeaning(constant, enum, full, True, kind != "map" or known is enum)
        parts = words(label.name)
        # `AcmeOrtLoggingWarning`: what comes before the mark is the binding's own.
        start = next((at for at, word in enumerate(parts) if word in ORT_WORDS), 0)
        parts = parts[start:]
        if constant.number is None and kind not in LISTS:
            return None
        if known and ((candidates := known.candidates(parts)) or (kind == "enum" and title)):
            return EnumMeaning(constant, known, candidates, is_declared=True)
        if kind in ("function", "ordinals"):
            return None
        resembled = self._names.resembled("_".join(parts), label.type_name or title)
        titled = self._names.is_named_after(label.type_name or title)
        resembled = [each for each in resembled if each[0] is titled] or resembled
        if len(resembled) != 1:
            return None
        enum, enumerator = resembled[0]
        # `onnxElementFloat` has a mark, and `LoggingLevelInfo` all but one word of upstream's name.
        is_nearly_full = enum.title.issubset(parts) and len(enum.title) > 1
        is_declared = not ORT_WORDS.isdisjoint(parts) or (
            is_nearly_full and self._facts.events.mentions_ort(label.site.module)
        )
        return EnumMeaning(constant, enum, [enumerator], is_declared=is_declared and kind != "map")

    def _in_full(self, constant: Constant, title: str) -> list[str]:
        """The enumerator that the config, the name or a comment spells out."""
        label = constant.label
        mapped = self._facts.names.mappings.get(label.name, "")
        if self._facts.names.is_enumerator(mapped):
            return [mapped]
        if exact := self._names.exact(label.name, title):
            return [exact]
        if constant.number and label.block.kind != "function":
            for comment in comments.beside(label.site, label.site.at):
                if cited := self._names.in_comment(label.name, comment):
                    return [cited]
        return []


def _chosen(headed: Sequence[KnownEnum], name: str) -> KnownEnum | None:
    """The enum that a heading names. Of several, the one that has this constant."""
    fitting = [each for each in headed if len(headed) == 1 or each.candidates(words(name))]
    return fitting[0] if len(fitting) == 1 else None
