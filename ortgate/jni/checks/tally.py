"""Collecting findings, with counts of what was and was not checked."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from typing import Literal, NamedTuple

from ortgate.jni.descriptors import dotted
from ortgate.jni.java.model import JavaMember
from ortgate.place import Place
from ortgate.report.model import Finding
from ortgate.report.rules.jni import UNCHECKED_GLUE

Kind = Literal["native_methods", "signatures", "classes", "fields", "methods", "accesses"]

_MAX_PLACES_SHOWN = 3


class Doubt(NamedTuple):
    """Why something is neither a pass nor a fault, and what would get it checked."""

    reason: str
    help: str | None = None


class Tally:
    """An `item` is one thing to check, such as a look-up. It is checked or unchecked, never both.

    A helper's look-up is met once for each caller, and one caller in doubt makes it unchecked.
    """

    def __init__(self) -> None:
        self._findings: dict[tuple[str, str, str], dict[Place | None, Finding]] = {}
        self._checked: dict[Kind, set[tuple[Hashable, str]]] = defaultdict(set)
        self._unchecked: dict[Hashable, Finding] = {}

    def checked(self, kind: Kind, item: Hashable, on_class: str = "") -> None:
        """A look-up counts once for each class that it is made on."""
        self._checked[kind].add((item, on_class))

    def unchecked(
        self, subject: str, doubt: Doubt, place: Place | None, item: Hashable = None
    ) -> None:
        message = f"{subject} is unchecked: {doubt.reason}"
        note = UNCHECKED_GLUE.finding(subject, message, place, help=doubt.help)
        key = item or note
        self._unchecked[key] = min(self._unchecked.get(key, note), note, key=_source_order)

    def report(self, finding: Finding) -> None:
        places = self._findings.setdefault((finding.rule, finding.subject, finding.message), {})
        if finding.severity == "error" or finding.place not in places:
            places[finding.place] = finding

    @property
    def counts(self) -> Counter[Kind]:
        return Counter(
            kind
            for kind, items in self._checked.items()
            for item, _ in items
            if item not in self._unchecked
        )

    @property
    def notes(self) -> list[Finding]:
        return sorted(set(self._unchecked.values()), key=_source_order)

    @property
    def findings(self) -> list[Finding]:
        """One for each cause, at its first place."""
        merged = (_merged(places.values()) for places in self._findings.values())
        return sorted(merged, key=_source_order)


def _merged(findings: Iterable[Finding]) -> Finding:
    first, *others = sorted(
        findings, key=lambda finding: (finding.severity, _source_order(finding))
    )
    if not others:
        return first
    shown = ", ".join(other.where for other in others[:_MAX_PLACES_SHOWN])
    more = f" and {hidden} more" if (hidden := len(others) - _MAX_PLACES_SHOWN) > 0 else ""
    notes = (*first.notes, f"also at {shown}{more}")
    return first._replace(notes=notes, occurrences=1 + len(others))


def _source_order(finding: Finding) -> tuple[str, int, str]:
    place = finding.place or Place("")
    return place.path, place.line, finding.message


def subject_of(member: JavaMember) -> str:
    return f"{dotted(member.owner)}.{member.name}"
