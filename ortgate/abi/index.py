"""A folder of records with its index of releases, such as the one that ships in headers/."""

import json
import os
import re
from typing import Any, NamedTuple

from ortgate.abi import cache
from ortgate.abi.record import Record, StoredRecord
from ortgate.errors import CannotCheck
from ortgate.files import read_bytes, shipped, write_whole

INDEX_FILE = "index.json"
FORMAT_KEY = "ortgate_format"
FORMAT = 1

_VERSION = re.compile(r"[vV]?(\d{1,4})\.(\d{1,4})(?:\.(\d{1,4}))?", re.ASCII)


class Entry(NamedTuple):
    """What the index knows of one release."""

    api_version: int
    record: str
    source: str
    files: dict[str, str]
    """The SHA-256 of each upstream file that was recorded."""
    unrecorded: list[str]
    """Files that the release has, but of which no trustworthy copy was at hand."""


def version_numbers(text: str) -> tuple[int, ...] | None:
    """Read `1.24.4`, `v1.24.4` or `1.24`."""
    match = _VERSION.fullmatch(text)
    return tuple(int(number) for number in match.groups() if number) if match else None


def version_order(release: str) -> tuple[int, ...]:
    return version_numbers(release) or ()


class Index(NamedTuple):
    folder: str
    releases: dict[str, Entry]
    """Oldest first."""
    last_slots: dict[int, int]
    """The last OrtApi slot of API versions that have no record."""

    def read_record(self, file: str) -> StoredRecord:
        path = os.path.join(self.folder, file)
        data = read_bytes(path)
        return StoredRecord(_parse(path, data, "files"), cache.digest(data))

    def write_record(self, file: str, record: Record) -> None:
        _write(os.path.join(self.folder, file), files=record)

    def write(self) -> None:
        names = sorted(self.releases, key=version_order)
        releases = {name: self.releases[name]._asdict() for name in names}
        _write(os.path.join(self.folder, INDEX_FILE), last_slots=self.last_slots, releases=releases)


def read_index(folder: str | None = None) -> Index:
    """Read a folder's index; by default, that of the records that ship with ortgate."""
    folder = folder or shipped("headers")
    path = os.path.join(folder, INDEX_FILE)
    data = read_bytes(path)
    try:
        releases = {name: Entry(**entry) for name, entry in _parse(path, data, "releases").items()}
        last_slots = {int(api): slot for api, slot in _parse(path, data, "last_slots").items()}
    except (AttributeError, TypeError, ValueError) as error:
        raise CannotCheck(f"{path} is damaged; write it again with `headers record`") from error
    return Index(folder, releases, last_slots)


def holds_records(folder: str) -> bool:
    path = os.path.join(folder, INDEX_FILE)
    return os.path.isfile(path) and FORMAT_KEY.encode() in read_bytes(path)


def _parse(path: str, data: bytes, key: str) -> Any:
    try:
        document = json.loads(data)
        if document[FORMAT_KEY] > FORMAT:
            raise CannotCheck(f"{path} was written by a newer ortgate; upgrade ortgate")
        return document[key]
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise CannotCheck(f"{path} is damaged; write it again with `headers record`") from error


def _write(path: str, **content: object) -> None:
    write_whole(path, (json.dumps({FORMAT_KEY: FORMAT, **content}, indent=1) + "\n").encode())
