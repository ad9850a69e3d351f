"""Puts a program's modules into files, and writes the imports that they then need."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from corpus.generated.plan import Plan
from corpus.generated.sheets import Scope, fill, sheet, unmarked

_GO_MODULE = Path(__file__).parents[2] / "tests/trace/programs/go"
_PACKAGE = "ortbind"
_MAIN = ("main",)
_AT_THE_TOP = ("slots", "runtime", "holder", "binder")
_C_FUNCTION = re.compile(r"(?!typedef|enum|struct \w+ \{|static|#)(.*\)) \{")
_C_VARIABLE = re.compile(r"(?!typedef|enum|struct \w+ \{|static|#)([^=\n]*?)(?: =.*)?;")


class _Module(NamedTuple):
    path: tuple[str, ...]
    code: str
    uses: Mapping[tuple[str, ...], list[str]]
    """The names that it takes from each other module."""


def module_path(plan: Plan, unit: str) -> tuple[str, ...]:
    if unit == "main" or plan.parts["files"] == "one":
        return _MAIN
    if plan.parts["files"] == "several":
        return (unit,)
    if plan.parts["files"] == "subfolders" and unit in _AT_THE_TOP:
        return (_PACKAGE, unit)
    if plan.path_word == "internal":  # Go lets only the folder above it import from there.
        return (plan.path_word, unit)
    return (_PACKAGE, plan.path_word, unit)


def project_files(language: str) -> dict[str, str]:
    """A Go program needs the modules that the traced Go program needs."""
    if language != "go":
        return {}
    _, _, needs = (_GO_MODULE / "go.mod").read_text().partition("\n")
    return {"go.mod": f"module binding\n{needs}", "go.sum": (_GO_MODULE / "go.sum").read_text()}


def files(plan: Plan, units: Mapping[str, str]) -> dict[str, str]:
    spellings = sheet(plan.language)
    codes: dict[tuple[str, ...], str] = defaultdict(str)
    for unit, code in units.items():
        if code.strip():
            codes[module_path(plan, unit)] += code + "\n\n"
    modules: list[_Module] = []
    for path, code in codes.items():
        used = set(re.findall(r"\w+", code))
        uses = {earlier.path: sorted(used & _defined(earlier, spellings)) for earlier in modules}
        modules.append(_Module(path, code, {key: names for key, names in uses.items() if names}))
    written = project_files(plan.language)
    for module in modules:
        written |= _WRITERS[plan.language](module, modules, spellings)
    return {path: re.sub(r"\n{3,}", "\n\n", text).strip() + "\n" for path, text in written.items()}


def _defined(module: _Module, spellings: Scope) -> set[str]:
    found = re.finditer(spellings["definition"], unmarked(module.code), re.MULTILINE)
    return {name for match in found for name in match.groups() if name}


def _text(module: _Module, spellings: Scope, imports: list[str], **more: str) -> str:
    library = [line for word, line in spellings["imports"].items() if word in module.code]
    lines = "\n".join([*dict.fromkeys(library), *imports])
    return fill("$file", {**spellings, **more, "imports": lines, "code": module.code.strip()})


def _python(module: _Module, _modules: list[_Module], spellings: Scope) -> dict[str, str]:
    imports = [
        f"from {'.'.join(path)} import {', '.join(names)}" for path, names in module.uses.items()
    ]
    return {"/".join(module.path) + ".py": _text(module, spellings, imports)}


def _c(module: _Module, _modules: list[_Module], spellings: Scope) -> dict[str, str]:
    """Functions and variables go to a source file, and their declarations to a header."""
    stem = "/".join(module.path)
    imports = _includes(module, "h")
    if module.path == _MAIN:
        return {f"{stem}.c": _text(module, spellings, imports)}
    declared, defined = [], []
    for block in re.split(r"\n\n+(?=\S)", module.code.strip()):
        if function := _C_FUNCTION.match(unmarked(block)):
            declared.append(f"{function[1]};")
        elif variable := _C_VARIABLE.match(unmarked(block)):
            declared.append(f"extern {variable[1]};")
        else:
            declared.append(block)
            continue
        defined.append(block)
    header = _text(module._replace(code="\n\n".join(declared)), spellings, imports)
    source = "\n\n".join([f'#include "{module.path[-1]}.h"', *defined])
    return {f"{stem}.h": f"#pragma once\n{header}"} | ({f"{stem}.c": source} if defined else {})


def _cpp(module: _Module, _modules: list[_Module], spellings: Scope) -> dict[str, str]:
    """Headers alone, since each further source file takes long to compile."""
    text = _text(module, spellings, _includes(module, "hpp"))
    if module.path == _MAIN:
        return {"main.cpp": text}
    return {"/".join(module.path) + ".hpp": f"#pragma once\n{text}"}


def _includes(module: _Module, suffix: str) -> list[str]:
    up = "../" * (len(module.path) - 1)
    return [f'#include "{up}{"/".join(path)}.{suffix}"' for path in module.uses]


def _go(module: _Module, _modules: list[_Module], spellings: Scope) -> dict[str, str]:
    """Files at the top share a package. Each in a subfolder is a package of its own."""
    name = module.path[-1]
    code, imports = module.code, []
    for path, names in module.uses.items():
        if len(path) > 1:
            imports.append(f'"binding/{"/".join(path)}"')
            code = re.sub(rf'(?<![\w."])(?<!// )({"|".join(names)})\b', rf"{path[-1]}.\1", code)
    folder = "/".join(module.path) + "/" if len(module.path) > 1 else ""
    text = _text(module._replace(code=code), spellings, imports, package=name if folder else "main")
    return {f"{folder}{name}.go": text}


def _rust(module: _Module, modules: list[_Module], spellings: Scope) -> dict[str, str]:
    imports = [
        f"use crate::{'::'.join(path)}::{{{', '.join(names)}}};"
        for path, names in module.uses.items()
    ]
    if module.path == _MAIN:
        imports += _rust_modules([other.path for other in modules if other is not module])
    return {"/".join(module.path) + ".rs": _text(module, spellings, imports)}


def _rust_modules(paths: list[tuple[str, ...]]) -> list[str]:
    lines = []
    for name in dict.fromkeys(path[0] for path in paths):
        inner = _rust_modules([path[1:] for path in paths if path[0] == name and path[1:]])
        lines.append(f"pub mod {name} {{ {' '.join(inner)} }}" if inner else f"pub mod {name};")
    return lines


def _java(module: _Module, _modules: list[_Module], spellings: Scope) -> dict[str, str]:
    def qualified(path: tuple[str, ...]) -> list[str]:
        return ["org", *path[:-1], f"Ort{path[-1].title()}"]

    imports = [
        f"import static {'.'.join(qualified(path))}.{name};"
        for path, names in module.uses.items()
        for name in names
    ]
    *package, name = qualified(module.path)
    text = _text(module, spellings, imports, package=".".join(package), name=name)
    return {"/".join([*package, name]) + ".java": text}


_WRITERS: Mapping[str, Callable[[_Module, list[_Module], Scope], dict[str, str]]] = {
    "python": _python,
    "c": _c,
    "cpp": _cpp,
    "go": _go,
    "rust": _rust,
    "java": _java,
}
