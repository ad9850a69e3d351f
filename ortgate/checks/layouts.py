"""Struct layouts."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from ortgate.abi.history import History
from ortgate.abi.model import Abi, Struct
from ortgate.bindings.grouping import grouped
from ortgate.bindings.pins import FieldPin, StructPin
from ortgate.checks.scope import Scope, names
from ortgate.checks.side_by_side import layout_rows
from ortgate.report.model import Finding
from ortgate.report.rules import Rule
from ortgate.report.rules import verify as rules
from ortgate.report.wording import count

_Kind = Literal["wrong", "longer", "shorter"]
_PADDING = "structLayout adds no padding, so match upstream's fields and pad before {}"


class LayoutDifference(NamedTuple):
    """How a pinned struct differs from one release's."""

    kind: _Kind
    """Longer: it has trailing fields that came later. Shorter: a versioned struct lacks some."""
    text: str
    field: FieldPin | None = None
    actual: int | None = None
    is_one_number: bool = False


@lru_cache(maxsize=1024)
def misfit(pin: StructPin, abi: Abi, history: History) -> LayoutDifference | None:
    struct = abi.structs.get(pin.name)
    if struct is None:
        return LayoutDifference("longer", "it has no public layout")
    members = ((field, history.member(abi, pin.name, field.name)) for field in pin.fields)
    actual = {field: member.offset for field, member in members if member}
    faults = [
        f"{field.name} is pinned at byte {field.offset}, "
        + (f"but is at {actual[field]}" if field in actual else "but does not exist")
        + (f" ({other} is there)" if (other := struct.name_at(field.offset)) else "")
        for field in pin.fields
        if actual.get(field) != field.offset
    ]
    if len(faults) > 1:
        others = count(len(faults) - 1, "other field")
        faults = [faults[0], f"{others} {'differ' if len(faults) > 2 else 'differs'} too"]
    if pin.size not in (None, struct.size):
        faults.append(f"the size is pinned as {pin.size}, but is {struct.size}")
    if not faults:
        return None
    text = "; ".join(faults)
    differing = [field for field in pin.fields if actual.get(field) != field.offset]
    last_offset = max(struct.offsets.values(), default=-1)
    for field in differing:
        if field in actual or field.offset <= last_offset:
            return LayoutDifference("wrong", text, field, actual.get(field), len(faults) == 1)
    if differing:
        return LayoutDifference("longer", text, differing[0])
    return LayoutDifference(_size_misfit(pin, struct, abi), text, None, struct.size, True)


def _size_misfit(pin: StructPin, struct: Struct, abi: Abi) -> _Kind:
    assert pin.size is not None
    if pin.size > struct.size:
        return "longer"
    ends = {at + -at % step for at in struct.offsets.values() for step in (1, abi.pointer_size)}
    covers_fields = all(field.offset < pin.size for field in pin.fields)
    is_older = struct.is_versioned and covers_fields and pin.size in ends - {0}
    return "shorter" if is_older else "wrong"


def check_struct(pin: StructPin, scope: Scope) -> Iterator[Finding]:
    misfits = _misfits(pin, scope.history)
    own_kinds = {found.kind if found else "right" for found in _own_misfits(pin, scope, misfits)}
    failing = grouped((found.kind, own) for own in scope.releases if (found := misfits[own.abi]))

    def is_one_number(found: LayoutDifference) -> bool:
        is_everywhere = all(misfits[release.abi] == found for release in scope.releases)
        return is_everywhere and found.actual is not None and found.is_one_number

    def finding(kind: _Kind, rule: Rule, lead: str, is_detail: bool = False) -> Finding:
        first = failing[kind][0]
        found = misfits[first.abi]
        assert found is not None
        # Without numbers, a change of upstream's reads the same for every target.
        fault = "" if rule is rules.LAYOUT_CHANGED else f": {found.text}"
        is_unpadded = found.field and found.field.name == pin.unaligned
        advice = _PADDING.format(pin.unaligned) if is_unpadded else rule.advice
        if rule is rules.WRONG_LAYOUT:
            advice = scope.safe_help(lambda abi: misfits[abi] is None, advice)
        return rule.finding(
            f"{pin.name}.{found.field.name}" if found.field else pin.name,
            f"{pin.name} {lead} {first.name}{fault}",
            found.field.place if found.field else pin.place,
            value=_spelled(pin),
            pinned=found.field.offset if found.field else pin.size,
            actual=found.actual,
            releases=names(failing[kind]),
            comparison=layout_rows(pin, first.abi, scope.history),
            is_detail=is_detail,
            help=advice,
            manual_fix=None
            if is_one_number(found)
            else "more than one number is at fault, or it differs among the checked releases",
        )

    if "wrong" in failing and own_kinds == {"wrong"}:
        yield finding("wrong", rules.WRONG_LAYOUT, "does not match")
    elif "wrong" in failing:
        lead = f"is right for API {scope.api_version}, but not for"
        if scope.is_named:
            yield finding("wrong", rules.WRONG_LAYOUT, lead)
        else:
            lead = f"is right for API {scope.api_version}, but upstream changed its layout in"
            yield finding("wrong", rules.LAYOUT_CHANGED, lead)
    if "longer" in failing and not scope.is_past_releases:
        # An older library ignores the extra fields. That is harmless only where the struct has a
        # version field, or did not exist yet.
        structs = (release.abi.structs.get(pin.name) for release in failing["longer"])
        is_harmless = all(struct is None or struct.is_versioned for struct in structs)
        yield finding("longer", rules.NEWER_LAYOUT, "follows a release newer than", is_harmless)
    if "shorter" in failing and own_kinds == {"shorter"}:
        # Where the requested version has no record, the struct may well be right for it.
        is_unrecorded = scope.api_version not in scope.history.oldest
        yield finding("shorter", rules.OLDER_LAYOUT, "is shorter than in", is_unrecorded)


def _spelled(pin: StructPin) -> str:
    """The whole layout: a finding names only the first wrong field, and stands for the rest."""
    size = [] if pin.size is None else [f"{pin.size} bytes"]
    return ", ".join([*size, *(f"{field.name} at {field.offset}" for field in pin.fields)])


def is_misread(pin: StructPin, abi: Abi, history: History) -> bool:
    """A longer or shorter struct is not: a release reads only as far as both go."""
    found = _misfits(pin, history)[abi]
    return found is not None and found.kind == "wrong"


@lru_cache(maxsize=256)
def _misfits(pin: StructPin, history: History) -> dict[Abi, LayoutDifference | None]:
    """Compare with every release. Extra fields are wrong unless a later release has them."""
    misfits: dict[Abi, LayoutDifference | None] = {}
    fits_later = False
    for abi in reversed(history.groups):
        found = misfit(pin, abi, history)
        if found and found.kind == "longer" and not fits_later:
            found = found._replace(kind="wrong")
        fits_later = fits_later or found is None or found.kind == "shorter"
        misfits[abi] = found
    return misfits


def _own_misfits(
    pin: StructPin, scope: Scope, misfits: dict[Abi, LayoutDifference | None]
) -> list[LayoutDifference | None]:
    """How the pin fares on the requested API version, or on the nearest that has the struct."""
    releases = scope.history.releases
    first = next(release for release in releases if pin.name in release.abi.structs)
    wanted = max(scope.api_version, first.api_version)
    versions = [release.api_version for release in releases]
    own = min((version for version in versions if version >= wanted), default=versions[-1])
    return [misfits[release.abi] for release in releases if release.api_version == own]
