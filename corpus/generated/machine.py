"""Builds the stand-in libraries, and builds and runs programs against them."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from corpus import CorpusError
from corpus.generated import members

_SLOTS = 1024
_BUILDS = {
    "c": "cc -Werror=implicit-function-declaration -o program SOURCES -ldl",
    "cpp": "c++ -std=c++17 -o program main.cpp -ldl",
    "go": "go build -buildvcs=false -trimpath -ldflags=-s -o program .",
    "rust": "rustc --edition=2021 -Awarnings -Ccodegen-units=1 -o program main.rs",
}
_JAVA = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC --enable-native-access=ALL-UNNAMED"
_LIBRARY = """\
#include <stddef.h>
#include <stdio.h>
static void *logged(const char *what, unsigned number) {
  printf("%s %u\\n", what, number);
  fflush(stdout);
  return NULL;
}
#define PLAIN(n) static void *slot##n(void) { return logged(LIBRARY, n); }
#define FILLS(n) static void *slot##n(void *of, size_t *cell) { \\
  if (cell) *cell = 2; \\
  return logged(LIBRARY, n); }
"""
_ORT_ENTRY = """\
static void *get_api(unsigned version) { logged("version", version); return table; }
static const char *get_version(void) { return "stand-in"; }
static void *base[] = {get_api, get_version};
void *OrtGetApiBase(void) { return base; }
"""
_PLUGIN_ENTRY = "void *plugin_get_table(void) { return table; }\n"


class DoesNotRun(CorpusError):
    """A program did not compile, or did not end well."""


class Log(NamedTuple):
    """What a run asked of the libraries, in order."""

    versions: list[int]
    ort: list[int]
    plugin: list[int]


class Machine(NamedTuple):
    libraries: Path
    downloads: Path

    def build_libraries(self) -> None:
        newest = members.table(max(members.tables()))
        fillers = {member.slot for member in newest if member.fills_a_cell}
        self._library("onnxruntime", "ort", fillers, _ORT_ENTRY)
        self._library("plugin", "plugin", set(), _PLUGIN_ENTRY)

    def run(self, language: str, files: Mapping[str, str]) -> Log:
        with TemporaryDirectory() as name:
            folder = Path(name)
            write(folder, files)
            if language in _BUILDS:
                sources = " ".join(path for path in files if path.endswith(".c"))
                self._execute(_BUILDS[language].replace("SOURCES", sources).split(), folder)
            output = self._execute(_start(language), folder)
        rows = [line.split() for line in output.splitlines()]
        kinds = ("version", "ort", "plugin")
        return Log(*([int(number) for what, number in rows if what == kind] for kind in kinds))

    def _library(self, name: str, label: str, fillers: set[int], entry: str) -> None:
        slots = [f"{'FILLS' if slot in fillers else 'PLAIN'}({slot})" for slot in range(_SLOTS)]
        table = f"static void *table[] = {{{', '.join(f'slot{slot}' for slot in range(_SLOTS))}}};"
        source = "\n".join([f'#define LIBRARY "{label}"', _LIBRARY, *slots, table, entry])
        write(self.libraries, {f"{name}.c": source})
        self._execute(f"cc -shared -fPIC -o lib{name}.so {name}.c".split(), self.libraries)

    def _execute(self, command: Sequence[str], folder: Path) -> str:
        environment = os.environ | {
            "LD_LIBRARY_PATH": str(self.libraries),
            "BINDING_READY": "1",
            "CGO_ENABLED": "0",
            "GOMODCACHE": str(self.downloads.absolute() / "go-modules"),
            "GOPROXY": "off",
        }
        try:
            done = subprocess.run(
                command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise DoesNotRun(str(error)) from error
        if done.returncode:
            raise DoesNotRun(f"{command[0]} exited with {done.returncode}\n{done.stderr[-2000:]}")
        return done.stdout


def write(folder: Path, files: Mapping[str, str]) -> None:
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


def _start(language: str) -> list[str]:
    if language == "python":
        return [sys.executable, "-BSE", "main.py"]
    if language == "java":
        home = os.environ.get("JAVA_HOME")
        return [f"{home}/bin/java" if home else "java", *_JAVA.split(), "org/OrtMain.java"]
    return ["./program"]
