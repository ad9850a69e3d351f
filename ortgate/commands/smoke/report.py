"""`ortgate smoke`: turning what a run showed into its report."""

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ortgate.abi.index import Index
from ortgate.commands.runs.library import Chosen
from ortgate.place import Place
from ortgate.report.model import Finding, Report
from ortgate.report.rules import smoke as rules
from ortgate.report.wording import count
from ortgate.runtime.run_result import RunResult
from ortgate.runtime.versions import check_request, check_version, served_text
from ortgate.worker import EXIT_STEP

if TYPE_CHECKING:
    from ortgate.commands.smoke.consumers import Consumers
    from ortgate.commands.smoke.pins import Pins
    from ortgate.runtime.dlls import Dependency

_NO_PINS = {"slots": 0, "enums": 0, "structs": 0, "signatures": 0, "unchecked": 0, "releases": ()}
_NOTHING = Report("smoke", [], {}, [])


class Run(NamedTuple):
    chosen: Chosen
    result: RunResult
    records: Index
    api_version: int | None
    pins: "Pins | None"
    consumers: "Consumers | None"
    providers: Sequence[str]
    models: Sequence[str]
    full: bool
    missing_dlls: "Sequence[Dependency]"

    @property
    def path(self) -> str:
        return self.chosen.copies[0].path


def build_report(run: Run) -> Report:
    """Each part imports its checks only if it has something to check."""
    result, findings = run.result, _run_findings(run)
    parts = [_consumers(run, findings), _providers(run), _models(run), _request(run)]
    findings += (finding for part in parts for finding in part.findings)
    null_slots = run.pins.null_slot_names(result) if run.pins and run.full else None
    findings += _unreported_null_slots(null_slots or [], findings)
    copies = _other_copies(run, findings)
    findings += copies.findings
    library = {
        "path": os.path.realpath(run.path),
        "version": result.version,
        "api_versions": [result.served[0], result.served[-1]] if result.served else None,
        "found_because": run.chosen.copies[0].reason,
        **copies.details,
        **({"null_slots": null_slots} if run.full else {}),
    }
    summary = [
        f"Library: {library['path']} ({library['found_because']}).",
        *(
            [f"Version {result.version} serves API {served_text(result.served)}."]
            if result.served
            else ()
        ),
        *copies.summary,
        *_case_sentences(result.cases),
        *_full_sentences(result.cases, null_slots),
        *(sentence for part in parts for sentence in part.summary),
    ]
    checked = {"cases": len(result.cases), "consumers": 0, **_NO_PINS}
    details: dict[str, Any] = {"library": library, "cases": result.cases}
    for part in parts:
        checked |= part.checked
        details |= part.details
    shortfalls = [_shortfall(result, findings), *(part.shortfall for part in parts)]
    return Report(
        "smoke",
        [finding._replace(place=finding.place or Place(run.path)) for finding in findings],
        checked,
        summary,
        details,
        shortfall=next(filter(None, shortfalls), None),
        verbose_summary=[
            sentence for part in (copies, *parts) for sentence in part.verbose_summary
        ],
    )


def _run_findings(run: Run) -> list[Finding]:
    result, findings = run.result, list(run.result.findings)
    if result.has_failed_to_run or result.made_stack_executable or run.missing_dlls:
        from ortgate.runtime.load_failure import with_causes

        findings = with_causes(run.path, result, run.missing_dlls)
    if result.served:
        findings += check_version(run.records, result.version or "", result.served)
    return findings


def _request(run: Run) -> Report:
    served = run.result.served
    if run.pins and run.pins.bindings:
        report = run.pins.check(run.result)
        return report._replace(findings=[*report.findings, *run.pins.missing_exports(run.path)])
    if run.api_version and served:
        return _NOTHING._replace(
            findings=[*check_request(run.records, run.api_version, served, None)]
        )
    return _NOTHING


def _consumers(run: Run, so_far: list[Finding]) -> Report:
    is_no_runtime = any(
        finding.rule in (rules.NOT_A_LIBRARY.id, rules.NO_ENTRY_POINT.id) for finding in so_far
    )
    if is_no_runtime or not (run.consumers or run.full):
        return _NOTHING
    from ortgate.commands.smoke.consumers import check_soname_link

    findings = list(run.consumers.check(run.path)) if run.consumers else []
    # A package's own code loads its library by the path.
    is_linkable = run.result.served and not run.chosen.unpacked_in
    if is_linkable and all(finding.rule != rules.MISSING_SONAME_LINK.id for finding in findings):
        findings += check_soname_link(run.path)
    if not run.consumers:
        return _NOTHING._replace(findings=findings)
    return Report(
        "smoke",
        findings,
        {"consumers": len(run.consumers)},
        [f"Compared {count(len(run.consumers), 'consumer')} with the library."],
        {"consumers": run.consumers.details},
        verbose_summary=[
            f"{consumer['path']} gets {consumer['library']} through {consumer['through']}."
            for consumer in run.consumers.details
            if consumer["library"]
        ],
    )


