"""Downloading upstream's headers from a release tag."""

import os
import re
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import urlopen

from ortgate.abi import cache, specs
from ortgate.abi.header_files import MAX_INCLUDED_FILES
from ortgate.abi.index import Index, version_numbers
from ortgate.abi.record import MAIN_HEADER, TRAINING_HEADER
from ortgate.errors import CannotCheck
from ortgate.files import MAX_TEXT_BYTES, refuse_oversize, write_together
from ortgate.progress import working

TIMEOUT_SECONDS = 30

_SESSION_FOLDER = "include/onnxruntime/core/session"
_TRAINING_FOLDER = "orttraining/orttraining/training_api/include"
_FIRST_USABLE_TRAINING_HEADER = (1, 15)
_SIBLING = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*"([\w-]+\.(?:h|inc))"', re.MULTILINE)


def fetch_release(spec: str, folder: str, base_url: str, index: Index) -> dict[str, bool]:
    """Vendor a release's headers, all or none. Return each path, and if its hash was pinned."""
    if not base_url.startswith(("https://", "http://")):
        raise CannotCheck(f"the base URL must start with https:// or http://, not {base_url}")
    release = _tag_version(spec, index)
    pinned = index.releases[release].files if release in index.releases else {}
    wanted = [MAIN_HEADER, *pinned]
    if (version_numbers(release) or ()) >= _FIRST_USABLE_TRAINING_HEADER:
        wanted.append(TRAINING_HEADER)
    files: dict[str, bytes] = {}
    for name in wanted:
        if name in files:
            continue
        parent = _TRAINING_FOLDER if name == TRAINING_HEADER else _SESSION_FOLDER
        url = f"{base_url.rstrip('/')}/v{release}/{parent}/{name}"
        if len(files) == MAX_INCLUDED_FILES:
            raise CannotCheck(f"v{release} has over {len(files)} headers; check the base URL")
        with working(f"Downloading {name}"):
            data = _download(url)
        if data is None and name == TRAINING_HEADER and name not in pinned:
            continue
        if data is None:
            raise CannotCheck(f"{url} does not exist; check that v{release} is an upstream tag")
        if name in pinned and cache.digest(data) != pinned[name]:
            raise CannotCheck(
                f"{url} does not have the pinned SHA-256 {pinned[name]}, so nothing was written; "
                "check the base URL and any proxy"
            )
        if name == MAIN_HEADER and b"ORT_API_VERSION" not in data:
            raise CannotCheck(f"{url} is not an ORT header; check the base URL and any proxy")
        files[name] = data
        wanted += [sibling.decode() for sibling in _SIBLING.findall(data)]
    write_together({os.path.join(folder, name): data for name, data in files.items()})
    return {os.path.join(folder, name): name in pinned for name in files}


def _tag_version(spec: str, index: Index) -> str:
    numbers = version_numbers(spec)
    if numbers and len(numbers) == 3:
        return ".".join(map(str, numbers))
    if numbers and not any(entry.api_version == numbers[1] for entry in index.releases.values()):
        return f"{numbers[0]}.{numbers[1]}.0"
    return specs.one_release(spec, index.releases)


def _download(url: str) -> bytes | None:
    try:
        with urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            data: bytes = response.read(MAX_TEXT_BYTES + 1)
            refuse_oversize(url, len(data))
            if response.length:
                raise CannotCheck(f"the download of {url} broke off; try again")
    except (OSError, HTTPException, ValueError) as error:
        if isinstance(error, HTTPError) and error.code == 404:
            return None
        raise CannotCheck(f"cannot download {url}: {error}; check the network") from error
    return data
