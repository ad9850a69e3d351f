"""The lowest API version that has all of a binding's pins."""

from collections.abc import Callable, Iterable

from ortgate.abi.history import History
from ortgate.abi.model import Abi, Release
from ortgate.bindings.pins import EnumPin, Pin, SignaturePin, SlotPin, StructPin
from ortgate.checks.layouts import misfit
from ortgate.checks.slots import byte_offset


def needed_version(pins: Iterable[Pin], history: History) -> int:
    return max((_needed_by(pin, history) for pin in pins), default=1)


def _needed_by(pin: Pin, history: History) -> int:
    """The first version on which a pin is right. If there is none, the first that has its name."""
    match pin:
        case SlotPin():
            first = history.first_with(pin.table, pin.name, byte_offset(pin, history))
            return _version(first or history.first_with(pin.table, pin.name), history, pin)
        case EnumPin():
            return _since(history, lambda abi: history.value(abi, pin.name) is not None)
        case SignaturePin() if pin.table:
            return _version(history.first_with(pin.table, pin.name), history, pin)
        case StructPin():
            right_since = _since(history, lambda abi: misfit(pin, abi, history) is None)
            return right_since or _since(history, lambda abi: pin.name in abi.structs)
    return 1


def _since(history: History, holds: Callable[[Abi], bool]) -> int:
    first = next((releases[0] for abi, releases in history.groups.items() if holds(abi)), None)
    return _version(first, history)


def _version(
    first: Release | None, history: History, pin: SlotPin | SignaturePin | None = None
) -> int:
    if first is None:
        return 0
    if member := pin and history.member(first.abi, pin.table, pin.name):
        version = history.first_api_version(first, pin.table, first.abi.slot(member))
    else:
        version = history.first_api_version(first)
    # What a patch release added is certain only from the next API version.
    came_late = not first.is_header and history.oldest[first.api_version].abi is not first.abi
    return min(version + came_late, history.releases[-1].api_version)
