"""The tables that a program can reach, and the types of the handles that they pass."""

from collections.abc import Iterable, Iterator

from ortgate.abi import ctype
from ortgate.abi.history import History
from ortgate.abi.ownership import ALLOCATOR, pointee
from ortgate.abi.record import MAIN_TABLE, PROVIDER_TABLE, merged


def watched_tables(history: History) -> list[str]:
    """OrtApi, and the tables that its functions give."""
    results = (function.result for function in _functions(history.members[MAIN_TABLE].values()))
    given = [*map(pointee, results), PROVIDER_TABLE]
    return [MAIN_TABLE, *(name for name in given if name in history.tables)]


def handle_types(history: History, tables: list[str]) -> list[str]:
    """The opaque types, and the structs that have a Release."""
    opaque = {name for abi in history.groups for name in merged(abi.record)["opaque"]}
    releasers = _functions(
        spelled
        for table in tables
        for name, spelled in history.members[table].items()
        if name.startswith("Release")
    )
    released = {
        pointee(parameter.ctype)
        for function in releasers
        if function.result == "void"
        for parameter in function.parameters
    }
    return sorted({*opaque, *released, ALLOCATOR} - {*tables})


def _functions(ctypes: Iterable[str]) -> Iterator[ctype.Prototype]:
    return filter(None, map(ctype.prototype, ctypes))
