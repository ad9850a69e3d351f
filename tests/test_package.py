import json
import subprocess
import sys
import zipfile

from hatchling.builders.wheel import WheelBuilder

from tests.support import ROOT


def test_the_wheel_carries_the_probe_and_the_records(tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path)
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
