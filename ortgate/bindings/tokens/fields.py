"""The fields of a block, in a syntax that is not known.

`CreateEnv: pointer` has a name of upstream's, and so shows how this language writes a field.
Then `padding: array[5, pointer]` is found to be one too.
"""

import re
from collections.abc import Callable, Iterator, Sequence

from ortgate.bindings import nodes
from ortgate.bindings.names import Vocabulary, letters
from ortgate.bindings.nodes import NOWHERE, Node
from ortgate.bindings.tokens.lexing import LexedFile, Token
from ortgate.bindings.tokens.outline import Item, Phrase, PhraseBlock, flat, unwrapped

ASSIGNMENTS = ("=", ":=", "<-")
FUNCTION_WORDS = re.compile(
    r"(?i)def|defn|defun|fn|fun|func|function|proc|procedure|sub|method|begin"
)
_FUNCTION = re.compile(r"(?i)->|proc(?:edure)?|function|fn|_?func?|funptr|delegate")
_POINTER = re.compile(r"(?i)[*^]|.*(?:ptr|pointer|address).*|access|opaque|nativeu?int|c?size_t")
_DECLARATION = re.compile(r"(?i)def\w*|fun|func|function|proc|procedure|sub|method|alias|typedef")
_STRUCT = re.compile(r"(?i)\w*(?:struct|record|object)\w*")
_HEADER = "onnxruntime_c_api.h"
# A type that no file declares takes one slot of a table.
_ENTRY = nodes.Other(NOWHERE)
_UNSURE_LENGTH = "how many slots it takes is not known"
_UNSURE_BLOCK = "its block may be no mirror of the table"


