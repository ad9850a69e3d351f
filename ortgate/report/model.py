"""The finding and the report, which every command produces and every renderer reads."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from ortgate.place import Place
from ortgate.report.wrapping import PIPE_WIDTH

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")
_PLAIN_KEYS = (
    *("rule", "case", "severity", "subject", "message", "help", "notes", "pinned", "actual"),
    *("releases", "targets", "manual_fix", "value", "accept"),
)


class ComparedRow(NamedTuple):
    """A field or a parameter, as the binding has it and as upstream has it."""

    name: str
    pinned: str
    actual: str
    differs: bool


class Insertion(NamedTuple):
    """Source that a finding's file lacks."""

    after_line: int
    lines: tuple[str, ...]


class Finding(NamedTuple):
    rule: str
    severity: Severity
    subject: str
    """In upstream's spelling: OrtApi.Run, ORT_ENABLE_ALL."""
    message: str
    place: Place | None = None
    pinned: int | str | None = None
    actual: int | str | None = None
    releases: tuple[str, ...] = ()
    """The releases on which it holds."""
    targets: tuple[str, ...] = ()
    manual_fix: str | None = None
    """Why writing `actual` over the pinned literal would not mend it, or what to do instead."""
    value: int | str | None = None
    """What tells this fault from others of its rule and subject. Every error has one."""
    accept: str | None = None
    """For an error that can be accepted: the lines to add to the config."""
    help: str | None = None
    """What to do about it; by default its rule's advice."""
    notes: tuple[str, ...] = ()
    """Further facts, a line each, such as the call that made a handle."""
    occurrences: int = 1
    """How often its one cause showed: places in the source, or calls in a trace."""
    title: str = "{subject}"
    """The short first line, with the subject left to fill in."""
    comparison: tuple[ComparedRow, ...] = ()
    cause: str | None = None
    """Warnings of one rule that share this are reported as one, whatever their subjects."""
    repeats: "tuple[Finding, ...]" = ()
    """The findings with the same cause that were merged into this one."""
    is_detail: bool = False
    """A note that calls for no action, and is shown only with --verbose."""
    is_fixable: bool = False
    """--fix can mend it."""
    insertion: Insertion | None = None
    declaration: str | None = None
    """Upstream's, beside a wrong signature."""
    case: str | None = None
    """Which of its rule's cases it is, if the rule has any."""

    @property
    def rule_names(self) -> tuple[str, ...]:
        """What a config may call its rule, from the widest name to the narrowest."""
        return (self.rule, self.case) if self.case else (self.rule,)

    @property
    def heading(self) -> str:
        return self.title.replace("{subject}", self.subject)

    @property
    def where(self) -> str:
        """The path and the line, as far as they are known."""
        return self.place.where if self.place else ""

    @property
    def marked(self) -> range:
        """The characters of the place's text to point at: the number, or else the name."""
        if self.place is None:
            return range(0)
        text, span, column = self.place.text, self.place.span, self.place.column
        start = column - 1 - self.place.skipped if column else len(text) - len(text.lstrip())
        if span and column:
            return range(start, start + span[1] - span[0])
        name = self.subject.partition("(")[0].rpartition(".")[2]
        words = [re.escape(str(self.pinned))] if span or isinstance(self.pinned, str) else []
        words += [rf"\w*?{re.escape(name)}"] if name else []
        patterns = [*(rf"(?i)(?<!\w){word}(?!\w)" for word in words), r"-?\w+" if column else ".+"]
        found = next(
            filter(None, (re.compile(pattern).search(text, start) for pattern in patterns)), None
        )
        return range(*found.span()) if found else range(start, start + 1)

    @property
    def column(self) -> int | None:
        """From 1, in characters."""
        place = self.place
        return place.skipped + self.marked.start + 1 if place and place.text else None

    def as_dict(self) -> dict[str, Any]:
        """As in the JSON report."""
        return {
            **{key: getattr(self, key) for key in _PLAIN_KEYS},
            **self._position(),
            "title": self.heading,
            "count": self.occurrences,
            "fixable": self.is_fixable,
            "insertion": self.insertion and self.insertion._asdict(),
            "comparison": [row._asdict() for row in self.comparison],
            "other_places": [
                {"subject": repeat.subject, "value": repeat.value, **repeat._position()}
                for repeat in self.repeats
            ],
        }

    def _position(self) -> dict[str, Any]:
        path, line = (self.place.path, self.place.line or None) if self.place else (None, None)
        source = " ".join(self.place.text.split()) if self.place else ""
        return {"path": path, "line": line, "column": self.column, "source": source or None}


class Acceptance(NamedTuple):
    """A finding that the project has chosen to live with."""

    place: Place
    rule: str
    subject: str
    reason: str
    path: str | None = None
    """When given, it holds in this file alone."""
    value: int | str | None = None
    """When given, it holds for this value alone. Without one, it holds for no error."""
    command: str | None = None
    """When given, it holds for this command alone, and no other can call it stale."""
    source: str | None = None
    """When given, it holds on a line with this text alone, wherever that line moves."""
    lines: int | None = None
    """How many lines with that text it holds on, if more than one."""
    most: int | None = None
    """The key `count`. When given, it holds while the fault shows no more often than this."""


class Report(NamedTuple):
    command: str
    findings: Sequence[Finding]
    checked: Mapping[str, Any]
    """Counts of what was compared, and of what was not."""
    summary: Sequence[str]
    """The same for people, a sentence a line."""
    details: Mapping[str, Any] = {}
    """Further top-level keys of the JSON report."""
    strict: bool = False
    shortfall: str | None = None
    """Why what was asked for went unchecked. Such a run may fail, but can never pass."""
    inputs: frozenset[str] = frozenset()
    """The user's files that the run read."""
    verbose_summary: Sequence[str] = ()
    """Further sentences, for --verbose."""
    verbosity: Literal["quiet", "normal", "verbose"] = "normal"
    width: int = PIPE_WIDTH
    """The columns that its text may take."""

    @property
    def is_verbose(self) -> bool:
        return self.verbosity == "verbose"

    @property
    def sentences(self) -> list[str]:
        """The summary, with its detail if that was asked for."""
        return [*self.summary, *(self.verbose_summary if self.is_verbose else ())]

    @property
    def ok(self) -> bool:
        return not any(map(self.fails, self.findings))

    def __bool__(self) -> bool:
        """A tuple would be true, so `assert ortgate.verify()` would pass whatever was found."""
        return self.ok

    def fails(self, finding: Finding) -> bool:
        return finding.severity == "error" or (self.strict and finding.severity == "warning")
