"""One reader per language. Each module is imported on use, and has a `LanguageReader`."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ortgate.bindings.reader import Reader

_SUFFIXES = {
    "c": ".c .h .cc .cpp .cxx .hh .hpp .hxx .inc .inl",
    "csharp": ".cs",
    "dart": ".dart",
    "go": ".go",
    "haskell": ".hs .hsc",
    "java": ".java",
    "julia": ".jl",
    "kotlin": ".kt .kts",
    "php": ".php",
    "python": ".py",
    "ruby": ".rb",
    "rust": ".rs",
    "typescript": ".ts .mts .cts .tsx .js .mjs .cjs .jsx",
    "zig": ".zig",
}
MODULES = {suffix: module for module, listed in _SUFFIXES.items() for suffix in listed.split()}


def language_of(path: str) -> str | None:
    return MODULES.get(os.path.splitext(path)[1].lower())


def reader_for(language: str, path: str, data: bytes) -> "Reader":
    from ortgate.bindings.syntax import Source

    kind: type[Reader] = import_module(f"{__name__}.{language}").LanguageReader
    return kind(Source(path, data, kind.GRAMMAR))
