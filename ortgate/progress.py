"""A progress bar on a terminal, for work that turns out to be slow."""

import sys
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

_Item = TypeVar("_Item")

_QUIET_SECONDS = 0.5


def tracked(items: Sequence[_Item], description: str) -> Iterator[_Item]:
    """Yield the items. rich is imported only once they have taken a while."""
    shown_from = time.monotonic() + _QUIET_SECONDS if sys.stderr.isatty() else float("inf")
    for done, item in enumerate(items):
        if time.monotonic() >= shown_from:
            from rich.console import Console
            from rich.progress import track

            console = Console(stderr=True)
            yield from track(items[done:], description, console=console, transient=True)
            return
        yield item
