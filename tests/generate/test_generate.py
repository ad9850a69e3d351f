import re
import tomllib
from pathlib import Path

import pytest

from ortgate.cli.subcommands.generate import LANGUAGES
from tests.support.headers import declarations, release_header, write_header


@pytest.fixture
def generate(ortgate):
    return lambda *options, lang="toml": ortgate("generate", "--lang", lang, *options)


@pytest.mark.parametrize("release", ["1.0.0", "1.8.0", "1.17.0", "1.29.0"])
def test_all_that_a_version_declares_is_written(generate, release):
    pins = tomllib.loads(generate("--release", f"{release}..").out)
    declared = declarations(release)
    assert pins["slots"]["OrtApi"] == {n: i for i, n in enumerate(declared["structs"]["OrtApi"])}
    values = [value for enum in declared["enums"].values() for value in enum.values()]
    assert sorted(pins["enums"].values()) == sorted(values)


def test_names_choose_constants_in_any_order(generate):
    names = ["OrtApi.CreateEnv", "Run", "ORT_ENABLE_ALL", "ExecutionMode", "OrtApiBase", "Run"]
    out = generate("--api-version", 17, *names).out
    assert out == generate("--api-version", 17, *reversed(names)).out
    assert tomllib.loads(out) == {
        "api_version": 17,
        "slots": {
            "OrtApi": {"CreateEnv": 3, "Run": 9},
            "OrtApiBase": {"GetApi": 0, "GetVersionString": 1},
        },
        "enums": {"ORT_ENABLE_ALL": 99, "ORT_SEQUENTIAL": 0, "ORT_PARALLEL": 1},
    }


def test_output_is_the_same_in_every_process(ortgate_process):
    runs = [ortgate_process("generate", "--lang", "c", PYTHONHASHSEED=seed) for seed in "12"]
    assert runs[0].stdout == runs[1].stdout != b""


def test_a_slot_that_moves_is_refused_and_the_advice_works(generate):
    outcome = generate("--api-version", 7, "CreateArenaCfg", "--output", "slots.toml")
    assert (outcome.code, Path("slots.toml").exists()) == (2, False)
    slots = [
        tomllib.loads(generate("--api-version", 7, "--release", spec).out)["slots"]["OrtApi"]
        for spec in re.findall(r"--release ([\d.]+)", outcome.err)
    ]
    assert [each["CreateArenaCfg"] for each in slots] == [155, 156]
    assert slots[0].keys() == slots[1].keys()
    assert generate("--api-version", 7, "Run").code == 0


def test_the_version_comes_from_the_config_else_the_oldest_release_named(generate):
    write_header(Path("vendor"), release_header("1.20.1"))
    assert "api_version = 20\n" in generate("--header", "vendor", "Run").out
    assert "api_version = 18\n" in generate("--release", "1.18..", "Run").out
    Path("ortgate.toml").write_text('api_version = 7\nreleases = ["1.8.."]')
    assert "CreateArenaCfg = 156\n" in generate().out


def test_a_version_with_no_record_ends_at_its_last_slot(generate):
    assert max(tomllib.loads(generate("--api-version", 27).out)["slots"]["OrtApi"].values()) == 421


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["CreateEnvv"], "did you mean CreateEnv?"),
        (["--api-version", 5, "CreateArenaCfg"], "raise --api-version"),
        (["--api-version", 22, "--release", "1.24", "ORT_ENABLE_LAYOUT"], "raise --api-version"),
        (["--api-version", 15, "OrtTrainingApi"], "narrow the releases"),
        (["--api-version", 17, "--release", "1.16"], "1.16 is too old"),
        (["--api-version", 99], "headers fetch"),
        (["--module", "Slots"], "leave --module out"),
        (["--lang", "java", "--module", "a; b"], "no java module name"),
        (["--lang", "cobol"], "haskell"),
    ],
)
def test_what_cannot_be_written_is_refused(generate, options, cause):
    outcome = generate(*options)
    assert (outcome.code, outcome.out) == (2, "")
    assert cause in outcome.err


@pytest.mark.parametrize("lang", [*LANGUAGES, "C#", "ts"])
def test_every_language_has_a_writer(generate, lang):
    assert re.search(r"(?i)run\b.* 9\b", generate("Run", lang=lang).out)
