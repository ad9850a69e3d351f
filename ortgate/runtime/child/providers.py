"""Execution providers: whether each loads, and whether Add really runs on it."""

import ctypes
import json
import os
from ctypes import byref, c_int, c_size_t, c_void_p

from ortgate.runtime import slots
from ortgate.runtime.child import CPU_PROVIDER, models, provider_key
from ortgate.runtime.child.api import Api, Failure, Refusal, entry, invoke, native_path, text_at
from ortgate.runtime.child.cases import Case, check_sum
from ortgate.runtime.child.engine import Engine
from ortgate.worker import tell

_FIRST_API_WITH_LIST = 4
_APPEND = "OrtSessionOptionsAppendExecutionProvider_"
# These are added by an export, whose second argument is a device, or flags. Others go by name.
_EXPORTS = {
    provider_key(name): (_APPEND + name, c_int(0))
    for name in (
        *("CUDA", "Tensorrt", "MIGraphX", "ROCM", "Dnnl"),
        *("DML", "CoreML", "Nnapi", "ACL", "ArmNN"),
    )
}
_UNKNOWN_NAME = "Unknown provider name"


class Providers:
    def __init__(self, engine: Engine, library: ctypes.CDLL, api: Api, version: int) -> None:
        """`api` is the table of `version`, which may be newer than the engine's."""
        self._engine, self._library, self._api, self._version = engine, library, api, version
        self.working: list[str] = []
        """Those on which Add has run."""

    def list_case(self) -> None:
        if self._version < _FIRST_API_WITH_LIST:
            return
        with Case("providers", self._api) as case:
            case.results["output"] = names = self._available()
            if CPU_PROVIDER not in names:
                message = f"the providers are {names}, which lacks {CPU_PROVIDER}"
                raise Failure("wrong-result", "OrtApi.GetAvailableProviders", message, "no-cpu")

    def try_out(self, asked: list[str], loads_all: bool, folder: str) -> None:
        """Run Add on those that were asked for, and load the others if `loads_all`."""
        available = {provider_key(name): name for name in self._available()}
        tell("available_providers", list(available.values()))
        for key in asked:
            with Case(f"provider-{key}", self._engine.api) as case:
                case.is_declined = key not in available or not self._run(
                    case, available[key], folder
                )
        for key, name in available.items():
            if loads_all and key not in asked:
                with self._engine.api:
                    self._load(name, self._engine.new_options())

    def append(self, name: str, options: int) -> bool:
        """False if there is no known way to add this provider."""
        export, argument = _EXPORTS.get(provider_key(name), ("", None))
        if export and hasattr(self._library, export):
            function = ctypes.cast(self._library[export], c_void_p).value or 0
            self._api.check(export, invoke(export, function, options, argument))
            return True
        return name == CPU_PROVIDER or self._append_by_name(name, options)

    def _append_by_name(self, name: str, options: int) -> bool:
        """Older releases know only a short name, which they spell in more than one way."""
        short = name.removesuffix("ExecutionProvider")
        spellings = (name, short, short.upper(), short.replace("Gpu", "GPU"))
        for spelling in spellings if self._version >= slots.ORT_API_VERSION else ():
            try:
                slot = slots.SLOT_SESSION_OPTIONS_APPEND_EXECUTION_PROVIDER
                self._api.call(slot, options, spelling.encode(), None, None, c_size_t(0))
                return True
            except Refusal as refusal:
                if _UNKNOWN_NAME not in refusal.message:
                    raise
        return False

    def _available(self) -> list[str]:
        if self._version < _FIRST_API_WITH_LIST:
            return [CPU_PROVIDER]
        array, count = c_void_p(), c_int()
        self._api.call(slots.SLOT_GET_AVAILABLE_PROVIDERS, byref(array), byref(count))
        names = [text_at(entry(array.value or 0, index)) for index in range(count.value)]
        self._api.call(slots.SLOT_RELEASE_AVAILABLE_PROVIDERS, array, count)
        return names

    def _load(self, name: str, options: int) -> bool:
        _tell(name)
        try:
            has_loaded = self.append(name, options)
        except Refusal as refusal:
            _tell(name, loads=False, refusal=refusal.message)
            return False
        _tell(name, loads=has_loaded or None)
        return has_loaded

    def _run(self, case: Case, name: str, folder: str) -> bool:
        """A session hands the CPU what a provider declines, in silence. The profile tells."""
        engine, options = self._engine, self._engine.new_options()
        if not self._load(name, options):
            return False
        prefix = os.path.join(folder, provider_key(name))
        engine.api.call(slots.SLOT_ENABLE_PROFILING, options, native_path(prefix))
        try:
            session = engine.session(models.add(), options)
            check_sum(case, engine, session)
        except Refusal as refusal:
            _tell(name, refusal=refusal.message)
            return False
        allocator = engine.api.pointer(slots.SLOT_GET_ALLOCATOR_WITH_DEFAULT_OPTIONS)
        file_name = engine.api.pointer(slots.SLOT_SESSION_END_PROFILING, session, allocator)
        engine.api.call(slots.SLOT_ALLOCATOR_FREE, allocator, file_name)
        ran_on = _providers_in_profile(prefix)
        _tell(name, ran_on=ran_on)
        if ran_on == [name]:
            self.working.append(name)
        return ran_on == [name]


def _tell(name: str, **facts: object) -> None:
    tell("provider", {"name": name, **facts})


def _providers_in_profile(prefix: str) -> list[str]:
    """The file's name is the prefix and a time. Nothing is returned if there is no such file."""
    folder, start = os.path.split(prefix)
    for name in os.listdir(folder):
        if name.startswith(f"{start}_"):
            with open(os.path.join(folder, name), encoding="utf-8", errors="replace") as file:
                details = [event.get("args", {}) for event in json.load(file)]
            return sorted({detail["provider"] for detail in details if "provider" in detail})
    return []
