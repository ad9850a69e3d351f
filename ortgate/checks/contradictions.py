"""A pin whose signature contradicts its name, but fits the slot that it pins."""

from collections.abc import Sequence

from ortgate.bindings.pins import UNKNOWN_TYPE, Pin, SignaturePin, SlotPin
from ortgate.checks.scope import Scope
from ortgate.checks.signatures import declarations, mismatch
from ortgate.checks.slots import byte_offset
from ortgate.report.model import Finding
from ortgate.report.rules import verify as rules


def reconciled(pins: Sequence[Pin], scope: Scope) -> tuple[list[Pin], list[Finding]]:
    """Rename such pins after the function that they call, and report each."""
    signatures: dict[tuple[str, str], list[SignaturePin]] = {}
    for pin in pins:
        if isinstance(pin, SignaturePin) and not pin.is_exact:
            signatures.setdefault((pin.table, pin.name), []).append(pin)
    renamed: dict[Pin, Pin] = {}
    findings = []
    for pin in pins:
        if isinstance(pin, SlotPin) and not pin.is_mirrored:
            typed = signatures.get((pin.table, pin.name), [])
            if typed and (called := _called_instead(pin, typed, scope)):
                renamed[pin] = pin._replace(name=called)
                renamed.update({each: each._replace(name=called) for each in typed})
                findings.append(_finding(pin, called))
    return [renamed.get(pin, pin) for pin in pins] if renamed else list(pins), findings


def _called_instead(pin: SlotPin, typed: list[SignaturePin], scope: Scope) -> str | None:
    offset = byte_offset(pin, scope.history)
    if (pin.name, offset) in scope.agreed(pin.table):
        return None
    called = next((name for name, at in scope.agreed(pin.table) if at == offset), None)

    def fits(signature: SignaturePin, name: str) -> bool:
        found = declarations(pin.table, name, scope).items()
        faults = [mismatch(signature, declared, abis[-1], scope.target) for declared, abis in found]
        return all(fault is None for fault in faults)

    def is_evidence(signature: SignaturePin) -> bool:
        is_known = bool(signature.parameters) and UNKNOWN_TYPE not in signature.parameters
        return is_known and not fits(signature, pin.name) and fits(signature, called or "")

    return called if called and all(map(is_evidence, typed)) else None


def _finding(pin: SlotPin, called: str) -> Finding:
    return rules.NAME_MISMATCH.finding(
        f"{pin.table}.{pin.name}",
        f"{pin.name} is pinned at {'byte' if pin.in_bytes else 'slot'} {pin.number}, which holds "
        f"{called}; its signature fits {called} and not {pin.name}, so the name is what is wrong",
        pin.place._replace(span=None),
        pinned=pin.name,
        actual=called,
        manual_fix=f"rename it after {called}, and keep the number",
    )
