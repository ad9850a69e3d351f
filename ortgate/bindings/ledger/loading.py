"""What follows from how a binding loads the library: its systems, and its FFI's default result."""

import re
from collections.abc import Iterator

from ortgate.bindings import comments
from ortgate.bindings.flow.events import EntryCalled, EntryTyped
from ortgate.bindings.flow.values import NamedEntry
from ortgate.bindings.ledger.build_facts import BuildFacts, Events
from ortgate.bindings.nodes import RESULT_SETTERS
from ortgate.bindings.pins import UNKNOWN_TYPE, UNSTATED, SignaturePin

_UNIX_LIBRARY = rb"""onnxruntime[\w.{}$%]*\.(?:so|dylib)[\w.{}$%\\]*["'`]"""
# A DLL, or a bare name, to which the loader adds the system's suffix.
_ANY_LIBRARY = rb"""(?i)\bdll["'`]|["'`/](?:lib)?onnxruntime\.?["'`]"""
_WINDOWS = rb"""(?i)windows|win32|win64|mswin|mingw|["']nt["']"""


def loads_only_unix(events: Events) -> bool:
    return _is_in_code(_UNIX_LIBRARY, events) and not _is_in_code(_ANY_LIBRARY, events)


def knows_windows(events: Events) -> bool:
    return _is_in_code(_WINDOWS, events)


def _is_in_code(pattern: bytes, events: Events) -> bool:
    files = events.flow.program.files
    found = ((file, match) for file in files for match in re.finditer(pattern, file.source.written))
    in_code = (not comments.is_comment(file, match.start()) for file, match in found)
    return events.once(pattern, lambda: any(in_code))


def default_result(call: EntryCalled, facts: BuildFacts) -> Iterator[SignaturePin]:
    """`lib.OrtGetApiBase()` with no `restype` returns the FFI's default, which in ctypes is int."""
    files = facts.events.flow.program.files
    defaults = {module.default_result for module in files if module.default_result}
    if defaults and UNSTATED not in defaults and isinstance(call.entry, NamedEntry):
        # Another file may load the library, or set the result.
        facts.wanted.update(RESULT_SETTERS, files[call.site.module].imports)
        known = () if _may_be_set(call.entry.name, facts.events) else defaults - {UNKNOWN_TYPE}
        result = min(known, default=UNKNOWN_TYPE)
        yield SignaturePin("", call.entry.name, result, None, call.site.place, use="default")


def _may_be_set(export: str, events: Events) -> bool:
    """`function.restype = ...`, where it was not followed which function that is."""
    sites = (typed.site for typed in events.of(EntryTyped) if typed.signature.result)
    followed = {(module, module.source.line_of(at)) for module, at in sites}
    return any(
        name == export or not (name or (module, module.source.line_of(at)) in followed)
        for module in events.flow.program.files
        for at, name in module.result_setters.items()
    )
