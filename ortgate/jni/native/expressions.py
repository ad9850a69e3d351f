"""The value of a C or C++ expression, and where it is stored."""

import re
from collections.abc import Callable, Sequence
from typing import ClassVar, Protocol

from tree_sitter import Node

from ortgate.jni.native.c_types import REFERENCES
from ortgate.jni.native.fragment import Fragment
from ortgate.jni.native.memory import Memory
from ortgate.jni.native.outline import Function, Symbol, Variable
from ortgate.jni.native.program import Program
from ortgate.jni.native.tokens import WORD, Line, string_value
from ortgate.jni.native.values import (
    NULL,
    UNKNOWN,
    Access,
    Event,
    GlobalUse,
    Items,
    MemberLookup,
    Reference,
    Storage,
    Text,
    UseKind,
    Value,
    either,
    entries,
    has,
    is_all,
    one,
    only_text,
    those,
    with_locality,
)
from ortgate.preprocessor.conditions import integer

NAMES = ("identifier", "qualified_identifier", "template_function")
NULLS = ("NULL", "nullptr", "0")
_ROW_FIELDS = ("name", "signature", "fnPtr")
_ROW_BYTES = 24
_PLAIN_REFERENCE = re.compile(r"(?<!<)\bj(?:class|object)\s+\w")
_MAX_TEXT_LENGTH = 1 << 16


class Context(Protocol):
    """What all the calls of one pass share."""

    program: Program
    memory: Memory
    events: dict[Event, None]
    tables: dict[Items, None]

    def initial_value(self, variable: Variable) -> Value: ...

    def default(self, function: Function, index: int) -> Value | None: ...

    def is_worth_calling(self, function: Function) -> bool: ...

    def call(self, function: Function, arguments: Sequence[Value]) -> Value: ...


