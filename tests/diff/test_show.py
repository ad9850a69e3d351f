import struct

import pytest

from tests.support import ROOT

needs_64_bits = pytest.mark.skipif(struct.calcsize("P") != 8, reason="states 64-bit offsets")


@pytest.fixture
def show(ortgate):
    def run(*arguments):
        [match] = ortgate("show", *arguments, "--format", "json").json["matches"]
        return match

    return run


def releases(match):
    return [change["release"] for change in match["changes"]]


def test_a_function(show, ortgate):
    match = show("CreateArenaCfg")
    assert (match["slot"], match["first_release"], releases(match)) == (156, "1.6.0", ["1.8.0"])
    assert "CreateArenaCfg)(size_t max_mem," in match["declaration"]
    assert "slot 155 became 156" in ortgate("show", "CreateArenaCfg").out
    assert show("CreateArenaCfg", "--release", "1.7")["slot"] == 155


def test_a_slot_lists_all_that_it_held(show):
    held = [(each["name"], each["releases"][0]) for each in show("155")["occupants"]]
    assert held == [("CreateArenaCfg", "1.6.0"), ("SetGlobalDenormalAsZero", "1.8.0")]
    assert show("OrtTrainingApi.3")["stand_in"] == "1.23.1"


def test_an_enumerator(show):
    match = show("ORT_ENABLE_LAYOUT")
    assert (match["value"], match["first_release"], match["changes"]) == (3, "1.23.0", [])


@needs_64_bits
def test_a_struct(show, ortgate):
    match = show("OrtCUDAProviderOptions")
    assert (match["size"], match["members"][2]["offset"]) == (64, 8)
    assert sorted(set(releases(match))) == ["1.14.0", "1.15.0", "1.16.0", "1.7.0", "1.8.0"]
    assert "8       8  size_t gpu_mem_limit" in ortgate("show", "OrtCUDAProviderOptions").out


def test_a_whole_table(show, ortgate):
    match = show("OrtApi", "--release", "1.24")
    assert [each["slot"] for each in match["members"]] == list(range(415))
    assert "     414  " in ortgate("show", "OrtApi", "--release", "1.24").out


def test_a_name_that_is_gone_says_what_became_of_it(show):
    match = show("cuda_mem_limit")
    assert (match["last_release"], match["changes"][0]["new"]) == ("1.7.2", "gpu_mem_limit")


@pytest.mark.parametrize(
    ("name", "declaration"),
    [
        ("OrtGetApiBase", "const OrtApiBase* ORT_API_CALL OrtGetApiBase(void);"),
        ("OrtStatusPtr", "typedef OrtStatus* OrtStatusPtr;"),
        ("OrtEnv", "struct OrtEnv;"),
        ("OrtLoggingLevel", "2  ORT_LOGGING_LEVEL_WARNING"),
        ("GetName", "OrtEpFactory.GetName"),
    ],
)
def test_other_kinds(ortgate, name, declaration):
    assert declaration in ortgate("show", name).out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["CreateArnaCfg"], "did you mean CreateArenaCfg"),
        (["enable_layout"], "did you mean ORT_ENABLE_LAYOUT"),
        (["OrtApi.Rum"], "did you mean OrtApi.Run"),
        ([""], "give a name"),
        (["9999"], "OrtApi ends at slot"),
        (["OrtEnv.3"], "not a table"),
        (["300", "--release", "1.7"], "is not in 1.7.2; it is in 1.22.0"),
        (["CreateArenaCfg", "--release", "1.3"], "it is in 1.6.0"),
        ([], "Give a name"),
    ],
)
def test_what_cannot_be_shown(ortgate, arguments, words):
    outcome = ortgate("show", *arguments)
    assert (outcome.code, outcome.out, words in outcome.err) == (2, "", True)


@needs_64_bits
def test_the_history_page_is_current(ortgate):
    table = ortgate("show", "--history").out
    assert "| 1.8.0 | built programs |" in table
    assert f"\n\n{table}\n" in (ROOT / "docs/reference/abi-history.md").read_text()
