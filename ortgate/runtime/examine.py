"""Reading the library's file and its consumers, to add what running it cannot show."""

from collections.abc import Sequence

from ortgate.binaries import Binary
from ortgate.errors import CannotCheck
from ortgate.report.model import Finding
from ortgate.runtime import diagnose
from ortgate.runtime.inspection import Reading, host_machine, inspect, nearest_slice
from ortgate.runtime.linking import check_consumer, check_soname_link
from ortgate.runtime.observation import Observation


def examine(
    path: str, seen: Observation, consumers: Sequence[str], readings: dict[str, Reading]
) -> tuple[list[Finding], int]:
    """Return the run's findings, with causes in place of symptoms, and the consumers compared.

    `readings` are the files that were read during the run, if any were.
    """
    if seen.version is None and (lookalike := diagnose.not_a_library(path)):
        return [lookalike], 0
    if not (seen.has_failed_to_run or readings):
        return [*seen.findings, diagnose.executable_stack(is_refused=False)], 0
    wanted = [path, *diagnose.lacking_provider(seen.load_error)]
    if unread := [file for file in wanted if file not in readings]:
        readings = readings | inspect(unread)
    cause = diagnose.explain(path, seen, readings) if seen.has_failed_to_run else None
    findings = [cause] if cause else list(seen.findings)
    slices = readings[path]
    if isinstance(slices, str) or any(each.is_truncated for each in slices):
        if consumers and not seen.has_failed_to_run:
            raise CannotCheck(f"{path} runs, but is too damaged to compare with a consumer")
        return findings, 0
    library = nearest_slice(slices, host_machine())
    if seen.served and (seen.made_stack_executable or library.wants_executable_stack):
        findings.append(diagnose.executable_stack(is_refused=False))
    findings += _link_findings(path, library, {file: readings[file] for file in consumers}, seen)
    return findings, len(set(consumers))


def _link_findings(
    path: str, library: Binary, consumers: dict[str, Reading], seen: Observation
) -> list[Finding]:
    findings = [
        finding
        for file, reading in consumers.items()
        for finding in check_consumer(file, reading, path, library)
    ]
    links = check_soname_link(path, library) if seen.served else ()
    return [*findings, *(link for link in links if all(f.rule != link.rule for f in findings))]
