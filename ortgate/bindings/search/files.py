"""Finding the files that may hold pins, from which the reading starts."""

import os
import re
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from ortgate.abi.history import History
from ortgate.bindings import sniffing, tokens
from ortgate.bindings.languages import MODULES
from ortgate.bindings.search import folders
from ortgate.bindings.search.related import LanguageFiles
from ortgate.errors import CannotCheck
from ortgate.files import read_bytes, read_quickly
from ortgate.progress import tracked, working

if TYPE_CHECKING:
    from ortgate.bindings.search.seeds import SeedFilter

_PIN_FILE = "toml"
_TOKENS = "tokens"
_LANGUAGES = {**MODULES, ".toml": _PIN_FILE}
# For tests to compare with: every file is a seed, and every function is followed.
READ_ALL = "ORTGATE_READ_ALL"
# Files are looked at in parts of this many, by a few threads. More would only wait for each other.
_PART = 200
_MAX_THREADS = 3


class _Glance(NamedTuple):
    """What a file's bytes say of it."""

    size: int
    is_source: bool
    may_pin: bool


class SearchResult(NamedTuple):
    """The files that a search found, by how each is to be read."""

    by_language: dict[str, LanguageFiles]
    pin_files: dict[str, bytes]
    upstream_headers: list[str]
    passed_over: folders.PassedOver
    order: list[str]
    """Every path, in the order for reports."""

    @property
    def read(self) -> set[str]:
        """The files that were looked at, with any .gitignore that lies above them."""
        files = {*self.order}.union(*(own.handed_out for own in self.by_language.values()))
        return files | folders.gitignores_above(files)

    def containing(self, pattern: bytes) -> dict[str, bytes]:
        """The source files that have a match, of the languages in which the binding is written."""
        languages = (files for files in self.by_language.values() if files.seeds)
        return {path: data for at in languages for path, data in at.containing(pattern).items()}


def search(
    paths: Sequence[str],
    history: History,
    excludes: Sequence[str] = (),
    drafts: Mapping[str, bytes] | None = None,
) -> SearchResult:
    """`drafts` are read in place of the files at their paths."""
    return _Search(history, excludes, drafts or {}).run(paths)


