"""The ways to build a source, and the guards that say in which of them something holds."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache, reduce
from itertools import islice
from typing import Literal, NamedTuple, Protocol, TypeVar

from ortgate.bindings.platforms import (
    WORDS,
    Platform,
    every_platform,
    nearest,
    platform_of,
    platforms_allowing,
    platforms_of,
    tokens,
)
from ortgate.files import relative_path
from ortgate.targets import TARGETS, Target

# Each of Rust's other keys, such as target_feature, may have several values at once.
_ONE_VALUE = re.compile(r"target_(?:os|arch|env|abi|vendor|endian)=")
_VERSION_FLAG = re.compile(
    r"(?i)(?:feature=(?=v?1[-_.])|(?:feature=)?(?:(?:ort|onnx|onnxruntime|api|version)[-_]?)+)"
    r"v?(?:1[-_.])?(\d\d?)(?:[-_.]0)?(?:_or_\w+)?"
)
# A target's name is looked for in a file's name and in the three folders above it.
_MAX_PATH_PARTS = 4
NEWEST = 1 << 16
"""Above every API version. It stands for a build that selects none."""
WIDE_POINTERS = "target_pointer_width=64"


class Guard(NamedTuple):
    """A flag that is on or off, or all or any of other guards."""

    kind: Literal["on", "off", "all", "any"]
    flag: str = ""
    parts: frozenset["Guard"] = frozenset()


ALWAYS = Guard("all")


class _HasGuard(Protocol):
    @property
    def guard(self) -> Guard: ...


_Guarded = TypeVar("_Guarded", bound=_HasGuard)


@cache
def both(one: Guard, other: Guard) -> Guard | None:
    """The guard that holds where both do. None when no build satisfies both."""
    if one == ALWAYS or other in (ALWAYS, one):
        return other if one == ALWAYS else one
    parts = [guard.parts if guard.kind == "all" else {guard} for guard in (one, other)]
    joined = Guard("all", parts=frozenset(parts[0] | parts[1]))
    return joined if _solution(joined) else None


def either(guards: Iterable[Guard]) -> Guard:
    """The guard that holds where any of these does."""
    parts = frozenset(guards)
    if ALWAYS in parts:
        return ALWAYS
    return next(iter(parts)) if len(parts) == 1 else Guard("any", parts=parts)


@cache
def _opposite(guard: Guard) -> Guard:
    if guard.flag:
        return Guard("off" if guard.kind == "on" else "on", guard.flag)
    parts = frozenset(map(_opposite, guard.parts))
    return Guard("any" if guard.kind == "all" else "all", parts=parts)


@cache
def _without(part: Guard, whole: Guard) -> Guard:
    """The builds that have a struct but not this field of it.

    `any(unix, windows)` is taken to mean every system, so no build lacks such a field.
    """
    named = (flag for flag in _flags(part) if platforms_of(flag))
    meant = either(Guard("on", flag) for flag in ("unix", "windows", *named))
    dropped = both(whole, _opposite(part))
    return (dropped and both(dropped, meant)) or ALWAYS


class Build:
    """One way to build. It remembers the guards that it was asked about."""

    def __init__(
        self,
        platform: Platform,
        version: int = NEWEST,
        options: frozenset[tuple[str, bool]] = frozenset(),
        others_on: bool = True,
    ) -> None:
        self._platform, self.target = platform, platform.target
        self.version = version
        """The newest API version that a feature such as `api-18` selects."""
        self._options = dict(options)
        self._others_on = others_on
        self.asked: dict[Guard, bool] = {}
        self.field_guards: set[Guard] = set()
        self._known: dict[Guard, bool] = {}

    def has(self, guard: Guard) -> bool:
        if guard is ALWAYS:
            return True
        self.asked[guard] = holds = self._holds(guard)
        return holds

    def keeps(self, things: Iterable[_Guarded]) -> list[_Guarded]:
        """Those whose guards hold."""
        return [thing for thing in things if self.has(thing.guard)]

    def has_part(self, guard: Guard, whole: Guard) -> bool:
        """As `has`, for a struct's field: its presence moves the fields after it."""
        if guard != whole:
            self.field_guards.add(guard)
            self.has(_without(guard, whole))
        return self.has(guard)

    def _holds(self, guard: Guard) -> bool:
        if guard not in self._known:
            if guard.flag:
                self._known[guard] = self._is_on(guard.flag) == (guard.kind == "on")
            else:
                combine = all if guard.kind == "all" else any
                self._known[guard] = combine(map(self._holds, guard.parts))
        return self._known[guard]

    def _is_on(self, flag: str) -> bool:
        if version := _version_of(flag):
            return version <= self.version
        if (platforms := platforms_of(flag)) is not None:
            return self._platform in platforms
        return self._options.get(flag, self._others_on and not flag.startswith("target_"))


