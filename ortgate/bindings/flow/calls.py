"""Calls, by what is called: a function, a type, a class, or one of ORT's entries."""

from collections.abc import Sequence

from ortgate.bindings import nodes
from ortgate.bindings.flow import (
    assignments,
    attributes,
    casts,
    entry_calls,
    functions,
    lists,
    reads,
    types,
    unknown_calls,
    variables,
)
from ortgate.bindings.flow.events import LiteralPassed, StructBuilt
from ortgate.bindings.flow.frame import Frame
from ortgate.bindings.flow.labels import labelled, note_types
from ortgate.bindings.flow.namespaces import Namespace
from ortgate.bindings.flow.origins import Label
from ortgate.bindings.flow.tasks import Variable
from ortgate.bindings.flow.values import (
    UNKNOWN,
    Arguments,
    Closure,
    Collection,
    Foreign,
    Instance,
    NamedEntry,
    Number,
    Read,
    Signature,
    StringValue,
    Table,
    Type,
    Unknown,
    Value,
    Values,
    all_of,
    classes_in,
    distinct,
    entries_in,
    merged,
    of_kind,
)
from ortgate.bindings.names import ENTRY_POINT, ENTRY_TABLE
from ortgate.bindings.nodes import last_name

# An instance keeps such values in its own fields, so that `View(api, 92)` is not `View(api, 0)`.
_OWN_FIELDS = (Number, Table, Read, Foreign, Signature)


def call(frame: Frame, node: nodes.Call) -> Values:
    spelled, flow = last_name(node.callee), frame.flow
    frame.visited.add(id(node))
    if node.meaning and not _may_be_own(frame, node.callee):
        return _as_meant(frame, node, node.meaning)
    flow.overruled.update([id(node)] if node.meaning else ())
    receiver: Values = ()
    if isinstance(node.callee, nodes.Attribute):
        receiver = frame.value(node.callee.owner)
        callees = attributes.attribute_of(frame, receiver, spelled, node.callee, is_called=True)
    elif isinstance(node.callee, nodes.Name):
        callees = variables.name(frame, node.callee, is_called=True)
    else:
        callees = frame.inside(node, node.callee)
    given = _arguments(frame, node)
    numbers = [values for values in given.all if of_kind(values, Number)]
    results: list[Values | None]
    if spelled in flow.accessors:
        position = next(iter(numbers or given.all[-1:]), UNKNOWN)
        results = [reads.through(frame, spelled, spelled, position, "", node)]
    elif spelled == nodes.BASE_CONSTRUCTOR:
        results = [_construct_base(frame, given, node)]
    else:
        results = [_call(frame, callee, callees, given, node) for callee in callees]
    if results.count(None) < len(results):
        result = types.with_either_convention(merged(filter(None, results)))
    elif node.meaning:
        result = _as_meant(frame, node, node.meaning)
    else:
        # The arguments did not fit. On an unknown receiver, it is some other method of that name.
        functions.lose(frame, () if of_kind(receiver, Unknown) else callees)
        result = unknown_calls.result(frame, node, callees, receiver, given)
    for number in of_kind(numbers[0], Number) if len(numbers) == 1 else ():
        note_types(frame, number, [*given.types, *given.all], node.at)
    return (Table(ENTRY_TABLE),) if spelled == ENTRY_POINT else result


def _may_be_own(frame: Frame, callee: nodes.Node) -> bool:
    """Is `get`, in `api.get(9)`, one of the binding's own functions and not the library's?"""
    spelled = last_name(callee)
    frame.flow.tasks.watch(spelled, frame.task)
    if isinstance(callee, nodes.Name) and spelled in frame.locals:
        return True
    if spelled not in frame.flow.program.function_names:
        return False
    if not isinstance(callee, nodes.Attribute):
        having = variables.declaring(frame, spelled)
        return any(frame.flow.program.sees(frame.module, own.module) for own in having)
    owner = callee.owner
    if isinstance(owner, nodes.Call) and not isinstance(owner.callee, nodes.Name):
        return False  # Evaluating each link of a chain twice would take exponential time.
    return any(variables.home(frame, own, spelled, False) for own in classes_in(frame.value(owner)))


