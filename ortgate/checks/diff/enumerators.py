"""How the enumerators of one enum changed. Their order is free: only values count."""

from collections.abc import Iterator, Mapping
from itertools import groupby, pairwise

from ortgate.abi.model import Abi
from ortgate.checks.diff.change import Change
from ortgate.report.rules import Rule
from ortgate.report.rules import diff as rules
from ortgate.report.wording import count


def enumerator_changes(enum: str, new_enum: str, old: Abi, new: Abi) -> Iterator[Change]:
    before, after = old.enums[enum], new.enums.get(new_enum, {})
    was, now = _width(old, enum), _width(new, new_enum)
    if was and now and was != now:
        text = f"{enum} was {count(was, 'byte')} wide and is {now}"
        yield Change(rules.TYPE_CHANGED, enum, (), text, was, now)
    if before == after:
        return

    def change(rule: Rule, name: str, text: str, *others: str) -> Change:
        values = before.get(name), new.enumerators.get(name)
        return Change(rule, enum, (name, *others), f"{name} {text}", *values, is_enum=True)

    came = {name: value for name, value in after.items() if name not in old.enumerators}
    successors = {value: name for name, value in reversed(came.items())}
    steady = {value: name for name, value in after.items() if before.get(name) == value}
    found: dict[str, Change] = {}
    for name, value in before.items():
        if name in new.enumerators:
            continue
        if successor := successors.pop(value, None):
            del came[successor]
            found[name] = change(rules.RENAMED, name, f"({value}) is now {successor}", successor)
            found[name] = found[name]._replace(old=name, new=successor)
        else:
            removal = change(rules.DECLARATION_REMOVED, name, f"({value}) was removed from {enum}")
            found[name] = removal._replace(is_source_only=value in steady)
    for name, value in came.items():
        found[name] = change(rules.ADDED, name, f"= {value} was added to {enum}")
    predecessors = [{name: last for last, name in pairwise(side)} for side in (after, before)]
    for run in _renumbered_runs(before, new.enumerators):
        first = run[0]
        cause = next(filter(None, (found.get(side.get(first, "")) for side in predecessors)), None)
        if cause and cause.rule in (rules.ADDED, rules.DECLARATION_REMOVED) and not cause.displaced:
            rule = rules.ENUMERATOR_RENUMBERED if cause.rule is rules.ADDED else cause.rule
            cause = cause._replace(rule=rule, is_source_only=False)
        else:
            text = f"was {before[first]} and is {new.enumerators[first]}"
            cause, run = change(rules.ENUMERATOR_RENUMBERED, first, text), run[1:]
        if run:
            which = run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}"
            message = f"{cause.message}, which renumbers {count(len(run), 'other')} ({which})"
            cause = cause._replace(message=message, displaced=tuple(run))
        found[cause.subject] = cause
    yield from found.values()


def _width(abi: Abi, enum: str) -> int | None:
    """It follows from the values and from packing, and is measured where it is used by value."""
    spellings = (f"{prefix}{enum}" for prefix in ("", "enum ", "const ", "const enum "))
    measured = filter(abi.measures["types"].__contains__, spellings)
    return next((abi.scalar(spelled).size for spelled in measured), None)


def _renumbered_runs(before: Mapping[str, int], after: Mapping[str, int]) -> Iterator[list[str]]:
    """Neighbours whose values changed by the same amount have one cause."""
    for shift, run in groupby(before, lambda name: after.get(name, before[name]) - before[name]):
        if shift:
            yield list(run)
