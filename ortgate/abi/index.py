"""A folder of records with its index of releases, such as the one that ships in headers/."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

from ortgate.abi import cache
from ortgate.abi.record import Record, StoredRecord
from ortgate.errors import CannotCheck
from ortgate.files import read_bytes, shipped, write_whole

INDEX_FILE = "index.json"
LOCK_FILE = ".lock"
FORMAT_KEY = "ortgate_format"
FORMAT = 1

_VERSION = re.compile(r"[vV]?(\d{1,4})\.(\d{1,4})(?:\.(\d{1,4}))?", re.ASCII)
_RECORD_FILE = re.compile(r"[\w.+-]+")


class ReleaseInfo(NamedTuple):
    """What the index knows of one release."""

    api_version: int
    record: str
    source: str
    files: dict[str, str]
    """The SHA-256 of each upstream file that was recorded."""
    unrecorded: list[str]
    """Files that the release has, but of which no trustworthy copy was at hand."""
    stand_ins: dict[str, str] = {}  # noqa: RUF012
    """In a record made from symbols, the declarations in doubt, and the release that gave each."""


@lru_cache(maxsize=256)
def version_numbers(text: str) -> tuple[int, ...] | None:
    """Read `1.24.4`, `v1.24.4` or `1.24`."""
    match = _VERSION.fullmatch(text)
    return tuple(int(number) for number in match.groups() if number) if match else None


def version_order(release: str) -> tuple[int, ...]:
    return version_numbers(release) or ()


class Index(NamedTuple):
    folder: str
    releases: dict[str, ReleaseInfo]
    """Oldest first."""
    last_slots: dict[int, int]
    """The last OrtApi slot of API versions that have no record."""

    def read_record(self, file: str) -> StoredRecord:
        path = os.path.join(self.folder, file)
        data = read_bytes(path)
        return StoredRecord(cache.digest(data), lambda: self._parse_record(path, data))

    def _parse_record(self, path: str, data: bytes) -> Record:
        record: Record = parse_document(path, data, "files")[0]
        # The tests vouch for the shipped records, and checking them would slow every run.
        if self.folder != shipped("headers"):
            from ortgate.abi.soundness import record_fault

            if fault := record_fault(record):
                raise damaged(path, fault)
        return record

    def write_record(self, file: str, record: Record) -> None:
        write_whole(os.path.join(self.folder, file), document(files=record))

    def write(self) -> None:
        names = sorted(self.releases, key=version_order)
        releases = {name: self.releases[name]._asdict() for name in names}
        for entry in releases.values():
            if not entry["stand_ins"]:
                del entry["stand_ins"]
        content = document(last_slots=self.last_slots, releases=releases)
        write_whole(os.path.join(self.folder, INDEX_FILE), content)


def read_index(folder: str | None = None) -> Index:
    """Read a folder's index; by default, that of the records that ship with ortgate."""
    folder = folder or shipped("headers")
    path = os.path.join(folder, INDEX_FILE)
    entries, slots = parse_document(path, read_bytes(path), "releases", "last_slots")
    try:
        releases = {name: ReleaseInfo(**entry) for name, entry in entries.items()}
        last_slots = {int(api): int(slot) for api, slot in slots.items()}
    except (AttributeError, TypeError, ValueError, OverflowError) as error:
        raise damaged(path, "it is not laid out as an index") from error
    for name, entry in releases.items():
        if len(version_order(name)) != 3 or not _is_sound(entry):
            raise damaged(path, f"the entry of {name} is malformed")
    return Index(folder, releases, last_slots)


def _is_sound(entry: ReleaseInfo) -> bool:
    return (
        [*map(type, entry)] == [int, str, str, dict, list, dict]
        and entry.api_version > 0
        and bool(_RECORD_FILE.fullmatch(entry.record))
        and all(type(file) is str for file in entry.unrecorded)
        and all(type(donor) is str and version_numbers(donor) for donor in entry.stand_ins.values())
    )


def damaged(path: str, fault: str) -> CannotCheck:
    return CannotCheck(f"{path} is damaged: {fault}; write it again with `ortgate headers record`")


@contextmanager
def locked(folder: str) -> Iterator[None]:
    """Keep other runs from changing a folder of records between this one's read and its write."""
    from filelock import FileLock

    with ExitStack() as held:
        try:
            os.makedirs(folder, exist_ok=True)
            held.enter_context(FileLock(os.path.join(folder, LOCK_FILE)))
        except OSError as error:
            raise CannotCheck(f"cannot write {folder}: {error.strerror}") from error
        yield


def holds_records(folder: str) -> bool:
    path = os.path.join(folder, INDEX_FILE)
    return os.path.isfile(path) and FORMAT_KEY.encode() in read_bytes(path)


def parse_document(path: str, data: bytes, *keys: str) -> list[Any]:
    try:
        document = json.loads(data)
        if document[FORMAT_KEY] > FORMAT:
            raise CannotCheck(f"{path} was written by a newer ortgate; upgrade ortgate")
        return [document[key] for key in keys]
    except (ValueError, RecursionError) as error:
        raise damaged(path, f"it is not JSON ({error})") from error
    except (KeyError, TypeError) as error:
        raise damaged(path, f"it needs the keys {FORMAT_KEY}, {', '.join(keys)}") from error


def document(**content: object) -> bytes:
    return (json.dumps({FORMAT_KEY: FORMAT, **content}, indent=1) + "\n").encode()
