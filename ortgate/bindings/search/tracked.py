"""Asking git which files it tracks."""

import os
from functools import cached_property


class Repository:
    """A work tree, or that of a submodule. Git is asked once, and not before it is needed."""

    def __init__(self, top: str) -> None:
        self._top = os.path.join(top, "")

    def tracks(self, absolute: str) -> bool | None:
        """Is this a tracked file, a submodule or a folder above one? None if git cannot say."""
        if self._paths is None:
            return None
        return _comparable(absolute.removeprefix(self._top).replace(os.sep, "/")) in self._paths

    @cached_property
    def _paths(self) -> set[str] | None:
        from ortgate.git import ask_git

        if (listing := ask_git(self._top, "ls-files", "-z", "--cached")) is None:
            return None
        paths = set()
        for path in _comparable(os.fsdecode(listing)).split("\0"):
            while path and path not in paths:
                paths.add(path)
                path = path.rpartition("/")[0]
        return paths


def _comparable(path: str) -> str:
    """On macOS, git composes the accents that the file system may keep apart."""
    from unicodedata import normalize

    return normalize("NFC", path)
