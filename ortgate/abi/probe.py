"""Asking cprobe/probe.c questions, and reading its answers out of the object file."""

import os
import shlex
import struct
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from ortgate.abi import compiler
from ortgate.abi.compiler import Chore, Command, CompileError, Toolchain, UnfitCompiler
from ortgate.abi.record import Measures, Part, measurable_types
from ortgate.files import read_bytes, scratch_folder, shipped
from ortgate.targets import Target

_BEGIN, _END = b"ortgate>", b"<ortgate"

# Last on the command line, so that they override $CC's own. With -flto the object holds no data.
_FLAGS = ("-std=gnu11", "-w", "-pipe", "-O0", "-g0", "-fno-lto", "-c", "probe.c", "-o", "probe.o")


class StructSpelling(NamedTuple):
    ctype: str
    fullest: str
    """The struct whose offsets are asked for: this one, or one that only adds members to it."""
    members: tuple[str, ...]
    """Those of the fullest."""


def _self_check(target: Target) -> dict[str, int]:
    """What the head of the probe's array must hold, in its order."""
    return {
        "the size of a pointer": target.pointer_size,
        "the alignment of a pointer": target.pointer_size,
        "the size of an enum": 4,
        "the size of wchar_t": target.wchar_size,
        "the size of long": target.long_size,
        "the alignment of int64_t": target.int64_alignment,
    }


def header_error(refusals: Mapping[Command, CompileError]) -> str:
    """Prefer an error that lies in the header, which is copied to ort/, to a compiler's own."""
    errors = list(map(str, refusals.values()))
    return next((error for error in errors if "ort/" in error), errors[0])


def _each_refusal(refusals: Mapping[Command, CompileError]) -> str:
    return "; ".join(f"{shlex.join(command)}: {error}" for command, error in refusals.items())


class Probe:
    """Collects questions, asks each distinct one once, and compiles them in one call."""

    def __init__(self) -> None:
        self._answers_to: dict[str, slice] = {}
        self._questions: list[str] = []
        self._count = 0
        self._answers: list[int] = []

    def _ask(self, key: str, questions: Iterable[str], count: int) -> slice:
        if key not in self._answers_to:
            self._questions += questions
            self._answers_to[key] = slice(self._count, self._count + count)
            self._count += count
        return self._answers_to[key]

    def _ask_layout(self, spelling: StructSpelling, count: int) -> Callable[[], list[int]]:
        spelled, fullest, members = spelling
        size = self._ask(question := f"ORTGATE_SIZE({spelled})", [question], 1)
        questions = (f"ORTGATE_OFFSET({fullest}, {member})" for member in members)
        offsets = self._ask(f"offsets of {fullest}", questions, len(members))
        return lambda: self._answers[size] + self._answers[offsets][:count]

    def _ask_type(self, spelled: str) -> slice:
        question = f"ORTGATE_TYPE(__typeof__({spelled}))"
        return self._ask(question, [question], 3)

    def _ask_values(self, constants: Sequence[str]) -> slice:
        return self._ask(
            " ".join(constants), map("ORTGATE_VALUE({})".format, constants), len(constants)
        )

    def _at(self, places: Iterable[slice]) -> Iterable[int]:
        return chain.from_iterable(self._answers[place] for place in places)

    def ask_value(self, constant: str) -> Callable[[], int]:
        position = self._ask_values([constant]).start
        return lambda: self._answers[position]

    def ask_about(
        self,
        whole: Part,
        spell_type: Callable[[str], str],
        spell_struct: Callable[[str], StructSpelling],
        spell_enumerators: Callable[[str], Sequence[str]],
    ) -> Callable[[], Measures]:
        """Ask about all declarations, as the subject spells them. Call the result after `run`."""
        types = {name: self._ask_type(spell_type(name)) for name in measurable_types(whole)}
        structs = {
            name: self._ask_layout(spell_struct(name), len(members))
            for name, members in whole["structs"].items()
        }
        values = [self._ask_values(spell_enumerators(enum)) for enum in whole["enums"]]
        enumerators = [*chain.from_iterable(whole["enums"].values())]
        return lambda: Measures(
            types={name: self._answers[where] for name, where in types.items()},
            structs={name: layout() for name, layout in structs.items()},
            enumerators=dict(zip(enumerators, self._at(values), strict=True)),
            has_stdcall=self._target.has_stdcall,
        )

    def run(
        self,
        tools: Toolchain,
        subject: str,
        headers: Mapping[str, bytes] | None = None,
        chore: Chore | None = None,
    ) -> None:
        """Compile the probe. Only real `headers` need a C library."""
        self._target = tools.target
        on_target = f"#define ORTGATE_ON_TARGET {tools.target.condition}"
        files = {
            **(headers or {}),
            "probe.c": read_bytes(shipped("cprobe", "probe.c")),
            "subject.h": f"{on_target}\n{subject}\n".encode(),
            "questions.inc": "\n".join([*self._questions, ""]).encode(),
        }
        flags = _FLAGS if headers else ("-ffreestanding", *_FLAGS)

        def attempt(command: Command) -> list[int]:
            with scratch_folder(files) as folder:
                compiler.run(command, flags, folder, chore)
                return self._read(os.path.join(folder, "probe.o"), command, tools)

        explain = header_error if headers else _each_refusal
        self._answers = compiler.first_that_works(tools.commands, attempt, explain)

    def _read(self, path: str, command: Command, tools: Toolchain) -> list[int]:
        expected = _self_check(tools.target)
        layout = struct.Struct(f"<{len(expected) + self._count}q")
        data = read_bytes(path) if os.path.exists(path) else b""
        start = data.find(_BEGIN) + len(_BEGIN)
        if _BEGIN not in data or not data.startswith(_END, start + layout.size):
            raise UnfitCompiler(
                f"{shlex.join(command)} wrote no object file with the probe's answers; "
                "name a plain C compiler in CC"
            )
        answers = list(layout.unpack_from(data, start))
        for (what, right), measured in zip(expected.items(), answers, strict=False):
            if measured != right:
                raise UnfitCompiler(
                    f"{shlex.join(command)} makes {what} {measured}, but on {tools.target.name} it "
                    f"is {right}; remove layout flags such as -fshort-enums, -fshort-wchar and "
                    "-fpack-struct from CC, or name the compiler's target with --target"
                )
        return answers[len(expected) :]
