"""Recorded releases by name and position alone, which takes no compiler."""

from collections.abc import Iterable

from ortgate.abi.index import Index
from ortgate.abi.model import Abi, Release
from ortgate.abi.record import Measures, Record, merged
from ortgate.targets import host


def unmeasured_releases(index: Index, names: Iterable[str] | None = None) -> list[Release]:
    """These serve to resolve names and to count slots. Their data structs' layouts mean nothing."""
    entries = index.releases if names is None else {name: index.releases[name] for name in names}
    files = dict.fromkeys(entry.record for entry in entries.values())
    abis = {file: unmeasured_abi(index.read_record(file).record) for file in files}
    return [Release(name, entry.api_version, abis[entry.record]) for name, entry in entries.items()]


def unmeasured_abi(record: Record) -> Abi:
    whole, size = merged(record), host().pointer_size
    return Abi(
        record,
        Measures(
            types=_Pointers(),
            structs={
                name: [len(members) * size, *range(0, len(members) * size, size)]
                for name, members in whole["structs"].items()
            },
            enumerators=dict(pair for enum in whole["enums"].values() for pair in enum.items()),
            has_stdcall=host().has_stdcall,
        ),
    )


class _Pointers(dict[str, list[int]]):
    """The measures of types, in which every type is a pointer."""

    def __missing__(self, _: str) -> list[int]:
        return [ord("p"), host().pointer_size, host().pointer_size]

    def __or__(self, other: dict[str, list[int]]) -> "_Pointers":  # type: ignore[override]
        return _Pointers({**self, **other})
