"""`#if` in C, C++, C# and Haskell. Each branch becomes a Region, so one parse sees them all."""

import re
from collections.abc import Iterator, Sequence

from ortgate.bindings.languages import language_of
from ortgate.bindings.languages.shared.macro_conditions import (
    ALWAYS,
    DefinedMacros,
    both,
    is_never,
    negated,
)
from ortgate.bindings.nodes import Integer, Module, Node, Region
from ortgate.bindings.source_file import SourceFile, blanked
from ortgate.preprocessor.directives import CONDITIONAL, Directive, Group, Part, nested, scan

# How much code before and after an `#if` is looked at, to see whether it splits a statement.
_NEARBY_BYTES = 4000


def preprocessed(module: Module, source: SourceFile) -> SourceFile:
    """Blank the conditional directives and the branches that are never compiled."""
    if b"endif" not in source.data:
        return source
    # In the files of other languages, the directives are those of embedded C.
    language = own if (own := language_of(source.path) or "") in ("csharp", "haskell") else "c"
    directives, skipped = scan(source.data, language)
    code = _Code(blanked(source.data, [*skipped, *(line[:2] for line in directives)]), language)
    regions: list[Region] = []
    dropped = [line[:2] for line in directives if line.word in CONDITIONAL]
    for branches in _groups(nested(directives)[0], ALWAYS, DefinedMacros(), len(source.data)):
        kept = [branch for branch in branches if not is_never(branch.condition)]
        if code.can_stand_together(kept, branches[-1].end):
            regions += kept
        else:
            # The branches cannot be parsed side by side, so only the first is kept, for all builds.
            # If it is just a constant's value, it keeps its condition.
            kept = kept[:1]
            regions += kept if code.before(kept[0].start).endswith((b"=", b"=>")) else ()
        for branch in branches:
            if not any(branch is other for other in kept):
                dropped.append((branch.start, branch.end))
                code.drop(branch)
    module.regions += [region for region in regions if not isinstance(region.condition, Integer)]
    return source.rewritten(blanked(source.data, dropped))


def _groups(
    parts: Sequence[Part], reached: Node, macros: DefinedMacros, size: int
) -> Iterator[list[Region]]:
    """Yield the branches of each `#if`, inner ones first. `parts` are under `reached`."""
    for part in parts:
        if isinstance(part, Directive) and part.word in ("define", "undef"):
            macros.change(part, reached)
        elif isinstance(part, Group):
            starts = [branch.condition.start for branch in part.branches]
            ends = [*starts[1:], part.endif.start if part.endif else size]
            regions: list[Region] = []
            none_so_far: Node = ALWAYS
            for branch, start, end in zip(part.branches, starts, ends, strict=True):
                test = macros.condition(branch)
                taken, none_so_far = both(none_so_far, test), both(none_so_far, negated(test))
                regions.append(Region(start, end, taken))
                yield from _groups(branch.parts, both(reached, taken), macros, size)
            yield regions


class _Code:
    """The text without directives, comments and strings, in which to judge where branches end."""

    def __init__(self, text: bytes, language: str) -> None:
        self._text = bytearray(text)
        self._is_haskell = language == "haskell"

    def drop(self, region: Region) -> None:
        self._text[region.start : region.end] = b" " * (region.end - region.start)

    def before(self, offset: int) -> bytearray:
        return self._text[max(0, offset - _NEARBY_BYTES) : offset].rstrip()

    def can_stand_together(self, branches: list[Region], end: int) -> bool:
        """Each branch must hold whole declarations, statements or items."""
        texts = [text for start, stop, _ in branches if (text := self._text[start:stop].rstrip())]
        pairs = (b"()", b"[]", b"{}")
        if any(text.count(left) != text.count(right) for text in texts for left, right in pairs):
            return False
        if not texts:
            return True
        after = self._text[end : end + _NEARBY_BYTES]
        if self._is_haskell:
            goes_on = re.match(rb"\s*\n[ \t]+\S", after) and re.match(rb"\s*\n\w", texts[-1])
            return not goes_on and not (texts[1:] and re.match(rb"\s*(?:::|=|->)", texts[-1]))
        rest = re.split(rb"[;{}]", after, maxsplit=1)[0]
        is_in_parentheses = rest.count(b")") > rest.count(b"(")
        is_last_item = len(texts) == 1 and after.lstrip().startswith((b"}", b","))
        before = self.before(branches[0].start)
        is_body = before.endswith(b")") and texts[0].lstrip().startswith(b"{")
        if is_body or before.endswith((b"=", b"=>")):
            return False
        ends = (b";", b"}") if is_in_parentheses else (b";", b"}", b",")
        return is_last_item or all(text.endswith(ends) for text in texts)
