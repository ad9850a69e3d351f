import shutil
from itertools import pairwise

import pytest

from ortgate.abi.index import read_index
from ortgate.commands.diff.command import diff as compare
from tests.support.downloads import real_headers
from tests.support.headers import release_header, write_header
from tests.support.tools import cross_compiler

RELEASES = list(read_index().releases)

# Each error between neighbours, by its owner, less Ort and ProviderOptions.
BREAKS = {
    "1.6.0": "ArenaCfg",
    "1.7.0": "CUDA",
    "1.8.0": "Api CUDA TensorRT OpenVINO",
    "1.10.0": "ROCM OpenVINO",
    "1.12.0": "OpenVINO",
    "1.14.0": "CUDA ROCM OpenVINO",
    "1.15.0": "CUDA ROCM",
    "1.16.0": "TrainingApi CUDA ROCM",
    "1.17.0": "MIGraphX",
    "1.18.0": "ROCM",
    "1.19.0": "MIGraphX",
    "1.20.0": "MIGraphX",
    "1.23.0": "MIGraphX MIGraphX CreateEpApiFactoriesFn",
}


def test_neighbours_break_where_upstream_did_and_nowhere_else():
    errors, warnings = {}, {}
    for old, new in pairwise(RELEASES):
        for finding in compare(old, new).findings:
            owner = finding.subject.split(".")[0].removeprefix("Ort")
            if finding.severity == "error":
                errors.setdefault(new, []).append(owner.removesuffix("ProviderOptions"))
            elif finding.severity == "warning":
                warnings.setdefault(new, []).append(finding.rule)
    assert errors == {release: owners.split() for release, owners in BREAKS.items()}
    renames = {"1.8.0": 1, "1.10.0": 4, "1.15.0": 2, "1.17.0": 1, "1.30.0": 2}
    assert warnings == {release: ["renamed"] * number for release, number in renames.items()}


def test_every_release_against_itself_gives_nothing():
    assert [name for name in RELEASES if compare(name, name).findings] == []


def test_the_slot_that_1_8_inserted(diff):
    finding = diff("1.7.2", "v1.8.0").findings()[0]
    assert finding["subject"] == "OrtApi.SessionOptionsAppendExecutionProvider_ROCM"
    assert (finding["actual"], "moves 8 slots" in finding["message"]) == (153, True)


def test_a_move_that_leaves_sizeof_alone(diff):
    [finding] = diff("1.17.3", "1.18.0").findings("error")
    assert finding["subject"] == "OrtROCMProviderOptions.enable_hip_graph"
    assert "moves 3 fields" in finding["message"]


@pytest.mark.parametrize("pair", [("1.20.1", "1.21.0"), ("1.24.4", "1.25.0")])
def test_compatible_upgrades(ortgate, pair):
    outcome = ortgate("diff", *pair, "--strict")
    assert (outcome.code, "PASS" in outcome.out) == (0, True)


def test_a_downgrade_loses_slots_and_an_api_version(diff):
    errors = diff("1.25.0", "1.24").findings("error")
    lost = [each["pinned"] for each in errors if each["subject"].startswith("OrtApi.")]
    assert (errors[0]["rule"], lost) == ("api-version-lowered", [415, 416, 417, 418])


def test_a_calling_convention_matters_only_on_windows_x86(diff):
    cross_compiler("windows-x86")
    change = ("signature-changed", "EpSelectionDelegate")
    assert change in diff("1.22", "1.23", "--target", "windows-x86").brief("error")
    for target in ("windows-x86_64", "windows-arm"):
        cross_compiler(target)
        assert change not in diff("1.22", "1.23", "--target", target).brief()


def test_the_text_gives_the_verdict_and_folds_additions(ortgate):
    lines = ortgate("diff", "1.16.0", "1.24.2").out.splitlines()
    assert any(line.startswith("FAIL: 3 errors") for line in lines)
    assert len(lines) < 70 and "New in 1.17.0: 11 functions, 7 options" in lines
    in_full = ortgate("diff", "1.16.0", "1.24.2", "--verbose").out
    assert "OrtApi.SetUserLoggingFunction was appended at slot 266" in in_full


def test_folding_keeps_a_removal_that_moves_others(ortgate):
    text = ortgate("diff", "1.24", "1.22", COLUMNS="300").out
    assert "OrtApi: 97 slots (318 to 414) removed" in text
    assert "migraphx_fp8_enable was removed from byte 8, which moves 8 fields" in text


@pytest.mark.parametrize("pair", [("1.12.1", "1.13.1"), ("1.23.1", "1.23.2")])
def test_a_stand_in_yields_a_note_and_no_change(diff, pair):
    owners = ("OrtTraining", "OrtPropertyType")
    about = [rule for rule, subject in diff(*pair).brief() if subject.startswith(owners)]
    assert about == ["not-recorded"]


def test_a_header_without_its_training_sibling_loses_nothing(diff, tmp_path):
    header = write_header(tmp_path / "h", release_header("1.16.0"))
    for pair in [("1.16.0", header), (header, "1.16.0")]:
        assert diff(*pair).brief() == [("not-recorded", "OrtTrainingApi")]


def test_a_break_on_the_way_to_an_unrecorded_file_is_found(diff):
    inserted = ("member-inserted", "OrtTrainingApi.CreateTrainingSessionFromBuffer")
    assert inserted in diff("1.15.1", "1.23.2").brief("error")
    assert inserted in diff("1.14.1", "latest").brief("error")


def test_real_headers_give_what_their_releases_do(diff):
    sides = real_headers("1.15.1"), real_headers("1.24.2")
    assert diff(*sides).brief("error") == diff("1.15.1", "1.24.2").brief("error") != []


def test_a_package_may_repeat_one_header_but_not_hold_two(diff, tmp_path):
    for platform in ("arm64", "x64"):
        write_header(tmp_path / "pkg" / platform, release_header("1.6.0"))
    assert diff("1.6.0", shutil.make_archive("ort", "zip", "pkg")).findings() == []
    write_header(tmp_path / "pkg/old", release_header("1.4.0"))
    assert "holds 2 versions" in diff("1.6.0", "pkg").err


def test_a_release_wins_over_a_folder_of_its_name(diff, tmp_path):
    for folder in ("1.6.0", "1.99"):
        write_header(tmp_path / folder, release_header("1.4.0"))
    assert diff("1.6.0", "1.6.0").json["checked"]["releases"] == ["1.6.0", "1.6.0"]
    assert diff("1.4.0", "./1.6.0").findings() == diff("1.4.0", "1.99").findings() == []


@pytest.mark.parametrize(
    ("side", "cause"),
    [("1.99", "not recorded"), ("1.16..1.24", "neither one release"), ("gone.h", "nor a path")],
)
def test_sides_that_name_nothing(diff, side, cause):
    outcome = diff("1.24", side)
    assert (outcome.code, outcome.out, cause in outcome.err) == (2, "", True)


def test_an_accepted_break_is_not_called_compatible_outright(ortgate, tmp_path):
    [error] = ortgate("diff", "1.17.3", "1.18.0", "--format", "json").findings("error")
    (tmp_path / "ortgate.toml").write_text(error["accept"])
    outcome = ortgate("diff", "1.17.3", "1.18.0")
    assert (outcome.code, "apart from what the config accepts" in outcome.out) == (0, True)