def _providers(run: Run) -> Report:
    if not run.result.available_providers:
        shortfall = "the run ended before any provider was tried" if run.providers else None
        return _NOTHING._replace(shortfall=shortfall)
    from ortgate.commands.smoke.providers import check_providers

    return check_providers(run.path, run.result, run.providers)


def _models(run: Run) -> Report:
    if not run.models:
        return _NOTHING
    cases = {case["name"]: case for case in run.result.cases}
    findings = []
    models: list[dict[str, Any]] = []
    for number, path in enumerate(run.models, 1):
        case, needed = cases.get(f"model-{number}", {}), None
        if "reason" in case:
            from ortgate.runtime.model_failure import RefusedModel

            refused = RefusedModel(path, case["code"], case["reason"], run.result.served[-1])
            findings.append(refused.finding())
            needed = refused.needed_release
        models.append({"path": path, "loads": case.get("ok"), "needs_release": needed})
    states = {True: "loads", False: "does not load", None: "was not tried"}
    untried = [model["path"] for model in models if model["loads"] is None]
    return Report(
        "smoke",
        findings,
        {"models": len(models) - len(untried)},
        [f"Model {model['path']} {states[model['loads']]}." for model in models],
        {"models": models},
        shortfall=f"the run ended before {untried[0]} was tried" if untried else None,
    )


def _other_copies(run: Run, so_far: list[Finding]) -> Report:
    copies, packed = run.chosen.copies, run.chosen.packed
    if len(copies) == 1 and not packed:
        return _NOTHING._replace(details={"other_copies": [], "other_platforms": []})
    from ortgate.checks.audit.requests import Request
    from ortgate.commands.smoke.copies import check_copies

    requests = run.pins.requests() if run.pins and run.pins.bindings else []
    if run.api_version:
        requests = [Request([run.api_version], "--api-version")]
    report = check_copies(copies, packed, run.result.version, run.records, requests)
    # These findings already say that a consumer gets another copy.
    said = {rules.COPIES_DIFFER.id, rules.SYMBOL_VERSION_MISMATCH.id, rules.SONAME_MISMATCH.id}
    if any(finding.rule in said for finding in so_far):
        kept = [finding for finding in report.findings if finding.rule != rules.COPIES_DIFFER.id]
        return report._replace(findings=kept)
    return report


def _shortfall(result: RunResult, findings: Sequence[Finding]) -> str | None:
    """What the errors kept from being checked. It is shown if the config accepts them all."""
    rule_ids = ", ".join(
        dict.fromkeys(finding.rule for finding in findings if finding.severity == "error")
    )
    advice = f"accepting {rule_ids} cannot make up for that; remove the entry to see the cause"
    if not any(case["ok"] for case in result.cases):
        return f"the library ran no model, and {advice}"
    for finding in findings:
        if finding.rule in (rules.CRASH.id, rules.HANG.id) and finding.subject != EXIT_STEP:
            return f"the run ended early, in {finding.subject}, and {advice}"
        if finding.rule == rules.WRONG_PLATFORM.id:
            return f"{finding.subject} was not compared with the library, and {advice}"
    return None


def _unreported_null_slots(names: list[str], findings: list[Finding]) -> list[Finding]:
    reported = {finding.subject for finding in findings if finding.rule == rules.NULL_SLOT.id}
    return [
        rules.NULL_SLOT.finding(f"OrtApi.{name}", f"{name} is NULL", severity="warning")
        for name in names
        if f"OrtApi.{name}" not in reported
    ]


def _case_sentences(cases: list[dict[str, Any]]) -> Iterator[str]:
    if not cases:
        yield "No case could run."
        return
    if total := cases[0].get("output"):
        numbers = ", ".join(f"{float(number):g}" for number in total)
        yield f"Add: [1, 2, 3] + [6, 5, 4] = [{numbers}]."
    failed = [case["name"] for case in cases if not case["ok"]]
    if failed or len(cases) > 1:
        names = f"; failed: {', '.join(failed)}" if failed else ""
        yield f"Passed {len(cases) - len(failed)} of {count(len(cases), 'case')}{names}."


def _full_sentences(cases: list[dict[str, Any]], null_slots: list[str] | None) -> Iterator[str]:
    for label, is_supported in (("Supported", True), ("Unsupported", False)):
        names = [case["name"] for case in cases if case.get("supported") is is_supported]
        if types := ", ".join(name.removeprefix("type-") for name in names):
            yield f"{label} element types: {types}."
    outputs = {case["name"]: case.get("output") for case in cases if case["ok"]}
    for name, label in (("highest-ir-version", "IR version"), ("highest-opset", "opset")):
        if name in outputs:
            yield f"Highest {label} accepted: {outputs[name] or 'no limit was met'}."
    if null_slots is not None:
        yield f"NULL slots in the known OrtApi: {', '.join(null_slots) or 'none'}."
