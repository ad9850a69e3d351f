"""Faults that a file has on its own, or by where it lies."""

from collections.abc import Iterator, Sequence

from ortgate.libraries.folder_platforms import android_abi, claimed_platform
from ortgate.libraries.platform_offers import BUNDLE_KEYS, Platforms
from ortgate.libraries.shipped import Shipped, Unusable
from ortgate.place import Place
from ortgate.report.model import Finding, Severity
from ortgate.report.rules import audit as rules

_LARGE_PAGE, _SMALL_PAGE = 16384, 4096
IN_THE_ZIP = "zip"
_HAS_LARGE_PAGES = ("aarch64", "x86_64")


def check_unusable(file: Unusable, is_needed: bool) -> Finding:
    """`is_needed` says that a file which holds or links ONNX Runtime asks for this one."""
    name, place = file.spot.name, Place(file.spot.path)
    is_related = is_needed or file.holds_runtime or "onnxruntime" in name.lower()
    if is_related and file.is_broken:
        message = f"{name} {file.problem}"
        return rules.NOT_A_LIBRARY.finding(name, message, place, value=file.kind, help=file.remedy)
    message = f"{name} {file.problem}, so a copy of ONNX Runtime in it would go unseen"
    return rules.FILE_NOT_READ.finding(name, message, place, help=file.remedy, cause=file.problem)


def check_platform(slices: Sequence[Shipped]) -> Finding | None:
    """Compare a file, with all its slices, with what its folder or its package promises."""
    file = slices[0]
    claim = claimed_platform(file.spot)
    if claim is None or file.binary.system in ("unknown", "wasm"):
        return None
    fitting = [part for part in slices if not claim.systems or part.binary.system in claim.systems]
    has_all = {part.binary.architecture for part in fitting} >= set(claim.architectures)
    if fitting and has_all:
        return None
    built_for = ", ".join(part.target for part in slices)
    return rules.WRONG_PLATFORM.finding(
        file.name,
        f"{file.name} is built for {built_for}, but lies in {claim.source}",
        Place(file.path),
        value=built_for,
        actual=built_for,
        help="put the build for that platform there",
    )


def check_stack(file: Shipped) -> Iterator[Finding]:
    if not file.binary.wants_executable_stack:
        return
    is_elf = file.binary.format == "ELF"
    # The kernel grants a program's request. It is a library's that the loader refuses.
    is_refused = is_elf and file.binary.kind == "library"
    yield rules.EXECUTABLE_STACK.finding(
        file.name,
        f"{file.name} demands an executable stack",
        Place(file.path),
        severity="error" if is_refused else "warning",
        value=file.target,
        notes=["glibc 2.41 and later, and SELinux, refuse to load it"] if is_refused else [],
        help=None if is_elf else "link it without -allow_stack_execute",
    )


def check_signature(file: Shipped) -> Iterator[Finding]:
    if file.is_changed_since_signing:
        message = f"{file.name} was changed after it was signed"
        yield rules.SIGNATURE_BROKEN.finding(file.name, message, Place(file.path))


def check_bundle(file: Shipped, platforms: Platforms) -> Iterator[Finding]:
    """The App Store refuses an iOS app with a framework that states no minimum version."""
    for bundle, system, version in platforms.bundles_of(file):
        if file.is_loadable and file.binary.system == "ios" and not version:
            yield rules.SYSTEM_TOO_OLD.finding(
                f"iOS {file.binary.minimum_system}",
                f"the Info.plist of {bundle} states no {BUNDLE_KEYS[system]}",
                Place(file.path),
                severity="error" if ".app/" in file.spot.location else "warning",
                value=bundle,
                help=f"set it to {file.binary.minimum_system}, which {file.name} is built for",
            )


def check_page_alignment(file: Shipped, severity: Severity = "error") -> Iterator[Finding]:
    """Android's 64-bit ABIs may have pages of 16 KB, and a stored library is mapped in place."""
    binary, place = file.binary, Place(file.path)
    if binary.system != "android" or not file.is_loadable:
        return
    page = _LARGE_PAGE if binary.architecture in _HAS_LARGE_PAGES else _SMALL_PAGE
    flags = f"-Wl,-z,max-page-size={page},-z,common-page-size={page}"
    relro_end, writable = binary.relro_gap or (0, 0)
    if binary.page_size is not None and binary.page_size < page:
        yield rules.PAGE_ALIGNMENT.finding(
            file.name,
            f"the segments of {file.name} are aligned to {binary.page_size} bytes, but "
            f"{file.target} needs {page}",
            place,
            severity=severity,
            pinned=binary.page_size,
            actual=page,
            help=f"use a newer build, or link it with `{flags}`",
            cause="segments",
        )
    # The linker rounds the end up to a page, and makes all before that read-only.
    elif writable < relro_end + -relro_end % page:
        yield rules.PAGE_ALIGNMENT.finding(
            file.name,
            f"the RELRO of {file.name} ends at {relro_end:#x}, in a page of {page} bytes that "
            "also holds writable data",
            place,
            severity=severity,
            value="RELRO",
            help=f"use a newer build, or link it with `{flags}`",
            cause="RELRO",
        )
    # The place in an AAR or an AAB does not count: the APK is made from them afterwards.
    is_in_place = file.spot.package_suffix == ".apk" and android_abi(file.spot)
    if is_in_place and file.stored_at is not None and file.stored_at % page:
        yield rules.PAGE_ALIGNMENT.finding(
            file.name,
            f"{file.name} is stored at byte {file.stored_at} of the APK, which is no multiple "
            f"of {page}",
            place,
            severity=severity,
            value=IN_THE_ZIP,
            help="build with Android Gradle Plugin 8.5.1 or later, or run `zipalign -P 16 4`",
            cause=IN_THE_ZIP,
        )
