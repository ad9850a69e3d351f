"""Shell completion of the values that click cannot know: give one as `shell_complete`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from click import Context, Parameter

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


def rules(_context: Context, _parameter: Parameter, typed: str) -> list[str]:
    from ortgate.report.rules import all_rules

    return _starting(typed, all_rules())


def releases(
    _context: Context, _parameter: Parameter, typed: str
) -> "list[str] | list[CompletionItem]":
    from click.shell_completion import CompletionItem

    from ortgate.abi.index import read_index

    lower_end, dots, _ = typed.rpartition("..")
    names = [*read_index().releases, "latest"]
    matching = _starting(typed, (lower_end + dots + name for name in names))
    # Text such as `./lib` starts no release, so the shell completes it as a file.
    return matching or [CompletionItem(typed, type="file")]


def targets(_context: Context, _parameter: Parameter, typed: str) -> list[str]:
    from ortgate.targets import TARGETS

    return _starting(typed, TARGETS)


def _starting(typed: str, candidates: Iterable[str]) -> list[str]:
    return [candidate for candidate in candidates if candidate.startswith(typed)]
