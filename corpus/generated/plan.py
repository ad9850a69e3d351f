"""What a seed chooses: the parts, the calls, and the fault of the wrong twin."""

from collections.abc import Mapping
from random import Random
from typing import Any, NamedTuple

from corpus.generated import members
from corpus.generated.members import Member
from corpus.generated.sheets import sheet

AXES = ("files", "carrier", "view", "helper", "flow", "naming", "version", "company", "other")
PATH_WORDS = (
    "example",
    "examples",
    "test",
    "tests",
    "spec",
    "internal",
    "demo",
    "bench",
    "session",
)
# Another library's functions may well have the names that ORT's have.
_OTHER_NAMES = ("OpenDevice", "Flush", "Tokenize", "CreateSession", "ReleaseSession", "Run")
_SLOT_NAMES = ("SLOT_{upper}", "{upper}_INDEX", "k{name}", "ORT_API_{name}", "idx{name}", "{upper}")
_BYTE_NAMES = ("OFFSET_{upper}", "{upper}_OFFSET", "k{name}Offset", "off{name}")
_VERSION_FAULTS = 0.12


class Plan(NamedTuple):
    language: str
    parts: Mapping[str, str]
    version: int
    calls: tuple[Member, ...]
    """Two for each operation. With `company`, one more comes last, and is read plainly."""
    other_call: Member
    start: int
    """Where a view with a start begins."""
    size: int
    constant_name: str
    path_word: str

    def part(self, axis: str) -> Mapping[str, Any]:
        part: Mapping[str, Any] = sheet(self.language)[axis][self.parts[axis]]
        return part

    @property
    def composed(self) -> int:
        """How many of the calls are made through the parts."""
        return len(self.calls) // 2 * 2


class Twins(NamedTuple):
    right: Plan
    wrong: Plan
    faulty: frozenset[int]
    """The positions of the calls that the fault spoils."""
    fault: str


def draw(seed: int, language: str) -> Twins:
    random = Random(f"{language} {seed}")
    right = _right(random, language)
    older = members.versions_without(max(call.slot for call in right.calls))
    if older and random.random() < _VERSION_FAULTS:
        version = random.choice([older[-1], random.choice(older)])
        too_new = frozenset(
            position
            for position, call in enumerate(right.calls)
            if version in members.versions_without(call.slot)
        )
        fault = f"API {version} for {right.version}"
        return Twins(right, right._replace(version=version), too_new, fault)
    position = random.randrange(right.composed)
    calls = list(right.calls)
    meant = calls[position]
    calls[position] = meant._replace(slot=_wrong_slot(random, right, meant))
    fault = f"{meant.name} at {calls[position].slot} for {meant.slot}"
    return Twins(right, right._replace(calls=tuple(calls)), frozenset([position]), fault)


def _right(random: Random, language: str) -> Plan:
    spellings = sheet(language)
    parts = _parts(random, language)
    view = spellings["view"][parts["view"]]
    version = random.choice([version for version in members.tables() if version >= 8])
    size = len(members.table(version))
    known = members.callable_members(version)
    operations = random.choice([1, 1, 2])
    calls = random.sample(known, 2 * operations + (parts["company"] != "none"))
    if parts["flow"] == "output-cell":
        fillers = [member for member in known if member.fills_a_cell and member not in calls]
        calls[0 : 2 * operations : 2] = random.sample(fillers, operations)
    # The room before the lowest slot leaves every call some wrong slots to choose from.
    lowest = min(call.slot for call in calls)
    start = max(0, min(lowest - random.randrange(4), size - 20)) if "starts" in view else 0
    other = Member(random.choice(_OTHER_NAMES), start + random.randrange(12), "void", ("pointer",))
    name = random.choice(_BYTE_NAMES if "in_bytes" in view else _SLOT_NAMES)
    word = random.choice(PATH_WORDS)
    return Plan(language, parts, version, tuple(calls), other, start, size, name, word)


def _parts(random: Random, language: str) -> dict[str, str]:
    chosen = {}
    given = {None}
    for axis in AXES:
        parts = sheet(language)[axis]
        names = [name for name, part in parts.items() if part.get("needs") in given]
        [chosen[axis]] = random.choices(names, [parts[name].get("weight", 1) for name in names])
        given.add(parts[chosen[axis]].get("gives"))
    return chosen


def _wrong_slot(random: Random, plan: Plan, meant: Member) -> int:
    is_named = plan.parts["naming"] != "bare"
    # Some languages refuse an enum that has one value twice.
    taken = {call.slot for call in plan.calls} if plan.parts["naming"] == "enum" else {meant.slot}
    slots = [
        member.slot
        for member in members.table(plan.version)[plan.start :]
        # The stand-in writes through a cell, which a call meant for another member does not pass.
        if member.slot not in taken
        and not member.fills_a_cell
        and (is_named or member.widths != meant.widths)
    ]
    near = sorted(slots, key=lambda slot: abs(slot - meant.slot))[:4]
    return random.choice(random.choice([near, slots]))
