"""TypeScript and JavaScript: constants, enums and objects, and koffi, Bun's and Deno's FFI."""

import re

import tree_sitter_typescript
from tree_sitter import Node

from ortgate.bindings.facts import Signature
from ortgate.bindings.languages.c_types import CTypes
from ortgate.bindings.reader import Context, types
from ortgate.bindings.spelling import enclosed, last_name, split_list, unquoted
from ortgate.bindings.syntax import Source

_PROTOTYPE = re.compile(r"(?:\w+\.)?proto\b")
_DEFINITION = re.compile(r"\{.*\b(?:args|parameters): ?\[(.*?)\]")
_RESULT = re.compile(r"\b(?:returns|result): ?([^,}]+)")


class LanguageReader(CTypes):
    GRAMMAR = tree_sitter_typescript.language_typescript()
    SCOPES = ("class_declaration", "internal_module")
    FUNCTIONS = ("function_declaration", "method_definition")
    ASSIGNMENTS = ("variable_declarator", "assignment_expression", "public_field_definition")
    PAIRS = ("pair",)
    CALLS = ("subscript_expression", "new_expression")
    LISTS = ("array",)
    TYPES = dict(CTypes.TYPES) | types(
        i8="i8 u8 int8 uint8",
        i16="i16 u16 int16 uint16",
        i32="i32 u32 int32 uint32 uint",
        i64="i64 u64 int64 uint64 i64_fast u64_fast",
        usize="usize isize",
        f32="f32 float32",
        f64="f64 float64",
        ptr="ptr pointer buffer function str16 string16",
        str="str string cstring",
    )
    ARRAY = re.compile(r"(?:\w+\.)?array\((?P<element>.*),(?P<length>[^,]*)\)")
    MAKES_FUNCTION_TYPE = _PROTOTYPE

    def prepared(self, data: bytes) -> Source:
        """JavaScript may hold JSX, which one of TypeScript's two grammars reads."""
        is_typescript = self.file.path.lower().endswith("ts")
        grammar = None if is_typescript else tree_sitter_typescript.language_tsx()
        return self.file.rewritten(data, grammar)

    def key_name(self, key: str) -> str | None:
        return key if key.isidentifier() else unquoted(key)

    def plain_type(self, text: str) -> str:
        if re.match(r"(?:\w+\.)?(?:pointer|out|inout)\(", text):
            return "ptr"
        return super().plain_type(re.sub(r"^(?:FFIType|\w+\.types)\.", "", text.strip("'\"`")))

    def signature(self, text: str) -> Signature | None:
        if definition := _DEFINITION.match(text):
            result = _RESULT.search(text)
            is_one = len(_RESULT.findall(text)) < 2 and "{" not in text[1:]
            parameters = split_list(definition[1])
            return (
                self.function(result[1].strip() if result else "", parameters) if is_one else None
            )
        if not _PROTOTYPE.match(text):
            return None
        given = split_list(enclosed(text)[0].replace("'", '"').replace("`", '"'))
        stdcall = "stdcall" in text
        if len(given) > 1 and given[-1].startswith("["):
            return self.function(given[-2], split_list(given[-1][1:-1]), stdcall)
        declared = (
            re.fullmatch(r'"([^(]*?)(?:__\w+ )?\w+ ?\((.*)\) ?"', given[0]) if given else None
        )
        return declared and self.function(declared[1].strip(), split_list(declared[2]), stdcall)

    def visit_enum_declaration(self, node: Node, context: Context) -> None:
        body = node.child_by_field_name("body")
        members = self.enum_members(body, "enum_assignment") + self.enum_members(body, "identifier")
        self.add_enum(self.name_of(node), sorted(members, key=lambda m: m[1].start_byte), context)

    def visit_call_expression(self, node: Node, context: Context) -> Context | None:
        given = self.arguments(node)[1]
        maker = last_name(self.part(node, "function"))
        if (
            maker not in ("struct", "pack", "Struct", "StructType")
            or not given
            or given[-1].type != "object"
        ):
            return self.read_call(node, context)
        fields = [
            self.field(last_name(self.part(each, "key")), self.part(each, "value"), each)
            if each.type == "pair"
            else self.field("", "?", each)._replace(length="")
            for each in given[-1].named_children
            if not each.is_extra
        ]
        name = unquoted(self.text(given[0])) or context.target
        self.add_record(name, fields, node, context, packing=1 if maker == "pack" else None)
        return None
