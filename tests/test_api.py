import json
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import ortgate as api
from ortgate.report.formats import FORMATS
from tests.support import ROOT

PINS = "api_version = 17\n[slots.OrtApi]\nRun = 10\n"


def test_verify_gives_the_report_of_the_command(verify):
    expected = verify(PINS, "--release", "1.20").json
    report = api.verify(Path("pins.toml"), releases="1.20")
    assert (
        not report
        and isinstance(report, api.Report)
        and isinstance(report.findings[0], api.Finding)
    )
    assert json.loads(api.render(report, "json")) == expected
    assert "--> pins.toml:3:" in api.render(report)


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
    Path("ortgate.toml").write_text("\n".join(each.accept for each in errors))
    assert errors and api.diff("1.7.2", "1.8.0").ok
    assert ortgate("diff", "1.7.2", "1.8.0").code == 0
    assert api.diff("1.20.1", "1.20.1").findings == []


def test_smoke_runs_the_wheel_and_every_format_takes_its_report():
    report = api.smoke(Path(find_spec("onnxruntime").origin).parent)
    assert report.ok and report.details["cases"][0]["output"] == [7, 7, 7]
    assert 'name="add"' in api.render(report, "junit")
    Path("libonnxruntime.so").write_text("no library")
    broken = api.smoke("libonnxruntime.so")
    assert all(broken.findings[0].rule in api.render(broken, name) for name in FORMATS)


def test_audit_and_trace_give_the_reports_of_their_commands(ortgate):
    folder = Path(find_spec("onnxruntime").origin).parent / "capi"
    expected = ortgate("audit", folder, "--api-version", 999, "--format", "json").json
    report = api.audit(folder, api_version=999)
    assert not report and json.loads(api.render(report, "json")) == expected
    [library] = folder.glob("libonnxruntime.so*")
    leak = f"""import ctypes as c
entry = c.CDLL({str(library)!r}).OrtGetApiBase
entry.restype = c.POINTER(c.c_void_p)
table = c.CFUNCTYPE(c.POINTER(c.c_void_p), c.c_uint32)(entry()[0])(1)
c.CFUNCTYPE(c.c_void_p, c.c_int, c.c_char_p)(table[0])(1, b"lost")"""
    report = api.trace([sys.executable, "-c", leak], strict=True)
    found = [(each.rule, each.subject) for each in report.findings]
    assert (report.ok, found) == (False, [("leak", "OrtApi.CreateStatus")])


def test_the_examples_of_the_manual_pass(monkeypatch):
    manual = (ROOT / "docs/reference/python-api.md").read_text()
    Path("test_manual.py").write_text(manual.partition("```python")[2].partition("```")[0])
    shutil.copytree(ROOT / "examples/haskell", "src")
    monkeypatch.setenv("ORT_DYLIB_PATH", str(Path(find_spec("onnxruntime").origin).parent))
    assert b"3 passed" in subprocess.check_output([sys.executable, "-m", "pytest", "-q"])


def test_importing_the_package_loads_none_of_it():
    script = "import sys, ortgate; print([m for m in sys.modules if m.startswith('ortgate.')])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
    assert all(getattr(api, name) for name in api.__all__) and not hasattr(api, "other")
