"""Pins: a binding's claims about the ABI, under upstream's names."""

from typing import NamedTuple

from ortgate.abi.targets import Target
from ortgate.place import Place

# A type in a pin is void, bool, i8 to i64, u8 to u64, usize, long, f32, f64, ptr, or one of:
#   str   a pointer to a narrow string
#   word  as wide as a pointer, and used for pointers and integers alike
#   flag  an integer or boolean that the language's runtime converts to what C needs
UNKNOWN_TYPE = "?"


def size_of(spelled: str, target: Target) -> int | None:
    """The size in bytes of a type."""
    if spelled in ("ptr", "str", "word", "usize"):
        return target.pointer_size
    if spelled[1:].isdecimal():
        return int(spelled[1:]) // 8
    return {"bool": 1, "flag": 4, "long": target.long_size}.get(spelled)


class SlotPin(NamedTuple):
    table: str
    name: str
    number: int
    place: Place
    in_bytes: bool = False
    guessed_from: str = ""
    """The binding's own name, when that only abbreviates or resembles upstream's."""
    is_mirrored: bool = False
    """The number is a field's position, and a MirrorPin stands for the whole table."""


class MirrorEntry(NamedTuple):
    member: str | None
    """Upstream's name, if the field has one."""
    spelled: str
    """The binding's name; empty for padding and placeholders."""
    slot: int
    length: int
    place: Place


class MirrorPin(NamedTuple):
    """Ordered fields that mirror a table."""

    table: str
    entries: tuple[MirrorEntry, ...]
    place: Place


class MisnamedPin(NamedTuple):
    """A name that is not upstream's, between neighbours that show what it stands for."""

    name: str
    subject: str
    place: Place


class EnumPin(NamedTuple):
    name: str
    value: int
    place: Place
    guessed_from: str = ""
    is_implicit: bool = False
    """The value follows from the enumerator's position."""


class FieldPin(NamedTuple):
    name: str
    offset: int
    place: Place


class StructPin(NamedTuple):
    name: str
    size: int | None
    fields: tuple[FieldPin, ...]
    place: Place


class SignaturePin(NamedTuple):
    table: str
    name: str
    result: str
    parameters: tuple[str, ...]
    place: Place
    stdcall: bool | None = None
    """None when the source leaves the calling convention to the platform."""
    is_exact: bool = False
    """Stated in a pin file, where an empty parameter list is no placeholder."""


class VersionPin(NamedTuple):
    version: int
    place: Place


class UnresolvedPin(NamedTuple):
    """Meant as a pin, but under a name that no record has."""

    name: str
    place: Place
    known_names: tuple[str, ...] = ()
    table: str | None = None
    slot: int | None = None
    is_exact: bool = False
    """It had to be upstream's spelling, as in a pin file, so there is nothing to map it to."""
    candidates: tuple[str, ...] = ()
    """The names that it could abbreviate."""
    enum: str | None = None
    """With this, `slot` is the value of one of its enumerators."""
    in_bytes: bool = False


class UnreadPin(NamedTuple):
    """Source that seems to hold a pin whose number cannot be read."""

    name: str
    reason: str
    place: Place


Pin = (
    SlotPin
    | MirrorPin
    | EnumPin
    | StructPin
    | SignaturePin
    | MisnamedPin
    | UnresolvedPin
    | UnreadPin
)


class Binding(NamedTuple):
    """Pins that are used together, through one requested API version."""

    path: str
    requested: VersionPin | None
    pins: tuple[Pin, ...]
    target: Target | None = None
    """The one that the file is written for, when there is a file per target."""
    other_builds: tuple["Binding", ...] = ()
    """The same source under other cfg features or #if symbols, such as older API versions."""
