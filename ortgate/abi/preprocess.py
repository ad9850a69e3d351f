"""Preprocessing a real header into text that pycparser can read."""

import os
import posixpath
import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from ortgate.abi import compiler
from ortgate.abi.compiler import Chore, Command, CompileError
from ortgate.abi.ctype import CALL
from ortgate.abi.header_files import INCLUDE, SYSTEM_HEADERS
from ortgate.abi.probe import header_error
from ortgate.abi.record import MAIN_HEADER, TRAINING_HEADER
from ortgate.files import scratch_folder
from ortgate.targets import host

_FLAGS = ("-E", "-w", "-std=gnu11", "-nostdinc", "-Isystem", "-D__attribute__(x)=", "all.c")

# On Windows the header has `#define ORT_API_CALL __stdcall`. With __stdcall defined as
# ORT_API_CALL in turn, expansion stops and the name stays in the text. So does ORTCHAR_T.
_AS_WINDOWS = (
    *("-D_WIN32", "-D__declspec(x)=", "-Dwchar_t=ORTCHAR_T"),
    *(f"-D__stdcall={CALL}", f"-D_stdcall={CALL}"),
)
_SAL_ANNOTATION = re.compile(r"\b_[A-Z][a-z]\w*_\b(?:\((?:[^()]|\([^()]*\))*\))?")
_STRAY_FILE = re.compile(r'\n# 1 "(?!<|(?:\./)?(?:ort|system)/[^/"]*")([^"]*)" 1')
_LINE_MARKER = re.compile(r"^#.*", re.MULTILINE)


class Preprocessed(NamedTuple):
    text: str
    is_symbolic: bool
    """ORTCHAR_T and ORT_API_CALL are kept, and Windows differs in nothing else."""


def flattened(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Lay the headers out in one folder. Compiling only this copy keeps the cache key honest."""

    def by_base_name(match: re.Match[bytes]) -> bytes:
        base = posixpath.basename(match[3])
        return b'%s"%s"' % (match[1], base) if os.fsdecode(base) in files else match[0]

    return {f"ort/{name}": INCLUDE.sub(by_base_name, data) for name, data in files.items()}


def include_lines(files: Mapping[str, bytes]) -> str:
    wanted = [name for name in (MAIN_HEADER, TRAINING_HEADER) if name in files]
    return _annotations_for_mingw(files) + "".join(f'#include "ort/{name}"\n' for name in wanted)


def _annotations_for_mingw(files: Mapping[str, bytes]) -> str:
    """On Windows the header expects Microsoft's annotations, such as `_In_`. MinGW lacks some."""
    if not host().is_windows:
        return ""
    uses = _SAL_ANNOTATION.findall(b"\n".join(files.values()).decode(errors="replace"))
    macros = {use.partition("(")[0]: "(...)" if "(" in use else "" for use in uses}
    lines = (f"#ifndef {name}\n#define {name}{args}\n#endif\n" for name, args in macros.items())
    return f"#ifdef __MINGW32__\n#include <specstrings.h>\n{''.join(lines)}#endif\n"


def preprocess(files: Mapping[str, bytes], commands: Sequence[Command]) -> Preprocessed:
    return compiler.first_that_works(commands, partial(_preprocess, files), header_error)


def _preprocess(files: Mapping[str, bytes], command: Command) -> Preprocessed:
    """Preprocess for Windows and for the rest: only the first shows the symbolic parts."""
    stand_ins = {f"system/{name}": b"" for name in SYSTEM_HEADERS}
    inputs = {**flattened(files), **stand_ins, "all.c": include_lines(files).encode()}
    symbolic: str | None = None

    def for_windows() -> None:
        nonlocal symbolic
        try:
            symbolic = _SAL_ANNOTATION.sub("", _text(command, _AS_WINDOWS, folder))
        except CompileError:
            if host().is_windows:
                raise

    with scratch_folder(inputs) as folder:
        plain = _text(command, ("-U_WIN32",), folder, for_windows)
    if symbolic is None:
        return Preprocessed(plain, is_symbolic=False)
    if _tokens(symbolic.replace(CALL, "").replace("ORTCHAR_T", "char")) == _tokens(plain):
        return Preprocessed(symbolic, is_symbolic=True)
    return Preprocessed(symbolic if host().is_windows else plain, is_symbolic=False)


def _text(command: Command, flags: tuple[str, ...], folder: str, chore: Chore | None = None) -> str:
    text = compiler.run(command, (*flags, *_FLAGS), folder, chore).decode(errors="replace")
    # Compilers on Windows end lines with CRLF, and may write a path as ".\\ort/name.h".
    text = _LINE_MARKER.sub(lambda line: line[0].replace("\\\\", "/"), text.replace("\r\n", "\n"))
    # The cache would not see an edit of a file that was not copied.
    if stray := _STRAY_FILE.search(text):
        raise CompileError(f"it reads {stray[1]} by a computed #include, which is not followed")
    return text


def _tokens(text: str) -> str:
    return "".join(_LINE_MARKER.sub("", text).split())
