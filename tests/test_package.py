import json
import os
import subprocess
import sys
import zipfile

from hatchling.builders.wheel import WheelBuilder

from tests.support import ROOT


def test_the_wheel_carries_the_c_sources_and_the_records(tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path)
    packed = tmp_path / "ortgate/data/cprobe/trace"
    assert sorted(os.listdir(packed)) == sorted(os.listdir(ROOT / "cprobe/trace"))
    # The unpacked wheel lies in the current folder, so it wins over the checkout.
    command = [
        sys.executable,
        "-m",
        "ortgate",
        "verify",
        ROOT / "examples/haskell",
        "--format=json",
    ]
    assert json.loads(subprocess.check_output(command))["checked"]["slots"] == 7
    (tmp_path / "ortgate/data/cprobe/probe.c").unlink()
    assert subprocess.run(command, capture_output=True).returncode == 2
