"""Ruby: constants and hashes, and the layouts, enums and callbacks of the ffi gem and Fiddle."""

import re
from collections.abc import Sequence

import tree_sitter_ruby
from tree_sitter import Node

from ortgate.bindings.facts import Field, Signature
from ortgate.bindings.reader import Context, Reader, types
from ortgate.bindings.spelling import enclosed, last_name, split_list, unquoted

_CALLBACK = re.compile(r"callback\b|[\w:]*(?:Function|FunctionType|CallbackInfo)\.new\b")


class LanguageReader(Reader):
    GRAMMAR = tree_sitter_ruby.language()
    COMMENT = re.compile(r"#.*|\\$", re.MULTILINE)
    COMMENT_START = b"#"
    SCOPES = ("class", "module")
    FUNCTIONS = ("method", "singleton_method")
    ASSIGNMENTS = ("assignment",)
    PAIRS = ("pair",)
    CALLS = ("element_reference",)
    LISTS = ("array",)
    TYPES = types(
        void="void TYPE_VOID",
        bool="bool",
        i8="char uchar int8 uint8 TYPE_CHAR",
        i16="short ushort int16 uint16 TYPE_SHORT",
        i32="int uint int32 uint32 int32_t uint32_t TYPE_INT",
        i64="long_long ulong_long int64 uint64 int64_t uint64_t TYPE_LONG_LONG TYPE_INT64_T",
        long="long ulong TYPE_LONG",
        usize="size_t ssize_t TYPE_SIZE_T",
        word="uintptr_t intptr_t",
        f32="float TYPE_FLOAT",
        f64="double TYPE_DOUBLE",
        ptr="pointer buffer_in buffer_out buffer_inout strptr TYPE_VOIDP",
        str="string",
    )
    POINTER = re.compile(r"\.(?:by_ref|ptr)$")
    ARRAY = re.compile(r"\[(?P<element>[^,]*),(?P<length>.*)\]")
    MAKES_FUNCTION_TYPE = _CALLBACK

    def signature(self, text: str) -> Signature | None:
        return self._function(split_list(enclosed(text)[0])) if _CALLBACK.match(text) else None

    def listed_types(self, arguments: Sequence[str]) -> Signature | None:
        listed = super().listed_types(arguments)
        return self._function(arguments) if listed and arguments[0][1:] in self.TYPES else listed

    def _function(self, arguments: Sequence[str]) -> Signature | None:
        """The parameters are the one array; the result follows it, or else leads."""
        given = [each for each in arguments if not re.match(r"\w+: ", each)]
        at = next((i for i, each in enumerate(given) if each.startswith(("[", "%i"))), None)
        if at is None or len(given) < 2:
            return None
        listed = given[at].removeprefix("%i")[1:-1]
        parameters = listed.split() if given[at][0] == "%" else split_list(listed)
        result = given[at + 1] if at + 1 < len(given) else given[0]
        # `FFI::Function.new(:void, [], address)` ends in something else.
        result = given[0] if given[0][1:] in self.TYPES and result[0] != ":" else result
        return self.function(result, parameters, b"stdcall" in self.source.data)

    def key_name(self, key: str) -> str | None:
        return unquoted(key) or (key if f"{key}:".encode() in self.source.data else None)

    def visit_symbol_array(self, node: Node, context: Context) -> None:
        fields = [self.field(self.text(each), "pointer", each) for each in node.named_children]
        self.add_record("", fields, node, context, is_foreign=False)

    visit_string_array = visit_symbol_array

    def visit_call(self, node: Node, context: Context) -> Context | None:
        method = self.part(node, "method")
        given = self.arguments(node)[1]
        if method == "layout":
            self.add_record(context.scope, self._fields(given), node, context)
        elif method == "enum" and given:
            self._enum(given, node, context)
        elif method == "typedef" and len(given) == 2:
            name = last_name(self.text(given[1]))
            self.add_alias(name, self.type_of(self.text(given[0])), node, context)
        elif method == "callback" and len(given) == 3:
            if signature := self._function([*map(self.text, given)]):
                self.add_alias(last_name(self.text(given[0])), signature, node, context)
        else:
            return self.read_call(node, context)
        return None

    def _flattened(self, given: Sequence[Node]) -> list[Node]:
        """`a: 1` says the same as `:a, 1`."""
        parts = [
            part
            for each in given
            for part in (each.named_children if each.type == "pair" else [each])
        ]
        return [part for part in parts if not part.is_extra]

    def _fields(self, given: Sequence[Node]) -> list[Field]:
        fields: list[Field] = []
        parts = iter(self._flattened(given))
        for part in parts:
            if part.type == "integer" and fields:
                fields[-1] = fields[-1]._replace(offset=self.constant("", [part], Context()))
            elif "symbol" in part.type:
                fields.append(
                    self.field(last_name(self.text(part)), self.text(next(parts, None)), part)
                )
            else:
                fields.append(self.field("", "?", part)._replace(length=""))
        return fields

    def _enum(self, given: Sequence[Node], node: Node, context: Context) -> None:
        name = context.target
        if given[-1].type in ("array", "symbol_array"):
            name = last_name(self.text(given[-2])) if len(given) > 1 else name
            given = given[-1].named_children
        members: list[tuple[str, Node, Node | None]] = []
        for part in self._flattened(given):
            if "symbol" in part.type:
                members.append((last_name(self.text(part)), part, None))
            elif members:
                members[-1] = (*members[-1][:2], part)
        for each in {name, context.target} - {""}:
            self.add_alias(each, "i32", node, context)
        self.add_enum(name, members, context)
