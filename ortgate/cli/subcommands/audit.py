from typing import Any

import click

from ortgate.cli.options import binding_option
from ortgate.cli.output import Output, finish, report_options


@click.command("audit")
@click.argument("paths", nargs=-1, required=True, type=click.Path(readable=False))
@click.option(
    "--api-version", type=click.IntRange(min=1), help="A version that every copy must serve."
)
@binding_option("Every copy must serve the version that this binding requests.")
@report_options
def command(output: Output, **settings: Any) -> None:
    """Check what you ship, for every platform, without running it.

    Each of PATHS is a folder, a library, a program or a package: a wheel, npm tarball, jar, nupkg,
    AAR, APK, AAB, IPA or plain archive. Together they are judged as one application.

    \b
    Example:
      ortgate audit app-release.apk --api-version 22
    """
    from ortgate.commands.audit.command import audit
    from ortgate.commands.audit.text import audit_lines

    finish(audit(**settings), output, audit_lines)
