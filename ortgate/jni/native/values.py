"""What an expression may hold, as far as JNI cares, and what the glue does with it."""

from functools import lru_cache
from types import UnionType
from typing import Literal, NamedTuple, TypeVar

from ortgate.jni import descriptors
from ortgate.jni.native.outline import Function
from ortgate.jni.native.tokens import Line

MAX_ALTERNATIVES = 256


class Text(NamedTuple):
    text: str
    line: Line


class Reference(NamedTuple):
    class_name: str
    is_class: bool
    """It is the class itself, and not an instance."""
    is_exact: bool
    """It is of this very class, and not of a subclass."""
    is_receiver: bool = False
    is_local: bool = False
    """It is known to end with the native call, as the result of FindClass does."""

    @property
    def is_never_class(self) -> bool:
        """Whether it is surely no Class. An object that is declared as Object may be one."""
        return not self.is_class and not any(
            descriptors.could_equal(self.class_name, ancestor)
            for ancestor in descriptors.CLASS_ANCESTRY
        )


class MemberKey(NamedTuple):
    name: str
    descriptor: str


class MemberId(NamedTuple):
    name: str
    descriptor: str
    is_static: bool
    owner: str
    """The class that it was looked up on, if that is known."""

    @property
    def key(self) -> MemberKey:
        return MemberKey(self.name, self.descriptor)

    @property
    def is_method(self) -> bool:
        return self.descriptor.startswith("(")


class Items(NamedTuple):
    """An array or a struct, from its initializer."""

    items: tuple["Value", ...]
    line: Line
    variable: str = ""


class Storage(NamedTuple):
    """A variable or a field. As a value, its address."""

    name: str
    holder: object
    """The frame of a local, the scope of a global, the struct of a field, or None if unknown."""


Atom = Text | Reference | MemberId | Items | Storage | Function | int | None
"""One thing that an expression may hold. None stands for anything that is not followed."""

Value = frozenset[Atom]
"""All that an expression may hold. A null pointer is the empty set."""

NULL: Value = frozenset()
UNKNOWN: Value = frozenset([None])

_Kind = TypeVar("_Kind")


def one(atom: Atom) -> Value:
    return frozenset([atom])


@lru_cache(maxsize=4096)
def shared(value: Value) -> Value:
    """Return one object for equal values of classes and objects, as events keep very many."""
    return value


def either(*values: Value) -> Value:
    joined = NULL.union(*values)
    return joined if len(joined) <= MAX_ALTERNATIVES else UNKNOWN


def those(value: Value, kind: type[_Kind]) -> list[_Kind]:
    return [atom for atom in value if isinstance(atom, kind)]


def has(value: Value, kind: type | UnionType) -> bool:
    return any(isinstance(atom, kind) for atom in value)


def is_all(value: Value, kind: type) -> bool:
    return bool(value) and all(isinstance(atom, kind) for atom in value)


def only_text(value: Value) -> str | None:
    texts = {atom.text for atom in those(value, Text)}
    return texts.pop() if len(texts) == 1 and is_all(value, Text) else None


@lru_cache(maxsize=4096)
def instance_of(descriptor: str) -> Value:
    is_reference = descriptor.startswith(("L", "[")) and descriptor != descriptors.ANY_TYPE
    name = descriptors.class_of(descriptor)
    # Which class a Class argument stands for is known only at run time.
    return (
        one(Reference(name, is_class=False, is_exact=False))
        if is_reference and name != descriptors.CLASS
        else UNKNOWN
    )


class ClassLookup(NamedTuple):
    line: Line
    name: Value
    is_probe: bool
    """The glue clears the exception, so it may expect a failure."""


class MemberLookup(NamedTuple):
    line: Line
    function: str
    owner: Value
    name: Value
    descriptor: Value
    is_probe: bool
    rivals: frozenset[str] = frozenset()
    """The functions that a helper chooses among, such as GetFieldID and GetStaticFieldID."""

    @property
    def purpose(self) -> object:
        return self.owner, self.name, self.descriptor


class Access(NamedTuple):
    """A use of a field ID or a method ID."""

    line: Line
    function: str
    target: Value
    member: Value
    argument_count: int | None
    rivals: frozenset[str] = frozenset()
    """The functions that a helper chooses among, such as GetIntField and GetLongField."""
    argument_kinds: tuple[str, ...] = ()
    """The declared C types of the arguments for Java, as `c_types` names them."""

    @property
    def purpose(self) -> object:
        """Calls with one purpose are rivals: they all get, set or call the same member."""
        verb = next(filter(self.function.startswith, ("Get", "Set", "Call", "New")))
        return verb, self.member


class Registration(NamedTuple):
    """A call of RegisterNatives."""

    line: Line
    owner: Value
    table: Value
    length: Value


class Unfollowed(NamedTuple):
    """A JNI call whose arguments could not be read."""

    line: Line
    function: str


UseKind = Literal["local", "local once", "cleared", "other", "read"]


class GlobalUse(NamedTuple):
    """A global or static reference is assigned, or is passed to JNI."""

    line: Line
    storage: Storage
    function: str
    kind: UseKind


def with_locality(value: Value, is_local: bool) -> Value:
    if all(atom.is_local == is_local for atom in those(value, Reference)):
        return value
    return shared(
        frozenset(
            atom._replace(is_local=is_local) if isinstance(atom, Reference) else atom
            for atom in value
        )
    )


Event = GlobalUse | ClassLookup | MemberLookup | Access | Registration | Unfollowed


class NativeMethodEntry(NamedTuple):
    """A JNINativeMethod."""

    name: Value
    descriptor: Value
    function: Value
    line: Line


def entries(table: Items) -> list[NativeMethodEntry]:
    """Return the rows of a table of native methods, which may be a single row."""
    inner = [row for item in table.items for row in those(item, Items)]
    if len(table.items) == len(inner) == 1 and any(has(item, Items) for item in inner[0].items):
        return entries(inner[0])  # The second pair of braces of a std::array.
    is_row = not inner and any(has(item, Text | Function) for item in table.items)
    rows = [table] if is_row else inner
    found = [
        NativeMethodEntry(*row.items, row.line)
        for row in rows
        if len(row.items) == 3 and row.items[0]
    ]
    # A macro from a missing include may stand for rows.
    is_partial = not is_row and any(None in item for item in table.items)
    return found + [NativeMethodEntry(UNKNOWN, UNKNOWN, UNKNOWN, table.line)] * is_partial
