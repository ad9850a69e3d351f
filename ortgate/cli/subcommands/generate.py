from typing import Any

import click

from ortgate.cli import EXIT_FINDINGS
from ortgate.cli.options import header_option, release_option
from ortgate.cli.output import write_out

LANGUAGES = ("toml", "haskell", "rust", "go", "java", "csharp", "python", "zig", "typescript", "c")
TYPED_ONLY = ("ruby",)
_ALIASES = {
    "rb": "ruby",
    "c#": "csharp",
    "cs": "csharp",
    "hs": "haskell",
    "py": "python",
    "ts": "typescript",
}


class _Language(click.Choice[str]):
    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        name = str(choice).lower()
        return _ALIASES.get(name, name)


@click.command("generate")
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option(
    "--lang",
    "language",
    required=True,
    type=_Language(LANGUAGES + TYPED_ONLY),
    metavar="LANG",
    help=f"One of {', '.join(LANGUAGES)}; with --typed also ruby.",
)
@click.option(
    "--api-version",
    type=click.IntRange(min=1),
    help="The version that the binding requests. Default: the config's, else that of the oldest "
    "release named, else the newest.",
)
@release_option
@header_option
@click.option(
    "--module",
    default="",
    metavar="NAME",
    help="The Haskell module, the Go package, or the full name of the Java or C# class.",
)
@click.option(
    "--typed",
    is_flag=True,
    help="Write a whole raw binding: a loader, and the functions with their types.",
)
@click.option(
    "--from",
    "sources",
    multiple=True,
    metavar="PATH",
    help="Also take the functions that the binding at this path pins.",
)
@click.option(
    "--check",
    is_flag=True,
    help="Write nothing, and exit with 1 if the --output file differs.",
)
@click.option(
    "--output",
    "output_path",
    default="-",
    type=click.Path(dir_okay=False, readable=False),
    help="Write to this file, not to standard output.",
)
def command(output_path: str, check: bool, **settings: Any) -> None:
    """Write slot and enum constants, static assertions in C, or a typed binding.

    NAME is a function, an enumerator, a table or an enum. With none, all are written.

    \b
    Example:
      ortgate generate --lang rust --api-version 17 --output src/slots.rs
      ortgate generate --lang toml --api-version 17 CreateEnv Run OrtLoggingLevel
      ortgate generate --lang go --typed CreateEnv CreateSession Run --output ort/raw.go
    """
    from ortgate.commands.generate import generate, is_current
    from ortgate.report.wording import log_line

    if settings["language"] in TYPED_ONLY and not settings["typed"]:
        raise click.UsageError(f"{settings['language']} is written only with --typed")
    if check and output_path == "-":
        raise click.UsageError("--check needs the file to compare; give it as --output")
    source = generate(**settings, output=None if check or output_path == "-" else output_path)
    if output_path == "-":
        write_out(source)
    elif check and not is_current(output_path, source):
        advice = "run this again without --check"
        click.echo(log_line(f"{output_path} is out of date; {advice}"), err=True)
        raise click.exceptions.Exit(EXIT_FINDINGS)
