"""Mending files in memory, and keeping only the edits that a new check bears out."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping

from ortgate.bindings.grouping import grouped
from ortgate.files import read_bytes
from ortgate.fix.edits import MENDABLE_RULES, ByHand, Edit, edit_for, edited, may_be_mended
from ortgate.fix.insertions import insertion_edit
from ortgate.report.model import Finding, Insertion, Report

Check = Callable[[Mapping[str, bytes]], Report]
"""Verifies the project as it would be if these files had these contents."""

PinKey = tuple[str, str]

_NO_RIGHT_NUMBER = "no one number is right on all the checked releases and targets"


def pin_key(finding: Finding) -> PinKey:
    """It stays the same when a number is changed, which moves no line."""
    return finding.where, finding.subject


class Drafts:
    def __init__(self, check: Check, may_write: Callable[[str], bool]) -> None:
        self._check = check
        self._may_write = may_write
        self.first = self.report = check({})
        self.originals: dict[str, bytes] = {}
        self.contents: dict[str, bytes] = {}
        self.inserted: dict[str, list[tuple[int, int]]] = defaultdict(list)
        """For each file, after how many of its lines new ones come, and how many."""
        self.mended: list[Finding] = []
        self.refusals: dict[PinKey, str] = {}

    def mend(self) -> None:
        """One fault can hide another, such as its own repeat, so go on until none is left."""
        while edits := list({(edit.path, edit.start): edit for edit in self._edits()}.values()):
            after = self._check_with(edits)
            if refusals := self._still_wrong(edits, after) or self._harmful(edits, after):
                self.refusals |= refusals
            else:
                self.contents, self.report = self._contents_with(edits), after
                self.mended += [edit.finding for edit in edits]
        self._insert_members()

    def _insert_members(self) -> None:
        """It comes last, and works upwards, since it moves the lines by which pins are known."""
        gaps = [(one, one.place) for one in self.report.findings if one.insertion and one.place]
        for finding, place in sorted(gaps, key=lambda gap: gap[1].order, reverse=True):
            assert finding.insertion
            try:
                edit = insertion_edit(finding, finding.insertion, place, self._read(place.path))
                after = self._check_with([edit])
                if _is_worse(self.report, after, finding):
                    raise ByHand("with these lines the mirror would still not be right")
            except ByHand as reason:
                self.refusals[pin_key(finding)] = str(reason)
                continue
            self._move_refusals(place.path, finding.insertion)
            row = self._read(place.path).count(b"\n", 0, edit.start)
            self.inserted[place.path].append((row, edit.new.count(b"\n")))
            self.contents, self.report = self._contents_with([edit]), after
            self.mended.append(finding)

    def _move_refusals(self, path: str, insertion: Insertion) -> None:
        for finding in self.report.findings:
            place, reason = finding.place, self.refusals.get(pin_key(finding))
            if reason and place and place.path == path and place.line > insertion.after_line:
                moved = place._replace(line=place.line + len(insertion.lines))
                self.refusals[moved.where, finding.subject] = reason

    def _edits(self) -> Iterator[Edit]:
        for finding in self.report.findings:
            place = finding.place
            if not (place and may_be_mended(finding)) or pin_key(finding) in self.refusals:
                continue
            try:
                yield edit_for(finding, place, self._read(place.path))
            except ByHand as reason:
                self.refusals[pin_key(finding)] = str(reason)

    def _read(self, path: str) -> bytes:
        if path not in self.originals:
            if not self._may_write(path):
                raise ByHand("it lies outside this folder; name the file on the command line")
            self.originals[path] = read_bytes(path)
        return self.contents.get(path, self.originals[path])

    def _contents_with(self, edits: list[Edit]) -> dict[str, bytes]:
        by_path = grouped((edit.path, edit) for edit in edits)
        return self.contents | {path: edited(self._read(path), by_path[path]) for path in by_path}

    def _check_with(self, edits: list[Edit]) -> Report:
        return self._check(self._contents_with(edits))

    def _still_wrong(self, edits: list[Edit], after: Report) -> dict[PinKey, str]:
        contents = self._contents_with(edits)
        by_pin = {pin_key(edit.finding): edit for edit in edits}
        refusals = {}
        for finding in _wrong_numbers(after):
            if edit := by_pin.get(pin_key(finding)):
                span = finding.place and finding.place.span
                is_repeat = span and contents[edit.path][slice(*span)] == edit.old
                if not is_repeat:
                    refusals[pin_key(finding)] = _NO_RIGHT_NUMBER
        return refusals

    def _harmful(self, edits: list[Edit], after: Report) -> dict[PinKey, str]:
        """Find, by halving, the edits that spoil a pin which was right, such as `B = A + 1`."""
        harm = _harm(self.report, after)
        if harm is None:
            return {}
        halves = [edits[: len(edits) // 2], edits[len(edits) // 2 :]] if len(edits) > 1 else []
        for half in halves:
            if found := self._harmful(half, self._check_with(half)):
                return found
        return {pin_key(edit.finding): f"the right number here would {harm}" for edit in edits}


def _is_worse(before: Report, after: Report, mended: Finding) -> bool:
    """The fault is still there, or the new lines bring another."""

    def errors(report: Report) -> Counter[tuple[str, str]]:
        found = (finding for finding in report.findings if finding.severity == "error")
        return Counter((error.rule, error.subject) for error in found)

    expected = errors(before) - Counter([(mended.rule, mended.subject)])
    is_less_checked = after.checked["unchecked"] > before.checked["unchecked"]
    return is_less_checked or bool(errors(after) - expected)


def _wrong_numbers(report: Report) -> list[Finding]:
    return [finding for finding in report.findings if finding.rule in MENDABLE_RULES]


def _harm(before: Report, after: Report) -> str | None:
    if after.checked["unchecked"] > before.checked["unchecked"]:
        return "leave a pin unreadable"
    known = {(wrong.place and wrong.place.path, wrong.subject) for wrong in _wrong_numbers(before)}
    for later in _wrong_numbers(after):
        if (later.place and later.place.path, later.subject) not in known:
            return f"make {later.subject} wrong, which is derived from it"
    return None
