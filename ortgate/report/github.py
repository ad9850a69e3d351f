"""Workflow commands, which GitHub Actions shows as annotations on a pull request."""

from ortgate.files import portable_path
from ortgate.report import text
from ortgate.report.finding_text import paragraphs
from ortgate.report.model import Finding, Report
from ortgate.report.wording import printable

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_IN_MESSAGE = {ord(letter): f"%{ord(letter):02X}" for letter in "%\r\n"}
_IN_PROPERTY = _IN_MESSAGE | {ord(letter): f"%{ord(letter):02X}" for letter in ":,"}


def render(report: Report) -> str:
    annotations = "".join(map(_annotation, report.findings))
    return annotations + text.plain(text.closing_lines(report))


def _annotation(finding: Finding) -> str:
    properties = {}
    if place := finding.place:
        properties["file"] = portable_path(place.path)
        if place.line:
            properties["line"] = str(place.line)
    properties["title"] = f"ortgate {finding.rule}: {finding.subject}"
    listed = ",".join(
        f"{name}={printable(value.translate(_IN_PROPERTY))}" for name, value in properties.items()
    )
    # The job's log shows only the message, so the message repeats the place.
    message, *remarks = paragraphs(finding)
    lines = [f"{finding.where}: {message}" if place else message, *remarks]
    message = "\n".join(map(printable, lines)).translate(_IN_MESSAGE)
    return f"::{_COMMANDS[finding.severity]} {listed}::{message}\n"
