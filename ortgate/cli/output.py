"""The options and the ending that all reporting commands share."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

import click

from ortgate.cli import EXIT_FINDINGS

if TYPE_CHECKING:
    from ortgate.report.model import Report
    from ortgate.report.text import Line

_Command = TypeVar("_Command", bound=Callable[..., None])

FORMATS = ("text", "json")


def report_options(command: _Command) -> _Command:
    """Add the options that `finish` takes; pass them on with `**output`."""
    command = click.option("--strict", is_flag=True, help="Fail on warnings too.")(command)
    return click.option(
        "--format", "format_name", type=click.Choice(FORMATS), default="text", help="Report format."
    )(command)


@contextmanager
def tolerating_closed_pipe() -> Iterator[None]:
    """A reader that stops early, such as `head`, must not change the exit code."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def finish(
    report: "Report",
    layout: "Callable[[Report], Iterable[Line]] | None" = None,
    *,
    format_name: str,
    strict: bool,
) -> None:
    """Write the report, and exit with its verdict. `layout` replaces the usual text."""
    report = report._replace(strict=strict)
    with tolerating_closed_pipe():
        if format_name == "json":
            from ortgate.report import json_report

            sys.stdout.write(json_report.render(report))
        else:
            from ortgate.report import text

            text.draw((layout or text.report_lines)(report), sys.stdout)
    raise click.exceptions.Exit(0 if report.ok else EXIT_FINDINGS)
