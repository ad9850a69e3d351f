"""Why a file does not load, from the file itself and from what the loader said."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ortgate.errors import CannotCheck
from ortgate.libraries.binaries import format_of, read_binaries
from ortgate.libraries.formats.model import LFS_POINTER, Binary
from ortgate.libraries.locate import is_library_name
from ortgate.libraries.machines import host_machine, machine, machine_name, nearest_slice
from ortgate.libraries.search_order import (
    is_passed_over,
    lies_in,
    search_variable,
    start_of,
)
from ortgate.libraries.versions import newest_symbol_version
from ortgate.report.model import Finding
from ortgate.report.rules import smoke as rules
from ortgate.runtime.child import ENTRY_POINT, LOAD_STEP
from ortgate.runtime.dlls import Dependency
from ortgate.runtime.run_result import RunResult

_FETCH_AGAIN = "download it again"
_NAME_THE_LIBRARY = "name the shared library"
_UNPACK = "give it the name of an archive, or unpack it"


class _Lookalike(NamedTuple):
    value: str
    description: str
    advice: str


_LOOKALIKES = {
    LFS_POINTER: _Lookalike(
        "lfs-pointer", "a Git LFS pointer", "run `git lfs install` and `git lfs pull`"
    ),
    b"!<arch>": _Lookalike(
        "ar", "a static or import library, which cannot be loaded", _NAME_THE_LIBRARY
    ),
    b"PK\x03\x04": _Lookalike("zip", "a zip archive", _UNPACK),
    b"\x1f\x8b": _Lookalike("gzip", "a gzip archive", _UNPACK),
    b"<": _Lookalike("html", "a web page, as a failed download leaves", _FETCH_AGAIN),
}
_MISSING_VERSION = re.compile(r"(.+?): version [`']([^']+)' not found")
_MISSING_FILE = re.compile(
    r"^(.+?): cannot open shared object file: No such"  # glibc
    r"|Error loading shared library (.+?): No such"  # musl
    r"|Library not loaded: '?([^'\n]+)"  # macOS
)
_WINDOWS_ERROR = re.compile(r"\[WinError (\d+)\]")
_WINDOWS_FIXES = {
    "127": "a dependency lacks a function; update Windows and the Visual C++ Redistributable",
    "1114": "its start-up code failed; install the newest Microsoft Visual C++ Redistributable",
}
_VERSION_FIXES = {
    "GLIBC": "use a build for an older glibc, or a newer system",
    "GLIBCXX": "install a newer libstdc++, or use a build made with an older compiler",
}
_VERSION_FIXES["CXXABI"] = _VERSION_FIXES["GLIBCXX"]
_DEPENDENCY_FIXES = (
    (r"libc\.musl|libc\.so$", "this build is for musl, as on Alpine; use one for glibc"),
    (r"libc\.so\.6|ld-linux", "this build is for glibc; use one for musl, or a glibc system"),
    (r"(lib)?(cu(da|blas|dnn|fft|rand)|nv)", "install that CUDA or cuDNN, or use a CPU build"),
    (r"vcruntime|msvcp|vcomp|concrt", "install the Microsoft Visual C++ Redistributable"),
)


def not_a_library(path: str) -> Finding | None:
    """Recognise, from its first bytes, a file that is no binary at all."""
    start = start_of(path)
    if format_of(start):
        return None
    return _not_a_library_finding(*_what_it_is(path, start))


def _not_a_library_finding(value: str, description: str, advice: str) -> Finding:
    return rules.NOT_A_LIBRARY.finding(
        LOAD_STEP, f"this is {description}", value=value, help=advice
    )


def _what_it_is(path: str, start: bytes) -> _Lookalike:
    if not os.path.exists(path):
        description = f"a dangling link to {os.readlink(path)}"
        return _Lookalike("dangling-link", description, "restore that file, or link to another")
    if not os.path.isfile(path):
        return _Lookalike("special-file", "not a regular file", _NAME_THE_LIBRARY)
    if not os.access(path, os.R_OK):
        return _Lookalike("unreadable", "a file that you may not read", "correct its permissions")
    if not start:
        return _Lookalike("empty", "an empty file", _FETCH_AGAIN)
    for magic, lookalike in _LOOKALIKES.items():
        if start.lstrip().startswith(magic):
            return lookalike
    if is_library_name(target := os.fsdecode(start.strip())):
        advice = f"name {target}, or make the link again"
        return _Lookalike("link-as-text", "a symbolic link that was saved as text", advice)
    return _Lookalike("unknown-format", "not an ELF, PE or Mach-O file", _NAME_THE_LIBRARY)


def with_causes(path: str, result: RunResult, dlls: Sequence[Dependency]) -> list[Finding]:
    """The run's findings, with a cause in place of its symptoms. `dlls` are the missing ones."""
    if result.version is None and (lookalike := not_a_library(path)):
        return [lookalike]
    cause = explain(path, result) if result.has_failed_to_run else None
    findings = [cause] if cause else list(result.findings)
    if dlls and (cause is None or cause.rule == rules.LOAD_FAILED.id):
        findings = [_missing_dlls(path, dlls), *result.findings]
    if result.served and result.made_stack_executable:
        findings.append(_executable_stack(is_refused=False))
    return findings


def _slices(path: str) -> list[Binary]:
    try:
        return read_binaries(path)
    except CannotCheck:
        return []


