"""The ways to build one source: for a target, an API version, and other options on or off."""

import os
import re
from collections.abc import Iterator

from ortgate.abi.targets import TARGETS, Target
from ortgate.bindings.arithmetic import evaluate

# A word of a flag or a path, and a pattern of the names of the targets that it stands for.
_TARGET_WORDS = {
    word: pattern
    for pattern, spellings in {
        "windows": "windows win win32 msc msvc mingw mingw32",
        "windows-x86_64": "win64",
        "linux": "linux",
        "macos": "macos osx darwin apple",
        "linux|macos": "unix posix",
        "wasm": "wasm wasm32 emscripten",
        "x86_64": "amd64 x64",
        "x86$": "x86 i386 i686 386 ix86",
        "aarch64|arm64": "aarch64 arm64",
        "arm$": "arm armv7",
        "64$": "lp64 width64",
        "(?<!64)$": "ilp32 width32",
    }.items()
    for word in spellings.split()
}
_NEVER = frozenset({"test", "doc", "docsrs", "__cplusplus"})
_VERSION_FLAG = re.compile(
    r"(?i)(?:feature=(?=v?1[-_.])|(?:feature=)?(?:(?:ort|onnx|onnxruntime|api|version)[-_]?)+)"
    r"v?(?:1[-_.])?(\d\d?)(?:[-_.]0)?(?:_or_\w+)?"
)
_GO_CONSTRAINT = re.compile(rb"^//go:build ([\w &]+)\r?$", re.MULTILINE)
_NEWEST = 1 << 16


class Build:
    """Answers what a source asks about its flags, and remembers the questions."""

    def __init__(self, target: Target, version: int = _NEWEST, options_on: bool = True) -> None:
        self.target = target
        self.version = version
        self._options_on = options_on
        self.versions: set[int] = set()
        self._has_options = False

    def flag(self, name: str) -> bool:
        if selected := _VERSION_FLAG.fullmatch(name):
            self.versions.add(int(selected[1]))
            return int(selected[1]) <= self.version
        patterns = [] if name.startswith("feature=") else _patterns(_tokens(name))
        if patterns or name.startswith("target_") or name in _NEVER:
            return bool(patterns) and _fit(self.target, patterns) == len(patterns)
        self._has_options = True
        return self._options_on

    def holds(self, condition: str) -> bool:
        """A condition that cannot be evaluated counts as one more option."""
        value = evaluate(condition, lambda name, _: self.flag(name))
        return self.flag("") if value is None else bool(value)

    def others(self) -> Iterator["Build"]:
        """The builds to check besides this one, judging by what it was asked."""
        for version in sorted({0, *self.versions})[:-1]:
            yield Build(self.target, version)
        if self._has_options:
            yield Build(self.target, options_on=False)


def is_about_target(condition: str) -> bool:
    return bool(_patterns(_tokens(condition)))


def own_target(path: str, data: bytes, default: Target) -> Target | None:
    """The target that a file is for, by its name, its nearest folders or a Go build constraint."""
    *folders, name = os.path.normpath(path).split(os.sep)[-4:]
    tokens = _tokens(os.path.splitext(name)[0])
    for folder in map(_tokens, folders):
        tokens += folder if _TARGET_WORDS.keys() >= set(folder) - {"pc", "unknown", "gnu"} else ()
    if constraint := _GO_CONSTRAINT.search(data, 0, 4096):
        tokens += _tokens(constraint[1].decode())
    if patterns := _patterns(tokens):
        return max([default, *TARGETS.values()], key=lambda target: _fit(target, patterns))
    return None


def _tokens(text: str) -> list[str]:
    joined = re.sub("x86[-_]64", "amd64", text.lower()).replace("width=", "width")
    return re.findall(r"[a-z\d]+", joined)


def _patterns(tokens: list[str]) -> list[str]:
    return [_TARGET_WORDS[token] for token in tokens if token in _TARGET_WORDS]


def _fit(target: Target, patterns: list[str]) -> int:
    return sum(re.search(pattern, target.name) is not None for pattern in patterns)
