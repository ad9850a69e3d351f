"""Reading a table: by an index, by a step of a pointer, or through a view that starts inside it."""

import re

from ortgate.abi.record import MAIN_TABLE
from ortgate.bindings import nodes
from ortgate.bindings.builds import both
from ortgate.bindings.flow import raw_calls
from ortgate.bindings.flow.arithmetic import are_rivals, operate
from ortgate.bindings.flow.events import EntryTyped, Request, TableViewed
from ortgate.bindings.flow.frame import Frame
from ortgate.bindings.flow.namespaces import Namespace
from ortgate.bindings.flow.values import (
    BY_NAME,
    MIXED,
    POINTER,
    SEVERAL,
    UNKNOWN,
    Foreign,
    Form,
    NamedEntry,
    Number,
    Read,
    StringValue,
    Table,
    Unknown,
    Values,
    first_of,
    merged,
    obscured,
    of_kind,
    unknown_behind,
)
from ortgate.bindings.names import AFFIXES, ENTRY_POINT, ENTRY_TABLE, trimmed, words
from ortgate.bindings.nodes import Node, Unit, last_name

PASSED_ON = "the table and this number only go to the unknown function "
FOREIGN = "it is read from what another library gives"

_NUMBERED_FIELD = re.compile(r"[A-Za-z_]+(\d{1,4})")
_ENTRY_POINT = NamedEntry("", ENTRY_POINT)


def tables_in(values: Values) -> list[Table]:
    """The tables among some values. `OrtGetApiBase` counts, as a wrapper may have called it."""
    is_entry_point = _ENTRY_POINT in values and not of_kind(values, StringValue)
    tables = of_kind(values, Table)
    return [*tables, Table(ENTRY_TABLE)] if is_entry_point else tables


def viewed_table(frame: Frame, start: Read) -> Table | None:
    """The table, if a read may be just a view of all of it: `pointer[0]`, `view(table, 300)`."""
    guess = start.guess
    if start.number and guess.startswith(PASSED_ON):
        function = guess.removeprefix(PASSED_ON)
        guess = f"it is not known what {function} does with {start.number.value}"
    elif not start.number or start.number.on(1):
        return None
    frame.emit(TableViewed(start))
    return start.table._replace(unit=start.view_unit, guess=guess)


def array_name(node: Node, values: Values) -> str:
    return next((unknown.name for unknown in of_kind(values, Unknown)), "") or last_name(node)


def step(frame: Frame, node: nodes.Operation, left: Values, right: Values) -> Values:
    """`table + 9`. Whether that counts bytes depends on the language and the type."""
    if node.operator == "-":
        zero = [Number(0, frame.origin(node, node.at))]
        if not (of_kind(left, Read) and (back := of_kind(right, Number))):
            return ()
        right = (*operate("-", zero, back, lambda *inputs: frame.result_origin(node, inputs)),)
    for owners, position in ((left, right), (right, left)):
        found = [
            read(frame, table, position, "byte" if table.unit == "byte" else "", node)
            for table in tables_in(owners)
        ]
        found += [read_on(frame, start, position, "", node) for start in of_kind(owners, Read)]
        if found:
            for start in of_kind(merged(found), Read):
                frame.emit(TableViewed(start))
            return merged([*found, others(owners)])
    may_point = any(isinstance(value, (Unknown, Foreign, Namespace)) for value in left)
    if may_point and not of_kind(left, Number) and of_kind(right, Number):
        accessor = array_name(node.left, left)
        return through(frame, accessor, f"{frame.module.path}:{accessor}", right, "", node, left)
    return ()


def others(owners: Values) -> Values:
    """`x[9]` for the values of `x` that are no table. What an unknown one gives may be an entry."""
    rest = tuple([value for value in owners if isinstance(value, (Unknown, Foreign))])
    return rest and raw_calls.marked(obscured(rest))


