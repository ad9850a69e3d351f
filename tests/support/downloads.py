"""What `make downloads` fetches, and the mark of tests that fetch for themselves."""

import os
from pathlib import Path

import pytest

from tests.support import ROOT

DOWNLOADS = Path(os.environ.get("ORTGATE_DOWNLOADS", ROOT / ".downloads"))
CONDA_RELEASES = ("1.15.1", "1.20.1", "1.24.2")

installs_packages = pytest.mark.skipif(
    not os.environ.get("ORTGATE_NO_SKIPS"), reason="installs from PyPI: set ORTGATE_NO_SKIPS=1"
)


def downloaded(name):
    if not (DOWNLOADS / name / ".complete").exists():
        pytest.skip(f"needs {name}: run `make downloads`")
    return DOWNLOADS / name


def real_headers(release):
    return downloaded(f"conda/{release}") / "include/onnxruntime/core/session"
