"""Turns a row's source into a plain folder of files, once."""

import os
import subprocess
import tarfile
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from corpus import CorpusError
from corpus.manifest import Source

GITHUB = "https://github.com"
LARGE_FILE = 4 << 20
"""Files of this size are models and libraries. They are left out, and a clone may lack them."""

Files = Iterator[tuple[str, bytes]]


class Trees(NamedTuple):
    downloads: Path
    clones: Path | None = None
    remote: str = GITHUB

    def path(self, source: Source) -> Path:
        return self.downloads / f"{source.kind}+{source.name.replace('/', '+')}@{source.version}"

    def get(self, source: Source) -> Path:
        tree = self.path(source)
        if not tree.is_dir():
            self.downloads.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=self.downloads) as scratch:
                draft = Path(scratch, "tree")
                _write(self._files(source, Path(scratch).resolve()), draft)
                draft.rename(tree)
        return tree

    def _files(self, source: Source, scratch: Path) -> Files:
        if source.is_package:
            download = {"cargo": _download_crate, "npm": _download_npm}[source.kind]
            return _archive_files(download(source, scratch))
        if self.clones:
            return _commit_files(_find_clone(self.clones, source), source.version)
        clone = scratch / "clone"
        _run("git", "init", "--quiet", "--bare", clone)
        address = f"{self.remote}/{source.name}"
        _run("git", "--git-dir", clone, "fetch", "--quiet", "--depth=1", address, source.version)
        return _commit_files(clone, source.version)


def mark_as_root(tree: Path) -> None:
    """Keep the .gitignore of an enclosing repository, such as ours, from hiding the tree."""
    (tree / ".git").mkdir(parents=True, exist_ok=True)


def _write(files: Files, tree: Path) -> None:
    mark_as_root(tree)
    for name, content in files:
        path = tree / name
        if not path.resolve().is_relative_to(tree.resolve()):
            raise CorpusError(f"{name} would be written outside its tree")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def _find_clone(clones: Path, source: Source) -> Path:
    """Return a git directory that has the commit. Forks share a name, so the name is not enough."""
    owner, name = source.name.split("/")
    names = [f"{owner}+{name}", f"{owner}/{name}", name]
    for spelling in names:
        for folder in (clones / spelling, clones / f"{spelling}.git", clones / spelling / "repo"):
            git_dir = folder / ".git" if (folder / ".git").exists() else folder
            has_commit = ["git", "--git-dir", str(git_dir), "cat-file", "-e", source.version]
            if git_dir.exists() and subprocess.run(has_commit, capture_output=True).returncode == 0:
                return git_dir
    raise CorpusError(
        f"{clones} has no clone of {source.name} with commit {source.version}; "
        f"name one {' or '.join(names)}"
    )


def _commit_files(git_dir: Path, commit: str) -> Files:
    """Unlike `git archive`, this ignores export attributes and goes on past an absent blob."""
    git = ["git", "--git-dir", str(git_dir)]
    entries = _run(*git, "ls-tree", "-r", "-z", commit).split(b"\0")[:-1]
    pipe = subprocess.PIPE
    with subprocess.Popen([*git, "cat-file", "--batch"], stdin=pipe, stdout=pipe) as reader:
        assert reader.stdin and reader.stdout
        for entry in entries:
            facts, name = entry.split(b"\t", 1)
            mode, _, blob = facts.split()
            if not mode.startswith(b"100"):  # A link or a submodule.
                continue
            reader.stdin.write(blob + b"\n")
            reader.stdin.flush()
            size = reader.stdout.readline().split()[-1]
            if size != b"missing":
                content = reader.stdout.read(int(size) + 1)[:-1]
                if len(content) < LARGE_FILE:
                    yield os.fsdecode(name), content


def _download_crate(source: Source, scratch: Path) -> Path:
    """`cargo info` leaves the crate in cargo's cache, and neither builds it nor fetches others."""
    _run("cargo", "info", "--quiet", f"{source.name}@{source.version}", cwd=scratch)
    home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    for crate in home.glob(f"registry/cache/*/{source.name}-{source.version}.crate"):
        return crate
    raise CorpusError(f"cargo left no {source.name} {source.version} in {home}; set CARGO_HOME")


def _download_npm(source: Source, scratch: Path) -> Path:
    package = f"{source.name}@{source.version}"
    _run("npm", "pack", "--loglevel=error", "--ignore-scripts", package, cwd=scratch)
    return next(scratch.glob("*.tgz"))


def _archive_files(path: Path) -> Files:
    """Both kinds of package keep their files in one top folder, which is dropped."""
    with tarfile.open(path) as archive:
        for member in archive:
            is_wanted = member.isfile() and member.size < LARGE_FILE
            if is_wanted and (file := archive.extractfile(member)):
                yield member.name.split("/", 1)[-1], file.read()


def _run(*command: str | Path, cwd: Path | None = None) -> bytes:
    environment = os.environ | {"GIT_TERMINAL_PROMPT": "0"}
    try:
        done = subprocess.run(command, capture_output=True, cwd=cwd, env=environment)
    except FileNotFoundError as error:
        raise CorpusError(f"install {command[0]} to fetch this row") from error
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()
        raise CorpusError(f"`{' '.join(map(str, command))}` failed: {said}")
    return done.stdout
