"""Adding a release to a folder of records."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from ortgate.abi import cache
from ortgate.abi.compiler import toolchain
from ortgate.abi.header_files import HeaderFiles, find_headers
from ortgate.abi.header_reader import read_header, require_portable
from ortgate.abi.index import INDEX_FILE, Index, ReleaseInfo, locked, read_index, version_order
from ortgate.abi.library_releases import is_library, version_of_library
from ortgate.abi.record import MAIN_HEADER, TRAINING_HEADER, Record, absent_files, empty_part
from ortgate.errors import CannotCheck
from ortgate.libraries.versions import api_version_of
from ortgate.targets import host


class _Reading(NamedTuple):
    record: Record
    files: dict[str, str]
    stand_ins: dict[str, str]


def record_release(
    path: str, release: str, source: str, folder: str, distrusted: Sequence[str] = ()
) -> tuple[str, ReleaseInfo]:
    """Record a real header, or else a library's symbols. A record is never stored twice."""
    release = full_version(release)
    if is_library(path):
        reading = _from_library(path, release, distrusted)
    else:
        reading = _from_header(path, release, distrusted)
    with locked(folder):
        return release, _enter(reading, release, source, folder, distrusted)


def full_version(release: str) -> str:
    """`v1.24.4` gives `1.24.4`."""
    if len(numbers := version_order(release)) != 3:
        raise CannotCheck(f"{release} is not a full version; write it like 1.24.4")
    return ".".join(map(str, numbers))


def the_header(path: str) -> HeaderFiles:
    header, *others = find_headers(path)
    if any(other.files != header.files for other in others):
        raise CannotCheck(f"{path} holds several versions of {MAIN_HEADER}; name one")
    return header


def read_as_release(header: HeaderFiles, release: str) -> Record:
    """Parse and probe a header, with no cache. It must fit the release, and serve every target."""
    tools = toolchain(host())
    parsed = read_header(header, tools)
    require_portable(header.label, parsed, tools)
    if parsed.api_version != api_version_of(release):
        raise CannotCheck(
            f"{header.label} has API version {parsed.api_version}, so it is not from "
            f"{release}; check --release"
        )
    return parsed.record


def _enter(
    reading: _Reading, release: str, source: str, folder: str, distrusted: Sequence[str]
) -> ReleaseInfo:
    exists = os.path.exists(os.path.join(folder, INDEX_FILE))
    index = read_index(folder) if exists else Index(folder, {}, {})
    entry = ReleaseInfo(
        api_version=api_version_of(release),
        record=_store(index, release, reading.record),
        source=source,
        files=reading.files,
        unrecorded=sorted({*distrusted, *absent_files(reading.record)}),
        stand_ins=reading.stand_ins,
    )
    if release in index.releases and index.releases[release].files and not entry.files:
        raise CannotCheck(f"{release} is already recorded from its header in {folder}; keep that")
    index.releases[release] = entry
    index.last_slots.pop(entry.api_version, None)
    index.write()
    return entry


def _from_library(path: str, release: str, distrusted: Sequence[str]) -> _Reading:
    from ortgate.abi.from_symbols import record_from_symbols

    if distrusted:
        raise CannotCheck(f"--without is for headers, and {path} is a library; leave it out")
    if (version := version_of_library(path)) != release:
        raise CannotCheck(f"{path} is release {version}, not {release}; check --release")
    found = record_from_symbols(path, release, read_index())
    return _Reading(found.record, {}, found.stand_ins)


def _from_header(path: str, release: str, distrusted: Sequence[str]) -> _Reading:
    header = the_header(path)
    if unknown := set(distrusted) - (set(header.files) - {MAIN_HEADER}):
        raise CannotCheck(f"--without takes a file beside the main header, not {min(unknown)}")
    if TRAINING_HEADER in distrusted:
        del header.files[TRAINING_HEADER]
    record = read_as_release(header, release)
    trusted = sorted(set(header.files) - set(distrusted))
    digests = {name: cache.digest(header.files[name]) for name in trusted}
    return _Reading(_without(record, distrusted), digests, {})


def _without(record: Record, files: Sequence[str]) -> Record:
    """Drop files, keeping of their enums only that they are integers: signatures name them."""
    kept = dict(record)
    for file in set(files) & set(record):
        kept[file] = empty_part()
        kept[file]["typedefs"] = dict.fromkeys(record[file]["enums"], "int")
    return kept


def _store(index: Index, release: str, record: Record) -> str:
    for file in dict.fromkeys(entry.record for entry in index.releases.values()):
        # Compared as text, because equal dicts may differ in order, and order is the ABI.
        if repr(index.read_record(file).record) == repr(record):
            return file
    if release in index.releases:
        raise CannotCheck(
            f"{release} is already recorded in {index.folder}, and differs from this header; "
            f"if this copy is the true one, remove {release} from {INDEX_FILE} first"
        )
    taken = {entry.record for entry in index.releases.values()}
    file = f"{release}.json"
    while file in taken:
        file = file.replace(".json", "+.json")
    index.write_record(file, record)
    return file
