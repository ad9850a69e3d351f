"""Calls of functions that no file declares, and that are in none of the language's tables.

The result is unknown, or else a guess that it is what the function was given: `wrap(table)`.
"""

from itertools import chain

from ortgate.bindings import nodes
from ortgate.bindings.flow import assignments, changes, functions, raw_calls, reads, types
from ortgate.bindings.flow.frame import Frame
from ortgate.bindings.flow.values import (
    Arguments,
    Closure,
    Collection,
    EnumResult,
    Foreign,
    NamedEntry,
    Number,
    Read,
    StringValue,
    Table,
    Unknown,
    Values,
    all_of,
    entries_in,
    guessed,
    merged,
    obscured,
    of_kind,
    unknown_behind,
)
from ortgate.bindings.names import ENTRY_TABLE, ORT_WORDS, SLOT_WORDS, words
from ortgate.bindings.nodes import last_name


def result(
    frame: Frame, node: nodes.Call, callees: Values, receiver: Values, given: Arguments
) -> Values:
    name, flow = last_name(node.callee), frame.flow
    operands = [receiver, *given.all]
    everything = tuple(chain(*operands, *given.types))
    if flow.carries(everything) or flow.lists_pins(everything, frame.task):
        flow.require(callees)
    guess = f"it is not known what {name or 'a function'} does"
    called_back = [
        _called_back(frame, closure._replace(guess=guess), operands, node)
        for closure in of_kind(everything, Closure)
    ]
    for collection in of_kind(everything, Collection):
        functions.lose(frame, (collection,))
    changes.note_unknown_call(frame, node, receiver, given)
    # With more arguments, a function that has a member's name is a wrapper of that member. In a
    # macro, `api.$method(...)` may be any member.
    is_wrapper = name.startswith("$") or (flow.names.members_spelled(name) and len(given.all) > 1)
    found = () if is_wrapper else _passed_on(frame, node, callees, receiver, given, guess)
    return merged([found, *called_back]) or _unknown(frame, node, callees, everything)


def _passed_on(
    frame: Frame, node: nodes.Call, callees: Values, receiver: Values, given: Arguments, guess: str
) -> Values:
    """`f(table, 9)` is taken for a read, and `f(table)`, `f(entry)` or `Slot(9)` for a cast."""
    position = _position([*given.all, *given.types])
    # In `register(&run, entry)`, `run` is an output.
    outputs = [argument for argument in node.arguments if isinstance(argument, nodes.Address)]
    pairs = zip(node.arguments, given.all, strict=False)
    inputs = [receiver, *(values for argument, values in pairs if argument not in outputs)]
    first = next((values for values in inputs if reads.tables_in(values) or entries_in(values)), ())
    if first and not position and of_kind(callees, StringValue):
        return ()  # A function that is imported from a C shim is no cast.
    if tables := reads.tables_in(first):
        frame.flow.tasks.watch(Table, frame.task)
        if frame.flow.has_real_header:
            return ()  # A function that is given the table most likely takes its members by name.
        if not position:
            return guessed(tuple(table._replace(unit="") for table in tables), guess)
        views = (table._replace(guess=reads.PASSED_ON + last_name(node.callee)) for table in tables)
        found = merged(reads.read(frame, view, position, "", node) for view in views)
    elif first and position:
        is_request = any(_table_of(entry) == ENTRY_TABLE for entry in entries_in(first))
        return reads.request(frame, position, node, is_certain=True) if is_request else ()
    elif first:
        is_cast = outputs or sum(map(_is_data, given.all)) < 2
        found = guessed(tuple(entries_in(first)), guess) if is_cast else ()
    elif results := of_kind(receiver, EnumResult):
        return tuple(results)  # `cell.read_int()`
    elif of_kind(receiver, Number) and not given.all:
        return guessed(receiver, guess)  # `SLOT_RUN.raw()`
    else:
        found = _through_accessor(frame, node, callees, receiver, given, position)
        if not found and _wraps(frame, node, receiver, given, position):
            frame.flow.note_holders(position, last_name(node.callee))
            return guessed(position, guess)
    if found:
        types.attach(frame, found, merged([*given.all, *given.types]), node.at)
        for output in outputs:
            assignments.assign(frame, output, found)
    return found


