"""A library file stands for its release. It is read, and never loaded."""

import os
from collections.abc import Collection

from ortgate.abi.index import version_order
from ortgate.errors import CannotCheck
from ortgate.files import opened


def is_library(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    from ortgate.libraries.binaries import MAX_BINARY_BYTES, is_built

    with opened(path, MAX_BINARY_BYTES) as file:
        return is_built(file.read(32))


def version_of_library(path: str) -> str:
    from ortgate.libraries.versions import version_of_file

    if (version := version_of_file(path)) is None:
        raise CannotCheck(
            f"cannot tell a release of ONNX Runtime from {path}: it is another library, is "
            "damaged, or does not state its version; give the release by number, such as 1.24.4"
        )
    return version


def release_of_library(path: str, recorded: Collection[str]) -> str:
    if (version := version_of_library(path)) in recorded:
        return version
    patches = [name for name in recorded if version_order(name)[:2] == version_order(version)[:2]]
    nearest = f"give {patches[-1]}, which has the same API version, or " if patches else ""
    raise CannotCheck(
        f"{path} is release {version}, which is not recorded; {nearest}run "
        f"`ortgate headers fetch {version} --into DIR` and give that folder as a header"
    )
