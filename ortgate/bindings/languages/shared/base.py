"""How a lowering finds its way through a syntax tree, and picks the method for each node.

A language lists the nodes of its grammar under `KINDS` and `SHAPES` where it can, and has an
`on_KIND` method for each of the others that matters. Any node that is left becomes `Other`.
"""

from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise
from typing import Any, ClassVar

from tree_sitter import Node as Syntax

from ortgate.bindings.languages.shared.constructs import (
    MAX_LINKS,
)
from ortgate.bindings.languages.shared.rewrites import Rewrite
from ortgate.bindings.nodes import (
    NOWHERE,
    Block,
    Module,
    Name,
    Node,
    Other,
)
from ortgate.bindings.source_file import SourceFile, descendants

Shape = tuple[Callable[..., Node], *tuple[str, ...]]
_Method = Callable[[Any, Syntax], Node]


def _shaped(make: Callable[..., Node], *fields: str) -> _Method:
    return lambda self, node: make(
        node.start_byte, *[self.lower_field(node, field) for field in fields]
    )


def _scoped(method: _Method) -> _Method:
    def lower(self: "BaseLowering", node: Syntax) -> Node:
        made = method(self, node)
        return made._replace(is_scope=True) if type(made) is Block else made

    return lower


class BaseLowering:
    """Translates one file's syntax tree into `nodes`, by the tables that a language fills in."""

    GRAMMAR: ClassVar[object]
    KINDS: ClassVar[Mapping[str, str]] = {}
    """For a method's name, the kinds of node that it lowers: `{"integer": "int_literal"}`."""
    USUAL_KINDS: ClassVar[Mapping[str, str]] = {}
    """The same, for the kinds that most grammars name alike."""
    SHAPES: ClassVar[Mapping[str, Shape]] = {}
    """For kinds of node, what to make of which fields: `(Cast, "value", "type")`."""
    NAMES: ClassVar[Mapping[str, Node]] = {}
    """What the language's own names mean, however they are qualified: `c_int`, `ctypes.c_int`."""
    LIBRARY: ClassVar[Mapping[str, Rewrite]] = {}
    """What the standard library's functions mean, by their last name."""
    SIGNS: ClassVar[Mapping[str, str]] = {
        "===": "==",
        "!==": "!=",
        "and": "&&",
        "or": "||",
        "//": "/",
        ">>>": ">>",
    }
    """The operators that the tree spells otherwise."""
    RAW_CALL: ClassVar[str]
    """A pattern for the words of its FFIs that call a raw address, or make a type that does."""
    CASTS_ADDRESSES = False
    """A function type alone makes an address callable. If not, `LIBRARY` marks the raw calls."""
    RECASTS = True
    """False where the FFI refuses a call with more arguments than its function's type has."""
    SHARES_FOLDER = False
    """The files of a folder see each other's names with no import, as in Go and Java."""
    SCOPES = ""
    """The kinds of node in which a local may hide an outer one of the same name."""
    ZERO_STARTS_OCTAL = True

    _methods: ClassVar[dict[str, _Method]]

    def __init_subclass__(cls) -> None:
        named = (*cls.USUAL_KINDS.items(), *cls.KINDS.items())
        listed: list[tuple[str, _Method]] = [(kinds, getattr(cls, name)) for name, kinds in named]
        listed += [(kinds, _shaped(*shape)) for kinds, shape in cls.SHAPES.items()]
        listed += [(name[3:], getattr(cls, name)) for name in dir(cls) if name[:3] == "on_"]
        cls._methods = {kind: method for kinds, method in listed for kind in kinds.split()}
        cls._methods |= {kind: _scoped(cls._methods[kind]) for kind in cls.SCOPES.split()}

    def __init__(self, source: SourceFile) -> None:
        self.source = source
        self.module = Module(source, self.type_named)
        self.module.raw_call, self.module.casts_addresses = self.RAW_CALL, self.CASTS_ADDRESSES
        self.module.shares_folder, self.module.recasts = self.SHARES_FOLDER, self.RECASTS

    def lower_file(self) -> Module:
        self.module.source = self.source
        self.module.body = self.lower_children(self.source.root)
        return self.module

    def type_named(self, text: str) -> Node | None:
        """The type that a string spells, in an FFI that names types so: `"uint32"`."""
        return None

    # Finding children

    @staticmethod
    def children(node: Syntax | None) -> list[Syntax]:
        """The named children, without comments."""
        return [child for child in node.named_children if not child.is_extra] if node else []

    @staticmethod
    def tokens(node: Syntax) -> list[Syntax]:
        """All the children, without comments."""
        return [child for child in node.children if not child.is_extra]

    def listed(self, node: Syntax, field: str) -> list[Syntax]:
        return self.children(node.child_by_field_name(field))

    @staticmethod
    def parts(node: Syntax | None, *kinds: str) -> list[Syntax]:
        return [child for child in node.children if child.type in kinds] if node else []

    def besides(self, node: Syntax | None, *kinds: str) -> list[Syntax]:
        """The named children of any other kinds."""
        return [child for child in self.children(node) if child.type not in kinds]

    def texts(self, nodes: Iterable[Syntax]) -> list[str]:
        return [self.source.text(node) for node in nodes]

    @staticmethod
    def part(node: Syntax | None, *kinds: str) -> Syntax | None:
        for child in node.children if node else ():
            if child.type in kinds:
                return child
        return None

    def has(self, node: Syntax, *kinds: str) -> bool:
        return self.part(node, *kinds) is not None

    def after(self, node: Syntax, token: str) -> Syntax | None:
        """What follows the `:` or the `=` of a declaration."""
        return next(
            (child for before, child in pairwise(self.tokens(node)) if before.type == token), None
        )

    @staticmethod
    def find(node: Syntax, *kinds: str) -> Syntax | None:
        """The first descendant of one of these kinds."""
        return next(descendants(node, *kinds), None)

    @staticmethod
    def around(node: Syntax, *kinds: str) -> Syntax | None:
        outer = node.parent
        while outer and outer.type not in kinds:
            outer = outer.parent
        return outer

    def word(self, node: Syntax | None) -> str:
        """An identifier, without the marks that let it be spelled like a keyword."""
        return self.source.text(node)

    def declared_name(self, node: Syntax) -> Name:
        name = node.child_by_field_name("name") or self.part(node, "identifier") or node
        return Name(name.start_byte, self.word(name))

    # Lowering children

    def lower(self, node: Syntax | None) -> Node:
        if node is None:
            return Other(NOWHERE)
        if node.descendant_count > 2 * MAX_LINKS and (parts := self._chain_parts(node)):
            return Other(node.start_byte, self.lower_all(parts))
        method = self._methods.get(node.type)
        return method(self, node) if method else Other(node.start_byte, self.lower_children(node))

    def _chain_parts(self, node: Syntax) -> list[Syntax]:
        """The start and the operands of a chain too long to nest: `a + b + ...`, `a.f().g()...`."""
        links = [node]
        while links[-1].child_count and (first := links[-1].child(0)):
            links.append(first)
        if len(links) <= MAX_LINKS or sum(link.type == node.type for link in links) <= MAX_LINKS:
            return []
        *outer, start = links[: -MAX_LINKS // 2]
        return [start, *(part for link in outer[::-1] for part in self.children(link)[1:])]

    def lower_all(self, nodes: Iterable[Syntax]) -> tuple[Node, ...]:
        return tuple([self.lower(node) for node in nodes])

    def lower_children(self, node: Syntax | None) -> tuple[Node, ...]:
        return self.lower_all(self.children(node))

    def lower_field(self, node: Syntax, field: str) -> Node:
        return self.lower(node.child_by_field_name(field))

    def optional(self, node: Syntax, field: str) -> Node | None:
        child = node.child_by_field_name(field)
        return self.lower(child) if child else None

    def lower_listed(self, node: Syntax, field: str) -> tuple[Node, ...]:
        return self.lower_children(node.child_by_field_name(field))

    def lower_after(self, node: Syntax, token: str) -> Node | None:
        child = self.after(node, token)
        return self.lower(child) if child else None
