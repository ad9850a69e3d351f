"""What `generate` writes, `verify` reads in full and `--fix` restores."""

import re
from pathlib import Path

import pytest

from ortgate.cli.subcommands.generate import LANGUAGES

SUFFIXES = {"haskell": "hs", "rust": "rs", "csharp": "cs", "python": "py", "typescript": "ts"}
NUMBER = re.compile(r"(?m)^(.* = |#define \w+ )(-?\d+)(;?)$")
SELECTIONS = [
    ["--api-version", 1],
    ["--api-version", 8],
    ["--api-version", 29],
    ["--api-version", 17, "OrtTrainingApi"],
    ["--api-version", 17, "Run"],
    ["--api-version", 17, "ORT_ENABLE_ALL"],
]


@pytest.fixture(params=LANGUAGES)
def write(ortgate, request):
    def run(*options):
        name = f"slots.{SUFFIXES.get(request.param, request.param)}"
        assert ortgate("generate", "--lang", request.param, "--output", name, *options).code == 0
        return Path(name)

    return run


@pytest.mark.parametrize("options", SELECTIONS, ids=str)
def test_every_constant_is_checked(ortgate, write, options):
    _version, *constants = NUMBER.findall(write(*options).read_text())
    outcome = ortgate("verify", "--strict", "--format", "json")
    assert outcome.code == 0, outcome.out[-2000:]
    checked, [binding] = outcome.json["checked"], outcome.json["bindings"]
    assert (checked["slots"] + checked["enums"], checked["unchecked"]) == (len(constants), 0)
    assert (binding["api_version"], binding["api_version_from"]) == (options[1], "source")


def test_fix_restores_every_constant(ortgate, write):
    source = write("--api-version", 29)
    right = source.read_text()
    start = NUMBER.search(right).end()
    spoilt = NUMBER.sub(lambda match: f"{match[1]}{int(match[2]) + 2}{match[3]}", right[start:])
    source.write_text(right[:start] + spoilt)
    outcome = ortgate("verify", "--fix")
    assert outcome.code == 0, outcome.out[-2000:]
    assert source.read_text() == right
