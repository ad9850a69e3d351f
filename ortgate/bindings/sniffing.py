"""Judging a file by its bytes, before any parser is loaded.

Patterns are compiled when first used, through the cache of `re`: most runs need few of them.
"""

import codecs
import re
from collections.abc import Iterator

from ortgate.abi.history import History
from ortgate.abi.model import Abi
from ortgate.abi.record import MAIN_TABLE
from ortgate.errors import CannotCheck
from ortgate.files import parse_toml

# Each starts with a literal, which is found ten times as fast as one pattern for all.
_MARKS = (rb"Ort(?![a-z])", rb"ORT(?<![A-Za-z]ORT)(?![a-z])", rb"ort(?<![A-Za-z]ort)(?![a-z\"'])")
_VERSION = rb"api_?version(?:[ :]+\w+)?(?:\s*:?=|[ \t]+\d)"
_REQUEST = rb"get_?api\w*\W{0,3}\(\s*[^\s)]"
_INCLUDE = (
    rb"[^\"'#]*(?:#[ \t]*(?:include|import)[ \t]*[<\"]|@cInclude\(\s*\")(?:[^\n\">]*/)?"
    rb"(?:(?:experimental_)?onnxruntime_(?:\w*(?:c_api|cxx_api|cxx_inline)|lite_custom_op)"
    rb"|\w+_provider_factory)\.h[\">]"
)
_TABLE = rb"(?s)\bstruct\s+(Ort\w*Api)\s*\{(.*?)\n\}"
_COMMENT = rb"(?s)/\*.*?\*/|//[^\n]*"
_MEMBER = (
    rb"ORT_CLASS_(RELEASE)\(\s*(\w+)"
    rb"|(?:ORT_API2_STATUS\(|ORT_API_T\([^,]*,|ORT_API_CALL\s*\*)\s*(\w+)"
)
# A header from between two releases may lack members of its last two API versions, since upstream
# raises the version before it has added them all.
_UNSETTLED_VERSIONS = 2
PROVIDERS_WORDS = (
    ("ort", "dml"),
    ("core", "ml", "flag"),
    ("nnapi", "flag"),
    ("ort", "session", "options", "append", "execution", "provider"),
)
"""How the names in the providers' headers start. Their records are loaded only on such a sign."""
_PIN_PART = rb"(?i:slot|struct|signature|enum)[sS]?"
LARGE_BYTES = 256 << 10
"""In a larger file only distinctive names count: a bundle has nearly every short word by chance."""
_BULK_BYTES = 8 << 10
# Git looks this far for a NUL.
_BINARY_BYTES = 8000
_MARGIN_BYTES = 256
# A block stays in the processor's cache while it is searched for each sign.
_BLOCK_BYTES = 32 << 10
# Bytes that any code has, and that a run of numbers such as `0x1f, 0x8b,` lacks.
_SIGNS_OF_CODE = b"tnrs=TNRS"


def mentions_ort(data: bytes) -> bool:
    return any(re.search(mark, data) for mark in _MARKS) or b"onnx" in data.lower()


def names_a_provider(data: bytes) -> bool:
    letters = data.lower().replace(b"_", b"")
    return any("".join(start).encode() in letters for start in PROVIDERS_WORDS)


def includes_real_header(data: bytes) -> bool:
    """`#include "onnxruntime_c_api.h"`, also in a cgo comment, or Zig's `@cInclude` of it."""
    return any(
        re.match(_INCLUDE, data[data.rfind(b"\n", 0, found.start()) + 1 : found.end()])
        for found in re.finditer(rb"_(?:api|inline|op|factory)\.h[\">]", data)
    )


def states_version(data: bytes) -> bool:
    """`API_VERSION = 17`, or a call of GetApi."""
    folded = data.lower()
    return any(re.search(pattern, folded) for pattern in (_VERSION, _REQUEST))


def declares_table(data: bytes) -> bool:
    """Does this C declare the members of an OrtApi?"""
    return re.search(rb"OrtApi(?:\s*\{|(?<=\} OrtApi);)", data) is not None


def bulk_in(data: bytes) -> Iterator[tuple[int, int]]:
    """The long stretches that hold nothing but numbers, such as the bytes of an embedded model."""
    start = 0
    while start < len(data) - _BULK_BYTES:
        end = start
        while end < len(data) and (sign := _first_sign(data, end)) == end + _BLOCK_BYTES:
            end = sign
        end = min(sign, len(data))
        if end - start >= _BULK_BYTES:
            yield start + _MARGIN_BYTES, end - _MARGIN_BYTES
        start = end + _BULK_BYTES // 2


