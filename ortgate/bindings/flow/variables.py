"""Names: which declaration each means by the language's scopes, imports and packages."""

from collections.abc import Iterable, Sequence

from ortgate.bindings import nodes
from ortgate.bindings.flow import changes, functions, reads, types
from ortgate.bindings.flow.arithmetic import are_rivals
from ortgate.bindings.flow.frame import Frame
from ortgate.bindings.flow.namespaces import Namespace
from ortgate.bindings.flow.tasks import Variable
from ortgate.bindings.flow.values import (
    BY_NAME,
    CHANGED,
    MIXED,
    OTHER_TABLE,
    SEVERAL,
    Arguments,
    Closure,
    Collection,
    Foreign,
    Instance,
    NamedEntry,
    Number,
    Read,
    Table,
    Unknown,
    Values,
    all_of,
    are_unknown,
    distinct,
    entries_in,
    guessed,
    merged,
    of_kind,
)
from ortgate.bindings.names import ENTRY_TABLE, GET_API, letters
from ortgate.bindings.nodes import Module, Node


def name(frame: Frame, node: nodes.Name, is_called: bool = False) -> Values:
    spelled = node.name
    if spelled not in frame.locals:
        values = _declared(frame, spelled, is_called)
        return or_upstreams(frame, spelled, values or (Unknown(spelled, spelled),))
    values = frame.locals[spelled]
    if frame.sharer:
        from_lambdas = frame.flow.tasks.load(Variable(frame.sharer, spelled), frame.task)
        values = merged((values, from_lambdas))
    return or_upstreams(frame, spelled, values or (Unknown(spelled),))


def _declared(frame: Frame, spelled: str, is_called: bool) -> Values:
    receiver, written = frame.locals.get("", ()), spelled
    # In Dart's `extension on OrtApi`, a bare `Run` is the field.
    is_field = of_kind(receiver, Table) and spelled not in frame.task.namespace.functions
    if is_field and (entry := entry_by_name(frame, receiver, spelled)):
        return (entry,)
    for namespace in frame.task.namespace.outwards:
        if namespace is frame.task.namespace and of_kind(receiver, Instance):
            if values := of_classes(frame, receiver, spelled, is_called):
                return values
        elif owner := home(frame, namespace, spelled, is_stored=False):
            values = member(frame, owner, spelled, receiver, is_called)
            return _with_overrides(frame, namespace, spelled, values, is_called)
        if line := namespace.imports.get(spelled):
            # A module cannot be called: with `mod tuning`, `tuning(...)` is a function in it.
            if not line.original and not is_called:
                modules = (*_imported(frame, line),)
                return modules or under_alias(frame, spelled, False) or (Unknown(spelled, spelled),)
            spelled = line.original or spelled
            if files := [top for top in _imported(frame, line) if top.has(spelled)]:
                return members_of(frame, files, spelled, (), is_called)
            break
    having = declaring(frame, spelled)
    found = members_of(frame, having, spelled, (), is_called) or stored_anywhere(frame, spelled)
    sees = frame.flow.program.sees
    if found and not any(sees(frame.module, namespace.module) for namespace in having):
        frame.flow.note_holders(found, spelled)  # A file that is yet unread may be in scope.
    if found and having and not any(_is_global(frame, namespace) for namespace in having):
        found = guessed(found, BY_NAME)
    found = found or under_alias(frame, spelled, is_called)
    return found or (Unknown(spelled, spelled),) * (spelled != written)


def under_alias(frame: Frame, spelled: str, is_called: bool) -> Values:
    """A name that only an import declares, and that other files take from the importing one."""
    if not (originals := frame.flow.program.aliases.get(spelled)):
        return ()
    return merged(
        members_of(frame, declaring(frame, name), name, (), is_called) for name in sorted(originals)
    )


def _imported(frame: Frame, line: nodes.Import) -> Sequence[Namespace]:
    for part in line.origin:
        frame.flow.tasks.watch((nodes.Import, part.partition(".")[0]), frame.task)
    return frame.flow.program.imported(line, frame.module)


def declaring(frame: Frame, spelled: str) -> Sequence[Namespace]:
    """The namespaces that a name with no known owner may belong to."""
    for namespace in frame.task.namespace.outwards:
        owner = home(frame, namespace, spelled, is_stored=False)
        if owner and spelled not in owner.externs:
            return [owner]
    if len(having := frame.declaring(spelled)) < 2:
        return having
    having = [namespace for namespace in having if spelled not in namespace.externs] or having
    return frame.flow.program.in_scope(having, frame.module) or having


def _is_global(frame: Frame, namespace: Namespace) -> bool:
    """Can a bare name reach into this namespace?"""
    is_open = not namespace.name or namespace.enum is not None
    return is_open or frame.flow.program.sees(frame.module, namespace.module)


