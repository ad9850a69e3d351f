"""The macros that a file defines, and what a use expands to in each build."""

from bisect import bisect_left
from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from ortgate.bindings.languages.c.spelling import UPSTREAM_MACROS
from ortgate.bindings.languages.shared.macro_conditions import ALWAYS, both
from ortgate.bindings.nodes import Node, Region
from ortgate.preprocessor.directives import Directive
from ortgate.preprocessor.macros import Expansion, Macro, Tokens, TooManyTokens, parse_macro
from ortgate.preprocessor.tokens import is_word, spaced, with_offsets

MAX_EXPANDED_TOKENS = 500_000
# How many mixes of definitions one use may have, where its macros are defined under `#if`.
MAX_VARIANTS = 32


class Definition(NamedTuple):
    at: int
    """Where its name is."""
    directive: Directive
    macro: Macro
    text: str
    """Its body, with no needless spaces."""


class Variant(NamedTuple):
    """What a use expands to in the builds that compile these definitions."""

    definitions: list[Definition]
    tokens: Tokens[int]


def tokens_in(data: bytes, start: int, end: int) -> Tokens[int]:
    """The `(` of `F(x)` gets the offset of `F`, so that an expansion stands at its macro's name."""
    tokens = with_offsets(data, start, end)
    for index in range(1, len(tokens)):
        if tokens[index][0] == "(" and is_word(tokens[index - 1][0]):
            tokens[index] = "(", tokens[index - 1][1]
    return tokens


class Definitions(Expansion[int]):
    """`regions` are the file's `#if` branches. A token's origin is its offset in `data`."""

    def __init__(
        self, data: bytes, directives: Iterable[Directive], regions: Sequence[Region] = ()
    ) -> None:
        super().__init__(self._choose, MAX_EXPANDED_TOKENS)
        self.all: list[Definition] = []
        self.lists: set[str] = set()
        """The macros whose rows stay where they are written, and do not move to the use."""
        self._data, self._regions = data, regions
        self._changes: dict[str, list[tuple[int, Definition | None]]] = {}
        """For each name, where it is defined and undefined."""
        for directive in directives:
            if directive.word == "undef":
                self._changes.setdefault(directive.rest, []).append((directive.start, None))
            elif directive.word == "define" and (macro := parse_macro(directive.rest)):
                self._add(directive, macro)
        # The state of one call of `variants`.
        self._chosen: dict[str, Definition] = {}
        self._untried: list[dict[str, Definition]] = []
        self._at = 0
        self._names: Container[str] = ()

    def _add(self, directive: Directive, macro: Macro) -> None:
        if not UPSTREAM_MACROS.fullmatch(macro.name):
            after_word = self._data.find(b"define", directive.start) + len("define")
            at = self._data.find(macro.name.encode(), after_word, directive.end)
            text = "".join(spaced(macro.body))
            self.all.append(Definition(max(at, directive.start), directive, macro, text))
            self._changes.setdefault(macro.name, []).append((directive.start, self.all[-1]))

    def body(self, definition: Definition) -> Tokens[int]:
        """A macro's tokens, each where it is written."""
        written = tokens_in(self._data, definition.at, definition.directive.end)
        texts = definition.macro.body
        offsets = [offset for _, offset in written[len(written) - len(texts) :]]
        return list(zip(texts, offsets + [definition.at] * len(texts), strict=False))

    def in_force(self, name: str, at: int) -> list[Definition]:
        """The definitions that some build may have at an offset, the latest first."""
        changes = self._changes.get(name, [])
        found: list[Definition] = []
        overridden: list[set[int]] = []
        around_use = set(self._branches_around(at)) if changes else set()
        for start, definition in reversed(changes[: bisect_left(changes, (at,))]):
            branches = set(self._branches_around(start))
            if definition and not any(later <= branches for later in overridden):
                found.append(definition)
            if branches <= around_use or len(found) > MAX_VARIANTS:
                break
            overridden.append(branches)
        return found

    def _branches_around(self, at: int) -> dict[int, Node]:
        return {start: holds for start, end, holds in self._regions if start <= at < end}

    def condition(self, variant: Variant) -> Node:
        """What holds in a build that has a variant."""
        found: Node = ALWAYS
        for definition in variant.definitions:
            for holds in self._branches_around(definition.at).values():
                found = both(found, holds)
        return found

    def variants(
        self, tokens: Tokens[int], at: int, names: Container[str] | None = None
    ) -> list[Variant]:
        """Expand the macros of these names, or all, once for each mix of their definitions.

        Past a limit there are no variants.
        """
        self._at, self._names = at, self._changes if names is None else names
        found: list[Variant] = []
        self._untried = [{}]
        while self._untried:
            self._chosen = self._untried.pop()
            try:
                expanded = self.of(tokens)
            except TooManyTokens:
                return []
            found.append(Variant(list(self._chosen.values()), expanded))
            if len(found) + len(self._untried) > MAX_VARIANTS:
                return []
        return found

    def _choose(self, name: str) -> Macro | None:
        """Take a name's latest definition, and leave each of the others to a variant of its own."""
        if name not in self._chosen:
            if name not in self._names or not (candidates := self.in_force(name, self._at)):
                return None
            self._untried += [self._chosen | {name: other} for other in candidates[:0:-1]]
            self._chosen[name] = candidates[0]
        return self._chosen[name].macro

    def body_at(self, macro: Macro, use: int) -> Tokens[int]:
        """A number stays where it is written, for `--fix`."""
        body = self.body(self._chosen[macro.name])
        if macro.name in self.lists:
            return body
        return [(text, offset if text[0].isdigit() else use) for text, offset in body]
