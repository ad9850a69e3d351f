"""All the checks of an application, with one finding for each cause."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ortgate.checks.audit import files as file_checks
from ortgate.checks.audit.consumers import Link, find_links
from ortgate.checks.audit.copies import check_copies
from ortgate.checks.audit.needs import gaps_with_platform
from ortgate.checks.audit.packing import check_abis, check_delivery, check_dependencies
from ortgate.checks.audit.providers import check_provider
from ortgate.libraries.folder_platforms import android_abi
from ortgate.libraries.loading import Loader
from ortgate.libraries.platform_offers import Platforms
from ortgate.libraries.shipped import INSIDE, Application, Shipped, Unusable, grouped
from ortgate.report.model import Finding, Severity
from ortgate.report.rules import audit as rules

_MAX_LISTED = 10


class Audit(NamedTuple):
    findings: list[Finding]
    links: list[Link]


def check_application(application: Application) -> Audit:
    loader, platforms = Loader(application), Platforms(application)
    links = find_links(application, loader)
    consumers = {link.consumer.key for link in links}
    # The files that hold, extend or link ONNX Runtime.
    related = [
        file
        for file in application.files
        if file.runtime or file.provider or file.key in consumers or file.binary.imports_entry_point
    ]
    misplaced = {
        location: finding
        for location, slices in grouped(related, lambda file: file.spot.location).items()
        if (finding := _misplacement(slices, platforms, loader))
    }
    # What else is wrong with a file in the wrong place, or with its consumers, follows from that.
    placed = [file for file in related if file.spot.location not in misplaced]
    faulty = [link for link in links if link.fault and not _involves(link, misplaced)]
    findings = [*_unusable(application, related, loader), *misplaced.values()]
    findings += (
        link.fault._replace(targets=(link.consumer.target,)) for link in faulty if link.fault
    )
    for file in placed:
        own = [
            *file_checks.check_stack(file),
            *file_checks.check_signature(file),
            *file_checks.check_bundle(file, platforms),
            *gaps_with_platform(file, platforms, loader),
            *check_provider(file, application.files, loader),
            *check_dependencies(file, application.files, loader),
        ]
        findings += (finding._replace(targets=(file.target,)) for finding in own)
    findings += check_abis(application, links)
    findings += _alignment(application, placed, misplaced, loader)
    # A copy that its consumer refuses is the odd one out, which needs no second finding.
    refused = {link.copy.key for link in faulty if link.copy and _is_refusal(link)}
    copies = [file for file in placed if file.runtime and file.key not in refused]
    findings += check_copies(copies, _processes(copies, links, loader))
    if application.models:
        from ortgate.checks.audit.models import check_models

        findings += check_models(application.models, [file for file in placed if file.runtime])
    return Audit(_once_for_each_cause(findings), links)


def _misplacement(slices: list[Shipped], platforms: Platforms, loader: Loader) -> Finding | None:
    file = slices[0]
    gaps = gaps_with_platform(file, platforms, loader)
    return (
        next((gap for gap in gaps if gap.rule == rules.WRONG_PLATFORM.id), None)
        or file_checks.check_platform(slices)
        or check_delivery(file)
    )


def _involves(link: Link, misplaced: dict[str, Finding]) -> bool:
    return any(file and file.spot.location in misplaced for file in (link.consumer, link.copy))


def _is_refusal(link: Link) -> bool:
    """The consumer asks for another name or release than its copy has."""
    return link.fault is not None and link.fault.pinned is not None


def _unusable(
    application: Application, related: list[Shipped], loader: Loader
) -> Iterator[Finding]:
    if not application.unusable:
        return
    asked = (loader.look_up(file, name).found for file in related for name in file.binary.needed)
    needed = {found for found in asked if isinstance(found, Unusable)}
    yield from (file_checks.check_unusable(file, file in needed) for file in application.unusable)


def _alignment(
    application: Application, related: list[Shipped], misplaced: dict[str, Finding], loader: Loader
) -> Iterator[Finding]:
    """A misaligned library that has nothing to do with ONNX Runtime gets only a warning."""
    android = [file for file in related if file.binary.system == "android"]
    needed = {dependency.key for file in android for dependency in loader.dependencies_of(file)}
    for file in application.files if android else ():
        if file.key in needed or (android_abi(file.spot) and file.spot.location not in misplaced):
            severity: Severity = "error" if file.key in needed else "warning"
            for finding in file_checks.check_page_alignment(file, severity):
                yield finding._replace(targets=(file.target,))


def _processes(
    copies: list[Shipped], links: list[Link], loader: Loader
) -> Iterator[Sequence[Shipped]]:
    """The copies that come into each process. An Android app is one process."""
    loadable = [copy for copy in copies if copy.is_loadable]
    yield [copy for copy in loadable if android_abi(copy.spot)]
    if len(loadable) < 2:
        return
    users = [*(link.consumer for link in links), *loadable]
    tops = {top.key: top for file in users for top in (file, *loader.loaders_of(file))}
    for top in tops.values():
        yield [loaded for loaded in loader.dependencies_of(top) if loaded.runtime]


def _once_for_each_cause(findings: list[Finding]) -> list[Finding]:
    """The same fault in several files of a package, or of a folder, has one cause."""
    same: dict[object, list[Finding]] = {}
    for finding in findings:
        package = finding.place.path.rpartition(INSIDE)[0] if finding.place else ""
        # One step of the build places all the libraries of an APK.
        subject = None if finding.value == file_checks.IN_THE_ZIP else finding.subject
        cause = finding.rule_names, subject, finding.value, finding.actual, finding.help
        same.setdefault((cause, finding.severity, package), []).append(finding)
    return [_merged(*group) for group in same.values()]


def _merged(first: Finding, *others: Finding) -> Finding:
    places = list(dict.fromkeys(other.where for other in others if other.where != first.where))
    notes = [f"also {place}" for place in places[:_MAX_LISTED]]
    if len(places) > _MAX_LISTED:
        notes.append(f"and {len(places) - _MAX_LISTED} more")
    targets = (target for finding in (first, *others) for target in finding.targets)
    return first._replace(
        occurrences=first.occurrences + len(others),
        targets=tuple(dict.fromkeys(targets)),
        notes=(*first.notes, *notes),
    )