class _Search:
    """One search of some paths."""

    def __init__(
        self, history: History, excludes: Sequence[str], drafts: Mapping[str, bytes]
    ) -> None:
        self._drafts = drafts
        self._history = history
        self._rules = [folders.ignore_patterns(os.curdir, excludes)] if excludes else []
        self._found = SearchResult({}, {}, [], {}, [])

    def run(self, paths: Sequence[str]) -> SearchResult:
        named = {os.path.realpath(path) for path in paths if not os.path.isdir(path)}
        files: dict[str, folders.Candidate] = {}
        with working("Listing files"):
            for file in self._candidates(paths):
                # Links may give one file two paths. The first counts, unless it is ignored.
                if file.real not in files or files[file.real].reason_to_pass:
                    files[file.real] = file
        listed = list(files.values())
        glances = self._glances([None if file.real in named else file.path for file in listed])
        with closing(glances):
            for file, glance in zip(tracked(listed, "Searching"), glances, strict=True):
                self._add(file, glance, file.real in named)
        if c := self._found.by_language.get("c"):
            self._settle_includes(c)
        return self._found

    def _glances(self, paths: Sequence[str | None]) -> Generator[_Glance | None, None, None]:
        """Reading and RE2 let other threads run, and take most of the time in a large tree."""

        def glance_at(part: Sequence[str | None]) -> list[_Glance | None]:
            return [self._quick_glance(path) if path else None for path in part]

        # The first part runs alone, so that what is made on first use is made once.
        first, *parts = [paths[at : at + _PART] for at in range(0, len(paths) or 1, _PART)]
        yield from glance_at(first)
        if parts:
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as pool:
                yield from chain.from_iterable(pool.map(glance_at, parts))

    def _quick_glance(self, path: str) -> _Glance | None:
        return None if (data := read_quickly(path)) is None else self._glance(path, data)

    def _glance(self, path: str, data: bytes) -> _Glance:
        reader = _reader(os.path.basename(path)) or ""
        is_source = not (reader == _TOKENS and sniffing.is_binary(data))
        may_pin = is_source and self._may_pin(sniffing.code_of(data), reader)
        return _Glance(len(data), is_source, may_pin)

    def _read(self, path: str) -> bytes:
        return self._drafts[path] if path in self._drafts else read_bytes(path)

    def _settle_includes(self, files: LanguageFiles) -> None:
        """A file that upstream's header includes is upstream's too, and no binding."""
        headers = self._found.upstream_headers
        for header in headers[:]:
            # Upstream keeps OrtErrorCode in a file of its own, which looks like any copied enum.
            for name in re.findall(rb'#include "(onnxruntime_\w+\.h)"', read_bytes(header)):
                part = os.path.join(os.path.dirname(header), name.decode())
                if files.seeds.pop(part, None) is not None:
                    headers.append(part)

    def _candidates(self, paths: Sequence[str]) -> Iterator[folders.Candidate]:
        passed_over = self._found.passed_over
        for path in paths:
            if os.path.isdir(path):
                yield from folders.files_below(path, _reader, self._rules, passed_over=passed_over)
            else:
                yield folders.Candidate(path, os.path.abspath(path), os.path.realpath(path))
        # A folder that one path leaves out may be named by another.
        for path in paths:
            passed_over.pop(os.path.join(os.path.normpath(path), ""), None)

    @cached_property
    def _seed_filter(self) -> "SeedFilter":
        from ortgate.bindings.search.seeds import SeedFilter

        return SeedFilter(self._history)

    def _add(self, file: folders.Candidate, glance: _Glance | None, is_named: bool) -> None:
        """There is no `glance` at a file that is named, or that could not be read quickly."""
        path, reader, found = file.path, _reader(os.path.basename(file.path)), self._found
        if glance is None:
            if not is_named and folders.is_passed_over(file, found.passed_over):
                return
            # Hundreds of suffixes count as some language's, so such a file need not be source.
            if not is_named and reader == _TOKENS:
                found.passed_over[path] = "unreadable"
                return
            data = self._read(path)
            glance = _Glance(len(data), True, True) if is_named else self._glance(path, data)
        if reader is None:
            raise CannotCheck(
                f"{path} is in no language that ortgate reads; state its pins in a .toml pin file "
                "(see docs/reference/pin-files.md)"
            )
        if not glance.is_source:
            return
        found.order.append(path)
        if not glance.may_pin:
            if reader not in (_PIN_FILE, _TOKENS):
                self._files(reader).add_other(file, glance.size)
            return
        if not is_named and folders.is_passed_over(file, found.passed_over):
            return
        data = self._read(path)
        if reader == _PIN_FILE:
            found.pin_files[path] = data
        elif reader == _TOKENS:
            self._files(tokens.lexer_of(path) or reader).add_seed(path, data, is_named=True)
        elif reader == "c" and sniffing.is_upstream_header(sniffing.code_of(data), self._history):
            found.upstream_headers.append(path)
        elif not is_named and sniffing.is_providers_header(path, data):
            return
        else:
            self._files(reader).add_seed(path, data, is_named)

    def _may_pin(self, code: bytes, reader: str) -> bool:
        if reader == _PIN_FILE:
            return sniffing.is_pin_file(code)
        if os.environ.get(READ_ALL):
            return True
        if reader == _TOKENS:
            return tokens.may_pin(code)
        return self._seed_filter.is_seed(code, reader)

    def _has_name(self, code: bytes) -> bool:
        return bool(os.environ.get(READ_ALL)) or self._seed_filter.has_name(code)

    def _files(self, language: str) -> LanguageFiles:
        found = self._found
        if language not in found.by_language:
            files = LanguageFiles(
                language, self._history, self._rules, found.passed_over, self._read, self._has_name
            )
            found.by_language[language] = files
        return found.by_language[language]


def _reader(file_name: str) -> str | None:
    """The language that a file is lowered from, or another way to read it."""
    language = _LANGUAGES.get(file_name[file_name.rfind(".") :].lower())
    return language or (_TOKENS if tokens.is_source(file_name) else None)
