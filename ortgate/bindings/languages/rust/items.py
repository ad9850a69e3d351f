"""Rust's names, types and items."""

import re
from collections.abc import Iterator

from tree_sitter import Node as Syntax

from ortgate.bindings.languages.rust.library import LAZY, POINTERS, WRAPPERS
from ortgate.bindings.languages.rust.macros import MacroLowering
from ortgate.bindings.languages.shared.constructs import POINTER, POINTER_BITS, VOID, declare, gap
from ortgate.bindings.nodes import (
    NOWHERE,
    Array,
    Assign,
    Attribute,
    Block,
    Cast,
    Container,
    Enum,
    Enumerator,
    Field,
    FunctionType,
    Import,
    Items,
    Name,
    Node,
    Other,
    Pointer,
    ScalarType,
    StructDeclaration,
    Text,
    last_name,
)
from ortgate.bindings.packing import Packing

_HANDLE = re.compile(r"\([^*]*\*\w+ [\w:]*c_void\)")
_PACKED = re.compile(r"\bpacked(?:\s*\(\s*([0-9]{1,9}))?")
_NO_SIZE = re.compile(r"(?s)[\w:]*Phantom\w+(<.*)?|\(\)|\[.*;\s*0(usize)?\]|[\w:]*c_void")


class ItemLowering(MacroLowering):
    """Lowers names, types and items."""

    _own_type = "Self"

    def word(self, node: Syntax | None) -> str:
        return self.source.text(node).removeprefix("r#")

    def name(self, node: Syntax) -> Node:
        spelled = self.word(node)
        own = self._own_type if spelled == "Self" else spelled
        return self.NAMES.get(spelled) or Name(node.start_byte, own)

    def on_scoped_identifier(self, node: Syntax) -> Node:
        path, name = node.child_by_field_name("path"), self.declared_name(node)
        if known := self.NAMES.get(name.name):
            return known
        if path is None or path.type in ("crate", "super", "self"):
            return name
        owner = self.lower(path)
        if name.name == "BITS" and owner == self.NAMES["usize"]:
            return POINTER_BITS
        return Attribute(name.at, owner, name.name)

    on_scoped_type_identifier = on_scoped_identifier

    def on_integer_literal(self, node: Syntax) -> Node:
        value = self.integer(node)
        narrow = re.search(r"[iu](8|16)$", self.source.text(node))
        return Cast(value.at, value, self.NAMES[narrow[0]]) if narrow else value

    # Types

    def on_array_type(self, node: Syntax) -> Node:
        element, length = self.lower_field(node, "element"), self.optional(node, "length")
        return Array(node.start_byte, element, length) if length else element

    def _type_arguments(self, node: Syntax) -> tuple[Node, ...]:
        listed = self.listed(node, "type_arguments")
        return self.lower_all(argument for argument in listed if argument.type != "lifetime")

    def on_generic_type(self, node: Syntax) -> Node:
        name = self.source.field(node, "type").rpartition(":")[2].strip()
        is_path = self.has(node, "::")
        if not is_path and (given := self._type_arguments(node)):
            if name in POINTERS:
                return Pointer(node.start_byte, given[0])
            if name in WRAPPERS or name in LAZY:
                return given[0]
        return self.lower_field(node, "type")

    on_generic_type_with_turbofish = on_generic_type

    def _abi(self, node: Syntax) -> str | None:
        """The `extern "C"` of a function, of a function type or of a block."""
        text = self.source.text(self.part(node, "function_modifiers", "extern_modifier"))
        return text if "extern" in text else None

    def _signature(self, node: Syntax, abi: str | None) -> FunctionType:
        listed = self.listed(node, "parameters")
        parameters = Items(node.start_byte, self.lower_list(listed))
        is_open = abi is None or "$" in abi
        stdcall = None if is_open else re.search('"(system|stdcall)', abi or "") is not None
        result = self.optional(node, "return_type") or VOID
        return FunctionType(node.start_byte, result, parameters, stdcall)

    def on_function_type(self, node: Syntax) -> Node:
        abi = self._abi(node)
        return self._signature(node, abi) if abi or self.is_in_macro else POINTER

    # Items

    def _attributes(self, node: Syntax) -> Iterator[Syntax]:
        """The attributes of an item are its siblings before it."""
        sibling = node.prev_named_sibling
        while sibling and (sibling.is_extra or sibling.type == "attribute_item"):
            if not sibling.is_extra and not self.source.text(sibling).startswith("#[doc"):
                yield sibling
            sibling = sibling.prev_named_sibling

    def _attribute(self, node: Syntax, pattern: str) -> str:
        """What a pattern finds in the attributes of an item."""
        texts = map(self.source.text, self._attributes(node))
        return " ".join(found for text in texts for found in re.findall(pattern, text))

    def on_const_item(self, node: Syntax) -> Node:
        name = self.declared_name(node)
        if name.name == "_":  # bindgen's assertions about layout
            return Other(name.at)
        return Assign(
            node.start_byte, name, self.optional(node, "value"), self.optional(node, "type")
        )

    on_static_item = on_const_item

    def on_type_item(self, node: Syntax) -> Node:
        return Assign(node.start_byte, self.declared_name(node), self.lower_field(node, "type"))

    def on_struct_item(self, node: Syntax) -> Node:
        at, name, body = node.start_byte, self.declared_name(node), node.child_by_field_name("body")
        is_tuple = body is not None and body.type == "ordered_field_declaration_list"
        fields: list[Field] = []
        listed = body.children_by_field_name("type") if body and is_tuple else self.children(body)
        for member in listed:
            declared = member if is_tuple else member.child_by_field_name("type")
            if declared and not _NO_SIZE.fullmatch(self.source.text(declared)):
                label = str(len(fields)) if is_tuple else self.declared_name(member).name
                fields.append(Field(member.start_byte, label, self.lower(declared)))
            if member.has_error:
                fields.append(gap(member.start_byte))
        representation = self._attribute(node, r"(?s)\brepr\s*\((.*)\)")
        # `struct OrtEnv(*mut c_void)` may be meant as the handle or as what a handle points to.
        is_wrapper = is_tuple and len(fields) == 1
        if is_wrapper and not (representation and _HANDLE.fullmatch(self.source.text(body))):
            return Assign(at, name, fields[0].type)
        steps = tuple(self._layout_steps(node))
        struct = StructDeclaration(at, name.name, tuple(fields), packings=steps)
        if any(step.action == "order" for step in steps):
            return struct._replace(remedy="give it #[repr(C)] in every build")
        return struct._replace(layout="free", remedy="add #[repr(C)]")

    def _layout_steps(self, node: Syntax) -> Iterator[Packing]:
        for attribute in self._attributes(node):
            for hints in self.attribute_arguments(attribute, "repr"):
                text = self.source.text(hints)
                if re.search(r"\b(C|transparent)\b", text):
                    yield Packing(hints.start_byte, "order")
                if packed := _PACKED.search(text):
                    yield Packing(hints.start_byte, "set", int(packed[1] or 1))

    def on_enum_item(self, node: Syntax) -> Node:
        at, name = node.start_byte, self.declared_name(node).name
        members = tuple(
            Enumerator(row.start_byte, self.declared_name(row).name, self.optional(row, "value"))
            for row in self.parts(node.child_by_field_name("body"), "enum_variant")
        )
        if not members:
            return StructDeclaration(at, name, ())
        words = re.findall(r"\w+", self._attribute(node, r"\brepr\s*\((.*)\)"))
        stated = [self.NAMES[word] for word in words if word in self.NAMES]
        declared = stated[0] if stated else ScalarType(NOWHERE, "i32") if words else None
        is_numeric = bool(words) or any(member.value for member in members)
        return Enum(at, name, members, declared, is_numeric)

    def on_mod_item(self, node: Syntax) -> Node:
        name, body = self.declared_name(node).name, node.child_by_field_name("body")
        if body is None:
            return Import(node.start_byte, name, (name,))
        return Container(node.start_byte, name, self.lower_children(body))

    def on_impl_item(self, node: Syntax) -> Node:
        outer = self._own_type
        name = self._own_type = last_name(self.optional(node, "type") or self.declared_name(node))
        name = name or self.source.field(node, "type")  # `impl Element for f32`
        body = self.lower_listed(node, "body")
        self._own_type = outer
        trait = last_name(self.optional(node, "trait"))
        return Container(node.start_byte, name, body, (trait,) if trait else ())

    on_trait_item = on_impl_item

    def on_foreign_mod_item(self, node: Syntax) -> Node:
        abi, listed = self._abi(node), self.listed(node, "body")
        lowered = [
            self._imported(item, abi)
            if item.type == "function_signature_item"
            else self.lower(item)
            for item in listed
        ]
        return Block(node.start_byte, tuple(lowered))

    def on_function_signature_item(self, node: Syntax) -> Node:
        """`fn f(...);`. In a macro it describes a C function; in a trait it is ignored."""
        return self._imported(node, self._abi(node)) if self.is_in_macro else Other(node.start_byte)

    def _imported(self, node: Syntax, abi: str | None) -> Node:
        name = self.declared_name(node)
        symbol = Text(name.at, self._attribute(node, r'link_name\s*=\s*"(\w+)"') or name.name)
        return Assign(node.start_byte, name, Cast(name.at, symbol, self._signature(node, abi)))

    def on_use_declaration(self, node: Syntax) -> Node:
        return Block(node.start_byte, tuple(self._uses(node.child_by_field_name("argument"), ())))

    def _uses(self, node: Syntax | None, origin: tuple[str, ...]) -> Iterator[Node]:
        if node is None or node.type == "use_list":
            for entry in self.children(node):
                yield from self._uses(entry, origin)
            return
        has_path = node.type in ("scoped_use_list", "use_as_clause")
        words = re.findall(
            r"\w+", self.source.field(node, "path") if has_path else self.source.text(node)
        )
        path = (*origin, *(word for word in words if word not in ("crate", "super", "self")))
        if node.type == "scoped_use_list":
            yield from self._uses(node.child_by_field_name("list"), path)
        elif node.type == "use_wildcard":
            yield Import(node.start_byte, "", path)
        elif path:
            at, name = node.start_byte, self.source.field(node, "alias") or path[-1]
            if path[-1] not in self.NAMES:
                yield Import(at, name, path[:-1], path[-1]) if path[1:] else Import(at, name, path)
            elif name != path[-1]:
                yield declare(at, name, self.NAMES[path[-1]])
