"""Run every suite, or those named, and print a Markdown table."""

import pkgutil
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks import suites
from benchmarks.harness import Result, measure

SUITES = [module.name for module in pkgutil.iter_modules(suites.__path__)]


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(SUITES))
@click.option("--rounds", default=7, help="Timed runs of each side.")
def main(names: tuple[str, ...], rounds: int) -> None:
    print("| case | ms | MB | peer | ms | MB | ratio | goal |")
    print("| --- | ---: | ---: | --- | ---: | ---: | ---: | --- |")
    for name in names or SUITES:
        with TemporaryDirectory() as folder:
            for case in import_module(f"{suites.__name__}.{name}").cases(Path(folder)):
                ours, peer = measure(case, Path(folder), rounds)
                ratio = ours.seconds / peer.seconds
                goal = f"{case.goal}{'' if ratio <= case.goal else ', missed'}" if case.goal else ""
                cells = [
                    case.name,
                    _cells(ours),
                    case.peer_name,
                    _cells(peer),
                    f"{ratio:.2f}",
                    goal,
                ]
                print(f"| {' | '.join(cells)} |", flush=True)


def _cells(result: Result) -> str:
    return f"{result.seconds * 1000:.0f} | {result.peak_megabytes:.0f}"


main()
