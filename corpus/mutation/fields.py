"""Finds tables whose fields stand in upstream's order, and drops one field."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from corpus.mutation.mutant import Mutant, replacing
from corpus.mutation.tokens import TOP, Code
from corpus.mutation.upstream import Member, members_in, words

HEADING_REACH = 16
"""How many tokens before its first field, or its bracket, a table may be declared as one."""
STRANGERS = 3
"""A table has ended after so many items in a row that name none of its members."""

_RECORD_WORDS = {"struct", "structure", "layout", "fields", "class", "data"}


class _Field(NamedTuple):
    span: range
    name: int
    member: Member
    position: int


def field_mutants(code: Code) -> Iterator[Mutant]:
    """Only a field that is in its right place, with its right successor, is dropped."""
    seen: set[range] = set()
    for index, token in enumerate(code.tokens):
        for first in members_in(token.text) if token.kind == "name" else ():
            fields = _table(code, index, first.table) if first.slot == 0 else []
            copies = Counter(field.member for field in fields)
            # The first field stays: its item may include the line that opens the table.
            for field, successor in pairwise(fields[1:]):
                slot = field.member.slot
                is_right = field.position == slot == successor.member.slot - 1
                # Of a field that is declared twice, one is for another target.
                if is_right and copies[field.member] == 1 and field.span not in seen:
                    seen.add(field.span)
                    yield replacing(
                        code,
                        field.span,
                        "",
                        name=field.name,
                        kind="slot",
                        subject=field.member.subject,
                        edit="the field is dropped",
                    )


def _table(code: Code, name: int, table: str) -> list[_Field]:
    """Read the table that starts at this name, which may be nested as in `void (*Name)(...)`."""
    start = name
    while True:
        if _is_in_record(code, start):
            for terminator in (";", ",", "\n"):
                fields = list(_fields(code, _items(code, start, terminator), table))
                first = [(field.position, field.member.slot) for field in fields[:3]]
                if first == [(0, 0), (1, 1), (2, 2)]:
                    return fields
        start = code.parent[start]
        if start == TOP or code.text(start) == "{":
            return []


def _is_in_record(code: Code, start: int) -> bool:
    """A list of exports or of functions may be in upstream's order too, where no order matters."""
    ends = (start, code.parent[start])
    heading = (index for end in ends for index in range(end - HEADING_REACH, end))
    return any(_RECORD_WORDS.intersection(words(code.text(index))) for index in heading)


def _items(code: Code, start: int, terminator: str) -> Iterator[range]:
    """Cut what follows into items. With a comma, Ruby's `:Name, type,` is one item a line."""
    first = last = start
    is_one_line = code.closer.get(code.parent[start], -1) in code.line_of(start)
    for last in code.siblings(start):
        ends_line = last not in code.closer and code.starts_line(last + 1)
        if terminator == "\n":
            ends = ends_line
        else:
            ends = code.text(last) == terminator and (terminator == ";" or ends_line or is_one_line)
        if ends:
            yield range(first, last + 1)
            first = last + 1
    if first <= last:
        yield range(first, last + 1)


def _fields(code: Code, items: Iterator[range], table: str) -> Iterator[_Field]:
    position, strangers, previous = 0, 0, None
    for item in items:
        named = [
            (name, member)
            for name in item
            if code.tokens[name].kind == "name"
            for member in members_in(code.text(name))
            if member.table == table
        ]
        if strangers == STRANGERS or _is_no_field(code, item):
            return
        strangers = 0 if named else strangers + 1
        if named:
            # A parameter such as `run_options` names a member too.
            name, member = min(named, key=lambda pair: abs(pair[1].slot - position))
            position -= member == previous
            yield _Field(item, name, member, position)
            previous = member
        position += 1


def _is_no_field(code: Code, item: range) -> bool:
    """A method or a statement; or a field with its own number, which needs no neighbours."""
    own = [code.tokens[index] for index in item if code.parent[index] == code.parent[item.start]]
    # The brace of Julia's `Ptr{Cvoid}` opens no body.
    has_body = any(token.text == "{" and code.source[token.start - 1] in ") \t\n" for token in own)
    has_offset = any(code.text(index) == "FieldOffset" for index in item)
    return has_body or has_offset or any(token.text == "=" for token in own)
