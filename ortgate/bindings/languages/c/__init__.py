"""C and C++, in files of their own and in the strings and comments of other languages."""

import re
from bisect import bisect_left
from collections import ChainMap
from collections.abc import Iterable

from tree_sitter import Node as Syntax

from ortgate.bindings.languages.c import types
from ortgate.bindings.languages.c.declarations import Declarations
from ortgate.bindings.languages.c.definitions import Definitions
from ortgate.bindings.languages.c.library import LIBRARY, constructed
from ortgate.bindings.languages.c.macros import Macros
from ortgate.bindings.languages.c.pragmas import Pragmas
from ortgate.bindings.languages.c.snippets import placed
from ortgate.bindings.languages.c.spelling import ARGUMENT, TYPE_ARGUMENT, respelled
from ortgate.bindings.languages.shared.constructs import (
    VOID,
    address_of,
    flattened,
    opened,
    returning,
    stored,
)
from ortgate.bindings.languages.shared.lowering import Lowering, same
from ortgate.bindings.languages.shared.preprocessor import preprocessed
from ortgate.bindings.nodes import (
    Address,
    Array,
    Assign,
    Attribute,
    Block,
    Call,
    Cast,
    Container,
    Function,
    FunctionType,
    Import,
    Items,
    Loop,
    Module,
    Name,
    Node,
    Operation,
    Other,
    Pair,
    Parameter,
    Pointer,
    RawAddress,
    SizeOf,
    Spread,
    Subscript,
    Text,
    last_name,
)
from ortgate.bindings.source_file import SourceFile, Span, only
from ortgate.preprocessor.directives import Directive, scan
from ortgate.preprocessor.macros import REST
from ortgate.preprocessor.tokens import simplified

_DECLARES_C = re.compile(
    rb"\b(?:struct|enum)\b[\w\s]{0,100}\{|#\s*(?:define|include)\b|\btypedef\s"
    rb"|\w[ *]++\w++\s*+\([\w\s*,\[\]]*+\)\s*+[;{]"
)
_JOINS_STRINGS = re.compile(rb"""[\s"'.+/\\]*""")


def embed(module: Module, spans: Iterable[Span]) -> None:
    """Add the C that these spans of a file hold. Strings that are joined count as one."""
    data = module.source.data
    groups: list[list[Span]] = []
    for span in spans:
        if not groups or not _JOINS_STRINGS.fullmatch(data, groups[-1][-1][1], span[0]):
            groups.append([])
        groups[-1].append(span)
    kept = [
        span
        for group in groups
        if _DECLARES_C.search(data, group[0][0], group[-1][1])
        for span in group
    ]
    if not kept:
        return
    # A `\n` in a string may end a directive, so it becomes a real line break. An interpolation such
    # as `%s` becomes a dummy identifier.
    text = re.sub(rb"(?<!')\\n", b" \n", only(data, kept))
    text = re.sub(rb"\{\$[^{};\n]*+\}|%s\b", lambda hole: b"$".ljust(len(hole[0]), b"_"), text)
    inner = Language(module.source.rewritten(text, Language.GRAMMAR)).lower_file()
    module.body = (*inner.body, *module.body)
    module.regions += inner.regions
    module.embedded.append(inner.source)


def type_from_text(text: str, at: int) -> Node | None:
    """The type that a string spells, or `Assign(Name, type)` if the string also declares a name."""
    for prefix in ("using x = ", "typedef "):
        source = SourceFile(
            "", f"{prefix}{text.rstrip('; ')};".encode(errors="replace"), Language.GRAMMAR
        )
        reader = Language(source.rewritten(respelled(source.data)))
        if reader.source.root.has_error:
            continue
        match reader.lower_members(reader.source.root):
            case (Assign(value=value) as line,) if value:
                return placed(line if prefix == "typedef " else value, at)
    return None


