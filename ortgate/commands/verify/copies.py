"""Comparing the copies of upstream's header that a search met with the records."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from ortgate.abi import cache
from ortgate.abi.header_files import INCLUDE, HeaderFiles, find_headers
from ortgate.abi.index import Index
from ortgate.abi.record import MAIN_HEADER
from ortgate.bindings.sniffing import declares_table
from ortgate.errors import CannotCheck
from ortgate.files import is_within
from ortgate.project import Project
from ortgate.report.model import Finding

# Upstream's main branch had these headers shortly before a release. Only their bytes tell them from
# that release's header with a member deleted.
_LAST_DRAFTS = (
    *("bd288a0459a8", "13fde5fb3f60", "4209637b9193", "ca1d69d4e285"),
    *("1ee37df406bd", "45d912c919b9", "8225d64a8a24", "5b95c103f13e"),
    *("a0b65ca28abd", "4c2de1be408d", "ce2a3401629e", "259e843a76d4"),
)


class HeaderCopy(NamedTuple):
    path: str
    state: Literal["released", "unreleased", "altered", "uncompared"]
    remark: str
    findings: Sequence[Finding] = ()


def compare_copies(
    project: Project, paths: Sequence[str], given: Sequence[str]
) -> Iterator[HeaderCopy]:
    """A header is compared with the files that it includes. Those `given` were compared before."""
    tops = [os.path.realpath(path) for path in given]
    headers: dict[str, HeaderFiles] = {}
    for path in paths:
        if not any(is_within(os.path.realpath(path), top) for top in tops):
            try:
                headers |= {os.path.normpath(header.label): header for header in find_headers(path)}
            except CannotCheck as error:
                yield _uncompared(path, error)
    included = {
        os.path.normpath(path)
        for header in headers.values()
        for path in header.paths.values()
        if path != header.label
    }
    for path, header in headers.items():
        if path in included:
            continue
        if release := _release_with(header.files, project.index):
            yield HeaderCopy(path, "released", f"it is that of {release}")
            continue
        try:
            yield _compared(project, path, header)
        except CannotCheck as error:
            yield _uncompared(path, error)


def _uncompared(path: str, error: CannotCheck) -> HeaderCopy:
    return HeaderCopy(path, "uncompared", f"it was not compared: {error}")


def _digest(data: bytes) -> str:
    return cache.digest(data.replace(b"\r\n", b"\n"))


def _release_with(files: Mapping[str, bytes], index: Index) -> str | None:
    """The release whose files have these hashes. Such a copy need not be parsed."""
    # An example in upstream's comments includes its C++ headers, which are in no record.
    recorded = [files[name] for name in files.keys() & _recorded_files(index)]
    digests = set(map(_digest, recorded))
    entries = index.releases.items()
    return next((name for name, entry in entries if digests <= {*entry.files.values()}), None)


def _recorded_files(index: Index) -> set[str]:
    return {name for entry in index.releases.values() for name in entry.files}


def _compared(project: Project, path: str, header: HeaderFiles) -> HeaderCopy:
    from ortgate.abi.header_lines import HeaderLines
    from ortgate.checks.vendored import alterations, findings_of
    from ortgate.targets import host

    if not declares_table(header.files[MAIN_HEADER]):
        raise CannotCheck(f"{MAIN_HEADER} is not beside it")
    # A project often copies the main header alone. What it lacks is taken to be empty.
    included = INCLUDE.finditer(b"\n".join(header.files.values()))
    named = {os.fsdecode(match[3]) for match in included}
    absent = (named & _recorded_files(project.index)) - header.files.keys()
    whole = header._replace(files=header.files | dict.fromkeys(sorted(absent), b""))
    [copy] = project.measured([whole], host())
    is_draft = _digest(header.files[MAIN_HEADER]).startswith(_LAST_DRAFTS)
    found = alterations(copy, project.recorded(host()), absent, is_draft)
    if found.changes:
        findings = findings_of(found, HeaderLines(header, copy.abi.record).place, path)
        return HeaderCopy(path, "altered", f"it differs from that of {found.nearest}", [*findings])
    if found.is_released:
        return HeaderCopy(path, "released", f"it declares what that of {found.nearest} does")
    remark = (
        f"it is of no recorded release, so only what the releases around API {copy.api_version} "
        "agree on was compared"
    )
    return HeaderCopy(path, "unreleased", remark)
