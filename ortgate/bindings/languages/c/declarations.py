"""The declarations of C and C++: variables, aliases, structs and enums."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal

from tree_sitter import Node as Syntax

from ortgate.bindings.languages.c.spelling import PACKED, RELEASE
from ortgate.bindings.languages.c.types import Types
from ortgate.bindings.languages.shared.constructs import (
    VOID,
    called,
    declare,
    flattened,
    gap,
    imported,
)
from ortgate.bindings.nodes import (
    Array,
    Assign,
    Block,
    Call,
    Container,
    Enum,
    Enumerator,
    Field,
    FunctionType,
    Integer,
    Items,
    Name,
    Node,
    Other,
    Pair,
    Pointer,
    StructDeclaration,
    last_name,
)
from ortgate.bindings.packing import Packing
from ortgate.bindings.source_file import SourceFile, Span

_DEFINED_TAG = re.compile(rb"(?:struct|class|union)\s++(\w++)\s*+[{:]")
_ALIGNED = re.compile(rb"\b(?:_Alignas|alignas|(?:__)?aligned(?:__)?|__declspec\s*\(align)\s*\(")
_UPSTREAM = ("Ort", "ONNX")
# How far before and after a struct's braces an attribute such as `packed` is looked for.
_MAX_ATTRIBUTE_BYTES = 200


def same_elements(at: int, *given: Node) -> Node:
    """`vector(first, last)` and `span(first, count)` start at `first`; `vector(count)` is new."""
    is_range = len(given) == 2 and not isinstance(given[0], Integer)
    return given[0] if is_range else Other(at, given)


class Declarations(Types):
    """Lowers variables, aliases, structs and enums."""

    def __init__(self, source: SourceFile) -> None:
        super().__init__(source)
        self.pragmas: Sequence[Packing] = ()
        self.attributes: Sequence[Packing] = ()
        """The uses of macros that stand for the attribute `packed`."""
        self.foreign_macros: Sequence[tuple[int, str]] = ()
        """The offset and name of each macro for packing that another file must define."""
        self.variables: dict[str, Node] = {}
        """The type that each name was last declared with."""

    def members(self, body: Syntax | None) -> list[Syntax | Node]:
        """What stands between braces: children, and what list macros expand to among them."""
        return [*self.children(body)]

    def lower_members(self, body: Syntax | None) -> tuple[Node, ...]:
        members = self.members(body)
        return flattened(
            [self.lower(each) if isinstance(each, Syntax) else each for each in members]
        )

    def _base(self, node: Syntax, typedef: str = "") -> tuple[Node, list[Node]]:
        """The type that a declaration starts with, and the definition that it holds, if any."""
        specifier = node.child_by_field_name("type")
        if specifier is None or specifier.child_by_field_name("body") is None:
            return self.lower(specifier), []
        tag = self.source.field(specifier, "name")
        name = (
            tag
            if tag.startswith(_UPSTREAM) and not typedef.startswith(_UPSTREAM)
            else typedef or tag
        )
        definition, at = self._definition(specifier, name), specifier.start_byte
        if not name:
            if isinstance(definition, Enum):
                return self.NAMES["int"], [definition]
            return definition if isinstance(definition, StructDeclaration) else Other(at), []
        alias = [declare(at, tag, Name(at, name))] if tag not in ("", name) else []
        return Name(at, name), [definition, *alias]

    def on_type_definition(self, node: Syntax) -> Node:
        declarators = node.children_by_field_name("declarator")
        plain = [self.source.text(e) for e in declarators if e.type == "type_identifier"]
        base, made = self._base(node, plain[0] if plain else "")
        for declarator in declarators:
            name, kind, _ = self.declared(node, base, declarator)
            at, spelled = (name or node).start_byte, self.source.text(name)
            if not isinstance(kind, Name) or kind.name != spelled:
                made.append(declare(at, spelled, kind))
            elif not made and self._is_handle(spelled):
                made.append(StructDeclaration(at, spelled, (), "default"))
        return Block(node.start_byte, tuple(made))

    @cached_property
    def _defined_tags(self) -> set[bytes]:
        return set(_DEFINED_TAG.findall(self.source.data))

    def _is_handle(self, name: str) -> bool:
        """Is it an opaque type such as OrtEnv? Any other struct may be defined in another file."""
        is_table = "Api" in name
        return name.startswith("Ort") and not is_table and name.encode() not in self._defined_tags

    def on_declaration(self, node: Syntax) -> Node:
        base, made = self._base(node)
        for declarator in node.children_by_field_name("declarator"):
            name, kind, function = self.declared(node, base, declarator)
            at, spelled = (name or node).start_byte, self.source.text(name)
            if isinstance(kind, FunctionType):
                made += self._prototype(node, Name(at, spelled), kind, function)
            elif name and name.type == "structured_binding_declarator":
                made.append(Assign(at, self.items(name), self.optional(declarator, "value")))
            else:
                given = declarator.child_by_field_name("value") or self._default(declarator)
                value = self._initial(kind, given) if given else None
                self.variables[spelled] = kind
                stated = None if isinstance(kind, Other) else kind
                is_extern = self.source.text(self.part(node, "storage_class_specifier")) == "extern"
                made.append(
                    Assign(at, self.lower(name), value, stated, bool(value) or not is_extern)
                )
        return Block(node.start_byte, tuple(made))

    on_field_declaration = on_declaration

    @staticmethod
    def _default(declarator: Syntax) -> Syntax | None:
        """A field's value, and that of a declaration in a condition, follow the declarator."""
        after = declarator.next_sibling
        if after and after.type == "=":
            after = after.next_sibling
            while after and after.is_extra:
                after = after.next_sibling
            return after
        return after if after and after.type == "initializer_list" else None

    def _prototype(
        self, node: Syntax, name: Name, kind: FunctionType, function: Syntax | None
    ) -> list[Node]:
        if node.parent and node.parent.type == "compound_statement" and function:
            # `Api api(table);` reads like a prototype.
            arguments = self.lower_all(
                each.named_children[0]
                for each in self.listed(function, "parameters")
                if each.named_child_count == 1
            )
            return [Assign(name.at, name, Call(name.at, kind.result or VOID, arguments))]
        # Only a prototype of one of ORT's exports is kept. One of the binding's own functions would
        # hide its definition.
        is_imported = name.name.startswith("Ort") and node.type == "declaration"
        return [imported(name.at, name.name, kind)] if is_imported else []

    def _initial(self, kind: Node, given: Syntax) -> Node:
        if given.type == "argument_list" and called(kind) in ("vector", "span"):
            return same_elements(given.start_byte, *self.lower_children(given))
        is_listed = given.type in ("initializer_list", "argument_list")
        return self.constructed(kind, self.items(given)) if is_listed else self.lower(given)

    def constructed(self, kind: Node, value: Node) -> Node:
        """`T x = {...}`, where the type decides what the braces mean."""
        if not isinstance(value, Items):
            return value
        template = called(kind)
        if template.endswith("map"):
            rows = [each for each in value.items if isinstance(each, Items)]
            return Items(value.at, tuple(Pair(e.at, *e.items) for e in rows if len(e.items) == 2))
        if isinstance(kind, Array) or template in ("vector", "initializer_list", "span"):
            listed = kind.types[0] if isinstance(kind, Call) and kind.types else VOID
            element = kind.element if isinstance(kind, Array) else listed
            return Items(value.at, tuple(self.constructed(element, each) for each in value.items))
        if template in ("pair", "tuple"):
            return value
        if (last_name(kind) and not isinstance(kind, Pointer)) or template:
            return Call(value.at, kind, value.items)
        is_single = len(value.items) == 1 and not isinstance(value.items[0], Pair)
        return value.items[0] if is_single else value

    def on_struct_specifier(self, node: Syntax) -> Node:
        name = self.source.field(node, "name")
        if node.child_by_field_name("body"):
            return self._definition(node, name)
        return self.lower_field(node, "name")

    on_class_specifier = on_union_specifier = on_enum_specifier = on_struct_specifier

    def _definition(self, node: Syntax, name: str) -> Node:
        at, body = node.start_byte, node.child_by_field_name("body")
        if node.type == "enum_specifier":
            members = tuple(map(self._enumerator, self.members(body)))
            return Enum(at, name, members, self.optional(node, "base"))
        if node.type == "union_specifier":
            return Container(at, name, self.lower_members(body))
        bases = self.children(self.part(node, "base_class_clause"))
        fields = [
            Field(e.start_byte, "", self.lower(e)) for e in bases if e.type != "access_specifier"
        ]
        rest: list[Node] = []
        for member in self.members(body):
            lines = flattened([self.lower(member) if isinstance(member, Syntax) else member])
            found = self._fields(member, lines)
            fields += [*self._unknown_alignment(member), *found] if found else []
            rest += [e for e in lines if not (found and isinstance(e, Assign) and e.value is None)]
        fields += self._unknown_packing(node) if fields else []
        is_virtual = re.search(r"\bvirtual\s+[~\w]", self.source.text(body)) is not None
        layout: Literal["default", "free"] = "free" if is_virtual else "default"
        steps = tuple(self._packings(node))
        return StructDeclaration(at, name, tuple(fields), layout, None, tuple(rest), steps)

    def _fields(self, member: Syntax | Node, lines: Sequence[Node]) -> list[Field]:
        if isinstance(member, Syntax):
            at, parts = member.start_byte, {each.type for each in member.children}
            is_macro = (
                member.type == "declaration"
                and not member.child_by_field_name("type")
                and re.match(r"[A-Z]+_[A-Z_\d]+\b", self.source.text(member))
            )
            is_field = member.type == "field_declaration"
            if is_macro or member.is_error or (member.has_error and is_field):
                return [gap(at)]
            if not is_field or "storage_class_specifier" in parts:
                return []
            if "bitfield_clause" in parts:
                return [gap(at)]
            specifier = member.child_by_field_name("type")
            if not lines and specifier and specifier.child_by_field_name("body"):
                return [Field(at, "", self._base(member)[0])]
        return [
            Field(each.at, each.target.name, self._field_type(each))
            for each in lines
            if isinstance(each, Assign) and isinstance(each.target, Name) and each.type
        ]

    @staticmethod
    def _field_type(line: Assign) -> Node:
        at, name = line.at, last_name(line.target)
        if last_name(line.type) != RELEASE:
            return line.type or Other(at)
        handle = Pointer(at, Name(at, name.replace("Release", "Ort", 1)))
        return FunctionType(at, VOID, Items(at, (handle,)), True)

    def _enumerator(self, member: Syntax | Node) -> Enumerator:
        if isinstance(member, Assign):
            return Enumerator(member.target.at, last_name(member.target), member.value)
        if not isinstance(member, Syntax):
            return Enumerator(member.at, last_name(member))
        at, is_whole = member.start_byte, member.type == "enumerator" and not member.has_error
        value = self.optional(member, "value") if is_whole else Other(at)
        return Enumerator(at, self.source.field(member, "name"), value)

    def _edges(self, node: Syntax) -> tuple[Span, Span, Span]:
        """Where a struct's attributes may stand: before it, in its head, and after it."""
        data, start, end = self.source.data, node.start_byte, node.end_byte
        earlier = data[max(0, start - _MAX_ATTRIBUTE_BYTES) : start]
        before = len(earlier) - len(earlier.rstrip().removesuffix(b"typedef").rstrip())
        head = data[start : start + _MAX_ATTRIBUTE_BYTES].partition(b"{")[0]
        # They are blank by now. Compilers ignore an attribute that follows a typedef's name.
        rest = data[end : end + _MAX_ATTRIBUTE_BYTES]
        after = len(rest) - len(rest.lstrip()) + 1
        return (start - before, start), (start, start + len(head)), (end, end + after)

    def _packings(self, node: Syntax) -> Iterator[Packing]:
        """The pragmas before a struct, and then its own attributes."""
        yield from (each for each in self.pragmas if each.at < node.start_byte)
        for start, end in self._edges(node)[1:]:
            yield from (each for each in self.attributes if start <= each.at < end)
            if PACKED.search(self.source.written, start, end):
                yield Packing(node.start_byte, "set", 1)

    def _unknown_alignment(self, member: Syntax | Node) -> list[Field]:
        """`alignas` may move a field, and all after it."""
        if not (isinstance(member, Syntax) and (before := member.prev_sibling)):
            return []
        found = _ALIGNED.search(self.source.written, before.end_byte, member.end_byte)
        return [gap(member.start_byte)._replace(name="alignas")] if found else []

    def _unknown_packing(self, node: Syntax) -> list[Field]:
        """A macro such as `PACK_BEGIN` from another file may move any field, so it is admitted."""
        spans = self._edges(node)
        for at, name in self.foreign_macros:
            if any(start <= at < end for start, end in spans):
                return [gap(at)._replace(name=name)]
        return []
