"""Recording calls and subscripts, with the number and the function type that each may hold."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from ortgate.bindings.facts import Call, Constant, Signature
from ortgate.bindings.pins import UNKNOWN_TYPE
from ortgate.bindings.reader.declarations import Declarations
from ortgate.bindings.reader.pieces import MAX_PIECE_BYTES, Context
from ortgate.bindings.spelling import (
    IDENTIFIER,
    enclosed,
    last_name,
    split_list,
    type_arguments,
)
from ortgate.bindings.syntax import Source

_MAX_CAST_OPERANDS = 3
_COMMENT_BEFORE = re.compile(rb"/\*([\w :]+)\*/ ?\Z")
_NUMBER_FIRST = re.compile(
    r"(?:\w+ ?[:=] ?|[\w.]+ ?\+ ?)?((?:\(\w+\) ?)?\(?\d.*|[\w.:@()<>*]+ ?\* ?\d\w*)"
)


class Calls(Declarations):
    CALLS: Sequence[str] = ()

    def __init__(self, file: Source) -> None:
        super().__init__(file)
        self._helpers: dict[str, tuple[list[str], str]] = {}

    def expand_helpers(self) -> None:
        if self._helpers:
            self.facts.calls = [*map(self._through_helper, self.facts.calls)]

    def arguments(self, node: Node) -> tuple[int, list[Node]]:
        """Where a call's callee ends, and its arguments."""
        lists = [child for child in node.named_children if "argument" in child.type]
        lists = [each for each in lists if "type_" not in each.type]
        parts = (lists[-1] if lists else node).children
        opener = next((each for each in parts if each.type in ("(", "[")), None)
        end = lists[-1].start_byte if lists else opener.start_byte if opener else node.end_byte
        given = [each for each in parts if each.is_named and not each.is_extra]
        return end, [each for each in given if each.start_byte >= end]

    def read_call(self, node: Node, context: Context) -> Context | None:
        end, given = self.arguments(node)
        callee = self.between(max(node.start_byte, end - 400), end)
        return self.add_call(callee, given, node, context)

    def add_call(
        self,
        callee: str,
        given: Sequence[Node],
        node: Node,
        context: Context,
        texts: Sequence[str] = (),
    ) -> Context:
        """Return the context for its arguments, whose `texts` are those of `given` by default."""
        if not given:
            return context
        arguments = tuple(texts or map(self.text, given))
        number = self._first_number(given, arguments, node, context)
        around = context.around if number else ()
        own = (*arguments, callee, *type_arguments(callee))
        written = (self.signature(text) for text in (*own, *around) if not text.isidentifier())
        signature = next(filter(None, written), None) or self.listed_types(arguments)
        place = self.source.place(node)
        is_subscript = self.source.data[given[0].start_byte - 1] == ord("[")
        self.facts.calls.append(
            Call(
                callee, arguments, place, number, signature, around, is_subscript, context.statement
            )
        )
        self._note_helper(callee, node, context)
        return context._replace(around=own if len(arguments) <= _MAX_CAST_OPERANDS else ())

    def _first_number(
        self, given: Sequence[Node], texts: Sequence[str], call: Node, context: Context
    ) -> Constant | None:
        for argument, text in zip(given, texts, strict=True):
            if written := _NUMBER_FIRST.fullmatch(text):
                value = argument
                while written.start(1) and value.named_children and self.text(value) != written[1]:
                    value = value.named_children[-1]
                before = _COMMENT_BEFORE.search(
                    self.source.data, max(0, value.start_byte - 100), value.start_byte
                )
                comment = before[1].decode() if before else self.comment_on(call, value.end_byte)
                comment = comment or self.comment_on(call, call.end_byte)
                return self.constant(context.target, [value], context)._replace(comment=comment)
        return None

    def _note_helper(self, callee: str, call: Node, context: Context) -> None:
        maker = self.MAKES_FUNCTION_TYPE
        if context.function and maker and maker.search(callee) and "(" not in callee:
            declared = self.source.text(context.function)[:MAX_PIECE_BYTES]
            name = self.name_of(context.function)
            listed = split_list(enclosed(declared, max(0, declared.find(name)))[0])
            parameters = [each for each in listed if each not in ("self", "cls")]
            self._helpers.setdefault(name, (parameters, self.text(call)))

    def listed_types(self, arguments: Sequence[str]) -> Signature | None:
        """Read `bind(9, [ptr, ptr], void)`, whose result may be left to a default."""
        for position, text in enumerate(arguments):
            if text.startswith("[") and len(text) > 2 and not text[1].isdecimal():
                beside = [
                    *arguments[position + 1 :][:1],
                    *arguments[max(1, position - 1) : position],
                ]
                # A name that is no type of the language may be the binding's own for one.
                named = beside[0] if len(beside) == 1 and beside[0].isidentifier() else "?"
                result = next((each for each in beside if self._is_built_in(each)), named)
                parameters = split_list(text[1:-1])
                if any(map(self._is_built_in, parameters)) and self.MAKES_FUNCTION_TYPE:
                    return self.function(result, parameters)
        return None

    def _is_built_in(self, text: str) -> bool:
        return last_name(text) in self.TYPES and len(text) < 40 and "(" not in text

    def read_cast(self, node: Node, context: Context) -> Context:
        """`(Type) api.Run` ties a type to its operand, as a call on both would."""
        declared, value = node.child_by_field_name("type"), node.child_by_field_name("value")
        if declared and value and value.type not in self.CALLS:
            self.add_call("", [declared, value], node, context)
        return context._replace(around=(self.text(declared),))

    def _through_helper(self, call: Call) -> Call:
        """A helper that makes a function type of its arguments is expanded like a macro."""
        parameters, template = self._helpers.get(last_name(call.callee), ([], ""))
        used = set(IDENTIFIER.findall(template))
        given: dict[str, str] = {}
        for position, declared in enumerate(parameters):
            is_rest = declared.startswith(("*", "vararg")) or "..." in declared
            if name := used & {last_name(re.split("[:=]", declared)[0])}:
                listed = call.arguments[position : None if is_rest else position + 1]
                if not (listed or is_rest):
                    return call
                given[name.pop()] = ", ".join(each.strip("[]") for each in listed)
        if not given or (call.signature and call.signature.result != UNKNOWN_TYPE):
            return call
        expanded = re.sub(r"\*?([\w$]+)", lambda word: given.get(word[1], word[0]), template)
        return call._replace(signature=self.signature(expanded) or call.signature)
