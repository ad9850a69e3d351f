"""Reading the findings back from a report that `--format json` wrote."""

import json
import os
import sys
from typing import Any

from ortgate.config import CHECKS
from ortgate.errors import CannotCheck
from ortgate.files import MAX_TEXT_BYTES, read_bytes, refuse_oversize
from ortgate.place import Place
from ortgate.report.json_report import SCHEMA
from ortgate.report.model import SEVERITIES, Finding, Report
from ortgate.report.rules import all_rules

_ADVICE = "write one with --format json"


def read_report(path: str) -> Report:
    """`-` is standard input. Of each finding, only what an accept entry needs is read."""
    name = "standard input" if path == "-" else path
    data = sys.stdin.buffer.read(MAX_TEXT_BYTES + 1) if path == "-" else read_bytes(path)
    refuse_oversize(name, len(data))
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise CannotCheck(f"{name} is not JSON; {_ADVICE}") from error
    match document:
        case {"schema": int(schema), "command": str(command), "findings": list(listed)} if (
            schema == SCHEMA and command in CHECKS
        ):
            # Accepted findings go first, so that each keeps its entry, and a new line that reads
            # the same is left to be accepted.
            accepted = document.get("accepted")
            both = [*accepted, *listed] if isinstance(accepted, list) else listed
            findings = [_finding(name, one) for merged in both for one in _at_each_place(merged)]
        case _:
            raise CannotCheck(f"{name} is not a report of this version of ortgate; {_ADVICE}")
    # An error with no `accept` text shows that the run left its main check undone.
    is_hopeless = any(
        fields["severity"] == "error" and not fields.get("accept") for fields in listed
    )
    shortfall = (
        f"the run in {name} left its main check undone, which no accept entry makes up for; "
        "mend its errors first"
    )
    return Report(command, findings, {}, [], shortfall=shortfall if is_hopeless else None)


def _at_each_place(fields: Any) -> list[Any]:
    """A report merges the findings of one cause, but each of them needs its own entry."""
    match fields:
        case {"other_places": list(places)} if all(isinstance(place, dict) for place in places):
            return [fields, *(fields | place for place in places)]
    return [fields]


def _is_file_name(path: str) -> bool:
    try:
        return b"\0" not in os.fsencode(path)
    except UnicodeEncodeError:
        return False


def _finding(name: str, fields: Any) -> Finding:
    match fields:
        case {
            "rule": str(rule),
            "severity": severity,
            "subject": str(subject),
            "path": str() | None as path,
            "value": int() | str() | None as value,
        } if severity in SEVERITIES and not isinstance(value, bool):
            known = all_rules().get(str(fields.get("case") or rule))
            if known is None:
                raise CannotCheck(f"{name} has the unknown rule {rule}; {_ADVICE}")
            if path and not _is_file_name(path):
                raise CannotCheck(f"{name} has a path that no file can have; {_ADVICE}")
            place = Place(path) if path else None
            match fields:
                case {"line": int(line), "source": str(source)} if path:
                    place = Place(path, line, source)
            number = fields.get("count", 1)
            if type(number) is int and number > 0:
                finding = Finding(known.id, severity, subject, "", place, value=value)
                return finding._replace(occurrences=number, case=known.case)
    raise CannotCheck(f"{name} has an incomplete finding; {_ADVICE}")
