"""Setting the obligations against what the flow saw. Each that is left is admitted as unchecked."""

import re
from collections.abc import Iterator, Sequence, Set
from difflib import get_close_matches

from ortgate.bindings.flow.events import LimitReached, RawCall, SymbolUsed
from ortgate.bindings.flow.origins import Origin
from ortgate.bindings.flow.values import (
    Closure,
    Foreign,
    NamedEntry,
    Read,
    StringValue,
    Table,
    Unknown,
    Value,
    of_kind,
)
from ortgate.bindings.ledger.build_facts import Events
from ortgate.bindings.ledger.obligations import Obligations
from ortgate.bindings.nodes import Function, last_name
from ortgate.bindings.pins import MirrorPin, Pin, UnreadPin
from ortgate.bindings.site import Site
from ortgate.place import Place

_RAW_CALL = "a raw call"
_UNEXPLAINED = "it is not known where the address that it calls comes from"
_STEP = "if it calls ORT, add the file that gives the address, or name its accessor in the config"
# These say where an address comes from. A null, or the object that wraps an entry, says nothing.
_TELLING = (Read, NamedEntry, Table, Closure, StringValue, Foreign, Unknown)


def open_helper(events: Events, helper: Function, name: str, place: Place) -> Iterator[UnreadPin]:
    """A helper with an unknown caller may be given any number."""
    if events.is_lost(helper):
        reason = f"{helper.name or 'this helper'} is handed to code that is not followed"
        step = "call it directly, or state its slots in a pin file"
        yield UnreadPin(name, reason, place, step, "read")
    elif not events.is_closed(helper):
        reason = "nothing is seen to give this helper a number"
        yield UnreadPin(name, reason, place, "add the files that call it", "read", False)


def limits_reached(events: Events) -> Iterator[UnreadPin]:
    for site, reason in events.of(LimitReached):
        if site.module in events.modules:
            yield UnreadPin("a use of the table", reason, site.place, kind="read")


class Discharge:
    def __init__(
        self, events: Events, pins: Sequence[Pin], accounted: Set[tuple[Site, Origin | None]]
    ) -> None:
        """`pins` and the keys of the reads that are `accounted` for are those of every build."""
        self._events, self._accounted = events, accounted
        self._mirrored = {pin.table for pin in pins if isinstance(pin, MirrorPin)}

    def left(self, obligations: Obligations) -> Iterator[UnreadPin]:
        events = self._events
        arrivals: dict[Site, list[Value]] = {site: [] for site in obligations.raw_calls}
        listed = set(arrivals)
        for raw_call in events.of(RawCall):
            arrivals.setdefault(raw_call.site, []).extend(raw_call.addresses)
        for site, addresses in arrivals.items():
            if not self._counts(site):
                continue
            is_named = self._has_name(site)
            is_orts = is_named or site.module in events.with_entries
            doubts = list(self._doubts(addresses, is_orts))
            reason = min((reason for is_suspect, reason in doubts if is_suspect), default="")
            if reason and (is_named or events.is_related(site.module)):
                line = " ".join(site.place.text.split())
                yield UnreadPin(_RAW_CALL, reason, site.place, _STEP, "read", value=line)
            elif doubts and (site in listed or is_orts):
                yield UnreadPin(_RAW_CALL, _UNEXPLAINED, site.place, _STEP, "read", False)
        for site, call in obligations.calls:
            if id(call) not in events.flow.visited and self._counts(site):
                reason = "this call stands in code that was not followed"
                yield UnreadPin(last_name(call.callee), reason, site.place, kind="read")
        yield from self._symbols(obligations)

    def _counts(self, site: Site) -> bool:
        events = self._events
        return site.at >= 0 and site.module in events.modules and not events.is_dead(*site)

    def _doubts(self, addresses: Sequence[Value], is_orts: bool) -> Iterator[tuple[bool, str]]:
        """For each address that is not explained: whether it may be a slot of ORT's, and why.

        In a file that uses none of ORT's entries, only one that is read by number may: `lost[9]`.
        """
        if not any(isinstance(address, _TELLING) for address in addresses):
            yield is_orts, "no address is seen to get here"
        for unknown in of_kind(addresses, Unknown):
            helper = unknown.parameter_of
            if helper is None or self._events.is_lost(helper):
                source = f"`{unknown.name}`" if unknown.name.isidentifier() else "its address"
                yield unknown.is_raw or is_orts, f"it is not known where {source} comes from"
            elif not self._events.is_closed(helper):
                # It may as well be a callback that the binding's user gives.
                yield unknown.is_raw, f"nothing is seen to call {helper.name or 'its function'}"
        for read in of_kind(addresses, Read):
            is_closed = any(map(self._events.is_closed, (read.helper, read.table.parameter_of)))
            if read.key not in self._accounted and not is_closed:
                yield True, "its address is read from something that may be ORT's table"
        for entry in of_kind(addresses, NamedEntry):
            is_own = entry.table and entry.name not in self._events.flow.names.tables[entry.table]
            if is_own and entry.table not in self._mirrored:
                yield True, f"its struct lies over {entry.table}, but has none of upstream's names"

    def _has_name(self, site: Site) -> bool:
        """Is one of upstream's distinctive names on its line?"""
        names = map(self._events.flow.names.mention, re.findall(r"\w+", site.place.text))
        return any(name and name.is_distinctive for name in names)

    def _symbols(self, obligations: Obligations) -> Iterator[UnreadPin]:
        flow = self._events.flow
        used = [*obligations.symbols, *((site, name) for name, site in self._events.of(SymbolUsed))]
        first: dict[tuple[object, str], Site] = {}
        for site, name in sorted(used, key=lambda use: use[0].at):
            is_known = name in flow.names.exports or name in flow.program.function_names
            if not is_known and self._counts(site):
                first.setdefault((site.module, name), site)
        for (_, name), site in first.items():
            # The providers' own headers are not recorded, so only a likely slip gets a warning.
            is_slip = "Provider" not in name and bool(
                flow.names.members_spelled(name[3:])
                or get_close_matches(name, flow.names.exports, 1, 0.85)
            )
            reason, step = "no recorded header exports it", "compare it with its header by hand"
            yield UnreadPin(name, reason, site.place, step, "signature", is_slip)
