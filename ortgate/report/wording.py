"""Small pieces of English that messages share."""

from collections.abc import Iterable, Sequence
from itertools import groupby

RUNNER_MARK = "##["
"""A CI runner reads this as the start of a command, anywhere in a line of its log."""


def count(number: int, noun: str, plural: str = "") -> str:
    """`1 slot`, `2 slots`. Give `plural` for a noun that does not just add an s."""
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def spans(names: Iterable[str], ordered: Sequence[str]) -> str:
    """Shorten runs of neighbours in `ordered`: `1.8.0 to 1.17.3, 1.20.1`."""
    chosen = set(names)
    runs = [list(run) for is_chosen, run in groupby(ordered, chosen.__contains__) if is_chosen]
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs)


def printable(text: str) -> str:
    """Escape whatever a terminal would act on, or could not encode."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def log_line(text: str) -> str:
    """Escape, besides, whatever a CI runner would take for a workflow command."""
    text = printable(text).replace(RUNNER_MARK, r"##\x5b").replace("##vso[", r"##vso\x5b")
    return text.replace(":", r"\x3a", 1) if text.lstrip().startswith("::") else text
