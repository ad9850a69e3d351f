"""Findings for the calls that the layer objected to."""

from collections.abc import Iterable, Iterator

from ortgate.report.model import Finding
from ortgate.report.rules import trace as rules
from ortgate.report.rules.verify import BEYOND_API_VERSION, NARROW_PATH
from ortgate.runtime.tracing.callers import Callers
from ortgate.runtime.tracing.hazards import Diagnosis, diagnose_hazard
from ortgate.runtime.tracing.log import Fault, FaultKind, Life, Site
from ortgate.runtime.tracing.plan import Effect, Function, Plan

MAX_NOTES = 8
_NEARBY_SLOTS = 4
_GIVING_UP = ("RELEASED", "TAKEN", "TAKEN_IF_CLEARED")


def fault_findings(faults: Iterable[Fault], plan: Plan, callers: Callers) -> list[Finding]:
    """A fault is one finding for each line and that line's caller, which may be the culprit."""
    findings: dict[object, Finding] = {}
    for fault in faults:
        diagnosis = _diagnose(fault, plan, callers)
        # What is given to `free` is known by the call that it came from.
        origin = fault.handle.made if fault.site.is_libc_free else None
        subject = slot_subject(origin or fault.site, plan)
        culprit, origin_notes = fault.site, []
        if fault.read_at and callers.place(fault.read_at):
            culprit, origin_notes = fault.read_at, [f"given by {callers.call(fault.site)}"]
        key = diagnosis.rule.id, subject, diagnosis.value, *callers.stack(culprit)[:2]
        first = findings.get(key) or diagnosis.rule.finding(
            subject,
            diagnosis.message,
            callers.place(culprit),
            value=diagnosis.value,
            help=diagnosis.help,
            occurrences=0,
            severity="warning" if diagnosis.rule is rules.CALL_ORDER else "error",
        )
        notes = [*first.notes, *callers.notes(culprit), *origin_notes, *diagnosis.notes]
        findings[key] = first._replace(
            occurrences=first.occurrences + fault.occurrences,
            notes=tuple(dict.fromkeys(notes))[:MAX_NOTES],
        )
    return list(findings.values())


def slot_of(site: Site, plan: Plan) -> int | None:
    """None for a function that is in no table."""
    names = [function.name for function in plan.functions_of(site.release, site.function.table)]
    return names.index(site.function.name) if names else None


def slot_subject(site: Site, plan: Plan) -> str:
    function = site.function
    return function.subject if function.is_recorded else f"{function.table}[{slot_of(site, plan)}]"


def with_article(handle_type: str) -> str:
    """`an OrtValue`, `a provider list`, `allocator memory`."""
    if handle_type.endswith("memory"):
        return handle_type
    return f"{'an' if handle_type.startswith('O') else 'a'} {handle_type}"


def _diagnose(fault: Fault, plan: Plan, callers: Callers) -> Diagnosis:
    if fault.kind in (FaultKind.NEWER_SLOT, FaultKind.PAST_END):
        return _beyond_version(fault, plan)
    if fault.kind > FaultKind.PAST_END:
        return diagnose_hazard(fault, callers)
    function, handle = fault.site.function, fault.handle
    effect = function.effects[fault.effect]
    name = function.parameters[effect.parameter]
    where = f"an entry of `{name}`" if effect.depth else f"`{name}`"
    history = tuple(_history(handle, callers))
    value = f"{name}: {handle.handle_type}"
    match fault.kind:
        case FaultKind.NULL_RESULT:
            message = f"`{name}` is NULL, and {function.name} writes its result there"
            return Diagnosis(rules.NULL_RESULT, message, name)
        case FaultKind.NARROW_PATH:
            message = f"`{name}` is a narrow string, and on Windows {function.name} takes UTF-16"
            return Diagnosis(NARROW_PATH, message, name, "encode the path as UTF-16 on Windows")
        case FaultKind.OTHER_TYPE:
            return _wrong_handle(fault, effect, where, plan, callers)._replace(value=value)
        case FaultKind.NOT_OWNED:
            taker = handle.ended.function.name if handle.ended else None
            lender = handle.made.function.name if handle.made else "the library"
            reason = f"{taker} took over" if taker else f"{lender} only lent"
            message = f"{where} is {with_article(handle.handle_type)} that {reason}"
            advice = "do not release it: its owner does"
            notes = tuple(_history(handle, callers, "lent" if not taker else "made", "taken over"))
            return Diagnosis(rules.DOUBLE_RELEASE, message, f"{value}, not owned", advice, notes)
        case FaultKind.OWNER_RELEASED:
            owner = fault.other.handle_type
            message = f"{where} is {with_article(handle.handle_type)} whose {owner} was released"
            ended = fault.other.ended
            history += (f"its {owner} was released by {callers.call(ended)}",) if ended else ()
            advice = f"keep the {owner} alive for as long as the {handle.handle_type} is used"
            return Diagnosis(
                rules.USE_AFTER_RELEASE, message, f"{value} of {owner}", advice, history
            )
    is_release = effect.use in _GIVING_UP
    message = (
        f"{where} is {with_article(handle.handle_type)} that was {'already ' * is_release}released"
    )
    rule = rules.DOUBLE_RELEASE if is_release else rules.USE_AFTER_RELEASE
    return Diagnosis(rule, message, value, notes=history)