def read(
    frame: Frame, table: Table, position: Values, unit: Unit, node: Node, accessor: str = ""
) -> Values:
    """Record a read of a table at each value that the position may have."""
    site, found, numbers = frame.site(node.at), [], of_kind(position, Number)
    frame.flow.require(position)
    for number in numbers:
        if guard := both(frame.guard, number.guard):
            guess = frame.guess or table.guess or number.guess
            if number.on(1) <= 0 and are_rivals(numbers):
                guess = SEVERAL  # The 0 that a variable starts with, or a -1 for "none"
            elif number.on(1) < 0:
                guess = guess or "a negative index may count from the end"
            found.append(Read(table, number, unit, site, guard, accessor, guess=guess))
    unknowns = of_kind(position, Unknown)
    for unknown in unknowns or ([] if numbers else [Unknown()]):
        helper = unknown.parameter_of
        own = site if helper else frame.passed_at(node.at, _is_unexplained)
        found.append(Read(table, None, unit, own, frame.guard, accessor, helper, table.guess))
    for entry in found:
        frame.emit(entry)
        if table.signature:
            frame.emit(EntryTyped(entry, table.signature, site))
    return tuple(found)


def _is_unexplained(value: object) -> bool:
    return type(value) is Unknown and not value.parameter_of


def read_on(frame: Frame, start: Read, position: Values, unit: Unit, node: Node) -> Values:
    """`releases[4]`, after `releases = table + 92`."""
    if table := viewed_table(frame, start):
        kind: Unit = "" if type(node) is nodes.Operation else "element"
        return read(frame, table, position, unit or table.unit or kind, node, start.accessor)
    frame.emit(TableViewed(start))
    table = start.table._replace(guess=MIXED if start.guess == SEVERAL else start.guess)
    numbers, first = of_kind(position, Number), start.number
    rest = tuple([value for value in position if type(value) is not Number])
    if first is None:
        unknown = (Unknown(source=start.helper or ""),)
        return read(frame, table, unknown, "", node, start.accessor)
    unit = unit or start.view_unit or start.table.unit
    first_unit = _unit_of(first, start.unit)
    if not first_unit and unit and unit != start.table.unit:
        # `cast(address + 736, POINTER(c_void_p))`: an address that had no type counted bytes.
        first_unit = "slot" if first.value % 4 or start.table.unit else "byte"
    if is_first(position):
        return read(frame, table, (first,), first_unit, node, start.accessor)
    totals: list[Number] = []
    for number in numbers:
        own = _unit_of(number, unit) or (first_unit if type(node) is nodes.Operation else "slot")
        is_in_bytes = "byte" in (first_unit, own)
        left = _in_bytes(first, first_unit) if is_in_bytes else first
        right = _in_bytes(number, own) if is_in_bytes else number
        totals += operate("+", [left], [right], lambda *inputs: frame.result_origin(node, inputs))
        unit = "byte" if is_in_bytes else first_unit or unit
    return read(frame, table, (*totals, *rest), unit, node, start.accessor)


def is_first(position: Values) -> bool:
    """Is it a plain 0, as in `(table + 9)[0]`?"""
    plain = (number for number in of_kind(position, Number) if not number.is_argument)
    return sum(not (number.on(1) or number.labels) for number in plain) == len(position)


def _unit_of(number: Number, stated: Unit) -> Unit:
    if stated in ("slot", "byte"):
        return stated
    return "byte" if number.form.stride or number.pointers else "slot" if stated else ""


def _in_bytes(number: Number, unit: Unit) -> Number:
    if unit != "slot":
        return number
    return number._replace(value=0, pointers=number.value, form=Form(POINTER, is_rescaled=True))


