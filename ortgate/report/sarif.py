"""SARIF 2.1.0, for code scanning."""

import os
from typing import Any
from urllib.parse import quote

from ortgate import __version__
from ortgate.files import portable_path
from ortgate.place import Place
from ortgate.report import json_report
from ortgate.report.finding_text import paragraphs
from ortgate.report.model import Finding, Report
from ortgate.report.rules import Rule, all_rules
from ortgate.report.wording import printable, spans

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
# In a SARIF message, brackets make links and braces make placeholders.
_IN_MESSAGE = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})
_UPSTREAM_HEADER = "onnxruntime_c_api.h"


def render(report: Report) -> str:
    used = list(dict.fromkeys(finding.rule for finding in report.findings))
    driver = {
        "name": "ortgate",
        "version": __version__,
        "rules": [_rule(all_rules()[rule_id]) for rule_id in used],
    }
    # GitHub rejects the whole file if one result has no physical location.
    stand_in = Place(min(report.inputs, default=_UPSTREAM_HEADER))
    results = [_result(finding, used.index(finding.rule), stand_in) for finding in report.findings]
    for result, finding in zip(results, report.findings, strict=True):
        ordered = dict.fromkeys([*report.checked.get("releases", ()), *finding.releases])
        result["properties"]["release_ranges"] = spans(finding.releases, [*ordered])
    properties = {"command": report.command, "ok": report.ok, "checked": report.checked}
    run = {
        "tool": {"driver": driver},
        "results": results,
        "properties": properties,
        "columnKind": "unicodeCodePoints",
    }
    if runs := report.details.get("runs"):
        keys = ("name", "release", "result", "ok")
        properties["runs"] = [{key: row[key] for key in keys} for row in runs]
    return json_report.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.id,
        "shortDescription": {"text": rule.headline},
        "fullDescription": {"text": f"{rule.meaning} {rule.harm}"},
        "help": {"text": f"{rule.harm} {rule.fix}"},
        "defaultConfiguration": {"level": rule.severity},
    }


def _location(finding: Finding, stand_in: Place) -> dict[str, Any]:
    place = finding.place or stand_in
    region = {"startLine": place.line or 1}
    if column := finding.column:
        region |= {"startColumn": column, "endColumn": column + len(finding.marked)}
    return {
        "logicalLocations": [{"fullyQualifiedName": finding.subject}],
        "physicalLocation": {"artifactLocation": {"uri": _uri(place.path)}, "region": region},
    }


def _result(finding: Finding, rule_index: int, stand_in: Place) -> dict[str, Any]:
    related = [
        {"id": at, **_location(repeat, stand_in)} for at, repeat in enumerate(finding.repeats)
    ]
    facts = ("pinned", "actual", "releases", "targets", "value", "accept")
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": finding.severity,
        "message": {"text": "\n".join(map(printable, paragraphs(finding))).translate(_IN_MESSAGE)},
        "locations": [_location(finding, stand_in)],
        "relatedLocations": related,
        "occurrenceCount": finding.occurrences,
        "properties": {name: getattr(finding, name) for name in facts},
    }


def _uri(path: str) -> str:
    path = portable_path(path)
    if not os.path.isabs(path):
        return quote(os.fsencode(path))
    from pathlib import Path

    return Path(path).as_uri()
