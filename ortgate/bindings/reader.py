"""The walk over a syntax tree that all languages share.

A language names the node types of its assignments, calls and the like, says how it spells types,
and has a `visit_TYPE` method for each declaration of its own, such as a struct or an enum.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import ClassVar, Literal, NamedTuple

from tree_sitter import Node

from ortgate.bindings.arithmetic import LITERAL, respelled
from ortgate.bindings.builds import Build
from ortgate.bindings.facts import Alias, Call, Constant, Facts, Field, Record, Signature, Type
from ortgate.bindings.pins import UNKNOWN_TYPE
from ortgate.bindings.preprocessor import Span, preprocessed
from ortgate.bindings.spelling import (
    IDENTIFIER,
    enclosed,
    last_name,
    split_list,
    type_arguments,
    unquoted,
)
from ortgate.bindings.syntax import Source
from ortgate.place import Place

MAX_PIECE_BYTES = 4000
"""Longer source than this is no number and no type."""

_NOTHING = ("0", "null", "NULL", "nullptr", "nil", "None")
_MIN_LISTED_NAMES = 4
_MAX_CAST_OPERANDS = 3
_NAME_LISTS = (
    "pattern_list",
    "tuple_pattern",
    "expression_list",
    "left_assignment_list",
    "open_tuple",
    "array_pattern",
)
_NUMBER_FIRST = re.compile(
    r"(?:\w+ ?[:=] ?|[\w.]+ ?\+ ?)?((?:\(\w+\) ?)?\(?\d.*|[\w.:@()<>*]+ ?\* ?\d\w*)"
)
_PRODUCT = re.compile(r"\(?([\w.]+) ?\* ?([\w.]+)\)?")
DECLARES_C = re.compile(rb"\b(?:struct|enum)\b[\w\s]{0,100}\{|#define")
_PLAIN = re.compile(r"[(+ ]*(-?)[( ]*\d\w*[) ]*")


def types(**spellings: str) -> dict[str, str]:
    """`types(i32="int Int32")` maps each of a language's names to the type."""
    return {name: spelled for spelled, names in spellings.items() for name in names.split()}


class Context(NamedTuple):
    scope: str = ""
    """The enclosing class, namespace or object."""
    target: str = ""
    """The name that the enclosing expression is given to."""
    function: Node | None = None
    gate: str = ""
    around: tuple[str, ...] = ()
    """The types and other operands of the enclosing call or cast."""


