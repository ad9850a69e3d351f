"""Judging a file by its bytes, before any parser is loaded."""

import os
import re

from ortgate.abi.history import History
from ortgate.abi.record import MAIN_HEADER, MAIN_TABLE

# Each starts with a literal, which is found ten times as fast as one pattern for all.
_MARKS = [
    re.compile(pattern)
    for pattern in (
        rb"Ort(?![a-z])",
        rb"ORT(?<![A-Za-z]ORT)(?![a-z])",
        rb"ort(?<![A-Za-z]ort)(?![a-z\"'])",
    )
]
_FOLDED = bytes(range(256)).lower()
# A file that never names ORT may still hold pins, if it has one of these in any letter case.
_TELLING = (
    b"createenv",
    b"createsessionoptions",
    b"releasesession",
    b"tensormutabledata",
    b"releaseenv",
    b"cpumemoryinfo",
    b"createtensorwithdata",
    b"optimizationlevel",
    b"elementdatatype",
    b"logginglevel",
)
_PIN_FILE = re.compile(
    rb"\b(?:slots|structs|signatures)\W{1,4}Ort|\[enums\][^\[]*\b(?:ORT_|ONNX_|Ort)"
)
_VERSIONS = [
    re.compile(name + rb"(?:[ :]+\w+)?(?:\s*:?=|[ \t]+\d)")
    for name in (b"API_VERSION", b"piVersion", b"APIVersion", b"api_version")
]
_MINIFIED_BYTES = 20_000
_MINIFIED_LINE_BYTES = 500
_PREFIXES = (b"OrtApi", b"ORT_API", b"ONNX_T")
_LARGE_BYTES = 256 << 10
_HEADER_VERSION = re.compile(rb"#\s*define\s+ORT_API_VERSION\s+(\d{1,4})")
_TABLE = re.compile(rb"\bstruct\s+OrtApi\s*\{(.*?)\n\}", re.DOTALL)
_MEMBER = re.compile(rb"ORT_API2_STATUS\(|ORT_CLASS_RELEASE\(|ORT_API_T\(|ORT_API_CALL\s*\*")
_UPSTREAM_NOTICE = re.compile(rb"Copyright \(c\) Microsoft Corporation")


def mentions_ort(data: bytes) -> bool:
    return any(mark.search(data) for mark in _MARKS) or b"onnx" in data.lower()


def names_api(data: bytes) -> bool:
    folded = data.translate(_FOLDED, b"_")
    return any(word in folded for word in (b"ortapi", b"getapi", b"onnxruntimecapi"))


def may_hold_pins(data: bytes) -> bool:
    if b"\0" in data[:4]:
        data = data.replace(b"\0", b"")  # UTF-16 is refused by name, rather than passed over.
    folded = data.translate(_FOLDED, b"_")
    if any(word in folded for word in _TELLING):
        return True
    # A large file, such as a vocabulary, holds nearly any short word by chance.
    return (
        any(each in data for each in _PREFIXES) if len(data) > _LARGE_BYTES else mentions_ort(data)
    )


def is_minified(data: bytes) -> bool:
    return len(data) > _MINIFIED_BYTES and len(data) > _MINIFIED_LINE_BYTES * data.count(b"\n")


def states_version(data: bytes) -> bool:
    return any(pattern.search(data) for pattern in _VERSIONS)


def is_pin_file(data: bytes) -> bool:
    return _PIN_FILE.search(data) is not None


def is_upstream_header(path: str, data: bytes, history: History) -> bool:
    """A copy that lacks members of an earlier version has been trimmed, and is a binding."""
    has_notice = _UPSTREAM_NOTICE.search(data, 0, 1000) is not None
    table = _TABLE.search(data)
    if table is None:
        return has_notice
    version = _HEADER_VERSION.search(data)
    is_copied = has_notice or b"\\param[in]" in table[1]
    if version is None or not (is_copied or os.path.basename(path).lower() == MAIN_HEADER):
        return False
    # A copy from between two releases has only some of what its version came to have.
    older = [each.abi for each in history.releases if each.api_version < int(version[1])]
    least = (older[-1] if older else history.releases[0].abi).slot_count(MAIN_TABLE)
    return len(_MEMBER.findall(table[1])) >= least
