"""The files below a folder, less dependencies and what git or the user ignores."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from ortgate.bindings.search.tracked import Repository
from ortgate.errors import CannotCheck
from ortgate.files import is_within, read_bytes

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_HISTORIES = frozenset({".git", ".hg", ".jj", ".svn"})
# A virtual environment, a conda environment and a tagged cache say what they are, by any name.
_DEPENDENCY_MARKS = frozenset({"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"})
# These package managers and compilers leave no such mark.
_DEPENDENCY_FOLDERS = frozenset(
    {"node_modules", "site-packages", "__pycache__", ".cache", ".dart_tool", ".gradle", ".m2"}
    | {".nuget", ".pub-cache", ".stack-work", ".yarn", ".zig-cache"}
)

IgnorePatterns = Callable[[str], bool | None]
"""Says whether an absolute path is ignored, or None when no pattern matches it."""

Reason = Literal["dependency", "excluded", "ignored", "maybe-tracked", "unreadable"]
PassedOver = dict[str, Reason]
"""By path. A folder's ends in a slash, and stands for all that is in it."""


class Git(NamedTuple):
    """What git makes of the paths in one folder."""

    repository: Repository | None = None
    ignores: Sequence[IgnorePatterns] = ()

    def reason_to_pass(self, absolute: str) -> Reason | None:
        """A .gitignore has no say over what is tracked."""
        if not is_ignored(absolute, self.ignores):
            return None
        is_tracked = self.repository is not None and self.repository.tracks(absolute.rstrip(os.sep))
        return None if is_tracked else "maybe-tracked" if is_tracked is None else "ignored"


class Candidate(NamedTuple):
    """A file that was found. Ignore rules are applied late, since they cost more than a read."""

    path: str
    absolute: str
    real: str
    """With every link resolved."""
    rules: Sequence[IgnorePatterns] = ()
    """The user's excludes."""
    git: Git = Git()

    @property
    def reason_to_pass(self) -> Reason | None:
        return _reason_to_pass(self.absolute, self.rules, self.git)


def _reason_to_pass(absolute: str, excludes: Sequence[IgnorePatterns], git: Git) -> Reason | None:
    """An exclude overrules git, also one such as `!generated/` that brings a path back."""
    if (is_excluded := _last_match(absolute, excludes)) is None:
        return git.reason_to_pass(absolute)
    return "excluded" if is_excluded else None


def ignore_patterns(folder: str, patterns: Sequence[str]) -> IgnorePatterns:
    """Gitignore patterns that are relative to a folder."""
    top = os.path.join(os.path.abspath(folder), "")
    # A pattern can match only a path that contains its longest literal part, so most patterns are
    # never compiled.
    plain = [
        (max(re.split(r"\[.*\]|\\.?|[*?!/\s]", pattern), key=len), pattern)
        for pattern in patterns
        if pattern.strip() and not pattern.startswith("#")
    ]

    def check(path: str) -> bool | None:
        if not path.startswith(top):
            return None
        inner = path[len(top) :]
        possible = tuple([pattern for part, pattern in plain if part in inner])
        if not possible:
            return None
        spec = _compiled(possible)
        if inner.endswith(os.sep):
            # pathspec ranks `*` above a later `!*/`, which keeps folders. Git takes the last.
            folder = inner.replace(os.sep, "/")
            matching = (one for one in reversed(spec.patterns) if one.match_file(folder))
            return next((pattern.include for pattern in matching), None)
        return spec.check_file(inner).include

    return check


