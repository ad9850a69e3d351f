"""The system and the architecture that a built file, or this process, is for."""

import sys

from ortgate.libraries.binaries import read_binaries
from ortgate.libraries.formats.model import Binary
from ortgate.targets import host

_GLIBC = "libc.so.6"
_SYSTEM_NAMES = {"macos": "macOS", "ios": "iOS", "freebsd": "FreeBSD"}


def host_machine() -> tuple[str, str]:
    """The system and the architecture of this Python, as `Binary` spells them."""
    system, _, architecture = host().name.partition("-")
    return system.rstrip("0123456789"), {"arm64": "aarch64"}.get(architecture, architecture)


def machine(binary: Binary) -> tuple[str, str]:
    return binary.system, binary.architecture


def is_for_this_machine(binary: Binary) -> bool:
    """On Linux that includes the C library: glibc or musl."""
    if machine(binary) != host_machine():
        return False
    if sys.platform != "linux" or not any(name.startswith("libc.") for name in binary.needed):
        return True
    return (_GLIBC in binary.needed) == (_GLIBC in read_binaries(sys.executable)[0].needed)


def nearest_slice(slices: list[Binary], wanted: tuple[str, str]) -> Binary:
    return next((binary for binary in slices if machine(binary) == wanted), slices[0])


def machine_name(system: str, architecture: str) -> str:
    alias = {"aarch64": " (arm64)", "x86_64": " (x64)"}.get(architecture, "")
    return f"{_SYSTEM_NAMES.get(system, system.title())} on {architecture}{alias}"
