"""Definitions, pairs, enums and the blocks that hold them."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from ortgate.bindings import nodes
from ortgate.bindings.names import Vocabulary
from ortgate.bindings.nodes import Module, Node, last_name
from ortgate.bindings.tokens.expressions import Expressions
from ortgate.bindings.tokens.fields import ASSIGNMENTS, FUNCTION_WORDS, Fields
from ortgate.bindings.tokens.lexers import MAX_BYTES, counts_from_one
from ortgate.bindings.tokens.lexing import LexedFile, Token
from ortgate.bindings.tokens.outline import Item, Phrase, PhraseBlock, outline, unwrapped

_PAIRINGS = ("=>", "->", ":", "then")
_CASE_WORDS = frozenset({"case", "|", "of", "when"})
_DEFINING = re.compile(r"(?i)def\w*|\w*const\w*|set|use")
_ENUM = re.compile(r"(?i)\w*enum(?:erat\w+)?")
_CONTAINER = re.compile(r"(?i)class|struct|object|module|namespace|package|record|lib|extension")
_REDEFINED = "it has several numbers, and which build takes which was not read"


def lowered(path: str, data: bytes, names: Vocabulary) -> Module:
    source = LexedFile(path, data)
    module = Module(source, lambda name: None)
    module.is_from_tokens, module.may_count_from_one = True, counts_from_one(path)
    if len(data) <= MAX_BYTES:
        top, statements = outline(source.tokens), _Statements()
        structs = Fields(source, names, statements.expression).structs(top)
        module.body = (*structs, *statements.scope(top))
    return module


class _Statements:
    def __init__(self) -> None:
        self.expression = Expressions(self._between).lower

    def scope(self, block: PhraseBlock) -> tuple[Node, ...]:
        """The statements of a file, a class or a function."""
        lines = list(_flattened(self._lines(block)))
        # Ada lists an enum's names first, and gives their values in a later clause.
        last = {line.name: line for line in lines if type(line) is nodes.Enum and line.name}
        lines = [
            line for line in lines if type(line) is not nodes.Enum or not _is_restated(line, last)
        ]
        numbers = set(filter(None, map(_numbered, lines)))
        counts = Counter(name for name, _ in numbers)
        return tuple(
            _guessed(line) if counts[(_numbered(line) or ("",))[0]] > 1 else line for line in lines
        )

    def _lines(self, block: PhraseBlock) -> Iterator[Node]:
        """Pairs that follow each other, as the cases of a switch do, become one map."""
        phrases = block.phrases
        lines = [
            line for phrase in _with_results(phrases) for line in self._statement(phrase, block)
        ]
        for are_pairs, run in groupby(lines, lambda line: type(line) is nodes.Pair):
            listed = tuple(run)
            yield from [nodes.Items(listed[0].at, listed)] if are_pairs else listed

    def _statement(self, phrase: Phrase, block: PhraseBlock) -> Iterator[Node]:
        """A phrase, with the block that it opens by a bracket or by indentation."""
        items, last = phrase.items, phrase.items[-1]
        opened = phrase.below if phrase.below.phrases else last.block
        if declared := opened and self._declaration(opened, items):
            yield declared
        elif len(items) == 1 and last.block and last.last_line > last.token.line:
            yield from self._lines(last.block)  # Lisp's `(progn ...)`, over several lines
        else:
            yield self._phrase(items, block)
            yield from self._lines(phrase.below) if phrase.below.phrases else ()

    def _declaration(self, block: PhraseBlock, items: Sequence[Item]) -> Node | None:
        """An enum, a function, a class or a plain block. None if the brackets hold a value."""
        at, titles = items[0].token.at, block.titles
        is_value = block.bracket and any(item.text in (*ASSIGNMENTS, "return") for item in items)
        if _is_enum(block):
            return self._enum(block, at)
        if block.bracket in ("(", "[") and not _DEFINING.fullmatch(" ".join(titles[-1:])):
            return None
        if keyword := next(filter(FUNCTION_WORDS.fullmatch, titles), None):
            body = nodes.Block(at, self.scope(block))
            end = block.phrases[-1].items[-1].token.at
            return nodes.Function(at, end, _named(block.header, keyword), (), lambda: body)
        if keyword := next(filter(_CONTAINER.fullmatch, titles), None):
            return nodes.Container(at, _named(block.header, keyword), self.scope(block))
        if is_value and not {"switch", "match", "case"} & set(titles):
            return None
        if not block.bracket:
            return None
        return nodes.Block(at, (self._phrase(items[:-1], block), *self._lines(block)))

    def _between(self, bracket: Item) -> Sequence[Node]:
        """The arguments of a call, or the items of a list or a map."""
        if bracket.block is None:
            return ()
        found: list[Node] = []
        for phrase in _nested(bracket.block.phrases):
            match line := self._phrase(phrase.items, bracket.block):
                case nodes.Assign(target=target, value=value) if value:
                    found.append(
                        nodes.Pair(line.at, nodes.Text(target.at, last_name(target)), value)
                    )
                case _:
                    found.append(line)
        return found

    def _phrase(self, items: Sequence[Item], block: PhraseBlock) -> Node:
        """`const x: Int = 9`, `Run => 9`, `(defconstant +x+ 9)`, or else an expression."""
        inner = unwrapped(items)
        texts = [item.text for item in inner]
        if texts[:1] == ["return"]:
            return nodes.Return(inner[0].token.at, self.expression(inner[1:]))
        if "," in texts or len(texts) < 2:
            return self.expression(items)
        if inner[0].token.kind == "number" and texts[1] in _PAIRINGS:
            return self._pair(inner[:1], inner[2:], is_case=True)
        if texts[:2] == ["[", "="] and (key := inner[0].inner):  # Lua's `[7] = "int64"`
            return self._pair(key, inner[2:], is_case=True)
        if texts[0] in _CASE_WORDS and (cut := _index(texts, _PAIRINGS)):
            return self._pair(inner[1:cut], inner[cut + 1 :], is_case=True)
        if cut := _index(texts, ASSIGNMENTS) or _index(texts[:2], ("::",)):
            return self._definition(inner[:cut], inner[cut + 1 :]) or self.expression(items)
        if cut := _index(texts, (*_PAIRINGS, *"." * (inner is not items and len(texts) == 3))):
            return self._pair(inner[:cut], inner[cut + 1 :], is_case=texts[cut] == "->")
        cut = -2 if texts[-2] == "-" and len(texts) > 2 else -1
        if inner[-1].token.kind == "number" and (name := _declared(inner[:cut])):
            value = self.expression(inner[cut:])
            if any(map(_DEFINING.fullmatch, (*texts[:2], *block.titles[-1:]))):
                return nodes.Assign(name.at, nodes.Name(name.at, name.text), value)
            if len(texts[:cut]) == 1 + (texts[0] in (":", "@")):
                return nodes.Pair(name.at, nodes.Text(name.at, name.text), value)
        return self.expression(items)

    def _definition(self, left: Sequence[Item], right: Sequence[Item]) -> Node | None:
        if (name := _declared(left)) is None or not right:
            return None
        value = self.expression(
            right[:-1] if right[1:] and right[-1].token.kind == "string" else right
        )
        texts = [item.text for item in left]
        if "." in texts and type(target := self.expression(left)) is nodes.Attribute:
            return nodes.Assign(name.at, target, value, declares=False)
        return nodes.Assign(name.at, nodes.Name(name.at, name.text), value)

    def _pair(self, left: Sequence[Item], right: Sequence[Item], is_case: bool) -> Node:
        key = self.expression(left)
        if isinstance(key, nodes.Name) and not is_case and left[0].text != ".":
            key = nodes.Text(key.at, key.name)
        # `case Float: return 1` and `1: Result := Float`
        cut = _index(["", *(item.text for item in right)], (*ASSIGNMENTS, "return"))
        return nodes.Pair(max(key.at, 0), key, self.expression(right[cut:]))

    def _enum(self, block: PhraseBlock, at: int) -> Node:
        members: list[nodes.Enumerator] = []
        others: list[Phrase] = []
        for phrase in block.phrases:
            if member := self._enumerator(phrase, block):
                members.append(member)
            elif phrase.first.kind == "directive" or phrase.separator == ",":
                members.append(nodes.Enumerator(phrase.first.at, "", nodes.Other(phrase.first.at)))
            else:
                others.append(phrase)
        keyword = next(filter(_ENUM.fullmatch, block.titles), "")
        body = self.scope(block._replace(phrases=others))
        # Swift's `enum Level { case low, high }` has no numbers, and `enum Level: Int` has.
        has_cases = any(phrase.first.text == "case" for phrase in block.phrases)
        is_numeric = not has_cases or any(member.value for member in members)
        is_numeric = is_numeric or any("int" in title.lower() for title in block.titles)
        name = _named(block.header, keyword)
        return nodes.Enum(at, name, tuple(members), is_numeric=is_numeric, body=body)

    def _enumerator(self, phrase: Phrase, block: PhraseBlock) -> nodes.Enumerator | None:
        """`Low`, `case low = 1`, `Low => 1`, `(:low 1)` or `case Low extends Level(1)`."""
        items = unwrapped(phrase.items)
        is_marked = items[0].text.lower() in ("case", "enumerator", ":", "|")
        names = [item.token for item in items if item.token.kind == "name"]
        if phrase.below.phrases or not names:
            return None
        if len(items) > 3 and items[-3].text == "extends" and items[-1].inner:
            return nodes.Enumerator(names[-3].at, names[-3].text, self.expression(items[-1].inner))
        if len(items) == 1 or (is_marked and items[-1].token.is_name and len(names) < 3):
            is_word = names[-1].text != "end"
            return nodes.Enumerator(names[-1].at, names[-1].text) if is_word else None
        match self._phrase(items[1:] if items[0].text in ("case", "|") else items, block):
            case nodes.Assign(target=name, value=value) | nodes.Pair(key=name, value=value):
                return nodes.Enumerator(name.at, last_name(name), value)
        return None


def _index(texts: Sequence[str], signs: Sequence[str]) -> int:
    """Where the first of some signs stands, after the first item. 0 if none does."""
    return next((at for at, text in enumerate(texts) if at and text in signs), 0)


def _is_restated(enum: nodes.Enum, last: Mapping[str, nodes.Enum]) -> bool:
    has_values = any(member.value for member in enum.members)
    return last.get(enum.name, enum) is not enum and not has_values


def _numbered(line: Node) -> tuple[str, int] | None:
    match line:
        case nodes.Assign(target=nodes.Name(name=name), value=nodes.Integer(value=value)):
            return name, value
    return None


def _guessed(line: Node) -> Node:
    """A name with several numbers has each under some condition, such as `{$ifdef CPU64}`."""
    assert isinstance(line, nodes.Assign) and line.value
    guessed = line._replace(value=nodes.Guess(line.at, line.value, _REDEFINED))
    return nodes.Choice(line.at, (nodes.Case(nodes.Other(line.at), guessed),))


def _flattened(lines: Iterator[Node] | Sequence[Node]) -> Iterator[Node]:
    for line in lines:
        yield from _flattened(line.statements) if isinstance(line, nodes.Block) else (line,)


def _nested(phrases: Sequence[Phrase]) -> Iterator[Phrase]:
    """Inside brackets, indentation means nothing."""
    for phrase in _with_results(phrases):
        yield phrase
        yield from _nested(phrase.below.phrases)


def _with_results(phrases: Sequence[Phrase]) -> Iterator[Phrase]:
    """Join `case 1:` with its one line, which is indented under it or follows it."""
    rest = iter(phrases)
    for phrase in rest:
        is_label = phrase.first.text in _CASE_WORDS and phrase.items[-1].text in _PAIRINGS
        below = phrase.below.phrases
        if is_label and len(below) < 2 and (result := below[0] if below else next(rest, None)):
            yield result._replace(items=[*phrase.items, *result.items])
        else:
            yield phrase


def _is_enum(block: PhraseBlock) -> bool:
    """After a word such as `enum`, or as Pascal and Ada write it: `Level = (Low, High)`."""
    if any(map(_ENUM.fullmatch, block.titles)):
        return True
    before = [token.text.lower() for token in block.header]
    is_type = before[-1:] in (["is"], ["use"]) or (
        before[-1:] == ["="] and before[:-2] in ([], ["type"])
    )
    has_number = any(phrase.first.kind == "number" for phrase in block.phrases)
    is_listed = block.bracket == "(" and not has_number
    has_bars = all(phrase.first.text == "|" and len(phrase.items) > 3 for phrase in block.phrases)
    return is_type and (is_listed or (has_bars and before[0] == "type"))


def _named(header: Sequence[Token], keyword: str) -> str:
    """The name in `enum Level: Int`, `Level = enum`, `Level :: enum` or `class Level(IntEnum)`."""
    names = [token.text for token in header if token.is_name]
    texts = [token.text for token in header]
    if cut := _index(
        texts[: texts.index(keyword) if keyword else None], (*ASSIGNMENTS, "::", "is", "use", "(")
    ):
        before = [token.text for token in header[:cut] if token.is_name]
        return before[-1] if before else ""
    following = names[names.index(keyword) + 1 :] if keyword else []
    return next((name for name in following if not _CONTAINER.fullmatch(name)), "")


def _declared(left: Sequence[Item]) -> Token | None:
    """The name in `const int x`, `let x: Int`, `Const x As Long` or `["x"]`."""
    found = None
    for item in left:
        if found and item.text in (":", "As"):
            break
        if item.token.is_name:
            found = item.token
        elif item.text == "[" and item.inner and item.inner[0].token.kind == "quoted":
            found = item.inner[0].token
        elif item.text in ("(", "[") and item is left[-1]:
            return None
    return found
