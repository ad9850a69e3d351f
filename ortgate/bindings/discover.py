"""Finding the bindings at the paths that the user gave."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence

from ortgate.abi.history import History
from ortgate.bindings.languages import language_of
from ortgate.bindings.names import Vocabulary
from ortgate.bindings.pins import Binding
from ortgate.errors import CannotCheck
from ortgate.files import read_bytes

_LOOKS_LIKE_PINS = re.compile(
    rb"\b(?:slots|structs|signatures)\W{1,4}Ort|\[enums\][^\[]*\b(?:ORT_|ONNX_|Ort)"
)


def read_bindings(
    paths: Sequence[str],
    history: History,
    excludes: Sequence[str] = (),
    name_mappings: Mapping[str, str] = {},
) -> list[Binding]:
    names = Vocabulary(history, name_mappings)
    files = {os.path.realpath(file): file for path in paths for file in _files(path)}
    if excludes:
        from pathspec import GitIgnoreSpec

        spec = GitIgnoreSpec.from_lines(excludes)
        files = {k: file for k, file in files.items() if not spec.match_file(os.path.relpath(file))}
    found = [_read(file, names) for file in files.values()]
    bindings = [_with_version(binding, found) for binding in found if binding.pins]
    if not bindings:
        raise CannotCheck(
            f"no pins found in {', '.join(paths)}; give the source that holds the slot numbers, "
            "or state them in a pin file (see docs/pin-files.md)"
        )
    return bindings


def _is_toml(path: str) -> bool:
    return path.lower().endswith(".toml")


def _files(path: str) -> Iterator[str]:
    if not os.path.isdir(path):
        yield path
    for parent, folders, names in os.walk(path):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for file in (os.path.normpath(os.path.join(parent, name)) for name in sorted(names)):
            if language_of(file) or (_is_toml(file) and _LOOKS_LIKE_PINS.search(read_bytes(file))):
                yield file


def _read(path: str, names: Vocabulary) -> Binding:
    data = read_bytes(path)
    if _is_toml(path):
        from ortgate.bindings.pin_file import read_pin_file

        return read_pin_file(path, data, names.history)
    if language := language_of(path):
        from ortgate.bindings.source_file import read_source_file

        return read_source_file(language, path, data, names)
    raise CannotCheck(
        f"{path} is in no language that ortgate reads; state its pins in a .toml pin file "
        "(see docs/pin-files.md)"
    )


def _with_version(binding: Binding, found: list[Binding]) -> Binding:
    """Source that states no version takes the one on which the other source files agree."""
    stated = [other.requested for other in found if other.requested and not _is_toml(other.path)]
    if binding.requested or _is_toml(binding.path) or len({pin.version for pin in stated}) != 1:
        return binding
    return binding._replace(requested=stated[0])
