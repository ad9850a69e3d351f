"""`ortgate verify`: load the ABIs and the bindings, and check each against each."""

from collections.abc import Mapping, Sequence

from ortgate.abi import specs, targets
from ortgate.abi.catalog import load_releases
from ortgate.abi.compiler import NoCompiler, Toolchain, toolchain
from ortgate.abi.history import History
from ortgate.abi.index import Index, read_index
from ortgate.abi.model import Release
from ortgate.abi.targets import Target
from ortgate.bindings.discover import read_bindings
from ortgate.bindings.pins import UnreadPin
from ortgate.checks.scope import Selection
from ortgate.checks.verify import Verdict, verify_binding
from ortgate.commands.verify_report import build_report
from ortgate.place import Place
from ortgate.report.model import Finding, Report


def verify(
    paths: Sequence[str] = (),
    *,
    releases: Sequence[str] = (),
    headers: Sequence[str] = (),
    api_version: int | None = None,
    target_names: Sequence[str] = (),
    excludes: Sequence[str] = (),
    name_mappings: Mapping[str, str] = {},
    verbose: bool = False,
) -> Report:
    """`excludes` are gitignore patterns; `name_mappings` go from own names to upstream's."""
    index = read_index()
    wanted = {spec: specs.releases(spec, index.releases) for spec in releases}
    verdicts: list[Verdict] = []
    header_findings: list[Finding] = []
    loaded: dict[Target, tuple[History, Selection]] = {}

    def load(target: Target) -> tuple[History, Selection]:
        if target not in loaded:
            tools = toolchain(target)
            recorded = load_releases(index, tools)
            given = _load_headers(headers, index, tools)
            own = list({release.name: release for found in given for release in found}.values())
            if own:
                from ortgate.checks.copies import check_copy

                header_findings.extend(
                    found for each in own for found in check_copy(each, recorded)
                )
            history = History([*recorded, *own], index.last_slots)
            loaded[target] = history, _selection(wanted, recorded, given)
        return loaded[target]

    for target in dict.fromkeys(map(targets.named, target_names or ["host"])):
        history, _ = load(target)
        for binding in read_bindings(paths or ["."], history, excludes, name_mappings, target):
            own = binding.target or target
            # Layouts depend on no more than this, so `own` seldom needs a compiler of its own.
            is_alike = (own.pointer_size, own.int64_alignment) == (
                target.pointer_size,
                target.int64_alignment,
            )
            try:
                measured, selection = load(target if is_alike else own)
            except NoCompiler as error:
                # One file for a foreign target is no reason to check none of the others.
                unread = UnreadPin(binding.path, str(error), Place(binding.path))
                binding = binding._replace(pins=(unread,), other_builds=())
                own, (measured, selection) = target, load(target)
            verdicts.append(verify_binding(binding, measured, own, selection, api_version))
    return build_report(verdicts, header_findings, api_version is not None, verbose)


def _load_headers(paths: Sequence[str], index: Index, tools: Toolchain) -> list[list[Release]]:
    if not paths:
        return []
    from ortgate.abi.headers import load_headers

    return [load_headers(path, index, tools) for path in paths]


def _selection(
    wanted: dict[str, list[str]], recorded: list[Release], given: list[list[Release]]
) -> Selection:
    """A range with no lower end, or a folder of versions, may hold some that are too old."""
    named = {name for matching in wanted.values() for name in matching}
    must_serve = {n for spec, found in wanted.items() if not spec.startswith("..") for n in found}
    must_serve.update(found[0].name for found in given if len(found) == 1)
    releases = [release for release in recorded if release.name in named]
    return Selection(
        [*releases, *(each for found in given for each in found)], frozenset(must_serve)
    )
