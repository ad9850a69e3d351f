"""Runs ortgate on a copy of the tree for each mutant, and says what became of it."""

import random
import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from typing import NamedTuple

from corpus import CorpusError
from corpus.mutation.finder import is_foreign, read_source, write_source
from corpus.mutation.mutant import KINDS, Mutant
from corpus.trees import LARGE_FILE, mark_as_root
from corpus.verdict import CANNOT_CHECK, Crash, Verdict, verify

OUTCOMES = CAUGHT, ADMITTED, MISSED, MOOT = "caught", "admitted", "missed", "moot"
ADMITTING_RULES = ("unresolved", "unreadable", "unchecked")
"""How the id of a rule starts when its finding says that a line was not checked."""


class Result(NamedTuple):
    row: str
    mutant: Mutant
    outcome: str
    remark: str = ""


class Trial(NamedTuple):
    row: str
    tree: Path
    paths: Sequence[str]
    ortgate: Sequence[str]
    not_pins: Mapping[str, Sequence[int]] = {}

    def is_pin(self, mutant: Mutant) -> bool:
        first, last = self.not_pins.get(mutant.path, (0, 0))
        return not first <= mutant.line <= last

    def run(self, mutants: Sequence[Mutant], jobs: int) -> list[Result]:
        if not mutants:
            return []
        with TemporaryDirectory() as scratch, ThreadPoolExecutor(jobs) as pool:
            idle: SimpleQueue[Path] = SimpleQueue()
            for job in range(min(jobs, len(mutants))):
                copy = self._copy(Path(scratch, str(job)))
                idle.put(copy)
            before = verify(self.ortgate, copy, self.paths)

            def attempt(mutant: Mutant) -> Result:
                copy = idle.get()
                try:
                    return self._attempt(mutant, copy, before)
                finally:
                    idle.put(copy)

            return list(pool.map(attempt, mutants))

    def keep(self, mutant: Mutant, folder: Path) -> None:
        """Leave a mutated copy of the tree in a new folder."""
        if folder.exists() or folder.resolve().is_relative_to(self.tree.resolve()):
            raise CorpusError(f"cannot keep a copy in {folder}; name a new folder outside the tree")
        file = self._copy(folder) / mutant.path
        write_source(file, mutant.applied_to(read_source(file)))

    def _attempt(self, mutant: Mutant, copy: Path, before: Verdict) -> Result:
        file = copy / mutant.path
        original = read_source(file)
        write_source(file, mutant.applied_to(original))
        try:
            after = verify(self.ortgate, copy, self.paths)
            return Result(self.row, mutant, judge(mutant, before, after))
        except Crash as crash:
            return Result(self.row, mutant, MISSED, str(crash))
        finally:
            write_source(file, original)

    def _copy(self, folder: Path) -> Path:
        """The copy holds no link, so no write can reach the original."""
        named = {part for path in self.paths for part in Path(path).parts}

        def is_left_out(path: Path) -> bool:
            if path.is_symlink() and path.name not in named:
                return True
            if path.is_dir():
                return is_foreign(path.name) and path.name not in named
            return not path.is_file() or path.stat().st_size >= LARGE_FILE

        def left_out(parent: str, names: list[str]) -> list[str]:
            return [name for name in names if is_left_out(Path(parent, name))]

        shutil.copytree(self.tree, folder, ignore=left_out, copy_function=shutil.copyfile)
        mark_as_root(folder)
        return folder


def judge(mutant: Mutant, before: Verdict, after: Verdict) -> str:
    new = {finding.severity for finding in Counter(after.findings) - Counter(before.findings)}
    if "error" in new:
        return CAUGHT
    known = [finding for finding in before.findings if finding.path == mutant.path]
    faults = {(fault.severity, fault.rule, fault.subject) for fault in known}
    if mutant.kind == "signature" and ("error", "wrong-signature", mutant.subject) in faults:
        return MOOT
    is_admitted = (
        "warning" in new
        or after.exit_code == CANNOT_CHECK
        or after.checked["unchecked"] > before.checked["unchecked"]
        or any(one.line in mutant.lines and one.rule.startswith(ADMITTING_RULES) for one in known)
    )
    return ADMITTED if is_admitted else MISSED


def sample(mutants: Sequence[Mutant], size: int, seed: int) -> list[Mutant]:
    """Take up to `size` of each kind. A mutant's chance does not depend on the others."""
    shuffled = sorted(mutants, key=lambda mutant: random.Random(f"{seed} {mutant.id}").random())
    by_kind = ([mutant for mutant in shuffled if mutant.kind == kind] for kind in KINDS)
    chosen = {mutant for group in by_kind for mutant in group[: size or None]}
    return [mutant for mutant in mutants if mutant in chosen]
