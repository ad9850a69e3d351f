"""Telling a true copy of upstream's header from an altered one."""

from collections.abc import Iterator, Sequence

from ortgate.abi.model import Abi, Release
from ortgate.place import Place
from ortgate.report.model import Finding
from ortgate.report.rules import verify as rules

_Facts = dict[str, dict[str, str]]


def check_copy(header: Release, recorded: Sequence[Release]) -> Iterator[Finding]:
    peers = {r.abi: r.name for r in recorded if r.api_version == header.api_version}
    differences = {name: [*_differences(header.abi, abi)] for abi, name in peers.items()}
    if differences and all(differences.values()):
        nearest = min(differences, key=lambda name: len(differences[name]))
        (subject, text), *more = differences[nearest]
        yield rules.ALTERED_HEADER.finding(
            subject,
            f"this header differs from every recorded release of API {header.api_version}: "
            f"{subject} is {text} in {nearest}{f', and {len(more)} more differ' if more else ''}; "
            f"get upstream's files with `ortgate headers fetch {nearest} --into DIR`",
            Place(header.name),
            releases=[header.name],
        )


def _differences(copy: Abi, real: Abi) -> Iterator[tuple[str, str]]:
    ours, theirs = _facts(copy), _facts(real)
    stood_in = [file for file in copy.record if _owners(real, file) & real.borrowed.keys()]
    unrecorded = set(real.borrowed).union(*(_owners(copy, file) for file in stood_in))
    for owner in dict.fromkeys([*theirs, *ours]):
        here, there = ours.get(owner, {}), theirs.get(owner, {})
        subjects = list(dict.fromkeys([*there, *here]))
        if owner in unrecorded:
            # Another release stands in, and only an enumerator's value never changed upstream.
            subjects = [name for name in copy.enums.get(owner, ()) if name in there]
        for subject in subjects if owner not in copy.borrowed else ():
            mine, upstream = here.get(subject, "absent"), there.get(subject, "absent")
            if mine != upstream:
                yield subject, f"{mine} here, but {upstream}"


def _owners(abi: Abi, file: str) -> set[str]:
    part = abi.record.get(file)
    return {*part["enums"], *part["structs"]} if part else set()


def _facts(abi: Abi) -> _Facts:
    facts: _Facts = {
        enum: {name: str(value) for name, value in values.items()}
        for enum, values in abi.enums.items()
    }
    for name, struct in abi.structs.items():
        facts[name] = {
            f"{name}.{member.name}": f"{_shape(abi, member.ctype)} at byte {member.offset}"
            for member in struct.members
        }
    return facts


def _shape(abi: Abi, ctype: str) -> str:
    if function := abi.prototype(ctype):
        listed = ", ".join(_shape(abi, each.ctype) for each in function.parameters if each.name)
        return f"{_shape(abi, function.result)}({listed})"
    return str(abi.scalar(ctype))
