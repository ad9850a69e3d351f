"""`ortgate generate`: from an API version and its releases to a file of constants."""

from collections.abc import Sequence

from ortgate.abi import specs, targets
from ortgate.abi.catalog import load_releases
from ortgate.abi.compiler import toolchain
from ortgate.abi.history import History
from ortgate.abi.index import read_index
from ortgate.abi.model import Release
from ortgate.config import load_config
from ortgate.errors import CannotCheck
from ortgate.generate.choose import Chooser
from ortgate.generate.languages import source_text


def generate(
    language: str,
    names: Sequence[str] = (),
    *,
    api_version: int | None = None,
    releases: Sequence[str] = (),
    headers: Sequence[str] = (),
    module: str = "",
) -> str:
    """The version, the releases and the headers each default to the config's."""
    config, index, tools = load_config(), read_index(), toolchain(targets.host())
    recorded = {release.name: release for release in load_releases(index, tools)}
    asked = {
        spec: [recorded[name] for name in specs.releases(spec, index.releases)]
        for spec in releases or config.releases
    }
    for path in headers or config.headers:
        from ortgate.abi.headers import load_headers

        asked[path] = load_headers(path, index, tools)
    named = {release.name: release for found in asked.values() for release in found}
    history = History(list((recorded | named).values()), index.last_slots)
    oldest_named = min((release.api_version for release in named.values()), default=None)
    version = api_version or config.api_version or oldest_named or history.releases[-1].api_version
    _require_serving(asked or {"every record": history.releases}, version)
    serving = [
        release
        for release in history.releases
        if release.name in (named or recorded) and release.api_version >= version
    ]
    return source_text(Chooser(history, serving, version).sheet(names), language, module)


def _require_serving(asked: dict[str, list[Release]], version: int) -> None:
    for label, found in asked.items():
        if (newest := max(release.api_version for release in found)) < version:
            raise CannotCheck(
                f"{label} is too old for API {version}; use --api-version {newest}, or give a "
                "newer --release, or a --header from `ortgate headers fetch`"
            )
