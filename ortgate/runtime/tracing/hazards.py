"""The words for faults of memory and of order: those that are not about one handle's own life."""

from collections.abc import Iterator
from typing import NamedTuple

from ortgate.report.rules import Rule
from ortgate.report.rules import trace as rules
from ortgate.runtime.tracing.callers import Callers
from ortgate.runtime.tracing.log import Fault, FaultKind


class Diagnosis(NamedTuple):
    rule: Rule
    message: str
    value: int | str
    help: str | None = None
    notes: tuple[str, ...] = ()


class _Wording(NamedTuple):
    rule: Rule
    value: str
    message: str
    help: str | None = None
    events: tuple[str, ...] = ()
    """What the calls in `handle.made`, `handle.ended`, `other.made` and `other.ended` did."""


_BORROWING = ("", "", "borrowed by", "freed by")
_DANGLING = "the {handle} in `{name}` borrows a buffer "
_WORDINGS = {
    FaultKind.IN_USE: _Wording(
        rules.USE_AFTER_RELEASE,
        "{name}: {handle}, in use",
        "the {handle} was released while {other_made} was using it on another thread",
        "wait for {other_made} to finish before the release",
        ("made by", "", "in use by"),
    ),
    FaultKind.WILD_OUTPUT: _Wording(
        rules.WRONG_HANDLE,
        "{name}: uninitialised",
        "an entry of `{name}` points to no memory, and each must be NULL or an OrtValue",
        "set the entries of `{name}` to NULL before the call",
    ),
    FaultKind.KEPT_RELEASED: _Wording(
        rules.USE_AFTER_RELEASE,
        "{name}: {handle} keeps {other}",
        "the {handle} in `{name}` keeps a pointer to an {other} that was released",
        "release the {other} after the {handle}, and after any session that is made with it",
        ("", "", "kept since", "released by"),
    ),
    FaultKind.ARGUMENT_FREED: _Wording(
        rules.DANGLING_BUFFER,
        "{name}: freed",
        "`{name}` points to memory that was freed before the call",
        "keep that memory alive until {function} has returned",
        ("made by", "freed by"),
    ),
    FaultKind.SHORT_BUFFER: _Wording(
        rules.BUFFER_OVERRUN,
        "{name}: too short",
        "the block at `{name}` is shorter than the length that {function} was given",
        "check the number of elements and the size of each, and that the block was not freed",
    ),
    FaultKind.UNTERMINATED: _Wording(
        rules.BUFFER_OVERRUN,
        "{name}: unterminated",
        "a string in `{name}` has no terminating NUL within its block",
        "allocate one more byte, and end the string with NUL",
    ),
    FaultKind.BUFFER_FREED: _Wording(
        rules.DANGLING_BUFFER, "{name}: {handle}", _DANGLING + "that was freed", None, _BORROWING
    ),
    FaultKind.BUFFER_COLLECTED: _Wording(
        rules.DANGLING_BUFFER,
        "{name}: {handle}",
        _DANGLING + "that Go's collector has freed",
        "keep the slice in the value that holds the handle, or pin it with runtime.Pinner",
        _BORROWING,
    ),
    FaultKind.BUFFER_ON_DEAD_STACK: _Wording(
        rules.DANGLING_BUFFER,
        "{name}: {handle}",
        _DANGLING + "in the stack frame of a function that has returned",
        "put the buffer where it outlives the {handle}",
        _BORROWING,
    ),
    FaultKind.FREED_WHILE_PENDING: _Wording(
        rules.DANGLING_BUFFER,
        "{name}: freed",
        "the array `{name}` was freed before the callback of {function} ran",
        "keep each array alive until the callback runs",
        ("", "", "", "freed by"),
    ),
    FaultKind.CALLBACK_FREED: _Wording(
        rules.DANGLING_BUFFER,
        "{name}: callback",
        "the callback that {other_made} was given has been collected",
        "keep a reference to the callback object for as long as the library may call it",
        ("", "", "given to", "freed by"),
    ),
    FaultKind.LENT_TEXT_FREED: _Wording(
        rules.WRONG_FREE,
        "lent text",
        "`free` got the text that {made} only lent, and that its {handle} owns",
        "copy the text if it is needed later, and do not free it",
        ("lent by",),
    ),
    FaultKind.MEMORY_FREED: _Wording(
        rules.WRONG_FREE,
        "allocator memory",
        "`free` got memory from {made}, which an OrtAllocator owns",
        "pass it to AllocatorFree, with the allocator that {made} was given",
        ("made by",),
    ),
    FaultKind.DATA_AFTER_RELEASE: _Wording(
        rules.USE_AFTER_RELEASE,
        "tensor data",
        "the data from {function} was used after its OrtValue was released",
        "copy the data before the release, or keep the OrtValue alive",
        ("made by", "released by"),
    ),
    FaultKind.TEXT_AFTER_RELEASE: _Wording(
        rules.USE_AFTER_RELEASE,
        "lent text",
        "the text that {function} lent was read after its owner had freed it",
        "copy the text before its owner is released or changed",
        ("", "freed by"),
    ),
    FaultKind.AFTER_FORK: _Wording(
        rules.CALL_ORDER,
        "after fork",
        "the session was made before a fork, and its threads exist only in the parent",
        "make the session after the fork, or give it one thread with SetIntraOpNumThreads",
        ("made by",),
    ),
    FaultKind.SECOND_ENV: _Wording(
        rules.CALL_ORDER,
        "second env",
        "{function} returned the env that {made} had made, and its own settings were dropped",
        "give the settings to the first call that makes an env",
        ("made by",),
    ),
    FaultKind.NO_ENV: _Wording(
        rules.CALL_ORDER,
        "no env",
        "{function} failed while there was no env, whose logger a provider needs to load",
        "call CreateEnv before a provider is appended",
    ),
    FaultKind.UNLOADED: _Wording(
        rules.CALL_ORDER,
        "unloaded",
        "the library was closed or unloaded while a session from {function} was live",
        "release every session and the env before dlclose",
    ),
}


def diagnose_hazard(fault: Fault, callers: Callers) -> Diagnosis:
    wording, function = _WORDINGS[fault.kind], fault.site.function
    is_of_effect = fault.kind < FaultKind.KEPT_RELEASED
    position = function.effects[fault.effect].parameter if is_of_effect else fault.effect
    facts = {
        "function": function.name,
        "name": function.parameters[position] if function.parameters else "",
        "handle": fault.handle.handle_type,
        "other": fault.other.handle_type,
        "made": fault.handle.made and fault.handle.made.function.name,
        "other_made": fault.other.made and fault.other.made.function.name,
    }
    return Diagnosis(
        wording.rule,
        wording.message.format_map(facts),
        wording.value.format_map(facts),
        wording.help and wording.help.format_map(facts),
        tuple(_events(fault, wording, callers)),
    )


def _events(fault: Fault, wording: _Wording, callers: Callers) -> Iterator[str]:
    sites = fault.handle.made, fault.handle.ended, fault.other.made, fault.other.ended
    for event, site in zip(wording.events, sites, strict=False):
        if site and site.is_libc_free:
            yield from [f"{event} {callers.chain(site)}"] * bool(callers.place(site))
        elif site and event:
            yield f"{event} {callers.call(site)}"
