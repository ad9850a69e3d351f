"""Rendering records to freestanding C, and probing any number of them in one compiler call."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby, islice

from ortgate.abi import ctype
from ortgate.abi.compiler import Chore, CompileError, NoCompiler, Toolchain, how_to_get_one
from ortgate.abi.probe import Probe, StructSpelling
from ortgate.abi.record import Measures, Part, Record, merged

_PRELUDE = """\
#include <stdbool.h>
#ifdef _WIN32
#define ORTCHAR_T wchar_t
#else
#define ORTCHAR_T char
#endif
"""

# A named type, or a pointer to one, where it stands inside an array or an inline union.
_NAMED_TYPE = re.compile(r"\b(?:(?:struct|enum) )?(\w+)(?:(\*)[* ]*(?:const)?|(?![\w;]))")

# Members go by position, as m0 and m1, so that structs of the same types are declared once.
_member_name = cache("m{}".format)


class _Subject:
    """The declarations of all records. Each distinct shape is declared once, under a number."""

    def __init__(self) -> None:
        self.declarations = [_PRELUDE]
        self._enums: dict[tuple[int, ...], tuple[str, list[str]]] = {}
        self._structs: dict[tuple[str, ...], StructSpelling] = {}
        self._fullest: dict[str, tuple[str, ...]] = {}

    def enum(self, values: tuple[int, ...]) -> tuple[str, list[str]]:
        """Its tag, and its enumerators."""
        if values not in self._enums:
            tag = f"e{len(self._enums)}"
            names = [f"{tag}_{position}" for position in range(len(values))]
            body = ", ".join(map("{} = {}".format, names, values))
            self.declarations.append(f"enum {tag} {{ {body} }};")
            self._enums[values] = tag, names
        return self._enums[values]

    def struct(self, name: str, types: tuple[str, ...]) -> StructSpelling:
        """Most releases only append to a table, and C lays a common start of structs out alike.

        So the compiler is asked for each struct's size, and for the offsets of the fullest alone.
        """
        if types not in self._structs:
            spelled = f"struct s{len(self._structs)}"
            members = tuple(map(_member_name, range(len(types))))
            self.declarations.append(f"{spelled} {{\n{''.join(_lines(types, members))}}};")
            fullest = self._fullest.get(name)
            if fullest and fullest[: len(types)] == types:
                self._structs[types] = self._structs[fullest]._replace(ctype=spelled)
            else:
                self._structs[types] = StructSpelling(spelled, spelled, members)
                self._fullest[name] = types
        return self._structs[types]


def _lines(types: Sequence[str], members: Sequence[str]) -> Iterator[str]:
    """Neighbours of one type share a line, `__typeof__(void*) m0, m1;`, which compiles faster."""
    names = iter(members)
    for spelled, run in groupby(types):
        yield f"  __typeof__({spelled}) {', '.join(islice(names, len([*run])))};\n"


class _Speller:
    """Spells one record's types in terms of the shared subject."""

    def __init__(self, subject: _Subject, whole: Part) -> None:
        self._subject = subject
        self._whole = whole
        self.type = cache(self._type)

    def _type(self, spelled: str) -> str:
        stored = ctype.by_value(spelled)
        return stored if stored == ctype.POINTER else _NAMED_TYPE.sub(self._named_type, stored)

    def _named_type(self, match: re.Match[str]) -> str:
        name, is_pointer = match.groups()
        if is_pointer:
            return ctype.POINTER + " "
        if name in self._whole["enums"]:
            return f"enum {self._enum(name)[0]}"
        if name in self._whole["structs"]:
            return self.struct(name).ctype
        if name in self._whole["typedefs"]:
            return f"__typeof__({self.type(self._whole['typedefs'][name])})"
        return match[0]

    def struct(self, name: str) -> StructSpelling:
        stored = map(ctype.by_value, self._whole["structs"][name].values())
        return self._subject.struct(name, tuple(map(self.type, stored)))

    def _enum(self, name: str) -> tuple[str, list[str]]:
        return self._subject.enum(tuple(self._whole["enums"][name].values()))

    def enumerators(self, enum: str) -> list[str]:
        return self._enum(enum)[1]


def probe_records(
    records: Sequence[Record], tools: Toolchain, chore: Chore | None = None
) -> list[Measures]:
    probe, subject = Probe(), _Subject()
    pending = []
    # The newest come first, since they have the fullest tables.
    for whole in map(merged, reversed(records)):
        speller = _Speller(subject, whole)
        pending.append(probe.ask_about(whole, speller.type, speller.struct, speller.enumerators))
    try:
        probe.run(tools, "\n".join(subject.declarations), chore=chore)
    except CompileError as error:
        raise NoCompiler(
            f"no C compiler here builds the probe for {tools.target.name} ({error}); "
            f"{how_to_get_one(tools.target)}"
        ) from error
    return [measures() for measures in reversed(pending)]
