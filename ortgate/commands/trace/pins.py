"""`ortgate trace --binding`: the slots that were called, set against those that are pinned."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ortgate.bindings.discover import no_pins
from ortgate.bindings.pins import Binding, MirrorPin, SlotPin, UnresolvedPin
from ortgate.place import Place
from ortgate.project import Project
from ortgate.report.model import Finding, Report
from ortgate.report.rules.trace import UNPINNED_CALL
from ortgate.report.rules.verify import WRONG_SLOT
from ortgate.runtime.tracing.faults import slot_of, slot_subject
from ortgate.runtime.tracing.log import Site
from ortgate.runtime.tracing.plan import Plan
from ortgate.targets import host

_GET_API = ("OrtApiBase", 0)
"""No other slot can be called before this one."""


class PinnedSlot(NamedTuple):
    table: str
    slot: int
    name: str | None
    """Upstream's name for what the binding means, where that is beyond doubt."""
    label: str
    place: Place
    is_used: bool = True
    """False for a member of a mirrored table that the binding never calls."""

    @property
    def position(self) -> tuple[str, int]:
        return self.table, self.slot


def read_pins(project: Project, paths: Sequence[str]) -> list[PinnedSlot]:
    """Slots need no layout, so this takes no compiler call."""
    discovery = project.discover(
        paths,
        project.unmeasured_history,
        host(),
        with_providers=lambda: project.unmeasured_with_providers,
    )
    builds = [build for binding in discovery.bindings for build in binding.builds]
    if not (pins := [pin for build in builds for pin in _pinned_slots(build)]):
        raise no_pins(paths, discovery.files)
    return list(dict.fromkeys(pins))


def _pinned_slots(binding: Binding) -> Iterator[PinnedSlot]:
    pointer_size = (binding.target or host()).pointer_size
    mirrors = [pin for pin in binding.pins if isinstance(pin, MirrorPin)]
    called = {(mirror.table, name) for mirror in mirrors for name, _ in mirror.called}
    for pin in binding.pins:
        if isinstance(pin, SlotPin):
            slot = pin.number // pointer_size if pin.in_bytes else pin.number
            name = None if pin.guessed_from or pin.is_unnamed else pin.name
            is_used = not (pin.is_mirrored and called) or (pin.table, pin.name) in called
            yield PinnedSlot(pin.table, slot, name, pin.name, pin.place, is_used)
        elif isinstance(pin, UnresolvedPin) and pin.table and pin.slot is not None:
            slot = pin.slot // pointer_size if pin.in_bytes else pin.slot
            yield PinnedSlot(pin.table, slot, None, pin.name, pin.place)


def with_pins(report: Report, pins: list[PinnedSlot], sites: list[Site], plan: Plan) -> Report:
    unwatched = {pin.position: pin for pin in pins if pin.table not in plan.tables}
    pins = [pin for pin in pins if pin.table in plan.tables]
    calls: Counter[tuple[str, int | None, str]] = Counter()
    for site in sites:
        calls[site.function.table, slot_of(site, plan), slot_subject(site, plan)] += site.calls
    findings = [
        finding._replace(occurrences=number)
        for (table, slot, subject), number in calls.items()
        for finding in _check_slot(
            subject, slot, [pin for pin in pins if pin.position == (table, slot)]
        )
    ]
    reached = {(table, slot) for table, slot, _ in calls}
    used = {pin.position: pin for pin in pins if pin.is_used or pin.position in reached}
    uncalled = [
        f"{pin.table}.{pin.label}" for key, pin in sorted(used.items()) if key not in reached
    ]
    called = [f"{pin.table}.{pin.label}" for key, pin in sorted(used.items()) if key in reached]
    # As `verify` counts them, with the members of a mirrored table that are only declared.
    pinned = len({pin.position for pin in pins}) + len(unwatched)
    if entry := unwatched.pop(_GET_API, None):
        called.append(f"{entry.table}.{entry.label}")
    unseen = [f"{pin.table}.{pin.label}" for pin in unwatched.values()]
    coverage = {"pinned": pinned, "called": called, "unseen": unseen}
    return report._replace(
        findings=[*(_placed(finding, pins, sites, plan) for finding in report.findings), *findings],
        checked={**report.checked, "pinned_slots": len(used)},
        details={**report.details, "never_called": uncalled, "coverage": coverage},
    )


def _placed(finding: Finding, pins: list[PinnedSlot], sites: list[Site], plan: Plan) -> Finding:
    """Where the caller's line is not known, the binding's line for the slot is the nearest."""
    if finding.place:
        return finding
    called = (site for site in sites if site.function.subject == finding.subject)
    position = next(((site.function.table, slot_of(site, plan)) for site in called), None)
    return finding._replace(
        place=next((pin.place for pin in pins if pin.position == position), None)
    )


def _check_slot(subject: str, slot: int | None, pins: list[PinnedSlot]) -> Iterator[Finding]:
    """`pins` are those that have the number of a slot that was called."""
    held = subject.partition(".")[2]
    if not pins:
        message = f"slot {slot} was called, and the binding pins no function there"
        yield UNPINNED_CALL.finding(subject, message, value=slot)
    elif held and all(pin.name not in (None, held) for pin in pins):
        pin = pins[0]
        yield WRONG_SLOT.finding(
            f"{pin.table}.{pin.name}",
            f"{pin.name} is pinned at slot {slot}, and the call to that slot ran {held}",
            pin.place,
            pinned=slot,
            help="run `ortgate verify` on the binding for the right number",
        )
