"""Function signatures: the count, width and class of parameters, and the result."""

from collections.abc import Iterator
from typing import NamedTuple

from ortgate.abi.ctype import Prototype, declare
from ortgate.abi.model import Abi, Release, Scalar
from ortgate.abi.targets import Target
from ortgate.bindings.pins import UNKNOWN_TYPE, SignaturePin, size_of
from ortgate.checks.scope import Scope, names
from ortgate.report.model import Finding, Severity
from ortgate.report.rules import verify as rules
from ortgate.report.wording import count

_CATEGORIES = {"void": "void", "f32": "float", "f64": "float"} | dict.fromkeys(
    ("ptr", "str", "word"), "pointer"
)
_DESCRIPTIONS = {
    "void": "nothing",
    "ptr": "a pointer",
    "str": "a string",
    "word": "a pointer-sized value",
    "flag": "an integer",
}


class Mismatch(NamedTuple):
    severity: Severity
    text: str


def check_signature(pin: SignaturePin, scope: Scope, is_portable: bool) -> Iterator[Finding]:
    """`is_portable`: the same source may be built for Windows too."""
    failing: dict[Severity, list[tuple[Mismatch, str, list[Release]]]] = {}
    compared = declarations(pin.table, pin.name, scope)
    for declared, abis in compared.items():
        found = mismatch(pin, declared, abis[-1], scope.target, is_portable)
        if found:
            releases = [
                r for abi in abis for r in scope.groups.get(abi) or scope.history.groups[abi]
            ]
            failing.setdefault(found.severity, []).append((found, declared, releases))
    if worst := failing.get("error") or failing.get("warning"):
        found, declared, _ = worst[-1]
        releases = [release for _, _, where in worst for release in where]
        everywhere = len(worst) >= len(compared)
        yield rules.WRONG_SIGNATURE.finding(
            f"{pin.table}.{pin.name}",
            f"{pin.name} {found.text}{'' if everywhere else scope.on(releases)}",
            pin.place,
            severity=found.severity,
            pinned=f"{pin.result}({', '.join(pin.parameters)})",
            actual=declared,
            releases=names(releases),
        )


def declarations(table: str, name: str, scope: Scope) -> dict[str, list[Abi]]:
    """A member's C types in these releases, or else its type in the first release that has it."""
    found: dict[str, list[Abi]] = {}
    for abi in scope.groups:
        if (struct := abi.structs.get(table)) and (declared := struct.ctypes.get(name)):
            found.setdefault(declared, []).append(abi)
    if not found and (first := scope.history.first_with(table, name)):
        member = scope.history.member(first.abi, table, name)
        return {member.ctype: [first.abi]} if member else {}
    return found


def is_placeholder(pin: SignaturePin, scope: Scope) -> bool:
    """An empty parameter list, where C takes some, only keeps the slot."""
    if pin.parameters or pin.is_exact:
        return False
    return not all(each.endswith("(void)") for each in declarations(pin.table, pin.name, scope))


def mismatch(
    pin: SignaturePin, declared: str, abi: Abi, target: Target, is_portable: bool = False
) -> Mismatch | None:
    function = abi.prototype(declared)
    if function is None:
        return Mismatch("error", f"is a field of type {declared}, not a function")
    if len(pin.parameters) != len(function.parameters):
        listed = ", ".join(declare(*each) for each in function.parameters)
        return Mismatch(
            "error",
            f"is declared with {count(len(pin.parameters), 'parameter')}, "
            f"but takes {len(function.parameters)}: ({listed})",
        )
    faults = [
        f"takes {declare(*real)} ({abi.scalar(real.ctype)}) as parameter {position}, "
        f"but the binding passes {_described(pinned, target)}"
        for position, (pinned, real) in enumerate(
            zip(pin.parameters, function.parameters, strict=True), 1
        )
        if not _fits(pinned, abi.scalar(real.ctype), target)
    ]
    is_harmless = not faults and function.result == "void"
    if not _fits(pin.result, abi.scalar(function.result), target):
        expected = _described(pin.result, target)
        faults.append(f"returns {function.result}, but the binding expects {expected}")
    if faults:
        return Mismatch("warning" if is_harmless else "error", "; it ".join(faults))
    return _on_windows(pin, function, target, is_portable)


def _on_windows(
    pin: SignaturePin, function: Prototype, target: Target, is_portable: bool
) -> Mismatch | None:
    if target.name == "windows-x86" and function.stdcall and pin.stdcall is False:
        return Mismatch(
            "error", "is __stdcall on 32-bit Windows, but the binding calls it as cdecl"
        )
    for pinned, real in zip(pin.parameters, function.parameters, strict=True):
        if pinned == "str" and "ORTCHAR_T" in real.ctype and (target.is_windows or is_portable):
            return Mismatch(
                "error" if target.is_windows else "warning",
                f"takes {declare(*real)}, which is UTF-16 on Windows, "
                "but the binding passes a narrow string",
            )
    return None


def _fits(pinned: str, real: Scalar, target: Target) -> bool:
    if pinned in (UNKNOWN_TYPE, "flag"):
        return pinned == UNKNOWN_TYPE or real.category == "integer"
    is_either = pinned == "word" and real.category == "integer"
    return (size_of(pinned, target) or 0) == real.size and (
        is_either or _category(pinned) == real.category
    )


def _category(pinned: str) -> str:
    return _CATEGORIES.get(pinned, "integer")


def _described(pinned: str, target: Target) -> str:
    if pinned in _DESCRIPTIONS:
        return _DESCRIPTIONS[pinned]
    bits = 8 * (size_of(pinned, target) or 0)
    return f"{'an' if bits == 8 else 'a'} {bits}-bit {_category(pinned)}"
