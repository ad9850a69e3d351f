"""`trace` and `smoke` on several libraries. pip's index is a local folder of wheels."""

import json
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from junitparser import JUnitXml
from markdown_it import MarkdownIt

import ortgate as api
from ortgate.commands.runs.wheels import wanted_releases
from ortgate.libraries.versions import version_of_file
from ortgate.report.formats import FORMATS
from tests.runtime.libraries import WHEEL, cc
from tests.support.downloads import downloaded
from tests.trace.tracing import PROGRAMS, oldest_library

NEWEST = version_of_file(str(WHEEL))
ADD = PROGRAMS / "add.py"


@pytest.fixture
def both():
    return ["--library", oldest_library(), "--library", WHEEL]


def wheel(folder, release, library=None):
    folder.mkdir(exist_ok=True)
    path, info = (
        folder / f"onnxruntime-{release}-py3-none-any.whl",
        f"onnxruntime-{release}.dist-info",
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: onnxruntime\nVersion: {release}\n"
        )
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
        if library:
            archive.write(library, f"onnxruntime/capi/libonnxruntime.so.{release}")
    return path


@pytest.fixture
def old():
    return downloaded("pypi/1.19.2") / "onnxruntime/capi/libonnxruntime.so.1.19.2"


@pytest.fixture
def index(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "index"))
    monkeypatch.setenv("ORTGATE_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "index"


def results(report):
    return {run["name"]: run["result"] for run in report["runs"]}


@pytest.mark.parametrize(
    ("specs", "wanted"),
    [
        (["1.19.."], ["1.19", "1.20", "1.21"]),
        (["..1.20"], ["1.19", "1.20"]),
        (["1.19..1.20.0"], ["1.19", "1.20.0"]),
        (["v1.20.0", "latest", "1.21", "1.40"], ["1.20.0", "1.21", "1.40"]),
    ],
)
def test_a_range_means_each_minor(specs, wanted):
    assert wanted_releases(specs, ["1.18.0", "1.19.0", "1.20.0", "1.20.1", "1.21.0"]) == wanted


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["--release=1.17.."], "--library"),
        (["--release=--pre"], "unknown release"),
        (["--jobs=0"], "1 or more"),
        (["--min-coverage=50"], "needs --binding"),
        (["--min-coverage=nan"], "0 to 100"),
    ],
)
def test_bad_usage_is_refused_before_any_run(trace, options, reason):
    done = trace("touch", "ran", options=options)
    assert done.code == 2 and reason in done.complaint and not Path("ran").exists()


def test_a_release_is_downloaded_once_and_again_if_damaged(ortgate, index, old):
    wheel(index, "1.19.0")
    wheel(index, "1.19.2", old)
    first = ortgate("smoke", "--release=1.19", "--full", "--format=json")
    assert (first.code, results(first.json)) == (0, {"1.19.2": "passed"})
    assert "Downloading" in first.err and "missing-soname-link" not in first.out
    again = ortgate("smoke", "--release=1.19.2", PIP_FIND_LINKS="absent")
    assert (again.code, again.err) == (0, "")
    Path(first.json["runs"][0]["path"]).write_bytes(b"cut")
    offline = ortgate("smoke", "--release=1.19", PIP_FIND_LINKS="absent")
    assert offline.code == 2 and "1.19 is not in the cache" in offline.err


def test_a_wheel_of_another_release_is_refused(ortgate, index, old):
    wheel(index, "1.20.1", old)
    done = ortgate("smoke", "--release=1.20")
    assert done.code == 2 and "is 1.19.2" in done.err


@pytest.mark.parametrize("asked", ["absent/libonnxruntime.arm64.so", "./engine.bin"])
def test_the_program_gets_each_library_whichever_it_asks_for(trace, scenarios, both, asked):
    shutil.copy(oldest_library(), "engine.bin")
    done = trace(scenarios, asked, "planted", 14, options=[*both, "--jobs=2"])
    used = [run["libraries"][0]["version"] for run in done.report["runs"]]
    assert used == ["1.14.0", NEWEST]
    assert [finding["releases"] for finding in done.report["findings"]] == [used] * 4


def test_only_a_failed_runs_output_is_shown_and_every_format_has_the_runs(
    trace, scenarios, both, capfd
):
    script = '"$0" libonnxruntime.so add; echo "on $ORT_DYLIB_PATH"; [ "$ORT_DYLIB_PATH" = "$1" ]'
    report = api.trace(["sh", "-c", script, scenarios, WHEEL], library=both[1::2])
    out, err = capfd.readouterr()
    assert not out and f"on {oldest_library()}" in err and str(WHEEL) not in err
    assert [(f.rule, f.releases) for f in report.findings] == [("command-failed", ("1.14.0",))]
    assert f"sh passed on 1 of 2 releases: {NEWEST}." in report.summary
    suites = JUnitXml.fromstring(api.render(report, "junit").encode())
    assert [suite.failures for suite in suites] == [1, 0]
    assert "| 1.14.0 | failed | 1 command-failed |" in api.render(report, "markdown")
    assert "1.14.0   failed  1 command-failed" in api.render(report, "github")
    sarif = json.loads(api.render(report, "sarif"))["runs"][0]
    assert [run["ok"] for run in sarif["properties"]["runs"]] == [False, True]


