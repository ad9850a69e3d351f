"""Execution providers' libraries, and what a built file needs of the system."""

import re

from ortgate.libraries.formats.model import Binary, Region
from ortgate.libraries.shipped import Provider
from ortgate.libraries.versions import (
    OLDEST_CLEAR_MINOR,
    minor_of,
    newest_symbol_version,
    stated_release,
    the_only,
    version_strings,
)

_PROVIDER_NAME = re.compile(r"(?i)(?:lib)?onnxruntime_providers_([a-z0-9_]+)")
_IN_NAMES = {
    "CUDA": re.compile(r"(?i)(?:lib)?(?:cudart|cublas|cublasLt)(?:\.so\.|64_)(\d\d)"),
    "cuDNN": re.compile(r"(?i)(?:lib)?cudnn(?:\.so\.|64_)(\d+)"),
    "TensorRT": re.compile(r"(?i)(?:lib)?nvinfer(?:\.so\.|_)(\d+)"),
}
_IN_SYMBOL_VERSIONS = {"glibc": "GLIBC", "libstdc++": "GLIBCXX"}
_VC_RUNTIME = re.compile(r"(?i)(?:vcruntime|msvcp)140")


def provider_in(name: str, binary: Binary, content: Region) -> Provider | None:
    """ONNX Runtime loads a bridged provider by its file's name. A plugin may have any name."""
    named = _PROVIDER_NAME.match(name)
    label = named[1].lower() if named else name
    if "CreateEpFactories" in binary.exports and not (named and "GetProvider" in binary.exports):
        return Provider(label, "plugin")
    if not named or binary.kind != "library":
        return None
    return Provider(label, "bridge" if label == "shared" else "bridged", _version(binary, content))


def _version(binary: Binary, content: Region) -> str | None:
    """A DLL states its release. Elsewhere only some providers, such as CUDA's, hold the string."""
    if stated := stated_release(binary) if binary.format == "PE" else None:
        return stated
    return the_only(
        {text for text, _ in version_strings(content) if minor_of(text) >= OLDEST_CLEAR_MINOR}
    )


def system_needs(binary: Binary) -> dict[str, str]:
    """The versions of CUDA, cuDNN, TensorRT, glibc, libstdc++ and VC++ that it is linked to."""
    needs = {}
    for label, pattern in _IN_NAMES.items():
        for match in filter(None, map(pattern.match, (*binary.needed, *binary.delay_loaded))):
            needs[label] = match[1]
    versions = [version for wanted in binary.needed_versions.values() for version in wanted]
    for label, prefix in _IN_SYMBOL_VERSIONS.items():
        if newest := newest_symbol_version(versions, prefix):
            needs[label] = newest
    if binary.linker_version and any(map(_VC_RUNTIME.match, binary.needed)):
        needs["VC++"] = binary.linker_version
    return needs
