"""C's macros in the tree. One is a constant or a function, unless only its expansion has a meaning.

So `#define SLOT_RUN 9` keeps its name, which says what the number is meant to be, and
`#define GET(name) api[SLOT_##name]` is expanded at each use.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence, Set
from functools import partial

from tree_sitter import Node as Syntax

from ortgate.bindings.languages.c.definitions import Definition, Definitions, tokens_in
from ortgate.bindings.languages.c.snippets import Snippet
from ortgate.bindings.languages.c.spelling import (
    DECORATION,
    GROUP,
    respelled,
    without_listed_parameters,
    without_stray_macros,
    without_type_arguments,
)
from ortgate.bindings.languages.c.types import GRAMMAR
from ortgate.bindings.languages.shared.constructs import declare, gap, opened
from ortgate.bindings.nodes import (
    Assign,
    Block,
    Case,
    Choice,
    Function,
    Integer,
    Node,
    Other,
    Parameter,
)
from ortgate.bindings.source_file import SourceFile, Span, blanked
from ortgate.preprocessor.conditions import integer
from ortgate.preprocessor.macros import REST, Macro, Tokens
from ortgate.preprocessor.tokens import NESTING, is_word, texts_of

_CALL = r"(\w+)" + GROUP.decode()
# An X-macro calls one macro once for each row: `X(CreateEnv, 3) X(Run, 9)`.
_LIST = re.compile(rf"{_CALL}(?:[,;]*(?=\1\(){_CALL})++[,;]*")
# `void *name;`, `R (*name)(int)` and `typedef ...`, where the name may be pasted.
_DECLARES = re.compile(
    r"typedef\b|ORT_(?:API2_STATUS|API_T|CLASS_RELEASE)\b|(?!return\b)\w[\w\s]*+[\s*]*+"
    r"(?:\(\s*\w*\s*\*[\w\s#]++\)\s*[(\w]|(?<=\*)[\w\s#]++(?:\[.*\];?|;)$)|void\s*\*"
)
# The words of a body, and what pastes, quotes, selects or assigns to each.
_WORD_USE = re.compile(r"(\.|->|#)?\s*\b(\w+)(\s*#|\)?\s*=(?!=))?")


_AS_EXPRESSION, _AS_TYPE, _AS_STATEMENTS = b"x=%b;", b"using x=%b;", b"{%b;}"
_AS_DECLARATIONS, _AS_FIELDS, _AS_ITEMS = b"%b;", b"struct x{%b;};", b"x={%b};"
# By the kind of braces that a use stands in.
_WRAPPINGS = {
    "compound_statement": _AS_STATEMENTS,
    "field_declaration_list": _AS_FIELDS,
    "enumerator_list": _AS_ITEMS,
    "initializer_list": _AS_ITEMS,
}

LowerMembers = Callable[[SourceFile, Syntax | None], tuple[Node, ...]]
"""Lowers what stands between braces, in a snippet."""


class Macros:
    """The macros of one file. `source` has its directives, and no branch that is never compiled."""

    def __init__(self, source: SourceFile, definitions: Definitions, lower: LowerMembers) -> None:
        self._source, self._definitions, self._lower = source, definitions, lower
        self._decorations = {found.macro.name for found in definitions.all}
        self._declaring: set[str] = set()
        self._bodies: dict[bytes, bytes] = {}
        """Those of the macros that take arguments, by name."""
        for _, _, macro, text in definitions.all:
            if not _is_decoration(macro, text):
                self._decorations.discard(macro.name)
            if _LIST.fullmatch(text):
                definitions.lists.add(macro.name)
            elif macro.parameters and _DECLARES.match(text):
                self._declaring.add(macro.name)
            if macro.parameters is not None:
                self._bodies[macro.name.encode()] = text.encode()
        self.textual = _textual(definitions.all) - self._declaring
        """The macros that no function can stand for."""
        self._always_expanded = self.textual | self._declaring | definitions.lists
        self._always_expanded |= _aliases(definitions.all) - self._decorations
        self.item_uses: list[Span] = []
        """The uses of macros that stand for fields, enumerators or rows, in order."""
        self._code = b""
        """The file without its directives, comments and strings."""

    def parsable(self, directives: Sequence[Span], skipped: Sequence[Span]) -> bytes:
        """The file without its directives, and without the macros that the grammar cannot parse."""
        data = blanked(respelled(self._source.data, self._decorations), directives)
        self._code = blanked(data, skipped)
        if names := self._declaring | self._definitions.lists:
            uses = re.finditer(rb"%b(?:\s*%b)?" % (_any_of(names), GROUP), self._code)
            self.item_uses = [use.span() for use in uses]
        data = self._with_semicolons(blanked(data, self.item_uses))
        return without_type_arguments(without_stray_macros(data, skipped), self._bodies)

    def _with_semicolons(self, data: bytes) -> bytes:
        """In `LOAD(a) LOAD(b)`, each brings its own `;` or `}`, which the grammar cannot see."""
        ended = {
            name.decode() for name, body in self._bodies.items() if body.endswith((b";", b"}"))
        }
        if not (names := ended - self._declaring - self._definitions.lists):
            return data
        text = bytearray(data)
        for use in re.finditer(
            rb"(%b)\s*%b(?=\s++(\w|\}|\Z))" % (_any_of(names), GROUP), self._code
        ):
            is_last_item = use[2] == b"}" and self._bodies[use[1]].endswith(b"}")  # `{ ROW(a) }`
            if not is_last_item and data[use.end() : use.end() + 1].isspace():
                text[use.end()] = ord(";")
        return bytes(text)

    def definitions(self, root: Syntax) -> Iterator[Node]:
        """`root` is the tree of the `parsable` text."""
        expanded = self._expanded_at_each_use(root)
        for definition in self._definitions.all:
            at, directive, macro, text = definition
            if macro.name in self._declaring or _is_decoration(macro, text):
                continue
            if macro.parameters is not None:
                parameters = [Parameter(name, is_rest=name == REST) for name in macro.parameters]
                body = partial(self._body, definition)
                function = Function(at, directive.end, macro.name, parameters, body)
                function.role = "macro" if macro.name in expanded else ""
                yield function
            elif macro.name not in expanded:
                yield declare(at, macro.name, self._constant(definition))

    def _expanded_at_each_use(self, root: Syntax) -> set[str]:
        """The textual macros that this file uses, if no use is lost to a syntax error."""
        if not self.textual or not all(_is_among_members(root, use) for use in self.item_uses):
            return set()
        used = {text for found in self._definitions.all for text in found.macro.body}
        lost = set()
        in_items = blanked(self._code, self.item_uses)
        for use in re.finditer(_any_of(self.textual), self._code):
            name = use[0].decode()
            used.add(name)
            is_item = not in_items.startswith(use[0], use.start())
            node = root.descendant_for_byte_range(*use.span())
            if not is_item and not (node and node.parent and node.parent.type == "call_expression"):
                lost.add(name)
        return self.textual & used - lost

    def _constant(self, definition: Definition) -> Node:
        """In `#define RUN GET(Run)`, GET may be defined later, but must not be defined anew."""
        at, _, macro, _ = definition
        used, end = self.textual.intersection(macro.body), len(self._source.data)
        in_force = self._definitions.in_force
        is_steady = all(in_force(name, at) in ([], in_force(name, end)) for name in used)
        if used and is_steady and macro.name not in self._definitions.lists:
            tokens = self._definitions.body(definition)
            return self._value_by_build(tokens, at, end) or self._body(definition)
        return self._body(definition)

    def _body(self, definition: Definition) -> Node:
        """A body as it is written. `SLOT_##name` becomes the one unknown name `SLOT_$$name`."""
        tokens = _with_operators_in_names(self._definitions.body(definition))
        if definition.macro.name in self._definitions.lists:
            return self._statements(tokens, definition.at)
        return self._value(tokens, definition.at)

    def expanded(self, call: Syntax) -> Node | None:
        """What a call of a textual macro expands to, unless that is past a limit."""
        tokens = tokens_in(self._source.data, call.start_byte, call.end_byte)
        return self._value_by_build(tokens, call.start_byte, call.start_byte)

    def _value_by_build(self, tokens: Tokens[int], at: int, used_at: int) -> Node | None:
        variants = self._definitions.variants(tokens, used_at, self._always_expanded)
        if len(variants) < 2:
            return self._value(variants[0].tokens, at) if variants else None
        condition = self._definitions.condition
        cases = (Case(condition(variant), self._value(variant.tokens, at)) for variant in variants)
        return Choice(at, tuple(cases))

    def items(self, use: Span, braces: str) -> Iterator[Node]:
        """What `FIELD(name)` or `LIST(ROW)` expands to, between braces of some kind."""
        tokens, at = tokens_in(self._source.data, *use), use[0]
        name, *arguments = texts_of(tokens)
        if not (definitions := self._definitions.in_force(name, at)):
            return
        # A list's row is a macro that it is given, or the one that its body starts with.
        words = [*arguments, *(text for found in definitions for text in found.macro.body[:1])]
        rows = {word for word in words if word.encode() in self._bodies}
        variants = self._definitions.variants(tokens, at, self._always_expanded | rows)
        if not variants:
            yield _unknown_items(at)
        # Each definition of a list has its own rows, under its own `#if`. Of any other macro, only
        # the latest definition is taken.
        latest = {
            variant.definitions[0].at: variant for variant in variants[::-1] if variant.definitions
        }
        for variant in latest.values() if name in self._definitions.lists else variants[:1]:
            if variant.tokens:
                yield from self._items(variant.tokens, at, _WRAPPINGS.get(braces, _AS_DECLARATIONS))

    def _items(self, tokens: Tokens[int], at: int, wrapping: bytes) -> Sequence[Node]:
        tokens = tokens if wrapping is _AS_ITEMS else _rows_as_statements(tokens)
        snippet, source = self._parsed(tokens, wrapping)
        body: Syntax | None = source.root
        if wrapping in (_AS_FIELDS, _AS_ITEMS):
            if source.root.has_error:
                return [_unknown_items(at)]
            opening = wrapping.index(b"{")
            brace = source.root.descendant_for_byte_range(opening, opening + 1)
            body = brace and brace.parent
        return [line for made in self._lower(source, body) for line in opened(snippet.moved(made))]

    def _value(self, tokens: Tokens[int], at: int) -> Node:
        """Lower tokens as an expression, or else as a type, or else as statements."""
        if len(tokens) == 1 and (number := self._number(*tokens[0])):
            return number
        for wrapping in (_AS_EXPRESSION, _AS_TYPE) if tokens and tokens[-1][0] != ";" else ():
            snippet, source = self._parsed(tokens, wrapping)
            match () if source.root.has_error else self._lower(source, source.root):
                case (Assign(value=value),) if value:
                    return snippet.moved(value)
        return self._statements(tokens, at)

    def _number(self, text: str, at: int) -> Integer | None:
        """Most bodies are one number, which needs no grammar."""
        value = integer(text) if self._source.written.startswith(text.encode(), at) else None
        return None if value is None else Integer(at, at + len(text), value)

    def _statements(self, tokens: Tokens[int], at: int) -> Node:
        return Block(at, tuple(self._items(tokens, at, _AS_STATEMENTS)) if tokens else ())

    def _parsed(self, tokens: Tokens[int], wrapping: bytes) -> tuple[Snippet, SourceFile]:
        tokens = [("0" if text == "__LINE__" else text, offset) for text, offset in tokens]
        snippet = Snippet(self._source.written, tokens, wrapping)
        data = respelled(snippet.text, self._decorations)
        data = without_listed_parameters(without_type_arguments(data, self._bodies))
        return snippet, SourceFile("", snippet.text, GRAMMAR).rewritten(data)


def _is_decoration(macro: Macro, text: str) -> bool:
    return macro.parameters is None and DECORATION.fullmatch(text) is not None


def _is_among_members(root: Syntax, use: Span) -> bool:
    """`items` is only asked for what stands straight between braces, or outside any."""
    around = root.descendant_for_byte_range(*use) or root
    is_in_switch = around.parent is not None and around.parent.type == "switch_statement"
    return around == root or (around.type in (*_WRAPPINGS, "declaration_list") and not is_in_switch)


def _any_of(names: Set[str]) -> bytes:
    return rb"\b(?:%b)\b" % "|".join(map(re.escape, sorted(names))).encode()


def _unknown_items(at: int) -> Node:
    """It counts as a gap among fields, and as an unknown value among enumerators."""
    return declare(at, "", Other(at), gap(at).type)


def _textual(definitions: Sequence[Definition]) -> set[str]:
    """The macros that paste, quote, select or assign to a parameter, and those that use them."""
    found, users = [], dict[str, list[str]]()
    for _, _, macro, text in definitions:
        if macro.parameters is None and not _LIST.fullmatch(text):
            continue
        for before, word, after in _WORD_USE.findall(text):
            users.setdefault(word, []).append(macro.name)
            if word in (macro.parameters or ()) and (before or after):
                found.append(macro.name)
    for name in found:
        found += users.pop(name, ())
    return set(found)


def _aliases(definitions: Sequence[Definition]) -> set[str]:
    """The macros that are just another word, which `CAT(PREFIX, Run)` may paste."""
    counts = Counter(definition.macro.name for definition in definitions)
    words = (macro for _, _, macro, text in definitions if is_word(text))
    return {macro.name for macro in words if macro.parameters is None and counts[macro.name] == 1}


def _with_operators_in_names(tokens: Tokens[int]) -> Tokens[int]:
    done: Tokens[int] = []
    for text, offset in tokens:
        before = done[-1][0] if done else ""
        if text == "##" and before == ",":  # `, ## __VA_ARGS__`
            continue
        if text == "##" or (before.endswith("$") and text.replace("_", "a").isalnum()):
            done[-1:] = [(before + text.replace("#", "$"), done[-1][1] if done else offset)]
        else:
            done.append(("$" if text == "#" else text, offset))
    return done[:-1] if done and done[-1][0] == "," else done


def _rows_as_statements(tokens: Tokens[int]) -> Tokens[int]:
    """Put a `;` between the calls of `X(a) X(b)`."""
    done: Tokens[int] = []
    depth = 0
    for index, (text, offset) in enumerate(tokens):
        starts_call = is_word(text) and index + 1 < len(tokens) and tokens[index + 1][0] == "("
        if not depth and starts_call and done[-1:] and done[-1][0] == ")" and text == tokens[0][0]:
            done.append((";", offset))
        done.append((text, offset))
        depth += NESTING.get(text, 0)
    return done
