"""Python: constants, enums and dicts, ctypes, and the C declarations given to cffi."""

import re
from collections.abc import Iterator, Sequence

import tree_sitter_python
from tree_sitter import Node

from ortgate.bindings.facts import Field, Signature
from ortgate.bindings.reader import Context, Reader, types
from ortgate.bindings.spelling import enclosed, last_name, split_list, unquoted
from ortgate.bindings.syntax import descendants

_PROTOTYPE = re.compile(r"[\w.]*FUNCTYPE\b")
_WORD = re.compile(rb"(?<!\\)\b\w+")
_REPEATED = re.compile(r"\*?\[ ?\(.*?, ?(.*?)\) for \w+ in range\((.*)\) ?\]")


class LanguageReader(Reader):
    GRAMMAR = tree_sitter_python.language()
    COMMENT = re.compile(r"#.*|\\$", re.MULTILINE)
    COMMENT_START = b"#"
    SCOPES = ("class_definition",)
    FUNCTIONS = ("function_definition",)
    ASSIGNMENTS = ("assignment",)
    PAIRS = ("pair",)
    CALLS = ("call", "subscript")
    LISTS = ("list", "tuple")
    TYPES = types(
        void="None",
        bool="c_bool",
        i8="c_char c_byte c_int8",
        u8="c_ubyte c_uint8",
        i16="c_short c_ushort c_int16 c_uint16",
        i32="c_int c_uint c_int32 c_uint32",
        i64="c_longlong c_ulonglong c_int64 c_uint64",
        long="c_long c_ulong",
        usize="c_size_t c_ssize_t",
        f32="c_float",
        f64="c_double",
        ptr="c_void_p c_wchar_p",
        str="c_char_p",
    )
    POINTER = re.compile(r"^[\w.]*POINTER\(|^[\w.]*c_w?char_p if .* else [\w.]*c_w?char_p$")
    ARRAY = re.compile(r"\(?(?P<element>[\w.]+) ?\*(?P<length>.*?)(?:(?<=\w)\))?")
    MAKES_FUNCTION_TYPE = _PROTOTYPE

    def walk(self) -> None:
        super().walk()
        if b".cdef(" in self.source.data:
            strings = descendants(self.source.root, "string_content")
            self.add_embedded_c([(each.start_byte, each.end_byte) for each in strings])

    def signature(self, text: str) -> Signature | None:
        if not (match := _PROTOTYPE.match(text)):
            return None
        listed, rest = enclosed(text)
        given = [each for each in split_list(listed) if not re.match(r"\w+ ?=", each)]
        if rest or not given or any(each.startswith("*") for each in given):
            return None
        stdcall = {"CFUNCTYPE": False, "WINFUNCTYPE": True}.get(last_name(match[0]))
        return self.function(given[0], given[1:], stdcall)

    def visit_attribute(self, node: Node, context: Context) -> Context | None:
        """Read `"CreateStatus GetErrorCode".split` as a list of names."""
        text = node.child_by_field_name("object")
        if text is None or text.type != "string" or self.part(node, "attribute") != "split":
            return context
        fields = []
        row, passed = text.start_point[0], text.start_byte
        for name in _WORD.finditer(
            self.source.data, text.named_children[0].end_byte, text.end_byte
        ):
            row, passed = row + self.source.data.count(b"\n", passed, name.start()), name.start()
            fields.append(Field(name[0].decode(), "ptr", self.source.place_at(row, passed)))
        self.add_record("", fields, node, context, is_foreign=False)
        return None

    def visit_keyword_argument(self, node: Node, context: Context) -> Context | None:
        sides = self.sides(node)
        inner = context._replace(scope=context.target)
        return self.bind(self.text(sides[0]), sides[1], inner) if sides else context

    def bind(self, name: str, value: Sequence[Node], context: Context) -> Context | None:
        if name == "_fields_" and (statement := value[0].parent):
            owner = last_name(self.part(statement, "left").removesuffix(name)) or context.scope
            packs = [
                c.expression for c in self.facts.constants if (c.name, c.scope) == ("_pack_", owner)
            ]
            packing = next((int(each) for each in packs if each in ("1", "2", "4")), None)
            self.add_record(owner, self._fields(value[0]), value[0], context, packing=packing)
            return context if value[0].type == "list_comprehension" else None
        if self.text(value[0]).endswith("auto()"):
            earlier = [each for each in self.facts.constants[-1:] if each.scope == context.scope]
            constant = self.constant(name, value, context)
            expression = f"{earlier[0].name} + 1" if earlier else "1"
            self.facts.constants.append(constant._replace(expression=expression, kind="ordinal"))
            return None
        return super().bind(name, value, context)

    def _fields(self, node: Node) -> Iterator[Field]:
        """Read a list of pairs, a sum of such lists, or padding made by a comprehension."""
        parts = [each for each in node.named_children if not each.is_extra]
        if node.type == "tuple" and len(parts) == 2 and parts[0].type == "string":
            yield self.field(unquoted(self.text(parts[0])) or "", self.text(parts[1]), node)
        elif node.type in ("list", "tuple") or self.part(node, "operator") == "+":
            for part in parts:
                yield from self._fields(part)
        elif repeated := _REPEATED.fullmatch(self.text(node)):
            *start, stop = split_list(repeated[2]) or [""]
            length = " - ".join(f"({bound})" for bound in (stop, *start)) if len(start) < 2 else ""
            yield self.field("", repeated[1], node)._replace(length=length)
        else:
            yield self.field("", "?", node)._replace(length="")
