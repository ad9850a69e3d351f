"""Asking git a question, without letting a repository's config run anything."""

import os
import subprocess

from ortgate.files import programs_named
from ortgate.processes import child_process

_TIMEOUT_SECONDS = 30
# Reading the index starts the file system monitor that the config names. Options overrule it.
_SAFE_OPTIONS = ("--no-pager", "-c", "core.fsmonitor=")
# In a partial clone it may also fetch, by a command that the config names. No protocol is allowed.
_NO_FETCH = {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1"}


def ask_git(folder: str, *arguments: str) -> bytes | None:
    """What git prints, or None if it is missing or fails."""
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
            [programs[0], *_SAFE_OPTIONS, *arguments],
            cwd=folder,
            env=environment | _NO_FETCH,
            stdin=subprocess.DEVNULL,
        ) as git:
            answer, _ = git.communicate(timeout=_TIMEOUT_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if git.returncode else answer
