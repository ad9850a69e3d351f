"""What an application ships, as plain facts. `inventory.py` gathers them from files."""

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from ortgate.libraries.formats.model import Binary
from ortgate.libraries.versions import Runtime

INSIDE = "!/"
"""Stands between an archive's path and a member's name."""

# auditwheel and delvewheel add a hash to the name of a library that they bundle.
_RUNTIME_NAME = re.compile(
    r"(lib)?onnxruntime(-[0-9a-f]{8,})?(\.\d+)*\.(so(\.\d+)*|dll|dylib|a)|onnxruntime",
    re.IGNORECASE,
)
_MUSL_NAMES = ("libc.musl-", "ld-musl-")


class Spot(NamedTuple):
    """Where a file lies."""

    path: str
    """As the user would name it: `app.apk!/lib/x86/libonnxruntime.so`."""
    location: str
    """The same from the root of the file system, with no links in it and with forward slashes."""
    root: str
    """The location of the folder that was given, or of the innermost archive with its `!`."""

    @property
    def name(self) -> str:
        return posixpath.basename(self.location)

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.location)

    @property
    def below_root(self) -> str:
        return self.location.removeprefix(self.root).lstrip("/")

    @property
    def package_suffix(self) -> str:
        """Such as `.aar`, of the innermost archive. It is empty for a file in a folder."""
        is_archive = self.root.endswith("!")
        return posixpath.splitext(self.root[:-1])[1].lower() if is_archive else ""


class Provider(NamedTuple):
    name: str
    """cuda, tensorrt and so on."""
    kind: Literal["bridged", "plugin", "bridge"]
    """A bridged one reaches the runtime through the bridge, `onnxruntime_providers_shared`."""
    version: str | None = None

    @property
    def hides_its_release(self) -> bool:
        return self.kind == "bridged" and not self.version


class Shipped(NamedTuple):
    """A built file, or one slice of a fat one."""

    spot: Spot
    binary: Binary
    runtime: Runtime | None = None
    provider: Provider | None = None
    is_jni: bool = False
    checksum: int | None = None
    """Of a file that holds ONNX Runtime."""
    stored_at: int | None = None
    """Where it starts in a zip that does not compress it."""
    api_versions: frozenset[int | None] = frozenset()
    """What its code passes to GetApi. None stands for a number that could not be read."""
    is_changed_since_signing: bool = False
    has_load_hook: bool = False
    """It names a delay-loaded DLL once more in UTF-16, as a hook that loads it by path does."""

    @property
    def c_library(self) -> str | None:
        """glibc or musl, if it links one of them."""
        names = (*self.binary.needed, posixpath.basename(self.binary.interpreter))
        if "libc.so.6" in names:
            return "glibc"
        is_musl = any(name == "libc.so" or name.startswith(_MUSL_NAMES) for name in names)
        return "musl" if is_musl and self.binary.system == "linux" else None

    @property
    def calls_entry_point(self) -> bool:
        return self.binary.imports_entry_point or bool(self.binary.entry_slots)

    @property
    def is_for_musl(self) -> bool:
        return self.c_library == "musl"

    @property
    def path(self) -> str:
        return self.spot.path

    @property
    def name(self) -> str:
        return self.spot.name

    @property
    def key(self) -> tuple[str, int, int | None]:
        return self.spot.location, self.binary.start, self.checksum

    @property
    def target(self) -> str:
        return target_of(self.binary.system, self.binary.architecture)

    @property
    def version(self) -> str | None:
        return self.runtime.version if self.runtime else None

    @property
    def is_shared_runtime(self) -> bool:
        return bool(self.runtime and self.runtime.is_exported and self.binary.kind == "library")

    @property
    def is_loadable(self) -> bool:
        return self.binary.kind in ("library", "program")


class Unusable(NamedTuple):
    """A file that stands where a library or an archive should, and could not be read as one."""

    spot: Spot
    kind: str
    """A stable word for the problem, such as "lfs-pointer"."""
    problem: str
    """Such as "is a Git LFS pointer"."""
    remedy: str
    holds_runtime: bool = False
    """Enough of it is there to tell that it was ONNX Runtime."""
    is_broken: bool = True
    """If not, it may be sound, and only ortgate cannot read it."""

    @property
    def path(self) -> str:
        return self.spot.path


class Model(NamedTuple):
    spot: Spot
    ir_version: int
    opsets: Mapping[str, int]


class Application(NamedTuple):
    files: Sequence[Shipped]
    links: Mapping[str, str] = {}
    """What each symbolic link says, by its location."""
    unusable: Sequence[Unusable] = ()
    file_count: int = 0
    """All that were looked at, built or not."""
    models: Sequence[Model] = ()
    plists: Mapping[str, Mapping[str, str]] = {}
    """The versions that each Info.plist states, by its location and their keys."""
    unread_versions: Sequence[Spot] = ()
    """Models in ORT's own format, and models and Info.plist files that are damaged."""


def grouped(
    files: Iterable[Shipped], key: Callable[[Shipped], str | None]
) -> dict[str, list[Shipped]]:
    groups: dict[str, list[Shipped]] = {}
    for file in files:
        groups.setdefault(str(key(file)), []).append(file)
    return groups


def is_runtime_name(name: str) -> bool:
    return _RUNTIME_NAME.fullmatch(posixpath.basename(name)) is not None


def target_of(system: str, architecture: str) -> str:
    """Spell a machine as `--target` does."""
    if system == "wasm":
        return architecture
    is_called_arm64 = architecture == "aarch64" and system != "linux"
    return f"{system}-{'arm64' if is_called_arm64 else architecture}"
