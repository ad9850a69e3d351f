"""Going through folders and packages once, and keeping the facts of each built file."""

import gc
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import IO

from zlib_ng import zlib_ng

from ortgate.errors import CannotCheck
from ortgate.files import MAX_TEXT_BYTES, is_within, opened
from ortgate.libraries import archives
from ortgate.libraries.binaries import NotABinary, is_built, read_built
from ortgate.libraries.folder_platforms import claimed_platform
from ortgate.libraries.formats.model import (
    BY_ORDINAL,
    ENTRY_POINT,
    LFS_POINTER,
    Binary,
    Region,
    whole,
)
from ortgate.libraries.formats.signature import is_changed_since_signing
from ortgate.libraries.providers import provider_in
from ortgate.libraries.shipped import (
    INSIDE,
    Application,
    Model,
    Shipped,
    Spot,
    Unusable,
    is_runtime_name,
)
from ortgate.libraries.versions import runtime_in
from ortgate.progress import working

_LIBRARY_NAME = re.compile(r"(?i)\.(so(\.\d+)*|dll|dylib|jnilib|node|pyd)$|^onnxruntime$")
_ZIP_NAME = re.compile(r"(?i)\.(zip|whl|jar|war|nupkg|aar|apk|aab|apks|ipa|conda|msix|vsix)$")
_PACKAGE_NAME = re.compile(rf"{_ZIP_NAME.pattern}|\.(a|lib|wasm|tgz|tar(\.\w+)?|deb|asar)$")
_UNREAD_CONTAINERS = re.compile(r"(?i)\.(7z|rar|rpm|cab|msi|dmg|pkg|iso|snap|appimage)$")
_VERSION = re.compile(r"\d{1,9}(\.\d{1,9})*")
_FETCH_AGAIN = "build or fetch it again"


def take_inventory(paths: Sequence[str], is_quick: bool = False) -> tuple[Application, list[str]]:
    """Return what the paths hold, and the files on disk that were read for it.

    A quick one opens no archive, looks for no static copy and takes no checksum.
    """
    inventory = _Inventory(is_quick)
    for path in paths:
        inventory.add_path(path)
    found = Application(
        inventory.files,
        inventory.links,
        inventory.unusable,
        inventory.count,
        inventory.models,
        inventory.plists,
        inventory.unread_versions,
    )
    return found, inventory.inputs


def location_of(path: str) -> str:
    """Links among the folders are followed, but the last name is kept."""
    folder, name = os.path.split(os.path.abspath(path))
    return os.path.join(os.path.realpath(folder), name).replace(os.sep, "/")


