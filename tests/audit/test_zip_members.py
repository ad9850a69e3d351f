"""Members are expanded by our own reader, so zipfile is the oracle."""

import io
import random
import struct
import tracemalloc
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ortgate.libraries import archives
from tests.audit.linker import zipped

METHODS = pytest.mark.parametrize(
    "method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA]
)
NOISE = random.Random(0).randbytes(9000)


def contents(data):
    Path("a.zip").write_bytes(data)
    return {entry.name: entry.read() for entry in archives.entries("a.zip")}


@METHODS
def test_members_of_every_size_come_out_whole(method):
    files = {str(size): NOISE[:size] for size in (0, 1, 511, 512, 513, 9000)}
    files |= {"long": NOISE * 130, "even": bytes(archives.START_BYTES + (1 << 20))}
    assert contents(zipped(files, method, align=64)) == files


@METHODS
@given(at=st.integers(0, 10_000), byte=st.integers(0, 255))
def test_damage_never_changes_a_member_in_silence(method, at, byte):
    data = bytearray(zipped({"a": NOISE[:700]}, method))
    data[at % len(data)] = byte
    try:
        found = contents(data)
    except archives.DamagedArchive:
        return
    assert found.get("a", NOISE[:700]) == NOISE[:700]


@METHODS
@pytest.mark.parametrize(("field", "change"), [(16, 1), (20, -40), (24, -1), (24, 1)])
def test_a_wrong_checksum_or_size_is_damage(method, field, change):
    data = bytearray(zipped({"a": NOISE}, method))
    at = data.rindex(b"PK\1\2") + field
    struct.pack_into("<I", data, at, struct.unpack_from("<I", data, at)[0] + change)
    with pytest.raises(archives.DamagedArchive):
        contents(data)


@METHODS
def test_a_member_that_expands_hugely_is_read_in_small_steps(method):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as archive:
        archive.writestr("zeros", bytes(40 << 20))
    Path("a.zip").write_bytes(stream.getvalue())
    tracemalloc.start()
    sizes = [sum(map(len, entry.chunks())) for entry in archives.entries("a.zip")]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (sizes, peak < 20 << 20) == ([40 << 20], True)
