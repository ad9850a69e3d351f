"""Making one finding of a fault that several targets share."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ortgate.checks.verify import BindingResult
from ortgate.place import Place
from ortgate.report.model import Finding
from ortgate.report.rules import verify as rules

_WRONG_NUMBERS = (rules.WRONG_SLOT, rules.WRONG_ENUM, rules.WRONG_LAYOUT)
_ABOUT_POSITIONS = {rule.id for rule in (*_WRONG_NUMBERS, rules.MISSING_MEMBER, rules.EXTRA_MEMBER)}


class _Cause(NamedTuple):
    place: Place | None
    rule: str
    severity: str
    subject: str
    variant: int = 0
    """Two builds for one target may get the same line wrong in two ways."""


class _Fault:
    def __init__(self) -> None:
        self.by_target: dict[str, Finding] = {}
        self.targets_checked = 1
        self.is_foreign = True
        """It shows only in a branch for a target that was not asked for."""


def merge_targets(by_binding: Iterable[Sequence[BindingResult]]) -> list[Finding]:
    faults: dict[_Cause, _Fault] = {}
    for results in by_binding:
        asked = [result for result in results if result.binding.target is None]
        targets = {result.scope.target for result in asked or results}
        for result in sorted(results, key=lambda checked: checked.binding.target is not None):
            is_foreign = bool(asked and result.binding.target)
            for cause, finding in _with_causes(result.findings):
                fault = faults.setdefault(cause, _Fault())
                if fault.is_foreign or not is_foreign:
                    fault.by_target.setdefault(result.scope.target.name, finding)
                    fault.targets_checked, fault.is_foreign = len(targets), is_foreign
    merged = map(_merged, faults.values())
    return sorted(merged, key=lambda finding: finding.place.order if finding.place else ())


def _with_causes(findings: Iterable[Finding]) -> Iterator[tuple[_Cause, Finding]]:
    variants: Counter[_Cause] = Counter()
    causes: dict[tuple[_Cause, object], _Cause] = {}
    for finding in findings:
        # The scale of `11 * pointer_size` differs by target, though the literal is the same.
        place = finding.place and finding.place._replace(scale=1)
        cause = _Cause(place, finding.rule_names[-1], finding.severity, finding.subject)
        value = finding.value if finding.severity == "error" else None
        if (cause, value) not in causes:
            causes[cause, value] = cause._replace(variant=variants[cause])
            variants[cause] += 1
        yield causes[cause, value], finding


def _merged(fault: _Fault) -> Finding:
    (target, finding), *rest = fault.by_target.items()
    same = fault.by_target.values()
    is_partial = len(same) < fault.targets_checked
    if any(other.message != finding.message for other in same):
        suffix = f" (on {target}; likewise on {', '.join(name for name, _ in rest)})"
    else:
        suffix = f" (on {', '.join(fault.by_target)})" if is_partial or fault.is_foreign else ""
    differs = any(other.actual != finding.actual for other in same)
    if differs or (is_partial and not fault.is_foreign):
        reason = "the number differs among the checked targets"
        # A mirror's reason is its help, which holds for one target alone.
        own = finding.manual_fix if finding.manual_fix != finding.help else None
        finding = finding._replace(manual_fix=own or reason)
        if finding.rule in _ABOUT_POSITIONS:
            finding = finding._replace(help="no one number is right on all the checked targets")
    if len(values := dict.fromkeys(other.value for other in same)) > 1:
        # An entry for the fault on one target must not cover another fault on the next.
        finding = finding._replace(value=" | ".join(map(str, values)))
    return finding._replace(
        message=finding.message + suffix,
        releases=tuple(dict.fromkeys(name for other in same for name in other.releases)),
        targets=tuple(fault.by_target),
    )