def _first_sign(data: bytes, start: int) -> int:
    """The first sign of code in a block, or else the block's end."""
    end = start + _BLOCK_BYTES
    for sign in _SIGNS_OF_CODE:
        if (at := data.find(sign, start, end)) >= 0:
            end = at
    return end


def is_binary(data: bytes) -> bool:
    """A suffix may be both a language's and a data format's, as `.pb` is."""
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return not is_utf16 and data.find(b"\0", 0, _BINARY_BYTES) >= 0


def code_of(data: bytes) -> bytes:
    """The file without its long runs of numbers. Offsets in the result are not the file's."""
    if b"\0" in data[:4]:
        return data.replace(b"\0", b"")  # UTF-16 is refused by name, rather than passed over.
    if len(data) <= _BULK_BYTES:
        return data
    cuts = [0, *(at for span in bulk_in(data) for at in span), len(data)]
    return b"\n".join(data[start:end] for start, end in zip(cuts[::2], cuts[1::2], strict=True))


def is_pin_file(data: bytes) -> bool:
    """Does this TOML have a part of a pin file that names something of upstream's?"""
    name = rb"(?:Ort[A-Z]|ORT_|ONNX_)"
    if not (re.search(name, data) and re.search(_PIN_PART, data)):
        return False
    try:
        document = parse_toml("", data)
    except CannotCheck:
        # A damaged pin file is reported, whatever became of its line ends.
        return bool(re.search(rb"\b%b(?:\W+%b|(?<=s)\W*\])" % (_PIN_PART, name), data))
    # A slip in a heading, such as [Slot.OrtApi] or [[enums]], must be reported too.
    parts = [part for key, part in document.items() if re.fullmatch(_PIN_PART, key.encode())]
    tables = [table for part in parts for table in (part if isinstance(part, list) else [part])]
    keys = (key for table in tables if isinstance(table, dict) for key in table)
    return any(re.match(name, key.encode()) for key in keys)


def is_upstream_header(data: bytes, history: History) -> bool:
    """Does it declare whole tables, with upstream's macros? A trimmed copy is a binding."""
    if b"ORT_API_CALL" not in data and b"ORT_API2_STATUS" not in data:
        return False
    tables = {name.decode(): body for name, body in re.findall(_TABLE, data)}
    version = re.search(rb"#\s*define\s+ORT_API_VERSION\s+(\d{1,4})", data)
    if MAIN_TABLE in tables and version is None:
        return False
    # If OrtApi is whole, the file is a copy, and a gap in another table is reported as an edit.
    known = [MAIN_TABLE] if MAIN_TABLE in tables else tables.keys() & history.tables.keys()
    return bool(known) and all(
        _is_whole(name, tables[name], int(version[1]) if version else 0, history) for name in known
    )


def _is_whole(table: str, body: bytes, version: int, history: History) -> bool:
    declared = [
        (b"Release" + handle if releases else name).decode()
        for releases, handle, name in re.findall(_MEMBER, re.sub(_COMMENT, b"", body))
    ]
    # A copy from between two releases has only some of what its version came to have.
    having = [release for release in history.releases if table in release.abi.structs]
    reached = {one.api_version: one.abi for one in having if one.api_version <= version}
    abis = [*reached.values()][-1 - _UNSETTLED_VERSIONS :] or [having[0].abi]
    if len(declared) < min(abi.slot_count(table) for abi in abis):
        return False
    # The other tables were reordered before they settled.
    return table != MAIN_TABLE or any(_starts_as(abi, declared, history) for abi in abis)


def _starts_as(abi: Abi, declared: list[str], history: History) -> bool:
    names = declared[: abi.slot_count(MAIN_TABLE)]
    members = (history.member(abi, MAIN_TABLE, name) for name in names)
    return all(member is None or abi.slot(member) == slot for slot, member in enumerate(members))


def is_providers_header(path: str, data: bytes) -> bool:
    """Upstream's packages have such files as cpu_provider_factory.h, written with its macros."""
    return path.endswith("_provider_factory.h") and b"ORT_API_STATUS" in data
