"""Whether each execution provider lies with the bridge and the release that it was built for."""

from collections.abc import Iterator, Sequence

from ortgate.libraries.loading import Loader
from ortgate.libraries.shipped import Shipped, Unusable
from ortgate.libraries.versions import agree
from ortgate.place import Place
from ortgate.report.model import Finding
from ortgate.report.rules import audit as rules

BRIDGE_NAMES = {
    "PE": "onnxruntime_providers_shared.dll",
    "Mach-O": "libonnxruntime_providers_shared.dylib",
    "ELF": "libonnxruntime_providers_shared.so",
}


def runtimes_for(provider: Shipped, files: Sequence[Shipped]) -> list[Shipped]:
    """ONNX Runtime loads providers from its own folder, so those beside it come first."""
    loadable = (file for file in files if file.runtime and file.is_loadable)
    copies = [copy for copy in loadable if copy.target == provider.target]
    return [copy for copy in copies if copy.spot.folder == provider.spot.folder] or copies


def check_provider(file: Shipped, files: Sequence[Shipped], loader: Loader) -> Iterator[Finding]:
    """A plugin has a versioned interface of its own, and needs no bridge."""
    if file.provider is None or file.provider.kind == "plugin":
        return
    runtimes = runtimes_for(file, files)
    version, theirs = file.provider.version, [copy.version for copy in runtimes if copy.version]
    if version and theirs and not any(agree(version, release) for release in theirs):
        yield rules.PROVIDER_MISMATCH.finding(
            file.name,
            f"{file.name} is from release {version}, but ONNX Runtime is {theirs[0]}",
            Place(file.path),
            pinned=version,
            actual=theirs[0],
            notes=[f"the library is {runtimes[0].path}"],
        )
    name = BRIDGE_NAMES[file.binary.format]
    beside = loader.at(f"{file.spot.folder}/{name}", file)
    if file.provider.kind == "bridge" or any(
        isinstance(bridge, Unusable) or bridge.target == file.target for bridge in beside
    ):
        return
    elsewhere = [other for other in files if other.name == name and other.target == file.target]
    yield rules.MISSING_DEPENDENCY.finding(
        name,
        f"the {file.provider.name} provider needs {name}, which is not beside it",
        Place(file.path),
        # A build may yet bring the folders of several packages together.
        severity="error" if runtimes and not elsewhere else "warning",
        value=file.target,
        notes=[f"there is one at {bridge.path}" for bridge in elsewhere],
        help="ship it from the same release, in the folder of ONNX Runtime and the provider",
    )
