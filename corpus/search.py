"""Shows that ortgate's search only saves time: reading more must not change the report."""

import json
from collections.abc import Sequence
from pathlib import Path

from corpus.manifest import Row
from corpus.verdict import Verdict, verify

_COMPARED = ("findings", "checked", "unchecked", "bindings")


def problems(ortgate: Sequence[str], tree: Path, row: Row) -> list[str]:
    usual = verify(ortgate, tree, row.paths)
    others = {}
    if row.can_read_all:
        others["every file is read"] = verify(ortgate, tree, row.paths, ORTGATE_READ_ALL="1")
    if extra := _bystander(tree, row, usual):
        others[f"{extra} is named too"] = verify(ortgate, tree, [*row.paths, extra])
    return [
        f"`{key}` changes when {change}"
        for change, other in others.items()
        for key in _COMPARED
        if _part(usual, key) != _part(other, key)
    ]


def _part(verdict: Verdict, key: str) -> object:
    part = json.loads(verdict.report)[key] if verdict.report else None
    if key == "findings" and part:
        # It is right to warn of a file that is named and pins nothing.
        return [finding for finding in part if finding["rule"] != "no-pins-in-path"]
    return part


def _bystander(tree: Path, row: Row, usual: Verdict) -> str | None:
    """A file below the row's folders that is in a binding's language, but holds no pin."""
    bindings = {binding["path"] for binding in json.loads(usual.report or "{}").get("bindings", ())}
    beside = (
        file.relative_to(tree).as_posix()
        for binding in sorted(map(Path, bindings))
        if any((tree / binding).is_relative_to(tree / path) for path in row.paths)
        and binding.as_posix() not in row.paths
        for file in sorted((tree / binding).parent.glob(f"*{binding.suffix}"))
    )
    return next((path for path in beside if path not in bindings), None)
