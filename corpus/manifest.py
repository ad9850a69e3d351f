"""The rows of manifest.toml: where each binding comes from, and what is true of it."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from corpus import CorpusError

_SOURCE = re.compile(
    r"(github):([\w.-]+/[\w.-]+)@([0-9a-f]{40})|(cargo|npm):([\w@][\w./-]*)@(\d+\.\d+\.\d[\w.-]*)"
)


class Source(NamedTuple):
    kind: str
    """github, cargo or npm."""
    name: str
    version: str
    """A whole commit id, or a package's exact version."""

    @property
    def is_package(self) -> bool:
        return self.kind != "github"


@dataclass(frozen=True)
class Row:
    """One run of verify. Every field from `note` on is model-labelled truth."""

    name: str
    source: Source
    paths: Sequence[str] = (".",)
    mutate: bool = True
    can_read_all: bool = True
    """False for a tree that is too large to parse and follow whole."""
    note: str = ""
    min_slots: int = 0
    min_enums: int = 0
    api_versions: Sequence[int] = ()
    """What the source requests. Some file must be checked for one of them."""
    errors: Sequence[str] = ()
    """Subjects that must each have an error; `*` matches any text."""
    other_errors_in: Sequence[str] = ()
    """Files so wrong that their errors are not all listed. Any other error is false."""
    pins_nothing: bool = False
    not_pins: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """For a file, the first and last line of code that has upstream's names and pins nothing."""


def read_manifest(path: Path) -> list[Row]:
    try:
        rows = [row for table in tomllib.loads(path.read_text())["row"] for row in _rows(table)]
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise CorpusError(f"cannot read {path}: {error}") from error
    names = [row.name for row in rows]
    if doubled := sorted({name for name in names if names.count(name) > 1}):
        raise CorpusError(f"{path} has more than one row named {', '.join(doubled)}")
    return rows


def select(rows: Sequence[Row], patterns: Sequence[str], only_packages: bool) -> list[Row]:
    """Return the rows that a pattern matches; with no pattern, all of them."""
    rows = [row for row in rows if row.source.is_package or not only_packages]
    for pattern in patterns:
        if not any(fnmatchcase(row.name, pattern) for row in rows):
            raise CorpusError(f"no row is named {pattern}; `python -m corpus list` names them")
    return [
        row for row in rows if any(fnmatchcase(row.name, wanted) for wanted in patterns or ["*"])
    ]


def _rows(table: dict[str, Any]) -> list[Row]:
    """A row with `paths` has a twin for its whole tree, which its `whole` table amends."""
    whole = table.pop("whole", {})
    table["source"] = _source(table["source"])
    row = Row(**table)
    if "paths" not in table:
        return [row]
    twin = {"name": f"{row.name}-whole", "paths": (".",), "mutate": False}
    return [row, Row(**table | twin | whole)]


def _source(text: str) -> Source:
    if match := _SOURCE.fullmatch(text):
        return Source(*filter(None, match.groups()))
    raise ValueError(
        f"{text} is not github:OWNER/NAME@COMMIT (40 digits), cargo:NAME@1.2.3 or npm:NAME@1.2.3"
    )
