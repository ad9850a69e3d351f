"""Measuring records, through the cache."""

from collections.abc import Sequence

from ortgate.abi import cache
from ortgate.abi.compiler import Toolchain
from ortgate.abi.model import Abi
from ortgate.abi.record import StoredRecord


def measure(records: Sequence[StoredRecord], tools: Toolchain) -> list[Abi]:
    """Lay records out for a target. Those not yet cached share one compiler call."""
    identity = tools.identity()
    keys = [cache.key("record", stored.digest, identity) for stored in records]
    measures = [cache.load(key) for key in keys]
    if missing := [index for index, found in enumerate(measures) if found is None]:
        from ortgate.abi.render import probe_records

        probed = probe_records([records[index].record for index in missing], tools)
        for index, fresh in zip(missing, probed, strict=True):
            measures[index] = fresh
            cache.store(keys[index], fresh)
    return [Abi(stored.record, found) for stored, found in zip(records, measures, strict=True)]
