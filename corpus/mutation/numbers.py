"""Finds upstream's names beside their right numbers, and changes the number."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from corpus.mutation.mutant import Mutant, replacing
from corpus.mutation.tokens import TOP, Code
from corpus.mutation.upstream import Member, enumerators_in, members_in, short_enumerators_in, words

POINTER_SIZE = 8
REACH = 12
"""How many tokens may lie between a number and its name."""

_INTEGER = re.compile(r"(0[xX][0-9a-fA-F]+|0|[1-9]\d*)(_?(?:[ui](?:\d+|size)|[uUlLn]*))")
_COMPARISONS = {"==", "!=", "<", ">", "<=", ">="}
_ENUM_KEYWORDS = {"enum", "class", "object", "module", "struct", "const"}


class _Number(NamedTuple):
    span: range
    """Its token, after that of a minus sign."""
    value: int
    suffix: str


def slot_mutants(code: Code) -> list[Mutant]:
    """`SLOT_RUN = 9`, `{"Run": 72}`, `slot<RunFn>(api, 9)`: the next slot takes its place."""
    found = [mutant for number in _numbers(code) if (mutant := _slot_mutant(code, number))]
    # `retry_run = 9` is chance, unless other members of the table have their numbers too.
    company = Counter(member.table for member in {member for member, _ in found})
    return [
        mutant
        for member, mutant in found
        if company[member.table] > 1 or (len(words(member.name)) > 1 and member.slot > 2)
    ]


def enum_mutants(code: Code) -> Iterator[Mutant]:
    """`ORT_ENABLE_ALL = 99`, `enum LoggingLevel { Warning = 2 }`: the value grows by one."""
    for number in _numbers(code):
        for name in _defined_names(code, number):
            text = code.text(name)
            named = enumerators_in(text) or short_enumerators_in(text, *_enum_context(code, name))
            values = {candidate.value: candidate.name for candidate in named}
            if number.value in values and number.value + 1 not in values:
                yield _changed(code, number, 1, name, "enum", values[number.value])
                break


def _slot_mutant(code: Code, number: _Number) -> tuple[Member, Mutant] | None:
    for name in _names_beside(code, number.span[-1]):
        for member in members_in(code.text(name)):
            for unit in (1, POINTER_SIZE):
                if number.value == member.slot * unit:
                    return member, _changed(code, number, unit, name, "slot", member.subject)
    return None


def _changed(code: Code, number: _Number, step: int, name: int, kind: str, subject: str) -> Mutant:
    value = number.value + step
    edit = f"{number.value} becomes {value}"
    new = f"{value}{number.suffix}"
    return replacing(code, number.span, new, name=name, kind=kind, subject=subject, edit=edit)


def _numbers(code: Code) -> Iterator[_Number]:
    """Integers, other than those that are compared."""
    for index, token in enumerate(code.tokens):
        if token.kind == "number" and (match := _INTEGER.fullmatch(token.text)):
            sign = -1 if code.text(index - 1) == "-" else 1
            first = index - (sign < 0)
            if not {code.text(first - 1), code.text(index + 1)} & _COMPARISONS:
                yield _Number(range(first, index + 1), sign * int(match[1], 0), match[2])


def _names_beside(code: Code, number: int) -> list[int]:
    """Names on the number's line, and on the line that opens its call; the nearest first."""
    near = set(code.line_of(number))
    call = code.parent[number]
    if code.text(call) == "(" and code.tokens[call - 1].text != "const":
        near |= set(code.line_of(call))
    names = (at for at in near if code.tokens[at].kind == "name" and abs(at - number) <= REACH)
    uncalled = (name for name in names if not _is_called(code, name, number))
    return sorted(uncalled, key=lambda name: (abs(name - number), name))


def _is_called(code: Code, name: int, number: int) -> bool:
    """`CreateEnv(3, id, &env)` passes a logging level. `CreateEnv(3),` is an enum's constant."""
    if code.text(name + 1) != "(":
        return False
    is_constant = number == name + 2 and code.text(number + 1) == ")" and code.starts_line(name)
    is_result = code.text(number - 1) in ("=", "=>", "return")
    is_getter = is_result and code.closer.get(name + 1, number) < number
    return not (is_constant or is_getter)


def _defined_names(code: Code, number: _Number) -> list[int]:
    """The names that may be given this value: in `const A: T = (int) 1;` those before the `=`."""
    line = code.line_of(number.span[0])
    before, after = number.span[0] - 1, number.span[-1] + 1
    if after in line and code.text(after) not in (",", ";", ")", "}", "as"):
        return []
    if code.text(before) == ")" and code.text(before - 2) == "(":
        before -= 3
    elif code.text(before) == "(" and code.text(after) == ")":
        if code.starts_line(before - 1):
            return [before - 1]
        before -= 1 if code.text(before - 1) == "=" else 2
    if code.text(before) not in ("=", ":", "=>"):
        return []
    names: list[int] = []
    for index in range(before - 1, line.start - 1, -1):
        if code.text(index) in (",", ";", "{", "(", "."):
            break
        if code.tokens[index].kind == "name":
            names.insert(0, index)
    # `level: Level = 2` defines `level`, and `options.level = 2` defines nothing.
    return [name for name in names if code.text(name - 1) != "."]


def _enum_context(code: Code, name: int) -> tuple[list[str], list[str]]:
    """The other words on the name's line, and those on the line that declares its enum."""
    line = [word for at in code.line_of(name) if at != name for word in words(code.text(at))]
    if (block := code.parent[name]) == TOP:
        return line, []
    opening = code.line_of(max(0, block - code.starts_line(block)))
    heading = [word for opener in opening if opener < block for word in words(code.text(opener))]
    return line, heading if _ENUM_KEYWORDS.intersection(heading) else []
