"""--api-version and --binding."""

from pathlib import Path

import pytest

from tests.runtime.libraries import SLOTS, WHEEL, stand_in
from tests.support import ROOT
from tests.support.tools import program


def pins(text):
    Path("pins.toml").write_text(text)
    return "--binding", "pins.toml"


def test_a_served_version_passes(smoke):
    assert smoke(stand_in(), "--api-version", 17).findings() == []


@pytest.mark.parametrize(("version", "oldest"), [(18, "1.18.0"), (24, "1.24.1"), (999, "1.999.0")])
def test_a_library_that_is_too_old(sole_error, version, oldest):
    error = sole_error(stand_in(), "--api-version", version)
    assert (error["rule"], error["pinned"], error["actual"]) == ("library-too-old", version, 17)
    assert f"release {oldest} or later" in error["help"]


@pytest.mark.parametrize("has_compiler", [True, False])
def test_a_bindings_request_and_null_slots_need_no_compiler(smoke, sole_error, has_compiler):
    compiler = program("cc") if has_compiler else "no-such-compiler"
    library = stand_in(nulled=SLOTS["EnableProfiling"])
    error = sole_error(library, *pins("api_version = 18\n[slots.OrtApi]\nRun = 9"), CC=compiler)
    assert (error["rule"], error["line"]) == ("library-too-old", 1)
    outcome = smoke(library, *pins("[slots.OrtApi]\nRun = 9\nEnableProfiling = 14"), CC=compiler)
    assert outcome.brief("error") == [("null-slot", "OrtApi.EnableProfiling")]
    checked = outcome.json["checked"]
    assert (checked["slots"], checked["unchecked"]) == ((2, 0) if has_compiler else (0, 2))
    assert outcome.brief("warning") == ([] if has_compiler else [("pins-unchecked", "CC")])
    assert outcome.json["cases"][0]["ok"]


def test_a_binding_that_states_no_version_requests_what_its_pins_need(sole_error):
    binding = pins(f"[slots.OrtApi]\nGetBuildInfoString = {SLOTS['GetBuildInfoString']}")
    error = sole_error(stand_in(version="1.14.0", highest=14), *binding, CC="no-such-compiler")
    assert (error["rule"], error["pinned"]) == ("library-too-old", 15)


@pytest.mark.parametrize(("highest", "severities"), [(16, ["error"]), (17, ["warning"]), (18, [])])
def test_a_version_that_features_select(smoke, highest, severities):
    Path("lib.rs").write_text(
        'pub const ORT_API_VERSION: u32 = 17 + cfg!(feature = "api-18") as u32;\n'
        "pub const SLOT_CREATE_ENV: usize = 3;\n"
        '#[cfg(feature = "api-18")] pub const SLOT_RELEASE_ENV: usize = 92;\n'
    )
    outcome = smoke(stand_in(version=f"1.{highest}.0", highest=highest), "--binding", "lib.rs")
    found = [(each["rule"], each["severity"]) for each in outcome.findings()]
    assert found == [("library-too-old", severity) for severity in severities]


def test_pins_are_verified_on_the_librarys_own_release(smoke):
    binding = "--binding", ROOT / "tests/samples/api7.toml"
    assert smoke(stand_in(version="1.7.0", highest=7), *binding).findings() == []
    outcome = smoke(stand_in(), *binding)
    assert {rule for rule, _ in outcome.brief("error")} == {"wrong-slot"}
    assert outcome.json["checked"]["releases"] == ["1.17.3"]


@pytest.mark.parametrize(
    ("version", "highest", "record"),
    [("1.17.9", 17, "1.17.3"), ("1.27.9", 27, "1.27.1"), ("1.18.0", 17, "1.17.3")],
)
def test_the_nearest_record_stands_in(smoke, version, highest, record):
    binding = pins(f"api_version = {highest}\n[slots.OrtApi]\nRun = 9")
    outcome = smoke(stand_in(version=version, highest=highest), *binding)
    assert outcome.code == 0 and outcome.json["checked"]["releases"] == [record]
    assert outcome.brief("note") == [("unrecorded-release", "ORT_API_VERSION")]


def test_a_request_newer_than_every_record_is_the_librarys_to_answer(smoke):
    library = stand_in(version="1.99.0", highest=99)
    outcome = smoke(library, *pins("api_version = 98\n[slots.OrtApi]\nRun = 10"))
    assert outcome.brief("error") == [("wrong-slot", "OrtApi.Run")]


def test_a_table_that_the_build_leaves_out(smoke):
    outcome = smoke(
        stand_in(), *pins("api_version = 17\n[slots.OrtTrainingApi]\nSaveCheckpoint = 1")
    )
    assert outcome.brief() == [("null-slot", "OrtTrainingApi")] and outcome.code == 0


def test_a_source_binding_on_a_real_library(smoke):
    outcome = smoke(WHEEL, "--binding", ROOT / "examples/haskell", "--strict")
    assert outcome.code == 0 and outcome.json["checked"]["slots"] == 7


def test_pins_count_as_unchecked_when_the_library_does_not_work(smoke):
    outcome = smoke(stand_in(highest=0), *pins("[slots.OrtApi]\nRun = 9"))
    assert outcome.code == 1 and outcome.json["checked"]["unchecked"] == 1


def test_a_binding_without_pins_cannot_be_checked(smoke):
    assert smoke(WHEEL, *pins("")).code == 2
