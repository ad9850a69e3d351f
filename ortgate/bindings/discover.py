"""Finding the bindings at the paths that the user gave."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from ortgate.abi.history import History
from ortgate.abi.targets import Target, host
from ortgate.bindings import sniffing, tree
from ortgate.bindings.languages import language_of
from ortgate.bindings.names import Vocabulary
from ortgate.bindings.pins import Binding
from ortgate.errors import CannotCheck
from ortgate.files import read_bytes
from ortgate.progress import tracked

if TYPE_CHECKING:
    from ortgate.bindings.shapes.versions import Statement

_PIN_FILE = "toml"
_MAX_NEIGHBOURS = 500


def read_bindings(
    paths: Sequence[str],
    history: History,
    excludes: Sequence[str] = (),
    name_mappings: Mapping[str, str] = {},
    target: Target | None = None,
) -> list[Binding]:
    """`target` settles cfg and #if gates and lays structs out; by default it is the host."""
    names = Vocabulary(history, name_mappings)
    rules = [tree.rule(os.curdir, excludes)] if excludes else []
    files = {os.path.realpath(file): file for path in paths for file in _files(path, rules)}
    by_language: dict[str, dict[str, bytes]] = {}
    copies = []
    for path in files.values():
        data, language = read_bytes(path), _language(path)
        if language is None:
            raise CannotCheck(
                f"{path} is in no language that ortgate reads; state its pins in a .toml pin file "
                "(see docs/pin-files.md)"
            )
        if language == "c" and sniffing.is_upstream_header(path, data, history):
            copies.append(path)
        else:
            by_language.setdefault(language, {})[path] = data
    found = {
        each.path: each
        for each in _read(by_language, names, target or host(), rules, paths)
        if each.pins
    }
    if not found:
        skipped = f" ({copies[0]} is upstream's own header, which is no binding)" if copies else ""
        raise CannotCheck(
            f"no pins found in {', '.join(paths)}{skipped}; give the source that holds the slot "
            "numbers, or state them in a pin file (see docs/pin-files.md)"
        )
    return [found[path] for path in files.values() if path in found]


def _language(path: str) -> str | None:
    return _PIN_FILE if path.lower().endswith(".toml") else language_of(path)


def _files(path: str, rules: Sequence[tree.Rule]) -> Iterator[str]:
    if os.path.isdir(path):
        for file in tracked(list(tree.files_below(path, _language, rules)), "Searching"):
            if _may_be_binding(file.path) and not tree.is_ignored(file.absolute, file.rules):
                yield file.path
    else:
        yield path


def _may_be_binding(path: str) -> bool:
    language = _language(path)
    try:
        data = read_bytes(path)
    except CannotCheck:
        # A source that cannot be read is reported, unless it is ignored; a dead link is no source.
        return os.path.isfile(path)
    if language == "typescript" and sniffing.is_minified(data):
        return False
    return sniffing.is_pin_file(data) if language == _PIN_FILE else sniffing.may_hold_pins(data)


def _read(
    by_language: Mapping[str, Mapping[str, bytes]],
    names: Vocabulary,
    target: Target,
    rules: Sequence[tree.Rule],
    given: Sequence[str],
) -> Iterator[Binding]:
    stated: list[Statement] = []
    # C comes last: a header may be there for PHP or cffi, which then request the version.
    for language, files in sorted(by_language.items(), key=lambda item: item[0] == "c"):
        if language == _PIN_FILE:
            from ortgate.bindings.pin_file import read_pin_file

            yield from (read_pin_file(path, data, names.history) for path, data in files.items())
            continue
        from ortgate.bindings.sources import Sources

        named = [
            path for path in given if path in files and not sniffing.states_version(files[path])
        ]
        neighbours = dict(_neighbours(named, files, language, rules, names.history))
        sources = Sources(language, files, neighbours, names)
        yield from sources.bindings(target, stated if language == "c" else [])
        stated += sources.stated if language in ("php", "python") else ()


def _neighbours(
    named: Sequence[str],
    sources: Mapping[str, bytes],
    language: str,
    rules: Sequence[tree.Rule],
    history: History,
) -> Iterator[tuple[str, bytes]]:
    """The files beside those that were named one by one, where they may state the API version."""
    known = set(map(os.path.realpath, sources))
    for folder in dict.fromkeys(map(os.path.dirname, named)):
        with suppress(OSError):
            listed = [
                name
                for name in sorted(os.listdir(folder or os.curdir))
                if language_of(name) == language
            ]
            for path in (os.path.join(folder, name) for name in listed[:_MAX_NEIGHBOURS]):
                if os.path.realpath(path) in known or tree.is_ignored(os.path.abspath(path), rules):
                    continue
                with suppress(CannotCheck):
                    data = read_bytes(path)
                    is_copy = language == "c" and sniffing.is_upstream_header(path, data, history)
                    if sniffing.states_version(data) and not is_copy:
                        yield path, data
