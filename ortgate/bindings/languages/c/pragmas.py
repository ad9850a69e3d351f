"""How a file asks for packing: `#pragma pack`, `_Pragma`, `__pragma`, and its macros for them."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node as Syntax

from ortgate.bindings.languages.c.definitions import Definition, Definitions, tokens_in
from ortgate.bindings.languages.c.spelling import CAPITALS, GROUP, PACKED
from ortgate.bindings.languages.shared.constructs import gap
from ortgate.bindings.nodes import Field, Node
from ortgate.bindings.packing import Packing
from ortgate.bindings.source_file import SourceFile, Span, blanked
from ortgate.preprocessor.directives import Directive, scan
from ortgate.preprocessor.macros import Tokens
from ortgate.preprocessor.tokens import closing, lex, texts_of

_OPERATORS = ("_Pragma", "__pragma")
_ATTRIBUTE = "__attribute__"
_MAY_USE_OPERATORS = re.compile(rb"_Pragma|__pragma|\(_*packed|, ?_*packed|PACK(?:ED)?(?![A-Z])")
# `PACK_BEGIN struct A {`, `PACK(struct A {`, `struct PACKED A {` and `} PACKED;`.
_BESIDE_STRUCT = re.compile(
    rb"(%b)(?=[\s(]++(?:typedef\s++)?struct\b[\w\s]*+\{)|\bstruct\s++(%b)(?=\s++\w++\s*+\{)"
    rb"|\}\s*+(%b)(?=\s*+\w*+\s*+;)" % ((CAPITALS,) * 3)
)
_PACK = re.compile(r"\bpack\s*\(([^()]*)\)")
# Windows has a header for each step.
_WINDOWS_HEADER = re.compile(r'(?i)[<"](?:pshpack(\d\d?)|poppack)\.h[>"]')
_CALL = re.compile(rf"(\w+)(?:\s*({GROUP.decode()}))?")
_LEADING_ARGUMENTS = re.compile(rb"(?:\s*\w+\s*,)+")
_DECLARATION = "$declaration"
# Marks a use. It is a space to the grammar, and is blanked if no build takes its branch.
_MARK = ord("\t")
_ALIGNED = re.compile(rb"\b(?:_Alignas|alignas|(?:__)?aligned(?:__)?|__declspec\s*\(align)\s*\(")
# How far before and after a struct's braces an attribute such as `packed` is looked for.
_MAX_ATTRIBUTE_BYTES = 200


class _Use(NamedTuple):
    start: int
    end: int
    tokens: Tokens[int]
    """A declaration among its arguments is replaced by `_DECLARATION`."""
    hidden: list[Span]
    ends_declaration: bool = False
    """The macro has the `;`, as in `#define PACK(d) __pragma(pack(1)) d;`."""


class Packings(NamedTuple):
    pragmas: list[Packing]
    """Each holds for all the structs after it."""
    attributes: list[Packing]
    """Each holds for the struct that it stands beside."""
    foreign_macros: list[tuple[int, str]]
    """The offset and name of each macro for packing that another file must define."""

    def of(self, source: SourceFile, struct: Syntax) -> Iterator[Packing]:
        """The pragmas before a struct, and then its own attributes."""
        yield from (step for step in self.pragmas if step.at < struct.start_byte)
        for start, end in _edges(source, struct)[1:]:
            yield from (step for step in self.attributes if start <= step.at < end)
            if PACKED.search(source.written, start, end):
                yield Packing(struct.start_byte, "set", 1)

    def unknown(self, source: SourceFile, struct: Syntax) -> list[Field]:
        """A macro such as `PACK_BEGIN` from another file may move any field, so it is admitted."""
        spans = _edges(source, struct)
        for at, name in self.foreign_macros:
            if any(start <= at < end for start, end in spans):
                return [gap(at)._replace(name=name)]
        return []


def _edges(source: SourceFile, node: Syntax) -> tuple[Span, Span, Span]:
    """Where a struct's attributes may stand: before it, in its head, and after it."""
    data, start, end = source.data, node.start_byte, node.end_byte
    earlier = data[max(0, start - _MAX_ATTRIBUTE_BYTES) : start]
    before = len(earlier) - len(earlier.rstrip().removesuffix(b"typedef").rstrip())
    head = data[start : start + _MAX_ATTRIBUTE_BYTES].partition(b"{")[0]
    # The attributes are blank by now. Compilers ignore an attribute that follows a typedef's name.
    rest = data[end : end + _MAX_ATTRIBUTE_BYTES]
    after = len(rest) - len(rest.lstrip()) + 1
    return (start - before, start), (start, start + len(head)), (end, end + after)


