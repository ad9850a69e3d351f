"""Running tasks until nothing changes. A task runs again when a value that it read changes."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import NamedTuple

from ortgate.bindings.flow.events import Event
from ortgate.bindings.flow.namespaces import Namespace
from ortgate.bindings.flow.values import Closure, Scope, Values, are_unknown, merged, widened
from ortgate.bindings.nodes import Function, Module, Node
from ortgate.bindings.site import Site

# A task runs inside the one that needs it, but a long chain of those would overflow the stack.
_MAX_NESTING = 8


class Variable(NamedTuple):
    owner: "Namespace | Module | Function | Task"
    """A module stands for any object whose class is unknown, and a function for the locals that
    its lambdas assign to. A task owns its result, and what it leaves in its parameters."""
    name: str
    is_initial: bool = False
    """Set apart is what a field starts with, which differs from one instance to the next."""


RESULT = "$result"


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
        self.has_run = False


class Tasks:
    """The queue of tasks, the variables that they store, and which task has read what."""

    def __init__(self, evaluate: Callable[[Task], Mapping[Variable, Values]]) -> None:
        self._evaluate = evaluate
        self._tasks: dict[Hashable, Task] = {}
        self._queue: deque[Task] = deque()
        self._queued: set[Task] = set()
        self._watchers: dict[Hashable, dict[Task, None]] = defaultdict(dict)
        self._nesting = 0
        self._writers: dict[Variable, dict[Task, None]] = defaultdict(dict)
        self._owners: dict[str, dict[Namespace | Module, None]] = defaultdict(dict)
        self._changes: Counter[tuple[Task, Variable, bool]] = Counter()
        self.unsettled: dict[tuple[Task, Variable], Values] = {}
        """What a variable lost because it had changed too often."""
        self.live: dict[Task, None] = {}
        """The tasks that the roots need in their last runs. Others had outdated arguments."""

    def __len__(self) -> int:
        return len(self._tasks)

    def task(self, key: Hashable, make: Callable[[], Task]) -> Task:
        if (found := self._tasks.get(key)) is None:
            found = self._tasks[key] = make()
        return found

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
            for task in self._tasks.values():
                if task.has_run and task not in self.live:
                    task.has_run = False
                    self._store(task, {})
            self._queued.intersection_update(self.live)
            if not self._queued:
                return

    def need(self, task: Task, reader: Task) -> None:
        if not task.has_run:
            (self._run if self._nesting < _MAX_NESTING else self._again)(task)
        reader.needs.append(task)

    def output(self, task: Task, name: str, reader: Task) -> Values:
        """A task's RESULT, or what it leaves in a parameter."""
        self.watch(task, reader)
        return task.stores.get(Variable(task, name), ())

    def result_of(self, task: Task, reader: Task) -> Values:
        self.need(task, reader)
        return self.output(task, RESULT, reader)

    def load(self, variable: Variable, reader: Task) -> Values:
        self.watch(variable, reader)
        return merged([writer.stores[variable] for writer in self._writers.get(variable, ())])

    def owners(self, name: str, reader: Task) -> list[Namespace | Module]:
        """The classes and files in which something stores a variable of this name."""
        self.watch(name, reader)
        return list(self._owners.get(name, ()))

    def watch(self, key: Hashable, reader: Task) -> None:
        self._watchers[key][reader] = None

    def changed(self, key: Hashable) -> None:
        for reader in self._watchers.pop(key, ()):
            if reader.has_run:
                self._again(reader)

    def _again(self, task: Task) -> None:
        if task not in self._queued:
            self._queued.add(task)
            self._queue.append(task)

    def _run(self, task: Task) -> None:
        self._queued.discard(task)
        task.has_run, task.events, task.needs = True, [], []
        self._nesting += 1
        try:
            stores = self._evaluate(task)
        finally:
            self._nesting -= 1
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
        if values:
            self._writers[variable][task] = None
        else:
            del self._writers[variable][task]
        if isinstance(owner, (Namespace, Module)) and owner not in self._owners[name]:
            self._owners[name][owner] = None
            self.changed(name)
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
