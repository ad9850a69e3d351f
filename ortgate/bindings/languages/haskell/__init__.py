"""Haskell's modules: data types, synonyms, instances and foreign imports."""

import re
from collections.abc import Iterator
from itertools import chain

import tree_sitter_haskell
from tree_sitter import Node as Syntax

from ortgate.bindings.languages.haskell.expressions import Expressions, held_as
from ortgate.bindings.languages.haskell.types import TypeInContext, Types
from ortgate.bindings.languages.shared.constructs import POINTER, VALUE
from ortgate.bindings.nodes import (
    Assign,
    Attribute,
    Block,
    Call,
    Cast,
    Enum,
    Enumerator,
    Field,
    Function,
    FunctionType,
    Import,
    Items,
    Module,
    Name,
    Node,
    Other,
    Parameter,
    Pointer,
    StructDeclaration,
    Text,
    last_name,
)
from ortgate.bindings.source_file import SourceFile, descendants

_INNER_TABS = re.compile(rb"(?<=\S) *\t[ \t]*")
_HSC = re.compile(rb"#\{[^}\n]*\}|#(?:const|peek|poke|ptr|size|offset|alignment|type)\b[^)\n]*")


def _unary(at: int, name: str, body: Node) -> Node:
    return Function(at, at, name, [Parameter(VALUE.name)], lambda: body)


