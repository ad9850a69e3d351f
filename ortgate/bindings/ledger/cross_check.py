"""A second look at the plain text: upstream's names beside numbers that the flow never met."""

import re
from collections.abc import Iterator, Set
from itertools import islice

from ortgate.abi.record import MAIN_TABLE
from ortgate.bindings import comments
from ortgate.bindings.ledger.build_facts import BuildFacts
from ortgate.bindings.ledger.mirrors import is_in_order
from ortgate.bindings.names import SLOT_WORDS, words
from ortgate.bindings.nodes import Module
from ortgate.bindings.pins import Kind, UnreadPin
from ortgate.bindings.source_file import SourceFile

_NAME_BESIDE_NUMBER = re.compile(
    rb"""(?<![\w.>])([A-Za-z_]\w{2,100}+)["']?(?:[ \t]*+:?[ \t]*+[A-Za-z]\w*+)?[ \t:=>]{1,80}+\d"""
)
_NUMBER_TO_LINE_END = re.compile(rb"\d(?<=[ \t:=>]\d).*")
_NAME = re.compile(rb"(?<![\w.>])([A-Za-z_]\w{2,100})")
_NUMBER_FOLLOWS = re.compile(rb"[^\n(][^\n;]{0,80}?\b\d")
_FIELDS_OF_A_MIRROR = 3
# How far before a syntax error its line is looked at: minified code is all one line.
_REACH = 200
# Eight members in upstream's order are no chance. With their comments they fit in 8,000 bytes.
_RUN_LENGTH, _RUN_REACH = 8, 8000


def unseen(module: Module, seen_lines: Set[int], facts: BuildFacts) -> Iterator[UnreadPin]:
    source = module.source
    reason = "it stands beside a number, in source that could not be followed"
    lines = set(seen_lines)
    for number in _NUMBER_TO_LINE_END.finditer(source.written):
        if (line := source.line_of(number.start())) in seen_lines:
            continue
        for match in _NAME_BESIDE_NUMBER.finditer(source.written, *source.line_span(line)):
            name = match[1].decode()
            is_pin = _is_slot(name, facts) or facts.enum_names.exact(name)
            if is_pin and _is_code(module, match, facts):
                lines.add(line)
                yield UnreadPin(name, reason, source.place_at(match.start()))
    for parsed in (source, *module.embedded):
        for error in parsed.syntax_errors():
            start = parsed.line_span(parsed.line_of(error.start_byte))[0]
            start = max(start, error.start_byte - _REACH)
            yield from _unparsed(parsed, start, error.end_byte, lines, facts)


def unplaced_runs(module: Module, seen_lines: Set[int], facts: BuildFacts) -> Iterator[UnreadPin]:
    """The table's first members in their order, as in a macro that the lowering cannot expand."""
    source, slots = module.source, facts.history.slots(MAIN_TABLE)
    first = facts.names.holder(MAIN_TABLE, 0)
    starts = list(re.finditer(rb"%b\b(\()?" % first.encode(), source.data))
    # A file that pins the first member, or defines it as a function, only repeats the names.
    if any(start[1] or source.line_of(start.start()) in seen_lines for start in starts):
        return
    for start in starts:
        names = _NAME.finditer(source.data, start.start(), start.start() + _RUN_REACH)
        known = (name for name in names if name[0].decode() in slots)
        members = (name for name in known if _is_code(module, name, facts))
        run = list(islice(members, _RUN_LENGTH))
        if len(run) < _RUN_LENGTH or run[0].start() != start.start():
            continue
        if source.data[start.start() - 1 : start.start()] == b":":
            continue  # `&OrtApis::CreateStatus` fills a table that a compiler lays out.
        is_seen = any(source.line_of(member.start()) in seen_lines for member in run)
        positions = list(enumerate(slots[member[0].decode()] for member in run))
        if not is_seen and is_in_order(positions):
            reason = "it starts a run of upstream's names that was not read as a mirror"
            place = source.place_at(start.start())
            yield UnreadPin(first, reason, place, kind="field", is_warned=False)


def _is_slot(name: str, facts: BuildFacts) -> bool:
    members = facts.names.members_named(name)
    is_marked = not SLOT_WORDS.isdisjoint(words(name)) or name in members.values()
    return bool(members) and len(words(name)) > 1 and is_marked


def _unparsed(
    source: SourceFile, start: int, end: int, lines: set[int], facts: BuildFacts
) -> Iterator[UnreadPin]:
    """A syntax error may hide the fields of a mirror, or constants. It adds to the `lines` seen."""
    found = {match[0].decode(): match.start() for match in _NAME.finditer(source.data, start, end)}
    fields = [name for name in found if name in facts.names.members_spelled(name).values()]
    hidden: list[tuple[str, int, Kind]] = [
        (name, at, "constant")
        for name, at in found.items()
        if name not in fields and name not in facts.events.numbered_names
        if _is_slot(name, facts) or _is_given_a_number(source, at, name, facts)
    ]
    if len(fields) >= _FIELDS_OF_A_MIRROR:
        hidden.append((min(fields), start, "field"))
    reason = "the source around it cannot be parsed"
    step = "correct the syntax, or state the slots in a pin file"
    for name, at, kind in hidden:
        if source.line_of(at) not in lines:
            lines.add(source.line_of(at))
            yield UnreadPin(name, reason, source.place_at(at), step, kind)


def _is_given_a_number(source: SourceFile, at: int, name: str, facts: BuildFacts) -> bool:
    """`createRunOptions = slot(39)`, but not the call `createRunOptions(39)`."""
    is_member = len(words(name)) > 1 and facts.names.members_named(name)
    return bool(is_member and _NUMBER_FOLLOWS.match(source.data, at + len(name)))


def _is_code(module: Module, match: re.Match[bytes], facts: BuildFacts) -> bool:
    """Not a comment, a message or `case X: 4`, nor what the lowering has blanked on purpose."""
    source, at = module.source, match.start()
    if source.data[at : match.end(1)] != match[1]:
        return False
    if comments.is_comment(module, at) or facts.events.is_dead(module, at):
        return False
    if source.is_in_string(at, match.end()):
        return False
    line = source.written[source.line_span(source.line_of(at))[0] : match.end()]
    return not re.search(rb"\bcase\b|\?|[=!]=", line)
