"""One reader per language. Each module has `read(path, data) -> Facts` and is imported on use."""

import os
from importlib import import_module

from ortgate.bindings.facts import Facts

MODULES = {".hs": "haskell", ".hsc": "haskell"}


def language_of(path: str) -> str | None:
    return MODULES.get(os.path.splitext(path)[1].lower())


def read_facts(language: str, path: str, data: bytes) -> Facts:
    facts: Facts = import_module(f"{__name__}.{language}").read(path, data)
    return facts
