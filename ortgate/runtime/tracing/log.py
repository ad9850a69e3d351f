"""Reading the log that each traced process leaves. cprobe/trace/log.h has the same structs."""

import ctypes
import mmap
import os
import sys
from collections.abc import Callable, Iterator
from ctypes import c_char, c_uint8, c_uint16, c_uint64
from enum import IntEnum
from functools import cache
from typing import Any, NamedTuple

from ortgate.errors import CannotCheck
from ortgate.runtime.tracing.plan import FREE, Function, Plan, Release

_MAX_ARGUMENTS = 16
_MAX_RECENT = 8
_KINDS = 3


def _struct(*groups: tuple[Any, str]) -> Any:
    fields = [(name, kind) for kind, names in groups for name in names.split()]
    return type("Struct", (ctypes.Structure,), {"_fields_": fields})


_Types = c_uint8 * _MAX_ARGUMENTS
_Location = _struct((c_uint64, "offset kind"), (c_char * 512, "module"), (c_char * 128, "symbol"))
_Library = _struct((_Location, "location"), (c_char * 64, "version"))
_Site = _struct(
    (c_uint64, "stack view calls"),
    (c_uint64 * _KINDS, "live"),
    (c_uint16, "function library release version"),
    (c_uint8 * _KINDS, "live_types"),
    (c_uint8 * 5, "padding"),
    (c_uint16 * 16, "frames"),
)
_Running = _struct(
    (c_uint64, "started thread site"), (c_uint64 * _MAX_ARGUMENTS, "arguments"), (_Types, "types")
)
_Life = _struct((c_uint16, "type made ended"))
_Fault = _struct(
    (c_uint16, "kind site effect"),
    (_Life, "handle other"),
    (_Types, "types"),
    (c_uint16 * 3, "padding"),
    (c_uint64, "count"),
)
_Key = _struct((c_uint64, "site count"), (c_char * 112, "text"))
_Log = _struct(
    (c_uint64, "size process has_exited has_aborted signal last_thread"),
    (c_uint64, "calls callback_calls unlisted_faults unwatched_tables refused_version"),
    (c_uint64, "library_count running_count fault_count site_count location_count"),
    (c_uint64, "failed_site failed_at key_count unlisted_keys unwatched_buffers"),
    (c_char * 512, "failure"),
    (c_char * 1024, "load_error"),
    (c_uint16 * _MAX_RECENT, "recent"),
    (_Library * 32, "libraries"),
    (_Running * 256, "running"),
    (_Fault * 1024, "faults"),
    (_Key * 1024, "keys"),
    (_Site * 32768, "sites"),
    (_Location * 16384, "locations"),
)


class FaultKind(IntEnum):
    OTHER_TYPE = 1
    RELEASED = 2
    OWNER_RELEASED = 3
    NOT_OWNED = 4
    NULL_RESULT = 5
    NARROW_PATH = 6
    NEWER_SLOT = 7
    PAST_END = 8
    IN_USE = 9
    WILD_OUTPUT = 10
    KEPT_RELEASED = 11
    ARGUMENT_FREED = 12
    SHORT_BUFFER = 13
    UNTERMINATED = 14
    BUFFER_FREED = 15
    BUFFER_COLLECTED = 16
    BUFFER_ON_DEAD_STACK = 17
    FREED_WHILE_PENDING = 18
    CALLBACK_FREED = 19
    LENT_TEXT_FREED = 20
    MEMORY_FREED = 21
    DATA_AFTER_RELEASE = 22
    TEXT_AFTER_RELEASE = 23
    AFTER_FORK = 24
    SECOND_ENV = 25
    NO_ENV = 26
    UNLOADED = 27


_FIRST_FORWARDED = FaultKind.UNTERMINATED


class FrameKind(IntEnum):
    NATIVE = 0
    GO = 1
    SCRIPT = 2


class Caller(NamedTuple):
    module: str
    offset: int
    """Of the return address; in a script, the line."""
    symbol: str
    kind: FrameKind


class Library(NamedTuple):
    path: str
    version: str


class Site(NamedTuple):
    """One function, as called from one stack through one table."""

    function: Function
    stack: tuple[Caller, ...]
    """From the innermost frame."""
    library: Library
    release: Release
    version: int
    """The one that the table was requested with."""
    calls: int
    live: dict[str, int]
    """What it made and what was not released, by type."""

    @property
    def is_libc_free(self) -> bool:
        """The layer notes a `free`, or a read that faults, as a site that has no calls."""
        return not self.calls and self.function.subject == FREE


class Life(NamedTuple):
    handle_type: str
    made: Site | None
    ended: Site | None


class Fault(NamedTuple):
    kind: FaultKind
    site: Site
    effect: int
    handle: Life
    other: Life
    """Its owner; for OTHER_TYPE, what lay at the same address before."""
    types: list[str]
    """For each argument that is a live handle."""
    occurrences: int

    @property
    def read_at(self) -> Site | None:
        """For a read of released memory. Its `site` is then the call that gave the pointer."""
        is_read = self.kind in (FaultKind.DATA_AFTER_RELEASE, FaultKind.TEXT_AFTER_RELEASE)
        return self.other.made if is_read else None


class RunningCall(NamedTuple):
    site: Site
    arguments: list[int]
    types: list[str]


class Failure(NamedTuple):
    site: Site
    message: str
    calls_since: int


class GivenKey(NamedTuple):
    """An option's key or a provider's name, with the first site that gave it to its function."""

    text: str
    site: Site
    occurrences: int


