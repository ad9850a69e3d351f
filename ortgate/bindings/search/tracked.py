"""Asking git which files it tracks, without letting a repository's config run anything."""

import os
from functools import cached_property

from ortgate.files import programs_named

_TIMEOUT_SECONDS = 30
# Reading the index starts the file system monitor that the config names. Options overrule it.
_LIST_FILES = ("--no-pager", "-c", "core.fsmonitor=", "ls-files", "-z", "--cached")
# In a partial clone it may also fetch, by a command that the config names. No protocol is allowed.
_NO_FETCH = {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1"}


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
        if (listing := _listing(self._top)) is None:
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


def _listing(top: str) -> bytes | None:
    import subprocess

    from ortgate.processes import child_process

    if not (programs := programs_named("git")):
        return None
    # In a hook, GIT_DIR and GIT_INDEX_FILE would lead every question to the hook's repository.
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith("GIT_CONFIG_")
    }
    try:
        with child_process(
            [programs[0], *_LIST_FILES],
            cwd=top,
            env=environment | _NO_FETCH,
            stdin=subprocess.DEVNULL,
        ) as git:
            listing, _ = git.communicate(timeout=_TIMEOUT_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if git.returncode else listing
