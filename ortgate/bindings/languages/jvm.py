"""What Java and Kotlin share: the layouts and descriptors of java.lang.foreign, and JNA."""

import re
from collections.abc import Iterable

from tree_sitter import Node

from ortgate.bindings.facts import Field, Signature
from ortgate.bindings.pins import UNKNOWN_TYPE
from ortgate.bindings.reader import Context, Reader, types
from ortgate.bindings.spelling import enclosed, last_name, split_list, unquoted

_DESCRIPTOR = re.compile(r"(?:[\w.]*\.)?FunctionDescriptor ?\.of(Void)?\b")
_DECORATION = re.compile(r" ?\.with\w+\(.*|\$LAYOUT$|\.layout\(\)$|!!$")
_NAME = re.compile(r'\.withName\( ?"(\w+)" ?\)$')
_LISTS = re.compile(r"(?:listOf|arrayOf|List\.of|asList)$")
_FIELD_ORDER = re.compile(r'FieldOrder\b[^"]{0,200}((?:"\w+"[\s,]*)+)')


class JvmReader(Reader):
    TYPES = types(
        void="void Unit",
        bool="JAVA_BOOLEAN C_BOOL",
        flag="boolean Boolean",
        i8="JAVA_BYTE C_CHAR byte Byte",
        i16="JAVA_SHORT JAVA_CHAR C_SHORT short Short",
        i32="JAVA_INT C_INT int Int Integer",
        i64="JAVA_LONG C_LONG C_LONG_LONG long Long",
        long="NativeLong",
        f32="JAVA_FLOAT C_FLOAT float Float",
        f64="JAVA_DOUBLE C_DOUBLE double Double",
        ptr="ADDRESS C_POINTER Pointer WString",
        str="String",
    )
    POINTER = re.compile(r"\[\]|Array\b|ByReference\??$|Buffer\??$")
    ARRAY = re.compile(r"[\w.]*sequenceLayout\((?P<length>[^,]*),(?P<element>.*)\)")
    MAKES_FUNCTION_TYPE = _DESCRIPTOR

    def signature(self, text: str) -> Signature | None:
        if not (match := _DESCRIPTOR.match(text)):
            return None
        listed, rest = enclosed(text, match.end())
        result, *parameters = [""] * bool(match[1]) + split_list(listed) or [""]
        return None if rest else self.function(result, parameters)

    def plain_type(self, text: str) -> str:
        return super().plain_type(_DECORATION.sub("", text).replace(" .", "."))

    def read_call(self, node: Node, context: Context) -> Context | None:
        end, given = self.arguments(node)
        callee = self.between(max(node.start_byte, end - 60), end)
        if callee.endswith("structLayout"):
            named = re.match(rb'\s*\.withName\("(\w+)"', self.source.data[node.end_byte :][:200])
            own = context.scope if context.target.strip("$") in ("LAYOUT", "struct$LAYOUT") else ""
            name = named[1].decode() if named else own or context.target
            self.add_record(name, map(self._layout_field, given), node, context)
            return None
        if _LISTS.search(callee):
            self.read_items(given, node, context)
        elif last_name(callee) in ("of", "entry", "put", "Pair") and len(given) % 2 == 0:
            owner = last_name(callee.removesuffix("put")) if callee.endswith("put") else ""
            inner = Context(context.scope, owner) if owner else context
            for key, value in zip(given[::2], given[1::2], strict=True):
                if unquoted(self.text(key)):
                    self.bind_entry(key, [value], inner)
        return super().read_call(node, context)

    def _layout_field(self, node: Node) -> Field:
        text = self.text(node)
        named = _NAME.search(text)
        declared = text[: named.start()].strip() if named else text
        if "paddingLayout" in declared:
            # Before Java 21, jextract's output counted padding in bits.
            unit = 8 if b"$struct$LAYOUT" in self.source.data else 1
            return Field("", "u8", self.source.place(node), f"({enclosed(declared)[0]}) / {unit}")
        field = self.field(named[1] if named else "", declared, node)
        is_unread = not named and field.type == UNKNOWN_TYPE
        return field._replace(length="") if is_unread else field

    def add_structure(self, node: Node, fields: Iterable[Field], context: Context) -> None:
        """JNA lays fields out in the order of FieldOrder, whatever the order of the source."""
        by_name = {field.name: field for field in fields}
        order = _FIELD_ORDER.search(self.source.text(node))
        names = re.findall(r"\w+", order[1]) if order else by_name
        listed = [by_name[name] for name in names if name in by_name]
        self.add_record(self.name_of(node), listed, node, context)
