"""The two ways in which a run ends early: it cannot check, or it is interrupted."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress


class CannotCheck(Exception):
    """The check could not be made (exit 2). The message names the cause and the next step."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Return a suggestion to append to a message, or nothing when no known name is close."""
    from difflib import get_close_matches

    by_lower_case = {candidate.lower(): candidate for candidate in known}
    close = get_close_matches(name[:200].lower(), by_lower_case, n=1, cutoff=0.7)
    return f" (did you mean {by_lower_case[close[0]]}?)" if close else ""


def ending_signals() -> list[int]:
    """Ctrl-C, a cancelled job, a closed terminal and Ctrl-backslash, where the system has them."""
    import signal

    names = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")
    return [getattr(signal, name) for name in names if hasattr(signal, name)]


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put Ctrl-C and its like off until a short block has ended, such as one that cleans up."""
    import signal

    received: list[int] = []
    handlers = {}
    try:
        # Only the main thread may set a handler, and only it is ever interrupted.
        with suppress(ValueError):
            for number in ending_signals():
                if callable(handler := signal.getsignal(number)):
                    signal.signal(number, lambda number, _: received.append(number))
                    handlers[number] = handler
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])
