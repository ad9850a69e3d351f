"""Measuring records, through the cache."""

import marshal
import sys
from collections.abc import Sequence

from ortgate.abi import cache
from ortgate.abi.compiler import Chore, Toolchain
from ortgate.abi.model import Abi
from ortgate.abi.record import Record, StoredRecord


def measure(
    records: Sequence[StoredRecord], tools: Toolchain, chore: Chore | None = None
) -> list[Abi]:
    """Lay records out for a target, with one compiler call and one entry in the cache."""
    if not records:
        return []
    # The entry holds the records too: with marshal they load five times as fast as from JSON.
    key = cache.key("records", sys.version, tools.identity(), *(digest for digest, _ in records))
    if entry := cache.load_bytes(key):
        parsed, measures = marshal.loads(entry)
    else:
        from ortgate.abi.render import probe_records

        parsed = [_sharing_text(stored.record) for stored in records]
        measures = probe_records(parsed, tools, chore)
        cache.store_bytes(key, marshal.dumps((parsed, measures)))
    return list(map(Abi, parsed, measures))


def _sharing_text(record: Record) -> Record:
    """Releases repeat most members, and marshal writes an interned string only once."""
    for part in record.values():
        for name, members in part["structs"].items():
            pairs = zip(map(sys.intern, members), map(sys.intern, members.values()), strict=True)
            part["structs"][name] = dict(pairs)
    return record
