"""The walk over a syntax tree that all languages share.

A language names the node types of its assignments, calls and the like, says how it spells types,
and has a `visit_TYPE` method for each declaration of its own, such as a struct or an enum.
"""

import re
from collections.abc import Callable, Sequence
from typing import ClassVar

from tree_sitter import Node

from ortgate.bindings.builds import Build
from ortgate.bindings.facts import Facts
from ortgate.bindings.names import SLOT_WORDS, words
from ortgate.bindings.preprocessor import Span, preprocessed
from ortgate.bindings.reader.assignments import Assignments
from ortgate.bindings.reader.pieces import Context, types
from ortgate.bindings.syntax import Source

__all__ = ["DECLARES_C", "Context", "Reader", "types"]

DECLARES_C = re.compile(rb"\b(?:struct|enum)\b[\w\s]{0,100}\{|#define")

_CASE = re.compile(
    rb"""\b(?P<name>[A-Za-z]\w{2,100})["']?\s*(?:=>|->|:\s*return)\s*"""
    rb"(?P<number>\d\w*)(?=[ \t]*[\r\n,;}/])"
)


class Reader(Assignments):
    GRAMMAR: ClassVar[object]
    HAS_PREPROCESSOR = False

    SCOPES: Sequence[str] = ()
    FUNCTIONS: Sequence[str] = ()
    ASSIGNMENTS: Sequence[str] = ()
    PAIRS: Sequence[str] = ()
    """Entries of maps and object literals, and named arguments."""
    CASTS: Sequence[str] = ()

    def __init__(self, file: Source) -> None:
        super().__init__(file)
        self._read: dict[bytes, tuple[Facts, set[str]]] = {}
        self._built: dict[tuple[Facts, frozenset[str], Facts | None], Facts] = {}
        self._c_reader: Reader | None = None
        self._visitors: dict[str, Callable[[Node, Context], Context | None]] = {
            **dict.fromkeys(self.SCOPES, self.enter_scope),
            **dict.fromkeys(self.FUNCTIONS, self._enter_function),
            **dict.fromkeys(self.ASSIGNMENTS, self.read_assignment),
            **dict.fromkeys(self.PAIRS, self.read_pair),
            **dict.fromkeys(self.CALLS, self.read_call),
            **dict.fromkeys(self.CASTS, self.read_cast),
            **dict.fromkeys(self.LISTS, self.read_list),
            **{name[6:]: getattr(self, name) for name in dir(self) if name.startswith("visit_")},
        }

    def read(self, build: Build) -> Facts:
        """Builds that compile the same source get the same object."""
        data = self.file.data
        data = preprocessed(data, build) if self.HAS_PREPROCESSOR else data
        if data not in self._read:
            self.source, self.facts = self.prepared(data), Facts()
            self.walk()
            self.facts.unparsed += self.source.syntax_errors()
            self._read[data] = self.facts, self.facts.gates()
        facts, gates = self._read[data]
        closed = frozenset(gate for gate in gates if not build.holds(gate))
        embedded = self._c_reader.read(build) if self._c_reader else None
        key = (facts, closed, embedded)
        if key not in self._built:
            kept = facts.without(closed) if closed else facts
            self._built[key] = kept.joined(embedded) if embedded else kept
        return self._built[key]

    def prepared(self, data: bytes) -> Source:
        return self.file.rewritten(data)

    def walk(self) -> None:
        """A visitor returns the context for the node's children, or None to pass over them."""
        pending = [(self.source.root, Context())]
        while pending:
            node, context = pending.pop()
            visitor = self._visitors.get(node.type)
            if inner := visitor(node, context) if visitor else context:
                pending += reversed(self.children(node, inner))
        self.expand_helpers()

    def children(self, node: Node, context: Context) -> list[tuple[Node, Context]]:
        return [(child, context) for child in node.named_children if child.child_count]

    def add_embedded_c(self, spans: Sequence[Span]) -> None:
        """Read the C declarations in these bytes of the file, such as the inside of a string."""
        if spans := [span for span in spans if DECLARES_C.search(self.source.data, *span)]:
            from ortgate.bindings.languages.c import embedded_reader

            self._c_reader = embedded_reader(self.file, spans)

    def enter_scope(self, node: Node, context: Context) -> Context:
        return Context(self.name_of(node) or context.scope, gate=context.gate)

    def _read_cases(self, function: Node, context: Context) -> None:
        """A `switch` or `match` from names to numbers is a map under the function's name."""
        for case in _CASE.finditer(self.source.data, function.start_byte, function.end_byte):
            if number := function.named_descendant_for_byte_range(*case.span("number")):
                self.add_constant(case["name"].decode(), [number], context)

    def _enter_function(self, node: Node, context: Context) -> Context:
        if not SLOT_WORDS.isdisjoint(words(self.name_of(node))):
            self._read_cases(node, context._replace(scope=self.name_of(node), function=None))
        is_accessor = node.end_point[0] - node.start_point[0] <= 2
        return context._replace(
            target=self.name_of(node) if is_accessor else "",
            statement=node.start_byte,
            function=node,
        )
