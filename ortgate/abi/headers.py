"""Headers that the user gave, measured like recorded releases."""

import json
import os

from ortgate.abi import cache
from ortgate.abi.catalog import load_releases, nearest_records
from ortgate.abi.compiler import Toolchain, toolchain
from ortgate.abi.header_files import HeaderFiles, find_headers
from ortgate.abi.index import Index, holds_records, read_index
from ortgate.abi.inspect_header import Inspection, inspect_header, require_portable
from ortgate.abi.measure import measure
from ortgate.abi.model import Abi, Release
from ortgate.abi.record import StoredRecord, absent_files
from ortgate.abi.targets import host


def load_headers(path: str, index: Index, tools: Toolchain) -> list[Release]:
    """Measure every header at a path, or the records that `headers record` wrote there."""
    if os.path.isdir(path) and holds_records(path):
        releases = [
            release._replace(name=os.path.join(path, release.name), is_header=True)
            for release in load_releases(read_index(path), tools)
        ]
    else:
        releases = [_load_header(header, tools) for header in find_headers(path)]
    completed = (_with_stand_ins(release, index, tools) for release in releases)
    return sorted(completed, key=lambda release: release.api_version)


def _load_header(header: HeaderFiles, tools: Toolchain) -> Release:
    host_tools = toolchain(host())
    is_host = tools.target == host()
    digests = [f"{name} {cache.digest(data)}" for name, data in header.files.items()]
    key = cache.key("host header" if is_host else "any header", *digests, host_tools.identity())
    if cached := cache.load(key):
        inspection = Inspection(*cached)
    else:
        inspection = inspect_header(header, host_tools)
        if not is_host:
            require_portable(header.label, inspection, host_tools)
        cache.store(key, inspection)
    if is_host:
        abi = Abi(inspection.record, inspection.measures)
    else:
        digest = cache.digest(json.dumps(inspection.record).encode())
        [abi] = measure([StoredRecord(inspection.record, digest)], tools)
    return Release(header.label, inspection.api_version, abi, is_header=True)


def _with_stand_ins(release: Release, index: Index, tools: Toolchain) -> Release:
    abi = release.abi
    absent = absent_files(abi.record)
    for file, name in nearest_records(index, release.api_version, absent).items():
        abi = abi.borrowing(file, *load_releases(index, tools, [name]))
    return release._replace(abi=abi)
