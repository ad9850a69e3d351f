import os
import sys

import click

from ortgate.cli import completion
from ortgate.cli.output import write_out

MAX_WIDTH = 88


@click.command("explain")
@click.argument("rule", required=False, shell_complete=completion.rules)
def command(rule: str | None) -> None:
    """Say what a rule means, what goes wrong, and how to fix it.

    With no RULE, list them all.

    \b
    Example:
      ortgate explain wrong-slot
    """
    from ortgate.commands.explain import explain, list_rules

    width = min(_columns() or MAX_WIDTH, MAX_WIDTH)
    write_out((list_rules(width) if rule is None else explain(rule, width)) + "\n")


def _columns() -> int:
    # shutil.get_terminal_size does this too, but importing it is a tenth of the whole run.
    if (stated := os.environ.get("COLUMNS", "")).isdecimal():
        return int(stated)
    return os.get_terminal_size().columns if sys.stdout.isatty() else 0
