"""The providers' headers, added to releases for the runs that need them."""

import json
from collections.abc import Sequence

from ortgate.abi import cache
from ortgate.abi.compiler import Toolchain
from ortgate.abi.extras.store import Facts, shipped_facts
from ortgate.abi.index import version_order
from ortgate.abi.model import Abi, Release
from ortgate.abi.record import KINDS, Part, Record, StoredRecord, overlaid
from ortgate.abi.unmeasured import unmeasured_abi


def provider_parts(release: str, api_version: int) -> tuple[Record, dict[str, str]]:
    """A release's provider headers, and for each that is not recorded, the release standing in."""
    facts = shipped_facts("providers")
    if release in facts.whole:
        return facts.releases[release], {}
    ranked = sorted(facts.releases, key=lambda donor: _distance(donor, release, api_version))
    parts: Record = {}
    donors: dict[str, str] = {}
    for file in _files(facts):
        donor = next(name for name in ranked if facts.knows(name, file))
        if file in facts.releases[donor]:
            parts[file] = facts.releases[donor][file]
            donors |= {file: donor} if donor != release else {}
    return parts, donors


def _files(facts: Facts) -> list[str]:
    return sorted({file for files in facts.releases.values() for file in files})


def _distance(donor: str, release: str, api_version: int) -> tuple[bool, int, int]:
    """Of one API version, the patch nearest to the release comes first."""
    _, minor, patch = version_order(donor)
    return donor != release, abs(minor - api_version), patch if minor > api_version else -patch


def with_providers(releases: Sequence[Release], tools: Toolchain | None = None) -> list[Release]:
    """The same releases, whose ABIs also have the providers' tables, functions and flags.

    Without `tools` those are not measured, and give only names and slots.
    """
    chosen = [provider_parts(release.name, release.api_version) for release in releases]
    keys = [tuple(map(id, parts.values())) for parts, _ in chosen]
    records = {key: parts for key, (parts, _) in zip(keys, chosen, strict=True)}
    if tools:
        from ortgate.abi.measure import measure

        abis = measure([*map(_stored, records.values())], tools)
    else:
        abis = [*map(unmeasured_abi, records.values())]
    measured = dict(zip(records, abis, strict=True))
    joined: dict[tuple[object, ...], Abi] = {}
    widened = []
    for release, key, (_, donors) in zip(releases, keys, chosen, strict=True):
        if (same := (release.abi, key, *donors.items())) not in joined:
            joined[same] = _joined(release.abi, measured[key], donors)
        widened.append(release._replace(abi=joined[same]))
    return widened


def _stored(parts: Record) -> StoredRecord:
    """The probe needs the main header's types that these declarations point to."""
    main = Part(
        opaque=["OrtStatus", "OrtSessionOptions", "OrtAllocator"],
        enums={},
        typedefs={"OrtStatusPtr": "OrtStatus*"},
        structs={},
        functions={},
    )
    text = json.dumps({"": main, **parts})
    return StoredRecord(cache.digest(text.encode()), lambda: json.loads(text))


def _joined(abi: Abi, providers: Abi, donors: dict[str, str]) -> Abi:
    parts = {file: part for file, part in providers.record.items() if file}
    borrowed = {
        name: donor
        for file, donor in donors.items()
        for kind in KINDS
        for name in parts[file][kind]
        if name not in abi.functions
    }
    measures = overlaid(providers.measures, abi.measures)
    # The main header comes last, so that its declaration of a function is the one that counts.
    return Abi({**parts, **abi.record}, measures, {**borrowed, **abi.borrowed})
