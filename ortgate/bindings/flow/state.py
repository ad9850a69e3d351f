"""What all the tasks of one language share."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

from ortgate.bindings import comments
from ortgate.bindings.builds import Guard
from ortgate.bindings.flow.namespaces import Namespace, Program
from ortgate.bindings.flow.origins import Origin
from ortgate.bindings.flow.regions import Regions
from ortgate.bindings.flow.tasks import Task, Tasks, Variable
from ortgate.bindings.flow.values import (
    Closure,
    Collection,
    EnumResult,
    Foreign,
    Instance,
    NamedEntry,
    Number,
    Read,
    Signature,
    StringValue,
    Table,
    Unknown,
    Value,
    Values,
    all_of,
    merged,
    of_kind,
    unknown_where,
)
from ortgate.bindings.names import Vocabulary
from ortgate.bindings.nodes import Function, Module, Node, Unit
from ortgate.bindings.site import Site

# The values that are followed wherever they go.
_CARRIED = frozenset({Table, Read, NamedEntry, Signature, EnumResult})
_HOLDERS = frozenset({Collection, Instance})


class Flow:
    def __init__(
        self,
        names: Vocabulary,
        accessors: Mapping[str, Unit],
        evaluators: Mapping[type, Callable[[Any, Any], Values]],
        run: Callable[["Flow", Task], Mapping[Variable, Values]],
    ) -> None:
        self.names, self.evaluators = names, evaluators
        self.program = Program()
        self.tasks = Tasks(lambda task: run(self, task))
        self.has_real_header = False
        """Some file includes upstream's header, whose members are taken by name."""
        self.accessors = accessors
        """The arrays and functions that read the table, as the config says."""
        self.marked: set[str] = set()
        """Those that are only taken for accessors, as `at` is after `at(SLOT_RUN)`."""
        self.started: dict[Function, Closure] = {}
        """The functions that the search has chosen. The results of others are unknown."""
        self.helpers: set[Function] = set()
        """The functions with a parameter that decides a pin. Each call of one is followed."""
        self.wanted: set[str] = set()
        """The names that a pin depends on, whose declarations the search must find."""
        self.unread_enumerators: set[str] = set()
        """Those of them that are sought even in code that pins no slot."""
        self.decisive: set[Origin] = set()
        """The numbers that a pin depends on."""
        self.holders: dict[Origin, set[str]] = {}
        """The names that a number went through, to which an unread file may give other values."""
        self.used_fields: set[str] = set()
        """The names that are taken as attributes of something."""
        self.callable_fields: set[str] = set()
        self.own_function_fields: set[str] = set()
        """Fields such as `RunFn run;`. To assign an address to one is a raw call."""
        self.visited: set[int] = set()
        """The ids of the calls that were evaluated."""
        self.overruled: set[int] = set()
        """The ids of calls such as `cast(x)`, where `cast` turned out to be the binding's own."""
        self.origins: dict[Hashable, Origin] = {}
        self.regions: dict[Module, Regions] = {}
        self.guards: dict[tuple[Module, int], Guard | None] = {}
        self._holdings: dict[int, tuple[Value, Values]] = {}
        self._pin_like: dict[Origin, bool] = {}
        self._summaries: dict[Hashable, Task] = {}

    def statement(self, namespace: Namespace, node: Node) -> Task:
        key = namespace, id(node)
        return self.tasks.known.get(key) or self.tasks.known.setdefault(key, Task(namespace, node))

    def call(
        self,
        closure: Closure,
        bound: Iterable[tuple[str, Values]],
        caller: Task | None = None,
        site: Site | None = None,
    ) -> Task:
        """The task for a function with these arguments. Equal calls share one task."""
        key = closure, tuple(bound)
        return self.tasks.known.get(key) or self.tasks.known.setdefault(
            key, Task(closure.namespace, closure.function, *key, caller, site)
        )

    def summary(self, closure: Closure, defaulted: Sequence[str] = ()) -> Task:
        """The task for a function with unknown arguments, but for those that take defaults."""
        function, namespace, scope, *_ = closure
        if (key := (function, namespace, scope, *defaulted)) not in self._summaries:
            names = (*function.type_parameters, *(given.name for given in function.parameters))
            bound = [(name, (Unknown(name, function),)) for name in names if name not in defaulted]
            self._summaries[key] = self.call(Closure(function, namespace, scope), bound)
        return self._summaries[key]

    def require(self, values: Iterable[Value]) -> None:
        """These values decide a pin, so whatever could change them must be followed."""
        for value in values:
            if type(value) is Number:
                self._decide(value.origin)
            elif type(value) is Foreign:
                self.wanted.add(value.symbol)  # The binding may define that function itself.
            elif type(value) is not Unknown:
                continue
            elif isinstance(value.source, str):
                self.wanted.update(value.source.split("."))
            elif value.source not in self.helpers:
                self.helpers.add(value.source)
                self.tasks.changed(value.source)

    def require_enumerators(self, values: Values) -> None:
        """They stand for one of upstream's enums. `QUIET` may be a constant of an unread file."""
        self.require(values)
        for name, source, _ in of_kind(values, Unknown):
            is_undeclared = isinstance(source, str) and source.rpartition(".")[2] == name
            is_constant = is_undeclared and name.removeprefix("k")[:1].isupper()
            if is_constant and not self.names.is_upstreams(name):
                self.unread_enumerators.add(name)

    def _decide(self, number: Origin) -> None:
        pending = [number]
        for origin in pending:
            if origin not in self.decisive:
                self.decisive.add(origin)
                self.tasks.changed(origin)
                pending += origin.inputs

    def lists_pins(self, values: Values, reader: Task | None = None) -> bool:
        """Does a list hold a number that decides a pin? The reader runs again if one comes to."""
        for collection in of_kind(values, Collection):
            for number in all_of(collection.items, Number) if collection.origin else ():
                if number.origin in self.decisive:
                    return True
                if reader:
                    self.tasks.watch(number.origin, reader)
        return False

    def note_field(self, name: str, is_callable: bool) -> None:
        """Fields are known only once they are evaluated, as ctypes' `_fields_` shows."""
        for known in (self.program.field_names, *[self.callable_fields] * is_callable):
            if name not in known:
                known.add(name)
                self.tasks.changed(name)

    def note_holders(self, values: Values, *names: str) -> None:
        for value in values:
            if type(value) is Number:
                self.holders.setdefault(value.origin, set()).update(names)

    def carries(self, values: Iterable[Value]) -> bool:
        """Is any value one that is followed everywhere, a helper, or a holder of those?"""
        for value in values:
            kind = type(value)
            if kind in _CARRIED or (type(value) is Closure and value.function in self.helpers):
                return True
            if kind in _HOLDERS and self.carries(self.held_by(value)):
                return True
        return False

    def concerns_ort(self, values: Iterable[Value]) -> bool:
        """Like `carries`, but a likely pin or a name of upstream's counts too."""
        for value in values:
            if type(value) is Number:
                is_orts = self.looks_like_pin(value)
            elif type(value) is StringValue:
                is_orts = self.names.is_upstreams(value.text)
            elif type(value) in _HOLDERS:
                is_orts = self.concerns_ort(self.held_by(value))
            else:
                is_orts = type(value) is not Unknown and self.carries((value,))
            if is_orts:
                return True
        return False

    def without_bulk(self, values: Values) -> Values:
        """Lists of lists that say nothing of ORT become unknown. They can grow without end."""
        if not of_kind(values, Collection):
            return values
        return unknown_where(values, self._is_bulk)

    def _is_bulk(self, value: Value) -> bool:
        if type(value) is not Collection:
            return False
        is_nested = any(type(item) in _HOLDERS for part in value.items for item in part)
        return is_nested and not self.held_by(value)

    def contents(self, values: Iterable[Value]) -> Values:
        """The values, with what each list or instance holds in its place."""
        return merged(self.held_by(one) if type(one) in _HOLDERS else (one,) for one in values)

    def held_by(self, holder: Value) -> Values:
        """What may concern ORT at any depth of a list or an instance. It is worked out once."""
        if id(holder) not in self._holdings:
            parts = holder.keys + holder.items if isinstance(holder, Collection) else ()
            if isinstance(holder, Instance):
                parts = tuple([held for _, held in holder.fields])
            inner = self.contents(value for part in parts for value in part)
            kept = [one for one in inner if type(one) is Closure or self.concerns_ort((one,))]
            self._holdings[id(holder)] = holder, tuple(kept)
        return self._holdings[id(holder)][1]

    def looks_like_pin(self, number: Number) -> bool:
        """Does a name with this number suggest a slot or a version? Most numbers are neither."""
        origin, suggests = number.origin, self.names.suggests_a_pin
        if origin not in self._pin_like:
            around = (name for name, _ in origin.names_around())
            self._pin_like[origin] = any(map(suggests, around)) or (
                bool(origin.end)
                and bool(comments.label_of(origin.site, self.names, origin.statement))
            )
        return self._pin_like[origin] or any(suggests(label.name) for label in number.labels)
