"""A live library's version and API range, set against the recorded releases."""

import re
from collections.abc import Iterator

from ortgate.abi.index import Index, version_order
from ortgate.place import Place
from ortgate.report.model import Finding
from ortgate.report.rules import smoke as rules

_RELEASE = re.compile(r"\d{1,4}\.(\d{1,4})\.\d{1,4}", re.ASCII)


def served_text(served: list[int]) -> str:
    if served != list(range(served[0], served[-1] + 1)):
        return ", ".join(map(str, served))
    return f"{served[0]} to {served[-1]}" if len(served) > 1 else str(served[0])


def nearest_release(index: Index, version: str, highest: int) -> str:
    """The record for a library. Its highest API version counts before its version string."""
    entries = index.releases
    serving = [name for name, entry in entries.items() if entry.api_version >= highest]
    if not serving:
        return [*entries][-1]
    same = [name for name in serving if entries[name].api_version == highest]
    named = _RELEASE.match(version)
    earlier = [name for name in same if named and version_order(name) <= version_order(named[0])]
    return earlier[-1] if earlier else serving[0]


def check_version(index: Index, version: str, served: list[int]) -> Iterator[Finding]:
    named = _RELEASE.match(version)
    expected = int(named[1]) if named else None
    if named and named[0] in index.releases:
        expected = index.releases[named[0]].api_version
    if expected is None or served != list(range(1, expected + 1)):
        claim = f"should serve API 1 to {expected}" if expected else "is no release number"
        yield rules.VERSION_MISMATCH.finding(
            "OrtApiBase.GetVersionString",
            f'the library calls itself "{version}", which {claim}, but it serves API '
            f"{served_text(served)}",
            help="go by what it serves, and rebuild it from a release tag",
            pinned=expected,
            actual=served[-1],
        )
    newest, entry = [*index.releases.items()][-1]
    if served[-1] > entry.api_version:
        yield rules.UNRECORDED_RELEASE.finding(
            "ORT_API_VERSION",
            f"the library serves API {served[-1]}, which is newer than every record; where a "
            f"record is needed, {newest} stands in",
        )


def check_request(
    index: Index, requested: int, served: list[int], place: Place | None
) -> Iterator[Finding]:
    if requested in served:
        return
    recorded = (name for name, entry in index.releases.items() if entry.api_version == requested)
    oldest = next(recorded, f"1.{requested}.0")
    fix = f"use release {oldest} or later" if requested > served[-1] else "use another build"
    yield rules.LIBRARY_TOO_OLD.finding(
        "ORT_API_VERSION",
        f"GetApi({requested}) returns NULL, as the library serves API {served_text(served)}",
        place,
        help=f"{fix}, or request a version that it serves",
        pinned=requested,
        actual=served[-1],
    )