def explain(path: str, result: RunResult) -> Finding | None:
    """Name the cause of a failure, where it lies in the file or in what the file needs."""
    if not (slices := _slices(path)):
        damaged = _not_a_library_finding("damaged", "a damaged or truncated binary", _FETCH_AGAIN)
        return None if result.version else damaged
    binary = nearest_slice(slices, host_machine())
    if binary.is_truncated:
        return _not_a_library_finding(
            "truncated",
            f"a truncated {binary.format} file: it ends at byte {os.path.getsize(path)}, "
            "before its own contents do",
            _FETCH_AGAIN,
        )
    if result.lacks_entry_point:
        return _no_entry_point(binary)
    if result.load_error is None:
        return None
    if binary.system != host_machine()[0] or is_passed_over(path):
        return _wrong_platform(binary, slices)
    if binary.kind != "library":
        kind = "a program" if binary.kind == "program" else "an object file"
        return _not_a_library_finding(binary.kind, kind, _NAME_THE_LIBRARY)
    return _refused(path, binary, result.load_error)


def _wrong_platform(binary: Binary, slices: list[Binary]) -> Finding:
    built_for = " and ".join(machine_name(*machine(binary)) for binary in slices)
    here = machine_name(*host_machine())
    what = {"ELF": "an ELF", "PE": "a PE (DLL)", "Mach-O": "a Mach-O"}[binary.format]
    return rules.WRONG_PLATFORM.finding(
        LOAD_STEP,
        f"this is {what} {binary.kind} for {built_for}, but this process runs {here}",
        help="use the build for this system and architecture",
        value="-".join(host_machine()),
        pinned="-".join(host_machine()),
        actual="-".join(machine(binary)),
    )


def _no_entry_point(binary: Binary) -> Finding:
    if any(name.startswith("PyInit_") for name in binary.exports):
        fact = "it is a Python extension"
        fix = "name libonnxruntime or onnxruntime.dll, which the wheel has from 1.19"
    else:
        sample = ", ".join(sorted(binary.exports)[:3]) or "no functions"
        fact = f"it exports {sample}{', ...' * (len(binary.exports) > 3)}"
        fix = "name ONNX Runtime itself"
    return rules.NO_ENTRY_POINT.finding(
        ENTRY_POINT,
        f"the library loads, but has no {ENTRY_POINT}: {fact}",
        value=ENTRY_POINT,
        help=fix,
    )


def _refused(path: str, binary: Binary, error: str) -> Finding:
    if match := _MISSING_VERSION.match(error):
        return _missing_version(binary, match[1], match[2])
    if "executable stack" in error:
        return _executable_stack(is_refused=True)
    if match := _MISSING_FILE.search(error):
        first = next(filter(None, match.groups()))
        others = (name for name in _all_missing(path) if name != first)
        return _missing_dependency(
            path, first, notes=[f"it also needs {other}" for other in others]
        )
    code = match[1] if (match := _WINDOWS_ERROR.match(error)) else "refused"
    return rules.LOAD_FAILED.finding(
        LOAD_STEP, f"the loader refused it: {error}", value=code, help=_WINDOWS_FIXES.get(code)
    )


def _all_missing(path: str) -> list[str]:
    """The loader names only the first."""
    from ortgate.libraries.host_loading import HostLoader

    loader = HostLoader()
    return loader.missing(file) if (file := loader.file(path)) else []


def _executable_stack(is_refused: bool) -> Finding:
    verdict = "this system refuses" if is_refused else "glibc 2.41 and later, and SELinux, refuse"
    return rules.EXECUTABLE_STACK.finding(
        LOAD_STEP,
        f"the library demands an executable stack, which {verdict}",
        value="PT_GNU_STACK" if is_refused else None,
        help="run `patchelf --clear-execstack` on it, or link it with `-z noexecstack`",
        severity="error" if is_refused else "warning",
    )


def _missing_version(binary: Binary, provider: str, named: str) -> Finding:
    family = named.rpartition("_")[0]
    wanted = binary.needed_versions.get(os.path.basename(provider), ())
    needed = _newest([named, *wanted], family) or named
    defined = _newest(
        (version for binary in _slices(provider) for version in binary.defined_versions), family
    )
    has = f"stops at {defined}" if defined else "lacks it"
    fix = _VERSION_FIXES.get(family, f"install the {os.path.basename(provider)} it was built with")
    return rules.SYSTEM_TOO_OLD.finding(
        needed,
        f"the library needs {needed}, but {provider} {has}",
        help=fix,
        pinned=needed,
        actual=defined,
    )


def _newest(versions: Iterable[str], family: str) -> str | None:
    number = newest_symbol_version(versions, family)
    return number and f"{family}_{number}"


def _missing_dlls(path: str, missing: Sequence[Dependency]) -> Finding:
    first, *others = missing
    notes = [f"it also needs {other.name}{_through(other.through)}" for other in others]
    if first.is_beside_python:
        notes.append(f"Python has its own copy in {sys.base_prefix}, but other programs do not")
    return _missing_dependency(path, first.name, first.through, notes)


def _through(importers: Sequence[str]) -> str:
    return f" (through {', then '.join(importers)})" if importers else ""


def _missing_dependency(
    path: str, needed: str, importers: Sequence[str] = (), notes: Sequence[str] = ()
) -> Finding:
    name, folder = os.path.basename(needed), os.path.dirname(path)
    fixes = (fix for pattern, fix in _DEPENDENCY_FIXES if re.match(pattern, name, re.IGNORECASE))
    fix = next(fixes, f"install it, or add its folder to {search_variable()}")
    if lies_in([folder], name):
        fix = f"it lies beside the library, so add {folder} to {search_variable()}"
        if sys.platform == "win32":
            fix += ", or if your program lies there too, name it with --consumer"
    return rules.MISSING_DEPENDENCY.finding(
        name,
        f"the library needs {needed}{_through(importers)}, which the loader cannot find",
        value=name,
        help=fix,
        notes=notes,
    )
