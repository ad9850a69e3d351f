import json
import subprocess
import tomllib
from pathlib import Path

import pytest

from ortgate import __version__
from tests.support.tools import program

SLOT = "[slots.OrtApi]\nRun = {}\n"


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def paths():
    return tomllib.loads(Path("ortgate.toml").read_text())["paths"]


def test_it_names_what_it_found_and_the_lines_for_ci(ortgate):
    write('a "é"/deep/pins.toml', SLOT.format(10))
    write("docs/notes.py", "x = 1\n")
    write("top.toml", SLOT.format(9))
    before = ortgate("verify", "--format", "json").json
    outcome = ortgate("init")
    assert (outcome.code, paths()) == (0, [".", 'a "é"'])
    for expected in ("deep/pins.toml", "top.toml", "1 error.", "--fix", "ortgate accept"):
        assert expected in outcome.out
    assert ortgate("verify", "--format", "json").json == before


def test_it_suggests_no_fix_when_nothing_is_fixable(ortgate):
    write("pins.toml", '[signatures.OrtApi]\nRun = "ptr(ptr)"\n')
    out = ortgate("init").out
    assert "1 error" in out and "--fix" not in out


@pytest.fixture
def init_as_installed(ortgate, monkeypatch):
    """Run `init` as if the installer had left this record."""

    def run(record):
        installed = "site/ortgate-0.dist-info"
        write(f"{installed}/METADATA", "Name: ortgate\nVersion: 0\n")
        if record:
            write(f"{installed}/direct_url.json", json.dumps(record))
        monkeypatch.syspath_prepend("site")
        write("pins.toml", SLOT.format(9))
        return ortgate("init").out

    return run


@pytest.mark.parametrize(
    ("url", "commit", "lines"),
    [
        (
            "ssh://git@github.com/some/gate.git",
            "ab12",
            ["- uses: some/gate@ab12", "pipx install git+https://github.com/some/gate.git@ab12"],
        ),
        ("https://a:secret@git.test/gate", "ab12", ["pipx install git+https://git.test/gate@ab12"]),
        ("https://files.test/a.whl?token=secret", "", ["pipx install https://files.test/a.whl"]),
        ("file:///my%20wheels/a.whl", "", ["pipx install '/my wheels/a.whl'"]),
        ("", "", [f"pipx install ortgate=={__version__}"]),
    ],
)
def test_the_lines_for_ci_say_where_ortgate_came_from(init_as_installed, url, commit, lines):
    details = {"vcs_info": {"vcs": "git", "commit_id": commit}} if commit else {}
    printed = map(str.strip, init_as_installed(url and {"url": url, **details}).splitlines())
    assert [line for line in printed if line.startswith(("- uses", "pipx"))] == lines


def test_a_checkout_gives_its_remote_and_its_commit(init_as_installed, tmp_path_factory):
    checkout = tmp_path_factory.mktemp("checkout")
    git = [program("git"), "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@invalid"]
    remote = "remote add origin git@github.com:some/gate.git"
    for command in ("init", remote, "commit --allow-empty -m test", "rev-parse HEAD"):
        commit = subprocess.check_output([*git, *command.split()], text=True).strip()
    out = init_as_installed({"url": checkout.as_uri(), "dir_info": {"editable": True}})
    assert f"- uses: some/gate@{commit}\n" in out


def test_a_pin_that_is_added_elsewhere_is_checked(ortgate):
    write("src/pins.toml", SLOT.format(9))
    ortgate("init")
    assert ortgate("verify", "--strict").code == 0
    write("tools/new.toml", SLOT.format(10))
    assert ortgate("verify").code == 1


def test_a_folder_that_loses_its_pins_is_reported(ortgate):
    write("a/pins.toml", SLOT.format(9))
    write("b/pins.toml", SLOT.format(9))
    ortgate("init")
    Path("b/pins.toml").unlink()
    assert ortgate("verify", "--format", "json").brief() == [("no-pins-in-path", "b")]


def test_the_commented_settings_are_valid(ortgate):
    write("pins.toml", SLOT.format(9))
    ortgate("init")
    config = Path("ortgate.toml")
    text = config.read_text().replace("# releases", "releases").replace("# excludes", "excludes")
    config.write_text(text)
    assert ortgate("verify", "--format", "json").json["checked"]["releases"][0] == "1.20.0"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("ortgate.toml", ""),
        ("ortgate.toml", "not toml"),
        ("pyproject.toml", "[tool.ortgate]\n"),
        ("pyproject.toml", "tool.ortgate.paths = ['.']\n"),
    ],
)
def test_it_leaves_a_config_alone(ortgate, name, text):
    write("pins.toml", SLOT.format(9))
    write(name, text)
    outcome = ortgate("init")
    assert (outcome.code, name in outcome.err) == (2, True)
    assert Path(name).read_text() == text
    assert {each.name for each in Path().iterdir()} == {name, "pins.toml"}


def test_it_does_not_write_through_a_dead_link(ortgate):
    write("pins.toml", SLOT.format(9))
    Path("ortgate.toml").symlink_to("elsewhere")
    assert ortgate("init").code == 2
    assert Path("ortgate.toml").is_symlink() and not Path("elsewhere").exists()


def test_with_no_pins_it_writes_nothing(ortgate):
    outcome = ortgate("init")
    assert (outcome.code, "no pins found" in outcome.err) == (2, True)
    assert not list(Path().iterdir())
