"""Naming the code that made a call: its source lines, without those of wrappers and FFIs."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from ortgate.errors import CannotCheck
from ortgate.files import portable_path, programs_named, read_bytes
from ortgate.place import MAX_SHOWN_BYTES, Place
from ortgate.progress import working
from ortgate.runtime.tracing.log import Caller, FrameKind, Process, Site

_TIMEOUT_SECONDS = 20
_FRAME = re.compile(r"(.*)\n(.*):(\d+|\?).*\n")
_PARAMETERS = re.compile(r"(?<=[\w>])\((?!anonymous).*")
"""Those of a C++ function can fill a screen."""
_RUST_HASH = re.compile(r"::h[0-9a-f]{16}$")
_PROBED_BYTES = range(4, 400, 4)
_SHOWN_FRAMES = 3
_PLUMBING_FILES = re.compile(
    r"/onnxruntime_cxx_\w+\.h$|/include/c\+\+/|^/rustc/|/rustlib/src/|/sysdeps/|/ctypes/\w+\.py$"
    r"|/cffi/\w+\.py$|/lib/ffi/\w+\.rb$|/ebitengine/purego[@/]|cgo-gcc-prolog|\.cgo2\.c$"
    r"|_cgo_\w+\.(go|c)$"
)
_PLUMBING_FUNCTIONS = re.compile(
    r"(runtime|reflect|testing)\.|github\.com/ebitengine/purego|_cgo_|Ort::|_start$|__libc_"
)


class NativeCaller(NamedTuple):
    name: str
    """Empty for a script's line."""
    place: Place | None

    def __str__(self) -> str:
        return " at ".join(filter(None, [self.name, self.place and self.place.where]))


_Route = tuple[str, tuple[Caller, ...]]
"""A function, and the innermost part of a stack that called it."""


class Callers:
    def __init__(
        self, named: Mapping[Caller, list[NativeCaller]], shared: set[Caller], sound: set[_Route]
    ) -> None:
        self._named = named
        self._shared = shared
        self._sound = sound

    @property
    def sources(self) -> set[str]:
        return {
            frame.place.path for found in self._named.values() for frame in found if frame.place
        }

    def stack(self, site: Site) -> list[NativeCaller]:
        """The user's innermost lines or, where none is known, the first function that is."""
        frames = self._frames_to(site, len(site.stack))
        return _placed(frames)[:_SHOWN_FRAMES] or frames[:1]

    def _frames_to(self, site: Site, depth: int) -> list[NativeCaller]:
        has_wrapper = len(site.stack) > 1 and site.stack[0] in self._shared
        callers = site.stack[has_wrapper:depth]
        return [frame for caller in callers for frame in self._named.get(caller, [])]

    def _to_own_line(self, site: Site) -> list[NativeCaller]:
        """Its lines up to the first that no sound call of the function came through."""
        depths = range(1, len(site.stack) + 1)
        common = sum((site.function.subject, site.stack[:depth]) in self._sound for depth in depths)
        shared_lines = len(_placed(self._frames_to(site, common)))
        lines = _placed(self._frames_to(site, len(site.stack)))
        return lines[: shared_lines + 1] if shared_lines < len(lines) else []

    def of(self, site: Site) -> NativeCaller | None:
        return next(iter(self.stack(site)), None)

    def place(self, site: Site) -> Place | None:
        caller = self.of(site)
        return caller.place if caller else None

    def chain(self, site: Site) -> str:
        """`add at demo.c:12, from main at demo.c:40`."""
        chain = ", from ".join(map(str, self.stack(site)))
        # A binding's own layers can fill the stack, and hide which of its callers is meant.
        if further := self._to_own_line(site)[_SHOWN_FRAMES:]:
            skipped = f", through {len(further) - 1} more" if further[1:] else ""
            chain += f"{skipped}, from {further[-1]}"
        return chain

    def notes(self, site: Site) -> list[str]:
        """The stack, unless the finding's place says it all."""
        is_plain = len(self.stack(site)) == bool(self.place(site))
        return [] if is_plain else [f"called from {self.chain(site)}"]

    def call(self, site: Site) -> str:
        """`OrtApi.Run, called from main at demo.c:40`."""
        chain = self.chain(site)
        return site.function.subject + (f", called from {chain}" if chain else "")


def name_callers(processes: Sequence[Process], has_failed: bool, others: Iterable[Site]) -> Callers:
    """Look up the callers that a finding may name: those that the logs suspect, and `others`."""
    functions = defaultdict(set)
    for site in (site for process in processes for site in process.sites if site.stack):
        functions[site.stack[0]].add(site.function.subject)
    modules = defaultdict(set)
    suspects = [site for process in processes for site in _suspects(process, has_failed) if site]
    suspects += others
    for site in suspects:
        for caller in site.stack:
            modules[caller.module, caller.kind].add(caller)
    named: dict[Caller, list[NativeCaller]] = {}
    lines_of = cache(_lines_of)
    for (module, kind), found in modules.items():
        callers = sorted(found) if module else []
        found_frames = dict(zip(callers, _frames(module, kind, callers), strict=True))
        for caller, frames in (found_frames | _past_macros(found_frames, lines_of)).items():
            named[caller] = list(_with_source(frames, lines_of))
            # An instruction that calls many functions lies inside an FFI, so it is not shown.
            if not named[caller] and kind == FrameKind.NATIVE and len(functions[caller]) == 1:
                named[caller] = [_without_source(caller, frames)]
    # `Release(Create())` calls two functions from one line. A line that calls more is a wrapper.
    shared = {caller for caller, called in functions.items() if len(called) > 2}
    return Callers(named, shared, _sound_routes(processes, suspects))


def _placed(frames: list[NativeCaller]) -> list[NativeCaller]:
    return [frame for frame in frames if frame.place]


