"""The commands. Each exits with 1 when ortgate falls short."""

import os
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import click

from corpus import CorpusError, search, snapshot, truth
from corpus.generated import campaign
from corpus.generated.judge import ERROR
from corpus.manifest import Row, read_manifest, select
from corpus.mutation import score
from corpus.mutation.finder import find_mutants
from corpus.mutation.mutant import KINDS, Mutant
from corpus.mutation.trial import CAUGHT, MOOT, Result, Trial, sample
from corpus.trees import Trees
from corpus.verdict import Crash, Verdict, verify

HERE = Path(__file__).parent
_PATH = click.Path(path_type=Path)
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_Command = Callable[..., None]


def _options(*options: Callable[[_Command], _Command]) -> Callable[[_Command], _Command]:
    def decorate(command: _Command) -> _Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _seeds(_context: click.Context, _option: click.Parameter, text: str) -> range:
    first, _, last = text.partition("..")
    if first.isdecimal() and (last or first).isdecimal() and int(first) <= int(last or first):
        return range(int(first), int(last or first) + 1)
    raise click.BadParameter("give one seed, or a range such as 1..200")


def _command_line(_context: click.Context, _option: click.Parameter, path: str | None) -> list[str]:
    """ortgate runs in other folders, so the path is made absolute."""
    if path is None:
        return [sys.executable, "-P", "-m", "ortgate"]
    if found := shutil.which(path):
        return [os.path.abspath(found)]
    raise click.BadParameter(f"{path} is not an executable")


_manifest = click.option(
    "--manifest", type=_PATH, default=HERE / "manifest.toml", help="Snapshots lie beside it."
)
_downloads = click.option(
    "--downloads",
    type=_PATH,
    default=HERE.parent / ".downloads",
    envvar="ORTGATE_DOWNLOADS",
    help="Trees are kept in corpus/ below it, and Go's modules in go-modules/.",
)
_row_options = _options(
    click.argument("names", nargs=-1),
    _manifest,
    click.option("--packages", is_flag=True, help="Only the rows that are published packages."),
    click.option("--clones", type=_FOLDER, help="A folder of clones, to use instead of GitHub."),
    _downloads,
)
_run_options = _options(
    click.option("--ortgate", callback=_command_line, metavar="PATH", help="The executable."),
    click.option("--jobs", type=click.IntRange(1), default=os.cpu_count(), help="Runs at a time."),
)
_mutant_options = _options(
    click.option(
        "--sample",
        "size",
        type=click.IntRange(0),
        default=10,
        show_default=True,
        help="Mutants of each kind in each row; 0 for all.",
    ),
    click.option("--seed", default=0, help="Another seed gives another sample."),
    click.option("--only", metavar="TEXT", help="Every mutant whose id contains this."),
    click.option("--keep", type=_PATH, help="Leave the one chosen mutant in this new folder."),
    click.option("--list", "only_list", is_flag=True, help="Print the mutants and run nothing."),
)


class _Choice(NamedTuple):
    """Which mutants to make, and what to do with them."""

    size: int
    seed: int
    only: str | None
    keep: Path | None
    only_list: bool

    def among(self, found: Sequence[Mutant]) -> list[Mutant]:
        if self.only:
            return [mutant for mutant in found if self.only in mutant.id]
        return sample(found, self.size, self.seed)


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
def main() -> None:
    """Run ortgate on real bindings. NAMES choose rows, and may hold `*`."""


@main.command("list")
@_manifest
def list_rows(manifest: Path) -> None:
    """Name the rows."""
    for row in read_manifest(manifest):
        click.echo(f"{row.name:<30} {row.source.kind}:{row.source.name} {' '.join(row.paths)}")


@main.command()
@_row_options
@_run_options
@click.option("--update", is_flag=True, help="Rewrite the snapshots. The truths must still hold.")
@click.option("--reports", type=_PATH, help="Save each row's JSON report in this folder.")
def check(
    names: Sequence[str],
    manifest: Path,
    packages: bool,
    clones: Path | None,
    downloads: Path,
    ortgate: list[str],
    jobs: int,
    update: bool,
    reports: Path | None,
) -> None:
    """Compare each row's findings with its truth and its snapshot."""
    rows = select(read_manifest(manifest), names, packages)

    def run(row: Row, tree: Path) -> list[str]:
        try:
            verdict = verify(ortgate, tree, row.paths)
        except Crash as crash:
            return [str(crash)]
        if reports:
            _save(reports / f"{row.name}.json", verdict.report or "null\n")
        return _problems(row, verdict, manifest.parent / "snapshots" / f"{row.name}.txt", update)

    _judge(run, rows, Trees(downloads / "corpus", clones), jobs)


@main.command("search")
@_row_options
@_run_options
def compare_search(
    names: Sequence[str],
    manifest: Path,
    packages: bool,
    clones: Path | None,
    downloads: Path,
    ortgate: list[str],
    jobs: int,
) -> None:
    """Expect the same report when every file is read, and when one more is named."""
    rows = select(read_manifest(manifest), names, packages)
    trees = Trees(downloads / "corpus", clones)
    _judge(lambda row, tree: search.problems(ortgate, tree, row), rows, trees, jobs)


def _judge(
    run: Callable[[Row, Path], list[str]], rows: Sequence[Row], trees: Trees, jobs: int
) -> None:
    folders = [trees.get(row.source) for row in rows]
    failed = 0
    with ThreadPoolExecutor(jobs) as pool:
        for row, problems in zip(rows, pool.map(run, rows, folders), strict=True):
            failed += bool(problems)
            click.echo("\n     ".join([f"{'FAIL' if problems else 'ok  '} {row.name}", *problems]))
    click.echo(f"{len(rows) - failed} of {len(rows)} rows hold")
    sys.exit(bool(failed))