class Evaluator:
    """A `cast_expression` goes to `_cast_expression`. Other nodes have their children run."""

    _methods: ClassVar[dict[str, Callable[["Evaluator", Node], Value | None]]]

    def __init_subclass__(cls) -> None:
        cls._methods = {name[1:]: getattr(cls, name) for name in dir(cls) if name[0] == "_"}

    def __init__(self, context: Context, symbol: Symbol, code: Fragment) -> None:
        self.context = context
        self.symbol = symbol
        self.code = code
        self.locals: dict[str, Storage] = {}
        self.values: dict[Storage, Value] = {}
        """Locals, and those globals and fields that this call has assigned."""
        self.kinds: dict[Storage, str] = {}
        """The declared C type of each local."""
        self.closures: dict[Storage | None, Callable[[Sequence[Value]], Value]] = {}
        """Locals that hold a lambda."""
        self.choices: dict[object, list[Access | MemberLookup]] | None = None
        """A helper's calls that may be alternatives, as GetIntField and GetLongField on one ID."""

    def value(self, node: Node | None) -> Value:
        if node is None:
            return UNKNOWN
        if method := self._methods.get(node.type):
            result = method(self, node)
            return UNKNOWN if result is None else result
        for child in node.named_children:
            self.value(child)
        return UNKNOWN

    def field(self, node: Node, name: str) -> Value:
        return self.value(node.child_by_field_name(name))

    def _name(self, node: Node) -> tuple[str, str]:
        """Return the last qualifier, and the name."""
        text = self.code.text(node)
        if node.type == "identifier":
            return "", text
        while (shorter := re.sub(r"<[^<>]*>", "", text)) != text:
            text = shorter
        *_, qualifier, name = ["", "", *WORD.findall(text)]
        return qualifier, name

    def _variables(self, node: Node) -> list[Variable]:
        qualifier, name = self._name(node)
        program = self.context.program
        named = program.variables.get(name, ())
        visible = program.visible(named, qualifier, self.symbol)
        # `extern const char name[];` stands for a definition in another file.
        scopes = {variable.symbol.scope for variable in visible if variable.is_extern}
        shared = (
            variable for variable in named if variable.initializer and not variable.symbol.is_static
        )
        defined = (
            [variable for variable in shared if variable.symbol.scope in scopes] if scopes else []
        )
        return defined if len(defined) == 1 else visible

    def storage_of(self, node: Node | None) -> Storage | None:
        """Return where an expression is stored. All the elements of an array share one."""
        if node is None:
            return None
        inner = node.child_by_field_name("argument")
        if node.type in NAMES:
            if local := self.locals.get(self.code.text(node)):
                return local
            homes = {
                (
                    variable.symbol.scope,
                    variable.symbol.is_static and variable.symbol.line.file.path,
                )
                for variable in self._variables(node)
            }
            return Storage(self._name(node)[1], homes.pop() if len(homes) == 1 else None)
        if node.type == "field_expression":
            is_direct = self.code.field(node, "operator") == "."
            holder = self.storage_of(inner) if is_direct else None
            is_shared = holder is not None and isinstance(holder.holder, tuple)
            return Storage(self.code.field(node, "field"), holder if is_shared else None)
        if node.type == "pointer_expression":
            targets = those(self.value(inner), Storage)
            return targets[0] if len(targets) == 1 else None
        if node.type == "parenthesized_expression":
            return self.storage_of(node.named_children[0])
        return self.storage_of(inner) if node.type == "subscript_expression" else None

    def read(self, storage: Storage) -> Value:
        frame = storage.holder if isinstance(storage.holder, Evaluator) else self
        return (
            frame.values[storage] if storage in frame.values else self.context.memory.read(storage)
        )

    def write(self, storage: Storage | None, value: Value) -> None:
        if storage is None:
            return
        if not isinstance(storage.holder, Evaluator):
            # A global, a static or a field, which other functions may read.
            is_local = is_all(value, Reference) and value == with_locality(value, True)
            if value and not is_local and isinstance(storage.holder, tuple):
                self.note_use(storage, self.symbol.line, "other")
            value = with_locality(value, False)
            self.context.memory.write(
                storage, frozenset(None if isinstance(atom, Storage) else atom for atom in value)
            )
        if isinstance(storage.holder, Evaluator) and storage.holder is not self:
            # `*out = x` may be under an `if`, so the caller's variable keeps its old value too.
            storage.holder.values[storage] = either(storage.holder.values.get(storage, NULL), value)
        elif storage.holder is not None:
            self.values[storage] = value

    def note_use(self, storage: Storage, line: Line, kind: UseKind) -> None:
        self.context.events[GlobalUse(line, storage, self.symbol.name, kind)] = None

    def kept_reference(self, node: Node | None) -> Storage | None:
        """The global or static that a name stands for, if it is a plain jclass or jobject."""
        storage = self.storage_of(node) if node and node.type in NAMES else None
        if node is None or storage is None or not isinstance(storage.holder, tuple):
            return None
        if storage in self.kinds:
            return storage if self.kinds[storage] in REFERENCES else None
        lines = (variable.symbol.line.place.text or "" for variable in self._variables(node))
        return storage if any(map(_PLAIN_REFERENCE.search, lines)) else None

    def _note_assignment(self, node: Node, storage: Storage, value: Value) -> None:
        """Note a local reference, or a null, in a global. `if (!g) g = ...` assigns only once."""
        guard = node.parent
        while guard and guard.type != "if_statement":
            guard = guard.parent
        tested = self.code.field(guard, "condition").strip("( )") if guard else ""
        unset = [f"! {storage.name}"]
        unset += (f"{storage.name} == {null}" for null in NULLS)
        unset += (f"{null} == {storage.name}" for null in NULLS)
        kind: UseKind = "local once" if tested in unset else "local"
        self.note_use(storage, self.code.line(node), kind if value else "cleared")

    def _identifier(self, node: Node) -> Value:
        text = self.code.text(node)
        if text in NULLS:
            return NULL
        if text in self.locals:
            return self.read(self.locals[text])
        program = self.context.program
        if (
            node.type == "identifier"
            and text not in program.variables
            and text not in program.functions
        ):
            return self.read(Storage(text, None)) or UNKNOWN
        variables = self._variables(node)
        if not variables and (functions := self._functions(node)):
            return frozenset(functions)
        storage = self.storage_of(node)
        if not variables or storage is None:
            return UNKNOWN
        if storage in self.values:
            return self.values[storage]
        if storage.holder is None and any(variable.initializer for variable in variables):
            return UNKNOWN
        return either(self.read(storage), *map(self.context.initial_value, variables))

    _qualified_identifier = _template_function = _identifier

    def _functions(self, node: Node) -> list[Function]:
        qualifier, name = self._name(node)
        program = self.context.program
        return program.visible(program.functions.get(name, ()), qualifier, self.symbol)

    def _null(self, node: Node) -> Value:
        return NULL

    def _number_literal(self, node: Node) -> Value:
        number = integer(self.code.text(node))
        return NULL if number == 0 else one(number)

    def _string_literal(self, node: Node) -> Value:
        return one(Text(string_value(self.code.text(node)), self.code.line(node)))

    def _concatenated_string(self, node: Node) -> Value:
        if any(child.type != "string_literal" for child in node.named_children):
            return UNKNOWN
        pieces = (string_value(self.code.text(child)) for child in node.named_children)
        return one(Text("".join(pieces), self.code.line(node)))

    def _parenthesized_expression(self, node: Node) -> Value:
        return [UNKNOWN, *map(self.value, node.named_children)][-1]

    _comma_expression = _parenthesized_expression

    def _cast_expression(self, node: Node) -> Value:
        return self.field(node, "value")

    _compound_literal_expression = _initializer_pair = _cast_expression

    def _conditional_expression(self, node: Node) -> Value:
        self.field(node, "condition")
        return either(self.field(node, "consequence"), self.field(node, "alternative"))

    def _binary_expression(self, node: Node) -> Value:
        left, right = self.field(node, "left"), self.field(node, "right")
        operator = self.code.field(node, "operator")
        match operator, *left, *right:
            case "/", int(dividend), int(divisor) if len(left) == 1 and divisor:
                return one(dividend // divisor)
        start, end = only_text(left), only_text(right)
        if start is None or end is None or operator != "+":
            return UNKNOWN
        is_short = len(start + end) < _MAX_TEXT_LENGTH
        return one(Text(start + end, self.code.line(node))) if is_short else UNKNOWN

    def _sizeof_expression(self, node: Node) -> Value:
        """Only tables of native methods are measured, for the count in RegisterNatives."""
        if "JNINativeMethod" in self.code.text(node):
            return one(_ROW_BYTES)
        match [*self.field(node, "value")]:
            case [Items() as table] if rows := entries(table):
                return one(_ROW_BYTES * len(rows))
        return UNKNOWN

    def _update_expression(self, node: Node) -> None:
        self.write(self.storage_of(node.child_by_field_name("argument")), UNKNOWN)

    def _assignment_expression(self, node: Node) -> Value:
        value, target = self.field(node, "right"), node.child_by_field_name("left")
        if self.code.field(node, "operator") != "=":
            value = UNKNOWN
        storage = self.storage_of(target)
        if (not value or has(value, Reference)) and (kept_in := self.kept_reference(target)):
            self._note_assignment(node, kept_in, value)
        if storage and "[" in self.code.text(target):
            kept = frozenset(
                atom for atom in self.read(storage) if not isinstance(atom, Text | Items)
            )
            self.write(
                storage, either(kept, value, UNKNOWN if kept != self.read(storage) else NULL)
            )
        else:
            self.write(storage, value)
        return value

    def _pointer_expression(self, node: Node) -> Value:
        inner = node.child_by_field_name("argument")
        value = self.value(inner)
        if self.code.field(node, "operator") == "*":
            return either(
                *(self.read(atom) if isinstance(atom, Storage) else UNKNOWN for atom in value)
            )
        if inner and inner.type == "subscript_expression" and is_all(value, Items):
            return self._rows_from(inner) or value
        return (
            value
            if is_all(value, Function) or is_all(value, Items)
            else one(self.storage_of(inner))
        )

    def _rows_from(self, element: Node) -> Value:
        """`&table[n]` points to the later rows too."""
        if (start := self._index(element)) is None:
            return NULL
        arrays = self.field(element, "argument")
        return frozenset(
            array._replace(items=array.items[start:]) if isinstance(array, Items) else None
            for array in arrays
        )

    def _index(self, element: Node) -> int | None:
        return integer(self.code.text(element).rpartition("[")[2].strip(" ]"))

    def _field_expression(self, node: Node) -> Value:
        self.field(node, "argument")
        storage = self.storage_of(node)
        return self.read(storage) if storage else UNKNOWN

    def _subscript_expression(self, node: Node) -> Value:
        indexes = [self.value(child) for child in node.named_children[1:]]
        index = self._index(node) if indexes else None
        chosen = slice(None) if index is None else slice(index, index + 1)
        return either(
            *(
                either(*atom.items[chosen]) if isinstance(atom, Items) else one(atom)
                for atom in self.field(node, "argument")
                if not isinstance(atom, Text)
            )
        )

    def _initializer_list(self, node: Node) -> Value:
        children = node.named_children
        labels = [self.code.field(child, "designator").strip(". ") for child in children]
        if sorted(labels) == sorted(_ROW_FIELDS):
            children = [children[labels.index(label)] for label in _ROW_FIELDS]
        values = tuple(map(self.value, children))
        for value in values:
            self._escape(value)
        return one(Items(values, self.code.line(node)))

    def _escape(self, value: Value) -> None:
        """After `unknown(&x)`, anything may be in `x`."""
        for storage in those(value, Storage):
            self.write(storage, UNKNOWN)

    def note_tables(self, value: Value, variable: str) -> Value:
        named = frozenset(
            atom._replace(variable=variable) if isinstance(atom, Items) else atom for atom in value
        )
        for table in those(named, Items):
            if any((only_text(row.descriptor) or "").startswith("(") for row in entries(table)):
                self.context.tables[table] = None
        return named