class Reader:
    GRAMMAR: ClassVar[object]
    HAS_PREPROCESSOR = False
    COMMENT = re.compile(r"//.*|/\*(?s:.*?)\*/")
    COMMENT_START = rb"//|/\*"

    SCOPES: Sequence[str] = ()
    FUNCTIONS: Sequence[str] = ()
    ASSIGNMENTS: Sequence[str] = ()
    PAIRS: Sequence[str] = ()
    """Entries of maps and object literals, and named arguments."""
    CALLS: Sequence[str] = ()
    CASTS: Sequence[str] = ()
    LISTS: Sequence[str] = ()

    TYPES: Mapping[str, str] = {}
    POINTER = re.compile(r"\*")
    POINTEE: re.Pattern[str] | None = None
    """Matches a pointer to a plain name, which is its last group."""
    ARRAY: re.Pattern[str] | None = None
    """Has the groups `element` and `length`."""
    MAKES_FUNCTION_TYPE: re.Pattern[str] | None = None
    """Finds a function type that is written as an expression."""

    def __init__(self, file: Source) -> None:
        self.file = self.source = file
        self.facts = Facts()
        self._read: dict[bytes, tuple[Facts, set[str]]] = {}
        self._built: dict[tuple[Facts, frozenset[str], Facts | None], Facts] = {}
        self._c_reader: Reader | None = None
        self._types: dict[str, Type] = {}
        self._helpers: dict[str, tuple[list[str], str]] = {}
        comment = b"(?:%b)" % self.COMMENT_START
        self._trailing = re.compile(rb"[^\n]{0,200}?%b([^\n]{0,300})" % comment)
        self._above = re.compile(rb"[ \t]*%b(.*)" % comment)
        self._visitors: dict[str, Callable[[Node, Context], Context | None]] = {
            **dict.fromkeys(self.SCOPES, self.enter_scope),
            **dict.fromkeys(self.FUNCTIONS, self._enter_function),
            **dict.fromkeys(self.ASSIGNMENTS, self.read_assignment),
            **dict.fromkeys(self.PAIRS, self.read_pair),
            **dict.fromkeys(self.CALLS, self.read_call),
            **dict.fromkeys(self.CASTS, self.read_cast),
            **dict.fromkeys(self.LISTS, self.read_list),
            **{name[6:]: getattr(self, name) for name in dir(self) if name.startswith("visit_")},
        }

    def read(self, build: Build) -> Facts:
        """Builds that compile the same source get the same object."""
        data = self.file.data
        data = preprocessed(data, build) if self.HAS_PREPROCESSOR else data
        if data not in self._read:
            self.source, self.facts = self.prepared(data), Facts()
            self.walk()
            self.facts.unparsed += self.source.syntax_errors()
            self._read[data] = self.facts, self.facts.gates()
        facts, gates = self._read[data]
        closed = frozenset(gate for gate in gates if not build.holds(gate))
        embedded = self._c_reader.read(build) if self._c_reader else None
        key = (facts, closed, embedded)
        if key not in self._built:
            kept = facts.without(closed) if closed else facts
            self._built[key] = kept.joined(embedded) if embedded else kept
        return self._built[key]

    def prepared(self, data: bytes) -> Source:
        return self.file.rewritten(data)

    def walk(self) -> None:
        """A visitor returns the context for the node's children, or None to pass over them."""
        pending = [(self.source.root, Context())]
        while pending:
            node, context = pending.pop()
            visitor = self._visitors.get(node.type)
            if inner := visitor(node, context) if visitor else context:
                pending += reversed(self.children(node, inner))
        if self._helpers:
            self.facts.calls = [*map(self._through_helper, self.facts.calls)]

    def children(self, node: Node, context: Context) -> list[tuple[Node, Context]]:
        return [(child, context) for child in node.named_children if child.child_count]

    # Text

    def between(self, start: int, end: int) -> str:
        """Source on one line, without its comments."""
        if end - start > MAX_PIECE_BYTES:
            return ""
        text = self.source.data[start:end].decode(errors="replace")
        return text if text.isalnum() else " ".join(self.COMMENT.sub(" ", text).split())

    def text(self, node: Node | None) -> str:
        return self.between(node.start_byte, node.end_byte) if node else ""

    def part(self, node: Node, field: str) -> str:
        return self.text(node.child_by_field_name(field))

    def comment_on(self, node: Node, end: int) -> str:
        """The comment that ends the line, or else the one on the line above."""
        data = self.source.data
        line = node.start_byte - node.start_point[1]
        above = data.rfind(b"\n", max(0, line - 400), max(0, line - 1)) + 1
        found = self._trailing.match(data, end) or self._above.match(data, above, line)
        return found[1].decode(errors="replace") if found else ""

    # Types

    def signature(self, text: str) -> Signature | None:
        """Read a function type, if that is what the text spells."""
        return None

    def type_of(self, text: str) -> Type:
        if text not in self._types:
            self._types[text] = self.signature(text) or self.plain_type(text)
        return self._types[text]

    def plain_type(self, text: str) -> str:
        if pointer := self.POINTEE and self.POINTEE.fullmatch(text):
            name = last_name(pointer[pointer.lastindex or 0])
            pointee = self.TYPES.get(name)
            return "str" if pointee == "i8" else "ptr" if pointee else f"*{name}"
        if self.POINTER.search(text):
            return "ptr"
        name = last_name(text)
        is_name = re.fullmatch(r"""["']?[\w.:$?]+["']?""", text)
        return self.TYPES.get(name, f"@{name}") if name and is_name else UNKNOWN_TYPE

    def function(
        self, result: str, parameters: Iterable[str], stdcall: bool | None = None
    ) -> Signature:
        """An empty result stands for void."""
        spelled = [self.type_of(text) if text else "void" for text in (result, *parameters)]
        returned, *taken = (each if isinstance(each, str) else "ptr" for each in spelled)
        return Signature(returned, () if taken == ["void"] else tuple(taken), stdcall)

    # Facts

    def add_constant(self, name: str, value: Sequence[Node], context: Context) -> None:
        self.facts.constants.append(self.constant(name, value, context))

    def constant(self, name: str, value: Sequence[Node], context: Context) -> Constant:
        """`value` is the nodes of one expression."""
        start, end = value[0].start_byte, value[-1].end_byte
        text = self.expression(self.between(start, end))
        place, factor = self.number_place(value[0], end, text)
        return Constant(
            name,
            text or None,
            place,
            context.scope,
            self.comment_on(value[0], end),
            "local" if context.function else "written",
            context.gate,
            factor,
        )

    def expression(self, text: str) -> str:
        """Respell whatever `arithmetic.py` would not understand."""
        return text

    def number_place(self, first: Node, end: int, text: str) -> tuple[Place, str | None]:
        """Find the literal that spells a number; of a product, also return that factor."""
        start = first.start_byte
        if text.isdecimal() and len(text) == first.end_byte - start:
            return self.source.place(first, is_literal=True), None
        place = self.source.place(first)
        written = self.source.data[start : min(end, start + 100)].decode("latin-1")
        literals = list(LITERAL.finditer(written)) if 0 < len(text) < 100 else []
        bare = respelled(text) if literals else ""
        # Eight and four are the widths of a pointer, unless the other factor is one.
        factors = [each for each in literals if each[1] not in ("4", "8")]
        if not factors and (len(literals) == 2 or re.search(r"(?i)size|bytes|ptr", text)):
            factors = sorted(literals, key=lambda each: each[1])[:1]
        if (plain := _PLAIN.fullmatch(bare)) and len(literals) == 1:
            left, right = literals[0].span()
            left, factor = written.rfind("-", 0, left) if plain[1] else left, None
        elif _PRODUCT.fullmatch(bare) and len(factors) == 1:
            (left, right), factor = factors[0].span(), factors[0][0]
        else:
            return place, None
        return place._replace(span=self.source.span(start + left, start + right)), factor

    def add_alias(
        self, name: str, meaning: Type, node: Node, context: Context, place: Place | None = None
    ) -> None:
        place = place or self.source.place(node)
        self.facts.aliases.append(Alias(name, meaning, place, context.scope, context.gate))

    def add_enum(
        self,
        name: str,
        members: Iterable[tuple[str, Node, Node | None]],
        context: Context,
        unwritten: Literal["implicit", "ordinal"] = "implicit",
    ) -> None:
        """Each member is a name, its node, and its value unless that is one past the last."""
        context = context._replace(scope=name, function=None)
        base, step = "0", 0
        for member, node, value in members:
            if value:
                self.add_constant(member, [value], context)
                base, step, unwritten = self.text(value), 1, "implicit"
                continue
            expression = f"({base}) + {step}" if base != "0" else str(step)
            place, comment = self.source.place(node), self.comment_on(node, node.end_byte)
            self.facts.constants.append(
                Constant(member, expression, place, name, comment, unwritten, context.gate)
            )
            step += 1

    def enum_members(self, body: Node | None, kind: str) -> list[tuple[str, Node, Node | None]]:
        """For grammars whose members have a name and a value, or are a bare name."""
        return [
            (last_name(self.text(each.child_by_field_name("name") or each)), each, value)
            for each in (body.named_children if body else ())
            if kind in each.type
            for value in [each.child_by_field_name("value")]
        ]

    def add_enum_with_arguments(
        self, node: Node, members: Iterable[tuple[Node, Node | None]], context: Context, hint: bytes
    ) -> None:
        """Read `enum E { A(1), B(2) }`. `hint` is how the language asks for a member's position."""
        name = self.part(node, "name")
        declared = re.search(rf"\b{re.escape(name)}\s*(\([^()]*)", self.source.text(node))
        parameters = split_list(declared[1][1:]) if declared else []
        measures = [re.search("(?i)size|byte(?!\\b)|width|bits", each) for each in parameters]
        listed = []
        for member, arguments in members:
            given = [a for a in arguments.named_children if not a.is_extra] if arguments else []
            numbers = [
                each
                for each, is_measure in zip(given, measures + [None] * len(given), strict=False)
                if not is_measure and not re.search(r"""["']|class|true|false""", self.text(each))
            ]
            numbers.sort(key=lambda each: not LITERAL.search(self.text(each)))
            word = next((c for c in member.named_children if c.type == "identifier"), member)
            listed.append((self.text(word), member, numbers[0] if numbers else None))
        self.add_enum(name, listed, context, "implicit" if hint in self.source.data else "ordinal")

    def field(self, name: str, declared: str, node: Node, gate: str = "") -> Field:
        length = "1"
        if array := self.ARRAY and self.ARRAY.fullmatch(declared):
            declared, length = array["element"].strip(), array["length"].strip()
        return Field(name, self.type_of(declared), self.source.place(node), length, gate=gate)

    def add_record(
        self,
        name: str,
        fields: Iterable[Field],
        node: Node,
        context: Context,
        is_foreign: bool = True,
        packing: int | None = None,
    ) -> None:
        """After a syntax error, no field's position is known."""
        listed = list(fields)
        if node.has_error and (error := next(self.source.syntax_errors(node), None)):
            before = [each for each in listed if each.place.line < error.place.line]
            if len(before) < len(listed):
                after = listed[len(before) :]
                listed = [*before, Field("", UNKNOWN_TYPE, error.place, length=""), *after]
        place = self.source.place(node)
        self.facts.records.append(
            Record(name, (*listed,), place, is_foreign, packing, context.gate)
        )

    def add_embedded_c(self, spans: Sequence[Span]) -> None:
        """Read the C declarations in these bytes of the file, such as the inside of a string."""
        if spans := [span for span in spans if DECLARES_C.search(self.source.data, *span)]:
            from ortgate.bindings.languages.c import embedded_reader

            self._c_reader = embedded_reader(self.file, spans)

    # Visitors

    def name_of(self, node: Node) -> str:
        return last_name(self.part(node, "name"))

    def enter_scope(self, node: Node, context: Context) -> Context:
        return Context(self.name_of(node) or context.scope, gate=context.gate)

    def _enter_function(self, node: Node, context: Context) -> Context:
        is_accessor = node.end_point[0] - node.start_point[0] <= 2
        return context._replace(target=self.name_of(node) if is_accessor else "", function=node)

    def sides(self, node: Node) -> tuple[Node, list[Node]] | None:
        """Split `name: type = value` into the name and the nodes of the value."""
        parts = [child for child in node.children if not child.is_extra and child.type != ";"]
        kinds = [self.text(each) if each.type == "operator" else each.type for each in parts]
        sign = next((kinds.index(kind) for kind in ("=", ":=", "=>", ":") if kind in kinds), 0)
        if not 0 < sign < len(parts) - 1:
            return None
        for field in ("name", "left", "key", "declarator", "pattern"):
            if name := node.child_by_field_name(field):
                return name, parts[sign + 1 :]
        named = [part for part in parts[:sign] if part.is_named and part.type != "modifiers"]
        return (named[0], parts[sign + 1 :]) if named else None

    def read_assignment(self, node: Node, context: Context) -> Context | None:
        if not (sides := self.sides(node)):
            return context
        names, values = sides[0].named_children, sides[1][0].named_children
        if sides[0].type in _NAME_LISTS and len(names) > 1:
            for each, value in (
                zip(names, values, strict=False)
                if len(names) == len(values) and "call" not in sides[1][0].type
                else ()
            ):
                self.bind(last_name(self.text(each)), [value], context)
            return context._replace(target=last_name(self.text(names[0])))
        written = self.text(sides[0])
        name = last_name(re.split(r"(?<!:):(?!:)", written)[0] if written[:1] != ":" else written)
        if entry := re.fullmatch(r"""(.*)\[["':]\w+["']?\]""", written):
            scope = last_name(entry[1]) or context.target
            return self.bind(last_name(written), sides[1], context._replace(scope=scope))
        return self.bind(name, sides[1], context)

    def read_pair(self, node: Node, context: Context) -> Context | None:
        sides = self.sides(node)
        return self.bind_entry(*sides, context) if sides else context

    def bind_entry(self, key: Node, value: Sequence[Node], context: Context) -> Context | None:
        name = self.key_name(self.text(key))
        inner = context._replace(scope=context.target or context.scope)
        if name is None:
            self.facts.assigned.add(last_name(self.text(key)))
            return context._replace(target=last_name(self.text(key)))
        return self.bind(name, value, inner)

    def key_name(self, key: str) -> str | None:
        """A key that names a variable says nothing about that variable's value."""
        return unquoted(key)

    def bind(self, name: str, value: Sequence[Node], context: Context) -> Context | None:
        """Record a name's value: as a number, and as a type where types are values."""
        constant = self.constant(name, value, context)
        if constant.expression not in _NOTHING:
            self.facts.assigned.add(name)
        self.facts.constants.append(constant)
        text = constant.expression or ""
        if self.MAKES_FUNCTION_TYPE and not text[:1].isdecimal():
            meaning = self.type_of(text)
            if meaning != UNKNOWN_TYPE and (not context.function or not isinstance(meaning, str)):
                self.add_alias(name, meaning, value[0], context)
        parent = value[0].parent
        declared = self.part(parent, "type") if parent and context.function else ""
        return context._replace(target=name, around=(declared,) if declared else ())

    def arguments(self, node: Node) -> tuple[int, list[Node]]:
        """Where a call's callee ends, and its arguments."""
        lists = [child for child in node.named_children if "argument" in child.type]
        lists = [each for each in lists if "type_" not in each.type]
        parts = (lists[-1] if lists else node).children
        opener = next((each for each in parts if each.type in ("(", "[")), None)
        end = lists[-1].start_byte if lists else opener.start_byte if opener else node.end_byte
        given = [each for each in parts if each.is_named and not each.is_extra]
        return end, [each for each in given if each.start_byte >= end]

    def read_call(self, node: Node, context: Context) -> Context | None:
        end, given = self.arguments(node)
        callee = self.between(max(node.start_byte, end - 400), end)
        return self.add_call(callee, given, node, context)

    def add_call(self, callee: str, given: Sequence[Node], node: Node, context: Context) -> Context:
        """Return the context for the calls in its arguments."""
        if not given:
            return context
        arguments = tuple(map(self.text, given))
        number = self._first_number(given, arguments, node, context)
        around = context.around if number else ()
        own = (*arguments, callee, *type_arguments(callee))
        written = (
            self.signature(text) for text in (*own, *around) if text[-1:] in ")}" or "(" in text
        )
        signature = next(filter(None, written), None) or self._listed_types(arguments)
        place = self.source.place(node)
        self.facts.calls.append(Call(callee, arguments, place, number, signature, around))
        self._note_helper(callee, node, context)
        return context._replace(around=own if len(arguments) <= _MAX_CAST_OPERANDS else ())

    def _first_number(
        self, given: Sequence[Node], texts: Sequence[str], call: Node, context: Context
    ) -> Constant | None:
        for argument, text in zip(given, texts, strict=True):
            if written := _NUMBER_FIRST.fullmatch(text):
                value = argument
                while written.start(1) and value.named_children and self.text(value) != written[1]:
                    value = value.named_children[-1]
                comment = self.comment_on(call, value.end_byte) or self.comment_on(
                    call, call.end_byte
                )
                return self.constant(context.target, [value], context)._replace(comment=comment)
        return None

    def _note_helper(self, callee: str, call: Node, context: Context) -> None:
        maker = self.MAKES_FUNCTION_TYPE
        if context.function and maker and maker.search(callee) and "(" not in callee:
            declared = self.source.text(context.function)[:MAX_PIECE_BYTES]
            name = self.name_of(context.function)
            listed = split_list(enclosed(declared, max(0, declared.find(name)))[0])
            parameters = [each for each in listed if each not in ("self", "cls")]
            self._helpers.setdefault(name, (parameters, self.text(call)))

    def _listed_types(self, arguments: Sequence[str]) -> Signature | None:
        """Read `bind(9, [ptr, ptr], void)`, whose result may be left to a default."""
        for position, text in enumerate(arguments):
            if text.startswith("[") and len(text) > 2 and not text[1].isdecimal():
                beside = [
                    *arguments[position + 1 :][:1],
                    *arguments[max(1, position - 1) : position],
                ]
                result = next((each for each in beside if self._is_built_in(each)), "?")
                parameters = split_list(text[1:-1])
                if any(map(self._is_built_in, parameters)) and self.MAKES_FUNCTION_TYPE:
                    return self.function(result, parameters)
        return None

    def _is_built_in(self, text: str) -> bool:
        return last_name(text) in self.TYPES and len(text) < 40 and "(" not in text

    def read_cast(self, node: Node, context: Context) -> Context:
        """`(Type) api.Run` ties a type to its operand, as a call on both would."""
        declared, value = node.child_by_field_name("type"), node.child_by_field_name("value")
        if declared and value and value.type not in self.CALLS:
            self.add_call("", [declared, value], node, context)
        return context._replace(around=(self.text(declared),))

    def _through_helper(self, call: Call) -> Call:
        """A helper that makes a function type of its arguments is expanded like a macro."""
        parameters, template = self._helpers.get(last_name(call.callee), ([], ""))
        used = set(IDENTIFIER.findall(template))
        given: dict[str, str] = {}
        for position, declared in enumerate(parameters):
            is_rest = declared.startswith(("*", "vararg")) or "..." in declared
            if name := used & {last_name(re.split("[:=]", declared)[0])}:
                listed = call.arguments[position : None if is_rest else position + 1]
                if not (listed or is_rest):
                    return call
                given[name.pop()] = ", ".join(each.strip("[]") for each in listed)
        if not given or (call.signature and call.signature.result != UNKNOWN_TYPE):
            return call
        expanded = re.sub(r"\*?([\w$]+)", lambda word: given.get(word[1], word[0]), template)
        return call._replace(signature=self.signature(expanded) or call.signature)

    def read_list(self, node: Node, context: Context) -> Context | None:
        """Read `("Run", 9)` as an entry, and a list of names as ordered fields."""
        return self.read_items([n for n in node.named_children if not n.is_extra], node, context)

    def read_items(self, items: Sequence[Node], node: Node, context: Context) -> Context | None:
        if len(items) < 2 or not unquoted(self.text(items[0])):
            return context
        if len(items) < _MIN_LISTED_NAMES:
            is_entry = not unquoted(self.text(items[1]))
            return self.bind_entry(items[0], items[1:2], context) if is_entry else context
        texts = [self.text(item) for item in items]
        if all(unquoted(text) or text in ('""', "''", "None", "null", "nil") for text in texts):
            fields = [
                Field(unquoted(text) or "", "ptr", self.source.place(item))
                for text, item in zip(texts, items, strict=True)
            ]
            self.add_record("", fields, node, context, is_foreign=False)
        return context
