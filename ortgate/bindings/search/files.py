"""Finding the files that may hold pins, from which the reading starts."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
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


class SearchResult(NamedTuple):
    """The files that a search found, by how each is to be read."""

    by_language: dict[str, LanguageFiles]
    pin_files: dict[str, bytes]
    token_files: dict[str, bytes]
    """The files that may hold pins, in a language that is not lowered."""
    upstream_headers: list[str]
    passed_over: folders.PassedOver
    order: list[str]
    """Every path, in the order for reports."""

    @property
    def read(self) -> set[str]:
        """The files that were looked at, with any .gitignore that lies above them."""
        files = {*self.order}.union(*(each.handed_out for each in self.by_language.values()))
        return files | folders.gitignores_above(files)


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
        self._found = SearchResult({}, {}, {}, [], {}, [])

    def run(self, paths: Sequence[str]) -> SearchResult:
        named = {os.path.realpath(path) for path in paths if not os.path.isdir(path)}
        files: dict[str, folders.Candidate] = {}
        with working("Listing files"):
            for file in self._candidates(paths):
                # Of two ways to one file, the first counts, unless it is ignored.
                if file.real not in files or files[file.real].reason_to_pass:
                    files[file.real] = file
        for file in tracked(list(files.values()), "Searching"):
            self._add(file, file.real in named)
        if c := self._found.by_language.get("c"):
            self._settle_includes(c)
        return self._found

    def _read(self, path: str) -> bytes:
        return self._drafts[path] if path in self._drafts else read_bytes(path)

    def _settle_includes(self, files: LanguageFiles) -> None:
        """What a C file is can depend on the header that includes it."""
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

    def _add(self, file: folders.Candidate, is_named: bool) -> None:
        path, reader, found = file.path, _reader(os.path.basename(file.path)), self._found
        data = None if is_named else read_quickly(path)
        if data is None:
            if not is_named and folders.is_passed_over(file, found.passed_over):
                return
            # Hundreds of suffixes count as some language's, so such a file need not be source.
            if not is_named and reader == _TOKENS:
                found.passed_over[path] = "unreadable"
                return
            data = self._read(path)
        if reader is None:
            raise CannotCheck(
                f"{path} is in no language that ortgate reads; state its pins in a .toml pin file "
                "(see docs/pin-files.md)"
            )
        if reader == _TOKENS and not is_named and sniffing.is_binary(data):
            return
        found.order.append(path)
        code = sniffing.code_of(data)
        if not is_named and not self._may_pin(code, reader):
            if reader not in (_PIN_FILE, _TOKENS):
                self._files(reader).add_other(file, len(data))
        elif not is_named and folders.is_passed_over(file, found.passed_over):
            return
        elif reader == _PIN_FILE:
            found.pin_files[path] = self._read(path)
        elif reader == _TOKENS:
            found.token_files[path] = self._read(path)
        elif reader == "c" and sniffing.is_upstream_header(code, self._history):
            found.upstream_headers.append(path)
        else:
            self._files(reader).add_seed(path, self._read(path), is_named)

    def _may_pin(self, code: bytes, reader: str) -> bool:
        if reader == _PIN_FILE:
            return sniffing.is_pin_file(code)
        if os.environ.get(READ_ALL):
            return True
        return (
            tokens.may_pin(code) if reader == _TOKENS else self._seed_filter.is_seed(code, reader)
        )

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


def _language(path: str) -> str | None:
    return _LANGUAGES.get(path[path.rfind(".") :].lower())


def _reader(file_name: str) -> str | None:
    """The language that a file is lowered from, or another way to read it."""
    return _language(file_name) or (_TOKENS if tokens.is_source(file_name) else None)
