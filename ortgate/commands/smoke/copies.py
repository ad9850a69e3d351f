"""`ortgate smoke`: the copies of the library that were found, and not run."""

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ortgate.abi.index import Index
from ortgate.checks.audit.requests import Request, check_requests
from ortgate.libraries.host_loading import HostLoader
from ortgate.libraries.locate import LibraryCopy
from ortgate.place import Place
from ortgate.report.model import Finding, Report
from ortgate.report.rules import audit as rules

if TYPE_CHECKING:
    from ortgate.libraries.shipped import Shipped


def check_copies(
    copies: Sequence[LibraryCopy],
    packed: "Sequence[Shipped]",
    version: str | None,
    index: Index,
    requests: Sequence[Request],
) -> Report:
    """The first of `copies` ran, as `version`. `packed` are a package's for other platforms."""
    loader = HostLoader()
    files = {copy: loader.file(copy.path) for copy in copies[1:]}
    others = {copy: file for copy, file in files.items() if not copy.is_foreign}
    listed = [
        {"path": copy.path, "version": file and file.version, "found_because": copy.reason}
        for copy, file in others.items()
    ]
    foreign = [_foreign(copy.path, file) for copy, file in files.items() if copy.is_foreign]
    foreign += (_foreign(file.path, file) for file in packed)
    too_old = list(_too_old(others, index, requests))
    reported = {release for finding in too_old for release in finding.releases}
    if version is None and listed and (chosen := loader.file(copies[0].path)):
        version = chosen.version
    differing = [copy for copy in listed if copy["version"] not in (None, version, *reported)]
    return Report(
        "smoke",
        [*_dangling_links(list(others)), *too_old, *_differing(version, differing)],
        {},
        list(_sentences(listed, foreign)),
        {"other_copies": listed, "other_platforms": foreign},
        verbose_summary=[f"Not run: {copy['path']}." for copy in foreign],
    )


def _foreign(path: str, file: "Shipped | None") -> dict[str, Any]:
    return {"path": path, "target": file and file.target, "version": file and file.version}


def _too_old(
    others: "dict[LibraryCopy, Shipped | None]", index: Index, requests: Sequence[Request]
) -> Iterator[Finding]:
    """A copy that is too old is an error if a build or a program would load it."""
    for copy, file in others.items():
        if file and requests and copy.is_in_use and not file.version:
            message = f"{file.name} does not tell its release, so the API version was not compared"
            yield rules.VERSION_UNKNOWN.finding(
                file.name, message, Place(copy.path), severity="warning"
            )
        for finding in check_requests(index, [file] if file else [], requests):
            yield finding._replace(
                severity=finding.severity if copy.is_in_use else "warning",
                notes=(f"this is not the copy that ran; {copy.reason}",),
                help="upgrade or remove this copy, or name the library that your program loads",
            )


def _dangling_links(others: Sequence[LibraryCopy]) -> Iterator[Finding]:
    for path in (copy.path for copy in others if not os.path.exists(copy.path)):
        message = "this link dangles, so loading the library by this name fails"
        yield rules.NOT_A_LIBRARY.finding(
            "copies", message, Place(path), severity="warning", help="make the link again"
        )


def _differing(version: str | None, differing: list[dict[str, Any]]) -> Iterator[Finding]:
    if version and differing:
        listed = ", and ".join(f"{copy['path']} is {copy['version']}" for copy in differing)
        yield rules.COPIES_DIFFER.finding(
            "copies",
            f"this copy is {version}, but {listed}; a program that searches in another order "
            "gets another release",
            help="remove the copy that you do not want, or load the library by its full path",
        )


def _sentences(listed: list[dict[str, Any]], foreign: list[dict[str, Any]]) -> Iterator[str]:
    for copy in listed:
        version = copy["version"] or "version unknown"
        yield f"Other copy: {copy['path']} ({version}; {copy['found_because']})."
    if foreign:
        names = (
            f"{os.path.basename(copy['path'])} ({copy['target'] or 'unreadable'})"
            for copy in foreign
        )
        yield f"For other platforms, so left to `ortgate audit`: {', '.join(dict.fromkeys(names))}."
