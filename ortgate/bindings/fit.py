"""Whether a function type fits a C declaration: counts, widths, classes, and what is pointed to."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from ortgate.abi.ctype import Prototype, bare, declare
from ortgate.abi.model import Abi
from ortgate.bindings.pins import UNKNOWN_TYPE, UNSTATED, SignaturePin, is_pointer, size_of
from ortgate.report.rules import Rule
from ortgate.report.rules import verify as rules
from ortgate.report.wording import count
from ortgate.targets import Target

RESULT = 0
"""The position that stands for a function's result; its parameters count from 1."""

# A table has thousands of parameters, of a few hundred types.
_REMEMBERED_TYPES = 2048
_FLOATS = ("f32", "f64", "real")
_BYTES = ("i8", "u8")
_STRINGS = ("str", "freed")
_WIDE_STRINGS = ("*wchar", "*u16", "*i16", "*u32")
_DESCRIPTIONS = {
    "void": "nothing",
    "ptr": "a pointer",
    "str": "a string",
    "freed": "a string",
    "*u16": "a pointer to 16-bit values, such as a UTF-16 string",
    "*wchar": "a wide string",
    "*tchar": "a string that is UTF-16 on Windows",
    "bool": "a one-byte boolean",
    "byte": "one byte",
    "b32": "a 32-bit boolean",
    "word": "a pointer-sized value",
    "flag": "an integer",
    "real": "a float",
}


class Mismatch(NamedTuple):
    severity: Literal["error", "warning"]
    text: str
    rule: Rule = rules.WRONG_SIGNATURE
    positions: tuple[int, ...] = ()
    help: str | None = None


def mismatches(pin: SignaturePin, declared: str, abi: Abi, target: Target) -> Iterator[Mismatch]:
    """One for each cause, so that accepting one hides no other. Those of the types come first."""
    function = abi.prototype(declared)
    if function is None:
        yield Mismatch("error", f"is a field of type {declared}, not a function")
        return
    unstated = (UNSTATED,) * len(function.parameters)
    parameters = unstated if pin.parameters is None else pin.parameters
    if len(parameters) == len(function.parameters):
        wrong = list(_wrong_types(pin, parameters, function, abi, target))
        is_wrong = any(found.severity == "error" for found in wrong)
        yield from wrong if is_wrong else (*_wrongly_marshalled(pin, function, target), *wrong)
    else:
        given = f"declared with {count(len(parameters), 'parameter')}"
        if pin.result == UNSTATED and set(parameters) <= {UNSTATED}:
            given = f"called with {count(len(parameters), 'argument')}"
        yield Mismatch("error", f"is {given}, but takes {len(function.parameters)}")
    if target.has_stdcall and function.stdcall and pin.stdcall is False:
        text = "is __stdcall on 32-bit Windows, but the binding calls it as cdecl"
        yield Mismatch("error", text, rules.MISSING_STDCALL)
    if len(parameters) == len(function.parameters):
        yield from _narrow_path(pin, parameters, function, target)


def _wrong_types(
    pin: SignaturePin, parameters: tuple[str, ...], function: Prototype, abi: Abi, target: Target
) -> Iterator[Mismatch]:
    pairs = list(zip(parameters, function.parameters, strict=True))
    wrong = {
        position: f"takes {declare(*real)} ({abi.scalar(real.ctype)}) as parameter {position}, "
        f"but the binding passes {_described(pinned, target)}"
        for position, (pinned, real) in enumerate(pairs, 1)
        if not _fits(pinned, real.ctype, abi, target)
    }
    faults = list(wrong.values())
    if not _fits(pin.result, function.result, abi, target):
        expected = _described(pin.result, target)
        text = f"returns {function.result}, but the binding expects {expected}"
        if pin.use == "default":
            text += ", which is ctypes' default"
            step = f"set {pin.name}.restype to a pointer type before the call"
            yield Mismatch("error", text, positions=(RESULT,), help=step)
        elif function.result == "void" and not faults:
            yield Mismatch("warning", text, rules.VOID_RESULT)
        else:
            yield Mismatch("error", "; it ".join([*faults, text]), positions=(*wrong, RESULT))
    elif faults and all(
        _fits_or_is_wide_enum(pinned, real.ctype, abi, target) for pinned, real in pairs
    ):
        yield Mismatch("warning", "; it ".join(faults), rules.WIDE_ENUM_OUTPUT)
    elif faults:
        yield Mismatch("error", "; it ".join(faults), positions=tuple(wrong))