@lru_cache
def _compiled(patterns: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    valid = GitIgnoreSpec([], backend="simple")
    for pattern in patterns:
        # Git passes over a pattern that it cannot read.
        with suppress(ValueError, re.error):
            valid += GitIgnoreSpec.from_lines([pattern], backend="simple")
    return valid


def is_ignored(path: str, rules: Sequence[IgnorePatterns]) -> bool:
    """The last rule that matches decides. A folder's path ends in a slash."""
    return bool(_last_match(path, rules))


def _last_match(path: str, rules: Sequence[IgnorePatterns]) -> bool | None:
    return next((found for rule in reversed(rules) if (found := rule(path)) is not None), None)


def files_below(
    top: str,
    is_wanted: Callable[[str], object],
    excludes: Sequence[IgnorePatterns],
    heeds_git: bool = True,
    passed_over: PassedOver | None = None,
) -> Iterator[Candidate]:
    """Each folder is searched once. Links come last, and none is followed to a folder above.

    The folders that a rule leaves out are added to `passed_over`. Where git is not heeded, nothing
    tells a tool's hidden folder from the user's, and all of them are left out.
    """
    passed_over = {} if passed_over is None else passed_over
    absolute, real_top = os.path.abspath(top), os.path.realpath(top)
    outer = _git_above(absolute) if heeds_git else Git()
    pending = deque([(os.path.normpath(top), absolute, real_top, outer)])
    seen = set()
    while pending:
        folder, absolute, real, git = pending.pop()
        if real in seen:
            continue
        seen.add(real)
        entries = _entries(folder)
        if real != real_top and not _DEPENDENCY_MARKS.isdisjoint(entries):
            passed_over[folder + os.sep] = "dependency"
            continue
        if heeds_git and ".git" in entries:
            git = Git(Repository(absolute))
        if heeds_git and ".gitignore" in entries:
            git = git._replace(ignores=[*git.ignores, *_gitignore(absolute)])
        inner = []
        for name, entry in sorted(entries.items()):
            path = name if folder == os.curdir else entry.path
            whole = f"{absolute}{os.sep}{name}"
            is_link = entry.is_symlink()
            if not (os.path.isdir(path) if is_link else entry.is_dir()):
                # A pipe or a dead link is no source.
                if is_wanted(name) and (os.path.isfile(path) if is_link else entry.is_file()):
                    own = os.path.realpath(path) if is_link else f"{real}{os.sep}{name}"
                    yield Candidate(path, whole, own, excludes, git)
            elif name in _HISTORIES or (name.startswith(".") and not heeds_git):
                continue
            elif name in _DEPENDENCY_FOLDERS:
                passed_over[path + os.sep] = "dependency"
            elif reason := _reason_to_pass(whole + os.sep, excludes, git):
                passed_over[path + os.sep] = reason
            elif not is_link:
                inner.append((path, whole, os.path.join(real, name), git))
            elif not is_within(real_top, target := os.path.realpath(path)):
                pending.appendleft((path, whole, target, git))
        pending += reversed(inner)


def _entries(folder: str) -> dict[str, os.DirEntry[str]]:
    try:
        return {entry.name: entry for entry in os.scandir(folder)}
    except OSError as error:
        raise CannotCheck(f"cannot read {folder}: {error.strerror}; exclude it") from error


def _git_above(folder: str) -> Git:
    above = _enclosing(folder)
    ignores = [patterns for outer in above for patterns in _gitignore(outer)]
    # A folder that the user names is searched even when git ignores it.
    is_ignored_whole = is_ignored(folder + os.sep, ignores)
    return Git(Repository(above[0]) if above else None, () if is_ignored_whole else ignores)


def _enclosing(folder: str) -> list[str]:
    """The folders above this one, from the root of its repository down."""
    above = []
    while not os.path.exists(os.path.join(folder, ".git")):
        folder, name = os.path.split(folder)
        if not name:
            return []
        above.append(folder)
    return above[::-1]


def gitignores_above(files: Iterable[str]) -> set[str]:
    """Where a .gitignore that applies to one of these files would lie. Most do not exist."""
    folders = set()
    for folder in map(os.path.abspath, set(map(os.path.dirname, files))):
        while folder not in folders:
            folders.add(folder)
            folder = os.path.dirname(folder)
    return {os.path.join(folder, ".gitignore") for folder in folders}


def _gitignore(folder: str) -> list[IgnorePatterns]:
    path = os.path.join(folder, ".gitignore")
    if not os.path.isfile(path):
        return []
    lines = read_bytes(path).decode("utf-8-sig", errors="replace").splitlines()
    return [ignore_patterns(folder, lines)]


def is_passed_over(file: Candidate, passed_over: PassedOver) -> bool:
    """Does a rule leave this file out? If so it is counted, so ask only about a wanted file."""
    if reason := file.reason_to_pass:
        passed_over[file.path] = reason
    return reason is not None
