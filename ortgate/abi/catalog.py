"""Recorded releases, measured for a target."""

from collections.abc import Iterable, Sequence

from ortgate.abi.compiler import Chore, Toolchain
from ortgate.abi.index import Index
from ortgate.abi.measure import measure
from ortgate.abi.model import Abi, Release


def load_releases(
    index: Index, tools: Toolchain, names: Iterable[str] | None = None, chore: Chore | None = None
) -> list[Release]:
    """Measure the named releases (by default, all), with stand-ins for what was not recorded."""
    wanted = list(index.releases if names is None else names)
    donors = {
        name: nearest_records(index, index.releases[name].api_version, unrecorded)
        if (unrecorded := index.releases[name].unrecorded)
        else {}
        for name in wanted
    }
    needed = [*wanted, *(donor for by_file in donors.values() for donor in by_file.values())]
    files = list(dict.fromkeys(index.releases[name].record for name in needed))
    measured = measure([*map(index.read_record, files)], tools, chore)
    abis = dict(zip(files, measured, strict=True))

    def as_recorded(name: str) -> Release:
        entry = index.releases[name]
        return Release(name, entry.api_version, abis[entry.record])

    completed: dict[tuple[object, ...], Abi] = {}
    releases = []
    for release in map(as_recorded, wanted):
        stand_ins = index.releases[release.name].stand_ins
        key = (release.abi, *donors[release.name].items(), *stand_ins.items())
        if key not in completed:
            completed[key] = release.abi.doubting(stand_ins) if stand_ins else release.abi
            for file, donor in donors[release.name].items():
                completed[key] = completed[key].borrowing(file, as_recorded(donor))
        releases.append(release._replace(abi=completed[key]))
    return releases


def nearest_records(index: Index, api_version: int, files: Sequence[str]) -> dict[str, str]:
    """For each file, find the release nearest to an API version in which it was recorded."""

    def distance(numbered: tuple[int, str]) -> tuple[int, int]:
        position, name = numbered
        gap = index.releases[name].api_version - api_version
        return abs(gap), position if gap > 0 else -position

    ranked = [name for _, name in sorted(enumerate(index.releases), key=distance)]
    # The nearest comes last, so that it wins.
    return {
        file: name for file in files for name in ranked[::-1] if file in index.releases[name].files
    }
