"""The API version of each file: what reaches GetApi, or else what a constant states."""

from collections.abc import Iterable, Iterator, Sequence, Set
from typing import NamedTuple

from ortgate.bindings.flow.events import Constant, Request
from ortgate.bindings.flow.namespaces import ByNearestFile, upwards
from ortgate.bindings.ledger.build_facts import BuildFacts
from ortgate.bindings.names import FILLER_WORDS, GET_API, ORT_WORDS, words
from ortgate.bindings.nodes import Module
from ortgate.bindings.pins import VersionPin
from ortgate.bindings.search.folders import is_test_file

_VERSION_WORDS = FILLER_WORDS | {"version", "requested", "required", "supported", "target"}


class StatedVersion(NamedTuple):
    pin: VersionPin
    path: str
    is_request: bool
    is_shared: bool
    """It applies to other files too, unlike one in a test or another library's `API_VERSION`."""


def stated_versions(facts: BuildFacts) -> list[StatedVersion]:
    has, found = facts.build.has, []
    requests = list(facts.events.of(Request))
    is_any_certain = any(each.is_certain for each in requests)
    for version, site, guard, is_certain in requests:
        is_orts = is_certain or (not is_any_certain and _is_about_ort(facts, site.module))
        if version and is_orts and has(guard):
            pin = VersionPin(version.value, version.origin.site.place)
            is_test = is_test_file(pin.place.path)
            found.append(
                StatedVersion(
                    pin, pin.place.path if is_test else site.module.path, True, not is_test
                )
            )
    return [*found, *_constants(facts)]


def _constants(facts: BuildFacts) -> Iterator[StatedVersion]:
    for label, number, guard, _ in facts.events.of(Constant):
        parts, module = words(label.name), label.site.module
        is_version = parts[1:][-1:] == ("version",) and _VERSION_WORDS.issuperset(parts)
        if number is None or not is_version or label.block.kind == "function":
            continue
        is_orts = not ORT_WORDS.isdisjoint(parts)
        # ORT_VERSION may as well be the major version, or 11700.
        if ("api" in parts or (is_orts and 1 < number.value < 100)) and facts.build.has(guard):
            is_about_ort = is_orts or b"OrtApi" in module.source.written
            is_shared = is_about_ort and not is_test_file(module.path)
            yield StatedVersion(
                VersionPin(number.value, label.site.place), module.path, False, is_shared
            )


def _is_about_ort(facts: BuildFacts, module: Module) -> bool:
    """Other libraries have a `getAPI(1)` too."""
    return GET_API.encode() in module.source.data or facts.events.mentions_ort(module)


class Versions:
    def __init__(self, stated: Sequence[StatedVersion], with_slots: Set[str]) -> None:
        self._requests: dict[str, list[VersionPin]] = {}
        self._own: dict[str, list[VersionPin]] = {}
        self._others: tuple[ByNearestFile[VersionPin], ByNearestFile[VersionPin]] = (
            ByNearestFile(),
            ByNearestFile(),
        )
        holding = {place for path in with_slots for place in upwards(path)}
        for pin, path, is_request, is_shared in stated:
            # A request is for the nearest folder that has slots, and for all below that.
            reach = next((each for each in upwards(path) if each in holding), path)
            if is_request:
                self._requests.setdefault(reach if is_shared else path, []).append(pin)
            else:
                self._own.setdefault(path, []).append(pin)
            if is_shared:
                self._others[is_request].add(path, pin)

    def of(self, path: str) -> VersionPin | None:
        places = upwards(path)
        requests = next((self._requests[each] for each in places if each in self._requests), None)
        return _highest(
            requests
            or self._own.get(path)
            or self._others[0].near(path)
            or self._others[1].near(path)
        )


def _highest(pins: Iterable[VersionPin]) -> VersionPin | None:
    """A binding that falls back to an older version is held to the newest, and warned of both."""
    ranked = sorted(pins, key=lambda each: each.version)
    if not ranked or ranked[0].version == ranked[-1].version:
        return next(iter(ranked), None)
    return ranked[-1]._replace(lower=ranked[0])
