"""The report formats. Each is a module with a `render`, imported only when it is asked for."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ortgate.report.model import Report

FORMATS = {
    "text": "text",
    "json": "json_report",
    "github": "github",
    "sarif": "sarif",
    "junit": "junit",
    "markdown": "markdown",
}
_BY_SUFFIX = {
    ".sarif": "sarif",
    ".sarif.json": "sarif",
    ".json": "json",
    ".xml": "junit",
    ".md": "markdown",
}


def render(report: "Report", format_name: str = "text") -> str:
    """Return a report as text, json, github, sarif, junit or markdown."""
    if format_name not in FORMATS:
        raise ValueError(f"unknown format {format_name}; use one of {', '.join(FORMATS)}")
    rendered: str = import_module(f"{__package__}.{FORMATS[format_name]}").render(report)
    return rendered


def format_for(path: str) -> str:
    """Choose the format that a file's name suggests."""
    return next((name for end, name in _BY_SUFFIX.items() if path.lower().endswith(end)), "text")
