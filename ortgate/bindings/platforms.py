"""The systems and processors that a condition can ask for, and the words that name them."""

import re
from collections.abc import Set
from functools import cache, partial
from typing import NamedTuple

from ortgate.targets import TARGETS, Target, host

# A pattern of the names of some platforms, and the words by which flags and paths refer to them.
WORDS = {
    word: pattern
    for pattern, spellings in {
        "windows": "windows win win32",
        "msvc": "msc msvc",
        "mingw": "mingw mingw32",
        "windows.*64$": "win64",
        "linux": "linux",
        "macos": "macos osx",
        "android": "android",
        "ios": "ios iphone iphoneos",
        "macos|ios|apple": "darwin apple",
        "linux|android|macos|ios|apple|unix": "unix posix",
        "wasm": "wasm wasm32 emscripten",
        "x86_64": "amd64 x64",
        "x86$": "x86 i386 i686 386 ix86",
        "aarch64|arm64": "aarch64 arm64",
        "arm$": "arm armv7",
        "64$": "lp64 width64",
        "(?<!64)$": "ilp32 width32",
    }.items()
    for word in spellings.split()
}
_NEVER = frozenset({"test", "doc", "docsrs", "ignore"})
# Each system, and the one whose ABI it is checked with. GHC calls any Windows "mingw32".
_WINDOWS = "windows.msvc.mingw"
# C and Go count Android as Linux too; most other languages do not.
_ANDROID = "android.linux"
_SYSTEMS = {
    "linux": "linux",
    "macos": "macos",
    "ios": "ios",
    **dict.fromkeys((_ANDROID, "android"), "android"),
    **dict.fromkeys((_WINDOWS, "windows.msvc", "windows.mingw", "windows"), "windows"),
    "other.unix": "linux",
    "other.apple": "macos",
    "other": "linux",
}
_PROCESSORS = {"x86_64": 8, "aarch64": 8, "x86": 4, "arm": 4, "other64": 8, "other32": 4}


class Platform(NamedTuple):
    """A system and a processor that a condition may ask for, such as `macos-aarch64`."""

    name: str
    target: Target
    """The target to check it with: its own, or the most similar that ortgate can measure."""


def platform_of(target: Target) -> Platform:
    return Platform(target.name.replace("windows", _WINDOWS).replace("android", _ANDROID), target)


@cache
def every_platform() -> tuple[Platform, ...]:
    """Those that can be measured come first."""
    known = {platform.name: platform for platform in map(platform_of, (*TARGETS.values(), host()))}
    for system, like in _SYSTEMS.items():
        for processor, size in _PROCESSORS.items():
            fitting = [target for target in TARGETS.values() if target.pointer_size == size]
            target = max(fitting, key=partial(_likeness, like, processor))
            known.setdefault(name := f"{system}-{processor}", Platform(name, target))
    return tuple(known.values())


def _likeness(system: str, processor: str, target: Target) -> tuple[bool, bool, bool]:
    """The processor decides more of a layout than the kind of Unix does."""
    has_processor = target.name.endswith((processor, processor.replace("aarch64", "arm64")))
    return target.is_windows == (system == "windows"), has_processor, system in target.name


def nearest(target: Target, allowed: Set[Platform]) -> Platform:
    """At best one that can be measured, with pointers of the target's size."""

    def rank(platform: Platform) -> tuple[bool, bool]:
        own = platform.target
        return platform == platform_of(own), own.pointer_size == target.pointer_size

    return max(filter(allowed.__contains__, (platform_of(target), *every_platform())), key=rank)


@cache
def platforms_of(flag: str) -> frozenset[Platform] | None:
    """The platforms on which a flag is on, or None if it is an option."""
    if flag in _NEVER:
        return frozenset()
    if flag == "target_os=linux":
        return _matching("^linux")
    patterns = [WORDS[token] for token in tokens(flag) if token in WORDS]
    return None if not patterns or flag.startswith("feature=") else _matching(*patterns)


@cache
def platforms_allowing(option: str) -> frozenset[Platform]:
    """Where an unknown `target_os=haiku` may hold: on no platform that has a name here."""
    key, _, value = option.partition("=")
    processor = "-other32" if "32" in value else "-other64" if "64" in value else "-other"
    return _matching({"target_os": "^other", "target_arch": processor}.get(key, ""))


def _matching(*patterns: str) -> frozenset[Platform]:
    return frozenset(
        platform
        for platform in every_platform()
        if all(re.search(pattern, platform.name) for pattern in patterns)
    )


def tokens(text: str) -> list[str]:
    joined = re.sub("x86[-_]64", "amd64", text.lower()).replace("width=", "width")
    return re.findall(r"[a-z\d]+", joined)
