"""Several copies of ONNX Runtime in one application."""

from collections.abc import Iterable, Iterator, Sequence

from ortgate.libraries.folder_platforms import android_abi
from ortgate.libraries.shipped import Shipped, grouped
from ortgate.libraries.versions import numbers_of
from ortgate.place import Place
from ortgate.report.model import Finding, Severity
from ortgate.report.rules import audit as rules

_MERGED_PACKAGES = (".aar", ".whl", ".jar")
"""The build or the installer puts the content of all such packages into one tree."""


def check_copies(
    copies: Sequence[Shipped], processes: Iterable[Sequence[Shipped]]
) -> Iterator[Finding]:
    """`processes` are the copies that each program or extension would load.

    A target gets one finding, of the gravest kind that holds.
    """
    together = list(processes)
    settled = []
    for own in grouped(copies, lambda copy: copy.target + "-musl" * copy.is_for_musl).values():
        loaded = [[copy for copy in process if copy in own] for process in together]
        findings = [*_collisions(own), *_in_one_process(loaded), *_differences(own)]
        if findings:
            gravest = min(findings, key=lambda finding: finding.severity != "error")
            yield gravest._replace(targets=(own[0].target,))
        else:
            settled += own
    yield from _between_targets(settled)


def _listed(copies: Iterable[Shipped]) -> list[str]:
    return [f"{copy.version or 'an unknown version'}: {copy.path}" for copy in copies]


def _versions(copies: Iterable[Shipped]) -> list[str]:
    return sorted({copy.version for copy in copies if copy.version}, key=numbers_of)


def _installed_as(copy: Shipped) -> str:
    if abi := android_abi(copy.spot):
        return f"{abi}/{copy.name}"
    is_merged = copy.spot.package_suffix in _MERGED_PACKAGES
    return copy.spot.below_root if is_merged else copy.spot.location


def _collisions(copies: Sequence[Shipped]) -> Iterator[Finding]:
    for name, same in grouped(copies, _installed_as).items():
        packed = [copy for copy in same if copy.spot.package_suffix in _MERGED_PACKAGES]
        severity: Severity
        if len(_versions(same)) > 1 or len({copy.checksum for copy in packed}) > 1:
            severity = "error"
        # Gradle refuses two AARs with one file, even if it is the same file.
        elif sum(copy.spot.package_suffix == ".aar" for copy in same) > 1:
            severity = "warning"
        else:
            continue
        yield rules.COPIES_COLLIDE.finding(
            same[0].name,
            f"{len(same)} copies would be installed as {name}, and only one can be",
            Place(same[-1].path),
            severity=severity,
            value=", ".join(_versions(same)) or name,
            notes=_listed(same),
        )


def _in_one_process(processes: Iterable[Sequence[Shipped]]) -> Iterator[Finding]:
    for loaded in processes:
        # ld.so and Windows take a library that is already loaded for any other of its name.
        by_name = grouped(loaded, _loaded_as)
        for name, same in by_name.items():
            if len(versions := _versions(same)) > 1:
                yield rules.COPIES_COLLIDE.finding(
                    same[0].name,
                    f"one process asks for {len(same)} copies as {name}, and all its parts get "
                    "the one that is loaded first",
                    Place(same[-1].path),
                    value=", ".join(versions),
                    notes=_listed(same),
                )
        if len(by_name) > 1:
            yield rules.TWO_RUNTIMES.finding(
                loaded[-1].name,
                f"{len(by_name)} copies of ONNX Runtime would be loaded into one process",
                Place(loaded[-1].path),
                value=", ".join(_versions(loaded)),
                notes=_listed(loaded),
            )


def _loaded_as(copy: Shipped) -> str:
    if not copy.is_shared_runtime:
        return copy.spot.location
    return copy.name.lower() if copy.binary.format == "PE" else copy.binary.soname or copy.name


def _differences(copies: Sequence[Shipped]) -> Iterator[Finding]:
    if len(versions := _versions(copies)) > 1:
        yield rules.COPIES_DIFFER.finding(
            copies[-1].name,
            f"the copies for {copies[0].target} have different versions: {', '.join(versions)}",
            Place(copies[-1].path),
            value=", ".join(versions),
            notes=_listed(copies),
            help="ship one release for each target",
        )
    shared = (copy for copy in copies if copy.is_shared_runtime)
    for name, same in grouped(shared, lambda copy: copy.name).items():
        if len({copy.checksum for copy in same}) > 1:
            yield rules.COPIES_DIFFER.finding(
                name,
                f"the files named {name} for {same[0].target} are different builds",
                Place(same[-1].path),
                notes=_listed(same),
                help="ship one build for each target",
            )


def _between_targets(copies: Sequence[Shipped]) -> Iterator[Finding]:
    if len(versions := _versions(copies)) < 2:
        return
    by_version = grouped(copies, lambda copy: copy.version)
    oldest = by_version[versions[0]][0]
    yield rules.TARGETS_DIFFER.finding(
        oldest.name,
        f"the targets ship different versions: {', '.join(versions)}",
        Place(oldest.path),
        value=", ".join(versions),
        notes=[
            f"{version}: {', '.join(sorted({copy.target for copy in by_version[version]}))}"
            for version in versions
        ],
    )
