"""The files and functions of one language that a binding's pins lead to.

This only saves time: the result is that of reading every file. Names are followed both ways. What
carries a table, an entry or a helper is sought wherever it is mentioned, and what a pin depends on
wherever it is declared.
"""

import os
import re
from collections.abc import Callable, Container, Iterable, Sequence, Set
from contextlib import suppress
from functools import cached_property

from ortgate.abi.history import History
from ortgate.bindings import sniffing
from ortgate.bindings.languages import language_of
from ortgate.bindings.search import folders
from ortgate.bindings.search.declarations import is_declared
from ortgate.files import read_quickly
from ortgate.progress import tracked

# How many files beside a named one are looked at. It may lie in a huge folder, such as Downloads.
_MAX_NEIGHBOURS = 500
# Up to this much text, Python's `re` finishes sooner than RE2 loads.
_SMALL_BYTES = 64 << 10
_STRING = re.compile(rb""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'""")
_WORD = re.compile(rb"\w+")


class LanguageFiles:
    """The source files of one language. Only the seeds are held; others are read when asked for."""

    def __init__(
        self,
        language: str,
        history: History,
        rules: Sequence[folders.IgnorePatterns],
        passed_over: folders.PassedOver,
        read: Callable[[str], bytes],
        has_name: Callable[[bytes], bool],
    ) -> None:
        self.seeds: dict[str, bytes] = {}
        """The files that may hold pins. A file that the user names is always one."""
        self._language = language
        self._history = history
        self._rules = rules
        self._passed_over = passed_over
        self._read, self._has_name = read, has_name
        self._others: dict[str, folders.Candidate] = {}
        self._named: list[str] = []
        self._handed_out: set[str] = set()
        self._outside: set[str] = set()
        self._mentioned: set[bytes] = set()
        self._members: set[tuple[bytes, bytes]] = set()
        self._declared: set[bytes] = set()
        self._raw_call: re.Pattern[bytes] | None = None
        self._bytes = 0

    def add_seed(self, path: str, data: bytes, is_named: bool) -> None:
        self.seeds[path] = data
        if is_named:
            self._named.append(path)

    def add_other(self, file: folders.Candidate, size: int) -> None:
        """A file that pins nothing by itself, and that a seed may lead to."""
        self._others[file.path] = file
        self._bytes += size

    @property
    def handed_out(self) -> set[str]:
        return {*self.seeds, *self._handed_out}

    def mentioning(self, names: Iterable[str], raw_call: str = "") -> dict[str, bytes]:
        """The files not yet handed out that have one of these names, or this sign of a raw call.

        For `Session.new`, a file must have both words.
        """
        listed = [_WORD.findall(name.encode())[-2:] for name in names]
        pairs = {(words[0], words[1]) for words in listed if len(words) == 2} - self._members
        self._members |= pairs
        new = _new((words[0] for words in listed if len(words) == 1), self._mentioned)
        patterns = [_any_word(new)] if new else []
        if raw_call and not self._raw_call:
            self._raw_call = re.compile(raw_call.encode())
            patterns.append(raw_call)
        if not ((patterns or pairs) and self._others):
            return {}
        has_sign = self._compiled("|".join(patterns)).search if patterns else lambda code: None

        def is_wanted(code: bytes) -> object:
            return has_sign(code) or any(owner in code and name in code for owner, name in pairs)

        return self._take(self._others, is_wanted)

    def containing(self, pattern: bytes) -> dict[str, bytes]:
        """Every file that has a match, whether or not it was handed out before."""
        has_match, found = self._compiled(pattern.decode()).search, {}
        for path in self.handed_out.union(self._others):
            data = self.seeds.get(path) or read_quickly(path)
            if data and has_match(data) and not self._is_passed_over(path):
                found[path] = data
        self._handed_out.update(found)
        return dict(sorted(found.items()))

    def _is_passed_over(self, path: str) -> bool:
        file = self._others.get(path)
        return file is not None and folders.is_passed_over(file, self._passed_over)

    def declaring(self, names: Iterable[str]) -> dict[str, bytes]:
        """The files not yet handed out that seem to declare one of these names, or assign to it."""
        new = _new(_WORD.findall(" ".join(names).encode()), self._declared)
        if not new or not (paths := [*self._others, *self._neighbours]):
            return {}
        finder = self._compiled(_any_word(new))
        return self._take(
            paths, lambda code: any(is_declared(code, *at.span()) for at in finder.finditer(code))
        )

    def may_pin(self, path: str, function: bytes) -> bool:
        """Every function of a named file may. To follow them all is quicker than to load RE2."""
        return path in self._named or self._has_name(function)

    def is_wanted(self, name: str, function: bytes, file: bytes, variables: Container[str]) -> bool:
        """Is a function sought, does it mention what is, or does it assign to that?

        Only the `variables` and attributes count as assigned to. Any other name is a local.
        """
        words = set(_WORD.findall(function))
        if name.encode() in self._declared or not words.isdisjoint(self._mentioned):
            return True
        if self._raw_call and self._raw_call.search(function):
            return True
        return any(member in words and owner in file for owner, member in self._members) or any(
            is_declared(function, *found.span())
            and (word.decode() in variables or function[found.start() - 1] in b".>@$\"'")
            for word in words & self._declared
            for found in re.finditer(rb"\b%b\b" % word, function)
        )

    @property
    def sought(self) -> int:
        """It grows whenever something new is sought."""
        words = len(self._mentioned) + len(self._members) + len(self._declared)
        return words + bool(self._raw_call)

    def versions(self) -> dict[str, bytes]:
        """The neighbours of named files that state an API version or call GetApi."""
        return self._take(self._neighbours, sniffing.states_version)

    def is_inside(self, path: str) -> bool:
        """False for a file that is only beside a named one: its pins are not reported."""
        return path not in self._outside

    @cached_property
    def _neighbours(self) -> list[str]:
        found = []
        for folder in dict.fromkeys(map(os.path.dirname, self._named)):
            with suppress(OSError):
                names = sorted(os.listdir(folder or os.curdir))
                own = [name for name in names if language_of(name) == self._language]
                found += [os.path.join(folder, name) for name in own[:_MAX_NEIGHBOURS]]
        known = {file.real for file in self._others.values()}
        known.update(map(os.path.realpath, self.seeds))
        beside = [
            path
            for path in found
            if path not in self.seeds
            and os.path.isfile(path)
            and os.path.realpath(path) not in known
            and not folders.is_ignored(os.path.abspath(path), self._rules)
        ]
        self._outside.update(beside)
        self._bytes += sum(map(os.path.getsize, beside))
        return beside

    def _compiled(self, pattern: str) -> re.Pattern[bytes]:
        if self._bytes <= _SMALL_BYTES:
            return re.compile(pattern.encode())
        from ortgate.bindings.search.seed_names import automaton

        return automaton(pattern)

    def _take(self, paths: Iterable[str], is_wanted: Callable[[bytes], object]) -> dict[str, bytes]:
        found = {}
        for path in tracked(list(paths), "Searching for related files"):
            if path in self._handed_out or (data := read_quickly(path)) is None:
                continue
            if not is_wanted(code := sniffing.code_of(data)):
                continue
            # A tokenizer's vocabulary has every word in some string, and takes seconds to parse.
            if len(code) > sniffing.LARGE_BYTES and not is_wanted(_STRING.sub(b"", code)):
                continue
            self._handed_out.add(path)
            if self._is_passed_over(path):
                continue
            is_copy = self._language == "c" and sniffing.is_upstream_header(data, self._history)
            if not (is_copy or b"\0" in data[:4]):
                found[path] = self._read(path)
        return found


def _new(words: Iterable[bytes], sought: set[bytes]) -> Set[bytes]:
    """The words that are not yet among those sought, to which they are added."""
    new = {word for word in words if not word[:1].isdigit()} - sought
    sought |= new
    return new


def _any_word(words: Iterable[bytes]) -> str:
    return rf"\b(?:{b'|'.join(sorted(words)).decode()})\b"
