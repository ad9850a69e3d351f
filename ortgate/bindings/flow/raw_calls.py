"""What gets to the places that call a raw address, and the symbols that are looked up by name."""

from ortgate.bindings import nodes
from ortgate.bindings.flow.events import RawCall, SymbolUsed
from ortgate.bindings.flow.frame import Frame
from ortgate.bindings.flow.values import (
    Foreign,
    NamedEntry,
    Read,
    Signature,
    StringValue,
    Unknown,
    Values,
    changed,
    merged,
    of_kind,
)
from ortgate.bindings.names import is_orts_symbol
from ortgate.bindings.site import Site


def raw_address(frame: Frame, node: nodes.RawAddress) -> Values:
    values = frame.value(node.value)
    return _note(frame, values, node.at) if node.is_called else marked(values)


def converted(frame: Frame, values: Values, declared: Values, at: int, is_explicit: bool) -> Values:
    """`(RunFn)address` makes an address callable, and so does `RunFn run = lost[9]`."""
    if not frame.module.casts_addresses:
        return values
    if is_explicit and of_kind(declared, Signature):
        return _note(frame, values, at)
    addresses = tuple([value for value in values if type(value) is Read or are_raw((value,))])
    if addresses and of_kind(declared, Signature):
        _note(frame, addresses, at)
        return marked(values, is_raw=False)
    return values


def are_raw(values: Values) -> bool:
    return any(unknown.is_raw for unknown in of_kind(values, Unknown))


def marked(values: Values, is_raw: bool = True) -> Values:
    return changed(values, Unknown, lambda unknown: unknown._replace(is_raw=is_raw))


def _note(frame: Frame, addresses: Values, at: int) -> Values:
    frame.flow.require(addresses)
    frame.emit(RawCall(frame.site(at), addresses, frame.guard))
    for string in of_kind(addresses, StringValue):
        note_symbol(frame, string.text, string.site)
    return marked(addresses, is_raw=False)


def symbol(frame: Frame, node: nodes.Symbol) -> Values:
    """Whatever its name turns out to be, a symbol is no entry of a table."""
    names = frame.value(node.name) if node.name else ()
    known = tuple([value for value in names if isinstance(value, (StringValue, NamedEntry))])
    for string in of_kind(names, StringValue):
        note_symbol(frame, string.text, string.site)
    return merged((known, (Foreign(""),) * (not known or len(known) < len(names))))


def note_symbol(frame: Frame, name: str, site: Site) -> None:
    if is_orts_symbol(name) and name not in frame.flow.names.exports:
        frame.emit(SymbolUsed(name, site))
