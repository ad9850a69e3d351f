"""The questions of a maintainer who plans an upgrade."""

from pathlib import Path

import pytest


@pytest.mark.parametrize(
    "pins",
    [
        "api_version = 32\n[slots.OrtApi]\nRun = 9",
        "api_version = 17\n[slots.OrtApi]\nRun = 10",
        "api_version = 25\n[slots.OrtApi]\nRun = 9",
    ],
)
def test_diff_and_verify_give_one_verdict(ortgate, pins):
    Path("pins.toml").write_text(pins)
    moved = ortgate("diff", "1.24", "1.25.0", "--binding", "pins.toml")
    assert moved.code == ortgate("verify", "pins.toml", "--release", "1.25.0").code
    assert ("is safe" in moved.out) == (moved.code == 0)


def test_new_lists_what_the_binding_lacks_by_release(ortgate):
    def listed(*options):
        outcome = ortgate("diff", "1.16.3", "1.18.0", "--new", "--format", "json", *options)
        return {addition["subject"]: addition for addition in outcome.json["could_wrap"]}

    Path("pins.toml").write_text("[slots.OrtApi]\nKernelInfoGetAllocator = 278")
    every = listed()
    assert every.keys() - listed("--binding", "pins.toml").keys() == {
        "OrtApi.KernelInfoGetAllocator"
    }
    assert every["ep.context_enable"]["since"] == "1.17.0"
    assert every["OrtApi.SetDeterministicCompute"]["since"] == "1.17.0"
    assert every["OrtApi.KernelInfoGetAllocator"]["since"] == "1.18.0"
    assert "OrtAllocator** out" in every["OrtApi.KernelInfoGetAllocator"]["declaration"]
    assert "OrtApi.Run" not in every


def test_plain_diff_gives_its_additions_by_release_with_their_declarations(ortgate):
    lines = ortgate("diff", "1.16.3", "1.18.0").out.splitlines()
    newer = lines.index("New in 1.18.0:")
    assert any("SetDeterministicCompute)(OrtSessionOptions* " in line for line in lines[:newer])
    assert any("KernelInfoGetAllocator)(" in line for line in lines[newer:])
    assert "New in" not in ortgate("diff", "1.18.0", "1.16.3").out


def test_show_says_what_the_library_goes_on_pointing_to(ortgate):
    out = ortgate("show", "CreateTensorWithDataAsOrtValue", "AddInitializer", "GetErrorMessage").out
    assert "p_data is not copied, and must outlive out." in out
    assert "val must outlive options" in out
    assert "the result is lent, as a part of status" in out


def test_show_takes_several_names_and_says_who_owns_what(ortgate):
    names = ["OrtApi.CreateSession", "GetTensorMemoryInfo", "CreateArenaCfg", "gpu_graph_id"]
    out = ortgate("show", *names, "OrtDmlApi.3").out
    assert "out is yours; free it with ReleaseSession. env must outlive it." in out
    assert "mem_info is lent, as a part of value" in out
    assert "use OrtApi.CreateArenaCfgV2" in out
    assert "gpu_graph_id: run option in 1.18.0" in out
    assert "OrtDmlApi.FreeGPUAllocation: slot 3" in out


def test_show_suggests_a_key(ortgate):
    outcome = ortgate("show", "session.disable_prepaking")
    assert (outcome.code, "session.disable_prepacking" in outcome.err) == (2, True)