def unknown_alignment(source: SourceFile, member: Syntax | Node) -> list[Field]:
    """`alignas` may move a field, and all after it."""
    if not (isinstance(member, Syntax) and (before := member.prev_sibling)):
        return []
    found = _ALIGNED.search(source.written, before.end_byte, member.end_byte)
    return [gap(member.start_byte)._replace(name="alignas")] if found else []


class Pragmas:
    """Takes the uses out of a file, as the grammar cannot parse them, and tells what they mean."""

    def __init__(self, source: SourceFile) -> None:
        self.source = source
        """Without the uses."""
        self._foreign_macros: list[tuple[int, str]] = []
        self._uses: list[_Use] = []
        if not _MAY_USE_OPERATORS.search(source.data):
            return
        directives, skipped = scan(source.data)
        defined = Definitions(source.data, directives).all
        macros = _packing_macros(defined)
        code = blanked(source.data, [*skipped, *(directive[:2] for directive in directives)])
        names = {definition.macro.name for definition in defined}
        self._foreign_macros = list(_foreign_macros(code, names))
        foreign = {name for _, name in self._foreign_macros}
        self._uses = list(_uses(source.data, code, macros, foreign))
        hidden = [span for use in self._uses for span in use.hidden]
        hidden += [(at, at + len(name)) for at, name in self._foreign_macros]
        data = bytearray(blanked(source.data, hidden))
        for use in self._uses:
            data[use.start] = _MARK
            if use.ends_declaration:
                data[use.end - 1] = ord(";")
        self.source = source.rewritten(bytes(data))

    def packings(
        self, data: bytes, directives: Sequence[Directive], definitions: Definitions
    ) -> Packings:
        """The arguments are what is left of the file without the branches that no build takes."""
        found = Packings([], [], self._foreign_macros)
        for at, _, word, rest in directives:
            if word == "pragma" and (pack := _PACK.match(rest)):
                found.pragmas.extend(_steps(definitions, pack[1], at, ()))
            elif word == "include" and (header := _WINDOWS_HEADER.match(rest)):
                words = f"push, {header[1]}" if header[1] else "pop"
                found.pragmas.extend(_steps(definitions, words, at, ()))
        for use in self._uses:
            if data[use.start] == _MARK:
                _add_expansion(use, definitions, found)
        found.pragmas.sort(key=lambda step: step.at)
        return found


def _add_expansion(use: _Use, definitions: Definitions, found: Packings) -> None:
    variants = definitions.variants(use.tokens, use.start)
    if not variants:
        found.foreign_macros.append((use.start, use.tokens[0][0]))
    for variant in variants:
        texts, at = texts_of(variant.tokens), use.start
        macros = tuple(definition.at for definition in variant.definitions)
        for index, name in enumerate(texts):
            if name == _DECLARATION:
                at = use.end - 1
            elif name in (*_OPERATORS, _ATTRIBUTE) and texts[index + 1 : index + 2] == ["("]:
                given = "".join(texts[index + 1 : closing(texts, index + 1) + 1])
                if name in _OPERATORS and (pack := _PACK.search(given)):
                    found.pragmas.extend(_steps(definitions, pack[1], at, macros))
                elif name == _ATTRIBUTE and PACKED.search(given.encode()):
                    found.attributes.append(Packing(at, "set", 1, macros))


