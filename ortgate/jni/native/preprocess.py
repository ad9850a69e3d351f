"""Preprocessing without the build's flags and without its dependencies.

A compiler takes one branch of `#ifdef USE_CUDA`, and stops at a missing include. Here every branch
that some build could take is kept. Outside a branch, macros are those of a build with no flags.
If another build gives a macro another string, the unit is read once more with that.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from ortgate.errors import CannotCheck
from ortgate.jni.native import conditions
from ortgate.jni.native.c_file import CFile
from ortgate.jni.native.includes import C_SUFFIXES, HEADER_SUFFIXES, Includes, is_system_header
from ortgate.jni.native.tokens import Branches, IfBranch, Line, Token, on_line
from ortgate.preprocessor.directives import (
    Branch,
    Code,
    Directive,
    Group,
    Part,
    condition_of,
    name_tested_by,
)
from ortgate.preprocessor.macros import Expansion, Macro, TooManyTokens, parse_macro
from ortgate.preprocessor.tokens import NESTING, lex, texts_of

MAX_EXPANDED_TOKENS = 2_000_000
MAX_INCLUDES = 20_000

_PREDEFINED = (
    *("JNIEXPORT", "JNIIMPORT", "JNICALL", "__stdcall", "__cdecl", "_Nonnull", "_Nullable"),
    *("__attribute__(x)", "__declspec(x)", "_Pragma(x)", "__unused", "__restrict"),
)
_PREDEFINED_IN_CPP = (
    "__cplusplus 201703L",
    '__BEGIN_DECLS extern "C" {',
    "__END_DECLS }",
    'EXTERN_C extern "C"',
)


class TranslationUnit(NamedTuple):
    """A source file, with all that it includes."""

    path: str
    is_c: bool
    files: set[str]
    missing_includes: list[str]
    system_includes: list[str]

    @property
    def is_header(self) -> bool:
        return self.path.lower().endswith(HEADER_SUFFIXES)


class Preprocessed(NamedTuple):
    unit: TranslationUnit
    tokens: list[Token]
    """Without the headers that an earlier unit has included with the same macros."""
    skipped: list[Token]
    """`#else` branches that would not parse after their `#if`, such as a second function head."""
    is_repeated: bool = False


def preprocess(includes: Includes, files: Iterable[CFile]) -> Iterator[Preprocessed]:
    already_read: set[object] = set()
    for file in files:
        preprocessor = _Preprocessor(includes, file, already_read)
        preprocessor.read(file)
        yield preprocessor.result
        for strings in preprocessor.other_builds_strings():
            again = _Preprocessor(includes, file, already_read, strings)
            again.read(file)
            yield again.result._replace(unit=preprocessor.result.unit, is_repeated=True)


class _Preprocessor:
    def __init__(
        self,
        includes: Includes,
        file: CFile,
        already_read: set[object],
        strings: Mapping[str, Macro] | None = None,
    ) -> None:
        """`strings` take the place of the macros of those names, outside any undecided branch."""
        # Compilers take `.C` for C++, but it may be a C file with its name in capitals.
        is_cpp = file.path.endswith(".C") and '"C"' in file.text and "__cplusplus" not in file.text
        is_c = file.path.lower().endswith(C_SUFFIXES) and not is_cpp
        self.result = Preprocessed(TranslationUnit(file.path, is_c, set(), [], []), [], [])
        self._includes = includes
        self._already_read = already_read
        self._strings = strings or {}
        self._flagged_strings: dict[str, list[Macro]] = {}
        self._open: list[CFile] = []
        self._reads = 0
        definitions = _PREDEFINED + (() if is_c else _PREDEFINED_IN_CPP)
        self._macros = {macro.name: macro for macro in map(parse_macro, definitions) if macro}
        self._flagged_macros: dict[str, Macro] = {}
        """Macros defined under `#ifdef FLAG`. Only code under such a condition sees them."""
        self._certain = {*self._macros, "__cplusplus"}
        """The names that are defined, or undefined, in every build."""
        self._undecided = 0
        self._expansion = Expansion[Line](self._macros.get, MAX_EXPANDED_TOKENS)
        self._undo: list[list[tuple[str, Macro | None]]] = []
        """For each open branch that needs a flag, the macros as they were before it."""

    def read(self, file: CFile) -> None:
        unit = self.result.unit
        if file in self._open or (file.is_guarded and file.path in unit.files):
            return
        self._reads += 1
        if self._reads > MAX_INCLUDES:
            raise CannotCheck(f"{unit.path} has more than {MAX_INCLUDES:,} includes; exclude it")
        unit.files.add(file.path)
        state = (file, unit.is_c, self._macros_used_by(file)) if file.is_guarded else object()
        self._open.append(file)
        self._parts(file.parts, (), None if state in self._already_read else self.result.tokens)
        self._open.pop()
        self._already_read.add(state)

    def _find(self, name: str) -> Macro | None:
        return self._macros.get(name) or (self._flagged_macros.get(name) if self._undo else None)

    def other_builds_strings(self) -> Iterator[dict[str, Macro]]:
        """After `#ifdef __ANDROID__`, `#define FIELD "a"`, `#else`, `#define FIELD "b"`: "a"."""
        rivals = [
            [macro for macro in dict.fromkeys(macros) if macro != self._macros[name]]
            for name, macros in self._flagged_strings.items()
            if name in self._macros
        ]
        for macros in zip_longest(*rivals):
            yield {macro.name: macro for macro in macros if macro}

    def _expand(self, tokens: Sequence[Token]) -> list[Token]:
        self._expansion.find = self._find if self._undo else self._macros.get
        if self._strings and not self._undecided:
            self._expansion.find = lambda name: self._strings.get(name) or self._macros.get(name)
        try:
            return self._expansion.of(tokens)
        except TooManyTokens as error:
            raise CannotCheck(
                f"{error.args[0].place.where}: macros expand past the limit of "
                f"{MAX_EXPANDED_TOKENS:,} tokens; exclude the file, or give the built library"
            ) from error

    def _expand_on(self, directive: Directive, texts: Sequence[str]) -> list[str]:
        return texts_of(self._expand([*on_line(texts, self._open[-1].line_of(directive))]))

    def _macros_used_by(self, file: CFile) -> frozenset[Macro]:
        used: set[Macro] = set()
        names = self._macros.keys() & file.words
        while new := {self._macros[name] for name in names} - used:
            used |= new
            names = {text for macro in new for text in macro.body if text in self._macros}
        return frozenset(used)

    def _parts(self, parts: Sequence[Part], branches: Branches, out: list[Token] | None) -> None:
        for part in parts:
            if isinstance(part, Directive):
                self._directive(part)
            elif isinstance(part, Group):
                self._group(part, branches, out)
            elif out is not None:
                out += self._expand(self._open[-1].tokens(part, branches))

    def _directive(self, directive: Directive) -> None:
        if directive.word == "define" and (macro := parse_macro(directive.rest)):
            self._set(macro.name, macro)
        elif directive.word == "undef":
            self._set(directive.rest, None)
        elif directive.word in ("include", "import"):
            spelling = directive.rest
            if not spelling.startswith(("<", '"')):
                spelling = "".join(self._expand_on(directive, lex(spelling)))
            if file := self._includes.find(spelling, self._open[-1]):
                self.read(file)
            elif is_system_header(spelling):
                self.result.unit.system_includes.append(spelling)
            else:
                self.result.unit.missing_includes.append(spelling)

    def _set(self, name: str, macro: Macro | None) -> None:
        if self._undo:
            self._undo[-1].append((name, self._macros.get(name)))
        self._assign(name, macro)
        (self._certain.discard if self._undecided else self._certain.add)(name)

    def _assign(self, name: str, macro: Macro | None) -> None:
        if macro:
            self._macros[name] = macro
        else:
            self._macros.pop(name, None)

    def _group(self, group: Group, branches: Branches, out: list[Token] | None) -> None:
        possible: list[Branch] = []
        default = None
        for branch in group.branches:
            holds, is_certain = self._test(branch)
            if holds and is_certain and not possible:
                self._parts(branch.parts, branches, out)
                return
            if holds or not is_certain:
                possible.append(branch)
            default = default or (branch if holds else None)
            if holds and is_certain:
                break
        all_fit = out is None or len(possible) < 2 or all(map(_stands_alone, possible))
        kept = default or next(iter(possible), None)
        self._undecided += 1
        for index, branch in enumerate(possible):
            inner = (*branches, IfBranch(group.branches[0].condition.end, index))
            target = out if all_fit or branch is kept else self.result.skipped
            if branch is default:
                self._parts(branch.parts, inner, target)
            else:
                self._flagged_branch(branch, inner, target)
        self._undecided -= 1

    def _flagged_branch(self, branch: Branch, branches: Branches, out: list[Token] | None) -> None:
        self._undo.append([])
        self._parts(branch.parts, branches, out)
        for name, earlier in reversed(self._undo.pop()):
            if macro := self._macros.get(name):
                self._flagged_macros.setdefault(name, macro)
                if macro.body and all(text.startswith('"') for text in macro.body):
                    self._flagged_strings.setdefault(name, []).append(macro)
            self._assign(name, earlier)

    def _test(self, branch: Branch) -> conditions.Truth:
        texts = [self._with_defined_answered(text) for text in condition_of(branch.condition)]
        holds, is_certain = conditions.evaluate(self._expand_on(branch.condition, texts))
        is_certain &= all(text in self._certain for text in texts if text in self._macros)
        return holds, is_certain or bool(holds and branch.guarded_name)

    def _with_defined_answered(self, text: str) -> str:
        if (name := name_tested_by(text)) is None:
            return text
        if name in self._certain:
            return str(int(name in self._macros))
        return conditions.MAYBE_TRUE if name in self._macros else conditions.MAYBE_FALSE


def _texts(branch: Branch) -> Iterator[str]:
    for part in branch.parts:
        if isinstance(part, Code):
            yield from lex(part.text)
        elif isinstance(part, Group):
            yield from _texts(part.branches[-1])


def _stands_alone(branch: Branch) -> bool:
    """Whether a branch is whole statements, declarations or elements of a list."""
    texts = list(_texts(branch))
    is_balanced = not sum(NESTING.get(text, 0) for text in texts)
    return not texts or (is_balanced and texts[-1] in (";", "}", ","))
