"""Julia: constants, `@enum` and `@cenum`, structs, and the types at `ccall` sites."""

import re

import tree_sitter_julia
from tree_sitter import Node

from ortgate.bindings.facts import Call, Signature
from ortgate.bindings.reader import Context, Reader, types
from ortgate.bindings.spelling import enclosed, last_name, split_list
from ortgate.bindings.syntax import descendants

_FROM_ONE = re.compile(rb"unsafe_load\(.*,\s*\w+\)|unsafe_wrap")
_MACRO_CALL = re.compile(r"\$(\w+|\((?:[^()]|\([^()]*\))*\))(?=\()")


class LanguageReader(Reader):
    GRAMMAR = tree_sitter_julia.language()
    COMMENT = re.compile(r"#=(?s:.*?)=#|#.*")
    COMMENT_START = b"#"
    SCOPES = ("module_definition",)
    FUNCTIONS = ("function_definition",)
    ASSIGNMENTS = ("assignment",)
    LISTS = ("vector_expression", "tuple_expression")
    TYPES = types(
        void="Cvoid Nothing",
        bool="Bool",
        i8="Int8 Cchar",
        u8="UInt8 Cuchar",
        i16="Int16 UInt16 Cshort Cushort",
        i32="Int32 UInt32 Cint Cuint",
        i64="Int64 UInt64 Clonglong Culonglong",
        long="Clong Culong",
        usize="Int UInt Csize_t Cssize_t",
        f32="Float32 Cfloat",
        f64="Float64 Cdouble",
        ptr="Cwstring",
        str="Cstring",
    )
    POINTER = re.compile(r"^(?:Ptr|Ref)\{|\? Cw?string : Cw?string$")
    POINTEE = re.compile(r"Ptr\{(\w+)\}")
    ARRAY = re.compile(r"NTuple\{(?P<length>[^,]*),(?P<element>.*)\}")
    MAKES_FUNCTION_TYPE = re.compile(r"^ccall$")

    def walk(self) -> None:
        super().walk()
        self.facts.counts_from_one = _FROM_ONE.search(self.source.data) is not None

    def name_of(self, node: Node) -> str:
        head = node.named_children[0] if node.named_children else None
        return last_name(re.split(r"[({<]", self.text(head))[0])

    def expression(self, text: str) -> str:
        return text.replace("÷", "/")

    def signature(self, text: str) -> Signature | None:
        given = split_list(enclosed(text)[0]) if text.startswith("ccall(") else []
        stdcall = "stdcall" in given
        given = [each for each in given if each not in ("stdcall", "cdecl")]
        if len(given) < 3 or not given[2].startswith("("):
            return None
        return self.function(given[1], split_list(given[2][1:-1]), stdcall)

    def visit_call_expression(self, node: Node, context: Context) -> Context:
        signature = self.signature(self.text(node))
        if signature:
            self._add_site(self.text(self.arguments(node)[1][0]), signature, node)
            return context._replace(around=(self.text(node),))
        return self.read_call(node, context) or context

    def read_assignment(self, node: Node, context: Context) -> Context | None:
        if node.named_children[0].type == "call_expression":
            return context._replace(
                target=self.name_of(node), statement=node.start_byte, function=node
            )
        return super().read_assignment(node, context)

    def visit_index_expression(self, node: Node, context: Context) -> Context:
        *owner, index = node.named_children
        return self.add_call(
            self.text(owner[0]) if owner else "", index.named_children, node, context
        )

    def _add_site(self, function: str, signature: Signature, node: Node) -> None:
        self.facts.calls.append(
            Call("ccall", (function,), self.source.place(node), None, signature)
        )

    def visit_named_field(self, node: Node, context: Context) -> Context | None:
        return self.read_assignment(node, context._replace(scope=context.target))

    def visit_binary_expression(self, node: Node, context: Context) -> Context | None:
        key, sign, *value = node.named_children
        return (
            self.bind_entry(key, value, context) if value and self.text(sign) == "=>" else context
        )

    def visit_struct_definition(self, node: Node, context: Context) -> None:
        fields = []
        for line in descendants(node, "typed_expression", "function_definition", "call_expression"):
            if line.type == "typed_expression":
                name, _, declared = self.text(line).partition("::")
                fields.append(self.field(last_name(name), declared.strip(), line))
        self.add_record(self.name_of(node), fields, node, context, is_foreign=False)

    def visit_macrocall_expression(self, node: Node, context: Context) -> Context | None:
        macro, text = self.name_of(node), self.text(node.named_children[-1])
        given = node.named_children[-1].named_children
        if macro in ("enum", "cenum") and given:
            name, _, declared = self.text(given[0]).partition("::")
            self.add_alias(name, self.type_of(declared or "Int32"), node, context)
            self.add_enum(name, self._members(given[1:]), context)
            return None
        if macro == "ccall" and (function := _MACRO_CALL.match(text)):
            listed, result = enclosed(text, function.end())
            parameters = [each.rpartition("::")[2].strip() for each in split_list(listed)]
            signature = self.function(result.strip(": "), parameters, stdcall=False)
            self._add_site(function[1].removeprefix("(").removesuffix(")"), signature, node)
        return context

    def _members(self, given: list[Node]) -> list[tuple[str, Node, Node | None]]:
        members: list[tuple[str, Node, Node | None]] = []
        pending = given[::-1]
        while pending:
            node = pending.pop()
            if node.type == "identifier":
                members.append((self.text(node), node, None))
            elif node.type in (
                "assignment",
                "named_argument",
                "compound_statement",
                "juxtaposition_expression",
            ):
                # The grammar reads `a=1 b` as `a = 1b`, so the pieces are taken one by one.
                pending += reversed(node.named_children)
            elif (
                node.type == "operator" and members and pending and pending[-1].type == "identifier"
            ):
                members[-1] = (*members[-1][:2], pending.pop())
            elif members and not node.is_extra and node.type != "operator":
                members[-1] = (*members[-1][:2], node)
        return members
