from typing import Any

import click

from ortgate.cli.output import finish, report_options


@click.command("verify")
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(readable=False))
@click.option(
    "--release",
    "releases",
    multiple=True,
    metavar="SPEC",
    help="A release that you ship: 1.24.4, 1.24, latest, or a range such as 1.16..1.24.",
)
@click.option(
    "--header",
    "headers",
    multiple=True,
    type=click.Path(readable=False),
    help="A real header, a folder with headers below it, or a release archive.",
)
@click.option(
    "--api-version", type=click.IntRange(min=1), help="The version that the binding requests."
)
@click.option(
    "--target",
    "targets",
    multiple=True,
    metavar="T",
    help="Such as windows-x86. Default: the host.",
)
@report_options
def command(
    paths: tuple[str, ...],
    releases: tuple[str, ...],
    headers: tuple[str, ...],
    api_version: int | None,
    targets: tuple[str, ...],
    **output: Any,
) -> None:
    """Check a binding's slots, enums, structs and signatures.

    PATH is a source file, a pin file or a folder. By default, every recorded release that serves
    the binding's API version is checked.

    \b
    Example:
      ortgate verify src/Raw.hs --release 1.20..1.24
    """
    from ortgate.commands.verify import verify
    from ortgate.config import load_config

    api_version = api_version or load_config().api_version
    report = verify(
        paths, releases=releases, headers=headers, api_version=api_version, target_names=targets
    )
    finish(report, **output)
