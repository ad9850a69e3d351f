"""Reading the bindings at some paths, and checking each against the releases that it may load."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

from ortgate.abi import specs
from ortgate.abi.compiler import NoCompiler
from ortgate.abi.history import History
from ortgate.bindings.discover import Discovery, import_language_reader, no_pins
from ortgate.bindings.pins import Binding, UnreadPin
from ortgate.checks.scope import Selection, names
from ortgate.checks.usage import QUOTED_KEY, TAKERS_OF_KEYS, called_members, check_keys
from ortgate.checks.verify import BindingResult, verify_binding
from ortgate.commands.verify.files import review_files
from ortgate.commands.verify.lower import lower_request_lines
from ortgate.commands.verify.report import CheckedPins, combine_results, without_pins
from ortgate.errors import CannotCheck
from ortgate.place import Place
from ortgate.progress import tracked
from ortgate.project import Project
from ortgate.report.model import Finding
from ortgate.report.rules.verify import API_VERSION_CONFLICT
from ortgate.targets import Target


class FoundPins(NamedTuple):
    paths: Sequence[str]
    headers: Sequence[str]
    """The paths of the user's own headers, whose names the bindings may use too."""
    by_target: Mapping[Target, Discovery]


def read_pins(
    project: Project,
    paths: Sequence[str],
    targets: Iterable[Target],
    headers: Sequence[str] = (),
    drafts: Mapping[str, bytes] | None = None,
) -> FoundPins:
    by_target = {
        target: project.discover(
            paths,
            _history(project, target, headers),
            target,
            drafts,
            partial(_history, project, target, headers, providers=True),
        )
        for target in targets
    }
    return FoundPins(paths, headers, by_target)


def check_pins(
    project: Project, found: FoundPins, releases: Sequence[str], verbose: bool = False
) -> CheckedPins:
    """`releases` are specs. With none, and no header, every recorded release is checked."""
    wanted = {spec: project.release_names(spec) for spec in releases}
    discoveries = list(found.by_target.values())
    bindings = [(target, one) for target, own in found.by_target.items() for one in own.bindings]
    results = [
        _check_binding(project, binding, target, wanted, found)
        for target, binding in tracked(bindings, "Checking")
        if not binding.unfollowed
    ]
    files = review_files(project, found.paths, found.headers, discoveries, verbose)
    others = list(_altered_headers(project, found))
    if (configured := project.config.api_version) and not project.options.api_version:
        others += (finding for _, binding in bindings for finding in _conflict(binding, configured))
    others += files.findings
    others += _option_keys(results, discoveries[0])
    findings = [*others, *(finding for result in results for finding in result.findings)]
    has_error = any(finding.severity == "error" for finding in findings)
    shortfall = _unfollowed(binding for _, binding in bindings)
    if shortfall and not has_error:
        raise CannotCheck(shortfall)
    if results:
        is_overridden = project.config.api_version is not None
        checked = combine_results(results, others, files, is_overridden, verbose)
        lower = () if is_overridden or has_error else lower_request_lines(results, _check_as)
        return checked._replace(shortfall=shortfall, safety=[*checked.safety, *lower])
    if has_error:
        return without_pins(others, files)
    remarks = [f"{finding.where}: {finding.message}" for finding in files.findings]
    raise no_pins(
        found.paths,
        discoveries[0].files,
        [*remarks, *files.summary, *(files.verbose_summary if verbose else ())],
    )


def _check_as(result: BindingResult, api_version: int) -> BindingResult:
    scope = result.scope
    return verify_binding(result.binding, scope.history, scope.target, Selection(), api_version)


def _option_keys(results: Sequence[BindingResult], found: Discovery) -> Iterator[Finding]:
    pins = (pin for result in results for build in result.binding.builds for pin in build.pins)
    if any(name in TAKERS_OF_KEYS for _, name, _ in called_members(pins)):
        # A file that states no version is only as old as its pins, and loads what the others do.
        stating = [result for result in results if result.scope.is_stated] or results
        newest = max(stating, key=lambda result: result.scope.api_version)
        releases = newest.scope.releases
        yield from check_keys(found.files.containing(QUOTED_KEY), names(releases))


def _history(
    project: Project, target: Target, headers: Sequence[str], providers: bool = False
) -> History:
    given = (release for path in headers for release in project.headers_at(path, target))
    project.recorded(target, chore=import_language_reader)
    return project.history(target, given, providers)


def _check_binding(
    project: Project,
    binding: Binding,
    asked: Target,
    wanted: Mapping[str, list[str]],
    found: FoundPins,
) -> BindingResult:
    """A binding may be written for another target than the one that was `asked` for."""
    own = binding.target or asked
    headers, providers = found.headers, found.by_target[asked].has_providers
    # Layouts depend on no more than this, so `own` seldom needs a compiler of its own.
    is_alike = own.pointer_size == asked.pointer_size
    is_alike = is_alike and own.int64_alignment == asked.int64_alignment
    measured_for = asked if is_alike else own
    try:
        history = _history(project, measured_for, headers, providers)
    except NoCompiler as error:
        # One file for a foreign target is no reason to check none of the others.
        unread = UnreadPin(binding.path, str(error), Place(binding.path), "install clang or zig")
        binding = Binding(binding.path, binding.requested, (unread,), binding.target)
        own = measured_for = asked
        history = _history(project, asked, headers, providers)
    selection = _selection(project, measured_for, wanted, headers)
    return verify_binding(binding, history, own, selection, project.config.api_version)


def _altered_headers(project: Project, found: FoundPins) -> Iterator[Finding]:
    for target in found.by_target if found.headers else ():
        from ortgate.checks.copies import check_copy

        given = chain(*(project.headers_at(path, target) for path in found.headers))
        for header in {header.name: header for header in given}.values():
            yield from check_copy(header, project.recorded(target))


def _unfollowed(bindings: Iterable[Binding]) -> str | None:
    place = next((binding.unfollowed for binding in bindings if binding.unfollowed), None)
    return place and (
        f"{place.path}:{place.line}: the table is taken from GetApi, but no read of it was found, "
        "so no slot was checked; give the files that read it, name their accessor in the config, "
        "or state the slots in a pin file"
    )


def _conflict(binding: Binding, configured: int) -> Iterator[Finding]:
    requests = [build.requested for build in binding.builds if build.requested]
    stated = [request for request in requests if request.place.line]
    if stated and configured not in {request.version for request in stated}:
        yield API_VERSION_CONFLICT.finding(
            "ORT_API_VERSION",
            f"the source requests API {stated[0].version}, but was checked as API {configured}, "
            "as the config says",
            stated[0].place,
            pinned=stated[0].version,
            actual=configured,
        )


def _selection(
    project: Project, target: Target, wanted: Mapping[str, list[str]], headers: Sequence[str]
) -> Selection:
    """A range with no lower end, or a folder of versions, may hold some that are too old."""
    given = [project.headers_at(path, target) for path in headers]
    named = {name for matching in wanted.values() for name in matching}
    bounded = (spec for spec in wanted if not specs.has_no_lower_end(spec))
    must_serve = {name for spec in bounded for name in wanted[spec]}
    must_serve.update(found[0].name for found in given if len(found) == 1)
    releases = [release for release in project.recorded(target) if release.name in named]
    return Selection([*releases, *chain(*given)], frozenset(must_serve))
