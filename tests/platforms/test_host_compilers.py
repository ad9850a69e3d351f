"""Which compiler builds for the host when CC names none."""

import os
from pathlib import Path

import pytest

from tests.support.downloads import real_headers
from tests.support.processes import script
from tests.support.tools import program

PINS = "api_version = 17\n[slots.OrtApi]\nRun = 10\n"
UNFIT = {
    "refuses": "#!/bin/sh\necho 'error: no developer tools are installed' >&2; exit 1",
    "skews": '#!/bin/sh\nPATH="{path}" exec {cc} -fshort-enums "$@"',
    "does not start": "#!/no/such/shell",
}


@pytest.mark.parametrize("fault", UNFIT)
def test_clang_stands_in_for_an_unfit_cc(verify, fault):
    unfit = UNFIT[fault].format(path=os.environ["PATH"], cc=program("cc"))
    Path(script("bin/cc", "")).write_text(unfit)
    arguments = PINS, "--header", real_headers("1.20.1")
    environment = {"PATH": os.path.abspath("bin"), "CC": ""}
    assert verify(*arguments, **environment).code == 2
    os.symlink(program("clang"), "bin/clang")
    assert verify(*arguments, **environment).brief("error") == [("wrong-slot", "OrtApi.Run")]


def test_the_compiler_extra_is_named_and_is_enough(verify, monkeypatch):
    arguments = PINS, "--header", real_headers("1.20.1")
    assert "ortgate[compiler]" in verify(*arguments, PATH="", CC="").err
    monkeypatch.syspath_prepend(Path(program("zig")).parents[1])
    assert verify(*arguments, PATH="", CC="").brief("error") == [("wrong-slot", "OrtApi.Run")]