def home(
    frame: Frame, namespace: Namespace, spelled: str, is_stored: bool = True
) -> Namespace | None:
    """The class that declares a member of this one, or with `is_stored` assigns to it."""
    if namespace.has(spelled):
        return namespace
    if not namespace.name:
        return None
    stored = frame.flow.tasks.owners(Namespace, spelled, frame.task) if is_stored else ()
    for own in frame.lineage(namespace):
        if own.has(spelled) or own in stored:
            return own
    return None


def members_of(
    frame: Frame, having: Sequence[Namespace], spelled: str, receiver: Values, is_called: bool
) -> Values:
    if len(having) < 2:
        return member(frame, having[0], spelled, receiver, is_called) if having else ()
    return _one_of(merged([member(frame, own, spelled, receiver, is_called) for own in having]))


def member(
    frame: Frame, namespace: Namespace, spelled: str, receiver: Values = (), is_called: bool = False
) -> Values:
    flow = frame.flow
    frame.task.steps += 1
    if spelled in namespace.externs and (others := declaring(frame, spelled))[0] is not namespace:
        return members_of(frame, others, spelled, receiver, is_called)
    is_shadowed = spelled in namespace.types or spelled in namespace.inner
    # In a method of `enum Slot(val index: Int)`, the field is the enumerator's number.
    is_enums_field = namespace.enum and spelled in namespace.types and not is_called
    if is_enums_field and (own := [one for one in receiver if isinstance(one, (Number, Unknown))]):
        return tuple(own)
    if spelled in namespace.functions and (is_called or not is_shadowed):
        return _methods(frame, namespace, spelled, receiver, is_called)
    if spelled in namespace.inner and spelled not in namespace.declared:
        return (namespace.inner[spelled],)
    if latest := _latest(frame, namespace, spelled):
        return flow.tasks.result_of(flow.statement(namespace, latest), frame.task)
    for statement in namespace.declared.get(spelled, ()):
        is_bare = type(statement) is nodes.Assign and statement.value is None
        if statement is not frame.task.node and not is_bare:
            flow.tasks.need(flow.statement(namespace, statement), frame.task)
    values = loaded(frame, [namespace], spelled)
    # Also take `thing.table = ...` where the class of `thing` is unknown: it may be this one.
    files = [*flow.tasks.owners(Module, spelled, frame.task)] if namespace.name else []
    if files and flow.concerns_ort(others_values := loaded(frame, files, spelled)):
        values = _one_of(merged((values, others_values)))
    if spelled in namespace.types and are_unknown(values):
        implied = types.instances(frame, namespace, spelled)
        return implied if of_kind(implied, Table) else merged((values, implied))
    return values


def _methods(
    frame: Frame, owner: Namespace, spelled: str, receiver: Values, is_called: bool
) -> Values:
    """The functions of a name, or else the result of its getter."""
    receiver = () if receiver == (owner,) else receiver
    found = [Closure(function, owner, receiver=receiver) for function in owner.functions[spelled]]
    getters = [closure for closure in found if closure.function.role == "getter"]
    if is_called or not getters:
        return tuple(found)
    site = frame.site(frame.task.node.at)
    return merged(functions.apply(frame, getter, Arguments(), site).result for getter in getters)


def _latest(frame: Frame, namespace: Namespace, spelled: str) -> Node | None:
    """Where a script assigns a name several times, the last assignment before this statement."""
    statements = namespace.declared.get(spelled, ())
    if len(statements) < 2 or frame.function or frame.task.namespace is not namespace:
        return None
    last = next((line for line in reversed(statements) if line.at < frame.task.node.at), None)
    is_plain = isinstance(last, nodes.Assign) and isinstance(last.target, nodes.Name)
    return last if is_plain and not frame.module.regions else None


def stored_anywhere(frame: Frame, spelled: str) -> Values:
    """What is assigned to a name that nothing declares, such as Ruby's `@table`."""
    stored_in = frame.flow.tasks.owners
    owners: list[Namespace | Module] = [*stored_in(Namespace, spelled, frame.task)]
    owners += stored_in(Module, spelled, frame.task)
    if not owners:
        return ()
    files = [(owner if isinstance(owner, Module) else owner.module, owner) for owner in owners]
    seen = [owner for file, owner in files if file is frame.module] or [
        owner for file, owner in files if frame.flow.program.sees(frame.module, file)
    ]
    return functions.as_guess(loaded(frame, seen or owners, spelled), "" if seen else BY_NAME)


