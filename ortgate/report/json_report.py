"""The JSON report."""

import json
from typing import Any

from ortgate.report.model import Finding, Report
from ortgate.report.wording import RUNNER_MARK

SCHEMA = 1


def render(report: Report) -> str:
    document = {
        "schema": SCHEMA,
        "command": report.command,
        "ok": report.ok,
        "findings": [_finding(finding) for finding in report.findings],
        "checked": report.checked,
        **report.details,
        "summary": report.summary,
    }
    return dumps(document)


def dumps(document: object) -> str:
    return json.dumps(document, indent=2).replace(RUNNER_MARK, r"##\u005b") + "\n"


def _finding(finding: Finding) -> dict[str, Any]:
    fields = finding._asdict()
    place = fields.pop("place")
    return fields | {"path": place and place.path, "line": (place and place.line) or None}
