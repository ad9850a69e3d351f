"""`ortgate smoke`: find the library, run it in a child process, and report on it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from ortgate.errors import CannotCheck
from ortgate.files import scratch_folder
from ortgate.runtime.locate import distinct, locate, unreached_copies
from ortgate.runtime.process import started

if TYPE_CHECKING:
    from ortgate.report.model import Report

MAX_TIMEOUT_SECONDS = 86400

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
    if not 0 < timeout <= MAX_TIMEOUT_SECONDS:
        raise CannotCheck(f"the timeout must be above 0 and at most {MAX_TIMEOUT_SECONDS} seconds")
    if api_version is not None and api_version < 1:
        raise CannotCheck(f"API versions start at 1, not {api_version}")
    copies = locate(None if library is None else os.fspath(library))
    path, linked = copies[0].path, [os.fspath(each) for each in consumers]
    requested = [api_version] if api_version else []
    pins, shapes, wait_for_readings = None, {}, None
    with ExitStack() as stack:
        if full or linked:
            from ortgate.runtime.inspection import inspecting

            wait_for_readings = stack.enter_context(inspecting([path, *linked]))
        if full or bindings:
            from ortgate.commands.smoke_pins import Pins

            pins = Pins([os.fspath(each) for each in bindings], api_version)
            requested, shapes = requested or pins.requested_versions(), pins.shapes()
        model_file = stack.enter_context(_model_file()) if full else None
        job = {"path": path, "requested": requested, "shapes": shapes, "model_file": model_file}
        child = stack.enter_context(started("runner", timeout, **job))

        # From here to the wait, this process works while the child does.
        from ortgate.abi.index import read_index
        from ortgate.commands.smoke_report import Run, build_report
        from ortgate.runtime.observation import observe

        index = read_index()
        copies = distinct([*copies, *(unreached_copies() if library is None else ())])
        seen = observe(child.wait("Waiting for the library"), timeout)
        readings = wait_for_readings() if wait_for_readings else {}
    return build_report(Run(copies, seen, index, api_version, pins, linked, readings, full))


@contextmanager
def _model_file() -> Iterator[str]:
    """Save the Add model under a name that is not ASCII, whatever the locale."""
    from ortgate.runtime.child import models

    name = os.fsdecode("modèle-模型.onnx".encode())
    with scratch_folder({name: models.add()}) as folder:
        yield os.path.join(folder, name)
