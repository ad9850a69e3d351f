"""The names of targets, and the target that each condition in a source is checked for."""

import pytest

from ortgate import targets
from ortgate.bindings.platforms import every_platform, nearest, platform_of, platforms_of
from ortgate.errors import CannotCheck

LINUX = targets.TARGETS["linux-x86_64"]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("__ANDROID__", "android-arm64"),
        ("__linux__ __ANDROID__ __arm__", "android-arm"),
        ("target_os=android target_arch=x86_64", "android-x86_64"),
        ("target_os=android target_pointer_width=32", "android-arm"),
        ("__APPLE__ TARGET_OS_IPHONE", "ios-arm64"),
        ("unix target_os=ios", "ios-arm64"),
        ("__ANDROID__ __i386__", "android-x86"),
        ("_WIN32 __arm__", "windows-arm"),
        ("darwin amd64", "macos-x86_64"),
        ("_WIN32 _M_ARM64", "windows-arm64"),
        ("__MINGW32__ __aarch64__", "windows-arm64"),
        ("__linux__ __aarch64__", "linux-aarch64"),
    ],
)
def test_a_condition_is_checked_for_its_own_target(flags, expected):
    allowed = frozenset(every_platform()).intersection(*map(platforms_of, flags.split()))
    assert nearest(LINUX, allowed).target.name == expected


def test_android_is_linux_in_c_but_not_in_rust():
    android = platform_of(targets.named("android-arm64"))
    assert android in platforms_of("__linux__")
    assert android not in platforms_of("target_os=linux")
    assert platform_of(targets.named("ios-arm64")) not in platforms_of("target_os=macos")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("android-aarch64", "android-arm64"),
        ("win-arm64", "windows-arm64"),
        ("linux-arm64", "linux-aarch64"),
        ("osx-x64", "macos-x86_64"),
    ],
)
def test_another_spelling_of_a_target_gets_a_hint(typed, meant):
    with pytest.raises(CannotCheck, match=f"did you mean {meant}"):
        targets.named(typed)
