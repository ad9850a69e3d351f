"""The structure that all languages share: brackets, separators, lines and indentation."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from ortgate.bindings.tokens.lexing import Token

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
# Deeper brackets are read as plain marks, which bounds the recursion.
_MAX_DEPTH = 25
# How many tokens before a block may hold its name. A minified line may be of any length.
_MAX_HEADER = 16
# `pub mut:` is a label. `enum Level(v: Int):` opens a block.
_MAX_LABEL = 3


class Item(NamedTuple):
    """A token, or an opening bracket with all that it encloses."""

    token: Token
    last_line: int
    inner: Sequence["Item"] | None = None
    block: "PhraseBlock | None" = None
    """The same as `inner`, in phrases."""

    @property
    def text(self) -> str:
        return self.token.text


class Phrase(NamedTuple):
    """What stands between commas, semicolons and line ends: a field, a constant, an argument."""

    items: Sequence[Item]
    separator: str
    starts_line: bool
    below: "PhraseBlock"
    """The phrases that are indented under it."""

    @property
    def first(self) -> Token:
        return self.items[0].token


class PhraseBlock(NamedTuple):
    """Sibling phrases: those in one pair of brackets, or indented under one line."""

    header: list[Token]
    phrases: list[Phrase]
    bracket: str

    @property
    def titles(self) -> list[str]:
        return [token.text for token in self.header if token.is_name]


def flat(items: Sequence[Item]) -> Iterator[Token]:
    levels = [iter(items)]
    while levels:
        for item in levels[-1]:
            yield item.token
            if item.inner:
                levels.append(iter(item.inner))
                break
        else:
            levels.pop()


def unwrapped(items: Sequence[Item]) -> Sequence[Item]:
    """The inside of a phrase that is all in brackets, as `(run :pointer)` is."""
    return items[0].inner or items if len(items) == 1 else items


def outline(tokens: Sequence[Token]) -> PhraseBlock:
    return _block(_nested(tokens), [], "")


def _nested(tokens: Sequence[Token]) -> list[Item]:
    levels: list[list[Item]] = [[]]
    openers: list[Token] = []

    def close(line: int) -> None:
        inner = levels.pop()
        levels[-1].append(Item(openers.pop(), line, inner))

    for token in tokens:
        if token.kind == "mark" and token.text in _CLOSERS and len(openers) < _MAX_DEPTH:
            openers.append(token)
            levels.append([])
        elif token.kind == "mark" and openers and token.text == _CLOSERS[openers[-1].text]:
            close(token.line)
        else:
            levels[-1].append(Item(token, token.line + token.text.rstrip().count("\n")))
    while openers:
        close(tokens[-1].line)
    return levels[0]


def _phrases(items: Sequence[Item]) -> Iterator[Phrase]:
    own: list[Item] = []
    line, starts_line = 0, True
    for item in items:
        is_new_line, line = item.token.line > line, item.last_line
        if item.text in ("&", "\\") and not own:
            continue  # Fortran's and C's marks for a line that goes on.
        if item.text in (",", ";"):
            if own:
                yield Phrase(own, item.text, starts_line, PhraseBlock([], [], ""))
            own = []
            continue
        if own and (_ends_at_line(own, item) if is_new_line else _is_whole(own, item)):
            yield Phrase(own, "", starts_line, PhraseBlock([], [], ""))
            own = []
        starts_line = starts_line if own else is_new_line
        own.append(item)
    if own:
        yield Phrase(own, "", starts_line, PhraseBlock([], [], ""))


def _ends_at_line(own: Sequence[Item], following: Item) -> bool:
    """A value may stand on the line after its equals sign."""
    is_value = following.token.kind == "number" or following.inner is not None
    return own[-1].text not in ("=", ":=") or not is_value


def _is_whole(own: Sequence[Item], following: Item) -> bool:
    """Does a phrase end here with no separator? `(a 1) (b 2)` and `:a 1 :b 2` are two each."""
    if len(own) == 1:
        return own[0].token.kind == "directive" or bool(own[0].inner and following.inner)
    if own[-2].token.is_name and own[-1].token.kind == "number":
        is_pair = len(own) == 2 or (len(own) == 3 and own[0].text == ":")
        return is_pair and (following.token.is_name or following.text == ":")
    return (own[-2].text, own[-1].text) == ("=", "enum") and following.token.is_name


def _block(items: Sequence[Item], header: list[Token], bracket: str) -> PhraseBlock:
    top = PhraseBlock(header, [], bracket)
    open_lines: list[tuple[int, PhraseBlock]] = []
    line: list[Token] = []
    previous: list[Token] = []
    phrases = list(_phrases(items))
    for phrase, following in zip_longest(phrases, phrases[1:]):
        is_aside = _is_aside(phrase, bracket)
        if phrase.starts_line and not is_aside:
            previous, line = line, []
            open_lines = [pair for pair in open_lines if pair[0] < phrase.first.column]
        phrase = phrase._replace(items=list(_with_blocks(phrase.items, previous or header)))
        (open_lines[-1][1] if open_lines else top).phrases.append(phrase)
        line += (item.token for item in phrase.items)
        is_last = following is None or following.starts_line or line[-1].text == "enum"
        if is_last and not phrase.separator and not is_aside and len(open_lines) < _MAX_DEPTH:
            open_lines.append((line[0].column, phrase.below))
            # In Pascal, `record` may stand alone, with the type's name on the line above.
            is_continued = len(line) == 1 and previous[-1:] and previous[-1].text in ("=", "is")
            phrase.below.header.extend([*(previous if is_continued else ()), *line][-_MAX_HEADER:])
    return top


def _is_aside(phrase: Phrase, bracket: str) -> bool:
    """Directives and labels such as `public:` stand at any indentation."""
    is_label = bracket == "{" and phrase.items[-1].text == ":" and len(phrase.items) <= _MAX_LABEL
    return is_label or phrase.first.kind == "directive"


def _with_blocks(items: Sequence[Item], above: list[Token]) -> Iterator[Item]:
    """What stands before a bracket is its header, or else the line above is."""
    for at, item in enumerate(items):
        if item.inner:
            before = [earlier.token for earlier in items[max(at - _MAX_HEADER, 0) : at]]
            item = item._replace(
                block=_block(item.inner, before or above[-_MAX_HEADER:], item.text)
            )
        yield item
