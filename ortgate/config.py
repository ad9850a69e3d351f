"""Project settings, from ortgate.toml or the [tool.ortgate] table of pyproject.toml."""

import os
from typing import Any, NamedTuple

from ortgate.errors import CannotCheck, did_you_mean
from ortgate.files import parse_toml, read_bytes


class Config(NamedTuple):
    api_version: int | None = None


def load_config(folder: str = "") -> Config:
    path, settings = _find(folder)
    for key in settings:
        if key not in Config._fields:
            raise CannotCheck(f"{path}: unknown key {key}{did_you_mean(key, Config._fields)}")
    version = settings.get("api_version")
    if version is not None and (type(version) is not int or version < 1):
        raise CannotCheck(f"{path}: api_version must be a whole number from 1")
    return Config(**settings)


def _find(folder: str) -> tuple[str, dict[str, Any]]:
    path = os.path.join(folder, "ortgate.toml")
    if os.path.isfile(path):
        return path, parse_toml(path, read_bytes(path))
    path = os.path.join(folder, "pyproject.toml")
    if os.path.isfile(path) and b"tool.ortgate" in (data := read_bytes(path)):
        return path, parse_toml(path, data).get("tool", {}).get("ortgate", {})
    return path, {}
