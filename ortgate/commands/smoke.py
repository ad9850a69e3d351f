"""`ortgate smoke`: find the library, run it in a child process, and report on it."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING

from ortgate.errors import CannotCheck
from ortgate.runtime.locate import distinct, locate, pkg_config_copies
from ortgate.runtime.process import started

if TYPE_CHECKING:
    from ortgate.report.model import Report

AnyPath = str | os.PathLike[str]


def smoke(
    library: AnyPath | None = None,
    *,
    bindings: Sequence[AnyPath] = (),
    api_version: int | None = None,
    consumers: Sequence[AnyPath] = (),
    full: bool = False,
    timeout: float = 30.0,
) -> "Report":
    """Run a library, as `ortgate smoke` does. It is never loaded into the calling process.

    Raises CannotCheck where the command would exit with 2.
    """
    if not timeout > 0:
        raise CannotCheck(f"the timeout must be more than 0 seconds, not {timeout}")
    if api_version is not None and api_version < 1:
        raise CannotCheck(f"API versions start at 1, not {api_version}")
    copies = locate(None if library is None else os.fspath(library))
    requested = [api_version] if api_version else []
    pins, shapes, folder = None, {}, None
    with ExitStack() as stack:
        if bindings or full:
            from ortgate.commands.smoke_pins import Pins

            pins = Pins([os.fspath(each) for each in bindings], api_version)
            requested, shapes = requested or pins.requested_versions(), pins.shapes()
        if full:
            from tempfile import TemporaryDirectory

            folder = stack.enter_context(TemporaryDirectory(prefix="ortgate-"))
        job = {"path": copies[0].path, "requested": requested, "shapes": shapes}
        child = stack.enter_context(started("runner", timeout, **job, full_folder=folder))

        # From here to the wait, this process works while the child does.
        from ortgate.abi.index import read_index
        from ortgate.commands.smoke_report import Run, build_report
        from ortgate.runtime.observation import observe

        index = read_index()
        copies = distinct([*copies, *(pkg_config_copies() if library is None else ())])
        seen = observe(child.wait(), timeout)
    return build_report(
        Run(copies, seen, index, api_version, pins, [os.fspath(each) for each in consumers], full)
    )