class Language(Lowering):
    """Lowers one file of C or C++, or one snippet of it."""

    GRAMMAR = types.GRAMMAR
    NAMES = types.NAMES
    LIBRARY = LIBRARY
    SCOPES = "compound_statement"
    RAW_CALL = r"\((?:\s*\*\s*\w*|\s*[A-Z_]\w*\s*\*\s*\w+)\s*\)\s*\(|\btypedef\b[^;{]*\("
    CASTS_ADDRESSES = True
    KINDS = {
        "inner": "parenthesized_expression expression_statement condition_clause else_clause "
        "dependent_name dependent_type co_await_expression",
        "nothing": "placeholder_type_specifier decltype offsetof_expression "
        "static_assert_declaration friend_declaration",
        "integer": "number_literal",
        "boolean": "true false",
        "string": "string_literal",
        "name": "identifier type_identifier field_identifier namespace_identifier "
        "primitive_type this",
        "unary": "unary_expression update_expression",
        "conditional": "conditional_expression if_statement",
        "void": "null",
        "attempt": "try_statement",
        "thrown": "throw_statement",
        "repeating": "while_statement do_statement",
        "block": "catch_clause comma_expression init_statement",
        "spread": "parameter_pack_expansion",
        "returned": "return_statement",
        "items": "initializer_list",
        "counting": "for_statement",
        "cases": "switch_statement",
    }
    SHAPES = {
        "linkage_specification": (same, "body"),
        "alias_declaration": (Assign, "name", "type"),
        "cast_expression": (Cast, "value", "type"),
    }

    def __init__(self, source: SourceFile) -> None:
        super().__init__(source)
        self._declarations = Declarations(self, self._members)
        self._macros: Macros | None = None

    def lower_file(self) -> Module:
        pragmas = Pragmas(self.source)
        source = preprocessed(self.module, pragmas.source)
        directives, skipped = scan(source.data)
        definitions = Definitions(source.data, directives, self.module.regions)
        self._declarations.packings = pragmas.packings(source.data, directives, definitions)
        self._declarations.macro_names = {found.macro.name for found in definitions.all}
        self._macros = Macros(source, definitions, self._lower_snippet)
        hidden = [span for directive in directives for span in _code_of(source.data, directive)]
        self.module.source = self.source = source.rewritten(self._macros.parsable(hidden, skipped))
        includes = [_include(line) for line in directives if line.word in ("include", "import")]
        root = self.source.root
        body = *includes, *self._macros.definitions(root), *self.lower_members(root)
        self.module.body = tuple(sorted(body, key=lambda node: node.at))
        return self.module

    def _lower_snippet(self, source: SourceFile, body: Syntax | None) -> tuple[Node, ...]:
        reader = Language(source)
        reader._declarations.variables = ChainMap({}, self._declarations.variables)
        return reader.lower_members(body)

    def lower_members(self, body: Syntax | None) -> tuple[Node, ...]:
        return self._declarations.lower_members(body)

    def _members(self, body: Syntax | None) -> list[Syntax | Node]:
        """What stands between braces: children, and what macros expand to among them."""
        children = (
            [child for child in body.named_children if child.type != "comment"] if body else []
        )
        if not (body and self._macros and (uses := self._macros.item_uses)):
            return [*children]
        found: list[Syntax | Node] = []
        start, end = (body.start_byte, body.end_byte) if body.parent else (0, len(self.source.data))
        for child in [*children, None]:
            edges = start, child.start_byte if child else end
            first, last = (bisect_left(uses, (edge,)) for edge in edges)
            for use in uses[first:last]:
                found += self._macros.items(use, body.type)
            if child:
                found.append(child)
                start = child.end_byte
        return found

    # Types and declarations

    def name(self, node: Syntax) -> Node:
        """A name, or the type that TYPE_ARGUMENT stands in for."""
        at = node.start_byte
        is_type = self.source.text(node) == TYPE_ARGUMENT
        if not (is_type and (written := ARGUMENT.match(self.source.written, at))):
            return super().name(node)
        text = written[0].decode(errors="replace").replace("\\", " ")
        if not text.startswith("("):
            return type_from_text(text, at) or Other(at)
        function = type_from_text(f"void {text}", at)
        return (isinstance(function, FunctionType) and function.parameters) or Other(at)

    on_sized_type_specifier = types.sized_type
    on_type_descriptor = types.type_descriptor
    on_template_type = types.template_type

    def on_type_definition(self, node: Syntax) -> Node:
        return self._declarations.typedef(node)

    def on_declaration(self, node: Syntax) -> Node:
        return self._declarations.declaration(node)

    def on_struct_specifier(self, node: Syntax) -> Node:
        return self._declarations.specifier(node)

    on_field_declaration = on_declaration
    on_class_specifier = on_union_specifier = on_enum_specifier = on_struct_specifier

    # Expressions, statements and functions

    def on_compound_statement(self, node: Syntax) -> Node:
        return Block(node.start_byte, self.lower_members(node))

    on_declaration_list = on_ERROR = on_compound_statement

    def items(self, node: Syntax) -> Node:
        return Items(node.start_byte, self.lower_members(node))

    def on_initializer_pair(self, node: Syntax) -> Node:
        designator = node.children_by_field_name("designator")[-1]
        key = self.inner(designator)
        if designator.type != "subscript_designator":
            key = Text(designator.start_byte, self.source.text(designator).lstrip(". "))
        return Pair(node.start_byte, key, self.lower_field(node, "value"))

    def on_namespace_definition(self, node: Syntax) -> Node:
        at, body = node.start_byte, self.lower_members(node.child_by_field_name("body"))
        if node.children[0].type != "inline":
            for name in reversed(re.findall(r"\w+", self.source.field(node, "name"))):
                body = (Container(at, name, body),)
        return Block(at, body)

    def on_namespace_alias_definition(self, node: Syntax) -> Node:
        name, target = self.lower_field(node, "name"), re.findall(r"\w+", self.source.text(node))
        return Assign(node.start_byte, name, Name(node.start_byte, target[-1]))

    def on_qualified_identifier(self, node: Syntax) -> Node:
        found: Node | None = None
        part: Syntax | None = node
        while part and part.type == "qualified_identifier":
            if scope := part.child_by_field_name("scope"):
                found = self._member(found, scope)
            part = part.child_by_field_name("name")
        return self._member(found, part)

    def on_field_expression(self, node: Syntax) -> Node:
        return self._member(self.lower_field(node, "argument"), node.child_by_field_name("field"))

    def _member(self, owner: Node | None, name: Syntax | None) -> Node:
        match member := self.lower(name):
            case Name(name="byte") if last_name(owner) == "std":
                return self.NAMES["uint8_t"]
            case Name() if owner:
                return Attribute(member.at, owner, member.name)
            case Call(callee=Name() as callee) if owner:
                return member._replace(callee=Attribute(callee.at, owner, callee.name))
        return member

    def on_template_function(self, node: Syntax) -> Node:
        given = self.lower_listed(node, "arguments")
        return Call(node.start_byte, self.lower_field(node, "name"), (), given)

    on_template_method = on_template_function

    def on_call_expression(self, node: Syntax) -> Node:
        at, function = node.start_byte, node.child_by_field_name("function")
        is_textual = self._macros and self.source.text(function) in self._macros.textual
        if self._macros and is_textual and (expansion := self._macros.expanded(node)):
            return expansion
        callee, listed = self.lower(function), node.child_by_field_name("arguments")
        type_arguments: tuple[Node, ...] = ()
        if isinstance(callee, Call) and self.source.text(function).endswith(">"):
            type_arguments, callee = callee.types, callee.callee
        arguments = [
            Spread(argument.at, argument) if last_name(argument) == REST else argument
            for argument in self.lower_children(listed)
        ]
        call = self.call_of(at, callee, arguments, type_arguments)
        if last_name(callee).endswith("_cast") and call.meaning:
            return call.meaning
        return call

    def on_new_expression(self, node: Syntax) -> Node:
        arguments = self.lower_listed(node, "arguments")
        return Call(node.start_byte, self.lower_field(node, "type"), arguments)

    def on_compound_literal_expression(self, node: Syntax) -> Node:
        return constructed(self.lower_field(node, "type"), self.lower_field(node, "value"))

    def on_binary_expression(self, node: Syntax) -> Node:
        match found := self.binary(node):
            # The grammar takes `(Fn)*(void **)entry` for a product.
            case Operation(operator="*", right=Cast(type=Pointer())):
                return Cast(found.at, found.right, found.left)
        return found

    def on_sizeof_expression(self, node: Syntax) -> Node:
        """The operand is not evaluated, so `sizeof table[0]` reads nothing."""
        at, operand = node.start_byte, self.inner(node)
        if isinstance(operand, Subscript) or re.match(r"sizeof[\s(]*\*", self.source.text(node)):
            whole = operand.owner if isinstance(operand, Subscript) else operand
            match self._declarations.variables.get(last_name(whole)):
                case Pointer(to=element) | Array(element=element):
                    return SizeOf(at, element)
            return SizeOf(at, Other(at))
        return SizeOf(at, self._declarations.variables.get(last_name(operand), operand))

    def on_pointer_expression(self, node: Syntax) -> Node:
        operand = self.lower_field(node, "argument")
        return address_of(node.start_byte, operand) if node.children[0].type == "&" else operand

    def on_subscript_expression(self, node: Syntax) -> Node:
        position = self.inner(node.child_by_field_name("indices") or node)
        return Subscript(node.start_byte, self.lower_field(node, "argument"), position)

    def on_assignment_expression(self, node: Syntax) -> Node:
        match line := self.assignment(node):
            case Assign(target=Cast(value=Address(target=target))):  # `*(void **)&run = ...`
                address = line.value and RawAddress(line.at, line.value, is_called=False)
                return line._replace(target=target, value=address)
        return line

    def on_for_range_loop(self, node: Syntax) -> Node:
        name, _, _ = types.declared(self, node, VOID, node.child_by_field_name("declarator"))
        target = self.items(name) if name and name.named_child_count else self.lower(name)
        items, body = self.lower_field(node, "right"), self.lower_field(node, "body")
        return Loop(node.start_byte, target, items, body)

    def on_template_declaration(self, node: Syntax) -> Node:
        listed, at = self.listed(node, "parameters"), node.start_byte
        words = (re.findall(r"\w+", self.source.text(part).partition("=")[0]) for part in listed)
        names = [found[-1] for found in words if found]
        match flattened([self.inner(node)]):
            case (Function() as function,):
                function.type_parameters = names
                return function
            case (Assign(target=Name(name=name), value=value),) if value:
                return Function(at, node.end_byte, name, (), lambda: value, type_parameters=names)
            case declared:
                return Block(at, declared)

    def on_function_definition(self, node: Syntax) -> Node:
        at, declarator = node.start_byte, node.child_by_field_name("declarator")
        named, kind, function = types.declared(
            self, node, self.lower_field(node, "type"), declarator
        )
        listed = function and function.child_by_field_name("parameters")
        *owners, name = re.sub(r"<.*>", "", self.source.text(named)).split("::")
        parameters = types.parameters_by_value(self, listed)
        is_member = bool(owners) or self._is_in_class(node)
        is_made = is_member and name.isidentifier() and not node.child_by_field_name("type")
        result = kind.result if isinstance(kind, FunctionType) else None
        return Function(
            at,
            node.end_byte,
            name,
            parameters,
            lambda: self._body(node, parameters),
            result=None if isinstance(result, Other) else result,
            receiver="this" if is_member else "",
            owner=owners[-1] if owners else "",
            role="constructor" if is_made else "",
        )

    on_lambda_expression = on_function_definition

    @staticmethod
    def _is_in_class(node: Syntax) -> bool:
        outer = node.parent
        if outer and outer.type == "template_declaration":
            outer = outer.parent
        return outer is not None and outer.type == "field_declaration_list"

    def _body(self, function: Syntax, parameters: list[Parameter]) -> Node:
        self._declarations.variables.update(
            {name: kind for name, kind, *_ in parameters if name and kind}
        )
        lines: list[Node] = []
        for initializer in self.parts(
            self.part(function, "field_initializer_list"), "field_initializer"
        ):
            at, name = initializer.start_byte, self.source.text(initializer.named_children[0])
            value = constructed(Other(at), self.items(initializer.named_children[-1]))
            lines.append(stored(at, name, value))
        body = (*lines, *opened(self.lower_field(function, "body")))
        return returning(Block(function.start_byte, body))


def _code_of(data: bytes, directive: Directive) -> list[Span]:
    """A directive without its comments, which may name a slot."""
    start, end = directive.start, directive.end
    if data.find(b"/", start, end) < 0:
        return [(start, end)]
    code = simplified(data[start:end].decode(errors="replace")).encode()
    return [(start + run.start(), start + run.end()) for run in re.finditer(rb"\S+", code)]


def _include(directive: Directive) -> Import:
    parts = re.split(r"[/\\]", directive.rest.strip('<>"'))
    return Import(directive.start, "", tuple(part for part in parts if part.strip(".")))
