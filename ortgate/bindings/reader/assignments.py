"""Recording the values that names are given: in assignments, map entries and lists."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from ortgate.bindings.facts import Field
from ortgate.bindings.pins import UNKNOWN_TYPE
from ortgate.bindings.reader.calls import Calls
from ortgate.bindings.reader.pieces import Context
from ortgate.bindings.spelling import (
    REFERENCE,
    last_name,
    unquoted,
)

_NOTHING = ("0", "null", "NULL", "nullptr", "nil", "None")
_MIN_LISTED_NAMES = 4
_NAME_LISTS = (
    "pattern_list",
    "tuple_pattern",
    "expression_list",
    "left_assignment_list",
    "open_tuple",
    "array_pattern",
)
_NUMBER_KEYS = ("slot", "index", "idx", "offset")
_ROW_NAME = re.compile(r"""(?i)\bname["']? ?(?::|=>?) ?["'](\w+)["']""")


class Assignments(Calls):
    LISTS: Sequence[str] = ()

    def sides(self, node: Node) -> tuple[Node, list[Node]] | None:
        """Split `name: type = value` into the name and the nodes of the value."""
        parts = [child for child in node.children if not child.is_extra and child.type != ";"]
        kinds = [self.text(each) if each.type == "operator" else each.type for each in parts]
        sign = next((kinds.index(kind) for kind in ("=", ":=", "=>", ":") if kind in kinds), 0)
        if not 0 < sign < len(parts) - 1:
            return None
        for field in ("name", "left", "key", "declarator", "pattern"):
            if name := node.child_by_field_name(field):
                return name, parts[sign + 1 :]
        named = [part for part in parts[:sign] if part.is_named and part.type != "modifiers"]
        return (named[0], parts[sign + 1 :]) if named else None

    def read_assignment(self, node: Node, context: Context) -> Context | None:
        if not (sides := self.sides(node)):
            return context
        names, values = sides[0].named_children, sides[1][0].named_children
        if sides[0].type in _NAME_LISTS and len(names) > 1:
            for each, value in (
                zip(names, values, strict=False)
                if len(names) == len(values) and "call" not in sides[1][0].type
                else ()
            ):
                self.bind(last_name(self.text(each)), [value], context)
            return context._replace(target=last_name(self.text(names[0])))
        written = self.text(sides[0])
        name = last_name(re.split(r"(?<!:):(?!:)", written)[0] if written[:1] != ":" else written)
        if entry := re.fullmatch(r"""(.*)\[["':]\w+["']?\]""", written):
            scope = last_name(entry[1]) or context.target
            return self.bind(last_name(written), sides[1], context._replace(scope=scope))
        return self.bind(name, sides[1], context)

    def read_pair(self, node: Node, context: Context) -> Context | None:
        sides = self.sides(node)
        return self.bind_entry(*sides, context) if sides else context

    def bind_entry(self, key: Node, value: Sequence[Node], context: Context) -> Context | None:
        name = self.key_name(self.text(key))
        inner = context._replace(scope=context.target or context.scope)
        if self.text(key).isdecimal() and (named := unquoted(self.text(value[0]))):
            return self.bind(named, [key], inner)
        if (word := last_name(self.text(key))).lower() in _NUMBER_KEYS:
            # `{name: "Run", slot: 9}`, or `Run: {slot: 9}`
            row = _ROW_NAME.search(self.text(key.parent and key.parent.parent))
            if owner := row[1] if row else name and context.target:
                return self.bind(owner, value, context._replace(scope=f"{context.scope}_{word}"))
        if name is None:
            self.facts.assigned.add(last_name(self.text(key)))
            return context._replace(target=last_name(self.text(key)))
        return self.bind(name, value, inner)

    def key_name(self, key: str) -> str | None:
        """A key that names a variable says nothing about that variable's value."""
        return unquoted(key)

    def bind(self, name: str, value: Sequence[Node], context: Context) -> Context | None:
        """Record a name's value: as a number, and as a type where types are values."""
        first = value[0].named_children[:1] if value[0].type in self.LISTS else ()
        if first and self.text(first[0])[:1].isdecimal() and self._is_description(value[0]):
            self.add_constant(name, first, context)
            described = [*map(self.text, value[0].named_children)]
            if listed := self.listed_types([re.sub(r"^\((.*)\)$", r"[\1]", t) for t in described]):
                self.add_alias(name, listed, value[0], context)
            return None
        constant = self.constant(name, value, context)
        if constant.expression not in _NOTHING:
            self.facts.assigned.add(name)
        self.facts.constants.append(constant)
        text = constant.expression or ""
        if self.MAKES_FUNCTION_TYPE and not text[:1].isdecimal():
            meaning = self.type_of(text)
            if meaning != UNKNOWN_TYPE and (not context.function or not isinstance(meaning, str)):
                self.add_alias(name, meaning, value[0], context)
        parent = value[0].parent
        declared = self.part(parent, "type") if parent and context.function else ""
        return context._replace(
            target=name, statement=value[0].start_byte, around=(declared,) if declared else ()
        )

    def _is_description(self, node: Node) -> bool:
        """`(9, result, parameters)` describes one function; `(1, 3, 224)` is only numbers."""
        rest = [self.text(each) for each in node.named_children[1:]]
        return bool(rest) and not any(text[:1].isdecimal() or text[:1] == "-" for text in rest)

    def read_list(self, node: Node, context: Context) -> Context | None:
        """Read `("Run", 9)` as an entry, and a list of names as ordered fields."""
        return self.read_items([n for n in node.named_children if not n.is_extra], node, context)

    def read_items(self, items: Sequence[Node], node: Node, context: Context) -> Context | None:
        leading = [self.text(item) for item in items[:2]]
        if 2 <= len(items) <= _MIN_LISTED_NAMES and REFERENCE.fullmatch(leading[0]):
            return self.bind(last_name(leading[0]), items[1:2], context._replace(function=None))
        if len(items) < 2 or not any(map(unquoted, leading)):
            return context
        if not all(map(unquoted, leading)) and len(items) <= _MIN_LISTED_NAMES:
            return self.bind_entry(items[0], items[1:2], context)
        if len(items) < _MIN_LISTED_NAMES:
            return context
        texts = [self.text(item) for item in items]
        if all(unquoted(text) or text in ('""', "''", "None", "null", "nil") for text in texts):
            fields = [
                Field(unquoted(text) or "", "ptr", self.source.place(item))
                for text, item in zip(texts, items, strict=True)
            ]
            self.add_record("", fields, node, context, is_foreign=False)
        return context
