"""One kind of fact, for each release and upstream file, as headers/extras/ holds it."""

import os
from collections.abc import Mapping
from functools import cache
from typing import Any, Literal, NamedTuple

from ortgate.abi.index import damaged, document, parse_document, version_order
from ortgate.files import read_bytes, shipped

FOLDER = "extras"
Kind = Literal["options", "deprecations", "providers"]


class Facts(NamedTuple):
    releases: dict[str, dict[str, Any]]
    """For each release, oldest first, the facts of each file. Equal facts are one object."""
    whole: list[str]
    """The releases that were read from a source tree, so that a missing file did not exist."""

    def knows(self, release: str, file: str) -> bool:
        return release in self.whole or file in self.releases.get(release, ())

    def with_release(self, release: str, files: Mapping[str, Any], is_whole: bool) -> "Facts":
        releases = {**self.releases, release: dict(files)}
        whole = {*self.whole, release} if is_whole else {*self.whole} - {release}
        ordered = sorted(releases, key=version_order)
        return Facts({name: releases[name] for name in ordered}, sorted(whole, key=version_order))


def path_of(folder: str, kind: Kind | Literal["sources"]) -> str:
    return os.path.join(folder, FOLDER, f"{kind}.json")


@cache
def shipped_facts(kind: Kind) -> Facts:
    return read_facts(shipped("headers"), kind)


def read_facts(folder: str, kind: Kind) -> Facts:
    path = path_of(folder, kind)
    if folder != shipped("headers") and not os.path.exists(path):
        return Facts({}, [])
    contents, releases, whole = parse_document(
        path, read_bytes(path), "contents", "releases", "whole"
    )
    try:
        by_release = {
            release: {file: contents[position] for file, position in files.items()}
            for release, files in releases.items()
        }
        return Facts(by_release, sorted(whole, key=version_order))
    except (AttributeError, LookupError, TypeError) as error:
        raise damaged(path, f"it is not laid out as {kind}") from error


def facts_document(facts: Facts) -> bytes:
    # Compared as text, because equal dicts may differ in order, and order is the ABI.
    contents = {repr(held): held for files in facts.releases.values() for held in files.values()}
    positions = {text: position for position, text in enumerate(contents)}
    releases = {
        release: {file: positions[repr(held)] for file, held in files.items()}
        for release, files in facts.releases.items()
    }
    return document(whole=facts.whole, releases=releases, contents=[*contents.values()])
