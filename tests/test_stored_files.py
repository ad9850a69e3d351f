"""Configs, pin files and records that each release read or wrote still open whole.

Never edit the samples.
"""

import shutil
from pathlib import Path

import pytest

from tests.support import ROOT


def restore(version):
    shutil.copytree(ROOT / f"tests/samples/stored-by-{version}", ".", dirs_exist_ok=True)


@pytest.mark.parametrize(
    ("version", "counts", "header", "accepted"),
    [
        ("0.1.0", [3, 2, 1, 1, 0], "records/1.17.0", ["ORT_ENABLE_LAYOUT"]),
        (
            "0.2.0",
            [3, 1, 1, 1, 0],
            "records/1.15.1",
            ["OrtApi.Run", "ORT_ENABLE_LAYOUT", "OrtROCMProviderOptions"],
        ),
    ],
)
def test_every_key_and_pin_is_read(ortgate, version, counts, header, accepted):
    restore(version)
    outcome = ortgate("verify", "--strict", "--format", "json")
    checked = outcome.json["checked"]
    assert (outcome.code, outcome.json["schema"], outcome.findings()) == (0, 1, [])
    kinds = ("slots", "enums", "structs", "signatures", "unchecked")
    assert [checked[kind] for kind in kinds] == counts
    assert {"1.20.0", "1.24.4", header} <= set(checked["releases"])
    assert "1.25.0" not in checked["releases"]
    assert [finding["subject"] for finding in outcome.json["accepted"]] == accepted


@pytest.mark.parametrize(
    ("version", "release", "slots"), [("0.1.0", "1.17.0", 276), ("0.2.0", "1.15.1", 254)]
)
def test_the_record_declares_what_its_release_does(ortgate, version, release, slots):
    restore(version)
    for sides in (("records", release), (release, "records")):
        outcome = ortgate("diff", *sides, "--format", "json")
        assert {rule for rule, _ in outcome.brief()} <= {"not-recorded"}
        assert outcome.json["checked"]["slots"] >= slots


@pytest.mark.parametrize(("version", "path"), [("0.1.0", "slots.py"), ("0.2.0", "src/slots.py")])
def test_the_config_still_lets_a_wrong_pin_fail(ortgate, version, path):
    restore(version)
    Path(path).write_text(Path(path).read_text().replace("= 23", "= 24"))
    assert ortgate("verify", "--format", "json").brief() == [
        ("wrong-slot", "OrtApi.SetSessionGraphOptimizationLevel")
    ]
