"""Running the statements of one call. Every branch is taken, and each loop once."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain, groupby, repeat

from tree_sitter import Node

from ortgate.bindings.source_file import descendants
from ortgate.jni.native.calls import CallEvaluator
from ortgate.jni.native.expressions import Context
from ortgate.jni.native.fragment import Fragment
from ortgate.jni.native.outline import Parameter, Symbol
from ortgate.jni.native.tokens import IfBranch
from ortgate.jni.native.values import (
    NULL,
    UNKNOWN,
    Items,
    MemberId,
    Reference,
    Storage,
    Text,
    Value,
    either,
    has,
    only_text,
    those,
)

_LEAVING = ("return_statement", "goto_statement", "throw_statement")
_PARAMETERS = ("parameter_declaration", "optional_parameter_declaration")
_BUFFER = re.compile(r"(?:static )?(?:char \w+ \[|(?:std :: )?string )")
_MAX_LAMBDA_CALLS = 1000
_OUTSIDE_ANY_IF = IfBranch(0, 0)


class Frame(CallEvaluator):
    def __init__(self, context: Context, symbol: Symbol, code: Fragment) -> None:
        super().__init__(context, symbol, code)
        self._returned = NULL
        self._lambda_calls = 0
        self._if_depth = len(symbol.line.branches)

    def run(self, parameters: Sequence[Parameter], arguments: Sequence[Value]) -> Value:
        for parameter, value in zip(parameters, arguments, strict=False):
            addresses = those(value, Storage)
            if "&" in parameter.type and len(addresses) == 1:
                self.locals[parameter.name] = addresses[0]
            else:
                self._declare(parameter.name, value)
                self.kinds[self.locals[parameter.name]] = self.kind_of(parameter.type)
        if any(has(value, Text | MemberId) for value in arguments):
            self.choices = {}
        for body in descendants(self.code.root, "compound_statement", "ERROR"):
            self.value(body)
        for events in (self.choices or {}).values():
            rivals = frozenset(event.function for event in events)
            self.context.events |= dict.fromkeys(event._replace(rivals=rivals) for event in events)
        # Break the cycle between locals and their frame: the command line turns off the collector.
        self.locals, self.values, self.closures, self.kinds = {}, {}, {}, {}
        return self._returned

    def initializer(self) -> Value:
        declarator = next(descendants(self.code.root, "init_declarator"), None)
        if declarator is None:
            return UNKNOWN
        return self.note_tables(self._initial(declarator, ""), self.symbol.name)

    def _declare(self, name: str, value: Value, is_static: bool = False) -> None:
        storage = Storage(name, (self.symbol.line,) if is_static else self)
        if not is_static and name in self.locals:
            storage = Storage(f"{self.locals[name].name}'", self)
        self.locals[name] = storage
        self.kinds.pop(storage, None)
        self.write(storage, value)
        if is_static:
            self.values[storage] = either(self.values[storage], self.context.memory.read(storage))

    def _declaration(self, node: Node) -> None:
        is_static = self.code.text(node).startswith("static ")
        for declarator in node.children_by_field_name("declarator"):
            name = declarator if declarator.type == "identifier" else None
            name = name or next(descendants(declarator, "identifier"), None)
            text, given = self.code.text(name), declarator.child_by_field_name("value")
            if given and given.type == "lambda_expression" and {*self._uses(name)} == {"("}:
                self._declare(text, UNKNOWN)
                closure = partial(self._call_lambda, given, dict(self.locals))
                self.closures[self.locals[text]] = closure
                continue
            if declarator.type == "init_declarator":
                value = self._initial(declarator, self.code.field(node, "type"))
                value = UNKNOWN if self._is_edited_later(node, name, value) else value
            elif node.child_by_field_name("value"):
                value = self.field(node, "value")
            else:
                is_buffer = _BUFFER.match(self.code.text(node))
                value = UNKNOWN if is_buffer or declarator.type == "function_declarator" else NULL
            self._declare(text, self.note_tables(value, text), is_static)
            if name in (declarator, declarator.child_by_field_name("declarator")):
                self.kinds[self.locals[text]] = self.kind_of(self.code.field(node, "type").split())
            if is_static and has(value, Reference) and (kept_in := self.kept_reference(name)):
                self.note_use(kept_in, self.code.line(node), "local once")

    def _is_edited_later(self, declaration: Node, name: Node | None, value: Value) -> bool:
        """As in `char name[] = "a.B"; to_slashes(name);`, or an empty buffer that is filled."""
        text = only_text(value)
        if text is None or (text and "." not in text):
            return False
        return bool(_BUFFER.match(self.code.text(declaration))) and len(self._uses(name)) > 1

    def _initial(self, declarator: Node, type_name: str) -> Value:
        given = declarator.child_by_field_name("value")
        is_array = "[" in self.code.field(declarator, "declarator")
        is_listed = given is not None and given.type.endswith("_list") and not is_array
        if given and is_listed and self.construct(type_name, given):
            return UNKNOWN
        value = self.value(given)
        lists = those(value, Items)
        is_braced_scalar = (
            lists and len(lists[0].items) == 1 and not is_array and "<" not in type_name
        )
        return lists[0].items[0] if is_braced_scalar else value

    def _compound_statement(self, node: Node) -> None:
        outer = dict(self.locals)
        self._statements(node.named_children)
        self.locals = outer

    def _statements(self, nodes: Iterable[Node]) -> None:
        """Run statements, and those in the branches of one `#if` as alternatives."""
        depth = self._if_depth

        def branch(node: Node) -> IfBranch:
            branches = self.code.line(node).branches
            return branches[depth] if len(branches) > depth else _OUTSIDE_ANY_IF

        for group, members in groupby(nodes, lambda node: branch(node).group):
            if not group:
                for node in members:
                    self.value(node)
                continue
            paths = [
                partial(self._branch, list(statements))
                for _, statements in groupby(members, branch)
            ]
            self._if_depth += 1
            names = dict(self.locals)
            self._either(paths, may_skip=len(paths) == 1, names=names)
            self._if_depth -= 1

    def _branch(self, nodes: Sequence[Node]) -> bool:
        """Return whether control goes on after these statements."""
        self._statements(nodes)
        last = nodes[-1]
        while last.type in ("compound_statement", "else_clause") and last.named_children:
            last = last.named_children[-1]
        return last.type not in _LEAVING

    def _either(
        self, paths: Sequence[Callable[[], bool]], may_skip: bool, names: dict[str, Storage]
    ) -> None:
        start = self.values
        ends = [start] if may_skip else []
        declared: dict[str, Storage] = {}
        for path in paths:
            self.values, self.locals = dict(start), dict(names)
            if path():
                ends.append(self.values)
            declared |= self.locals
        self.values, self.locals = dict(ends[0] if ends else start), names | declared
        for end in ends[1:]:
            for storage, value in end.items() - self.values.items():
                self.values[storage] = either(self.values.get(storage, NULL), value)
        for storage in [storage for storage in self.values if storage.holder is not self]:
            # A global that only some paths assign holds whatever any function stores there.
            if any(storage not in end for end in ends):
                del self.values[storage]

    def _alternatives(self, bodies: Iterable[Sequence[Node]], may_skip: bool) -> None:
        paths = [partial(self._branch, body) for body in bodies if body]
        self._either(paths, may_skip, self.locals)

    def _if_statement(self, node: Node) -> None:
        self.field(node, "condition")
        bodies = [node.children_by_field_name(name) for name in ("consequence", "alternative")]
        self._alternatives(bodies, may_skip=not bodies[1])

    def _switch_statement(self, node: Node) -> None:
        self.field(node, "condition")
        cases = [
            case for body in node.children_by_field_name("body") for case in body.named_children
        ]
        has_default = any(self.code.text(case).startswith("default") for case in cases)
        bodies = (
            case.named_children if case.type == "case_statement" else [case] for case in cases
        )
        # A label with no statements falls through to the next.
        self._alternatives(
            (body for body in bodies if any(map(_is_statement, body))), not has_default
        )

    def _for_statement(self, node: Node) -> None:
        body = node.children_by_field_name("body")
        for child in node.named_children:
            if child not in body:
                self.value(child)
        self._alternatives([body], may_skip=True)

    _while_statement = _catch_clause = _for_statement

    def _for_range_loop(self, node: Node) -> None:
        ranges = self.field(node, "right")
        elements = (either(*atom.items) if isinstance(atom, Items) else UNKNOWN for atom in ranges)
        self._declare(self.code.field(node, "declarator").strip("&* "), either(*elements))
        self._alternatives([node.children_by_field_name("body")], may_skip=True)

    def _uses(self, name: Node | None) -> list[str]:
        """Return what follows each later use of a name."""
        rest = self.code.data[name.end_byte :].decode() if name else ""
        return re.findall(rf"\b{re.escape(self.code.text(name))}\b(?=\s(\S))", rest)

    def _lambda_expression(self, node: Node) -> None:
        self._call_lambda(node, self.locals, ())

    def _call_lambda(
        self, node: Node, seen: dict[str, Storage], arguments: Sequence[Value]
    ) -> Value:
        self._lambda_calls += 1
        if self._lambda_calls > _MAX_LAMBDA_CALLS:
            self.closures, arguments = {}, ()
        outer, returned = self.locals, self._returned
        self.locals, self._returned = dict(seen), NULL
        declarators = node.children_by_field_name("declarator")
        listed = (
            parameter
            for declarator in declarators
            for parameter in descendants(declarator, *_PARAMETERS)
        )
        for parameter, value in zip(listed, chain(arguments, repeat(UNKNOWN)), strict=False):
            name = next(descendants(parameter, "identifier"), None)
            self._declare(self.code.text(name), value)
        self._alternatives([node.children_by_field_name("body")], may_skip=True)
        result, self.locals, self._returned = self._returned, outer, returned
        return result

    def _return_statement(self, node: Node) -> None:
        self._returned = either(self._returned, *map(self.value, node.named_children))


def _is_statement(node: Node) -> bool:
    return node.type.endswith(("statement", "declaration", "loop"))
