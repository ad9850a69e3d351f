"""Function signatures, on each release."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ortgate.abi import ctype
from ortgate.abi.model import Abi, Release
from ortgate.bindings.fit import Mismatch, mismatches
from ortgate.bindings.grouping import grouped
from ortgate.bindings.pins import SignaturePin
from ortgate.checks.outcomes import Outcome, unchecked_signature
from ortgate.checks.scope import Scope, names
from ortgate.checks.side_by_side import signature_rows
from ortgate.report.model import Finding
from ortgate.report.rules import Rule
from ortgate.report.rules import verify as rules


class _Fault(NamedTuple):
    mismatch: Mismatch
    declared: str
    releases: list[Release]


def check_signature(pin: SignaturePin, scope: Scope) -> Iterator[Finding]:
    failing: dict[Rule, list[_Fault]] = {}
    compared = declarations(pin.table, pin.name, scope)
    for declared, abis in compared.items():
        for found in mismatches(pin, declared, abis[-1], scope.target):
            groups = (scope.groups.get(abi) or scope.history.groups[abi] for abi in abis)
            releases = [release for group in groups for release in group]
            failing.setdefault(found.rule, []).append(_Fault(found, declared, releases))
    for rule, faults in failing.items():
        worst = [fault for fault in faults if fault.mismatch.severity == "error"] or faults
        found, declared, (*_, newest) = worst[-1]
        function = newest.abi.prototype(declared) if rule is rules.WRONG_SIGNATURE else None
        releases = [release for fault in worst for release in fault.releases]
        everywhere = len(worst) >= len(compared)
        name = pin.name if pin.slot is None else f"slot {pin.slot} holds {pin.name}, which"
        finding = rule.finding(
            pin.subject,
            f"{name} {found.text}{'' if everywhere else scope.on(releases)}",
            pin.place,
            severity=found.severity,
            pinned=pin.spelled,
            actual=declared,
            releases=names(releases),
            comparison=signature_rows(pin, function, found.positions) if function else (),
            help=_help(pin, found, scope) if rule is rules.WRONG_SIGNATURE else found.help,
            cause="paths are narrow strings" if rule is rules.NARROW_PATH else None,
        )
        declare = ctype.declare if pin.table else ctype.declare_function
        yield finding._replace(declaration=declare(declared, pin.name) if function else None)


def _help(pin: SignaturePin, fault: Mismatch, scope: Scope) -> str:
    def is_right(abi: Abi) -> bool:
        member = scope.history.member(abi, pin.table, pin.name)
        declared = member.ctype if member else abi.functions.get(pin.name)
        found = mismatches(pin, declared, abi, scope.target) if declared else None
        return found is not None and all(mismatch.rule is not fault.rule for mismatch in found)

    return scope.safe_help(cache(is_right), fault.help or fault.rule.advice)


def declarations(table: str, name: str, scope: Scope) -> dict[str, list[Abi]]:
    """A function's C types in these releases, or else its type in the first release that has it."""

    def declared_in(abi: Abi) -> str | None:
        if not table:
            return abi.functions.get(name)
        return abi.structs[table].ctypes.get(name) if table in abi.structs else None

    found = grouped((declared, abi) for abi in scope.groups if (declared := declared_in(abi)))
    for abi in () if found else scope.history.groups:
        member = scope.history.member(abi, table, name)
        if declared := member.ctype if member else declared_in(abi):
            return {declared: [abi]}
    return found


def check_placeholder(pin: SignaturePin, scope: Scope) -> Iterator[Finding | Outcome]:
    """`void (*Run)()` claims nothing until it is called, and even then a cast may lie between."""
    step = "declare its parameters and its result as upstream does"
    if pin.use:
        yield unchecked_signature(pin, "the type is a placeholder", step)
    if pin.use == "called":
        message = f"{pin.name} is declared with no parameters, as a placeholder, but is called"
        yield rules.WRONG_SIGNATURE.finding(
            pin.subject, message, pin.place, severity="warning", pinned=pin.spelled, help=step
        )


def is_placeholder(pin: SignaturePin, scope: Scope) -> bool:
    """An empty parameter list, where C takes some, only keeps the slot."""
    if pin.parameters != () or pin.is_exact or not pin.table:
        return False
    types = declarations(pin.table, pin.name, scope)
    return not all(declared.endswith("(void)") for declared in types)
