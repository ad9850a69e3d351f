"""The commands that depend on the processor, with the real library for 64-bit Arm."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT
from tests.support.tools import program


@pytest.fixture(autouse=True)
def _children_under_qemu(monkeypatch):
    """The kernel cannot start a foreign program by itself."""
    start = subprocess.Popen.__init__

    def through_qemu(self, command, **options):
        emulator = [program("qemu-aarch64")] if command[0] == sys.executable else []
        start(self, [*emulator, *command], **options)

    if "QEMU_LD_PREFIX" in os.environ:
        monkeypatch.setattr(subprocess.Popen, "__init__", through_qemu)


def test_verify_passes_a_right_binding(ortgate):
    outcome = ortgate("verify", shutil.copy(ROOT / "examples/haskell/OrtRaw.hs", "."))
    assert outcome.code == 0 and "linux-aarch64" in outcome.out


def test_verify_finds_a_wrong_slot_and_a_wrong_size(verify):
    pins = "api_version = 24\n[slots.OrtApi]\nRun = 10\n[structs.OrtCUDAProviderOptions]\nsize = 44"
    found = {(each["rule"], each["actual"]) for each in verify(pins).findings("error")}
    assert found == {("wrong-slot", 9), ("wrong-layout", 64)}


def test_smoke_runs_every_case(ortgate):
    outcome = ortgate("smoke", "--full", "--timeout", 300, "--format", "json")
    cases = outcome.json["cases"]
    assert outcome.findings("error") == []
    assert outcome.code == 0 and cases[0] == {"name": "add", "ok": True, "output": [7, 7, 7]}
    assert len(cases) > 30 and all(case["ok"] for case in cases)
