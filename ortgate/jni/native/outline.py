"""Cutting a translation unit into functions, variables and typedefs.

This works on tokens and counts brackets, because a grammar loses whole functions to one macro from
a missing include. Function bodies are parsed later, by the grammar.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from ortgate.jni.native.c_types import declared_name
from ortgate.jni.native.preprocess import TranslationUnit
from ortgate.jni.native.tokens import Line, Token, split_at_commas, top_level
from ortgate.preprocessor.tokens import closing, is_word, texts_of

_RECORDS = ("class", "struct", "union")
_NOT_FUNCTIONS = ("noexcept", "throw", "decltype", "alignas", "requires", "asm", "__asm__")
_BOUNDARIES = frozenset("{};")


class Parameter(NamedTuple):
    name: str
    type: tuple[str, ...]
    default: Sequence[Token]


class Symbol(NamedTuple):
    name: str
    scope: tuple[str, ...]
    line: Line
    unit: TranslationUnit
    is_static: bool
    """Private to its unit."""


class Function:
    """A definition, or a prototype if it has no body."""

    def __init__(
        self,
        symbol: Symbol,
        result: Sequence[str],
        parameters: Sequence[Parameter],
        has_c_linkage: bool,
        body: Sequence[Token] = (),
    ) -> None:
        self.symbol = symbol
        self.result = result
        self.parameters = parameters
        self.has_c_linkage = has_c_linkage
        # Texts and lines are kept apart, as a pair for each token takes four times the memory.
        self.texts = tuple(texts_of(body))
        self._lines = tuple([line for _, line in body])

    @property
    def body(self) -> Iterator[Token]:
        return zip(self.texts, self._lines, strict=True)


class Variable(NamedTuple):
    symbol: Symbol
    initializer: Sequence[Token]
    is_extern: bool
    """It is only declared here."""


class Typedef(NamedTuple):
    name: str
    meaning: tuple[str, ...]


class Bases(NamedTuple):
    """`struct Name : Base {`"""

    name: str
    bases: Sequence[str]


class Unread(NamedTuple):
    """Tokens that may define functions, such as the use of a macro from a missing include."""

    tokens: Sequence[Token]


Item = Function | Variable | Typedef | Bases | Unread


class _Block(NamedTuple):
    scope: tuple[str, ...] = ()
    has_c_linkage: bool = False
    is_record: bool = False
    is_anonymous: bool = False


def outline(unit: TranslationUnit, tokens: Sequence[Token]) -> Iterator[Item]:
    texts = texts_of(tokens)
    blocks = [_Block(has_c_linkage=unit.is_c)]
    start = index = 0
    while index < len(texts):
        text = texts[index]
        if text == "(":
            index = closing(texts, index)
        elif text in _BOUNDARIES:
            head = _Head(unit, blocks[-1], tokens[start:index])
            if text != "{":
                yield from head.declarations()
                if text == "}" and len(blocks) > 1:
                    blocks.pop()
            elif block := head.opened_block():
                yield from head.macro_uses(len(head.texts))
                if ":" in head.words and block.scope:
                    yield Bases(block.scope[-1], head.words[head.words.index(":") :])
                blocks.append(block)
            else:
                opening, index = index, closing(texts, index)
                if head.continues_past_braces():
                    index += 1
                    continue
                yield from head.function(tokens[opening : index + 1])
                if index == len(texts):
                    yield Unread(tokens[opening:])
            start = index + 1
        index += 1
    yield Unread(tokens[start:])


class _Head:
    """What stands before a `;` or a `{`."""

    def __init__(self, unit: TranslationUnit, block: _Block, tokens: Sequence[Token]) -> None:
        self.unit = unit
        self.block = block
        self.texts = texts_of(tokens)
        labels = 0
        while self.texts[labels + 1 : labels + 2] == [":"] and block.is_record:
            labels += 2
        self.tokens, self.texts = tokens[labels:], self.texts[labels:]
        self.outer = list(top_level(self.texts))
        self.words = [text for _, text in self.outer]
        self.is_assignment = "=" in self.words and "operator" not in self.words
        self.opening = self._parameter_list()

    def _parameter_list(self) -> int | None:
        openings: list[int] = []
        for index, text in self.outer:
            if (text in (":", "->") and openings) or (text == "=" and self.is_assignment):
                break
            if text == "(" and index and self.texts[index - 1] not in _NOT_FUNCTIONS:
                openings.append(index)
        # Names in capitals are macros, unless there is nothing else.
        named = [index for index in openings if not self.texts[index - 1].isupper()]
        return max(named or openings, default=None)

    def opened_block(self) -> _Block | None:
        words, block = self.words, self.block
        if words[-2:-1] == ["extern"] and words[-1].startswith('"'):
            return block._replace(has_c_linkage=words[-1] == '"C"')
        if "namespace" in words and not self.unit.is_c:
            names = tuple(filter(is_word, words[words.index("namespace") + 1 :]))
            is_anonymous = block.is_anonymous or not names
            return block._replace(scope=block.scope + names, is_anonymous=is_anonymous)
        keywords = [position for position, word in enumerate(words) if word in _RECORDS]
        if not keywords or self.is_assignment or "enum" in words:
            return None
        after = [*words[keywords[-1] + 1 :], ":"]
        after = after[: after.index(":")]
        if "(" in after:
            return None
        names = tuple(word for word in after if is_word(word) and word != "final")[-1:]
        return block._replace(scope=block.scope + names, has_c_linkage=False, is_record=True)

    def continues_past_braces(self) -> bool:
        """Whether the braces after it are an initializer, and not the body of a function."""
        if self.opening is None or self.is_assignment:
            return True
        is_in_initializers = any(text == ":" and index > self.opening for index, text in self.outer)
        return is_in_initializers and is_word(self.texts[-1])

    def macro_uses(self, end: int) -> Iterator[Unread]:
        for index, text in self.outer:
            if text == "(" and 0 < index < end and self.texts[index - 1].isupper():
                yield Unread(self.tokens[index : closing(self.texts, index)])

    def _symbol(self, index: int) -> Symbol:
        name, line = self.tokens[index]
        qualifiers: list[str] = []
        while index > 1 and self.texts[index - 1] == "::" and is_word(self.texts[index - 2]):
            index -= 2
            qualifiers.insert(0, self.texts[index])
        is_static = "static" in self.words and not self.block.is_record
        is_hidden = self.block.is_anonymous and not self._has_c_linkage()
        scope = (*self.block.scope, *qualifiers)
        return Symbol(name, scope, line, self.unit, is_static or is_hidden)

    def _has_c_linkage(self) -> bool:
        return '"C"' in self.words or self.block.has_c_linkage

    def function(self, body: Sequence[Token]) -> Iterator[Item]:
        opening = self.opening or 0
        end = closing(self.texts, opening)
        name_at = opening - 1
        yield from self.macro_uses(opening + 1)
        if not is_word(self.texts[name_at]) and body:
            yield Unread(self.tokens[:opening])
        before, after = self.texts[:name_at], self.texts[end + 1 :]
        result = after[1:] if after[:1] == ["->"] else before[_last_index(before, ")") + 1 :]
        listed = split_at_commas(self.tokens[opening + 1 : end])
        parameters = [_parameter(tokens) for tokens in listed if texts_of(tokens) != ["void"]]
        if body and ":" in after:
            body = [*self._initializers(end + 1 + after.index(":")), *body]
        yield Function(self._symbol(name_at), result, parameters, self._has_c_linkage(), body)

    def _initializers(self, colon: int) -> Iterator[Token]:
        """Rewrite a constructor's `: a(b), c(d)` as assignments."""
        for (name, line), *value in filter(None, split_at_commas(self.tokens[colon + 1 :])):
            yield from ((name, line), ("=", line), *value, (";", line))

    def declarations(self) -> Iterator[Item]:
        words = self.words
        if "typedef" in words:
            name = "" if "(" in words else self.texts[-1]
            yield Typedef(name, tuple(self.texts[self.texts.index("typedef") + 1 : -1]))
        elif words[:1] == ["using"]:
            if words[2:3] == ["="]:
                yield Typedef(words[1], tuple(self.texts[3:]))
        elif self.opening is not None and not self.is_assignment:
            yield from self.function(())
            if self.unit.is_c and is_word(self.texts[-1]):
                # The parameters may be declared after the list, as before C89.
                yield Unread(self.tokens)
        else:
            yield from self.macro_uses(len(self.texts))
            yield from self._variables()

    def _variables(self) -> Iterator[Variable]:
        name_at = value_at = None
        for index, text in [*self.outer, (len(self.texts), ",")]:
            if text == ",":
                if name_at is not None:
                    initializer = () if value_at is None else self.tokens[value_at:index]
                    is_extern = "extern" in self.words and not initializer
                    yield Variable(self._symbol(name_at), initializer, is_extern)
                name_at = value_at = None
            elif value_at is None and text in ("=", "{"):
                value_at = index + (text == "=")
            elif value_at is None and is_word(text):
                name_at = index


def _last_index(texts: Sequence[str], wanted: str) -> int:
    return max((index for index, text in enumerate(texts) if text == wanted), default=-1)


def _parameter(tokens: Sequence[Token]) -> Parameter:
    texts = texts_of(tokens)
    end = texts.index("=") if "=" in texts else len(texts)
    declared = _declared_parameter(tuple(texts[:end]))
    return declared._replace(default=tokens[end + 1 :]) if end < len(texts) else declared


@lru_cache(maxsize=4096)
def _declared_parameter(texts: tuple[str, ...]) -> Parameter:
    name = declared_name(texts)
    return Parameter(name, tuple(text for text in texts if text != name), ())
