"""Haskell's expressions, patterns and bindings. An action is lowered as the value that it gives."""

from collections.abc import Sequence
from functools import partial
from itertools import repeat

from tree_sitter import Node as Syntax

from ortgate.bindings.languages.haskell.library import PartialCall, applied, by_fixity, standard
from ortgate.bindings.languages.haskell.types import TypeInContext, Types
from ortgate.bindings.languages.shared.constructs import (
    MAX_LINKS,
    VOID,
    chained,
    declare,
    holding,
    implied,
    is_of_type,
    plus,
)
from ortgate.bindings.languages.shared.lowering import Lowering
from ortgate.bindings.nodes import (
    NOWHERE,
    Assign,
    Attribute,
    Block,
    Call,
    Case,
    Cast,
    Choice,
    Function,
    Loop,
    Name,
    Node,
    Operation,
    Other,
    Pair,
    Parameter,
    SizeOf,
    Subscript,
    Text,
    last_name,
)
from ortgate.bindings.source_file import descendants

Matched = tuple[list[Node], list[Node]]
"""The tests that a pattern makes, and the assignments."""


def held_as(field: str) -> str:
    """The name under which a field is stored, since its own name is taken by its getter."""
    return f"'{field}"


class Expressions(Lowering):
    """Lowers expressions, patterns and bindings."""

    ZERO_STARTS_OCTAL = False
    KINDS = {
        "inner": "parens literal exp boolean prefix_id infix_id let",
        "nothing": "unit haddock pragma",
        "integer": "integer",
        "string": "string",
        "name": "variable constructor operator",
        "unary": "negation",
        "conditional": "conditional",
        "block": "do let_in",
        "items": "list tuple",
        "_guarded": "multi_way_if",
    }
    NAMES = {
        "True": implied(1),
        "False": implied(0),
        "otherwise": implied(1),
        "nullPtr": VOID,
        "nullFunPtr": VOID,
    }

    types: Types
    fields: dict[str, list[str]]
    """The fields of each constructor that the file declares."""
    declared: set[str]
    """The file's own top-level names, which hide those of the standard library."""

    @staticmethod
    def children(node: Syntax | None) -> list[Syntax]:
        return [part for part in Lowering.children(node) if part.type not in ("haddock", "pragma")]

    def name(self, node: Syntax) -> Node:
        spelled = self.source.text(node)
        meaning = None if spelled in self.declared else standard(node.start_byte, spelled)
        return meaning or super().name(node)

    def on_qualified(self, node: Syntax) -> Node:
        name = node.named_children[-1]
        spelled = self.source.text(name)
        module = Name(node.start_byte, self.source.field(node, "module").rstrip("."))
        return standard(name.start_byte, spelled) or Attribute(name.start_byte, module, spelled)

    def on_projection(self, node: Syntax) -> Node:
        name = node.named_children[-1]
        owner = self.lower_field(node, "expression")
        return Attribute(name.start_byte, owner, held_as(self.source.text(name)))

    def on_signature(self, node: Syntax) -> Node:
        declared = self.types.of(node.child_by_field_name("type"))
        return Cast(node.start_byte, self.lower_field(node, "expression"), declared)

    def on_apply(self, node: Syntax) -> Node:
        head, listed = self._applied(node)
        types = [self.types.of(part) for part in listed if part.type == "type_application"]
        if types and self.source.text(head) == "sizeOf":
            return SizeOf(node.start_byte, types[0])
        given = self.lower_all(part for part in listed if part.type != "type_application")
        return applied(self.lower(head), given, types)

    def _applied(self, node: Syntax) -> tuple[Syntax, list[Syntax]]:
        given = []
        while node.type == "apply":
            given.append(self.children(node)[-1])
            node = node.named_children[0]
        return node, given[::-1]

    def on_infix(self, node: Syntax) -> Node:
        operands: list[Node] = []
        operators: list[tuple[str, Node]] = []
        pending = [node]
        while pending:
            part = pending.pop()
            if part.type == "infix" and len(parts := self.children(part)) == 3:
                pending += reversed(parts)
            elif len(operands) > len(operators):
                operators.append((self.source.text(part).strip("`"), self.lower(part)))
            else:
                operands.append(
                    Other(part.start_byte) if part.type == "infix" else self.lower(part)
                )
        if len(operands) > MAX_LINKS:
            return Other(node.start_byte, tuple(operands))
        return by_fixity(operands, operators)

    def on_left_section(self, node: Syntax) -> Node:
        return applied(self.inner(node), [self.lower_field(node, "left_operand")])

    def on_right_section(self, node: Syntax) -> Node:
        function, right = self.lower(node.named_children[0]), self.inner(node)
        return PartialCall(node.start_byte, 1, lambda left: applied(function, [left, right]))

    def on_arithmetic_sequence(self, node: Syntax) -> Node:
        if node.child_by_field_name("step"):
            return Other(node.start_byte)
        first, last = self.lower_field(node, "from"), self.lower_field(node, "to")
        return Operation(node.start_byte, "..", first, plus(last, 1))

    def on_list_comprehension(self, node: Syntax) -> Node:
        body = self.lower_field(node, "expression")
        for qualifier in reversed(self.listed(node, "qualifiers")):
            at, item = qualifier.start_byte, Name(NOWHERE, f"${qualifier.start_byte}")
            if qualifier.type == "generator":
                bound = self._match(qualifier.child_by_field_name("pattern"), item)[1]
                body = Loop(at, item, self.inner(qualifier), Block(at, (*bound, body)))
            else:
                parts = self.lower(qualifier), body
                body = Block(at, parts) if qualifier.type == "let" else Other(at, parts)
        return body

    def on_record(self, node: Syntax) -> Node:
        """`Api {run = x, ..}`, or the update of a value, which stays that value here."""
        at, made = node.start_byte, self.lower_field(node, "expression")
        given: dict[str, Node] = {}
        for entry in node.children_by_field_name("field"):
            name, where = self.source.field(entry, "field"), entry.start_byte
            for field in [name] if name else self.fields.get(last_name(made), []):
                value = self.optional(entry, "expression") or Name(where, field)
                given.setdefault(field, Pair(where, Text(where, held_as(field)), value))
        if last_name(made)[:1].isupper():
            return Call(at, made, tuple(given.values()))
        return Block(at, (*given.values(), made))

    def on_case(self, node: Syntax) -> Node:
        return holding(node.start_byte, self.first(node), partial(self._alternatives, node))

    def on_lambda_case(self, node: Syntax) -> Node:
        return PartialCall(node.start_byte, 1, partial(self._alternatives, node))

    def _alternatives(self, node: Syntax, subject: Node) -> Node:
        listed = self.listed(node, "alternatives")
        return self._clauses(node.start_byte, listed, [subject])

    def on_lambda(self, node: Syntax) -> Node:
        return self.function("", [node], None)

    def on_bind(self, node: Syntax) -> Node:
        """`pattern <- action`, and `pattern = value`."""
        at, value = node.start_byte, self._guarded(node)
        pattern = node.child_by_field_name("pattern") or node.child_by_field_name("name")
        if pattern and pattern.type == "variable":
            return Assign(at, Name(at, self.source.text(pattern)), value)
        held = Name(NOWHERE, f"${at}")
        return Block(at, (Assign(at, held, value), *self._match(pattern, held)[1]))

    def on_local_binds(self, node: Syntax) -> Node:
        """A value may be used above its binding, so each is moved before its first use."""
        waiting = self.children(node)
        values = {self.source.field(line, "name"): line for line in self.parts(node, "bind")}
        ordered: dict[Syntax, None] = {}

        def place(binding: Syntax) -> None:
            values.pop(self.source.field(binding, "name"), None)
            for used in descendants(binding, "variable") if values else ():
                if needed := values.get(self.source.text(used)):
                    place(needed)
            ordered[binding] = None

        for declaration in waiting:
            if declaration.type == "bind":
                place(declaration)
        return Block(node.start_byte, self.bindings([*ordered | dict.fromkeys(waiting)]))

    def bindings(self, declarations: Sequence[Syntax]) -> tuple[Node, ...]:
        """Join each function's clauses and its signature, which may stand anywhere in the group."""
        signatures: dict[str, Syntax | None] = {}
        clauses: dict[str, list[Syntax]] = {}
        for line in declarations:
            if line.type == "signature":
                names = self.source.field(line, "names") or self.source.field(line, "name")
                declared = line.child_by_field_name("type")
                signatures |= dict.fromkeys(names.replace(",", " ").split(), declared)
            elif line.type == "function":
                clauses.setdefault(self.source.field(line, "name"), []).append(line)
        lowered: list[Node] = []
        for line in declarations:
            name = self.source.field(line, "name")
            declared = signatures.get(name) if line.type in ("function", "bind") else None
            if line.type == "function":
                if name in clauses:
                    lowered.append(self.function(name, clauses.pop(name), declared))
            elif declared and len(self.types.arrows(TypeInContext(declared))) > 1:
                lowered.append(self.function(name, [line], declared))
            elif line.type != "signature":
                node = self.lower(line)
                if declared and isinstance(node, Assign):
                    # The comment on a value stands above its type signature.
                    signature = declared.parent or line
                    at = (signature if self.source.field(signature, "name") else line).start_byte
                    node = node._replace(target=Name(at, name), type=self.types.of(declared))
                lowered.append(node)
        return tuple(lowered)

    def function(self, name: str, clauses: Sequence[Syntax], declared: Syntax | None) -> Function:
        """A function from its clauses. It has every parameter of its signature, named or not."""
        at, patterns = clauses[0].start_byte, self._patterns(clauses[0])
        arrows = self.types.arrows(TypeInContext(declared)) if declared else []
        types = [*map(self.types.lowered, arrows)]
        count = max(len(patterns), len(types) - 1)
        names = [Name(NOWHERE, f"${at}:{position}") for position in range(count)]
        for position, pattern in enumerate(patterns):
            if pattern.type == "variable" and len(clauses) == 1:
                names[position] = Name(pattern.start_byte, self.source.text(pattern))
        is_typed = len(types) == len(names) + 1
        return Function(
            at,
            clauses[-1].end_byte,
            name,
            [*map(Parameter, [own.name for own in names], types if is_typed else repeat(None))],
            lambda: applied(self._clauses(at, clauses, names), names[len(patterns) :]),
            result=types[-1] if is_typed else None,
        )

    def _patterns(self, clause: Syntax) -> list[Syntax]:
        listed = self.listed(clause, "patterns")
        return listed or clause.children_by_field_name("pattern")

    def _clauses(self, at: int, clauses: Sequence[Syntax], subjects: Sequence[Node]) -> Node:
        cases = []
        for clause in clauses:
            tests, bound = self._match_all(self._patterns(clause), subjects)
            if len(clauses) > 1 and len(tests) == 1 and (constructor := self._constructor(clause)):
                tests = [is_of_type(at, VOID, constructor)]
            body = self._guarded(clause)
            if clause is not clauses[-1] and isinstance(body, Choice) and body.cases[-1].condition:
                tests.append(Other(at))  # Where no guard holds, the next clause is tried.
            cases.append(
                Case(chained("&&", tests), Block(body.at, (*bound, body)) if bound else body)
            )
        if len(cases) == 1 and not isinstance(cases[0].condition, Operation):
            return cases[0].body
        return Choice(at, tuple(cases))

    def _constructor(self, clause: Syntax) -> Node | None:
        """The `Floats` of `value (Floats held) = ...`. `Just` and its like name nothing."""
        for pattern in self._patterns(clause):
            inner = self.children(pattern)[0] if pattern.type == "parens" else pattern
            if inner.type == "apply":
                head = self.lower(self._applied(inner)[0])
                return None if isinstance(head, PartialCall) else head
        return None

    def _guarded(self, clause: Syntax) -> Node:
        """The right side of a clause, after its `where`."""
        if clause.has_error and any(child.is_error for child in clause.children):
            return Other(clause.start_byte, self.lower_children(clause))
        cases = []
        for alternative in clause.children_by_field_name("match") or [clause]:
            guards = self.lower_listed(alternative, "guards")
            tests = [guard for guard in guards if guard is not self.NAMES["otherwise"]]
            cases.append(Case(chained("&&", tests), self.lower_field(alternative, "expression")))
        at, is_plain = clause.start_byte, len(cases) == 1 and cases[0].condition is None
        body = cases[0].body if is_plain else Choice(at, tuple(cases))
        local = self.optional(clause, "binds")
        return Block(at, (local, body)) if local else body

    def _match_all(self, patterns: Sequence[Syntax], values: Sequence[Node]) -> Matched:
        found = [self._match(*pair) for pair in zip(patterns, values, strict=False)]
        assignments = [assignment for _, bound in found for assignment in bound]
        return [test for tests, _ in found for test in tests], assignments

    def _match(self, pattern: Syntax | None, value: Node) -> Matched:
        if pattern is None or pattern.type == "wildcard":
            return [], []
        at, parts, spelled = pattern.start_byte, self.children(pattern), self.source.text(pattern)
        match pattern.type:
            case "variable" | "field_name":
                is_itself = isinstance(value, Name) and value.at == at
                return [], [] if is_itself else [declare(at, spelled, value)]
            case "parens" | "strict" | "irrefutable" | "as":
                return self._match_all(parts, [value] * len(parts))
            case "signature":
                return self._match(parts[0], Cast(at, value, self.types.of(parts[-1])))
            case "literal" | "negation" | "constructor" | "qualified":
                return [Operation(at, "==", value, self.lower(pattern))], []
            case "tuple" | "list":
                return self._match_all(
                    parts,
                    [Subscript(at, value, implied(position)) for position in range(len(parts))],
                )
            case "apply":
                head, parts = self._applied(pattern)
                known = self.fields.get(constructor := self.source.text(head).rpartition(".")[2])
                names = known or [f"{constructor}#{position}" for position in range(len(parts))]
                values: list[Node] = [Attribute(at, value, held_as(name)) for name in names]
                if len(parts) == 1 and not known:
                    values = [Other(at) if constructor == "Left" else value]
                tests, bound = self._match_all(parts, values)
                return [Other(at), *tests], bound
            case "record":
                return [Other(at)], self._match_fields(pattern, value)
        unknown = [*descendants(pattern, "variable")]
        return [Other(at)], self._match_all(unknown, [Other(at)] * len(unknown))[1]

    def _match_fields(self, pattern: Syntax, value: Node) -> list[Node]:
        bound: list[Node] = []
        for field in pattern.children_by_field_name("field"):
            at, name = field.start_byte, self.source.field(field, "field")
            if name:
                held = Attribute(at, value, held_as(name))
                bound += self._match(field.named_children[-1], held)[1]
                continue
            for name in self.fields.get(self.source.field(pattern, "constructor"), []):
                bound.append(declare(at, name, Attribute(at, value, held_as(name))))
        return bound