@main.command()
@_row_options
@_run_options
@_mutant_options
def mutants(
    names: Sequence[str],
    manifest: Path,
    packages: bool,
    clones: Path | None,
    downloads: Path,
    ortgate: list[str],
    jobs: int,
    **choice: Any,
) -> None:
    """Plant faults in the rows, one at a time, and expect a finding for each."""
    trees = Trees(downloads / "corpus", clones)
    trials = [
        Trial(row.name, trees.get(row.source), row.paths, ortgate, row.not_pins)
        for row in select(read_manifest(manifest), names, packages)
        if row.mutate or row.name in names
    ]
    _mutate(trials, jobs, _Choice(**choice))


@main.command()
@click.argument("folder", type=_FOLDER)
@click.argument("paths", nargs=-1)
@_run_options
@_mutant_options
def mutate(
    folder: Path, paths: Sequence[str], ortgate: list[str], jobs: int, **choice: Any
) -> None:
    """Plant faults in copies of any folder. PATHS are relative to it."""
    trial = Trial(folder.resolve().name, folder, paths or ["."], ortgate)
    _mutate([trial], jobs, _Choice(**choice))


@main.command()
@click.option("--seeds", callback=_seeds, default="1..200", show_default=True, metavar="A[..B]")
@click.option("--count", type=click.IntRange(1), help="This many seeds, from the first one on.")
@click.option(
    "--language",
    "languages",
    type=click.Choice(list(campaign.WEIGHTS)),
    multiple=True,
    help="Only these; by default all that can run here.",
)
@click.option("--keep", type=_PATH, help="Leave the forms of the one seed in this new folder.")
@click.option("--admitted", is_flag=True, help="Also list the faults that are only admitted.")
@_downloads
@_run_options
def generated(
    seeds: range,
    count: int | None,
    languages: Sequence[str],
    keep: Path | None,
    admitted: bool,
    downloads: Path,
    ortgate: list[str],
    jobs: int,
) -> None:
    """Write bindings that run, and hold the reports against what they call."""
    seeds = range(seeds[0], seeds[0] + count) if count else seeds
    if keep and (len(seeds) > 1 or keep.exists()):
        raise CorpusError("--keep takes one seed, such as --seeds 7, and a new folder")
    results = []
    for result in campaign.judge_seeds(
        _runnable(seeds, languages, downloads),
        downloads=downloads,
        jobs=jobs,
        # This Python's own ortgate is called without a process for each run.
        ortgate=None if ortgate[0] == sys.executable else ortgate,
        keep=keep,
    ):
        results.append(result)
        if result.failures or keep or (admitted and result.outcome != ERROR):
            click.echo("\n".join(campaign.describe(result)))
    failures = [f"FAIL: {failure}" for failure in campaign.shortfalls(results)]
    for lines in (campaign.by_part(results), campaign.by_language(results), failures or ["PASS"]):
        click.echo("\n".join(["", *lines]))
    sys.exit(bool(failures))


def _runnable(seeds: range, named: Sequence[str], downloads: Path) -> dict[int, str]:
    """A seed keeps its language on a machine that lacks some other toolchain."""
    chosen = {seed: campaign.language_of(seed, named or list(campaign.WEIGHTS)) for seed in seeds}
    for language in sorted(set(chosen.values())):
        if reason := campaign.lacking(language, downloads):
            chosen = {seed: own for seed, own in chosen.items() if own != language}
            if named or not chosen:
                raise CorpusError(reason)
            click.echo(f"left out: {reason}")
    return chosen


def _problems(row: Row, verdict: Verdict, snapshot_file: Path, update: bool) -> list[str]:
    if update:
        _save(snapshot_file, snapshot.render(verdict))
    untrue = [f"truth: {shortfall}" for shortfall in truth.shortfalls(row, verdict)]
    return untrue + snapshot.difference(snapshot_file, verdict)


def _save(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def _mutate(trials: Sequence[Trial], jobs: int, choice: _Choice) -> None:
    found = [[*filter(trial.is_pin, find_mutants(trial.tree, trial.paths))] for trial in trials]
    chosen = [choice.among(mutants) for mutants in found]
    total = sum(map(len, chosen))
    if not total:
        raise CorpusError("found no mutant to make; check the paths and --only")
    if choice.keep and total > 1:
        raise CorpusError(f"--keep takes one mutant, not {total}; choose it with --only")
    results: list[Result] = []
    for trial, possible, planted in zip(trials, found, chosen, strict=True):
        counts = Counter(mutant.kind for mutant in possible)
        kinds = ", ".join(f"{counts[kind]} {kind}" for kind in KINDS)
        click.echo(f"{trial.row}: {len(planted)} of {kinds}")
        if choice.keep and planted:
            trial.keep(planted[0], choice.keep)
        if choice.only_list:
            click.echo("".join(f"  {mutant.id}  {mutant.edit}\n" for mutant in planted), nl=False)
            continue
        for result in trial.run(planted, jobs):
            results.append(result)
            if result.outcome not in (CAUGHT, MOOT):
                mutant = result.mutant
                line = f"  {result.outcome} {mutant.id}  {mutant.edit} {result.remark}"
                click.echo(line.rstrip())
    if not choice.only_list:
        failures = [f"FAIL: {failure}" for failure in score.failures(results)]
        click.echo("\n".join(["", *score.table(results), "", *(failures or ["PASS"])]))
        sys.exit(bool(failures))
