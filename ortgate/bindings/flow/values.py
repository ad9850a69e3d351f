"""What an expression may hold: a set of values, one for each branch and build.

Each value is exact, guessed or unknown:

    exact    The language, or a library function in its tables, defines it: `api[92:][4]`.
    guessed  Its `guess` says what was assumed: `mystery(api)[4]`. So is all that it leads to.
             A guess never gives an error or a fix by itself.
    unknown  `Unknown` stands for any value at all, and for all that the flow does not model.

Two sets are joined by their union, `merged`, so an unknown value never hides a known one, nor a
known value an unknown one. The flow ends because there is a limited number of tasks, a task runs
again only when something that it read has changed, and `widened` limits those changes.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from operator import itemgetter
from typing import NamedTuple, TypeVar

from ortgate.bindings.builds import ALWAYS, Guard, both
from ortgate.bindings.flow.namespaces import Namespace
from ortgate.bindings.flow.origins import Label, Origin
from ortgate.bindings.nodes import Function, Module, Unit
from ortgate.bindings.site import Site

# Guesses that the ledger tells apart. Any other says what was not known.
SEVERAL = "it is one of several values that a variable holds"
OTHER_TABLE = "the variable that holds the table also holds something else"
MIXED = "it is computed from one of several values that a variable holds"
RULED_OUT = "it lies in a branch that a constant rules out"
CHANGED = "its number may be changed under another name"
BY_NAME = "only a name links it to the table"

POINTER = -1
"""The `stride` of a number that is multiplied by the size of a pointer."""


class Form(NamedTuple):
    """How a number came from its literal, which --fix has to know."""

    stride: int = 0
    """The literal was multiplied by this: 8 in `9 * 8`, and POINTER in `9 * sizeof(void*)`."""
    is_rescaled: bool = False
    """It was multiplied away from where it is written, as in a helper's `slot * 8`."""
    is_shifted: bool = False
    """Something was added, as in a helper's `slot + 1`."""


class Number(NamedTuple):
    """An integer, with where it is written and the builds in which it has this value."""

    value: int
    origin: Origin
    guard: Guard = ALWAYS
    pointers: int = 0
    """How many pointer sizes are added to `value`: 9 in `9 * sizeof(void*)`."""
    labels: tuple[Label, ...] = ()
    is_argument: bool = False
    form: Form = Form()
    guess: str = ""

    def on(self, pointer_size: int) -> int:
        return self.value + self.pointers * pointer_size

    def shifted(self, by: int = 0) -> "Number":
        return self._replace(value=self.value + by, form=self.form._replace(is_shifted=True))


class StringValue(NamedTuple):
    """A string. Where an address is wanted, it is the symbol of that name."""

    text: str
    site: Site


class Table(NamedTuple):
    """One of ORT's function tables, or a pointer to it."""

    name: str
    unit: Unit = ""
    """What an index into it counts, where a cast has said so."""
    signature: "Signature | None" = None
    """The function type that it was cast to, or to a pointer to."""
    request: Site | None = None
    """The call of GetApi that gave it."""
    guess: str = ""
    parameter_of: Function | None = None
    """Set for the `t` of `def bind(t): t[SLOT_RUN]`, until the calls of `bind` show what `t` is."""


class Read(NamedTuple):
    """`table[9]` or `table + 9`: an entry, or the rest of the table from there on."""

    table: Table
    """Its name is empty for `things[9]`, where nothing shows yet that `things` is ORT's table."""
    number: Number | None
    unit: Unit
    site: Site
    guard: Guard
    accessor: str = ""
    """The array or function that is read, where no table was followed to it."""
    helper: Function | None = None
    """The function whose parameter the number is."""
    guess: str = ""
    view_unit: Unit = ""
    """What a further index counts, where a cast has said so: `(void **)(bytes + 736)`."""

    @property
    def key(self) -> tuple[Site, Origin | None]:
        """Tells this read from others, whatever casts and guesses are added to it later."""
        return self.site, self.number and self.number.origin


class NamedEntry(NamedTuple):
    """An entry that is taken by name, as in `api.Run`, or an exported function."""

    table: str
    """Empty for an exported function."""
    name: str
    request: Site | None = None
    guess: str = ""
    """BY_NAME where the owner is unknown, so that `session.Run` may be some other method."""

    @property
    def is_certain(self) -> bool:
        return self.guess != BY_NAME


