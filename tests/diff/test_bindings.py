from pathlib import Path

import pytest

from tests.support import ROOT
from tests.support.headers import declarations

INSERTED = ("member-inserted", "OrtApi.SessionOptionsAppendExecutionProvider_ROCM")
CUDA = "OrtCUDAProviderOptions"


@pytest.fixture
def upgrade(diff, tmp_path):
    def run(pins, old, new):
        (tmp_path / "pins.toml").write_text(pins)
        return diff(old, new, "--binding", "pins.toml")

    return run


def test_a_binding_below_the_insertion_may_upgrade(upgrade):
    outcome = upgrade("[slots.OrtApi]\nCreateEnv = 3\nRun = 9", "1.7.2", "1.8.0")
    assert (outcome.code, outcome.findings()) == (0, [])
    assert outcome.json["checked"]["slots"] == 2


def test_a_folder_of_source(diff):
    assert diff("1.7.2", "1.8.0", "--binding", ROOT / "examples/haskell").brief() == [INSERTED]


def test_a_moved_pin_is_named_at_its_line(upgrade):
    outcome = upgrade("[slots.OrtApi]\nRun = 9\nCreateArenaCfg = 155", "1.7.2", "1.8.0")
    [finding] = outcome.findings()
    assert (outcome.code, outcome.brief(), finding["line"]) == (1, [INSERTED], 3)
    assert "pins CreateArenaCfg" in finding["message"]


def test_a_pinned_struct_is_touched_by_all_its_changes(upgrade):
    assert upgrade(f"[structs.{CUDA}]\nsize = 40", "1.7.2", "1.8.0").brief() == [
        ("struct-grew", f"{CUDA}.default_memory_arena_cfg"),
        ("renamed", f"{CUDA}.cuda_mem_limit"),
    ]


def test_a_break_in_what_a_pinned_function_takes(upgrade):
    pins = "[slots.OrtApi]\nSessionOptionsAppendExecutionProvider_CUDA = 152"
    expected = [("struct-grew", f"{CUDA}.default_memory_arena_cfg")]
    assert upgrade(pins, "1.7.2", "1.8.0").brief() == expected


def test_an_enumerator_under_either_name(upgrade):
    for name in ("HEURISTIC", "OrtCudnnConvAlgoSearchHeuristic"):
        assert upgrade(f"[enums]\n{name} = 1", "1.9", "1.10").brief() == [("renamed", "HEURISTIC")]


@pytest.mark.parametrize(("version", "rules"), [(20, []), (21, ["api-version-lowered"])])
def test_a_downgrade_is_safe_down_to_the_requested_version(upgrade, version, rules):
    outcome = upgrade(f"api_version = {version}\n[slots.OrtApi]\nRun = 9", "1.24", "1.20")
    assert [rule for rule, _ in outcome.brief()] == rules


def test_pins_that_were_not_compared_never_pass_in_silence(upgrade):
    training = "[slots.OrtTrainingApi]\nLoadCheckpoint = 0\n"
    assert upgrade(training, "1.24", "1.25").code == 2
    outcome = upgrade(training + "[slots.OrtApi]\nRun = 9", "1.24", "1.25")
    assert outcome.brief() == [("not-recorded", "OrtTrainingApi")]
    assert outcome.json["checked"]["unchecked"] == 1


def test_a_path_with_no_pins_is_no_pass(diff):
    assert diff("1.7.2", "1.8.0", "--binding", ".").code == 2


def go_mirror(release, length=None):
    fields = [*declarations(release)["structs"]["OrtApi"]][:length]
    return "package ort\ntype OrtApi struct {\n" + "".join(f"{n} uintptr\n" for n in fields) + "}\n"


@pytest.mark.parametrize(("length", "expected"), [(153, []), (154, [INSERTED])])
def test_a_mirrored_table_is_touched_as_far_as_it_goes(diff, length, expected):
    Path("api.go").write_text(go_mirror("1.7.2", length))
    assert diff("1.7.2", "1.8.0", "--binding", "api.go").brief() == expected


def test_a_mirrored_field_with_an_unknown_name_counts_by_its_slot(diff):
    text = go_mirror("1.7.2", 154).replace(
        "SessionOptionsAppendExecutionProvider_OpenVINO", "Intel"
    )
    Path("api.go").write_text(text)
    assert diff("1.7.2", "1.8.0", "--binding", "api.go").brief() == [INSERTED]


def test_a_mirror_uses_only_the_structs_that_it_mirrors(diff):
    Path("api.go").write_text(go_mirror("1.16.0"))
    assert diff("1.16.0", "1.18.0", "--binding", "api.go").findings() == []
    fields = "DeviceId int32\nMigraphxFp16Enable int32\nMigraphxInt8Enable int32\n"
    Path("api.go").write_text(
        go_mirror("1.16.0") + f"type OrtMIGraphXProviderOptions struct {{\n{fields}}}\n"
    )
    [(rule, subject)] = diff("1.16.0", "1.18.0", "--binding", "api.go").brief()
    assert (rule, subject.split(".")[0]) == ("struct-grew", "OrtMIGraphXProviderOptions")
