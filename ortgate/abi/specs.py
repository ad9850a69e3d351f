"""Release specs: `1.24.4`, `v1.24.4`, `1.24`, `latest`, and ranges with either end open.

The path of a library stands for its release.
"""

import os
from collections.abc import Collection

from ortgate.abi.index import version_numbers, version_order
from ortgate.abi.library_releases import is_library, release_of_library
from ortgate.errors import CannotCheck


def is_spec(text: str) -> bool:
    ends = text.split("..")
    readable = all(end in ("", "latest") or version_numbers(end) for end in ends)
    return readable and len(ends) <= 2 and bool(text)


def has_no_lower_end(spec: str) -> bool:
    """`..1.24`, and not the path `../libonnxruntime.so`."""
    return is_spec(spec) and spec.startswith("..")


def one_release(spec: str, recorded: Collection[str]) -> str:
    """Resolve a spec that is not a range. `recorded` is oldest first."""
    if spec == "latest":
        return [*recorded][-1]
    if _is_path(spec):
        return _release_at(spec, recorded)
    if ".." in spec:
        raise CannotCheck(f"{spec} is a range; give one release, such as 1.24.4, 1.24 or latest")
    numbers = _numbers(spec)
    matching = [name for name in recorded if version_order(name)[: len(numbers)] == numbers]
    if not matching:
        siblings = [name for name in recorded if version_order(name)[:2] == numbers[:2]]
        known = f" (recorded: {', '.join(siblings)})" if siblings else ""
        raise CannotCheck(
            f"release {spec} is not recorded{known}; see `ortgate headers list`, or run "
            f"`ortgate headers fetch {spec} --into DIR` and give that folder as a header"
        )
    return matching[-1]


def releases(spec: str, recorded: Collection[str]) -> list[str]:
    """Resolve any spec. A range takes in every patch of both its ends."""
    if ".." not in spec or _is_path(spec):
        return [one_release(spec, recorded)]
    first, _, last = (
        one_release(end, recorded) if end == "latest" else end for end in spec.partition("..")
    )
    low, high = (_numbers(end) if end else () for end in (first, last))
    matching = [
        name
        for name in recorded
        if low <= version_order(name) and version_order(name)[: len(high)] <= high
    ]
    newest = [*recorded][-1]
    if high[:2] > version_order(newest)[:2]:
        raise CannotCheck(
            f"release {last} is not recorded: the newest is {newest}; leave the range open, "
            f"as in {first}.., and give newer releases as headers"
        )
    if not matching:
        raise CannotCheck(f"no recorded release lies in {spec}; see `ortgate headers list`")
    return matching


def _is_path(spec: str) -> bool:
    """What reads as a release is one, even beside a file of that name."""
    return not is_spec(spec) and bool(os.path.lexists(spec) or os.path.dirname(spec))


def _release_at(path: str, recorded: Collection[str]) -> str:
    if not os.path.exists(path):
        raise CannotCheck(f"{path} does not exist; give a release, or the path of a library")
    if not is_library(path):
        raise CannotCheck(
            f"{path} is no library file; give a release such as 1.24.4, or a library such as "
            "libonnxruntime.so, and give headers as headers"
        )
    return release_of_library(path, recorded)


def _numbers(text: str) -> tuple[int, ...]:
    numbers = version_numbers(text)
    if numbers is None:
        raise CannotCheck(
            f"unknown release {text}; write 1.24.4, 1.24, latest, or a range such as 1.16..1.24, "
            "or give a library's path; see `ortgate headers list`"
        )
    return numbers
