"""Chooses the files that may be mutated, and gathers their mutants."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from corpus import CorpusError
from corpus.mutation.fields import field_mutants
from corpus.mutation.mutant import Mutant
from corpus.mutation.numbers import enum_mutants, slot_mutants
from corpus.mutation.signatures import signature_mutants
from corpus.mutation.tokens import COMMENTS, Code
from corpus.mutation.upstream import words
from corpus.trees import LARGE_FILE

_FOREIGN_FOLDERS = {"node_modules", "site-packages"}
_PROSE_AND_TESTS = {"doc", "docs", "test", "tests", "testdata", "spec"}
_ABOUT_ORT = re.compile(r"(?i:onnx)|Ort[A-Z]|\bORT_|\bort[A-Z_]")
_UPSTREAM_MACROS = re.compile(r"\b(?:ORT_API2_STATUS|ORT_RUNTIME_CLASS)\(")


def find_mutants(tree: Path, paths: Sequence[str]) -> list[Mutant]:
    mutants = []
    for path in dict.fromkeys(_source_files(tree, paths)):
        text = read_source(tree / path)
        if _ABOUT_ORT.search(f"{path} {text}") and not _is_upstream_header(path, text):
            mutants += mutants_of(Code(path, text))
    return mutants


def mutants_of(code: Code) -> list[Mutant]:
    tests = list(_inline_tests(code))
    finders = (slot_mutants, field_mutants, enum_mutants, signature_mutants)
    found = (mutant for finder in finders for mutant in finder(code))
    kept = (mutant for mutant in found if not any(mutant.start in test for test in tests))
    return sorted(kept, key=lambda mutant: mutant.start)


def read_source(path: Path) -> str:
    return path.read_bytes().decode(errors="surrogateescape")


def write_source(path: Path, text: str) -> None:
    path.write_bytes(text.encode(errors="surrogateescape"))


def is_foreign(name: str) -> bool:
    return name.startswith(".") or name in _FOREIGN_FOLDERS


def _is_upstream_header(path: str, text: str) -> bool:
    """A copy keeps upstream's notice, and its file name or its macros."""
    has_name = Path(path).match("onnxruntime_*.h")
    return "Microsoft" in text[:500] and (has_name or bool(_UPSTREAM_MACROS.search(text)))


def _source_files(tree: Path, paths: Sequence[str]) -> Iterator[str]:
    """A file that is named is always taken. In a folder, tests and docs are passed over."""
    for path in paths:
        top = tree / path
        if os.path.isabs(path) or ".." in Path(path).parts or not top.exists():
            raise CorpusError(f"{tree} has no {path}; give a path relative to it, and inside it")
        files = [top] if top.is_file() else _walk(top)
        for file in files:
            if file.suffix in COMMENTS and file.stat().st_size < LARGE_FILE:
                yield file.relative_to(tree).as_posix()


def _walk(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        is_ours = not (path.is_symlink() or is_foreign(path.name))
        if is_ours and _PROSE_AND_TESTS.isdisjoint(words(path.name)):
            yield from _walk(path) if path.is_dir() else [path]


def _inline_tests(code: Code) -> Iterator[range]:
    """The text of each block after Rust's `#[test]` or `#[cfg(test)]`, or Zig's `test`."""
    for index, token in enumerate(code.tokens):
        if token.text != "test":
            continue
        start = code.line_of(index).start
        if (code.suffix, code.text(start)) in ((".rs", "#"), (".zig", "test")):
            ends = (sibling for sibling in code.siblings(start) if code.text(sibling) in ("{", ";"))
            body = next(ends, start)
            yield range(token.start, code.tokens[code.closer.get(body, body)].end)
