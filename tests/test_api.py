import json
import subprocess
import sys
from pathlib import Path

import pytest

import ortgate as api

PINS = "api_version = 17\n[slots.OrtApi]\nRun = 10\n"


def test_verify_gives_the_report_of_the_command(verify):
    expected = verify(PINS, "--release", "1.20").json
    report = api.verify(Path("pins.toml"), releases="1.20")
    assert isinstance(report, api.Report) and isinstance(report.findings[0], api.Finding)
    assert json.loads(api.render(report, "json")) == expected
    assert api.render(report).startswith("pins.toml:3: error: ")


def test_verify_reads_the_config_and_fixes():
    Path("pins.toml").write_text(PINS)
    Path("ortgate.toml").write_text('releases = ["1.18.0"]')
    report = api.verify(fix=True)
    assert (report.ok, report.checked["releases"]) == (True, ["1.18.0"])
    assert Path("pins.toml").read_text().endswith("Run = 9\n")


def test_strict_fails_on_a_warning():
    Path("pins.toml").write_text("api_version = 17\n[enums]\nORT_ENABLE_LAYOUT = 3")
    assert api.verify(["pins.toml"]).ok and not api.verify(["pins.toml"], strict=True).ok


@pytest.mark.parametrize("options", [{}, {"api_version": 0}])
def test_what_cannot_be_checked_raises(options):
    with pytest.raises(api.CannotCheck):
        api.verify(**options)


def test_diff_applies_acceptances_as_the_command_does(ortgate):
    errors = [each for each in api.diff("1.7.2", "1.8.0").findings if each.severity == "error"]
    entry = '[[accept]]\nrule = "{0.rule}"\nsubject = "{0.subject}"\nreason = "unused"\n'
    Path("ortgate.toml").write_text("".join(map(entry.format, errors)))
    assert errors and api.diff("1.7.2", "1.8.0").ok
    assert ortgate("diff", "1.7.2", "1.8.0").code == 0
    assert api.diff("1.20.1", "1.20.1").findings == []


def test_importing_the_package_loads_none_of_it():
    script = "import sys, ortgate; print([m for m in sys.modules if m.startswith('ortgate.')])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
    assert all(getattr(api, name) for name in api.__all__) and not hasattr(api, "other")
