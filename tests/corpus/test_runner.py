"""`python -m corpus`, on a repository and on packages that the tests make."""

import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from corpus import CorpusError
from corpus.manifest import Source, read_manifest
from corpus.trees import LARGE_FILE, Trees
from tests.support.tools import program

ROOT = Path(__file__).parents[2]
BINDING = """\
ORT_API_VERSION = 17
SLOT_CREATE_ENV = 3
SLOT_CREATE_SESSION = 7
SLOT_RELEASE_ENV = 92
SLOT_RUN = 10
"""
SILENT = """echo '{"findings": [], "bindings": [], "checked":
{"slots": 4, "enums": 0, "structs": 0, "signatures": 0, "unchecked": 0}}'"""


def git(*arguments):
    settings = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.check_output([program("git"), *settings, *arguments], text=True).strip()


def corpus(*arguments):
    environment = os.environ | {"PYTHONPATH": str(ROOT), "ORTGATE_DOWNLOADS": "downloads"}
    command = [sys.executable, "-m", "corpus", *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=environment)


def check(*arguments):
    return corpus("check", "--manifest", "manifest.toml", "--clones", "hub", *arguments)


def script(name, body):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(f"#!/bin/sh\n{body}\n")
    Path(name).chmod(0o755)
    return name


def write_manifest(source, truth='errors = ["OrtApi.Run"]'):
    row = f'name = "toy"\nsource = "github:{source.name}@{source.version}"\n{truth}\n'
    Path("manifest.toml").write_text(f"[[row]]\n{row}")


@pytest.fixture
def source():
    """hub/someone/toy, pinned at a commit that is not its newest."""
    git("init", "--quiet", "hub/someone/toy")
    for text in (BINDING, "# Gone.\n"):
        Path("hub/someone/toy/ort.py").write_text(text)
        git("-C", "hub/someone/toy", "add", ".")
        git("-C", "hub/someone/toy", "commit", "--quiet", "-m", "Change")
    return Source("github", "someone/toy", git("-C", "hub/someone/toy", "rev-parse", "HEAD~"))


def test_the_pinned_commit_is_fetched_once(source, tmp_path):
    trees = Trees(tmp_path / "downloads", remote=(tmp_path / "hub").as_uri())
    assert (trees.get(source) / "ort.py").read_text() == BINDING
    Path("hub").rename("gone")
    assert trees.get(source).is_dir()


def test_a_failed_fetch_leaves_nothing(source, tmp_path):
    with pytest.raises(CorpusError, match="failed"):
        Trees(tmp_path / "downloads", remote=(tmp_path / "absent").as_uri()).get(source)
    assert not list(Path("downloads").iterdir())


@pytest.mark.parametrize("bare", [[], ["--bare"]])
@pytest.mark.parametrize("name", ["someone+toy", "someone/toy", "toy", "someone+toy/repo"])
def test_local_clones(source, name, bare):
    git("clone", "--quiet", *bare, "hub/someone/toy", f"clones/{name}")
    assert (Trees(Path("downloads"), Path("clones")).get(source) / "ort.py").read_text() == BINDING


