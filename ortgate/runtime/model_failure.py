"""Why the library refused a user's model, and which release would take it."""

import os
import re

from ortgate.libraries import model_support
from ortgate.libraries.formats.model import LFS_POINTER
from ortgate.libraries.model_files import ModelFacts, Operator, is_ort_format, read_model
from ortgate.libraries.search_order import start_of
from ortgate.place import Place
from ortgate.report.model import Finding
from ortgate.report.rules import smoke as rules
from ortgate.runtime.slots import ORT_INVALID_PROTOBUF

# The library's words decide the cause, as a build's limits need not be its release's.
_IR_VERSION = re.compile(r"Unsupported model IR version|Unknown model file format version")
_IR_LIMIT = re.compile(r"max supported IR version: (\d+)")
_OPSET = re.compile(r"support for domain (\S*) is till opset (\d+)")
_OPERATOR = re.compile(
    r"No Op registered for (\S+) with domain_version"
    r"|Fatal error: (?:\S*:)?([^\s:(]+)(?:\(-?\d+\))? is not a registered function/op"
    r"|Failed to find kernel for ([^\s:(]+)\(\d+\)"
    r"|Could not find an implementation for (?:the node \S*:)?([^\s:(]+)\(\d+\)"
)
_ORT_FORMAT_VERSION = re.compile(r"ORT format model version \[?(\d+)")


class RefusedModel:
    def __init__(self, path: str, code: int, words: str, release: int) -> None:
        """`release` is the library's minor number."""
        self._path, self._code, self._words, self._release = path, code, words, release
        self._name, self._place = os.path.basename(path), Place(path)
        self._start = start_of(path)
        self._model = None if is_ort_format(self._start) else read_model(path)

    @property
    def needed_release(self) -> str | None:
        """The oldest that has the model's versions and operators, if it is newer than this one."""
        model = self._model
        needed = (
            model_support.first_for_model(model) if model and model_support.is_known(model) else 0
        )
        return f"1.{needed}" if self._release < needed < model_support.NEVER else None

    def finding(self) -> Finding:
        model, words = self._model, self._words
        if model and _IR_VERSION.search(words):
            return self._ir_version(model)
        if model and (match := _OPSET.search(words)) and match[1] in model.opsets:
            return self._opset(match[1], model.opsets[match[1]], int(match[2]))
        if match := _OPERATOR.search(words):
            return self._operator(next(filter(None, match.groups())))
        value, fault, advice = self._other_cause()
        return rules.MODEL_NOT_LOADED.finding(
            self._name,
            f"{self._name} {fault}",
            self._place,
            value=value,
            notes=[f"the library says: {words}"],
            help=advice,
        )

    def _upgrade(self, otherwise: str) -> str:
        if release := self.needed_release:
            return f"try release {release} or later, as no earlier one runs it, or {otherwise}"
        if self._model and model_support.first_for_model(self._model) == model_support.NEVER:
            return (
                f"{otherwise}: no release up to 1.{model_support.newest_known()} runs it on the CPU"
            )
        return f"try a later release or another build, or {otherwise}"

    def _ir_version(self, model: ModelFacts) -> Finding:
        limit = int(match[1]) if (match := _IR_LIMIT.search(self._words)) else None
        stops = f"reads up to {limit}" if limit else "reads only older ones"
        return rules.MODEL_IR_VERSION.finding(
            self._name,
            f"{self._name} has IR version {model.ir_version}, but the library {stops}",
            self._place,
            pinned=model.ir_version,
            actual=limit,
            help=self._upgrade(f"save the model with IR version {limit or 'an older one'}"),
        )

    def _opset(self, domain: str, version: int, limit: int) -> Finding:
        return rules.MODEL_OPSET.finding(
            self._name,
            f"{self._name} imports opset {version} of {domain}, but the library stops at {limit}",
            self._place,
            value=f"{domain} {version}",
            pinned=version,
            actual=limit,
            help=self._upgrade(f"export the model with opset {limit}"),
        )

    def _operator(self, name: str) -> Finding:
        model, described, first = self._model, name, None
        used = (
            [operator for operator in sorted(model.operators) if operator.name == name]
            if model
            else []
        )
        if model and used:
            operator = self._least_supported(used, model)
            first = model_support.first_with_operator(operator, model)
            described += f" ({operator.domain}, opset {model.opsets.get(operator.domain, '?')})"
        if not used:
            # The model does not use the operator itself: a function that it calls does.
            advice = self._upgrade("export the model without it")
        elif first is None or first == model_support.NEVER:
            advice = (
                f"no release up to 1.{model_support.newest_known()} has it for the CPU in this "
                "opset: name its provider with --provider, or export the model another way"
            )
        elif first > self._release:
            advice = self._upgrade("export the model without it")
        else:
            advice = (
                "this release has the operator, so the build leaves it out, or lacks it for these "
                "element types; use a full or a later build, or cast the inputs"
            )
        return rules.MODEL_OPERATOR.finding(
            self._name,
            f"{self._name} uses {described}, which the library cannot run",
            self._place,
            value=name,
            notes=[f"the library says: {self._words}"],
            help=advice,
        )

    @staticmethod
    def _least_supported(operators: list[Operator], model: ModelFacts) -> Operator:
        """Two domains may have an operator of one name."""

        def need(operator: Operator) -> int:
            first = model_support.first_with_operator(operator, model)
            return model_support.NEVER if first is None else first

        return max(operators, key=need)

    def _other_cause(self) -> tuple[str, str, str]:
        """A stable value, the fault and the advice."""
        if self._start.startswith(LFS_POINTER):
            return "lfs-pointer", "is a Git LFS pointer", "run `git lfs pull`"
        if is_ort_format(self._start):
            convert = "convert the ONNX model again, with the tools of this release"
            if match := _ORT_FORMAT_VERSION.search(self._words):
                fault = f"has version {match[1]} of the ORT format, which the library cannot read"
                return "ort-format-version", fault, convert
            if not self._name.lower().endswith(".ort"):
                return "ort-format-name", "is in the ORT format", "give it a name that ends in .ort"
            return "ort-format", "is in the ORT format, and does not load", convert
        if self._model is None or self._code == ORT_INVALID_PROTOBUF:
            return "not-a-model", "is no model, or is damaged", "export or download it again"
        folder, files = os.path.dirname(self._path), sorted(self._model.external_files)
        absent = [name for name in files if not start_of(os.path.join(folder, name), 1)]
        if absent or (files and "external" in self._words.lower()):
            fault = f"keeps weights in {(absent or files)[0]}, which the library cannot read"
            return "external-data", fault, "keep its data files with it, whole and by those names"
        advice = "act on the library's words"
        return "refused", "does not load", self._upgrade(advice) if self.needed_release else advice
