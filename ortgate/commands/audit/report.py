"""`ortgate audit`: the report, from an application's facts and the checks' findings."""

from collections.abc import Iterator, Sequence
from typing import Any

from ortgate.abi.index import Index
from ortgate.checks.audit.application import Audit
from ortgate.checks.audit.consumers import Link
from ortgate.checks.audit.requests import Request, check_requests
from ortgate.libraries.providers import system_needs
from ortgate.libraries.shipped import Application, Shipped, grouped
from ortgate.libraries.versions import api_version_of
from ortgate.place import Place
from ortgate.report.model import Finding, Report
from ortgate.report.rules import audit as rules
from ortgate.report.wording import count

_MAX_NAMED = 10


def build_report(
    paths: Sequence[str],
    application: Application,
    audit: Audit,
    requests: Sequence[Request],
    index: Index,
) -> Report:
    copies = [file for file in application.files if file.runtime]
    providers = [file for file in application.files if file.provider]
    unknown = [copy for copy in copies if not copy.version]
    unversioned = [file for file in providers if file.provider and file.provider.hides_its_release]
    findings = [
        *audit.findings,
        *check_requests(index, copies, requests),
        *map(_unknown_version, unknown),
    ]
    admitted = _admitted(application, audit.links, requests, unversioned)
    checked = {
        "files": application.file_count,
        "binaries": len(application.files),
        "libraries": len(copies),
        "providers": len(providers),
        "consumers": len(audit.links),
        "targets": sorted({copy.target for copy in copies}),
        "unchecked": len(application.unusable) + len(unknown) + sum(map(len, admitted.values())),
    }
    details = {
        "libraries": [_library(copy) for copy in copies],
        "providers": [_provider(file) for file in providers],
        "consumers": [_consumer(link) for link in audit.links],
        "unread": [{"path": file.path, "reason": file.problem} for file in application.unusable],
    }
    shortfall = None
    if not copies:
        shortfall = _nothing_found(paths, application, audit.links)
    elif unknown and requests:
        shortfall = (
            f"{unknown[0].path} does not tell its release, so the API version was not compared; "
            "run `ortgate smoke` on it"
        )
    if shortfall:
        shortfall += "".join(
            f". Not read: {file.path}, which {file.problem}; {file.remedy}"
            for file in application.unusable
        )
    return Report(
        "audit",
        findings,
        checked,
        list(_summary(application, copies, len(providers), audit.links, admitted, requests)),
        details,
        shortfall=shortfall,
        verbose_summary=[
            f"{link.consumer.path} gets its copy through {link.reason}."
            for link in audit.links
            if link.reason
        ],
    )


def _admitted(
    application: Application,
    links: Sequence[Link],
    requests: Sequence[Request],
    unversioned: Sequence[Shipped],
) -> dict[str, list[str]]:
    """The names of the files of which something was not compared, by the words for that."""
    unread = [spot.name for spot in application.unread_versions]
    if application.models:
        from ortgate.checks.audit.models import releases_for_models

        if not releases_for_models([file for file in application.files if file.runtime]):
            unread += (model.spot.name for model in application.models)
    return {
        "as the file does not tell it: the release of": [file.name for file in unversioned],
        "as it could not be read from the code: the API version requested by": [
            link.consumer.name
            for link in links
            if link.consumer.calls_entry_point
            and (None in link.consumer.api_versions or not link.consumer.api_versions)
        ],
        "as no version is stated: any API version above that of the pins of": [
            request.source for request in requests if not request.is_stated
        ],
        "as the format or the release's limits are not known: the versions of": unread,
    }


def _unknown_version(copy: Shipped) -> Finding:
    message = f"{copy.name} holds ONNX Runtime, but its bytes do not tell which release"
    return rules.VERSION_UNKNOWN.finding(copy.name, message, Place(copy.path))


def _file(file: Shipped) -> dict[str, Any]:
    return {"path": file.path, "target": file.target, "needs": system_needs(file.binary)}


def _library(copy: Shipped) -> dict[str, Any]:
    is_archive = copy.binary.kind in ("static library", "object file")
    return {
        **_file(copy),
        "version": copy.version,
        "api_versions": [1, api_version_of(copy.version)] if copy.version else None,
        "kind": "shared" if copy.is_shared_runtime else "static" if is_archive else "embedded",
        "soname": copy.binary.soname if copy.is_shared_runtime else None,
    }


def _provider(file: Shipped) -> dict[str, Any]:
    return {**_file(file), **(file.provider._asdict() if file.provider else {})}


def _consumer(link: Link) -> dict[str, Any]:
    copy = link.reached
    return {
        **_file(link.consumer),
        "asks_for": link.name,
        "api_versions": sorted(filter(None, link.consumer.api_versions)),
        "library": copy.path if copy else None,
        "version": copy.version if copy else None,
        "through": link.reason,
    }


def _nothing_found(paths: Sequence[str], application: Application, links: list[Link]) -> str:
    found = f"no copy of ONNX Runtime is in {', '.join(paths)}"
    if links:
        name = links[0].consumer.name
        return f"{found}, though {name} links it; also name the package that brings it"
    files = count(application.file_count, "file")
    return f"{found} ({files}, {len(application.files)} built); name what ships the library"


def _summary(
    application: Application,
    copies: Sequence[Shipped],
    providers: int,
    links: Sequence[Link],
    admitted: dict[str, list[str]],
    requests: Sequence[Request],
) -> Iterator[str]:
    yield (
        f"Checked {count(len(copies), 'copy', 'copies')} of ONNX Runtime, "
        f"{count(providers, 'provider file')} and {count(len(links), 'consumer')}, among "
        f"{count(application.file_count, 'file')}. Nothing was loaded."
    )
    for version, same in grouped(copies, lambda copy: copy.version or "unknown").items():
        yield f"Release {version}: {', '.join(sorted({copy.target for copy in same}))}."
    versions = [
        version for request in requests if request.is_stated for version in request.versions
    ]
    versions += (version for link in links for version in link.consumer.api_versions if version)
    if versions:
        yield f"The highest API version requested is {max(versions)}."
    for words, names in admitted.items():
        if distinct := list(dict.fromkeys(names)):
            more = f" and {len(distinct) - _MAX_NAMED} more" * (len(distinct) > _MAX_NAMED)
            yield f"Not checked, {words} {', '.join(distinct[:_MAX_NAMED])}{more}."
