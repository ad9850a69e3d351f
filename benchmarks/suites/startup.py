"""The commands that only print, against the import that they cannot avoid."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import IMPORT_CLICK, ORTGATE, Case


def cases(_folder: Path) -> Iterator[Case]:
    for arguments in ("--help", "--version", "explain wrong-slot"):
        yield Case(arguments, [[ORTGATE, *arguments.split()]], "import click", IMPORT_CLICK, 1.3)