class _Inventory:
    def __init__(self, is_quick: bool) -> None:
        self._is_quick = is_quick
        self.files: list[Shipped] = []
        self.links: dict[str, str] = {}
        self.unusable: list[Unusable] = []
        self.models: list[Model] = []
        self.plists: dict[str, dict[str, str]] = {}
        self.unread_versions: list[Spot] = []
        self.inputs: list[str] = []
        self.count = 0
        self._seen: set[str] = set()

    def add_path(self, path: str) -> None:
        try:
            os.stat(path)
        except OSError as error:
            raise CannotCheck(f"cannot read {path}: {error.strerror}; check the path") from error
        is_folder = os.path.isdir(path)
        root = os.path.realpath(path if is_folder else os.path.dirname(path) or os.curdir)
        root = root.replace(os.sep, "/")
        # What a link leads to comes last, so that a file goes by its own name if it has one here.
        pending = [path]
        for top in pending:
            if not os.path.isdir(top):
                self._add_link(top)
                self._add_file(top, root, is_given=top == path)
                continue
            for found in self._walk(top, root):
                if not self._add_link(found):
                    self._add_file(found, root, is_given=False)
                elif not os.path.exists(found):
                    self._add_dangling(Spot(found, location_of(found), root))
                elif not is_within(os.path.normpath(root), os.path.realpath(found)):
                    pending.append(found)

    def _walk(self, top: str, root: str) -> Iterator[str]:
        """Yield files, and links of every kind."""

        def refused(error: OSError) -> None:
            spot = Spot(error.filename, location_of(error.filename), root)
            self._add_unread(spot, "cannot be listed", "check its permissions")

        for parent, folders, names in os.walk(top, onerror=refused):
            if not self._is_new(os.path.realpath(parent)):
                folders.clear()
                continue
            folders[:] = sorted(name for name in folders if name != ".git")
            yield from (os.path.join(parent, name) for name in sorted(names))
            yield from filter(os.path.islink, (os.path.join(parent, name) for name in folders))

    def _is_new(self, location: str) -> bool:
        is_new = location not in self._seen
        self._seen.add(location)
        return is_new

    def _add_link(self, path: str) -> bool:
        if is_link := os.path.islink(path):
            self.links[location_of(path)] = os.path.realpath(path).replace(os.sep, "/")
        return is_link

    def _add_unread(self, spot: Spot, problem: str, remedy: str) -> None:
        self.unusable.append(Unusable(spot, "unread", problem, remedy, is_broken=False))

    def _add_dangling(self, spot: Spot) -> None:
        if _is_named_as_runtime(spot.name):
            del self.links[spot.location]
            problem = "is a link that leads nowhere"
            self.unusable.append(
                Unusable(spot, "dangling-link", problem, "ship the file that it names")
            )

    def _add_file(self, path: str, root: str, is_given: bool) -> None:
        spot = Spot(path, os.path.realpath(path).replace(os.sep, "/"), root)
        if not (is_given or os.path.isfile(path)) or not self._is_new(spot.location):
            return
        with working(f"Reading {os.path.basename(path)}"):
            try:
                with opened(path) as file:
                    start = file.read(archives.START_BYTES)
                    is_archive = self._add_content(spot, start, lambda: nullcontext(file))
            except CannotCheck:
                if is_given:
                    raise
                self._add_unread(spot, "cannot be read", "check its permissions")
                return
            # A report of an earlier run may lie in the folder, and may be replaced.
            if is_given or is_archive or is_built(start) or _states_versions(spot):
                self.inputs.append(path)
            if is_archive and not self._is_quick:
                self._add_archive(spot, archives.entries(path), is_given)

    def _add_archive(self, spot: Spot, entries: Iterator[archives.Entry], is_given: bool) -> None:
        links = []
        names = set()
        try:
            for entry in entries:
                inner = Spot(entry.path, spot.location + INSIDE + entry.name, spot.location + "!")
                names.add(inner.name)
                if entry.link is not None:
                    self.links[inner.location] = entry.link
                    links.append(inner)
                elif self._add_content(inner, entry.start, entry.on_disk, entry.stored_at):
                    self._add_archive(inner, entry.entries(), is_given=False)
        except archives.DamagedArchive as error:
            if is_given:
                raise
            problem = f"is a damaged archive ({error.__cause__})"
            self.unusable.append(Unusable(spot, "damaged", problem, _FETCH_AGAIN))
            return
        for link in links:
            # One that leaves the folder may lead to the system's file, or to another package's.
            target = self.links.get(link.location, "/")
            if "/" not in target and target not in names:
                self._add_dangling(link)

    def _add_content(
        self,
        spot: Spot,
        start: bytes,
        on_disk: Callable[[], AbstractContextManager[IO[bytes]]],
        stored_at: int | None = None,
    ) -> bool:
        """Return whether it is an archive, which is left for the caller to read."""
        self.count += 1
        # macOS keeps the attributes of `a.dylib` in `._a.dylib`.
        if spot.name.startswith("._"):
            return False
        if _UNREAD_CONTAINERS.search(spot.name):
            problem = "is a kind of package that ortgate cannot open"
            self._add_unread(spot, problem, "unpack it, and give the folder")
        elif is_built(start):
            with on_disk() as file:
                self._add_built(spot, whole(file), stored_at)
            # The parsers leave cycles, and the command line turns the collector off.
            gc.collect(0)
        elif start.startswith(LFS_POINTER) and not _states_versions(spot):
            if _LIBRARY_NAME.search(spot.name) or _PACKAGE_NAME.search(spot.name):
                problem, remedy = "is a Git LFS pointer", "run `git lfs pull`"
                self.unusable.append(Unusable(spot, "lfs-pointer", problem, remedy))
        elif _states_versions(spot) and not self._is_quick:
            with on_disk() as file:
                self._add_versions(spot, file)
        # A script may come before a zip, as in a jar that starts itself.
        elif archives.is_archive(start) or _ZIP_NAME.search(spot.name):
            return True
        elif spot.name.endswith(".asar"):
            self._add_unread(spot, "is a damaged archive", _FETCH_AGAIN)
        elif _is_named_as_runtime(spot.name) and not _is_linker_script(start):
            problem = "is not an ELF, PE or Mach-O file" if start else "is empty"
            kind = "unknown-format" if start else "empty"
            self.unusable.append(Unusable(spot, kind, problem, _FETCH_AGAIN))
        return False

    def _add_versions(self, spot: Spot, file: IO[bytes]) -> None:
        from ortgate.libraries.model_files import read_versions

        is_plist = spot.name == "Info.plist"
        if is_plist and (versions := _versions_in_plist(file)) is not None:
            self.plists[spot.location] = versions
        elif not is_plist and (facts := read_versions(file)):
            self.models.append(Model(spot, facts.ir_version, facts.opsets))
        else:
            self.unread_versions.append(spot)

    def _add_built(self, spot: Spot, content: Region, stored_at: int | None) -> None:
        try:
            slices = read_built(spot.path, content)
        except NotABinary:
            slices = []
        if slices and not any(binary.is_truncated or binary.lacks_its_end for binary in slices):
            self.files += (
                _shipped(spot, binary, content, stored_at, self._is_quick) for binary in slices
            )
        # Any text may start with the two letters that mark a PE file.
        elif slices or content.peek(0, 2) != b"MZ" or _LIBRARY_NAME.search(spot.name):
            was_runtime = any(ENTRY_POINT.encode() in chunk for _, chunk in content.chunks(16))
            problem = "is truncated" if slices else "is damaged or truncated"
            kind = "truncated" if slices else "damaged"
            self.unusable.append(Unusable(spot, kind, problem, _FETCH_AGAIN, was_runtime))


