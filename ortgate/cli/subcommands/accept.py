from typing import Any

import click

from ortgate.cli import completion
from ortgate.cli.output import write_out


@click.command("accept")
@click.option("--reason", required=True, metavar="TEXT", help="Why you live with the findings.")
@click.option(
    "--rule",
    "rules",
    multiple=True,
    metavar="RULE",
    shell_complete=completion.rules,
    help="Only the findings of this rule.",
)
@click.option(
    "--subject",
    "subjects",
    multiple=True,
    metavar="NAME",
    help="Only the findings on this subject, such as OrtApi.Run.",
)
@click.option(
    "--from",
    "report",
    type=click.Path(readable=False, allow_dash=True),
    help="Take the findings from any command's JSON report; - is standard input.",
)
@click.option("--dry-run", is_flag=True, help="Print the entries, and write nothing.")
def command(**settings: Any) -> None:
    """Accept today's findings, so that only new ones fail.

    Adds an entry to the config for each error and warning of `ortgate verify`.

    \b
    Example:
      ortgate accept --reason "Known before the gate"
      ortgate smoke --output smoke.json
      ortgate accept --from smoke.json --reason "We ship both copies"
    """
    from ortgate.commands.accept.command import accept, accepted_lines
    from ortgate.config import Config
    from ortgate.report.entry_text import entry_text
    from ortgate.report.wording import log_line

    outcome = accept(**settings)
    if settings["dry_run"] and outcome.added:
        table = Config(file=outcome.file).accept_table
        write_out("\n".join(f"{entry_text(entry, table)}\n" for entry in outcome.added))
    else:
        write_out("".join(f"{log_line(line)}\n" for line in accepted_lines(outcome)))
