"""The keys of session, run and env options, and the providers' names. ORT ignores a wrong key."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import filterfalse
from typing import NamedTuple

from ortgate.abi.extras.store import shipped_facts

PROVIDER_NAMES = "provider"
KINDS_BY_FILE = {
    "onnxruntime_session_options_config_keys.h": "session",
    "onnxruntime_run_options_config_keys.h": "run",
    "onnxruntime_env_config_keys.h": "env",
    "constants.h": PROVIDER_NAMES,
}
_PROVIDER_SUFFIX = "executionprovider"
_MAX_TYPOS = 2


class Option(NamedTuple):
    key: str
    kind: str
    """session, run, env or provider."""
    constant: str
    """Upstream's name for the key."""
    having: list[str]
    lacking: list[str]
    """The releases that are known to lack it. Any other release is not recorded."""


class OptionFault(NamedTuple):
    option: Option
    """The one that is meant."""
    lacking: list[str]
    """Empty for a misspelt key."""


@cache
def options() -> Mapping[str, Option]:
    """Every key that a recorded release has."""
    facts = shipped_facts("options")
    having: dict[str, list[str]] = defaultdict(list)
    first_seen: dict[str, tuple[str, str]] = {}
    for release, files in facts.releases.items():
        for file, keys in files.items():
            for key in keys:
                having[key].append(release)
                if key not in first_seen:
                    first_seen[key] = file, keys[key]
    knowing = {
        file: [release for release in facts.releases if facts.knows(release, file)]
        for file in KINDS_BY_FILE
    }
    found = {}
    for key, (file, constant) in first_seen.items():
        has_it = set(having[key]).__contains__
        split = [*filter(has_it, knowing[file])], [*filterfalse(has_it, knowing[file])]
        found[key] = Option(key, KINDS_BY_FILE[file], constant, *split)
    return found


def option_fault(key: str, releases: Iterable[str]) -> OptionFault | None:
    """Judge a key for some releases. One that resembles none of upstream's is someone's own."""
    if option := options().get(key):
        lacking = [name for name in releases if name in option.lacking]
        # Which providers a library has depends on its build, not on its release.
        return OptionFault(option, lacking) if lacking and option.kind != PROVIDER_NAMES else None
    alike = _of_like_shape(len(key), "." in key)
    typos, nearest = min(((_typos(key, option), option) for option in alike), default=(0, None))
    return OptionFault(nearest, []) if nearest and typos <= _MAX_TYPOS else None


@cache
def _of_like_shape(length: int, has_dot: bool) -> list[Option]:
    """A name with no dot, such as ep_context_enable, is a provider's own kind of option."""
    dotted = (option for key, option in options().items() if ("." in key) == has_dot)
    return [option for option in dotted if abs(len(option.key) - length) <= _MAX_TYPOS]


def _typos(key: str, option: Option) -> int:
    """How many letters are wrong. It is above the limit where the key is another provider's."""
    given, known = key.lower(), option.key.lower()
    if len(set(given) ^ set(known)) > 2 * _MAX_TYPOS:
        return _MAX_TYPOS + 1
    if option.kind == PROVIDER_NAMES:
        is_another = not given.startswith(known.removesuffix(_PROVIDER_SUFFIX) + "e")
    else:
        is_another = _provider_of(given) != _provider_of(known) and _name(given) == _name(known)
        is_another = is_another and None not in (_provider_of(given), _provider_of(known))
    if is_another:
        return _MAX_TYPOS + 1
    from difflib import SequenceMatcher

    steps = SequenceMatcher(None, given, known).get_opcodes()
    edits = (spans for kind, *spans in steps if kind != "equal")
    return sum(max(end - start, stop - begin) for start, end, begin, stop in edits)


def _provider_of(key: str) -> str | None:
    """`nnapi` in `ep.nnapi.partitioning_stop_ops`, and `qnn` in `qnn.lora_config`."""
    area, dot, _ = key.removeprefix("ep.").partition(".")
    return area if dot and (key.startswith("ep.") or len(area) <= len("qnn")) else None


def _name(key: str) -> str:
    return key.rpartition(".")[2]
