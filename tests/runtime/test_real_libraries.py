import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from ortgate.commands.smoke.command import smoke as run_smoke
from tests.runtime.libraries import WHEEL, WHEEL_VERSION, from_npm
from tests.support.downloads import downloaded

OLDER = {
    "1.10.0": "npm/1.10.0",
    "1.14.0": "npm/1.14.0",
    "1.19.2": "pypi/1.19.2",
    "1.24.2": "conda-environment/1.24.2",
}
# The highest IR version and opset of the ONNX release that each was built with.
LIMITS = {"1.10.0": [8, 15], "1.14.0": [8, 18], "1.19.2": [10, 21], "1.24.2": [13, 25]}


@pytest.fixture(params=[*OLDER, WHEEL_VERSION])
def real(request):
    release = request.param
    return release, downloaded(OLDER[release]) if release in OLDER else WHEEL


def test_add(smoke, real):
    release, path = real
    outcome = smoke(path, "--strict")
    assert (outcome.code, outcome.err) == (0, "")
    assert outcome.json["cases"] == [{"name": "add", "ok": True, "output": [7.0, 7.0, 7.0]}]
    library = outcome.json["library"]
    assert library["version"] == release
    assert library["api_versions"] == [1, int(release.split(".")[1])]


def test_full(smoke, real):
    release, path = real
    outcome = smoke(path, "--full")
    cases = {case["name"]: case for case in outcome.json["cases"]}
    assert outcome.code == 0 and all(case["ok"] for case in cases.values())
    assert cases["reshape-shape"]["output"] == [2, 2, 2]
    assert cases["session-info"]["output"]["inputs"] == [["data", 1, [8]], ["shape", 7, [3]]]
    assert cases["non-ascii-path"]["output"] == [7, 7, 7]
    assert cases["bad-model"]["output"]["code"] == 7
    assert "CPUExecutionProvider" in cases["providers"]["output"]
    limits = [cases[name]["output"] for name in ("highest-ir-version", "highest-opset")]
    assert limits == LIMITS[release] if release in LIMITS else limits >= LIMITS["1.19.2"]
    types = {c["element_type"]: c["supported"] for c in cases.values() if "element_type" in c}
    assert types.keys() > set(range(1, 24))
    assert all(types[number] for number in [*range(1, 14), 16])
    assert types[17] == (release not in ("1.10.0", "1.14.0")) and not types[14]
    assert types[21] == types[22] == types[17]
    assert outcome.json["library"]["null_slots"] == []


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("linux/arm64/libonnxruntime.so.1.14.0", "ELF library for Linux on aarch64"),
        ("win32/x64/onnxruntime.dll", "PE (DLL) library for Windows on x86_64"),
        ("darwin/arm64/libonnxruntime.1.14.0.dylib", "Mach-O library for macOS on aarch64"),
    ],
)
def test_a_library_for_another_platform_is_named_for_what_it_is(sole_error, path, words):
    error = sole_error(from_npm(path))
    assert error["rule"] == "wrong-platform" and words in error["message"]


def test_a_real_consumer_fits_its_own_release_alone(smoke, sole_error):
    addon = from_npm("linux/x64/onnxruntime_binding.node")
    assert smoke(addon.parent, "--consumer", addon, "--strict").code == 0
    error = sole_error(from_npm("linux/x64", "1.10.0"), "--consumer", addon)
    assert error["rule"] == "soname-mismatch" and "VERS_1.14.0" in error["message"]
    foreign = from_npm("win32/x64/onnxruntime_binding.node")
    assert sole_error(addon.parent, "--consumer", foreign)["rule"] == "wrong-platform"


def test_a_plain_run_is_quiet_needs_no_tools_and_writes_nothing(tmp_path):
    script = (
        "import sys\n"
        "sys.modules.update(dict.fromkeys(['numpy', 'onnx', 'onnxruntime']))\n"
        "from ortgate.cli import run; run()"
    )
    home = {name: str(tmp_path) for name in ("HOME", "TMPDIR", "PATH", "ORTGATE_CACHE_DIR")}
    done = subprocess.run(
        [sys.executable, "-c", script, "smoke", WHEEL], env=home, capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert f"Version {WHEEL_VERSION} serves API 1 to" in done.stdout.decode()
    assert "= [7, 7, 7]" in done.stdout.decode()
    assert os.listdir(tmp_path) == []


def test_accents_and_spaces_in_a_c_locale(tmp_path):
    folder = tmp_path / "mes bibliothèques"
    folder.mkdir()
    (folder / "libonnxruntime.so").symlink_to(WHEEL)
    plain_c = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "TMPDIR": str(folder)}
    command = [sys.executable, "-m", "ortgate", "smoke", folder, "--full", "--format=json"]
    assert json.loads(subprocess.check_output(command, env=os.environ | plain_c))["ok"]
    assert os.listdir(folder) == ["libonnxruntime.so"]


def test_the_function_is_safe_among_threads():
    with ThreadPoolExecutor(4) as pool:
        reports = list(pool.map(run_smoke, [WHEEL] * 4))
    assert [report.details["cases"][0]["output"] for report in reports] == [[7, 7, 7]] * 4
