"""The compiled trace layer, from the cache or from the compiler."""

import os
import sys
from binascii import a2b_base64, b2a_base64
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from ortgate.abi import cache
from ortgate.abi.compiler import (
    Command,
    CompileError,
    NoCompiler,
    Toolchain,
    first_that_works,
    run,
    toolchain,
)
from ortgate.files import read_bytes, scratch_folder, shipped
from ortgate.runtime.tracing.plan import Plan, from_json
from ortgate.targets import host

if TYPE_CHECKING:
    from ortgate.abi.history import History

_BUILT = "layer.out"
_FLAGS = ("-std=gnu11", "-fvisibility=hidden", "-fno-lto", "-fno-strict-aliasing", "-w")
# Every CI job waits for this build. -O2 would double its time, to save a fifth of each call.
_UNITS = {"trace": "-O1", "wrappers": "-O0"}
_LINKING = {
    # Given -static, zig would write an archive.
    "win32": ("-static-libgcc", "-Wl,-Bstatic"),
    "darwin": (),
}
_OTHER_SYSTEMS_LINKING = ("-pthread", "-ldl")


class Layer(NamedTuple):
    plan: Plan
    binary: bytes


def load_layer(history: Callable[[], "History"]) -> Layer:
    """The records are asked for only when the cache lacks the layer."""
    tools = toolchain(host())
    entry = cache.key("trace layer", tools.identity(), cache.digest(b"".join(_ingredients())))
    if stored := cache.load(entry):
        return Layer(from_json(stored["plan"]), a2b_base64(stored["binary"]))
    plan, sources = layer_sources(history())
    binary = _compile(tools, sources)
    cache.store(entry, {"plan": plan, "binary": b2a_base64(binary).decode()})
    return Layer(plan, binary)


def layer_sources(history: "History") -> tuple[Plan, dict[str, bytes]]:
    from ortgate.runtime.tracing.planning import make_plan
    from ortgate.runtime.tracing.source import generated_files

    plan = make_plan(history)
    generated = generated_files(plan, {name for abi in history.groups for name in abi.enums})
    return plan, _core() | {name: text.encode() for name, text in generated.items()}


def build(command: Command, folder: str) -> None:
    """Compile the two units side by side, and link them."""
    position = [] if sys.platform == "win32" else ["-fPIC"]
    core, wrappers = (
        [*_FLAGS, *position, level, "-c", f"{unit}.c", "-o", f"{unit}.o"]
        for unit, level in _UNITS.items()
    )
    run(command, core, folder, chore=lambda: run(command, wrappers, folder))
    linking = _LINKING.get(sys.platform, _OTHER_SYSTEMS_LINKING)
    # Only 32-bit x86 adds "@N" to exported names, and zig refuses the flag that takes it off.
    if sys.platform == "win32" and host().pointer_size == 4:
        linking = (*linking, "-Wl,--kill-at")
    run(command, ["-shared", *(f"{unit}.o" for unit in _UNITS), "-o", _BUILT, *linking], folder)


def _core() -> dict[str, bytes]:
    folder = shipped("cprobe", "trace")
    names = sorted(name for name in os.listdir(folder) if name.endswith((".c", ".h")))
    return {name: read_bytes(os.path.join(folder, name)) for name in names}


def _ingredients() -> list[bytes]:
    """The index stands for the records: it holds the checksum of every header behind them."""
    here = os.path.dirname(__file__)
    code = [os.path.join(here, name) for name in sorted(os.listdir(here)) if name.endswith(".py")]
    ownership = os.path.join(os.path.dirname(cache.__file__), "ownership.toml")
    records = shipped("headers", "index.json"), shipped("headers", "extras", "providers.json")
    return [*_core().values(), *map(read_bytes, [*code, ownership, *records])]


def _compile(tools: Toolchain, sources: dict[str, bytes]) -> bytes:
    def built_by(command: Command) -> bytes:
        with scratch_folder(sources) as folder:
            build(command, folder)
            return read_bytes(os.path.join(folder, _BUILT))

    try:
        return first_that_works(tools.commands, built_by, _first_refusal)
    except CompileError as error:
        raise NoCompiler(
            f"{error}; install the C library's headers, or name gcc or clang for this system in CC"
        ) from error


def _first_refusal(refusals: dict[Command, CompileError]) -> str:
    command, error = next(iter(refusals.items()))
    return f"{command[0]} cannot build the trace layer ({error})"
