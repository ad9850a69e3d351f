"""Whether each copy serves what an option or a binding requests of it."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ortgate.abi.index import Index
from ortgate.checks.audit.gaps import Need, find_gaps
from ortgate.checks.audit.needs import api_needs, offer_of
from ortgate.files import read_bytes
from ortgate.libraries.formats.model import ENTRY_POINT, ORT_SYMBOL
from ortgate.libraries.platform_offers import Offer
from ortgate.libraries.shipped import Shipped, grouped
from ortgate.place import Place
from ortgate.report.model import Finding

if TYPE_CHECKING:
    from ortgate.abi.history import History
    from ortgate.bindings.pins import Binding
    from ortgate.bindings.search.files import SearchResult

_BY_FEATURES = "it does so only in some builds"
_HEADER_VERSION = re.compile(rb"#\s*define\s+ORT_API_VERSION\s+(\d{1,4})")
_USES_HEADER_VERSION = re.compile(rb"\bORT_API_VERSION\b|onnxruntime_cxx_api\.h")


class Request(NamedTuple):
    versions: Sequence[int]
    """Several where a binding's features select the version."""
    source: str
    """Who asks: `--api-version`, or a place in a binding."""
    is_stated: bool = True
    """If not, the versions are only the oldest that have all the binding's pins."""


def header_request(files: "SearchResult") -> Request | None:
    """The version of a vendored header, which its binding passes on as ORT_API_VERSION."""
    versions = {
        int(match[1]): path
        for path in files.upstream_headers
        if (match := _HEADER_VERSION.search(read_bytes(path)))
    }
    own = (path for path in files.order if not os.path.basename(path).startswith("onnxruntime_"))
    if versions and any(_USES_HEADER_VERSION.search(read_bytes(path)) for path in own):
        return Request(sorted(versions), versions[min(versions)])
    return None


def requested_by(build: "Binding", history: "History", header: Request | None = None) -> int:
    """The version that it or its header states, or else the oldest that has all its pins."""
    from ortgate.bindings.pins import StructPin
    from ortgate.checks.needs import needed_version

    if build.requested:
        return build.requested.version
    if header:
        return min(header.versions)
    return needed_version([pin for pin in build.pins if not isinstance(pin, StructPin)], history)


def requests_of(
    bindings: "Sequence[Binding]", history: "History", header: Request | None = None
) -> list[Request]:
    requests = [
        Request(
            [requested_by(build, history, header) for build in binding.builds],
            binding.requested.place.where if binding.requested else binding.path,
            is_stated=binding.requested is not None,
        )
        for binding in bindings
        if binding.requested or not header
    ]
    return (
        [*requests, header]
        if header and (not bindings or len(requests) < len(bindings))
        else requests
    )


def check_lookups(bindings: "Iterable[Binding]", copies: Sequence[Shipped]) -> Iterator[Finding]:
    """Exports that a binding names and no copy has. It may look one up only when it is called."""
    from ortgate.bindings.pins import SignaturePin

    shared = [copy for copy in copies if copy.is_shared_runtime]
    exports = frozenset(name for copy in shared for name in copy.binary.exports)
    offers = [Offer("the library", {"export": exports})] if shared else []
    pins = (pin for binding in bindings for build in binding.builds for pin in build.pins)
    places = {
        pin.name: pin.place for pin in pins if isinstance(pin, SignaturePin) and not pin.table
    }
    for name, place in places.items():
        if name != ENTRY_POINT and ORT_SYMBOL.fullmatch(name):
            for gap in find_gaps("the binding", place, [Need("export", name, "warning")], offers):
                yield gap._replace(cause="binding", help="look it up only where it is used")


def check_requests(
    index: Index, copies: Sequence[Shipped], requests: Sequence[Request]
) -> Iterator[Finding]:
    """One finding for each release that is too old, on the highest version that it must serve."""
    known = (copy for copy in copies if copy.version)
    for version, same in grouped(known, lambda copy: copy.version).items():
        offer, place = offer_of(same[0]), Place(same[0].path)
        gaps = [
            gap
            for request in sorted(requests, key=lambda request: -min(request.versions))
            for gap in find_gaps(
                request.source, place, api_needs(request.versions, _BY_FEATURES), [offer]
            )
        ]
        for gap in sorted(gaps, key=lambda gap: gap.severity != "error")[:1]:
            wanted = int(gap.pinned or 0)
            enough = (
                name for name, record in index.releases.items() if record.api_version >= wanted
            )
            yield gap._replace(
                releases=(version,),
                notes=(
                    *gap.notes,
                    *(f"also {path}" for path in dict.fromkeys(copy.path for copy in same[1:])),
                ),
                occurrences=len(same),
                help=f"ship release {next(enough, f'1.{wanted}.0')} or later, or request less",
                targets=tuple(dict.fromkeys(copy.target for copy in same)),
            )
