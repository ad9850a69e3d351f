"""The whole ledger of one language's files, in one build."""

import re
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from ortgate.abi.record import MAIN_TABLE
from ortgate.bindings import comments
from ortgate.bindings.flow.events import Constant, Fields, NamedType, Request
from ortgate.bindings.flow.origins import ConstantBlock, Label, Origin
from ortgate.bindings.flow.values import Signature, of_kind
from ortgate.bindings.ledger.build_facts import BuildFacts
from ortgate.bindings.ledger.cross_check import unplaced_runs, unseen
from ortgate.bindings.ledger.enums import EnumLedger
from ortgate.bindings.ledger.mirrors import MirrorLedger
from ortgate.bindings.ledger.rows import Rows
from ortgate.bindings.ledger.signatures import SignatureLedger
from ortgate.bindings.ledger.slots import SlotLedger
from ortgate.bindings.ledger.struct_layouts import Layouts
from ortgate.bindings.ledger.structs import struct_named, struct_pins
from ortgate.bindings.ledger.unfixed import unfixed
from ortgate.bindings.ledger.versions import Versions
from ortgate.bindings.names import ENTRY_POINT, ENTRY_TABLE, GET_API
from ortgate.bindings.pins import (
    UNKNOWN_TYPE,
    MirrorPin,
    Pin,
    SignaturePin,
    SlotPin,
    UnreadPin,
    VersionPin,
)
from ortgate.bindings.site import Site


class Ledger(NamedTuple):
    pins: list[Pin]
    stated: list[VersionPin]
    slot_labels: Set[Label]
    accounted: Set[tuple[Site, Origin | None]]
    """The keys of the reads that were checked or admitted."""


def account(facts: BuildFacts, rows: Rows, elsewhere: Sequence[VersionPin]) -> Ledger:
    """`elsewhere` are the versions of the languages that may load these files, if they are C."""
    events = facts.events
    records = [record for record in events.of(Fields) if record.site.module in events.modules]
    versions = Versions(facts, elsewhere)
    facts.versions = {module.path: versions.of(module) for module in events.modules}
    signatures = SignatureLedger(facts)
    slots = SlotLedger(facts, rows, signatures)
    pins = list(slots.pins())
    loose: list[NamedType] = []
    pins += _of_records(records, facts, signatures, loose)
    pins += unfixed(pins, records, facts)
    if is_mirrored(pins) and not any(map(is_numbered, pins)):
        # `api[name]` and `getattr(api, name)` most likely take a field of the mirror.
        pins = [_without_warning(pin) for pin in pins]
    pinned = {(pin.table, pin.name) for pin in pins if isinstance(pin, SlotPin)}
    pins += signatures.by_name(pinned, loose)
    pins += EnumLedger(facts, signatures, slots.members, bool(pinned)).pins(slots.claimed)
    if not any(table == MAIN_TABLE for table, _ in pinned):
        pins += _empty_tables(records, pins, facts)
    if any(map(_lacks_a_type, pins)):
        facts.wanted |= signatures.undeclared
    if pinned and not facts.override:
        pins += versions.unknown_requests() if events.of(Request) else _lost_entry_point(facts)
    return Ledger(pins, versions.stated, slots.claimed, slots.accounted)


def _without_warning(pin: Pin) -> Pin:
    if isinstance(pin, UnreadPin) and pin.kind == "read":
        return pin._replace(is_warned=False)
    return pin


def is_numbered(pin: Pin) -> bool:
    """A slot that has a number of its own, and is no field of a mirror."""
    return isinstance(pin, SlotPin) and pin.kind != "field" and pin.table != ENTRY_TABLE


def is_mirrored(pins: Sequence[Pin]) -> bool:
    return any(isinstance(pin, MirrorPin) and pin.table != ENTRY_TABLE for pin in pins)


def _lacks_a_type(pin: Pin) -> bool:
    if isinstance(pin, SignaturePin):
        return UNKNOWN_TYPE in (pin.result, *(pin.parameters or ()))
    return isinstance(pin, UnreadPin) and pin.kind == "field"


def _of_records(
    records: Sequence[Fields],
    facts: BuildFacts,
    signatures: SignatureLedger,
    loose: list[NamedType],
) -> Iterator[Pin]:
    """The function types in a record that mirrors nothing are added to `loose`."""
    layouts = Layouts(facts, signatures)
    mirrors = MirrorLedger(facts, signatures, layouts)
    found = []
    for record in records:
        struct = struct_named(record, facts)
        if struct and facts.build.has(record.guard):
            found.append((record, list(struct_pins(record, struct, facts, signatures, layouts))))
        elif not struct:
            found.append((record, mirrors.pins(record)))
    with_pins = (record for record, pins in found if pins)
    parts = {id(part) for record in with_pins for part in layouts.parts.get(id(record), ())}
    for record, pins in found:
        if id(record) not in parts:
            yield from pins
        for field in () if pins or id(record) in parts else record.fields:
            block = ConstantBlock(record.site, "scope", (record.name,))
            for signature in of_kind(field.type, Signature):
                typed = signature._replace(guard=field.guard)
                loose.append(NamedType(field.name, typed, field.site, block, True))


def _empty_tables(records: Sequence[Fields], pins: Sequence[Pin], facts: BuildFacts) -> list[Pin]:
    """A mirror of OrtApiBase beside `struct OrtApi {}`: the members must be somewhere unread."""
    has_base = any(isinstance(pin, MirrorPin) and pin.table == ENTRY_TABLE for pin in pins)
    if not has_base or facts.events.flow.has_real_header or facts.events.called_reads:
        return []
    reason, step = "it is declared with none of its members", "declare those that you call"
    empty = (record for record in records if record.name == MAIN_TABLE and len(record.fields) < 2)
    return [UnreadPin(MAIN_TABLE, reason, record.site.place, step, "field") for record in empty]


def _lost_entry_point(facts: BuildFacts) -> Iterator[UnreadPin]:
    places = [
        Site(module, match.start()).place
        for module in facts.events.modules
        for match in re.finditer(ENTRY_POINT.encode(), module.source.data)
        if not comments.is_comment(module, match.start())
    ]
    if places:
        reason = f"{ENTRY_POINT} was not followed to its call of GetApi"
        step = "set api_version in the config"
        yield UnreadPin(GET_API, reason, min(places), step, is_warned=False)


def cross_checked(facts: BuildFacts, pins: Sequence[Pin]) -> Iterator[UnreadPin]:
    """`pins` are those of every build."""
    seen: dict[str, set[int]] = {module.path: set() for module in facts.events.modules}
    for pin in pins:
        seen.get(pin.place.path, set()).add(pin.place.line)
    for label, *_ in facts.events.of(Constant):
        if label.site.module in facts.events.modules:
            seen[label.site.module.path].add(label.site.module.source.line_of(label.site.at))
    with_first_slot = {
        pin.place.path
        for pin in pins
        if isinstance(pin, SlotPin) and (pin.table, pin.number) == (MAIN_TABLE, 0)
    }
    for module in facts.events.modules:
        yield from unseen(module, seen[module.path], facts)
        if module.path not in with_first_slot:
            yield from unplaced_runs(module, seen[module.path], facts)
