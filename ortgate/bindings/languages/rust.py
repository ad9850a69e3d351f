"""Rust: constants, `repr` enums and structs, `extern fn` types, and `cfg` attributes."""

import re
from itertools import groupby

import tree_sitter_rust
from tree_sitter import Node

from ortgate.bindings.facts import Signature
from ortgate.bindings.reader import Context, Reader, types
from ortgate.bindings.spelling import enclosed, last_name, split_list

_FUNCTION = re.compile(
    r'(?P<option>[\w: ]*Option ?< ?)?(?:unsafe )?(?P<extern>extern (?:"(?P<abi>[\w-]+)" )?)?fn ?\('
)
_PARAMETER_NAME = re.compile(r"^(?:r#)?\w+ ?:(?!:) ?")
_OPTION = re.compile(r'(\w+) ?= ?"([\w.-]*)"|\b(?!all\b|any\b|not\b)([A-Za-z_]\w*)')
_CFG = re.compile(rb"#!?\[\s*cfg\s*\(")


class LanguageReader(Reader):
    GRAMMAR = tree_sitter_rust.language()
    SCOPES = ("mod_item", "impl_item")
    FUNCTIONS = ("function_item",)
    ASSIGNMENTS = ("const_item", "static_item", "let_declaration", "assignment_expression")
    PAIRS = ("field_initializer",)
    CALLS = ("call_expression", "index_expression")
    CASTS = ("type_cast_expression",)
    LISTS = ("array_expression", "tuple_expression")
    TYPES = types(
        void="c_void",
        bool="bool",
        i8="i8 c_char c_schar",
        u8="u8 c_uchar",
        i16="i16 u16 c_short c_ushort",
        i32="i32 u32 c_int c_uint",
        i64="i64 u64 c_longlong c_ulonglong",
        long="c_long c_ulong",
        usize="usize isize",
        f32="f32 c_float",
        f64="f64 c_double",
    )
    POINTER = re.compile(r"^(?:[\w: ]*Option ?< ?)?(?:\*|&|[\w:]*NonNull)")
    POINTEE = re.compile(r"\* ?const ([\w: ]+)|[\w: ]*Option ?<([\w: ]+)>")
    ARRAY = re.compile(r"\[(?P<element>.*);(?P<length>.*)\]")

    def signature(self, text: str) -> Signature | None:
        match = _FUNCTION.match(text)
        if not match or not match["extern"]:
            return None
        listed, rest = enclosed(text, match.end() - 1)
        result = rest.removesuffix(">").rstrip(", ") if match["option"] else rest
        parameters = [_PARAMETER_NAME.sub("", each) for each in split_list(listed)]
        stdcall = (match["abi"] or "C").startswith(("system", "stdcall"))
        return self.function(result[2:].strip().removesuffix("()"), parameters, stdcall)

    def plain_type(self, text: str) -> str:
        return super().plain_type(
            text.replace(" ::", "::").replace(":: ", "::").replace("const::", "const ")
        )

    def expression(self, text: str) -> str:
        while (start := text.find("cfg!")) >= 0:
            condition, rest = enclosed(text, start)
            text = f"{text[:start]}({_condition(condition)}) {rest}"
        return text

    def name_of(self, node: Node) -> str:
        return super().name_of(node) or last_name(self.part(node, "type"))

    def children(self, node: Node, context: Context) -> list[tuple[Node, Context]]:
        """An attribute is the sibling before the item that it gates."""
        found, inner = [], context
        for child in node.named_children:
            if child.type not in ("attribute_item", "inner_attribute_item"):
                if not child.is_extra:
                    found += [(child, inner)] if child.child_count else []
                    inner = context
            elif _CFG.match(self.source.data, child.start_byte):
                gate = f"({_condition(enclosed(self.text(child))[0])})"
                inner = inner._replace(gate=f"{inner.gate} and {gate}" if inner.gate else gate)
                context = context if child.type == "attribute_item" else inner
        return found

    def _representation(self, node: Node) -> str:
        words = ""
        sibling = node.prev_named_sibling
        while sibling and (sibling.is_extra or sibling.type == "attribute_item"):
            words += "".join(re.findall(r"\brepr ?\((.*)\)", self.text(sibling)))
            sibling = sibling.prev_named_sibling
        return words

    def visit_type_item(self, node: Node, context: Context) -> None:
        self.add_alias(self.name_of(node), self.type_of(self.part(node, "type")), node, context)

    def visit_enum_item(self, node: Node, context: Context) -> None:
        name, representation = self.name_of(node), self._representation(node)
        body = node.child_by_field_name("body")
        if representation:
            self.add_alias(name, self.TYPES.get(representation, "i32"), node, context)
        members = self.enum_members(body, "enum_variant")
        self.add_enum(name, members, context, "implicit" if representation else "ordinal")
        gates = {variant: inner.gate for variant, inner in self.children(body or node, context)}
        constants = self.facts.constants
        for at, (_, variant, _) in enumerate(members, len(constants) - len(members)):
            constants[at] = constants[at]._replace(gate=gates.get(variant, context.gate))

    def visit_struct_item(self, node: Node, context: Context) -> None:
        body = node.child_by_field_name("body")
        name, representation = self.name_of(node), self._representation(node)
        if body is None or not representation:
            return
        if body.type == "ordered_field_declaration_list":
            if len(wrapped := body.children_by_field_name("type")) == 1:
                self.add_alias(name, self.type_of(self.text(wrapped[0])), node, context)
            return
        fields = [
            self.field(self.name_of(each), self.part(each, "type"), each, inner.gate)
            for each, inner in self.children(body, Context())
            if each.type == "field_declaration"
        ]
        packed = re.search(r"packed(?:\((\d)\))?", representation)
        self.add_record(
            name, fields, node, context, packing=int(packed[1] or 1) if packed else None
        )

    def visit_macro_invocation(self, node: Node, context: Context) -> None:
        """A macro's arguments are loose tokens, which commas and semicolons group."""
        macro = self.part(node, "macro")
        tokens = [each for each in node.named_children[-1].children[1:-1] if not each.is_extra]
        groups = [
            list(run)
            for is_comma, run in groupby(tokens, lambda t: t.type in (",", ";"))
            if not is_comma
        ]
        texts = [self.between(group[0].start_byte, group[-1].end_byte) for group in groups]
        for name, *rest in groups:
            if len(rest) > 1 and rest[0].type in ("=", "=>", ":"):
                self.add_constant(self.text(name), rest[1:], context._replace(scope=macro))
        is_readable = all(
            len(g) == 1 or not t[:1].isdecimal() for g, t in zip(groups, texts, strict=True)
        )
        if is_readable and "assert" not in macro:
            self.add_call(macro, [group[0] for group in groups], node, context, texts)

    def visit_match_arm(self, node: Node, context: Context) -> Context | None:
        """Read `Slot::Run => 9`."""
        owner, _, name = self.part(node, "pattern").rpartition("::")
        value = node.child_by_field_name("value")
        if value and value.type == "integer_literal" and context.function and owner:
            scope = context.scope if owner == "Self" else owner
            purpose = self.name_of(context.function)
            if re.fullmatch(
                r"(?:as_|to_|into_)?(?:slot|index|offset|raw|value|from|[ui]32)", purpose
            ):
                self.add_constant(name, [value], Context(scope, gate=context.gate))
        return context


def _condition(cfg: str) -> str:
    """`not`, `all` and `any` are already Python."""
    return _OPTION.sub(lambda m: f"flag('{m[3] or f'{m[1]}={m[2]}'}')", cfg).rstrip(", ")
