"""Project settings, from ortgate.toml or the [tool.ortgate] table of pyproject.toml.

A config may come from an untrusted checkout, so no key names a program, a library or an output.
"""

import os
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from ortgate.errors import CannotCheck, did_you_mean
from ortgate.files import parse_toml, read_bytes
from ortgate.place import Place
from ortgate.report.model import Acceptance

if TYPE_CHECKING:
    from ortgate.report.rules import Rule

_LIST_EXAMPLES = {
    "paths": "src",
    "excludes": "vendor/",
    "releases": "1.20..",
    "headers": "vendor/ort",
    "targets": "windows-x86",
    "ignore": "narrow-path",
}
_PATH_KEYS = ("paths", "excludes", "headers")
_ACCEPT_KEYS = ("rule", "subject", "reason")
_PYPROJECT = "pyproject.toml"
CONFIG_FILE = "ortgate.toml"
CHECKS = ("verify", "diff", "smoke", "trace", "audit", "jni")
"""The commands that give a report."""


class Config(NamedTuple):
    paths: Sequence[str] = ()
    excludes: Sequence[str] = ()
    releases: Sequence[str] = ()
    headers: Sequence[str] = ()
    targets: Sequence[str] = ()
    api_version: int | None = None
    names: Mapping[str, str] = {}
    accessors: Mapping[str, Literal["", "slot", "byte"]] = {}
    accept: Sequence[Acceptance] = ()
    ignore: Sequence[str] = ()
    """The rules whose warnings are not reported."""
    file: str | None = None
    """The file that these settings came from. A config cannot set this."""

    @property
    def accept_table(self) -> str:
        """The heading of an accept entry in that file."""
        return "tool.ortgate.accept" if self.file == _PYPROJECT else "accept"


_KEYS = [field for field in Config._fields if field != "file"]


def load_config() -> Config:
    """Read the current folder's config. With none, every setting is empty."""
    found = _find()
    return _config(*found) if found else Config()


def _find() -> tuple[str, bytes, Any] | None:
    """The config's path, its bytes and its settings."""
    if os.path.lexists(path := CONFIG_FILE):
        data = read_bytes(path)
        return path, data, parse_toml(path, data)
    # Parsing costs a tenth of a run, so first look for our name. Without its NULs, a file in
    # UTF-16 matches too, and then gets the parser's error.
    path = _PYPROJECT
    if os.path.isfile(path) and b"ortgate" in (data := read_bytes(path)).replace(b"\0", b""):
        tools = parse_toml(path, data).get("tool")
        if isinstance(tools, dict) and "ortgate" in tools:
            return path, data, tools["ortgate"]
    return None


def _config(path: str, data: bytes, settings: Any) -> Config:
    if not isinstance(settings, dict):
        raise CannotCheck(f"{path}: tool.ortgate must be a table; start it with [tool.ortgate]")
    if "tool" in settings:
        raise CannotCheck(f"{path}: unknown key tool; [tool.ortgate] is for pyproject.toml alone")
    _allow_only(path, settings, _KEYS)
    for key, example in _LIST_EXAMPLES.items():
        if not (isinstance(listed := settings.get(key, []), list) and all(map(_is_text, listed))):
            raise CannotCheck(f'{path}: {key} must be a list of strings, such as ["{example}"]')
    version = settings.get("api_version", 1)
    if type(version) is not int or not 1 <= version < 1 << 32:
        raise CannotCheck(f"{path}: api_version must be a whole number from 1")
    names = settings.get("names", {})
    if not (isinstance(names, dict) and all(map(_is_text, names.values()))):
        raise CannotCheck(
            f'{path}: names must be a table of strings, such as SLOT_OPT = "OrtApi.Run"; '
            "put quotes around a key that has a dot"
        )
    accessors = settings.get("accessors", {})
    if not (
        isinstance(accessors, dict) and all(unit in ("slot", "byte") for unit in accessors.values())
    ):
        raise CannotCheck(
            f'{path}: accessors must be a table that gives each name "slot" or "byte", '
            'such as entry_at = "slot"'
        )
    entries = settings.get("accept", [])
    if not (isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries)):
        raise CannotCheck(f"{path}: accept must be a list of tables; head each with two brackets")
    for rule in settings.get("ignore", []):
        if known_rule(f"{path}: ignore", rule).severity == "error":
            raise CannotCheck(
                f"{path}: ignore: {rule} is an error, which cannot be switched off; "
                f"accept today's findings with `ortgate accept --rule {rule} --reason TEXT`"
            )
    for key in _PATH_KEYS:
        settings[key] = [*map(_file_name, settings.get(key, []))]
    accept = [_acceptance(path, data, entry) for entry in entries]
    return Config(**settings)._replace(accept=accept, file=path)


def _file_name(text: str) -> str:
    """TOML is UTF-8, and so are the names that it gives, whatever the locale."""
    return os.fsdecode(text.encode())


def known_rule(where: str, name: str) -> "Rule":
    """`where` is the key or the option that gives the name."""
    from ortgate.report.rules import all_rules

    if name not in all_rules():
        hint = did_you_mean(name, all_rules())
        raise CannotCheck(f"{where}: unknown rule {name}{hint}; `ortgate explain` lists them")
    return all_rules()[name]


def _acceptance(path: str, data: bytes, entry: dict[str, Any]) -> Acceptance:
    # tomllib keeps no positions; the subject's first mention is near enough to show.
    start = max(data.find(f"{quote}{entry.get('subject')}{quote}".encode()) for quote in "\"'")
    line = data.count(b"\n", 0, start) + 1 if start >= 0 else 0
    where = f"{path}:{line}: accept" if line else f"{path}: accept"
    _allow_only(
        where, entry, [*_ACCEPT_KEYS, "value", "path", "command", "source", "lines", "count"]
    )
    most = entry.get("count")
    if most is not None and not (type(most) is int and most > 0):
        raise CannotCheck(f"{where}: count must be a whole number from 1")
    if "lines" in entry and not (
        type(entry["lines"]) is int and entry["lines"] > 0 and "source" in entry
    ):
        raise CannotCheck(f"{where}: lines must be a whole number from 1, and needs a source")
    if type(entry.get("value", 0)) not in (int, str):
        raise CannotCheck(f"{where}: value must be a whole number or a string, as the report gives")
    # A subject is the user's own text, which may be blank, as in FindClass("").
    if not isinstance(entry.get("subject"), str):
        raise CannotCheck(f"{where}: each entry needs a subject, as a string")
    for key in ("rule", "reason", *entry.keys() & {"path", "source"}):
        if not _is_text(entry.get(key)):
            raise CannotCheck(f"{where}: each entry needs a {key}, as a string that is not empty")
    known_rule(where, entry["rule"])
    if entry.get("command", "verify") not in CHECKS:
        raise CannotCheck(f"{where}: command must be one of {', '.join(CHECKS)}")
    file = entry.get("path") and _file_name(entry["path"])
    keys = {key: value for key, value in entry.items() if key != "count"}
    return Acceptance(Place(path, line), **keys)._replace(path=file, most=most)


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip()) and "\0" not in value


def _allow_only(where: str, table: Mapping[str, object], allowed: Collection[str]) -> None:
    for key in table:
        if key not in allowed:
            hint = did_you_mean(key, allowed)
            raise CannotCheck(f"{where}: unknown key {key}{hint}; use {', '.join(allowed)}")
