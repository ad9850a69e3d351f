"""The one exception that ortgate raises on purpose."""

from collections.abc import Iterable


class CannotCheck(Exception):
    """The check could not be made (exit 2). The message names the cause and the next step."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Return a suggestion to append to a message, or nothing when no known name is close."""
    from difflib import get_close_matches

    by_lower_case = {candidate.lower(): candidate for candidate in known}
    close = get_close_matches(name[:200].lower(), by_lower_case, n=1, cutoff=0.7)
    return f" (did you mean {by_lower_case[close[0]]}?)" if close else ""
