"""Following values through one language's files, as the search adds them."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Set
from itertools import chain
from typing import NamedTuple

from ortgate.bindings.flow import evaluate
from ortgate.bindings.flow.events import Event, FunctionUsed, LimitReached
from ortgate.bindings.flow.frame import Frame
from ortgate.bindings.flow.namespaces import Namespace, stems
from ortgate.bindings.flow.state import Flow
from ortgate.bindings.flow.tasks import Task
from ortgate.bindings.flow.values import Closure, Signature, Table, Values, of_kind
from ortgate.bindings.names import Vocabulary, words
from ortgate.bindings.nodes import Assign, Call, Function, Import, Module, Node, Other, Unit
from ortgate.bindings.site import Site
from ortgate.bindings.sniffing import includes_real_header

# Minified code is all one line.
_LINE_BYTES = 200
_KEEPS_CHANGING = "a value here keeps changing, and was not followed to its end"
_TOO_COSTLY = "the values in this file take too many steps to follow to their end"


class Part(NamedTuple):
    """A function, or a statement outside any, which the search may choose to follow."""

    namespace: Namespace
    node: Node
    end: int

    @property
    def text(self) -> bytes:
        """A statement's node may start inside its line, as after `foreign import "dynamic"`."""
        written, at = self.namespace.module.source.written, max(self.node.at, 0)
        if isinstance(self.node, Function):
            return written[at : self.end]
        limit = max(at - _LINE_BYTES, 0)
        return written[max(written.rfind(b"\n", limit, at), limit) : self.end]


