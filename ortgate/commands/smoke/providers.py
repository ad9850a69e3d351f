"""`ortgate smoke`: what became of each execution provider, and why."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from ortgate.checks.audit.providers import BRIDGE_NAMES, check_provider
from ortgate.errors import did_you_mean
from ortgate.libraries.host_loading import HostLoader
from ortgate.libraries.providers import system_needs
from ortgate.libraries.search_order import search_variable
from ortgate.libraries.shipped import Shipped, Unusable
from ortgate.report.model import Finding, Report, Severity
from ortgate.report.rules import smoke as rules
from ortgate.runtime.child import provider_key
from ortgate.runtime.run_result import ProviderResult, RunResult

# The providers that ONNX Runtime loads from a file, and how that file's name ends.
_IN_FILES = {
    "cuda": "cuda",
    "tensorrt": "tensorrt",
    "rocm": "rocm",
    "migraphx": "migraphx",
    "dnnl": "dnnl",
    "openvino": "openvino",
    "cann": "cann",
    "vitisai": "vitisai",
    "nvtensorrtrtx": "nv_tensorrt_rtx",
}
_DRIVER_LIBRARIES = {"libcuda.so.1", "nvcuda.dll"}
_ADD_ONS = ("CUDA", "cuDNN", "TensorRT")


def check_providers(path: str, result: RunResult, asked: Sequence[str]) -> Report:
    """A provider that was asked for gives errors. One that the build merely lists, warnings."""
    loader = HostLoader()
    available = [provider_key(name) for name in result.available_providers]
    findings = [_not_in_build(key, available) for key in asked if key not in available]
    providers = [_Provider(tried, path, loader, asked) for tried in result.providers]
    for provider in providers:
        findings += provider.findings()
    # Several providers may miss the same onnxruntime_providers_shared: one finding serves all.
    distinct = {
        (finding.rule, finding.subject): finding for finding in sorted(findings, key=_is_error)
    }
    unproven = [
        provider.key for provider in providers if provider.is_asked and not provider.result.ran_on
    ]
    return Report(
        "smoke",
        list(distinct.values()),
        {},
        [provider.sentence() for provider in providers],
        {"providers": [provider.details() for provider in providers]},
        shortfall=f"Add could not be shown to run on {unproven[0]}" if unproven else None,
    )


def _is_error(finding: Finding) -> bool:
    return finding.severity == "error"


def _not_in_build(key: str, available: list[str]) -> Finding:
    return rules.PROVIDER_NOT_LOADED.finding(
        key,
        f"this build has no provider named {key}{did_you_mean(key, available)}",
        value="not-in-build",
        notes=[f"it has: {', '.join(available)}"],
        help="use a build that has the provider, such as onnxruntime-gpu for CUDA",
    )


class _Provider:
    def __init__(
        self, result: ProviderResult, path: str, loader: HostLoader, asked: Sequence[str]
    ) -> None:
        self.result, self.key = result, provider_key(result.name)
        self.is_asked = self.key in asked
        self._loader, self._library = loader, loader.file(path)
        self._path: str | None = None
        self._file: Shipped | None = None
        self._missing: list[str] = []
        if self._library and self.key in _IN_FILES:
            bridge = BRIDGE_NAMES[self._library.binary.format]
            name = bridge.replace("shared", _IN_FILES[self.key])
            self._path = os.path.join(os.path.dirname(path), name)
            self._file = loader.file(self._path)
            if self._file and not result.loads:
                loaded = bridge, self._library.binary.soname or self._library.name
                self._missing = loader.missing(self._file, loaded)

    @property
    def _loads(self) -> bool | None:
        """Whether the provider loads. None if it was not tried, and its file shows no fault."""
        if self.result.loads is None and self._path and (self._missing or not self._file):
            return False
        return self.result.loads

    def findings(self) -> Iterator[Finding]:
        severity: Severity = "error" if self.is_asked else "warning"
        shipped = self._file and self._library and [self._file, self._library]
        causes = list(check_provider(shipped[0], shipped, self._loader)) if shipped else []
        # ONNX Runtime may yet have found the bridge, by the loader's own search.
        causes = [
            cause
            for cause in causes
            if not self._loads or cause.rule != rules.MISSING_DEPENDENCY.id
        ]
        yield from (cause._replace(severity=severity) for cause in causes)
        if self._loads is False and (self._missing or not causes):
            yield self._not_loaded()._replace(severity=severity)
        elif self._loads and self.result.refusal:
            message = f"the {self.key} provider loads, but cannot run Add: {self.result.refusal}"
            yield rules.PROVIDER_NOT_USED.finding(self.key, message, value="refused")
        elif self.result.ran_on and self.result.ran_on != [self.result.name]:
            ran_on = " and ".join(map(provider_key, self.result.ran_on))
            message = f"the {self.key} provider loads, but Add ran on {ran_on}"
            yield rules.PROVIDER_NOT_USED.finding(self.key, message, value=ran_on)

    def _not_loaded(self) -> Finding:
        value, fault, advice = self._cause()
        is_explained = value != "refused"
        return rules.PROVIDER_NOT_LOADED.finding(
            self.key,
            f"the {self.key} provider cannot load: {fault}",
            value=value,
            notes=[] if is_explained else [f"the library says: {self.result.refusal}"],
            help=advice,
        )

    def _cause(self) -> tuple[str, str, str]:
        """A stable value, the fault and the advice."""
        if self._missing:
            needs = system_needs(self._file.binary) if self._file else {}
            parts = [f"{name} {needs[name]}" for name in _ADD_ONS if name in needs]
            parts += ["NVIDIA's driver"] if _DRIVER_LIBRARIES & {*self._missing} else []
            wanted = ", ".join(parts)
            return (
                "missing-libraries",
                f"the loader cannot find {', '.join(self._missing)}",
                f"install {wanted or 'them'}, or add their folders to {search_variable()}",
            )
        if self._path and not self._file:
            name = os.path.basename(self._path)
            advice = "put the file from the same release beside the library"
            for file in self._loader.read(self._path):
                if isinstance(file, Unusable):
                    return file.kind, f"{name} {file.problem}", file.remedy
            return "no-file", f"{name} is not beside the library", advice
        return "refused", "ONNX Runtime refuses it", "check the driver and the device"

    def sentence(self) -> str:
        if self.result.ran_on == [self.result.name]:
            state = "Add ran on it"
        else:
            state = {True: "loads", False: "cannot load", None: "not tried"}[self._loads]
        return f"Provider {self.key}: {state}."

    def details(self) -> dict[str, Any]:
        return {
            "name": self.result.name,
            "loads": self._loads,
            "ran_on": self.result.ran_on,
            "path": self._path if self._file else None,
            "missing": self._missing,
            "needs": system_needs(self._file.binary) if self._file else {},
        }
