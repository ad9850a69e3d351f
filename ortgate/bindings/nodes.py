"""The one tree that every language is translated, or "lowered", to. It knows nothing of ORT.

Everything is an expression, types too, because many languages build their types at run time.
`at` is the byte at which a node starts in its file, or NOWHERE if the language supplies the node.
"""

import os
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Literal

from ortgate.bindings.node_base import NamedTuple
from ortgate.bindings.packing import Packing
from ortgate.bindings.source_file import SourceFile
from ortgate.place import Place

NOWHERE = -1
BASE_CONSTRUCTOR = "super"
"""The name by which a constructor calls that of its base."""
RESULT_SETTERS = ("restype", "_func_restype_")
"""The attributes by which ctypes is told the type of a result."""

Unit = Literal["", "slot", "byte", "element"]
"""What a number counts: pointers, bytes, elements of an unknown type, or "" for any of those."""


class Integer(NamedTuple):
    """`0x5D`, `-2`. One that is only implied, such as Go's `iota`, has `end == at`."""

    at: int
    end: int
    value: int


class Text(NamedTuple):
    """A string or a symbol: `"Run"`, `:Run`, Zig's `.run`."""

    at: int
    value: str


class Name(NamedTuple):
    at: int
    name: str


class Attribute(NamedTuple):
    """`api.Run`, `api->Run`, `Slot::Run`. Here `at` is where the last name starts."""

    at: int
    owner: "Node"
    name: str


class Call(NamedTuple):
    """`f<T>(x, key: y)`, and also `new T(x)` and `T { key: y }`. A named argument is a Pair."""

    at: int
    callee: "Node"
    arguments: tuple["Node", ...]
    types: tuple["Node", ...] = ()
    meaning: "Node | None" = None
    """What the call means if it is the standard library's. The binding's own function wins."""


class Subscript(NamedTuple):
    """`table[9]`, and a library's read of memory or step through it: `ReadIntPtr(table, 72)`."""

    at: int
    owner: "Node"
    position: "Node"
    unit: Unit = ""
    first: int = 0
    """The index of the first element: 1 in Julia."""
    is_addressed: bool = False
    """`&slots[1]`, through which the item may be changed."""


class Slice(NamedTuple):
    """`table[92:]`: the elements from one on. Where it ends does not matter."""

    at: int
    owner: "Node"
    start: "Node"


class RawAddress(NamedTuple):
    """An address that the FFI calls or makes callable: the `x` of `SyscallN(x)`."""

    at: int
    value: "Node"
    is_called: bool = True
    """False where that is so only if it is given a function type, as after `transmute`."""


class Symbol(NamedTuple):
    """`dlsym(library, name)`. Without a name, it is a library, whose attributes are its symbols."""

    at: int
    name: "Node | None" = None


class Operation(NamedTuple):
    """C's binary operators, `**`, and `..` for a range without its end. `!x` is `x == 0`."""

    at: int
    operator: str
    left: "Node"
    right: "Node"


class Guess(NamedTuple):
    """A value that the lowering is not sure of, as when it reads a file by its tokens."""

    at: int
    value: "Node"
    reason: str


class Cast(NamedTuple):
    """The same value under a type: `(Fn)p`, `p as Fn`, `Function.new(p, args, result)`."""

    at: int
    value: "Node"
    type: "Node"


class Address(NamedTuple):
    """A place that the callee may fill in: `&run`, `out run`. A dereference is just its operand."""

    at: int
    target: "Node"


class Pair(NamedTuple):
    """An entry of a map, or a named argument. A key that is a plain word is Text."""

    at: int
    key: "Node"
    value: "Node"


class Items(NamedTuple):
    """A list, a tuple, a map or an object."""

    at: int
    items: tuple["Node", ...]


class Spread(NamedTuple):
    """`*args`, `args...`: a list whose items stand in for this node."""

    at: int
    value: "Node"


class Case(NamedTuple):
    condition: "Node | None"
    """None for `else`. A label of a `switch` is `subject == label`; several are joined by `||`."""
    body: "Node"


class Choice(NamedTuple):
    """`if`, `?:`, `switch` and `match`: the first case whose condition holds."""

    at: int
    cases: tuple[Case, ...]


class Flag(NamedTuple):
    """1 or 0, by how the source is built: `_WIN32`, `unix`, `feature=api-18`, `target_env=gnu`."""

    at: int
    name: str


