import os
import pty
import subprocess
import sys

import pytest

from tests.support import ROOT

WRONG = ROOT / "examples/pins/wrong.toml"
COMMAND = [sys.executable, "-m", "ortgate"]


def test_text_is_plain_in_a_pipe():
    done = subprocess.run([*COMMAND, "verify", WRONG], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "")
    assert done.stdout.startswith(f"{WRONG}:5: error: Run is pinned at slot 10")
    assert "\x1b" not in done.stdout


def test_text_is_styled_on_a_terminal():
    reader, terminal = pty.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    environment.pop("NO_COLOR", None)
    subprocess.run([*COMMAND, "verify", WRONG], stdout=terminal, env=environment)
    assert b"\x1b[1;31merror" in os.read(reader, 4096)
    os.close(reader)
    os.close(terminal)


def test_json_follows_the_contract(ortgate):
    report = ortgate("verify", ROOT / "examples/pins/right.toml", "--format", "json").json
    assert [report[key] for key in ("schema", "command", "ok", "findings")] == [
        1,
        "verify",
        True,
        [],
    ]
    counts = {"slots": 2, "enums": 1, "structs": 1, "signatures": 1, "unchecked": 0}
    assert counts.items() <= report["checked"].items()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.toml"], "cannot read absent.toml"),
        (["."], "no pins found"),
        ([ROOT / "LICENSE"], "pin file"),
        ([WRONG, "--release", "1.99"], "headers list"),
        ([WRONG, "--target", "linux-x64"], "did you mean linux-x86"),
    ],
)
def test_what_cannot_be_checked_exits_with_2(ortgate, arguments, cause):
    outcome = ortgate("verify", *arguments)
    assert (outcome.code, outcome.out) == (2, "")
    assert cause in outcome.err
