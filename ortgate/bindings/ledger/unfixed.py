"""Records that lie over ORT's memory, or are passed to it, without asking for C's layout."""

import re
from collections.abc import Iterator, Sequence

from ortgate.bindings.flow.events import Fields
from ortgate.bindings.ledger.build_facts import BuildFacts
from ortgate.bindings.pins import MirrorPin, Pin, SlotPin, StructPin, UnfixedPin


def unfixed(pins: Sequence[Pin], records: Sequence[Fields], facts: BuildFacts) -> list[UnfixedPin]:
    free = {
        record.site.place: (record.name, record.record.remedy)
        for record in records
        if record.record and record.record.remedy and not _is_ordered(record, facts)
    }
    found = []
    for pin in pins if free else ():
        if not isinstance(pin, MirrorPin | StructPin) or pin.place not in free:
            continue
        spelled, remedy = free[pin.place]
        if isinstance(pin, MirrorPin):
            if _is_laid_over(pin, facts):
                found.append(UnfixedPin(pin.table, spelled, pin.place, remedy, bool(pin.called)))
        # Beside a twin with C's layout, or with a field that C cannot hold, it is only a wrapper.
        elif not any(
            isinstance(twin, StructPin) and twin.name == pin.name and twin.place not in free
            for twin in pins
        ):
            is_taken = re.search(rf"\b{pin.name}\b", " ".join(_used(pins, facts))) is not None
            if is_taken or pin.size is not None:
                found.append(UnfixedPin(pin.name, spelled, pin.place, remedy, is_taken))
    return found


def _is_ordered(record: Fields, facts: BuildFacts) -> bool:
    """Whether this build asks for C's layout, which Rust's `cfg_attr` may do in some alone."""
    guards = (guard for step, guard in record.packings if step.action == "order")
    return any(facts.build.has_part(guard, record.guard) for guard in guards)


def _is_laid_over(mirror: MirrorPin, facts: BuildFacts) -> bool:
    """A struct that the program fills in itself, with no padding, is a cache and no mirror."""
    spelled = [entry.spelled for entry in mirror.entries if entry.spelled]
    is_padded = len(spelled) < len(mirror.entries)
    return is_padded or not set(spelled) <= facts.events.assigned


def _used(pins: Sequence[Pin], facts: BuildFacts) -> Iterator[str]:
    """Upstream's declaration of each function that the binding looks up or calls."""
    for pin in pins:
        if isinstance(pin, SlotPin) and not pin.is_mirrored:
            yield facts.names.tables[pin.table].get(pin.name, "")
        elif isinstance(pin, MirrorPin):
            yield from (facts.names.tables[pin.table].get(name, "") for name, _ in pin.called)
