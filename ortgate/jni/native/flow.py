"""Following names, classes and IDs through the glue, from each function that the JVM calls."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from ortgate.jni import descriptors
from ortgate.jni.java.model import JavaMember
from ortgate.jni.native import jni_calls
from ortgate.jni.native.expressions import Context
from ortgate.jni.native.fragment import Fragment
from ortgate.jni.native.memory import Memory
from ortgate.jni.native.outline import Function, Symbol, Variable
from ortgate.jni.native.program import Program
from ortgate.jni.native.statements import Frame
from ortgate.jni.native.tokens import Line, Token
from ortgate.jni.native.values import (
    NULL,
    UNKNOWN,
    Event,
    GlobalUse,
    Items,
    Reference,
    Registration,
    Unfollowed,
    Value,
    entries,
    instance_of,
    one,
    only_text,
    shared,
    those,
)
from ortgate.progress import tracked

MAX_PASSES = 6
MAX_CALL_DEPTH = 12
MAX_CONTEXTS = 2000
_MAX_GETTER_TOKENS = 200

REGISTERS = re.compile(r"\w*(?:[rR]egister\w*(?:[nN]ative|[mM]ethod)|NativeMethod)\w*")
_JNI_HANDLES = frozenset(("jclass", "jmethodID", "jfieldID", "JNINativeMethod", "GetObjectClass"))
_FOLLOWED_RESULTS = _JNI_HANDLES | {"jobject", "char", "string", "auto"}


class GlueEvents(NamedTuple):
    events: Sequence[Event]
    tables: Sequence[Items]
    """Every initializer that looks like a table of native methods, registered or not."""


def follow(
    program: Program, natives: Sequence[JavaMember], exported: Mapping[Function, list[JavaMember]]
) -> GlueEvents:
    """`exported` gives the Java methods that each function implements by its name."""
    flow = _Flow(program)
    bound = {function: set(methods) for function, methods in exported.items()}
    by_name = defaultdict(list)
    for method in natives:
        by_name[method.owner, method.name].append(method)
    for _ in range(MAX_PASSES):
        flow.run(bound)
        count = sum(map(len, bound.values()))
        for function, owner, name, descriptor in _registered(flow.events):
            for method in by_name[owner, name]:
                if descriptors.could_equal(method.descriptor, descriptor):
                    bound.setdefault(function, set()).add(method)
        if not flow.memory.next_pass() and count == sum(map(len, bound.values())):
            break
    return GlueEvents([*flow.events, *flow.unfollowed()], list(flow.tables))


def _registered(events: Iterable[Event]) -> Iterable[tuple[Function, str, str, str]]:
    return (
        (function, owner.class_name, only_text(entry.name) or "", only_text(entry.descriptor) or "")
        for event in events
        if isinstance(event, Registration)
        for owner in those(event.owner, Reference)
        for table in those(event.table, Items)
        for entry in entries(table)
        for function in those(entry.function, Function)
    )


def _arguments(method: JavaMember) -> list[Value]:
    """Return what the JVM passes: the JNIEnv, the class or the object, then the parameters."""
    receiver = Reference(method.owner, method.is_static, method.is_static, is_receiver=True)
    passed = map(instance_of, descriptors.parameters(method.descriptor))
    return [UNKNOWN, shared(one(receiver)), *passed]


class _Flow(Context):
    def __init__(self, program: Program) -> None:
        self.program = program
        self.memory = Memory()
        self.events: dict[Event, None] = {}
        self.tables: dict[Items, None] = {}
        self._bodies: dict[Function, Fragment] = {}
        self._initial: dict[int, Value] = {}
        self._results: dict[Function, dict[tuple[Value, ...], Value]] = {}
        self._stack: list[Function] = []
        functions = program.all_functions()
        words = program.words
        self._checked_words = set(filter(jni_calls.CHECKED.fullmatch, words))
        self._callers = defaultdict(list)
        for function in functions:
            for name in program.functions.keys() & function.texts:
                self._callers[name].append(function)
        jni_words = {*self._checked_words, *_JNI_HANDLES, *filter(REGISTERS.fullmatch, words)}
        self._relevant = self._with_callers(
            function for function in functions if not jni_words.isdisjoint(function.texts)
        )

    def _with_callers(self, functions: Iterable[Function]) -> dict[Function, None]:
        found = dict.fromkeys(functions)
        pending = list(found)
        for function in pending:
            new = [caller for caller in self._callers[function.symbol.name] if caller not in found]
            found |= dict.fromkeys(new)
            pending += new
        return found

    def run(self, bound: Mapping[Function, set[JavaMember]]) -> None:
        self.events, self.tables, self._initial, self._results = {}, {}, {}, {}
        for named in self.program.variables.values():
            for variable in named:
                if any(text.startswith('"(') or text == "&" for text, _ in variable.initializer):
                    self.initial_value(variable)
        starts = [
            (function, methods) for function, methods in bound.items() if function in self._relevant
        ]
        for function, methods in tracked(starts, "Following look-ups"):
            for method in methods:
                self.call(function, _arguments(method))
        # Callers come first: a helper runs with unknown arguments only if nothing has called it.
        outermost_first = reversed(self._relevant)
        for function in sorted(outermost_first, key=self._is_called):
            if function not in self._results:
                self.call(function, [])

    def _is_called(self, function: Function) -> bool:
        return bool(self._callers[function.symbol.name])

    def _body(self, function: Function) -> Fragment:
        """Trees are large, so only those of helpers are kept."""
        body = self._bodies.get(function) or Fragment(function.symbol, function.body)
        if self._is_called(function):
            self._bodies[function] = body
        return body

    def _value(self, symbol: Symbol, tokens: Sequence[Token]) -> Value:
        if id(tokens) not in self._initial:
            self._initial[id(tokens)] = UNKNOWN
            frame = Frame(self, symbol, Fragment(symbol, tokens, is_value=True))
            self._initial[id(tokens)] = frame.initializer()
        return self._initial[id(tokens)]

    def initial_value(self, variable: Variable) -> Value:
        return self._value(variable.symbol, variable.initializer) if variable.initializer else NULL

    def is_worth_calling(self, function: Function) -> bool:
        """Whether it uses JNI, or is short and may hand on a name or a handle."""
        types = {text for parameter in function.parameters for text in parameter.type}
        passes_values = not _FOLLOWED_RESULTS.isdisjoint(
            function.result
        ) or not _JNI_HANDLES.isdisjoint(types)
        return function in self._relevant or (
            passes_values and len(function.texts) < _MAX_GETTER_TOKENS
        )

    def call(self, function: Function, arguments: Sequence[Value]) -> Value:
        omitted = range(len(arguments), len(function.parameters))
        given = (*arguments, *(self.default(function, index) or UNKNOWN for index in omitted))
        results = self._results.setdefault(function, {})
        most = MAX_CONTEXTS + 2 * len(self._callers[function.symbol.name])
        if len(results) > most or len(self._stack) > MAX_CALL_DEPTH:
            given = (UNKNOWN,) * len(function.parameters)
        if function in self._stack or len(self._stack) > 2 * MAX_CALL_DEPTH:
            return UNKNOWN
        if given not in results:
            self._stack.append(function)
            frame = Frame(self, function.symbol, self._body(function))
            results[given] = frame.run(function.parameters, given)
            self._stack.pop()
        return results[given]

    def default(self, function: Function, index: int) -> Value | None:
        for declared in (function, *self.program.prototypes.get(function.symbol.name, ())):
            is_same = len(declared.parameters) == len(function.parameters)
            is_same &= declared.symbol.scope == function.symbol.scope
            if is_same and (tokens := declared.parameters[index].default):
                return self._value(declared.symbol, tokens)
        return None

    def unfollowed(self) -> Iterable[Unfollowed]:
        """Yield the calls that no pass met, as in code that the grammar could not parse."""
        met: set[Line] = {event.line for event in self.events if not isinstance(event, GlobalUse)}
        bodies = (
            function.body
            for function in self._relevant
            if not self._checked_words.isdisjoint(function.texts)
        )
        values = [
            variable.initializer for named in self.program.variables.values() for variable in named
        ]
        for tokens in chain(bodies, values, [self.program.unread]):
            for (before, _), (text, line) in pairwise(tokens):
                if before in ("->", ".") and line not in met and jni_calls.CHECKED.fullmatch(text):
                    yield Unfollowed(line, text)
