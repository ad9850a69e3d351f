"""The external tools that tests run. Asking for one skips the test unless the tool works.

Being on the PATH is no proof: clang may lack its linker, ruby its ffi, and rustup's `rustc` a
toolchain. So each tool is tried once, on a tiny input that asks of it what the tests ask.
"""

import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import pytest

from ortgate import targets
from tests.support.downloads import downloaded

# Tests change the PATH, and an answer that is kept must not depend on which test asked first.
_ENVIRONMENT = dict(os.environ)
_TIMEOUT_SECONDS = 120

_INPUTS = {
    "bare.c": b"int one(void) { return 1; }\n",
    "main.c": b'#include <stdio.h>\nint main(void) { return puts("") < 0; }\n',
    "main.cpp": b"#include <string>\nint main() { return std::string().size(); }\n",
    "main.rs": b"fn main() {}\n",
    "go/main.go": b"package main\n\nfunc main() { var _ any }\n",
    "A.java": b"record A() {}\n",
    "A.hs": b"module A where\n",
    "a.cs": b"class A {}\n",
    "a.ts": b"export const a = 1;\n",
    "a.s": b".text\n",
    "a.sh": b"#!/bin/sh\ntrue\n",
    "a.rc": b"1 VERSIONINFO\nBEGIN\nEND\n",
    "Makefile": b"all:\n",
    # The header of an empty Mach-O object for x86_64.
    "mach.o": bytes.fromhex("cffaedfe 07000001 03000000 01000000") + bytes(16),
}
_TRIALS = {
    "actionlint": "-version",
    "addr2line": "--addresses --functions --inlines --demangle -e /bin/sh 0",
    "as": "a.s -o a.o",
    "bash": "-c true",
    "c++": "main.cpp -o out",
    "cc": "main.c -o out",
    "ccache": "--hash-file main.c",
    "clang": "main.c -o out",
    "gcc": "main.c -o out",
    "ghc": "-fno-code A.hs",
    "git": "init --quiet repository",
    "go": "vet go/main.go",
    "gofmt": "go/main.go",
    "grep": "true a.sh",
    "java": "-version",
    "javac": "A.java",
    "llvm-ar": "rc a.a a.s",
    "llvm-lipo": "-create mach.o -output out",
    "llvm-objcopy": "-I binary -O elf64-x86-64 a.s a.o",
    "llvm-rc": "/no-preprocess a.rc",
    "make": "all",
    "mcs": "-target:library a.cs",
    "node": "-e 0",
    "qemu-aarch64": "--version",
    "ruby": "-rffi -e FFI::Library",
    "rustc": "--edition=2021 main.rs",
    "shellcheck": "a.sh",
    "tar": "--format=v7 -czf a.tgz a.s",
    "tsc": "--noEmit --lib es5 a.ts",
    "zig": "cc -target wasm32-freestanding -c bare.c",
}
_OTHER_NAMES = {"cc": ("gcc", "clang"), "c++": ("g++", "clang++")}
_DOWNLOADED = {"actionlint": "bin/actionlint", "zig": "ziglang/zig"}


def program(name):
    """The path of a tool that has passed its trial. `cc` and `c++` are any that work."""
    trial = _TRIALS[name].split()
    faults = []
    for path in _candidates(name):
        if not (fault := _fault(path, *trial)):
            return path
        faults.append(fault)
    pytest.skip(f"needs {name}: {faults[0] if faults else 'it is not on the PATH'}")


def cross_compiler(target):
    """The command that compiles for one of ortgate's targets, such as `windows-x86`."""
    return clang_for(targets.named(target).clang_triple)


def clang_for(triple):
    command = program("clang"), f"--target={triple}"
    _require(f"a clang that compiles for {triple}", *command, "-c", "bare.c")
    return command


def linker_for(triple):
    """The command that compiles and links for a triple, with no C library."""
    command = *clang_for(triple), "-fuse-ld=lld", "-nostdlib"
    if "apple" in triple:
        # Or clang passes the options of an Apple linker that is older than lld accepts.
        command += ("-mlinker-version=700",)
    no_entry = ["-Wl,/noentry"] if "windows" in triple else []
    _require("lld", *command, "-shared", *no_entry, "bare.c", "-o", "out")
    return command


def jdk_home():
    """The folder of a JDK that compiles, runs and has JNI's headers."""
    home = Path(program("javac")).resolve().parents[1]
    if not (home / "include/jni.h").exists():
        pytest.skip(f"needs a JDK: javac is in {home}, which has no include/jni.h")
    _require("a JDK", str(home / "bin/java"), "-version")
    return home


def _candidates(name):
    if name in _DOWNLOADED:
        yield str(downloaded(name) / _DOWNLOADED[name])
        return
    yield from _on_the_path(name, *_OTHER_NAMES.get(name, ()))
    if name.startswith("llvm-"):
        # Debian keeps LLVM's tools in clang's own folder, and not always on the PATH.
        for clang in _on_the_path("clang"):
            yield from _on_the_path(str(Path(clang).resolve().with_name(name)))


def _on_the_path(*names):
    paths = (shutil.which(name, path=_ENVIRONMENT.get("PATH")) for name in names)
    return [os.path.abspath(path) for path in paths if path]


def _require(what, *command):
    if fault := _fault(*command):
        pytest.skip(f"needs {what}: {fault}")


@cache
def _fault(*command):
    """Why a command fails in a folder of the tiny inputs, or None when it succeeds."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for name, data in _INPUTS.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_bytes(data)
        try:
            done = subprocess.run(
                command,
                cwd=folder,
                env=_ENVIRONMENT,
                input=b"",
                capture_output=True,
                timeout=_TIMEOUT_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return f"{command[0]} does not run: {error}"
    if done.returncode == 0:
        return None
    complaints = (done.stderr or done.stdout).decode(errors="replace").strip().splitlines()
    return f"{command[0]} fails: {complaints[0] if complaints else f'exit code {done.returncode}'}"
