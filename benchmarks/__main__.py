"""Run every suite, or those named, and print a Markdown table."""

import pkgutil
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks import suites
from benchmarks.harness import measure

SUITES = [module.name for module in pkgutil.iter_modules(suites.__path__)]


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(SUITES))
@click.option("--rounds", default=7, help="Timed runs of each side.")
def main(names: tuple[str, ...], rounds: int) -> None:
    print("| case | ms | peer | peer ms | ratio | goal | peak MB |")
    print("| --- | ---: | --- | ---: | ---: | --- | ---: |")
    for name in names or SUITES:
        with TemporaryDirectory() as folder:
            for case in import_module(f"{suites.__name__}.{name}").cases(Path(folder)):
                seconds, peer_seconds, peak = measure(case, Path(folder), rounds)
                ratio = seconds / peer_seconds
                goal = f"{case.goal}{'' if ratio <= case.goal else ', missed'}" if case.goal else ""
                print(
                    f"| {case.name} | {seconds * 1000:.0f} | {case.peer_name} | "
                    f"{peer_seconds * 1000:.0f} | {ratio:.2f} | {goal} | {peak:.0f} |",
                    flush=True,
                )


main()