def _history(
    handle: Life, callers: Callers, began: str = "made", ended: str = "released"
) -> Iterator[str]:
    if handle.made:
        yield f"{began} by {callers.call(handle.made)}"
    if handle.ended:
        yield f"{ended} by {callers.call(handle.ended)}"


def _beyond_version(fault: Fault, plan: Plan) -> Diagnosis:
    site, function = fault.site, fault.site.function
    slot, version = slot_of(site, plan), site.library.version
    if fault.kind == FaultKind.NEWER_SLOT:
        message = (
            f"{function.name} needs API version {function.since}, but its table was requested "
            f"with version {site.version}"
        )
        advice = f"request version {function.since} or later, or stop calling {function.name}"
        return Diagnosis(BEYOND_API_VERSION, message, site.version, advice)
    length = site.release.tables[function.table].length
    message = f"slot {slot} is past the end of {function.table}: {version} has {length} slots"
    advice = "correct the slot's number"
    if function.is_recorded:
        advice = f"request API version {function.since}, and use a library that serves it"
    return Diagnosis(BEYOND_API_VERSION, message, "past the end", advice)


def _wrong_handle(
    fault: Fault, effect: Effect, where: str, plan: Plan, callers: Callers
) -> Diagnosis:
    function, actual = fault.site.function, fault.handle.handle_type
    wanted = with_article(effect.handle_type) if effect.handle_type else "the place for a result"
    message = f"{where} is {with_article(actual)}, but {function.name} takes {wanted} there"
    notes = [*_history(fault.handle, callers, ended="taken over")]
    if earlier := fault.other.ended:
        notes.append(
            f"{wanted} lay at this address until {callers.call(earlier)}, so this may be a use "
            "after release"
        )
    advice = None
    if effect.use == "RELEASED" and (releaser := plan.releaser(actual)):
        advice = f"release {with_article(actual)} with {releaser}"
    slot = slot_of(fault.site, plan)
    if other := _swapped_with(fault, effect):
        advice = f"swap `{function.parameters[effect.parameter]}` and `{other}`"
    elif slot is not None and (fitting := _fitting_slots(fault, slot, plan)):
        listed = " or ".join(f"{neighbour.name} (slot {at})" for at, neighbour in fitting)
        message += f"; the arguments fit {listed}"
        advice = advice or f"check the slot's number: this call went to slot {slot}"
    return Diagnosis(rules.WRONG_HANDLE, message, actual, advice, tuple(notes))


def _swapped_with(fault: Fault, effect: Effect) -> str | None:
    """The parameter that got this one's type, and that takes the type which this one got."""
    function = fault.site.function
    swapped = fault.handle.handle_type, effect.handle_type
    others = (
        function.parameters[other.parameter]
        for other in function.effects
        if other.use == "READ" and (other.handle_type, fault.types[other.parameter]) == swapped
    )
    return next(others, None)


def _fitting_slots(fault: Fault, slot: int, plan: Plan) -> list[tuple[int, Function]]:
    """The nearest slots that take just the handles that the call was given."""
    table = plan.functions_of(fault.site.release, fault.site.function.table)
    seen = fault.types[: len(fault.site.function.ctypes)]
    for distance in range(1, _NEARBY_SLOTS + 1):
        slots = [at for at in (slot - distance, slot + distance) if 0 <= at < len(table)]
        if fitting := [(at, table[at]) for at in slots if _fits(table[at], seen, fault)]:
            return fitting
    return []


def _fits(function: Function, seen: list[str], fault: Fault) -> bool:
    taken = {
        effect.parameter: effect.handle_type
        for effect in function.effects
        if effect.depth == 0 and effect.use in ("READ", *_GIVING_UP)
    }
    # Registers past a function's parameters hold anything, so only its parameters are compared.
    given = {
        at: handle_type
        for at, handle_type in enumerate(seen[: len(function.ctypes)])
        if handle_type
    }
    at_fault = fault.site.function.effects[fault.effect].parameter
    return at_fault in given and given.items() <= taken.items()