def _table_of(entry: Read | NamedEntry) -> str:
    return entry.table.name if isinstance(entry, Read) else entry.table


def _is_data(values: Values) -> bool:
    return bool(of_kind(values, Unknown))


def _position(arguments: list[Values]) -> Values:
    """The argument that is most likely a slot. `flush=True` has no number that is written."""
    written = [
        values
        for values in arguments
        if any(number.origin.site.at >= 0 for number in of_kind(values, Number))
    ]
    named = (values for values in written if any(map(_is_named, of_kind(values, Number))))
    return next(named, written[0] if written else ())


def _is_named(number: Number) -> bool:
    return bool(number.labels) or number.is_argument


def _through_accessor(
    frame: Frame,
    node: nodes.Call,
    callees: Values,
    receiver: Values,
    given: Arguments,
    position: Values,
) -> Values:
    """`bind(9)` may read a table that was not followed."""
    name, arguments = last_name(node.callee), given.all
    # `entry(base, 0)` and `entry(api, 9)` read different tables.
    before = arguments[: arguments.index(position)] if position in arguments else arguments[:-1]
    owners = [unknown.name for unknown in all_of((receiver, *before), Unknown)]
    is_plain = owners and nodes.Address not in map(type, node.arguments)
    index = position or next(filter(_is_data, reversed(arguments)), ())
    key = f"{name}({owners[0] if is_plain else ''})"
    return reads.through(frame, name, key, index, "", node, merged([receiver, *before]))


def _wraps(
    frame: Frame, node: nodes.Call, receiver: Values, given: Arguments, position: Values
) -> bool:
    """`Slot(9)`, `wrap(SLOT_RUN)` and `SLOT_RUN = wrap(9)`, but not `buffer = allocate(9)`."""
    if given.all != [position] or not position or given.types:
        return False
    if last_name(node.callee)[:1].isupper() and not receiver:
        return True
    if any(map(_is_named, of_kind(position, Number))) and frame.flow.concerns_ort(position):
        return True
    return not SLOT_WORDS.isdisjoint(words(frame.assigned_name()))


def _unknown(frame: Frame, node: nodes.Call, callees: Values, everything: Values) -> Values:
    """The result of `lib.plugin_table()` is that library's, unless it is given ORT's table."""
    name = last_name(node.callee)
    symbols = [value for value in callees if isinstance(value, (Foreign, StringValue))]
    for string in of_kind(callees, StringValue):
        raw_calls.note_symbol(frame, string.text, string.site)
    is_orts = any(isinstance(value, (Table, Read)) for value in everything)
    if symbols and not is_orts and not of_kind(callees, Unknown):
        symbol = symbols[0].symbol if isinstance(symbols[0], Foreign) else symbols[0].text
        if ORT_WORDS.isdisjoint(words(symbol)):
            return (Foreign(symbol),)
    unknowns = of_kind(everything, Unknown)
    if of_kind(everything, Foreign) and not (unknowns or is_orts):
        return obscured(everything)  # `cast(plugin_table)`
    # `cast(lost)` keeps the name `lost` for the reports. `f(9)` may be a read, so it is raw.
    _, source, is_raw = unknown_behind((*callees, *unknowns, Unknown()))
    own = unknowns[0].name if len(unknowns) == 1 and not of_kind(everything, Number) else name
    return (Unknown(own or name, source, is_raw or bool(of_kind(everything, Number))),)


def _called_back(
    frame: Frame, closure: Closure, operands: list[Values], node: nodes.Call
) -> Values:
    """In `with_pointer(table, lambda)`, call the lambda with the other operands."""
    count = len(closure.function.parameters)
    others = [
        values
        for values in operands
        if frame.flow.concerns_ort(values) or any(map(_is_passed_in, values))
        if not of_kind(values, Closure) and not of_kind(values, Collection)
    ]
    if len(others) < count:
        functions.lose(frame, (closure,))
        return ()
    given = Arguments(others[len(others) - count :])
    found = functions.apply(frame, closure, given, frame.site(node.at)).result
    return tuple(value for value in found if isinstance(value, (Read, NamedEntry, Table)))


def _is_passed_in(value: object) -> bool:
    is_number = isinstance(value, Number) and value.is_argument
    return is_number or (isinstance(value, Unknown) and value.parameter_of is not None)