def through(
    frame: Frame,
    accessor: str,
    key: str,
    position: Values,
    unit: Unit,
    node: Node,
    owners: Values = (),
) -> Values:
    """`entries[9]` or `entry_at(9)`, where no table is known to lie behind the name.

    It is a read if the name is a known accessor. Otherwise it is recorded as a possible one.
    """
    flow = frame.flow
    if accessor in flow.accessors:
        return read(frame, Table(MAIN_TABLE), position, flow.accessors[accessor], node, accessor)
    # A helper may serve several tables, so what is guessed for one says nothing of another.
    given = merged([owners, *(values for _, values in frame.task.bound if frame.task.site)])
    passed = first_of(given[len(owners) :], Unknown)
    guess = f"{BY_NAME} behind `{passed.name}`" if passed and passed.name else BY_NAME
    if of_kind(given, Foreign) and not of_kind(given, Table):
        guess, key = FOREIGN, f"{key} of a library"
    flow.tasks.watch(key, frame.task)
    if key in flow.marked:
        flow.require(owners)
        table = Table(MAIN_TABLE, guess=guess, parameter_of=unknown_behind(owners).parameter_of)
        return read(frame, table, position, unit, node, key)
    for number in of_kind(position, Number) if accessor else ():
        is_named = number.labels or flow.names.suggests_a_pin(number.origin.function_name)
        if (is_named or flow.looks_like_pin(number)) and (guard := both(frame.guard, number.guard)):
            frame.emit(Read(Table(""), number, unit, frame.site(node.at), guard, key, guess=guess))
    return ()


def numbered_field(frame: Frame, owners: Values, spelled: str, node: Node) -> Values:
    """`api.fn_92`, where the fields were made in a loop."""
    if not (match := _NUMBERED_FIELD.fullmatch(spelled)) or not isinstance(node, nodes.Attribute):
        return ()
    if frame.flow.names.members_spelled(spelled):
        return ()  # The 2 of `CreateMemoryInfo_V2` is no slot.
    origin = frame.origin(node, node.at + match.start(1), node.at + match.end(1))
    position = (Number(int(match[1]), origin),)
    if tables := of_kind(owners, Table):
        return merged(read(frame, table, position, "slot", node) for table in tables)
    accessor = array_name(node.owner, owners)
    return through(frame, accessor, f"{frame.module.path}:{accessor}.", position, "slot", node)


def copied_table(frame: Frame, value: Node | None, counter: Node) -> Values:
    """The table, if a value is `table[i]` for the very counter `i`, as in `copy[i] = table[i]`."""
    match value:
        case nodes.Call(meaning=inner) | nodes.Cast(value=inner) if inner:
            return copied_table(frame, inner, counter)
        case nodes.Subscript(owner=owner, position=position, unit=unit):
            if isinstance(position, nodes.Operation) and position.operator == "*":
                is_left = last_name(position.left) == last_name(counter)
                position = position.left if is_left else position.right
            elif unit == "byte":
                return ()
            while isinstance(position, nodes.Cast):
                position = position.value
            if isinstance(counter, nodes.Name) and last_name(position) == counter.name:
                return _copy(frame, value, owner)
    return ()


def _copy(frame: Frame, value: nodes.Subscript, owner: Node) -> Values:
    entries = of_kind(frame.value(value), Read)
    # `cache[slot] = table[slot]` for one known slot stores one entry, and is no copy.
    if not entries or any(entry.helper or (entry.number and not entry.guess) for entry in entries):
        return ()
    for entry in entries:
        frame.emit(TableViewed(entry))
    return tuple([table._replace(unit="slot") for table in tables_in(frame.value(owner))])


def unpacked(frame: Frame, target: nodes.Items, values: Values) -> list[tuple[Node, Values]]:
    """`get_api, get_version = base`. In `base, error = load()` the table goes to the first name."""
    names, table = frame.flow.names, first_of(values, Table)
    spelled = (trimmed(words(last_name(item)), AFFIXES) for item in target.items)
    if table is None or table.name != ENTRY_TABLE:
        return []
    if not any(names.candidates(core, table.name) for core in spelled):
        return []
    return [
        (
            item,
            read(frame, table, (Number(at, frame.origin(item, item.at, item.at)),), "slot", item),
        )
        for at, item in enumerate(target.items)
    ]


def request(frame: Frame, versions: Values, node: nodes.Call, is_certain: bool) -> Values:
    """A call of GetApi."""
    if of_kind(versions, StringValue):
        return UNKNOWN
    frame.flow.require(versions)
    site = frame.site(node.at)
    frame.emit(Request(versions, site, frame.guard, is_certain))
    return (Table(MAIN_TABLE, request=site),)
