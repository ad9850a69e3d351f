"""Running tasks until nothing changes. A task runs again when a value that it read changes."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

from ortgate.bindings.flow.budget import Budget
from ortgate.bindings.flow.events import Event
from ortgate.bindings.flow.namespaces import Namespace
from ortgate.bindings.flow.origins import Origin
from ortgate.bindings.flow.values import Closure, Scope, Values, are_unknown, merged, widened
from ortgate.bindings.nodes import Function, Module, Node
from ortgate.bindings.site import Site

# A task runs inside the one that needs it, but a long chain of those would overflow the stack.
_MAX_NESTING = 8
# Steps for each byte of a file, and spare ones. A function is followed once whatever its calls
# cost, since that finds the reads which are admitted when a call is not followed.
_STEPS_FOR_CALLS = 1, 500_000
_STEPS_FOR_THE_REST = 2, 1_000_000


class Variable(NamedTuple):
    owner: "Namespace | Module | Function | Task | Origin"
    """A module stands for any object whose class is unknown, and a function for the locals that
    its lambdas assign to. A task owns its result, and what it leaves in its parameters.
    An origin stands for the list that is made there."""
    name: str
    is_initial: bool = False
    """What a constructor puts in a field is kept apart, since each instance has its own."""


RESULT = "$result"

_Owner = TypeVar("_Owner", Namespace, Module)


class Task:
    """One statement of a namespace, or one function with certain arguments."""

    def __init__(
        self,
        namespace: Namespace,
        node: Node,
        closure: Closure | None = None,
        bound: tuple[tuple[str, Values], ...] = (),
        caller: "Task | None" = None,
        site: Site | None = None,
    ) -> None:
        self.namespace, self.node, self.closure, self.bound = namespace, node, closure, bound
        self.caller, self.site = caller, site
        """The first call with these arguments. A summary, whose arguments are unknown, has none."""
        self.stores: dict[Variable, Values] = {}
        self.events: list[Event] = []
        self.needs: list[Task] = []
        self.scopes: dict[Hashable, Scope] = {}
        """For each closure that it makes, the locals that the closure sees."""
        self.has_run = self.is_running = False
        self.runs = 0
        self.payer: Module = caller.payer if caller else namespace.module
        """The file whose budget it uses: for a call, the one in which the chain of calls starts."""
        self.steps = 0
        """Those of its latest run."""
        self.is_cut_short = False
        """It had to run when the budget was used up, so what it stores may be incomplete."""

    @property
    def arguments(self) -> Values:
        return merged(values for _, values in self.bound)


class Tasks:
    """The queue of tasks, the variables that they store, and which task has read what."""

    def __init__(self, evaluate: Callable[[Task], Mapping[Variable, Values]]) -> None:
        self._evaluate = evaluate
        self.known: dict[Hashable, Task] = {}
        """Every task, by its statement or by its function and arguments."""
        self._queue: deque[Task] = deque()
        self._queued: set[Task] = set()
        self._watchers: dict[object, dict[Task, int]] = defaultdict(dict)
        """The tasks that have read something, each with the number of the run in which it did."""
        self._nesting = 0
        self.call_budget = Budget(*_STEPS_FOR_CALLS)
        self._other_budget = Budget(*_STEPS_FOR_THE_REST)
        self._writers: dict[Variable, dict[Task, None]] = defaultdict(dict)
        self._joined: dict[Variable, Values] = {}
        """What all the writers of a variable store, until one of them changes that."""
        self._owners: dict[tuple[type, str], dict[Any, None]] = defaultdict(dict)
        self._changes: Counter[tuple[Task, Variable, bool]] = Counter()
        self.unsettled: dict[tuple[Task, Variable], Values] = {}
        """What a variable lost because it had changed too often."""
        self.live: dict[Task, None] = {}
        """The tasks that the roots need in their last runs. Others had outdated arguments."""

    def settle(self, roots: Iterable[Task]) -> None:
        """Run these tasks, and all that they need, until nothing changes."""
        roots = list(roots)
        self._changes.clear()
        for root in roots:
            if not root.has_run:
                self._again(root)
        while True:
            while self._queue:
                if (task := self._queue.popleft()) in self._queued:
                    self._run(task)
            self.live = _needed_by(roots)
            for task in self.known.values():
                if task.has_run and task not in self.live:
                    task.has_run = False
                    self._store(task, {})
            self._queued.intersection_update(self.live)
            if not self._queued:
                return

    def need(self, task: Task, reader: Task, at_once: bool = True) -> None:
        """Keep a task alive while the reader is, and bring it up to date."""
        if not task.has_run or (task in self._queued and not task.is_running):
            (self._run if at_once and self._nesting < _MAX_NESTING else self._again)(task)
        reader.needs.append(task)

    def output(self, task: Task, name: str, reader: Task) -> Values:
        """A task's RESULT, or what it leaves in a parameter."""
        self.watch(task, reader)
        values = task.stores.get(Variable(task, name), ())
        reader.steps += len(values)
        return values

    def result_of(self, task: Task, reader: Task) -> Values:
        self.need(task, reader)
        return self.output(task, RESULT, reader)

    def load(self, variable: Variable, reader: Task) -> Values:
        self.watch(variable, reader)
        if (values := self._joined.get(variable)) is None:
            stored = [writer.stores[variable] for writer in self._writers.get(variable, ())]
            values = self._joined[variable] = merged(stored)
            reader.steps += sum(map(len, stored))
        reader.steps += len(values)
        return values

    def owners(self, kind: type[_Owner], name: str, reader: Task) -> Collection[_Owner]:
        """The classes, or the files, in which something stores a variable of this name."""
        self.watch((kind, name), reader)
        return self._owners.get((kind, name), ())

    def watch(self, key: object, reader: Task) -> None:
        self._watchers[key][reader] = reader.runs

    def changed(self, key: object) -> None:
        for reader, run in self._watchers.pop(key, {}).items():
            if reader.has_run and run == reader.runs:
                self._again(reader)

    def _again(self, task: Task) -> None:
        if task not in self._queued:
            self._queued.add(task)
            self._queue.append(task)

    def _run(self, task: Task) -> None:
        self._queued.discard(task)
        budget = self.call_budget if task.caller else self._other_budget
        task.has_run, task.is_cut_short = True, not budget.allows(task.payer)
        if task.is_cut_short:
            return
        task.events, task.needs, task.steps = [], [], 0
        task.runs, task.is_running = task.runs + 1, True
        self._nesting += 1
        stores = self._evaluate(task)
        self._nesting -= 1
        task.is_running = False
        budget.spend(task.payer, task.steps)
        self._store(task, stores)

    def _store(self, task: Task, stores: Mapping[Variable, Values]) -> None:
        """Replace what a task stored in its last run."""
        if stores == task.stores:
            return
        for variable in {**task.stores, **stores}:
            old, new = task.stores.get(variable, ()), stores.get(variable, ())
            if old and old != new:
                self._changes[key := (task, variable, are_unknown(old))] += 1
                wanted, new = new, widened(old, new, self._changes[key])
                if lost := tuple(value for value in wanted if value not in new):
                    self.unsettled[task, variable] = lost
            if old != new:
                self._set(task, variable, new)

    def _set(self, task: Task, variable: Variable, values: Values) -> None:
        owner, name, _ = variable
        if values:
            task.stores[variable] = values
        else:
            del task.stores[variable]
        if owner is task:
            return self.changed(task)
        self._joined.pop(variable, None)
        if values:
            self._writers[variable][task] = None
        else:
            del self._writers[variable][task]
        kind = type(owner)
        if kind in (Namespace, Module) and owner not in self._owners[kind, name]:
            self._owners[kind, name][owner] = None
            self.changed((kind, name))
        return self.changed(variable)


def _needed_by(roots: Iterable[Task]) -> dict[Task, None]:
    live = dict.fromkeys(roots)
    pending = list(live)
    for task in pending:
        for needed in task.needs:
            if needed not in live:
                live[needed] = None
                pending.append(needed)
    return live