def _steps(
    definitions: Definitions, arguments: str, at: int, macros: tuple[int, ...]
) -> Iterator[Packing]:
    """Read the `push, label, 4` of a `pack(...)` that comes from these macros."""
    words = [text for text in lex(arguments) if text != ","]
    if not words:
        yield Packing(at, "set", None, macros)
    names = (word for word in words[1:] if word.isidentifier())
    label = next((name for name in names if not definitions.in_force(name, at)), "")
    for word in words:
        if word in ("push", "pop"):
            yield Packing(at, "push" if word == "push" else "pop", None, macros, label)
        for variant in reversed(definitions.variants([(word, at)], at)):
            if re.fullmatch("[0-9][0-9]?", size := "".join(texts_of(variant.tokens))):
                more = (definition.at for definition in variant.definitions)
                yield Packing(at, "set", int(size), (*macros, *more))


def _packing_macros(definitions: Sequence[Definition]) -> dict[str, Definition]:
    """Those that ask for packing in some build, and are nothing but pragmas and attributes."""
    found: dict[str, Definition] = {}
    while True:
        asking, with_code = {}, set()
        for definition in definitions:
            _, _, macro, text = definition
            names = {call[1] for call in _CALL.finditer(text)}
            names -= {*(macro.parameters or ()), _ATTRIBUTE, "__declspec"}
            if any(name not in found and name not in _OPERATORS for name in names):
                with_code.add(macro.name)
            elif names or (_ATTRIBUTE in text and PACKED.search(text.encode())):
                asking[macro.name] = definition
        if not asking.keys() - with_code - found.keys():
            return found
        found = {name: asking[name] for name in asking if name not in with_code}


def _foreign_macros(code: bytes, defined: set[str]) -> Iterator[tuple[int, str]]:
    for match in _BESIDE_STRUCT.finditer(code):
        name = match[match.lastindex or 0].decode()
        if name not in defined and {"PACK", "PACKED"} & set(name.split("_")):
            yield match.start(match.lastindex or 0), name


def _uses(
    data: bytes, code: bytes, macros: dict[str, Definition], foreign: set[str]
) -> Iterator[_Use]:
    """`code` is `data` without its strings, comments and directives."""
    names = "|".join([*_OPERATORS, *macros, *foreign]).encode()
    matches = list(re.finditer(rb"\b(%b)\b(\s*\()?" % names, code))
    ends = _closing_parentheses(code) if matches else {}
    reached = 0
    for match in matches:
        start, name = match.start(), match[1].decode()
        if start < reached:
            continue
        if name in macros and macros[name].macro.parameters is None:
            yield _Use(start, match.end(1), [(name, start)], [match.span(1)])
        elif match[2] and (end := ends.get(match.end() - 1)):
            if code.find(b"{", start, end) < 0:
                reached = end
                yield _Use(start, end, tokens_in(data, start, end), [(start, end)])
            else:
                # `PACK(struct A { ... })`, or `PACK(4, struct A { ... })`.
                first = _LEADING_ARGUMENTS.match(code, match.end())
                opened = first.end() if first else match.end()
                tokens = [*tokens_in(code, start, opened), (_DECLARATION, opened), (")", end)]
                is_ended = name in macros and ";" in macros[name].text
                yield _Use(start, end, tokens, [(start, opened), (end - 1, end)], is_ended)


def _closing_parentheses(code: bytes) -> dict[int, int]:
    """By the offset of each opening one, the offset after its partner."""
    opened, ends = [], {}
    for bracket in re.finditer(rb"[()]", code):
        if bracket[0] == b"(":
            opened.append(bracket.start())
        elif opened:
            ends[opened.pop()] = bracket.end()
    return ends