class Language(Expressions):
    """Lowers one file of Haskell."""

    RAW_CALL = "FunPtr"
    CASTS_ADDRESSES = True
    GRAMMAR = tree_sitter_haskell.language()

    def lower_file(self) -> Module:
        self.module.source = self.source = self._prepared()
        self.module.curries = True
        declarations = [
            node
            for section in self.children(self.source.root)
            if section.type != "header"
            for node in (
                self.children(section) if section.type in ("declarations", "imports") else [section]
            )
        ]
        self.types = Types(self.source, declarations)
        self.declared = {self.source.field(declaration, "name") for declaration in declarations}
        self.fields = {
            self.source.field(constructor, "name"): [name for name, _ in self._fields(constructor)]
            for declaration in declarations
            if declaration.type == "data_type"
            for constructor in descendants(declaration, "record")
        }
        self._numbered = {
            self.source.field(declaration, "patterns")
            for declaration in declarations
            if declaration.type == "instance" and self.source.field(declaration, "name") == "Enum"
        }
        self.module.body = self.bindings(declarations)
        return self.module

    def _prepared(self) -> SourceFile:
        # The grammar accepts tabs only as indentation.
        data = _INNER_TABS.sub(lambda found: found[0].replace(b"\t", b" "), self.source.data)
        if self.source.path.endswith(".hsc"):
            # What hsc2hs takes from the header is unknown, and is no pin.
            data = _HSC.sub(lambda found: b"h'".ljust(len(found[0])), data)
        source = self.source.rewritten(data)
        if not data.startswith(b"#") and b"\n#" not in data:
            return source
        from ortgate.bindings.languages.shared.preprocessor import preprocessed

        return preprocessed(self.module, source)

    def on_import(self, node: Syntax) -> Node:
        at, module = node.start_byte, self.source.field(node, "module")
        origin = tuple(module.split("."))
        qualified = Import(at, self.source.field(node, "alias") or module, origin)
        if self.has(node, "qualified"):
            return qualified
        everything = Import(at, "", origin)
        return everything if qualified.name == module else Block(at, (everything, qualified))

    def on_type_synonym(self, node: Syntax) -> Node:
        declared = node.child_by_field_name("type")
        is_action = declared and self.source.text(declared).startswith("IO ")
        meant = self.types.function(TypeInContext(declared)) if declared and is_action else None
        return Assign(node.start_byte, self._own(node), meant or self.types.of(declared))

    def _own(self, node: Syntax) -> Name:
        return Name(node.start_byte, self.source.field(node, "name"))

    def on_newtype(self, node: Syntax) -> Node:
        own, constructor = self._own(node), node.child_by_field_name("constructor") or node
        field = self.find(constructor, "field")
        declared = self.types.of(field)
        if isinstance(declared, Pointer) and last_name(declared) == own.name:
            declared = POINTER  # `newtype Env = Env (Ptr Env)`
        parts: list[Node] = [Assign(own.at, own, declared)]
        if (made := self._own(constructor)).name != own.name:
            parts.append(_unary(made.at, made.name, Cast(made.at, VALUE, own)))
        if field and (accessor := self.source.field(field, "name")):
            parts.append(_unary(field.start_byte, accessor, VALUE))
        return Block(own.at, tuple(parts))

    def on_data_type(self, node: Syntax) -> Node:
        at, name = node.start_byte, self.source.field(node, "name")
        constructors = [*descendants(node, "prefix", "record")]
        derived = " ".join(map(self.source.text, node.children_by_field_name("deriving")))
        is_numeric = re.search(r"\bEnum\b", derived) is not None
        sizes = [constructor.named_child_count for constructor in constructors]
        if sum(sizes) < 2 and not is_numeric:
            return StructDeclaration(at, name, ())
        if any(size > 1 for size in sizes):
            return Block(at, tuple(chain.from_iterable(map(self._record, constructors))))
        if name in self._numbered:
            return Other(at)
        members = [Enumerator(*self._own(constructor)) for constructor in constructors]
        return Enum(at, name, tuple(members), None, is_numeric)

    def _fields(self, constructor: Syntax) -> list[tuple[str, Syntax]]:
        if constructor.type == "prefix":
            listed = constructor.children_by_field_name("field")
            own = self._own(constructor).name
            return [(f"{own}#{position}", field) for position, field in enumerate(listed)]
        return [
            (self.source.text(name), field)
            for field in descendants(constructor, "field")
            for name in field.children_by_field_name("name")
        ]

    def _record(self, constructor: Syntax) -> Iterator[Node]:
        """A data constructor. Its Storable instance places the fields, so their order is free."""
        (at, name), listed = self._own(constructor), self._fields(constructor)
        if constructor.type == "prefix" and len(listed) == 1:
            yield _unary(at, name, VALUE)
            return
        fields = [
            Field(syntax.start_byte, held_as(field), self.types.of(syntax))
            for field, syntax in listed
        ]
        yield StructDeclaration(at, name, tuple(fields), "free")
        for field in fields if constructor.type == "record" else ():
            yield _unary(field.at, field.name[1:], Attribute(field.at, VALUE, field.name))

    def on_instance(self, node: Syntax) -> Node:
        at, kind = node.start_byte, self.source.field(node, "patterns")
        if self.source.field(node, "name") == "Enum":
            return Enum(at, kind, tuple(self._numbers(node)))
        methods = self.bindings(self.listed(node, "declarations"))
        for method in methods:
            if isinstance(method, Function) and method.name == "peek" and method.parameters:
                pointer = Pointer(at, Name(at, kind))
                method.parameters = [method.parameters[0]._replace(type=pointer)]
        return Block(at, methods)

    def _numbers(self, instance: Syntax) -> Iterator[Enumerator]:
        for clause in descendants(instance, "function", "bind"):
            if self.source.field(clause, "name") != "fromEnum":
                continue
            for case in (clause, *descendants(clause, "alternative")):
                name = self.source.field(case, "patterns") or self.source.field(case, "pattern")
                if name.isidentifier() and name[0].isupper():
                    yield Enumerator(case.start_byte, name, self._guarded(case))

    def on_pattern_synonym(self, node: Syntax) -> Node:
        inner = node.named_children[0]
        name = self.source.field(inner, "synonym")
        if inner.type != "equation" or not name.replace("'", "").isidentifier():
            return Other(node.start_byte)
        own = Name(inner.start_byte, name)
        return Assign(node.start_byte, own, self.lower_field(inner, "pattern"))

    def on_foreign_import(self, node: Syntax) -> Node:
        signature = node.child_by_field_name("signature") or node
        own, declared = self._own(signature), signature.child_by_field_name("type")
        entity = self.source.field(node, "entity").strip('"').split()
        stdcall = self.source.field(node, "calling_convention") == "stdcall"
        if declared is None or entity == ["wrapper"] or "value" in entity[:-1]:
            return Other(node.start_byte)
        if entity == ["dynamic"]:
            return Assign(own.at, own, self.types.dynamic(declared, stdcall))
        words = [word for word in entity if word != "static" and not word.endswith(".h")]
        symbol = Text(own.at, "".join(words).lstrip("&") or own.name)
        if "&" in "".join(words):
            return Assign(own.at, own, Cast(own.at, symbol, self.types.of(declared)))
        function = Cast(own.at, symbol, self.types.function(TypeInContext(declared), stdcall))
        return Assign(own.at, own, _run_if_action(function))


def _run_if_action(function: Cast) -> Node:
    """In `base <- getApiBase`, the bare name of an import without parameters is its call."""
    match function.type:
        case FunctionType(parameters=Items(items=())):
            return Call(function.at, function, ())
    return function
