"""A folder search reads every file of the project's own, and counts what it leaves out."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.support.processes import script
from tests.support.tools import program

RIGHT = "SLOT_CREATE_ENV = 3\n"
WRONG = RIGHT + "SLOT_RUN = 10\n"
IN_C = "const int SLOT_CREATE_ENV = 3;\nconst int SLOT_RUN = 10;"
IN_PASCAL = "const\n  ORT_SLOT_CREATE_ENV = 3;\n  ORT_SLOT_RUN = 10;\n"
WRONG_RUN = [("wrong-slot", "OrtApi.Run")]


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def git(*arguments):
    identity = ["-c", "user.name=a", "-c", "user.email=a@example.org"]
    subprocess.run([program("git"), *identity, *arguments], check=True, capture_output=True)


def track(folder, *paths):
    git("init", folder)
    git("-C", folder, "add", "--force", *paths)


@pytest.fixture
def tree(ortgate):
    def run(files, *arguments, **environment):
        write({"right.py": RIGHT, **files})
        return ortgate("verify", *arguments, "--format", "json", "--verbose", **environment)

    return run


def passed_over(outcome):
    return {each["path"]: each["reason"] for each in outcome.json["passed_over"]["paths"]}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("slots.rs", "const SLOT_CREATE_ENV: usize = 3;\nconst SLOT_RUN: usize = 10;"),
        ("a.h", "// This comment says that Microsoft holds the copyright.\n" + IN_C),
        ("a.toml", "slots = { OrtApi = { Run = 10 } }"),
        ("a.toml", "slots.OrtApi.Run = 10"),
        ("a.toml", "[slots.OrtApi]\n# see [1]\nRun = 10"),
        ("a.py", f"MODEL = '{'QUJD' * 100_000}'\n{WRONG}"),
        ("a.py", "# What this line says is of no matter.\n" * 10_000 + WRONG),
        ("a.cppm", IN_C),
        (".native/a.py", WRONG),
        (".a.py", WRONG),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_slot_is_found_in_every_kind_of_file(tree, name, text):
    assert tree({name: text + "\n"}).brief("error") == WRONG_RUN


def test_what_git_keeps_for_itself_is_neither_read_nor_counted(tree):
    outcome = tree({".git/hooks/a.py": WRONG})
    assert (outcome.code, passed_over(outcome)) == (0, {})
    assert not any("Passed over" in line for line in outcome.json["summary"])


@pytest.mark.parametrize("mark", ["pyvenv.cfg", "conda-meta/history", "CACHEDIR.TAG"])
def test_an_environment_or_a_cache_is_known_by_its_mark(tree, mark):
    outcome = tree({f"any/{mark}": "", "any/a.py": WRONG})
    assert (outcome.code, passed_over(outcome)) == (0, {"any/": "dependency"})
    named = tree({}, ".", "any")
    assert (named.brief("error"), passed_over(named)) == (WRONG_RUN, {})


def test_what_is_passed_over_is_counted_and_listed(tree, ortgate):
    files = dict.fromkeys(["node_modules/a.py", "build/a.py", "old.py", "vendor/a.py"], WRONG)
    outcome = tree(files | {".gitignore": "build/\nold.py"}, "--exclude", "vendor")
    assert passed_over(outcome) == {
        "build/": "ignored",
        "node_modules/": "dependency",
        "old.py": "ignored",
        "vendor/": "excluded",
    }
    assert "Passed over old.py: file ignored by git" in outcome.json["summary"]
    brief = ortgate("verify", "--exclude", "vendor", "--format", "json").json
    reasons = {"dependency": 1, "excluded": 1, "ignored": 2}
    assert brief["passed_over"] == {"files": 1, "folders": 3, "reasons": reasons}
    assert (
        "Passed over: 1 folder of dependencies or caches, 1 folder excluded, "
        "1 file and 1 folder ignored by git; --verbose lists them."
    ) in brief["summary"]


def test_a_run_that_finds_nothing_says_what_it_passed_over(tree):
    outcome = tree({}, "--exclude", "*.py")
    assert outcome.code == 2
    assert "right.py: file excluded" in outcome.err


@pytest.mark.parametrize("pattern", ["gen/", "a*.py", "/gen/**", "é"])
@pytest.mark.parametrize("path", [".", "gen"])
def test_a_tracked_file_is_read_although_ignored(tree, pattern, path):
    write({".gitignore": pattern, "gen/é/a b.py": WRONG})
    track(".", "gen")
    assert tree({}, path).brief("error") == WRONG_RUN


def test_its_untracked_neighbours_stay_ignored_and_an_exclude_still_holds(tree):
    write({".gitignore": "gen/", "gen/a.py": WRONG})
    track(".", "gen")
    outcome = tree({"gen/b.py": WRONG, "gen/c/d.py": WRONG}, "--exclude", "a.py")
    expected = {"gen/a.py": "excluded", "gen/b.py": "ignored", "gen/c/": "ignored"}
    assert (outcome.code, passed_over(outcome)) == (0, expected)


def test_a_submodule_is_asked_itself_also_in_a_hook(tree):
    write({".gitignore": "deps/", "deps/ort/.gitignore": "*.py", "deps/ort/a.py": WRONG})
    track("deps/ort", "a.py")
    git("-C", "deps/ort", "commit", "-m", "a")
    git("init")
    git("submodule", "add", "--force", "./deps/ort", "deps/ort")
    git("submodule", "absorbgitdirs")
    outcome = tree({"deps/ort/b.py": WRONG}, GIT_INDEX_FILE=os.path.abspath(".git/index"))
    assert outcome.brief("error") == WRONG_RUN
    assert passed_over(outcome) == {"deps/ort/b.py": "ignored"}


def test_git_is_asked_once_and_only_about_what_is_ignored(tree, monkeypatch):
    asked = []
    monkeypatch.setattr("ortgate.git.ask_git", lambda top, *_: asked.append(top) or b"")
    git("init")
    tree({".gitignore": "old*"})
    assert not asked
    tree({"old.py": WRONG, "older/a.py": WRONG})
    assert len(asked) == 1


@pytest.mark.parametrize("fault", ["absent", "failing", "slow"])
def test_a_git_that_cannot_say_is_no_fault_and_is_admitted(tree, monkeypatch, tmp_path, fault):
    script(tmp_path / "fake-git", "sleep 20" if fault == "slow" else "exit 128")
    programs = [] if fault == "absent" else [str(tmp_path / "fake-git")]
    monkeypatch.setattr("ortgate.git.programs_named", lambda _: programs)
    monkeypatch.setattr("ortgate.git._TIMEOUT_SECONDS", 0.2)
    outcome = tree({".git/HEAD": "", ".gitignore": "a.py", "a.py": WRONG})
    assert (outcome.code, passed_over(outcome)) == (0, {"a.py": "maybe-tracked"})


def test_a_repositorys_config_starts_no_monitor(tree, tmp_path):
    write({".gitignore": "a.py", "a.py": WRONG})
    track(".", "a.py")
    script(tmp_path / "monitor", f"touch {tmp_path}/ran")
    git("config", "core.fsmonitor", str(tmp_path / "monitor"))
    assert tree({}).brief("error") == WRONG_RUN
    assert not Path("ran").exists()
    git("ls-files")
    assert Path("ran").exists()


def test_a_repositorys_config_starts_no_fetch(tree, tmp_path):
    """A sparse index that lacks a tree makes git fetch it, here by a local script."""
    write({".gitignore": "a.py", "a.py": WRONG, "far/b.txt": ""})
    track(".", ".")
    git("commit", "-m", "a")
    git("sparse-checkout", "set", "--cone", "--sparse-index", "near")
    far = subprocess.check_output(["git", "rev-parse", "HEAD:far"], text=True).strip()
    Path(".git/objects", far[:2], far[2:]).unlink()
    script(tmp_path / "transport", f"touch {tmp_path}/ran")
    git("config", "remote.origin.url", f"ext::{tmp_path}/transport")
    git("config", "remote.origin.promisor", "true")
    git("config", "protocol.ext.allow", "always")
    tree({})
    assert not Path("ran").exists()
    subprocess.run(
        ["git", "ls-files"], capture_output=True, env=os.environ | {"GIT_NO_LAZY_FETCH": "0"}
    )
    assert Path("ran").exists()


@pytest.mark.parametrize(
    ("path", "files"),
    [
        ("b.py", {"b.py": "RUN = 10"}),
        ("b", {"b/notes.txt": ""}),
        ("b.toml", {"b.toml": ""}),
        ("b.pas", {"b.pas": "begin end."}),
    ],
)
def test_a_named_path_that_gives_nothing_is_a_warning(tree, path, files):
    assert tree(files, "right.py", path).brief() == [("no-pins-in-path", path)]


def test_a_type_in_common_does_not_make_a_path_serve(tree):
    files = {"a.rs": "const SLOT_CREATE_ENV: usize = 3;", "b.rs": "const RUN: usize = 10;"}
    assert tree(files, *files).brief() == [("no-pins-in-path", "b.rs")]


@pytest.mark.parametrize("lent", ["ORT_API_VERSION = 17", "BASE = 4"])
def test_a_named_file_that_only_serves_the_pins_is_none(tree, lent):
    pins = "from b import BASE\nSLOT_CREATE_ENV = BASE - 1" if "BASE" in lent else RIGHT
    assert tree({"a.py": pins, "b.py": lent}, "a.py", "b.py").brief() == []


def test_paths_that_overlap_both_serve(tree):
    assert tree({"src/a.py": RIGHT}, ".", "src/", os.path.abspath("src/a.py")).brief() == []


def test_a_language_without_a_grammar_is_searched_too(tree):
    assert tree({"a.pas": IN_PASCAL}).brief("error") == WRONG_RUN
    assert passed_over(tree({".gitignore": "*.pas"})) == {"a.pas": "ignored"}


@pytest.mark.parametrize(("padding", "code"), [(0, 0), (8000, 1)])
def test_a_nul_near_its_start_shows_that_such_a_file_is_data(tree, padding, code):
    assert tree({"a.pas": IN_PASCAL + " " * padding + "{\0}"}).code == code


def test_such_a_file_past_the_size_limit_is_counted(tree):
    write({"a.pas": ""})
    os.truncate("a.pas", 33 << 20)
    assert passed_over(tree({})) == {"a.pas": "unreadable"}


def test_a_gitignore_that_lets_folders_back_in_keeps_them(tree):
    assert tree({".gitignore": "*\n!*/\n!*.*\n", "src/a.py": WRONG}).brief() == WRONG_RUN


@pytest.mark.parametrize(
    ("name", "source", "rule"),
    [
        ("a.pas", "const\n  SLOT_CREATE_ENV = 3;\n  SLOT_RUN = 10;\n", "wrong-slot"),
        ("a.nim", "const SLOT_RUN = 10\n", "unreadable-pin"),
        ("a.rs", "pub const SLOT_RUN: usize = 10;\n", "unreadable-pin"),
    ],
)
def test_slots_are_seen_in_a_file_that_never_says_ort(tree, name, source, rule):
    assert [found for found, _ in tree({name: source}).brief()] == [rule]
