"""A position in a user's file."""

from typing import NamedTuple

MAX_SHOWN_BYTES = 400


class Place(NamedTuple):
    path: str
    line: int = 0
    """From 1; 0 stands for the whole file."""
    text: str = ""
    """The source line."""
    span: tuple[int, int] | None = None
    """The bytes of the file that spell the pinned number, when a literal does."""
    scale: int = 1
    """The pinned number is the literal times this: 8 for the 11 of `8 * 11`."""
