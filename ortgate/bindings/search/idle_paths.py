"""Which of the paths that the user named gave nothing to check."""

import os
import re
from collections.abc import Iterator, Sequence

from ortgate.bindings.grouping import grouped
from ortgate.bindings.pins import Binding, MirrorPin, StructPin
from ortgate.bindings.search.declarations import declared_names
from ortgate.bindings.search.files import SearchResult
from ortgate.files import is_within, read_bytes
from ortgate.place import Place


def idle_paths(paths: Sequence[str], found: SearchResult, bindings: Sequence[Binding]) -> list[str]:
    """The paths with no pin, version or header of upstream's, and no name that a pin uses."""
    lines = grouped((place.path, place.line) for binding in bindings for place in _places(binding))
    serving = [*lines, *found.upstream_headers]
    if idle := _without(paths, serving):
        return _without(idle, list(_files_declaring_used_names(found, lines)))
    return []


def _without(paths: Sequence[str], files: Sequence[str]) -> list[str]:
    """The paths that hold none of the files. A link may lead into a path, or out of it."""
    ways = (os.path.abspath, os.path.realpath)
    held = {way(file) for file in files for way in ways}
    return [
        path
        for path in dict.fromkeys(paths)
        if not any(is_within(file, top) for top in {way(path) for way in ways} for file in held)
    ]


def _places(binding: Binding) -> Iterator[Place]:
    yield Place(binding.path)
    for build in binding.builds:
        if build.requested:
            yield build.requested.place
        for pin in build.pins:
            yield pin.place
            if isinstance(pin, MirrorPin):
                yield from (entry.place for entry in pin.entries)
                yield from (place for _, place in pin.called)
            elif isinstance(pin, StructPin):
                yield from (field.place for field in pin.fields)


def _files_declaring_used_names(found: SearchResult, lines: dict[str, list[int]]) -> Iterator[str]:
    """The files that declare what a pin borrows, such as BASE in `SLOT_RUN = BASE + 9`."""
    for files in found.by_language.values():
        borrowed: set[bytes] = set()
        for path in files.handed_out & lines.keys():
            data, own = read_bytes(path), set(lines[path])
            pinning = (text for at, text in enumerate(data.split(b"\n"), 1) if at in own)
            borrowed |= set(re.findall(rb"\w+", b" ".join(pinning))) - declared_names(data)
        for path in files.handed_out - lines.keys() if borrowed else ():
            if borrowed & declared_names(read_bytes(path)):
                yield path
