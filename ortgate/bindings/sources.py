"""From the source files of one language to their bindings: readers, builds, then shapes."""

from collections.abc import Iterator, Mapping, Sequence

from ortgate.abi.targets import Target
from ortgate.bindings.builds import Build, own_target
from ortgate.bindings.enum_names import EnumVocabulary
from ortgate.bindings.facts import Facts
from ortgate.bindings.languages import reader_for
from ortgate.bindings.names import Vocabulary
from ortgate.bindings.pins import (
    Binding,
    Pin,
    VersionPin,
)
from ortgate.bindings.shapes import Reading
from ortgate.bindings.shapes.shaper import Shaper, has_slots
from ortgate.bindings.shapes.versions import Statement, requested_version, statements
from ortgate.bindings.sniffing import mentions_ort, names_api
from ortgate.bindings.symbols import KnownTypes, Symbols, Unit
from ortgate.errors import CannotCheck
from ortgate.place import Place
from ortgate.progress import tracked


class Sources:
    def __init__(
        self,
        language: str,
        files: Mapping[str, bytes],
        neighbours: Mapping[str, bytes],
        names: Vocabulary,
    ) -> None:
        """`neighbours` are read only for what the files refer to, such as the API version."""
        self._neighbours = neighbours
        self._files = files = {**files, **neighbours}
        self.stated: list[Statement] = []
        """The API versions that the files state, in their newest build."""
        self._types: dict[tuple[object, ...], KnownTypes] = {}
        self._shaper = Shaper()
        self._readers = {path: reader_for(language, path, data) for path, data in files.items()}
        self._mentions = {
            path: (mentions_ort(data), names_api(data)) for path, data in files.items()
        }
        self._names = names
        self._enum_names = EnumVocabulary(names.history)

    def bindings(self, default: Target, elsewhere: Sequence[Statement]) -> Iterator[Binding]:
        """`elsewhere` has the versions that files of other languages state for these."""
        self._elsewhere = elsewhere
        own = {path: own_target(path, data, default) for path, data in self._files.items()}
        for target in dict.fromkeys(each or default for each in own.values()):
            paths = [path for path, each in own.items() if each in (None, target)]
            for binding in self._for_target(paths, target):
                if (own[binding.path] or default) == target:
                    yield binding._replace(target=own[binding.path])

    def _for_target(self, paths: Sequence[str], target: Target) -> Iterator[Binding]:
        """The newest build is the binding; another counts where it compiles other facts."""
        newest = Build(target)
        pins: dict[Facts, tuple[Pin, ...]] = {}
        variants: dict[str, dict[Facts, Binding]] = {path: {} for path in paths}
        pending = [newest]
        for build in pending:
            readings = self._readings(paths, build)
            if any(reading.facts not in pins for reading in readings):
                pins |= {each.facts: () for each in readings if each.path in self._neighbours}
                pins |= self._shaper.pins([each for each in readings if each.facts not in pins])
            stated = [each for reading in readings for each in statements(reading)]
            self.stated += stated if build is newest else ()
            stated = stated or list(self._elsewhere)
            with_slots = {r.path for r in readings if has_slots(pins[r.facts])}
            for reading in readings:
                if pins[reading.facts]:
                    path, known = reading.path, variants[reading.path]
                    requested = _version(path, stated, with_slots, build, newest)
                    binding = Binding(path, requested, pins[reading.facts])
                    known[reading.facts] = min(
                        known.get(reading.facts, binding), binding, key=_lowest
                    )
            pending += build.others() if build is newest else ()
        for known in filter(None, variants.values()):
            first, *others = known.values()
            yield first._replace(other_builds=tuple(others))

    def _readings(self, paths: Sequence[str], build: Build) -> list[Reading]:
        units = []
        for path in tracked(paths, "Reading"):
            try:
                units.append(Unit(path, self._readers[path].read(build)))
            except RecursionError as error:
                raise CannotCheck(f"{path} is nested too deeply to read; use a pin file") from error
        aliases = (build.target, *(alias for unit in units for alias in unit.facts.aliases))
        symbols = Symbols(units, build, self._names.history, self._types.setdefault(aliases, {}))
        return [
            Reading(path, facts, symbols, self._names, self._enum_names, *self._mentions[path])
            for path, facts in units
        ]


def _version(
    path: str, stated: list[Statement], with_slots: set[str], build: Build, newest: Build
) -> VersionPin | None:
    """Where no source states a version, the feature that selects one does."""
    if requested := requested_version(path, stated, with_slots):
        return requested
    selected = min(build.version, max(newest.versions, default=0))
    return VersionPin(selected, Place(path)) if selected else None


def _lowest(binding: Binding) -> int:
    return binding.requested.version if binding.requested else 0
