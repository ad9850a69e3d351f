"""The bindings at the paths that the user gave."""

import re
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from itertools import filterfalse
from typing import NamedTuple

from ortgate.abi.history import History
from ortgate.abi.record import GET_PROVIDER_API
from ortgate.bindings.names import ENTRY_TABLE, Vocabulary
from ortgate.bindings.pins import Binding, EnumPin, MirrorPin, Pin, SlotPin, VersionPin
from ortgate.bindings.search.files import SearchResult, search
from ortgate.bindings.sniffing import names_a_provider
from ortgate.config import Config
from ortgate.errors import CannotCheck
from ortgate.place import Place
from ortgate.targets import Target

# Code in these languages may load a C header at run time, and then states the API version for that
# header's pins.
_LOADERS_OF_C = ("php", "python")


class Discovery(NamedTuple):
    """The bindings that were read, and the search that found their files."""

    bindings: list[Binding]
    files: SearchResult
    has_providers: bool = False
    """Its pins may name what only the providers' headers declare."""


def no_pins(paths: Sequence[str], files: SearchResult, remarks: Sequence[str] = ()) -> CannotCheck:
    copies = files.upstream_headers
    skipped = f" ({copies[0]} is upstream's own header, which is no binding)" if copies else ""
    advice = (
        f"no pins found in {', '.join(paths)}{skipped}; give the source that holds the slot "
        "numbers, or state them in a pin file (see docs/reference/pin-files.md)"
    )
    return CannotCheck(". ".join([advice, *(remark.strip(" .") for remark in remarks)]))


def import_language_reader() -> None:
    """Most bindings need it, and it takes about as long to import as the probe to compile."""
    import_module("ortgate.bindings.language_reader")


def discover(
    paths: Sequence[str],
    history: History,
    config: Config,
    target: Target,
    drafts: Mapping[str, bytes],
    with_providers: Callable[[], History] | None = None,
) -> Discovery:
    """`with_providers` gives the history with the providers' headers, for source that needs it."""
    found = search(paths, history, config.excludes, drafts)
    texts = [*found.pin_files.values()]
    texts += (data for files in found.by_language.values() for data in files.seeds.values())
    if with_providers is None:
        return _read(found, history, config, target)
    if not any(map(names_a_provider, texts)):
        plain = _read(found, history, config, target)
        if not any(map(_takes_a_providers_table, plain.bindings)):
            return plain
        found = search(paths, history, config.excludes, drafts)
    bindings = _read(found, with_providers(), config, target).bindings
    return Discovery([*map(_without_end_markers, bindings)], found, has_providers=True)


def _without_end_markers(binding: Binding) -> Binding:
    pins = filterfalse(_is_end_marker, binding.pins)
    builds = map(_without_end_markers, binding.other_builds)
    return binding._replace(pins=tuple(pins), other_builds=tuple(builds))


def _is_end_marker(pin: Pin) -> bool:
    """COREML_FLAG_LAST repeats the newest flag of its release, and is never meant for ORT."""
    return type(pin) is EnumPin and pin.name.endswith("_FLAG_LAST")


def _takes_a_providers_table(binding: Binding) -> bool:
    return any(
        (isinstance(pin, SlotPin) and pin.name == GET_PROVIDER_API and not pin.is_mirrored)
        or (isinstance(pin, MirrorPin) and GET_PROVIDER_API in dict(pin.called))
        for pin in binding.pins
    )


def _read(found: SearchResult, history: History, config: Config, target: Target) -> Discovery:
    names = Vocabulary(history, config.names)
    bindings: list[Binding] = []
    unfollowed: list[Place] = []
    if found.pin_files:
        from ortgate.bindings.pin_file import read_pin_file

        listed = (read_pin_file(path, data, history) for path, data in found.pin_files.items())
        bindings += [binding for binding in listed if binding.pins]
    loaders: list[VersionPin] = []
    accessors = {re.split(r"\W+", name)[-1]: unit for name, unit in config.accessors.items()}
    for language in sorted(found.by_language, key=lambda name: name == "c"):
        files = found.by_language[language]
        files.seeds |= files.mentioning(accessors)
        if files.seeds:
            from ortgate.bindings.language_reader import LanguageReader

            reader = LanguageReader(language, files, names, accessors)
            elsewhere = loaders if language == "c" else []
            bindings += reader.bindings(target, config.api_version, elsewhere)
            loaders += reader.stated if language in _LOADERS_OF_C else []
            unfollowed += filter(None, [reader.unfollowed])
    pins = (pin for binding in bindings for pin in binding.pins)
    has_slots = any(isinstance(pin, SlotPin) and pin.table != ENTRY_TABLE for pin in pins)
    if unfollowed and not has_slots:
        bindings.append(Binding(unfollowed[0].path, None, (), unfollowed=unfollowed[0]))
    order: Mapping[str, int] = {path: position for position, path in enumerate(found.order)}
    return Discovery(sorted(bindings, key=lambda binding: order.get(binding.path, 0)), found)