class Process(NamedTuple):
    pid: int
    is_alive: bool
    has_aborted: bool
    """The layer ended it, for --abort."""
    signal: int
    """The one that ended it, where the program has no handler of its own."""
    sites: list[Site]
    faults: list[Fault]
    running: list[RunningCall]
    """Calls that never returned. The one that most likely ended the process comes first."""
    recent: list[Site]
    """The oldest first."""
    callback_calls: int
    unlisted_faults: int
    unwatched_tables: int
    refused_version: int
    load_error: str
    hazards: list[Fault]
    """Faults for which no call was refused."""
    failure: Failure | None
    """The last call that returned a status."""
    keys: list[GivenKey]
    unlisted_keys: int
    unwatched_buffers: int
    """Those that were borrowed in a process whose `free` the layer cannot see."""

    @property
    def env_makers(self) -> list[Site]:
        return [site for site in self.sites if site.function.name.startswith("CreateEnv")]


def read_logs(folder: str, plan: Plan) -> Iterator[Process]:
    for name in sorted(os.listdir(folder)):
        path = os.path.join(folder, name)
        # A process may have been killed while it made its log.
        if name.endswith(".log") and os.path.getsize(path):
            try:
                yield from _read_log(path, plan)
            except (ValueError, LookupError) as error:
                raise CannotCheck(
                    "the log of a traced process is damaged, most likely by a write through a wild "
                    "pointer; look for that with AddressSanitizer or valgrind"
                ) from error


def _read_log(path: str, plan: Plan) -> Iterator[Process]:
    is_alive = _is_in_use(path)
    with open(path, "rb") as file:
        log = _Log.from_buffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
    # The size is written last, before the first call.
    if log.size or log.calls:
        if log.size != ctypes.sizeof(log):
            raise ValueError("the log has another layout")
        yield _process(log, plan, is_alive and not log.has_exited)


def _is_in_use(path: str) -> bool:
    try:
        if sys.platform == "win32":
            os.rename(path, path)
        else:
            import fcntl

            with open(path, "rb") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return True
    return False


def _process(log: Any, plan: Plan, is_alive: bool) -> Process:
    @cache
    def caller(number: int) -> Caller:
        where = log.locations[number]
        return Caller(_text(where.module), where.offset, _text(where.symbol), FrameKind(where.kind))

    sites = {at: _site(log, log.sites[at], plan, caller) for at in range(1, log.site_count)}
    failed = sites.get(log.failed_site)

    def life(raw: Any) -> Life:
        return Life(plan.types[raw.type], sites.get(raw.made), sites.get(raw.ended))

    def types(raw: Any) -> list[str]:
        return [plan.types[number] for number in raw.types]

    # A process that still runs may have added sites since they were read.
    faults = [
        Fault(
            FaultKind(raw.kind),
            site,
            raw.effect,
            life(raw.handle),
            life(raw.other),
            types(raw),
            raw.count,
        )
        for raw in log.faults[: log.fault_count]
        if (site := sites.get(raw.site))
    ]
    if not all(map(_is_possible, faults)):
        raise ValueError("a fault is of no argument")
    running = [call for call in log.running[: log.running_count] if call.started]
    if log.has_exited and not log.signal:
        # Another thread's call is merely cut off by the exit.
        running = [call for call in running if call.thread == log.last_thread]
    running.sort(key=lambda call: (call.thread != log.last_thread, -call.started))
    calls = log.calls
    recent = (log.recent[at % _MAX_RECENT] for at in range(max(0, calls - _MAX_RECENT), calls))
    return Process(
        log.process,
        is_alive,
        bool(log.has_aborted),
        log.signal,
        [site for site in sites.values() if site.calls],
        [fault for fault in faults if fault.kind < _FIRST_FORWARDED],
        [
            RunningCall(sites[call.site], call.arguments[:], types(call))
            for call in running
            if call.site in sites
        ],
        [sites[number] for number in recent if number in sites],
        log.callback_calls,
        log.unlisted_faults,
        log.unwatched_tables,
        log.refused_version,
        os.fsdecode(log.load_error),
        [fault for fault in faults if fault.kind >= _FIRST_FORWARDED],
        Failure(failed, _text(log.failure), calls - log.failed_at) if failed else None,
        [
            GivenKey(_text(key.text), sites[key.site], key.count)
            for key in log.keys[: log.key_count]
            if key.site in sites
        ],
        log.unlisted_keys,
        log.unwatched_buffers,
    )


def _is_possible(fault: Fault) -> bool:
    is_of_slot = fault.kind in (FaultKind.NEWER_SLOT, FaultKind.PAST_END)
    function = fault.site.function
    if fault.kind >= FaultKind.KEPT_RELEASED:
        return fault.effect < max(1, len(function.parameters))
    return bool(function.table) if is_of_slot else fault.effect < len(function.effects)


def _site(log: Any, site: Any, plan: Plan, caller: Callable[[int], Caller]) -> Site:
    library = log.libraries[site.library]
    return Site(
        plan.functions[site.function],
        tuple(map(caller, filter(None, site.frames))),
        Library(_text(library.location.module), _text(library.version)),
        plan.releases[site.release],
        site.version,
        site.calls,
        {
            plan.types[kind]: left
            for kind, left in zip(site.live_types, site.live, strict=True)
            if left
        },
    )


def _text(data: bytes) -> str:
    return data.decode(errors="replace")