class Follower:
    def __init__(self, names: Vocabulary, accessors: Mapping[str, Unit]) -> None:
        self.flow = Flow(names, accessors, evaluate.EVALUATORS, evaluate.run)
        self._roots: list[Task] = []
        self._macros: list[Part] = []
        self.waiting: list[Part] = []
        """What is not started. Such a statement is still evaluated if a name leads to it."""

    def add(self, module: Module) -> None:
        flow, namespaces = self.flow, self.flow.program.add(module)
        if not flow.has_real_header and includes_real_header(module.source.written):
            flow.has_real_header = True
            flow.tasks.changed(Table)
        lines = [(own, line) for own in namespaces for line in own.statements]
        functions = [(own, body) for own in namespaces for body in chain(*own.functions.values())]
        # An assignment or a call waits until the search wants its text, which ends where the next
        # thing starts. Any other statement is followed at once.
        starts = sorted({len(module.source.written), *(node.at for _, node in lines + functions)})
        for own, line in lines:
            if not isinstance(line, (Assign, Call)) or line.at < 0:
                self._roots.append(flow.statement(own, line))
            else:
                later = min(bisect_right(starts, line.at), len(starts) - 1)
                self.waiting.append(Part(own, line, starts[later]))
        self.waiting += [Part(own, function, function.end) for own, function in functions]
        imported = (name for own in namespaces for name in own.imports)
        for news in (
            *((Import, stem) for stem in stems(module)),
            *(name for own in namespaces for name in own.names),
            *(name for name in imported if name in flow.program.aliases),
            *flow.program.forget_relatives(namespaces),
        ):
            flow.tasks.changed(news)

    def start(self, is_chosen: Callable[[Part], bool]) -> bool:
        """Start more functions and statements. Say whether there were any."""
        flow, waiting, self.waiting = self.flow, self.waiting, []
        for part in waiting:
            if not (is_chosen(part) or self._expands_macro(part)):
                self.waiting.append(part)
            elif isinstance(part.node, Function):
                flow.started[part.node] = Closure(part.node, part.namespace)
                if part.node.role == "macro":
                    self._macros.append(part)
                else:
                    self._roots.append(flow.summary(flow.started[part.node]))
                flow.tasks.changed(part.node)
            else:
                self._roots.append(flow.statement(part.namespace, part.node))
        return len(waiting) > len(self.waiting)

    def _expands_macro(self, part: Part) -> bool:
        """The text of `run = GET(Run)` does not show what the macro GET has brought into it."""
        module = part.namespace.module
        own = (macro.node for macro in self._macros if macro.namespace.module is module)
        return any(type(macro) is Function and macro.name.encode() in part.text for macro in own)

    def idle_macros(self) -> set[int]:
        """The ids of the macros that nothing calls, as all their uses were expanded."""
        called = {task.node for task in self.flow.tasks.live if task.closure}
        return {id(macro.node) for macro in self._macros if macro.node not in called}

    def mark(self, accessors: Set[str]) -> None:
        self.flow.marked |= accessors
        for accessor in accessors:
            self.flow.tasks.changed(accessor)

    def events(self) -> list[Event]:
        """Follow all that is started until nothing changes."""
        flow, tasks = self.flow, self.flow.tasks
        tasks.settle(self._roots)
        # If nothing here calls `def load(version=14)`, its users do, with its defaults.
        uses = of_kind((event for task in tasks.live for event in task.events), FunctionUsed)
        uncalled = flow.helpers - {use.function for use in uses if use.is_followed}
        defaults = [
            flow.summary(closure, optional)
            for function, closure in flow.started.items()
            if function in uncalled
            if (optional := [given.name for given in function.parameters if given.default])
        ]
        if defaults:
            tasks.settle([*self._roots, *defaults])
        return [*(event for task in tasks.live for event in task.events), *self._limits_reached()]

    def _limits_reached(self) -> Iterator[LimitReached]:
        flow, tasks = self.flow, self.flow.tasks
        for (task, variable), lost in tasks.unsettled.items():
            # Only a loss counts: an object whose counter keeps changing still has its table.
            kept = flow.contents(task.stores.get(variable, ()))
            if task in tasks.live and flow.concerns_ort(set(flow.contents(lost)) - set(kept)):
                site = Site(task.namespace.module, task.node.at)
                yield LimitReached(site, _KEEPS_CHANGING)
        for file in dict.fromkeys(task.payer for task in tasks.live if task.is_cut_short):
            yield LimitReached(Site(file, 0), _TOO_COSTLY)

    def carriers(self) -> Iterator[str]:
        """The names by which other code could get a table, an entry, a helper or a list of pins.

        A member that can only be reached through its class comes with that: `Session.new`.
        """
        flow = self.flow
        for task in flow.tasks.live:
            function, own = task.closure and task.closure.function, ""
            if function:
                own = _public_name(function, task.namespace)
                yield from [own] * (function in flow.helpers)
            for (owner, name, _), values in task.stores.items():
                # `wrap(table)` returns a table only to that caller, so `wrap` is no carrier.
                if (owner is not task or not task.site) and self._is_carried(values, task):
                    yield own if owner is task else name
        yield from (*flow.accessors, *flow.own_function_fields)
        yield from (function.name for function in flow.started if function.role == "macro")
        yield from (key.partition("(")[0] for key in flow.marked if "(" in key)
        # A name of one word, such as `Run`, is in too many files. Those that call it on the table
        # are found by the name of the table.
        members = filter(flow.names.members_named, flow.callable_fields)
        yield from (name for name in members if len(words(name)) > 1)

    def _is_carried(self, values: Values, task: Task) -> bool:
        """A function type counts only in languages where `(RunFn)address` makes a raw call."""
        if not task.namespace.module.casts_addresses:
            values = tuple([value for value in values if type(value) is not Signature])
        return self.flow.carries(values) or self.flow.lists_pins(values)

    def needs(self) -> set[str]:
        """The names that decide a pin, and that other code could declare or assign to."""
        flow = self.flow
        return flow.wanted.union(*(flow.holders.get(origin, ()) for origin in flow.decisive))

    def is_dead(self, module: Module, at: int) -> bool:
        """No build compiles this byte, as under `cfg(test)`."""
        task = Task(self.flow.program.files[module], Other(at))
        return Frame(self.flow, task).compiled_at(at) is None


def _public_name(function: Function, owner: Namespace) -> str:
    if function.role == "constructor":
        return owner.name
    is_static = owner.name and function.name and not function.receiver
    return f"{owner.name}.{function.name}" if is_static else function.name
