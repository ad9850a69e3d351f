"""What became of each pin: it was compared, or it is admitted as unchecked with a reason."""

from typing import NamedTuple

from ortgate.bindings.pins import (
    UNKNOWN_TYPE,
    EnumPin,
    Kind,
    Pin,
    SignaturePin,
    SlotPin,
    StructPin,
    UnreadPin,
    UnresolvedPin,
)
from ortgate.place import Place
from ortgate.report.wording import count

KINDS = ("slots", "enums", "structs", "signatures", "unchecked")


class Admission(NamedTuple):
    """Why something is unchecked, and what would get it checked."""

    path: str
    line: int
    kind: Kind
    subject: str
    reason: str
    next_step: str


class SourceRow(NamedTuple):
    """A piece of source that was compared. A struct has one for each field."""

    kind: Kind
    field: str = ""


class Outcome(NamedTuple):
    kind: str
    """One of KINDS."""
    subject: str
    place: Place
    claim: str
    """What the binding says, such as "slot 9"."""
    rows: tuple[SourceRow, ...] = ()
    admission: Admission | None = None
    pin: Pin | None = None
    rules: tuple[str, ...] = ()
    """The rules of the ledger that decided it."""


def outcome_of(pin: Pin) -> Outcome | None:
    """None for a pin that only says more about others."""
    match pin:
        case SlotPin():
            claim = f"{'byte' if pin.in_bytes else 'slot'} {pin.number}{_guess(pin)}"
            rows = (SourceRow(pin.kind), *[SourceRow("read")] * pin.is_read)
            subject = f"{pin.table}.{pin.name}"
            return Outcome("slots", subject, pin.place, claim, rows, pin=pin, rules=pin.rules)
        case EnumPin():
            claim = f"value {pin.value}{_guess(pin)}"
            rows = (SourceRow("constant"),)
            return Outcome("enums", pin.name, pin.place, claim, rows, rules=pin.rules)
        case StructPin():
            claim = count(len(pin.fields), "field") + (f", {pin.size} bytes" if pin.size else "")
            rows = tuple(SourceRow("field", field.name) for field in pin.fields)
            return Outcome("structs", pin.name, pin.place, claim, rows)
        case SignaturePin() if UNKNOWN_TYPE in (pin.result, *(pin.parameters or ())):
            reason = "a type in it is not declared in the files that were read"
            return unchecked_signature(pin, reason, "add the file that declares it")
        case SignaturePin():
            rows = (SourceRow("signature"),)
            return Outcome("signatures", pin.subject, pin.place, pin.spelled, rows, pin=pin)
        case UnreadPin():
            return unchecked(pin.name, pin.place, pin.kind, pin.reason, pin.next_step)
        case UnresolvedPin():
            return unknown_name(pin.name, pin.place, pin.kind)
    return None


def _guess(pin: SlotPin | EnumPin) -> str:
    return f", from {pin.guessed_from}" if pin.guessed_from else ""


def unchecked(name: str, place: Place, kind: Kind, reason: str, next_step: str) -> Outcome:
    # Reads have no names of their own, so their lines tell them apart.
    subject = f"{name} {place.line}" if kind == "read" else name
    admission = Admission(place.path, place.line, kind, name, reason, next_step)
    return Outcome("unchecked", subject, place, "unchecked", admission=admission)


def unchecked_signature(pin: SignaturePin, reason: str, next_step: str) -> Outcome:
    outcome = unchecked(pin.subject, pin.place, "signature", reason, next_step)
    return outcome._replace(claim=f"{pin.spelled}, unchecked", pin=pin)


def unknown_name(name: str, place: Place, kind: Kind) -> Outcome:
    reason = "nothing says which of upstream's names it means"
    return unchecked(name, place, kind, reason, naming_step(kind))


def naming_step(kind: Kind) -> str:
    is_read = kind == "read"
    return "name the member in a comment" if is_read else "rename it or map it in the config"