class Fields:
    def __init__(
        self, source: LexedFile, names: Vocabulary, lower: Callable[[Sequence[Item]], Node]
    ) -> None:
        self._names, self._lower = names, lower
        texts = (token.text for token in source.tokens if token.kind in ("string", "directive"))
        self._has_real_header = any(_HEADER in text for text in texts)
        """It names upstream's header, so a C compiler lays the table out."""

    def structs(self, block: PhraseBlock) -> Iterator[Node]:
        """Those of a block, and of each block inside it."""
        if not self._has_real_header:
            yield from filter(None, [self._struct_of(block)])
            for phrase in block.phrases:
                for inner in (*(item.block for item in phrase.items), phrase.below):
                    yield from self.structs(inner) if inner else ()

    def _struct_of(self, block: PhraseBlock) -> Node | None:
        phrases = [(phrase, self._whole(phrase)) for phrase in _with_whole_types(block.phrases)]
        named = [self._member_at(items) for _, items in phrases]
        known = [
            (items, at) for (_, items), at in zip(phrases, named, strict=True) if at is not None
        ]
        if all(len(items) == 1 and block.bracket for items, _ in known):
            return _names_in(block) if len(known) > 1 else None
        positions = {_name_position(items, at) for items, at in known}
        types = {_type(items, at) for items, at in known}
        fields: list[nodes.Field] = []
        is_listed = False
        for (phrase, items), member_at in zip(phrases, named, strict=True):
            is_listed = is_listed or phrase.separator == ","
            at = _name_at(items, positions, is_listed) if member_at is None else member_at
            if at is not None:
                is_usual = member_at is not None or _type(items, at) in types
                fields.append(
                    _field(items[at].token, _ENTRY if is_usual else self._held(items, at))
                )
            elif phrase.starts_line and phrase.separator != ",":
                fields.append(_gap(phrase.first.at, _UNSURE_LENGTH))
            is_listed = phrase.separator == ","
        return _struct(block, fields)

    def _whole(self, phrase: Phrase) -> list[Item]:
        """A phrase's items with its continuation lines, and with C's `(*name)` as a plain name."""
        own = phrase.items[0].block if len(phrase.items) == 1 else None
        items = [*(phrase.items if own and own.bracket == "{" else unwrapped(phrase.items))]
        below = phrase.below.phrases
        fields = (
            line.separator == ";" or self._member_at(line.items) is not None for line in below
        )
        if sum(fields) < 2 and (items[-1].text != ":" or len(items) <= 2):
            items += (item for line in below for item in line.items)
        return [
            item.inner[-1]
            if item.inner
            and [part.text for part in item.inner[-2:-1]] == ["*"]
            and after.text == "("
            else item
            for item, after in zip(items, [*items[1:], items[0]], strict=True)
            if item.token.kind != "directive" or len(items) == 1
        ] or items

    def _member_at(self, items: Sequence[Item]) -> int | None:
        """Where a phrase declares a field with a member's name. Calls and functions do not."""
        texts = [item.text for item in items]
        named = self._names.members_of_field
        found = [at for at, item in enumerate(items) if item.token.is_name and named(item.text)]
        if not found or _DECLARATION.fullmatch(texts[0]):
            return None
        if quoted := [at for at in found if items[at].token.kind == "quoted"]:
            return None if texts[quoted[0] + 1 :][:1] in (["=>"], ["="], [":"]) else quoted[0]
        is_used = any(texts[at - 1 : at] == ["."] for at in found)
        return None if is_used or not _declares(items, found[0]) else found[0]

    def _held(self, items: Sequence[Item], at: int) -> Node:
        """The type of a field that has no member's name, and so may be padding."""
        rest, texts = [*items[:at], *items[at + 1 :]], _type(items, at)
        is_function = any(map(_FUNCTION.fullmatch, texts))
        is_array = any(item.text == "[" or "array" in item.text.lower() for item in rest)
        if not rest or (is_function and not is_array):
            return _ENTRY
        is_sure = is_function or any(map(_POINTER.fullmatch, texts))
        counts = list(self._counts(rest))
        if counts or is_array:
            is_known = is_sure and len(counts) == 1
            return _entries(counts[0] if is_known else _implied(0), is_known)
        for parts in (_parts(item.inner) for item in rest if item.inner):
            if len(parts) > 1:  # A tuple
                is_sure = all(any(_POINTER.fullmatch(own.text) for own in part) for part in parts)
                return _entries(_implied(len(parts)), is_sure)
        return _ENTRY if is_sure else _entries(_implied(1), False)

    def _counts(self, items: Sequence[Item]) -> Iterator[Node]:
        """The lengths in `[5]`, `[COUNT]`, `array[0..4]`, `Array(Pointer, 5)` and `:count 5`."""
        for item in items:
            if item.token.kind == "number":
                yield self._lower([item])
            for part in _parts(item.inner) if item.inner else ():
                dots = next(
                    (at for at, own in enumerate(part) if own.text in ("..", "..<", ":")), 0
                )
                if dots:
                    low, high = self._lower(part[:dots]), self._lower(part[dots + 1 :])
                    span = nodes.Operation(low.at, "-", high, low)
                    yield nodes.Operation(high.at, "+", span, _implied(part[dots].text != "..<"))
                elif part[1:] and all(piece.token.kind != "mark" for piece in part[:-1]):
                    yield from self._counts(part)
                elif any(_may_count(token) for token in flat(part)):
                    yield self._lower(part)


def _names_in(block: PhraseBlock) -> Node:
    """`(CreateStatus, GetErrorCode)` is a list of names, as if they were quoted."""
    first = block.phrases[0].first
    names = (nodes.Text(phrase.first.at, phrase.first.text) for phrase in block.phrases)
    return nodes.Items(first.at, tuple(names))


def _may_count(token: Token) -> bool:
    return token.kind == "number" or (token.text.isupper() and not _POINTER.fullmatch(token.text))


def _implied(value: int) -> Node:
    return nodes.Integer(NOWHERE, NOWHERE, value)


def _entries(count: Node, is_sure: bool) -> Node:
    return nodes.Array(
        NOWHERE, _ENTRY, count if is_sure else nodes.Guess(NOWHERE, count, _UNSURE_LENGTH)
    )


def _field(name: Token, held: Node) -> nodes.Field:
    return nodes.Field(name.at, name.text, held)


def _gap(at: int, reason: str) -> nodes.Field:
    """A line that is guessed to take no slot, which makes every later position a guess."""
    return nodes.Field(at, "", nodes.Array(at, _ENTRY, nodes.Guess(at, _implied(0), reason)))


