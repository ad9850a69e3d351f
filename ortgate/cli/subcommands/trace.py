from typing import Any

import click

from ortgate.cli.options import binding_option
from ortgate.cli.output import Output, finish, report_options


@click.command("trace", context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True, metavar="-- COMMAND...", type=click.UNPROCESSED)
@binding_option("Set the slots that are called against those that this binding pins.")
@click.option(
    "--library",
    type=click.Path(readable=False),
    help="The real library. A stand-in for it is named in ORT_DYLIB_PATH, and replaces {library} "
    "in the command. Needed on Windows and macOS.",
)
@click.option("--abort", is_flag=True, help="End the program at the first error, for its stack.")
@report_options
def command(output: Output, **settings: Any) -> None:
    """Run a program, and check the calls that it really makes.

    Finds wrong handles, use after release, double release, leaks and slots that are too new, in
    any language. The program keeps its standard streams.

    \b
    Example:
      ortgate trace --output report.json -- rake test
    """
    from ortgate.commands.trace.command import trace

    if output.format_name != "text" and not output.path:
        raise click.UsageError(
            f"--format {output.format_name} needs --output FILE, because the program keeps "
            "standard output"
        )
    finish(trace(**settings), output)
