"""Facts: what a source file says, in no language's terms and with no knowledge of ORT.

Numbers stay text until `symbols.py` evaluates them, because they may name constants of other files.
A type is one of those in `pins.py`, `@Name` for a type declared elsewhere, or `*Name` for a pointer
to one. A `gate` is a condition that must hold for the fact to be compiled (see `builds.py`).
"""

from typing import Literal, NamedTuple

from ortgate.place import Place


class Constant(NamedTuple):
    """A named integer: a constant, an enum member or a map entry."""

    name: str
    expression: str | None
    place: Place
    scope: str = ""
    """The name of the enum, class, map or object that holds it."""
    comment: str = ""
    kind: Literal["written", "local", "implicit", "ordinal"] = "written"
    """A local is set in a function. An ordinal is a position that may never be used as a number."""
    gate: str = ""
    factor: str | None = None
    """Of a product such as `8 * 11`, the literal that the place's span covers."""


class Signature(NamedTuple):
    result: str
    parameters: tuple[str, ...]
    stdcall: bool | None = None
    """None when the source leaves the calling convention to the platform."""


Type = str | Signature


class Alias(NamedTuple):
    """A named type: a typedef, an enum's underlying type, a delegate, a descriptor."""

    name: str
    meaning: Type
    place: Place
    scope: str = ""
    gate: str = ""


class Field(NamedTuple):
    name: str
    type: Type
    place: Place
    length: str = "1"
    """The number of elements of an array."""
    offset: Constant | None = None
    """The byte offset, where the source states one."""
    gate: str = ""


class Record(NamedTuple):
    """Ordered fields: a struct, a layout, or a list of names."""

    name: str
    fields: tuple[Field, ...]
    place: Place
    is_foreign: bool = True
    """The source asks for C's layout. A Go or C++ struct has it without asking."""
    packing: int | None = None
    gate: str = ""


class Call(NamedTuple):
    """A call or a subscript."""

    callee: str
    arguments: tuple[str, ...]
    place: Place
    number: Constant | None = None
    """The first argument that is written as a number, named after what the result is given to."""
    signature: Signature | None = None
    """A function type that is written out in the call, or around it."""
    around: tuple[str, ...] = ()
    """What the result is cast to or passed with: `Proto` in `Proto(table[3])`."""
    is_subscript: bool = False
    statement: int = 0
    """Calls in one assignment, or in one short function, have the same number here."""


class Unparsed(NamedTuple):
    """Source that the grammar could not read."""

    text: str
    place: Place


class Facts:
    def __init__(self) -> None:
        self.constants: list[Constant] = []
        self.aliases: list[Alias] = []
        self.records: list[Record] = []
        self.calls: list[Call] = []
        self.unparsed: list[Unparsed] = []
        self.assigned: set[str] = set()
        """The names that the file gives a value to."""
        self.counts_from_one = False
        """The file indexes memory from 1, so its numbers may be slots plus one."""

    def gates(self) -> set[str]:
        fields = [field for record in self.records for field in record.fields]
        kinds = (self.constants, self.aliases, self.records, fields)
        return {fact.gate for facts in kinds for fact in facts} - {""}

    def without(self, closed: frozenset[str]) -> "Facts":
        """Drop what stands behind these gates."""
        kept = Facts()
        vars(kept).update(vars(self))
        kept.constants = [each for each in self.constants if each.gate not in closed]
        kept.aliases = [each for each in self.aliases if each.gate not in closed]
        kept.records = [
            record._replace(fields=tuple([f for f in record.fields if f.gate not in closed]))
            for record in self.records
            if record.gate not in closed
        ]
        return kept

    def joined(self, other: "Facts") -> "Facts":
        both = Facts()
        both.constants, both.aliases = (
            self.constants + other.constants,
            self.aliases + other.aliases,
        )
        both.records, both.unparsed = self.records + other.records, self.unparsed + other.unparsed
        both.calls, both.assigned = self.calls + other.calls, self.assigned | other.assigned
        return both