def _as_meant(frame: Frame, node: nodes.Call, meaning: nodes.Node) -> Values:
    """The meaning of `x.unwrap_or_else(|| ...)` is `x`. The code that it leaves out still runs."""
    values = frame.inside(node, meaning)
    owner = [node.callee.owner] if isinstance(node.callee, nodes.Attribute) else []
    for operand in (*owner, *node.arguments):
        is_code = isinstance(operand, nodes.Function) or (
            type(operand) is nodes.Call and not operand.meaning
        )
        if is_code and id(operand) not in frame.visited:
            functions.lose(frame, frame.value(operand))
    return values


def _arguments(frame: Frame, node: nodes.Call) -> Arguments:
    positional: list[Values] = []
    named = []
    is_counted = True
    for argument in node.arguments:
        if isinstance(argument, nodes.Pair):
            key, values = last_name(argument.key), frame.inside(argument, argument.value)
            label = Label(key, frame.site(argument.at), lists.block_of(frame, node))
            named.append((key, labelled(frame, values, label)))
            continue
        values = frame.inside(node, argument)
        if not isinstance(argument, nodes.Spread):
            positional.append(values)
            if isinstance(argument, nodes.Integer) and argument.end > argument.at:
                frame.emit(LiteralPassed(of_kind(values, Number)[0], frame.guard))
        elif len(values) == 1 and isinstance(collection := values[0], Collection):
            positional += collection.items
            is_counted = is_counted and collection.is_whole
        else:
            is_counted = False
    return Arguments(positional, named, [*map(frame.value, node.types)], is_counted)


def _call(
    frame: Frame, callee: Value, rivals: Values, given: Arguments, node: nodes.Call
) -> Values | None:
    """None when nothing is known of the callee."""
    if isinstance(callee, Closure):
        return _call_function(frame, callee, given, node)
    if isinstance(callee, Table) and callee.name == ENTRY_TABLE and given.all:
        first = (Number(0, frame.origin(node, node.at, node.at)),)  # `(*base)(17)`
        return merged(
            _call(frame, entry, (), given, node) or ()
            for entry in reads.read(frame, callee, first, "slot", node)
        )
    is_getter = isinstance(node.callee, nodes.Attribute) and not given.all
    if isinstance(callee, (Table, Number)) and is_getter:
        return (callee,)  # A Java record's `context.table()` gives its field.
    if isinstance(callee, (Read, NamedEntry)):
        return entry_calls.call(frame, callee, given, node)
    if isinstance(callee, (Type, Signature)) and given.positional:
        values = casts.converted(frame, given.positional[0], (callee,), node.at, is_explicit=True)
        if frame.module.curries and isinstance(callee, Signature) and callee.parameters == ():
            # Haskell runs a function that has no parameters as soon as it has its address.
            entries = entries_in(values)
            called = (entry_calls.call(frame, entry, Arguments(), node) for entry in entries)
            return distinct(all_of(called, Table)) or values
        return _curried(frame, values, given, 1, node)
    if isinstance(callee, Namespace) and callee.name and not of_kind(rivals, Type):
        return _construct(frame, callee, given, node)
    return None


def _call_function(
    frame: Frame, closure: Closure, given: Arguments, node: nodes.Call
) -> Values | None:
    function, site = closure.function, frame.site(node.at)
    if frame.module.curries:
        given = given._replace(positional=[*closure.earlier, *given.positional])
        if 0 < len(given.positional) < len(function.parameters):
            return (closure._replace(earlier=tuple(given.positional)),)
        result = functions.apply(frame, closure._replace(earlier=()), given, site).result
        return _curried(frame, result, given, len(function.parameters), node)
    if not functions.takes(function, given):
        return None
    result, outputs = functions.apply(frame, closure, given, site)
    for position, left in outputs.items():
        for argument in node.arguments[position : position + 1]:
            if isinstance(argument, nodes.Address) or function.parameters[position].is_reference:
                assignments.assign(frame, argument, left)
            elif filled := [items for items in of_kind(left, Collection) if not items.is_whole]:
                assignments.put(frame, argument, tuple(filled))  # `cell[0] = load()`
            elif entries_in(left) and last_name(argument) in dict(frame.task.bound):
                assignments.assign(frame, argument, left)  # `void outer(Fn *f) { inner(f); }`
    return result