class Foreign(NamedTuple):
    """A library, a symbol of it that is not ORT's, or whatever is got from such a symbol."""

    symbol: str


class EnumResult(NamedTuple):
    """What a call of ORT gives as a value of an enum, as GetErrorCode does."""

    enum: str
    call: Site


class AnyMember(NamedTuple):
    """Some member of one of the binding's own enums, by a declared type."""

    enum: Namespace


class Type(NamedTuple):
    """A scalar, pointer or struct type."""

    spelling: str
    """As in `pins.py`, but `@Name` stands for a type that is not known to be a scalar."""
    guard: Guard = ALWAYS
    name: str = ""
    home: Module | None = None
    """The name and the file of the enum or alias that declares it."""


class ArrayType(NamedTuple):
    """`void *padding[5]`."""

    element: "Values"
    length: "Values"
    guard: Guard = ALWAYS


class Signature(NamedTuple):
    """The type of a C function."""

    result: "tuple[Type, ...] | None"
    parameters: "tuple[tuple[Type, ...], ...] | None"
    """Each has one type per build. None stands for a part that is not stated."""
    stdcall: bool | None
    site: Site
    guard: Guard = ALWAYS
    name: str = ""


class Collection:
    """A list or a map. Lists nest and share their parts, so each works out its hash only once."""

    __slots__ = ("_hash", "is_whole", "items", "keys", "origin")

    def __init__(
        self,
        items: tuple["Values", ...],
        keys: tuple["Values", ...],
        is_whole: bool = True,
        origin: Origin | None = None,
    ) -> None:
        self.items, self.is_whole = items, is_whole
        self.keys = keys
        """One for each item; empty for an item without a key."""
        self.origin = origin
        """Where it is made, if it holds numbers or entries. All its names share that."""
        self._hash = 0

    def with_items(self, items: Iterable["Values"]) -> "Collection":
        return Collection(tuple(items), self.keys, self.is_whole, self.origin)

    def __hash__(self) -> int:
        self._hash = self._hash or hash((self.items, self.keys, self.is_whole, self.origin))
        return self._hash

    def __eq__(self, other: object) -> bool:
        if type(other) is not Collection or hash(self) != hash(other):
            return False
        return (self.items, self.keys, self.is_whole) == (other.items, other.keys, other.is_whole)


class Instance(NamedTuple):
    """What one call of a class put in its fields, which tells `View(api, 92)` from others."""

    of: Namespace
    fields: tuple[tuple[str, "Values"], ...]


class Scope:
    """The locals that a lambda or an inner function sees, and the name that it is assigned to."""

    def __init__(self, name: str, seen: dict[str, "Values"], outermost: Function | None) -> None:
        self.name, self.locals = name, seen
        self.outermost = outermost
        """The function that owns them, for when the lambda assigns to one."""


class Closure(NamedTuple):
    """One of the binding's own functions, with what it can see."""

    function: Function
    namespace: Namespace
    scope: Scope | None = None
    receiver: "Values" = ()
    earlier: tuple["Values", ...] = ()
    """The arguments that it already has, in a language that curries."""
    guess: str = ""


class Unknown(NamedTuple):
    """Any value. `name` is the variable or the function that it last came from."""

    name: str = ""
    source: Function | str = ""
    """What could make it known: the function whose parameter it is, or the names to search for."""
    is_raw: bool = False
    """It was read from unknown memory by number, as in `lost[9]`, so it may be an entry."""

    @property
    def parameter_of(self) -> Function | None:
        return None if isinstance(self.source, str) else self.source


Entry = Read | NamedEntry
Value = (
    (Number | StringValue | Collection | Instance | Closure | Namespace)
    | (Table | Entry | Foreign | EnumResult | AnyMember)
    | (Type | ArrayType | Signature)
    | Unknown
)
Values = tuple[Value, ...]

_Kind = TypeVar("_Kind")

UNKNOWN: Values = (Unknown(),)
NULL = Type("void")

# A variable that changes more often than this most likely depends on itself: `a = [a]`.
_FREE_CHANGES = 8
_LAST_CHANGE = 12


def widened(old: Values, new: Values, changes: int) -> Values:
    """What a variable or a result holds next. It changes freely, then only grows, then stops.

    A variable that is still unknown has a count of its own, so that it can always become known.
    """
    if changes < _FREE_CHANGES:
        return new
    if are_unknown(old):
        return merged((old, new)) if are_unknown(new) else new
    return merged((old, new if changes < _LAST_CHANGE else UNKNOWN))


