"""The forms in which the Python API takes paths and names."""

import os
from collections.abc import Iterable

from ortgate.errors import CannotCheck

AnyPath = str | os.PathLike[str]
Several = AnyPath | Iterable[AnyPath]
"""One path or name, or any number of them."""


def listed(several: Several) -> list[str]:
    if isinstance(several, str | os.PathLike):
        return [os.fspath(several)]
    return [os.fspath(path) for path in several]


def require_jobs(jobs: int) -> None:
    if jobs < 1:
        raise CannotCheck(f"--jobs must be 1 or more, not {jobs}")
