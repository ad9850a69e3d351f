import click

from ortgate.cli.output import write_out


@click.command("init")
def command() -> None:
    """Write ortgate.toml, and print the lines to add to CI.

    Run it at the top of your repository. It overwrites nothing.

    \b
    Example:
      ortgate init
      ortgate accept --reason "Known before the gate"
    """
    from ortgate.commands.init.command import init, initialised_lines
    from ortgate.report.wording import log_line

    write_out("".join(f"{log_line(line)}\n" for line in initialised_lines(init())))