def _states_versions(spot: Spot) -> bool:
    """A model, or the description of a bundle. Neither format has a mark of its own."""
    return spot.name == "Info.plist" or spot.name.lower().endswith((".onnx", ".ort"))


def _versions_in_plist(file: IO[bytes]) -> dict[str, str] | None:
    import plistlib
    from xml.parsers.expat import ExpatError

    try:
        entries = plistlib.loads(whole(file).peek(0, MAX_TEXT_BYTES)).items()
    except (ValueError, LookupError, ExpatError, AttributeError, RecursionError):
        return None
    return {
        key: text for key, text in entries if isinstance(text, str) and _VERSION.fullmatch(text)
    }


def _is_named_as_runtime(name: str) -> bool:
    """With no suffix, `onnxruntime` may as well be a script."""
    return "onnxruntime" in name and "." in name and _LIBRARY_NAME.search(name) is not None


def _is_linker_script(start: bytes) -> bool:
    return re.search(rb"\b(INPUT|GROUP) *\(", start) is not None


def _shipped(
    spot: Spot, binary: Binary, file: Region, stored_at: int | None, is_quick: bool
) -> Shipped:
    content = file.part(binary.start, binary.size)
    runtime = (
        None if is_quick and ENTRY_POINT not in binary.exports else runtime_in(binary, content)
    )
    checksum = None
    if runtime and not is_quick:
        checksum = 0
        for _, chunk in content.chunks():
            checksum = zlib_ng.crc32(chunk, checksum)
    provider = provider_in(spot.name, binary, content)
    is_related = bool(runtime or provider or binary.entry_slots)
    # Only macOS on Arm insists on the hashes. A build for iOS is signed again when it is packed.
    is_enforced = (binary.system, binary.architecture) == ("macos", "aarch64") and not is_quick
    # A large library has megabytes of names, and the checks need only ONNX Runtime's.
    exports = frozenset(name for name in binary.exports if name.startswith(("Ort", BY_ORDINAL)))
    return Shipped(
        spot,
        _with_system(spot, binary)._replace(exports=exports),
        runtime,
        provider,
        any(name.lstrip("_").startswith(("Java_", "JNI_OnLoad")) for name in binary.exports),
        checksum,
        stored_at,
        _api_versions(binary, content) if binary.entry_slots else frozenset(),
        is_related and is_enforced and is_changed_since_signing(binary, content),
        any(
            name.encode("utf-16-le", "replace") in chunk
            for name in filter(is_runtime_name, binary.delay_loaded)
            for _, chunk in content.chunks(2 * len(name))
        ),
    )


def _api_versions(binary: Binary, content: Region) -> frozenset[int | None]:
    from importlib.util import find_spec

    # It has no wheel for Windows on Arm. The summary then admits each consumer.
    if find_spec("capstone") is None:
        return frozenset()
    from ortgate.libraries.code.api_versions import requested_versions

    return requested_versions(binary, content)


def _with_system(spot: Spot, binary: Binary) -> Binary:
    """An ELF file that links no desktop's C library, such as a static one, may be for Android."""
    is_for_desktop = any(re.match(r"libc\.(so\.|musl)|ld-", name) for name in binary.needed)
    if binary.system == "linux" and not is_for_desktop:
        claim = claimed_platform(spot)
        if claim and claim.systems == ("android",):
            return binary._replace(system="android")
    return binary
