"""The smoke run: load the library, ask what it serves, and run the cases."""

import ctypes
import os
import sys
from ctypes import c_uint32, c_void_p

from ortgate.runtime import slots
from ortgate.runtime.child import ENTRY_POINT, LOAD_STEP, NullSlots, TableShape, cases
from ortgate.runtime.child.api import Api, Failure, entry, invoke, text_at
from ortgate.runtime.child.engine import Engine
from ortgate.worker import step, tell

_HIGHEST_ASKED = 128


def run(
    path: str,
    requested: list[int],
    shapes: dict[int, dict[str, TableShape]],
    full: bool,
    providers: list[str],
    models: list[str],
    model_file: str,
    program_folder: str,
    preloaded: list[str],
) -> None:
    """`shapes` has the tables to search for NULL slots, for each recorded API version.

    `model_file` is Add, in a temporary folder, for `full` and `providers`. The last two are for
    Windows: see runtime/dlls.py.
    """
    try:
        library = _load(path, program_folder, preloaded)
        if library is None or not (base := _api_base(library)):
            return
        tables = _served_tables(base, requested)
        own = min(
            (version for version in tables if version >= slots.ORT_API_VERSION), default=max(tables)
        )
        served = [version for version in requested if version in tables]
        if shapes:
            known = shapes[max(version for version in shapes if version <= max(tables))]
            for version in {*served, max(tables)}:
                tell("tables", {version: _null_slots(tables[version], version, known)})
        with Api(tables[max(served, default=own)]) as api:
            tell("case", "add")
            engine = Engine(api)
            if not cases.add(engine):
                return
            if full:
                from ortgate.runtime.child import full_cases

                full_cases.run_all(engine, model_file)
            options = engine.options
            if full or providers:
                from ortgate.runtime.child.providers import Providers

                trial = Providers(engine, library, Api(tables[own]), own)
                if full:
                    trial.list_case()
                trial.try_out(providers, full, os.path.dirname(model_file))
                options = engine.new_options()
                for name in trial.working if models else ():
                    trial.append(name, options)
            for number, model in enumerate(models, 1):
                cases.load_model(engine, number, model, options)
    except Failure as failure:
        tell("failure", failure.args)


def _load(path: str, program_folder: str, preloaded: list[str]) -> ctypes.CDLL | None:
    """None leaves the parent to explain why."""
    step(LOAD_STEP)
    had_executable_stack = _has_executable_stack()
    try:
        library = _open(path, program_folder, preloaded)
    except (OSError, UnicodeDecodeError) as error:
        # ctypes decodes the loader's message as UTF-8, which a path need not be.
        text = os.fsdecode(error.object) if isinstance(error, UnicodeDecodeError) else str(error)
        tell("load_error", text)
        return None
    tell("made_stack_executable", _has_executable_stack() and not had_executable_stack)
    return library


def _api_base(library: ctypes.CDLL) -> int | None:
    try:
        function = ctypes.cast(library[ENTRY_POINT], c_void_p).value or 0
    except (AttributeError, UnicodeDecodeError):
        tell("lacks_entry_point", True)
        return None
    base = invoke(ENTRY_POINT, function)
    if not base:
        raise Failure("no-api", ENTRY_POINT, f"{ENTRY_POINT} returns NULL", "NULL")
    return base


def _open(path: str, program_folder: str, preloaded: list[str]) -> ctypes.CDLL:
    if sys.platform == "win32":
        # In the search, this folder replaces the current one.
        ctypes.windll.kernel32.SetDllDirectoryW(program_folder)
    # Mode 0 is plain LoadLibrary. By default ctypes would search the DLL's folder, and not PATH.
    for dependency in preloaded:
        ctypes.CDLL(dependency, winmode=0)
    return ctypes.CDLL(path, winmode=0)


def _has_executable_stack() -> bool:
    if sys.platform != "linux" or not os.path.exists("/proc/self/maps"):
        return False
    with open("/proc/self/maps", "rb") as maps:
        return any(line.endswith(b"[stack]\n") and b" rwx" in line for line in maps)


def _served_tables(base: int, requested: list[int]) -> dict[int, int]:
    get_api, get_version = entry(base, 0), entry(base, 1)
    for name, function in (("GetApi", get_api), ("GetVersionString", get_version)):
        if not function:
            raise Failure("null-slot", f"OrtApiBase.{name}", f"OrtApiBase.{name} is NULL", "NULL")
    tell("version", text_at(invoke("GetVersionString", get_version)))
    asked = sorted(
        {*range(1, _HIGHEST_ASKED + 1), *(version for version in requested if version < 1 << 32)}
    )
    answers = {
        version: invoke(f"GetApi({version})", get_api, c_uint32(version)) for version in asked
    }
    tables = {version: table for version, table in answers.items() if table}
    tell("served", list(tables))
    if not tables:
        message = f"GetApi returns NULL for every version from 1 to {_HIGHEST_ASKED}"
        raise Failure("no-api", "OrtApiBase.GetApi", message, "NULL")
    return tables


def _null_slots(main: int, version: int, shapes: dict[str, TableShape]) -> NullSlots:
    found: NullSlots = {}
    for name, (length, getter_slot, takes_version) in shapes.items():
        table = main
        if getter_slot is not None:
            getter, arguments = entry(main, getter_slot), [c_uint32(version)] * takes_version
            table = getter and invoke(f"the getter of {name}", getter, *arguments)
        step(f"reading {name}")
        nulls = [slot for slot in range(length) if table and not entry(table, slot)]
        found[name] = nulls if table else None
    return found
