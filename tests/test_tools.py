"""A test skips, with the reason, unless the tool that it asks for works."""

import os
import subprocess
import sys
from pathlib import Path

from tests.support import ROOT
from tests.support.processes import script

ASKING = """
from tests.support.tools import *
def test_one(): print("got", {0})
def test_two(): print("got", {0})
"""


def ask(request, **variables):
    """Run two tests that make the request, with only the folder `bin` on the PATH."""
    Path("test_asking.py").write_text(ASKING.format(request))
    own = {"PATH": os.path.abspath("bin"), "PYTHONPATH": str(ROOT), "ORTGATE_NO_SKIPS": ""}
    command = [sys.executable, "-m", "pytest", "-p", "tests.conftest", "-rs", "-s"]
    environment = os.environ | own | variables
    return subprocess.run(command, env=environment, capture_output=True, text=True).stdout


def test_a_tool_that_is_there_and_fails_is_tried_once_and_its_complaint_is_the_reason(tmp_path):
    script("bin/ruby", f"echo >>'{tmp_path}/calls'; echo 'cannot load ffi' >&2; exit 1")
    shown = ask('program("ruby")')
    assert "2 skipped" in shown and "bin/ruby fails: cannot load ffi" in shown
    assert Path("calls").read_text() == "\n"


def test_cc_is_the_first_compiler_that_works():
    Path(script("bin/cc", "")).write_text("#!/no/such/shell")
    clang = script("bin/clang", "exit 0")
    assert f"got {clang}\n" in ask('program("cc")')


def test_a_clang_that_compiles_may_still_lack_its_linker():
    script("bin/clang", 'case "$*" in *-fuse-ld=lld*) exit 1; esac')
    assert "2 passed" in ask('cross_compiler("linux-aarch64")')
    assert "needs lld" in ask('linker_for("aarch64-linux-gnu")')


def test_a_skip_fails_where_none_is_allowed():
    shown = ask('program("ghc")', ORTGATE_NO_SKIPS="1")
    assert "2 failed" in shown and "needs ghc: it is not on the PATH" in shown
