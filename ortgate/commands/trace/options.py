"""`ortgate trace`: the option keys that a run gave to the library, and that it ignores."""

from collections.abc import Iterable, Iterator

from ortgate.abi.extras.options import option_fault, options
from ortgate.checks.usage import option_finding
from ortgate.report.model import Finding
from ortgate.report.rules.verify import UNKNOWN_OPTION
from ortgate.runtime.tracing.callers import Callers
from ortgate.runtime.tracing.log import GivenKey

_SETTERS = {"session": "AddSessionConfigEntry", "run": "AddRunConfigEntry"}

Judged = list[tuple[GivenKey, Finding]]


def judged_keys(keys: Iterable[GivenKey]) -> Judged:
    return [(key, finding) for key in keys if (finding := _judge(key))]


def _judge(key: GivenKey) -> Finding | None:
    releases, called = [key.site.library.version], key.site.function.name
    if fault := option_fault(key.text, releases):
        return option_finding(key.text, fault, releases)
    option = options().get(key.text)
    if option and called in _SETTERS.values() and _SETTERS.get(option.kind, called) != called:
        message = f"{key.text} is a {option.kind} option, and was given to {called}"
        advice = f"give it to {_SETTERS[option.kind]}"
        return UNKNOWN_OPTION.finding(key.text, message, pinned=key.text, help=advice)
    return None


def key_findings(judged: Judged, callers: Callers) -> Iterator[Finding]:
    """One for each key, however many processes gave it."""
    for finding in dict.fromkeys(finding for _, finding in judged):
        keys = [key for key, same in judged if same == finding]
        yield finding._replace(
            place=callers.place(keys[0].site),
            notes=tuple(callers.notes(keys[0].site)),
            occurrences=sum(key.occurrences for key in keys),
        )