def every_build(target: Target) -> Iterator[Build]:
    """Yield builds until each guard that was asked about has held in one.

    Each build must be used before the next is taken. Versions and options are also tried off,
    and the options of each field alone, since a field shifts the fields after it.
    """
    own = platform_of(target)
    builds, settled = [Build(own)], {ALWAYS}
    flags: set[str] = set()
    met: set[_Requirement] = set()
    for build in builds:
        yield build
        asked = sorted(build.asked.keys() - settled, key=_sort_key)
        settled.update(asked)
        new = {flag for guard in asked for flag in _flags(guard)} - flags
        builds += [Build(own, version - 1) for version in sorted(selected_versions(new))]
        if any(map(_is_option, new)) and not any(map(_is_option, flags)):
            builds.append(Build(own, others_on=False))
        flags |= new
        for guard in asked:
            if (requirement := _solution(guard)) is None or requirement in met:
                continue
            platforms, _, version, options = requirement
            is_tried_alone = guard in build.field_guards and any(on for _, on in options)
            if is_tried_alone or not any(other._holds(guard) for other in builds):
                met.add(requirement)
                builds.append(Build(nearest(target, platforms), version, options, others_on=False))


def selected_versions(flags: Iterable[str]) -> set[int]:
    return set(map(_version_of, flags)) - {0}


def versions_in(guards: Iterable[Guard]) -> set[int]:
    return selected_versions(flag for guard in guards for flag in _flags(guard))


def guard_of_path(path: str) -> Guard:
    """`raw_windows.go` and `linux/x86/bindings.rs` are each for some targets only.

    The current folder and those above it say only where the project was checked out.
    """
    *folders, name = relative_path(path).split(os.sep)[-_MAX_PATH_PARTS:]
    found = tokens(os.path.splitext(name)[0])
    for folder in map(tokens, folders):
        found += folder if WORDS.keys() >= set(folder) - {"pc", "unknown", "gnu"} else ()
    named = (Guard("on", token) for token in found if token in WORDS)
    # Of words that contradict each other, the first is kept.
    return reduce(lambda guard, word: both(guard, word) or guard, named, ALWAYS)


class _Requirement(NamedTuple):
    """What a guard asks of a build."""

    platforms: frozenset[Platform]
    lowest: int = 0
    highest: int = NEWEST
    options: frozenset[tuple[str, bool]] = frozenset()


@cache
def _solution(guard: Guard) -> _Requirement | None:
    return next(_solutions(guard, _Requirement(frozenset(every_platform()))), None)


def _solutions(guard: Guard, requirement: _Requirement) -> Iterator[_Requirement]:
    if guard.flag:
        yield from filter(None, [_with_flag(requirement, guard.flag, guard.kind == "on")])
    elif guard.kind == "any":
        for part in sorted(guard.parts, key=_sort_key):
            yield from _solutions(part, requirement)
    else:
        requirements = [requirement]
        # Plain flags come first, since they rule out the most. Only a few solutions are kept at
        # each step, which bounds the work.
        for part in sorted(guard.parts, key=lambda inner: (not inner.flag, _sort_key(inner))):
            ways = (way for earlier in requirements for way in _solutions(part, earlier))
            requirements = list(dict.fromkeys(islice(ways, len(TARGETS) + len(part.parts))))
        yield from requirements


def _with_flag(requirement: _Requirement, flag: str, is_on: bool) -> _Requirement | None:
    if version := _version_of(flag):
        lowest = max(requirement.lowest, version) if is_on else requirement.lowest
        highest = requirement.highest if is_on else min(requirement.highest, version - 1)
        return requirement._replace(lowest=lowest, highest=highest) if lowest <= highest else None
    if (platforms := platforms_of(flag)) is not None:
        left = requirement.platforms & platforms if is_on else requirement.platforms - platforms
        return requirement._replace(platforms=left) if left else None
    key = _ONE_VALUE.match(flag)
    others = (option for option, on in requirement.options if on and option != flag)
    has_rival = key and any(option.startswith(key[0]) for option in others)
    left = requirement.platforms & platforms_allowing(flag) if is_on else requirement.platforms
    if (flag, not is_on) in requirement.options or (is_on and has_rival) or not left:
        return None
    return requirement._replace(platforms=left, options=requirement.options | {(flag, is_on)})


@cache
def _sort_key(guard: Guard) -> str:
    """Sorting by this makes every run choose the same builds."""
    return f"{guard.kind} {len(guard.parts)} {sorted(_flags(guard))}"


@cache
def _flags(guard: Guard) -> frozenset[str]:
    return frozenset({guard.flag} - {""}).union(*map(_flags, guard.parts))


def _is_option(flag: str) -> bool:
    return not _version_of(flag) and platforms_of(flag) is None


@cache
def _version_of(flag: str) -> int:
    selected = _VERSION_FLAG.fullmatch(flag)
    return int(selected[1]) if selected else 0
