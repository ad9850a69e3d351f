"""Files that `verify` skipped, named paths that held no pin, and copies of upstream's header."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from ortgate.bindings.discover import Discovery
from ortgate.bindings.search.folders import PassedOver, Reason
from ortgate.place import Place
from ortgate.project import Project
from ortgate.report.model import Finding
from ortgate.report.rules.verify import NO_PINS_IN_PATH
from ortgate.report.wording import count

_REASONS: dict[Reason, str] = {
    "dependency": "of dependencies or caches",
    "excluded": "excluded",
    "ignored": "ignored by git",
    "maybe-tracked": "in .gitignore (git could not say what it tracks)",
    "unreadable": "unreadable or too large",
}


class FileReview(NamedTuple):
    findings: list[Finding]
    summary: list[str]
    verbose_summary: list[str]
    details: dict[str, Any]


def review_files(
    project: Project,
    paths: Sequence[str],
    given_headers: Sequence[str],
    discoveries: Sequence[Discovery],
    verbose: bool,
) -> FileReview:
    """There is one discovery for each target."""
    passed_over = dict(sorted(chain(*(found.files.passed_over.items() for found in discoveries))))
    review = FileReview(
        list(_paths_without_pins(paths, discoveries)),
        list(_passed_over_lines(passed_over, verbose)),
        [f"Passed over {path}: {_kind(path)} {_REASONS[why]}" for path, why in passed_over.items()],
        {"passed_over": _passed_over_details(passed_over, verbose), "header_copies": []},
    )
    if headers := discoveries[0].files.upstream_headers:
        from ortgate.commands.verify.copies import compare_copies

        for copy in compare_copies(project, headers, given_headers):
            review.findings.extend(copy.findings)
            review.details["header_copies"].append({"path": copy.path, "state": copy.state})
            remark = f"{copy.path} is a copy of upstream's header; {copy.remark}."
            review.verbose_summary.append(remark)
    states = [copy["state"] for copy in review.details["header_copies"]]
    if amount := sum(state in ("unreleased", "uncompared") for state in states):
        hint = "" if verbose else " (--verbose says why)"
        review.summary.append(f"Copies of upstream's header not compared in full: {amount}{hint}.")
    return review


def _paths_without_pins(
    paths: Sequence[str], discoveries: Sequence[Discovery]
) -> Iterator[Finding]:
    bindings = [binding for discovery in discoveries for binding in discovery.bindings]
    # When no path gives anything, the run ends as "could not check".
    if len(paths) < 2 or not bindings:
        return
    from ortgate.bindings.search.idle_paths import idle_paths

    for path in idle_paths(paths, discoveries[0].files, bindings):
        yield NO_PINS_IN_PATH.finding(
            path,
            f"no pins found in {path}",
            Place(path),
            help="if it has slot numbers, put `slot` in their names, name their accessor in the "
            "config, or state them in a pin file",
        )


def _kind(path: str) -> str:
    return "folder" if path.endswith(os.sep) else "file"


def _passed_over_lines(passed_over: PassedOver, verbose: bool) -> Iterator[str]:
    if not passed_over:
        return
    parts = []
    for reason, wording in _REASONS.items():
        kinds = Counter(_kind(path) for path, why in passed_over.items() if why == reason)
        if amounts := [count(kinds[kind], kind) for kind in sorted(kinds)]:
            parts.append(f"{' and '.join(amounts)} {wording}")
    yield f"Passed over: {', '.join(parts)}{'' if verbose else '; --verbose lists them'}."


def _passed_over_details(passed_over: PassedOver, verbose: bool) -> dict[str, Any]:
    kinds = Counter(map(_kind, passed_over))
    details: dict[str, Any] = {
        "files": kinds["file"],
        "folders": kinds["folder"],
        "reasons": dict(sorted(Counter(passed_over.values()).items())),
    }
    if verbose:
        details["paths"] = [{"path": path, "reason": why} for path, why in passed_over.items()]
    return details
