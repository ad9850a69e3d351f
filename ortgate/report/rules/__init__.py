"""The rule catalogue, one module per command. Every finding is made from an entry in it."""

from collections.abc import Iterable
from typing import NamedTuple

from ortgate.place import Place
from ortgate.report.model import Finding, Severity


class Rule(NamedTuple):
    id: str
    severity: Severity
    """The usual one; a check may raise or lower it."""
    meaning: str
    harm: str
    fix: str

    def finding(
        self,
        subject: str,
        message: str,
        place: Place | None = None,
        *,
        severity: Severity | None = None,
        pinned: int | str | None = None,
        actual: int | str | None = None,
        releases: Iterable[str] = (),
        manual_fix: str | None = None,
    ) -> Finding:
        level = severity or self.severity
        finding = Finding(self.id, level, subject, message, place, pinned, actual, tuple(releases))
        return finding._replace(manual_fix=manual_fix)
