"""The rule catalogue, one module per command. Every finding is made from an entry in it."""

import os
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import import_module
from typing import NamedTuple

from ortgate.place import Place
from ortgate.report.model import ComparedRow, Finding, Severity

MAX_VALUE_LENGTH = 80
"""An entry's value must fit on a line of the config."""


_LENDERS = ("verify", "smoke")
"""Other modules import these two's rules, which must be listed under these."""


class Rule(NamedTuple):
    id: str
    severity: Severity
    """The usual one; a check may raise or lower it."""
    meaning: str
    harm: str
    fix: str
    formerly: str | None = None
    """The rule that once gave this one's warnings. Entries that name it still accept them."""
    title: str = "{subject}"
    """The short first line of a finding, such as "{subject} is pinned at the wrong slot"."""
    case: str | None = None
    """The name of one of the rule's cases, which entries and `ignore` may use in place of `id`."""

    def in_case(self, case: str, title: str, fix: str, formerly: str | None = None) -> "Rule":
        return self._replace(case=case, title=title, fix=fix, formerly=formerly)

    @property
    def headline(self) -> str:
        """The first sentence of the meaning."""
        return self.meaning.partition(". ")[0].removesuffix(".") + "."

    @property
    def advice(self) -> str:
        """The first sentence of the fix, in the style of a `help:` line."""
        word, space, rest = self.fix.partition(". ")[0].removesuffix(".").partition(" ")
        return (word.lower() if word.istitle() else word) + space + rest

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
        value: int | str | None = None,
        help: str | None = None,
        notes: Iterable[str] = (),
        occurrences: int = 1,
        comparison: Iterable[ComparedRow] = (),
        cause: str | None = None,
        is_detail: bool = False,
    ) -> Finding:
        """Give `value` where neither `pinned` nor the subject tells this fault from others."""
        level = "note" if is_detail else severity or self.severity
        finding = Finding(self.id, level, subject, message, place, pinned, actual, tuple(releases))
        if value is None:
            value = subject if pinned is None and level == "error" else pinned
        return finding._replace(
            manual_fix=manual_fix,
            value=shortened(value),
            help=help or self.advice,
            title=self.title,
            case=self.case,
            comparison=tuple(comparison),
            cause=cause,
            is_detail=is_detail,
            notes=tuple(notes),
            occurrences=occurrences,
        )


def shortened(value: int | str | None) -> int | str | None:
    """A checksum stands for the end of a long value, so that any change still shows."""
    if not isinstance(value, str) or len(value) <= MAX_VALUE_LENGTH:
        return value
    from zlib import crc32

    ending = f"... {crc32(value.encode(errors='backslashreplace')):08x}"
    return value[: MAX_VALUE_LENGTH - len(ending)] + ending


@cache
def rules_by_module() -> Mapping[str, list[Rule]]:
    """The rules of every module in this folder, and their cases.

    A shared rule counts where it is defined.
    """
    files = os.listdir(os.path.dirname(__file__))
    names = [file[:-3] for file in files if file.endswith(".py") and file[0] != "_"]
    seen: set[Rule] = set()
    gathered = {}
    for name in dict.fromkeys([*_LENDERS, *sorted(names)]):
        values = vars(import_module(f"{__name__}.{name}")).values()
        gathered[name] = [rule for rule in values if isinstance(rule, Rule) and rule not in seen]
        seen.update(gathered[name])
    return gathered


@cache
def all_rules() -> Mapping[str, Rule]:
    """By their ids, and each case by its own name."""
    return {rule.case or rule.id: rule for rules in rules_by_module().values() for rule in rules}


def cases_of(rule: Rule) -> list[Rule]:
    return [other for other in all_rules().values() if other.id == rule.id and other.case]
