"""Headers that the user gave, measured like recorded releases."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ortgate.abi import cache
from ortgate.abi.catalog import load_releases, nearest_records
from ortgate.abi.compiler import Chore, NoCompiler, Toolchain, toolchain
from ortgate.abi.header_files import HeaderFiles, find_headers
from ortgate.abi.header_reader import ParsedHeader, read_header, require_portable
from ortgate.abi.index import INDEX_FILE, Index, damaged, holds_records, read_index
from ortgate.abi.library_releases import is_library, release_of_library
from ortgate.abi.measure import measure
from ortgate.abi.model import Abi, Release
from ortgate.abi.record import MAIN_HEADER, TRAINING_HEADER, StoredRecord, absent_files
from ortgate.progress import tracked
from ortgate.targets import host

AbiSource = str | HeaderFiles | Index
"""The name of a recorded release, a real header, or a folder that `headers record` wrote."""


def find_sources(path: str) -> Sequence[HeaderFiles | Index]:
    if is_library(path):
        return [HeaderFiles(path, {}, {}, release_of_library(path, read_index().releases))]
    return [read_index(path)] if os.path.isdir(path) and holds_records(path) else find_headers(path)


def files_of(source: HeaderFiles | Index) -> list[str]:
    if isinstance(source, HeaderFiles):
        return list(source.paths.values())
    names = {INDEX_FILE, *(entry.record for entry in source.releases.values())}
    return [os.path.join(source.folder, name) for name in names]


def load_sources(
    sources: Sequence[AbiSource], index: Index, tools: Toolchain, chore: Chore | None = None
) -> list[Release]:
    """Measure sources, in their order. All that the index knows share one compiler call."""
    names = [_recorded_name(source, index) for source in sources]
    known = [*filter(None, names)]
    unknown = [
        (position, source)
        for position, source in enumerate(sources)
        if isinstance(source, HeaderFiles) and not names[position]
    ]
    known += [donor for _, header in unknown for donor in _donors(header, index)]
    parsed: dict[int, Release] = {}

    def parse() -> None:
        for position, header in tracked(unknown[len(parsed) :], "Reading headers"):
            parsed[position] = _load_header(header, tools)
        if chore:
            chore()

    recorded = dict(zip(known, load_releases(index, tools, known, chore=parse), strict=True))
    parse()
    releases = []
    for position, (source, name) in enumerate(zip(sources, names, strict=True)):
        if isinstance(source, str):
            releases.append(recorded[source])
        elif isinstance(source, Index):
            releases += _with_stand_ins(_load_own(source, tools), recorded, index, tools)
        elif name:
            releases.append(_as_header(source, recorded[name]))
        else:
            releases += _with_stand_ins([parsed[position]], recorded, index, tools)
    return releases


def _recorded_name(source: AbiSource, index: Index) -> str | None:
    """A header is a recorded release when the hash of every file, siblings too, is that one's."""
    if not isinstance(source, HeaderFiles):
        return source if isinstance(source, str) else None
    if source.release:
        return source.release
    # The index has the hashes of upstream's files, and its packages for Windows change line ends.
    given = {
        file: cache.digest(data.replace(b"\r\n", b"\n")) for file, data in source.files.items()
    }
    for name, entry in index.releases.items():
        wanted = {*entry.files, *entry.unrecorded} - {TRAINING_HEADER}
        if given.items() <= entry.files.items() and wanted <= given.keys():
            return name
    return None


def _as_header(header: HeaderFiles, twin: Release) -> Release:
    abi = twin.abi
    part = None if header.release else abi.record.get(TRAINING_HEADER)
    if part and TRAINING_HEADER not in header.files and part["structs"].keys() - abi.borrowed:
        abi = abi.borrowing(TRAINING_HEADER, twin)
    return Release(header.label, twin.api_version, abi, is_header=True)


def _load_own(records: Index, tools: Toolchain) -> list[Release]:
    if not records.releases:
        raise damaged(records.folder, "its index lists no release")
    try:
        releases = load_releases(records, tools)
    except NoCompiler as error:
        # The compiler is at fault only if it fails with no record too.
        from ortgate.abi.render import probe_records

        probe_records([], tools)
        raise damaged(records.folder, f"a type in it is not C ({error.__cause__})") from error
    return [
        release._replace(name=os.path.join(records.folder, release.name), is_header=True)
        for release in releases
    ]


def _load_header(header: HeaderFiles, tools: Toolchain) -> Release:
    host_tools = toolchain(host())
    is_host = tools.target == host()
    digests = [f"{name} {cache.digest(data)}" for name, data in header.files.items()]
    key = cache.key("host header" if is_host else "any header", *digests, host_tools.identity())
    if cached := cache.load(key):
        parsed = ParsedHeader(*cached)
    else:
        parsed = read_header(header, host_tools)
        if not is_host:
            require_portable(header.label, parsed, host_tools)
        cache.store(key, parsed)
    if is_host:
        abi = Abi(parsed.record, parsed.measures)
    else:
        digest = cache.digest(json.dumps(parsed.record).encode())
        [abi] = measure([StoredRecord(digest, lambda: parsed.record)], tools)
    return Release(header.label, parsed.api_version, abi, is_header=True)


def _donors(header: HeaderFiles, index: Index) -> Iterable[str]:
    """The releases that will most likely stand in for what a header lacks."""
    stated = re.search(rb"#define ORT_API_VERSION (\d{1,4})", header.files[MAIN_HEADER])
    if not stated or TRAINING_HEADER in header.files:
        return ()
    return nearest_records(index, int(stated[1]), [TRAINING_HEADER]).values()


def _with_stand_ins(
    releases: Iterable[Release], loaded: Mapping[str, Release], index: Index, tools: Toolchain
) -> Iterator[Release]:
    for release in releases:
        abi = release.abi
        for file, name in nearest_records(
            index, release.api_version, absent_files(abi.record)
        ).items():
            abi = abi.borrowing(file, loaded.get(name) or load_releases(index, tools, [name])[0])
        yield release._replace(abi=abi)