def merged(parts: Iterable[Values]) -> Values:
    filled = [*filter(None, parts)]
    if len(filled) < 2:
        return filled[0] if filled else ()
    return tuple(dict.fromkeys(chain.from_iterable(filled)))


def changed(values: Values, kind: type[_Kind], change: Callable[[_Kind], Value]) -> Values:
    """The same values, with a change made to those of one kind."""
    return tuple([change(value) if isinstance(value, kind) else value for value in values])


def unknown_where(values: Values, is_dropped: Callable[[Value], object]) -> Values:
    """The same values, with UNKNOWN in the place of some."""
    return merged(UNKNOWN if is_dropped(value) else (value,) for value in values)


def distinct(values: Iterable[Value]) -> Values:
    return tuple(dict.fromkeys(values))


def guessed(values: Values, guess: str) -> Values:
    """The same values, resting on a guess. An earlier guess stays."""
    if not (guess and values):
        return values
    if guess == BY_NAME and of_kind(values, EnumResult):
        # Else any `thing.code()` could make an enum of the binding's stand for OrtErrorCode.
        values = unknown_where(values, lambda value: type(value) is EnumResult)
    return tuple([_guessed(value, guess) for value in values])


def _guessed(value: Value, guess: str) -> Value:
    if isinstance(value, (Number, Table, Read, Closure)) and not value.guess:
        return value._replace(guess=guess)
    return value


def obscured(values: Values) -> Values:
    """The result of an operation that is not modelled. It depends on what its operands do."""
    if len(unknowns := of_kind(values, Unknown)) == 1:
        return (unknowns[0],)
    if not unknowns:
        return (*of_kind(values, Foreign)[:1],) or UNKNOWN
    found = max(unknowns, key=lambda one: (bool(one.parameter_of), bool(one.source)))
    return (found._replace(is_raw=True) if any(one.is_raw for one in unknowns) else found,)


def renamed(values: Values, name: str) -> Values:
    return changed(values, Unknown, lambda unknown: Unknown(name, unknown.source, unknown.is_raw))


def under(values: Values, guard: Guard) -> Values:
    """The same values, limited to the builds in which a guard holds."""
    if guard is ALWAYS:
        return values
    kept: list[Value] = []
    for value in values:
        if not isinstance(value, (Number, Type, ArrayType, Signature, Read)):
            kept.append(value)
        elif joined := both(value.guard, guard):
            kept.append(value._replace(guard=joined))
    return tuple(kept)


def as_arguments(values: Values) -> Values:
    return changed(values, Number, lambda number: number._replace(is_argument=True))


class Arguments(NamedTuple):
    """The values that one call passes."""

    positional: Sequence[Values] = ()
    named: Sequence[tuple[str, Values]] = ()
    types: Sequence[Values] = ()
    is_counted: bool = True
    """False when a list of unknown length is spread."""

    @property
    def all(self) -> list[Values]:
        return [*self.positional, *map(itemgetter(1), self.named)]


def of_kind(values: Iterable[object], kind: type[_Kind]) -> list[_Kind]:
    # Here and below, a loop takes half the time of a comprehension: most tuples have one value.
    found = []
    for value in values:
        if type(value) is kind:
            found.append(value)
    return found


def first_of(values: Iterable[object], kind: type[_Kind]) -> _Kind | None:
    for value in values:
        if type(value) is kind:
            return value
    return None


def all_of(parts: Iterable[Values], kind: type[_Kind]) -> list[_Kind]:
    """As `of_kind`, for several sets of values, such as the arguments of a call."""
    return of_kind(chain.from_iterable(parts), kind)


def unknown_behind(values: Values) -> Unknown:
    """What an operation on these values depends on."""
    return first_of(obscured(values), Unknown) or Unknown()


def are_unknown(values: Values) -> bool:
    for value in values:  # noqa: SIM110
        if type(value) is not Unknown and type(value) is not Foreign:
            return False
    return True


def entries_in(values: Iterable[Value]) -> list[Entry]:
    found = []
    for value in values:
        if type(value) is Read or type(value) is NamedEntry:
            found.append(value)
    return found


def classes_in(values: Values) -> list[Namespace]:
    """The classes and files among some values, and the classes of the instances."""
    found = [instance.of for instance in of_kind(values, Instance)] + of_kind(values, Namespace)
    return list(dict.fromkeys(found)) if len(found) > 1 else found
