import os
import resource
import subprocess
from pathlib import Path

import pytest

from tests.support.headers import release_header, write_header
from tests.support.processes import ORTGATE


@pytest.fixture
def pins():
    """A pin file with one wrong slot."""
    Path("pins.toml").write_text("api_version = 3\n[slots.OrtApi]\nCreateEnv = 3\nRun = 10\n")
    return Path("pins.toml")


@pytest.fixture
def header(tmp_path):
    """One with the ABI of 1.3.0, whose hash the index does not know."""
    return write_header(tmp_path / "vendor", release_header("1.3.0"))


@pytest.fixture
def full_disk():
    """Run the command line where no file can grow past a few bytes."""

    def run(*arguments, **environment):
        return subprocess.run(
            [*ORTGATE, *map(str, arguments)],
            capture_output=True,
            env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1", **environment},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64)),
        )

    return run
