"""Facts: what a source file says, in no language's terms and with no knowledge of ORT."""

from typing import NamedTuple

from ortgate.place import Place


class Constant(NamedTuple):
    """A named integer: a constant, an enum member or a map entry."""

    name: str
    value: int | None
    """None when the expression cannot be evaluated."""
    place: Place
    scope: str = ""
    """The name of the enum, map or object that holds it."""
    comment: str = ""


class FunctionType(NamedTuple):
    """A named type of a foreign function, in the spellings of `pins.C_TYPES`."""

    name: str
    result: str
    parameters: tuple[str, ...]
    place: Place


class Unparsed(NamedTuple):
    """Source that the grammar could not read."""

    text: str
    place: Place


class Facts(NamedTuple):
    constants: list[Constant]
    function_types: list[FunctionType]
    unparsed: list[Unparsed]