def _sound_routes(processes: Sequence[Process], suspects: list[Site]) -> set[_Route]:
    """How the suspects' functions were reached by the calls that no finding names."""
    suspected = {(site.function.subject, site.stack) for site in suspects}
    subjects = {subject for subject, _ in suspected}
    called = {
        (site.function.subject, site.stack) for process in processes for site in process.sites
    }
    return {
        (subject, stack[:depth])
        for subject, stack in called - suspected
        if subject in subjects
        for depth in range(1, len(stack) + 1)
    }


def _suspects(process: Process, has_failed: bool) -> Iterator[Site | None]:
    yield from (site for site in process.sites if site.live)
    yield from (call.site for call in process.running)
    if process.failure and (has_failed or process.signal):
        yield process.failure.site
    if len({site.library for site in process.env_makers}) > 1:
        yield from process.env_makers
    for fault in (*process.faults, *process.hazards):
        yield from (fault.site, *fault.handle[1:], *fault.other[1:])


_Frame = tuple[str, str, int]
"""A function, its file and the line."""


def _frames(module: str, kind: FrameKind, callers: list[Caller]) -> list[list[_Frame]]:
    """For each caller, from the innermost inlined function outwards."""
    if kind == FrameKind.SCRIPT:
        return [[("", module, caller.offset)] for caller in callers]
    if kind == FrameKind.GO:
        from ortgate.runtime.tracing.go_lines import go_lines

        lines = go_lines(module, (caller.offset - 1 for caller in callers))
        return [[found] if (found := lines.get(caller.offset - 1)) else [] for caller in callers]
    # glibc's debug information takes long to read, and holds no line of the user's.
    is_libc = os.path.basename(module).startswith(("libc.so", "ld-linux"))
    answers = [] if is_libc else re.split(r"(?m)^0x[0-9a-f]+\n", _addr2line(module, callers))[1:]
    if len(answers) != len(callers):
        return [[] for _ in callers]
    return [
        [
            (_plain_name(function), path, int(line.replace("?", "0")))
            for function, path, line in _FRAME.findall(answer)
        ]
        for answer in answers
    ]


def _past_macros(
    found: Mapping[Caller, list[_Frame]], lines_of: Callable[[str], list[bytes]]
) -> dict[Caller, list[_Frame]]:
    """rustc gives a macro's code the macro's own line. Its arguments, just before, have theirs."""

    def is_macro(frame: _Frame) -> bool:
        _, path, line = frame
        above = reversed(lines_of(path)[:line]) if path.endswith(".rs") else iter([])
        return next((text for text in above if text[:1].isalpha()), b"").startswith(b"macro_rules!")

    probes = {
        caller: [caller._replace(offset=caller.offset - back) for back in _PROBED_BYTES]
        for caller, frames in found.items()
        if frames and is_macro(frames[0]) and caller.offset > _PROBED_BYTES[-1]
    }
    if not (asked := [probe for nearby in probes.values() for probe in nearby]):
        return {}
    answers = dict(zip(asked, _frames(asked[0].module, FrameKind.NATIVE, asked), strict=True))
    moved = {}
    for caller, nearby in probes.items():
        inner, *outer = found[caller]
        own = (frame for probe in nearby for frame in answers[probe] if frame[0] == inner[0])
        moved[caller] = [next((at for at in own if at[2] and not is_macro(at)), inner), *outer]
    return moved


def _plain_name(function: str) -> str:
    """Without a C++ function's parameters, or the hash and the generic parts of a Rust path."""
    if (path := _RUST_HASH.sub("", function)) != function:
        return "::".join([part for part in path.split("::") if "$" not in part][-2:])
    return _PARAMETERS.sub("", function)


def _without_source(caller: Caller, frames: list[_Frame]) -> NativeCaller:
    file = os.path.basename(caller.module)
    name = frames[-1][0] if frames and frames[-1][0] != "??" else caller.symbol
    return NativeCaller(f"{name} in {file}" if name else f"{file}+{caller.offset:#x}", None)


def _lines_of(path: str) -> list[bytes]:
    with suppress(CannotCheck):
        return read_bytes(path).splitlines() if os.path.isfile(path) else []
    return []


def _with_source(
    frames: Iterable[_Frame], lines_of: Callable[[str], list[bytes]]
) -> Iterator[NativeCaller]:
    for function, path, line in frames:
        is_plumbing = _PLUMBING_FILES.search(path) or _PLUMBING_FUNCTIONS.match(function)
        if not is_plumbing and 0 < line <= len(lines := lines_of(path)):
            text = lines[line - 1][:MAX_SHOWN_BYTES].decode(errors="replace")
            yield NativeCaller(function.rpartition("/")[2], Place(portable_path(path), line, text))


def _addr2line(module: str, callers: list[Caller]) -> str:
    from subprocess import PIPE, SubprocessError

    from ortgate.processes import child_process

    # binutils 2.40 names the wrong file for a header's function in DWARF 5.
    programs = [*programs_named("llvm-addr2line"), *programs_named("addr2line")]
    if not programs or not os.path.isfile(module):
        return ""
    # A return address is that of the instruction after the call.
    addresses = "".join(f"{caller.offset - 1:#x}\n" for caller in callers)
    command = [programs[0], "--addresses", "--functions", "--inlines", "--demangle", "-e", module]
    # With this variable, binutils would ask a server for debug information.
    environment = os.environ | {"DEBUGINFOD_URLS": ""}
    with (
        suppress(OSError, SubprocessError),
        working("Naming the callers"),
        child_process(command, stdin=PIPE, env=environment) as child,
    ):
        return os.fsdecode(child.communicate(addresses.encode(), _TIMEOUT_SECONDS)[0])
    return ""
