"""Recording enums and records, once a language has found their members."""

import re
from collections.abc import Iterable
from typing import Literal

from tree_sitter import Node

from ortgate.bindings.arithmetic import LITERAL
from ortgate.bindings.facts import Constant, Field, Record
from ortgate.bindings.pins import UNKNOWN_TYPE
from ortgate.bindings.reader.pieces import Context, Pieces
from ortgate.bindings.spelling import (
    last_name,
    split_list,
)


class Declarations(Pieces):
    def add_enum(
        self,
        name: str,
        members: Iterable[tuple[str, Node, Node | None]],
        context: Context,
        unwritten: Literal["implicit", "ordinal"] = "implicit",
    ) -> None:
        """Each member is a name, its node, and its value unless that is one past the last."""
        context = context._replace(scope=name, function=None)
        base, step = "0", 0
        for member, node, value in members:
            if value:
                self.add_constant(member, [value], context)
                base, step, unwritten = self.text(value), 1, "implicit"
                continue
            expression = f"({base}) + {step}" if base != "0" else str(step)
            place, comment = self.source.place(node), self.comment_on(node, node.end_byte)
            self.facts.constants.append(
                Constant(member, expression, place, name, comment, unwritten, context.gate)
            )
            step += 1

    def enum_members(self, body: Node | None, kind: str) -> list[tuple[str, Node, Node | None]]:
        """For grammars whose members have a name and a value, or are a bare name."""
        return [
            (last_name(self.text(each.child_by_field_name("name") or each)), each, value)
            for each in (body.named_children if body else ())
            if kind in each.type
            for value in [each.child_by_field_name("value")]
        ]

    def add_enum_with_arguments(
        self, node: Node, members: Iterable[tuple[Node, Node | None]], context: Context, hint: bytes
    ) -> None:
        """Read `enum E { A(1), B(2) }`. `hint` is how the language asks for a member's position."""
        name = self.part(node, "name")
        declared = re.search(rf"\b{re.escape(name)}\s*(\([^()]*)", self.source.text(node))
        parameters = split_list(declared[1][1:]) if declared else []
        measures = [re.search("(?i)size|byte(?!\\b)|width|bits", each) for each in parameters]
        listed = []
        for member, arguments in members:
            given = [a for a in arguments.named_children if not a.is_extra] if arguments else []
            numbers = [
                each
                for each, is_measure in zip(given, measures + [None] * len(given), strict=False)
                if not is_measure and not re.search(r"""["']|class|true|false""", self.text(each))
            ]
            numbers.sort(key=lambda each: not LITERAL.search(self.text(each)))
            word = next((c for c in member.named_children if c.type == "identifier"), member)
            listed.append((self.text(word), member, numbers[0] if numbers else None))
        self.add_enum(name, listed, context, "implicit" if hint in self.source.data else "ordinal")

    def field(self, name: str, declared: str, node: Node, gate: str = "") -> Field:
        length = "1"
        if array := self.ARRAY and self.ARRAY.fullmatch(declared):
            declared, length = array["element"].strip(), array["length"].strip()
        return Field(name, self.type_of(declared), self.source.place(node), length, gate=gate)

    def add_record(
        self,
        name: str,
        fields: Iterable[Field],
        node: Node,
        context: Context,
        is_foreign: bool = True,
        packing: int | None = None,
    ) -> None:
        """After a syntax error, no field's position is known."""
        listed = list(fields)
        if node.has_error and (error := next(self.source.syntax_errors(node), None)):
            before = [each for each in listed if each.place.line < error.place.line]
            if len(before) < len(listed):
                after = listed[len(before) :]
                listed = [*before, Field("", UNKNOWN_TYPE, error.place, length=""), *after]
        place = self.source.place(node)
        self.facts.records.append(
            Record(name, (*listed,), place, is_foreign, packing, context.gate)
        )
