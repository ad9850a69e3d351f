"""The API version of each file: the request that its pins are used under, or else an assumption."""

import os
from collections.abc import Iterable, Iterator, Sequence

from ortgate.bindings.flow.events import Constant, Request
from ortgate.bindings.flow.values import RULED_OUT, SEVERAL, Number, Unknown, of_kind
from ortgate.bindings.ledger.build_facts import BuildFacts
from ortgate.bindings.names import FILLER_WORDS, GET_API, ORT_WORDS, words
from ortgate.bindings.nodes import Module
from ortgate.bindings.pins import UnreadPin, VersionPin
from ortgate.bindings.site import Site

_VERSION_WORDS = FILLER_WORDS | {"version", "requested", "required", "supported", "target"}


class Versions:
    def __init__(self, facts: BuildFacts, elsewhere: Sequence[VersionPin]) -> None:
        """`elsewhere` are the versions of the languages that may load these files, as C."""
        self._facts = facts
        self._requests = facts.build.keeps(_requests(facts))
        self._by_site: dict[Site, list[VersionPin]] = {}
        for request in self._requests:
            self._by_site.setdefault(request.site, []).extend(self._pins(request))
        self._constants: dict[Module, list[VersionPin]] = {}
        shared: list[VersionPin] = []
        for module, pin, is_orts in _constants(facts):
            self._constants.setdefault(module, []).append(pin)
            shared += [pin] * is_orts
        self._with_constants = {module.path for module in self._constants}
        # A test may ask for a version only to see it refused, and never use what it gets.
        used = {site for sites in facts.events.requests_behind.values() for site in sites}
        self._requested = self._at(used) or self._at(self._by_site)
        self._is_any_used = bool(used)
        self.stated = self._requested or shared or list(elsewhere)
        """The versions of the language as a whole."""

    def of(self, module: Module) -> VersionPin | None:
        behind = self._facts.events.requests_behind.get(module)
        own = [site for site in self._by_site if site.module is module]
        if self._at(sites := behind if behind and self._at(behind) else own):
            # Of several copies of a generated file, each serves with its own constant.
            copies = {pin.place.path for pin in self._at(sites)} & self._with_constants
            others = copies - {module.path} if module.path in copies else set()
            # A mirror must be right for each file that makes a request, and so for the oldest.
            is_mirror = module in self._facts.events.mirrors_only
            by_user: dict[Module | None, list[VersionPin]] = {}
            for site in sites:
                served = (pin for pin in self._at([site]) if pin.place.path not in others)
                by_user.setdefault(site.module if is_mirror else None, []).extend(served)
            return min(filter(None, map(_highest, by_user.values())), key=_rank)
        # If the requests are seen to serve only other files, this file's own constant counts.
        is_apart = not self._requested or (behind is None and self._is_any_used)
        if is_apart and module in self._constants:
            return _highest(self._constants[module])
        if len({pin.version for pin in self.stated}) < 2:
            return _highest(self.stated)
        # Nothing links this file to one of several versions, so assume that of its folder.
        shared = {pin: _shared_folders(pin.place.path, module.path) for pin in self.stated}
        closest = (pin for pin, count in shared.items() if count == max(shared.values()))
        return _highest(pin._replace(is_assumed=True) for pin in closest)

    def unknown_requests(self) -> Iterator[UnreadPin]:
        """The calls of GetApi that may be given a number which is not known."""
        events, step = self._facts.events, "set api_version in the config"
        for versions, site, _, is_certain in self._requests:
            # A parameter may be left to the binding's users, if it has a default.
            is_open = any(not unknown.parameter_of for unknown in of_kind(versions, Unknown))
            is_unknown = is_open or not self._by_site[site]
            if is_certain and is_unknown and site.module in events.modules:
                reason = "the version that it requests cannot be evaluated"
                yield UnreadPin(GET_API, reason, site.place, step, "constant", False)

    def _at(self, sites: Iterable[Site]) -> list[VersionPin]:
        return [pin for site in sites for pin in self._by_site.get(site, ())]

    def _pins(self, request: Request) -> Iterator[VersionPin]:
        for number in of_kind(request.versions, Number):
            # The 0 of `uint32_t minor = 0; Parse(text, minor);` is yet to be set.
            is_local = bool(number.labels) and number.labels[0].block.kind == "function"
            is_unset = is_local and not number.value
            if not is_unset and number.guess != RULED_OUT and self._facts.build.has(number.guard):
                is_assumed = number.guess not in ("", SEVERAL)
                yield VersionPin(number.value, number.origin.site.place, is_assumed=is_assumed)


def _requests(facts: BuildFacts) -> list[Request]:
    """Other libraries have a `getAPI(1)` too."""
    requests = list(facts.events.of(Request))
    return [request for request in requests if request.is_certain] or [
        request
        for request in requests
        if GET_API.encode() in request.site.module.source.data
        or facts.events.mentions_ort(request.site.module)
    ]


def _constants(facts: BuildFacts) -> Iterator[tuple[Module, VersionPin, bool]]:
    """Each comes with whether it is ORT's. Another library may have an `API_VERSION` too."""
    for label, number, guard, _ in facts.events.of(Constant):
        parts, module = words(label.name), label.site.module
        is_version = parts[1:][-1:] == ("version",) and _VERSION_WORDS.issuperset(parts)
        if number is None or not is_version or label.block.kind == "function":
            continue
        is_marked = not ORT_WORDS.isdisjoint(parts)
        # ORT_VERSION may as well be the major version, or 11700.
        if ("api" in parts or (is_marked and 1 < number.value < 100)) and facts.build.has(guard):
            pin = VersionPin(number.value, label.site.place, is_assumed=True)
            yield module, pin, is_marked or b"OrtApi" in module.source.written


def _shared_folders(path: str, other: str) -> int:
    folders = [os.path.dirname(os.path.abspath(file)) for file in (path, other)]
    return len(os.path.commonpath(folders))


def _rank(pin: VersionPin) -> tuple[int, bool, tuple[str, int]]:
    return pin.version, pin.is_assumed, pin.place.order


def _highest(pins: Iterable[VersionPin]) -> VersionPin | None:
    """A binding that falls back to an older version is held to the newest, and warned of both."""
    ranked = sorted(pins, key=_rank)
    if not ranked or ranked[0].version == ranked[-1].version:
        return next(iter(ranked), None)
    return ranked[-1]._replace(lower=ranked[0])
