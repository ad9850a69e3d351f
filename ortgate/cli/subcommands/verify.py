from typing import Any

import click

from ortgate.cli import completion
from ortgate.cli.options import exclude_option, header_option, release_option
from ortgate.cli.output import Output, finish, report_options


@click.command("verify")
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(readable=False))
@release_option
@header_option
@click.option(
    "--api-version", type=click.IntRange(min=1), help="The version that the binding requests."
)
@click.option(
    "--target",
    "targets",
    multiple=True,
    metavar="T",
    shell_complete=completion.targets,
    help="Such as windows-x86. Default: the host.",
)
@exclude_option
@click.option("--fix", is_flag=True, help="Rewrite wrong numbers in place, and verify again.")
@click.option("--dry-run", is_flag=True, help="With --fix: print the diff, and write nothing.")
@report_options
def command(output: Output, **settings: Any) -> None:
    """Check a binding's slots, enums, structs and signatures.

    PATH is a source file, a pin file or a folder. With none, the paths of ortgate.toml or
    [tool.ortgate] are checked, else the current folder. By default, every recorded release that
    serves the binding's API version is checked.

    \b
    Example:
      ortgate verify src/Raw.hs --release 1.20..1.24
      ortgate verify --fix --dry-run
    """
    from ortgate.commands.verify.command import verify

    report = verify(**settings)
    layout = None
    if settings["fix"]:
        from ortgate.commands.verify.fix import fix_lines

        layout = fix_lines
    finish(report, output, layout)
