"""What a built file or a model needs, and what a copy of ONNX Runtime offers."""

import re
from collections.abc import Collection, Iterator

from ortgate.checks.audit.gaps import Need, find_gaps
from ortgate.libraries.loading import Loader
from ortgate.libraries.platform_offers import APPLE_SYSTEMS, Offer, Platforms
from ortgate.libraries.providers import system_needs
from ortgate.libraries.shipped import Shipped
from ortgate.libraries.versions import api_version_of, minor_of, numbers_of, symbol_release
from ortgate.place import Place
from ortgate.report.model import Finding

_CPP_RUNTIME = re.compile(r"(?i)msvcp140(-[0-9a-f]+)?\.dll")
_CONSTEXPR_MUTEX = [14, 40]
"""Code from this toolset on crashes in the std::mutex of any earlier runtime."""


def offer_of(copy: Shipped, source: str | None = None) -> Offer:
    values: dict[str, str | frozenset[str]] = {}
    if copy.is_shared_runtime:
        values["export"] = copy.binary.exports
        values["symbol version"] = frozenset(copy.binary.defined_versions)
    if copy.version:
        values["API"] = str(api_version_of(copy.version))
    return Offer(source or f"release {copy.version}", values)


def api_needs(versions: Collection[int | None], remark: str) -> Iterator[Need]:
    """Of several versions, only the lowest is sure to be needed. None is one that is not known."""
    known = sorted(filter(None, versions))
    for version in dict.fromkeys(known):
        is_certain = version == known[0] and None not in versions
        yield (
            Need("API", str(version))
            if is_certain
            else Need("API", str(version), "warning", remark)
        )


def gaps_with_copy(consumer: Shipped, name: str, copy: Shipped, loader: Loader) -> list[Finding]:
    """What stops a consumer that asked for `name` and got `copy`, in the loader's order."""
    notes = (f"it gets {copy.path}",)
    offers = [offer_of(copy, "the library")._replace(notes=notes)]
    process = loader.c_library_of(consumer)
    if process and copy.c_library:
        offer = Offer(f"the process of {consumer.name}", {"C library": frozenset([process])}, notes)
        need = Need("C library", copy.c_library)
        if gaps := list(find_gaps(copy.name, Place(consumer.path), [need], [offer])):
            return gaps
    needs = _needs_of_copy(consumer, name, loader)
    return list(find_gaps(consumer.name, Place(consumer.path), needs, offers))


def _needs_of_copy(consumer: Shipped, name: str, loader: Loader) -> Iterator[Need]:
    binary = consumer.binary
    versions = binary.needed_versions.get(name, ())
    # musl does not look at symbol versions.
    if loader.c_library_of(consumer) != "musl":
        yield from (Need("symbol version", version) for version in versions)
    # ELF and Mach-O imports are listed under no library, and any other file may define them.
    if unbound := binary.imports.get("", ()):
        others = [*loader.dependencies_of(consumer), *loader.loaders_of(consumer)]
        defined = {symbol for file in others if not file.runtime for symbol in file.binary.exports}
        yield from (Need("export", symbol) for symbol in unbound if symbol not in defined)
    yield from (Need("export", symbol) for symbol in binary.imports.get(name, ()))
    yield from api_needs(
        consumer.api_versions, "it also requests another, and may fall back to that"
    )
    linked = binary.linked_versions.get(name) or symbol_release(versions) or ""
    if not any(consumer.api_versions) and linked.startswith("1."):
        remark = f"that is the header's version in {linked}, which it was linked against"
        yield Need("API", str(minor_of(linked)), "warning", remark)


def gaps_with_platform(file: Shipped, platforms: Platforms, loader: Loader) -> Iterator[Finding]:
    offers = list(platforms.offers_to(file))
    needs = _needs_of_platform(file, loader) if offers else ()
    yield from find_gaps(file.name, Place(file.path), needs, offers)
    yield from _gaps_with_cpp_runtime(file, loader)


def _needs_of_platform(file: Shipped, loader: Loader) -> Iterator[Need]:
    binary, versions = file.binary, system_needs(file.binary)
    if file.is_loadable and binary.system != "wasm":
        yield Need("platform", file.target)
    if file.c_library:
        yield Need("C library", file.c_library)
    if "glibc" in versions:
        yield Need("glibc", versions["glibc"])
    is_the_systems = "libstdc++.so.6" in binary.needed
    if (
        "libstdc++" in versions
        and is_the_systems
        and not loader.look_up(file, "libstdc++.so.6").found
    ):
        yield Need("libstdc++", versions["libstdc++"])
    if binary.minimum_system and binary.system in APPLE_SYSTEMS:
        yield Need(APPLE_SYSTEMS[binary.system], binary.minimum_system)


def _gaps_with_cpp_runtime(file: Shipped, loader: Loader) -> Iterator[Finding]:
    """Microsoft supports no runtime that is older than the toolset, though many such pairs work."""
    needed = file.binary.linker_version
    for name in filter(_CPP_RUNTIME.fullmatch, file.binary.needed):
        found = loader.look_up(file, name).found
        if not (needed and isinstance(found, Shipped)):
            continue
        if stated := re.match(r"14\.\d+", found.binary.stated_version or ""):
            crashes = numbers_of(stated[0]) < _CONSTEXPR_MUTEX <= numbers_of(needed)
            need = Need("VC++", needed, "error" if crashes else "warning")
            offer = Offer(f"the shipped {name}", {"VC++": stated[0]}, (f"it gets {found.path}",))
            yield from find_gaps(file.name, Place(file.path), [need], [offer])
