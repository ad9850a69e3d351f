"""Runs the ortgate command, and reads the part of its JSON report that is a public contract."""

import json
import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from corpus import CorpusError

COUNTS = ("slots", "enums", "structs", "signatures", "unchecked")
CANNOT_CHECK = 2
TIMEOUT_SECONDS = 600


class Crash(CorpusError):
    """ortgate gave no verdict: it raised, hung or was killed."""


class Finding(NamedTuple):
    path: str
    line: int
    severity: str
    rule: str
    subject: str
    other_places: int = 0

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.path else "-"
        others = f" +{self.other_places}" if self.other_places else ""
        return f"{self.severity} {self.rule} {self.subject or '-'} {place}{others}"


class Verdict(NamedTuple):
    exit_code: int
    findings: Sequence[Finding] = ()
    checked: Mapping[str, int] = dict.fromkeys(COUNTS, 0)
    api_versions: Sequence[int] = ()
    """One for each file that is a binding."""
    report: str = ""
    """The JSON text; empty when nothing could be checked."""
    complaint: str = ""

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]


def verify(ortgate: Sequence[str], tree: Path, paths: Sequence[str], **settings: str) -> Verdict:
    command = [*ortgate, "verify", "--format", "json", "--verbose", *paths]
    # Without this, an internal error looks like any other reason for exit 2.
    environment = os.environ | {"ORTGATE_DEBUG": "1"} | settings
    try:
        done = subprocess.run(
            command, cwd=tree, env=environment, capture_output=True, timeout=TIMEOUT_SECONDS
        )
    except subprocess.TimeoutExpired as error:
        raise Crash(f"ortgate ran for over {TIMEOUT_SECONDS} s") from error
    except OSError as error:
        raise CorpusError(f"cannot run {ortgate[0]}: {error.strerror}") from error
    complaint = done.stderr.decode(errors="replace").strip()
    if not done.stdout and done.returncode == CANNOT_CHECK:
        return Verdict(CANNOT_CHECK, complaint=complaint)
    try:
        report = json.loads(done.stdout)
    except ValueError as error:
        last_line = complaint.rpartition("\n")[2]
        raise Crash(f"ortgate exited with {done.returncode} and no report: {last_line}") from error
    findings = [
        Finding(
            finding["path"] or "",
            finding["line"] or 0,
            finding["severity"],
            finding.get("case") or finding["rule"],
            finding["subject"] or "",
            len(finding.get("other_places", ())),
        )
        for finding in report["findings"]
    ]
    return Verdict(
        done.returncode,
        sorted(findings),
        {kind: report["checked"][kind] for kind in COUNTS},
        [binding["api_version"] for binding in report["bindings"]],
        done.stdout.decode(),
        complaint,
    )
