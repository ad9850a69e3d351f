"""One line of progress on a terminal, for work that turns out to be slow.

Work says what it is doing with `working` or `tracked`, and the command line shows that.
"""

import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TypeVar

_Item = TypeVar("_Item")

_QUIET_SECONDS = 0.5
_FRAME_SECONDS = 0.1

_tasks: dict[object, str] = {}
_displays: list["_Display"] = []


@contextmanager
def working(description: str) -> Iterator[object]:
    _tasks[task := object()] = description
    try:
        yield task
    finally:
        del _tasks[task]


def tracked(items: Sequence[_Item], description: str) -> Iterator[_Item]:
    with working(description) as task:
        for number, item in enumerate(items, 1):
            if len(items) > 1:
                _tasks[task] = f"{description} ({number} of {len(items)})"
            yield item


class _Display(threading.Thread):
    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.is_over = threading.Event()

    def run(self) -> None:
        if self.is_over.wait(_QUIET_SECONDS):
            return
        from rich.console import Console
        from rich.live import Live
        from rich.spinner import Spinner
        from rich.text import Text

        spinner = Spinner("line")
        live = Live(
            spinner,
            console=Console(stderr=True),
            transient=True,
            auto_refresh=False,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        with suppress(OSError), live:
            while not self.is_over.is_set():
                steps = dict.fromkeys(_tasks.copy().values())
                spinner.update(text=Text(": ".join(steps) or "Working"))
                live.refresh()
                self.is_over.wait(_FRAME_SECONDS)


@contextmanager
def shown() -> Iterator[None]:
    """Show progress on standard error until the block ends, or until `clear` is called."""
    if sys.stderr.isatty():
        _displays.append(_Display())
        _displays[-1].start()
    try:
        yield
    finally:
        clear()


def clear() -> None:
    """Take the line off the screen for good, before anything else is written there."""
    while _displays:
        display = _displays.pop()
        display.is_over.set()
        display.join()
