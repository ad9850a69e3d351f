import json
import os
import signal
import subprocess
import sys
from typing import NamedTuple

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from ortgate.cli import main
from ortgate.errors import ending_signals

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("ORTGATE_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"skipped, which ORTGATE_NO_SKIPS forbids: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def _environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ORTGATE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("ORT_DISABLE_TELEMETRY", "1")
        patch.setenv("ORTGATE_DEBUG", "1")
        for name in ("GITHUB_WORKSPACE", "NO_COLOR"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(scope="session", autouse=True)
def _children_hear_signals():
    """`nohup make test &` ignores signals. Children inherit that, but they inherit no handler."""
    for number in ending_signals():
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def findings(self, severity=None):
        return [each for each in self.json["findings"] if severity in (None, each["severity"])]

    def brief(self, severity=None):
        """Each finding as its rule and subject."""
        return [
            (found["case"] or found["rule"], found["subject"]) for found in self.findings(severity)
        ]


@pytest.fixture
def ortgate():
    """Run the command line in this process."""

    def run(*arguments, **environment):
        result = CliRunner().invoke(
            main, list(map(str, arguments)), env=environment, catch_exceptions=False
        )
        return Outcome(result.exit_code, result.stdout, result.stderr)

    return run


@pytest.fixture
def ortgate_process():
    """Run the command line as a process of its own; its output is bytes."""

    def run(*arguments, **environment):
        command = [sys.executable, "-m", "ortgate", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, env=os.environ | environment)

    return run


@pytest.fixture
def verify(ortgate, tmp_path):
    """Save text as a binding, and verify it with a JSON report."""

    def run(text, *options, name="pins.toml", **environment):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return ortgate("verify", name, "--format", "json", *options, **environment)

    return run