def loaded(frame: Frame, owners: Iterable[Namespace | Module], spelled: str) -> Values:
    found: list[Values] = []
    for owner in owners:
        variables = [Variable(owner, spelled)]
        if isinstance(owner, Namespace) and owner.name:
            variables.append(Variable(owner, spelled, is_initial=True))
        own = [frame.stores[variable] for variable in variables if variable in frame.stores]
        if not own or not all(held.is_whole for held in all_of(own, Collection)):
            own += [frame.flow.tasks.load(variable, frame.task) for variable in variables]
        found += own
        if isinstance(owner, Module):
            frame.flow.note_holders(merged(own), spelled)
        elif not (owner.enum or spelled.isupper()):  # No other file assigns to a constant.
            frame.flow.note_holders(merged(own), spelled, owner.name if owner.struct else "")
    return _one_of(merged(found))


def _one_of(values: Values) -> Values:
    """A variable with several values may have any of them here, so each becomes a guess."""
    if len(values) < 2:
        return values
    if any(number.guess == CHANGED for number in of_kind(values, Number)):
        values = distinct(changes.marked(values))
    entries = {
        entry.name if isinstance(entry, NamedEntry) else entry.number and entry.number.value
        for entry in entries_in(values)
    }
    guesses: dict[type, str] = {
        Number: SEVERAL * are_rivals(of_kind(values, Number)),
        Table: OTHER_TABLE * bool(of_kind(values, Foreign)) or MIXED * bool(of_kind(values, Read)),
        Read: SEVERAL * (len(entries) > 1 or bool(of_kind(values, Table))),
        NamedEntry: SEVERAL * (len(entries) > 1),
    }
    return tuple(
        value._replace(guess=guesses[type(value)])
        if isinstance(value, (Number, Table, Read, NamedEntry)) and not value.guess
        else value
        for value in values
    )


def or_upstreams(frame: Frame, spelled: str, values: Values) -> Values:
    """An unknown value may still be known by its name, such as `OrtGetApiBase` or `get_api`."""
    if are_unknown(values):
        if spelled in frame.flow.names.exports:
            return (NamedEntry("", spelled),)
        if frame.flow.names.is_get_api(spelled) and not of_kind(values, Foreign):
            return (NamedEntry(ENTRY_TABLE, GET_API, guess=BY_NAME),)
    return values


def of_classes(
    frame: Frame, owners: Values, spelled: str, is_called: bool, written: str = ""
) -> Values:
    """A member of the classes among the owners. An instance has its own fields."""
    found: list[Values] = []
    instances = of_kind(owners, Instance)
    for instance in instances:
        owner = home(frame, instance.of, spelled)
        if held := merged(values for field, values in instance.fields if field == spelled):
            later = frame.flow.tasks.load(Variable(owner or instance.of, spelled), frame.task)
            found += [held, later]
        elif owner:
            found.append(member(frame, owner, spelled, (instance,), is_called))
    for namespace in of_kind(owners, Namespace):
        if any(maker.name == spelled for maker in namespace.functions.get("", ())):
            found.append((namespace,))  # Dart's `Ort.load(...)` is a constructor.
        elif all(instance.of is not namespace for instance in instances) and (
            owner := home(frame, namespace, spelled)
        ):
            values = member(frame, owner, spelled, owners, is_called)
            if written != namespace.name:  # `Slots.RUN` means that very class.
                values = _with_overrides(frame, namespace, spelled, values, is_called)
            found.append(values)
    return _one_of(merged(found)) if len(found) > 1 else merged(found)


def _with_overrides(
    frame: Frame, namespace: Namespace, spelled: str, values: Values, is_called: bool
) -> Values:
    """After `Base b`, `b.slot` may also be the `slot` of any class that derives from Base."""
    if not namespace.name:
        return values
    frame.lineage(namespace)  # The task runs again if the search finds a derived class.
    frame.flow.note_holders(values, spelled * (not namespace.enum))
    derived = frame.flow.program.derived.get(namespace.name, ())
    overrides = [member(frame, own, spelled, (), is_called) for own in derived if own.has(spelled)]
    if not overrides:
        return values
    found = merged([values, *overrides])
    return guessed(found, MIXED) if len(found) > 1 else found


def entry_by_name(frame: Frame, owners: Values, spelled: str) -> NamedEntry | None:
    """`api.Run`. If `api` is unknown, it counts only when some struct has a field `Run`."""
    names, is_field = frame.flow.names, spelled in frame.flow.program.field_names
    members = names.members_named(spelled) if is_field else names.members_spelled(spelled)
    if not members or (not is_field and spelled not in members.values()):
        return None
    views = (reads.viewed_table(frame, read) for read in of_kind(owners, Read))  # `pointer[0].Run`
    for table in (*of_kind(owners, Table), *filter(None, views)):
        if table.name in members:
            return NamedEntry(table.name, members[table.name], table.request)
    exports = [("", name) for name in names.exports if letters(name) == letters(spelled)]
    return NamedEntry(*[*exports, *members.items()][0], guess=BY_NAME) if is_field else None
