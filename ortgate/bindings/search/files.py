"""Finding the files that may hold pins, and then the files that those need."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

from ortgate.abi.history import History
from ortgate.bindings import sniffing, tokens
from ortgate.bindings.languages import MODULES
from ortgate.bindings.search import folders
from ortgate.errors import CannotCheck
from ortgate.files import MAX_TEXT_BYTES, read_bytes
from ortgate.progress import tracked, working

if TYPE_CHECKING:
    from ortgate.bindings.search.seeds import SeedFilter

_PIN_FILE = "toml"
_TOKENS = "tokens"
_LANGUAGES = {**MODULES, ".toml": _PIN_FILE}
# How many files beside a named one are looked at. It may lie in a huge folder, such as Downloads.
_MAX_NEIGHBOURS = 500
# Up to this much text, Python's `re` finishes sooner than RE2 loads.
_SMALL_BYTES = 64 << 10

# How much of a declaration is looked at on each side of its name.
_CONTEXT_BYTES = 300

_KEYWORDS = (
    "define|const|let|var|val|fn|func|fun|def|function|macro|macro_rules!|get|class|struct|enum|"
    "union|type|typealias|interface|trait|object|module|mod|record|data|newtype|pattern|as"
)
# What stands before and after a name where it is declared.
_DECLARATIONS = (
    (rf"\b(?:{_KEYWORDS})[ \t]+(?:self\.|mut |\([^()\n]*\) *)?", r"(?![*&]| +[*&]*\w+[,)])"),
    (r"\b(?:define\(|attach_function |callback |enum |typedef .*)[\"':]", ""),
    (r"\b(?:typedef|delegate)\b[^;\n]*", r"\s*[;()]"),
    # `A = 1`, `A: u32 = 1`, `A, B = 1, 2`, `self.a = 1` and Go's `A Slot = 1`
    ("", r"(?:[ \t]*:[^=\n;(){:][^=\n;(){]*|(?:, *\w+)+)?[ \t]*(?:::\w+ *)?:?=[^=]"),
    (r"^[ \t]*", r" +[\w.]+ *=[^=;\n]*$"),
    # `int slot(int n) {` and `slot(n) = n`
    (
        r"(?:^[ \t]*|[\w>*&\]?][ \t]+[*&]*(?:\w+::)?)",
        r"(?:<[^<>\n]*>)?\((?:[^;{}()]|\([^;{}()]*\))*\)[\w \t,:]*\s*(?:\{|=[^=])",
    ),
    # An enumerator, a key, a field or a Haskell signature, on a line of its own
    (r"^[ \t]*(?:pub |case |\| *)?[\"']?", r"(?:[\"']?[ \t]*(?::|,|\r?$)|\(\d| +[\w.*]+\r?$)"),
    (r"[{,] *", ": "),
    (r"\benum\b[^;{}\n]*\{[^{}\n]*", ""),
    (r"(?:\} *|^[ \t]*(?:(?:public|private|internal|static|final|late) )+[^=(\n]*)", r" *[;{]"),
)


def uses(words: Iterable[str], numbered: Iterable[str] = ()) -> str:
    """A pattern for any of the words, or one of the `numbered` with a number: `call(api, 9)`."""
    forms = [(words, ""), (numbered, r"[^;\n]{0,40}[(\[,+ ]\s*\d")]
    found = [rf"\b(?:{'|'.join(map(re.escape, each))})\b{after}" for each, after in forms if each]
    return "|".join(found)


class LanguageFiles:
    """The source files of one language. Only the seeds are held; others are read when asked for."""

    def __init__(
        self,
        language: str,
        history: History,
        rules: Sequence[folders.IgnorePatterns],
        passed_over: folders.PassedOver,
        read: Callable[[str], bytes],
    ) -> None:
        self.seeds: dict[str, bytes] = {}
        """The files that may hold pins. A file that the user names is always one."""
        self._language = language
        self._history = history
        self._rules = rules
        self._passed_over = passed_over
        self._read = read
        self._others: dict[str, folders.Candidate] = {}
        self._named: list[str] = []
        self._handed_out: set[str] = set()
        self._outside: set[str] = set()
        self._sought: set[tuple[str, str]] = set()
        self._bytes = 0

    def add_seed(self, path: str, data: bytes, is_named: bool) -> None:
        self.seeds[path] = data
        if is_named:
            self._named.append(path)

    def add_other(self, file: folders.Candidate, size: int) -> None:
        """A file that pins nothing by itself, and that a seed may need."""
        self._others[file.path] = file
        self._bytes += size

    def add_users_of_own_table(self) -> None:
        """Where C declares its own OrtApi, a file that calls GetApi may hold pins."""
        if self._others and any(map(sniffing.declares_table, self.seeds.values())):
            self.seeds |= self._take(self._others, sniffing.takes_own_table)

    @property
    def handed_out(self) -> set[str]:
        return {*self.seeds, *self._handed_out}

    def declaring(self, words: Set[str], is_near: bool = False) -> dict[str, bytes]:
        """The files not yet handed out that seem to declare one of these identifiers."""
        names = self._new("declared", words)
        if not names or not (paths := [*self._others, *self._neighbours]):
            return {}
        finder = self._compiled(uses(names))
        return self._take(
            paths,
            lambda code: any(_is_declared(code, *at.span()) for at in finder.finditer(code)),
            is_near,
        )

    def using(self, words: Set[str], numbered: Set[str] = frozenset()) -> dict[str, bytes]:
        """The files below the given folders, not yet handed out, that have one of these uses."""
        new = self._new("used", words), self._new("numbered", numbered)
        if not any(new) or not self._others:
            return {}
        paths = [each for each in self._others if not folders.is_test_file(each)]
        return self._take(paths, self._compiled(uses(*new)).search, is_near=True)

    def add_callers(self, accessors: Set[str]) -> None:
        """Any file that has one of the config's accessors may hold pins."""
        if accessors and self._others:
            self.seeds |= self._take(self._others, self._compiled(uses(accessors)).search)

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
                own = [name for name in names if _language(name) == self._language]
                found += [os.path.join(folder, name) for name in own[:_MAX_NEIGHBOURS]]
        known = {each.real for each in self._others.values()} | set(
            map(os.path.realpath, self.seeds)
        )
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

    def _new(self, purpose: str, words: Set[str]) -> list[str]:
        """The words that no earlier search has covered."""
        new = sorted(
            word for word in words if word.isidentifier() and (purpose, word) not in self._sought
        )
        self._sought.update((purpose, word) for word in new)
        return new

    def _compiled(self, pattern: str) -> re.Pattern[bytes]:
        if self._bytes <= _SMALL_BYTES:
            return re.compile(pattern.encode())
        from ortgate.bindings.search.seed_names import automaton

        return automaton(pattern)

    def _take(
        self, paths: Iterable[str], is_wanted: Callable[[bytes], object], is_near: bool = False
    ) -> dict[str, bytes]:
        """`is_near`: only files that mention ORT, or that lie beside one which may hold pins."""
        found, beside = {}, {os.path.dirname(each) for each in (*self.seeds, *self._handed_out)}
        for path in tracked(list(paths), "Searching for related files"):
            if path in self._handed_out or (data := _read_quickly(path)) is None:
                continue
            code = sniffing.code_of(data)
            if (len(code) > sniffing.LARGE_BYTES and b"OrtApi" not in code) or not is_wanted(code):
                continue
            if is_near and os.path.dirname(path) not in beside and not sniffing.mentions_ort(data):
                continue
            self._handed_out.add(path)
            if path in self._others and _is_passed_over(self._others[path], self._passed_over):
                continue
            is_copy = self._language == "c" and sniffing.is_upstream_header(data, self._history)
            if not (is_copy or b"\0" in data[:4]):
                found[path] = self._read(path)
        return found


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
        """What a C file is can depend on the header that includes it, or that it includes."""
        headers = self._found.upstream_headers
        for header in headers[:]:
            # Upstream keeps OrtErrorCode in a file of its own, which looks like any copied enum.
            for name in re.findall(rb'#include "(onnxruntime_\w+\.h)"', read_bytes(header)):
                part = os.path.join(os.path.dirname(header), name.decode())
                if files.seeds.pop(part, None) is not None:
                    headers.append(part)
        files.add_users_of_own_table()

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
        data = None if is_named else _read_quickly(path)
        if data is None:
            if not is_named and _is_passed_over(file, found.passed_over):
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
        elif not is_named and _is_passed_over(file, found.passed_over):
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
        return (
            tokens.may_pin(code) if reader == _TOKENS else self._seed_filter.is_seed(code, reader)
        )

    def _files(self, language: str) -> LanguageFiles:
        found = self._found
        if language not in found.by_language:
            files = LanguageFiles(
                language, self._history, self._rules, found.passed_over, self._read
            )
            found.by_language[language] = files
        return found.by_language[language]


