"""The declarations of C and C++: variables, aliases, structs and enums."""

import re
from collections.abc import Callable, MutableMapping, Sequence
from functools import cached_property
from typing import Literal

from tree_sitter import Node as Syntax

from ortgate.bindings.languages.c.library import constructed, same_elements
from ortgate.bindings.languages.c.pragmas import Packings, unknown_alignment
from ortgate.bindings.languages.c.spelling import RELEASE
from ortgate.bindings.languages.c.types import declared
from ortgate.bindings.languages.shared.constructs import (
    VOID,
    address_of,
    called,
    declare,
    flattened,
    gap,
    imported,
)
from ortgate.bindings.languages.shared.lowering import Lowering
from ortgate.bindings.nodes import (
    Assign,
    Block,
    Call,
    Container,
    Enum,
    Enumerator,
    Field,
    FunctionType,
    Items,
    Name,
    Node,
    Other,
    Pointer,
    StructDeclaration,
    last_name,
)
from ortgate.bindings.source_file import SourceFile

_DEFINED_TAG = re.compile(rb"(?:struct|class|union)\s++(\w++)\s*+[{:]")
_UPSTREAM = ("Ort", "ONNX")


class Declarations:
    """Lowers declarations for a reader, whose `members` gives what stands between braces."""

    def __init__(
        self, reader: Lowering, members: Callable[[Syntax | None], list[Syntax | Node]]
    ) -> None:
        self._reader, self._members = reader, members
        self.packings = Packings([], [], [])
        self.macro_names: set[str] = set()
        self.variables: MutableMapping[str, Node] = {}
        """The type that each name was last declared with."""

    @property
    def _source(self) -> SourceFile:
        return self._reader.source

    def lower_members(self, body: Syntax | None) -> tuple[Node, ...]:
        return flattened(map(self._lowered, self._members(body)))

    def _lowered(self, member: Syntax | Node) -> Node:
        return self._reader.lower(member) if isinstance(member, Syntax) else member

    def _base(self, node: Syntax, typedef: str = "") -> tuple[Node, list[Node]]:
        """The type that a declaration starts with, and the definition that it holds, if any."""
        specifier = node.child_by_field_name("type")
        if specifier is None or specifier.child_by_field_name("body") is None:
            return self._reader.lower(specifier), []
        tag = self._source.field(specifier, "name")
        name = (
            tag
            if tag.startswith(_UPSTREAM) and not typedef.startswith(_UPSTREAM)
            else typedef or tag
        )
        definition, at = self._definition(specifier, name), specifier.start_byte
        if not name:
            if isinstance(definition, Enum):
                return self._reader.NAMES["int"], [definition]
            return definition if isinstance(definition, StructDeclaration) else Other(at), []
        alias = [declare(at, tag, Name(at, name))] if tag not in ("", name) else []
        return Name(at, name), [definition, *alias]

    def typedef(self, node: Syntax) -> Node:
        declarators = node.children_by_field_name("declarator")
        plain = [self._source.text(name) for name in declarators if name.type == "type_identifier"]
        base, made = self._base(node, plain[0] if plain else "")
        for declarator in declarators:
            name, kind, _ = declared(self._reader, node, base, declarator)
            at, spelled = (name or node).start_byte, self._source.text(name)
            if not isinstance(kind, Name) or kind.name != spelled:
                made.append(declare(at, spelled, kind))
            elif not made and self._is_handle(spelled):
                made.append(StructDeclaration(at, spelled, (), "default"))
        return Block(node.start_byte, tuple(made))

    @cached_property
    def _defined_tags(self) -> set[bytes]:
        return set(_DEFINED_TAG.findall(self._source.data))

    def _is_handle(self, name: str) -> bool:
        """Is it an opaque type such as OrtEnv? Any other struct may be defined in another file."""
        is_table = "Api" in name
        return name.startswith("Ort") and not is_table and name.encode() not in self._defined_tags

    def declaration(self, node: Syntax) -> Node:
        base, made = self._base(node)
        for declarator in node.children_by_field_name("declarator"):
            name, kind, function = declared(self._reader, node, base, declarator)
            at, spelled = (name or node).start_byte, self._source.text(name)
            if isinstance(kind, FunctionType):
                made += self._prototype(node, Name(at, spelled), kind, function)
                # After a syntax error, the grammar may take a function's body for a value.
                made += self._reader.lower_all(declarator.children_by_field_name("value"))
            elif name and name.type == "structured_binding_declarator":
                made.append(
                    Assign(at, self._reader.items(name), self._reader.optional(declarator, "value"))
                )
            else:
                given = declarator.child_by_field_name("value") or self._default(declarator)
                value = self._initial(kind, given) if given else None
                if value and self._is_alias(node, declarator):
                    value = address_of(at, value)
                self.variables[spelled] = kind
                stated = None if isinstance(kind, Other) else kind
                is_extern = (
                    self._source.text(self._reader.part(node, "storage_class_specifier"))
                    == "extern"
                )
                made.append(
                    Assign(
                        at, self._reader.lower(name), value, stated, bool(value) or not is_extern
                    )
                )
        return Block(node.start_byte, tuple(made))

    def _is_alias(self, declaration: Syntax, declarator: Syntax) -> bool:
        """`int &other = slot`, but not `const int &other`."""
        is_reference = self._source.text(declarator).startswith("&")
        return is_reference and not self._reader.part(declaration, "type_qualifier")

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
            arguments = self._reader.lower_all(
                parameter.named_children[0]
                for parameter in self._reader.listed(function, "parameters")
                if parameter.named_child_count == 1
            )
            return [Assign(name.at, name, Call(name.at, kind.result or VOID, arguments))]
        # Only the prototypes of ORT's exports are kept. That of the binding's own function would
        # hide its definition.
        is_imported = name.name.startswith("Ort") and node.type == "declaration"
        return [imported(name.at, name.name, kind)] if is_imported else []

    def _initial(self, kind: Node, given: Syntax) -> Node:
        if given.type == "argument_list" and called(kind) in ("vector", "span"):
            return same_elements(given.start_byte, *self._reader.lower_children(given))
        is_listed = given.type in ("initializer_list", "argument_list")
        return (
            constructed(kind, self._reader.items(given)) if is_listed else self._reader.lower(given)
        )

    def specifier(self, node: Syntax) -> Node:
        """A struct, class, union or enum: its definition, or just its name."""
        name = self._source.field(node, "name")
        if node.child_by_field_name("body"):
            return self._definition(node, name)
        return self._reader.lower_field(node, "name")

    def _definition(self, node: Syntax, name: str) -> Node:
        at, body = node.start_byte, node.child_by_field_name("body")
        if node.type == "enum_specifier":
            members = tuple(map(self._enumerator, self._members(body)))
            return Enum(at, name, members, self._reader.optional(node, "base"))
        if node.type == "union_specifier":
            return Container(at, name, self.lower_members(body))
        bases = self._reader.children(self._reader.part(node, "base_class_clause"))
        fields = [
            Field(base.start_byte, "", self._reader.lower(base))
            for base in bases
            if base.type != "access_specifier"
        ]
        rest: list[Node] = []
        for member in self._members(body):
            lines = flattened([self._lowered(member)])
            found = self._fields(member, lines)
            fields += [*unknown_alignment(self._source, member), *found] if found else []
            rest += [
                line
                for line in lines
                if not (found and isinstance(line, Assign) and line.value is None)
            ]
        fields += self.packings.unknown(self._source, node) if fields else []
        is_virtual = re.search(r"\bvirtual\s+[~\w]", self._source.text(body)) is not None
        layout: Literal["default", "free"] = "free" if is_virtual else "default"
        steps = tuple(self.packings.of(self._source, node))
        return StructDeclaration(at, name, tuple(fields), layout, None, tuple(rest), steps)

    def _fields(self, member: Syntax | Node, lines: Sequence[Node]) -> list[Field]:
        if isinstance(member, Syntax):
            at, parts = member.start_byte, {child.type for child in member.children}
            is_field = member.type == "field_declaration"
            if self._is_macro_use(member) or member.is_error or (member.has_error and is_field):
                return [gap(at)]
            if not is_field or "storage_class_specifier" in parts:
                return []
            if "bitfield_clause" in parts:
                return [gap(at)]
            specifier = member.child_by_field_name("type")
            if not lines and specifier and specifier.child_by_field_name("body"):
                return [Field(at, "", self._base(member)[0])]
        return [
            Field(line.at, line.target.name, self._field_type(line))
            for line in lines
            if isinstance(line, Assign) and isinstance(line.target, Name) and line.type
        ]

    def _is_macro_use(self, member: Syntax) -> bool:
        """To the grammar, `MY_FIELD(name);` declares a constructor."""
        if member.type != "declaration" or member.child_by_field_name("type"):
            return False
        name = re.split(r"\W", self._source.text(member))[0]
        return name in self.macro_names or re.fullmatch(r"[A-Z]+_[A-Z_\d]+", name) is not None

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
        value = self._reader.optional(member, "value") if is_whole else Other(at)
        return Enumerator(at, self._source.field(member, "name"), value)
