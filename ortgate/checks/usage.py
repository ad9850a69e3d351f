"""Uses that the ABI allows and that are still unwise: deprecated calls, and ignored keys."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from ortgate.abi.extras.deprecations import deprecations
from ortgate.abi.history import History
from ortgate.abi.index import version_order
from ortgate.abi.record import MAIN_TABLE
from ortgate.bindings.pins import MirrorPin, Pin, SignaturePin, SlotPin
from ortgate.place import MAX_SHOWN_BYTES, Place
from ortgate.report.model import Finding
from ortgate.report.rules import verify as rules
from ortgate.report.wording import spans

if TYPE_CHECKING:
    from ortgate.abi.extras.options import OptionFault

TAKERS_OF_KEYS = frozenset(
    {"AddSessionConfigEntry", "AddRunConfigEntry", "CreateEnvWithOptions", "GetAvailableProviders"}
)
QUOTED_KEY = rb"""["']([A-Za-z]\w*(?:\.\w+)+|[a-z]+(?:_[a-z]+){2,}|\w+Execution\w+)["']"""
_COMMENT_LINE = re.compile(rb"\s*(?://|/\*|\*\s|#(?!\s*define)|--)")


def called_members(pins: Iterable[Pin]) -> Iterator[tuple[str, str, Place]]:
    """The table, name and place of each function that is used, and not just declared."""
    for pin in pins:
        if isinstance(pin, MirrorPin):
            yield from ((pin.table, name, place) for name, place in pin.called)
        elif isinstance(pin, SlotPin) and pin.is_read and not pin.is_mirrored:
            yield pin.table, pin.name, pin.place
        elif isinstance(pin, SignaturePin) and pin.is_called_export:
            yield "", pin.name, pin.place


def check_deprecated(pins: Iterable[Pin], history: History, api_version: int) -> Iterator[Finding]:
    places = {(table, name): at for table, name, at in reversed([*called_members(pins)])}
    for (table, name), place in places.items():
        if deprecation := deprecations().get(name):
            yield rules.DEPRECATED.finding(
                f"{table}.{name}".removeprefix("."),
                f"upstream has deprecated {name} since {deprecation.since}",
                place,
                actual=deprecation.replacement or None,
                help=_instead(deprecation.replacement, history, api_version),
            )


def _instead(replacement: str, history: History, api_version: int) -> str | None:
    table, _, name = replacement.rpartition(".")
    if name not in history.members.get(table := table or MAIN_TABLE, ()):
        return None
    needed = history.needed_for(table, name)
    return f"call {name} instead" + f", which needs API {needed}" * (needed > api_version)


def check_keys(sources: Mapping[str, bytes], releases: Sequence[str]) -> Iterator[Finding]:
    """Judge the string literals, since a key seldom gets to ORT without a wrapper's conversions."""
    from ortgate.abi.extras.options import option_fault

    faults = {}
    for path, data in sources.items():
        for match in re.finditer(QUOTED_KEY, data):
            if (key := match[1].decode()) not in faults:
                faults[key] = option_fault(key, releases)
            if not (fault := faults[key]):
                continue
            start = data.rfind(b"\n", 0, match.start()) + 1
            line = data[start : start + MAX_SHOWN_BYTES].partition(b"\n")[0].rstrip()
            # A copy of upstream's constant may be declared for every release, and used for none.
            before = data[max(start - MAX_SHOWN_BYTES, 0) : match.start()].rpartition(b'"')[2]
            is_mirrored = fault.lacking and fault.option.constant.encode() in before
            if is_mirrored or _COMMENT_LINE.match(line):
                continue
            place = Place(path, data.count(b"\n", 0, start) + 1, line.decode(errors="replace"))
            yield option_finding(key, fault, releases, place)


def option_finding(
    key: str, fault: "OptionFault", releases: Sequence[str], place: Place | None = None
) -> Finding:
    meant, lacking = fault
    message = f"no recorded release has {key}, which is close to {meant.key}"
    advice = f"write {meant.key}"
    if lacking:
        message = f"this {meant.kind} option is missing from {spans(lacking, releases)}"
        is_gone = version_order(lacking[-1]) > version_order(meant.having[-1])
        limit = f"up to {meant.having[-1]}" if is_gone else f"from {meant.having[0]} on"
        advice = f"rely on it only {limit}"
    return rules.UNKNOWN_OPTION.finding(
        key, message, place, pinned=key, actual=meant.key, help=advice, releases=lacking
    )
