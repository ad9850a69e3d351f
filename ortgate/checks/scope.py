"""What one binding is held to: an API version, and the releases that it may load."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from ortgate.abi.history import History
from ortgate.abi.model import Abi, Release, by_abi
from ortgate.bindings.pins import EnumPin, SlotPin
from ortgate.place import Place
from ortgate.report.model import Finding
from ortgate.report.rules import verify as rules
from ortgate.report.wording import spans
from ortgate.targets import Target


class Selection(NamedTuple):
    """The releases and headers that the user asked for; by default, none."""

    named: Sequence[Release] = ()
    must_serve: frozenset[str] = frozenset()
    """Those that may not be passed over for being older than the binding."""


class Scope:
    def __init__(
        self,
        history: History,
        target: Target,
        selection: Selection,
        api_version: int,
        is_stated: bool,
    ) -> None:
        self.history = history
        self.target = target
        self.api_version = api_version
        self.is_stated = is_stated
        self.is_named = bool(selection.named)
        chosen = {release.name for release in selection.named or history.releases}
        candidates = [release for release in history.releases if release.name in chosen]
        # A version that ortgate inferred is no reason to pass over what the user named.
        takes_all = self.is_named and not is_stated
        serving = [one for one in candidates if takes_all or one.api_version >= api_version]
        self.too_old = [release for release in candidates if release not in serving]
        self.is_past_releases = not serving
        """Nothing at hand serves the version, so the newest stands in and may lack some pins."""
        self.releases = serving or candidates[-1:]
        self.groups = by_abi(self.releases)
        self._agreed: dict[str, Set[tuple[str, int]]] = {}

    def lineages(self, table: str) -> list[tuple[Mapping[str, int], list[Release]]]:
        """Each order that a table has in these releases, with the newest last."""
        known = self.history.lineages(table)
        found: dict[int, tuple[Mapping[str, int], list[Release]]] = {}
        for abi, releases in self.groups.items():
            if slots := known.get(abi):
                found.setdefault(id(slots), (slots, []))[1].extend(releases)
        return [*found.values()] or [(self.history.slots(table), [])]

    def agreed(self, table: str) -> Set[tuple[str, int]]:
        """The names and offsets that all these releases share."""
        if table not in self._agreed:
            structs = (abi.structs.get(table) for abi in self.groups)
            first, *others = (struct.offsets.items() if struct else () for struct in structs)
            self._agreed[table] = set(first).intersection(*others)
        return self._agreed[table]

    def spans(self, releases: Iterable[Release]) -> str:
        return spans(names(releases), self.history.names)

    def on(self, releases: Sequence[Release]) -> str:
        """Say where something holds, unless that is everywhere."""
        return "" if len(releases) == len(self.releases) else f" on {self.spans(releases)}"

    def safe_help(self, is_right: Callable[[Abi], bool], edit: str | None) -> str:
        """Advise an edit only where it breaks no release on which the source works today.

        `edit` is None where no one edit suits all these releases.
        """
        oldest = self.api_version if self.is_stated else 0
        serving = [release for release in self.history.releases if release.api_version >= oldest]
        right = [release for release in serving if is_right(release.abi)]
        if not right:
            return edit or "the releases differ here; name those that you ship with --release"
        if edit and set(names(right)).isdisjoint(names(self.releases)):
            return f"it is right on {self.spans(right)}; only if you ship none of those, {edit}"
        wrong = (release.api_version for release in serving if not is_right(release.abi))
        last_wrong = max(wrong, default=oldest)
        later = [release.api_version for release in right if release.api_version > last_wrong]
        request = f"request API {later[0]}, or " if later else ""
        return (
            f"it is right on {self.spans(right)}, so leave it; "
            f"{request}ship only those and name them with --release"
        )


def request_help(version: int) -> str:
    """GetApi returns NULL on an older library, where the rest of the binding may work today."""
    return f"request API {version} if you ship no older library"


def names(releases: Iterable[Release]) -> list[str]:
    return [release.name for release in releases]


def why_not_mendable(pin: SlotPin | EnumPin, differs: bool) -> str | None:
    """Say why writing the true number over the pinned one might do harm."""
    if pin.guessed_from:
        return f"{pin.guessed_from} is only taken to mean this; map or rename it first"
    if pin.doubt:
        return pin.doubt
    return "the number differs among the checked releases" if differs else None


def mending_help(pin: SlotPin | EnumPin, right: str) -> str:
    """`right` is the true number with its unit, such as "slot 9"."""
    is_doubtful = pin.guessed_from or pin.doubt
    # In `table[92:][4]`, the number that is shown is only a part of the slot's.
    is_sum = isinstance(pin, SlotPin) and pin.kind == "read" and not pin.place.span
    step = f"make the read come to {right}" if is_sum else f"change it to {right}"
    return f"if {pin.name} is what you mean, {step}" if is_doubtful else step


def version_findings(scope: Scope, selection: Selection, place: Place) -> Iterator[Finding]:
    version = scope.api_version
    refusing = [
        release
        for release in scope.too_old
        if scope.is_named and (scope.is_past_releases or release.name in selection.must_serve)
    ]
    if refusing:
        yield rules.UNSERVED_API_VERSION.finding(
            "ORT_API_VERSION",
            f"the binding requests API {version}, so GetApi returns NULL on "
            f"{scope.spans(refusing)}",
            place,
            pinned=version,
            actual=refusing[-1].api_version,
            releases=names(refusing),
        )
    elif scope.is_past_releases:
        [newest] = scope.releases
        yield rules.NEWER_THAN_RECORDS.finding(
            "ORT_API_VERSION",
            f"the binding requests API {version}, which is newer than every record, so it was "
            f"checked against {newest.name}",
            place,
            pinned=version,
            actual=newest.api_version,
            help=f"run `ortgate headers fetch 1.{version}.0 --into DIR` and add `--header DIR`",
        )
