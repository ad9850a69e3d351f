"""The cache only saves time: nothing in it, and nothing about it, changes a result."""

import errno
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.processes import ORTGATE, script
from tests.support.tools import program


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ORTGATE_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def swap(entries):
    contents = [entry.read_bytes() for entry in entries]
    for entry, content in zip(entries, [*contents[1:], contents[0]], strict=True):
        entry.write_bytes(content)


def each(damage):
    return lambda entries: [(entry.unlink(), damage(entry)) for entry in entries]


def cut(entries):
    for entry in entries:
        os.truncate(entry, entry.stat().st_size // 2)


@pytest.mark.parametrize(
    "damage",
    [swap, cut, each(Path.touch), each(Path.mkdir), each(os.mkfifo)],
    ids=["swapped", "cut", "empty", "folders", "pipes"],
)
def test_damaged_entries(ortgate, cache, header, damage):
    clean = ortgate("diff", "1.2", header)
    damage(sorted(cache.iterdir()))
    assert (clean.code, ortgate("diff", "1.2", header)) == (0, clean)


@pytest.mark.parametrize("fault", [errno.ENOSPC, errno.EROFS, errno.EACCES])
def test_a_cache_that_takes_nothing(ortgate, cache, pins, monkeypatch, fault):
    def refuse(*_):
        raise OSError(fault, os.strerror(fault))

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", refuse)
        outcome = ortgate("verify", pins)
    assert os.listdir(cache) == []
    assert (outcome.code, outcome) == (1, ortgate("verify", pins))


@pytest.mark.parametrize("compiler", ["ccache", "zig"])
def test_the_compilers_own_cache_need_not_be_writable(ortgate, cache, pins, compiler):
    environment = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "CCACHE_DIR"), os.devnull)
    if compiler == "zig":
        environment |= {"CC": "", "PATH": os.path.dirname(program("zig"))}
    else:
        environment |= {"CC": f"{program('ccache')} {program('cc')}"}
    assert ortgate("verify", pins, **environment).code == 1


def test_a_relative_home_puts_no_cache_in_the_checkout(ortgate, pins):
    outcome = ortgate("verify", pins, ORTGATE_CACHE_DIR="", XDG_CACHE_HOME="here", HOME="there")
    assert (outcome.code, os.listdir()) == (1, ["pins.toml"])


def test_twenty_runs_on_one_empty_cache_agree(cache, pins):
    command = [*ORTGATE, "verify", pins, "--format", "json"]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(20)]
    [(output, code)] = {(run.communicate()[0], run.returncode) for run in runs}
    assert (code, b"wrong-slot" in output) == (1, True)
    assert not [name for name in os.listdir(cache) if name.endswith(".tmp")]


@pytest.mark.parametrize("spelling", ['"../deep/outer.h"', "<outer.h>", '"{}/deep/outer.h"'])
def test_an_edit_two_includes_down_is_seen(ortgate, header, tmp_path, spelling):
    folder = header.parent if "<" in spelling else tmp_path / "deep"
    folder.mkdir(exist_ok=True)
    header.write_text(f"{header.read_text()}#include {spelling.format(tmp_path)}\n")
    (folder / "outer.h").write_text('#include "inner.inc"\n')
    Path("pins.toml").write_text("[enums]\nORT_DEEP = 1\n")
    for value, code in ((1, 0), (2, 1)):
        (folder / "inner.inc").write_text(f"enum OrtDeep {{ ORT_DEEP = {value} }};\n")
        os.utime(folder / "inner.inc", (1, 1))
        assert ortgate("verify", "pins.toml", "--header", header).code == code


def test_an_include_whose_edits_would_not_be_seen_is_refused(ortgate, header, tmp_path):
    Path("far.h").write_text("enum OrtFar { ORT_FAR };\n")
    header.write_text(f'{header.read_text()}#define FAR "{tmp_path}/far.h"\n#include FAR\n')
    outcome = ortgate("diff", "1.3", header)
    assert (outcome.code, "far.h by a computed #include" in outcome.err) == (2, True)


def test_a_change_behind_a_wrapper_of_the_same_name_is_seen(ortgate, pins, tmp_path):
    real = program("cc")
    script("wrappers/cc", f'exec {tmp_path}/behind/cc "$@"')
    path = os.pathsep.join([f"{tmp_path}/wrappers", f"{tmp_path}/behind", os.environ["PATH"]])
    for flag, code in (("", 1), ("-fshort-enums", 2)):
        script("behind/cc", f'exec {real} {flag} "$@"')
        assert ortgate("verify", pins, CC="cc", PATH=path).code == code


def test_a_change_in_a_file_of_flags_is_seen(ortgate, pins, tmp_path):
    for flag, code in (("-O1", 1), ("-fshort-enums", 2)):
        Path("flags").write_text(flag)
        assert ortgate("verify", pins, CC=f"{program('cc')} @{tmp_path}/flags").code == code