class SizeOf(NamedTuple):
    at: int
    type: "Node"


class Block(NamedTuple):
    """Statements in order. Its value is that of the last."""

    at: int
    statements: tuple["Node", ...]
    is_scope: bool = False
    """A local that is declared in it hides an outer one only until its end."""


class Attempt(NamedTuple):
    """`try`, with each `catch` and the `finally`."""

    at: int
    body: "Node"
    handlers: tuple["Node", ...]
    final: "Node"


class Other(NamedTuple):
    """Anything else. Its parts are followed, and its own value is unknown."""

    at: int
    parts: tuple["Node", ...] = ()


class Assign(NamedTuple):
    """`target: type = value`. The target is a Name, an Attribute, a Subscript or Items of those."""

    at: int
    target: "Node"
    value: "Node | None"
    type: "Node | None" = None
    declares: bool = True
    """In a function, it makes a local. `x = 1` does in Python, and does not in C.

    One that does not, and has no value, is C's `extern`.
    """


class Return(NamedTuple):
    """Without a value, it is a `throw`."""

    at: int
    value: "Node | None"


class Jump(NamedTuple):
    """`break`, `continue` or `goto`."""

    at: int


class Labelled(NamedTuple):
    """A statement that a `goto` may lead to."""

    at: int
    statement: "Node"


class Loop(NamedTuple):
    """`for target in items: body`. Its value lists those of the body, as a comprehension's does."""

    at: int
    target: "Node"
    items: "Node"
    body: "Node"
    has_keys: bool = False
    """Each item comes after its position or key, as with `enumerate` or Go's `range`."""


class ScalarType(NamedTuple):
    """One of the types that `pins.py` lists, such as `i32`."""

    at: int
    name: str


class Pointer(NamedTuple):
    at: int
    to: "Node"


class Array(NamedTuple):
    """Elements held in place, as in padding. An array that is passed by reference is a Pointer."""

    at: int
    element: "Node"
    length: "Node"


class FunctionType(NamedTuple):
    """The type of a C function, or of a pointer to one."""

    at: int
    result: "Node | None"
    parameters: "Node | None"
    """Items, or an expression that gives some. None stands for a part that is not stated here."""
    stdcall: bool | None = None
    """None when the source leaves the calling convention to the platform."""


class Parameter(NamedTuple):
    name: str
    type: "Node | None" = None
    default: "Node | None" = None
    is_rest: bool = False
    is_reference: bool = False
    """What the function assigns to it goes to the caller's variable, as with C++'s `T&`."""


class Function:
    """A function, method, lambda or macro. Its body is lowered only if it is followed."""

    def __init__(
        self,
        at: int,
        end: int,
        name: str,
        parameters: Sequence[Parameter],
        lower_body: Callable[[], "Node"],
        *,
        result: "Node | None" = None,
        type_parameters: Sequence[str] = (),
        receiver: str = "",
        owner: str = "",
        role: Literal["", "getter", "constructor", "macro"] = "",
    ) -> None:
        self.at, self.end, self.name = at, end, name
        self.parameters = parameters
        """Without the receiver."""
        self._lower_body = lower_body
        self.result = result
        self.type_parameters = type_parameters
        self.receiver = receiver
        """What the body calls its own object: `self`, `this`, or the `m` of Go's `(m *Model)`."""
        self.owner = owner
        """The type of a method that is declared outside that type, as in Go."""
        self.role = role
        """A "macro" is expanded at its uses in its own file. Its body counts only if called."""

    @cached_property
    def body(self) -> "Node":
        """The result is what a `Return` in the body gives, or else the body's own value."""
        return self._lower_body()


class Field(NamedTuple):
    at: int
    name: str
    """Empty for padding and for an embedded struct."""
    type: "Node"
    offset: "Node | None" = None
    """The byte offset, where the source states one."""


class StructDeclaration(NamedTuple):
    """A struct. One without a name takes the name that it is assigned to."""

    at: int
    name: str
    fields: tuple["Field | Spread", ...]
    """A Spread gives rows of a name and a type, as ctypes' `_fields_` does."""
    layout: Literal["asked", "default", "free"] = "asked"
    """C's layout is asked for (`repr(C)`), is the default (Go, C), or is not promised."""
    packing: int | None = None
    body: tuple["Node", ...] = ()
    """Its methods and constants."""
    packings: tuple[Packing, ...] = ()
    """The pragmas before it and its own attributes, which apply if it has no `packing`."""
    remedy: str = ""
    """How to ask for C's layout where a build does not, such as "add #[repr(C)]"."""
    adds_padding: bool = True
    """False where each field starts at the end of the one before, as in Java's `structLayout`."""


