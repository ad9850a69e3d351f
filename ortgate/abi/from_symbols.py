"""A record of a release whose header cannot be had: a library's symbols give its tables.

Symbols give the order of each table and nothing more, so recorded releases stand in for the rest.
"""

import copy
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from ortgate.abi.index import Index, version_order
from ortgate.abi.record import KINDS, MAIN_TABLE, TRAINING_HEADER, Part, Record, merged
from ortgate.abi.unmeasured import unmeasured_abi
from ortgate.errors import CannotCheck
from ortgate.files import opened
from ortgate.libraries.binaries import DAMAGE, MAX_BINARY_BYTES, read_built
from ortgate.libraries.formats.macho_tables import FunctionArray, function_arrays
from ortgate.libraries.formats.model import Region, whole
from ortgate.progress import working


class SymbolRecord(NamedTuple):
    record: Record
    stand_ins: dict[str, str]
    """The declarations that are in doubt, each with the release that it was taken from."""


def record_from_symbols(path: str, release: str, index: Index) -> SymbolRecord:
    """Start from the next release that was recorded from a header, or else from the last one.

    What the releases on both sides declare alike is taken to hold between them too.
    """
    from_headers = [name for name, entry in index.releases.items() if entry.files]
    older = [name for name in from_headers if version_order(name) < version_order(release)]
    newer = [name for name in from_headers if version_order(name) >= version_order(release)]
    donor = newer[0] if newer else older[-1]
    record = copy.deepcopy(_record_of(donor, index))
    # Only builds for training have that table.
    record.pop(TRAINING_HEADER, None)
    tables = _tables_in(path, record)
    before = merged(_record_of(older[-1], index)) if older and newer else None
    doubted: list[str] = []
    for part in record.values():
        if before:
            _drop_newer_enumerators(part, before)
        for name in tables.keys() & part["structs"].keys():
            if tables[name]:
                part["structs"][name] = tables[name]
            elif before and name not in before["structs"]:
                # Neither this library nor the release before it has the table.
                del part["structs"][name]
                part["opaque"].append(name)
        doubted += [name for name in _differing(part, before) if not tables.get(name)]
    return SymbolRecord(record, dict.fromkeys(doubted, donor))


def _record_of(release: str, index: Index) -> Record:
    return index.read_record(index.releases[release].record).record


def _arrays_in(path: str) -> list[FunctionArray]:
    """The slices of a fat library are builds of one source, so the first serves."""
    with working("Reading symbols"), opened(path, MAX_BINARY_BYTES) as file:
        first = read_built(path, whole(file))[0]
        if (first.format, first.kind) != ("Mach-O", "library"):
            return []
        try:
            return list(function_arrays(Region(file, first.start, first.size)))
        except DAMAGE as error:
            raise CannotCheck(f"the symbols of {path} are damaged; fetch it again") from error


def _tables_in(path: str, donor: Record) -> dict[str, dict[str, str]]:
    """Each of the donor's tables as the library has it, which is empty if it has none."""
    arrays = _arrays_in(path)
    tables = {}
    for name, table in unmeasured_abi(donor).tables.items():
        first = next(iter(table.ctypes))
        fitting = [array for array in arrays if first in _unqualified(array[0])]
        best = max(fitting, key=lambda array: _overlap(array, table.ctypes), default=[])
        tables[name] = _members(best, table.ctypes, f"{name} in {path}")
    if not tables[MAIN_TABLE]:
        raise CannotCheck(
            f"no symbol in {path} names the functions of {MAIN_TABLE}; give a header, or an "
            "unstripped library for macOS, such as the one in upstream's wheel"
        )
    return tables


def _unqualified(names: Sequence[str]) -> set[str]:
    return {name.rpartition("::")[2] for name in names}


def _namespaces(names: Sequence[str]) -> set[str]:
    return {name.rpartition("::")[0] for name in names}


def _overlap(array: FunctionArray, members: Collection[str]) -> int:
    return sum(not _unqualified(names).isdisjoint(members) for names in array)


def _members(array: FunctionArray, known: Mapping[str, str], label: str) -> dict[str, str]:
    members: dict[str, str] = {}
    for slot, names in enumerate(array):
        # Of functions that were folded into one, the donor's order tells which is meant.
        unused = _unqualified(names) - members.keys()
        if name := next(filter(unused.__contains__, known), None):
            members[name] = known[name]
        elif _namespaces(names) & _namespaces(array[0]) or _overlap(array[slot:], known):
            raise CannotCheck(
                f"slot {slot} of {label} holds {' or '.join(names) or 'a nameless function'}, "
                "whose type no record gives; record this release from its header, which "
                "`ortgate headers fetch` downloads"
            )
        else:
            # Pointers that have no symbol of their own follow the table.
            break
    return members


def _drop_newer_enumerators(part: Part, before: Part) -> None:
    """Of an enum that only grew, keep the older values: the release may lack the newer ones."""
    for enum, values in part["enums"].items():
        if (old := before["enums"].get(enum)) and old.items() <= values.items():
            part["enums"][enum] = old


def _differing(part: Part, before: Part | None) -> list[str]:
    # Compared as text, because equal dicts may differ in order, and order is the ABI.
    names = [
        name
        for kind in KINDS
        for name, declared in part[kind].items()
        if not before or repr(before[kind].get(name)) != repr(declared)
    ]
    return names + [name for name in part["opaque"] if not before or name not in before["opaque"]]
