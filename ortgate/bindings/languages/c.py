"""C and C++: macros, constants, enums, structs and function pointer types."""

import re
from collections.abc import Sequence

import tree_sitter_cpp
from tree_sitter import Node

from ortgate.bindings.facts import Field
from ortgate.bindings.languages.c_types import CTypes
from ortgate.bindings.preprocessor import Span, blanked
from ortgate.bindings.reader import Context, Reader, types
from ortgate.bindings.spelling import last_name, split_list
from ortgate.bindings.syntax import Source

# A trimmed copy of upstream's header keeps its macros. Each is respelled in as many bytes.
_MACROS = re.compile(
    rb"(?m:^[ \t]*#.*(?:\\\r?\n.*)*)"
    rb"|\bORT_API2_STATUS\(\s*(?P<status>\w+)\s*,|\bORT_CLASS_RELEASE\((?P<released>\w+)\)"
    rb"|\bORT_API_T\((?P<result>[^,]+),\s*(?P<name>\w+)\s*,"
    rb"|\b(?P<annotation>NO_EXCEPTION|ORT_(?:ALL_ARGS_NONNULL|MUST_USE_RESULT|EXPORT)"
    rb"|ORT_RUNTIME_CLASS\(\w+\);|_(?:In|Out|Ret|Check|Frees|Success|Return)\w*_(?:\([^()]*\))?)(?!\w)"
    rb"|(?<=\()\s*(?P<convention>[A-Z_]\w*)(?=\s*\*\s*\w*\s*\)\s*\()"
)
_NOT_A_FIELD = re.compile(
    r"(?:static|using|typedef|friend|constexpr|enum [\w :]*\{)|[^(]*\w ?\((?![\w ]*\*)"
)
_DECLARATOR = re.compile(r"(.*?)(\w+) ?(?:\[(.*)\])?")
_DECLARED_NAME = re.compile(r"\* ?(?:const )?(\w+) ?(?:\[(.*?)\])? ?\) ?\(")


def embedded_reader(file: Source, spans: Sequence[Span]) -> Reader:
    """A reader that sees nothing of a file but these spans."""
    edges = [0, *(edge for span in spans for edge in span), len(file.data)]
    data = blanked(file.data, list(zip(edges[::2], edges[1::2], strict=True)))
    return LanguageReader(file.rewritten(data, LanguageReader.GRAMMAR))


def _expanded(macro: re.Match[bytes]) -> bytes:
    if macro["status"]:
        text = b"void*(CALL*%b)(" % macro["status"]
    elif macro["released"]:
        text = b"$(CALL*Release%b)($$)" % macro["released"]
    elif macro["name"]:
        text = b"%b(CALL*%b)(" % (macro["result"], macro["name"])
    else:
        return blanked(macro[0], [(0, len(macro[0]))]) if macro["annotation"] else macro[0]
    return (text + b"\n" * macro[0].count(b"\n")).ljust(len(macro[0]))


class LanguageReader(CTypes):
    GRAMMAR = tree_sitter_cpp.language()
    HAS_PREPROCESSOR = True
    SCOPES = ("namespace_definition",)
    FUNCTIONS = ("function_definition",)
    ASSIGNMENTS = ("assignment_expression",)
    CALLS = ("call_expression", "subscript_expression")
    CASTS = ("cast_expression",)
    LISTS = ("initializer_list",)
    # ORT_CLASS_RELEASE leaves no room to spell its types out.
    TYPES = dict(CTypes.TYPES) | types(void="$", ptr="$$")

    def prepared(self, data: bytes) -> Source:
        """The grammar takes a calling convention for an error, so only `text` gets to see it."""
        expanded = _MACROS.sub(_expanded, data)
        conventions = [m.span("convention") for m in _MACROS.finditer(expanded) if m["convention"]]
        return self.file.rewritten(expanded, parsed=blanked(expanded, conventions))

    def name_of(self, node: Node) -> str:
        return super().name_of(node) or last_name(self.part(node, "declarator").partition("(")[0])

    def _tag(self, node: Node) -> str:
        """The name of a struct or enum is that of its typedef, if it has one."""
        outer = node.parent
        is_named_outside = outer and outer.type == "type_definition"
        declared = self.part(outer, "declarator") if outer and is_named_outside else ""
        return declared if declared.isidentifier() else self.name_of(node)

    def visit_preproc_def(self, node: Node, context: Context) -> None:
        if value := node.child_by_field_name("value"):
            self.add_constant(self.name_of(node), [value], Context())
            self.add_alias(self.name_of(node), self.type_of(self.text(value)), node, context)

    def visit_init_declarator(self, node: Node, context: Context) -> Context | None:
        value = node.child_by_field_name("value") or node.child_by_field_name("default_value")
        if value is None:
            return context
        if value.type == "initializer_list" and value.named_child_count == 1:
            value = value.named_children[0]
        name = last_name(self.part(node, "declarator").partition("[")[0])
        return self.bind(name, [value], context)

    visit_field_declaration = visit_init_declarator

    def visit_alias_declaration(self, node: Node, context: Context) -> None:
        self.add_alias(self.name_of(node), self.type_of(self.part(node, "type")), node, context)

    def visit_type_definition(self, node: Node, context: Context) -> Context:
        text = self.text(node).removeprefix("typedef ").rstrip("; ")
        if text and "{" not in text:
            field = self._declared(text, node)
            if field.type != f"@{field.name}":
                self.add_alias(field.name, field.type, node, context)
        return context

    def visit_enum_specifier(self, node: Node, context: Context) -> None:
        if body := node.child_by_field_name("body"):
            name = self._tag(node)
            self.add_alias(name, self.type_of(self.part(node, "base") or "int"), node, context)
            self.add_enum(name or context.scope, self.enum_members(body, "enumerator"), context)

    def visit_struct_specifier(self, node: Node, context: Context) -> Context | None:
        if not (body := node.child_by_field_name("body")):
            return None
        fields: list[Field] = []
        for line in body.named_children:
            text = self.text(line).rstrip("; ")
            if line.type == "field_declaration" and not _NOT_A_FIELD.match(text):
                first, *more = (
                    re.sub(r" ?(?:=.*|\{\w*\})$", "", p) for p in split_list(text) or [""]
                )
                shared = self.part(line, "type")
                fields += [
                    self._declared(each, line) for each in (first, *(f"{shared} {m}" for m in more))
                ]
        self.add_record(self._tag(node), fields, node, context, is_foreign=False)
        return Context(self._tag(node))

    visit_class_specifier = visit_struct_specifier

    def _declared(self, text: str, node: Node) -> Field:
        if function := _DECLARED_NAME.search(text):
            return self.field(function[1], text, node)._replace(length=function[2] or "1")
        if plain := "{" not in text and _DECLARATOR.fullmatch(text):
            return self.field(plain[2], plain[1].strip(), node)._replace(length=plain[3] or "1")
        return self.field("", "?", node)._replace(length="")