def test_a_clone_must_have_the_commit(source):
    with pytest.raises(CorpusError, match="no clone of someone/toy"):
        Trees(Path("downloads"), Path("hub")).get(source._replace(version="1" * 40))


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Stand in for npm and cargo, which both deliver one archive."""
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("CARGO_HOME", str(tmp_path / "cargo"))
    crate = tmp_path / "cargo/registry/cache/any/toy-1.0.0.crate"
    crate.parent.mkdir(parents=True)
    script("bin/cargo", "true")
    script("bin/npm", f"cp '{crate}' toy.tgz")

    def write(files):
        with tarfile.open(crate, "w:gz") as archive:
            for name, content in files.items():
                member = tarfile.TarInfo(f"top/{name}")
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))

    return write


@pytest.mark.parametrize("kind", ["cargo", "npm"])
def test_a_package_is_unpacked_without_its_large_files(publish, kind):
    publish({"lib.rs": b"", "lib.so": bytes(LARGE_FILE)})
    tree = Trees(Path("downloads")).get(Source(kind, "toy", "1.0.0"))
    assert [path.name for path in tree.glob("lib.*")] == ["lib.rs"]


def test_a_package_stays_in_its_tree(publish):
    publish({"../stray": b""})
    with pytest.raises(CorpusError, match="outside"):
        Trees(Path("downloads")).get(Source("npm", "toy", "1.0.0"))


def test_a_snapshot_is_written_and_then_compared(source):
    write_manifest(source)
    # The downloads lie in an ignored folder of a repository, as they do in a checkout.
    git("init", "--quiet")
    Path(".gitignore").write_text("/downloads/\n*.py\n")
    assert check("--update", "--reports", "reports").returncode == 0
    assert "wrong-slot" in Path("reports/toy.json").read_text()
    snapshot = Path("snapshots/toy.txt")
    assert "error wrong-slot OrtApi.Run ort.py:5\n" in snapshot.read_text()
    assert check("t*").returncode == 0
    snapshot.write_text(snapshot.read_text().replace("slots 4", "slots 5"))
    done = check()
    assert done.returncode == 1
    assert "-slots 5\n     +slots 4" in done.stdout


def test_update_cannot_bless_a_lost_finding(source):
    write_manifest(source)
    done = check("--update", "--ortgate", script("./silent", SILENT))
    assert done.returncode == 1
    assert "truth: no error on OrtApi.Run" in done.stdout


def test_a_crash_is_not_taken_for_an_empty_tree(source):
    write_manifest(source, "pins_nothing = true")
    done = check("--update", "--ortgate", script("./crash", "echo Boom >&2; exit 1"))
    assert (done.returncode, "Boom" in done.stdout) == (1, True)


@pytest.mark.parametrize(("truth", "row", "said"), [("", "top", "top"), ("eror = 1", "*", "eror")])
def test_bad_input_is_exit_2(source, truth, row, said):
    write_manifest(source, truth)
    done = check(row)
    assert (done.returncode, said in done.stderr) == (2, True)


def test_mutants_are_caught_in_a_copy(source):
    write_manifest(source)
    done = corpus("mutants", "--manifest", "manifest.toml", "--clones", "hub")
    assert done.returncode == 0
    assert "slot 3 0 0 0 100.0" in " ".join(done.stdout.split())
    assert [path.read_text() for path in Path("downloads").rglob("ort.py")] == [BINDING]


def test_lines_that_pin_nothing_are_not_mutated(source):
    write_manifest(source, 'not_pins = { "ort.py" = [2, 2] }')
    done = corpus("mutants", "--manifest", "manifest.toml", "--clones", "hub")
    assert "slot 2 0 0 0 100.0" in " ".join(done.stdout.split())


def test_a_miss_is_named_and_can_be_kept():
    Path("mine").mkdir()
    Path("mine/ort.py").write_text(BINDING)
    silent = script("./silent", SILENT)
    done = corpus("mutate", "mine", "--ortgate", silent, "--only", "ort.py:2:", "--keep", "kept")
    assert done.returncode == 1
    assert "missed ort.py:2:OrtApi.CreateEnv:slot  3 becomes 4" in done.stdout
    assert Path("kept/ort.py").read_text() == BINDING.replace("= 3", "= 4")
    assert Path("mine/ort.py").read_text() == BINDING


def test_each_row_has_a_note_and_a_snapshot():
    rows = read_manifest(ROOT / "corpus/manifest.toml")
    assert all(row.note for row in rows)
    assert {row.name for row in rows} == {path.stem for path in ROOT.glob("corpus/snapshots/*")}


def test_search_fails_when_reading_every_file_changes_the_report(source):
    write_manifest(source)
    options = ["search", "--manifest", "manifest.toml", "--clones", "hub"]
    assert corpus(*options).returncode == 0
    fickle = SILENT.replace("4", "'${ORTGATE_READ_ALL:-4}'").replace(
        "[],", '[], "unchecked": [],', 1
    )
    done = corpus(*options, "--ortgate", script("bin/fickle", fickle))
    assert (done.returncode, "`checked` changes when every file is read" in done.stdout) == (
        1,
        True,
    )