def _curried(
    frame: Frame, result: Values, given: Arguments, taken: int, node: nodes.Call
) -> Values:
    """Pass the arguments that a function did not take to its result, as Haskell does."""
    rest = Arguments(given.positional[taken:])
    if not (rest.positional and frame.module.curries):
        return result
    return merged(_call(frame, callee, result, rest, node) or () for callee in result) or UNKNOWN


def _construct(frame: Frame, namespace: Namespace, given: Arguments, node: nodes.Call) -> Values:
    frame.emit(StructBuilt(namespace.name))
    if namespace.enum:
        return casts.converted(frame, merged(given.all[:1]) or UNKNOWN, (namespace,), node.at)
    site = frame.site(node.at)
    makers = _constructors(frame, _lineage(frame, namespace, given), given)
    names = [own.name for own in makers[0].function.parameters] if makers else [*namespace.types]
    pairs = [*zip(names, given.positional, strict=False), *given.named]
    made = merged(functions.apply(frame, maker, given, site).result for maker in makers)
    fields = [field for instance in of_kind(made, Instance) for field in instance.fields]
    for name, values in () if makers else pairs:
        assignments.fill(frame, namespace, name, values, node.at)
        fields.append((name, values))
    home = makers[0].namespace if makers else namespace
    held = merged(values for _, values in fields)
    is_helper = any(maker.function in frame.flow.helpers for maker in makers)
    matters = is_helper or frame.flow.concerns_ort(held) or of_kind(held, Foreign)
    own = [field for field in fields if matters and _differs(frame, home, *field)]
    result: Values = (Instance(namespace, tuple(own)),)
    # A class around one entry or one number is a wrapper, and passes that on.
    entries = set(entries_in(held))
    result += tuple(entries) if len(entries) == 1 and (makers or len(fields) == 1) else ()
    if len(given.all) == 1:
        return (*result, *of_kind(given.all[0], Number))
    if not any(of_kind(values, Number) for _, values in pairs):
        return result
    keys = tuple((StringValue(key, site),) for key, _ in pairs)
    row = Collection(tuple(values for _, values in pairs), keys)
    return (*result, lists.row(frame, row, node.arguments, node))


def _differs(frame: Frame, namespace: Namespace, field: str, values: Values) -> bool:
    """Do other instances start with another value in this field? If not, the class holds it."""
    if not any(isinstance(value, _OWN_FIELDS) for value in values):
        return False
    owner = variables.home(frame, namespace, field) or namespace
    held = frame.flow.tasks.load(Variable(owner, field, is_initial=True), frame.task)
    return len({value for value in (*held, *values) if isinstance(value, _OWN_FIELDS)}) > 1


def _lineage(frame: Frame, namespace: Namespace, given: Arguments) -> Sequence[Namespace]:
    if frame.flow.carries(merged(given.all)):
        frame.flow.wanted.update(namespace.bases)
    return frame.lineage(namespace)


def _constructors(frame: Frame, classes: Sequence[Namespace], given: Arguments) -> list[Closure]:
    """A class without a constructor takes its base's."""
    for own in classes:
        declared = own.functions.get("", ())
        if makers := [Closure(maker, own) for maker in declared if functions.takes(maker, given)]:
            return makers
    return []


def _construct_base(frame: Frame, given: Arguments, node: nodes.Call) -> Values:
    """`super(table)` fills in fields of the object that is being made."""
    namespace = frame.task.namespace
    bases = [own for own in _lineage(frame, namespace, given) if own.name != namespace.name]
    for maker in _constructors(frame, bases, given):
        made = functions.apply(frame, maker, given, frame.site(node.at)).result
        for name, values in (field for one in of_kind(made, Instance) for field in one.fields):
            assignments.store(frame, Variable(maker.namespace, name, is_initial=True), values)
    return UNKNOWN