class Enumerator(NamedTuple):
    at: int
    name: str
    value: "Node | None" = None
    """None for one more than the enumerator before it."""
    extras: tuple["Node", ...] = ()
    """Its other arguments, as in Java's `RUN(9, "Run", descriptor)`."""


class Enum(NamedTuple):
    """An enum. One without a name takes the name that it is assigned to."""

    at: int
    name: str
    members: tuple[Enumerator, ...]
    type: "Node | None" = None
    is_numeric: bool = True
    """False where positions may never serve as numbers, as in a Rust enum without `repr`."""
    first: int = 0
    body: tuple["Node", ...] = ()


class Container(NamedTuple):
    """A class, namespace, module, object or `impl`. Its fields are Assigns with no value."""

    at: int
    name: str
    body: tuple["Node", ...]
    bases: tuple[str, ...] = ()


class Import(NamedTuple):
    """`from a.b import X as Y` has the name Y, the origin ("a", "b"), and the original X."""

    at: int
    name: str
    """Empty for `#include` and for an import of everything."""
    origin: tuple[str, ...]
    original: str = ""
    """Empty when the name stands for the module itself."""


Node = (
    Integer
    | Text
    | Name
    | Attribute
    | Call
    | Subscript
    | Slice
    | RawAddress
    | Symbol
    | Operation
    | Guess
    | Cast
    | Address
    | Pair
    | Items
    | Spread
    | Choice
    | Flag
    | SizeOf
    | Block
    | Attempt
    | Other
    | Assign
    | Return
    | Jump
    | Labelled
    | Loop
    | ScalarType
    | Pointer
    | Array
    | FunctionType
    | Function
    | StructDeclaration
    | Enum
    | Container
    | Import
)


class Region(NamedTuple):
    """Bytes that are compiled only under a condition: a branch of `#if`, an item under `cfg`."""

    start: int
    end: int
    condition: Node


class Module:
    """One lowered file."""

    def __init__(self, source: SourceFile, type_named: Callable[[str], Node | None]) -> None:
        self.source = source
        self.path = source.path
        self.path_parts = os.path.splitext(os.path.abspath(source.path))[0].split(os.sep)
        self.body: tuple[Node, ...] = ()
        self.regions: list[Region] = []
        """Regions nest, and never overlap partly. All are found before any function is lowered."""
        self.embedded: list[SourceFile] = []
        """The C that the file holds in strings or comments, at the same offsets."""
        self.type_named = type_named
        """The type that a string spells, in an FFI that names types so: `"uint32"`, `:pointer`."""
        self.places: dict[int, Place] = {}
        """Those that were asked for, by offset. Every build asks for the same ones."""
        self.curries = False
        """Arguments that a function does not take go to its result, as in Haskell."""
        self.recasts = True
        """False where a call must have the parameters that its function was declared with."""
        self.default_result: str | None = None
        """The result of an export whose type is not set, in the FFI that this file loads with."""
        self.result_setters: dict[int, str] = {}
        """Where a result's type is set, with the function's name if that is written there."""
        self.casts_addresses = False
        """A function type alone makes an address callable, as in C. Others need a RawAddress."""
        self.raw_call = ""
        """A pattern that the text of each raw call matches, or that of the type that makes one."""
        self.shares_folder = False
        """The files of a folder see each other's names, as those of a package do in Go."""
        self.is_from_tokens = False
        """No grammar parsed it, so its types are unknown, and so is what a call's commas mean."""
        self.may_count_from_one = False
        """Its language has arrays that start at 1, and a read does not show whether this does."""


def last_name(node: Node | None) -> str:
    """`Run` of `Run`, `api.Run`, `"Run"`, `&api.Run` and `table["Run"]`."""
    if type(node) is Name or type(node) is Attribute:
        return node.name
    if type(node) is Text:
        return node.value
    if type(node) is Address:
        return last_name(node.target)
    if type(node) is RawAddress:
        return last_name(node.value)
    if type(node) is Symbol:
        return last_name(node.name)
    if type(node) is Pointer:
        return last_name(node.to)
    return node.position.value if type(node) is Subscript and type(node.position) is Text else ""