def _struct(block: PhraseBlock, fields: list[nodes.Field]) -> Node:
    """A missing member is only a guess, unless the block is declared a struct or has padding."""
    title = next((title for title in block.titles if "api" in letters(title)), "")
    named = [at for at, field in enumerate(fields) if field.name and field.type is _ENTRY]
    fields = fields if block.header else fields[named[0] : named[-1] + 1]
    # A module may be named after the table too, but holds more than fields.
    is_plain = 2 * sum(not field.name for field in fields) <= len(fields)
    is_declared = is_plain and bool(title or any(map(_STRUCT.fullmatch, block.titles)))
    is_padded = any(field.name and field.type is not _ENTRY for field in fields)
    if not (is_declared or is_padded):
        fields = [part for field in fields for part in (_gap(field.at, _UNSURE_BLOCK), field)]
    at = block.header[0].at if block.header else fields[0].at
    return nodes.StructDeclaration(at, title, tuple(fields), "default" if is_declared else "free")


def _with_whole_types(phrases: Sequence[Phrase]) -> Iterator[Phrase]:
    """The commas of `run : Session*, Options* -> Status*` do not start new fields."""
    joined: list[Phrase] = []
    for phrase in phrases:
        goes_on = joined and joined[-1].separator == "," and not phrase.starts_line
        if goes_on and _has_colon(joined[-1]) and not _has_colon(phrase):
            joined[-1] = joined[-1]._replace(
                items=[*joined[-1].items, *phrase.items], separator=phrase.separator
            )
        else:
            joined.append(phrase)
    return iter(joined)


def _has_colon(phrase: Phrase) -> bool:
    return any(item.text == ":" for item in phrase.items[1:])


def _declares(items: Sequence[Item], at: int) -> bool:
    texts = [item.text for item in items]
    if ":" in texts[1:at] or texts[at + 1 : at + 2] == ["::"]:
        return False
    assigned = next((texts.index(text) for text in texts if text in (*ASSIGNMENTS, "=>")), None)
    if assigned is not None:
        is_default = texts[assigned + 1 :] in (["nil"], ["null"], ["None"], ["c_null_funptr"])
        return is_default and at < assigned
    if items[-1].token.kind == "number" and len(items) - at < 4:
        return False  # `Run: 9`
    # A call's bracket touches the name. That of `(*run)(int)` or `(run (:pointer :void))` does not.
    name = items[at].token
    return texts[at + 1 : at + 2] != ["("] or items[at + 1].token.at > name.at + len(name.text)


def _name_position(items: Sequence[Item], at: int) -> tuple[str, str]:
    """Where a declaration has its name: before a colon, quoted, first, last, or after a token."""
    after = [item.text for item in items[at + 1 : at + 3] if item.text != "*"]
    if after[:1] == [":"] and items[at].token.kind == "name":
        return "before", ":"
    if items[at].token.kind == "quoted":
        return "quoted", ""
    if at == 0:
        return "first", ""
    is_last = not any(item.token.is_name for item in items[at + 1 :])
    return ("last", "") if is_last else ("after", items[at - 1].text)


def _name_at(items: Sequence[Item], positions: set[tuple[str, str]], is_listed: bool) -> int | None:
    names = [at for at, item in enumerate(items) if item.token.is_name]
    own = [item for item in items if item.text not in ("*", "[")]
    if len(own) == 1 and names:
        return names[0] if is_listed or ("quoted", "") in positions else None
    if len(own) == 2 and names == [0] and own[1].text == "(":
        return 0 if is_listed and any(map(_may_count, flat(own[1:]))) else None
    if items[-1].text in (":", "{") and ("before", ":") not in positions:
        return None
    return next(
        (at for at in names if _name_position(items, at) in positions and items[-1].text != ":"),
        None,
    )


def _type(items: Sequence[Item], at: int) -> tuple[str, ...]:
    return tuple(item.text for item in flat([*items[:at], *items[at + 1 :]]))


def _parts(items: Sequence[Item]) -> list[list[Item]]:
    parts: list[list[Item]] = [[]]
    for item in items:
        if item.text in (",", ";"):
            parts.append([])
        else:
            parts[-1].append(item)
    return parts
