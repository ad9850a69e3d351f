"""The targets that ortgate can measure, and what a sound compiler must answer for each."""

import os
import struct
import sys
from functools import cache
from typing import NamedTuple

from ortgate.errors import CannotCheck, did_you_mean


class Target(NamedTuple):
    name: str
    clang_triple: str
    zig_triple: str
    condition: str
    """A preprocessor condition that holds only when compiling for this target."""
    pointer_size: int
    wchar_size: int
    long_size: int
    int64_alignment: int

    @property
    def is_windows(self) -> bool:
        return self.name.startswith("windows")

    @property
    def has_stdcall(self) -> bool:
        """Everywhere else, compilers ignore `__stdcall`."""
        return self.name == "windows-x86"


def _target(name: str, clang: str, zig: str, macros: str, *sizes: int) -> tuple[str, Target]:
    condition = " && ".join(f"defined({macro})" for macro in macros.split())
    return name, Target(name, clang, zig, condition, *sizes)


# fmt: off
TARGETS = dict(_target(*row) for row in (
    ("linux-x86_64", "x86_64-linux-gnu", "x86_64-linux-gnu", "__linux__ __x86_64__", 8, 4, 8, 8),
    ("linux-aarch64", "aarch64-linux-gnu", "aarch64-linux-gnu", "__linux__ __aarch64__",
     8, 4, 8, 8),
    ("linux-x86", "i686-linux-gnu", "x86-linux-gnu", "__linux__ __i386__", 4, 4, 4, 4),
    ("linux-arm", "armv7-linux-gnueabihf", "arm-linux-gnueabihf", "__linux__ __arm__", 4, 4, 4, 8),
    ("macos-arm64", "arm64-apple-macos11", "aarch64-macos", "__APPLE__ __aarch64__", 8, 4, 8, 8),
    ("windows-x86_64", "x86_64-pc-windows-msvc", "x86_64-windows-gnu", "_WIN32 __x86_64__",
     8, 2, 4, 8),
    ("windows-x86", "i686-pc-windows-msvc", "x86-windows-gnu", "_WIN32 __i386__", 4, 2, 4, 8),
    ("macos-x86_64", "x86_64-apple-macos11", "x86_64-macos", "__APPLE__ __x86_64__", 8, 4, 8, 8),
    ("windows-arm64", "aarch64-pc-windows-msvc", "aarch64-windows-gnu", "_WIN32 __aarch64__",
     8, 2, 4, 8),
    ("android-arm64", "aarch64-linux-android", "aarch64-linux-android", "__ANDROID__ __aarch64__",
     8, 4, 8, 8),
    ("android-arm", "armv7a-linux-androideabi", "arm-linux-androideabi", "__ANDROID__ __arm__",
     4, 4, 4, 8),
    ("android-x86_64", "x86_64-linux-android", "x86_64-linux-android", "__ANDROID__ __x86_64__",
     8, 4, 8, 8),
    ("android-x86", "i686-linux-android", "x86-linux-android", "__ANDROID__ __i386__", 4, 4, 4, 4),
    ("ios-arm64", "arm64-apple-ios13", "aarch64-ios",
     "__ENVIRONMENT_IPHONE_OS_VERSION_MIN_REQUIRED__ __aarch64__", 8, 4, 8, 8),
    ("windows-arm", "thumbv7-pc-windows-msvc", "thumb-windows-gnu", "_WIN32 __arm__", 4, 2, 4, 8),
    ("wasm32", "wasm32-unknown-unknown", "wasm32-freestanding", "__wasm32__", 4, 4, 4, 8),
))
# fmt: on

_SYSTEMS = {"darwin": "macos", "win32": "windows"}
_WIDE_MACHINES = {"amd64": "x86_64"}
_OTHER_WORDS = {
    "x64": "x86_64",
    "amd64": "x86_64",
    "win": "windows",
    "osx": "macos",
    "darwin": "macos",
}
_NARROW_MACHINES = {"x86_64": "x86", "amd64": "x86", "i686": "x86", "aarch64": "arm"}


@cache
def host() -> Target:
    """Return the target that this Python runs on, even when it is not in the table."""
    system = _SYSTEMS.get(sys.platform, sys.platform)
    if sys.platform == "win32":
        machine = os.environ.get("PROCESSOR_ARCHITECTURE", "").lower()
    else:
        machine = os.uname().machine
    pointer_size = struct.calcsize("P")
    machine = (_WIDE_MACHINES if pointer_size == 8 else _NARROW_MACHINES).get(machine, machine)
    name = _as_listed(f"{system}-{'arm' if machine.startswith('armv') else machine}")
    wchar_size = 2 if system == "windows" else 4
    sizes = pointer_size, wchar_size, struct.calcsize("l"), struct.calcsize("cq") - 8
    return TARGETS.get(name) or Target(name, "", "native", "1", *sizes)


def _as_listed(name: str) -> str:
    """One processor is aarch64 on Linux, and arm64 on every other system."""
    spellings = (name.replace("aarch64", "arm64"), name.replace("arm64", "aarch64"))
    return next(filter(TARGETS.__contains__, spellings), name)


def named(name: str) -> Target:
    if name in ("host", host().name):
        return host()
    if name not in TARGETS:
        # By its letters, x64 is nearest to x86, which would be the wrong advice.
        words = (_OTHER_WORDS.get(word, word) for word in name.lower().split("-"))
        hint = did_you_mean(_as_listed("-".join(words)), TARGETS)
        raise CannotCheck(f"unknown target {name}{hint}; use one of {', '.join(TARGETS)}")
    return TARGETS[name]
