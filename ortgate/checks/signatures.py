"""Function signatures: the count, width and class of parameters, and the result."""

from collections.abc import Iterator
from typing import NamedTuple

from ortgate.abi.ctype import declare
from ortgate.abi.model import Abi, Release, Scalar
from ortgate.bindings.pins import C_TYPES, UNKNOWN_TYPE, SignaturePin
from ortgate.checks.scope import Scope, names
from ortgate.report.model import Finding, Severity
from ortgate.report.rules import verify as rules
from ortgate.report.wording import count


class Mismatch(NamedTuple):
    severity: Severity
    text: str


def check_signature(pin: SignaturePin, scope: Scope) -> Iterator[Finding]:
    failing: dict[Severity, list[tuple[Mismatch, str, list[Release]]]] = {}
    having = {
        abi: (member.ctype, releases)
        for abi, releases in scope.history.groups.items()
        if (member := scope.history.member(abi, pin.table, pin.name))
    }
    compared = {
        abi: (having[abi][0], where) for abi, where in scope.groups.items() if abi in having
    }
    for abi, (declared, releases) in (compared or dict([next(iter(having.items()))])).items():
        if found := mismatch(pin, declared, abi):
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


def mismatch(pin: SignaturePin, declared: str, abi: Abi) -> Mismatch | None:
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
        f"but the binding passes {_described(pinned, abi)}"
        for position, (pinned, real) in enumerate(
            zip(pin.parameters, function.parameters, strict=True), 1
        )
        if not _fits(pinned, abi.scalar(real.ctype), abi)
    ]
    is_harmless = not faults and function.result == "void"
    if not _fits(pin.result, abi.scalar(function.result), abi):
        expected = _described(pin.result, abi)
        faults.append(f"returns {function.result}, but the binding expects {expected}")
    return Mismatch("warning" if is_harmless else "error", "; it ".join(faults)) if faults else None


def _fits(pinned: str, real: Scalar, abi: Abi) -> bool:
    if pinned == UNKNOWN_TYPE:
        return True
    scalar = abi.scalar(C_TYPES[pinned])
    return (scalar.category, scalar.size) == (real.category, real.size)


def _described(pinned: str, abi: Abi) -> str:
    text = str(abi.scalar(C_TYPES[pinned]))
    return "nothing" if pinned == "void" else f"{'an' if text.startswith('8') else 'a'} {text}"