def _is_passed_over(file: folders.Candidate, passed_over: folders.PassedOver) -> bool:
    """Does a rule leave this file out? If so it is counted, so ask only about a wanted file."""
    if reason := file.reason_to_pass:
        passed_over[file.path] = reason
    return reason is not None


def declared_names(code: bytes) -> set[bytes]:
    """The first name that each line seems to declare. A later one may be its type."""
    names = set()
    word = re.compile(rb"[A-Za-z_]\w*")
    for line in re.finditer(rb".+", code):
        words = word.finditer(code, line.start(), min(line.end(), line.start() + _CONTEXT_BYTES))
        if first := next((each for each in words if _is_declared(code, *each.span())), None):
            names.add(first[0])
    return names


def _is_declared(code: bytes, start: int, end: int) -> bool:
    line = code[max(0, start - _CONTEXT_BYTES) : start].rpartition(b"\n")[2]
    return not line.lstrip().startswith((b"//", b"* ")) and any(
        after.match(code, end, end + _CONTEXT_BYTES) and before.search(line)
        for before, after in _declarations()
    )


@cache
def _declarations() -> list[tuple[re.Pattern[bytes], re.Pattern[bytes]]]:
    return [
        (re.compile(f"{before}$".encode()), re.compile(after.encode(), re.MULTILINE))
        for before, after in _DECLARATIONS
    ]


def _language(path: str) -> str | None:
    return _LANGUAGES.get(path[path.rfind(".") :].lower())


def _reader(file_name: str) -> str | None:
    """The language that a file is lowered from, or another way to read it."""
    return _language(file_name) or (_TOKENS if tokens.is_source(file_name) else None)


def _read_quickly(path: str) -> bytes | None:
    """Three times as fast as `read_bytes`. On any fault it gives None; that function says why."""
    try:
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
        try:
            size = os.fstat(descriptor).st_size
            data = os.read(descriptor, size) if size <= MAX_TEXT_BYTES else b""
            return data if len(data) == size else None
        finally:
            os.close(descriptor)
    except OSError:
        return None
