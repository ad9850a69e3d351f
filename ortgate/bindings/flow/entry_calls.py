"""Calls of ORT's own functions: what they are given, and what they give back."""

from ortgate.abi.record import GET_PROVIDER_API, PROVIDER_TABLE
from ortgate.bindings import nodes
from ortgate.bindings.builds import both
from ortgate.bindings.flow import assignments, reads
from ortgate.bindings.flow.events import EntryCalled
from ortgate.bindings.flow.frame import Frame
from ortgate.bindings.flow.values import (
    UNKNOWN,
    AnyMember,
    Arguments,
    Entry,
    EnumResult,
    NamedEntry,
    Read,
    Table,
    Values,
    of_kind,
)
from ortgate.bindings.names import ENTRY_TABLE, GET_API


def call(frame: Frame, entry: Entry, given: Arguments, node: nodes.Call) -> Values:
    if not (guard := both(frame.guard, entry.guard) if isinstance(entry, Read) else frame.guard):
        return ()
    names, arguments, site = frame.flow.names, given.all, frame.site(node.at)
    is_certain = isinstance(entry, Read) or entry.is_certain
    if isinstance(entry, NamedEntry) and not is_certain and len(arguments) == 1:
        for owner in of_kind(arguments[0], Table):
            return (entry._replace(request=owner.request),)  # jextract's `OrtApi.Run(table)`
    frame.emit(EntryCalled(entry, tuple(arguments) if given.is_counted else None, site, guard))
    if isinstance(entry, Read):
        table, request = entry.table.name, entry.table.request
        members = _holders(frame, entry, len(arguments))
    else:
        table, request, members = entry.table, entry.request, [entry.name]
    if GET_API in members:
        return reads.request(frame, arguments[-1], node, is_certain) if arguments else UNKNOWN
    for member in members:
        if returned := names.table_from(table, member):
            return (Table(returned, request=request),)
        if member == GET_PROVIDER_API and PROVIDER_TABLE in names.tables and node.arguments:
            cell = assignments.place_in(node.arguments[-1])  # `&local`, `&self.field` or a buffer
            if isinstance(cell, (nodes.Name, nodes.Attribute)):
                assignments.assign(frame, cell, (Table(PROVIDER_TABLE, request=request),))
        enums = names.enums_of(table, member)
        if len(enums.taken) == len(arguments):
            for enum, values in zip(enums.taken, arguments, strict=True):
                # A parameter whose type is an enum of the binding's can only hold its members.
                if enum and not of_kind(values, AnyMember):
                    frame.flow.require_enumerators(values)
            for enum, cell in zip(enums.written, node.arguments, strict=False):
                if enum and len(node.arguments) == len(arguments):
                    assignments.overwrite(frame, cell, (EnumResult(enum, site),))
            if enums.returned:
                return (EnumResult(enums.returned, site),)
    return UNKNOWN


def _holders(frame: Frame, read: Read, argument_count: int) -> list[str]:
    """The member in the slot that is read. There are two where the number may count bytes."""
    if read.number is None:
        return []
    value = read.number.on(8)
    # GetApi is the only function of OrtApiBase with a parameter, so a call with one argument means
    # it, even at the wrong slot.
    if argument_count == 1 and (read.table.name == ENTRY_TABLE or (read.accessor and not value)):
        return [GET_API]
    unit = "byte" if read.number.form.stride else read.unit.replace("element", "")
    slots = {"slot": [value], "byte": [value // 8], "": [value] + [value // 8] * (not value % 8)}
    holders = (frame.flow.names.holder(read.table.name, slot) for slot in slots[unit])
    return list(filter(None, holders))
