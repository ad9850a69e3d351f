"""The function tables by name and position alone, which takes no compiler."""

import re

from ortgate.abi import ctype
from ortgate.abi.history import History
from ortgate.abi.index import Index
from ortgate.abi.model import Abi, Release
from ortgate.abi.record import MAIN_TABLE, Measures, Record, merged
from ortgate.abi.targets import host
from ortgate.runtime.child import TableShape


def unmeasured_history(index: Index) -> History:
    """Serves to resolve names and to count slots. Its data structs' layouts mean nothing."""
    files = dict.fromkeys(entry.record for entry in index.releases.values())
    abis = {file: _unmeasured(index.read_record(file).record) for file in files}
    releases = [
        Release(name, entry.api_version, abis[entry.record])
        for name, entry in index.releases.items()
    ]
    return History(releases, index.last_slots)


def _unmeasured(record: Record) -> Abi:
    whole, size = merged(record), host().pointer_size
    return Abi(
        record,
        Measures(
            types=_Pointers(),
            structs={
                name: [len(members) * size, *range(0, len(members) * size, size)]
                for name, members in whole["structs"].items()
            },
            enumerators={n: value for enum in whole["enums"].values() for n, value in enum.items()},
        ),
    )


class _Pointers(dict[str, list[int]]):
    def __missing__(self, _: str) -> list[int]:
        return [ord("p"), host().pointer_size, host().pointer_size]


def oldest_abis(history: History) -> dict[int, Abi]:
    """For each API version, what every library that serves it has: a patch may append slots."""
    return {release.api_version: release.abi for release in reversed(history.releases)}


def table_shapes(abi: Abi, wanted: set[str]) -> dict[str, TableShape]:
    """Describe OrtApi, and those of the wanted tables that one of its functions returns."""
    shapes: dict[str, TableShape] = {MAIN_TABLE: (abi.slot_count(MAIN_TABLE), None, False)}
    for slot, (name, spelled) in enumerate(abi.structs[MAIN_TABLE].ctypes.items()):
        if re.fullmatch(r"Get\w+Api", name) and (getter := abi.prototype(spelled)):
            table = ctype.bare(getter.result).removesuffix("*")
            if table in wanted and table in abi.structs:
                shapes[table] = (abi.slot_count(table), slot, bool(getter.parameters))
    return shapes
