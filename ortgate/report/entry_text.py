"""The config lines that accept a finding, as TOML that every report format leaves as it is."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence

from ortgate.files import relative_path
from ortgate.place import Place
from ortgate.report.model import Acceptance, Finding
from ortgate.report.rules import all_rules, rules_by_module, shortened
from ortgate.report.wording import printable

NO_VALUE = ""
"""What an entry states for a warning that has no value."""

_TOML_INTEGERS = range(-(1 << 63), 1 << 63)
_RESERVED = re.compile(r'["\\\x00-\x1f\x7f]')
# Besides what TOML reserves: what a locale may not encode, and the ## of a CI runner's commands.
_UNSAFE_IN_REPORTS = re.compile(r'["\\]|[^ -~]|(?<=#)#')


def stated(value: int | str | None) -> str:
    """The form in which entries and findings are compared. TOML cannot hold every string."""
    return NO_VALUE if value is None else printable(str(value))


def stated_source(line: str) -> str:
    """A line of source, less what changes when it moves: spacing, and a separator at its end."""
    return stated(shortened(" ".join(line.split()).rstrip(",; ")))


def entries_for(
    findings: Sequence[Finding], command: str, reason: str = "TODO: say why"
) -> list[Acceptance]:
    """The narrowest entry for each finding of a command. Lines that read alike share one."""
    entries = [_entry_for(finding, command, reason) for finding in findings]
    lines: dict[Acceptance, set[str]] = defaultdict(set)
    for entry, finding in zip(entries, findings, strict=True):
        lines[entry].add(finding.where)
    return [
        entry._replace(lines=len(lines[entry])) if entry.source and len(lines[entry]) > 1 else entry
        for entry in entries
    ]


def _entry_for(finding: Finding, command: str, reason: str) -> Acceptance:
    value = finding.value
    if not (isinstance(value, int) and value in _TOML_INTEGERS):
        value = stated(value)
    subject = stated(finding.subject)
    entry = Acceptance(
        Place(""), finding.rule_names[-1], subject, reason, _source_path(finding), value
    )
    if finding.place and owner_of(finding.rule) == command:
        entry = entry._replace(source=stated_source(finding.place.text) or None)
    if command == "trace":
        entry = entry._replace(most=finding.occurrences)
    # Without `command`, `verify` would find no such fault, and call the entry stale.
    return entry if owner_of(finding.rule) in (None, command) else entry._replace(command=command)


def owner_of(rule: str) -> str | None:
    """The command that tells when an entry of this rule is stale, if the entry names no other."""
    owners = (name for name in ("verify", "jni") if all_rules()[rule] in rules_by_module()[name])
    return next(owners, None)


def entry_keys(entry: Acceptance) -> dict[str, int | str]:
    """In the order in which they are written."""
    names = ("command", "rule", "subject", "value", "path", "source", "lines", "count", "reason")
    keys = {key: getattr(entry, "most" if key == "count" else key) for key in names}
    return {key: value for key, value in keys.items() if value is not None}


def entry_text(entry: Acceptance, table: str) -> str:
    return "\n".join([f"[[{table}]]", *_assignments(entry)])


def inline_entry_text(entry: Acceptance) -> str:
    return f"{{ {', '.join(_assignments(entry))} }}"


def toml_string(text: str) -> str:
    return f'"{_RESERVED.sub(_escape, text)}"'


def _source_path(finding: Finding) -> str | None:
    """The finding's file, if that path holds in every checkout."""
    # Only `verify` and `jni` point to source. Other places are libraries, whose paths vary.
    if not (finding.place and finding.place.path.isprintable() and owner_of(finding.rule)):
        return None
    if not os.path.abspath(finding.place.path).startswith(os.path.join(os.getcwd(), "")):
        return None
    path = relative_path(finding.place.path).replace(os.sep, "/")
    return path if path.strip() else None


def _assignments(entry: Acceptance) -> list[str]:
    return [f"{key} = {_toml(key, value)}" for key, value in entry_keys(entry).items()]


def _toml(key: str, value: int | str) -> str:
    if isinstance(value, int):
        return str(value)
    # The reason is the user's own sentence, which people read in the config.
    return toml_string(value) if key == "reason" else f'"{_UNSAFE_IN_REPORTS.sub(_escape, value)}"'


def _escape(match: re.Match[str]) -> str:
    if match[0] in '"\\':
        return f"\\{match[0]}"
    code = ord(match[0])
    return f"\\u{code:04X}" if code <= 0xFFFF else f"\\U{code:08X}"
