"""The lines that run this very ortgate in CI, from the record that its installer left (PEP 610)."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from ortgate import __version__
from ortgate.git import ask_git

_SCP_ADDRESS = re.compile(r"(?:[^@/]+@)?(?P<host>[\w.-]{2,}):(?P<path>[^/\\].*)")
"""git's short form, as in `git@github.com:name/ortgate.git`."""
_ON_GITHUB = re.compile(r"https://github\.com/([\w.-]+/[\w.-]+?)(?:\.git)?/?")


class Origin(NamedTuple):
    address: str
    """A URL, a local path, or empty for a package index."""
    commit: str = ""


def installed_from() -> Origin:
    record = {}
    with suppress(metadata.PackageNotFoundError):
        record = json.loads(metadata.distribution("ortgate").read_text("direct_url.json") or "{}")
    url, commit = record.get("url", ""), record.get("vcs_info", {}).get("commit_id", "")
    if not url.startswith("file:"):
        return Origin(url and _public(url), commit)
    path = url2pathname(urlsplit(url).path)
    if os.path.exists(os.path.join(path, ".git")):
        remote = _public(_git_says(path, "remote", "get-url", "origin"))
        if "://" in remote and (commit := commit or _git_says(path, "rev-parse", "HEAD")):
            return Origin(remote, commit)
    return Origin(path)


def _git_says(folder: str, *arguments: str) -> str:
    return os.fsdecode(ask_git(folder, *arguments) or b"").strip()


def _public(address: str) -> str:
    """As CI reaches it: over HTTPS in place of SSH, and with no password or token."""
    if "://" not in address and (short := _SCP_ADDRESS.fullmatch(address)):
        return f"https://{short['host']}/{short['path']}"
    parts = urlsplit(address)
    if parts.scheme == "ssh":
        return f"https://{parts.hostname}{parts.path}"
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()


def ci_lines(origin: Origin) -> Iterator[str]:
    requirement = origin.address or f"ortgate=={__version__}"
    if origin.commit:
        requirement = f"git+{origin.address}@{origin.commit}"
    commands = [f"pipx install {shlex.quote(requirement)}", "ortgate verify"]
    if origin.commit and (repository := _ON_GITHUB.fullmatch(origin.address)):
        yield from ["Add this step to a GitHub workflow, after the checkout:", ""]
        yield from [f"  - uses: {repository[1]}@{origin.commit}", "", "In other CI, run:"]
    else:
        yield "In CI, run:"
    yield from ["", *(f"  {command}" for command in commands)]
    if origin.address and "://" not in origin.address:
        yield from ["", "This ortgate was installed from that path, so CI needs a copy of it."]