def test_a_run_that_cannot_be_checked_fails_the_whole(play, both):
    done = play("add", version=20, options=both)
    assert (done.code, results(done.report)) == (1, {"1.14.0": "not checked", NEWEST: "passed"})
    assert "refused API version 20" in done.finding["message"]
    assert play("add", version=200, options=both).code == 2


def test_symbol_versions_are_named_as_the_reason(trace, both):
    source = "void *OrtGetApiBase(void); int main(void) { return !OrtGetApiBase(); }"
    done = trace(cc("linked", source, oldest_library()), options=["--library", WHEEL])
    assert done.code == 2 and "needs the symbol version VERS_1.14.0" in done.complaint


def test_another_release_never_counts_for_the_chosen_one(trace, scenarios, tmp_path):
    shutil.copy(oldest_library(), "libengine.so")
    command = "env", f"LD_LIBRARY_PATH={tmp_path}", scenarios, "libengine.so", "add", 14
    done = trace(*command, options=["--library", WHEEL])
    assert done.code == 2 and "used ONNX Runtime 1.14.0" in done.complaint


def test_a_package_and_two_libraries_of_one_release(play, tmp_path, old):
    package = wheel(tmp_path / "dist", "1.19.2", old)
    done = play("add", options=["--library", package, "--library", old])
    assert results(done.report) == {f"1.19.2 ({path})": "passed" for path in (package, old)}


def test_a_signal_ends_the_run_and_starts_no_other(both):
    script = "echo >>started; kill -TERM $PPID; exec sleep 20"
    command = [sys.executable, "-m", "ortgate", "trace", *both, "sh", "-c", script]
    assert subprocess.run(command, timeout=60).returncode == 128 + signal.SIGTERM
    assert Path("started").read_text() == "\n"


@pytest.mark.parametrize(("minimum", "code"), [("86.6", 0), ("87", 1)])
def test_coverage_counts_as_verify_does(trace, ortgate, both, minimum, code):
    options = [*both, "--binding", ADD, "--min-coverage", minimum]
    done = trace(sys.executable, ADD, WHEEL, "right", options=options)
    assert (
        done.code == code and "Called 13 of the binding's 15 pinned slots (86.6%)" in done.summary
    )
    pinned = ortgate("verify", ADD, "--format=json").json["checked"]["slots"]
    assert done.report["coverage"]["pinned"] == pinned


def test_runs_are_listed_oldest_first(ortgate, old):
    runs = ortgate("smoke", WHEEL, oldest_library(), old, "--format=json").json["runs"]
    assert [run["release"] for run in runs] == ["1.14.0", "1.19.2", NEWEST]


def test_smoke_names_the_releases_of_a_finding(ortgate, old):
    done = ortgate("smoke", oldest_library(), old, WHEEL, "--api-version=20", "--format=json")
    [finding] = done.json["findings"]
    assert (finding["rule"], finding["releases"]) == ("library-too-old", ["1.14.0", "1.19.2"])


def test_runs_that_download_into_one_empty_cache_agree(index, old):
    wheel(index, "1.19.2", old)
    command = [sys.executable, "-m", "ortgate", "smoke", "--release=1.19", "--format=json"]
    running = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    reports = [json.loads(process.communicate()[0]) for process in running]
    assert [results(report) for report in reports] == [{"1.19.2": "passed"}] * 3


@pytest.mark.parametrize("form", FORMATS)
def test_the_names_of_libraries_and_scripts_stay_text(ortgate, trace, form):
    name = "a|<b>\x1b[31m\n::error::[c](d) \udcff"
    libraries = [shutil.copy(WHEEL, f"{name}{number}.so") for number in (1, 2)]
    program = shutil.copy(ADD, f"{name}.py")
    options = [f"--library={library}" for library in libraries]
    command = [sys.executable, program, WHEEL, "planted"]
    done = ortgate("trace", *options, f"--format={form}", "--output=report", "--", *command)
    written = Path("report").read_text()
    assert done.code == 1
    for text in (done.out, done.err, written):
        assert "\x1b" not in text and "\n::error::[c]" not in text
    if form == "markdown":
        rendered = MarkdownIt("gfm-like").render(written)
        assert "<b>" not in rendered and 'href="d"' not in rendered
    elif form == "junit":
        assert len(list(JUnitXml.fromfile("report"))) == 2
    elif form in ("json", "sarif"):
        assert json.loads(written)
