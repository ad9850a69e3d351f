"""The state of one run of a task."""

from collections.abc import Callable, Sequence
from functools import cached_property

from ortgate.bindings import nodes
from ortgate.bindings.builds import ALWAYS, Guard, both, either, guard_of_path
from ortgate.bindings.flow.arithmetic import truth
from ortgate.bindings.flow.events import Event
from ortgate.bindings.flow.namespaces import Namespace
from ortgate.bindings.flow.origins import ConstantBlock, Origin
from ortgate.bindings.flow.regions import Regions
from ortgate.bindings.flow.state import Flow
from ortgate.bindings.flow.tasks import Task, Variable
from ortgate.bindings.flow.values import Number, Scope, Value, Values, of_kind
from ortgate.bindings.nodes import Node, last_name
from ortgate.bindings.site import Site


class Frame:
    """A local has the value last assigned to it. Any other variable has all that it ever gets."""

    def __init__(self, flow: Flow, task: Task) -> None:
        self.flow, self.task, self.module = flow, task, task.namespace.module
        self.function = task.closure.function if task.closure else None
        self.locals: dict[str, Values] = {}
        self.hidden: dict[str, Values | None] = {}
        """For each local that the innermost scope declares, what that name held before."""
        self.local_types: dict[str, Node] = {}
        self.pointed_to: set[str] = set()
        """The locals whose address is kept, as in `p = &slot`."""
        self.statement: Node | None = None if task.closure else task.node
        self.stores: dict[Variable, Values] = {}
        self.returned: list[Values] = []
        self.visited: set[int] = set()
        """The ids of the calls and functions that this run has met."""
        self.guard = ALWAYS
        self.guess = ""
        """Set in a branch that constants rule out, as the first of `if LEGACY:` is."""
        self.around: tuple[Node, ...] = ()
        self.case: tuple[list[Node], nodes.Choice] | None = None
        """The labels of the branch that is being evaluated, and its switch."""
        self.turn = 0
        """Counts the turns of loops, to tell apart the closures that they make."""
        self.has_returned = False
        self.jumps: list[dict[str, Values]] = []
        """The locals at each `break`, `continue` and `goto` so far."""
        self.captured: dict[Scope, tuple[int, dict[str, Values]]] = {}
        """For each closure that this run has made, its turn and the locals that it sees."""
        scope = task.closure and task.closure.scope
        self.sharer = scope.outermost if scope else None
        """The function whose locals its lambdas may assign to. None until it makes a lambda."""
        titles = [self.function.name or (scope.name if scope else "")] if self.function else []
        titles += [namespace.name for namespace in task.namespace.outwards if namespace.name]
        at = self.function.at if self.function else task.namespace.at
        site, is_local = self.site(at), bool(self.function)
        self.block = ConstantBlock(site, "function" if is_local else "scope", (*titles,))

    @cached_property
    def given_numbers(self) -> set[Origin]:
        """The numbers among this call's arguments."""
        return {number.origin for number in of_kind(self.task.arguments, Number)}

    def value(self, node: Node) -> Values:
        evaluators, kind = self.flow.evaluators, type(node)
        # A lowering may have its own kind of Function.
        values = evaluators[kind if kind in evaluators else kind.__bases__[0]](self, node)
        self.task.steps += 1 + len(values)
        return values

    def value_in(self, namespace: Namespace, node: Node) -> Values:
        """Evaluate a type where it is declared."""
        return self.flow.tasks.result_of(self.flow.statement(namespace, node), self.task)

    def inside(self, outer: Node, node: Node) -> Values:
        """Evaluate `node` as a part of `outer`, whose names may say what a number in it means."""
        around, self.around = self.around, (*self.around, outer)
        values = self.value(node)
        self.around = around
        return values

    def emit(self, event: Event) -> None:
        self.task.events.append(event)

    def declaring(self, name: str) -> Sequence[Namespace]:
        """Every namespace that declares a name. The task runs again if the search finds more."""
        self.flow.tasks.watch(name, self.task)
        return self.flow.program.having.get(name, ())

    def lineage(self, namespace: Namespace) -> Sequence[Namespace]:
        """A class and its bases. The task runs again if the search finds a relative."""
        self.flow.tasks.watch(namespace, self.task)
        return self.flow.program.lineage(namespace)

    def site(self, at: int) -> Site:
        return Site(self.module, at)

    def passed_at(self, at: int, is_meant: Callable[[Value], bool]) -> Site:
        """Where to report what a helper does with an argument: at the call that gives it."""
        task, site = self.task, self.site(at)
        while task.site and task.caller and any(map(is_meant, task.arguments)):
            site, task = task.site, task.caller
        return site

    def assigned_name(self) -> str:
        """The name that the current expression is assigned to, or its key in a map."""
        for node in reversed(self.around):
            if isinstance(node, (nodes.Assign, nodes.Pair)):
                return last_name(node.target if isinstance(node, nodes.Assign) else node.key)
        return ""

    def origin(self, node: object, at: int, end: int | None = None) -> Origin:
        key = self.module, node if isinstance(node, int) else id(node)
        if key not in self.flow.origins:
            origin = Origin(self.site(at), end, self.around, self.function, self.block)
            self.flow.origins[key] = origin
        return self.flow.origins[key]

    def result_origin(self, node: Node, inputs: tuple[Number, ...]) -> Origin:
        """The origin of a computed number. In a helper, `base + index` has one for each call."""
        given = [number.origin for number in inputs if number.is_argument]
        key = self.module, id(node), *given
        if given and key not in self.flow.origins:
            last = given[-1]
            self.flow.origins[key] = Origin(last.site, None, last.around, last.function, last.block)
        origin = self.flow.origins[key] if given else self.origin(node, node.at)
        origin.inputs.update(number.origin for number in inputs)
        if origin in self.flow.decisive:
            self.flow.require(inputs)
        return origin

    # Builds

    def guard_at(self, at: int) -> Guard | None:
        """Of the builds that get here, those that compile a byte of the file."""
        if not self.module.regions or at < 0:
            return self.guard
        own = self.compiled_at(at)
        return own and both(self.guard, own)

    def compiled_at(self, at: int) -> Guard | None:
        """The builds that compile a byte of the file. None if no build does."""
        return self._guard_of(self._regions.innermost(at))

    def absence_at(self, at: int, within: int) -> Guard | None:
        """The builds that compile the byte `within`, and not the byte `at`."""
        region, outer = self._regions.innermost(at), self._regions.innermost(within)
        absent: list[Guard] = []
        while region not in (outer, -1):
            condition, region = self._regions[region]
            _, fails = self._truth(condition)
            absent += [fails] if fails else []
        return either(absent) if absent else None

    @property
    def _regions(self) -> Regions:
        if self.module not in self.flow.regions:
            self.flow.regions[self.module] = Regions(self.module.regions)
        return self.flow.regions[self.module]

    def _truth(self, condition: Node) -> tuple[Guard | None, Guard | None]:
        return truth(Frame(self.flow, Task(self.task.namespace, condition)).value(condition))

    def _guard_of(self, region: int) -> Guard | None:
        key, guards = (self.module, region), self.flow.guards
        if key not in guards:
            guards[key] = ALWAYS  # A condition may lead back to its own region.
            if region < 0:
                guards[key] = guard_of_path(self.module.path)
            else:
                condition, outer = self._regions[region]
                own, around = self._truth(condition)[0], self._guard_of(outer)
                guards[key] = own and around and both(around, own)
        return guards[key]