def _wrongly_marshalled(
    pin: SignaturePin, function: Prototype, target: Target
) -> Iterator[Mismatch]:
    """The types have the right widths, but the runtime does the wrong thing with them."""
    copy = "declare it as a plain pointer, and copy the text from that"
    if pin.result == "freed":
        text = f"returns {function.result}, which ORT owns, but the binding's string type frees it"
        yield Mismatch("error", text, positions=(RESULT,), help=copy)
    if pin.result == "b32" and function.result == "bool":
        text = "returns a one-byte bool, but the binding reads 32 bits, so false may read as true"
        yield Mismatch("warning", text, positions=(RESULT,), help="declare the result as a byte")
    pairs = zip(pin.parameters or (), function.parameters, strict=False)
    for position, (pinned, real) in enumerate(pairs, 1):
        takes = f"takes {declare(*real)} as parameter {position}"
        is_output = not re.search(r"\* ?const ?\*", real.ctype)
        if pinned == "*freed" and is_output and real.ctype.startswith("const"):
            text = f"{takes}, whose text ORT owns, but the binding's string type frees it"
            yield Mismatch("error", text, positions=(position,), help=copy)
        elif pinned == "*freed" and is_output:
            # Off Windows, the default allocator happens to share C's heap.
            text = f"{takes}, but the binding's string type frees it without ORT's allocator"
            step = f"{copy}; then free it with the allocator"
            severity: Literal["error", "warning"] = "error" if target.is_windows else "warning"
            yield Mismatch(severity, text, positions=(position,), help=step)
        elif pinned in _WIDE_STRINGS and "ORTCHAR_T" in real.ctype and not pin.knows_windows:
            text = f"{takes}, which is wide only on Windows, but the binding passes a wide string"
            yield Mismatch("error", text, positions=(position,), help="pass the path as UTF-8")


def _narrow_path(
    pin: SignaturePin, parameters: tuple[str, ...], function: Prototype, target: Target
) -> Iterator[Mismatch]:
    for pinned, real in zip(parameters, function.parameters, strict=True):
        is_narrow = pinned == "str" or (pinned == "*i8" and not pin.may_be_wide)
        if is_narrow and "ORTCHAR_T" in real.ctype and pin.is_portable:
            yield Mismatch(
                "error" if target.is_windows and pinned == "str" else "warning",
                f"takes {declare(*real)}, which is UTF-16 on Windows, "
                "but the binding passes a narrow string",
                rules.NARROW_PATH,
            )
            return


@lru_cache(_REMEMBERED_TYPES)
def _fits(pinned: str, ctype: str, abi: Abi, target: Target) -> bool:
    if pinned in (UNKNOWN_TYPE, UNSTATED):
        return True
    real = abi.scalar(ctype)
    if pinned in ("flag", "b32", "real"):
        return real.category == ("float" if pinned == "real" else "integer")
    # A pointer and an integer of its size travel in the same register.
    if (size_of(pinned, target) or 0) != real.size or (pinned in _FLOATS) != (real.kind == "float"):
        return False
    if real.kind != "pointer":
        return not is_pointer(pinned) or pinned == "ptr"
    return not is_pointer(pinned) or _points_right(pinned, _plain(ctype, abi), abi, target)


def _fits_or_is_wide_enum(pinned: str, ctype: str, abi: Abi, target: Target) -> bool:
    """A 32-bit enum written through an `int64_t*` reads back right, if the variable was zero."""
    is_enum = _plain(ctype, abi).removesuffix("*") in abi.enums and ctype.endswith("*")
    return (is_enum and pinned in ("*i64", "*u64")) or _fits(pinned, ctype, abi, target)


def _plain(ctype: str, abi: Abi) -> str:
    """`const OrtStatusPtr*` is `OrtStatus**`, and a function pointer is `void*`."""
    name = bare(ctype).rstrip("*")
    stars = bare(ctype)[len(name) :]
    if name.endswith(")") or abi.prototype(name):
        return f"void*{stars}"
    return _plain(abi.typedefs[name], abi) + stars if name in abi.typedefs else name + stars


def _points_right(pinned: str, real: str, abi: Abi, target: Target) -> bool:
    """Both are pointers. The binding need not say to what, and bytes may hold anything."""
    ours, theirs = "i8" if pinned in _STRINGS else pinned[1:], real[:-1]
    if pinned == "ptr" or theirs == "void" or (ours in _BYTES and pinned not in _STRINGS):
        return True
    is_handle, size = ours[0].isupper(), size_of(ours, target)
    if theirs.endswith("*"):
        if is_pointer(ours):
            return _points_right(ours, theirs, abi, target)
        return size == target.pointer_size and ours not in _FLOATS
    if is_handle:
        return ours == theirs
    if theirs in abi.structs:
        return pinned not in _STRINGS  # Its fields may be read one by one.
    if theirs == "ORTCHAR_T":
        return size in (1, 2, 4)
    scalar = abi.scalar_named(theirs)
    if scalar is None:
        return False  # An opaque handle
    if ours in ("flag", "real") or (ours == "word" and scalar.category == "integer"):
        # C#'s `out IntPtr` and `out bool` start as zero, so a narrower result is still right.
        return (ours == "real") == (scalar.kind == "float") and scalar.size <= (size or 8)
    return size == scalar.size and (ours in _FLOATS) == (scalar.kind == "float")


def _described(pinned: str, target: Target) -> str:
    if pinned in _DESCRIPTIONS:
        return _DESCRIPTIONS[pinned]
    if pinned.startswith("*"):
        return f"a pointer to {_described(pinned[1:], target)}"
    if pinned[0].isupper():
        return pinned
    bits = 8 * (size_of(pinned, target) or 0)
    return f"{'an' if bits == 8 else 'a'} {bits}-bit {'float' if pinned in _FLOATS else 'integer'}"
