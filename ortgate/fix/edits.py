"""From a finding to the change of bytes that mends it."""

from collections.abc import Iterable
from typing import NamedTuple

from ortgate.fix.literals import restyle
from ortgate.place import Place
from ortgate.report.model import Finding
from ortgate.report.rules import verify as rules

MENDABLE_RULES = (rules.WRONG_SLOT.id, rules.WRONG_ENUM.id, rules.WRONG_LAYOUT.id)


class Edit(NamedTuple):
    path: str
    start: int
    old: bytes
    new: bytes
    finding: Finding


class ByHand(Exception):
    """The finding cannot be mended by changing one literal; the message says why."""


def may_be_mended(finding: Finding) -> bool:
    """It is about a wrong number, and its check saw no reason to leave that alone."""
    return finding.rule in MENDABLE_RULES and not finding.manual_fix


def edit_for(finding: Finding, place: Place, data: bytes) -> Edit:
    pinned, actual = finding.pinned, finding.actual
    if not (isinstance(pinned, int) and isinstance(actual, int)):
        raise ByHand("no number is right for it on the checked releases")
    if finding.rule == rules.WRONG_LAYOUT.id and "." not in finding.subject:
        raise ByHand("another size means other fields; match the fields, and then the size")
    if place.span is None:
        raise ByHand(f"its number is not written as one literal; make it come to {actual}")
    start, end = place.span
    literal = data[start:end].decode(errors="replace")
    is_multiple = place.scale > 0 and actual % place.scale == 0
    text = restyle(literal, pinned // place.scale, actual // place.scale) if is_multiple else None
    if text is None:
        raise ByHand(f"changing {literal} alone cannot give the number; make it {actual}")
    return Edit(place.path, start, data[start:end], text.encode(), finding)


def edited(data: bytes, edits: Iterable[Edit]) -> bytes:
    pieces, done = [], 0
    for edit in sorted(edits, key=lambda edit: edit.start):
        pieces += [data[done : edit.start], edit.new]
        done = edit.start + len(edit.old)
    return b"".join([*pieces, data[done:]])
