"""Release specs: `1.24.4`, `v1.24.4`, `1.24`, `latest`, and ranges with either end open."""

from collections.abc import Collection

from ortgate.abi.index import version_numbers, version_order
from ortgate.errors import CannotCheck


def is_spec(text: str) -> bool:
    ends = text.split("..")
    readable = all(end in ("", "latest") or version_numbers(end) for end in ends)
    return readable and len(ends) <= 2 and bool(text)


def one_release(spec: str, recorded: Collection[str]) -> str:
    """Resolve a spec that is not a range. `recorded` is oldest first."""
    if spec == "latest":
        return [*recorded][-1]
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
    if ".." not in spec:
        return [one_release(spec, recorded)]
    first, _, last = (
        one_release(e, recorded) if e == "latest" else e for e in spec.partition("..")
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


def _numbers(text: str) -> tuple[int, ...]:
    numbers = version_numbers(text)
    if numbers is None:
        raise CannotCheck(
            f"unknown release {text}; write 1.24.4, 1.24, latest, or a range such as 1.16..1.24, "
            "and see `ortgate headers list`"
        )
    return numbers
